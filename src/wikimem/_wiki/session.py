"""What one `Wiki` holds open: its vaults, its index and its choice of model."""

import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from wikimem._core.config import FILE, FORMAT
from wikimem._core.errors import GitError, NotFound, StalePlan, UsageError
from wikimem._core.layout import check_scope
from wikimem._core.results import Progress
from wikimem._core.specs import checked_spec, is_own_command
from wikimem._core.text.dates import moment, parse_when

if TYPE_CHECKING:
    from wikimem._core.values import ChangeSet
    from wikimem._jobs.ingest.placing import Options
    from wikimem._jobs.ingest.run import Ingestion
    from wikimem._search.searcher import Searcher
    from wikimem._stages.cast import Cast
    from wikimem._store.vault import Vault

T = TypeVar("T")


def clock() -> str:
    fixed = os.environ.get("WIKIMEM_NOW")
    return moment(datetime.fromisoformat(parse_when(fixed, "WIKIMEM_NOW")) if fixed else datetime.now(UTC))


def find_root(path: str | os.PathLike[str] | None) -> Path:
    given = path or os.environ.get("WIKIMEM_DIR")
    start = Path(given or ".").expanduser().resolve()
    for folder in (start,) if given else (start, *start.parents):
        if (folder / FILE).is_file():
            return folder
    raise NotFound(f"There is no wiki at {start}.", hint="Make one with `wikimem init`, or name one with -C.")


def agent_name(given: str) -> str:
    """Safe as the author of a commit."""
    return " ".join(re.sub(r"[^\w .@/+-]", " ", given).split())[:60]


class Session:
    def __init__(
        self,
        root: Path,
        model: str | None,
        scope: str | None,
        agent: str | None,
        progress: Callable[[Progress], None] | None,
    ) -> None:
        from wikimem._stages.builtin import English
        from wikimem._store.vault import Vault

        if scope == "":
            raise UsageError("The scope is empty.", hint="Name one, such as user/alice, or leave it out.")
        # The one to write to comes first.
        self.vaults = [Vault(root, clock, English(), check_scope(scope), agent_name(agent or ""))] if scope else []
        self.vaults.append(Vault(root, clock, English(), "", agent_name(agent or "")))
        self.vault, self.progress = self.vaults[0], progress or (lambda _: None)
        self.vault.before_commit = partial(_migrate_before, self.vault)
        self._model = checked_spec(given) if (given := model or os.environ.get("WIKIMEM_MODEL")) else ""
        self._turn, self._checked = threading.RLock(), ""
        self.read_only = False
        # Whether another session has just brought the caches up to date. This one then only follows, and takes no lock.
        self.is_kept_fresh: Callable[[], bool] = lambda: False

    @property
    def model_spec(self) -> str:
        return self._model or self.vault.config.model

    def cast(self, *, answering: bool = False) -> "Cast | None":
        """None for builtin."""
        vault, config = self.vault, self.vault.config
        if (spec := self._model or (answering and config.answer_model) or config.model) == "builtin":
            return None
        from wikimem._models import Model
        from wikimem._stages.cast import Cast
        from wikimem._store.commands import check_allowed
        from wikimem._store.settings import read_prompts

        def announce(model: str, exam: str) -> None:
            self.progress(Progress("examining", 0, 1, f"{model} for the role {exam}, once for all wikis"))

        others = {} if self._model else {role: own for role, own in config.role_models.items() if role != "answer"}
        for own in filter(is_own_command, () if self._model else (spec, *others.values())):
            check_allowed(vault.git, own)
        return Cast(Model(spec, config, vault.cache), others, vault.schema, read_prompts(vault.root), announce)

    def describer(self, cast: "Cast | None") -> Callable[[bytes], tuple[str, str]] | None:
        """Gives the name of the model that sees, and what it sees in a picture."""
        vault, spec = self.vault, self.vault.config.vision_model
        if not spec or self._model == "builtin":
            return None
        from wikimem._models import Model
        from wikimem._stages.model.describe import describe
        from wikimem._stages.model.prompting import Prompter
        from wikimem._store.settings import read_prompts

        model = Model(spec, vault.config, vault.cache, cast.model.meter if cast else None)
        prompter = Prompter(model, vault.schema, read_prompts(vault.root))
        return lambda picture: (spec, describe(prompter, picture))

    @contextmanager
    def using(self, model: str) -> Iterator[None]:
        """Has this model take every role, as --model does."""
        with self._turn:
            usual, self._model = self._model, model
            try:
                yield
            finally:
                self._model = usual

    @contextmanager
    def acting(self, person: str) -> Iterator["Vault"]:
        """What is committed meanwhile is this person's. Edits that wait in the files are not, and go in first."""
        from wikimem._wiki.correcting import record_edits

        with self.fresh(writing=True) as vault:
            record_edits(vault)
            vault.git.acting = person
            try:
                yield vault
            finally:
                vault.git.acting = ""

    @contextmanager
    def signed(self, name: str, *, is_person: bool) -> Iterator["Vault"]:
        """What is committed meanwhile carries the name of this person or agent."""
        with self.acting(name if is_person else "") as vault:
            usual = vault.agent
            vault.agent = vault.writer.agent = "" if is_person else name
            try:
                yield vault
            finally:
                vault.agent = vault.writer.agent = usual

    def ingestion(self, options: "Options", cast: "Cast | None") -> "Ingestion":
        from wikimem._jobs.ingest.run import Ingestion

        if cast is None:
            return Ingestion(self.vault, options, self.progress)
        from wikimem._jobs.ingest.with_model import ModelIngestion
        from wikimem._jobs.nearest import Finder

        finder = Finder(self.searcher, self.vault.config.embedding_model != "none")
        return ModelIngestion(self.vault, options, self.progress, cast, finder)

    @cached_property
    def searcher(self) -> "Searcher":
        from wikimem._search.searcher import Searcher

        return Searcher(self.vaults, self.progress)

    def close(self) -> None:
        with self._turn:
            if "searcher" in self.__dict__:
                self.searcher.close()
            for vault in self.vaults:
                vault.close()

    @contextmanager
    def fresh(self, *, writing: bool = False) -> Iterator["Vault"]:
        """Takes this thread's turn, finishes what a crash left, and brings every vault up to date."""
        with self._turn:
            if "searcher" in self.__dict__:
                self.searcher.follows = self.is_kept_fresh() and self.vault.follow()
                if self.searcher.follows:
                    for vault in self.vaults[1:]:
                        vault.refresh()
                    yield self.vault
                    return
            if self.vault.writer.has_pending_erasure():
                from wikimem._wiki.erasing import finish_erasure

                finish_erasure(self)
            for vault in self.vaults:
                vault.refresh(again=writing)
            if self._checked != self.vault.generation and not self.read_only and self.vault.is_writable:
                with suppress(GitError, StalePlan):
                    _settle(self.vault)
                self._checked = self.vault.generation
            yield self.vault

    def another(self, scope: str | None = None, agent: str | None = None) -> "Session":
        """With a turn of its own, and otherwise alike. The scope "" is the shared part."""
        scope = self.vault.layout.scope if scope is None else scope
        return Session(self.vault.root, self._model, scope or None, self.vault.agent if agent is None else agent, None)

    def with_scopes(self) -> Iterator["Session"]:
        """Upkeep of the shared part extends to every scope."""
        yield self
        for scope in () if self.vault.layout.scope else self.vault.scopes():
            other = Session(self.vault.root, self._model, scope, self.vault.agent, self.progress)
            try:
                yield other
            finally:
                other.close()

    def first(self, find: Callable[["Vault"], T]) -> T:
        """In the scope, or else in what is shared."""
        for vault in self.vaults[:-1]:
            with suppress(NotFound):
                return find(vault)
        return find(self.vaults[-1])

    def record_use(self, paths: Iterable[str], question: str = "") -> None:
        used = set(paths)
        for vault in self.vaults:
            own = [path for path in used if vault.layout.scope_of(path) == vault.layout.scope]
            vault.usage.record(clock(), own, question if vault is self.vault else "")


def _settle(vault: "Vault") -> None:
    """Writes again the pages that a merge, or a save from an old buffer, has left out of step with the ledger."""
    if vault.catalog.paths("state", "unsettled") or vault.catalog.shared_raw_paths():
        from wikimem._wiki.correcting import record_edits

        record_edits(vault)


def _migrate_before(vault: "Vault", changes: "ChangeSet") -> bool:
    if vault.config.format >= FORMAT:
        return False
    from wikimem._store.migration import migrate_before

    return migrate_before(vault, changes)
