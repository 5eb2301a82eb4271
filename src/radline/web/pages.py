"""The workspace's pages. A patient's is the static one, with tools added."""

import datetime
from contextlib import suppress
from functools import cache
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader

from radline.domain.errors import NotFoundError, OutOfScopeError
from radline.domain.limits import MAX_NAME_CHARACTERS, MAX_QUESTION_CHARACTERS, MAX_UPLOAD_BYTES
from radline.history.advice.followups import WAITS_FOR_A_REPORT
from radline.history.corrections.advice import advice_words, advisable_tests, distinct
from radline.history.corrections.replay import REWORDED
from radline.history.overview import Overview
from radline.history.response.choices import candidates
from radline.history.worklist.matching import is_quoted
from radline.nlp.words.profiles import profiles
from radline.service.ledger import show_import
from radline.service.review.import_words import MOST_LINES
from radline.service.review.imports import WHY_NOT_DONE, page_of_imports
from radline.service.review.lists import PAGE, list_patients, page_of_doubts
from radline.service.review.patients import open_patient, open_record
from radline.service.review.queue import list_queue
from radline.store.standings import Order
from radline.views.ledger import for_a_browser, outcome_words, sources_words
from radline.views.letters.facts import can_be_written_of
from radline.views.pages import environment, patient_facts
from radline.views.worklist import (
    HEADINGS,
    RISKS,
    contacts,
    dialled,
    log_words,
    phone_words,
)
from radline.web.api import Offset, Search
from radline.web.context import Audited, Here, User
from radline.web.sessions import Visitor

router = APIRouter(include_in_schema=False)
_DOUBTS = 10


@router.get("/")
def patients(
    here: Here, user: User, search: Search = "", order: Order = "attention", offset: Offset = 0
) -> Response:
    listing = list_patients(here.settings, search, order, offset)
    unlisted = None
    if search.strip() and all(one.patient_id != search.strip() for one in listing.patients) and not offset:
        with suppress(NotFoundError):  # merged away, or with no report left
            unlisted = open_record(search.strip(), here.settings).who
    if unlisted and unlisted.exams and unlisted.patient_id == search.strip() and here.settings.organs:
        unlisted = None  # they have a timeline, of other organs
    query = {"search": search, "order": order}
    return page("patients.html", user, listing=listing, unlisted=unlisted, query=query)


@router.get("/patient")
def patient(here: Here, user: User, audit: Audited, id: str) -> Response:
    """A patient who was merged away, or has no report left, still has a page."""
    try:
        opened = open_patient(id, here.settings)
    except OutOfScopeError:
        raise
    except NotFoundError:
        record = open_record(id, here.settings)
        if record.who.patient_id != id:
            return RedirectResponse(f"/patient?{urlencode({'id': record.who.patient_id})}", 303)
        audit("opened the record", [id])
        return page("record.html", user, record=record)
    audit("opened the record", [id])
    chart = opened.chart
    facts = patient_facts(Overview(chart), opened.agenda, datetime.date.today())
    stated = distinct((*chart.timeline.followups, *chart.timeline.referrals))
    facts |= {"candidates": candidates(chart), "stated_advice": [*stated, *opened.implied]}
    facts["is_quoted"] = is_quoted
    facts["phone"] = phone_words(opened.agenda)
    sentences = [chart.statements(exam) for exam in chart.exams]
    return page("workspace.html", user, patient=opened, notices=(), sentences=sentences, **facts)


@router.get("/imports")
def imports(here: Here, user: User, offset: Offset = 0) -> Response:
    listing, doubts = page_of_imports(here.settings, offset, PAGE), page_of_doubts(here.settings, 0, _DOUBTS)
    return page("imports.html", user, listing=listing, doubts=doubts, running=here.imports.running())


@router.get("/import")
def one_import(here: Here, user: User, id: str) -> Response:
    detail = show_import(id, here.settings, only_problems=True, limit=MOST_LINES + 1)
    doubts = list_queue(here.settings, "identity", limit=0).total
    return page("import.html", user, detail=detail, doubts=doubts, running=here.imports.running())


@router.get("/api/docs")
def docs(request: Request, user: User) -> Response:
    """FastAPI's own pages load their scripts from the network."""
    return page("docs.html", user, spec=request.app.openapi())


def page(template: str, user: Visitor | None, status: int = 200, /, **facts: object) -> Response:
    return HTMLResponse(_templates().get_template(template).render(facts, visitor=user), status)


@cache
def _templates() -> Environment:
    """Ours come first, so the shared templates extend our base.html."""
    templates = environment().overlay(
        loader=ChoiceLoader([PackageLoader(__package__), PackageLoader("radline.views")])
    )
    wordings = (
        log_words,
        contacts,
        dialled,
        phone_words,
        can_be_written_of,
        for_a_browser,
        outcome_words,
        sources_words,
    )
    templates.filters = {**templates.filters, **{words.__name__: words for words in wordings}}
    templates.globals = {
        **templates.globals,
        "headings": HEADINGS,
        "risks": RISKS,
        "waits": WAITS_FOR_A_REPORT,
        "most": MOST_LINES,
        "why_not_done": WHY_NOT_DONE,
        "per_page": PAGE,
        "reworded": REWORDED,
        "advice_words": advice_words,
        "advisable_tests": advisable_tests,
        "profiles": profiles,
        "longest_question": MAX_QUESTION_CHARACTERS,
        "longest_name": MAX_NAME_CHARACTERS,
        "upload_limit": MAX_UPLOAD_BYTES,
    }
    return templates
