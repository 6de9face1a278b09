"""AsciiDoc files. What they include from other files is not followed."""

import re

from wikimem._sources.convert.text import Given, Text, as_code, as_table

_PART = re.compile(
    r"(?ms)^(?P<fence>-{4,}|\.{4,}|\+{4,}|/{4,}|\|={3,})[ \t]*\n(?P<inside>.*?)^(?P=fence)[ \t]*$|^[^\n]*\n?"
)
# Comments, the attributes and the delimiters of blocks, and directives.
_UNSEEN = re.compile(r"//.*|\[.*\]|[=*_]{4,}|--|\+|<<<|'''|\w+::\S*\[.*\]")
_INLINE = (
    (r"(?:link:|xref:|mailto:|(?=https?://))([^\s\[]+)\[([^\]]*)\]", lambda m: m[2].rstrip("^") or m[1]),
    (r"<<[^<>,]+,\s*([^<>]+)>>|<<([^<>]+)>>", lambda m: m[1] or m[2]),
    (r"footnote:\w*\[([^\]]*)\]", lambda m: f" ({m[1]})"),
    (r"(?<![^\s(])([*_#])(?=\w)([^*_#]+)(?<=\S)\1(?![^\s.,;:!?)])", lambda m: m[2]),
    (r" \+$", lambda m: ""),
)


def read_asciidoc(given: Given) -> Text:
    text, lines, attributes = Text(), [], dict[str, str]()
    in_header = False
    for part in _PART.finditer(given.text):
        line = re.sub(r"\{([\w-]+)\}", lambda m: attributes.get(m[1], m[0]), part[0].rstrip())
        if fence := part["fence"]:
            inside = line.partition("\n")[2].rpartition("\n")[0]
            lines += ["", "" if fence[0] == "/" else _table(inside) if fence[0] == "|" else as_code(inside), ""]
        elif attribute := re.fullmatch(r":!?([\w-]+)!?: *(.*)", line):
            attributes[attribute[1].lower()] = attribute[2]
        elif in_header and line and not line.startswith("//") and not re.search(r"^=|[.!?]$", line):
            attributes.setdefault("revdate" if re.search(r"\d{4}|^v\d", line) else "author", line)
        else:
            in_header = (in_header and line.startswith("//")) or (line.startswith("= ") and not any(lines))
            lines.append("" if _UNSEEN.fullmatch(line) else _line(line))
    text.header = {
        "author": attributes.get("author", ""),
        "date": attributes.get("revdate") or attributes.get("date", ""),
    }
    text.add(re.sub(r"\n{3,}", "\n\n", "\n".join(lines)))
    return text


def _line(line: str) -> str:
    if heading := re.fullmatch(r"(={1,6}) +(.*)", line):
        return f"\n{'#' * len(heading[1])} {_inline(heading[2])}\n"
    if item := re.fullmatch(r"\s*(\*+|\.+|-) +(.*)", line):
        return f"{'  ' * (len(item[1]) - 1)}- {_inline(item[2]).replace('[*] ', '[x] ')}"
    if term := re.fullmatch(r"(\w[^:]*):{2,4}(?: +(.*))?", line):
        return f"- {_inline(term[1])}: {_inline(term[2] or '')}"
    return f"\n{_inline(line[1:])}\n" if re.match(r"\.\w", line) else _inline(line.lstrip())


def _table(inside: str) -> str:
    """A row may take a line for each cell, so the first line or the first paragraph gives the width."""
    first = inside.strip().partition("\n")[0]
    width = first.count("|") if first.count("|") > 1 else inside.strip().partition("\n\n")[0].count("|")
    cells = [_inline(cell) for cell in re.split(r"(?<!\\)\|", inside)[1:]]
    return as_table([cells[i : i + width] for i in range(0, len(cells), width or 1)])


def _inline(line: str) -> str:
    for pattern, replacement in _INLINE:
        line = re.sub(pattern, replacement, line)
    return line
