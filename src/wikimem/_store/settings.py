"""The files that configure a wiki, read again when they change."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from wikimem._core import config, schema
from wikimem._core.errors import NotFound
from wikimem._core.layout import PROMPTS, Layout
from wikimem._core.text.decoding import decode_source
from wikimem._core.values import content_hash, digest
from wikimem._store import files
from wikimem._store.pages.journals import is_journal
from wikimem._store.pages.page import decode


@dataclass(frozen=True, slots=True)
class Settings:
    config: config.Config
    schema: schema.Schema
    layout: Layout
    ignore: str  # the patterns of files to pass over
    schema_hash: str
    texts: tuple[bytes | None, ...]  # what it was read from

    @property
    def fingerprint(self) -> str:
        """Of all that the catalogue depends on."""
        return digest(self.schema_hash, self.layout.folder, content_hash(self.ignore.encode()))


def read_settings(root: Path, scope: str, vocabulary: Path, cache: Path, known: Settings | None = None) -> Settings:
    """Returns `known` if no file has changed. `vocabulary` holds the words that SCHEMA.md need not repeat."""
    toml, rules, ignore = texts = tuple(files.read(root / name) for name in (config.FILE, schema.FILE, files.IGNORE))
    if toml is None or rules is None:
        missing = config.FILE if toml is None else schema.FILE
        raise NotFound(f"{root} has no {missing}.", hint="Run `wikimem init` there, or name a wiki with -C.")
    if known and known.texts == texts:
        return known
    settings = config.parse_config(_text(toml, config.FILE, cache))
    parsed = schema.parse_schema(_text(rules, schema.FILE, cache), vocabulary.read_text(encoding="utf-8"))
    layout = find_layout(root, settings.wiki_folder, scope)
    patterns = _text(ignore, files.IGNORE, cache) if ignore else ""
    return Settings(settings, parsed, layout, patterns, content_hash(rules), texts)


def _text(data: bytes, name: str, cache: Path) -> str:
    """Cached, since loading the decoder would add a quarter to the time of a quick command."""
    file = cache / "settings" / content_hash(data)
    if kept := files.read(file):
        return kept.decode()
    text = decode_source(data, name)
    if (cache / ".gitignore").exists():
        with suppress(OSError):
            files.write(file, text.encode())
    return text


def find_layout(root: Path, folder: str, scope: str = "") -> Layout:
    layout = Layout("" if folder == "." else f"{folder}/", scope)
    usual, other = files.read(root / layout.decisions), replace(layout, decisions_name="wikimem-decisions.md")
    a_persons = usual and not is_journal(layout.decisions, decode(usual))
    return other if a_persons or (root / other.decisions).exists() else layout


def read_prompts(root: Path) -> dict[str, str]:
    """The prompts that the user has written in place of ours, by name."""
    return {file.stem: decode_source(file.read_bytes(), PROMPTS + file.name) for file in (root / PROMPTS).glob("*.md")}
