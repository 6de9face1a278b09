"""The MCP tools. A tool's docstring is all that an agent is told, so it is short."""

import json
import threading
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, Literal, NotRequired

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from typing_extensions import TypedDict

from wikimem._core.results import IngestReport
from wikimem._core.specs import AGENT
from wikimem._front.mcp.rounds import run_round
from wikimem._wiki import Wiki, delegating

_MOST_HITS, _PAGE_CHARACTERS = 50, 40_000


class NewClaim(TypedDict):
    subject: str
    attribute: str
    value: str
    quote: NotRequired[str]


def _is_blank(key: str, value: object) -> bool:
    return value is None or value in ("", []) or (key == "loose" and not value)


def _json(result: object) -> str:
    def without_blanks(value: Any) -> dict[str, Any]:
        return asdict(value, dict_factory=lambda pairs: {k: v for k, v in pairs if not _is_blank(k, v)})

    return json.dumps(result, default=without_blanks, ensure_ascii=False, separators=(",", ":"))


def _written(report: IngestReport, then: str = "Call compile.") -> str:
    for source in (source for source in report.sources if source.status == "failed"):
        raise ToolError(source.reason)
    if any(source.status == "waiting" for source in report.sources):
        stored = [{"source": source.source, "status": source.status} for source in report.sources]
        return _json({"sources": stored, "dropped": [], "next": f"It is stored and searchable. {then}"})
    return _json({"sources": report.sources, "dropped": report.dropped})


class Tools:
    """No tool takes a scope, a path outside the catalogue or a URL."""

    def __init__(self, open_as: Callable[[str], Wiki], read_only: bool, *, compiles_later: bool = False) -> None:
        self._open_as, self._read_only, self._compiles_later = open_as, read_only, compiles_later
        self._opened: dict[str, Wiki] = {}
        self._opening = threading.Lock()

    def _wiki(self, ctx: Context) -> Wiki:
        client = ctx.session.client_params
        return self.reader(client.client_info.name if client else "")

    def reader(self, client: str = "") -> Wiki:
        """Opened at the first call, when the client has said who it is."""
        with self._opening:
            if client not in self._opened:
                self._opened[client] = self._open_as(client)
                self._opened[client]._session.read_only = self._read_only
            return self._opened[client]

    def _stored(self, wiki: Wiki, report: IngestReport) -> str:
        is_automatic = self._compiles_later and wiki.model != AGENT
        return _written(report, "It is being compiled.") if is_automatic else _written(report)

    def ask(self, question: str, ctx: Context, as_of: str = "", replies: dict[str, Any] | None = None) -> str:
        """An answer with checked citations, or none if the wiki does not know. It may first return tasks for you."""
        wiki = self._wiki(ctx)

        def job() -> str:
            found = wiki.ask(question, as_of=as_of)
            return _json({"answer": found.answer, "evidence": found.evidence, "claims": found.claims})

        return run_round(wiki, job, replies, "ask")

    def compile(
        self,
        ctx: Context,
        replies: dict[str, Any] | None = None,
        job: Literal["ingest", "consolidate"] = "ingest",
        text: str = "",
    ) -> str:
        """Compile the waiting sources, and any text, into pages, with you as the model. It returns tasks: do them, and
        call it again with replies by task id, until it is done. consolidate also settles doubts and tidies pages."""
        wiki = self._wiki(ctx)
        if text:
            _written(wiki.ingest(text=text, defer=True))

        def work() -> str:
            with wiki._session.using(AGENT):
                if job == "consolidate":
                    return f"Done.\n{wiki.consolidate().markdown}"
                report = wiki.ingest()
            failed = [source.reason for source in report.sources if source.status == "failed"]
            lately = [commit.summary for commit in wiki.log(limit=10).commits]
            done = {"done": True, "failed": failed, "latest": lately, "to_review": len(wiki.review())}
            return _json(done | {"next": 'read_page "index" lists the pages.'})

        return run_round(wiki, work, replies, "compile")

    def search(self, query: str, ctx: Context, limit: int = 8, as_of: str = "") -> str:
        """Find claims, notes and source passages, each with date, status and quotes. as_of: what held on that date."""
        return _json({"hits": self._wiki(ctx).search(query, min(limit, _MOST_HITS), as_of=as_of)})

    def context(self, ctx: Context, question: str = "", tokens: int = 1500) -> str:
        """What to know at the start of a conversation, dated and cited, within a token budget."""
        return self._wiki(ctx).context(question, tokens=tokens).text or "The wiki has nothing on this."

    def read_page(self, page: str, ctx: Context) -> str:
        """A page's markdown, by title or path. "index" lists the pages."""
        text = self._wiki(ctx).page(page).text
        return text if len(text) <= _PAGE_CHARACTERS else text[:_PAGE_CHARACTERS] + "\n[Cut here. Search for the rest.]"

    def why(self, target: str, ctx: Context) -> str:
        """The evidence, confidence and history of a claim (by id or [^mark]), or a page's sources and dependants."""
        return _json(self._wiki(ctx).why(target))

    def remember(
        self, text: str, ctx: Context, subject: str = "", attribute: str = "", value: str = "", date: str = ""
    ) -> str:
        """Store a lasting fact, preference, decision or lesson, in full sentences that name their subject. For a value
        that can change, also give subject, attribute and value: it then supersedes the old value."""
        wiki = self._wiki(ctx)
        return self._stored(wiki, wiki.remember(text, subject=subject, attribute=attribute, value=value, date=date))

    def correct(self, claim: str, text: str, ctx: Context, value: str = "") -> str:
        """Replace a wrong claim (by id) with text, and its new value if it has one. Against a person's correction or a
        protected page it is only recorded as a dispute."""
        wiki = self._wiki(ctx)
        return self._stored(wiki, wiki.correct(claim, text, value=value))

    def next_passage(self, ctx: Context) -> str:
        """Take a passage of a waiting source, then call submit_claims. Prefer compile, which also writes pages."""
        session = self._wiki(ctx)._session
        if (passage := delegating.next_passage(session)) is None:
            return _json({"passage": None})
        about = {"passage": passage.id, "source": passage.job.report.source, "title": passage.text.title}
        attributes = [attribute.name for attribute in session.vault.schema.attributes]
        return _json(about | {"sentences": passage.text.sentences, "attributes": attributes})

    def submit_claims(self, passage: str, claims: list[NewClaim], ctx: Context) -> str:
        """Submit a passage's claims, or none. Copy subject, value and quote from it. Anything else is dropped."""
        rows = [(c["subject"], c["attribute"], c["value"], c.get("quote", "")) for c in claims]
        done = delegating.submit(self._wiki(ctx)._session, passage, rows)
        dropped = [{"text": text, "reason": reason} for text, reason in done.dropped]
        sources = done.report.sources if done.report else []
        return _json({"dropped": dropped, "passages_left": done.passages_left, "sources": sources})
