"""The claims and pages of the wiki that lie nearest to some new claims, so that no prompt grows with the wiki."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import chain, zip_longest

from wikimem._core.errors import InvalidFile
from wikimem._core.markup import visible
from wikimem._core.values import LIVE, Belief, Source
from wikimem._search.likeness import Likeness
from wikimem._search.searcher import Searcher
from wikimem._search.selection import Filters
from wikimem._stages.protocols import KnownClaim, PageSummary
from wikimem._store.draft import Draft, PageDraft
from wikimem._store.pages.bullets import shortened

# A wiki with no more claims than this is looked at whole. In a larger one, search picks the pages.
_SMALL_WIKI, _SEARCHES, _HITS, _SEARCHED_PAGES = 800, 40, 5, 40
_EMBEDDED, _PAGES_SHOWN, _OPENING_LENGTH = 800, 60, 160
_LATEST_SOURCES, _OF_THE_SERIES, _KEYS_A_CLAIM = 200, 6, 12


def known(page: PageDraft, claim: Belief) -> KnownClaim:
    keys = tuple(e.key for e in claim.evidence)
    subject = claim.subject if claim.wording.subject else page.subject
    return KnownClaim(
        subject, claim.wording, claim.evidence[-1].date, keys[:1] + keys[1:][-_KEYS_A_CLAIM:], claim.valid_to
    )


class Neighbourhood:
    """The pages that may bear on some texts, as a draft has them."""

    def __init__(
        self,
        draft: Draft,
        finder: "Finder",
        texts: Sequence[str],
        subjects: Iterable[str],
        source: Source | None = None,
    ) -> None:
        self._draft, self._likeness, self._texts = draft, finder.likeness, texts
        self._series = _fed_by_series(draft, source) if source else set()
        named = (home.path for subject in subjects for home in draft.pages.directory.homes(subject))
        planned = (path for path, page in draft.pages.loaded.items() if page.touched)
        self._pages: list[PageDraft] = []
        for path in sorted({*self._series, *named, *planned, *finder.pages(draft, texts)}):
            with suppress(InvalidFile):
                self._pages += [page] if (page := draft.pages.get(path)).evidence else []

    def claims(
        self, count: int, day: str, wanted: Callable[[PageDraft, Belief], bool], unfiled: Sequence[KnownClaim] = ()
    ) -> list[KnownClaim]:
        """Those that were live on `day` or since, and then what they replaced: a retraction may bring that back."""
        found: dict[tuple[str, str], KnownClaim] = {}
        replaced: dict[str, list[KnownClaim]] = {}
        for page in self._pages:
            for claim in (
                c for c in self._draft.pages.beliefs(page).claims if c.status != "rejected" and wanted(page, c)
            ):
                entry, words = known(page, claim), (claim.wording.text, claim.evidence[0].source)
                if claim.status != "superseded" or claim.valid_to[:10] > day:
                    # A claim that replaced others on several pages stands on each of them.
                    found[words] = entry._replace(keys=(*found[words].keys, *entry.keys)) if words in found else entry
                elif claim.valid_to > claim.valid_from:
                    replaced.setdefault(claim.superseded_by, []).append(entry)
        nearest = self._nearest([*found.values(), *unfiled], count)
        earlier = [old._replace(closest=claim.closest) for claim in nearest for old in _history(claim, replaced)]
        return sorted(
            [*nearest, *earlier[: count // 4]],
            key=lambda claim: (claim.page, claim.date, claim.wording.start_line, claim.keys),
        )

    def _nearest(self, claims: list[KnownClaim], count: int) -> list[KnownClaim]:
        """The texts take turns, so that each gets the claims that are nearest to it."""
        if len(claims) > _EMBEDDED:
            rough = self._likeness.by_words(self._texts, list(map(_worded, claims)))
            claims = [claims[i] for i in sorted(range(len(claims)), key=lambda i: -max(rough[i]))[:_EMBEDDED]]
        scores = self._likeness.of(self._texts, list(map(_worded, claims)))
        orders = [sorted(range(len(claims)), key=lambda i: -scores[i][at]) for at in range(len(self._texts))]  # noqa: B023
        rounds = (
            sorted(filter(lambda i: i is not None, turn), key=lambda i: -max(scores[i]))
            for turn in zip_longest(*orders)
        )
        chosen = list(dict.fromkeys(chain.from_iterable(rounds)))[:count]
        return [claims[i]._replace(closest=scores[i].index(max(scores[i]))) for i in chosen]

    def latest(
        self, pages: int, each: int, leaving_out: str, wanted: Callable[[PageDraft, Belief], bool]
    ) -> list[KnownClaim]:
        """The newest claims of the nearest pages, which say how those things stand."""
        titles, found = {page.title for page in self.pages(pages, leaving_out)}, []
        for page in (page for page in self._pages if page.title in titles):
            claims = (claim for claim in self._draft.pages.beliefs(page).claims if wanted(page, claim))
            found += [known(page, claim) for claim in sorted(claims, key=lambda claim: claim.valid_from)[-each:]]
        return found

    def pages(self, count: int = _PAGES_SHOWN, leaving_out: str = "") -> list[PageSummary]:
        """The nearest first."""
        summaries = [
            PageSummary(page.title, page.stored.type, _opening(self._draft, page), page.path in self._series)
            for page in self._pages
            if not {"source", "part_of"} & page.state.keys() and page.path != leaving_out
        ]
        scores = self._likeness.of(self._texts, [f"{page.title}: {page.opening}" for page in summaries])
        order = sorted(range(len(summaries)), key=lambda i: -max(scores[i], default=0) - 0.1 * summaries[i].same_series)
        return [summaries[i] for i in order[:count]]


class Finder:
    """It lasts for one run."""

    def __init__(self, searcher: Searcher, embeds: bool) -> None:
        self._searcher, self.likeness = searcher, Likeness(searcher.embedder if embeds else None)

    def pages(self, draft: Draft, texts: Sequence[str]) -> list[str]:
        """The committed pages that search finds for the texts."""
        vault = draft.vault
        rows = [row for row in vault.catalog.pages() if row.claims]
        if sum(row.claims for row in rows) <= _SMALL_WIKI:
            return [row.path for row in rows]
        step = -(-len(texts) // _SEARCHES) or 1
        found = [self._pages_of(draft, " ".join(texts[at : at + step])) for at in range(0, len(texts), step)]
        return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*found)))))[:_SEARCHED_PAGES]

    def _pages_of(self, draft: Draft, query: str) -> list[str]:
        paths, vault = [], draft.vault
        for match in self._searcher.search(query, _HITS, "hybrid", Filters()):
            source = vault.sources.at(match.unit.file)
            paths += vault.catalog.paths("cites", source.id)[:3] if source else [match.unit.file]
        return [path for path in paths if vault.layout.is_page(path)]


def _worded(claim: KnownClaim) -> str:
    return f"{claim.page}: {claim.wording.text}"


def _history(claim: KnownClaim, replaced: dict[str, list[KnownClaim]]) -> list[KnownClaim]:
    before = replaced.get(claim.wording.claim, [])
    return [*before, *(older for old in before for older in replaced.get(old.wording.claim, ()))]


def _opening(draft: Draft, page: PageDraft) -> str:
    written = (visible(block.body) for block in page.stored.blocks if block.kind == "sentence")
    said = (claim.wording.text for claim in draft.pages.beliefs(page).claims if claim.status in LIVE)
    return shortened(next(chain(written, said), ""), _OPENING_LENGTH)


def _fed_by_series(draft: Draft, source: Source) -> set[str]:
    """Documents are of one series if they share a folder, and a title but for its numbers."""

    def series(member: Source) -> tuple[str, str]:
        return posixpath.dirname(member.path), re.sub(r"[\W\d]+", "", member.title.casefold())

    latest = [*reversed(draft.sources.changed.values()), *draft.vault.catalog.latest_sources(_LATEST_SOURCES)]
    members = [other for other in latest if other.id != source.id and other.fed and series(other) == series(source)]
    return {page.path for member in members[:_OF_THE_SERIES] for page in draft.pages.having("cites", member.id)}
