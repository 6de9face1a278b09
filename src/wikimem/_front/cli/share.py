"""The commands that hand the wiki to something else: export, watch and serve."""

import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from wikimem._front.cli.app import Json, Scope, app, examples, open_wiki
from wikimem._front.cli.output import say, say_json


@app.command(epilog=examples("export > claims.jsonl", "export --format html --output site"))
def export(
    context: typer.Context,
    format: Annotated[str, typer.Option(help="jsonl, mcp, llms.txt or html.")] = "jsonl",
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="PATH", help="A file, or for html a folder.")
    ] = None,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Write the claims, llms.txt or a static site."""
    output = output or (Path("site") if format == "html" else None)
    text = open_wiki(context, scope).export(format, output)
    if as_json:
        say_json({"format": format, "output": str(output)} if output else {"format": format, "text": text})
    else:
        say(f"Wrote {text if format == 'html' else output}.\n" if output else text, end="")


@app.command(epilog=examples("watch", "watch --poll --consolidate-hours 6"))
def watch(
    context: typer.Context,
    consolidate_hours: Annotated[float, typer.Option(min=0, metavar="N", help="Between passes; 0 for none.")] = 24,
    poll: Annotated[bool, typer.Option("--poll", help="Look for changes by polling, as network mounts need.")] = False,
    scope: Scope = None,
) -> None:
    """Ingest, commit and consolidate as files change."""
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    with suppress(KeyboardInterrupt):
        open_wiki(context, scope).watch(stop=stop, on_event=say, consolidate_hours=consolidate_hours, poll=poll)


@app.command(epilog=examples("serve", "serve --port 0", "serve --host 0.0.0.0"))
def serve(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8765,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Any but loopback needs tokens.")] = "127.0.0.1",
    scope: Scope = None,
) -> None:
    """Serve the wiki to browsers, programs and agents."""
    from wikimem._front.web.server import Server

    # A search gives up the interpreter at every read, and must not wait long each time for a thread that compiles.
    sys.setswitchinterval(0.0002)
    with Server(open_wiki(context, scope), port, host) as server, suppress(KeyboardInterrupt):
        say(f"Serving at {server.url}/ until Ctrl-C.")
        server.run()
