"""All the files and records that are one source, under any name that it has had."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from wikimem._core.errors import InvalidFile
from wikimem._core.values import Source, content_hash
from wikimem._jobs.erase.kinds import is_in_raw, is_ledger, is_record, is_written_by_wikimem
from wikimem._jobs.erase.phrases import Phrases, plain, sentences_of, text_in
from wikimem._store.pages.ledger import read_ledger
from wikimem._store.pages.page import decode
from wikimem._store.pages.parsing import parse_page
from wikimem._store.pages.record import read_record
from wikimem._store.pages.sources import read_source
from wikimem._store.vault import Vault
from wikimem._store.versions import History, Version

# Of their words, for a file that went and one that came in the same commit.
_ALIKE = 0.6
# A shorter file may be the same as another by chance.
_TELLING_BYTES = 20


@dataclass(slots=True)
class Lineage:
    sources: set[str] = field(default_factory=set)  # ids
    paths: set[str] = field(default_factory=set)
    hashes: set[str] = field(default_factory=set)

    def __len__(self) -> int:
        return len(self.sources) + len(self.paths) + len(self.hashes)


class Archive:
    """What history knows of the sources of one wiki or scope."""

    def __init__(self, vault: Vault, history: History) -> None:
        self.vault, self.history = vault, history
        configs = (v.path for v in history.latest if posixpath.basename(v.path) == "wikimem.toml")
        self.other_wikis = tuple(
            folder for path in configs if (folder := path.removesuffix("wikimem.toml")).strip("./")
        )
        self.versions = [version for version in history.versions if not version.path.startswith(self.other_wikis)]
        self.records = [s for s in (*vault.sources.all(), *self._recorded()) if vault.layout.is_source(s.path)]
        self.hash_of = cache(lambda version: content_hash(history.read(version)))
        self.sentences = cache(lambda version: sentences_of(self.text(version)))
        self._by_path: dict[str, list[Version]] = {}
        for version in self.versions:
            self._by_path.setdefault(version.path, []).append(version)

    def text(self, version: Version) -> str:
        return text_in(self.history.read(version))

    def _recorded(self) -> Iterator[Source]:
        for version in (v for v in self.versions if "/sources/" in f"/{v.path}"):
            with suppress(InvalidFile):
                if source := _source_in(version.path, decode(self.history.read(version))):
                    yield source

    def lineage(self, source: Source) -> Lineage:
        """Its copies and earlier versions, the files that it was moved from and to, and their records."""
        found = Lineage({source.id}, {source.path}, {source.version, *source.earlier} - {""})
        size = 0
        while size < (size := len(found)):
            self._add_records(found)
            self._add_copies(found)
            for path in [*self._renamed(found), *self._earlier_forms(found)]:
                found.paths.add(path)
                found.sources |= {s.id for s in self.vault.sources.all("raw", path)}
        return found

    def _add_records(self, found: Lineage) -> None:
        living = self.vault.sources.all()
        for s in self.records:
            # A file that was undone has no page today, and had another id if it has changed since.
            if s.version in found.hashes or (s.path in found.paths and not self.vault.sources.known(s.id)):
                found.sources.add(s.id)
        others = [s for s in living if s.id not in found.sources]
        own = [s for s in self.records if s.id in found.sources]
        found.paths |= {path for s in own for path in (s.path, *s.earlier.values())} - {s.path for s in others}
        found.hashes |= {version for s in own for version in (s.version, *s.earlier)}
        found.hashes |= {self.hash_of(v) for v in self._of(found)} - {
            h for s in others for h in (s.version, *s.earlier)
        }
        found.hashes -= {"", content_hash(b"")}

    def _add_copies(self, found: Lineage) -> None:
        """A copy that git does not track is the user's own, and stays."""
        taken = {s.path for s in self.vault.sources.all() if s.id not in found.sources}
        for version in (v for v in self.versions if self.hash_of(v) in found.hashes and v.path not in taken):
            path, is_today = version.path, not version.blob
            if self.vault.layout.is_source(path):
                found.paths |= {path} if is_today or not self.history.exists(path) else set()
            elif (path in self.history.tracked if is_today else not self.history.exists(path)) and self._may_go(path):
                found.paths |= {path} if len(self.history.read(version)) >= _TELLING_BYTES else set()

    def _of(self, found: Lineage) -> list[Version]:
        return [version for path in found.paths for version in self._by_path.get(path, ())]

    def _may_go(self, path: str) -> bool:
        """Not a file of another scope's, or an inbox through which several sources have passed."""
        if self.vault.layout.is_source(path):
            return "/.text/" not in path
        hashes = {self.hash_of(version) for version in self._by_path.get(path, ())}
        fed = {s.id for s in self.records if s.version in hashes and s.state != "copy"}
        is_elsewhere = self.vault.layout.scope_of(path) or (is_in_raw(path) and self.history.exists(path))
        return len(fed) <= 1 and not is_elsewhere and not is_ledger(path)

    def _renamed(self, found: Lineage) -> Iterator[str]:
        """The other halves of renames. Git would miss one that came with a large edit."""
        for step in (step for step in self.history.steps if step.removed and step.added):
            for own, others in ((step.added, step.removed), (step.removed, step.added)):
                mine, moved = [v for v in own if v.path in found.paths], set[str]()
                if mine:
                    moved = set(map(self.hash_of, own))
                for version in (v for v in mine if self.hash_of(v) not in set(map(self.hash_of, others))):
                    rivals = [v for v in others if self.hash_of(v) not in moved and self._is_document(v)]
                    scores = {rival.path: self._likeness(version, rival) for rival in rivals}
                    best = max(sorted(scores), key=scores.__getitem__, default="")
                    if best and scores[best] >= _ALIKE and (is_in_raw(best) or not self.history.exists(best)):
                        yield best

    def _likeness(self, first: Version, second: Version) -> float:
        """The sentences that they share, plus the share of their words."""
        ours, theirs = self.sentences(first), self.sentences(second)
        shared = Phrases(ours).found_in(self.text(second)) | Phrases(theirs).found_in(self.text(first))
        words, other_words = (set(" ".join(side).split()) for side in (ours, theirs))
        return len(shared) + len(words & other_words) / (len(words | other_words) or 1)

    def _earlier_forms(self, found: Lineage) -> Iterator[str]:
        """Files that are gone, and were mostly the source's sentences."""
        sentences = [self.sentences(version) for version in self._of(found)]
        phrases, fewest = Phrases(set().union(*sentences)), min(filter(None, map(len, sentences)), default=0)
        for path in (path for path in self._by_path.keys() - found.paths if not self.history.exists(path)):
            for version in self._by_path[path]:
                shared = len(phrases.found_in(self.text(version)))
                if shared > 1 and 2 * shared >= max(fewest, len(self.sentences(version))):
                    yield from [path] if self._is_document(version) else []

    def _is_document(self, version: Version) -> bool:
        is_known = version.path in self._by_path and self._may_go(version.path)
        return is_known and not is_written_by_wikimem(version.path, self.text(version))

    def texts(self, found: Lineage) -> Iterator[Version]:
        """The versions that hold its words: for a converted file, those of the text that is kept of it."""
        converted = {s.path for s in self.records if s.converted}
        for version in self.versions:
            kept = re.search(r"/\.text/([^/]+)/", version.path)
            if kept[1] in found.sources if kept else version.path in found.paths - converted:
                yield version

    def mentioned(self, phrases: set[str], found: Lineage) -> set[str]:
        """Those of the phrases that are in the lineage's own text."""
        wanted = Phrases(map(plain, phrases))
        present = {phrase for version in self.texts(found) for phrase in wanted.found_in(self.text(version))}
        return {phrase for phrase in phrases if plain(phrase) in present}


def _source_in(path: str, text: str) -> Source | None:
    if is_record(path):
        page = path.replace(".ledger/pages/", "").removesuffix("jsonl") + "md"
        return read_source(parse_page(page, "", read_record(path, text)), posixpath.dirname(page) + "/")
    if is_ledger(path):
        return read_ledger(path, text.partition("\n")[0]).source
    return read_source(parse_page(path, text), posixpath.dirname(path) + "/") if " source=" in text else None
