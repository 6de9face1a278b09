"""What the user asked to ingest, before anything is decided about it."""

import os
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote

from wikimem._core.errors import InvalidFile, NotFound, UsageError, WikimemError
from wikimem._core.frontmatter import patch_front
from wikimem._core.text.decoding import decoded
from wikimem._core.text.names import slug
from wikimem._core.text.secrets import Secret, find_secrets
from wikimem._core.values import content_hash, digest
from wikimem._sources import Document, decode_source, is_plain, read_document
from wikimem._sources import convert as _convert
from wikimem._sources.convert.bundles import Entry, is_bookkeeping, members, people_near, read_entry, size_of
from wikimem._sources.convert.text import Unreadable, with_description
from wikimem._store import files
from wikimem._store.vault import Vault

_UNSAFE = re.compile(r'[<>:"\\|?*\x00-\x1f\x7f\ud800-\udfff]|^[.#~ ]|[. ~]$')
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)")


@dataclass(frozen=True, eq=False)
class Arrival:
    """A file, a fetched page or a piece of text. `places` are the paths in raw/ that would suit it, the best first."""

    vault: Vault
    label: str
    places: tuple[str, ...]
    file: Path | None = None
    url: str = ""
    given: bytes | None = None  # in place of the file's bytes
    in_raw: bool = False
    named: bool = True  # by the user, not found in a folder
    uploaded: bool = False
    request: str = ""  # the same for a text that a program sends again
    failure: WikimemError | None = None  # why it could not be had
    member: zipfile.Path | None = None  # where it is, if it is in a zip
    describe: Callable[[bytes], tuple[str, str]] | None = None  # for a picture: a model's name, and what it sees

    @property
    def entry(self) -> Entry | None:
        return self.member or self.file

    @property
    def origin(self) -> str:
        """Recognises an outside file when it comes again, without recording where it was."""
        name = self.url or self.file or self.request
        return digest(str(name), size=10) if name and not self.in_raw else ""

    @property
    def is_typed(self) -> bool:
        return not (self.file or self.url or self.uploaded)

    @property
    def is_converted(self) -> bool:
        return _convert.is_converted(self.places[0])

    @property
    def is_picture(self) -> bool:
        return self.places[0].lower().endswith(_convert.PICTURES)

    @property
    def is_readable(self) -> bool:
        if self.is_picture and not self.named:
            return find_spec("rapidocr") is not None
        return is_plain(self.places[0]) or self.is_converted or (self.named and "." not in Path(self.places[0]).name)

    @cached_property
    def data(self) -> bytes:
        if self.failure:
            raise self.failure
        limit, file = self.vault.config.max_source_mb, self.entry if self.given is None else None
        try:
            if (size_of(file) if file else len(self.given or b"")) > limit * 1e6:
                hint = "Split it, or raise max_source_mb in wikimem.toml."
                raise InvalidFile(self.label, 1, f"it is larger than {limit:g} MB.", hint=hint)
            if file and not file.is_file():
                raise NotFound(f"{self.label} is no regular file.", hint="Pipe it to `wikimem ingest -`.")
            return read_entry(file) if file else self.given or b""
        except Unreadable as error:
            raise error.about(self.label) from None
        except OSError as error:
            hint = "Check the path and its permissions."
            raise NotFound(f"{self.label} cannot be read: {error.strerror}.", hint=hint) from None

    @cached_property
    def version(self) -> str:
        return content_hash(self.data)

    @cached_property
    def text(self) -> str:
        """A converter's output is kept and used again, since its next version might move every line."""
        if not self.is_converted:
            return self.vault.memo.parsed(self.places[0], self.data, partial(decode_source, self.data, self.label))
        twins = (s for s in self.vault.sources.all("version", self.version) if s.converted)
        kept = next(filter(None, (self.vault.read(s.text_of(s.version)) for s in twins)), None)
        if kept:
            return decode_source(kept, self.label)
        config = self.vault.config
        people = people_near(self.entry, config.max_source_mb * 1e6) if self.entry else {}
        text = _convert.convert(self.data, self.places[0], self.label, config, people)
        # A picture of a key must not go to a model.
        if self.describe and self.is_picture and self.data.strip() and not any(find_secrets(text)):
            return with_description(text, *self.describe(self.data))
        return text

    @cached_property
    def secrets(self) -> list[Secret]:
        """Those in its text."""
        return list(find_secrets(self.text))

    @cached_property
    def document(self) -> Document:
        read = partial(read_document, self.text, self.places[0], self.vault.config.date_order)
        return self.vault.memo.parsed(self.places[0], self.text, read)

    def keep_for_the_index(self) -> None:
        """What was read when a long run began may have left the memo since."""
        self.vault.memo.parsed(self.places[0], self.text, lambda: self.document)
        if not self.is_converted:
            self.vault.memo.parsed(self.places[0], self.data, lambda: self.text)

    def release(self) -> None:
        """Frees what is quick to read again, so that a bulk import does not hold every source at once."""
        for name in ("data", "document", *(() if self.is_converted else ("text",))):
            self.__dict__.pop(name, None)


def portable(relative: str) -> str:
    parts = unicodedata.normalize("NFC", relative).split("/")
    parts = [part if len(part.encode("utf-8", "replace")) < 200 else part[:40] + part[-10:] for part in parts]
    return "/".join(
        _DEVICE.sub(r"\1_", _UNSAFE.sub("_", part), count=1) if _DEVICE.match(part) else _UNSAFE.sub("_", part)
        for part in parts
    )


def from_paths(vault: Vault, paths: Sequence[str | os.PathLike[str]]) -> Iterator[Arrival]:
    for given in paths:
        if isinstance(given, str) and re.match(r"(?i)https?://", given):
            yield _from_url(vault, given)
            continue
        path = Path(given).expanduser()
        path = Path(
            os.path.realpath(
                path if os.path.exists(path) or not os.path.exists(vault.root / path) else vault.root / path
            )
        )
        if os.path.isdir(path):
            yield from _from_folder(vault, path, str(given))
        else:
            names = [path.name, f"{path.parent.name}/{path.name}"]
            yield from _unpacked(_from_file(vault, path, str(given), names, named=True))


def _unpacked(arrival: Arrival) -> Iterator[Arrival]:
    """A zip from outside arrives as a folder would. One that lies in raw/ is a single source."""
    vault, file, folder = arrival.vault, arrival.file, arrival.places[0][:-4]
    if not file or arrival.in_raw or not arrival.places[0].lower().endswith(".zip") or not os.path.isfile(file):
        yield arrival
        return
    try:
        inside = members(file, vault.config.max_unpacked_mb * 1e6)
        if not inside:
            raise Unreadable("it holds no file to read.", "Check that it is the right file.")
    except Unreadable as error:
        yield replace(arrival, failure=error.about(arrival.label))
        return
    except OSError:
        yield arrival  # reading it names the cause
        return
    ignored = files.ignoring(vault.settings.ignore)
    for name, member in (pair for pair in inside if not ignored(pair[0])):
        names = [f"{folder.removeprefix(vault.layout.raw)}/{name}"]
        yield replace(_from_file(vault, file / name, f"{arrival.label}/{name}", names, named=False), member=member)


def _from_folder(vault: Vault, folder: Path, label: str) -> Iterator[Arrival]:
    lists = (folder / ".gitignore", folder / files.IGNORE, vault.root / files.IGNORE)
    ignored, layout = files.ignoring("\n".join(map(decoded, filter(None, map(files.read, lists))))), vault.layout
    for relative, entry in sorted(
        files.walk(str(folder), "", lambda below: not ignored(below or ".")), key=lambda pair: pair[0]
    ):
        file = Path(entry.path)
        inside = file.relative_to(vault.root).as_posix() if file.is_relative_to(vault.root) else ""
        own = (
            layout.is_page(inside)
            or inside in ("SCHEMA.md", "wikimem.toml")
            or layout.scope_of(inside) not in ("", layout.scope)
        )
        if not own and not ignored(relative) and not (inside and ignored(inside)) and not is_bookkeeping(file):
            names = [f"{folder.name}/{relative}"]
            yield from _unpacked(_from_file(vault, file, os.path.join(label, relative), names, named=False))


def _from_file(vault: Vault, file: Path, label: str, names: list[str], *, named: bool) -> Arrival:
    if not file.is_relative_to(vault.root / "raw"):
        # A folder of the user's that is called scopes must not be taken for ours.
        places = (re.sub(r"(?i)^scopes(?=/)", "scopes_", portable(name.lstrip("/"))) for name in names)
        label = label.encode("utf-8", "replace").decode()
        return Arrival(vault, label, tuple(vault.layout.raw + place for place in places), file, named=named)
    place, failure = file.relative_to(vault.root).as_posix(), None
    if not files.is_unicode(place):
        place = place.encode("utf-8", "replace").decode()
        failure = UsageError(f"The name of {place} is not UTF-8.", hint="Rename it.")
    elif "/." in place:
        failure = UsageError(
            f"{place} is hidden, so it cannot be a source.", hint="Give it a name with no leading dot."
        )
    elif not vault.layout.is_source(place):
        scope = vault.layout.scope_of(place)
        hint = f"Give --scope {scope}." if scope else f"Leave out --scope, or move it into {vault.layout.raw}."
        failure = UsageError(f"{place} is outside this scope.", hint=hint)
    return Arrival(vault, place, (place,), file, in_raw=True, named=named, failure=failure)


def _from_url(vault: Vault, url: str) -> Arrival:
    from wikimem._sources.convert.fetch import fetch, shown

    try:
        data, suffix = fetch(url, vault.config)
    except WikimemError as error:
        return Arrival(vault, shown(url), (shown(url),), url=url, failure=error)
    name = slug(unquote(shown(url).partition("//")[2]).removesuffix(suffix), 80)
    return Arrival(vault, shown(url), (f"{vault.layout.raw}web/{name}{suffix}",), url=url, given=data)


def from_text(vault: Vault, data: bytes, day: str) -> Arrival:
    suffix = ".json" if re.match(rb'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:', data) else ".md"
    place = f"{vault.layout.raw}remembered/{day[:7]}/note-{digest(content_hash(data), size=6)}{suffix}"
    return Arrival(vault, "the text", (place,), given=data)


def from_upload(vault: Vault, name: str, data: bytes) -> Arrival:
    """Two people may each have a notes.md, so a name that is taken makes a new source and never a revision."""
    name = portable(re.split(r"[/\\]", name)[-1] or "upload")
    return Arrival(vault, name, (f"{vault.layout.raw}uploads/{name}",), given=data, uploaded=True)


def note_text(text: str, fields: dict[str, str]) -> bytes:
    return (patch_front("", {}, fields, "\n") + text.strip() + "\n").encode("utf-8", "replace")


def unlisted(vault: Vault) -> Iterator[Arrival]:
    """What lies in raw/ and cannot be a source there, so that the report can say so."""
    ignored = files.ignoring(vault.settings.ignore)
    for file in sorted(map(Path, files.unlisted(str(vault.root / vault.layout.raw)))):
        place = file.relative_to(vault.root).as_posix()
        if not vault.layout.is_source(place) or ignored(place):
            continue
        if not files.is_unicode(place):
            yield _from_file(vault, file, place, [], named=False)
        else:
            yield Arrival(vault, place, (place,), file, in_raw=True, named=False)


def unsettled(vault: Vault, *, everything: bool = False) -> list[Arrival]:
    """The files in raw/ that are new, changed or queued."""
    paths = vault.catalog.uncompiled(everything=everything)
    paths = [path for path in paths if not is_bookkeeping(vault.root / path) or vault.sources.all("raw", path)]
    return [Arrival(vault, path, (path,), vault.root / path, in_raw=True, named=False) for path in paths]
