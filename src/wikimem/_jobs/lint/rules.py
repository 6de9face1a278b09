"""The rules. Each yields findings with a file and a line."""

import os
from collections.abc import Iterator
from functools import cached_property, lru_cache

from wikimem._core.confidence import confidence
from wikimem._core.errors import InvalidFile
from wikimem._core.results import Finding
from wikimem._core.text.names import find_names
from wikimem._core.text.words import squeeze
from wikimem._core.values import LIVE, PERSON, Evidence, quote_key_of
from wikimem._jobs.review import queue
from wikimem._sources import decode_source
from wikimem._store import files
from wikimem._store.draft import Draft, Sheet
from wikimem._store.draft.render import is_out_of_date, is_out_of_step
from wikimem._store.graph import Wikilinks, link_graph
from wikimem._store.pages.links import Link, link_path, links_of
from wikimem._store.pages.page import Page, split_lines

_OFTEN = 3
# Of a source with at least _SENTENCES sentences, this share or less is little.
_LITTLE, _SENTENCES = 0.1, 10
_OWN_TYPES = ("source", "answer", "decision")


def _warning(file: str, line: int, rule: str, message: str) -> Finding:
    return Finding(file, line, rule, message, "warning")


def _line_with(page: Page, text: str) -> int:
    return next((n for n, line in enumerate(split_lines(page.text), 1) if text in line), 1)


class Linter:
    """Pages that a safe rewrite would mend are left touched in the draft."""

    def __init__(self, draft: Draft) -> None:
        self.draft, self.vault = draft, draft.vault
        self._lines = lru_cache(maxsize=64)(self._read_lines)

    def findings(self) -> Iterator[Finding]:
        draft = self.draft
        yield from self.vault.problems()
        for path in self.vault.page_paths():
            sheet = draft.sheet(path)
            yield from self._links(sheet)
            if sheet.page.managed:
                yield from self._quotes(sheet)
                yield from self._schema(sheet)
                yield from self._claims(sheet)
            if not sheet.touched:
                del draft.sheets[path]
        yield from self._sources()
        yield from self._graph()

    @cached_property
    def _wikilinks(self) -> Wikilinks:
        return Wikilinks(self.vault, (path for path, _ in files.walk(str(self.vault.root))))

    def _links(self, sheet: Sheet) -> Iterator[Finding]:
        for link in links_of(sheet.page, self.vault.layout.folder):
            if not self._exists(sheet.path, link):
                if link.ours and sheet.page.managed:
                    sheet.touch().dead_links.add(link.target)
                yield Finding(sheet.path, link.line, "broken-link", f"{link.target} does not exist.")

    def _exists(self, page: str, link: Link) -> bool:
        if link.wikilink:
            defined = link_path(page, link.written)
            return bool(self._wikilinks.target(page, link.target) or (defined and self.vault.holds(defined)))
        place = os.path.join(self.vault.root, link.target)
        # Obsidian also writes markdown links by the end of the path, as it does wikilinks.
        short = not link.ours and not link.written.startswith(".")
        return (
            os.path.exists(place)
            or os.path.exists(place + ".md")
            or (short and bool(self._wikilinks.by_path(page, link.written)))
        )

    def _read_lines(self, path: str) -> list[str] | None:
        data = self.vault.read(path) if path.startswith("raw/") and self.vault.holds(path) else None
        try:
            return None if data is None else decode_source(data, path).split("\n")
        except InvalidFile:
            return None

    def _quotes(self, sheet: Sheet) -> Iterator[Finding]:
        for e in sheet.evidence.values():
            source = self.draft.source(e.source)
            if (
                e.source != PERSON
                and (not e.until or e.version in source.earlier)
                and not self._stands(e, source.text_of(e.version))
            ):
                line = _line_with(sheet.page, f"key={e.key}" if e.key != e.claim else f"<!-- {e.claim} ")
                yield Finding(
                    sheet.path,
                    line,
                    "missing-quote",
                    f"The quote of claim {e.claim} is not at line {e.start_line} of {source.text_of(e.version)}.",
                )

    def _stands(self, e: Evidence, path: str) -> bool:
        return e.quote in squeeze(" ".join((self._lines(path) or [])[max(e.start_line - 1, 0) : e.end_line]))

    def _schema(self, sheet: Sheet) -> Iterator[Finding]:
        page, schema = sheet.page, self.draft.schema
        if page.type not in (*_OWN_TYPES, *(t.name for t in schema.types)) and (page.type or "subject" in sheet.book):
            yield Finding(page.path, _line_with(page, "type:"), "schema", f"SCHEMA.md has no page type {page.type!r}.")
        if page.meta.get("protected_since") and not self.draft.rules(sheet).protected_since:
            yield Finding(
                page.path,
                _line_with(page, "protected_since:"),
                "schema",
                "protected_since is not a date such as 2026-06-09.",
            )
        if is_out_of_step(self.draft, sheet):
            sheet.touched = True
            yield _warning(page.path, 1, "out-of-step", "The page does not show what its evidence and the schema give.")
        if "question" in sheet.book and is_out_of_date(self.draft, sheet):
            yield _warning(
                page.path, 1, "stale", "Claims that this saved answer used have changed. Ask again with --save."
            )

    def _claims(self, sheet: Sheet) -> Iterator[Finding]:
        draft, rules = self.draft, self.draft.rules(sheet)

        def line(id: str) -> int:
            return sheet.page.bullets[id].line if id in sheet.page.bullets else 1

        for claim in draft.beliefs(sheet).claims if "archived" not in sheet.book else ():
            parts = confidence(claim, rules, draft.now)
            if claim.status in LIVE and parts.freshness < 0.5:
                yield _warning(
                    sheet.path,
                    line(claim.id),
                    "stale",
                    f"Nothing has confirmed claim {claim.id} for {parts.age_days} days.",
                )
        for item in queue.page_items(draft, sheet):
            claim, known = item.claims[0], draft.schema.attribute(item.claims[0].attribute)
            if item.kind == "dispute":
                yield _warning(
                    sheet.path, line(claim.id), "dispute", f"Claim {claim.id} is disputed. See `wikimem review`."
                )
            elif known and known.one and claim.attribute == item.claims[1].attribute:
                yield _warning(
                    sheet.path,
                    line(claim.id),
                    "schema",
                    f"There are two current values of {known.name}, which has one. See `wikimem review`.",
                )

    def _sources(self) -> Iterator[Finding]:
        hashes = dict(self.vault.catalog.rows("SELECT path, hash FROM files WHERE raw"))
        for source in self.vault.sources():
            if source.state != "compiled":
                continue
            if source.path not in hashes:
                yield Finding(
                    source.page, 1, "changed-source", f"{source.path} is gone. Restore it, or run `wikimem retract`."
                )
            elif hashes[source.path] != source.version:
                yield Finding(
                    source.path, 1, "changed-source", "It has changed since it was compiled. Run `wikimem ingest`."
                )
            used = len({quote_key_of(key) for key in source.fed})
            if not used or (source.sentences >= _SENTENCES and used <= _LITTLE * source.sentences):
                yield _warning(
                    source.path,
                    1,
                    "little-compiled",
                    f"{used} of its {source.sentences} sentences became claims. The rest is searchable.",
                )

    def _graph(self) -> Iterator[Finding]:
        catalog, graph = self.vault.catalog, link_graph(self.vault)
        for path in graph.links if len(graph.links) > 1 else ():
            if not graph.dependants.get(path) and not graph.links[path]:
                yield _warning(path, 1, "orphan", "No page links to it, and it links to none.")
        for item in queue.merge_items(self.draft):
            yield _warning(
                item.pages[0], 1, "duplicate", f"It may be the same as {item.pages[1]}. See `wikimem review`."
            )
        unpaged = """SELECT name, count(*), min(path) FROM edges WHERE kind = 'mentions' AND name NOT IN
                     (SELECT key FROM names WHERE parked = '' UNION SELECT core FROM names WHERE parked = '')
                     GROUP BY name HAVING count(*) >= ?"""
        for key, count, path in catalog.rows(unpaged, _OFTEN):
            page = self.vault.page(path)
            named = (
                (e, n)
                for e in page.evidence
                for n in find_names(e.text, initial=False)
                if self.draft.schema.key(n) == key
            )
            e, name = next(named, (None, ""))
            if e and self.vault.layout.is_article(path) and e.claim in page.bullets:
                yield _warning(
                    path,
                    page.bullets[e.claim].line,
                    "no-page",
                    f"{name} is named on {count} pages and has none of its own.",
                )
