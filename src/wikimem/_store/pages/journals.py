"""The three files that wikimem keeps about the wiki: decisions, log and index."""

import posixpath
import re
from collections.abc import Iterable, Sequence

from wikimem._core.markup import comment, escape_inline, link, read_fields
from wikimem._core.values import Decision
from wikimem._store.pages.page import split_lines

LOG_MARK = "<!-- wikimem-log -->"
INDEX_START, INDEX_END = "<!-- wikimem-index: rebuilt from here -->", "<!-- wikimem-index: to here -->"
# Up to this many pages the root index lists them all; beyond it each folder has its own.
FLAT_INDEX = 200
_PLAIN_ENTRY = re.compile(r"- \[[A-Za-z0-9 ,.:'()-]+\]\([\w./-]+\)")
_DECISION = re.compile(r"<!-- decision ([^<>]*)-->\s*$")
_DECISIONS_HEAD = (
    "---\ntype: decisions\n---\n# Decisions\n\nWhat people decided, oldest first. Lines are only added.\n\n"
)


def is_journal(path: str, text: str) -> bool:
    """Whether the file is one of these and wikimem's own, where a person may have written one of the same name."""
    name = posixpath.basename(path)
    if name.endswith("decisions.md"):
        return text.replace("\r", "").startswith(_DECISIONS_HEAD[:20]) or "<!-- decision what=" in text
    return (name == "log.md" and LOG_MARK in text) or (name == "index.md" and INDEX_START in text)


def _in_style_of(text: str, addition: str) -> str:
    return addition.replace("\n", "\r\n") if "\r\n" in text else addition


def read_decisions(text: str) -> list[Decision]:
    found = []
    for number, line in enumerate(split_lines(text), 1):
        if match := _DECISION.search(line):
            try:
                given = read_fields(match[1])
            except ValueError:
                continue
            keys = tuple(filter(None, given.get("keys", "").split(",")))
            note = line[: match.start()].partition(":** ")[2].strip()
            found.append(Decision(given.get("what", ""), given.get("at", ""), given.get("by", ""), keys, note, number))
    return sorted(found, key=lambda decision: decision.at)


def held(decisions: Iterable[Decision], *kinds: str) -> set[str]:
    """The keys of the decisions of these kinds that nothing has lifted since."""
    keys: set[str] = set()
    for decision in decisions:
        if decision.what in kinds:
            keys.update(decision.keys)
        elif decision.what == "lift":
            keys.difference_update(decision.keys)
    return keys


def append_decisions(text: str, decisions: Iterable[Decision]) -> str:
    lines = "".join(
        f"- {d.at[:10]} **{d.what}, by {escape_inline(d.by)}:** {d.note} "
        f"{comment('decision', {'what': d.what, 'at': d.at, 'by': d.by, 'keys': ','.join(d.keys)})}\n"
        for d in decisions
    )
    text = text or _DECISIONS_HEAD
    return text + _in_style_of(text, lines if text.endswith("\n") else "\n" + lines)


def add_to_log(text: str, day: str, entries: Sequence[str]) -> str:
    text = text or f"# Log\n{LOG_MARK}\n"
    lines = "".join(f"- {entry}\n" for entry in reversed(entries))
    for heading in re.finditer(r"(?m)^## (\d{4}-\d\d-\d\d).*\n", text):
        if heading[1] == day:
            return text[: heading.end()] + _in_style_of(text, lines) + text[heading.end() :]
        if heading[1] < day:
            return text[: heading.start()] + _in_style_of(text, f"## {day}\n{lines}\n") + text[heading.start() :]
    return text + _in_style_of(text, f"\n## {day}\n{lines}")


def latest_entries(log: str, count: int) -> list[tuple[str, str]]:
    """Each with its day, the newest first. A formatter may have wrapped them."""
    found, day = list[tuple[str, str]](), ""
    for match in re.finditer(r"(?m)^## (\d{4}-\d\d-\d\d)|^[-*+] (.*(?:\n +\S.*)*)", log):
        day = match[1] or day
        found += [(day, " ".join(match[2].split()))] if match[2] else []
        if len(found) == count:
            break
    return found


def index_entry(index: str, path: str, title: str) -> str:
    folder = index.removesuffix("index.md")
    # A large folder is listed again for each new page, and most entries need no escaping.
    if path.startswith(folder) and _PLAIN_ENTRY.fullmatch(entry := f"- [{title}]({path[len(folder) :]})"):
        return entry
    return f"- {link(title, index, path)}"


def write_index(text: str, index: str, lines: Iterable[str], *, root: bool) -> str:
    """Replaces the part between the marks."""
    if not text:
        folder = posixpath.basename(posixpath.dirname(index))
        head = '---\nokf_version: "0.2"\n---\n# Index' if root else f"# {folder.capitalize()}"
        text = f"{head}\n\n{INDEX_START}\n{INDEX_END}\n"
    before, _, rest = text.partition(INDEX_START)
    after = rest.partition(INDEX_END)[2] if INDEX_END in rest else "\n"
    return before + _in_style_of(text, "\n".join([INDEX_START, *lines, "", INDEX_END])) + after


def merge_journal(path: str, base: str, ours: str, theirs: str) -> str:
    """Our text with the lines that only theirs has added."""
    known = {line.strip() for line in split_lines(base + "\n" + ours)}
    if path.endswith("decisions.md"):
        return ours + "".join(line for line in split_lines(theirs) if line.strip() not in known)
    added: dict[str, list[str]] = {}
    section = ""
    for line in (line.strip() for line in split_lines(theirs)):
        section = line if line.startswith("## ") else section
        if line.startswith("- ") and line not in known:
            added.setdefault(section, []).append(line)
    for section, lines in added.items():
        if path.endswith("log.md"):
            ours = add_to_log(ours, section[3:13], [line[2:] for line in reversed(lines)])
            continue
        heading = re.search(rf"(?m)^{re.escape(section)}\r?\n", ours) if section else None
        at = heading.end() if heading else ours.rfind(INDEX_END)
        ours = ours[:at] + _in_style_of(ours, "\n".join(lines if heading else [section, *lines, ""]) + "\n") + ours[at:]
    return ours
