"""Having pages written: what a writer is shown of each, and putting what it returns into a draft."""

import math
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

# Fewer claims are their own article.
_FEWEST_CLAIMS, _NEIGHBOURS, _GATHERED = 2, 10, 40
# A page with this many claims is also offered that many of other pages, since a claim is filed on only one.
_CLAIMS_TO_BORROW, _BORROWED = 6, 20
# About what writing and checking a page costs, and what each of its claims adds.
_OVERHEAD, _TOKENS_A_CLAIM = 1200, 200


def citable_claims(draft: Draft, page: PageDraft) -> list[tuple[PageDraft, Belief]]:
    """The page's own, and for a page that gathers what others say of a topic, those."""
    own = [
        (page, claim) for claim in draft.pages.beliefs(page).claims if is_citable(claim) and not claim.wording.subject
    ]
    return own + (mentions_of(draft, page.title) if "gathers" in page.state else [])


def mentions_of(draft: Draft, name: str) -> list[tuple[PageDraft, Belief]]:
    """The latest claims on other pages that name a thing."""
    pages = (page for page in draft.pages.having("mentions", draft.schema.key(name)) if page.title != name)
    found = [
        (p, c)
        for p in pages
        for c in draft.pages.beliefs(p).claims
        if is_citable(c) and content(name) <= content(c.wording.text)
    ]
    return sorted(found, key=lambda pair: (pair[1].valid_from, pair[1].id))[-_GATHERED:]


def _sentences(draft: Draft, page: PageDraft) -> list[PageSentence]:
    found, section, start = [], "", "paragraph"
    for block in with_prose(draft, page).blocks:
        section = block.name if block.level == 2 else section
        if block.kind == "sentence" and not block.edited:
            found.append(
                PageSentence(block.hash, section, visible(block.body), block.claims, "bullet" if block.lead else start)
            )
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
        budget -= _OVERHEAD + _TOKENS_A_CLAIM * len(assignment.claims)
        if budget < 0:
            break
        found[page.path] = assignment
    return found


def _with_standing(draft: Draft, claim: KnownClaim) -> KnownClaim:
    """So that what a pending record decides is not told as settled."""
    source = draft.sources.get(claim.wording.source)
    return claim._replace(standing=source.standing) if is_proposal(source, draft.schema) else claim


def _assignment(draft: Draft, page: PageDraft, finder: Finder) -> Assignment:
    claims = sorted(citable_claims(draft, page), key=lambda pair: (pair[1].valid_from, pair[1].wording.start_line))
    sentences, replaced = (
        _sentences(draft, page),
        {c.superseded_by: c.wording.text for c in draft.pages.beliefs(page).claims},
    )
    texts = [f"{page.title}: {claim.wording.text}" for _, claim in claims[-_NEIGHBOURS:]]
    around = cache(lambda: Neighbourhood(draft, finder, texts, ()))  # it searches, and a short article needs none
    near = [] if sentences else around().pages(_NEIGHBOURS, page.path)
    shown = {claim.id: _with_standing(draft, known(home, claim)) for home, claim in claims}
    cited = {*shown, *(id for sentence in sentences for id in sentence.claims)}

    def is_worth_borrowing(home: PageDraft, claim: Belief) -> bool:
        is_settled = claim.wording.kind != "maybe" and claim.wording.nature != "action"
        return is_settled and is_citable(claim) and claim.id not in cited and home.subject != page.subject

    borrowed = (
        around().claims(_BORROWED, draft.now[:10], is_worth_borrowing) if len(claims) >= _CLAIMS_TO_BORROW else []
    )
    return Assignment(
        page.title,
        draft.schema.type(page.stored.type),
        sentences,
        shown,
        [p.title for p in near],
        replaced,
        {claim.wording.claim: _with_standing(draft, claim) for claim in borrowed},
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
            page.state |= {"related": "\n".join(article.related)} if article.related else {}
            page.state["offered"] = _loose_claims(draft, page)
            page.state.pop("unwritten", None)
        return pages
