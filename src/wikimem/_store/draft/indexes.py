"""The front page, and the catalogue of pages on it. In a large wiki each folder has an index of its own."""

import heapq
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping

from wikimem._core.markup import escape, link
from wikimem._core.text.sentences import sentences
from wikimem._core.text.words import in_words, plural
from wikimem._store.catalog import PageRow
from wikimem._store.draft.draft import Draft
from wikimem._store.pages import journals
from wikimem._store.pages.links import link_path, link_targets
from wikimem._store.pages.page import decode
from wikimem._store.pages.parsing import parse_page

_MAIN_TOPICS, _LATEST_CHANGES = 8, 5


def indexes(draft: Draft, writes: Mapping[str, bytes | None], log: str) -> Iterator[tuple[str, str]]:
    """The path and the new text of each index that the writes may change."""
    layout, rows = draft.layout, draft.vault.catalog.pages()
    titles: dict[str, str] = {row.path: row.title for row in rows}
    changed = _apply(draft, writes, titles)
    # A folder of people's pages alone gets no file of ours.
    ours = changed | {row.path.rpartition("/")[0] for row in rows if row.managed}
    folders: dict[str, list[str]] = defaultdict(list)
    for path in titles:
        folders[path.rpartition("/")[0]].append(path)

    def entries(index: str, folder: str) -> list[str]:
        paths = sorted(folders[folder], key=lambda path: (titles[path].casefold(), path))
        return [journals.index_entry(index, path, titles[path]) for path in paths]

    def written(index: str, lines: list[str]) -> tuple[str, str]:
        old = decode(draft.vault.read(index) or b"")
        return index, journals.write_index(old, index, lines, root=index == layout.index)

    root = _front_page(draft, rows, titles, log)
    for folder in sorted(folders, key=lambda name: (f"{name}/" == layout.sources, name)):
        below, own = f"{folder}/".removeprefix(layout.pages).strip("/"), f"{folder}/index.md"
        name, exists = below.capitalize() or "Pages", bool(below) and (draft.vault.root / own).exists()
        split = len(titles) > journals.FLAT_INDEX and bool(below) and folder in ours
        if split:
            root += ["", f"## {link(name, layout.index, own)}"]
        else:
            root += ["", f"## {escape(name)}", *entries(layout.index, folder)]
        if (split or exists) and (folder in changed or not exists or draft.reindex):
            yield written(own, ["", *entries(own, folder)])
    yield written(layout.index, root)


def _front_page(draft: Draft, rows: list[PageRow], titles: dict[str, str], log: str) -> list[str]:
    """What the wiki is about and what changed lately. It names pages, and quotes no claim."""
    layout = draft.layout
    weights = {row.path: (row.sources, row.claims) for row in rows if row.claims}
    for page in (page for page in draft.pages.loaded.values() if page.touched):
        weights[page.path] = (
            len({e.source for e in page.evidence.values()}),
            len({e.claim for e in page.evidence.values()}),
        )
    topics = [
        path for path, weight in weights.items() if weight[0] and path in titles and not path.startswith(layout.sources)
    ]
    main = heapq.nsmallest(_MAIN_TOPICS, topics, key=lambda path: (-weights[path][0], -weights[path][1], path))
    if not main:
        return []
    sources = sum(path.startswith(layout.sources) for path in titles)
    names = [link(titles[path], layout.index, path) for path in main]
    about = (
        f"It has {plural(len(topics), 'page')} from {plural(sources, 'source')}, above all on {in_words(names[:3])}."
    )
    purpose = escape(next(iter(sentences(draft.schema.guidance)), ""))
    lines = ["", f"{purpose} {about}".strip(), "", "## Main topics"]
    lines += [f"- {name}, from {plural(weights[path][0], 'source')}" for name, path in zip(names, main, strict=True)]

    def is_gone(target: str) -> bool:
        return layout.is_page(path := link_path(layout.index, target)) and path not in titles

    # An entry about a page that is gone is left out, since that page may have been erased.
    latest = [
        f"- {day}: {entry}"
        for day, entry in journals.latest_entries(log, _LATEST_CHANGES)
        if not any(map(is_gone, link_targets(entry)))
    ]
    return lines + (["", "## Changed lately", *latest] if latest else [])


def _apply(draft: Draft, writes: Mapping[str, bytes | None], titles: dict[str, str]) -> set[str]:
    """Brings the titles up to date, and returns the folders whose list of pages changes."""
    changed = set()
    for path, data in writes.items():
        if not draft.layout.is_page(path):
            continue
        page_draft = draft.pages.loaded.get(path)
        if data is None:
            titles.pop(path, None)
        elif page_draft:
            titles[path] = page_draft.title
        elif not journals.is_journal(path, decode(data)):
            titles[path] = parse_page(path, decode(data)).title
        was_at = page_draft.stored.moved_from or (path if page_draft.hash else "") if page_draft else path
        retitled = page_draft and page_draft.title != page_draft.state.get("subject", page_draft.title)
        if data is None or was_at != path or retitled:
            changed |= {posixpath.dirname(path), posixpath.dirname(was_at or path)}
    return changed
