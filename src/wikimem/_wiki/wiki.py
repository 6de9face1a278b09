"""The public class. Each method imports what it needs, so that no command pays for another's libraries."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any, Self

from wikimem._core.config import FILE
from wikimem._core.results import (
    Answer,
    Change,
    Check,
    Claim,
    Consolidation,
    Context,
    Erasure,
    Hit,
    IngestReport,
    LintReport,
    Log,
    Note,
    Page,
    Progress,
    ReviewItem,
    Status,
    Task,
    Why,
)
from wikimem._core.specs import checked_spec
from wikimem._core.text.dates import parse_when
from wikimem._wiki.session import Session, clock, find_root

PathLike = str | os.PathLike[str]
When = str | date | None


def _when(value: When, name: str) -> str:
    return parse_when(value, name) if value else ""


class Wiki:
    """A wiki. Make one with `Wiki.open`, `Wiki.init` or `Wiki.connect`. Threads may share it, and take turns."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @classmethod
    def open(
        cls,
        path: PathLike | None = None,
        *,
        model: str | None = None,
        scope: str | None = None,
        agent: str | None = None,
        progress: Callable[[Progress], None] | None = None,
    ) -> Self:
        """Opens the wiki at `path`, else at WIKIMEM_DIR, else the one that holds the current folder.

        With a `scope` such as "user/alice" it writes there, and reads there and in what is shared. An `agent` is
        named in commits, and all that it writes counts as one source.
        """
        return cls(Session(find_root(path), model, scope, agent, progress))

    @staticmethod
    def connect(url: str, token: str | None = None, *, scope: str | None = None) -> "Wiki":
        """The wiki that `wikimem serve` has at `url`, with the methods for reading and remembering.

        With no `token` it takes WIKIMEM_TOKEN, and with no `scope` the first that the token has.
        """
        from wikimem._wiki.remote import RemoteWiki

        return RemoteWiki(url, token or os.environ.get("WIKIMEM_TOKEN"), scope)

    @classmethod
    def init(
        cls,
        path: PathLike = ".",
        *,
        preset: str = "team",
        model: str | None = None,
        github: bool = False,
        wiki_folder: str | None = None,
    ) -> Self:
        """Makes a wiki, or adds what an existing one lacks. With no model it takes one from Ollama, if that answers."""
        from wikimem._store.setup import create

        root = Path(path).expanduser().resolve()
        spec = model or os.environ.get("WIKIMEM_MODEL")
        if not spec and not (root / FILE).exists():
            from wikimem._models.ollama import installed_chat_model

            spec = installed_chat_model()
        create(
            root,
            preset,
            checked_spec(spec or "builtin"),
            clock(),
            set_model=bool(model),
            github=github,
            folder=wiki_folder,
        )
        return cls.open(root, model=model)

    @property
    def root(self) -> Path:
        return self._session.vault.root

    @property
    def model(self) -> str:
        return self._session.model_spec

    def close(self) -> None:
        """Releases the caches' files. The wiki can still be used, and then opens them again."""
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def ingest(
        self,
        paths: PathLike | Sequence[PathLike] = (),
        *more: PathLike,
        text: str | bytes | None = None,
        date: When = None,
        trust: str | None = None,
        secrets: str = "refuse",
        defer: bool = False,
        review: bool = False,
        recompile: bool = False,
        estimate: bool = False,
        max_tokens: int | None = None,
        dry_run: bool = False,
    ) -> IngestReport:
        """Compiles files, folders, URLs or `text`; with none of them, whatever is new or changed in raw/.

        A source that fails is reported with the status "failed", and does not stop the others. So is one that holds
        a key or a token, unless `secrets` is "redact" or "allow".
        """
        from wikimem._wiki import ingesting

        options = ingesting.options(_when(date, "The date"), trust, secrets, recompile=recompile, defer=defer)
        named = [paths, *more] if isinstance(paths, str | os.PathLike) else [*paths, *more]
        how = ingesting.Delivery(review, estimate, dry_run)
        return ingesting.ingest_named(self._session, named, text, options, how, max_tokens)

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
        """Stores the text as a source and compiles it. With a subject, an attribute and a value it needs no model.

        Another text under the same `key` revises the note, and any JSON in `data` is kept with it. With `defer` it
        returns as soon as the text is searchable.
        """
        from wikimem._wiki import ingesting

        memo = ingesting.Memo(text, ingesting.fact_fields(subject, attribute, value), key, data)
        options = ingesting.options(_when(date, "The date"), None, secrets, defer=defer)
        return ingesting.remember(self._session, memo, options, dry_run=dry_run)

    def correct(self, claim: str, text: str, *, value: str | None = None, dry_run: bool = False) -> IngestReport:
        """Remembers `text` as replacing a claim. Against a person or a protected page it is only a dispute."""
        from wikimem._wiki import ingesting

        memo, options = ingesting.Memo(text, {}), ingesting.options("", None, "refuse")
        return ingesting.correct(self._session, claim, memo, value, options, dry_run=dry_run)

    def notes(self, prefix: str = "", *, key: str | None = None) -> list[Note]:
        """The notes of this scope whose keys start with `prefix`, or the one that has `key`."""
        from wikimem._jobs.ingest.named import find_note, notes

        with self._session.fresh() as vault:
            return list(notes(vault, prefix) if key is None else filter(None, [find_note(vault, key)]))

    def forget(self, key: str) -> Change:
        """Retracts the note that has a key, if there is one. Only `erase` takes its text out of the history."""
        with self._session.fresh(writing=True):
            found = self.notes(key=key)
            return self.retract(found[0].source) if found else Change("No note has that key.")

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
        """Ranked claims, notes and source passages. `mode` is hybrid, keyword or vector."""
        from wikimem._search.selection import Filters

        filters = Filters(
            _when(as_of, "as-of"),
            (type or "").lower(),
            (tag or "").lstrip("#").lower(),
            _when(since, "since"),
            _when(until, "until"),
        )
        with self._session.fresh():
            matches = self._session.searcher.search(query, limit, mode, filters)
            self._session.record_use(match.unit.file for match in matches)
            return [match.hit() for match in matches]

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
        """An answer with checked citations. Its `answer` is None if the wiki does not know.

        For a follow-up question, `history` has the earlier questions with their answers.
        """
        from wikimem._wiki.asking import research, saved

        found = research(self._session, question, tuple(history), _when(as_of, "as-of"), _when(known_at, "known-at"))
        answer = found.answer()
        if on_text and answer.answer:
            on_text(answer.answer)
        return saved(self._session, question, answer) if save and answer.answer is not None else answer

    def context(self, question: str = "", *, tokens: int = 1500, format: str = "markdown") -> Context:
        """What to know at the start of a conversation, dated and cited, within a budget of tokens.

        `format` is markdown or toon.
        """
        from wikimem._jobs.answer.context import bundle

        with self._session.fresh():
            return bundle(self._session.searcher, question, tokens, format)

    def page(self, name: str) -> Page:
        """A page's markdown, by its path, file name, title or alias."""
        from wikimem._wiki.reports import page

        with self._session.fresh():
            found = self._session.first(lambda vault: page(vault, name))
            self._session.record_use([found.path])
            return found

    def claims(
        self, page: str | None = None, *, all: bool = False, as_of: When = None, known_at: When = None
    ) -> list[Claim]:
        """The current and disputed claims, or `all` of them, of one page or of the whole wiki."""
        from wikimem._wiki.reports import claims

        with self._session.fresh():
            return claims(self._session.vaults, page, all, _when(as_of, "as-of"), _when(known_at, "known-at"))

    def why(self, target: str) -> Why:
        """The evidence, confidence and history of a claim (an id or a [^mark]), or a page's sources and dependants."""
        from wikimem._wiki.reports import why

        with self._session.fresh():
            return self._session.first(lambda vault: why(vault, target))

    def log(self, *, since: When = None, limit: int = 20) -> Log:
        """The latest commits. With `since`, all commits from that day on, and the beliefs that changed."""
        from wikimem._wiki.reports import log

        with self._session.fresh() as vault:
            return log(vault, _when(since, "since"), limit)

    def status(self) -> Status:
        from wikimem._wiki.reports import status

        with self._session.fresh() as vault:
            return status(vault, self.model)

    def doctor(self) -> list[Check]:
        """Checks git, the pages, the models and the index."""
        from wikimem._wiki.doctor import doctor

        session = self._session
        with session.fresh() as vault:
            return list(doctor(vault, session.cast(), session.cast(answering=True), session.searcher))

    def tasks(self, *, clear: bool = False) -> list[Task]:
        """What runs with the model "agent" are waiting for. `clear` drops those tasks."""
        from wikimem._wiki.tasks import open_tasks

        return open_tasks(self._session, clear=clear)

    def reply(self, replies: Mapping[str, Any]) -> list[Task]:
        """Takes replies to tasks, by id, and returns the tasks that are still open."""
        from wikimem._wiki.tasks import reply

        return reply(self._session, replies)

    def consolidate(self, *, no_model: bool = False, dry_run: bool = False) -> Consolidation:
        """One pass of upkeep, in at most one commit. With `no_model`, sources that need an LLM go on waiting."""
        from wikimem._wiki.upkeep import consolidate

        return consolidate(self._session, no_model=no_model, dry_run=dry_run)

    def watch(
        self,
        *,
        stop: threading.Event | None = None,
        on_event: Callable[[str], None] | None = None,
        consolidate_hours: float = 24.0,
        poll: bool = False,
    ) -> None:
        """Ingests what lands in raw/, commits edits and consolidates, until `stop` is set."""
        from wikimem._wiki.watching import watch

        watch(self._session, stop or threading.Event(), on_event or (lambda _: None), consolidate_hours, poll)

    def lint(self, *, fix: bool = False, dry_run: bool = False) -> LintReport:
        """Findings with file and line. `fix` rewrites only lines that wikimem generates."""
        from wikimem._wiki.linting import lint

        return lint(self._session, fix=fix, dry_run=dry_run)

    def retract(self, source: PathLike, *, dry_run: bool = False) -> Change:
        """Takes a source's evidence off every page. The file stays, and is not compiled or searched again."""
        from wikimem._wiki import correcting

        with self._session.fresh() as vault:
            return correcting.retract(vault, os.fspath(source), dry_run)

    def merge(self, page: str, into: str, *, dry_run: bool = False) -> Change:
        """Moves the claims of one page to another, and leaves a pointer."""
        from wikimem._wiki import correcting

        with self._session.fresh() as vault:
            return correcting.merge(vault, page, into, dry_run)

    def review(self) -> list[ReviewItem]:
        """Disputes, unsure pairs, proposed merges and review branches."""
        from wikimem._wiki import correcting

        with self._session.fresh() as vault:
            return correcting.review(vault)

    def accept(self, id: str, *, dry_run: bool = False) -> Change:
        """Accepts an item of `review`."""
        from wikimem._wiki import correcting

        with self._session.fresh() as vault:
            return correcting.decide(vault, id, True, dry_run)

    def reject(self, id: str, *, dry_run: bool = False) -> Change:
        """Rejects an item of `review`."""
        from wikimem._wiki import correcting

        with self._session.fresh() as vault:
            return correcting.decide(vault, id, False, dry_run)

    def undo(self, commit: str | None = None, *, dry_run: bool = False) -> Change:
        """Takes back the latest change that wikimem made for you, or the one named, as a new commit."""
        from wikimem._wiki import correcting

        with self._session.fresh() as vault:
            return correcting.undo(vault, commit or "", dry_run)

    def erase(self, source: PathLike | None = None, *, yes: bool = False) -> Erasure:
        """Previews, or with `yes` erases, a source and all derived from it; with no source, this wiki's whole scope.

        It rewrites git history, and cannot be undone.
        """
        from wikimem._wiki.erasing import erase

        return erase(self._session, None if source is None else os.fspath(source), yes)

    def import_(self, path: PathLike, *, secrets: str = "refuse", dry_run: bool = False) -> IngestReport:
        """Takes in an export of wikimem, Mem0, Letta or the MCP memory server. It needs no model."""
        from wikimem._wiki.exchanging import import_file

        return import_file(self._session, Path(path), secrets, dry_run)

    def export(self, format: str = "jsonl", output: PathLike | None = None) -> str:
        """The wiki as jsonl, mcp or llms.txt, written to `output` too if given. For html, `output` is a folder."""
        from wikimem._wiki.exchanging import export

        return export(self._session, format, Path(output) if output else None)
