"""Recognising keys and passwords: by the shapes that their issuers give them, and by what they are assigned to."""

import html
import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cache

Span = tuple[int, int, str]  # start, end and kind

MASK = "[redacted]"
_EDGE = r"(?<![A-Za-z0-9])"
# What detect-secrets lacks, or knows only at one length. Each is tried on a text that has one of its words.
_SHAPES = (
    ("a private key", "private key",
     r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:[^-]|-(?!----)){30,20000}(?:-----END[A-Z ]+-----)?"),
    ("a GitHub token", "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_",
     rf"{_EDGE}(?:gh[pousr]_[A-Za-z0-9]{{30,255}}|github_pat_\w{{40,255}})"),
    ("an API key", "sk-", r"(?<![A-Za-z0-9-])sk-(?=[\w-]{0,255}?[A-Za-z0-9]{20})[\w-]{20,255}"),
    ("a Slack token", "xox", rf"{_EDGE}xox[abprs]-[A-Za-z0-9-]{{20,255}}"),
    ("a Slack webhook", "hooks.slack", r"hooks\.slack\.com/services/(?P<secret>[\w/]{30,255})"),
    ("a Google API key", "aiza", rf"{_EDGE}AIza[\w-]{{35}}"),
    ("a Stripe key", "k_live_", rf"{_EDGE}[sr]k_live_[A-Za-z0-9]{{20,255}}"),
    ("an access token", "hf_|npm_|pypi-", rf"{_EDGE}(?:(?:hf|npm)_[A-Za-z0-9]{{34,255}}|pypi-AgE[\w-]{{50,500}})"),
    ("a JSON web token", "eyj", r"(?<![A-Za-z0-9-])eyJ[\w-]{10,2000}\.eyJ[\w-]{10,4000}\.[\w-]{20,2000}"),
    ("a token in a header", "bearer |basic ", r"\b(?:[Bb]earer|: Basic) (?P<random>[\w.~+/-]{20,2000}=*)"),
    ("a password in a URL", "@", r"://[\w.%+-]{0,100}:(?!\d+[/?#])(?P<secret>[^\s/\"'<>`]{4,200})@[\w.\[-]"),
)  # fmt: skip
# Its detectors for these find what is no secret, or only a part of one.
_UNUSED_DETECTORS = ("Basic Auth", "JSON Web Token", "Private Key", "Public IP")
_TOKEN_LIKE = re.compile(r"(?<![\w+/=-])(?=[A-Za-z_+/=-]{0,60}\d)[A-Za-z0-9_+/=-]{20,}")
_AROUND_A_TOKEN, _LONGEST_TOKEN = 80, 600

_PASSWORD = r"pass(?:w(?:or)?d|phrase|wort)|(?<![a-z])pwd|(?<=[a-z0-9][_-])pass"
_KEY = r"(?:api|access|secret|private|auth|signing|encryption|license|master)[_ -]?key|secret|token|credentials?"
_NAME = rf"(?i:(?P<password>{_PASSWORD})|{_KEY})(?:_[A-Z0-9]{{1,20}}|_(?:base|prod|live|value)){{0,2}}"
_NAME_WORDS = ("key", "token", "secret", "pass", "pwd", "credential")
_ASSIGNED = re.compile(
    rf"{_NAME}[\"'`*_\]]{{0,3}}(?P<sign>[ \t]{{0,60}}(?:=>|:=|[:=|>])| is:?| (?=\S))[ \t*]{{0,60}}"
    r"(?:(?P<quote>[\"'`])(?P<quoted>[^\s\"'`]{6,500})(?P=quote)|(?P<bare>[^\s\"'`<|\\]{6,500}))"
)
_COLUMN = re.compile(rf"[\s\"*`]*(?:\w+[_ -])*{_NAME}[\s\"*`]*")
_CELL = r"(?:\"(?:[^\"]|\"\")*\"|[^{0}])*"
_PLACEHOLDER = re.compile(
    r"(?i)xxxx|0000000000|\*\*\*|\.\.\.|…|your|placeholder|change_?me|redacted|^<|^\$[({]|^\$[A-Z_]+$|^%|\{\w*\}|\{\{"
    r"|^(?:my|the|a)?[_-]?(?:pass(?:w(?:or)?d)?|secret|token|example|required|string)$"
)
_CODE = re.compile(r"[A-Za-z_][\w.]*[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]\w*)+$|\w+://|[./~]+[\w.-]+/|\d{4}-\d\d-\d\d|\[")
_ESCAPE = re.compile(r"\\+(?:u[0-9a-fA-F]{4}|[nrt\"'/_*$#-])|&(?:quot|apos|amp|#39|#x27|#34);")
# A shorter value is masked only where it is assigned, since it may be a word too.
_MASKED_EVERYWHERE = 8


@dataclass(frozen=True, slots=True)
class Secret:
    kind: str
    line: int
    start: int
    end: int


def find_secrets(text: str) -> Iterator[Secret]:
    """In the order of the text."""
    found = list(_spans(text))
    if _ESCAPE.search(text):
        view, place_of = _unescaped(text)
        found += [(place_of(start), place_of(end), kind) for start, end, kind in _spans(view)]
    line, seen, end = 1, 0, 0
    for start, finish, kind in sorted(found, key=lambda span: (span[0], -span[1])):
        if start >= end:
            line += text.count("\n", seen, start)
            seen, end = start, finish
            yield Secret(kind, line, start, finish)


def redacted(text: str, known: Collection[str] = ()) -> str:
    """Every line keeps its number. Each value that is found or `known` goes wherever else it stands, too."""
    parts, values, at = [], set(known), 0
    for secret in find_secrets(text):
        parts += [text[at : secret.start], MASK, "\n" * text.count("\n", secret.start, secret.end)]
        values.add(text[secret.start : secret.end])
        at = secret.end
    text = "".join([*parts, text[at:]])
    for value in sorted(values, key=len, reverse=True):
        text = text.replace(value, MASK) if len(value) >= _MASKED_EVERYWHERE and "\n" not in value else text
    return text


def _spans(text: str) -> Iterator[Span]:
    lower = text.lower()
    yield from _shaped(text, lower)
    yield from _issued(text)
    if any(word in lower for word in _NAME_WORDS):
        yield from _assigned(text)
        yield from _in_columns(text)


def _shaped(text: str, lower: str) -> Iterator[Span]:
    for kind, words, pattern in _SHAPES:
        for match in re.finditer(pattern, text) if any(word in lower for word in words.split("|")) else ():
            group = match.lastgroup or 0
            is_fake = kind != "a private key" and _PLACEHOLDER.search(match[group])
            if not is_fake and (group != "random" or _looks_random(match[group])):
                yield match.start(group), match.start(group) + len(match[group].rstrip("_")), kind


@cache
def _detectors() -> list[tuple[str, re.Pattern[str]]]:
    """Only the patterns: its detectors would also check a key with the service."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    return [
        (kind, pattern)
        for kind, detector in get_mapping_from_secret_type_to_class().items()
        if isinstance(patterns := getattr(detector, "denylist", None), list | tuple)
        for pattern in patterns
        if not kind.startswith(_UNUSED_DETECTORS)
    ]


def _issued(text: str) -> Iterator[Span]:
    """detect-secrets is slow to load and to run, so it sees only the surroundings of what could be a token."""
    for run in (run for run in _TOKEN_LIKE.finditer(text) if _looks_random(run[0][:_LONGEST_TOKEN])):
        first = max(0, run.start() - _AROUND_A_TOKEN)
        window = text[first : min(run.end(), run.start() + _LONGEST_TOKEN) + _AROUND_A_TOKEN]
        for kind, pattern in _detectors():
            for match in pattern.finditer(window):
                start, end = (first + at for at in match.span())
                start += len(match[0]) - len(match[0].lstrip(' \t\n=:"'))
                end -= len(match[0]) - len(match[0].rstrip(" \t\n\"'"))
                is_whole = not text[start - 1 : start].isalnum() and start < run.end() and end > run.start()
                if is_whole and not text[end : end + 1].isalnum() and not _PLACEHOLDER.search(match[0]):
                    # Some patterns take in the name that the key is assigned to.
                    is_named = re.search(r"[\s\"'=]", text[start:end].rstrip("="))
                    yield run.start() if is_named else start, max(end, run.end()), f"a secret of the kind “{kind}”"


def _looks_random(text: str) -> bool:
    """Identifiers and phrases seldom go from letters to digits and back."""
    return len(set(text)) >= 6 and len(re.findall(r"\d[^\d_./-]|[^\d_./-]\d", text)) >= 2


def _is_secret(value: str, *, is_password: bool, is_literal: bool) -> bool:
    """A password may be mere words, but then it has to stand where only a value can."""
    if _PLACEHOLDER.search(value) or not value.isascii() or (_CODE.match(value) and not is_literal):
        return False
    if is_password:
        is_mixed = re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#$%^&+]", value)
        return len(value) >= 8 and bool(is_mixed or is_literal) and not re.match(r"[./~]+[\w.-]+/", value)
    return len(value) >= 12 and _looks_random(value) and not re.match(r"\w+://", value)


def _assigned(text: str) -> Iterator[Span]:
    for match in _ASSIGNED.finditer(text):
        group, sign = "quoted" if match["quoted"] else "bare", match["sign"].strip()
        value = match[group] if match["quoted"] else re.sub(r"&\w+=.*", "", match[group]).rstrip(".,;:)]}*_?")
        if not sign and not re.search(r"--[\w-]{0,30}$", text[max(0, match.start() - 32) : match.start()]):
            continue
        if sign == ">" and not text.startswith("</", match.end()):  # a placeholder, and no element
            continue
        is_variable = sign == "=" and (match["password"] or "").isupper() and not _CODE.match(value)
        is_literal = is_variable or (bool(match["quoted"]) and match["quote"] != "`")
        if _is_secret(value, is_password=bool(match["password"]), is_literal=is_literal):
            yield match.start(group), match.start(group) + len(value), "a key or password"


def _in_columns(text: str) -> Iterator[Span]:
    """Of a CSV file or a markdown table, under a heading such as `api_key`."""
    columns, separator, at = dict[int, bool](), "", 0
    for line in text.split("\n"):
        if columns and separator in line:
            for number, cell in enumerate(_cells(line, separator)):
                value = cell[0].strip(' \r"`')
                if number in columns and " " not in value and value.strip("-:"):
                    if _is_secret(value, is_password=columns[number], is_literal=separator != "|" and len(value) > 11):
                        yield (start := at + line.index(value, cell.start())), start + len(value), "a key or password"
        else:
            separator, columns = _heading(line)
        at += len(line) + 1


def _heading(line: str) -> tuple[str, dict[int, bool]]:
    """The separator, and for each column of secrets whether they are passwords."""
    separator = max("|\t;,", key=line.count)
    is_likely = separator in line and len(line) < 2000 and any(word in line.lower() for word in _NAME_WORDS)
    names = (_COLUMN.fullmatch(cell[0][:80]) for cell in _cells(line, separator)) if is_likely else ()
    return separator, {number: bool(name["password"]) for number, name in enumerate(names) if name}


def _cells(line: str, separator: str) -> Iterator[re.Match[str]]:
    cell, at = re.compile(_CELL.format(separator)), 0
    while at <= len(line) and (match := cell.match(line, at)):
        yield match
        at = match.end() + 1


def _unescaped(text: str) -> tuple[str, Callable[[int], int]]:
    """The text without the escapes of JSON, markdown and HTML, and the place in it of each place in that."""
    places, shifts = [0], [0]

    def character(escape: re.Match[str]) -> str:
        shifts.append(shifts[-1] + len(escape[0]) - 1)
        places.append(escape.end() - shifts[-1])
        name = escape[0].lstrip("\\")
        if name[0] == "&":
            return html.unescape(name)
        return chr(int(name[1:], 16)) if name[0] == "u" else {"n": "\n", "r": "\n", "t": "\t"}.get(name, name)

    return _ESCAPE.sub(character, text), lambda at: at + shifts[bisect_right(places, at) - 1]
