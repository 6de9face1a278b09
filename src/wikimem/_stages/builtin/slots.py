"""Reading a value of a given kind off the front of a phrase."""

import re

from wikimem._core.schema import Schema
from wikimem._core.text.dates import MONTHS, WEEKDAYS
from wikimem._core.text.names import NAME
from wikimem._core.text.values import NUMBER
from wikimem._core.text.words import ADVERBS, AUXILIARIES, STOP, stem

_PERIOD = r"(?:second|minute|hour|day|night|week|month|quarter|year|seat|user|person|head)"
_UNIT = rf"(?!(?:{'|'.join(sorted(STOP))}|last|next|up|down)\b)[^\W\d][\w/]*"
_AMOUNT = (
    rf"(?:[$€£¥] ?|(?:EUR|USD|GBP|CHF|JPY) ?|v(?=\d))?{NUMBER}[^\W\d]*(?: ?[%€$£°]\w?)?(?: {_UNIT}){{0,2}}"
    rf"(?:(?: (?:a|an|per|each) |/){_PERIOD}\b)*"
)
_DATE_WORD = (
    rf"(?:(?:{'|'.join(MONTHS + WEEKDAYS)})s?\b|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?|[QH][1-4]\b"
    r"|\d[\d:./-]*(?:st|nd|rd|th| ?[ap]\.?m\b)?(?<![./-])|noon|tomorrow|spring|summer|autumn|winter)"
)
_DATE = (
    rf"(?i:(?:(?:the|every|end|start|of|mid|early|late|next|this)[ -])*{_DATE_WORD}"
    rf"(?:,? (?:(?:at|on|of|and) )?{_DATE_WORD})*)(?: (?:UTC|GMT|[CEP][ES]?[SD]?T)\b)?"
)
_NAMED = rf"{NAME}(?:, {NAME}(?=$|[.;]))?|the [\w-]+(?: [\w-]+)? (?:team|group|department|guild|office)\b"
_TEXT = r"(?:(?! (?:from|instead of|rather than|as of|since|until|now|anymore|last \w+|yesterday)\b)[^;(])+"
_KINDS = {
    kind: re.compile(pattern)
    for kind, pattern in {"amount": _AMOUNT, "date": _DATE, "name": _NAMED, "text": _TEXT}.items()
}
_LINKS = (
    AUXILIARIES
    | ADVERBS
    | {"to", "at", "for", "on", "by", "in", "until", "as", "a", "an", "not", "no", "longer", "of", "taken", "been"}
)
_OLD = re.compile(
    r"\b(?:from|instead of|rather than|in place of|replacing|replaces|replaced"
    r"|succeeding|succeeds|succeeded|previously|formerly|not|was) (?=\S)"
)


def value_at(text: str, kind: str) -> str:
    match = _KINDS.get(kind, _KINDS["text"]).match(text)
    value = match.group().rstrip(" ,") if match else ""
    return "" if kind == "name" and (value.lower() in STOP or _KINDS["date"].fullmatch(value)) else value


def read_value(text: str, kind: str, schema: Schema) -> tuple[str, str, str]:
    """Passes over linking words such as "has been cut to". Returns the value, the value it replaced, and the rest."""
    old = ""
    while text:
        word, _, rest = text.partition(" ")
        if word in ("from", "by") and (passed := value_at(rest, kind if word == "from" else "amount")):
            after = rest[len(passed) :]
            if after.startswith(" to "):
                old, text = passed if word == "from" else old, after[4:]
                continue
            if (
                word == "by"
                and kind != "name"
                and (kind == "amount" or not re.search(r"(?i)" + "|".join(MONTHS) + r"|\d{4}", passed))
            ):
                break  # "rose by 10%" gives no value
        if not rest or not (
            word in _LINKS
            or word == ":"
            or (word.islower() and stem(word) in schema.light)
            or word == "the"
            and (kind == "amount" or kind == "name" and rest[0].isupper())
        ):
            value = value_at(text, kind)
            return value, old, text[len(value) :]
        text = rest
    return "", "", ""


def old_value(text: str, kind: str = "") -> str:
    """What a sentence says was replaced: "from Maria Chen", "instead of 8080"."""
    for match in _OLD.finditer(text):
        if match.group() in ("not ", "was ") and text[max(0, match.start() - 2) : match.start()].strip() not in (
            ",",
            "(",
        ):
            continue
        for tried in (kind,) if kind else ("name", "date", "amount"):
            value = value_at(text[match.end() :], tried)
            if value and value.split()[0] not in ("now", "then"):
                return value
    return ""
