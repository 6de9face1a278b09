"""What a model answers from: whole pages and dated passages, in date order, with what is outdated marked."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, zip_longest

from wikimem._core.errors import InvalidFile
from wikimem._core.results import Citation
from wikimem._core.text.dates import end_of
from wikimem._core.text.secrets import redacted
from wikimem._core.values import Source, content_hash, quote_key, quote_key_of
from wikimem._jobs.answer.evidence import claim_note, stands, with_what_is_coming
from wikimem._models import estimate_tokens
from wikimem._search.index.store import Store, Unit
from wikimem._search.searcher import Searcher
from wikimem._search.selection import Filters, Match, doubts_of
from wikimem._sources import Statement, decode_source, read_document
from wikimem._sources.outline import citable, said
from wikimem._stages.protocols import Inquiry, Note
from wikimem._store.pages.journals import held

_HITS, _BEST_HITS, _PAGES, _CLAIMS_A_PAGE = 40, 8, 4, 300
# A sentence is shown with this many on each side of it, and a source of up to the second number whole.
_AROUND, _SHORT_SOURCE = 2, 16


def material(searcher: Searcher, inquiry: Inquiry, as_of: str, room: int) -> list[Note]:
    """The best hits come first, then the pages that they are on, then other hits, for as long as there is room."""
    queries = [
        inquiry.question,
        *(f"{inquiry.question} {question} {answer[:200]}" for question, answer in inquiry.history[-1:]),
    ]
    found = (
        searcher.search(query, _HITS, "hybrid", Filters(as_of=as_of, whole_turns=True)) for query in reversed(queries)
    )
    matches = list(filter(None, chain.from_iterable(zip_longest(*found))))
    shelf = _Shelf(searcher, end_of(as_of))
    pages = list(dict.fromkeys(claim.file for match in matches for claim in shelf.claims_of(match.unit)))[:_PAGES]
    groups = chain(
        map(shelf.around, matches[:_BEST_HITS]),
        (shelf.with_its_story(claim) for page in pages for claim in shelf.on_page(page)),
        map(shelf.around, matches[_BEST_HITS:]),
    )
    chosen: dict[object, Note] = {}
    for group in groups:
        fresh = {_identity(note): note for note in group if _identity(note) not in chosen}
        cost = sum(estimate_tokens(note.text) for note in fresh.values())
        if cost <= room:
            chosen, room = chosen | fresh, room - cost
        elif not chosen:
            chosen, room = dict(list(fresh.items())[: max(1, len(fresh) * room // cost)]), 0
    # A claim whose own sentence is there adds nothing, unless that sentence says more than the claim.
    told = {note.claim for note in chosen.values() if note.statement}
    notes = [note for note in chosen.values() if note.statement or not note.claim or note.claim not in told]
    return sorted(notes, key=lambda note: shelf.order(note))


def _identity(note: Note) -> object:
    return (note.citations[0], note.statement is None) if note.statement or not note.claim else note.claim


class _Shelf:
    def __init__(self, searcher: Searcher, when: str) -> None:
        self._corpus, self._when = searcher.update(), when
        self._deleted = {quote_key_of(key) for s in self._corpus.shelves for key in held(s.vault.decisions, "delete")}
        self._statements = cache(self._read)
        self._places: dict[Statement, int] = {}
        self._moments: dict[str, str] = {}

    def order(self, note: Note) -> tuple[object, ...]:
        cited = note.citations[0]
        place = self._places.get(note.statement, 0) if note.statement else cited.start_line
        return note.date, not note.statement, self._moments.get(cited.source, ""), cited.source, place

    def claims_of(self, unit: Unit) -> list[Unit]:
        return [unit] if unit.kind == "claim" else self._corpus.shelf_of(unit.file).store.claims_from(unit)

    def on_page(self, path: str) -> list[Unit]:
        """The newest first."""
        units = self._corpus.shelf_of(path).store.in_file(path, _CLAIMS_A_PAGE)
        return sorted((unit for unit in units if unit.kind == "claim"), key=lambda unit: unit.date, reverse=True)

    def around(self, match: Match) -> list[Note]:
        """A hit with the sentences around it, and with what replaced, disputes or doubts any of them."""
        unit, cited = match.unit, match.evidence[0]
        if unit.kind == "note":
            return [Note(unit.title, unit.text, (cited,), page=unit.file)]
        notes = list(self._sentences(cited, whole_lines=unit.kind == "passage"))
        return [*notes, *(note for claim in self.claims_of(unit) for note in self.with_its_story(claim))]

    def with_its_story(self, claim: Unit) -> list[Note]:
        linked = (self._corpus.claim(id) for id in (*claim.successor.split(","), *doubts_of(claim, self._when)) if id)
        return [note for unit in (claim, *filter(None, linked)) for note in self._claim(unit)]

    def _claim(self, unit: Unit) -> list[Note]:
        """Nothing for one that was never true, or that had not come by the day asked about."""
        if unit.status == "rejected" or self._was_corrected(unit) or (self._when and unit.date > self._when):
            return []
        status = "current" if self._when and unit.until > self._when else unit.status
        if self._when and unit.status in ("current", "upcoming"):
            status = "superseded" if "" < unit.until <= self._when else "current"
        note = claim_note(Match(unit, 0, status, doubts=doubts_of(unit, self._when)))
        note = note if self._when else with_what_is_coming(self._corpus, unit, note)
        rivals = filter(None, map(self._corpus.claim, unit.successor.split(",") if status == "disputed" else ()))
        note = replace(note, rivals=tuple(claim_note(Match(rival, 0, rival.status)) for rival in rivals))
        return [note] if stands(self._corpus.shelf_of(unit.file).vault, note) else []

    def _was_corrected(self, unit: Unit) -> bool:
        successor = (
            self._corpus.claim(unit.successor) if unit.status == "superseded" and unit.until <= unit.date else None
        )
        return bool(successor and not successor.source.startswith("raw/"))

    def _read(self, path: str, text_file: str) -> tuple[str, list[Statement]]:
        """The title and the sentences of a source's text."""
        vault = self._corpus.shelf_of(path).vault
        data = vault.read(text_file) or b"" if vault.layout.is_source(text_file) and vault.holds(text_file) else b""
        source = vault.sources.at(path)
        try:
            text = decode_source(data, text_file)
            # What has not been ingested has not been checked for keys.
            text = text if source and (text_file != path or source.version == content_hash(data)) else redacted(text)
            document = read_document(text, text_file, vault.config.date_order)
        except InvalidFile:
            return "", []
        statements = citable(document)
        self._places |= {statement: i for i, statement in enumerate(statements)}
        self._moments[path] = f"{source.date} {source.recorded}" if source else ""
        return document.title or (source.title if source else path), statements

    def _sentences(self, cited: Citation, *, whole_lines: bool) -> Iterator[Note]:
        title, statements = self._statements(cited.source, cited.text_file or cited.source)
        on_lines = [
            i for i, s in enumerate(statements) if s.start_line <= cited.end_line and s.end_line >= cited.start_line
        ]
        hit = [
            i for i in on_lines if statements[i].quote in cited.quote or cited.quote in statements[i].quote
        ] or on_lines * whole_lines
        if hit and len(statements) > _SHORT_SOURCE:
            statements = statements[max(0, hit[0] - _AROUND) : hit[-1] + 1 + _AROUND]
        for statement in statements if hit else ():
            yield from self._sentence(cited, title, statement)

    def _sentence(self, cited: Citation, title: str, statement: Statement) -> Iterable[Note]:
        """With the standing of the claims that were read from it."""
        shelf = self._corpus.shelf_of(cited.source)
        source = shelf.vault.sources.at(cited.source)
        date = _day_of(statement, source, cited)
        if self._is_withheld(statement, source, date):
            return []
        units = _claims_quoting(shelf.store, cited.source, statement)
        claims = [note for unit in units for note in self._claim(unit)]
        if len(claims) < len(units):
            return []
        note = _sentence_note(cited, title, statement, date)
        if claims:
            return [_with_standing_of(claims, note)]
        if source and (lapsed := shelf.vault.sources.lapsed(source.id)) and lapsed <= (self._when or "9"):
            return [replace(note, status="superseded", until=lapsed[:10])]
        return [note]

    def _is_withheld(self, statement: Statement, source: Source | None, date: str) -> bool:
        """Whether a person has deleted the sentence, or it is later than the day asked about."""
        if source and quote_key(source.id, statement.quote) in self._deleted:
            return True
        return bool(self._when) and date > self._when


def _claims_quoting(store: Store, path: str, statement: Statement) -> list[Unit]:
    units = store.claims_at(path, statement.start_line, statement.start_line)
    return [unit for unit in units if any(c.quote == statement.quote for c in Match(unit, 0, "").evidence)]


def _day_of(statement: Statement, source: Source | None, cited: Citation) -> str:
    return (statement.setting.date or (source.date if source else cited.date or ""))[:10]


def _sentence_note(cited: Citation, title: str, statement: Statement, date: str) -> Note:
    page = int(statement.setting.page) if statement.setting.page.isdecimal() else None
    own = replace(
        cited,
        start_line=statement.start_line,
        end_line=statement.end_line,
        quote=statement.quote,
        date=date or None,
        page=page,
    )
    return Note(title, said(statement), (own,), date, speaker=statement.speaker, page=cited.source, statement=statement)


def _with_standing_of(claims: list[Note], sentence: Note) -> Note:
    """The sentence stays as it is if its claims differ in status."""
    if len({claim.status for claim in claims}) > 1:
        return sentence
    first = claims[0]
    return replace(
        sentence,
        status=first.status,
        until=first.until,
        claim=first.claim,
        rivals=first.rivals,
        doubts=first.doubts,
        coming=first.coming,
        page=first.page,
    )
