"""Keeping text as text in CommonMark and Obsidian, and reading it back."""

import json
import posixpath
import re
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import quote

from wikimem._core.text.sentences import split_code
from wikimem._core.text.words import squeeze

# Each branch of these opens with a plain character, which lets a search skip all others.
_SPECIAL = re.compile(
    r"[\\`*\[\]<$~_#^%=&](?:(?<=[\\`*\[\]<$~])|(?<=_)(?:(?<![^\W_]_)|(?![^\W_]))|(?<=[#^])(?<!\w.)(?=\S)"
    r"|(?<=%)(?=%)|(?<=%%)|(?<==)(?==)|(?<=&)(?=#?\w+;))"
)
_BLOCK_START = re.compile(r"^(\d{1,9}(?=[.)](?: |$))|(?=[-+>#=]))")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LITERAL = r"\\(?P<escaped>[!-/:-@\[-`{-~])|`(?<!``)(?P<ticks>`*)(?!`).+?(?<!`)`(?P=ticks)(?!`)"
_MASK = re.compile(_LITERAL)
_INLINE = re.compile(
    rf"{_LITERAL}|\[(?P<note>\^[^\]\s]+\])|\[\[(?:[^\]|]*\|)?(?P<wiki>[^\]]+)\]\]"
    r"|\[(?P<label>(?:\\.|[^\[\]\\])*)\]\([^()]*\)"
)
_FIELD = re.compile(r'([\w-]+)(?:=("(?:[^"\\]|\\.)*"|\S*))?')

Fields = Mapping[str, str | bool]


def printable(text: str) -> str:
    """Without the control characters that could drive a terminal or reorder a line."""
    return _CONTROL.sub("\ufffd", text)


def escape_inline(text: str) -> str:
    text = printable(text)
    if not _SPECIAL.search(text):
        return text
    return "".join(piece if code else _SPECIAL.sub(r"\\\g<0>", piece) for piece, code in split_code(text))


def guard_start(markdown: str) -> str:
    """Stops a line's first characters from opening a list, a quote or a heading."""
    return _BLOCK_START.sub(r"\1\\", markdown)


def escape(text: str) -> str:
    return guard_start(escape_inline(squeeze(text)))


def code_span(text: str) -> str:
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if len(ticks) > 1 else ""
    return f"{ticks}{pad}{printable(text)}{pad}{ticks}"


def masked(markdown: str) -> str:
    """The same length, with code spans and escapes blanked, so that a search finds only live markup."""
    if "`" not in markdown and "\\" not in markdown:
        return markdown
    return _MASK.sub(lambda match: "\0" * len(match.group()), markdown)


def without_picture_paths(markdown: str) -> str:
    """Of each picture, only the words that describe it."""
    return re.sub(r"!\[([^\[\]]*)\]\([^()]*\)", r"\1", markdown) if "![" in markdown else markdown


def visible(markdown: str) -> str:
    """The text without escapes, footnote marks and link targets."""

    def shown(match: re.Match[str]) -> str:
        if match["label"] is not None:
            return _INLINE.sub(shown, match["label"])
        return match["escaped"] or match["wiki"] or ("" if match["note"] else match.group())

    return squeeze(_INLINE.sub(shown, squeeze(markdown)))


def relative(page: str, target: str) -> str:
    """`target` as seen from `page`. Both are relative to the wiki's root."""
    here, there = posixpath.dirname(page).split("/"), target.split("/")
    shared = len(posixpath.commonprefix([here, there[:-1]]))
    return "/".join([".."] * (len(here) - shared) + there[shared:])


def resolve(page: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), target))


def link_target(page: str, target: str) -> str:
    return re.sub(r"[^\w./+-]", lambda m: quote(m.group(), safe=""), relative(page, target))


@lru_cache(maxsize=2_000)
def link(label: str, page: str, target: str, anchor: str = "") -> str:
    path = "" if target == page else link_target(page, target)
    return f"[{escape_inline(squeeze(label))}]({path}{'#' if anchor else ''}{anchor})"


def comment(name: str, fields: Fields) -> str:
    """Bookkeeping, invisible when rendered. Empty and false fields are left out."""
    parts = [name]
    for key, value in fields.items():
        if value is True:
            parts.append(key)
        elif value and re.fullmatch(r"[\w.,:/]+(?:-[\w.,:/]+)*", value):
            parts.append(f"{key}={value}")
        elif value:
            text = json.dumps(value, ensure_ascii=False)
            parts.append(f"{key}=" + re.sub("[<>`%\x7f-\x9f\u2028\u2029]|-(?=-)", _unicode_escape, text))
    return f"<!-- {' '.join(parts)} -->"


def _unicode_escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match.group()):04x}"


def read_fields(text: str) -> dict[str, str]:
    """The fields of a comment. A flag reads as "true". Raises ValueError on a damaged string."""
    return {
        m[1]: "true" if m[2] is None else json.loads(m[2]) if m[2].startswith('"') else m[2]
        for m in _FIELD.finditer(text)
    }
