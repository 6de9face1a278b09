"""A page's markdown as HTML. Raw HTML is shown as text, no image loads, and each claim leads to its evidence."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from wikimem._core.results import Claim
from wikimem._store.pages.page import Page

# Gives the address of a link as written, or "" if it leads nowhere. The flag says that it is a wikilink.
Resolve = Callable[[str, bool], str]
_WIKILINK = re.compile(r"!?\[\[([^\[\]|#\n]*)(?:#[^\[\]|\n]*)?(?:\|([^\[\]\n]*))?\]\]")
_CLAIM = "claim:"


def _wikilink(state: StateInline, silent: bool) -> bool:
    match = _WIKILINK.match(state.src, state.pos)
    if match and not silent:
        state.push("link_open", "a", 1).attrs = {"href": match[1].strip(), "wikilink": 1}
        state.push("text", "", 0).content = match[2] or match[0].strip("![]")
        state.push("link_close", "a", -1)
    state.pos = match.end() if match else state.pos
    return bool(match)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.inline.ruler.before("link", "wikilink", _wikilink)
    return parser


def _markdown(page: Page) -> tuple[str, dict[int, str]]:
    """Without title and bookkeeping, and the claim that starts at each line."""
    parts, claims, line, numbers = [], {}, 0, dict[str, int]()
    title = next((block for block in page.blocks if block.level == 1), None)
    for block in page.blocks:
        text = block.text
        if block is title or block.kind in ("state", "footnote"):
            text = block.extra
        elif block.kind == "claim" and block.lead:
            claims[line] = block.claims[0]
            text = block.lead + block.body + block.extra
        elif block.claims:
            cites = "".join(f"[{numbers.setdefault(id, len(numbers) + 1)}]({_CLAIM}{id})" for id in block.claims)
            text = block.lead + block.body + cites + block.extra
        parts.append(text)
        line += text.count("\n")
    return "".join(parts), claims


def _html(markup: Markup) -> Token:
    return Token("html_inline", "", 0, content=str(markup))


def _inline(
    children: Sequence[Token], resolve: Resolve, claim_url: Callable[[str], str], claim: Claim | None, corrector: str
) -> list[Token]:
    shown: list[Token] = []
    closing = ""
    for token in children:
        if token.type == "link_open":
            href = str(token.attrs["href"])
            cites = href.startswith(_CLAIM)
            url = claim_url(href[len(_CLAIM) :]) if cites else resolve(href, "wikilink" in token.attrs)
            tag = '<a class="cite" title="Its evidence" href="{}">' if cites else '<a href="{}" rel="noreferrer">'
            shown.append(_html(Markup(tag if url else '<span class="unlinked">').format(url)))
            closing = "</a>" if url else "</span>"
        elif token.type == "link_close":
            shown.append(_html(Markup(closing)))
            closing = ""
        elif token.type == "image":
            shown.append(
                _html(Markup('<span class="unlinked">[image: {}]</span>').format(token.content or token.attrs["src"]))
            )
        elif claim and not closing and token.type in ("text", "code_inline") and token.content:
            text = Markup("<code>{}</code>").format(token.content) if token.tag == "code" else escape(token.content)
            shown.append(
                _html(Markup('<a class="words" tabindex="-1" href="{}">{}</a>').format(claim_url(claim.id), text))
            )
        else:
            shown.append(token)
    if corrector:
        shown.append(_html(Markup(' <span class="tag">corrected by {}</span>').format(corrector)))
    if claim:
        badge = Markup(' <a class="score {}" href="{}" title="Confidence. Click for the evidence.">{:.2f}</a>')
        shown.append(_html(badge.format(claim.status, claim_url(claim.id), claim.confidence)))
    return shown


def article(
    page: Page,
    claims: Mapping[str, Claim],
    correctors: Mapping[str, str],
    resolve: Resolve,
    claim_url: Callable[[str], str],
) -> Markup:
    """`correctors` has the person behind each claim that is a correction."""
    parser, env = _parser(), dict[str, Any]()
    text, starts = _markdown(page)
    tokens = parser.parse(text, env)
    for token in tokens:
        claim = claims.get(starts.get(token.map[0], "")) if token.map else None
        if token.type == "list_item_open" and claim:
            token.attrs = {"id": claim.id, "class": f"claim {claim.status}"}
        elif token.type in ("th_open", "td_open"):
            token.attrs = {}  # an inline style, which the viewer's policy forbids
        elif token.type == "inline":
            corrector = correctors.get(claim.id, "") if claim else ""
            token.children = _inline(token.children or (), resolve, claim_url, claim, corrector)
    return Markup(parser.renderer.render(tokens, parser.options, env))
