"""Reading an export of claims. It comes from outside, so every path and every field is checked here."""

import base64
import json
import re
from dataclasses import dataclass, field
from datetime import date
from typing import Any, TypeVar

from wikimem._core.config import FORMAT
from wikimem._core.errors import InvalidFile
from wikimem._core.values import PERSON, TRUST_LEVELS, Evidence, Source, Verdict
from wikimem._jobs.exchange.archive import KEY
from wikimem._store.pages.ledger import evidence_from_json

T = TypeVar("T", Evidence, Source)
_PART = r"[^./\\:\x00-\x1f][^/\\:\x00-\x1f]*"
_PATH = rf"(?!(?i:scopes)/)(?:\.text/)?(?:{_PART}/)*{_PART}"
_KEY, _ID, _MOMENT = "[a-z0-9]{8}", "[a-z0-9-]+", r"\d{4}-\d\d-\d\d(?:T[\d:.]+Z)?"
_SHAPES = {
    **dict.fromkeys(("key", "claim", "fed", "deleted", "beside", "same"), _KEY),
    **dict.fromkeys(("id", "source", "version"), _ID),
    **dict.fromkeys(("date", "recorded", "until", "ended", "accepted", "rejected", "promoted"), _MOMENT),
    **dict.fromkeys(("guarded", "archived", "protected_since"), _MOMENT),
    "path": _PATH,
    "trust": "|".join(TRUST_LEVELS),
}


@dataclass(slots=True)
class Archive:
    sources: dict[str, Source] = field(default_factory=dict)
    files: dict[str, dict[str, bytes]] = field(default_factory=dict)  # by source
    deleted: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by source
    pages: dict[str, dict[str, Any]] = field(default_factory=dict)
    evidence: dict[str, list[Evidence]] = field(default_factory=dict)  # by page


def is_archive(text: str) -> bool:
    return re.match(rf'[^\n]*"{KEY}": ?\{{ ?"format"', text.lstrip()) is not None


def _checked(name: str, value: Any, kind: type = str) -> Any:
    if kind is tuple and isinstance(value, list):
        return tuple(_checked(name, item) for item in value)
    if type(value) is not kind or (kind is str and not re.fullmatch(_SHAPES.get(name, r"[^\r\n]*"), str(value))):
        raise ValueError(f"{name} cannot be {str(value)[:60]!r}")
    if _SHAPES.get(name) == _MOMENT:
        date.fromisoformat(str(value)[:10])
    return value


def _record(cls: type[T], given: dict[str, Any], required: str) -> T:
    kinds = {name: type(default) for name, default in cls._field_defaults.items()} | {"id": str, "path": str}
    names = dict.fromkeys([*required.split(), *given])
    return cls(**{name: _checked(name, given[name], kinds[name]) for name in names})


def _evidence(given: dict[str, Any]) -> Evidence:
    nested = evidence_from_json({name: given.pop(name) for name in ("verdicts", "more_quotes") if name in given})
    verdicts = tuple(Verdict(_checked("id", relation), _checked("key", key)) for relation, key in nested.verdicts)
    quotes = tuple(
        q._replace(text=_checked("quote", q.text), speaker=_checked("speaker", q.speaker)) for q in nested.more_quotes
    )
    return _record(Evidence, given, "key claim source date recorded quote")._replace(
        verdicts=verdicts, more_quotes=quotes
    )


def _take(archive: Archive, stored: dict[str, Any]) -> None:
    for entry in stored["sources"]:
        earlier = {_checked("version", v): _checked("path", p) for v, p in entry["record"].pop("earlier", {}).items()}
        source = _record(Source, entry["record"], "id path")._replace(earlier=earlier, page="")
        archive.sources[source.id] = source
        own = {source.path, *earlier.values(), *source.pictures}
        archive.files[source.id] = {
            _checked("path", path): base64.b64decode(data, validate=True)
            for path, data in entry["files"].items()
            if path in own or path.startswith(f".text/{source.id}/")
        }
        archive.deleted[source.id] = _checked("deleted", entry["deleted"], tuple)
    kinds = {"aliases": tuple, "pinned": bool}
    page = {name: _checked(name, value, kinds.get(name, str)) for name, value in stored["page"].items()}
    pieces = list(map(_evidence, stored["evidence"]))
    for id in {page.get("source", PERSON), *(e.source for e in pieces)} - {PERSON, *archive.sources}:
        raise ValueError(f"no earlier line holds the source {id}")
    if not page["path"].endswith(".md") or not page["title"].strip():
        raise ValueError("its page has no name")
    archive.pages[page["path"]] = page
    archive.evidence.setdefault(page["path"], []).extend(pieces)


def read_archive(text: str, label: str) -> Archive:
    archive = Archive()
    for number, line in enumerate(text.split("\n"), 1):
        try:
            stored = json.loads(line)[KEY] if line.strip() else None
            if stored and stored["format"] > FORMAT:
                raise InvalidFile(label, number, f"it has format {stored['format']}.", hint="Upgrade wikimem.")
            if stored:
                _take(archive, stored)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            problem = f"this is not a claim as wikimem exports it ({error})."
            raise InvalidFile(label, number, problem, hint="Nothing is imported. Export the file again.") from None
    return archive
