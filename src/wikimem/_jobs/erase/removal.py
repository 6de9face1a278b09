"""Taking a target out of the wiki as it is today."""

import re
from dataclasses import dataclass, replace

from wikimem._core.frontmatter import split_front
from wikimem._core.values import ChangeSet, Evidence
from wikimem._jobs.erase import kinds
from wikimem._jobs.erase.lineage import Archive
from wikimem._jobs.erase.past import cleaned
from wikimem._jobs.erase.scrubbing import is_tainted_answer, scrub
from wikimem._jobs.erase.target import Target, derived
from wikimem._store import files
from wikimem._store.draft import Draft, PageDraft, finish
from wikimem._store.draft.filing import move_evidence
from wikimem._store.pages.page import decode, encode
from wikimem._store.versions import Version


@dataclass(frozen=True, slots=True)
class Removal:
    changes: ChangeSet
    untracked: dict[str, bytes | None]  # to be written with no commit
    evidence: list[Evidence]
    target: Target  # with the pages that go, and without the names that stay


def plan_removal(archive: Archive, target: Target) -> Removal:
    draft, history = Draft(archive.vault), archive.history
    target = replace(target, files=target.files - target.emptied)
    inside = {path for path in history.tracked if not path.startswith("../")}
    draft.files |= dict.fromkeys(sorted(filter(target.takes, inside)))
    evidence = [] if target.is_scope else _remove_claims(draft, target, inside)
    target = target if target.is_scope else _with_names_settled(draft, target)
    if target.is_scope:
        changes = ChangeSet("erase", "Erase a scope", draft.files, {})
    else:
        changes = finish(draft, "erase", "Erase a source")
    gone = {path for path, data in changes.writes.items() if data is None}
    staying = {row.title for row in archive.vault.catalog.pages() if row.path not in gone}
    emptied = target.emptied | (gone - target.files)
    target = replace(target, files=target.files | emptied, emptied=emptied, names=target.names - staying)
    writes = dict(changes.writes) | _other_files(archive, draft, changes, target)
    untracked = {path: data for path, data in writes.items() if path not in inside and history.exists(path)}
    committed = {
        path: data for path, data in writes.items() if path in inside or (data is not None and path in changes.writes)
    }
    expected = {path: changes.expected.get(path, files.hash_of(archive.vault.read(path))) for path in committed}
    return Removal(replace(changes, writes=committed, expected=expected), untracked, evidence, target)


def _remove_claims(draft: Draft, target: Target, tracked: set[str]) -> list[Evidence]:
    vault, removed = draft.vault, list[Evidence]()
    pages = [page for id in sorted(target.sources) for page in draft.pages.having("cites", id)]
    for error in draft.pages.blocked.values():
        raise error
    for source in filter(None, map(vault.sources.known, target.sources)):
        pages.append(draft.put_source(source._replace(state="retracted")))
    for page in dict.fromkeys(pages):
        removed += (pieces := derived(page.evidence.values(), target))
        page.remove(pieces)
        if target.takes(page.path):
            _park_elsewhere(draft, page)
    for page in (*pages, *(page for id in target.claims for page in draft.pages.having("rests", id))):
        page.touch()
    for path in (path for path in vault.catalog.pages_of_type("answer") if path in tracked):
        if is_tainted_answer(path, vault.pages.get(path).text, target):
            draft.files |= {file: None for file in (path, vault.layout.record_of(path)) if file in tracked}
    for path in list(draft.files):
        for linking in draft.pages.having("link", path):
            linking.touch().dead_links.add(path)
    if draft.files or removed:
        draft.journal.log.append("**Erased** a source.")
        draft.reindex = True
    return removed


def _park_elsewhere(draft: Draft, page_draft: PageDraft) -> None:
    """Other sources' claims may be waiting on this source's page for a page of their own."""
    homes: dict[str, PageDraft] = {}
    for e in sorted(page_draft.evidence.values(), key=lambda e: not draft.sources.get(e.source).page):
        if e.subject not in homes:
            page = draft.sources.get(e.source).page
            homes[e.subject] = draft.pages.get(page) if page else draft.pages.new(e.subject, draft.schema.type("").name)
        draft.pages.add(homes[e.subject], e)
    page_draft.remove(page_draft.evidence.values())


def _with_names_settled(draft: Draft, target: Target) -> Target:
    """Takes the target's names off the pages. One that another source's claim goes by stays."""
    pointers = _merge_pointers(draft, target)
    pages = [page for page in draft.pages.loaded.values() if page.touched and not target.takes(page.path)]
    names = target.names - _names_in_evidence(pages)
    for page in pages:
        if page.title in names and "subject" in page.state:
            _give_back(draft, page, pointers)
    names -= {page.title for page in pages if page.evidence}
    _retire_pointers(pointers, names)
    gone = {pointer.path for pointer in pointers.values() if "merged" not in pointer.state}
    _drop_from_states(draft, names | gone)
    return replace(target, names=names)


def _merge_pointers(draft: Draft, target: Target) -> dict[str, PageDraft]:
    """By title, the pages that only point to the one that they were merged into."""
    rows = [row for row in draft.vault.catalog.pages() if row.managed and row.readable and not target.takes(row.path)]
    empty = [draft.pages.get(row.path) for row in rows if not row.claims and draft.layout.is_article(row.path)]
    return {page.title: page for page in empty if "merged" in page.state}


def _names_in_evidence(pages: list[PageDraft]) -> set[str]:
    return {name for page in pages for e in page.evidence.values() for name in (e.alias, e.subject)}


def _retire_pointers(pointers: dict[str, PageDraft], names: set[str]) -> None:
    """A pointer from or to one of the names stops pointing, and goes unless a person has written on it."""
    for title, pointer in pointers.items():
        if title in names or pointer.state.get("merged") in names:
            pointer.touch().state.pop("merged", None)
            pointer.deleted = not any(text.strip() for _, text in pointer.stored.notes())


def _drop_from_states(draft: Draft, names_and_paths: set[str]) -> None:
    for page in (page for page in list(draft.pages.loaded.values()) if page.stored.managed):
        for key in page.state.keys() & {"names", "related", "absorbed"}:
            kept = "\n".join(name for name in page.state[key].split("\n") if name not in names_and_paths)
            if kept != page.state[key]:
                page.touch().state[key] = kept


def _give_back(draft: Draft, page: PageDraft, pointers: dict[str, PageDraft]) -> None:
    """The target named the page. What others say goes to a page with the name that they used, if they used one."""
    aliases, core = {e.source: e.alias for e in page.evidence.values() if e.alias}, draft.schema.core
    spellings = {core(name): name for name in (*sorted(aliases.values(), key=len), *pointers)}
    by_name: dict[str, list[Evidence]] = {}
    for e in page.evidence.values() if aliases else ():
        used = e.alias or aliases.get(e.source) or next(iter(aliases.values()))
        by_name.setdefault(spellings[core(used)], []).append(e._replace(alias=used))
    for name, pieces in by_name.items():
        home = pointers.get(name) or draft.pages.new(name, page.stored.type)
        home.touch().state.pop("merged", None)
        move_evidence(draft, page, pieces, home)


def _other_files(archive: Archive, draft: Draft, changes: ChangeSet, target: Target) -> dict[str, bytes | None]:
    """What goes from the journals, from exports, and from the pages and lines that people have taken elsewhere."""
    history, layout, writes = archive.history, draft.layout, dict[str, bytes | None]()
    managed = {row.path for row in draft.vault.catalog.pages() if row.managed and row.readable}
    for path in sorted(path for path in history.on_disk if not path.startswith(archive.other_wikis)):
        data = changes.writes[path] if path in changes.writes else history.read(Version(path))
        is_planned = path in managed or layout.is_ledger(path) or layout.scope_of(path) != layout.scope
        if target.takes(path):
            writes[path] = None
        elif data and not kinds.is_in_raw(path) and (target.is_scope or not is_planned):
            writes |= _scrubbed(path, data, target)
    return writes | _pending_edits(archive, draft, target, writes.keys() | changes.writes.keys())


def _scrubbed(path: str, data: bytes, target: Target) -> dict[str, bytes | None]:
    """The write that takes the target out of a file, if one is needed."""
    old = decode(data)
    new = scrub(path, old, target, is_kept=True)
    if new == old:
        return {}
    return {path: encode(new) if new is not None and _has_text(new, old) else None}


def _pending_edits(archive: Archive, draft: Draft, target: Target, written: set[str]) -> dict[str, bytes | None]:
    """The latest commit must be clean too, so a person's pending deletion or edit is committed."""
    history, writes = archive.history, dict[str, bytes | None]()
    pending = draft.vault.git.dirty(".").keys() - written
    for version in (version for version in history.latest if version.path in pending):
        if cleaned(archive, version, target, target.phrases) != history.read(version):
            writes[version.path] = draft.vault.read(version.path)
    return writes


def _has_text(new: str, old: str) -> bool:
    """A page of ours of which only headings are left has none."""
    return not kinds.is_page(old) or bool(re.sub(r"(?m)^#.*|^<!--.*", "", split_front(new)[1]).strip())
