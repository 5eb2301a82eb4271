"""The JSON API. The pages make every change through it."""

import datetime
from functools import partial
from typing import Annotated, TypeVar, cast

from fastapi import APIRouter, Form, Query, Response, UploadFile
from pydantic import Field

from radline.domain.answers import Answer
from radline.domain.audit import Use
from radline.domain.corrections import Words
from radline.domain.errors import ImageError
from radline.domain.images import Attachment, ImageResult, Pair
from radline.domain.limits import MAX_QUESTION_CHARACTERS
from radline.domain.reports import Frozen
from radline.service.audit import record
from radline.service.batch import exports
from radline.service.images import attachments
from radline.service.review import edits
from radline.service.review.lists import PAGE, Patients, list_patients
from radline.service.review.patients import Patient, open_patient
from radline.service.review.uploads import Upload
from radline.store.standings import Order
from radline.views.pages import page_path
from radline.web.context import Audited, Here, User
from radline.web.sessions import Visitor

router = APIRouter(prefix="/api")
Signed = TypeVar("Signed", bound=Frozen)
Search = Annotated[str, Query(max_length=200)]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Limit = Annotated[int, Query(ge=1, le=1000)]


class Signing(Frozen):
    by: Words | None = Field(None, description="Who. Without it, the change is signed as API.")


class Asking(Frozen):
    patient_id: str
    question: str = Field(min_length=1, max_length=MAX_QUESTION_CHARACTERS)
    earlier: tuple[Pair, ...] = Field((), max_length=20, description="The conversation so far.")


class Drafting(Signing):
    patient_id: str
    image_id: str


@router.get("/patients")
def get_patients(
    here: Here, search: Search = "", order: Order = "attention", offset: Offset = 0, limit: Limit = PAGE
) -> Patients:
    """A page of patients. The search looks in ids and in the names of findings."""
    return list_patients(here.settings, search, order, offset, limit)


@router.get("/patients/{patient_id:path}")
def get_patient(here: Here, audit: Audited, patient_id: str) -> Patient:
    """The corrected timeline, its reports, the worklist items and the images."""
    patient = open_patient(patient_id, here.settings)
    audit("opened the record", [patient_id])
    return patient


@router.post("/corrections")
def correct(here: Here, user: User, change: edits.Correcting) -> Patient:
    """Corrects a timeline."""
    return edits.correct(signed(change, user), here.settings)


@router.post("/corrections/undo")
def undo(here: Here, user: User, change: edits.Revisiting) -> Patient:
    """Undoes a correction, and its `dependents`."""
    return edits.undo(signed(change, user), here.settings)


@router.post("/corrections/redo")
def redo(here: Here, user: User, change: edits.Revisiting) -> Patient:
    """Makes an undone correction again, and those that were undone with it."""
    return edits.redo(signed(change, user), here.settings)


@router.post("/corrections/recheck")
def recheck(here: Here, user: User, change: edits.Revisiting) -> Patient:
    """Clears the flag of a correction that still holds."""
    return edits.recheck(signed(change, user), here.settings)


@router.post("/reviews")
def review(here: Here, user: User, change: edits.Change) -> Patient:
    """Marks a timeline as reviewed, and keeps it as gold."""
    return edits.review(signed(change, user), here.settings)


@router.post("/questions")
def ask(here: Here, audit: Audited, asking: Asking) -> Answer:
    """Answers a question about a patient."""
    answer = here.conversations.ask(asking.patient_id, asking.question, asking.earlier)
    audit("asked a question", [asking.patient_id])
    return answer


@router.post("/images")
def attach(
    here: Here,
    user: User,
    patient_id: Annotated[str, Form()],
    files: list[UploadFile],
    date: Annotated[datetime.date | None, Form()] = None,
) -> Attachment:
    """Attaches an X-ray, a NIfTI scan, or the slices of one DICOM series."""
    by, upload = user.signs(), kept(here, files)
    try:
        attached = attachments.attach(
            patient_id, upload.files[0] if len(files) == 1 else upload.root, date, here.settings
        )
    except ImageError as error:
        raise ImageError(f"The image is refused: {str(error).partition(': ')[2]}") from None
    finally:
        upload.discard()
    record(here.settings, "attached an image", [patient_id], by)
    return attached


@router.get("/images", response_class=Response)
def get_image(here: Here, audit: Audited, patient_id: str, image_id: str) -> Response:
    """An attached image, as a PNG."""
    picture = attachments.picture(patient_id, image_id, here.settings)
    audit("saw an image", [patient_id])
    return Response(picture, media_type="image/png")


@router.post("/drafts")
def draft(here: Here, user: User, drafting: Drafting) -> ImageResult:
    """Has the image model draft a report of an attached image."""
    by = user.signs(drafting.by)
    drafted = here.conversations.draft(drafting.patient_id, drafting.image_id)
    record(here.settings, "had an image drafted", [drafting.patient_id], by)
    return drafted


@router.get("/exports/patient", response_class=Response)
def export_patient(
    here: Here, audit: Audited, patient_id: str, format: exports.PatientFormat = "xlsx"
) -> Response:
    """One patient's timeline, as a file."""
    name = page_path(patient_id).removeprefix("patients/").removesuffix("html")
    name += "fhir.json" if format == "fhir" else format
    content = exports.export_patient(patient_id, format, here.settings)
    audit(cast(Use, f"exported as {format}"), [patient_id])
    return download(content, name)


@router.get("/exports/gold", response_class=Response)
def export_gold(here: Here, audit: Audited) -> Response:
    """The reviewed timelines and their reports, zipped, for `radline eval`."""
    content = exports.export_gold(here.settings, partial(audit, "exported the reviewed timelines"))
    return download(content, "gold.zip")


def signed(change: Signed, user: Visitor) -> Signed:
    return change.model_copy(update={"by": user.signs(dict(change)["by"])})


def kept(here: Here, files: list[UploadFile]) -> Upload:
    return here.uploads.keep((file.filename or "", file.file) for file in files)


def download(content: bytes, name: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type="application/octet-stream", headers=headers)
