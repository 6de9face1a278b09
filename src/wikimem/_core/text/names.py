"""Finding names in text, and telling when two names are one."""

import re
import unicodedata
from functools import lru_cache

from wikimem._core.text.dates import MONTHS, WEEKDAYS
from wikimem._core.text.words import STOP, capitalised, squeeze, stem, words
from wikimem._core.values import digest

_PART = r"(?:[A-ZÀ-ÞĀ-Ž]|[a-z][A-Z])(?:[\w&+#]|[.\-](?=\w)|['’](?!s\b|m\b|ve\b|ll\b|re\b|d\b|t\b)(?=\w))*"
NAME = rf"(?<![\w.\-]){_PART}(?: (?:(?:de|van|von|der|da|la|&) )?{_PART}| \d+(?:\.\d+)*(?![\w:%]|,\d))*"
_NAME = re.compile(NAME)
_NOT_NAMES = STOP | set(MONTHS) | set(WEEKDAYS) | {day + "s" for day in WEEKDAYS}
_RESERVED = re.compile(r"con|prn|aux|nul|com\d|lpt\d|index|log|decisions")


def find_names(text: str, *, initial: bool = True) -> list[str]:
    """Runs of capitalised words. Without `initial`, a lone word that only starts a sentence is left out."""
    return [name for name, is_initial in _runs(text) if initial or not is_initial]


@lru_cache(maxsize=20_000)
def _runs(text: str) -> tuple[tuple[str, bool], ...]:
    found = []
    for match in _NAME.finditer(text):
        parts = match.group().split()
        starts = not text[max(0, match.start() - 3) : match.start()].strip(' "“*(').rstrip(".:;!?").strip() or (
            text[match.start() - 2 : match.start() - 1] in ".:;!?"
        )
        while parts and (parts[0].lower() in _NOT_NAMES and parts[0] not in ("US", "IT") or parts[0][0].isdigit()):
            parts, starts = parts[1:], False
        if parts:
            found.append((" ".join(parts), starts and len(parts) == 1 and parts[0][1:].islower()))
    return tuple(found)


def _singular(word: str) -> str:
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is")) else word


@lru_cache(maxsize=100_000)
def name_key(name: str) -> str:
    """Equal for `Heat Pump`, `heat-pumps` and `the heat pump`, and for `key rotation` and `rotation of keys`."""
    parts = words(name)
    if len(parts) > 1 and parts[0] in ("the", "a", "an", "our"):
        parts = parts[1:]
    if len(parts) > 2 and parts.count("of") == 1:
        at = parts.index("of")
        parts = [part for part in parts[at + 1 :] if part != "the"] + parts[:at]
    return " ".join(_singular(part) for part in parts) or name.strip()


def likeness(a: str, b: str) -> float:
    """From 0 to 1: how much two names share. Names with different numbers share nothing."""
    first, second = ({stem(w) for w in words(name) if w not in STOP} for name in (a, b))
    if not first or not second or any(any(c.isdigit() for c in w) or len(w) == 1 for w in first ^ second):
        return 0.0
    for short, full in ((a, b), (b, a)):
        if short.isupper() and len(short) > 1 and short.lower() == "".join(w[0] for w in words(full) if w not in STOP):
            return 0.9
    if "".join(words(a)) == "".join(words(b)):
        return 1.0
    return len(first & second) / len(first | second)


def slug(name: str, limit: int = 60) -> str:
    """A file name that is valid on Linux, macOS and Windows, and is none that the wiki reserves."""
    spelled = unicodedata.normalize("NFC", name).replace("++", " plus plus ")
    spelled = re.sub(r"(?<=\w)#", " sharp ", spelled)
    text = "-".join(words(spelled))[:limit].strip("-") or digest(name)
    return f"{text}-page" if _RESERVED.fullmatch(text) else text


def tidy_name(name: str) -> str:
    """As a page's title."""
    name = re.sub(r"^(?:the|an?|our) +(?=\S)|['’]s$", "", squeeze(re.sub(r"[`*]|^[\W_]+(?=\w)", "", name)), flags=re.I)
    return capitalised(name.strip(" ,:;-–—/|").rstrip("."))[:120]
