"""What every request passes first: where it comes from, whose token it has, how large it is and how often it comes."""

import time
from collections import defaultdict, deque
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wikimem._core.errors import WikimemError
from wikimem._front.web import replies
from wikimem._front.web.office import Office
from wikimem._front.web.signing_in import COOKIE, login_page
from wikimem._wiki.tokens import Grant

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self';"
    " img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_FORM_BYTES, _CALL_BYTES = 100_000, 1_000_000
_OPEN = ("/login", "/style.css", "/viewer.js", "/.well-known/agent-card.json")
_SPENDING = ("/ask", "/api", "/mcp", "/a2a")


class _TooLarge(BaseException):
    """No handler between the socket and the guard is to catch it."""


class Guard:
    def __init__(self, app: ASGIApp, office: Office, port: int, upload_bytes: int, per_minute: int) -> None:
        self._app, self._office, self._upload_bytes, self._per_minute = app, office, upload_bytes, per_minute
        self._hosts = [f"{name}:{port}" for name in ("127.0.0.1", "localhost", "[::1]")]
        self._calls: dict[str, deque[float]] = defaultdict(deque)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, received = Request(scope), 0
        limit = self._limit(request)

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > limit:
                raise _TooLarge
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            await (self._refusal(request, limit) or self._app)(scope, counting, with_headers)
        except* _TooLarge:
            await self._too_large(request, limit)(scope, receive, with_headers)

    def _limit(self, request: Request) -> int:
        if request.scope["path"] == "/upload":
            return self._upload_bytes + _FORM_BYTES
        return _CALL_BYTES if replies.is_for_programs(request) else _FORM_BYTES

    def _refusal(self, request: Request, limit: int) -> Response | None:
        needs_token = self._office.needs_tokens
        if not self._is_ours(request, any_host=needs_token):
            hint = "" if needs_token else f" Open http://{self._hosts[0]}/"
            return PlainTextResponse(f"This viewer only answers its own pages.{hint}", 403)
        try:
            local = self._office.local_agent if replies.is_for_programs(request) else self._office.local_grant
            grant = self._grant(request) if needs_token else local
        except WikimemError as error:
            return replies.refusal(request, 503, error)
        if grant is None and request.scope["path"] not in _OPEN:
            return self._unknown(request)
        if grant and grant.id and (wait := self._seconds_to_wait(grant)):
            too_many = WikimemError(f"A token may make {self._per_minute} requests a minute.", hint=f"Wait {wait} s.")
            return replies.refusal(request, 429, too_many, {"Retry-After": str(wait)})
        request.state.grant, request.state.office = grant, self._office
        length = request.headers.get("content-length", "0")
        return self._too_large(request, limit) if int(length) > limit else None

    def _is_ours(self, request: Request, *, any_host: bool) -> bool:
        """Another site can point its own name at this port, or make the browser send a request here.

        Under another name it has no token, so with tokens the server may have any name.
        """
        headers = request.headers
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        # A link from elsewhere may open a page, but may not spend a model's time.
        follows_link = headers.get("sec-fetch-mode") == "navigate" and not request.scope["path"].startswith(_SPENDING)
        same_origin = origin is None or (origin.startswith(("http://", "https://")) and urlsplit(origin).netloc == host)
        return (any_host or host in self._hosts) and same_origin and (not foreign or follows_link)

    def _grant(self, request: Request) -> Grant | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            token = "" if replies.is_for_programs(request) else request.cookies.get(COOKIE, "")
        return self._office.tokens.find(token.strip())

    def _unknown(self, request: Request) -> Response:
        if not replies.is_for_programs(request):
            return login_page(request)
        hint = "Send `Authorization: Bearer TOKEN`, with one from `wikimem token create`."
        body = {"error": "The token is missing, wrong or revoked.", "hint": hint, "kind": "Forbidden"}
        return JSONResponse(body, 401, {"WWW-Authenticate": "Bearer"})

    def _seconds_to_wait(self, grant: Grant) -> int:
        calls, now = self._calls[grant.id], time.monotonic()
        while calls and calls[0] < now - 60:
            calls.popleft()
        if len(calls) >= self._per_minute:
            return int(calls[0] + 61 - now)
        calls.append(now)
        return 0

    def _too_large(self, request: Request, limit: int) -> Response:
        is_upload = request.scope["path"] == "/upload"
        hint = "Split it, or raise max_source_mb in wikimem.toml." if is_upload else "Add it as a file, or in parts."
        size = self._upload_bytes if is_upload else limit
        return replies.refusal(request, 413, WikimemError(f"That is more than {size / 1e6:g} MB.", hint=hint))
