"""The first page: the main topics, what changed lately, and the pages of each type."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

from wikimem._core.errors import InvalidFile
from wikimem._core.markup import visible
from wikimem._core.text.dates import end_of
from wikimem._jobs.site.changes import Told
from wikimem._jobs.site.site import Site
from wikimem._jobs.site.urls import Visit

_TOPICS, _LISTED, _LISTED_OF_A_TYPE = 6, 18, 300
_OPENERS, _TELLING = 10, 45  # the blocks to look at, and the characters that make one more than a scrap
_NO_TOPICS = ("source", "answer")
_HELD = "SELECT DISTINCT file FROM units WHERE kind = 'claim' AND date <= ?1 AND (until = '' OR until > ?1)"


class Row(NamedTuple):
    sources: int
    claims: int
    path: str


def _by_type(site: Site) -> dict[str, list[Row]]:
    """Those with most sources first."""
    kinds = {kind for vault in site.vaults for kind in vault.catalog.page_types()}
    return {
        kind: [Row(*row) for vault in site.vaults for row in vault.catalog.richest_pages(kind)]
        for kind in sorted(kinds, key=lambda kind: (kind in _NO_TOPICS, kind))
    }


def _held(site: Site, day: str) -> dict[str, list[Row]]:
    shelves = site.searcher.update().shelves
    held = {path for shelf in shelves for (path,) in shelf.store.db.execute(_HELD, (end_of(day),))}
    groups = {kind: [row for row in rows if row.path in held] for kind, rows in _by_type(site).items()}
    return {kind: rows for kind, rows in groups.items() if rows}


def opening(site: Site, path: str, as_of: str = "") -> str:
    """The first thing that a page says."""
    try:
        blocks = site.standing(path, as_of).page.blocks if as_of else site.vault_of(path).pages.get(path).blocks
    except InvalidFile:
        return ""
    said = [block.body or block.text for block in blocks if block.kind in ("sentence", "claim", "other")][:_OPENERS]
    texts = [visible(text).replace("**", "") for text in said if text.strip() and "~~" not in text]
    return next((text for text in texts if len(text) >= _TELLING), texts[0] if texts else "")


def home(site: Site, visit: Visit, kind: str = "", skip: int = 0, lately: Sequence[Told] = ()) -> str:
    """With a `kind`, only the pages of that type."""
    day = visit.url.as_of
    groups = site.kept(("types", day), lambda: _held(site, day) if day else _by_type(site))
    if kind:
        rows = groups.get(kind, [])
        more = skip + _LISTED_OF_A_TYPE if len(rows) > skip + _LISTED_OF_A_TYPE else 0
        shown = rows[skip : skip + _LISTED_OF_A_TYPE]
        return site.render("pages", visit, kind.capitalize(), kind=kind, rows=shown, total=len(rows), more=more)
    richest = (row for kind, rows in groups.items() if kind not in _NO_TOPICS for row in rows[:_TOPICS] if row.claims)
    main = heapq.nlargest(_TOPICS, richest, key=lambda row: row[:2])
    topics = [(row, opening(site, row.path, day)) for row in main]
    listed = None if visit.url.static else _LISTED
    return site.render("home", visit, "Pages", groups=groups, topics=topics, lately=lately, listed=listed)
