"""What an agent should know at the start of a conversation, within a budget."""

from collections.abc import Callable, Iterator
from importlib.util import find_spec
from itertools import chain, zip_longest

from wikimem._core.errors import UsageError, WikimemError, install_hint
from wikimem._core.results import Citation, Context
from wikimem._core.text.words import content
from wikimem._core.values import LIVE
from wikimem._jobs.answer.evidence import doubting, gather
from wikimem._models import estimate_tokens
from wikimem._search.corpus import Corpus
from wikimem._search.question import read_question
from wikimem._search.searcher import Searcher
from wikimem._stages.protocols import Note
from wikimem._store import clocks
from wikimem._store.vault import Vault

_PINNED, _FACTS, _RELEVANT, _EPISODES, _PROCEDURES = _SECTIONS = (
    "Pinned",
    "Current facts",
    "Relevant",
    "Episodes",
    "Procedures and lessons",
)
_BY_TYPE = {"episode": _EPISODES, "procedure": _PROCEDURES, "convention": _PROCEDURES}
_RECENT_PAGES, _LONGEST = 12, 500
# Search always has a best hit. One with no word of the question needs this cosine to be worth its tokens.
_NEAR = 0.45


def bundle(searcher: Searcher, question: str, tokens: int, format: str = "markdown") -> Context:
    if tokens < 0:
        raise UsageError("The budget cannot be negative.", hint="Give a number of tokens, such as 1500.")
    if format not in _FORMATS:
        raise UsageError(f"{format!r} is not a format.", hint=f"Use {' or '.join(_FORMATS)}.")
    if format == "toon" and not find_spec("toon_format"):
        raise WikimemError("TOON needs the extra [toon].", hint=install_hint("toon"))
    as_text = _FORMATS[format]
    chosen = _within_budget(_candidates(searcher, question), tokens, as_text)
    text, notes = as_text(chosen), [note for name in _SECTIONS for note in chosen.get(name, ())]
    cited = list(dict.fromkeys(note.citations[0] for note in notes))
    return Context(text, estimate_tokens(text) if text else 0, [note.claim for note in notes if note.claim], cited)


def _within_budget(
    sections: dict[str, list[Note]], tokens: int, as_text: Callable[[dict[str, list[Note]]], str]
) -> dict[str, list[Note]]:
    """The sections take turns, so that a small budget still gets the best of each."""
    chosen: dict[str, list[Note]] = {}
    seen: set[object] = set()
    turns = zip_longest(*([(name, note) for note in sections[name]] for name in _SECTIONS))
    for name, note in filter(None, chain.from_iterable(turns)):
        trial = chosen | {name: [*chosen.get(name, ()), note]}
        if not _repeats(note, seen) and estimate_tokens(as_text(trial)) <= tokens:
            chosen = trial
            seen |= {note.claim or None, (note.text, note.date), *(citation.quote for citation in note.citations)}
    return chosen


def _repeats(note: Note, seen: set[object]) -> bool:
    """`seen` has the claim, the text with its date, and the quotes of each note that is already chosen."""
    if note.claim in seen or (note.text, note.date) in seen:
        return True
    return not note.claim and any(quote in note.text for quote in seen if isinstance(quote, str))


def _markdown(sections: dict[str, list[Note]]) -> str:
    return "\n".join(f"## {name}\n" + "".join(map(_line, sections[name])) for name in _SECTIONS if name in sections)


def _line(note: Note) -> str:
    row = _row(note)
    origin = ", ".join(filter(None, (row[name] for name in ("date", "status", "source", "claim"))))
    return f"- {row['text']} ({origin}){' ' * bool(row['doubt'])}{row['doubt']}\n"


def _row(note: Note) -> dict[str, str]:
    cited, text = note.citations[0], note.text if len(note.text) <= _LONGEST else note.text[:_LONGEST] + "…"
    about = "" if content(note.subject) <= content(text) or note.speaker else f"{note.subject}: "
    return {
        "text": about + text,
        "date": note.date or "undated",
        "status": ", ".join(filter(None, ["proposed" * note.maybe, note.status * (note.status != "current")])),
        "source": f"{cited.source}:{cited.start_line}",
        "claim": note.claim,
        "doubt": "".join(f"May be out of date: “{newer.text[:_LONGEST]}” ({newer.date})" for newer in note.doubts[:1]),
    }


def _toon(sections: dict[str, list[Note]]) -> str:
    """TOON is compact only for flat rows, so each section is one table, without the columns that it has no use for."""
    from toon_format import encode

    tables = {}
    for name in (name for name in _SECTIONS if name in sections):
        rows = [_row(note) for note in sections[name]]
        used = [column for column in rows[0] if any(row[column] for row in rows)]
        tables[name.lower().replace(" ", "_")] = [{column: row[column] for column in used} for row in rows]
    return encode(tables) + "\n" if tables else ""


_FORMATS = {"markdown": _markdown, "toon": _toon}


def _candidates(searcher: Searcher, text: str) -> dict[str, list[Note]]:
    """With no question and no pinned page it leaves the index alone, so that a hook is quick."""
    vaults = searcher.vaults
    question = read_question(text, vaults[0].clock())
    found = gather(searcher, question, "", "") if text.strip() else []
    sections: dict[str, list[Note]] = {name: [] for name in _SECTIONS}
    for name, note in _relevant(searcher, found, text):
        sections[name].append(note)
    for vault in vaults:
        sections[_PINNED] += _pinned(searcher, vault)
        sections[_FACTS] += _claims(vault, _pages_of_facts(vault, found, text))
        for name, note in _episodes_and_procedures(vault, text):
            sections[name].append(note)
    for name in (_EPISODES, _PROCEDURES):
        sections[name] = [note for note in sections[name] if not _is_outdated(vaults, note)]
    return sections


def _relevant(searcher: Searcher, found: list[Note], text: str) -> Iterator[tuple[str, Note]]:
    """The hits that are near enough to the question, each with its section."""
    for note in found:
        if note.cosine >= _NEAR or content(f"{note.subject} {note.text}") & content(text):
            row = searcher.update().shelf_of(note.page).vault.catalog.page(note.page)
            yield _BY_TYPE.get(row.type if row else "", _RELEVANT), note


def _pinned(searcher: Searcher, vault: Vault) -> list[Note]:
    paths = [path for path in vault.catalog.paths("state", "protected") if vault.pages.get(path).pinned]
    return [*_claims(vault, paths), *_writing(searcher.update(), paths)] if paths else []


def _pages_of_facts(vault: Vault, found: list[Note], text: str) -> list[str]:
    """The pages that the question names, the user's own, and with no question those that were fed lately."""
    named = [note.page for note in found if note.claim and vault.schema.stems(note.subject) <= content(text)]
    keys = (vault.schema.key(vault.layout.scope.partition("/")[2]), "user")
    own = [row.path for key in keys for row in vault.catalog.names("key", key) if not row.parked]
    lately = [] if text.strip() else vault.catalog.lately_fed(list(_BY_TYPE), _RECENT_PAGES)
    return [path for path in dict.fromkeys([*named, *own, *lately]) if vault.layout.is_page(path)]


def _episodes_and_procedures(vault: Vault, text: str) -> Iterator[tuple[str, Note]]:
    """The claims of recent ones, each with its section. With a question, only those that share a word with it."""
    for kind, name in _BY_TYPE.items():
        for note in _claims(vault, vault.catalog.pages_of_type(kind, _RECENT_PAGES)):
            if not text.strip() or content(note.text) & content(text):
                yield _PROCEDURES if vault.schema.says("lessons", note.text) else name, note


def _is_outdated(vaults: list[Vault], note: Note) -> bool:
    """An episode keeps what was said on its day, also when the fact in those words has been retired since."""
    cited = note.citations[0]
    for vault in vaults:
        for source in vault.sources.all("raw", cited.source):
            for claim in clocks.claims(vault, vault.catalog.paths("cites", source.id), everything=True):
                if claim.status == "superseded" and any(e.quote == cited.quote for e in claim.evidence):
                    return True
    return False


def _claims(vault: Vault, paths: list[str]) -> Iterator[Note]:
    """Page by page: attributes first, and the newest of each kind first, but for what is yet to come."""
    for path in paths:
        held = (c for c in clocks.claims(vault, [path], everything=True) if c.status in (*LIVE, "upcoming"))
        claims = sorted(held, key=lambda c: (c.status != "upcoming", c.valid_from), reverse=True)
        for c in sorted(claims, key=lambda c: c.attribute is None):
            cited, doubts = tuple(reversed(c.evidence)), doubting(dict(zip(c.doubted_by, c.doubts, strict=True)))
            yield Note(
                c.subject,
                c.text,
                cited,
                c.valid_from,
                status=c.status,
                claim=c.id,
                maybe=c.kind == "maybe",
                doubts=doubts,
            )


def _writing(corpus: Corpus, paths: list[str]) -> Iterator[Note]:
    """What people wrote on the pages."""
    for path in paths:
        for unit in corpus.shelf_of(path).store.in_file(path, 1000):
            if unit.kind == "note":
                yield Note(unit.title, unit.text, (Citation(path, unit.start_line, unit.end_line, unit.text),))
