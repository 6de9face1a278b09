"""What each file contributes to the index."""

import json
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from operator import attrgetter

from wikimem._core.confidence import confidence
from wikimem._core.errors import InvalidFile
from wikimem._core.frontmatter import list_of, split_front
from wikimem._core.markup import without_picture_paths
from wikimem._core.results import Citation
from wikimem._core.rules import is_proposal
from wikimem._core.text.secrets import redacted
from wikimem._core.text.words import squeeze
from wikimem._core.values import PERSON, SET_ASIDE, Belief, content_hash, hold_key, is_labelled
from wikimem._search.index.store import Entry, Unit, number
from wikimem._sources import decode_source, is_plain, read_document
from wikimem._sources.passages import passages_of
from wikimem._sources.structure import blocks_of
from wikimem._store.census import keep_counts
from wikimem._store.pages.journals import held
from wikimem._store.pages.links import links_of
from wikimem._store.pages.page import CITING, Page, decode, encode
from wikimem._store.vault import Vault
from wikimem._store.views import citation, citations

_CELLS = attrgetter(*(field.name for field in fields(Citation)))
_UNSEARCHED = ("retracted", "derived", "copy")
_CONTEXT_EMBEDDED = 100  # characters


def signatures(vault: Vault, since: str, indexed: Callable[[], list[str]]) -> dict[str, str | None]:
    """For each file that may have changed, a text that changes whenever its entries would; None if it has none."""
    catalog, paths = vault.catalog, vault.catalog.changed_since(since)
    if paths is None:
        paths = [*indexed(), *catalog.files()]
    elif vault.layout.decisions in paths:  # a decision may set aside a file that is no source yet, or bring it back
        paths += catalog.uncompiled(everything=False)
    found: dict[str, str | None] = dict.fromkeys(path for path in paths if not vault.layout.is_ledger(path))
    found |= {row.path: row.signature + vault.settings.schema_hash for row in catalog.pages(paths)}
    earlier, set_aside = {name for name, _ in catalog.edges("holds")}, held(vault.decisions, *SET_ASIDE)
    for path, hash, state, date, version in catalog.raw_files(paths):
        withdrawn = state in _UNSEARCHED if state else path in earlier or hold_key(path, hash) in set_aside
        if not withdrawn and (state or is_plain(path)):
            found[path] = f"{hash}{state}{date}{version}"
    return found


def entries(vault: Vault, path: str) -> Iterator[Entry]:
    try:
        yield from _of_source(vault, path) if vault.layout.is_source(path) else _of_page(vault, path)
    except (InvalidFile, OSError):
        return  # `status` and `ingest` report it


def _facets(kind: str, tags: list[str]) -> str:
    return "\n".join(
        [f"type:{kind.lower()}", *(f"tag:{tag.strip().lstrip('#').lower()}" for tag in tags if tag.strip())]
    )


def _of_source(vault: Vault, path: str) -> Iterator[Entry]:
    source = vault.sources.at(path)
    at = source.text_of(source.version) if source else path
    if (vault.root / at).stat().st_size > vault.config.max_source_mb * 1e6:
        return
    data = vault.read(at) or b""
    text = vault.memo.parsed(at, data, lambda: decode_source(data, at))
    # What has not been ingested has not been checked for keys, and a hit may go to a model.
    checked = source and (at != path or source.version == content_hash(data))
    text = text if checked else redacted(text)
    document = vault.memo.parsed(at, text, lambda: read_document(text, at, vault.config.date_order))
    title = document.title or posixpath.splitext(posixpath.basename(path))[0]
    date = document.date if not source else source.date if source.dated == "stated" else source.recorded
    facets = _facets("source", document.header.get("tags", "").split(",")) + (f"\ntext:{at}" if at != path else "")
    for passage in () if document.derived else document.passages:
        # A chat's title names everyone in it, and so says nothing about one turn.
        who = f"{passage.speaker}:" if passage.speaker not in passage.text[:40] else ""
        found_by = f"{who if passage.speaker else document.title} {passage.context} {passage.text}"
        found_by = squeeze(without_picture_paths(found_by))
        # All that stands above a nested bullet would outweigh it in a vector, so that gets only the nearest.
        nearest = squeeze(without_picture_paths(f"{passage.context[-_CONTEXT_EMBEDDED:]} {passage.text}"))
        meaning = nearest if passage.context else found_by
        unit = Unit(
            0, path, "passage", path, passage.start_line, passage.end_line, number(meaning), title, passage.text,
            passage.date or date, speaker=passage.speaker,
            facets=facets + (f"\npage:{passage.page}" if passage.page else ""),
        )  # fmt: skip
        yield Entry(unit, found_by, meaning)


def _of_page(vault: Vault, path: str) -> Iterator[Entry]:
    try:
        page = vault.pages.get(path)
    except InvalidFile:
        # Its frontmatter is broken, and its text is still worth finding.
        text = decode(vault.read(path) or b"")
        body = "\n" * (front := split_front(text)[0]).count("\n") + text[len(front) :]
        page = vault.pages.get(path, encode(body))
    if page.type == "answer":
        return  # a saved answer is never evidence
    facets = _facets(page.type or "note", [tag for tags in list_of(page.meta.get("tags")) for tag in tags.split(",")])
    facets += "\narchived" if "archived" in page.state else ""
    rules, now, links = vault.pages.rules(page), vault.clock(), _link_facets(vault, page)
    if page.evidence:
        keep_counts(vault, path, beliefs := vault.pages.beliefs(page))
    for claim in beliefs.claims if page.evidence else ():
        parts = confidence(claim, rules, now)
        own = links[bullet.line] if (bullet := page.shown.get(claim.id)) else ""
        yield _of_claim(vault, page, claim, facets + own, parts.support * parts.standing)
    notes = {line: _clean(text.rstrip("\r\n")) for line, text in page.notes() if text.strip()}
    lines = [notes.get(line, "") for line in range(1, max(notes, default=0) + 1)]
    title = _clean(page.title)
    for passage in passages_of(blocks_of(lines, 0, ".txt"), lines) if notes else ():
        found_by = f"{title} {passage.text}"
        unit = Unit(
            0,
            path,
            "note",
            path,
            passage.start_line,
            passage.end_line,
            number(found_by),
            title,
            passage.text,
            facets=facets + "".join(links[line] for line in range(passage.start_line, passage.end_line + 1)),
        )
        yield Entry(unit, _clean(" ".join([found_by, *page.aliases])), found_by)


def _link_facets(vault: Vault, page: Page) -> dict[int, str]:
    """By line."""
    found: dict[int, str] = defaultdict(str)
    searched = tuple(block for block in page.blocks if block.kind in (*CITING, "other"))
    for link in links_of(replace(page, blocks=searched), vault.layout.folder):
        found[link.line] += f"\nlink:{_clean(squeeze(link.target))}"
    return found


def _clean(text: str) -> str:
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def _of_claim(vault: Vault, page: Page, claim: Belief, facets: str, support: float) -> Entry:
    e, subject = claim.wording, _clean(claim.subject)
    cited = [citation(vault, page, piece) for piece in reversed(claim.evidence)]
    text = _clean(e.text)
    # A sentence as it stands in its source is found by meaning through its passage.
    own_vector = (
        is_labelled(e)
        or e.source == PERSON
        or bool(e.until)
        or claim.status != "current"
        or (e.reader and e.text not in e.quote)
    )
    meaning = f"{subject}. {text}" if own_vector else ""
    known = vault.schema.attribute(claim.attribute)
    names = [subject, *(page.aliases if not e.subject else ()), *((known.name, *known.names) if known else ())]
    maybe = all(
        piece.kind == "maybe" or is_proposal(vault.sources.get(piece.source), vault.schema) for piece in claim.evidence
    )
    unit = Unit(
        0, page.path, "claim", cited[0].source, cited[0].start_line, cited[0].end_line,
        number(meaning) if meaning else 0, subject, text,
        claim.valid_from, claim.status, claim.valid_to, claim.id, claim.superseded_by or ",".join(claim.rivals),
        facets=facets + (f"\nattribute:{claim.attribute}" if claim.attribute else "") + ("\nmaybe" if maybe else ""),
        evidence=json.dumps(list(map(_CELLS, cited))), support=support,
        more_quotes=json.dumps([_CELLS(c) for c in citations(vault, page, e)[1:]]),
        doubts=json.dumps({newer.claim: _CELLS(citation(vault, page, newer)) for newer in claim.doubts}),
    )  # fmt: skip
    return Entry(
        unit,
        _clean(" ".join([*dict.fromkeys(names), e.context, text])),
        meaning,
        [(c.source, c.start_line, c.end_line) for c in cited],
    )
