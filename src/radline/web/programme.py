"""The programme's figures and the patients behind them: the pages, and their API."""

import datetime
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Response
from pydantic import Field, model_validator

from radline.domain.errors import InputError
from radline.domain.programme import JUDGED, Cases, Measure, Period, Programme, share
from radline.history.scope import chosen_organs
from radline.nlp.words.profiles import profiles
from radline.service.programme import PAGE, STALE_AFTER_DAYS, programme, programme_patients
from radline.views.programme import WORDINGS, event_words, how_many, percent, share_words
from radline.web.context import Here, User
from radline.web.pages import page

router = APIRouter()
_WORDS = {"wordings": WORDINGS, "how_many": how_many, "percent": percent, "event_words": event_words}


class Asked(Period):
    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A form sends its empty fields."""
        return {name: value for name, value in given.items() if value != ""}

    def address(self, path: str, **changes: object) -> str:
        """Of a page for the same period."""
        fields = self.model_dump(include=set(Period.model_fields)) | changes
        return f"{path}?{urlencode({name: value for name, value in fields.items() if value})}".rstrip("?")


class AskedCases(Asked):
    measure: Measure
    value: str | None = Field(None, description="One of the measure's classes, such as lost")
    kind: str | None = Field(None, description="One of its kinds, such as fleischner")
    offset: int = Field(0, ge=0)
    limit: int = Field(PAGE, ge=0, le=1000)


@router.get("/api/programme")
def get_programme(here: Here, asked: Annotated[Asked, Query()]) -> Programme:
    """Follow-ups, Lung-RADS categories, guideline agreement and days to diagnosis, for a period."""
    return programme(settings=here.settings, **dict(asked))


@router.get("/api/programme/patients")
def get_programme_patients(here: Here, asked: Annotated[AskedCases, Query()]) -> Cases:
    """A page of the patients behind one of those figures."""
    return programme_patients(settings=here.settings, **dict(asked))


@router.get("/programme", include_in_schema=False)
def programme_page(here: Here, user: User, asked: Annotated[Asked, Query()]) -> Response:
    """A fault is shown beside the form, which keeps what was typed."""
    found, fault = None, None
    try:
        found = get_programme(here, asked)
    except InputError as error:
        fault = str(error)
    return page(
        "programme.html",
        user,
        400 if fault else 200,
        found=found,
        fault=fault,
        asked=asked,
        presets=_presets(asked.as_of or datetime.date.today()),
        organs=chosen_organs(here.settings.organs) or profiles(),
        is_narrowed=bool(chosen_organs(here.settings.organs)),
        judged=JUDGED,
        share=share,
        share_words=share_words,
        stale_days=STALE_AFTER_DAYS,
        **_WORDS,
    )


@router.get("/programme/patients", include_in_schema=False)
def cases_page(here: Here, user: User, asked: Annotated[AskedCases, Query()]) -> Response:
    found = get_programme_patients(here, asked.model_copy(update={"limit": PAGE}))
    query = asked.model_dump(exclude_none=True, exclude={"offset", "limit"})
    return page("programme_patients.html", user, found=found, asked=asked, query=query, **_WORDS)


def _presets(day: datetime.date) -> dict[str, tuple[datetime.date | None, datetime.date | None]]:
    year = max(day.year, 2)  # so that there is a year before it
    new_year = datetime.date(year, 1, 1)
    twelve_months = new_year if day.month == 12 else datetime.date(year - 1, day.month + 1, 1)
    return {
        "All time": (None, None),
        "Last 12 months": (twelve_months, None),
        str(year): (new_year, None),
        str(year - 1): (datetime.date(year - 1, 1, 1), datetime.date(year - 1, 12, 31)),
    }
