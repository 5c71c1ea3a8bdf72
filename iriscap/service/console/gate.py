"""What every request must pass before it is routed, and what every response tells the browser."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from fnmatch import fnmatchcase
from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from iriscap.access import Origin, acting
from iriscap.service.console.replies import Refusal, of_refusal
from iriscap.service.console.sessions import Sessions

LONGEST_BODY = 16_384
UPLOAD = "/files/restore"
"""The one path whose body may be longer. It goes to the disk, and only from someone who has signed in."""
LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
POLICIES = {
    # Trusted Types make the browser refuse any string as markup, so that a name can only be text.
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Gate:
    """Only the page's own files and the sign-in are open: any other path, known or not, needs a session."""

    def __init__(self, app: ASGIApp, sessions: Sessions, hosts: Collection[str]) -> None:
        self._app, self._sessions, self._hosts = app, sessions, {*hosts, *LOOPBACK_HOSTS}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policies(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(POLICIES)
            await send(message)

        app = self._app
        try:
            self._admit(scope, Headers(scope=scope))
        except Refusal as refusal:
            app = of_refusal(refusal)
        await app(scope, receive, send_with_policies)

    def _admit(self, scope: Scope, headers: Headers) -> None:
        path, host = scope["path"], headers.get("host", "")
        if not self._is_own(host, scope["server"][0]):
            advice = "Use its address, or add the name with `iriscap setup --host NAME`."
            raise Refusal(HTTPStatus.BAD_REQUEST, f"The console is not known by that name. {advice}")
        if path != "/" and not path.startswith("/static/"):
            if _is_cross_site(headers, f"{scope['scheme']}://{host}"):
                raise Refusal(HTTPStatus.FORBIDDEN, "Another site may not call the console.")
            if path != "/session":
                scope["user"] = self._sessions.holder(token_of(headers))
        if "transfer-encoding" in headers:
            raise Refusal(HTTPStatus.LENGTH_REQUIRED, "A request must state its length.")
        if int(headers.get("content-length", 0)) > LONGEST_BODY and path != UPLOAD:
            raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"A request may have {LONGEST_BODY} bytes.")

    def _is_own(self, host: str, own_address: str) -> bool:
        """Against DNS rebinding. Any port will do, since a tunnel may change it."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return any(fnmatchcase(name, known) for known in (own_address, *self._hosts))


def signed(request: Request) -> AbstractContextManager[None]:
    """Put the administrator's name to whatever this thread now writes in the log."""
    return acting(request.user, Origin.CONSOLE)


def token_of(headers: Headers) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else ""


def _is_cross_site(headers: Headers, own_origin: str) -> bool:
    """Browsers send at least one of these with whatever another site asks for. Programs send neither."""
    foreign_origin = headers.get("origin", own_origin) != own_origin
    return foreign_origin or headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
