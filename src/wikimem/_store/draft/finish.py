"""From a draft to its change set: the pages, the pages that depend on them, the index, the log and the decisions."""

from functools import cache

from wikimem._core.values import ChangeSet
from wikimem._store import files
from wikimem._store.draft.draft import Draft
from wikimem._store.draft.indexes import indexes
from wikimem._store.draft.render import is_spent, render
from wikimem._store.draft.sheet import Sheet
from wikimem._store.pages import journals
from wikimem._store.pages.links import Link, links_of
from wikimem._store.pages.page import decode, encode, parse_page


def finish(draft: Draft, operation: str, summary: str) -> ChangeSet:
    _spread(draft)
    writes = dict(draft.files)
    expected = {path: files.hash_of(draft.vault.read(path)) for path in writes}
    done: set[str] = set()
    # Rendering may load a page with a pending edit, which then has to be written too.
    while waiting := [sheet for path, sheet in draft.sheets.items() if sheet.touched and path not in done]:
        for sheet in waiting:
            done.add(sheet.path)
            if not sheet.page.managed or sheet.path in draft.files:
                continue
            text = None if is_spent(sheet) else render(draft, sheet)
            if text != sheet.page.text or sheet.hash is None:
                writes[sheet.path], expected[sheet.path] = None if text is None else encode(text), sheet.hash
    if writes or draft.decisions or draft.reindex:
        for path, (old, new) in _journals(draft, writes).items():
            if new != old:
                writes[path], expected[path] = (
                    encode(new),
                    files.hash_of(encode(old)) if (draft.vault.root / path).exists() else None,
                )
    return ChangeSet(operation, summary, writes, expected, tuple(draft.trailers), tuple(draft.include))


def planned_links(draft: Draft) -> dict[str, list[Link] | None]:
    """The links that the changed pages will have, or None for a page that will go."""
    _spread(draft)
    changed = [
        sheet for sheet in draft.sheets.values() if sheet.touched and sheet.page.managed and "source" not in sheet.book
    ]
    return {
        s.path: None if is_spent(s) else list(links_of(parse_page(s.path, render(draft, s)), draft.layout.folder))
        for s in changed
    }


def _spread(draft: Draft) -> None:
    """Marks the other pages whose links, prose or notices the changes affect."""
    for source in list(draft.sources.values()):
        was = draft.vault.known_source(source.id)
        alive = source._replace(state="compiled")
        for version in filter(None, (alive, was)):
            draft.successions.pop(source.id, None)
            related = draft.succession(version)
            for other, _ in (*related.successors, *related.predecessors):
                for sheet in (draft.sheet(other.page), *draft.having("cites", other.id)):
                    sheet.touch()
        draft.successions.pop(source.id, None)
    affected: list[Sheet] = []
    for sheet in [sheet for sheet in draft.sheets.values() if sheet.touched]:
        if is_spent(sheet):
            draft.directory.forget(draft.home_of(sheet))
            for linking in draft.having("link", sheet.path):
                linking.dead_links.add(sheet.path)
                affected.append(linking)
        elif sheet.hash is None and "subject" in sheet.book:
            affected += draft.having("mentions", draft.schema.key(sheet.title))
        if sheet.hash is not None:
            current = {claim.id for claim in draft.beliefs(sheet).claims if claim.status == "current"}
            for id in {e.claim for e in sheet.page.evidence} - current:
                affected += draft.having("rests", id)
    for sheet in affected:
        sheet.touched = True


def _journals(draft: Draft, writes: dict[str, bytes | None]) -> dict[str, tuple[str, str]]:
    """The old and the new text of each."""

    @cache
    def old(path: str) -> str:
        return decode(draft.vault.read(path) or b"")

    def ours(path: str) -> bool:
        return not old(path) or journals.is_journal(path, old(path))

    new = {}
    if draft.decisions:
        new[draft.layout.decisions] = journals.append_decisions(old(draft.layout.decisions), draft.decisions)
    if draft.log and ours(draft.layout.log):
        new[draft.layout.log] = journals.add_to_log(old(draft.layout.log), draft.now[:10], draft.log)
    new |= {path: text for path, text in indexes(draft, writes) if ours(path)}
    return {path: (old(path), text) for path, text in new.items()}
