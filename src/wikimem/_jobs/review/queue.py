"""What needs a person: disputes, unsure pairs and proposed merges."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

from wikimem._core.errors import NotFound
from wikimem._core.markup import code_span, link
from wikimem._core.text.names import likeness
from wikimem._core.text.words import content, words
from wikimem._core.values import Belief, Evidence, digest
from wikimem._jobs.review.merging import merge_pages
from wikimem._store.census import census
from wikimem._store.draft import Draft, PageDraft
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


def items(draft: Draft) -> list[Item]:
    """The most important first: by kind, then by how many pages link to theirs, then the newest."""
    paths = {
        path for path, counts in census(draft.vault, unsettled=True).items() if counts["disputed"] or counts["unsure"]
    }
    found: list[Item] = []
    for path in sorted(paths.union(draft.vault.pages.edited())):
        loaded = path in draft.pages.loaded
        found += page_items(draft, draft.pages.get(path))
        if not loaded and not draft.pages.loaded[path].touched:
            del draft.pages.loaded[path]
    found.sort(key=lambda item: item.claims[0].valid_from, reverse=True)
    found.sort(key=lambda item: (item.kind != "dispute", -len(draft.vault.catalog.paths("link", item.pages[0]))))
    return [*found, *merge_items(draft)]


def find_item(draft: Draft, id: str) -> Item:
    """A dispute goes by the id of any of its sides."""
    if (found := draft.pages.claim(id)) and found[1].status == "disputed":
        return dispute_item(*found, {claim.id: claim for claim in draft.pages.beliefs(found[0]).claims})
    for item in (item for item in items(draft) if item.id == id):
        return item
    raise NotFound(f"Nothing with the id {id!r} is waiting for review.", hint="`wikimem review` lists the ids.")


def page_items(draft: Draft, page_draft: PageDraft) -> Iterator[Item]:
    """One item for each dispute, however many sides it has, and the unsure pairs that a doubt alone cannot settle."""
    beliefs, listed = draft.pages.beliefs(page_draft), set[str]()
    claims = {claim.id: claim for claim in beliefs.claims}
    for claim in reversed(beliefs.claims):
        if claim.status == "disputed" and claim.id not in listed:
            yield (item := dispute_item(page_draft, claim, claims))
            listed.update(side.id for side in item.claims)
    for earlier, later in beliefs.unsure:
        if _needs_a_person(earlier, later):
            yield Item(digest(earlier.id, later.id), "unsure", (page_draft.path,), (later, earlier))


def dispute_item(page_draft: PageDraft, claim: Belief, claims: Mapping[str, Belief]) -> Item:
    """A challenger that is held back names the claim in its way, and that claim may have other challengers."""
    sides = [claim.id, *claim.rivals]
    sides += [other.id for other in claims.values() if other.held_by and not set(other.rivals).isdisjoint(sides)]
    return Item(claim.id, "dispute", (page_draft.path,), tuple(claims[id] for id in dict.fromkeys(sides)))


def _needs_a_person(earlier: Belief, later: Belief) -> bool:
    """Remarks in a discussion, and two statements of one source, are left to stand side by side."""
    sides = (earlier.wording, later.wording)
    return sides[0].source != sides[1].source and not any(e.context or e.speaker or e.reader for e in sides)


def merge_items(draft: Draft) -> Iterator[Item]:
    """Similar names only ever propose a merge."""
    groups: dict[str, list[Home]] = defaultdict(list)
    # A page that was split off has its whole's name.
    apart = {path for _, path in draft.vault.catalog.edges("part_of")}
    for home in draft.pages.directory.pages():
        if home.type not in ("decision", "episode") and home.path not in apart:
            initials = "".join(word[0] for word in words(home.title) if content(word))
            for mark in {*content(home.title), "".join(words(home.title)), initials if len(initials) > 1 else ""} - {
                ""
            }:
                groups[mark].append(home)
    declined = draft.journal.held("decline", "undo")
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
    page_draft = draft.pages.get(item.pages[0])
    where = link(page_draft.title, draft.layout.decisions, page_draft.path)
    if item.kind == "merge":
        other = draft.pages.get(item.pages[1])
        if accept:
            merge_pages(draft, page_draft, other)
        else:
            draft.journal.decide(
                "decline",
                (f"merge:{item.id}",),
                f"{where} and {link(other.title, draft.layout.decisions, other.path)} stay apart",
            )
        return
    favoured, *others = item.claims
    pieces = [page_draft.evidence[e.key] for e in favoured.evidence]
    keys = tuple(e.key for e in pieces)
    theirs = tuple(claim.evidence[0].key for claim in others)
    if item.kind == "dispute" and not accept:
        page_draft.put(*(e._replace(rejected=draft.now, accepted="") for e in pieces))
        draft.journal.decide("reject", keys, f"on {where}, {_said(favoured)}")
    elif not accept:
        page_draft.put(pieces[0]._replace(beside=(*pieces[0].beside, *theirs)))
        draft.journal.decide("keep", keys + theirs, f"on {where}, {_said(favoured)} and {_said(others[0])} both hold")
    else:
        _let_win(draft, page_draft, item, pieces[-1], theirs)
        draft.journal.decide(
            "accept", keys + theirs, f"on {where}, {_said(favoured)} over {' and '.join(map(_said, others))}"
        )


def _let_win(draft: Draft, page_draft: PageDraft, item: Item, latest: Evidence, rival_keys: tuple[str, ...]) -> None:
    """Makes the item's favoured claim replace the others. `latest` is its last piece of evidence."""
    favoured, *others = item.claims
    losers = [claim for claim in others if item.kind == "dispute" and _never_held(claim, favoured)]
    # What a loser had replaced is now replaced by the winner.
    ids = {loser.id for loser in losers}
    before = [claim for claim in draft.pages.beliefs(page_draft).claims if claim.superseded_by in ids]
    replaced = (*latest.replaces, *rival_keys, *(claim.evidence[-1].key for claim in before))
    _reject_rival_evidence(draft, page_draft, others, losers, latest.date)
    page_draft.put(latest._replace(accepted=draft.now, replaces=replaced))


def _reject_rival_evidence(
    draft: Draft, page_draft: PageDraft, rivals: list[Belief], losers: list[Belief], date: str
) -> None:
    """All that the losers have, and whatever is later than the winner's date, since it would take the place back."""
    void = [e for claim in rivals for e in claim.evidence if claim in losers or e.date > date]
    page_draft.put(*(page_draft.evidence[e.key]._replace(rejected=draft.now) for e in void))


def _never_held(loser: Belief, winner: Belief) -> bool:
    return bool(loser.held_by) or loser.valid_from[:10] >= winner.valid_from[:10]


def _said(claim: Belief) -> str:
    return code_span(claim.wording.text)
