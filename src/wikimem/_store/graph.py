"""The links between pages, with wikilinks resolved as Obsidian and Foam resolve them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from wikimem._core.gravity import Graph
from wikimem._core.markup import resolve
from wikimem._store.pages.links import Link
from wikimem._store.vault import Vault


class Wikilinks:
    def __init__(self, vault: Vault, paths: Iterable[str]) -> None:
        self._vault = vault
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in sorted(paths, key=lambda path: (path.count("/"), path)):
            self._by_name[path.rpartition("/")[2].casefold().removesuffix(".md")].append(path)

    def by_path(self, page: str, name: str) -> str:
        """The file whose path ends in the name, or ""."""
        wanted = (resolve(page, name) if name.startswith(".") else name.strip("/")).casefold().removesuffix(".md")
        found = self._by_name.get(wanted.rpartition("/")[2], ())
        return next((path for path in found if f"/{path.casefold().removesuffix('.md')}".endswith(f"/{wanted}")), "")

    def target(self, page: str, name: str) -> str:
        """By its path, or else by its title or an alias."""
        named = (row.path for row in self._vault.catalog.names("key", self._vault.schema.key(name)) if not row.parked)
        return self.by_path(page, name) or next(named, "")


def link_graph(vault: Vault, planned: Mapping[str, Iterable[Link] | None] | None = None) -> Graph:
    """`planned` gives the links of pages that are about to be written, or None for those about to go."""
    planned = planned or {}
    paths = {*(row.path for row in vault.catalog.pages()), *planned}
    links: dict[str, set[str]] = {
        path: set() for path in paths if vault.layout.is_article(path) and planned.get(path, ()) is not None
    }
    wikilinks = Wikilinks(vault, paths)
    stored = [(kind == "wikilink", *edge) for kind in ("link", "wikilink") for edge in vault.catalog.edges(kind)]
    new = [(link.wikilink, link.target, path) for path, own in planned.items() for link in own or ()]
    for wikilink, name, path in [*(row for row in stored if row[2] not in planned), *new]:
        if path in links:
            links[path].add(wikilinks.target(path, name) if wikilink else name if name in paths else f"{name}.md")
    # That a page was split says nothing of how much rests on it.
    for whole, part in vault.catalog.edges("part_of"):
        links.get(part, set()).discard(wikilinks.target(part, whole))
    return Graph(links)
