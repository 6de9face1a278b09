"""Which hosted models the user could pick. It looks at the environment and the PATH, and runs and sends nothing."""

import os
import shutil
from collections.abc import Iterator
from typing import NamedTuple

from wikimem._models.command import PRESETS

_BY_KEY = {
    "ANTHROPIC_API_KEY": "anthropic:claude-sonnet-5",
    "OPENAI_API_KEY": "openai:gpt-5-mini",
    "GEMINI_API_KEY": "gemini:gemini-flash-latest",
    "OPENROUTER_API_KEY": "openrouter:openrouter/auto",
}


class Suggestion(NamedTuple):
    model: str
    reason: str


def hosted_models() -> Iterator[Suggestion]:
    """Agents come first, since a subscription costs nothing more."""
    for agent, program in PRESETS.items():
        if shutil.which(program.command[0]):
            yield Suggestion(f"command:{agent}", f"`{program.command[0]}` is installed")
    for variable, spec in _BY_KEY.items():
        if os.environ.get(variable, "").strip():
            yield Suggestion(spec, f"{variable} is set")
