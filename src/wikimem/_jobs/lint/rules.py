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
from wikimem._store.draft import Draft, PageDraft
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
        yield from self.vault.pages.problems()
        for path in self.vault.pages.readable():
            page_draft = draft.pages.get(path)
            yield from self._links(page_draft)
            if page_draft.stored.managed:
                yield from self._quotes(page_draft)
                yield from self._schema(page_draft)
                yield from self._claims(page_draft)
            if not page_draft.touched:
                del draft.pages.loaded[path]
        yield from self._sources()
        yield from self._graph()

    @cached_property
    def _wikilinks(self) -> Wikilinks:
        return Wikilinks(self.vault, (path for path, _ in files.walk(str(self.vault.root))))

    def _links(self, page_draft: PageDraft) -> Iterator[Finding]:
        for link in links_of(page_draft.stored, self.vault.layout.folder):
            if not self._exists(page_draft.path, link):
                if link.ours and page_draft.stored.managed:
                    page_draft.touch().dead_links.add(link.target)
                yield Finding(page_draft.path, link.line, "broken-link", f"{link.target} does not exist.")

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

    def _quotes(self, page_draft: PageDraft) -> Iterator[Finding]:
        for e in page_draft.evidence.values():
            source = self.draft.sources.get(e.source)
            if (
                e.source != PERSON
                and (not e.until or e.version in source.earlier)
                and not self._stands(e, source.text_of(e.version))
            ):
                line = page_draft.stored.shown[e.claim].line if e.claim in page_draft.stored.shown else 1
                yield Finding(
                    page_draft.path,
                    line,
                    "missing-quote",
                    f"The quote of claim {e.claim} is not at line {e.start_line} of {source.text_of(e.version)}.",
                )

    def _stands(self, e: Evidence, path: str) -> bool:
        lines = self._lines(path) or []
        return all(text in squeeze(" ".join(lines[max(start - 1, 0) : end])) for start, end, text, _ in e.quotes)

    def _schema(self, page_draft: PageDraft) -> Iterator[Finding]:
        page, schema = page_draft.stored, self.draft.schema
        if page.type not in (*_OWN_TYPES, *(t.name for t in schema.types)) and (
            page.type or "subject" in page_draft.state
        ):
            yield Finding(page.path, _line_with(page, "type:"), "schema", f"SCHEMA.md has no page type {page.type!r}.")
        if page.meta.get("protected_since") and not self.draft.pages.rules(page_draft).protected_since:
            yield Finding(
                page.path,
                _line_with(page, "protected_since:"),
                "schema",
                "protected_since is not a date such as 2026-06-09.",
            )
        if is_out_of_step(self.draft, page_draft):
            page_draft.touched = True
            yield _warning(page.path, 1, "out-of-step", "The page does not show what its evidence and the schema give.")
        if "question" in page_draft.state and is_out_of_date(self.draft, page_draft):
            yield _warning(
                page.path, 1, "stale", "Claims that this saved answer used have changed. Ask again with --save."
            )

    def _claims(self, page_draft: PageDraft) -> Iterator[Finding]:
        draft, rules = self.draft, self.draft.pages.rules(page_draft)

        def line(id: str) -> int:
            return page_draft.stored.shown[id].line if id in page_draft.stored.shown else 1

        for claim in draft.pages.beliefs(page_draft).claims if "archived" not in page_draft.state else ():
            parts = confidence(claim, rules, draft.now)
            if claim.status in LIVE and parts.freshness < 0.5:
                yield _warning(
                    page_draft.path,
                    line(claim.id),
                    "stale",
                    f"Nothing has confirmed claim {claim.id} for {parts.age_days} days.",
                )
        for item in queue.page_items(draft, page_draft):
            claim, known = item.claims[0], draft.schema.attribute(item.claims[0].attribute)
            if item.kind == "dispute":
                yield _warning(
                    page_draft.path, line(claim.id), "dispute", f"Claim {claim.id} is disputed. See `wikimem review`."
                )
            elif known and known.one and claim.attribute == item.claims[1].attribute:
                yield _warning(
                    page_draft.path,
                    line(claim.id),
                    "schema",
                    f"There are two current values of {known.name}, which has one. See `wikimem review`.",
                )

    def _sources(self) -> Iterator[Finding]:
        hashes = self.vault.catalog.raw_hashes()
        for source in self.vault.sources.all():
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
        for key, count, path in catalog.mentioned_without_a_page(_OFTEN):
            page = self.vault.pages.get(path)
            named = (
                (e, n)
                for e in page.evidence
                for n in find_names(e.text, initial=False)
                if self.draft.schema.key(n) == key
            )
            e, name = next(named, (None, ""))
            if e and self.vault.layout.is_article(path) and e.claim in page.shown:
                yield _warning(
                    path,
                    page.shown[e.claim].line,
                    "no-page",
                    f"{name} is named on {count} pages and has none of its own.",
                )
