"""Whether a generated sentence says only what some given texts say."""

import re
from collections.abc import Sequence

from wikimem._core.text.names import find_names
from wikimem._core.text.values import is_date, is_number, tokens, unsupported
from wikimem._core.text.words import STOP, content, is_negated

_HEDGE = re.compile(r"\b(?:may|might|could|would|if|whether|perhaps|possibly|should|propos\w+|potential\w*)\b")
_TENTATIVE = re.compile(r"\b(?:consider(?:ing)?|exploring|evaluating|undecided|proposed|might|perhaps)\b")
_HAPPENED = re.compile(r"\b(?:was|were|has been|have been) (\w+ed)\b")
_CLAUSE_END = re.compile(
    r"; |(?<=[.!?]) (?=[A-Z])|,(?= not )|, (?:but|so|which|however)\b| because | and (?=\w+n['’]t |never )"
)
_CAUSE = re.compile(r"\b(?:because|due to|as a result)\b")
_MOST_TEXTS = 4
# In a reply this short, such as a list of names, one word from a text is no coincidence.
_TERSE = 3


def _words(text: str) -> set[str]:
    return {token for token in tokens(text) if token not in STOP}


def supporting(sentence: str, texts: Sequence[str], subject: str = "", *, share: float = 0.8) -> list[int]:
    """The positions of the fewest texts that back the sentence, or [] if they do not.

    They must hold every name, number and date of it, and `share` of its other words. It may neither add nor lose a
    negation, nor state as fact what they only suppose, nor as open what they have settled.
    """
    wanted = _words(sentence) - _words(subject)
    offered = [_words(text) for text in texts]
    missing, chosen = set(wanted), list[int]()
    while missing and offered and len(chosen) < _MOST_TEXTS:
        best = max(
            range(len(texts)), key=lambda i: (len(missing & offered[i]), len(wanted & offered[i]), -len(offered[i]))
        )
        gain = missing & offered[best]
        exact = any(is_number(t) or is_date(t) for t in gain) or any(
            _words(name) & gain for name in find_names(sentence, initial=False)
        )
        if not gain or (chosen and len(gain) < 2 and not exact and len(wanted) > _TERSE):
            break
        chosen.append(best)
        missing -= gain
    said = " . ".join([subject, *(texts[i] for i in chosen)])
    loose = {token for token in missing if not is_date(token) and not is_number(token)}
    if not chosen or len(loose) > (1 - share) * len(wanted) + 1e-9 or unsupported(sentence, said):
        return []
    if any(
        not content(name) <= content(said)
        for name in find_names(sentence, initial=False)
        + [n for n in find_names(sentence)[:1] if re.match(rf"{re.escape(n)} (?:is|was|has|[a-z]+s)\b", sentence)]
    ):
        return []
    parts = [_nearest_clause(texts[i], wanted) for i in chosen]
    if is_negated(sentence) != any(map(is_negated, parts)):
        return []
    if any(_HEDGE.search(part) for part in parts) and not _HEDGE.search(sentence):
        return []
    if _TENTATIVE.search(sentence) and not _TENTATIVE.search(said) and not _HEDGE.search(said):
        return []
    if _CAUSE.search(sentence) and len(chosen) > 1 and not _CAUSE.search(said):
        return []
    # "Launch date: 15 November" does not say that it was launched.
    if any(map(is_date, wanted)) and any(
        verb not in said for verb in _HAPPENED.findall(sentence) if _words(verb) <= _words(said)
    ):
        return []
    return sorted(chosen)


def _nearest_clause(text: str, wanted: set[str]) -> str:
    """The part of a long text that was drawn on, since a "not" elsewhere in it is about something else."""
    parts = _CLAUSE_END.split(text)
    shares = [len(_words(part) & wanted) for part in parts]
    return " ".join(part for part, share in zip(parts, shares, strict=True) if share >= min(2, max(shares)))
