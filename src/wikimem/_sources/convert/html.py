"""Web pages, without their menus, banners and footers."""

import re
import warnings

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from markdownify import MarkdownConverter

from wikimem._core.text.dates import find_dates
from wikimem._core.text.words import squeeze
from wikimem._sources.convert.text import NESTING, Given, Text, too_deep
from wikimem._sources.convert.turns import Conversation, Turn, as_time, written
from wikimem._sources.speakers import person

_UNSEEN = (
    "script, style, noscript, template, svg, iframe, object, button, select, dialog, img, head, [hidden], "
    "[aria-hidden=true], [style*='display:none'], [style*='display: none']"
)
_AROUND = "nav, aside, footer, form, [role=navigation], [role=banner], [role=contentinfo], [role=search], [role=dialog]"
_NAMED_AROUND = re.compile(
    r"(?i)(?:^|[\s_-])(?:nav(?:bar|box|igation)?|menu|sidebar|footer|cookies?|consent|breadcrumbs?|share|social|ads?|"
    r"advert\w*|promo|newsletter|related|comments|toc|noprint|editsection|catlinks|printfooter|hatnote|cite_ref)(?:$|[\s_-])"
)
_META = {
    "title": ("citation_title", "og:title"),
    "author": ("citation_author", "author", "dc.creator"),
    "date": ("article:modified_time", "article:published_time", "citation_publication_date", "citation_date", "date"),
    "doi": ("citation_doi",),
}


def parse(markup: str) -> BeautifulSoup:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UnusualUsageWarning)
        soup = BeautifulSoup(markup, "lxml")
    level: list[Tag] = [soup]
    for _ in range(NESTING):
        level = [child for tag in level for child in tag.children if isinstance(child, Tag)]
    if level:
        raise too_deep()
    return soup


def _lists_properties(table: Tag) -> bool:
    """Whether each row is a label and its value, so that the first is no header."""
    rows = [[cell.name for cell in row.find_all(["th", "td"], recursive=False)] for row in table.find_all("tr")]
    return bool(rows) and all(row == ["th", "td"] for row in rows)


def as_markdown(tag: Tag) -> str:
    for unseen in tag.select(_UNSEEN):
        unseen.extract()
    for table in filter(_lists_properties, tag.find_all("table")):
        table.insert(0, BeautifulSoup("<thead><tr><th></th><th></th></tr></thead>", "html.parser"))
    converter = MarkdownConverter(
        heading_style="atx", bullets="-", strip=["a", "i", "em", "b", "strong"], table_infer_header=True,
        escape_asterisks=False, escape_underscores=False, wrap=True, wrap_width=None,
    )  # fmt: skip
    return re.sub(r"\n\s*\n", "\n\n", converter.convert_soup(tag))


def read_html(file: Given) -> Text:
    soup, text = parse(file.text), Text()
    if soup.select_one(".history > .message.default"):
        return _telegram(soup)
    given: dict[str, list[str]] = {}
    for meta in soup.select("meta[content]"):
        given.setdefault(str(meta.get("name") or meta.get("property")).lower(), []).append(str(meta["content"]))
    for key, names in _META.items():
        text.header[key] = ", ".join(next((given[name] for name in names if name in given), ()))
    tab = squeeze(soup.title.get_text()) if soup.title else ""
    main = _main_part(soup)
    heading, time = main.find("h1") or soup.find("h1"), main.select_one("time[datetime]")
    text.header["title"] = squeeze(heading.get_text()) if heading else text.header["title"] or tab
    if time and not text.header["date"] and not time.find_parent(["p", "li", "td"]):
        text.header["date"] = str(time["datetime"])
    if byline := soup.select_one(".page-metadata"):
        _confluence(text, byline.extract())
    _prune(main)
    text.add(as_markdown(main))
    return text


def _confluence(text: Text, byline: Tag) -> None:
    """The line names the author, then the last editor, and ends with the day of the last change."""
    said, author = squeeze(byline.get_text()), byline.select_one(".author")
    days = [mention.first_day() for mention in find_dates(said) if mention.year and not mention.ambiguous]
    text.header["date"] = days[-1] if days else text.header["date"]
    text.header["author"] = author.get_text() if author else text.header["author"]
    text.header["title"] = text.header["title"].split(" : ", 1)[-1]


def _telegram(soup: BeautifulSoup) -> Text:
    """A message that follows one by the same person has no name."""
    turns, speaker = [], ""
    for body in soup.select(".message.default > .body"):
        name, said, date = (body.select_one(css) for css in (":scope > .from_name", ".text", ".date[title]"))
        speaker = person(name.get_text()) if name else speaker
        at = re.sub(r"(\d\d)\.(\d\d)\.(\d{4}) (\S+)(?: UTC)?", r"\3-\2-\1T\4", str(date["title"]) if date else "")
        is_forwarded = bool(body.select_one(".forwarded"))
        turns += [Turn(speaker, as_time(at), as_markdown(said), is_forwarded)] if said else []
    title = soup.select_one(".page_header .text")
    return written([Conversation(squeeze(title.get_text()) if title else "", "", turns)], "messages")


def _main_part(soup: BeautifulSoup) -> Tag:
    for unseen in soup.select(_UNSEEN):
        unseen.extract()
    main = soup.select_one("main, [role=main]") or soup.body or soup
    articles = main.select("article")
    return articles[0] if len(articles) == 1 and _size(articles[0]) * 2 > _size(main) else main


def _size(tag: Tag) -> int:
    return sum(map(len, tag.stripped_strings))


def _prune(main: Tag) -> None:
    """Whatever its name, an element with most of the text stays: sites put `has-sidebar` on the page itself."""
    half = _size(main) / 2
    around = {id(tag) for tag in main.select(_AROUND)}
    for tag in main.find_all(True):
        named = _NAMED_AROUND.search(" ".join([*tag.get_attribute_list("class"), str(tag.get("id") or "")]))
        banner = tag.name == "header" and not tag.find("h1") and main.name in ("body", "[document]")
        if tag.name in ("nav", "footer") or (
            (id(tag) in around or banner or (named and not re.fullmatch(r"h\d|p|section", tag.name)) or _is_links(tag))
            and _size(tag) <= half
        ):
            tag.extract()


def _is_links(tag: Tag) -> bool:
    links = tag.find_all("a", limit=500) if tag.name in ("ul", "div") else ()
    return len(links) >= 3 and sum(map(_size, links)) > 0.9 * _size(tag)
