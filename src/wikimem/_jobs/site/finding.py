"""Search results: pages by name first, then what the index finds, with the query's words marked."""

import re
from typing import NamedTuple

from markupsafe import Markup, escape

from wikimem._core.markup import visible, without_picture_paths
from wikimem._core.results import Hit
from wikimem._jobs.site.home import opening
from wikimem._jobs.site.site import Site
from wikimem._jobs.site.urls import Visit
from wikimem._search.index.keywords import terms
from wikimem._search.question import read_question
from wikimem._search.selection import Filters

_PAGES, _HITS, _SUGGESTED, _LOOSE = 5, 20, 6, 5
_SHOWN, _BEFORE = 300, 80  # characters of a hit, and of those before its first marked word
_WORD = re.compile(r"\w+[+#]*")


class Marker:
    def __init__(self, query: str, today: str) -> None:
        self._terms = set(read_question(query, today).terms)
        last = terms(query)[-1:]
        self._begun = tuple(term for term in last if term in self._terms)

    def _matches(self, word: str) -> bool:
        return any(term in self._terms or term.startswith(self._begun) for term in terms(word))

    def __call__(self, text: str) -> Markup:
        """A long text is cut to the part around its first match."""
        text = re.sub(r"(?:^|(?<= ))#{1,6} ", "", visible(without_picture_paths(text)))
        found = [word for word in _WORD.finditer(text) if self._matches(word[0])]
        late = found and len(text) > _SHOWN and found[0].start() > _BEFORE
        start = at = text.rfind(" ", 0, found[0].start() - _BEFORE) + 1 if late else 0
        html = Markup("… " if start else "")
        for word in (word for word in found if word.end() <= start + _SHOWN):
            html += escape(text[at : word.start()]) + Markup("<mark>{}</mark>").format(word[0])
            at = word.end()
        return html + text[at : start + _SHOWN] + ("…" if len(text) > start + _SHOWN else "")


class Found(NamedTuple):
    pages: list[tuple[str, str]]  # path and opening
    hits: list[Hit]
    loose: list[Hit]
    mark: Marker


def find(site: Site, query: str, as_of: str, *, typing: bool) -> Found:
    """While it is being typed, the last word may be unfinished, and only keywords count."""
    starts = site.vault.schema.key(query).split()[:10]
    named = [path for vault in site.vaults for path in vault.catalog.pages_named_with(starts, _PAGES)]
    limit, mode = (_SUGGESTED, "keyword") if typing else (_HITS, "hybrid")
    hits = [match.hit() for match in site.searcher.search(query, limit, mode, Filters(as_of), typing=typing)]
    return Found(
        [(path, opening(site, path, as_of)) for path in named[:_PAGES]],
        [hit for hit in hits if not hit.loose],
        [] if typing else [hit for hit in hits if hit.loose][:_LOOSE],
        Marker(query, site.vault.clock()),
    )


def search(site: Site, visit: Visit, query: str, found: Found) -> str:
    return site.render("search", visit, f"Search for {query}" if query else "Search", q=query, found=found)
