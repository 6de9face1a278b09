"""Splitting a long page by topic. It keeps its opening and its attributes, and links to the parts."""

from collections import defaultdict
from dataclasses import dataclass, field

from wikimem._core.values import LIVE, PERSON, Belief, is_labelled
from wikimem._store.draft.draft import Draft
from wikimem._store.draft.page_draft import PageDraft
from wikimem._store.pages.bullets import section_of, shortened
from wikimem._store.pages.editor import RESERVED

LONGEST = 2000  # words
# A part is filled up to the first of these. Topics with fewer words than the second share one.
_PART, _OWN_PART = 1400, 250
# A claim counts as a word for this many bytes of its footnote, so that long quotes cannot make a page huge.
_BYTES_A_WORD, _FOOTNOTE_BYTES, _KEPT_ATTRIBUTES = 36, 130, 40


@dataclass(slots=True)
class _Story:
    """A live claim with its rivals and its history, which a replay needs on one page."""

    claims: list[Belief] = field(default_factory=list)

    @property
    def lead(self) -> Belief:
        return next((claim for claim in self.claims if claim.status in LIVE), self.claims[-1])

    @property
    def words(self) -> int:
        return sum(weight(claim) for claim in self.claims if claim.status in LIVE)


def weight(claim: Belief) -> int:
    quoted = sum(
        _FOOTNOTE_BYTES + len(" ".join(q.text for q in e.quotes).encode("utf-8", "replace"))
        for e in claim.evidence[-3:]
    )
    return max(
        len(claim.wording.text.split()), (quoted + len(claim.wording.text.encode("utf-8", "replace"))) // _BYTES_A_WORD
    )


def split_long_pages(draft: Draft) -> None:
    for page in [page for page in draft.pages.loaded.values() if page.touched and page.evidence]:
        if sum(weight(claim) for claim in draft.pages.beliefs(page).claims if claim.status in LIVE) > LONGEST:
            _split(draft, page)


def _split(draft: Draft, page: PageDraft) -> None:
    stories = _stories(draft.pages.beliefs(page).claims)
    topics = _movable_by_topic(page, stories)
    leaving = _longest_topics(topics, sum(story.words for story in stories) - LONGEST // 2)
    whole = _whole_of(draft, page)
    for names, group in _packed(leaving):
        part = draft.pages.new_part(whole, _free_name(draft, whole, names))
        pieces = [page.evidence[e.key] for story in group for claim in story.claims for e in claim.evidence]
        draft.pages.move(page, pieces, part)
        if any(e.reader for e in part.evidence.values()):
            part.state["unwritten"] = "true"
    whole.touch()


def _movable_by_topic(page: PageDraft, stories: list[_Story]) -> dict[str, list[_Story]]:
    headings = _headings(page)
    keeps_attributes = _keeps_attributes(page, stories)
    topics: dict[str, list[_Story]] = defaultdict(list)
    for story in stories:
        e = story.lead.wording
        if not (keeps_attributes and is_labelled(e)) and not any(_stays(page, c, headings) for c in story.claims):
            topics[headings.get(story.lead.id) or (e.topic if e.reader else "") or section_of(e)].append(story)
    return topics


def _keeps_attributes(page: PageDraft, stories: list[_Story]) -> bool:
    attributes = [story for story in stories if is_labelled(story.lead.wording)]
    return len(attributes) <= _KEPT_ATTRIBUTES and "part_of" not in page.state


def _longest_topics(topics: dict[str, list[_Story]], excess: int) -> list[tuple[str, list[_Story]]]:
    """As many as it takes to shed `excess` words."""
    leaving = []
    for topic in sorted(topics, key=lambda name: -sum(story.words for story in topics[name])):
        if excess > 0:
            leaving.append((topic, topics[topic]))
            excess -= sum(story.words for story in topics[topic])
    return leaving


def _whole_of(draft: Draft, page: PageDraft) -> PageDraft:
    """The page that the new parts belong to, which is another if this one is itself a part."""
    homes = (home for home in draft.pages.directory.exact(page.subject) if home.writable and not home.parked)
    return next((draft.pages.get(home.path) for home in homes), page)


def _stays(page: PageDraft, claim: Belief, headings: dict[str, str]) -> bool:
    """What opens the page stays, and so does what a person has worded or added to."""
    block = page.stored.shown.get(claim.id)
    return headings.get(claim.id) == "" or claim.wording.source == PERSON or bool(block and block.added)


def _headings(page: PageDraft) -> dict[str, str]:
    """The heading over the first sentence that cites each claim; "" for the opening."""
    section, found = "", dict[str, str]()
    for block in page.stored.blocks:
        section = block.name if block.level == 2 else section
        if block.kind == "sentence" and section not in RESERVED:
            found = dict.fromkeys(block.claims, section) | found
    return found


def _stories(claims: tuple[Belief, ...]) -> list[_Story]:
    stories = {claim.id: _Story([claim]) for claim in claims}
    for claim in claims:
        for other in (id for id in (claim.superseded_by, *claim.rivals) if id in stories):
            if stories[other] is not stories[claim.id]:
                smaller, larger = sorted((stories[other], stories[claim.id]), key=lambda story: len(story.claims))
                larger.claims += smaller.claims
                stories |= {member.id: larger for member in smaller.claims}
    return list({id(story): story for story in stories.values()}.values())


def _packed(topics: list[tuple[str, list[_Story]]]) -> list[tuple[list[str], list[_Story]]]:
    """The parts, each with the names of its topics."""
    parts: list[tuple[list[str], list[_Story]]] = []
    size, is_shared = 0, False
    for topic, stories in topics:
        is_small = sum(story.words for story in stories) < _OWN_PART
        for number, story in enumerate(stories):
            if not parts or size + story.words > _PART or (not number and not (is_small and is_shared)):
                parts.append(([], []))
                size, is_shared = 0, is_small
            parts[-1][0].extend([] if topic in parts[-1][0] else [topic])
            parts[-1][1].append(story)
            size += story.words
    return parts


def _free_name(draft: Draft, whole: PageDraft, topics: list[str]) -> str:
    name = shortened(topics[0], 50) + (
        "" if len(topics) == 1 else f" and {shortened(topics[1], 50) if len(topics) == 2 else 'more'}"
    )
    names = (f"{name} {n}" if n > 1 else name for n in range(1, 100_000))
    return next(name for name in names if not draft.pages.directory.exact(f"{whole.title}: {name}"))
