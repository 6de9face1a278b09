"""Entering one source and its claims into a draft."""

import posixpath
from dataclasses import replace

from wikimem._core.markup import link
from wikimem._core.values import SET_ASIDE, Evidence, Source, digest, hold_key, quote_key, quote_key_of
from wikimem._jobs.ingest.arrivals import Arrival
from wikimem._jobs.ingest.dating import dated
from wikimem._jobs.ingest.judge import Judge
from wikimem._jobs.ingest.placing import Placement
from wikimem._jobs.ingest.revision import revise
from wikimem._sources import decode_source, read_document
from wikimem._stages.builtin.extract import Extraction, extract
from wikimem._stages.builtin.ground import Proposals
from wikimem._stages.builtin.records import identify
from wikimem._stages.builtin.subjects import Frame
from wikimem._stages.builtin.wording import Found
from wikimem._store import files, history
from wikimem._store.draft import Draft, Sheet
from wikimem._store.draft.filing import file_under
from wikimem._store.vault import Vault

_NEAREST = 5


def enter(draft: Draft, arrival: Arrival, placed: Placement, proposals: Proposals | None, judge: Judge | None) -> None:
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
    if (key := hold_key(source.path, arrival.version)) in draft.held(*SET_ASIDE):
        draft.decide("lift", (key,), f"{link(source.path, draft.layout.decisions, source.path)} is compiled after all")
    if not placed.needs_extraction:
        draft.put_source(source)
        if previous and previous.date != source.date:
            _redate(draft, previous, source)
        return
    document = arrival.document
    identity = identify(document, posixpath.basename(source.path))
    source = source._replace(
        standing=identity.standing, record=identity.record, names=identity.names, replaces=identity.replaces,
        replaced_by=identity.replaced_by, sentences=len(document.statements),
    )  # fmt: skip
    if previous and previous.record and identity.record:
        source = source._replace(record=previous.record)  # a record keeps its page when its title is edited
    fallback = "Notes" if source.path.startswith(draft.layout.raw + "remembered/") else source.title
    frame = Frame(fallback, draft.layout.scope, source.date[:10])
    extraction = extract(document, replace(identity, record=source.record), draft.schema, frame, proposals)
    _Compilation(draft, arrival, source, previous, extraction, judge).run()


def _earlier_bytes(vault: Vault, previous: Source) -> bytes | None:
    data = vault.read(previous.text_of(previous.version))
    if previous.converted or files.hash_of(data) == previous.version:
        return data
    return history.earlier_bytes(vault.git, previous.path, previous.version)


def earlier_quotes(vault: Vault, previous: Source) -> frozenset[str]:
    """The sentences of the version that was compiled, if it can still be had."""
    text = decode_source(_earlier_bytes(vault, previous) or b"", previous.path)
    return frozenset(s.quote for s in read_document(text, previous.path).statements)


def _redate(draft: Draft, previous: Source, source: Source) -> None:
    for sheet, e in draft.evidence_from(source.id):
        if not e.until and e.date == previous.date:
            sheet.put(dated(e, source, draft.vault.config.date_order))


class _Compilation:
    def __init__(
        self,
        draft: Draft,
        arrival: Arrival,
        source: Source,
        previous: Source | None,
        extraction: Extraction,
        judge: Judge | None,
    ) -> None:
        self.draft, self.arrival, self.source, self.previous = draft, arrival, source, previous
        self.extraction, self.judge = extraction, judge
        self.deleted = draft.deleted_quotes(previous) if previous else set()
        self.keys = {e.key for _, e in draft.evidence_from(source.id)}

    def run(self) -> None:
        draft = self.draft
        page = draft.put_source(self.source)
        old = [(sheet, e) for sheet, e in draft.evidence_from(self.source.id) if not e.until]
        found = [f for f in self.extraction.found if quote_key(self.source.id, f.evidence.quote) not in self.deleted]
        if self.previous and self.previous.version != self.source.version and self.previous.state == "compiled":
            new = self._revise(self.previous, old, found)
        else:
            new = self._recompile(old, [f for f in found if f.wanted])
        if new and (id := self.arrival.document.header.get("corrects")) and (corrected := draft.claim(id)):
            replaces = tuple(e.key for e in corrected[1].evidence)
            new[0] = new[0]._replace(evidence=new[0].evidence._replace(replaces=replaces))
        subjects: dict[str, dict[str, Evidence]] = {}
        for f in new:
            e = self._stamped(f)
            subjects.setdefault(f.subject, {}).setdefault(e.key, e)
        main = self.extraction.main
        for name in sorted(subjects, key=lambda name: name != main):
            pieces = list(subjects[name].values())
            if name in self.extraction.documents and not draft.directory.exact(name):
                draft.new_sheet(name, draft.schema.type(self.extraction.types[name]).name)
            title = self._known_as(name)
            if self.judge and title != name:
                pieces = [e._replace(alias=name, judge=self.judge.model.spec) for e in pieces]
            kind = self.extraction.types.get(name, "")
            file_under(draft, title, pieces, page, kind=kind, main=name == main or len(subjects) == 1)
        self.source = self.source._replace(fed=tuple(sorted(e.key for _, e in draft.evidence_from(self.source.id))))
        draft.put_source(self.source)
        if self.judge:
            for sheet in draft.having("cites", self.source.id):
                self.judge.settle(draft, sheet)

    def _known_as(self, name: str) -> str:
        """A judge may say that a new name is another wording of a page's title."""
        directory = self.draft.directory
        if not self.judge or directory.homes(name) or not self.judge.passed():
            return name
        return self.judge.pick(name, [home.title for home in directory.nearest(name, _NEAREST)]) or name

    def _stamped(self, found: Found) -> Evidence:
        source, e = self.source, found.evidence
        parts = (self.draft.schema.core(found.subject), e.attribute, e.qualifier, e.value, source.version)
        key = quote_key(source.id, e.quote) + digest(*parts, size=3)
        while key in self.keys:  # an earlier version had the same sentence
            key = quote_key_of(key) + digest(key, size=3)
        e = dated(
            e, source._replace(date=e.date, dated="stated") if e.date else source, self.draft.vault.config.date_order
        )
        return e._replace(key=key, claim=key, source=source.id, version=source.version, recorded=self.draft.now)

    def _recompile(self, old: list[tuple[Sheet, Evidence]], found: list[Found]) -> list[Found]:
        """The new reading replaces the old, except in sentences about which something has been decided."""
        linked = {
            key
            for sheet in {sheet for sheet, _ in old}
            for e in sheet.evidence.values()
            for key in (*e.replaces, *e.beside, *e.same)
        }
        decided = self.deleted | {
            quote_key_of(e.key)
            for _, e in old
            if e.key in linked or e.accepted or e.rejected or e.promoted or e.replaces or e.beside or e.same
        }
        new = [f for f in found if quote_key(self.source.id, f.evidence.quote) not in decided]
        for sheet, e in old:
            if quote_key_of(e.key) in decided:
                continue
            home = self.draft.directory.homes
            heirs = [
                f for f in new if f.evidence.quote == e.quote and any(h.path == sheet.path for h in home(f.subject))
            ]
            heir = max(
                heirs, key=lambda f: (f.evidence.attribute == e.attribute, f.evidence.value == e.value), default=None
            )
            if heir is None:
                sheet.remove([e])
                continue
            new = [f for f in new if f != heir]
            again = self._stamped(heir)._replace(
                key=e.key, claim=e.claim, subject=e.subject, alias=e.alias, recorded=e.recorded
            )
            redated = self.previous and self.previous.date != self.source.date
            sheet.put(again if redated else again._replace(date=e.date, dated=e.dated))
        return new

    def _revise(self, previous: Source, old: list[tuple[Sheet, Evidence]], found: list[Found]) -> list[Found]:
        draft, source = self.draft, self.source
        kept_at = previous.path_of(previous.version)
        beside = kept_at != source.path
        data = _earlier_bytes(draft.vault, previous)
        statements = self.arrival.document.statements
        revision = revise(old, earlier_quotes(draft.vault, previous), statements, found, draft.schema)
        for sheet, e in revision.kept:
            sheet.put(e._replace(version=source.version))
        for sheet, e, wording in revision.reworded:
            sheet.substitute(sheet.evidence[e.key], self._stamped(Found(sheet.title, wording))._replace(alias=e.alias))
        for sheet, e in revision.ended:
            replaced = any(e.key in f.evidence.replaces for f in revision.new)
            until = source.date if replaced or source.date > previous.date else max(draft.now, e.date)
            sheet.put(sheet.evidence[e.key]._replace(until=until, ended=draft.now))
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
