"""EPUB books."""

import posixpath
import zipfile
from urllib.parse import unquote

from bs4 import BeautifulSoup

from wikimem._core.text.decoding import decode_source
from wikimem._sources.convert.html import as_markdown, parse
from wikimem._sources.convert.text import Given, Text, Unreadable, open_document


def _xml(archive: zipfile.ZipFile, name: str) -> BeautifulSoup:
    return BeautifulSoup(archive.read(name), "xml")


def _values(xml: BeautifulSoup, name: str) -> str:
    return ", ".join(filter(None, (tag.get_text().strip() for tag in xml.find_all(name))))


def read_epub(given: Given) -> Text:
    archive = open_document(given)
    at = str(_xml(archive, "META-INF/container.xml").find_all("rootfile")[0]["full-path"])
    package = _xml(archive, at)
    titles = package.find_all("title")
    text = Text({"title": titles[0].get_text() if titles else "", "author": _values(package, "creator")})
    text.header["date"] = _values(package, "date")[:10]
    locked = archive.read("META-INF/encryption.xml") if "META-INF/encryption.xml" in archive.namelist() else b""
    items = {item["id"]: item for item in package.find_all("item")}
    for id in dict.fromkeys(entry["idref"] for entry in package.find_all("itemref")):
        name = posixpath.normpath(posixpath.join(posixpath.dirname(at), unquote(str(items[id]["href"]))))
        if name.encode() in locked:
            raise Unreadable("it is locked with DRM.", "Use a copy without DRM.")
        if "nav" not in str(items[id].get("properties")).split():
            text.add(as_markdown(parse(decode_source(archive.read(name), name))))
    return text
