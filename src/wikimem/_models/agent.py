"""The `agent` back end. A request becomes a task on disk, and the run stops until someone has replied to it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import asdict
from pathlib import Path
from typing import Any

from wikimem._core.errors import NotFound, TasksOpen, UsageError
from wikimem._core.results import Task
from wikimem._core.values import digest
from wikimem._models.cache import write_json
from wikimem._models.request import Reply, Request, estimate_tokens
from wikimem._models.shapes import departure, json_in

_wanted: ContextVar[set[str] | None] = ContextVar("wanted", default=None)


@contextmanager
def noting_tasks() -> Iterator[set[str]]:
    """Collects the ids of the tasks that the work inside waits for. Other runs may have left more of them open."""
    token = _wanted.set(ids := set[str]())
    try:
        yield ids
    finally:
        _wanted.reset(token)


class Agent:
    def __init__(self, cache: Path) -> None:
        self._folder = cache / "tasks"

    def check(self) -> str:
        return "agent"

    def complete(self, request: Request) -> Reply:
        prompt = request.as_text()
        task = Task(f"{request.stage}-{digest(prompt)}", request.stage, prompt, request.schema or {}, request.problem)
        file = self._reply_file(task.id)
        if file.exists() and not request.problem:
            text = json.dumps(json.loads(file.read_bytes()), ensure_ascii=False)
            return Reply(text, request.tokens, estimate_tokens(text))
        file.unlink(missing_ok=True)
        if request.problem or not self._task_file(task.id).exists():
            write_json(self._task_file(task.id), asdict(task))
        if (wanted := _wanted.get()) is not None:
            wanted.add(task.id)
        raise TasksOpen

    def open_tasks(self) -> list[Task]:
        """Oldest first."""
        found = {}
        for file in self._folder.glob("open/*.json"):
            with suppress(FileNotFoundError):  # another agent has just replied to it
                found[file.stat().st_mtime_ns, file.name] = Task(**json.loads(file.read_bytes()))
        return [found[order] for order in sorted(found)]

    def take(self, replies: Mapping[str, Any]) -> None:
        """Stores the replies to open tasks."""
        for id, reply in replies.items():
            write_json(self._reply_file(id), reply)
            self._task_file(id).unlink(missing_ok=True)

    def clear(self) -> None:
        for task in self.open_tasks():
            self._task_file(task.id).unlink(missing_ok=True)

    def _task_file(self, id: str) -> Path:
        return self._folder / "open" / f"{id}.json"

    def _reply_file(self, id: str) -> Path:
        return self._folder / "replied" / f"{id}.json"


def checked_reply(tasks: Mapping[str, Task], id: str, reply: Any) -> Any:
    """The reply as JSON, if it fits its task's schema."""
    if id not in tasks:
        raise NotFound(f"No task {id!r} is open.", hint="`wikimem tasks` lists the open ones.")
    try:
        reply = json_in(reply) if isinstance(reply, str) else reply
        problem = departure(reply, tasks[id].schema)
    except ValueError as error:
        problem = str(error)
    if problem:
        raise UsageError(f"The reply to {id} does not fit its schema: {problem}.", hint="Correct it and send it again.")
    return reply
