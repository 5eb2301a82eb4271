"""Puts the workspace together."""

import logging
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.middleware.exceptions import ExceptionMiddleware

from radline.domain import errors
from radline.domain.settings import Settings
from radline.service.find_model import Questions
from radline.service.review.conversations import Conversations
from radline.service.review.imports import Imports
from radline.service.review.uploads import Uploads
from radline.views.ledger import for_a_browser
from radline.web import (
    api,
    audit,
    filing_api,
    find,
    imports_api,
    pages,
    programme,
    queue,
    signing_in,
    worklist,
)
from radline.web.context import Workspace, routes_record_for_themselves
from radline.web.guard import Access, Guard, to_sign_in, wants_a_page
from radline.web.parameters import refuse_unknown_parameters
from radline.web.sessions import NAME_NEEDED, Sessions

_STATUSES = {
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.InputError: 400,
    errors.RadlineError: 503,
}


def create_app(settings: Settings, access: Access) -> FastAPI:
    in_one_process = settings.model_copy(update={"workers": 1})  # a fork would copy the threads' locks
    workspace = Workspace(
        in_one_process,
        access,
        Sessions(settings.serve_idle_minutes),
        Uploads(settings.db),
        Imports(settings),
        Conversations(in_one_process),
        Questions(settings),
    )

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with workspace.uploads.private_folder(), closing(workspace.imports):
            yield

    app = FastAPI(
        title="Radline",
        version=version("radline"),
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        dependencies=[Depends(refuse_unknown_parameters), Depends(routes_record_for_themselves)],
        exception_handlers=dict.fromkeys(
            (errors.RadlineError, RequestValidationError, HTTPException), _explain
        ),
    )
    app.state.workspace = workspace
    for routes in (api, imports_api, filing_api, find, programme, worklist, queue, audit, signing_in, pages):
        app.include_router(routes.router)
    app.mount("/static", StaticFiles(packages=[("radline.web", "static"), ("radline.views", "static")]))
    # Inside the server's own handler, which would log a message that may quote a report.
    app.add_middleware(ExceptionMiddleware, handlers={Exception: _explain})
    app.add_middleware(Guard, access=access, sessions=workspace.sessions)
    return app


async def _explain(request: Request, error: Exception) -> Response:
    status, message = _status_and_message(error)
    message = for_a_browser(message)
    if status == NAME_NEEDED and request.method == "GET" and wants_a_page(request):
        return to_sign_in(request)
    if request.url.path.startswith("/api/") and not wants_a_page(request):
        return JSONResponse({"detail": message}, status)
    return pages.page("error.html", request.state.visitor, status, message=message)


def _status_and_message(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        return 422, f"{fault['loc'][-1]}: {fault['msg']}."
    if isinstance(error, errors.RadlineError):
        return next(status for kind, status in _STATUSES.items() if isinstance(error, kind)), str(error)
    where = "".join(traceback.format_tb(error.__traceback__)[-4:])
    logging.getLogger("radline").error("%s at\n%s", type(error).__name__, where)
    return 500, "Radline failed, and nothing was changed. The server's log says where."
