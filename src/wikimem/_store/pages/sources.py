"""A source's page as its record."""

import posixpath
import re
from typing import Any

from wikimem._core.frontmatter import Bare, text_of
from wikimem._core.markup import Fields, relative, resolve
from wikimem._core.text.words import fold
from wikimem._core.values import TRUST_LEVELS, Source, digest
from wikimem._store.pages.page import Page

_TEXTS = ("recorded", "agent", "standing", "origin", "record", "reading")
_LISTS = ("names", "replaces", "replaced_by", "pictures")


def source_id(path: str, version: str) -> str:
    """Readable, valid as a footnote label, and the same in two clones only for the same file."""
    stem = re.sub(r"^\d{4}-\d\d-\d\d[-_ ](?=.)", "", posixpath.splitext(posixpath.basename(path))[0])
    name = "-".join(re.findall(r"[a-z0-9]+", fold(stem)))[:24].strip("-")
    return f"{name or 'source'}-{digest(path, version, size=4 if name else 8)}"


def read_source(page: Page, folder: str) -> Source | None:
    state, meta = page.state, page.meta
    if not state.get("source") or not text_of(meta.get("resource")):
        return None
    trust = text_of(meta.get("trust")).lower()
    given: dict[str, Any] = {name: state.get(name, "") for name in _TEXTS}
    given |= {name: tuple(filter(None, state.get(name, "").split("\n"))) for name in _LISTS}
    return Source(
        id=state["source"],
        # Stored as seen from the folder of source pages, so that it holds if a person moves the page.
        path=resolve(folder, meta["resource"]),
        title=page.title,
        page=page.path,
        version=text_of(meta.get("hash")),
        date=text_of(meta.get("date")),
        dated=state.get("dated", "stated"),
        author=text_of(meta.get("author")),
        trust=trust if trust in TRUST_LEVELS else "",
        state=state.get("state", "compiled"),
        earlier={
            entry.partition(" ")[0]: entry.partition(" ")[2] for entry in state.get("earlier", "").split("\n") if entry
        },
        fed=tuple(filter(None, state.get("fed", "").split(","))),
        sentences=int(state["sentences"]) if state.get("sentences", "").isdecimal() else 0,
        converted="converted" in state,
        url=text_of(meta.get("url")),
        doi=text_of(meta.get("doi")),
        **given,
    )


def source_meta(source: Source, folder: str) -> dict[str, Any]:
    return {
        "resource": relative(folder, source.path),
        "date": Bare(source.date),
        "author": source.author,
        "url": source.url,
        "doi": source.doi,
        "trust": source.trust,
        "hash": source.version,
    }


def source_state(source: Source) -> Fields:
    return {
        "source": source.id,
        "state": source.state if source.state != "compiled" else "",
        "dated": source.dated if source.dated != "stated" else "",
        **{name: getattr(source, name) for name in _TEXTS},
        **{name: "\n".join(getattr(source, name)) for name in _LISTS},
        "earlier": "\n".join(f"{version} {path}" for version, path in source.earlier.items()),
        "converted": source.converted,
        "sentences": str(source.sentences or ""),
        "fed": ",".join(source.fed),
    }
