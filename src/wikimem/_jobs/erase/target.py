"""Finding all that goes with a source, in the files of today and in their history."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from wikimem._core.errors import InvalidFile
from wikimem._core.layout import Layout
from wikimem._core.values import PERSON, Evidence, Source, content_hash, digest
from wikimem._store.pages.ledger import read_ledger
from wikimem._store.pages.page import decode
from wikimem._store.pages.parsing import parse_page
from wikimem._store.pages.record import read_record
from wikimem._store.pages.sources import read_source
from wikimem._store.rewriting import History
from wikimem._store.vault import Vault


@dataclass(slots=True)
class Target:
    """It holds names and hashes and no text, since it is kept on disk until the erasure is complete."""

    scope: str = ""
    folders: set[str] = field(default_factory=set)  # everything below these goes
    sources: set[str] = field(default_factory=set)
    versions: set[str] = field(default_factory=set)
    files: set[str] = field(default_factory=set)  # sources' files, their pages, and pages with nothing else
    keys: set[str] = field(default_factory=set)  # of the evidence that goes
    claims: set[str] = field(default_factory=set)  # that lose evidence
    names: set[str] = field(default_factory=set)  # hashes of the aliases that the evidence brought

    def takes(self, path: str) -> bool:
        return path in self.files or path.startswith(tuple(self.folders))

    def dumps(self) -> bytes:
        return json.dumps(asdict(self), default=sorted).encode()

    @classmethod
    def loads(cls, data: bytes) -> "Target":
        given = json.loads(data)
        return cls(given.pop("scope"), **{name: set(values) for name, values in given.items()})


def of_scope(layout: Layout) -> Target:
    return Target(layout.scope, {layout.raw, layout.pages})


def of_source(vault: Vault, history: History, source: Source) -> Target:
    """Copies of it go too, and so do its earlier versions and names."""
    target, layout = Target(vault.layout.scope), vault.layout
    records = [source, *_recorded_sources(vault, history)]
    others = {s.path: s.id for s in vault.sources.all()}
    target.sources.add(source.id)
    # A file that was undone has no page today, and had another id if it has changed since.
    target.sources |= {s.id for s in records if s.path == source.path and not vault.sources.known(s.id)}
    target.versions = {v for s in records if s.id in target.sources for v in (s.version, *s.earlier) if v}
    target.sources |= {s.id for s in records if s.version in target.versions}
    for own in (s for s in records if s.id in target.sources):
        paths = (own.path, own.page, *own.earlier.values())
        target.files |= {path for path in paths if path and others.get(path, own.id) in target.sources}
        target.folders.add(own.kept_text("", "").rpartition("/")[0] + "/")
    target.versions -= {content_hash(b"")}
    target.files |= {
        path for path, hash in vault.catalog.raw_hashes().items() if hash in target.versions and path not in others
    }
    target.files |= {
        *map(layout.ledger_of, target.sources),
        *map(layout.record_of, filter(layout.is_page, target.files)),
    }
    for e in derived(_all_evidence(vault, history, target), target):
        target.keys.add(e.key)
        target.claims.add(e.claim)
        target.names |= {digest(e.alias)} if e.alias else set()
    return target


def derived(evidence: Iterable[Evidence], target: Target) -> list[Evidence]:
    """A person's correction restates the claim that it corrects, so it goes if that does."""
    found: list[Evidence] = []
    for e in sorted(evidence, key=lambda e: (e.source == PERSON, e.recorded)):
        orphan = e.source == PERSON and e.replaces and {own.key for own in found}.issuperset(e.replaces)
        if e.source in target.sources or e.key in target.keys or orphan:
            found.append(e)
    return found


def _versions(vault: Vault, history: History, wanted: Callable[[str], object]) -> Iterator[tuple[str, str]]:
    """The path and text of every version of the wanted files, committed or not."""
    yield from ((path, decode(vault.read(path) or b"")) for path in vault.catalog.files() if wanted(path))
    yield from ((path, decode(history.read(blob))) for path, blob in history.blobs if wanted(path))


def _recorded_sources(vault: Vault, history: History) -> Iterator[Source]:
    layout = vault.layout
    for path, text in _versions(vault, history, lambda path: layout.is_page(path) or layout.recorded_page(path)):
        with suppress(InvalidFile):
            if layout.is_page(path):
                page = parse_page(path, text) if " source=" in text else None
            else:
                page = (
                    parse_page(layout.recorded_page(path), "", read_record(path, text)) if '"source":' in text else None
                )
            if page and (source := read_source(page, layout.sources)):
                yield source


def _all_evidence(vault: Vault, history: History, target: Target) -> Iterator[Evidence]:
    """Of the target's sources and of people, and whatever else format 1 had on the same pages."""
    layout = vault.layout
    ledgers, marks = set(map(layout.ledger_of, (*target.sources, PERSON))), [f"[^{id}]" for id in target.sources]
    for path, text in _versions(vault, history, lambda path: path in ledgers or layout.is_page(path)):
        with suppress(InvalidFile):
            if path in ledgers:
                yield from (row.evidence for row in read_ledger(path, text).rows.values())
            elif any(mark in text for mark in marks):
                yield from vault.pages.evidence(parse_page(path, text))
