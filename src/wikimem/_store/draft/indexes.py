"""The catalogue of pages: one index for a small wiki, and one a folder for a large one."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping

from wikimem._core.markup import escape, link
from wikimem._store.draft.draft import Draft
from wikimem._store.pages import journals
from wikimem._store.pages.page import decode, parse_page


def indexes(draft: Draft, writes: Mapping[str, bytes | None]) -> Iterator[tuple[str, str]]:
    """The path and the new text of each index that the writes may change."""
    layout, rows = draft.layout, draft.vault.catalog.rows("SELECT path, title, managed FROM pages")
    titles: dict[str, str] = {path: title for path, title, _ in rows}
    changed = _apply(draft, writes, titles)
    # A folder of people's pages alone gets no file of ours.
    ours = changed | {path.rpartition("/")[0] for path, _, managed in rows if managed}
    folders: dict[str, list[str]] = defaultdict(list)
    for path in titles:
        folders[path.rpartition("/")[0]].append(path)

    def entries(index: str, folder: str) -> list[str]:
        paths = sorted(folders[folder], key=lambda path: (titles[path].casefold(), path))
        return [journals.index_entry(index, path, titles[path]) for path in paths]

    def written(index: str, lines: list[str]) -> tuple[str, str]:
        old = decode(draft.vault.read(index) or b"")
        return index, journals.write_index(old, index, lines, root=index == layout.index)

    root: list[str] = []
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


def _apply(draft: Draft, writes: Mapping[str, bytes | None], titles: dict[str, str]) -> set[str]:
    """Brings the titles up to date, and returns the folders whose list of pages changes."""
    changed = set()
    for path, data in writes.items():
        if not draft.layout.is_page(path):
            continue
        sheet = draft.sheets.get(path)
        if data is None:
            titles.pop(path, None)
        elif sheet:
            titles[path] = sheet.title
        elif not journals.is_journal(path, decode(data)):
            titles[path] = parse_page(path, decode(data)).title
        was_at = sheet.book.get("at", "") if sheet else path
        retitled = sheet and sheet.title != sheet.book.get("subject", sheet.title)
        if data is None or was_at != path or retitled:
            changed |= {posixpath.dirname(path), posixpath.dirname(was_at or path)}
    return changed
