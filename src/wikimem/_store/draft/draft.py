"""The working copy: sheets, sources and decisions laid over the vault."""

from dataclasses import replace
from functools import cached_property

from wikimem._core.errors import InvalidFile
from wikimem._core.frontmatter import patch_front
from wikimem._core.markup import code_span, comment, escape, link
from wikimem._core.replay import Beliefs, replay
from wikimem._core.rules import Rules
from wikimem._core.succession import Succession, succession
from wikimem._core.text.names import slug
from wikimem._core.values import PERSON, Belief, Decision, Evidence, Source, digest, quote_key_of
from wikimem._store import files
from wikimem._store.catalog import source_edges
from wikimem._store.draft.directory import Directory, Home
from wikimem._store.draft.sheet import Sheet
from wikimem._store.pages.edits import read_edits
from wikimem._store.pages.footnotes import cited_sources
from wikimem._store.pages.journals import held
from wikimem._store.pages.page import decode, parse_page
from wikimem._store.vault import Vault


class Draft:
    def __init__(self, vault: Vault, model: str = "") -> None:
        """`model` is whatever compiles or writes prose in this draft, if anything does."""
        self.vault, self.schema, self.model, self.now = vault, vault.schema, model, vault.now()
        self.layout = vault.layout
        self.sheets: dict[str, Sheet] = {}
        self.sources: dict[str, Source] = {}
        self.decisions: list[Decision] = []
        self.files: dict[str, bytes | None] = {}  # outside the pages, such as new sources
        self.include: list[str] = []
        self.log: list[str] = []
        self.trailers: list[tuple[str, str]] = []
        self.blocked: dict[str, InvalidFile] = {}  # pages that were needed and could not be read
        self.reindex = False  # rebuild every index, not only those of changed folders
        self.successions: dict[str, Succession] = {}
        self._edges: dict[tuple[str, str], set[str]] = {}

    @cached_property
    def directory(self) -> Directory:
        return Directory(self.vault)

    def sheet(self, path: str) -> Sheet:
        """Loads a page, and takes in what a person did to it."""
        if path not in self.sheets:
            data = self.vault.read(path)
            page = self.vault.parse(path, decode(data or b""))
            edits = read_edits(page, self.schema, self.now, lambda: self.vault.git.person)
            sheet = self.sheets[path] = Sheet(
                page, files.hash_of(data), {e.key: e for e in edits.evidence}, dict(page.book), loaded=edits.evidence
            )
            where = link(page.title, self.layout.decisions, path)
            for what, pieces in (("delete", edits.deleted), ("reject", edits.struck)):
                for claim in dict.fromkeys(e.claim for e in pieces):
                    self.decide(what, tuple(e.key for e in pieces if e.claim == claim), f"claim {claim} on {where}")
            for line, e in edits.corrections:
                sheet.renamed[line] = e.key
                self.decide("correct", (e.key, *e.replaces), f"on {where}, {code_span(e.quote)}")
            if page.managed and page.pinned and "guarded" not in sheet.book:
                self.guard(sheet)
            sheet.touched |= bool(edits.deleted or edits.struck or edits.corrections)
        return self.sheets[path]

    def guard(self, sheet: Sheet) -> None:
        """From now on protection applies to the page. What it already believes is not reopened."""
        sheet.touch().book["guarded"] = max((e.recorded for e in sheet.evidence.values()), default=self.now)

    def having(self, kind: str, name: str) -> list[Sheet]:
        """The readable sheets with an edge in the catalogue, or one that this draft has added."""
        found = []
        for path in sorted({*self.vault.catalog.paths(kind, name), *self._edges.get((kind, name), ())}):
            try:
                found.append(self.sheet(path))
            except InvalidFile as error:
                if kind == "cites":
                    self.blocked[path] = error
        return found

    def add(self, sheet: Sheet, *pieces: Evidence) -> None:
        sheet.put(*pieces)
        sheet.book.pop("archived", None)
        for e in pieces:
            self._edges.setdefault(("cites", e.source), set()).add(sheet.path)

    def evidence_from(self, source: str) -> list[tuple[Sheet, Evidence]]:
        return [
            (sheet, e) for sheet in self.having("cites", source) for e in sheet.evidence.values() if e.source == source
        ]

    def new_sheet(self, title: str, kind: str, path: str = "") -> Sheet:
        if not path:
            path = f"{self.layout.pages}{self.schema.type(kind).folder}/{slug(title)}.md"
            if path in self.sheets or self.vault.is_taken(path):
                path = f"{path[:-3]}-{digest(title, size=4)}.md"
        existing = self.vault.read(path)
        front = patch_front("", {}, {"type": kind, "title": title}, "\n")
        text = f"{front}# {escape(title)}\n\n{comment('wikimem', {})}\n"
        page = parse_page(path, text if existing is None else f"{decode(existing)}\n{comment('wikimem', {})}\n")
        sheet = self.sheets[path] = Sheet(
            page, files.hash_of(existing), {e.key: e for e in page.evidence}, {}, touched=True
        )
        if kind not in ("source", "answer"):
            sheet.book["subject"] = title
            self.directory.add(title, self.home_of(sheet))
        return sheet

    @staticmethod
    def home_of(sheet: Sheet) -> Home:
        return Home(sheet.path, sheet.title, type=sheet.page.type)

    def rules(self, sheet: Sheet) -> Rules:
        page = replace(sheet.page, meta=sheet.page.meta | sheet.meta, book=sheet.book)
        return self.vault.rules(page, self.source)

    def beliefs(self, sheet: Sheet) -> Beliefs:
        if sheet.replayed is None:
            sheet.replayed = replay(sheet.evidence.values(), sheet.title, self.rules(sheet))
        return sheet.replayed

    def beliefs_before(self, sheet: Sheet) -> Beliefs:
        return replay(sheet.loaded, sheet.title, self.vault.rules(sheet.page))

    def claim(self, id: str) -> tuple[Sheet, Belief] | None:
        sheets = self.having("claim", id)
        for candidates in (sheets, self.sheets.values()):
            for sheet in candidates:
                if any(id in (e.claim, e.key) for e in sheet.evidence.values()):
                    if claim := next((c for c in self.beliefs(sheet).claims if c.id == id), None):
                        return sheet, claim
        return None

    def source(self, id: str) -> Source:
        return self.sources.get(id) or self.vault.source(id)

    def take_cited_sources(self, path: str, text: str) -> None:
        """In a page from another branch or time, the footnotes speak for the sources that have no page here."""
        cited = cited_sources(path, text)
        self.sources |= {id: s for id, s in cited.items() if id != PERSON and not self.vault.known_source(id)}

    def sources_with(self, column: str, value: str) -> list[Source]:
        """By raw path, version or origin."""
        stored = [source for source in self.vault.sources(column, value) if source.id not in self.sources]
        return stored + [s for s in self.sources.values() if getattr(s, "path" if column == "raw" else column) == value]

    def put_source(self, source: Source) -> Sheet:
        """Records a source, and marks every page that cites it for writing."""
        source = self.sources[source.id] = (
            source if source.page else source._replace(page=f"{self.layout.sources}{source.id}.md")
        )
        known = source.page in self.sheets or self.vault.known_source(source.id)
        sheet = self.sheet(source.page).touch() if known else self.new_sheet(source.title, "source", source.page)
        sheet.book["source"] = source.id
        self.successions.clear()
        for edge in source_edges(source):
            self._edges.setdefault(edge, set()).add(source.page)
        for citing in self.having("cites", source.id):
            citing.touch()
        return sheet

    def succession(self, source: Source) -> Succession:
        def lookup(kind: str, name: str) -> list[Source]:
            added = [
                self.sources[self.sheets[page].book["source"]] for page in sorted(self._edges.get((kind, name), ()))
            ]
            return added + [s for s in self.vault.sources_having(kind, name) if s.id not in self.sources]

        if source.id not in self.successions:
            self.successions[source.id] = succession(source, lookup)
        return self.successions[source.id]

    def decide(self, what: str, keys: tuple[str, ...], note: str, by: str = "") -> None:
        self.decisions.append(Decision(what, self.now, by or self.vault.git.person, keys, note))

    def held(self, *kinds: str) -> set[str]:
        return held((*self.vault.decisions, *self.decisions), *kinds)

    def deleted_quotes(self, source: Source) -> set[str]:
        """The sentences of a source from which a person has deleted a claim, with its footnote or page or without."""
        present = {e.key for _, e in self.evidence_from(source.id)}
        known = self.held("delete")
        gone = tuple(key for key in source.fed if key not in present and key not in known)
        if gone and not any(path in self.blocked for path in self.vault.catalog.paths("cites", source.id)):
            self.decide("delete", gone, f"claims from {link(source.id, self.layout.decisions, source.page)}")
        return {quote_key_of(key) for key in (*known, *gone)}
