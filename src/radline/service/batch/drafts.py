"""Puts image models' drafts beside the timelines, when they are asked for. They are never rows or columns."""

import json
from collections.abc import Sequence

from radline.domain.errors import ModelUnavailableError, StepError
from radline.domain.settings import Settings
from radline.history.overview import Overview
from radline.history.scope import chosen_organs
from radline.service.batch.folder import DRAFTS
from radline.service.batch.outputs import Outputs
from radline.service.charts import read_agenda, read_chart
from radline.service.images.attachments import attached_images, lazy_models
from radline.service.stores import notices
from radline.store.database import Store
from radline.tools.attached import with_comparison
from radline.views.pages import patient_page


def write_drafts(store: Store, patient_ids: Sequence[str], outputs: Outputs, settings: Settings) -> None:
    lines, models, organs = list[str](), lazy_models(settings), chosen_organs(settings.organs)
    for patient_id in patient_ids:
        if not store.attachments(patient_id):
            continue
        images = attached_images(store, patient_id, None, settings, models)
        try:
            drafts = [
                with_comparison(attachment, images.timeline).draft
                or images.draft(attachment).model_copy(update={"precedents": None})
                for attachment in images.attachments
            ]
        except StepError as error:
            raise ModelUnavailableError(f"The timelines are written, but a draft failed: {error}.") from None
        lines += [
            json.dumps({"patient_id": patient_id, **d.model_dump(mode="json", exclude_none=True)})
            for d in drafts
        ]
        if outputs.wants_pages and (chart := read_chart(store, patient_id, None, organs)):
            # Under no key, so that the next run without drafts writes the page again.
            page = patient_page(
                Overview(chart), read_agenda(store, chart, organs), "", drafts, notices(store, patient_id)
            )
            outputs.write_page(patient_id, page)
    outputs.write(DRAFTS, (f"{line}\n" for line in lines))
