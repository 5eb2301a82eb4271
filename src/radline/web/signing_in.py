"""Signing in and out, and giving a name."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse

from radline.domain.limits import MAX_NAME_CHARACTERS
from radline.web.context import Here
from radline.web.guard import on_this_site, session_key, with_cookie
from radline.web.pages import page

router = APIRouter(include_in_schema=False)
Typed = Annotated[str, Form()]


@router.get("/sign-in")
async def sign_in_form(here: Here, request: Request, next: str = "/") -> Response:
    """Someone who is in already, but has no name, is asked only for that."""
    if request.state.visitor and request.state.visitor.name:
        return RedirectResponse(on_this_site(next), 303)
    return _form(here, request, 200, next=next)


@router.post("/sign-in")
async def sign_in(
    here: Here, request: Request, token: Typed = "", name: Typed = "", next: Typed = "/"
) -> Response:
    """With no token, changes the name of whoever is in. A page's script asks for JSON, and stays put."""
    name, is_script = " ".join(name.split()), request.headers.get("accept") == "application/json"
    if not (here.access.is_token(token.strip().split("?token=")[-1]) if token else request.state.visitor):
        status, fault = 401, "That is not the token." if token else "Give the token too."
    elif name and not _is_a_name(name):
        status, fault = 400, f"A name needs a letter, and has {MAX_NAME_CHARACTERS} characters at most."
    else:
        session = request.state.session
        if token or not session:
            here.sessions.end(session_key(request))
            session = here.sessions.start()
        session.name = name
        done = JSONResponse({"name": name}) if is_script else RedirectResponse(on_this_site(next), 303)
        return with_cookie(done, request, session)
    if is_script:
        return JSONResponse({"detail": fault}, status)
    return _form(here, request, status, next=next, name=name, fault=fault)


@router.post("/sign-out")
async def sign_out(here: Here, request: Request) -> Response:
    here.sessions.end(session_key(request))
    return with_cookie(Response(status_code=204), request, None)


@router.get("/session")
async def time_left(here: Here, request: Request) -> dict[str, float]:
    session = request.state.session
    return {"seconds_left": here.sessions.seconds_left(session) if session else 0}


def _is_a_name(name: str) -> bool:
    has_control_codes = any(character < " " for character in name)
    return len(name) <= MAX_NAME_CHARACTERS and any(map(str.isalpha, name)) and not has_control_codes


def _form(here: Here, request: Request, status: int, **facts: str) -> Response:
    needs = {"needs_token": not request.state.visitor, "is_configured": here.access.is_configured}
    return page("sign_in.html", None, status, **needs, **facts)
