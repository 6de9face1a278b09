"""A file that wikimem has written into, wherever it now lies, as it would be without the target."""

import posixpath
import re
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from wikimem._core.errors import InvalidFile
from wikimem._core.frontmatter import list_of, patch_front, read_front, split_front
from wikimem._core.markup import escape_inline
from wikimem._core.text.names import slug
from wikimem._jobs.erase import kinds
from wikimem._jobs.erase.target import Target
from wikimem._store.format1.scrubbing import without_evidence
from wikimem._store.pages.journals import is_journal
from wikimem._store.pages.jsonlines import read_lines, write_lines
from wikimem._store.pages.links import link_path, link_targets, without_links
from wikimem._store.pages.page import MARK, Block, split_lines
from wikimem._store.pages.record import read_record, write_record
from wikimem._store.pages.segments import segments

_LINK = re.compile(r"\[(?:\\.|[^\[\]\\])*\]\(([^()\s]*)\)")
_KEYS = re.compile(r"(?<= keys=)[\w,]+")


def scrub(path: str, text: str, target: Target, *, is_kept: bool) -> str | None:
    """None if nothing is left of it. A page that `is_kept` stays for what people wrote on it."""
    if is_journal(path, text):
        return scrub_journal(path, text, target)
    if kinds.is_export(path, text):
        return None if target.has_trace_in(text) else text
    try:
        if kinds.is_ledger(path):
            return _scrub_ledger(path, text, target)
        if not path.endswith(".md") or not ("[^" in text or kinds.is_page(text)):
            return text
        return None if is_tainted_answer(path, text, target) else _scrub_page(path, text, target, is_kept=is_kept)
    except InvalidFile:
        lines = (line for line in split_lines(text) if not _is_about(path, line, target))
        return without_names("".join(lines), target)


def _leads_to(path: str, link: str, target: Target) -> bool:
    """The links of a page that was moved lead nowhere, but still name the source."""
    source = re.search(r"(?<![^/])raw/[^#]*", unquote(link))
    return target.takes(link_path(path, link)) or bool(source and target.takes(source[0]))


def _is_about(path: str, text: str, target: Target) -> bool:
    is_cited = not target.marks.isdisjoint(MARK.findall(text))
    return is_cited or target.has_id_in(text) or any(_leads_to(path, link, target) for link in link_targets(text))


def is_tainted_answer(path: str, text: str, target: Target) -> bool:
    return bool(re.search(r"(?m)^type: answer\b", split_front(text)[0])) and _is_about(path, text, target)


def scrub_journal(path: str, text: str, target: Target) -> str:
    """A line about an erased thing goes. One about something else only loses its links to erased pages."""

    def unlinked(link: re.Match[str]) -> str:
        return "an erased page" if _leads_to(path, link[1], target) else link[0]

    lines = []
    # A formatter may have wrapped an entry.
    for line in re.split(r"(?<=\n)(?![ \t]+\S)", text):
        keys = set("".join(_KEYS.findall(line)).split(",")) if "<!-- decision " in line else set()
        is_gone = _leads_to(path, next(iter(link_targets(line)), ""), target) or keys & target.keys
        # A deletion also keeps the claims of other sources from coming back, and it quotes nothing.
        if not is_gone or ("what=delete" in line and keys - target.keys):
            lines.append(without_names(without_paths(_LINK.sub(unlinked, line), target), target))
    return target.phrases.taken_out("".join(lines))


def without_paths(text: str, target: Target) -> str:
    escaped = text.replace("\\", "")
    for name in sorted((name for name in (*target.files, *target.sources) if name in escaped), key=len, reverse=True):
        text = re.sub(r"(?<![\w/])" + r"\\?".join(map(re.escape, name)), "an erased file", text)
    return text


def without_names(text: str, target: Target) -> str:
    for name in sorted(target.names, key=len, reverse=True):
        for spelling in (spelling for spelling in {name, escape_inline(name)} if spelling in text):
            text = re.sub(rf"(?<![\w/=-]){re.escape(spelling)}(?![\w=-]|\.\w)", "Erased", text)
        if (stem := slug(name)) in text:
            text = "erased" if text == stem else re.sub(rf"(?<![\w-]){re.escape(stem)}(?=\.md\b)", "erased", text)
    return text


def _scrub_ledger(path: str, text: str, target: Target) -> str:
    def nameless(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: nameless(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(nameless, value))
        return without_names(value, target) if isinstance(value, str) else value

    if kinds.is_record(path):
        record = read_record(path, text)
        blocks = tuple(block for block in record.blocks if target.claims.isdisjoint(block.claims))
        cleaned = replace(record, state=nameless(record.state), front=nameless(record.front), blocks=blocks)
        return text if cleaned == record else write_record(cleaned)
    rows = [row for _, row in read_lines(path, text)]
    named = ("on", "subject", "alias", "topic")
    kept = [row | {key: nameless(row[key]) for key in named if key in row} for row in rows]
    kept = [row for row in kept if row.get("key") not in target.keys]
    return text if kept == rows else write_lines(kept)


def _scrub_page(path: str, text: str, target: Target, *, is_kept: bool) -> str | None:
    """Whatever carries the mark of an erased claim goes, and so does a heading that is then over nothing."""
    front, body = split_front(text)
    rest = _without_claims(path, without_evidence(path, body, target.keys, target.claims), target)
    if not kinds.is_page(text):
        return front + rest
    meta = read_front(front, path)
    if not is_kept and "[^" not in rest and (rest != body or meta.get("title") in target.names):
        return None
    if rest != body:
        rest = re.sub(r"(?m)^## .*\n\s*(?=^## |^\[\^|^<!--|\Z)", "", rest)
    updates: dict[str, Any] = {}
    if target.names.intersection(aliases := list_of(meta.get("aliases"))):
        updates["aliases"] = [name for name in aliases if name not in target.names]
    if rest != body and isinstance(cited := meta.get("sources"), list):
        updates["sources"] = [s for s in cited if not (isinstance(s, dict) and s.get("id") in target.sources)]
    front = patch_front(front, meta, updates, "\n") if updates else front
    return without_names(front + _without_erased_links(path, rest, target), target)


def _without_claims(path: str, body: str, target: Target) -> str:
    marks = target.marks.intersection(MARK.findall(body))
    blocks = list(segments(split_lines(body), 1, lambda mark: bool(MARK.fullmatch(f"[^{mark}]")))) if marks else []
    for block in (block for block in blocks if block.kind == "footnote"):
        links = list(link_targets(block.text))
        # It is the claim as other sources alone back it, or a claim that has the same mark by chance.
        if any("raw/" in link for link in links) and not any(_leads_to(path, link, target) for link in links):
            marks.discard(block.name)

    def kept(block: Block) -> str:
        left = block.added if block.is_row else block.extra
        return left if marks & {*block.marks, *[block.name] * (block.kind == "footnote")} else block.text

    return "".join(map(kept, blocks)) if marks else body


def _without_erased_links(path: str, text: str, target: Target) -> str:
    """A line that only points to an erased page goes, and a sentence only loses its link."""
    if not any(target.takes(link_path(path, link)) for link in link_targets(text)):
        return text
    lines = (
        line
        for line in split_lines(text)
        if "[^" in line or not any(target.takes(link_path(path, link)) for link in link_targets(line))
    )
    return "".join(without_links(path, line, target.takes) for line in lines)


def records_of(pages: set[str], paths: set[str]) -> set[str]:
    """Those of the paths that are the records of the pages."""
    return {p for p in paths if posixpath.splitext(p.replace(".ledger/pages/", ""))[0] + ".md" in pages} - pages
