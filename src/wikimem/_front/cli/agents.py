"""The commands that connect a coding agent: setup, hook and mcp."""

import json
import os
import sys
import threading
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from wikimem._core.errors import NotFound, UsageError, WikimemError, explained, install_hint
from wikimem._core.markers import NO_HOOKS
from wikimem._core.specs import AGENTS
from wikimem._front.cli.app import Agent, DryRun, Json, Scope, app, examples, open_wiki
from wikimem._front.cli.output import note, say, say_json
from wikimem._wiki.session import Session

ToolOutput = Annotated[bool, typer.Option("--tool-output", help="Store what tools returned too, for search alone.")]
_CONTEXT_SECONDS = 0.7
_NOT_READY = "The wiki was not ready in time. Call wikimem's `context` tool."


@app.command(epilog=examples("-C ~/notes setup claude-code --user", "setup codex", "setup cursor --remove"))
def setup(
    context: typer.Context,
    agent: Annotated[str, typer.Argument(metavar="|".join(AGENTS))],
    user: Annotated[bool, typer.Option("--user", help="For all your projects.")] = False,
    project: Annotated[Path | None, typer.Option(metavar="DIR", help="By default the current folder.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take it out again.")] = False,
    tool_output: ToolOutput = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    dry_run: DryRun = False,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Give a coding agent the MCP server, hooks and a skill."""
    from wikimem._jobs.agents.installing import Installation
    from wikimem._wiki import connecting

    _check_project(project, user=user)
    vault = open_wiki(context, scope)._session.vault
    place = "" if user else str((project or Path()).resolve())
    wanted = Installation(agent, place, str(vault.root), vault.layout.scope, tool_output)
    edits = connecting.planned(wanted, remove=remove)
    preview = "".join(edit.diff for edit in edits)
    if not as_json:
        _show_changes(preview, ask=bool(edits) and not (yes or dry_run))
    if not dry_run:
        connecting.apply(vault, wanted, edits, remove=remove)
    if as_json:
        say_json({"agent": agent, "files": [str(edit.file) for edit in edits], "diff": preview})
    elif edits and not dry_run:
        say(f"wikimem is taken out of {agent}." if remove else f"{agent} is set up. {wanted.layout.next_step}")


def _check_project(project: Path | None, *, user: bool) -> None:
    if user and project:
        raise UsageError("--user and --project exclude each other.", hint="Give one of them.")
    if project and not project.is_dir():
        raise NotFound(f"There is no folder {project}.", hint="Name the project's top folder.")


def _show_changes(preview: str, *, ask: bool) -> None:
    """With `ask`, a person at a terminal must agree to them, or the command is aborted."""
    say(preview or "Nothing to change.\n", end="")
    if ask and sys.stdin.isatty():
        typer.confirm("Make these changes?", default=True, abort=True)


@app.command(epilog=examples("-C ~/notes hook claude-code < event.json"))
def hook(
    context: typer.Context,
    agent: Annotated[str, typer.Argument(metavar="[AGENT]")] = "agent",
    tool_output: ToolOutput = False,
    work: Annotated[bool, typer.Option("--work", help="Take in what hooks have handed over, and wait for it.")] = False,
    scope: Scope = None,
) -> None:
    """Serve an agent's hook, whose event is JSON on stdin.

    At a conversation's start it prints context. At any other event it queues what is new in the transcript. It
    always exits with 0, and `doctor` tells of a failure.
    """
    from wikimem._wiki import hooks

    output: dict[str, Any] = {}
    session = None
    try:
        if work:
            hooks.work(session := open_wiki(context, scope)._session)
        elif not os.environ.get(NO_HOOKS):
            event = dict(json.loads(sys.stdin.buffer.read()))
            output = _serve(session := open_wiki(context, scope)._session, agent, event, tool_output)
    except Exception as error:  # nothing that goes wrong here may fail the agent
        note(f"wikimem: {explained(error)}")
        with suppress(OSError):
            hooks.record_failure(session.vault, explained(error)) if session else None
    say(json.dumps(output))
    os._exit(0)  # a context that came too late is not waited for


def _serve(session: Session, agent: str, event: dict[str, Any], tool_output: bool) -> dict[str, Any]:
    from wikimem._wiki import hooks

    name = str(event.get("hook_event_name"))
    if name.lower() != "sessionstart":
        transcript = Path(str(event.get("transcript_path") or "")).expanduser()
        if transcript.is_file():
            id = str(event.get("session_id") or event.get("conversation_id") or transcript)
            hooks.spool(session.vault, transcript, {"agent": agent, "id": id, "tool_output": tool_output})
            hooks.start_worker(session.vault)
        return {}
    texts = [_NOT_READY]
    thread = threading.Thread(target=lambda: texts.append(_context(session)), daemon=True)
    thread.start()
    thread.join(_CONTEXT_SECONDS)
    if thread.is_alive() or hooks.has_work(session.vault):
        hooks.start_worker(session.vault)
    if not (text := hooks.framed(texts[-1])):
        return {}
    if name == "sessionStart":  # Cursor
        return {"additional_context": text}
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}


def _context(session: Session) -> str:
    from wikimem._wiki import hooks

    try:
        return hooks.opening_context(session)
    except Exception as error:
        hooks.record_failure(session.vault, explained(error))
        return ""


@app.command(epilog=examples("-C ~/notes mcp", "mcp --scope agent/research --read-only"))
def mcp(
    context: typer.Context,
    read_only: Annotated[bool, typer.Option("--read-only", help="Offer no tool that writes.")] = False,
    agent: Agent = None,
    scope: Scope = None,
) -> None:
    """Serve the wiki to an agent, over stdio."""
    if not find_spec("mcp"):
        raise WikimemError("The MCP server needs the extra [mcp].", hint=install_hint("mcp"))
    open_wiki(context, scope).close()  # a missing wiki is told at once
    from wikimem._front.mcp import serve

    serve(
        lambda client: open_wiki(context, scope, agent or context.obj.agent or client or "agent"), read_only=read_only
    )
