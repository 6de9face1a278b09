"""Web pages, without their menus, banners and footers."""

import re
import warnings

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from markdownify import MarkdownConverter

from wikimem._core.text.decoding import decode_source
from wikimem._core.text.words import squeeze
from wikimem._sources.convert.text import NESTING, Text, too_deep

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


def as_markdown(tag: Tag) -> str:
    for unseen in tag.select(_UNSEEN):
        unseen.extract()
    converter = MarkdownConverter(
        heading_style="atx", bullets="-", strip=["a", "i", "em", "b", "strong"], table_infer_header=True,
        escape_asterisks=False, escape_underscores=False, wrap=True, wrap_width=None,
    )  # fmt: skip
    return re.sub(r"\n\s*\n", "\n\n", converter.convert_soup(tag))


def _decoded(data: bytes) -> str:
    declared = re.search(rb"(?i)<(?:meta[^>]+charset|\?xml[^>]+encoding)=[\"']?([\w-]+)", data[:4096])
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        try:
            return data.decode(declared[1].decode()) if declared else decode_source(data, "")
        except (LookupError, UnicodeDecodeError):
            return decode_source(data, "")


def read_html(data: bytes) -> Text:
    soup, text = parse(_decoded(data) if b"\0" not in data[:100] else decode_source(data, "")), Text()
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
    _prune(main)
    text.add(as_markdown(main))
    return text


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
