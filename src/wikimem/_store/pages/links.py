"""Finding the links in a page, and pointing them elsewhere."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from wikimem._core.markup import link_target, masked, resolve
from wikimem._store.pages.page import CITING, Page, split_lines

_MARKDOWN = re.compile(
    r"\[(?P<label>[^\[\]]*)\]\((?:<(?P<angled>[^<>]*)>|(?P<target>(?:[^()\s]|\([^()\s]*\))*))(?: +\"[^\"]*\")?\)"
)
_WIKI = re.compile(r"\[\[(?! )([^\[\]|#\0]*)(?:[#|\0][^\[\]]*)?\]\]")
_DEFINITION = re.compile(r"\[([^\[\]^]+)\]: <?([^\s>]+)")
_TAKEN = re.compile(r"^(?:~~)?\*\*[^*]+:\*\*|\[\[.*?\]\]|\[[^\[\]]*\]\([^()]*\)|<[^<>\s]+>")
_COMMENT = re.compile(r"<!--.*?-->")
_OUTSIDE = re.compile(r"[a-zA-Z][\w+.-]*:|//")


class Link(NamedTuple):
    line: int
    target: str  # a path from the wiki's root, or the name in a wikilink
    wikilink: bool = False
    ours: bool = False
    written: str = ""  # the target as typed; for a wikilink, that of its definition, which Foam writes


def link_targets(markdown: str) -> list[str]:
    return [match["angled"] or match["target"] or "" for match in _MARKDOWN.finditer(masked(markdown))]


@lru_cache(maxsize=1_000)  # a page links to each of its sources many times
def link_path(page: str, target: str, top: str = "") -> str:
    path = unquote(re.split("[#?]", target)[0])
    if not path or _OUTSIDE.match(target):
        return ""
    return resolve(top, path[1:]) if path.startswith("/") else resolve(page, path)


def links_of(page: Page, top: str) -> Iterator[Link]:
    """Links to files, outside code. `top` is the folder that a leading slash stands for."""
    defined = {m[1].casefold(): unquote(m[2]) for block in page.blocks if (m := _DEFINITION.match(block.text))}
    for block in page.blocks:
        if block.kind == "code" or "[" not in block.text:
            continue
        ours = block.kind in (*CITING, "line", "footnote") and not block.edited
        # A formatter may have wrapped a line of ours in the middle of a link.
        for number, line in enumerate([block.text] if ours else split_lines(block.text), block.line):
            if "](" not in line and "[[" not in line:
                continue
            if block.kind == "other" and re.match(r"(?: {4}|\t)\s*(?![-*+] |\d+\. )\S", line):
                continue
            live = _COMMENT.sub("", masked(line))
            yield from (
                Link(number, path, ours=ours, written=unquote(t.partition("#")[0]))
                for t in link_targets(live)
                if (path := link_path(page.path, t, top))
            )
            for match in (match for match in _WIKI.finditer(live) if match[1].strip()):
                yield Link(number, match[1].strip(), wikilink=True, written=defined.get(match[0][2:-2].casefold(), ""))


def without_links(page: str, markdown: str, is_dead: Callable[[str], bool]) -> str:
    """Leaves only the label of each link to a path that is dead."""
    for match in reversed(list(_MARKDOWN.finditer(masked(markdown)))):
        path = link_path(page, match["angled"] or match["target"] or "")
        if path and is_dead(path):
            markdown = (
                markdown[: match.start()]
                + markdown[match.start("label") : match.end("label")]
                + markdown[match.end() :]
            )
    return markdown


def with_links(
    page: str, markdown: str, mentions: Callable[[str], Iterable[tuple[int, int, str]]], linked: set[str]
) -> str:
    """Links the first mention of each page that is not yet in `linked`, and adds it there."""
    free = _TAKEN.sub(lambda match: "\0" * len(match[0]), masked(markdown))
    parts, at = [], 0
    for start, end, path in mentions(free):
        if path not in linked and "\0" not in free[start:end] and free[start - 1 : start] != "!":
            linked.add(path)
            parts += [markdown[at:start], f"[{markdown[start:end]}]({link_target(page, path)})"]
            at = end
    return "".join([*parts, markdown[at:]])
