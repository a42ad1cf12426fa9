"""Every request passes here first: its host name, its origin, its password and its size."""

import base64
import hmac
import re
import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lineglass.console.access import Access

UPLOAD_PATH = "/api/images"
MAX_UPLOAD_BYTES = 100_000_000
MAX_BODY_BYTES = 1_000_000
MOST_GUESSES, FORGIVE_S = 10, 60.0
OPEN_PATH = "/healthz"  # for probes that hold no password; it tells only whether the station is ready

SAFETY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d{1,5})?")


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access
        self._guesses: dict[str, set[int]] = {}
        self._forgave_s = time.monotonic()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, received_bytes = Headers(scope=scope), 0
        limit_bytes = MAX_UPLOAD_BYTES if scope["path"] == UPLOAD_PATH else MAX_BODY_BYTES
        too_large = HTTPException(413, f"over the limit of {limit_bytes // 1_000_000} MB")

        async def receive_within_limit() -> Message:
            nonlocal received_bytes
            message = await receive()
            received_bytes += len(message.get("body", b""))
            if received_bytes > limit_bytes:
                raise too_large
            return message

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                sent = MutableHeaders(scope=message)
                for name, value in SAFETY_HEADERS.items():
                    sent.setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope, headers)
        if refusal is None and int(headers.get("content-length", 0)) > limit_bytes:
            refusal = too_large
        answer = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers) if refusal else None
        await (answer or self._app)(scope, receive_within_limit, send_safely)

    def _refusal(self, scope: Scope, headers: Headers) -> HTTPException | None:
        host = headers.get("host", "").lower()
        named = _HOST.fullmatch(host)
        if not named or (named[1] or named[2]) not in {*self._access.names, scope["server"][0]}:
            return HTTPException(403, "this console does not go by that host name; add it to hostnames in [console]")
        if _from_another_site(scope, headers, host):
            return HTTPException(403, "pages of other origins may not use this console")
        if self._access.password and scope["path"] != OPEN_PATH:
            return self._password_refusal(scope["client"][0], _offered(headers), self._access.password)
        return None

    def _password_refusal(self, client: str, offered: bytes, password: str) -> HTTPException | None:
        """Only different guesses count, so a poller with an old password locks nobody out."""
        if time.monotonic() - self._forgave_s > FORGIVE_S:
            self._guesses, self._forgave_s = {}, time.monotonic()
        if len(self._guesses.get(client, ())) >= MOST_GUESSES:
            return HTTPException(429, "too many wrong passwords; wait a minute")
        if hmac.compare_digest(offered, password.encode()):
            return None
        self._guesses.setdefault(client, set()).add(hash(offered))
        challenge = {"WWW-Authenticate": 'Basic realm="Lineglass", charset="UTF-8"'}
        return HTTPException(401, "give the console's password, with any user name or as a bearer token", challenge)


def _from_another_site(scope: Scope, headers: Headers, host: str) -> bool:
    """Another site may link to the page, and do no more."""
    if "origin" in headers and headers["origin"].lower() not in (f"http://{host}", f"https://{host}"):
        return True
    followed_link = (scope["method"], scope["path"], headers.get("sec-fetch-dest")) == ("GET", "/", "document")
    return headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not followed_link


def _offered(headers: Headers) -> bytes:
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials.encode("latin-1")
    try:
        return base64.b64decode(credentials).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""
