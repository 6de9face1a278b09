"""`Wiki.connect`: the methods for reading and remembering, over a server's JSON API."""

import json
import time
import uuid
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

import httpx
from pydantic import TypeAdapter, ValidationError

from wikimem._core import errors
from wikimem._core.errors import UsageError, WikimemError
from wikimem._core.results import Answer, Change, Claim, Context, Hit, IngestReport, Log, Note, Page, ReviewItem, Why
from wikimem._wiki.session import Session
from wikimem._wiki.wiki import When, Wiki

T = TypeVar("T")
_PAUSES, _LONGEST_PAUSE = (0.5, 2.0, 5.0), 60  # seconds before each further try
_BUSY = (429, 502, 504)
_KINDS = {kind.__name__: kind for kind in (errors.NotFound, UsageError, errors.Forbidden, errors.ModelUnavailable)}
_adapter = cache(TypeAdapter)


def _day(value: When) -> str | None:
    return value if value is None or isinstance(value, str) else value.isoformat()


class RemoteWiki(Wiki):
    """Every call may be sent again: reads change nothing, and each write carries a key."""

    def __init__(self, url: str, token: str | None, scope: str | None) -> None:
        if not url.startswith(("http://", "https://")):
            raise UsageError(f"{url!r} is no address of a server.", hint="Give one like https://wiki.example.org.")
        if token and not (token.isascii() and token.strip().isprintable()):
            raise UsageError("That cannot be a token.", hint="Copy it again from `wikimem token create`.")
        self._url, self._scope = url.rstrip("/"), scope
        self._headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
        self._client: httpx.Client | None = None

    @property
    def _session(self) -> Session:  # type: ignore[override]
        hint = "Run it on the server's machine. A connection reads, asks, remembers, corrects and forgets."
        raise UsageError("That needs the wiki's folder.", hint=hint)

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            client.close()

    def _send(self, method: str, route: str, given: dict[str, Any]) -> httpx.Response:
        self._client = self._client or httpx.Client(timeout=httpx.Timeout(900, connect=10))
        given = {name: value for name, value in given.items() if value is not None}
        query = ({} if method == "POST" else given) | ({"scope": self._scope} if self._scope else {})
        headers = self._headers | {"Idempotency-Key": uuid.uuid4().hex, "Content-Type": "application/json"}
        try:
            body = json.dumps(given) if method == "POST" else None
        except (TypeError, ValueError) as error:
            raise UsageError(f"The data is not JSON ({error}).", hint="Give lists, dicts, text and numbers.") from None
        for pause in (*_PAUSES, None):
            try:
                reply = self._client.request(
                    method, f"{self._url}/api/{route}", params=query, content=body, headers=headers
                )
            except httpx.TransportError as error:
                if pause is None:
                    hint = "Check the address, and that `wikimem serve` runs there."
                    raise WikimemError(f"{self._url} does not answer ({error}).", hint=hint) from None
            else:
                if reply.status_code not in _BUSY or pause is None:
                    return reply
                asked = reply.headers.get("Retry-After", "")
                pause = min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else pause
            time.sleep(pause)
        raise AssertionError("the last try returns or raises")

    def _call(self, kind: type[T], method: str, route: str, **given: Any) -> T:
        reply = self._send(method, route, given)
        try:
            if reply.is_success:
                result: T = _adapter(kind).validate_python(reply.json())  # type: ignore[arg-type]
                return result
            told = reply.json()
            raise _KINDS.get(told["kind"], WikimemError)(told["error"], hint=told["hint"])
        except (ValueError, KeyError, TypeError, ValidationError):
            said = f"{self._url} answered {reply.status_code}: {' '.join(reply.text.split())[:120]}"
            raise WikimemError(said, hint="Check that this is the address of a wikimem server.") from None

    def _written(self, route: str, defer: bool, dry_run: bool, **given: Any) -> IngestReport:
        if dry_run:
            raise UsageError("A server makes no dry run.", hint="Try it on a clone of the wiki.")
        return self._call(IngestReport, "POST", route, wait=not defer, **given)

    def remember(
        self,
        text: str,
        *,
        subject: str | None = None,
        attribute: str | None = None,
        value: str | None = None,
        date: When = None,
        secrets: str = "refuse",
        dry_run: bool = False,
        key: str | None = None,
        data: Any = None,
        defer: bool = False,
    ) -> IngestReport:
        fact = {"subject": subject, "attribute": attribute, "value": value, "date": _day(date)}
        return self._written("remember", defer, dry_run, text=text, secrets=secrets, key=key, data=data, **fact)

    def correct(self, claim: str, text: str, *, value: str | None = None, dry_run: bool = False) -> IngestReport:
        return self._written("correct", False, dry_run, claim=claim, text=text, value=value)

    def notes(self, prefix: str = "", *, key: str | None = None) -> list[Note]:
        return self._call(list[Note], "GET", "notes", prefix=prefix, key=key)

    def forget(self, key: str) -> Change:
        return self._call(Change, "DELETE", "notes", key=key)

    def search(
        self,
        query: str,
        limit: int = 10,
        mode: str = "hybrid",
        *,
        as_of: When = None,
        type: str | None = None,
        tag: str | None = None,
        since: When = None,
        until: When = None,
    ) -> list[Hit]:
        filters = {"as_of": _day(as_of), "type": type, "tag": tag, "since": _day(since), "until": _day(until)}
        return self._call(list[Hit], "POST", "search", query=query, limit=limit, mode=mode, **filters)

    def ask(
        self,
        question: str,
        *,
        as_of: When = None,
        known_at: When = None,
        save: bool = False,
        on_text: Callable[[str], None] | None = None,
        history: Sequence[tuple[str, str]] = (),
    ) -> Answer:
        when = {"as_of": _day(as_of), "known_at": _day(known_at)}
        answer = self._call(Answer, "POST", "ask", question=question, save=save, history=list(history), **when)
        if on_text and answer.answer:
            on_text(answer.answer)
        return answer

    def context(self, question: str = "", *, tokens: int = 1500, format: str = "markdown") -> Context:
        return self._call(Context, "POST", "context", question=question, tokens=tokens, format=format)

    def page(self, name: str) -> Page:
        return self._call(Page, "GET", "page", name=name)

    def claims(
        self, page: str | None = None, *, all: bool = False, as_of: When = None, known_at: When = None
    ) -> list[Claim]:
        return self._call(list[Claim], "GET", "claims", page=page, all=all, as_of=_day(as_of), known_at=_day(known_at))

    def why(self, target: str) -> Why:
        return self._call(Why, "GET", "why", target=target)

    def log(self, *, since: When = None, limit: int = 20) -> Log:
        return self._call(Log, "GET", "log", since=_day(since), limit=limit)

    def review(self) -> list[ReviewItem]:
        return self._call(list[ReviewItem], "GET", "review")
