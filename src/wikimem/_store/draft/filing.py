"""Putting evidence where its subject's claims are, and giving a subject its page."""

import re
from collections.abc import Sequence

from wikimem._core.errors import InvalidFile
from wikimem._core.schema import Schema
from wikimem._core.text.names import name_key
from wikimem._core.values import Evidence
from wikimem._store.draft.directory import Home
from wikimem._store.draft.draft import Draft
from wikimem._store.draft.sheet import Sheet
from wikimem._store.vault import Vault

# Statements needed for a page. Excerpts from records are also on the record's page, so it takes more, from two records.
_FOR_A_PAGE, _EXCERPTS_FOR_A_PAGE = 2, 3
_STRAY = """SELECT a.parked, a.path, min(b.path) FROM names a JOIN names b USING (key) JOIN pages p ON p.path = b.path
            WHERE a.parked != '' AND b.parked = '' AND p.managed GROUP BY 1, 2"""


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
    draft: Draft, name: str, pieces: Sequence[Evidence], park_on: Sheet, *, kind: str = "", main: bool = False
) -> None:
    """`main` says that the source is about this subject, which earns it a page at once."""
    homes = draft.directory.homes(name, kind)
    title = homes[0].title if homes else name
    if draft.schema.key(name) != draft.schema.key(title):
        pieces = [pieces[0]._replace(alias=name), *pieces[1:]]
        draft.directory.add(name, homes[0])
    if homes and homes[0].writable and not homes[0].parked:
        draft.add(draft.sheet(homes[0].path), *pieces)
        return
    parked = next((home for home in homes if home.parked), Home(park_on.path, title, parked=True))
    sheet = draft.sheet(parked.path)
    draft.add(sheet, *(e._replace(subject=parked.title) for e in pieces))
    draft.directory.add(parked.title, parked)
    for home in homes:
        try:
            draft.sheet(home.path)
        except InvalidFile as error:
            draft.blocked[home.path] = error
    waiting = [e for e in sheet.evidence.values() if e.subject == parked.title]
    excerpts = all(draft.source(e.source).record for e in waiting)
    statements, sources = len({(e.source, e.quote) for e in waiting}), len({e.source for e in waiting})
    enough = statements >= _EXCERPTS_FOR_A_PAGE and sources > 1 if excerpts else statements >= _FOR_A_PAGE
    # A person's page is never rewritten, and a second page for its subject would split it.
    if (main or enough) and all(home.writable for home in homes):
        fullest = max((name, title), key=lambda spelling: len(spelling.split()))
        unpark(draft, parked, draft.new_sheet(fullest, page_type(fullest, waiting, kind, draft.schema)))


def unpark(draft: Draft, parked: Home, page: Sheet) -> None:
    sheet = draft.sheet(parked.path)
    move_evidence(draft, sheet, [e for e in sheet.evidence.values() if e.subject == parked.title], page)
    draft.directory.forget(parked)


def move_evidence(draft: Draft, origin: Sheet, pieces: Sequence[Evidence], page: Sheet) -> None:
    origin.remove(pieces)
    for e in pieces:
        name = e.alias or e.subject or origin.title
        other = draft.schema.key(name) != draft.schema.key(page.title)
        draft.add(page, e._replace(subject="", alias=name if other else ""))
        draft.directory.add(name, draft.home_of(page))
    for source in {e.source for e in pieces}:
        if (known := draft.source(source)).page:
            draft.sheet(known.page).touch()


def has_pending_edits(vault: Vault) -> bool:
    return bool(vault.catalog.rows("SELECT 1 FROM pages WHERE edited = 1 LIMIT 1") or vault.catalog.rows(_STRAY))


def take_in_edits(draft: Draft) -> None:
    """Loads each page that a person has edited or moved, and files the claims that were waiting for a page."""
    catalog = draft.vault.catalog
    for path in catalog.column("SELECT path FROM pages WHERE edited = 1"):
        sheet = draft.sheet(path).touch()
        old = sheet.book.get("at", path)
        if old != path:
            for other in draft.having("link", old):
                other.touch()
    for subject, parked_on, path in catalog.rows(_STRAY):
        unpark(draft, Home(parked_on, subject, parked=True), draft.sheet(path))
