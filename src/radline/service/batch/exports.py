"""Files from the store: every timeline, one patient, the worklist, and the reviewed timelines as gold."""

import io
import zipfile
from collections.abc import Callable, Iterable
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from radline.domain.errors import NotFoundError
from radline.domain.runs import Run
from radline.domain.settings import Settings
from radline.domain.worklists import WorkFilter
from radline.history.overview import Overview
from radline.history.scope import Organs, chosen_organs, only_rows_of
from radline.service.batch.folder import BUNDLES
from radline.service.batch.outputs import Outputs
from radline.service.charts import open_cohort, read_agenda, read_chart
from radline.service.review.reviews import as_gold
from radline.service.stores import existing_store, notices
from radline.service.worklist import worklist, write_worklist
from radline.store.database import Store
from radline.views.pages import Page, patient_page

PatientFormat = Literal["xlsx", "html", "jsonl", "fhir"]
Tell = Callable[[Iterable[str]], None]
"""Hears which patients a file holds, before it is handed over."""


def _nobody(patient_ids: Iterable[str]) -> None:
    pass


def export_store(folder: Path, formats: Iterable[str] | None, pseudonymise: bool, settings: Settings) -> Run:
    """Each timeline stays as its own method and its corrections left it."""
    outputs = Outputs(folder, formats, settings, pseudonymise)
    with open_cohort(settings) as (store, shown, organs, said):
        patients = shown.patient_ids()
        run = Run(patients=len(patients), pseudonymised=pseudonymise, settings=settings.shown())
        run.out_of_scope = len(store.patient_ids()) - len(patients)
        outputs.notices = run.notices = said
        outputs.clear(patients, run)
        outputs.record(patients)
        for patient_id in patients if outputs.wants_pages else ():
            outputs.write_page(patient_id, _page(store, patient_id, organs))
        outputs.write_cohort(shown, patients)
    run.finished = True
    outputs.write_run(run)
    return run


def _page(store: Store, patient_id: str, organs: Organs, has_index: bool = True) -> Page:
    chart = read_chart(store, patient_id, None, organs)
    assert chart  # only an earlier day can leave none
    return patient_page(
        Overview(chart),
        read_agenda(store, chart, organs),
        notices=notices(store, patient_id),
        has_index=has_index,
    )


def export_patient(patient_id: str, form: PatientFormat, settings: Settings) -> bytes:
    with open_cohort(settings) as (store, shown, organs, _), TemporaryDirectory() as folder:
        page = _page(store, patient_id, organs, has_index=False)
        if form == "html":
            return b"".join(page)
        outputs = Outputs(Path(folder), [form], settings, False)
        outputs.notices = notices(store, patient_id)
        outputs.write_cohort(shown, [patient_id])
        return Path(folder, BUNDLES if form == "fhir" else f"timelines.{form}").read_bytes()


def export_worklist(settings: Settings, filter: WorkFilter | None = None, tell: Tell = _nobody) -> bytes:
    found = worklist(None, settings, True, filter)
    with TemporaryDirectory() as folder:
        write_worklist(found, path := Path(folder, "worklist.xlsx"))
        tell(entry.patient_id for entry in found.patients)
        return path.read_bytes()


def export_gold(settings: Settings, tell: Tell = _nobody) -> bytes:
    """Each timeline and its reports as they were when reviewed, so that no model alters its own gold."""
    with existing_store(settings) as store:
        by_patient = groupby(store.reviews(), key=lambda review: review.timeline.patient_id)
        whole = [as_gold(list(own)) for _, own in by_patient]
    organs = chosen_organs(settings.organs)
    narrowed = (one.model_copy(update={"timeline": only_rows_of(one.timeline, organs)}) for one in whole)
    reviews = [review for review in narrowed if review.timeline.organs != ()]
    if not reviews:
        raise NotFoundError("No timeline has been marked as reviewed yet.")
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("gold.jsonl", "".join(f"{r.timeline.model_dump_json()}\n" for r in reviews))
        archive.writestr(
            "reports.jsonl", "".join(f"{one.model_dump_json()}\n" for r in reviews for one in r.reports)
        )
    tell(review.timeline.patient_id for review in reviews)
    return packed.getvalue()
