"""Taking a target out of the wiki as it is today."""

from dataclasses import replace

from wikimem._core.text.words import squeeze
from wikimem._core.values import ChangeSet, Evidence
from wikimem._jobs.erase.scrubbing import is_tainted_answer, scrub_journal
from wikimem._jobs.erase.target import Target, derived
from wikimem._store import files
from wikimem._store.draft import Draft, PageDraft, finish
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
    page_drafts = list(
        dict.fromkeys(page_draft for id in sorted(target.sources) for page_draft in draft.pages.having("cites", id))
    )
    for error in draft.pages.blocked.values():
        raise error
    for source in filter(None, map(vault.sources.known, target.sources)):
        page_drafts.append(draft.put_source(source._replace(state="retracted")))
    for page_draft in dict.fromkeys(page_drafts):
        removed += (pieces := derived(page_draft.evidence.values(), target))
        page_draft.remove(pieces)
        if target.takes(page_draft.path):
            _park_elsewhere(draft, page_draft)
    for page_draft in dict.fromkeys(
        [*page_drafts, *(s for id in target.claims for s in draft.pages.having("rests", id))]
    ):
        page_draft.touch()
    for path in (path for path in vault.catalog.pages_of_type("answer") if path in tracked):
        if is_tainted_answer(path, vault.pages.get(path).text, target):
            draft.files |= {file: None for file in (path, vault.layout.record_of(path)) if file in tracked}
    for path in list(draft.files):
        for linking in draft.pages.having("link", path):
            linking.touch().dead_links.add(path)
    if draft.files or removed:
        draft.journal.log.append("**Erased** a source.")
        draft.reindex = True
    return _with_clean_journals(vault, finish(draft, "erase", "Erase a source"), target), removed


def _park_elsewhere(draft: Draft, page_draft: PageDraft) -> None:
    """Other sources' claims may be waiting on this source's page for a page of their own."""
    homes: dict[str, PageDraft] = {}
    for e in sorted(page_draft.evidence.values(), key=lambda e: not draft.sources.get(e.source).page):
        if e.subject not in homes:
            page = draft.sources.get(e.source).page
            homes[e.subject] = draft.pages.get(page) if page else draft.pages.new(e.subject, draft.schema.type("").name)
        draft.pages.add(homes[e.subject], e)
    page_draft.remove(page_draft.evidence.values())


def _with_clean_journals(vault: Vault, changes: ChangeSet, target: Target) -> ChangeSet:
    writes, expected = dict(changes.writes), dict(changes.expected)
    gone = replace(target, files=target.files | {path for path, data in writes.items() if data is None})
    for path in (vault.layout.log, vault.layout.decisions, vault.layout.index):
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
