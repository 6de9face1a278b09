"""A page's markdown as HTML. Raw HTML is shown as text, no image loads, and each citation opens its quote."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from wikimem._jobs.site.standing import Fact
from wikimem._store.pages.page import Block, Page

# Gives the address of a link as written, or "" if it leads nowhere. The flag says that it is a wikilink.
Resolve = Callable[[str, bool], str]
_WIKILINK = re.compile(r"!?\[\[([^\[\]|\n]*)(?:\|([^\[\]\n]*))?\]\]")
# Stands where a block's footnote marks were, and holds the block's number.
_END = re.compile("\ufdd0(\\d+)\ufdd1")


class Heading(NamedTuple):
    level: int
    id: str
    text: str


@dataclass(frozen=True, slots=True)
class Article:
    html: Markup
    headings: list[Heading]
    cited: list[Fact]  # in the order of their numbers


def heading_id(text: str) -> str:
    """As GitHub makes it."""
    return re.sub(r"[^\w\- ]", "", unquote(text).strip().lower()).replace(" ", "-")


def _wikilink(state: StateInline, silent: bool) -> bool:
    match = _WIKILINK.match(state.src, state.pos)
    if match and not silent:
        state.push("link_open", "a", 1).attrs = {"href": match[1].strip(), "wikilink": 1}
        state.push("text", "", 0).content = match[2] or match[1]
        state.push("link_close", "a", -1)
    state.pos = match.end() if match else state.pos
    return bool(match)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.inline.ruler.before("link", "wikilink", _wikilink)
    return parser


def _markdown(page: Page) -> tuple[str, dict[int, str]]:
    """Without title and bookkeeping, and the claim whose bullet starts at each line."""
    parts, bullets, line = [], {}, 0
    title = next((block for block in page.blocks if block.level == 1), None)
    for number, block in enumerate(page.blocks):
        text = _END.sub("", block.text)
        if block is title or block.kind in ("state", "footnote"):
            text = block.extra
        elif block.claims:
            text = f"{block.lead}{block.body}\ufdd0{number}\ufdd1{block.extra}"
            bullets[line] = block.claims[0] if block.kind == "claim" and block.is_bullet else ""
        parts.append(text)
        line += text.count("\n")
    return "".join(parts), bullets


def _html(markup: str, *values: object) -> Token:
    return Token("html_inline", "", 0, content=str(Markup(markup).format(*values)))


def _with_links(children: Sequence[Token], resolve: Resolve) -> list[Token]:
    shown, closing = [], ""
    for token in children:
        if token.type == "link_open":
            url = resolve(str(token.attrs["href"]), "wikilink" in token.attrs)
            shown.append(_html('<a href="{}" rel="noreferrer">' if url else '<span class="unlinked">', url))
            closing = "</a>" if url else "</span>"
        elif token.type == "link_close":
            shown.append(_html(closing))
        elif token.type == "image":
            shown.append(_html('<span class="unlinked">[image: {}]</span>', token.content or token.attrs["src"]))
        else:
            shown.append(token)
    return shown


class _Citations:
    def __init__(self, fact: Callable[[str], Fact | None]) -> None:
        self._fact = fact
        self.cited: dict[str, Fact] = {}
        self._numbers: dict[str, int] = {}

    def after(self, block: Block) -> str:
        """A button for each claim that it cites, and in words what is amiss with those that it states."""
        facts = {id: fact for id in block.claims if (fact := self._fact(id))}
        html = Markup()
        for id, fact in facts.items():
            anchor = Markup(' id="{}"').format(id) if id not in self.cited and block.kind == "sentence" else ""
            self.cited[id], number = fact, self._numbers.setdefault(id, len(self._numbers) + 1)
            button = '<button class="cite"{0} popovertarget="quote-{1}" aria-label="Citation {2}">{2}</button>'
            html += Markup(button).format(anchor, id, number)
        for mark in dict.fromkeys(mark for id in block.own_claims if id in facts for mark in facts[id].marks):
            html += Markup(' <span class="tag {}">{}</span>').format(*mark)
        return html


def article(page: Page, fact: Callable[[str], Fact | None], resolve: Resolve) -> Article:
    parser, env = _parser(), dict[str, Any]()
    text, bullets = _markdown(page)
    tokens, headings, taken = parser.parse(text, env), list[Heading](), Counter[str]()
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        if token.type == "list_item_open" and token.map and (own := fact(bullets.get(token.map[0], ""))):
            token.attrs = {"id": own.claim.id, "class": f"claim {own.claim.status}"}
        elif token.type in ("th_open", "td_open"):
            token.attrs = {}  # an inline style, which the viewer's policy forbids
        elif token.type == "heading_open" and following:
            words = "".join(child.content for child in following.children or ())
            id = heading_id(words)
            token.attrs = {"id": f"{id}-{taken[id]}" if taken[id] else id}
            taken[id] += 1
            headings.append(Heading(int(token.tag[1]), str(token.attrs["id"]), words))
        elif token.type == "inline":
            token.children = _with_links(token.children or (), resolve)
    citations = _Citations(fact)

    def cite(end: re.Match[str]) -> str:
        return "".join(map(citations.after, page.blocks[int(end[1]) : int(end[1]) + 1]))

    html = _END.sub(cite, parser.renderer.render(tokens, parser.options, env))
    return Article(Markup(html), [heading for heading in headings if heading.id], list(citations.cited.values()))
