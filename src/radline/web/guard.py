"""Who may reach the workspace, and from where."""

import hmac
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from radline.domain.limits import MAX_UPLOAD_BYTES
from radline.domain.settings import is_this_machine

COOKIE = "radline"
_MAX_JSON_BYTES = 1_000_000
_UPLOADS = ("/api/imports", "/api/images")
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
    token: str | None
    hosts: Sequence[str] = ()
    """Names besides this machine's own. Refusing the rest keeps a site from rebinding its name to us."""

    def is_token(self, given: str) -> bool:
        return bool(self.token) and hmac.compare_digest(given.encode(), (self.token or "").encode())

    @property
    def cookie(self) -> str:
        """Not the token itself, since a cookie also goes to other ports of the host."""
        return hmac.new((self.token or "").encode(), b"cookie", "sha256").hexdigest()

    def is_bearer(self, request: Request) -> bool:
        return self.is_token(request.headers.get("authorization", "").removeprefix("Bearer "))

    def admits(self, request: Request) -> bool:
        has_cookie = hmac.compare_digest(request.cookies.get(COOKIE, "").encode(), self.cookie.encode())
        return not self.token or has_cookie or self.is_bearer(request)

    def knows(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname
        except ValueError:
            return False
        return "@" not in host and (
            is_this_machine(f"//{host}") or name in {known.lower() for known in self.hosts}
        )


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        limit = MAX_UPLOAD_BYTES if scope["path"] in _UPLOADS else _MAX_JSON_BYTES
        app = self._refusal(Request(scope), limit) or RequestBodyLimitMiddleware(self._app, limit)
        return await app(scope, receive, send_with_headers)

    def _refusal(self, request: Request, limit: int) -> Response | None:
        host, path = request.headers.get("host", ""), request.scope["path"]
        if not self._access.knows(host):
            return _refuse(400, "The workspace does not answer to that name; see --allow-host.")
        if request.method not in ("GET", "HEAD") and _is_from_elsewhere(request, host):
            return _refuse(403, "Another site may not make changes here.")
        if not (self._access.admits(request) or path == "/sign-in" or path.startswith("/static/")):
            is_api = path.startswith("/api/") and path != "/api/docs"
            return (
                _refuse(401, "Sign in, or send the token.") if is_api else RedirectResponse("/sign-in", 303)
            )
        if int(request.headers.get("content-length", 0)) > limit:
            return _refuse(
                413, f"That is more than {limit // 10**6} MB; `radline timeline` takes larger files."
            )
        return None


def _is_from_elsewhere(request: Request, host: str) -> bool:
    """A browser says where a request came from, and a program says nothing."""
    origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
    return site not in (None, "same-origin") or (origin is not None and origin.partition("://")[2] != host)


def _refuse(status: int, reason: str) -> Response:
    return JSONResponse({"detail": reason}, status)
