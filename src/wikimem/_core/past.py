"""Beliefs as they stood on an earlier day, by all that is known now."""

from dataclasses import replace
from functools import partial

from wikimem._core.replay import Beliefs
from wikimem._core.rules import Rules
from wikimem._core.text.dates import end_of
from wikimem._core.values import Belief


def rules_then(rules: Rules, as_of: str, known: str = "") -> Rules:
    """Without the doubts and the superseding documents that came later."""
    doubts = {
        key: [e for e in others if e.date <= (as_of or "9") and e.recorded <= (known or "9")]
        for key, others in rules.doubts.items()
    }
    lapsed = partial(rules.lapsed, known=known) if known else rules.lapsed
    return replace(rules, doubts=doubts, lapsed=lapsed, today=(as_of or known)[:10])


def held_on(beliefs: Beliefs, when: str) -> list[Belief]:
    """The claims that were true on a day."""
    last = end_of(when)
    return [
        c
        for c in beliefs.claims
        if c.status != "rejected" and c.valid_from <= last and (not c.valid_to or c.valid_to > last)
    ]


def beliefs_on(beliefs: Beliefs, when: str) -> Beliefs:
    """What a page would have shown on that day: no later claim, quote or ending."""
    last, held = end_of(when), {claim.id for claim in held_on(beliefs, when)}

    def as_it_stood(claim: Belief) -> Belief:
        if claim.id not in held:
            return claim
        evidence = tuple(e._replace(until="") if e.until > last else e for e in claim.evidence if e.date <= last)
        rivals = tuple(id for id in claim.rivals if id in held)
        return claim._replace(
            evidence=evidence,
            wording=next((e for e in evidence if e.key == claim.wording.key), evidence[0]),
            status="disputed" if rivals else "current",
            valid_to="",
            superseded_by="",
            rivals=rivals,
            doubts=tuple(e for e in claim.doubts if e.date <= last),
        )

    return Beliefs(tuple(as_it_stood(claim) for claim in beliefs.claims if claim.valid_from <= last), ())
