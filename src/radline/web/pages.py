"""The workspace's pages. A patient's is the static one, with tools added."""

import datetime
from functools import cache
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader

from radline.domain.limits import MAX_QUESTION_CHARACTERS, MAX_UPLOAD_BYTES
from radline.domain.worklists import Section
from radline.history.corrections.replay import REWORDED
from radline.history.narrative import action_words
from radline.history.overview import Overview
from radline.service.review.lists import PAGE, list_patients, list_work
from radline.service.review.patients import open_patient
from radline.service.stores import account
from radline.store.standings import Order
from radline.views.pages import environment, patient_facts
from radline.views.worklist import HEADINGS, what_was_done
from radline.web.api import Offset, Search
from radline.web.context import Here, ProxyUser
from radline.web.guard import COOKIE

router = APIRouter(include_in_schema=False)


@router.get("/")
def patients(
    here: Here, user: ProxyUser, search: Search = "", order: Order = "attention", offset: Offset = 0
) -> Response:
    listing = list_patients(here.settings, search, order, offset)
    return page("patients.html", user, listing=listing, query={"search": search, "order": order})


@router.get("/patient")
def patient(here: Here, user: ProxyUser, id: str) -> Response:
    opened = open_patient(id, here.settings)
    chart = opened.chart
    facts = patient_facts(Overview(chart), datetime.date.today())
    sentences = [chart.statements(exam) for exam in chart.exams]
    return page("workspace.html", user, patient=opened, notices=opened.notices, sentences=sentences, **facts)


@router.get("/worklist")
def worklist(here: Here, user: ProxyUser, section: Section = "act", offset: Offset = 0) -> Response:
    return page(
        "worklist.html", user, listing=list_work(here.settings, section, offset), query={"section": section}
    )


@router.get("/api/docs")
def docs(request: Request, user: ProxyUser) -> Response:
    """FastAPI's own pages load their scripts from the network."""
    return page("docs.html", user, spec=request.app.openapi())


@router.get("/sign-in")
def sign_in_form() -> Response:
    return page("sign_in.html", None, is_wrong=False)


@router.post("/sign-in")
def sign_in(here: Here, request: Request, token: Annotated[str, Form()]) -> Response:
    if not here.access.is_token(token.strip()):
        return page("sign_in.html", None, 401, is_wrong=True)
    response = RedirectResponse("/", 303)
    is_secure = request.headers.get("origin", "").startswith("https:")
    response.set_cookie(COOKIE, here.access.cookie, httponly=True, samesite="strict", secure=is_secure)
    return response


def page(template: str, user: str | None, status: int = 200, /, **facts: object) -> Response:
    return HTMLResponse(_templates().get_template(template).render(facts, proxy_user=user), status)


@cache
def _templates() -> Environment:
    """Ours come first, so the shared templates extend our base.html."""
    templates = environment().overlay(
        loader=ChoiceLoader([PackageLoader(__package__), PackageLoader("radline.views")])
    )
    templates.filters = {**templates.filters, "what_was_done": what_was_done, "action_words": action_words}
    templates.globals = {
        **templates.globals,
        "account": account(),
        "headings": HEADINGS,
        "per_page": PAGE,
        "reworded": REWORDED,
        "longest_question": MAX_QUESTION_CHARACTERS,
        "upload_limit": MAX_UPLOAD_BYTES,
    }
    return templates
