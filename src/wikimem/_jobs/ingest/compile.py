"""Entering one source and its claims into a draft."""

import posixpath

from wikimem._core.markup import escape, link
from wikimem._core.values import SET_ASIDE, Evidence, Source, digest, hold_key, quote_key, quote_key_of
from wikimem._jobs.binding import bind
from wikimem._jobs.ingest.arrivals import Arrival
from wikimem._jobs.ingest.placing import Placement
from wikimem._jobs.ingest.revision import revise
from wikimem._sources import decode_source, read_document
from wikimem._sources.outline import citable
from wikimem._stages.builtin.dating import dated
from wikimem._stages.builtin.records import identify
from wikimem._stages.protocols import Found, Reading, SourceText
from wikimem._store import files, history
from wikimem._store.draft import Draft, PageDraft
from wikimem._store.draft.filing import file_under
from wikimem._store.pages.editor import Line
from wikimem._store.vault import Vault


def source_text(draft: Draft, arrival: Arrival, placed: Placement, known: frozenset[str] = frozenset()) -> SourceText:
    source, previous = placed.source, placed.previous
    assert source
    name = posixpath.basename(source.path)
    record = identify(arrival.document, name).record
    if previous and previous.record and record:
        record = previous.record  # a record keeps its page when its title is edited
    title = "Notes" if source.path.startswith(draft.layout.raw + "remembered/") else source.title
    return SourceText(arrival.document, name, title, source.date[:10], draft.layout.scope, record, known)


def reading_hash(reading: Reading) -> str:
    """The same before and after Judge."""
    taken_up = {found.evidence.quote for found in reading.passed_over}
    read = (found.evidence for found in reading.found if found.evidence.quote not in taken_up)
    return digest(*sorted(f"{e.reader} {e.text}" for e in read), size=6)


def enter(draft: Draft, arrival: Arrival, placed: Placement, reading: Reading) -> None:
    source, previous = placed.source, placed.previous
    assert source
    if files.hash_of(draft.vault.read(source.path)) == arrival.version:
        draft.include.append(source.path)
    else:
        draft.files[source.path] = arrival.data
    if source.converted and draft.vault.read(source.text_of(arrival.version)) is None:
        draft.files[source.text_of(arrival.version)] = arrival.text.encode()
    if placed.status == "moved" and previous and draft.vault.git.show("HEAD", previous.path) is not None:
        draft.include.append(previous.path)
    if (key := hold_key(source.path, arrival.version)) in draft.journal.held(*SET_ASIDE):
        draft.journal.decide(
            "lift", (key,), f"{link(source.path, draft.layout.decisions, source.path)} is compiled after all"
        )
    if not placed.needs_extraction:
        draft.put_source(source)
        if previous and previous.date != source.date:
            _redate(draft, previous, source)
        return
    identity = identify(arrival.document, posixpath.basename(source.path))
    source = source._replace(
        standing=identity.standing,
        record=previous.record if previous and previous.record and identity.record else identity.record,
        names=identity.names, replaces=identity.replaces, replaced_by=identity.replaced_by,
        sentences=len(arrival.document.statements), reading=reading_hash(reading),
    )  # fmt: skip
    _Compilation(draft, arrival, source, previous, reading).run()


def _earlier_bytes(vault: Vault, previous: Source) -> bytes | None:
    data = vault.read(previous.text_of(previous.version))
    if previous.converted or files.hash_of(data) == previous.version:
        return data
    return history.earlier_bytes(vault.git, previous.path, previous.version)


def earlier_quotes(vault: Vault, previous: Source) -> frozenset[str]:
    """The sentences of the version that was compiled, if it can still be had."""
    text = decode_source(_earlier_bytes(vault, previous) or b"", previous.path)
    return frozenset(s.quote for s in citable(read_document(text, previous.path)))


def already_read(draft: Draft, arrival: Arrival, previous: Source) -> frozenset[str]:
    """The sentences that a model need not read again. Those of a claim that has lost one of its quotes are read."""
    now = {statement.quote for statement in citable(arrival.document)}
    claims = [{quote.text for quote in e.quotes} for _, e in draft.pages.evidence_from(previous.id) if not e.until]
    return earlier_quotes(draft.vault, previous).difference(*(quotes for quotes in claims if not quotes <= now))


def with_keys(draft: Draft, source: Source, found: list[Found]) -> list[Found]:
    """Names a model's claims before they are judged. One that is read again from its sentence keeps its id."""
    old = [e for _, e in draft.pages.evidence_from(source.id)]
    taken, heirs, keyed = {e.key for e in old}, [e for e in old if e.version == source.version and not e.until], []
    for claim in found:
        e = claim.evidence
        if heir := max((h for h in heirs if h.quote == e.quote), key=lambda h: h.text == e.text, default=None):
            heirs.remove(heir)
            e = e._replace(key=heir.key, claim=heir.claim, recorded=heir.recorded)
        else:
            key = _free_key(quote_key(source.id, e.quote) + digest(e.text, source.version, size=3), taken)
            taken.add(key)
            e = e._replace(key=key, claim=key)
        keyed.append(claim._replace(evidence=e))
    return keyed


def _free_key(key: str, taken: set[str]) -> str:
    while key in taken:  # an earlier version had the same sentence
        key = quote_key_of(key) + digest(key, size=3)
    return key


def _redate(draft: Draft, previous: Source, source: Source) -> None:
    for page_draft, e in draft.pages.evidence_from(source.id):
        if not e.until and e.date == previous.date:
            page_draft.put(dated(e, source, draft.vault.config.date_order))


def _decided_quotes(old: list[tuple[PageDraft, Evidence]]) -> set[str]:
    """The keys of the sentences whose evidence has been ruled on, or linked to other evidence."""
    pages = {page_draft for page_draft, _ in old}
    linked = {
        key for page_draft in pages for e in page_draft.evidence.values() for key in (*e.replaces, *e.beside, *e.same)
    }
    return {quote_key_of(e.key) for _, e in old if e.key in linked or _carries_a_decision(e)}


def _carries_a_decision(e: Evidence) -> bool:
    return bool(e.accepted or e.rejected or e.promoted or e.replaces or e.beside or e.same)


class _Compilation:
    def __init__(
        self, draft: Draft, arrival: Arrival, source: Source, previous: Source | None, reading: Reading
    ) -> None:
        self.draft, self.arrival, self.source, self.previous, self.reading = draft, arrival, source, previous, reading
        self.deleted = draft.deleted_quotes(previous) if previous else set()
        self.keys = {e.key for _, e in draft.pages.evidence_from(source.id)}

    def run(self) -> None:
        page = self.draft.put_source(self.source)
        old = [(page_draft, e) for page_draft, e in self.draft.pages.evidence_from(self.source.id) if not e.until]
        found = [f for f in self.reading.found if quote_key(self.source.id, f.evidence.quote) not in self.deleted]
        revised = self._revised_version()
        new = self._revise(revised, old, found) if revised else self._recompile(old, [f for f in found if f.wanted])
        self._link_correction(new)
        stamped = [claim._replace(evidence=self._stamped(claim)) for claim in new]
        self._file_or_bind(stamped, page)
        self._record_doubts(stamped)
        # The summary of a revision would be of its new part alone.
        page.lines["summary"] = [Line(escape(self.reading.summary))] if self.reading.summary and not revised else []
        self._record_what_it_fed()

    def _revised_version(self) -> Source | None:
        """The compiled version that this text revises, if there is one."""
        previous = self.previous
        is_revised = previous and previous.version != self.source.version and previous.state == "compiled"
        return previous if is_revised else None

    def _link_correction(self, new: list[Found]) -> None:
        """The first new claim replaces the one that the document's header says it corrects."""
        if new and (id := self.arrival.document.header.get("corrects")) and (corrected := self.draft.pages.claim(id)):
            replaces = tuple(e.key for e in corrected[1].evidence)
            new[0] = new[0]._replace(evidence=new[0].evidence._replace(replaces=replaces))

    def _file_or_bind(self, claims: list[Found], source_page: PageDraft) -> None:
        """A model's claim that is linked to other evidence is filed by its subject only if it cannot be bound."""
        self._file([c for c in claims if not c.evidence.linked_keys or not c.evidence.reader], source_page)
        for claim in (c for c in claims if c.evidence.linked_keys and c.evidence.reader):
            if not bind(self.draft, claim.evidence, self.source.date):
                self._file([claim], source_page)

    def _record_doubts(self, claims: list[Found]) -> None:
        for e in (claim.evidence for claim in claims):
            for key in e.judged("doubts"):
                self.draft.pages.doubt(e.key, key)

    def _record_what_it_fed(self) -> None:
        """Lists its evidence in the source's record, and marks the pages that a model has yet to write."""
        fed = self.draft.pages.evidence_from(self.source.id)
        self.draft.put_source(self.source._replace(fed=tuple(sorted(e.key for _, e in fed))))
        for page_draft in (page_draft for page_draft, e in fed if e.reader and "subject" in page_draft.state):
            page_draft.state["unwritten"] = "true"

    def _file(self, found: list[Found], source_page: PageDraft) -> None:
        draft, reading, subjects = self.draft, self.reading, dict[str, dict[str, Evidence]]()
        for subject, e, _ in found:
            subjects.setdefault(subject, {}).setdefault(e.key, e)
        for name in sorted(subjects, key=lambda name: name != reading.main):
            pieces, kind = list(subjects[name].values()), reading.types.get(name, "")
            if name in reading.documents and not pieces[0].reader and not draft.pages.directory.exact(name):
                draft.pages.new(name, draft.schema.type(kind).name)
            is_main = name == reading.main or name in reading.documents or len(subjects) == 1
            file_under(draft, name, pieces, source_page, kind=kind, main=is_main)

    def _stamped(self, found: Found) -> Evidence:
        source, e = self.source, found.evidence
        parts = (self.draft.schema.core(found.subject), e.attribute, e.qualifier, e.value, source.version)
        key = e.key or _free_key(quote_key(source.id, e.quote) + digest(*parts, size=3), self.keys)
        e = dated(
            e, source._replace(date=e.date, dated="stated") if e.date else source, self.draft.vault.config.date_order
        )
        return e._replace(
            key=key,
            claim=e.claim or key,
            source=source.id,
            version=source.version,
            recorded=e.recorded or self.draft.now,
        )

    def _recompile(self, old: list[tuple[PageDraft, Evidence]], found: list[Found]) -> list[Found]:
        """The new reading replaces the old, except in sentences about which something has been decided."""
        decided = self.deleted | _decided_quotes(old)
        new = [f for f in found if quote_key(self.source.id, f.evidence.quote) not in decided]
        for page_draft, e in old:
            if quote_key_of(e.key) in decided:
                continue
            heir = self._heir(page_draft, e, new)
            if heir is None:
                page_draft.remove([e])
                continue
            new = [f for f in new if f != heir]
            again = self._stamped(heir)._replace(
                key=e.key, claim=e.claim, subject=e.subject, alias=e.alias, recorded=e.recorded, verdicts=e.verdicts
            )
            redated = self.previous and self.previous.date != self.source.date
            page_draft.put(again if redated else again._replace(date=e.date, dated=e.dated))
        return new

    def _heir(self, page_draft: PageDraft, e: Evidence, found: list[Found]) -> Found | None:
        """The claim of the new reading that is closest to the evidence, of those with its sentence and its subject."""
        homes = self.draft.pages.directory.homes
        heirs = [
            f
            for f in found
            if f.evidence.quote == e.quote
            and not f.evidence.reader
            and any(h.title == (e.subject or page_draft.subject) for h in homes(f.subject))
        ]
        return max(
            heirs, key=lambda f: (f.evidence.attribute == e.attribute, f.evidence.value == e.value), default=None
        )

    def _revise(self, previous: Source, old: list[tuple[PageDraft, Evidence]], found: list[Found]) -> list[Found]:
        draft, source = self.draft, self.source
        kept_at = previous.path_of(previous.version)
        beside = kept_at != source.path
        data = _earlier_bytes(draft.vault, previous)
        statements = citable(self.arrival.document)
        revision = revise(old, already_read(draft, self.arrival, previous), statements, found, draft.schema)
        for page_draft, e in revision.kept:
            page_draft.put(e._replace(version=source.version))
        for page_draft, e, wording in revision.reworded:
            page_draft.substitute(
                page_draft.evidence[e.key], self._stamped(Found(page_draft.title, wording))._replace(alias=e.alias)
            )
        for page_draft, e in revision.ended:
            replaced = any(e.key in f.evidence.replaces for f in revision.new)
            until = source.date if replaced or source.date > previous.date else max(draft.now, e.date)
            page_draft.put(page_draft.evidence[e.key]._replace(until=until, ended=draft.now))
        if previous.dated == "stated" == source.dated and not (revision.reworded or revision.ended or revision.new):
            _redate(draft, previous, source)  # only the date was corrected
        earlier = {version: path for version, path in previous.earlier.items() if version != source.version}
        if beside:
            earlier[previous.version] = kept_at
        elif data and revision.ended:
            suffix = ".md" if previous.converted else posixpath.splitext(kept_at)[1]
            earlier[previous.version] = source.kept_text(previous.version, suffix)
            draft.files[earlier[previous.version]] = data
        self.source = source._replace(earlier=earlier)
        return revision.new
