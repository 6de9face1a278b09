"""Finding all that goes with a source or a scope, in the files of today and in their history."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property

from wikimem._core.errors import InvalidFile, NotFound
from wikimem._core.values import PERSON, Evidence, Source, digest
from wikimem._jobs.erase import kinds
from wikimem._jobs.erase.lineage import Archive, Lineage
from wikimem._jobs.erase.phrases import Phrases, is_telling, plain, text_in
from wikimem._jobs.review.retracting import find_source
from wikimem._jobs.site.static import MANIFEST, SITE_FILES
from wikimem._store.draft import Draft
from wikimem._store.pages.ledger import read_ledger
from wikimem._store.pages.page import decode
from wikimem._store.pages.parsing import parse_page
from wikimem._store.pages.sources import source_id

_TOKEN = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_MARK_SIZES = range(4, 9)


@dataclass
class Target:
    """It is kept on disk until the erasure is complete."""

    scope: str = ""
    is_scope: bool = False  # the whole scope goes
    folders: set[str] = field(default_factory=set)  # everything below these goes
    other_wikis: set[str] = field(default_factory=set)  # folders in which nothing is touched
    sources: set[str] = field(default_factory=set)
    versions: set[str] = field(default_factory=set)
    files: set[str] = field(default_factory=set)  # sources' files and pages, and exported sites
    emptied: set[str] = field(default_factory=set)  # those of the files that go because nothing else is on them
    keys: set[str] = field(default_factory=set)  # of the evidence that goes
    claims: set[str] = field(default_factory=set)  # that lose evidence
    names: set[str] = field(default_factory=set)  # titles and aliases that no other source has
    sentences: set[str] = field(default_factory=set)  # that no other source has
    wordings: set[str] = field(default_factory=set)  # of its claims, where no other source has them
    shared: set[str] = field(default_factory=set)  # sentences that another source has too

    def takes(self, path: str) -> bool:
        kept_text = re.search(r"/\.text/([^/]+)/", path)
        id = kept_text[1] if kept_text else posixpath.splitext(posixpath.basename(path))[0]
        is_own = path in self.files or id in self.sources or path.startswith(tuple(self.folders))
        return is_own and not path.startswith(tuple(self.other_wikis))

    @cached_property
    def phrases(self) -> Phrases:
        return Phrases(self.sentences)

    @cached_property
    def marks(self) -> set[str]:
        return {digest(claim, size=size) for claim in self.claims for size in _MARK_SIZES}

    @cached_property
    def _traces(self) -> Phrases:
        return Phrases([*self.sentences, *self.wordings, *map(plain, self.names)])

    def has_id_in(self, text: str) -> bool:
        tokens = set(_TOKEN.findall(text))
        return any(tokens & ids for ids in (self.sources, self.keys, self.claims))

    def has_trace_in(self, text: str) -> bool:
        """For what wikimem has derived, where a name alone gives it away."""
        return self.has_id_in(text) or bool(self._traces.found_in(text))

    def dumps(self) -> bytes:
        return json.dumps(asdict(self), default=sorted).encode()

    @classmethod
    def loads(cls, data: bytes) -> "Target":
        given = json.loads(data)
        scope, is_scope = given.pop("scope"), given.pop("is_scope", not given["sources"])
        return cls(scope, is_scope, **{name: set(values) for name, values in given.items()})


def named_source(archive: Archive, name: str) -> Source:
    """Also one that only history has."""
    vault = archive.vault
    try:
        return find_source(Draft(vault), name)
    except NotFound as error:
        if " could be " in str(error):
            raise
        missing = error
    given = name.replace("\\", "/").removeprefix(vault.root.as_posix() + "/").removeprefix("./")
    paths = sorted({version.path for version in archive.versions if kinds.is_in_raw(version.path)})
    found = [path for path in paths if f"/{path}".endswith(f"/{given}") and "/.text/" not in path]
    own = [given] if given in found else found
    if len(own := list(filter(vault.layout.is_source, own))) > 1:
        raise NotFound(f"{name!r} could be {' or '.join(own[:5])}.", hint="Give its path in raw/.")
    if own:
        return Source(source_id(own[0], ""), own[0])
    hashes = {archive.hash_of(version) for version in archive.versions if version.path == given}
    if known := next((s for s in archive.records if s.version in hashes or given == s.id), None):
        return known
    if found and (scope := vault.layout.scope_of(found[0])):
        raise NotFound(f"{found[0]} is in the scope {scope}.", hint=f"Give --scope {scope}.")
    raise NotFound(f"{found[0]} is shared.", hint="Leave out --scope.") if found else missing


def of_source(archive: Archive, source: Source) -> Target:
    return _target(archive, archive.lineage(source), Target(archive.vault.layout.scope))


def of_scope(archive: Archive) -> Target:
    layout = archive.vault.layout
    inside = (re.match(rf"(?:.*/)?scopes/{re.escape(layout.scope)}/", version.path) for version in archive.versions)
    target = Target(layout.scope, True, {layout.raw, layout.pages, *(found[0] for found in inside if found)})
    own = [v for v in archive.versions if target.takes(v.path) and kinds.is_in_raw(v.path) and "/.text/" not in v.path]
    lineage = Lineage({s.id for s in archive.records}, {v.path for v in own}, set(map(archive.hash_of, own)))
    return _target(archive, lineage, target)


def _target(archive: Archive, lineage: Lineage, target: Target) -> Target:
    target.sources, target.versions, target.other_wikis = lineage.sources, lineage.hashes, set(archive.other_wikis)
    own = [source for source in archive.records if source.id in target.sources]
    _add_files(archive, lineage, own, target)
    pages = dict(_all_evidence(archive, target))
    evidence = derived(pages, target)
    target.keys, target.claims = {e.key for e in evidence}, {e.claim for e in evidence}
    target.names = _names(archive, lineage, own, {e: pages[e] for e in evidence})
    target.sentences = _sentences(archive, lineage, evidence)
    target.wordings = {plain(e.text) for e in evidence}
    _leave_what_others_say(archive, target)
    target.files |= set(_exported_sites(archive, replace(target)))
    return target


def _add_files(archive: Archive, lineage: Lineage, own: list[Source], target: Target) -> None:
    """The sources' files, pages and kept texts, and those of their pictures that no other source has."""
    target.files = lineage.paths | {source.page for source in own if source.page}
    others = (source for source in archive.vault.sources.all() if source.id not in target.sources)
    pictures = {path for source in own for path in source.pictures}
    target.files |= pictures - {path for source in others for path in (source.path, *source.pictures)}
    target.folders |= {source.kept_text("", "").rpartition("/")[0] + "/" for source in own}


def _names(archive: Archive, lineage: Lineage, own: list[Source], page_by_evidence: dict[Evidence, str]) -> set[str]:
    """The sources' titles, the titles that they mention of the pages that they fed, and the names in their evidence."""
    fed = tuple(set(page_by_evidence.values()))
    titles = {row.title for row in archive.vault.catalog.pages() if row.path.endswith(fed)}
    names = archive.mentioned(titles, lineage) | {source.title for source in own}
    return names | {name for e in page_by_evidence for name in (e.alias, e.subject)}


def _sentences(archive: Archive, lineage: Lineage, evidence: list[Evidence]) -> set[str]:
    in_texts = set[str]().union(*map(archive.sentences, archive.texts(lineage)))
    return in_texts | set(filter(is_telling, (plain(e.text if e.reader else e.quote) for e in evidence)))


def derived(evidence: Iterable[Evidence], target: Target) -> list[Evidence]:
    """A person's correction restates the claim that it corrects, so it goes if that does."""
    found, keys = list[Evidence](), set[str]()
    for e in sorted(evidence, key=lambda e: (e.source == PERSON, e.recorded)):
        orphan = e.source == PERSON and e.replaces and keys.issuperset(e.replaces)
        if e.source in target.sources or e.key in target.keys or orphan:
            found.append(e)
            keys.add(e.key)
    return found


def _all_evidence(archive: Archive, target: Target) -> Iterator[tuple[Evidence, str]]:
    """Of the target's sources and of people, and whatever else format 1 had on the same pages. Each has its page."""
    ledgers, marks = {f"{id}.jsonl" for id in (*target.sources, PERSON)}, [f"[^{id}]" for id in target.sources]
    for version in archive.versions:
        path = version.path
        with suppress(InvalidFile):
            if kinds.is_ledger(path) and not kinds.is_record(path) and posixpath.basename(path) in ledgers:
                rows = read_ledger(path, decode(archive.history.read(version))).rows.values()
                yield from ((row.evidence, row.page) for row in rows)
            elif path.endswith(".md") and any(map((text := archive.text(version)).__contains__, marks)):
                yield from ((e, path) for e in archive.vault.pages.evidence(parse_page(path, text)))


def _leave_what_others_say(archive: Archive, target: Target) -> None:
    """Other sources account for a sentence with their text or their claims, and for a name with their text."""
    said, named = Phrases(target.sentences | target.wordings), Phrases(map(plain, target.names))
    sentences, names = set[str](), {""}
    for version in (version for version in archive.history.versions if not target.takes(version.path)):
        path = version.path
        if kinds.is_ledger(path) and not kinds.is_record(path) and not path.endswith(f"/{PERSON}.jsonl"):
            sentences |= said.found_in(archive.text(version))
        elif kinds.is_in_raw(path) and not is_own_copy(archive, version.path, archive.hash_of(version), target):
            if not kinds.is_page(text := text_in(archive.history.read(version))):
                sentences |= said.found_in(text)
                names |= named.found_in(text)
    target.shared = target.sentences & sentences
    target.sentences -= sentences
    target.wordings -= sentences
    target.names = {name for name in target.names if plain(name) not in names}


def is_own_copy(archive: Archive, path: str, hash: str, target: Target) -> bool:
    """The same bytes in another scope or another wiki are a source of theirs."""
    is_theirs = kinds.is_in_raw(path) and archive.vault.layout.scope_of(path) != target.scope
    return hash in target.versions and not is_theirs and not path.startswith(archive.other_wikis)


def _exported_sites(archive: Archive, target: Target) -> Iterator[str]:
    """A site goes whole, since its pages list one another."""
    for folder in {v.path.removesuffix(MANIFEST) for v in archive.versions if v.path.endswith(f"/{MANIFEST}")}:
        site = [v for v in archive.versions if v.path.startswith(folder) and v.path.endswith((".html", *SITE_FILES))]
        if any(target.has_trace_in(archive.text(version)) for version in site):
            yield from (folder + MANIFEST, *(version.path for version in site))
