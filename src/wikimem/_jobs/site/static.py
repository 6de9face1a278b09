"""Writing the views to a folder."""

from collections.abc import Iterator
from pathlib import Path

from wikimem._core.errors import UsageError
from wikimem._jobs.site.urls import Urls
from wikimem._jobs.site.views import FILES, Site
from wikimem._search.searcher import Searcher
from wikimem._store import files

# Lists what an export wrote, so that the next one removes a page that has gone and nothing else.
MANIFEST = ".wikimem-site"


def _at(view: str) -> Urls:
    return Urls(view, static=True)


def _views(site: Site) -> Iterator[tuple[str, str]]:
    yield "", site.home(_at(""))
    yield "graph", site.link_graph(_at("graph"))
    for path in site.readable:
        yield f"page/{path}", site.page(_at(f"page/{path}"), path)
        claims = site.claims(_at("claim/"), path)
        yield from ((f"claim/{id}", html) for id, html in claims.items())
        if claims:
            yield f"timeline/{path}", site.timeline(_at(f"timeline/{path}"), path)
    for path in site.texts:
        yield f"source/{path}", site.source(_at(f"source/{path}"), path)


def write_site(searcher: Searcher, folder: Path) -> Path:
    """Returns the path of its first page."""
    earlier = files.read(folder / MANIFEST)
    if earlier is None and folder.exists() and any(not file.name.startswith(".") for file in folder.iterdir()):
        raise UsageError(f"{folder} has other files in it.", hint="Name a new or an empty folder.")
    files.write(folder / MANIFEST, earlier or b"")
    files.write(folder / "style.css", (FILES / "style.css").read_bytes())
    written = set()
    for view, html in _views(Site(searcher.update())):
        written.add(name := Urls.file_of(view))
        files.write(folder / name, html.encode("utf-8", "replace"))
    for name in set((earlier or b"").decode().splitlines()) - written:
        if name.endswith(".html") and (folder / name).resolve().is_relative_to(folder):
            files.write(folder / name, None)
    files.write(folder / MANIFEST, "\n".join(sorted(written)).encode())
    return folder / Urls.file_of("")
