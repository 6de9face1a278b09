"""Earlier versions of files, and commit messages, as they would be without the target."""

import re
from dataclasses import replace

from wikimem._core.errors import InvalidFile
from wikimem._core.values import content_hash
from wikimem._jobs.erase.target import Target, derived
from wikimem._store.draft import Draft, Sheet
from wikimem._store.draft.render import is_spent, render
from wikimem._store.pages.journals import is_journal
from wikimem._store.pages.links import link_path, link_targets
from wikimem._store.pages.page import Page, decode, encode, parse_page, split_lines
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


def is_tainted_answer(page: Page, target: Target) -> bool:
    return "question" in page.book and _names(page.path, page.text, target)


def without_tainted_prose(page: Page, target: Target) -> Page:
    """A claim that another source backs stays. Prose about it may have the erased words, so it loses its support."""
    blocks = (b if target.claims.isdisjoint(b.rests) else b._replace(rests=("erased",)) for b in page.blocks)
    return replace(page, blocks=tuple(blocks))


def scrub_journal(path: str, text: str, target: Target) -> str:
    """A line about an erased thing goes. One about something else only loses its links to erased pages."""

    def is_gone(link: str) -> bool:
        return target.takes(link_path(path, link))

    lines = []
    for line in split_lines(text):
        about = next(iter(link_targets(line)), "")
        decided = "<!-- decision " in line and not target.keys.isdisjoint(_TOKEN.findall(line))
        if not (is_gone(about) or (decided and "what=correct" in line)):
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
    pages = [pair for pair in past if layout.is_page(pair[0]) and pair not in blobs] if target.sources else []
    # First the pages that had nothing else, because their names have to go from the others.
    for _ in range(2):
        for path, blob in (pair for pair in pages if blobs.get(pair, b"") is not None):
            if (new := _scrub(vault, path, old := decode(history.read(blob)), target)) != old:
                blobs[path, blob] = None if new is None else encode(new)
        living = {path for path, blob in history.blobs if blobs.get((path, blob), b"") is not None}
        target = replace(target, files=target.files | {path for path, _ in blobs} - living)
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
    if is_journal(path, text):
        return scrub_journal(path, text, target)
    if "<!-- " not in text or not _names(path, text, target):
        return text
    try:
        page = parse_page(path, text)
    except InvalidFile:
        return "".join(line for line in split_lines(text) if not _names(path, line, target))
    if not page.managed:
        return text
    if is_tainted_answer(page, target):
        return None
    draft, evidence = Draft(vault), {e.key: e for e in vault.evidence(page)}
    draft.take_cited_sources(path, text)
    sheet = draft.sheets[path] = Sheet(without_tainted_prose(page, target), None, evidence, dict(page.book))
    sheet.dead_links |= target.files
    sheet.remove(derived(evidence.values(), target))
    return None if is_spent(sheet) else render(draft, sheet)
