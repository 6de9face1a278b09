"""Writing the views to a folder."""

import json
from collections.abc import Iterator
from pathlib import Path

from wikimem._core.errors import UsageError
from wikimem._core.markup import visible
from wikimem._core.values import LIVE
from wikimem._jobs.site import graph, home, reading
from wikimem._jobs.site.site import Site
from wikimem._jobs.site.urls import ASSETS, Urls, Visit
from wikimem._search.searcher import Searcher
from wikimem._store import files

# Lists what an export wrote, so that the next one removes a page that has gone and nothing else.
MANIFEST = ".wikimem-site"
# A script, since a page that is opened from disk may not fetch a file.
_INDEX = "search-index.js"
_COPIED = ("style.css", "viewer.js", "offline-search.js")
SITE_FILES = (_INDEX, *_COPIED)


def _at(view: str) -> Visit:
    return Visit(Urls(view, static=True))


def _pages(site: Site) -> list[str]:
    return [path for vault in site.vaults for path in vault.pages.readable()]


def _sources(site: Site) -> list[str]:
    paths = [vault.layout.decisions for vault in site.vaults]
    for source in (source for vault in site.vaults for source in vault.sources.all()):
        paths += [path for v in (*source.earlier, source.version) for path in (source.path_of(v), source.text_of(v))]
    return list(filter(site.text_file, dict.fromkeys(paths)))


def _views(site: Site) -> Iterator[tuple[str, str]]:
    yield "", home.home(site, _at(""))
    yield "graph", graph.graph(site, _at("graph"))
    yield "search", site.render("search", _at("search"), "Search", q="", found=None)
    for path in _pages(site):
        yield f"page/{path}", reading.page(site, _at(f"page/{path}"), path)
        if facts := site.standing(path, "").facts:
            yield from ((f"claim/{id}", reading.claim(site, _at("claim/"), id)) for id in facts)
            yield f"timeline/{path}", reading.timeline(site, _at(f"timeline/{path}"), path)
    for path in _sources(site):
        yield f"source/{path}", reading.source(site, _at(f"source/{path}"), path)


def _index(site: Site) -> Iterator[tuple[str, str, str, str]]:
    """The kind, address, title and text of each page, live claim and note. Sources are found through their claims."""
    url = _at("").url
    for path in _pages(site):
        standing, title = site.standing(path, ""), site.title(path)
        yield "page", url(f"page/{path}"), title, " ".join([*standing.page.aliases, home.opening(site, path)])
        claims = (fact.claim for fact in standing.facts.values() if fact.claim.status in LIVE)
        yield from (("claim", url(f"claim/{claim.id}"), title, claim.text) for claim in claims)
        notes = (visible(line) for _, line in standing.page.notes())
        yield from (("note", url(f"page/{path}"), title, text) for text in notes if text)


def write_site(searcher: Searcher, folder: Path) -> Path:
    """Returns the path of its first page."""
    earlier = files.read(folder / MANIFEST)
    if earlier is None and folder.exists() and any(not file.name.startswith(".") for file in folder.iterdir()):
        raise UsageError(f"{folder} has other files in it.", hint="Name a new or an empty folder.")
    files.write(folder / MANIFEST, earlier or b"")
    for name in _COPIED:
        files.write(folder / name, (ASSETS / name).read_bytes())
    site, written = Site(searcher), set()
    for view, html in _views(site):
        written.add(name := Urls.file_of(view))
        files.write(folder / name, html.encode("utf-8", "replace"))
    index = json.dumps(list(_index(site)), ensure_ascii=False)
    files.write(folder / _INDEX, f"window.searchIndex = {index};\n".encode("utf-8", "replace"))
    for name in set((earlier or b"").decode().splitlines()) - written:
        if name.endswith(".html") and (folder / name).resolve().is_relative_to(folder):
            files.write(folder / name, None)
    files.write(folder / MANIFEST, "\n".join(sorted(written)).encode())
    return folder / Urls.file_of("")
