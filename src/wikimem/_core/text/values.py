"""One spelling for numbers, money, times and dates, so that values can be compared."""

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache

from wikimem._core.text.dates import find_dates
from wikimem._core.text.words import DETERMINERS, STOP, fold, stem

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_NUMBER_WORDS = {w: n for n, w in enumerate(_SMALL)} | {w: 20 + 10 * n for n, w in enumerate(_TENS)}
_SCALES = {"hundred": 100, "k": 10**3, "thousand": 10**3, "million": 10**6, "billion": 10**9, "bn": 10**9}
_CURRENCIES = {"$": "usd", "€": "eur", "£": "gbp", "¥": "jpy"}
_UNITS = _CURRENCIES | {
    spelling: unit
    for row in (
        "usd dollar dollars", "eur euro euros", "gbp pound pounds", "jpy yen", "percent %", "c celsius",
        "l litre litres liter liters", "kg kilo kilos kilogram kilograms", "km kilometre kilometres kilometers",
        "minut min mins", "second sec secs", "hour h hr hrs", "gb gigabyte gigabytes", "mb megabyte megabytes",
        "month monthly", "year yearly annually", "day daily", "week weekly",
    )
    for unit, *spellings in [row.split()]
    for spelling in spellings
}  # fmt: skip
_MONEY = frozenset(_CURRENCIES.values())
_TOKEN = re.compile(
    r"@[\d-]+|\d\d?(?::\d\d)? ?[ap]\.?m\b|\d\d?:\d\d|(?:(?<![\w-])-)?\d+(?:[.,]\d+)*(?: \d{3}\b)*"
    r"|[^\W\d_][^\W_]*(?:\+\+|#)?|[$€£¥%]"
)
_GROUPED = re.compile(r"-?\d{1,3}(?:[, ]\d{3})+(?:\.\d+)?")

NUMBER = rf"(?:(?:(?<![\w-])-)?\d+(?:[.,:/]\d+)*(?: \d{{3}}\b)*|(?i:{'|'.join(_NUMBER_WORDS)})\b)"


def is_number(token: str) -> bool:
    return token.lstrip("-")[:1].isdigit()


def is_date(token: str) -> bool:
    return token.startswith("@")


@lru_cache(maxsize=50_000)
def tokens(text: str) -> tuple[str, ...]:
    """Canonical tokens: `€240k` and `240,000 euros` both give ("240000", "eur"). Words are stemmed, bar stop words."""
    for at in reversed(list(find_dates(text))):
        text = f"{text[: at.start]} @{at.year:04}-{at.month:02}-{at.day:02} {text[at.end :]}"
    found: list[str] = []
    for raw in _TOKEN.findall(fold(text)):
        last = found[-1] if found else ""
        money = len(found) > 1 and found[-2] in _MONEY
        scale = _SCALES.get(raw) or (10**6 if raw == "m" and money else 0)
        if scale and re.fullmatch(r"\d{1,15}(\.\d{1,9})?", last):
            found[-1] = f"{(Decimal(last) * scale).normalize():f}"
        elif raw in _SMALL[1:10] and last in ("20", "30", "40", "50", "60", "70", "80", "90"):
            found[-1] = str(int(last) + _NUMBER_WORDS[raw])
        elif raw not in ("degree", "degrees"):
            found.append(_canonical(raw))
    for i in range(len(found) - 2, -1, -1):
        if found[i] in _MONEY and is_number(found[i + 1]) and not (i and is_number(found[i - 1])):
            found[i], found[i + 1] = found[i + 1], found[i]
    return tuple(found)


@lru_cache(maxsize=50_000)
def _canonical(raw: str) -> str:
    if raw in _NUMBER_WORDS:
        return str(_NUMBER_WORDS[raw])
    if clock := re.fullmatch(r"(\d\d?)(?::(\d\d))? ?(?:([ap])\.?m)?", raw) if ":" in raw or "m" in raw else None:
        hour = int(clock[1]) % 12 + 12 * (clock[3] == "p") if clock[3] else int(clock[1])
        return f"{hour}:{clock[2] or '00'}"
    if is_number(raw):
        return re.sub("[, ]", "", raw) if _GROUPED.fullmatch(raw) else raw.removesuffix(".00")
    return _UNITS.get(raw) or (raw if raw in STOP or is_date(raw) else stem(raw))


def same_token(a: str, b: str) -> bool:
    """Dates agree where both give the part: 15 November is 15 November 2026."""
    if a == b or not (is_date(a) and is_date(b)):
        return a == b
    return all(
        x == y or not int(x or 0) or not int(y or 0) for x, y in zip(*(t[1:].split("-") for t in (a, b)), strict=False)
    )


def same_value(a: str, b: str, spellings: Mapping[str, str]) -> bool:
    """Whether two values are one, however spelled. A name may be shortened: `Priya` is `Priya Nair`."""
    short, full = sorted((_essence(a, spellings), _essence(b, spellings)), key=len)
    if not short:
        return fold(a) == fold(b)
    if not all(same_token(x, y) for x, y in zip(short, full, strict=False)):
        return False
    rest = full[len(short) :]
    if not rest or (len(short) == 1 and is_number(short[0]) and not any(map(is_number, rest))):
        return True
    longer = max(a, b, key=len)
    return all(word[0].isupper() for word in longer.split()) and all(len(t) > 1 and t.isalpha() for t in rest)


def _essence(value: str, spellings: Mapping[str, str]) -> list[str]:
    found = [spellings.get(t, t) for t in tokens(value)]
    return [t for t in found if t not in DETERMINERS and t not in ("per", "on", "at")] or found


def unsupported(text: str, support: str) -> list[str]:
    """The numbers, dates and currencies in `text` that `support` lacks."""
    known = set(tokens(support))
    for token in [t for t in known if is_date(t)]:
        year, month, _ = (token[1:].split("-") + ["", ""])[:3]
        known |= {year, f"@0000-{token[6:]}", f"@{year}-{month}-00", f"@0000-{month}-00"}
    return [t for t in tokens(text) if (is_number(t) or is_date(t) or t in _MONEY or t == "percent") and t not in known]
