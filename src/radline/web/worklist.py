"""The worklist and its letters: the pages, and their API."""

from functools import partial
from typing import Annotated, get_args

from fastapi import APIRouter, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ConfigDict, Field, ValidationError

from radline.domain.corrections import Words
from radline.domain.limits import MAX_DAYS_AHEAD
from radline.domain.reports import Frozen
from radline.domain.worklists import Letter, Party, Section, Status, WorkFilter
from radline.history.scope import chosen_organs
from radline.nlp.words.profiles import profiles
from radline.service.batch import exports
from radline.service.letters import write_letter
from radline.service.review import actions
from radline.service.review.lists import DAYS_AHEAD, PAGE, Work, list_work, yesterday
from radline.service.review.patients import Patient, open_patient
from radline.views.letters.facts import can_be_written_of
from radline.web.api import download, signed
from radline.web.context import Audited, Here, User
from radline.web.pages import page

router = APIRouter()


class Filtering(WorkFilter):
    """The page passes over a parameter that it does not know. The API has refused it before this."""

    model_config = ConfigDict(extra="ignore")

    @property
    def filter(self) -> WorkFilter:
        return WorkFilter(**self.model_dump(include=set(WorkFilter.model_fields)))


class Paging(Filtering):
    section: Section | None = Field(None, description="By default act; with new_since or due_within, all")
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(PAGE, ge=1, le=1000)


class Writing(Frozen, extra="forbid"):
    patient_id: str
    to: Party = "patient"
    item_ids: tuple[str, ...] = Field((), description="By default, all that are scheduled or not handled.")
    preview: bool = Field(False, description="Log nothing.")
    by: Words | None = Field(None, description="Who. Without it, the change is signed as API.")


@router.get("/api/worklist")
def get_worklist(here: Here, asked: Annotated[Paging, Query()]) -> Work:
    """A page of today's worklist."""
    return list_work(here.settings, asked.section, asked.offset, asked.limit, asked.filter)


@router.get("/api/exports/worklist", response_class=Response)
def export_worklist(here: Here, audit: Audited, asked: Annotated[Filtering, Query()]) -> Response:
    """Every section of the worklist, as a workbook of its patients, their items and their logs."""
    content = exports.export_worklist(here.settings, asked.filter, partial(audit, "exported the worklist"))
    return download(content, "worklist.xlsx")


@router.post("/api/actions")
def act(here: Here, user: User, change: actions.Acting) -> Patient:
    """Records what was done about a worklist item."""
    return actions.act(signed(change, user), here.settings)


@router.post("/api/actions/undo")
def retract(here: Here, user: User, change: actions.Retracting) -> Patient:
    """Undoes an action or a contact. What it had replaced stands again."""
    return actions.retract(signed(change, user), here.settings)


@router.post("/api/contacts")
def log_call(here: Here, user: User, call: actions.Calling) -> Patient:
    """Logs an attempt to reach a patient or their clinician. It closes no item."""
    return actions.record_call(signed(call, user), here.settings)


@router.post("/api/letters")
def letter(here: Here, user: User, asked: Writing) -> Letter:
    """Writes a letter about a patient's worklist items, and logs that it was made."""
    return write_letter(settings=here.settings, **dict(signed(asked, user)))


@router.get("/worklist", include_in_schema=False)
def worklist_page(here: Here, user: User, request: Request) -> Response:
    """A form sends its empty fields too. A page that has just emptied gives way to the last."""
    try:
        asked = Paging.model_validate({name: value for name, value in request.query_params.items() if value})
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
    listing = list_work(here.settings, asked.section, asked.offset, PAGE, asked.filter)
    if asked.offset and not listing.patients:
        last = max(0, listing.total - 1) // PAGE * PAGE
        listing = list_work(here.settings, asked.section, last, PAGE, asked.filter)
    return page(
        "worklist.html",
        user,
        listing=listing,
        query=asked.model_dump(mode="json", exclude_defaults=True, exclude={"offset", "limit"}),
        new_since=asked.new_since or yesterday(),
        yesterday=yesterday(),
        days_ahead=asked.due_within or DAYS_AHEAD,
        most_days_ahead=MAX_DAYS_AHEAD,
        statuses=get_args(Status),
        organs={name: profiles()[name].title for name in chosen_organs(here.settings.organs) or profiles()},
    )


@router.get("/letter", include_in_schema=False)
def letter_page(here: Here, user: User, audit: Audited, patient_id: str, to: Party = "patient") -> Response:
    """Its script asks for the text, which is signed with the name in the page."""
    patient = open_patient(patient_id, here.settings)
    audit("opened a letter", [patient_id])
    items = list(filter(can_be_written_of, patient.items))
    return page("letter.html", user, patient=patient, to=to, items=items)
