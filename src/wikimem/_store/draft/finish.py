"""From a draft to its change set: the pages, the pages that depend on them, the index, the log and the decisions."""

from collections.abc import Iterable
from functools import cache

from wikimem._core import config
from wikimem._core.succession import succession
from wikimem._core.text.decoding import decoded
from wikimem._core.values import PERSON, ChangeSet
from wikimem._store import files
from wikimem._store.draft.draft import Draft
from wikimem._store.draft.indexes import indexes
from wikimem._store.draft.page_draft import PageDraft
from wikimem._store.draft.render import is_spent, render
from wikimem._store.draft.splitting import split_long_pages
from wikimem._store.pages import journals
from wikimem._store.pages.ledger import Row, read_ledger, write_ledger
from wikimem._store.pages.links import Link, links_of
from wikimem._store.pages.page import decode, encode
from wikimem._store.pages.parsing import parse_page
from wikimem._store.pages.record import write_record

_LEDGER_ATTRIBUTES = b"* merge=wikimem linguist-generated=true\n"


class _Writes:
    """The files that a draft changes, with the hash that each was planned against."""

    def __init__(self, draft: Draft) -> None:
        self._read = draft.vault.read
        self.data = dict(draft.files)
        self.expected = {path: files.hash_of(self._read(path)) for path in self.data}

    def text(self, path: str) -> str:
        return decode((self.data[path] if path in self.data else self._read(path)) or b"")

    def put(self, path: str, text: str | None) -> None:
        old, new = self._read(path), None if text is None else encode(text)
        if path in self.data or files.hash_of(old) != files.hash_of(new):
            self.data[path], self.expected[path] = new, files.hash_of(old)


def finish(draft: Draft, operation: str, summary: str) -> ChangeSet:
    _spread(draft)
    writes, done = _Writes(draft), dict[str, PageDraft]()
    # Rendering may load a page with a pending edit, which then has to be written too.
    while waiting := [page for path, page in draft.pages.loaded.items() if page.touched and path not in done]:
        for page in waiting:
            done[page.path] = page
            if page.stored.managed and page.path not in draft.files:
                _write_page(draft, page, writes)
    _write_ledgers(draft, [page for page in done.values() if page.stored.managed], writes)
    if writes.data or draft.journal.decisions or draft.reindex:
        for path, text in _journals(draft, writes).items():
            writes.put(path, text)
    return ChangeSet(
        operation, summary, writes.data, writes.expected, tuple(draft.journal.trailers), tuple(draft.include)
    )


def _write_page(draft: Draft, page: PageDraft, writes: _Writes) -> None:
    text, record = (None, None) if is_spent(draft, page) else render(draft, page)
    if (text != page.stored.text or page.hash is None) and (text is not None or page.hash):
        writes.data[page.path], writes.expected[page.path] = None if text is None else encode(text), page.hash
    writes.put(draft.layout.record_of(page.path), write_record(record) if record else None)
    if page.stored.moved_from and not (draft.vault.root / page.stored.moved_from).exists():
        writes.put(draft.layout.record_of(page.stored.moved_from), None)


def _write_ledgers(draft: Draft, pages: Iterable[PageDraft], writes: _Writes) -> None:
    """Only a source whose rows have changed has its file written."""
    rows: dict[str, dict[str, Row | None]] = {id: {} for id in draft.sources.changed}
    for page in pages:
        now = {e.key: e for claim in draft.pages.beliefs(page).claims for e in claim.evidence}
        for key, (_, old) in page.stored.filed.items():
            if key not in page.evidence:
                rows.setdefault(old.source, {}).setdefault(key, None)
        for key, e in page.evidence.items():
            e = e._replace(claim=now[key].claim)
            if page.stored.filed.get(key) != (page.path, e):
                rows.setdefault(e.source, {})[key] = Row(page.path.removeprefix(draft.layout.pages), e)
    for id, changed in rows.items():
        path = draft.layout.ledger_of(id)
        ledger = read_ledger(path, writes.text(path))
        ledger.rows = {key: row for key, row in (ledger.rows | changed).items() if row}
        ledger.source = None if id == PERSON else draft.sources.get(id)
        writes.put(path, write_ledger(ledger) if ledger.rows else None)
    if any(data and draft.layout.is_ledger(path) for path, data in writes.data.items()):
        if not writes.text(attributes := f"{draft.layout.ledger}.gitattributes"):
            writes.put(attributes, decode(_LEDGER_ATTRIBUTES))
        if draft.vault.config.format < config.FORMAT:
            settings = decoded(encode(writes.text(config.FILE)))
            writes.put(config.FILE, config.with_setting(settings, "format", config.FORMAT))


def planned_links(draft: Draft) -> dict[str, list[Link] | None]:
    """The links that the changed pages will have, or None for a page that will go."""
    _spread(draft)
    changed = [p for p in draft.pages.loaded.values() if p.touched and p.stored.managed and "source" not in p.state]
    return {
        page.path: None
        if is_spent(draft, page)
        else list(links_of(parse_page(page.path, render(draft, page).text), draft.layout.folder))
        for page in changed
    }


def touch_successions(draft: Draft) -> None:
    """Marks the pages of the documents that a changed source supersedes or is superseded by."""
    for source in list(draft.sources.changed.values()):
        for version in filter(None, (source._replace(state="compiled"), draft.vault.sources.known(source.id))):
            related = succession(version, draft.sources.having)
            for other, _ in (*related.successors, *related.predecessors):
                for page in (draft.pages.get(other.page), *draft.pages.having("cites", other.id)):
                    page.touch()


def _spread(draft: Draft) -> None:
    """Splits the pages that have grown too long, and marks the others whose links, prose or notices are affected."""
    touch_successions(draft)
    split_long_pages(draft)
    pages, affected = draft.pages, list[PageDraft]()
    for page in [page for page in pages.loaded.values() if page.touched]:
        if is_spent(draft, page):
            pages.directory.forget(pages.home_of(page))
            for linking in pages.having("link", page.path):
                linking.dead_links.add(page.path)
                affected.append(linking)
        elif page.hash is None and "subject" in page.state:
            affected += pages.having("mentions", draft.schema.key(page.title))
        if page.stored.evidence:
            unchanged = {c.id for c in pages.beliefs(page).claims if c.status == "current" and not c.doubts}
            unchanged -= {
                e.claim for e in page.stored.evidence if page.evidence.get(e.key, e._replace(until="?")).until
            }
            for id in {e.claim for e in page.stored.evidence} - unchanged:
                affected += pages.having("rests", id)
    for page in affected:
        page.touched = True


def _journals(draft: Draft, writes: _Writes) -> dict[str, str]:
    old, layout, new = cache(writes.text), draft.layout, dict[str, str]()

    def is_ours(path: str) -> bool:
        return not old(path) or journals.is_journal(path, old(path))

    if draft.journal.decisions:
        new[layout.decisions] = journals.append_decisions(old(layout.decisions), draft.journal.decisions)
    if draft.journal.log and is_ours(layout.log):
        new[layout.log] = journals.add_to_log(old(layout.log), draft.now[:10], draft.journal.log)
    log = new.get(layout.log, old(layout.log)) if is_ours(layout.log) else ""
    return new | {path: text for path, text in indexes(draft, writes.data, log) if is_ours(path)}
