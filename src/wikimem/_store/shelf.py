"""The pages that a wiki has, and what they believe. Edits by hand count at once."""

import json
import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Protocol

from wikimem._core.errors import NotFound
from wikimem._core.frontmatter import text_of
from wikimem._core.replay import Beliefs, replay
from wikimem._core.results import Finding
from wikimem._core.rules import Rules
from wikimem._core.schema import Schema
from wikimem._core.values import Evidence
from wikimem._store.catalog import Catalog
from wikimem._store.loading import PageLoader
from wikimem._store.pages.edits import HandEdits, read_edits
from wikimem._store.pages.ledger import evidence_from_json
from wikimem._store.pages.page import Page
from wikimem._store.settings import Settings
from wikimem._store.sources import Sources


class Language(Protocol):
    """What the store is lent of `builtin`, for evidence that no model has judged: a person's, and format 1's."""

    @property
    def vocabulary(self) -> Path: ...

    def judged(self, evidence: Sequence[Evidence], new: Collection[str], title: str, schema: Schema) -> list[Evidence]:
        """The evidence that gains a verdict when the `new` keys are compared with the rest."""


def unjudged(page: Page, edits: HandEdits) -> set[str]:
    """The keys of the evidence that has yet to be compared with the rest of its page."""
    if page.is_unsettled:
        return {key for key, e in edits.evidence.items() if not e.reader}
    return {e.key for _, e in edits.corrections}


class Pages:
    def __init__(
        self,
        root: Path,
        settings: Settings,
        catalog: Catalog,
        loader: PageLoader,
        sources: Sources,
        language: Language,
        clock: Callable[[], str],
    ) -> None:
        self._root, self._layout, self._schema = root, settings.layout, settings.schema
        self._catalog, self._sources, self._language, self._clock = catalog, sources, language, clock
        self.get = loader.load

    def readable(self) -> list[str]:
        return [row.path for row in self._catalog.pages() if row.readable]

    def managed(self) -> list[str]:
        return [row.path for row in self._catalog.pages() if row.managed]

    def edited(self) -> list[str]:
        """Those with edits by hand that have not been taken in, the deleted ones too."""
        return self._catalog.paths("state", "edited")

    def problems(self) -> list[Finding]:
        return self._catalog.problems()

    def with_parts(self, path: str) -> list[str]:
        """The page, and those that were split off it."""
        page = self.get(path)
        return [path, *(self._catalog.paths("part_of", page.state.get("subject", page.title)) if page.managed else ())]

    def whole_of(self, page: Page) -> Page:
        """The page that this one was split off, or itself."""
        rows = self._catalog.names("key", self._schema.key(page.state["part_of"])) if "part_of" in page.state else []
        return next((self.get(row.path) for row in rows if row.managed and not row.parked), page)

    def rules(self, page: Page) -> Rules:
        """A page that was split off is protected as the whole is."""
        whole = self.whole_of(page)
        since = text_of(whole.meta.get("protected_since"))[:10]
        since = since if re.fullmatch(r"\d{4}-\d\d-\d\d", since) else ""
        guarded, doubts = whole.state.get("guarded", ""), dict[str, list[Evidence]]()
        for key, other in self._catalog.doubts(page.moved_from or page.path):
            doubts.setdefault(key, []).append(evidence_from_json(json.loads(other)))
        protected_since = since or (guarded[:10] if whole.pinned else "")
        kind = self._schema.type(page.type)
        sources, today = self._sources, self._clock()[:10]
        return Rules(
            self._schema, sources.get, kind, protected_since, whole.pinned, guarded, sources.lapsed, doubts, today
        )

    def evidence(self, page: Page) -> list[Evidence]:
        """With a person's pending edits applied."""
        edits = read_edits(page, self._schema, self._clock())
        if new := unjudged(page, edits):
            judged = self._language.judged(list(edits.evidence.values()), new, page.subject, self._schema)
            edits.evidence |= {e.key: e for e in judged}
        return list(edits.evidence.values())

    def beliefs(self, page: Page) -> Beliefs:
        return replay(self.evidence(page), page.subject, self.rules(page))

    def find(self, name: str) -> str:
        """A page by its path, file name, title or alias."""
        given = name.replace("\\", "/").removeprefix(self._root.as_posix() + "/").removeprefix("./")
        for path in (given, f"{given}.md", self._layout.pages + given, f"{self._layout.pages}{given}.md"):
            if self._catalog.page(path):
                return path
        stem, catalog = given.removesuffix(".md"), self._catalog
        by_key = catalog.names("key", self._schema.key(stem))
        for paths in (
            [row.path for row in by_key if not row.parked],
            catalog.pages_ending_in(f"/{stem}.md"),
            [row.path for row in catalog.names("core", self._schema.core(stem)) if not row.parked],
            [row.path for row in by_key],
        ):
            found = list(dict.fromkeys(paths))
            if len(found) > 1:
                raise NotFound(f"{name!r} could be {' or '.join(found[:5])}.", hint="Give the page's path.")
            if found:
                return found[0]
        raise NotFound(f"There is no page {name!r}.", hint=f"{self._layout.index} lists the pages.")
