"""What the benchmarks of a model's understanding share: wikis that outlast a run, the raw-text baseline, and grading.

With `--model agent` a run stops where tasks are open. Answer them through `tasks.py`, and run it again.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from harness import arguments, new_wiki

from wikimem import Wiki
from wikimem._core.config import Config
from wikimem._core.errors import TasksOpen
from wikimem._models import Model, Request
from wikimem._models.shapes import FLAG, TEXT, record

T = TypeVar("T")
Note = dict[str, str]  # date, title and text
_ANSWER = (
    "Answer the question from the dated notes."
    " Where they differ, the latest holds, unless it asks about an earlier time. Be brief."
)
_GRADE = (
    "For each case, reply true if the given answer has the main point of the right answer and does not present"
    " something else as what holds. Wording and extra detail do not matter. Reply with one key for each case."
)


def parser(description: str | None) -> argparse.ArgumentParser:
    given = arguments(description)
    given.add_argument("work", type=Path, help="a folder for the wikis; a second run goes on from them")
    given.add_argument("--verbose", action="store_true", help="print each case that went wrong")
    return given


def bare_model(spec: str, work: Path, name: str) -> Model:
    """For what is asked outside any wiki."""
    return Model(spec, Config(parallel=1), work / name / ".wikimem")


def compiled(args: argparse.Namespace, name: str, notes: Iterable[Note] = (), files: Sequence[Path] = ()) -> Wiki:
    """A wiki of the notes and files. What they cost is added up in its cache. Raises TasksOpen until it is done."""
    wiki = new_wiki(args.work / name, args.model, args.replies)
    for number, note in enumerate(notes, 1):
        text = f"---\ndate: {note['date']}\n---\n# {note['title']}\n\n{note['text']}\n"
        (wiki.root / "raw" / f"note-{number}.md").write_text(text, encoding="utf-8")
    for file in files:
        (wiki.root / "raw" / file.name).write_bytes(file.read_bytes())
    started, report = time.monotonic(), wiki.ingest()
    spent = {
        "in": report.tokens_in,
        "out": report.tokens_out,
        "seconds": time.monotonic() - started if report.model_calls else 0,
    }
    with (wiki.root / ".wikimem" / "cost.jsonl").open("a", encoding="utf-8") as stream:
        print(json.dumps(spent), file=stream)
    for source in (source for source in report.sources if source.status == "failed"):
        raise SystemExit(f"{name}: {source.reason}")
    if report.stopped:
        raise TasksOpen
    return wiki


def cost_per_source(work: Path) -> str:
    files = list(work.glob("*/.wikimem/cost.jsonl"))
    runs = [json.loads(line) for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    sources = sum(len(list(file.parent.parent.glob("raw/*.md"))) for file in files) or 1
    tokens_in, tokens_out, seconds = (sum(run[key] for run in runs) / sources for key in ("in", "out", "seconds"))
    return f"a source cost {tokens_in:,.0f} tokens in, {tokens_out:,.0f} out and {seconds / 60:.1f} minutes"


def as_text(notes: Iterable[Note]) -> str:
    return "\n\n".join(f"{note['date']}, {note['title']}:\n{note['text']}" for note in notes)


def raw_answer(model: Model, notes: Iterable[Note], question: str, day: str) -> str:
    content = f"{as_text(notes)}\n\nToday is {day}. Question: {question}"
    request = Request(_ANSWER + ' Reply like {"answer":"..."}.', (content,), 200, record({"answer": TEXT}), stage="raw")
    return model.json(request, lambda reply: str(reply["answer"]))


def raw_answers(model: Model, notes: Iterable[Note], questions: Sequence[str]) -> list[str]:
    """In one request, for notes that are too long to send again and again."""
    keys = [str(n) for n in range(1, len(questions) + 1)]
    content = "\n".join([as_text(notes), "", *(f"Question {n}: {q}" for n, q in zip(keys, questions, strict=True))])
    request = Request(
        _ANSWER + " Reply with one key for each question.",
        (content,),
        150 * len(keys),
        record(dict.fromkeys(keys, TEXT)),
        stage="raw",
    )
    return model.json(request, lambda reply: [str(reply[key]) for key in keys])


def graded(work: Path, cases: Sequence[tuple[str, str, str]]) -> list[bool]:
    """Whether each answer to a question has the right answer, as an agent finds. Raises TasksOpen until it has."""
    shown = (
        f"Case {n}\nQuestion: {q}\nRight answer: {right}\nGiven answer: {given or 'none'}"
        for n, (q, right, given) in enumerate(cases, 1)
    )
    keys = [str(n) for n in range(1, len(cases) + 1)]
    request = Request(_GRADE, ("\n\n".join(shown),), 10 * len(keys), record(dict.fromkeys(keys, FLAG)), stage="grade")
    return bare_model("agent", work, "grading").json(request, lambda reply: [reply[key] for key in keys])


def finished(work: Callable[[Any], T], rows: Sequence[Any]) -> list[T]:
    """The result for every row. Exits if an agent has tasks to answer first, once every row has asked for its own."""
    results = []
    for row in rows:
        try:
            results.append(work(row))
        except TasksOpen:
            continue
    if len(results) < len(rows):
        raise SystemExit(
            f"{len(rows) - len(results)} of {len(rows)} wait for tasks. Answer them with tasks.py, and run this again."
        )
    return results
