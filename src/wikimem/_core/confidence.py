"""Confidence = support x freshness x standing."""

import math

from wikimem._core.results import Confidence
from wikimem._core.rules import Rules
from wikimem._core.text.dates import days_between
from wikimem._core.values import PERSON, Belief

WEIGHTS = {"low": 0.4, "normal": 0.7, "high": 0.9, "person": 0.99}
_LEAST_FRESHNESS = 0.1


def confidence(claim: Belief, rules: Rules, now: str) -> Confidence:
    evidence = [e for e in claim.evidence if not e.until] or claim.evidence
    groups = rules.independent(evidence)
    trusts = [max((rules.trust(e) for e in group), key=WEIGHTS.__getitem__) for group in groups]
    support = 1 - math.prod(1 - WEIGHTS[trust] for trust in trusts)
    confirmed = max(e.accepted or (e.recorded if e.source == PERSON else e.date) for e in evidence)
    age = max(0, days_between(confirmed, now))
    # What happened stays true, however long ago it was.
    half_life = None if claim.wording.kind == "event" else rules.type.half_life
    freshness = max(_LEAST_FRESHNESS, 0.5 ** (age / half_life)) if half_life else 1.0
    standing = (0.5 if claim.status == "disputed" else 1.0) * (0.5 if all(map(rules.is_maybe, evidence)) else 1.0)
    value = 0.0 if claim.status == "rejected" else support * freshness * standing
    return Confidence(round(value, 2), round(support, 2), trusts, round(freshness, 2), age, half_life, standing)
