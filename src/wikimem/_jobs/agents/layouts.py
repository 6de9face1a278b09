"""Where each coding agent keeps its MCP servers, hooks and skills, by its public documentation."""

import os
from dataclasses import dataclass
from pathlib import Path

from wikimem._core.errors import UsageError
from wikimem._core.specs import AGENTS


@dataclass(frozen=True, slots=True)
class Layout:
    servers: Path
    hooks: Path
    skill: Path
    events: tuple[str, str, str] = ("SessionStart", "PreCompact", "SessionEnd")
    has_flat_hooks: bool = False  # an event lists commands, and not groups of them
    next_step: str = "Restart it, and approve the server if it asks."


def layout_of(agent: str, project: Path | None) -> Layout:
    """For a project's folder, or with None for the user."""
    top = project or Path.home()

    def folder(name: str, variable: str) -> Path:
        return Path(given) if not project and (given := os.environ.get(variable)) else top / name

    skill = "skills/wikimem/SKILL.md"
    if agent == "claude-code":
        own = folder(".claude", "CLAUDE_CONFIG_DIR")
        servers = top / ".mcp.json" if project else folder("", "CLAUDE_CONFIG_DIR") / ".claude.json"
        return Layout(servers, own / "settings.json", own / skill)
    if agent == "codex":
        own, step = (
            folder(".codex", "CODEX_HOME"),
            "Restart it, and trust the hooks with /hooks: it skips them until then.",
        )
        return Layout(own / "config.toml", own / "hooks.json", top / ".agents" / skill, next_step=step)
    if agent == "gemini":
        own = folder("", "GEMINI_CLI_HOME") / ".gemini"
        events = ("SessionStart", "PreCompress", "SessionEnd")
        return Layout(own / "settings.json", own / "settings.json", own / skill, events)
    if agent == "cursor":
        own, events = top / ".cursor", ("sessionStart", "preCompact", "sessionEnd")
        return Layout(own / "mcp.json", own / "hooks.json", own / skill, events, has_flat_hooks=True)
    raise UsageError(f"{agent!r} is no agent that wikimem knows.", hint=f"Use {', '.join(AGENTS)}.")
