"""The ways to name a model, such as `ollama:qwen3:8b`."""

import re
from typing import NamedTuple

from wikimem._core.errors import UsageError

AGENT = "agent"
FORMS = "builtin, agent, command:AGENT, anthropic:NAME, openai:NAME, gemini:NAME, openrouter:NAME or ollama:NAME"
AGENTS = ("claude-code", "codex", "gemini", "cursor")


class Server(NamedTuple):
    url: str
    api_key_env: str = ""


# Hosted services that have a chat completions route.
SERVICES = {
    "openai": Server("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "gemini": Server("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    "openrouter": Server("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
}
SERVED = ("ollama", "anthropic", *SERVICES)


def checked_spec(spec: str) -> str:
    kinds = "|".join(SERVED)
    if not re.fullmatch(rf"builtin|{AGENT}|(?:{kinds}):\S+|command:\S[^\n]*", spec):
        raise UsageError(f"{spec!r} is not a model.", hint=f"Use {FORMS}.")
    return spec


def preset_of(spec: str) -> tuple[str, str] | None:
    """The coding agent in `command:codex` or `command:codex:MODEL`, and its model. None for any other spec."""
    found = re.fullmatch(rf"command:({'|'.join(AGENTS)}|claude)(?::(\w[\w.:/-]*))?", spec)
    return ("claude-code" if found[1] == "claude" else found[1], found[2] or "") if found else None


def is_own_command(spec: str) -> bool:
    """Whether the spec names an arbitrary program."""
    return spec.startswith("command:") and not preset_of(spec)
