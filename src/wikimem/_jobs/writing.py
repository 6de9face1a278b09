"""Having pages written: what a writer is shown of each, and putting what it returns into a draft."""

import math
import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from wikimem._core.errors import BadReply
from wikimem._core.markup import visible
from wikimem._core.results import Progress
from wikimem._core.rules import is_proposal
from wikimem._core.text.words import content
from wikimem._core.values import Belief, keys_digest
from wikimem._jobs.nearest import Finder, Neighbourhood, known
from wikimem._stages.cast import Cast
from wikimem._stages.protocols import Article, Assignment, KnownClaim, PageSentence
from wikimem._store.draft import Draft, PageDraft
from wikimem._store.draft.render import is_citable, with_prose
from wikimem._store.pages.tables import columns_over

# Fewer claims are their own article.
_FEWEST_CLAIMS, _NEIGHBOURS, _GATHERED = 2, 10, 40
# A claim is filed on only one page. So a page with enough of its own is offered those of other pages that are nearest
# to its new claims: a few for each, up to a limit. At its first writing it also gets those nearest to its title, the
# nearest decisions, and the latest facts of the nearest pages.
_CLAIMS_TO_BORROW, _NEAR_A_CLAIM, _MOST_NEAR, _NEAR_THE_TITLE, _DECISIONS, _LATEST_OF_A_PAGE = 4, 3, 35, 30, 20, 4
# About what writing and checking a page costs, and what each of its claims and each offered one adds.
_OVERHEAD, _TOKENS_A_CLAIM, _TOKENS_AN_OFFER = 1200, 200, 60


def citable_claims(draft: Draft, page: PageDraft) -> list[tuple[PageDraft, Belief]]:
    """The page's own, and for a page that gathers what others say of a topic, those. Minor ones are left out."""
    own = [
        (page, claim) for claim in draft.pages.beliefs(page).claims if is_citable(claim) and not claim.wording.subject
    ]
    every = own + (mentions_of(draft, page.title) if "gathers" in page.state else [])
    minor = page.state.get("minor", "").split()
    return [pair for pair in every if pair[1].id not in minor]


def mentions_of(draft: Draft, name: str) -> list[tuple[PageDraft, Belief]]:
    """The latest claims on other pages that name a thing."""
    pages = (page for page in draft.pages.having("mentions", draft.schema.key(name)) if page.title != name)
    found = [
        (p, c)
        for p in pages
        for c in draft.pages.beliefs(p).claims
        if is_citable(c) and not c.doubts and content(name) <= content(c.wording.text)
    ]
    return sorted(found, key=lambda pair: (pair[1].valid_from, pair[1].id))[-_GATHERED:]


def _sentences(draft: Draft, page: PageDraft) -> list[PageSentence]:
    found, section, start = [], "", "paragraph"
    blocks = with_prose(draft, page).blocks
    for at, block in enumerate(blocks):
        section = block.name if block.level == 2 else section
        if block.kind == "sentence" and not block.edited:
            start, columns = "bullet" if block.is_bullet else start, columns_over(blocks, at)
            found.append(PageSentence(block.hash, section, visible(block.body), block.claims, start, columns))
        start = "" if block.text.strip() and not block.level else "paragraph"
    return found


def _loose_claims(draft: Draft, page: PageDraft) -> str:
    """A hash of the claims that no sentence states; "" if there is nothing to write."""
    claims = {claim.id for _, claim in citable_claims(draft, page)}
    stated = {id for sentence in _sentences(draft, page) for id in sentence.claims}
    return keys_digest(claims - stated) if len(claims) >= _FEWEST_CLAIMS else ""


def _needs_writing(draft: Draft, page: PageDraft) -> bool:
    """A claim that a writer has already left out is not offered to it again by itself."""
    is_article = "subject" in page.state and "merged" not in page.state
    return is_article and _loose_claims(draft, page) not in ("", page.state.get("offered"))


def assignments(
    draft: Draft, pages: Iterable[PageDraft], finder: Finder, budget: float = math.inf
) -> dict[str, Assignment]:
    """By path, for those of the pages that need writing, until they would cost more tokens than the budget."""
    found = {}
    for page in (page for page in pages if _needs_writing(draft, page)):
        assignment = _assignment(draft, page, finder)
        budget -= _OVERHEAD + _TOKENS_A_CLAIM * len(assignment.claims) + _TOKENS_AN_OFFER * len(assignment.elsewhere)
        if budget < 0:
            break
        found[page.path] = assignment
    return found


def _with_record(draft: Draft, claim: KnownClaim) -> KnownClaim:
    """So that a page can say which record decided a thing, and does not tell a pending one as settled."""
    source = draft.sources.get(claim.wording.source)
    standing = source.standing if is_proposal(source, draft.schema) else ""
    name = f"“{source.title}” in {posixpath.basename(source.path)}"
    return claim._replace(record=name if source.record else "", standing=standing)


def _assignment(draft: Draft, page: PageDraft, finder: Finder) -> Assignment:
    claims = sorted(citable_claims(draft, page), key=lambda pair: (pair[1].valid_from, pair[1].wording.start_line))
    shown = {
        claim.id: _with_record(draft, known(home, claim))._replace(doubt=claim.doubts[0].text if claim.doubts else "")
        for home, claim in claims
    }
    sentences = _sentences(draft, page)
    stated = {id for sentence in sentences for id in sentence.claims}
    texts = [f"{page.title}: {claim.wording.text}" for id, claim in shown.items() if id not in stated][-_MOST_NEAR:]
    around = cache(lambda: Neighbourhood(draft, finder, texts, ()))  # it searches, and a short article needs none

    def is_worth_borrowing(home: PageDraft, claim: Belief) -> bool:
        is_new = claim.id not in shown and claim.id not in stated and home.subject != page.subject
        return is_new and is_citable(claim) and not claim.doubts

    def is_settled(home: PageDraft, claim: Belief) -> bool:
        return claim.wording.nature in ("", "decision") and is_worth_borrowing(home, claim)

    def is_a_decision(home: PageDraft, claim: Belief) -> bool:
        return claim.wording.nature == "decision" and is_worth_borrowing(home, claim)

    offered, today = list[KnownClaim](), draft.now[:10]
    if len(shown) >= _CLAIMS_TO_BORROW:
        offered += around().claims(min(_MOST_NEAR, _NEAR_A_CLAIM * len(texts)), today, is_worth_borrowing)
    if offered and not sentences:
        offered += Neighbourhood(draft, finder, [page.title], ()).claims(_NEAR_THE_TITLE, today, is_worth_borrowing)
        offered += around().claims(min(_DECISIONS, _NEAR_A_CLAIM * len(texts)), today, is_a_decision)
        offered += around().latest(_NEIGHBOURS, _LATEST_OF_A_PAGE, page.path, is_settled)
    offered.sort(key=lambda claim: (claim.page, claim.date, claim.wording.start_line))
    return Assignment(
        page.title,
        draft.schema.type(page.stored.type),
        sentences,
        shown,
        [] if sentences else [near.title for near in around().pages(_NEIGHBOURS, page.path)],
        {claim.superseded_by: claim.wording.text for claim in draft.pages.beliefs(page).claims},
        {claim.wording.claim: _with_record(draft, claim) for claim in offered},
    )


@dataclass(slots=True)
class Writing:
    """The articles that have been written, by path."""

    articles: dict[str, Article] = field(default_factory=dict)

    def write(self, cast: Cast, assignments: Mapping[str, Assignment], progress: Callable[[Progress], None]) -> None:
        """If the model stops, what it has finished is kept. A reply that cannot be used leaves the bullets."""
        writer = cast.writer if assignments else None

        def write(path: str) -> None:
            progress(Progress("writing", len(self.articles), len(assignments), path))
            try:
                self.articles[path] = writer.write(assignments[path]) if writer else Article()
            except BadReply:
                self.articles[path] = Article()

        cast.models["write"].each(write, assignments)

    def apply(self, draft: Draft) -> Sequence[PageDraft]:
        """Returns the pages that it changes."""
        pages = [page for page in map(draft.pages.get, sorted(self.articles)) if "subject" in page.state]
        for page in pages:
            article = self.articles[page.path]
            page.touch().operations = article.operations
            own = {e.claim for e in page.evidence.values()}
            borrowed = {id for operation in article.operations for id in operation.claims} - own
            if borrowed and "gathers" not in page.state:
                page.state["borrowed"] = " ".join(sorted(borrowed.union(page.state.get("borrowed", "").split())))
            if minor := own.intersection([*article.minor, *page.state.get("minor", "").split()]):
                page.state["minor"] = "\n".join(sorted(minor))
            page.state |= {"related": "\n".join(article.related)} if article.related else {}
            page.state["offered"] = _loose_claims(draft, page)
            page.state.pop("unwritten", None)
        return pages
