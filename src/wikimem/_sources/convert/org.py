"""Org files."""

import re

from wikimem._sources.convert.text import Given, Text, as_code, as_table

_PART = re.compile(
    r"(?ims)^[ \t]*#\+begin_(?P<block>src|example|export|comment)\b[^\n]*\n(?P<code>.*?)^[ \t]*#\+end_(?P=block)[^\n]*"
    r"|^[ \t]*:LOGBOOK:.*?^[ \t]*:END:[^\n]*"
    r"|(?P<table>(?:^[ \t]*\|[^\n]*\n?)+)"
    r"|^[^\n]*\n?"
)
_HEADING = re.compile(r"(\*+) +(?:(TODO|NEXT|WAITING|DONE) +)?(?:\[#\w\] +)?(.*?)(?:\s+:[\w@#%:]+:)?\s*")
_INLINE = (
    (r"\[\[[^\]]+\]\[([^\]]+)\]\]|\[\[([^\]]+)\]\]", r"\1\2"),
    (r"[<\[](\d{4}-\d\d-\d\d)(?: [^\W\d]+\.?)?( [\d:-]+)?[^<>\[\]]*[>\]]", r"\1\2"),
    (r"(?<![^\s(])([=~])(?=\S)(.+?)(?<=\S)\1(?![^\s.,;:!?)])", r"`\2`"),
    (r"(?<![^\s(])([*/_])(?=\w)([^*/_]+)(?<=\S)\1(?![^\s.,;:!?)])", r"\2"),
    (r"^(\s*[-+] .+?) :: ", r"\1: "),
)


def read_org(given: Given) -> Text:
    text, lines = Text(), []
    for part in _PART.finditer(given.text):
        line = part[0].rstrip("\n")
        if part["table"]:
            rows = (row.strip().strip("|") for row in _inline(line).split("\n"))
            lines += ["", as_table([row.split("|") for row in rows if not row.startswith("--")]), ""]
        elif "\n" in line:
            lines += [as_code(part["code"] or "")] if (part["block"] or "").lower() != "comment" else []
        elif keyword := re.fullmatch(r"(?i)#\+(title|author|date): *(.*)", line):
            text.header.setdefault(keyword[1].lower(), _inline(keyword[2]))
        else:
            lines.append(_line(line))
    text.add(re.sub(r"\n{3,}", "\n\n", "\n".join(lines)))
    return text


def _line(line: str) -> str:
    if heading := _HEADING.fullmatch(line):
        marker = {None: "#" * min(6, len(heading[1]) + 1), "DONE": "- [x]"}.get(heading[2], "- [ ]")
        return f"\n{marker} {_inline(heading[3])}\n"
    if re.match(r"(?i)\s*(?:#\+|#(?: |$)|CLOCK:|:(?:\w+:\s*$|(?:custom_)?id:))", line):
        return ""
    if field := re.fullmatch(r"\s*(?::([\w-]+)|(SCHEDULED|DEADLINE|CLOSED)): +(.*)", line):
        return f"- {(field[1] or field[2]).replace('_', ' ').capitalize()}: {_inline(field[3])}\n"
    is_item = re.match(r"\s*(?:[-+]|\d+[.)]) ", line)
    return _inline(line if is_item else line.lstrip())


def _inline(line: str) -> str:
    for pattern, replacement in _INLINE:
        line = re.sub(pattern, replacement, line)
    return line
