"""Printing. Results go to stdout and progress to stderr, and users' text never drives the terminal."""

import dataclasses
import json
import os
import re
import shutil
import sys
import time
from collections.abc import Iterable
from typing import TextIO

from wikimem._core.results import Change, Citation, Claim, Progress
from wikimem._core.text.words import plural

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33"}
_STATUS_STYLES = {"disputed": "yellow", "upcoming": "yellow", "superseded": "dim", "rejected": "red"}
_MODEL_STAGES = ("examining", "extracting", "judging", "writing", "editing")
_QUIET_SECONDS, _PIPE_SECONDS = 0.5, 10.0


def _write(stream: TextIO, text: str, style: str, end: str) -> None:
    ProgressLine.clear()
    text = _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))
    coloured = style and stream.isatty() and not os.environ.get("NO_COLOR")
    print(f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if coloured else text, end=end, file=stream, flush=True)


def say(text: str = "", style: str = "", end: str = "\n") -> None:
    _write(sys.stdout, text, style, end)


def note(text: str) -> None:
    _write(sys.stderr, text, "", "\n")


def say_json(result: object) -> None:
    say(json.dumps(result, indent=2, default=dataclasses.asdict))


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def place(citation: Citation) -> str:
    lines = f"{citation.start_line}" + (f"-{citation.end_line}" if citation.end_line != citation.start_line else "")
    if citation.page:
        return f"{citation.source}, page {citation.page}"
    return f"{citation.text_file or citation.source}:{lines}"


def say_quotes(citations: Iterable[Citation], indent: str = "  ") -> None:
    for citation in citations:
        say(f'{indent}{place(citation)}  "{shorten(citation.quote, 300)}"', "dim")


def say_claim(claim: Claim, indent: str = "  ") -> None:
    period = f"{claim.valid_from} to {claim.valid_to}" if claim.valid_to else f"from {claim.valid_from}"
    status = "" if claim.status == "current" else f"{claim.status}, "
    say(
        f"{indent}{claim.id}  {claim.text}  ({status}{period}, confidence {claim.confidence:.2f})",
        _STATUS_STYLES.get(claim.status, ""),
    )
    say_doubts(claim.doubts, indent + "  ")


def say_doubts(doubts: Iterable[Citation], indent: str) -> None:
    for newer in doubts:
        say(f'{indent}May be out of date: "{shorten(newer.quote, 200)}" ({newer.date}, {place(newer)})', "yellow")


def say_change(change: Change, as_json: bool) -> None:
    if as_json:
        say_json(change)
    elif change.diff is not None:
        say(change.diff or "Nothing would change.\n", end="")
    else:
        say(
            f"{change.summary}: {plural(len(change.pages), 'file')} changed in {change.commit[:10]}."
            if change.commit
            else "Nothing to change."
        )


class ProgressLine:
    """One line that a terminal rewrites, or a line now and then for a log."""

    _showing = False

    def __init__(self) -> None:
        self._stage, self._began, self._first, self._last = "", 0.0, 0, 0.0

    @classmethod
    def clear(cls) -> None:
        if cls._showing:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            cls._showing = False

    def __call__(self, progress: Progress) -> None:
        now, terminal = time.monotonic(), sys.stderr.isatty()
        if progress.stage != self._stage:
            self._stage, self._began, self._first, self._last = progress.stage, now, progress.done, 0.0
        slow = progress.stage in _MODEL_STAGES or progress.total > 200 and progress.stage == "embedding"
        if (not slow and now - self._began < _QUIET_SECONDS) or (
            self._last and now - self._last < (0.1 if terminal else _PIPE_SECONDS)
        ):
            return
        self._last, left = now, ""
        if progress.done > self._first and now - self._began > _QUIET_SECONDS:
            seconds = (now - self._began) / (progress.done - self._first) * (progress.total - progress.done)
            left = f", about {seconds / 60:.0f} min left" if seconds > 90 else f", about {seconds:.0f} s left"
        count = f"{progress.done + 1:,} of {progress.total:,}" if progress.total > 1 else ""
        line = f"{progress.stage.capitalize()} {count}{left}  {progress.detail}".strip()
        _write(
            sys.stderr,
            shorten(line, shutil.get_terminal_size().columns - 1) if terminal else line,
            "",
            "" if terminal else "\n",
        )
        ProgressLine._showing = terminal
