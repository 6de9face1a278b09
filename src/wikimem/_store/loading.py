"""Putting a page together from its text, its record and its evidence, and following what a person has moved."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from wikimem._core.layout import Layout
from wikimem._core.values import Evidence, connected, digest, keys_digest
from wikimem._store import files
from wikimem._store.catalog import Catalog
from wikimem._store.memo import Memo
from wikimem._store.pages.ledger import evidence_from_json
from wikimem._store.pages.page import CITING, Page, decode
from wikimem._store.pages.parsing import parse_page
from wikimem._store.pages.record import BlockRecord, read_record


class _Stored(NamedTuple):
    text: str
    record: str
    evidence: list[str]


class PageLoader:
    def __init__(self, root: Path, layout: Layout, catalog: Catalog, memo: Memo) -> None:
        self._root, self._layout, self._catalog, self._memo = root, layout, catalog, memo

    def _read(self, path: str) -> str:
        return decode(files.read(self._root / path) or b"")

    def in_place(self, path: str, data: bytes | None = None) -> Page:
        """The page as if nothing had been moved. `data` stands for its file."""
        stored = _Stored(
            self._read(path) if data is None else decode(data),
            self._read(self._layout.record_of(path)),
            self._catalog.evidence(path),
        )
        whole = "\0".join([stored.text, stored.record, *stored.evidence])
        return self._memo.parsed(path, whole, lambda: self._parse(path, stored, digest(whole)))

    def _parse(self, path: str, stored: _Stored, signature: str) -> Page:
        record = read_record(self._layout.record_of(path), stored.record) if stored.record else None
        evidence = [evidence_from_json(json.loads(row)) for row in stored.evidence]
        page = parse_page(path, stored.text, record, evidence)
        is_merged = page.state.get("evidence", "") != keys_digest(e.key for e in evidence)
        filed = {e.key: (path, e) for e in evidence}
        return replace(page, filed=filed, signature=signature, is_unsettled=page.is_unsettled or is_merged)

    def load(self, path: str, data: bytes | None = None) -> Page:
        return self.with_moves(self.in_place(path, data))

    def with_moves(self, page: Page) -> Page:
        moves = self._catalog.moves(path := page.path)
        if not moves:
            return page
        record, filed, adopted, moved_from = page.record, dict(page.filed), list[BlockRecord](), ""
        for origin, target, mark in moves:
            other = self.in_place(origin) if origin != path else page
            blocks, evidence = _taken_along(other, mark)
            if target != path:
                filed = {key: row for key, row in filed.items() if key not in evidence}
                continue
            filed |= {key: other.filed[key] for key in evidence if key in other.filed}
            adopted += blocks
            record, moved_from = (record, moved_from) if mark else (other.record, origin)
        moved = parse_page(path, page.text, record, [e for _, e in filed.values()], adopted)
        signature = digest(page.signature, *filed)
        return replace(
            moved, filed=filed, signature=signature, is_unsettled=True, moved_from=moved_from, has_moved_lines=True
        )


def lost_blocks(page: Page) -> Sequence[BlockRecord]:
    """The claims and sentences that wikimem wrote into the page, and that are no longer there."""
    present = {block.hash for block in page.blocks}
    return [
        b
        for b in (page.record.blocks if page.record else ())
        if b.kind in CITING and not b.until and b.hash not in present
    ]


def _taken_along(origin: Page, mark: str) -> tuple[list[BlockRecord], set[str]]:
    """The blocks that a moved mark stands for, and the keys of their claims' evidence, with that of their history."""
    if not mark:
        return [], set(origin.filed)
    blocks = [block for block in lost_blocks(origin) if block.marks[0] == mark]
    claims = {id for block in blocks for id in (block.claims if block.kind == "sentence" else block.claims[:1])}
    groups: list[list[Evidence]] = connected(origin.evidence)
    keys = {e.key for group in groups if any(e.claim in claims for e in group) for e in group}
    footnotes = [
        b for b in (origin.record.blocks if origin.record else ()) if b.kind == "footnote" and b.claims[0] in claims
    ]
    return [*blocks, *footnotes], keys
