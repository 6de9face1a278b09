"""The command by which an agent does a model's work."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from wikimem._core.errors import UsageError
from wikimem._core.results import Task
from wikimem._core.text.decoding import decode_source
from wikimem._core.text.words import plural
from wikimem._front.cli.app import Json, Scope, app, examples, open_wiki
from wikimem._front.cli.output import note, say, say_json

_FORMS = 'Give one object with a reply under each id, or JSON Lines like {"id": "read-k3f9x2ab", "reply": {...}}.'


@app.command(
    epilog=examples("tasks --json", "tasks --reply replies.json", "tasks read-k3f9x2ab --reply - < reply.json")
)
def tasks(
    context: typer.Context,
    id: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    reply: Annotated[str | None, typer.Option(metavar="FILE", help="Take replies from a file, or - for stdin.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Drop the open tasks.")] = False,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """List the tasks of --model agent, and take replies.

    With an ID, the file is the reply to that task. Without one, it is a JSON object with a reply under each id, or
    JSON Lines of {"id": ..., "reply": ...}. Then run the stopped command again.
    """
    wiki = open_wiki(context, scope)
    if reply:
        text = decode_source(sys.stdin.buffer.read() if reply == "-" else Path(reply).read_bytes(), reply)
        left = wiki.reply({id: text} if id else _replies(text))
    else:
        left = [task for task in wiki.tasks(clear=clear) if id in (None, task.id)]
    if as_json:
        say_json({"tasks": left})
        return
    for task in () if reply else left:
        _show(task)
    done = "Run the stopped command again." if reply else "No task is open."
    note(f"{plural(len(left), 'task')} open. Reply with `wikimem tasks --reply FILE`. {_FORMS}" if left else done)


def _show(task: Task) -> None:
    say(f"=== Task {task.id} ===", "bold")
    if task.problem:
        say(f"The last reply could not be used: {task.problem}.", "yellow")
    say(f"{task.prompt}\n\nReply with JSON that fits this schema: {json.dumps(task.schema, separators=(',', ':'))}\n")


def _replies(text: str) -> dict[str, Any]:
    replies: dict[str, Any] = {}
    rest = text.strip()
    try:
        while rest:
            value, end = json.JSONDecoder().raw_decode(rest)
            rest = rest[end:].lstrip()
            for item in value if isinstance(value, list) else [value]:
                replies |= {item["id"]: item["reply"]} if "id" in item else {**item}
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise UsageError(f"The replies cannot be read ({error}).", hint=_FORMS) from None
    if not replies:
        raise UsageError("The file holds no reply.", hint=_FORMS)
    return replies
