"""Word documents and EPUB books: archives of markup."""

import io
import posixpath
import zipfile
from urllib.parse import unquote

import mammoth
from bs4 import BeautifulSoup

from wikimem._core.text.decoding import decode_source
from wikimem._sources.convert.html import as_markdown, parse
from wikimem._sources.convert.text import Text, Unreadable, check_markup, open_archive

_STYLES = "p[style-name='Title'] => h1:fresh"


def _xml(archive: zipfile.ZipFile, name: str) -> BeautifulSoup:
    return BeautifulSoup(archive.read(name), "xml")


def _values(xml: BeautifulSoup, name: str) -> str:
    return ", ".join(filter(None, (tag.get_text().strip() for tag in xml.find_all(name))))


def read_docx(data: bytes, unpacked_limit: float) -> Text:
    archive, text = open_archive(data, unpacked_limit), Text()
    check_markup(archive, unpacked_limit)
    no_images = mammoth.images.img_element(lambda _: {})
    text.add(
        as_markdown(parse(mammoth.convert_to_html(io.BytesIO(data), style_map=_STYLES, convert_image=no_images).value))
    )
    # Its dates are those of the file, and often of the template, so they are not taken.
    if "docProps/core.xml" in archive.namelist():
        core = _xml(archive, "docProps/core.xml")
        text.header["author"] = _values(core, "creator")
        text.header["title"] = "" if "".join(text.parts).startswith("# ") else _values(core, "title")
    return text


def read_epub(data: bytes, unpacked_limit: float) -> Text:
    archive = open_archive(data, unpacked_limit)
    check_markup(archive, unpacked_limit)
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
