"""Taking a target out of the wiki as it is today."""

from dataclasses import replace

from wikimem._core.text.words import squeeze
from wikimem._core.values import ChangeSet, Evidence
from wikimem._jobs.erase.scrubbing import is_tainted_answer, scrub_journal, without_tainted_prose
from wikimem._jobs.erase.target import Target, derived
from wikimem._store import files
from wikimem._store.draft import Draft, Sheet, finish
from wikimem._store.pages.journals import is_journal
from wikimem._store.pages.page import decode, encode
from wikimem._store.vault import Vault

_SAMPLED, _TELLING_WORDS = 200, 4


def plan_removal(draft: Draft, target: Target, tracked: list[str]) -> tuple[ChangeSet, list[Evidence]]:
    """The change set, and the evidence that it removes."""
    vault, removed = draft.vault, list[Evidence]()
    draft.files |= {path: None for path in tracked if target.takes(path) and (vault.root / path).exists()}
    if not target.sources:
        return ChangeSet("erase", "Erase a scope", draft.files, {}), removed
    sheets = list(dict.fromkeys(sheet for id in sorted(target.sources) for sheet in draft.having("cites", id)))
    for error in draft.blocked.values():
        raise error
    for source in filter(None, map(vault.known_source, target.sources)):
        sheets.append(draft.put_source(source._replace(state="retracted")))
    for sheet in dict.fromkeys(sheets):
        removed += (pieces := derived(sheet.evidence.values(), target))
        sheet.remove(pieces)
        sheet.book.pop("basis", None)
        if target.takes(sheet.path):
            _park_elsewhere(draft, sheet)
    for sheet in dict.fromkeys([*sheets, *(s for id in target.claims for s in draft.having("rests", id))]):
        sheet.touch().page = without_tainted_prose(sheet.page, target)
    for path in vault.catalog.column("SELECT path FROM pages WHERE type = 'answer'"):
        draft.files |= {path: None} if path in tracked and is_tainted_answer(vault.page(path), target) else {}
    for path in list(draft.files):
        for linking in draft.having("link", path):
            linking.touch().dead_links.add(path)
    if draft.files or removed:
        draft.log.append("**Erased** a source.")
        draft.reindex = True
    return _with_clean_journals(vault, finish(draft, "erase", "Erase a source"), target), removed


def _park_elsewhere(draft: Draft, sheet: Sheet) -> None:
    """Other sources' claims may be waiting on this source's page for a page of their own."""
    homes: dict[str, Sheet] = {}
    for e in sorted(sheet.evidence.values(), key=lambda e: not draft.source(e.source).page):
        if e.subject not in homes:
            page = draft.source(e.source).page
            homes[e.subject] = draft.sheet(page) if page else draft.new_sheet(e.subject, draft.schema.type("").name)
        draft.add(homes[e.subject], e)
    sheet.remove(sheet.evidence.values())


def _with_clean_journals(vault: Vault, changes: ChangeSet, target: Target) -> ChangeSet:
    writes, expected = dict(changes.writes), dict(changes.expected)
    gone = replace(target, files=target.files | {path for path, data in writes.items() if data is None})
    for path in (vault.layout.log, vault.layout.decisions):
        old = decode(writes.get(path) or vault.read(path) or b"")
        if is_journal(path, old) and (new := scrub_journal(path, old, gone)) != old:
            writes[path], expected[path] = encode(new), files.hash_of(vault.read(path))
    return replace(changes, writes=writes, expected=expected)


def mentions(vault: Vault, target: Target, changes: ChangeSet, removed: list[Evidence]) -> list[str]:
    """The files, of any scope or none, that will still hold one of the erased sentences."""
    quotes = list({e.quote for e in removed if len(e.quote.split()) >= _TELLING_WORDS})[:_SAMPLED]
    found = []
    for path, entry in files.walk(str(vault.root)) if quotes else ():
        if not target.takes(path) and entry.stat().st_size <= vault.config.max_source_mb * 1e6:
            data = changes.writes[path] if path in changes.writes else vault.read(path)
            text = squeeze(decode(data or b""))
            found += [path] if any(quote in text for quote in quotes) else []
    return sorted(found)
