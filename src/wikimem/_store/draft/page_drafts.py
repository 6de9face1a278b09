"""The pages as a draft has them, each loaded when it is first needed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from wikimem._core.errors import InvalidFile
from wikimem._core.frontmatter import patch_front
from wikimem._core.markup import code_span, escape, link
from wikimem._core.past import beliefs_on, rules_then
from wikimem._core.replay import Beliefs, replay
from wikimem._core.rules import Rules
from wikimem._core.text.dates import end_of
from wikimem._core.text.names import slug
from wikimem._core.text.words import capitalised
from wikimem._core.values import PERSON, Belief, Evidence, digest
from wikimem._store import files
from wikimem._store.draft.directory import Directory, Home
from wikimem._store.draft.journal import Journal
from wikimem._store.draft.page_draft import PageDraft
from wikimem._store.draft.source_drafts import SourceDrafts
from wikimem._store.pages.edits import HandEdits, read_edits
from wikimem._store.pages.page import Page
from wikimem._store.pages.parsing import parse_page
from wikimem._store.pages.record import PageRecord
from wikimem._store.shelf import unjudged
from wikimem._store.vault import Vault


class PageDrafts:
    def __init__(self, vault: Vault, now: str, sources: SourceDrafts, journal: Journal, as_of: str) -> None:
        self._as_of = as_of
        self._vault, self._now, self._sources, self._journal = vault, now, sources, journal
        self.loaded: dict[str, PageDraft] = {}
        self.blocked: dict[str, InvalidFile] = {}  # pages that were needed and could not be read
        self._edges: dict[tuple[str, str], set[str]] = {}
        self._doubts: set[tuple[str, str]] = set()  # pairs of keys that this draft has linked
        self._homes: dict[str, PageDraft] = {}  # by the key of the evidence that this draft has added

    @cached_property
    def directory(self) -> Directory:
        return Directory(self._vault)

    def get(self, path: str) -> PageDraft:
        """Loads a page, and takes in what a person did to it."""
        if path not in self.loaded:
            vault, data = self._vault, self._vault.read(path)
            page = vault.pages.get(path, data or b"")
            is_deleted = data is None and page.record is not None
            if is_deleted:
                edits = HandEdits({}, deleted=list(page.evidence))
            else:
                page = self._orphaned(page) if data is None and page.evidence else page
                edits = read_edits(page, vault.schema, self._now, lambda: vault.git.user)
            self.loaded[path] = draft = PageDraft(
                page, files.hash_of(data), edits.evidence, dict(page.state), deleted=is_deleted
            )
            draft.unjudged, draft.loaded = unjudged(page, edits), tuple(edits.evidence.values())
            self._record(draft, edits)
            if page.managed and page.pinned and "guarded" not in draft.state:
                self.guard(draft)
        return self.loaded[path]

    def _orphaned(self, page: Page) -> Page:
        """A merge may bring claims for a page that the other side has moved."""
        title = capitalised(page.stem.replace("-", " "))
        fresh = parse_page(page.path, _first_text(title, self._vault.schema.type(page.path.split("/")[-2]).name))
        return replace(fresh, evidence=page.evidence, filed=page.filed, state={"subject": title}, is_unsettled=True)

    def _record(self, draft: PageDraft, edits: HandEdits) -> None:
        """What a person deleted is not quoted: they may have wanted the words gone."""
        decisions = self._vault.layout.decisions
        where = "a deleted page" if draft.deleted else link(draft.title, decisions, draft.path)
        for pieces in _by_claim(edits.deleted):
            source = self._sources.get(pieces[0].source)
            origin = f"line {pieces[0].start_line} of {link(source.title, decisions, source.path)}"
            self._journal.decide(
                "delete",
                tuple(e.key for e in pieces),
                f"on {where}, {'a correction' if source.id == PERSON else f'the claim from {origin}'}",
            )
        for pieces in _by_claim(edits.struck):
            self._journal.decide("reject", tuple(e.key for e in pieces), f"on {where}, {code_span(pieces[0].text)}")
        for block, e in edits.corrections:
            draft.corrected[block] = e.key
            if e.key not in draft.stored.filed:
                self._journal.decide("correct", (e.key, *e.replaces), f"on {where}, {code_span(e.quote)}")
        draft.touched |= bool(edits.deleted or edits.struck or edits.corrections)

    def guard(self, page: PageDraft) -> None:
        """From now on protection applies to the page. What it already believes is not reopened."""
        family = (page, *self.parts_of(page))
        page.touch().state["guarded"] = max(
            (e.recorded for p in family for e in p.evidence.values()), default=self._now
        )

    def having(self, kind: str, name: str) -> list[PageDraft]:
        """The readable pages with an edge in the catalogue, or one that this draft has added."""
        found = []
        for path in sorted({*self._vault.catalog.paths(kind, name), *self._edges.get((kind, name), ())}):
            try:
                found.append(self.get(path))
            except InvalidFile as error:
                if kind == "cites":
                    self.blocked[path] = error
        return found

    def parts_of(self, page: PageDraft) -> list[PageDraft]:
        return self.having("part_of", page.state.get("subject", page.title))

    def new_part(self, whole: PageDraft, topic: str) -> PageDraft:
        kind = whole.stored.type if "source" not in whole.state else self._vault.schema.type("").name
        part = self.new(f"{whole.title}: {topic}", kind)
        part.state["part_of"] = whole.state.get("subject", whole.title)
        self._edges.setdefault(("part_of", part.state["part_of"]), set()).add(part.path)
        return part

    def add(self, page: PageDraft, *pieces: Evidence) -> None:
        page.put(*pieces)
        page.state.pop("archived", None)
        for e in pieces:
            self._edges.setdefault(("cites", e.source), set()).add(page.path)
            self._homes[e.key] = page

    def move(self, origin: PageDraft, pieces: Sequence[Evidence], target: PageDraft) -> None:
        """Between pages of one subject, so that nothing has to be compared again."""
        waiting = origin.unjudged & {e.key for e in pieces} | target.unjudged
        origin.remove(pieces)
        self.add(target, *pieces)
        target.unjudged = waiting

    def doubt(self, key: str, other: str) -> None:
        """Tells the draft of a doubt that has been stored with one of the two pieces of evidence."""
        self._doubts |= {(key, other), (other, key)}
        for page in filter(None, map(self.home_of_evidence, (key, other))):
            page.touch()

    def home_of_evidence(self, key: str) -> PageDraft | None:
        path = "" if key in self._homes else self._vault.catalog.page_of_evidence(key)
        try:
            page = self.get(path) if path else self._homes.get(key)
        except InvalidFile:
            return None
        return (
            page
            if page and key in page.evidence
            else next((p for p in self.loaded.values() if key in p.evidence), None)
        )

    def evidence_from(self, source: str) -> list[tuple[PageDraft, Evidence]]:
        return [
            (page, e) for page in self.having("cites", source) for e in page.evidence.values() if e.source == source
        ]

    def new(self, title: str, kind: str, path: str = "") -> PageDraft:
        vault = self._vault
        if not path:
            path = f"{vault.layout.pages}{vault.schema.type(kind).folder}/{slug(title)}.md"
            if (path in self.loaded and not self.loaded[path].deleted) or vault.is_taken(path):
                path = f"{path[:-3]}-{digest(title, size=4)}.md"
        if vault.is_taken(path) or vault.is_taken(vault.layout.record_of(path)):
            page = self.get(path)
        else:
            page = self.loaded[path] = PageDraft(Page(path), None, {}, {})
        if page.hash is None:
            page.stored, page.state = replace(parse_page(path, _first_text(title, kind)), filed=page.stored.filed), {}
        page.stored, page.deleted = replace(page.stored, record=page.stored.record or PageRecord()), False
        if kind not in ("source", "answer"):
            page.state |= {"subject": title, "file": page.stored.stem}
            self.directory.add(title, self.home_of(page))
        return page.touch()

    @staticmethod
    def home_of(page: PageDraft) -> Home:
        return Home(page.path, page.title, type=page.stored.type)

    def rules(self, page: PageDraft) -> Rules:
        rules = self._vault.pages.rules(replace(page.stored, meta=page.stored.meta | page.meta, state=page.state))
        linked = {(key, other.key) for key, others in rules.doubts.items() for other in others}
        linked |= {(e.key, key) for e in page.evidence.values() if e.verdicts for key in e.judged("doubts")}
        doubts: dict[str, list[Evidence]] = {}
        for key, other in sorted(linked | {pair for pair in self._doubts if pair[0] in page.evidence}):
            home = self.home_of_evidence(other) if key in page.evidence else None
            if home and (key in home.evidence[other].judged("doubts") or other in page.evidence[key].judged("doubts")):
                doubts.setdefault(key, []).append(home.evidence[other])
        rules = replace(rules, source=self._sources.get, lapsed=self._sources.lapsed, doubts=doubts)
        return rules_then(rules, end_of(self._as_of)) if self._as_of else rules

    def beliefs(self, page: PageDraft) -> Beliefs:
        self.compare(page)
        if page.replayed is None:
            beliefs = replay(page.evidence.values(), page.subject, self.rules(page))
            page.replayed = beliefs_on(beliefs, self._as_of) if self._as_of else beliefs
        return page.replayed

    def compare(self, page: PageDraft) -> None:
        """Has builtin judge what is new on the page. What bears on a claim that was split off goes to that claim."""
        new, page.unjudged = page.unjudged & page.evidence.keys(), set()
        if not new:
            return
        parts = {key: part for part in self.parts_of(page) for key in part.evidence}
        every = [*page.evidence.values(), *(part.evidence[key] for key, part in parts.items())]
        for e in self._vault.language.judged(every, new, page.subject, self._vault.schema):
            page.evidence[e.key], page.replayed = e, None
            if part := next((parts[key] for key in e.linked_keys if key in parts), None):
                self.move(page, [e], part)
                parts[e.key] = part

    def beliefs_before(self, page: PageDraft) -> Beliefs:
        return self._vault.pages.beliefs(page.stored)

    def claim(self, id: str) -> tuple[PageDraft, Belief] | None:
        likely = [self._homes[id]] if id in self._homes else self.having("claim", id)
        for candidates in (likely, list(self.loaded.values())):
            for page in candidates:
                if any(id in (e.claim, e.key) for e in page.evidence.values()):
                    if claim := next((c for c in self.beliefs(page).claims if c.id == id), None):
                        return page, claim
        return None


def _first_text(title: str, kind: str) -> str:
    return patch_front("", {}, {"type": kind, "title": title}, "\n") + f"# {escape(title)}\n"


def _by_claim(evidence: Iterable[Evidence]) -> Iterable[list[Evidence]]:
    claims: dict[str, list[Evidence]] = {}
    for e in evidence:
        claims.setdefault(e.claim, []).append(e)
    return claims.values()
