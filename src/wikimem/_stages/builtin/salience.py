"""Which statements are worth a claim when no model says so. The rest stay searchable as passages."""

import re
from collections import Counter

from wikimem._core.text.names import find_names
from wikimem._core.text.words import CJK, content
from wikimem._sources import Statement
from wikimem._sources.blocks import APPARATUS

# A short source is kept whole. A longer one gets one claim in _SHARE statements more, up to _MOST.
_WHOLE, _SHARE, _MOST = 36, 8, 60
_TINY = 3
_CORE = re.compile(r"decision|proposal|abstract|summary|conclusion|rationale|result", re.I)
_PLEASANTRY = re.compile(
    r"(?:thanks|thank you|hi|hello|hey|dear|cheers|regards|best wishes|good (?:morning|luck)|see you|bye|wow)\b", re.I
)
_REASONED = re.compile(r"\b(?:because|decided|chose|must|therefore|so that)\b")
_ABOUT_ONESELF = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b")


def is_compiled(s: Statement) -> bool:
    """A bibliography, and what a mail only quotes, are searched and never compiled."""
    return not s.setting.aside and not APPARATUS.fullmatch(s.section)


def is_statement(s: Statement) -> bool:
    if not is_compiled(s) or (s.speaker and s.text.endswith(("?", "？"))) or _PLEASANTRY.match(s.text):
        return False
    if s.speaker:
        return bool(_ABOUT_ONESELF.search(s.text)) and len(content(s.text)) >= 2 and not re.search(r"\byour?\b", s.text)
    if s.fields or s.task or re.search(f"[{CJK}]{{3}}", s.text):
        return True
    return len(s.text.split()) >= 3 and bool(content(s.text)) and not re.fullmatch(r"[^:]{0,30}:", s.text)


def salient(statements: list[Statement], title: str, *, cautious: bool) -> set[int]:
    """Their positions. Beside a model (`cautious`) it only saves those with a name, a number or a reason."""
    scores: dict[int, float] = {}
    counts = Counter(stem for s in statements for stem in content(s.text))
    key_words = content(title) | {stem for stem, count in counts.most_common(8) if count > 2}
    for i, s in enumerate(statements):
        if not is_statement(s):
            continue
        concrete = (
            bool(re.search(r"\d", s.text)) + bool(find_names(s.text, initial=False)) + bool(_REASONED.search(s.text))
        )
        if concrete or len(statements) <= _TINY or not (cautious or (s.speaker and len(content(s.text)) < 4)):
            core = 3 * bool(_CORE.search(s.section))
            scores[i] = (
                concrete
                + core
                + s.opens
                + min(2, len(content(s.text) & key_words))
                + 2 / (1 + i)
                - 3 * s.text.endswith(":")
            )
    count = min(_MOST, _WHOLE + max(0, len(scores) - _WHOLE) // _SHARE)
    return set(sorted(scores, key=lambda i: -scores[i])[:count])
