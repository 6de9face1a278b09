"""What needs a person: disputes, unsure pairs and proposed merges."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from wikimem._core.markup import link
from wikimem._core.text.names import likeness
from wikimem._core.text.words import content, words
from wikimem._core.values import Belief, digest
from wikimem._jobs.review.merging import merge_pages
from wikimem._store.census import census
from wikimem._store.draft import Draft, Sheet
from wikimem._store.draft.directory import Home

_ALIKE = 0.75
# A word that this many titles share says nothing about two of them.
_COMMON = 40


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    kind: str
    pages: tuple[str, ...]
    claims: tuple[Belief, ...] = ()  # the one that `accept` favours comes first


def items(draft: Draft) -> Iterator[Item]:
    paths = {path for path, counts in census(draft.vault).items() if counts["disputed"] or counts["unsure"]}
    for path in sorted(paths.union(draft.vault.catalog.column("SELECT path FROM pages WHERE edited"))):
        loaded = path in draft.sheets
        yield from page_items(draft, draft.sheet(path))
        if not loaded and not draft.sheets[path].touched:
            del draft.sheets[path]
    yield from merge_items(draft)


def page_items(draft: Draft, sheet: Sheet) -> Iterator[Item]:
    beliefs = draft.beliefs(sheet)
    claims = {claim.id: claim for claim in beliefs.claims}
    for claim in beliefs.claims:
        if claim.status == "disputed":
            yield Item(claim.id, "dispute", (sheet.path,), (claim, *(claims[id] for id in claim.rivals)))
    for earlier, later in beliefs.unsure:
        yield Item(digest(earlier.id, later.id), "unsure", (sheet.path,), (later, earlier))


def merge_items(draft: Draft) -> Iterator[Item]:
    """Similar names only ever propose a merge."""
    groups: dict[str, list[Home]] = defaultdict(list)
    for home in draft.directory.pages():
        if home.type not in ("decision", "episode"):
            initials = "".join(word[0] for word in words(home.title) if content(word))
            for mark in {*content(home.title), "".join(words(home.title)), initials if len(initials) > 1 else ""} - {
                ""
            }:
                groups[mark].append(home)
    declined = draft.held("decline", "undo")
    pairs = {
        tuple(sorted(pair, key=lambda h: (len(h.title), h.path)))
        for homes in groups.values()
        if len(homes) <= _COMMON
        for pair in combinations(homes, 2)
    }
    for short, full in sorted(pairs, key=lambda pair: (pair[0].path, pair[1].path)):
        first_name = full.type == "person" and words(full.title)[:1] == words(short.title)
        if (first_name or likeness(short.title, full.title) >= _ALIKE) and merge_key(
            short.title, full.title
        ) not in declined:
            yield Item(merge_key(short.title, full.title).removeprefix("merge:"), "merge", (short.path, full.path))


def merge_key(first: str, second: str) -> str:
    return f"merge:{digest(*sorted((first, second)))}"


def decide(draft: Draft, item: Item, *, accept: bool) -> None:
    sheet = draft.sheet(item.pages[0])
    where = link(sheet.title, draft.layout.decisions, sheet.path)
    if item.kind == "merge":
        other = draft.sheet(item.pages[1])
        if accept:
            merge_pages(draft, sheet, other)
        else:
            draft.decide(
                "decline",
                (f"merge:{item.id}",),
                f"{where} and {link(other.title, draft.layout.decisions, other.path)} stay apart",
            )
        return
    favoured, *others = item.claims
    pieces = [sheet.evidence[e.key] for e in favoured.evidence]
    keys = tuple(e.key for e in pieces)
    theirs = tuple(claim.evidence[0].key for claim in others)
    if item.kind == "dispute" and not accept:
        sheet.put(*(e._replace(rejected=draft.now, accepted="") for e in pieces))
        draft.decide("reject", keys, f"claim {favoured.id} on {where}")
    elif not accept:
        sheet.put(pieces[0]._replace(beside=(*pieces[0].beside, *theirs)))
        draft.decide("keep", keys + theirs, f"claims {favoured.id} and {others[0].id} on {where} both hold")
    else:
        # A rival with a later date would take the place back, so it is rejected outright.
        later = [sheet.evidence[e.key] for claim in others for e in claim.evidence if e.date > pieces[-1].date]
        sheet.put(*(e._replace(rejected=draft.now) for e in later))
        sheet.put(pieces[-1]._replace(accepted=draft.now, replaces=(*pieces[-1].replaces, *theirs)))
        draft.decide("accept", keys + theirs, f"claim {favoured.id} on {where}, over {', '.join(c.id for c in others)}")
