"""Who may reach the workspace, and from where."""

import hmac
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import quote, urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from radline.domain.limits import MAX_UPLOAD_BYTES
from radline.domain.settings import is_this_machine
from radline.web.sessions import Session, Sessions, Visitor

_MAX_JSON_BYTES = 1_000_000
_UPLOADS = ("/api/imports", "/api/imports/preview", "/api/images")
_OPEN = ("/sign-in", "/sign-out", "/session")
_SEND_THE_TOKEN = (
    "Open the address that `radline serve` printed, or send its token as `Authorization: Bearer TOKEN`."
)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
    " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Access:
    token: str = field(default_factory=lambda: secrets.token_hex(24), repr=False)
    hosts: Sequence[str] = ()
    """Names besides this machine's own. Refusing the rest keeps a site from rebinding its name to us."""
    is_configured: bool = False
    """The token is the operator's own, and not one made for this run."""

    def is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.encode(), self.token.encode())

    def is_bearer(self, request: Request) -> bool:
        return self.is_token(request.headers.get("authorization", "").removeprefix("Bearer "))

    def knows(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname
        except ValueError:
            return False
        return "@" not in host and (
            is_this_machine(f"//{host}") or name in {known.lower() for known in self.hosts}
        )


class Guard:
    def __init__(self, app: ASGIApp, access: Access, sessions: Sessions) -> None:
        self._app, self._access, self._sessions = app, access, sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        limit = MAX_UPLOAD_BYTES if scope["path"] in _UPLOADS else _MAX_JSON_BYTES
        app = self._intercept(Request(scope), limit) or RequestBodyLimitMiddleware(self._app, limit)
        return await app(scope, receive, send_with_headers)

    def _intercept(self, request: Request, limit: int) -> Response | None:
        host, path = request.headers.get("host", ""), request.scope["path"]
        if not self._access.knows(host):
            return _refuse(
                400, "The workspace does not answer to that name. Whoever runs it can allow the host."
            )
        if request.method not in ("GET", "HEAD") and _is_from_elsewhere(request, host):
            return _refuse(403, "Another site may not make changes here.")
        session = self._sessions.resume(session_key(request), "radline-unattended" not in request.headers)
        if request.method == "GET" and self._access.is_token(request.query_params.get("token", "")):
            response = RedirectResponse(_own_address(request), 303)
            return with_cookie(response, request, session or self._sessions.start())
        request.state.session, request.state.visitor = session, self._visitor(request, session)
        if not (request.state.visitor or path in _OPEN or path.startswith("/static/")):
            is_api = path.startswith("/api/") and path != "/api/docs"
            return (
                to_sign_in(request) if wants_a_page(request) or not is_api else _refuse(401, _SEND_THE_TOKEN)
            )
        if int(request.headers.get("content-length", 0)) > limit:
            return _refuse(413, f"That is more than {limit // 10**6} MB. Import it in parts.")
        return None

    def _visitor(self, request: Request, session: Session | None) -> Visitor | None:
        """`Remote-User` is believed only beside a configured token, which a proxy adds after its sign-in."""
        is_bearer = self._access.is_bearer(request)
        if is_bearer and self._access.is_configured and (name := _remote_user(request)):
            return Visitor(name, is_named_by_proxy=True)
        if session:
            return Visitor(session.name, can_sign_out=not is_bearer)
        return Visitor(is_person=_is_a_browser(request)) if is_bearer else None


def session_key(request: Request) -> str:
    return request.cookies.get(_cookie_name(request), "")


def with_cookie(response: Response, request: Request, session: Session | None) -> Response:
    """With no session, deletes it. It is lax, or the printed address would fail as a link in another site."""
    is_secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    key, age = (session.key, None) if session else ("", 0)
    response.set_cookie(_cookie_name(request), key, age, httponly=True, samesite="lax", secure=is_secure)
    return response


def wants_a_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def to_sign_in(request: Request) -> Response:
    """A download would leave the sign-in form on the screen, so the way back is to the page with its link."""
    back = _own_address(request)
    _, is_ours, linking = request.headers.get("referer", "").partition(f"://{request.headers['host']}/")
    if is_ours and back.startswith("/api/exports/"):
        back = f"/{linking}"
    return RedirectResponse("/sign-in" if back == "/" else f"/sign-in?{urlencode({'next': back})}", 303)


def on_this_site(address: str) -> str:
    """Two leading slashes would name another site. A redirect escapes backslashes and control codes."""
    return "/" + address.lstrip("/")


def _remote_user(request: Request) -> str:
    """Starlette reads a header as Latin-1, and a proxy passes a name on as the browser's UTF-8."""
    name = request.headers.get("remote-user", "").strip()
    try:
        return name.encode("latin-1").decode()
    except UnicodeError:
        return name


def _is_a_browser(request: Request) -> bool:
    """Over plain HTTP it sends no `Sec-Fetch-Site`, except to its own machine."""
    return wants_a_page(request) or "sec-fetch-site" in request.headers or "referer" in request.headers


def _cookie_name(request: Request) -> str:
    """A browser shares cookies between the ports of a host, so each port has a name of its own."""
    port = re.search(r":(\d+)$", request.headers.get("host", ""))
    return f"radline-{port[1]}" if port else "radline"


def _own_address(request: Request) -> str:
    """Without the token."""
    path = on_this_site(quote(request.scope["path"]))
    query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
    return f"{path}?{query}" if query else path


def _is_from_elsewhere(request: Request, host: str) -> bool:
    """A browser says where a request came from, and a program says nothing."""
    origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
    return site not in (None, "same-origin") or (origin is not None and origin.partition("://")[2] != host)


def _refuse(status: int, reason: str) -> Response:
    return JSONResponse({"detail": reason}, status)
