"""The command line: a thin front end to `Wiki`."""

import gc
import logging
import os
import sqlite3
import sys

from wikimem._core.errors import UsageError, WikimemError
from wikimem._front.cli import agents, correct, read, share, tasks, tokens, upkeep, write
from wikimem._front.cli.app import app
from wikimem._front.cli.output import note

__all__ = ["agents", "app", "correct", "main", "read", "share", "tasks", "tokens", "upkeep", "write"]
_INTERRUPTED = 130


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            # A pipe gets UTF-8 on every system, and no terminal is ever crashed by a character.
            reconfigure(errors="replace", **({} if stream.isatty() else {"encoding": "utf-8"}))
    # A bulk ingest keeps millions of small values alive, and the default has the collector visit them again and again.
    gc.set_threshold(100_000, 20, 100)
    logging.getLogger("wikimem").addHandler(logging.StreamHandler())
    try:
        app(prog_name="wikimem")
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:  # all is rolled back, and Python would wait for model calls that are under way
            os._exit(_INTERRUPTED)
        raise
    except WikimemError as error:
        note(f"Error: {error}\n{error.hint}".strip())
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        cause = ": ".join(str(part) for part in (error.strerror or error, error.filename) if part)
        note(f"Error: {cause}.\nCheck the path, its permissions and the free space.")
        sys.exit(1)
    except sqlite3.Error as error:
        note(f"Error: the cache cannot be used ({error}).")
        note("Check the free space, or delete .wikimem/, which loses nothing.")
        sys.exit(1)
    finally:
        gc.freeze()  # or Python would visit every object once more before it exits
