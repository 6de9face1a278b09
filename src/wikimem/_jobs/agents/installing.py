"""Planning the edits that put wikimem into an agent's settings, or take it out. All else in those files stays."""

import copy
import difflib
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, MutableMapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wikimem._core.errors import InvalidFile
from wikimem._core.text.decoding import decode_source
from wikimem._jobs.agents.layouts import Layout, layout_of

Settings = MutableMapping[str, Any]
_OUR_HOOK = re.compile(r" -m wikimem .*\bhook\b")


@dataclass(frozen=True, slots=True)
class Installation:
    agent: str
    project: str  # a folder, or "" for the user
    wiki: str
    scope: str = ""
    tool_output: bool = False

    @property
    def layout(self) -> Layout:
        return layout_of(self.agent, Path(self.project) if self.project else None)

    @property
    def program(self) -> list[str]:
        """With full paths, since an agent that starts from a desktop has no shell's PATH."""
        return [
            sys.executable,
            "-P",
            "-m",
            "wikimem",
            "-C",
            self.wiki,
            *(["--scope", self.scope] if self.scope else []),
        ]


@dataclass(frozen=True, slots=True)
class Edit:
    file: Path
    before: str
    after: str  # a file that is left empty is deleted

    @property
    def diff(self) -> str:
        """With no lines around the changes, since these files hold other servers' keys."""
        name, before, after = str(self.file), self.before.splitlines(), self.after.splitlines()
        return "".join(f"{line}\n" for line in difflib.unified_diff(before, after, name, name, n=0, lineterm=""))


def skill_text(program: str = "wikimem") -> str:
    return Path(__file__).with_name("skill.md").read_text(encoding="utf-8").replace("{wikimem}", program)


def plan(wanted: Installation, *, remove: bool = False) -> list[Edit]:
    """The files that would change."""
    layout = wanted.layout
    before = {file: _read(file) for file in (layout.servers, layout.hooks, layout.skill)}
    server = {"command": wanted.program[0], "args": [*wanted.program[1:], "mcp"]}
    hook = _command_line([*wanted.program, "hook", wanted.agent, *["--tool-output"] * wanted.tool_output])
    after = before | {layout.skill: "" if remove else skill_text(_command_line(wanted.program))}
    key = "mcp_servers" if layout.servers.suffix == ".toml" else "mcpServers"
    after[layout.servers] = _edited(
        layout.servers, after[layout.servers], lambda settings: _set_server(settings, key, {} if remove else server)
    )
    after[layout.hooks] = _edited(
        layout.hooks, after[layout.hooks], lambda settings: _set_hooks(settings, layout, "" if remove else hook)
    )
    return [Edit(file, before[file], text) for file, text in after.items() if text != before[file]]


def _read(file: Path) -> str:
    return decode_source(file.read_bytes(), str(file)) if file.exists() else ""


def _command_line(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _edited(file: Path, text: str, change: Callable[[Settings], None]) -> str:
    import tomlkit

    is_toml = file.suffix == ".toml"
    try:
        settings = tomlkit.parse(text) if is_toml else json.loads(text.strip() or "{}")
        original = copy.deepcopy(settings.unwrap() if is_toml else settings)
        change(settings)
    except (ValueError, TypeError, AttributeError) as error:
        line = getattr(error, "lineno", None) or getattr(error, "line", 1)
        hint = "Nothing is changed. Correct it, or take out its comments if it is JSON, and run this again."
        raise InvalidFile(str(file), line, f"these settings cannot be read ({error}).", hint=hint) from None
    if (settings.unwrap() if is_toml else settings) == original:
        return text
    if is_toml:
        return changed + "\n" if (changed := tomlkit.dumps(settings).strip("\n")) else ""
    indent = found[0] if (found := re.search(r"(?m)^[ \t]+", text)) else "  "
    return json.dumps(settings, indent=indent, ensure_ascii=False) + "\n" if settings else ""


def _set_server(settings: Settings, key: str, server: dict[str, Any]) -> None:
    """What the user has added to our entry, such as its environment, stays too."""
    if server and "wikimem" in settings.get(key, {}):
        settings[key]["wikimem"].update(server)
    elif server and key in settings:
        settings[key]["wikimem"] = server
    elif server:
        settings[key] = {"wikimem": server}
    elif "wikimem" in settings.get(key, {}):
        del settings[key]["wikimem"]
        if not settings.get(key, True):
            del settings[key]


def _set_hooks(settings: Settings, layout: Layout, command: str) -> None:
    events = settings.get("hooks", {})
    ours = {"command": command} if layout.has_flat_hooks else {"hooks": [{"type": "command", "command": command}]}
    for event in layout.events:
        entries = events.setdefault(event, [])
        if list(filter(_OUR_HOOK.search, _commands(entries))) != [command]:
            events[event] = _without_ours(entries) + ([ours] if command else [])
        if not events[event]:
            del events[event]
    settings["hooks"] = events
    if layout.has_flat_hooks and command:
        settings.setdefault("version", 1)
    if not events:
        del settings["hooks"]
    if list(settings) == ["version"]:
        settings.clear()


def _commands(entries: list[Any]) -> list[str]:
    return [hook.get("command", "") for entry in entries for hook in entry.get("hooks", [entry])]


def _without_ours(entries: list[Any]) -> list[Any]:
    kept = []
    for entry in entries:
        others = [hook for hook in entry.get("hooks", [entry]) if not _OUR_HOOK.search(hook.get("command", ""))]
        if others or entry.get("hooks") == []:
            kept.append({**entry, "hooks": others} if "hooks" in entry else entry)
    return kept
