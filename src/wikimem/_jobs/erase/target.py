"""Finding all that goes with a source, in the files of today and in their history."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from wikimem._core.errors import InvalidFile
from wikimem._core.layout import Layout
from wikimem._core.values import PERSON, Evidence, Source, content_hash
from wikimem._store.pages.page import Page, decode, parse_page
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
    pages = _pages(vault, history, (b" source=",))
    records = [source, *filter(None, (read_source(page, layout.sources) for page in pages))]
    others = {s.path: s.id for s in vault.sources()}
    target.sources.add(source.id)
    # A file that was undone has no page today, and had another id if it has changed since.
    target.sources |= {s.id for s in records if s.path == source.path and not vault.known_source(s.id)}
    target.versions = {v for s in records if s.id in target.sources for v in (s.version, *s.earlier) if v}
    target.sources |= {s.id for s in records if s.version in target.versions}
    for own in (s for s in records if s.id in target.sources):
        paths = (own.path, own.page, *own.earlier.values())
        target.files |= {path for path in paths if path and others.get(path, own.id) in target.sources}
        target.folders.add(own.kept_text("", "").rpartition("/")[0] + "/")
    target.versions -= {content_hash(b"")}
    for path, hash in vault.catalog.rows("SELECT path, hash FROM files WHERE raw"):
        target.files |= {path} if hash in target.versions and path not in others else set()
    marks = tuple(f"[^{id}]".encode() for id in target.sources)
    for page in _pages(vault, history, marks):
        pieces = derived(vault.evidence(page), target)
        target.keys |= {e.key for e in pieces}
        target.claims |= {e.claim for e in pieces}
    return target


def derived(evidence: Iterable[Evidence], target: Target) -> list[Evidence]:
    """A person's correction restates the claim that it corrects, so it goes if that does."""
    found: list[Evidence] = []
    for e in sorted(evidence, key=lambda e: (e.source == PERSON, e.recorded)):
        orphan = e.source == PERSON and e.replaces and {own.key for own in found}.issuperset(e.replaces)
        if e.source in target.sources or e.key in target.keys or orphan:
            found.append(e)
    return found


def _pages(vault: Vault, history: History, marks: tuple[bytes, ...]) -> Iterator[Page]:
    """Every version of a page, committed or not, that has one of the marks."""
    current = ((path, vault.read(path) or b"") for path in vault.page_paths())
    earlier = ((path, history.read(blob)) for path, blob in history.blobs if vault.layout.is_page(path))
    for versions in (current, earlier):
        for path, data in versions:
            if any(mark in data for mark in marks):
                with suppress(InvalidFile):
                    yield parse_page(path, decode(data))
