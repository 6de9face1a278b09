"""The evidence of pages before and after a commit or a branch, without checking either out."""

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from wikimem._core.errors import InvalidFile
from wikimem._core.values import Evidence, Source
from wikimem._store.pages.ledger import Ledger, evidence_from_json, read_ledger
from wikimem._store.pages.page import decode
from wikimem._store.vault import Vault


class Blobs(NamedTuple):
    """The ids of a ledger file on two sides. One is "" where the file is missing."""

    old: str
    new: str


def changed_ledgers(vault: Vault, before: str, after: str) -> dict[str, Blobs]:
    options = ("-r", "-z", "--no-renames", "--relative")
    cells = vault.git.ask("diff-tree", *options, before, after, "--", f"{vault.layout.ledger}sources").split("\0")
    ids = ([id if id.strip("0") else "" for id in status.split()[2:4]] for status in cells[:-1:2])
    return {path: Blobs(*pair) for path, pair in zip(cells[1::2], ids, strict=True)}


class Step:
    """Some ledger files change, starting from the commit `start`. The others are today's, unless they differ there."""

    def __init__(self, vault: Vault, start: str, changed: dict[str, Blobs]) -> None:
        self._vault, self._start = vault, start
        self._ledgers: dict[str, Ledger] = {"": Ledger(None, {})}
        self._old = {path: self._ledger(path, blobs.old) for path, blobs in changed.items()}
        self._new = {path: self._ledger(path, blobs.new) for path, blobs in changed.items()}

    def _ledger(self, path: str, blob: str) -> Ledger:
        if blob not in self._ledgers:
            self._ledgers[blob] = self._ledgers[""]
            with suppress(InvalidFile):
                self._ledgers[blob] = read_ledger(path, decode(self._vault.git.blob(blob)))
        return self._ledgers[blob]

    @cached_property
    def _since(self) -> dict[str, Blobs]:
        return changed_ledgers(self._vault, self._start, "HEAD")

    @property
    def sources(self) -> dict[str, Source]:
        return {own.source.id: own.source for own in (*self._old.values(), *self._new.values()) if own.source}

    @property
    def added_sources(self) -> list[Source]:
        return [own.source for path, own in self._new.items() if own.source and not self._old[path].source]

    @cached_property
    def changed_evidence(self) -> list[tuple[str, Evidence]]:
        """Each piece that came, went or changed, with its page."""
        old, new = (self._rows(side.values()) for side in (self._old, self._new))
        return [row for key, row in (old | new).items() if old.get(key) != new.get(key)]

    def _rows(self, ledgers: Iterable[Ledger]) -> dict[str, tuple[str, Evidence]]:
        pages = self._vault.layout.pages
        return {key: (pages + page, e) for ledger in ledgers for key, (page, e) in ledger.rows.items()}

    def home_of(self, page: str, e: Evidence) -> str:
        """The page that has the evidence today, or else the one that had it."""
        return self._vault.catalog.page_of_evidence(e.key) or page

    def sides(self, page: str) -> tuple[list[Evidence], list[Evidence]]:
        """The evidence before and after, of a page by its path of today."""
        vault, layout = self._vault, self._vault.layout
        today = [evidence_from_json(json.loads(row)) for row in vault.catalog.evidence(page)]
        cited = {layout.ledger_of(e.source) for e in today}
        unchanged = {path for path in cited if path not in self._since and path not in self._new}
        steady = [e for e in today if layout.ledger_of(e.source) in unchanged]
        others = [
            self._ledger(path, blobs.old)
            for path, blobs in self._since.items()
            if blobs.old and path not in self._new and (path in cited or not blobs.new)
        ]

        def side(ledgers: Iterable[Ledger]) -> list[Evidence]:
            own = [e for home, e in self._rows([*others, *ledgers]).values() if self.home_of(home, e) == page]
            return sorted([*steady, *own], key=lambda e: e.recorded)

        return side(self._old.values()), side(self._new.values())

    def had_arrived(self, e: Evidence, *, after: bool) -> bool:
        """For evidence that the wiki has today."""
        path = self._vault.layout.ledger_of(e.source)
        if path in self._new:
            return e.key in (self._new if after else self._old)[path].rows
        return path not in self._since or bool(self._since[path].old)
