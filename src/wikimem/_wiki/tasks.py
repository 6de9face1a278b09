"""Wiring the tasks of `--model agent`. Without a scope, those of every scope count."""

from collections.abc import Mapping
from typing import Any

from wikimem._core.results import Task
from wikimem._models.agent import Agent, checked_reply
from wikimem._wiki.session import Session


def _agents(session: Session) -> list[Agent]:
    vault = session.vault
    return [Agent(cache) for cache in (vault.cache, *sorted(vault.cache.glob("scopes/*/*")))]


def open_tasks(session: Session, *, clear: bool) -> list[Task]:
    for agent in _agents(session) if clear else ():
        agent.clear()
    return [task for agent in _agents(session) for task in agent.open_tasks()]


def reply(session: Session, replies: Mapping[str, Any]) -> list[Task]:
    """Every reply is checked before any is stored."""
    tasks = {task.id: task for task in open_tasks(session, clear=False)}
    checked = {id: checked_reply(tasks, id, given) for id, given in replies.items()}
    for agent in _agents(session):
        agent.take({task.id: checked[task.id] for task in agent.open_tasks() if task.id in checked})
    return [task for id, task in tasks.items() if id not in checked]
