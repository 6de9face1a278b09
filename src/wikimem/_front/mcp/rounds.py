"""Lending the client as the model: a job runs until it needs replies, and is run again when they have come."""

import json
from collections.abc import Callable, Mapping
from itertools import groupby
from typing import Any

from wikimem._core.errors import TasksOpen
from wikimem._core.results import Task
from wikimem._models.agent import noting_tasks
from wikimem._wiki import Wiki

# Clients cut a longer result, or put it in a file.
_CHARACTERS = 40_000
_INPUT = "\n\nInput:\n"


def run_round(wiki: Wiki, job: Callable[[], str], replies: Mapping[str, Any] | None, tool: str) -> str:
    """The job's result, or the tasks that it waits for."""
    if replies:
        wiki.reply(replies)
    with noting_tasks() as wanted:
        try:
            result = job()
        except TasksOpen:
            result = ""
    tasks = [task for task in wiki.tasks() if task.id in wanted]
    return _listed(tasks, tool) if tasks else result


def _listed(tasks: list[Task], tool: str) -> str:
    """Instructions that several tasks share are given once."""
    parts, ids = list[str](), list[str]()
    tasks = sorted(tasks, key=lambda task: task.stage)
    for instructions, group in groupby(tasks, lambda task: task.prompt.partition(_INPUT)[0]):
        for number, task in enumerate(group):
            own = [] if number else [f"# Instructions for the {task.stage} tasks\n{instructions}"]
            problem = f"Your last reply could not be used: {task.problem}.\n" if task.problem else ""
            schema = json.dumps(task.schema, separators=(",", ":"))
            own.append(f"# Task {task.id}\n{problem}{task.prompt[len(instructions) :].strip()}\n\nSchema: {schema}")
            if not ids or sum(map(len, parts + own)) <= _CHARACTERS:
                parts, ids = parts + own, [*ids, task.id]
            elif not number:
                break
    example = json.dumps(dict.fromkeys(ids[:2], "…"), ensure_ascii=False).replace('"…"', "{…}")
    lead = (
        f"Do these tasks. Then call `{tool}` again with `replies` like {example}, and its other arguments unchanged."
        " Replies that you sent before are kept, so send only the new ones."
    )
    return "\n\n".join([lead, *parts])
