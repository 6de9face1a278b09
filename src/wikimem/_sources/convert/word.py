"""Word documents. Their comments, headers and footers are searched, and are no statements of the document's."""

import io
import re
import zipfile
from typing import Any

import mammoth
from lxml import etree

from wikimem._core.text.words import squeeze
from wikimem._sources.convert.html import as_markdown, parse
from wikimem._sources.convert.text import Given, Text, open_document

_STYLES = "p[style-name='Title'] => h1:fresh"
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_BODY = "word/document.xml"
# How each construct of an equation is written on one line, from its parts.
_LINEAR = {
    "f": "{num}/{den}", "sSup": "{e}^{sup}", "sSub": "{e}_{sub}", "sSubSup": "{e}_{sub}^{sup}", "rad": "{deg}√{e}",
    "nary": "{chr}_{sub}^{sup} {e}", "limLow": "{e}_{lim} ",
}  # fmt: skip


def read_docx(given: Given) -> Text:
    archive, text = open_document(given), Text()
    no_images = mammoth.images.img_element(lambda _: {})
    page = mammoth.convert_to_html(_with_plain_equations(archive, given), style_map=_STYLES, convert_image=no_images)
    text.add(as_markdown(parse(page.value)))
    # Its dates are those of the file, and often of the template, so they are not taken.
    for core in _parts(archive, r"docProps/core\.xml"):
        text.header["author"] = core.findtext("{*}creator") or ""
        text.header["title"] = "" if "".join(text.parts).startswith("# ") else core.findtext("{*}title") or ""
    margins = (line for part in _parts(archive, r"word/(?:header|footer)\d*\.xml") for line in _paragraphs(part))
    text.aside("Headers and footers", "\n\n".join(line for line in dict.fromkeys(margins) if not line.isdecimal()))
    for comment in (comment for part in _parts(archive, r"word/comments\.xml") for comment in part):
        author = comment.get(f"{_W}author", "")
        text.aside(f"Comment by {author or 'a reader'}", "\n\n".join(_paragraphs(comment)), speaker=author)
    return text


def _parts(archive: zipfile.ZipFile, names: str) -> list[Any]:
    parser = etree.XMLParser(resolve_entities=False)
    return [etree.fromstring(archive.read(name), parser) for name in archive.namelist() if re.fullmatch(names, name)]


def _paragraphs(part: Any) -> list[str]:
    lines = ("".join(run.text or " " for run in p.iter(f"{_W}t", f"{_W}tab", f"{_W}br")) for p in part.iter(f"{_W}p"))
    return list(filter(None, map(squeeze, lines)))


def _with_plain_equations(archive: zipfile.ZipFile, given: Given) -> io.BytesIO:
    """mammoth leaves equations out, so each becomes a run of text first."""
    if _BODY not in archive.namelist() or b":oMath>" not in archive.read(_BODY):
        return io.BytesIO(given.data)
    [body] = _parts(archive, _BODY)
    for tag in ("oMathPara", "oMath"):
        for equation in list(body.iter(_M + tag)):
            run = etree.Element(f"{_W}r")
            etree.SubElement(run, f"{_W}t").text = _linear(equation)
            equation.getparent().replace(equation, run)
    with zipfile.ZipFile(changed := io.BytesIO(), "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, etree.tostring(body) if name == _BODY else archive.read(name))
    return changed


def _linear(node: Any) -> str:
    def setting(name: str, usual: str) -> str:
        found = node.find(f"*/{_M}{name}")
        return usual if found is None else str(found.get(f"{_M}val", usual))

    kind = str(node.tag).rpartition("}")[2]
    if kind == "t":
        return str(node.text or "")
    if kind == "d":
        return setting("begChr", "(") + ", ".join(map(_linear, node.findall(f"{_M}e"))) + setting("endChr", ")")
    if kind not in _LINEAR:
        return (" " if kind in ("m", "mr", "eqArr", "oMathPara") else "").join(map(_linear, node))
    parts = {name: "".join(map(_linear, node.findall(_M + name))) for name in re.findall(r"{(\w+)}", _LINEAR[kind])}
    grouped = {name: part if re.fullmatch(r"[\w.]*|\([^()]*\)", part) else f"({part})" for name, part in parts.items()}
    return _LINEAR[kind].format_map(grouped | {"chr": setting("chr", "∫")}).replace("_^ ", " ")
