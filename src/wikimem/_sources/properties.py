"""A note's frontmatter as rows, since in Obsidian the facts about a book or a person are its properties."""

import re

from wikimem._core.text.sentences import plain
from wikimem._sources.blocks import Block

# These describe the file, or steer a program that shows it.
_OF_THE_FILE = frozenset(
    "title date dated created updated modified published last-updated lastmod tags tag aliases alias id uid doi url "
    "source kind layout template permalink slug draft publish weight order nav-order sidebar-position toc lang "
    "cssclass cssclasses cover image banner icon".split()
)
_OURS = frozenset(("converted", "subject", "corrects", "key-revision"))
_KEY = re.compile(r"""["']?([^\W\d][\w -]*?)["']? *:(?:\s|$)""")


def property_blocks(front: list[str], header: dict[str, str]) -> list[Block]:
    """`front` has the frontmatter's lines, and `header` the values that were read from them."""
    if not front or front[0].strip() != "---" or _OURS & header.keys():
        return []
    keys = {i: found[1] for i, line in enumerate(front) if (found := _KEY.match(line))}
    blocks = []
    for (start, key), end in zip(keys.items(), [*list(keys)[1:], len(front) - 1], strict=False):
        name = key.lower().replace("_", "-")
        value = header.get(name, "")
        # An author is the note's own, unless it is a link: then the note is about somebody's work.
        if value and name not in _OF_THE_FILE and (not name.startswith("author") or "[[" in value):
            cells = (name.replace("-", " ").capitalize(), plain(value))
            blocks.append(Block("row", start + 1, tuple(front[start:end]), columns=("", ""), cells=cells))
    return blocks
