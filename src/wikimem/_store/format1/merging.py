"""Merging what a branch or a clone of format 1 did to a page.

Its changes are appended as lines of format 1, which a page may hold until it is next written.
"""

from wikimem._core.frontmatter import patch_front
from wikimem._core.markup import comment
from wikimem._store.format1.parser import occurs_in
from wikimem._store.pages.page import Page
from wikimem._store.pages.parsing import parse_page

_DERIVED = ("confidence", "stale_after", "sources", "generated", "verified")


def merge_format1(path: str, base: str, ours: str, theirs: str) -> str:
    """At least one of the two sides is in format 1."""
    kept, branch = (ours, theirs) if occurs_in(theirs) else (theirs, ours)
    old, page, changed = (parse_page(path, text) for text in (base, kept, branch))
    before, now = ({e.key: e for e in side.evidence if e.claim in side.shown} for side in (old, changed))
    claims = {e.claim for key, e in now.items() if before.get(key) != e or changed.shown[e.claim].edited}
    added = [block.text for block in changed.blocks if block.kind == "claim" and block.name in claims]
    added += _footnotes(changed, claims)
    known = {line.strip() for side in (old, page) for _, line in side.notes()}
    notes = "".join(
        line
        for _, line in changed.notes()
        if line.strip() and line.strip() not in known and not any(line in text for text in added)
    )
    state = {key: value for key, value in changed.state.items() if old.state.get(key) != value and key != "at"}
    state |= {"state": "compiled"} if "state" in old.state and "state" not in changed.state else {}
    state |= {"removed": ",".join(before.keys() - now.keys()), "unsettled": "true"}
    meta = {key: value for key, value in changed.meta.items() if old.meta.get(key) != value and key not in _DERIVED}
    parts = [kept[len(page.front) :], notes, comment("wikimem", state), *added]
    body = (page.newline * 2).join(part.rstrip() for part in parts if part) + page.newline
    return patch_front(page.front, page.meta, meta, page.newline) + body


def _footnotes(page: Page, claims: set[str]) -> list[str]:
    """With only the quotes of these claims."""
    found = []
    for block in (block for block in page.blocks if block.kind == "footnote"):
        head, *lines = block.text.splitlines(keepends=True)
        own = [line for line in lines if any(f"<!-- {claim} " in line for claim in claims)]
        found += [head + "".join(own)] if own else []
    return found
