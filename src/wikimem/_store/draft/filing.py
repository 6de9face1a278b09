"""Putting evidence where its subject's claims are, and giving a subject its page."""

import re
from collections.abc import Sequence

from wikimem._core.errors import InvalidFile
from wikimem._core.schema import Schema
from wikimem._core.text.names import name_key
from wikimem._core.values import Evidence
from wikimem._store.draft.directory import Home
from wikimem._store.draft.displaced import settle_displaced
from wikimem._store.draft.draft import Draft
from wikimem._store.draft.page_draft import PageDraft
from wikimem._store.vault import Vault

# Statements needed for a page. Excerpts from records are also on the record's page, so it takes more, from two records.
_FOR_A_PAGE, _EXCERPTS_FOR_A_PAGE = 2, 3


def page_type(name: str, pieces: Sequence[Evidence], suggested: str, schema: Schema) -> str:
    """A type word in the name decides, then what is said of the subject, then the suggestion."""
    parts = name_key(name).split()
    if word := next((word for word in (parts[-1:] + parts[:1]) if word in schema.type_words), ""):
        return schema.type_words[word]
    person_like = re.fullmatch(r"(?:[^\W\d][^\W\dA-Z]*[ '’-]?){1,4}", name) and name.istitle()
    if suggested == "person" and person_like:
        return schema.type(suggested).name
    for e in pieces:
        attribute = None if e.guess or e.qualifier else schema.attribute(e.attribute)
        if attribute and attribute.page_type and (attribute.page_type != "person" or person_like):
            return attribute.page_type
    return schema.type("" if suggested == "person" else suggested).name


def file_under(
    draft: Draft, name: str, pieces: Sequence[Evidence], park_on: PageDraft, *, kind: str = "", main: bool = False
) -> None:
    """`main` says that the source is about this subject, which earns it a page at once."""
    homes = draft.pages.directory.homes(name, kind)
    title = homes[0].title if homes else name
    if draft.schema.key(name) != draft.schema.key(title):
        pieces = [pieces[0]._replace(alias=name), *pieces[1:]]
        draft.pages.directory.add(name, homes[0])
    if homes and homes[0].writable and not homes[0].parked:
        draft.pages.add(draft.pages.get(homes[0].path), *pieces)
        return
    parked = next((home for home in homes if home.parked), Home(park_on.path, title, parked=True))
    page_draft = _park(draft, parked, pieces)
    _record_blocked_pages(draft, homes)
    waiting = [e for e in page_draft.evidence.values() if e.subject == parked.title]
    enough = _is_enough_for_a_page(draft, waiting)
    # A person's page is never rewritten, and a second page for its subject would split it.
    if (main or enough) and all(home.writable for home in homes):
        fullest = max((name, title), key=lambda spelling: len(spelling.split()))
        unpark(draft, parked, _new_page(draft, fullest, kind, pieces, waiting))


def _park(draft: Draft, parked: Home, pieces: Sequence[Evidence]) -> PageDraft:
    """Returns the page on which the evidence now waits."""
    page_draft = draft.pages.get(parked.path)
    draft.pages.add(page_draft, *(e._replace(subject=parked.title) for e in pieces))
    draft.pages.directory.add(parked.title, parked)
    return page_draft


def _record_blocked_pages(draft: Draft, homes: list[Home]) -> None:
    for home in homes:
        try:
            draft.pages.get(home.path)
        except InvalidFile as error:
            draft.pages.blocked[home.path] = error


def _is_enough_for_a_page(draft: Draft, waiting: list[Evidence]) -> bool:
    excerpts = all(draft.sources.get(e.source).record and not e.reader for e in waiting)
    statements, sources = len({(e.source, e.quote) for e in waiting}), len({e.source for e in waiting})
    return statements >= _EXCERPTS_FOR_A_PAGE and sources > 1 if excerpts else statements >= _FOR_A_PAGE


def _new_page(draft: Draft, title: str, kind: str, pieces: Sequence[Evidence], waiting: list[Evidence]) -> PageDraft:
    """If a model read all the new pieces, the kind that it chose stands. Otherwise it is only a suggestion."""
    is_chosen = kind and all(e.reader for e in pieces)
    kind_of_page = draft.schema.type(kind).name if is_chosen else page_type(title, waiting, kind, draft.schema)
    return draft.pages.new(title, kind_of_page)


def unpark(draft: Draft, parked: Home, page: PageDraft) -> None:
    page_draft = draft.pages.get(parked.path)
    move_evidence(draft, page_draft, [e for e in page_draft.evidence.values() if e.subject == parked.title], page)
    draft.pages.directory.forget(parked)


def move_evidence(draft: Draft, origin: PageDraft, pieces: Sequence[Evidence], page: PageDraft) -> None:
    origin.remove(pieces)
    for e in pieces:
        name = e.alias or e.subject or origin.title
        other = draft.schema.key(name) != draft.schema.key(page.title)
        draft.pages.add(page, e._replace(subject="", alias=name if other else ""))
        draft.pages.directory.add(name, draft.pages.home_of(page))
    for source in {e.source for e in pieces}:
        if (known := draft.sources.get(source)).page:
            draft.pages.get(known.page).touch()


def has_pending_edits(vault: Vault) -> bool:
    return bool(vault.pages.edited() or vault.catalog.parked_beside_a_page() or vault.catalog.shared_raw_paths())


def _follow_merge(draft: Draft, page: PageDraft) -> None:
    """Another clone may have filed claims on a page that this one has merged away."""
    homes = draft.pages.directory.exact(page.state["merged"]) if "merged" in page.state and page.evidence else []
    if homes and homes[0].writable and not homes[0].parked:
        move_evidence(draft, page, list(page.evidence.values()), draft.pages.get(homes[0].path))


def take_in_edits(draft: Draft) -> None:
    """Loads each page that a person has edited, moved or deleted, and files the claims that were waiting for a page."""
    for page in draft.pages.having("state", "edited"):
        page.touch()
        for linking in draft.pages.having("link", page.stored.moved_from) if page.stored.moved_from else ():
            linking.touch().dead_links.add(page.stored.moved_from)
        _follow_merge(draft, page)
    settle_displaced(draft)
    for subject, parked_on, path in draft.vault.catalog.parked_beside_a_page():
        unpark(draft, Home(parked_on, subject, parked=True), draft.pages.get(path))
