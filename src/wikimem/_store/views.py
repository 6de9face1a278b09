"""Beliefs as the results that callers see."""

from dataclasses import replace

from wikimem._core.confidence import confidence
from wikimem._core.results import Citation, Claim
from wikimem._core.rules import Rules
from wikimem._core.values import PERSON, Belief, Evidence, Source
from wikimem._store.pages.page import Page
from wikimem._store.vault import Vault


def cited_in(source: Source, e: Evidence) -> Citation:
    number = int(e.page) if e.page.isdecimal() else None
    path, text = source.path_of(e.version), source.text_of(e.version) if source.converted else None
    return Citation(source.path if path == text else path, e.start_line, e.end_line, e.quote, e.date[:10], number, text)


def citation(vault: Vault, page: Page, e: Evidence) -> Citation:
    if e.source != PERSON:
        return cited_in(vault.sources.get(e.source), e)
    # A correction's evidence is its decision, or the edited line until that is recorded.
    line = next((d.line for d in vault.decisions if d.what == "correct" and d.keys[:1] == (e.key,)), 0)
    if line:
        return Citation(vault.layout.decisions, line, line, e.quote, e.recorded[:10])
    replaced = {old.claim for old in page.evidence if old.key in (e.key, *e.replaces)}
    block = next((block for id, block in page.shown.items() if id in replaced), None)
    line = block.line if block else 1
    return Citation(page.path, line, line, e.quote, e.recorded[:10])


def citations(vault: Vault, page: Page, e: Evidence) -> list[Citation]:
    """One for each of its quotes, the main one first."""
    first = citation(vault, page, e)
    return [first, *(replace(first, start_line=q.start_line, end_line=q.end_line, quote=q.text) for q in e.more_quotes)]


def claim_view(vault: Vault, page: Page, belief: Belief, rules: Rules, now: str) -> Claim:
    e = belief.wording
    return Claim(
        id=belief.id,
        page=page.path,
        subject=belief.subject,
        attribute=belief.attribute or None,
        value=e.value if belief.attribute else None,
        text=e.text,
        status=belief.status,
        valid_from=belief.valid_from[:10],
        valid_to=belief.valid_to[:10] or None,
        confidence=confidence(belief, rules, now).value,
        superseded_by=belief.superseded_by or None,
        evidence=[cited for piece in belief.evidence for cited in citations(vault, page, piece)],
        qualifier=e.qualifier or None,
        kind="maybe" if all(map(rules.is_maybe, belief.evidence)) else e.kind.replace("maybe", "state"),
        negated=e.negated,
        disputes=list(belief.rivals),
        doubted_by=[newer.claim for newer in belief.doubts],
        doubts=[citation(vault, page, newer) for newer in belief.doubts],
    )
