"""The application, its global options, and the options that commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from wikimem._core.specs import FORMS
from wikimem._front.cli.output import ProgressLine
from wikimem._wiki import Wiki

_GROUPS = {
    "Add": ("init", "ingest", "remember", "import", "tasks"),
    "Look up": ("ask", "search", "claims", "why", "context", "serve"),
    "Correct": ("review", "retract", "merge", "undo", "erase"),
    "Keep in order": ("consolidate", "lint", "watch", "log", "status", "doctor"),
    "Share": ("setup", "hook", "mcp", "token", "export"),
}


class _Grouped(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for heading, names in _GROUPS.items():
            with formatter.section(heading):
                summaries = ((self.commands[name].help or "").partition("\n")[0] for name in names)
                formatter.write_dl([(name.ljust(11), text) for name, text in zip(names, summaries, strict=True)])


def examples(*commands: str) -> str:
    """An epilogue for the help. The first character keeps its lines from being joined."""
    return "\n".join(["\b", "Examples:", *(f"  wikimem {command}" for command in commands)])


app = typer.Typer(
    cls=_Grouped,
    help="A cited markdown wiki as long-term memory for people and their agents.",
    epilog=examples("init notes", "-C notes ingest ~/Documents/meetings", '-C notes ask "Who leads Atlas?"'),
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # markup would swallow [[links]] in users' text
    context_settings={"help_option_names": ["-h", "--help"]},
)

Scope = Annotated[str | None, typer.Option("--scope", metavar="KIND/NAME", help="Work in a scope, such as user/alice.")]
Agent = Annotated[str | None, typer.Option("--agent", metavar="NAME", help="The agent to name in commits.")]
ModelSpec = Annotated[str | None, typer.Option("--model", metavar="SPEC", help=f"{FORMS}.")]
Secrets = Annotated[str, typer.Option(metavar="POLICY", help="For a source with a key in it: refuse, redact or allow.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the diff, and change nothing.")]
AsOf = Annotated[str | None, typer.Option(metavar="DATE", help="What was true on this day.")]
KnownAt = Annotated[str | None, typer.Option(metavar="DATE", help="What the wiki knew on this day.")]
Date = Annotated[str | None, typer.Option(metavar="DATE", help="The date of the source, such as 2026-06-09.")]


@dataclass(frozen=True, slots=True)
class Globals:
    folder: Path | None
    model: str | None
    scope: str | None
    agent: str | None


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"wikimem {version('wikimem')}")
        raise typer.Exit


@app.callback()
def options(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Option("-C", metavar="DIR", envvar="WIKIMEM_DIR", help="The wiki's folder.")
    ] = None,
    model: ModelSpec = None,
    scope: Scope = None,
    agent: Agent = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    context.obj = Globals(folder, model, scope, agent)


def open_wiki(context: typer.Context, scope: str | None, agent: str | None = None, model: str | None = None) -> Wiki:
    """A command's own --scope, --agent and --model stand for those given before it."""
    given: Globals = context.obj
    scope = given.scope if scope is None else scope
    return Wiki.open(
        given.folder, model=model or given.model, scope=scope, agent=agent or given.agent, progress=ProgressLine()
    )
