"""Questions across patients: the page, and its API."""

import datetime
from typing import Annotated, Any, get_args

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from radline.domain.cohorts import Density, Filter, Found, Trend
from radline.domain.errors import InputError
from radline.domain.limits import MAX_QUESTION_CHARACTERS
from radline.domain.reports import Frozen
from radline.domain.worklists import Status
from radline.history.scope import chosen_organs
from radline.nlp.words.profiles import profiles
from radline.service.find import PAGE, find
from radline.service.review.lists import patient_names
from radline.views.found import as_parameters, hit_words, unsure_words
from radline.web.api import Offset
from radline.web.context import Here, User
from radline.web.pages import page

router = APIRouter()


class Asked(Filter):
    """A filter, and which page of its results to give."""

    as_of: datetime.date | None = None
    unsure: bool = Field(False, description="List those who cannot be ruled out, in place of the matches")
    offset: int = Field(0, ge=0)
    limit: int = Field(PAGE, ge=0, le=1000)


class Question(Frozen):
    question: str = Field(min_length=1, max_length=MAX_QUESTION_CHARACTERS)


@router.get("/api/find")
def get_found(here: Here, asked: Annotated[Asked, Query()]) -> Found:
    """A page of the patients with a finding that meets every condition, and their evidence."""
    return find(settings=here.settings, **dict(asked))


@router.post("/api/find/question")
def to_filter(here: Here, asking: Question) -> Filter:
    """Has the configured model turn a question into a filter. Nothing is searched."""
    return here.questions.to_filter(asking.question, datetime.date.today())


@router.get("/find", include_in_schema=False)
def find_page(here: Here, user: User, request: Request, unsure: bool = False, offset: Offset = 0) -> Response:
    """A fault is shown beside the form, which keeps what was typed."""
    fields = {name: request.query_params.getlist(name) for name in request.query_params}
    given: dict[str, Any] = {name: ",".join(own) for name, own in fields.items() if any(own)}
    given = {name: value for name, value in given.items() if name not in ("unsure", "offset")}
    found, fault = None, None
    try:
        found = find(Filter.of(**given), here.settings, offset=offset, unsure=unsure) if given else None
    except InputError as error:
        fault = str(error)
    return page(
        "find.html",
        user,
        400 if fault else 200,
        found=found,
        fault=fault,
        asked=given | {k: v for k, v in as_parameters(found.filter).items() if k in given}
        if found
        else given,
        names=patient_names(here.settings, [one.patient_id for one in found.patients]) if found else {},
        has_a_model=here.questions.has_a_model,
        choices={
            "organ": chosen_organs(here.settings.organs) or profiles(),
            "density": get_args(Density),
            "growth": get_args(Trend),
            "follow_up": ["due,overdue", *get_args(Status)],
        },
        hit_words=hit_words,
        unsure_words=unsure_words,
    )
