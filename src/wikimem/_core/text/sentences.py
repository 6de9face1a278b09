"""Splitting text into sentences, and taking the markup off one."""

import re
import unicodedata
from collections.abc import Iterator

from wikimem._core.text.words import squeeze

# No sentence ends inside code, or inside the label of a link.
_END = re.compile(
    r"``[^`]{1,200}``|`[^`]{1,200}`|\[[^\[\]]{1,200}\]\(|(?P<stop>[.!?]{1,5}[\"'”’)\]*_]{0,4}(?=\s)|[。！？])"
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:e\.g|eg|i\.e|ie|vs|cf|approx|mr|mrs|ms|dr|prof|st|no|fig|al|inc|jr|sr|ref|z\.b|ca)|(?-i:\.[A-Z]))$", re.I
)
_INITIAL = re.compile(r"(?:^|[^\d\s°] |\()[A-Z]$")
_CODE = re.compile(r"(``*)(?!`)(.+?)(?<!`)\1(?!`)")  # a pattern that opens with a plain character is found faster
# Each is tried only on a text that has its mark.
_MARKUP = (
    ("[[", re.compile(r"!?\[\[(?:[^\]|]{1,200}\|)?([^\]]{1,200})\]\]"), r"\1"),
    ("](", re.compile(r"!?\[([^\[\]]{0,300})\]\((?:[^()]|\([^()]{0,200}\)){0,600}\)"), r"\1"),
    ("[", re.compile(r"\[\^[^\]\s]{1,60}\]| ?\[(?:#\w*|\d+)\]_"), ""),
    ("**", re.compile(r"\*\*(?=\S)([^*]{1,500})\*\*"), r"\1"),
    ("*", re.compile(r"(?<![\w*])\*(?=\w)([^*]{1,200})(?<=\S)\*(?![\w*])"), r"\1"),
)
_RST = (
    (":`", re.compile(r":(pep|rfc):`(\d+)[^`]{0,80}`", re.I), lambda m: f"{m[1].upper()} {m[2]}"),
    ("`_", re.compile(r"(?<!`)`([^`<]{1,200}?) ?(?:<[^>]{1,500}>)?`__?"), lambda m: m[1]),
    (":`", re.compile(r":[a-z:]{2,20}:`[~!]?([^`<]{1,200}?) ?(?:<[^>]{1,500}>)?`"), lambda m: f"`{m[1]}`"),
    ("::", re.compile(r"::$"), lambda m: ":"),
)


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for match in _END.finditer(text):
        if not match["stop"]:
            continue
        before, following = text[max(start, match.start() - 12) : match.start()], text[match.end() : match.end() + 8]
        first = following.lstrip()[:1]
        initial = _INITIAL.search(before) and not re.match(r"\s+(?:The|It|We|This|They|A)\b", following)
        if match["stop"][0] == "." and (first.islower() or _ABBREVIATION.search(before) or initial):
            continue
        if text[start : match.end()].strip():
            yield _trimmed(text, start, match.end())
        start = match.end()
    if text[start:].strip():
        yield _trimmed(text, start, len(text))


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    piece = text[start:end]
    return start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def split_code(text: str) -> Iterator[tuple[str, bool]]:
    """Pieces of the text, each with whether it is a code span."""
    at = 0
    for match in _CODE.finditer(text):
        yield text[at : match.start()], False
        yield match.group(), True
        at = match.end()
    yield text[at:], False


def plain(markup: str) -> str:
    """A sentence without its links and emphasis. Code spans stay, and so do underscores, which may be `__init__`."""
    text = squeeze(unicodedata.normalize("NFC", markup))  # an accent stored apart would end a word
    for mark, rst, replacement in _RST:
        text = rst.sub(replacement, text) if mark in text else text
    if "[" not in text and "*" not in text:
        return squeeze(text)
    spans: list[str] = []

    def hide(match: re.Match[str]) -> str:
        spans.append(match.group())
        return "\0"

    text = _CODE.sub(hide, text.replace("\0", ""))
    for mark, pattern, template in _MARKUP:
        text = pattern.sub(template, text) if mark in text else text
    return squeeze(re.sub("\0", lambda _: spans.pop(0), text).removeprefix("**").removesuffix("**"))
