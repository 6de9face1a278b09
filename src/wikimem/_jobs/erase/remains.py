"""Searching for what an erasure leaves. It trusts no bookkeeping, and looks at what is really there."""

from collections.abc import Iterator, Mapping

from wikimem._core.values import content_hash
from wikimem._jobs.erase.lineage import Archive
from wikimem._jobs.erase.phrases import Phrases, text_in
from wikimem._jobs.erase.target import Target, is_own_copy
from wikimem._store import files
from wikimem._store.versions import Version, files_below, objects

_LARGEST_IN_GIT_DIR = 10**8


def files_with(phrases: Phrases, archive: Archive, writes: Mapping[str, bytes | None]) -> list[str]:
    """The files on disk that will have one of the phrases after these writes."""
    return [
        path
        for path in sorted(archive.history.on_disk)
        if phrases.found_in(text_in((writes[path] if path in writes else archive.vault.read(path)) or b""))
    ]


def remains(archive: Archive, target: Target) -> list[str]:
    """The places that still have the source's bytes, or a sentence of it that no other source has."""
    return list(dict.fromkeys(_places(archive, target)))


def _places(archive: Archive, target: Target) -> Iterator[str]:
    git, history = archive.vault.git, archive.history

    def is_left(path: str, data: bytes) -> bool:
        is_copy = bool(data) and is_own_copy(archive, path, content_hash(data), target)
        return is_copy or bool(target.phrases.found_in(f"{path}\n{text_in(data)}"))

    on_disk = [path for path in sorted(history.on_disk) if is_left(path, history.read(Version(path)))]
    yield from on_disk
    paths = {version.blob: version.path for version in history.versions}
    for id, kind in objects(git):
        if kind != "tree" and paths.get(id) not in on_disk and is_left(paths.get(id, ""), git.blob(id)):
            yield f"{paths[id]} in git's history" if id in paths else f"git's {kind} {id[:10]}"
    refs = git.run("for-each-ref", "--format=%(refname)").splitlines()
    yield from (f"the name of {ref}" for ref in refs if target.phrases.found_in(ref))
    for name in files_below(git.dir, _LARGEST_IN_GIT_DIR, ("objects", "modules")):
        if git.dir / name != archive.vault.writer.pending_erasure and is_left("", files.read(git.dir / name) or b""):
            yield f".git/{name}"
