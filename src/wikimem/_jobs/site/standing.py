"""A page and its claims as a reader is to see them: with pending edits taken in, or as on a past day."""

from dataclasses import dataclass

from wikimem._core.confidence import confidence
from wikimem._core.results import Claim, Confidence
from wikimem._core.rules import Rules
from wikimem._core.text.dates import end_of
from wikimem._core.values import LIVE, PERSON, Belief, Source, is_labelled
from wikimem._store.draft import Draft
from wikimem._store.draft.render import render
from wikimem._store.pages.page import Page
from wikimem._store.pages.parsing import parse_page
from wikimem._store.vault import Vault
from wikimem._store.views import claim_view


@dataclass(frozen=True, slots=True)
class Fact:
    claim: Claim
    factors: Confidence
    wording: str  # what a fix starts from: an attribute's value, or the sentence
    corrector: str
    successors: tuple[Source, ...]  # the documents that supersede all of its sources

    @property
    def marks(self) -> list[tuple[str, str]]:
        """What a reader has to be told beside it, each as a kind and in words."""
        claim = self.claim
        marks = {
            "disputed": claim.status == "disputed" and "disputed",
            "doubted": claim.doubts and claim.status in LIVE and "doubted",
            "corrected": self.corrector and claim.status in LIVE and f"corrected by {self.corrector}",
        }
        return [(kind, words) for kind, words in marks.items() if isinstance(words, str) and words]


@dataclass(frozen=True, slots=True)
class Standing:
    page: Page
    facts: dict[str, Fact]


def standing(vault: Vault, path: str, as_of: str) -> Standing:
    page = vault.pages.get(path)
    if page.managed and (as_of or path in vault.pages.edited()):
        draft = Draft(vault, as_of=as_of)
        own = draft.pages.get(path)
        shown, beliefs, rules = parse_page(path, *render(draft, own)), draft.pages.beliefs(own), draft.pages.rules(own)
    else:
        shown, beliefs, rules = page, vault.pages.beliefs(page), vault.pages.rules(page)
    return Standing(shown, {belief.id: _fact(vault, page, belief, rules, as_of) for belief in beliefs.claims})


def _fact(vault: Vault, page: Page, belief: Belief, rules: Rules, as_of: str) -> Fact:
    e, now, sources = belief.wording, as_of or vault.clock(), vault.sources
    later = [sources.succession(sources.get(id)).replaced_by for id in dict.fromkeys(x.source for x in belief.evidence)]
    successors = {s.id: s for own in later for s in own if all(later) and s.date <= (end_of(as_of) or "9")}
    return Fact(
        claim_view(vault, page, belief, rules, now),
        confidence(belief, rules, now),
        e.value if is_labelled(e) else e.text,
        e.by if e.source == PERSON else "",
        tuple(successors.values()),
    )
