"""wikimem.toml, checked once on arrival."""

import json
import re
import tomllib
from dataclasses import dataclass, field, fields
from typing import Any

from wikimem._core.errors import InvalidFile, UsageError
from wikimem._core.specs import SERVED, Server, checked_spec

FILE = "wikimem.toml"
FORMAT = 2
ROLES = ("read", "file", "judge", "check", "write", "answer")
FOLDER_HINT = 'Use "." or a folder inside the wiki other than raw, such as "docs".'
DEFAULT_EMBEDDING = "Xenova/all-MiniLM-L6-v2"
_LEAST = {"retries": 0, "archive_below": 0, "gravity_floor": 0, "context_tokens": 1024}


@dataclass(frozen=True, slots=True)
class Config:
    """docs/configuration.md describes each setting."""

    format: int = FORMAT
    model: str = "builtin"
    read_model: str = ""
    file_model: str = ""
    judge_model: str = ""
    check_model: str = ""
    write_model: str = ""
    answer_model: str = ""
    vision_model: str = ""
    servers: dict[str, tuple[Server, ...]] = field(default_factory=dict, hash=False)
    roles: str = ""
    base_url: str = ""
    api_key_env: str = "OPENAI_API_KEY"
    embedding_model: str = DEFAULT_EMBEDDING
    reranker: str = ""
    wiki_folder: str = "wiki"
    date_order: str = ""
    context_tokens: int = 4096
    timeout_seconds: float = 300.0
    retries: int = 2
    parallel: int = 2
    max_source_mb: float = 50.0
    max_unpacked_mb: float = 200.0
    read_seconds: float = 120.0
    gravity_floor: float = 0.3
    min_dependants: int = 5
    confidence_drift: float = 0.15
    archive_below: float = 0.2
    unused_days: int = 180
    max_aged_share: float = 0.005
    consolidate_tokens: int = 100_000
    requests_per_minute: int = 1200

    @property
    def granted_roles(self) -> frozenset[str]:
        """The roles that a model has without an exam."""
        names = frozenset(self.roles.replace(",", " ").lower().split())
        return frozenset(ROLES) if names == {"all"} else names

    @property
    def role_models(self) -> dict[str, str]:
        """The roles that have a model of their own."""
        return {role: spec for role in ROLES if (spec := getattr(self, f"{role}_model"))}


def is_wiki_folder(name: str) -> bool:
    return name == "." or bool(re.fullmatch(r"(?!raw(?:/|$))\w[\w .-]*(?:/\w[\w .-]*)*", name))


class _BadSetting(Exception):
    """The arguments are the key, the problem and the hint."""


def parse_config(text: str) -> Config:
    try:
        given = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"line (\d+)", str(error))
        raise InvalidFile(FILE, int(line[1]) if line else 1, str(error), hint="Correct the TOML.") from None
    try:
        _check_types(given)
        config = Config(**{**given, "servers": _servers(given.get("servers", {}))})
        _check_values(config)
    except _BadSetting as error:
        key, problem, hint = error.args
        at = re.search(rf"(?m)^[ \t\[]*{re.escape(key)}\b", text)
        raise InvalidFile(FILE, text.count("\n", 0, at.start()) + 1 if at else 1, problem, hint=hint) from None
    return config


def _check_types(given: dict[str, Any]) -> None:
    if isinstance(given.get("format"), int) and given["format"] > FORMAT:
        problem = f"this wiki has format {given['format']}, and this wikimem reads up to {FORMAT}."
        raise _BadSetting("format", problem, "Upgrade wikimem.")
    defaults = {f.name: getattr(Config(), f.name) for f in fields(Config)}
    for key, value in given.items():
        if key not in defaults:
            raise _BadSetting(key, f"{key!r} is not a setting.", f"The settings are {', '.join(defaults)}.")
        kind = type(defaults[key])
        if type(value) is not kind and (kind, type(value)) != (float, int):
            raise _BadSetting(key, f"{key} has the wrong type.", f"Write it like {key} = {json.dumps(defaults[key])}.")
        least = _LEAST.get(key, 1 if kind is int else 0.001)
        if kind in (int, float) and not value >= least:
            raise _BadSetting(key, f"{key} is too small.", f"Use at least {least}.")


def _servers(given: dict[str, Any]) -> dict[str, tuple[Server, ...]]:
    def server(entry: Any) -> Server:
        found = Server(**entry) if isinstance(entry, dict) else Server(entry)
        if not re.match(r"https?://\S+$", found.url) or not isinstance(found.api_key_env, str):
            raise TypeError
        return found

    try:
        return {
            checked_spec(spec): tuple(map(server, entries if isinstance(entries, list) else [entries]))
            for spec, entries in given.items()
        }
    except (TypeError, UsageError):
        hint = 'Under [servers], write lines like "ollama:qwen3:8b" = ["http://one:11434", "http://two:11434"].'
        raise _BadSetting("servers", "this does not give a model its addresses.", hint) from None


def _check_values(config: Config) -> None:
    if config.date_order not in ("", "dmy", "mdy"):
        raise _BadSetting("date_order", f"{config.date_order!r} is not a date order.", 'Use "dmy" or "mdy".')
    if unknown := sorted(config.granted_roles.difference(ROLES)):
        raise _BadSetting("roles", f"{unknown[0]!r} is not a role.", f'Use "all", or some of {", ".join(ROLES)}.')
    if not is_wiki_folder(config.wiki_folder):
        raise _BadSetting("wiki_folder", f"{config.wiki_folder!r} cannot hold the pages.", FOLDER_HINT)
    if config.vision_model and not re.fullmatch(rf"(?:{'|'.join(SERVED)}):\S+", config.vision_model):
        hint = f"Name a model of {', '.join(SERVED)}."
        raise _BadSetting("vision_model", f"{config.vision_model!r} cannot be sent a picture.", hint)
    for key in ("model", *(f"{role}_model" for role in config.role_models)):
        try:
            spec = checked_spec(getattr(config, key) or "builtin")
        except UsageError as error:
            raise _BadSetting(key, str(error), error.hint) from None
        if key not in ("model", "answer_model") and "builtin" in (spec, config.model):
            raise _BadSetting(
                key, "builtin cannot share the compiling with a model.", f"Set model and {key} to models."
            )


def new_config(model: str, folder: str) -> str:
    return (
        f"format = {FORMAT}\n\n"
        "# Such as builtin, command:claude-code, anthropic:NAME or ollama:NAME. Keys go in the environment.\n"
        f"model = {json.dumps(model)}\n\n"
        '# Any fastembed model, a local folder, or "none" for keyword search alone.\n'
        f'embedding_model = "{DEFAULT_EMBEDDING}"\n'
    ) + ("" if folder == "wiki" else f"\nwiki_folder = {json.dumps(folder, ensure_ascii=False)}\n")


def with_setting(text: str, key: str, value: str | int) -> str:
    line = f"{key} = {json.dumps(value, ensure_ascii=False)}"
    changed, count = re.subn(
        rf"""(?m)(?:^|(?<=\ufeff))[ \t]*{key} *= *(?:"(?:[^"\\]|\\.)*"|'[^']*'|\d+)""", lambda _: line, text
    )
    mark = "\ufeff" * text.startswith("\ufeff")
    return changed if count else f"{mark}{line}\n{text.removeprefix(mark)}"
