"""A patient's images in the store. The pixels are copied, so the file may move, and `forget` removes them."""

import datetime
import hashlib
import io
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from radline.domain.arguments import checked_arguments
from radline.domain.errors import InputError, NotFoundError, OutOfScopeError
from radline.domain.extras import require
from radline.domain.images import Attachment, ImageResult
from radline.domain.settings import Settings
from radline.domain.timelines import Timeline
from radline.history.scope import chosen_organs
from radline.imaging.interface import Image
from radline.service.audit import record
from radline.service.charts import read_chart
from radline.service.images.models import load_image_model
from radline.service.stores import existing_store
from radline.store.database import Store
from radline.tools.attached import AttachedImages, Models
from radline.tools.images import as_image

_LEVELS = 65_535


@checked_arguments
def attach(
    patient_id: str, path: Path | str, date: datetime.date | None = None, settings: Settings | None = None
) -> Attachment:
    """Copies an X-ray or a CT into the store, for chat. Attaching it again only changes its date.

    Args:
        patient_id: A stored patient.
        path: A DICOM, PNG, JPEG or NIfTI file, or the folder of a DICOM series.
        date: In place of the date in its header, or of today.
        settings: In place of those in the environment.

    Returns:
        What was stored, with any warnings.

    Example:
        >>> import radline
        >>> _ = radline.run_timelines("examples/reports.csv")
        >>> from PIL import Image
        >>> Image.radial_gradient("L").save("chest.png")
        >>> radline.attach("A01", "chest.png").kind
        'cxr'
    """
    require("imaging")
    import numpy as np

    with existing_store(settings := settings or Settings()) as store:
        if not store.documents.count(patient_id):
            raise InputError("The store has no such patient. Check the id, or import their reports first.")
        image = as_image(path)
        levels, packed = (image.pixels * _LEVELS).round().astype(np.uint16), io.BytesIO()
        np.savez_compressed(packed, levels)
        is_anothers = image.patient_id not in (None, patient_id)
        attachment = Attachment(
            id=hashlib.sha256(levels.tobytes()).hexdigest()[:12],
            patient_id=patient_id,
            kind=image.kind,
            date=date or image.date or datetime.date.today(),
            name=Path(path).resolve().name,
            header_id=image.patient_id if is_anothers else None,
            warnings=(*image.warnings, "The image's header has another patient id.")
            if is_anothers
            else image.warnings,
        )
        store.add_attachment(attachment, packed.getvalue())
    record(settings, "attached an image", [patient_id])
    return attachment


def lazy_models(settings: Settings) -> Models:
    """Each kind's model loads once, when it is first needed."""
    return cache(partial(load_image_model, settings=settings))


def attached_images(
    store: Store,
    patient_id: str,
    as_of: datetime.date | None,
    settings: Settings,
    models: Models | None = None,
    timeline: Timeline | None = None,
) -> AttachedImages:
    return AttachedImages(
        [attachment for attachment in store.attachments(patient_id) if not as_of or attachment.date <= as_of],
        partial(stored_image, settings=settings),
        models or lazy_models(settings),
        partial(_keep_draft, settings),
        timeline or _timeline(store, patient_id, settings),
    )


def stored_patient(patient_id: str, settings: Settings) -> AttachedImages | None:
    """Their images and timeline, if there is a store."""
    if not settings.db.exists():
        return None
    with existing_store(settings) as store:
        return attached_images(store, patient_id, None, settings)


def _timeline(store: Store, patient_id: str, settings: Settings) -> Timeline | None:
    try:
        chart = read_chart(store, patient_id, None, chosen_organs(settings.organs))
    except (NotFoundError, OutOfScopeError):
        return None
    return chart.timeline if chart else None


def stored_image(attachment: Attachment, settings: Settings) -> Image:
    require("imaging")
    import numpy as np

    with existing_store(settings) as store:
        packed = store.pixels(attachment)
    if packed is None:
        raise InputError("That image is no longer in the store.")
    pixels = np.load(io.BytesIO(packed))["arr_0"].astype(np.float32) / _LEVELS
    a = attachment
    return Image(a.kind, a.name, pixels, a.patient_id, a.date, a.warnings, a.header_id)


def _keep_draft(settings: Settings, attachment: Attachment, draft: ImageResult) -> None:
    with existing_store(settings) as store:
        store.update_attachment(attachment.model_copy(update={"draft": draft.for_keeping()}))


def picture(patient_id: str, image_id: str, settings: Settings) -> bytes:
    require("imaging")
    from radline.imaging.pictures import as_png

    with existing_store(settings) as store:
        attachment = find_attachment(store.attachments(patient_id), image_id)
    return as_png(stored_image(attachment, settings))


def find_attachment(attachments: Sequence[Attachment], image_id: str) -> Attachment:
    if found := next((attachment for attachment in attachments if attachment.id == image_id), None):
        return found
    raise NotFoundError("The patient has no such image.")
