"""Gathering what may answer a question, with all that no longer holds taken out."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace

from wikimem._core.results import Citation, Claim
from wikimem._core.text.dates import end_of
from wikimem._core.text.sentences import plain, sentences
from wikimem._core.text.words import content, squeeze
from wikimem._core.values import quote_key, quote_key_of
from wikimem._search.corpus import Corpus
from wikimem._search.index.store import Unit
from wikimem._search.question import Question
from wikimem._search.searcher import Searcher
from wikimem._search.selection import Filters, Match
from wikimem._sources import decode_source
from wikimem._stages.protocols import Note
from wikimem._store import clocks
from wikimem._store.pages.journals import held
from wikimem._store.vault import Vault

_HITS = 16


def gather(searcher: Searcher, question: Question, as_of: str, known: str, mode: str = "hybrid") -> list[Note]:
    """The best first."""
    matches = searcher.search(question.text, _HITS, mode, Filters(as_of=as_of if not known else "", whole_turns=True))
    corpus = searcher.update()
    vaults = [shelf.vault for shelf in corpus.shelves]
    if known:
        return [note for vault in vaults for note in _as_known(vault, question, matches, as_of, known)]
    notes = _notes_of_matches(corpus, vaults, question, matches, as_of)
    return [note for note in notes if stands(vaults[0], note)]


def _notes_of_matches(
    corpus: Corpus, vaults: list[Vault], question: Question, matches: list[Match], as_of: str
) -> list[Note]:
    deleted = {quote_key_of(key) for vault in vaults for key in held(vault.decisions, "delete")}
    asked_about = end_of(question.last_day(vaults[0].clock()))
    notes = []
    for match in _without_superseded_documents(matches, question):
        if match.unit.kind != "claim":
            notes += _of_passage(corpus.shelf_of(match.unit.file).vault, match, deleted)
        elif match.unit.status == "rejected" or (not as_of and _is_yet_to_come(matches, match, asked_about)):
            continue
        elif question.about_the_past or not _is_retired(match, asked_about):
            note = _with_rivals(corpus, match)
            notes.append(note if as_of else with_what_is_coming(corpus, match.unit, note))
    return notes


def _without_superseded_documents(matches: list[Match], question: Question) -> list[Match]:
    """They stay for a question about the past, and where nothing else was found."""
    replaced = [m for m in matches if m.status == "superseded" and not m.unit.until and not m.stale]
    if question.about_the_past or len(replaced) == len(matches):
        return matches
    return [match for match in matches if match not in replaced]


def _is_yet_to_come(matches: list[Match], match: Match, asked_about: str) -> bool:
    """Whether it is a value that starts after the day asked about, and the value before it was found too."""
    unit = match.unit
    is_later = bool(asked_about or unit.status == "upcoming") and unit.date > asked_about
    return is_later and "attribute:" in unit.facets and _has_predecessor(matches, match)


def _is_retired(match: Match, asked_about: str) -> bool:
    """Whether the claim has ended, and did not hold on the day asked about either."""
    unit = match.unit
    return match.status == "superseded" and bool(unit.until) and not unit.date <= asked_about < unit.until


def _with_rivals(corpus: Corpus, match: Match) -> Note:
    rivals = [corpus.claim(id) for id in match.unit.successor.split(",")] if match.status == "disputed" else []
    return replace(claim_note(match), rivals=tuple(claim_note(Match(r, 0, r.status)) for r in rivals if r))


def with_what_is_coming(corpus: Corpus, claim: Unit, note: Note) -> Note:
    heir = corpus.claim(claim.successor) if claim.status == note.status == "current" and claim.until else None
    return replace(note, coming=(claim_note(Match(heir, 0, heir.status)),)) if heir else note


def _has_predecessor(matches: list[Match], match: Match) -> bool:
    return any(other.unit.successor == match.unit.claim for other in matches)


def claim_note(match: Match) -> Note:
    unit = match.unit
    attribute = re.search(r"(?m)^attribute:(.*)", unit.facets)
    return Note(
        unit.title,
        unit.text,
        (*match.evidence, *(Citation(*row) for row in json.loads(unit.more_quotes))),
        unit.date[:10],
        unit.until[:10],
        match.status,
        unit.claim,
        attribute[1] if attribute else "",
        speaker=match.speaker,
        maybe="\nmaybe" in unit.facets,
        cosine=match.cosine,
        page=unit.file,
        doubts=doubting(match.doubts),
    )


def doubting(doubts: Mapping[str, Citation]) -> tuple[Note, ...]:
    return tuple(Note("", cited.quote, (cited,), cited.date or "", claim=id) for id, cited in doubts.items())


def _of_passage(vault: Vault, match: Match, deleted: set[str]) -> list[Note]:
    """A passage is cut where a sentence of it has been superseded, rejected or deleted."""
    unit = match.unit
    source = vault.sources.at(unit.source)
    gone = list(match.stale)
    if deleted and source:
        bare = (re.sub(r"^(?:#+ .*? )?(?:[-*+] )?", "", s) for s in re.split(r"(?<=[.!?])\s+| (?=[-*+] )", unit.text))
        gone += [s for s in (*bare, *sentences(unit.text)) if quote_key(source.id, s) in deleted]
    pieces = re.split("|".join(map(re.escape, gone)), unit.text) if gone else [unit.text]
    cited = match.evidence[0]
    return [
        Note(
            unit.title,
            plain(re.sub(r"(?:^| )#{1,6} ", " ", piece)),
            (replace(cited, quote=piece.strip()),),
            unit.date[:10],
            speaker=unit.speaker,
            cosine=match.cosine,
            page=unit.file,
            doubts=doubting(match.doubts),
        )
        for piece in pieces
        if len(content(piece)) > 1 or not gone
    ]


def _as_known(vault: Vault, question: Question, matches: list[Match], as_of: str, known: str) -> list[Note]:
    """The index holds today's beliefs, so it only picks the pages. Their claims are replayed as they stood."""
    pages = {m.unit.file for m in matches if m.unit.kind == "claim"}
    wanted = content(question.text)

    def note(claim: Claim) -> Note:
        return Note(
            claim.subject,
            claim.text,
            tuple(claim.evidence),
            claim.valid_from,
            "",
            claim.status,
            claim.id,
            claim.attribute or "",
            maybe=claim.kind == "maybe",
            doubts=doubting(dict(zip(claim.doubted_by, claim.doubts, strict=True))),
        )

    claims = {
        c.id: c
        for c in clocks.claims(vault, as_of=as_of, known=known)
        if c.page in pages or wanted & content(c.subject)
    }
    notes = [
        replace(note(c), rivals=tuple(note(claims[id]) for id in c.disputes if id in claims)) for c in claims.values()
    ]
    return sorted(notes, key=lambda n: -len(wanted & content(f"{n.subject} {n.text}")))[:_HITS]


def stands(vault: Vault, note: Note) -> bool:
    """Whether one of its quotes is in the file that it cites. One from a lost earlier version cannot be checked."""
    return bool(note.until) or any(is_in_source(vault, citation) for citation in note.citations)


def is_in_source(vault: Vault, citation: Citation) -> bool:
    path = citation.text_file or citation.source
    data = vault.read(path) if vault.holds(path) else None
    if data is None or not path.startswith("raw/"):
        return data is not None
    lines = decode_source(data, path).split("\n")
    return citation.quote in squeeze(" ".join(lines[citation.start_line - 1 : citation.end_line]))
