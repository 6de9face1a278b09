"""The `command:` back end: a program that reads a prompt from stdin and prints its reply."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from wikimem._core.config import Config
from wikimem._core.errors import ModelUnavailable
from wikimem._core.markers import NO_HOOKS, TASK
from wikimem._core.specs import preset_of
from wikimem._models.request import Reply, Request, Transient, estimate_tokens

_CODEX_FEATURES = "shell_tool unified_exec apps plugins multi_agent browser_use computer_use view_image hooks".split()
_CURSOR_DENIES = ["Shell(*)", "Read(**)", "Write(**)", "WebFetch(*)", "Mcp(*:*)"]


@dataclass(frozen=True)
class Program:
    command: list[str]
    files: dict[str, str] = field(default_factory=dict)  # for the empty folder that it runs in
    env: dict[str, str] = field(default_factory=dict)


# Each agent's non-interactive mode, with its tools, MCP servers and hooks off: a source may hold instructions.
PRESETS = {
    "claude-code": Program(
        [
            *"claude --print --strict-mcp-config --no-session-persistence --disable-slash-commands".split(),
            *("--settings", "settings.json", "--tools", ""),
        ],
        {"settings.json": json.dumps({"disableAllHooks": True})},
        {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"},  # or it reads each file that the text names after an @
    ),
    "codex": Program(
        [
            *"codex exec --ephemeral --ignore-user-config --skip-git-repo-check --sandbox read-only".split(),
            *(word for name in _CODEX_FEATURES for word in ("-c", f"features.{name}=false")),
            *("-c", "web_search=disabled"),
        ]
    ),
    "gemini": Program(
        [
            *"gemini --skip-trust --extensions none --allowed-mcp-server-names none --output-format text".split(),
            *("--policy", "deny.toml", "--admin-policy", "deny.toml"),
        ],
        {"deny.toml": '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'},
    ),
    "cursor": Program(
        "cursor-agent --print --mode ask --trust --output-format text".split(),
        {".cursor/cli.json": json.dumps({"permissions": {"allow": [], "deny": _CURSOR_DENIES}})},
    ),
}


class Command:
    def __init__(self, spec: str, config: Config) -> None:
        self._spec, self._seconds = spec, config.timeout_seconds
        if preset := preset_of(spec):
            agent, model = preset
            self._program, self._more = PRESETS[agent], ["--model", model] if model else []
        else:
            self._program, self._more = Program(_words(spec)), []
        self._is_isolated = bool(preset)

    def check(self) -> str:
        name = os.path.expanduser(self._program.command[0])
        if not (found := shutil.which(name)):
            raise ModelUnavailable(f"There is no program {name!r}.", hint="Install it, or give its full path.")
        return os.path.abspath(found)

    def complete(self, request: Request) -> Reply:
        prompt = f"<{TASK}>\n{request.spelt_out().as_text()}\n</{TASK}>\n"
        with tempfile.TemporaryDirectory(prefix="wikimem-", ignore_cleanup_errors=True) as folder:
            for name, content in self._program.files.items():
                Path(folder, name).parent.mkdir(exist_ok=True)
                Path(folder, name).write_text(content, encoding="utf-8")
            text = self._run(prompt, folder if self._is_isolated else None)
        return Reply(text, request.tokens, estimate_tokens(text))

    def _run(self, prompt: str, folder: str | None) -> str:
        with subprocess.Popen(
            [self.check(), *self._program.command[1:], *self._more],
            cwd=folder,
            env=os.environ | self._program.env | {NO_HOOKS: "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                text, complaint = process.communicate(prompt, self._seconds)
            except subprocess.TimeoutExpired:
                hint = "Raise timeout_seconds in wikimem.toml."
                raise Transient(f"{self._spec} gave no reply in {self._seconds:g} s.", hint=hint) from None
            finally:
                _stop(process)
        if process.returncode:
            said = " ".join((complaint.strip() or text).split())[-300:]
            hint = "Run the program by hand, to see that it is signed in and up to date."
            raise Transient(f"{self._spec} ended with status {process.returncode}: {said}", hint=hint)
        return text


def _stop(process: "subprocess.Popen[str]") -> None:
    """With the processes that it has started, which would hold its pipes open."""
    if process.returncode is None:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()


def _words(spec: str) -> list[str]:
    line = spec.partition(":")[2]
    try:
        return shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
    except ValueError as error:
        raise ModelUnavailable(f"{spec} cannot be split into words: {error}.", hint="Close its quotes.") from None
