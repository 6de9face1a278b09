"""Merging two edits of one page: evidence by its keys, and a person's text by its lines."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from wikimem._core.errors import InvalidFile
from wikimem._core.frontmatter import patch_front, split_front
from wikimem._core.values import Evidence
from wikimem._store.draft.draft import Draft
from wikimem._store.draft.render import render
from wikimem._store.draft.sheet import Sheet
from wikimem._store.pages import journals
from wikimem._store.pages.editor import Editor
from wikimem._store.pages.edits import read_edits
from wikimem._store.pages.page import Page, decode, encode, parse_page
from wikimem._store.pages.sources import read_source
from wikimem._store.vault import Vault

T = TypeVar("T")
# wikimem computes these again, so a difference in them is no conflict.
_DERIVED = (
    "confidence",
    "stale_after",
    "sources",
    "generated",
    "verified",
    "aliases",
    "protected_since",
    "hash",
    "date",
    "resource",
)


def _pick(base: T, ours: T, theirs: T) -> T:
    return theirs if ours == base else ours


def _merge_maps(base: Mapping[str, T], ours: Mapping[str, T], theirs: Mapping[str, T]) -> dict[str, T]:
    picked = {key: _pick(base.get(key), ours.get(key), theirs.get(key)) for key in {**ours, **theirs}}
    return {key: value for key, value in picked.items() if value is not None}


def _merge_evidence(
    base: dict[str, Evidence], ours: dict[str, Evidence], theirs: dict[str, Evidence]
) -> dict[str, Evidence]:
    """What either side added stays, and what either side removed goes."""
    merged = {key: e for key, e in {**theirs, **ours}.items() if key not in base or (key in ours and key in theirs)}
    for key in merged.keys() & base.keys():
        merged[key] = Evidence._make(map(_pick, base[key], ours[key], theirs[key]))
    return merged


def skeleton(page: Page) -> str:
    """The page without all that wikimem generates."""
    editor = Editor(page)
    editor.set_claims([], {})
    for slot in ("notice", "opening", "about", "overview", "records", "fed"):
        editor.set_lines(slot, [])
    editor.set_footnotes({})
    editor.set_book({key: page.book.get(key, "") for key in ("subject",)})
    return patch_front(page.front, page.meta, dict.fromkeys(_DERIVED, ""), page.newline) + editor.text()


def merge_versions(draft: Draft, path: str, base: bytes, ours: bytes, theirs: bytes) -> tuple[Sheet, bool]:
    """A sheet for the merged page, and whether what people wrote merged cleanly."""
    pages = [parse_page(path, decode(data)) for data in (base, ours, theirs)]
    evidence = [
        {e.key: e for e in read_edits(page, draft.schema, draft.now, lambda: draft.vault.git.person).evidence}
        for page in pages
    ]
    old, mine, other = (skeleton(page) for page in pages)
    clean = True
    if other in (old, mine):
        page = pages[1]
    elif mine == old:
        page = pages[2]
    elif not base and not any(text.strip() for _, text in pages[2].notes()):
        page = pages[1]  # both sides made the page, and theirs holds nothing that a person wrote
    else:
        text, clean = draft.vault.git.merge_text(encode(old), encode(mine), encode(other), union=not base)
        page = _lenient(path, decode(text), pages[1])
    book = _merge_maps(*(p.book for p in pages))
    for key in ("aliases", "names", "absorbed") if "subject" in book else ():
        book[key] = "\n".join(
            dict.fromkeys(name for p in pages[1:] for name in p.book.get(key, "").split("\n") if name)
        )
    meta = {key: _pick(*(p.meta.get(key) for p in pages)) for key in ("protected_since", "verified")}
    meta["aliases"] = [
        n
        for n in dict.fromkeys(pages[1].aliases + pages[2].aliases)
        if n not in pages[0].aliases or (n in pages[1].aliases and n in pages[2].aliases)
    ]
    page = (
        parse_page(path, patch_front(page.front, page.meta, meta, page.newline) + page.text[len(page.front) :])
        if clean
        else page
    )
    renamed = {line: e.key for line, e in read_edits(page, draft.schema, draft.now).corrections}
    sheet = draft.sheets[path] = Sheet(page, None, _merge_evidence(*evidence), book, renamed=renamed, touched=True)
    sources = [read_source(p, draft.layout.sources) for p in pages]
    if source := _pick(*sources):
        draft.sources[source.id] = source
    return sheet, clean


def _lenient(path: str, text: str, ours: Page) -> Page:
    """Where the conflict is in the frontmatter, the markers are left for a person, and the claims are still written."""
    try:
        return parse_page(path, text, merging=True)
    except InvalidFile:
        front, body = split_front(text)
        return replace(parse_page(path, ours.front + body, merging=True), front=front)


def merge_file(vault: Vault, path: str, base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, bool]:
    """Any file of the wiki, and whether it merged cleanly. Generated lines never conflict."""
    texts = [decode(data) for data in (base, ours, theirs)]
    if journals.is_journal(path, texts[1]):
        return encode(journals.merge_journal(path, *texts)), True
    try:
        if not vault.layout.is_page(path) or not all(parse_page(path, text).managed for text in texts[1:]):
            return vault.git.merge_text(base, ours, theirs)
        draft = Draft(vault)
        for text in texts[1:]:
            draft.take_cited_sources(path, text)
        sheet, clean = merge_versions(draft, path, base, ours, theirs)
    except InvalidFile:
        return vault.git.merge_text(base, ours, theirs)
    return encode(render(draft, sheet, settled=False)), clean
