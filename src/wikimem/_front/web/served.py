"""The wiki as one caller has it, for the API, MCP and A2A alike."""

from collections.abc import Callable
from typing import Any

from wikimem._core.errors import UsageError
from wikimem._core.results import Answer, Change, Hit, IngestReport, SourceReport
from wikimem._core.text.dates import parse_when
from wikimem._front.web.clerk import Signer
from wikimem._front.web.office import Caller, Office
from wikimem._jobs.ingest.placing import Options
from wikimem._wiki import Wiki, ingesting
from wikimem._wiki.asking import saved
from wikimem._wiki.session import Session

LONGEST_WAIT = 600.0  # seconds
_REDACT = 'Over the API, that option is "secrets": "redact" in the body.'


class Served(Wiki):
    """It reads through `session`, and writes through the scope's clerk. A write waits for its compiling on request."""

    def __init__(
        self, office: Office, caller: Caller, session: Session | None = None, *, wait: bool = False, request: str = ""
    ) -> None:
        """`request` is the same for a write that is sent again."""
        self._caller, self._desk = caller, office.desk(caller)
        super().__init__(session or self._desk.finding.session)
        self._signer = Signer(caller.grant.name, caller.grant.kind == "person")
        self._seconds = LONGEST_WAIT if wait else 0.0
        self._request = request and f"{caller.grant.name}\0{request}"

    def search(self, *args: Any, **options: Any) -> list[Hit]:
        return Wiki(self._desk.searching).search(*args, **options)

    def _store(self, defer: Callable[[Session], IngestReport]) -> IngestReport:
        self._caller.check_writes()

        def stored(session: Session) -> IngestReport:
            report = defer(session)
            for source in (source for source in report.sources if source.status == "failed"):
                raise UsageError(source.reason, hint=_REDACT if "--secrets" in source.reason else "")
            return report

        return self._desk.clerk.store(self._signer, stored, self._seconds)

    def remember(self, text: str, **given: Any) -> IngestReport:
        fields = ingesting.fact_fields(given.get("subject"), given.get("attribute"), given.get("value"))
        day = parse_when(given["date"], "The date") if given.get("date") else ""
        options = ingesting.options(day, None, given.get("secrets", "refuse"), defer=True)
        memo = ingesting.Memo(text, fields, given.get("key"), given.get("data"), self._request)
        return self._store(lambda session: ingesting.remember(session, memo, options))

    def correct(self, claim: str, text: str, *, value: str | None = None, dry_run: bool = False) -> IngestReport:
        memo = ingesting.Memo(text, {}, request=self._request)
        return self._store(lambda session: ingesting.correct(session, claim, memo, value, Options(defer=True)))

    def forget(self, key: str) -> Change:
        self._caller.check_writes()
        return self._desk.clerk.change(self._signer, lambda session: Wiki(session).forget(key))

    def save(self, question: str, answer: Answer) -> Answer:
        self._caller.check_writes()
        return self._desk.clerk.change(self._signer, lambda session: saved(session, question, answer))

    def compiled(self, source: str) -> SourceReport:
        return self._desk.clerk.compiled(source, self._seconds)
