"""Earlier versions of files, and commit messages, as they would be without the target."""

import re
from dataclasses import replace
from functools import lru_cache

from wikimem._core.errors import InvalidFile
from wikimem._core.frontmatter import list_of, patch_front, read_front, split_front
from wikimem._core.values import content_hash, digest
from wikimem._jobs.erase.target import Target
from wikimem._store.format1.scrubbing import without_evidence
from wikimem._store.pages.journals import is_journal
from wikimem._store.pages.links import link_path, link_targets, without_links
from wikimem._store.pages.page import MARK, Block, decode, encode, split_lines
from wikimem._store.pages.record import read_record, write_record
from wikimem._store.pages.segments import segments
from wikimem._store.rewriting import History, Rewrite
from wikimem._store.vault import Vault
from wikimem._store.writer import OPERATION, SCOPE

_LINK = re.compile(r"\[(?:\\.|[^\[\]\\])*\]\(([^()\s]*)\)")
_TOKEN = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")


def _names(path: str, text: str, target: Target) -> bool:
    """Whether the text has an id of the target's, or links to a file of it."""
    tokens = set(_TOKEN.findall(text))
    named = any(tokens & ids for ids in (target.sources, target.keys, target.claims))
    return named or any(target.takes(link_path(path, link)) for link in link_targets(text))


def is_tainted_answer(path: str, text: str, target: Target) -> bool:
    is_answer = re.search(r"(?m)^type: answer\b", split_front(text)[0])
    return bool(is_answer) and (
        _names(path, text, target) or any(_is_tainted(mark, target) for mark in MARK.findall(text))
    )


def _is_tainted(mark: str, target: Target) -> bool:
    return mark in _marks(frozenset(target.claims), len(mark))


@lru_cache(maxsize=8)
def _marks(claims: frozenset[str], size: int) -> set[str]:
    return {digest(claim, size=size) for claim in claims}


def scrub_journal(path: str, text: str, target: Target) -> str:
    """A line about an erased thing goes. One about something else only loses its links to erased pages."""

    def is_gone(link: str) -> bool:
        return target.takes(link_path(path, link))

    lines = []
    # A formatter may have wrapped an entry.
    for line in re.split(r"(?<=\n)(?![ \t]+\S)", text):
        about = next(iter(link_targets(line)), "")
        decided = "<!-- decision " in line and not target.keys.isdisjoint(_TOKEN.findall(line))
        if not (is_gone(about) or (decided and "what=delete" not in line)):
            lines.append(scrub_names(_LINK.sub(lambda m: "an erased page" if is_gone(m[1]) else m[0], line), target))
    return "".join(lines)


def scrub_names(text: str, target: Target) -> str:
    escaped = text.replace("\\", "")
    for name in sorted((name for name in (*target.files, *target.sources) if name in escaped), key=len, reverse=True):
        text = re.sub(r"\\?".join(map(re.escape, name)), "an erased file", text)
    return text


def plan_rewrite(vault: Vault, history: History, target: Target) -> Rewrite:
    """The latest commit is already clean, and stays as it is, so that the working tree needs no change."""
    layout, blobs = vault.layout, dict[tuple[str, str], bytes | None]()
    past = [pair for pair in history.blobs if pair not in history.latest]
    for path, blob in past:
        is_copy = target.versions and layout.is_source(path) and content_hash(history.read(blob)) in target.versions
        if target.takes(path) or is_copy:
            blobs[path, blob] = None
    pages = (
        [pair for pair in past if (layout.is_page(pair[0]) or layout.is_ledger(pair[0])) and pair not in blobs]
        if target.sources
        else []
    )
    # First the pages that had nothing else, because their names have to go from the others.
    for _ in range(2):
        for path, blob in (pair for pair in pages if blobs.get(pair, b"") is not None):
            if (new := _scrub(vault, path, old := decode(history.read(blob)), target)) != old:
                blobs[path, blob] = None if new is None else encode(new)
        living = {path for path, blob in history.blobs if blobs.get((path, blob), b"") is not None}
        gone = {path for path, _ in blobs} - living
        target = replace(target, files=target.files | gone | set(map(layout.record_of, filter(layout.is_page, gone))))
    messages = {}
    for commit, (message, changed) in history.commits.items():
        if "Wikimem-" in message or message.endswith(" by hand\n"):
            subject, *body = split_lines(message)
            # The description of a review quotes claims.
            terse = [subject, "\n", *(line for line in body if line.lstrip().startswith("Wikimem-"))]
            kept = "".join(terse) if not blobs.keys().isdisjoint(changed) else message
        else:
            kept = message
        if not target.sources:
            kept = kept.replace(f"{SCOPE}: {target.scope}\n", "")
        if (new := scrub_names(kept, target)).strip() != message.strip():
            # What is left of a commit that was about the target is nothing for `undo` to take back.
            is_about = new.partition("\n")[0] != message.partition("\n")[0]
            messages[commit] = re.sub(f"(?<={OPERATION}: ).*", "erase", new) if is_about else new
    return Rewrite(blobs, messages)


def _scrub(vault: Vault, path: str, text: str, target: Target) -> str | None:
    """An earlier version of a page or of a file of the ledger. None if nothing is left of it."""
    if target.takes(path):
        return None
    if is_journal(path, text):
        return scrub_journal(path, text, target)
    try:
        if vault.layout.recorded_page(path):
            return _scrub_record(path, text, target)
        if vault.layout.is_ledger(path):
            return "".join(line for line in split_lines(text) if line[8:16] not in target.keys)
        return (
            None if is_tainted_answer(path, text, target) else _scrub_page(path, text, target, exists=vault.holds(path))
        )
    except InvalidFile:
        tainted = (
            line
            for line in split_lines(text)
            if _names(path, line, target) or any(_is_tainted(m, target) for m in MARK.findall(line))
        )
        return "".join(line for doomed in [set(tainted)] for line in split_lines(text) if line not in doomed)


def _scrub_record(path: str, text: str, target: Target) -> str:
    record = read_record(path, text)
    blocks = tuple(block for block in record.blocks if target.claims.isdisjoint(block.claims))
    if blocks == record.blocks:
        return text
    state = record.state | {"aliases": "\n".join(_kept_names(record.state.get("aliases", "").split("\n"), target))}
    front = record.front | {"aliases": _kept_names(list_of(record.front.get("aliases")), target)}
    return write_record(replace(record, state=state, front=front, blocks=blocks))


def _kept_names(names: list[str], target: Target) -> list[str]:
    return [name for name in names if digest(name) not in target.names]


def _scrub_page(path: str, text: str, target: Target, *, exists: bool) -> str | None:
    """Whatever carries the mark of an erased claim goes, and so does a heading that is then over nothing."""
    front, body = split_front(text)
    rest = without_evidence(path, body, target.keys, target.claims, lambda name: digest(name) in target.names)
    blocks = segments(split_lines(rest), 1, lambda mark: bool(MARK.fullmatch(f"[^{mark}]")))
    kept = [
        Block("other", block.extra)
        if any(_is_tainted(mark, target) for mark in (*block.marks, *[block.name] * (block.kind == "footnote")))
        else block
        for block in blocks
    ]
    if (rest := "".join(block.text for block in kept)) == body:
        return front + _without_erased_links(path, body, target) if "](" in body and "wikimem" in front else text
    if not exists and "[^" not in rest:
        return None
    rest = re.sub(r"(?m)^## .*\n\s*(?=^## |^\[\^|^<!--|\Z)", "", rest)
    meta = read_front(front, path)
    cited = [s for s in meta.get("sources") or () if not (isinstance(s, dict) and s.get("id") in target.sources)]
    updates = {"aliases": _kept_names(list_of(meta.get("aliases")), target)} | (
        {"sources": cited} if isinstance(meta.get("sources"), list) else {}
    )
    return patch_front(front, meta, updates, "\n") + _without_erased_links(path, rest, target)


def _without_erased_links(path: str, text: str, target: Target) -> str:
    """A line that only points to an erased page goes, and a sentence only loses its link."""
    lines = (
        line
        for line in split_lines(text)
        if "[^" in line or not any(target.takes(link_path(path, t)) for t in link_targets(line))
    )
    return "".join(without_links(path, line, target.takes) for line in lines)
