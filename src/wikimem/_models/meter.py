"""Counting what model calls cost, and keeping them within a budget."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from wikimem._core.errors import BudgetSpent
from wikimem._models.request import Reply, Usage

_account: ContextVar[Usage | None] = ContextVar("account", default=None)


@contextmanager
def charged_to(usage: Usage | None) -> Iterator[None]:
    """Counts the calls made inside, in threads of `Model.each` too, in `usage` as well as in the meter's own."""
    token = _account.set(usage)
    try:
        yield
    finally:
        _account.reset(token)


class Meter:
    """The models of all roles share one."""

    def __init__(self) -> None:
        self.usage = Usage()
        self.budget: int | None = None
        self._reserved, self._turn = 0, threading.Condition()

    @property
    def spent(self) -> int:
        return self.usage.tokens_in + self.usage.tokens_out

    @contextmanager
    def reserving(self, most: int) -> Iterator[None]:
        """Sets aside the most that a call can cost, so that parallel calls cannot pass the budget together."""
        with self._turn:
            while self.budget is not None and self.spent + self._reserved + most > self.budget:
                if not self._reserved:
                    message = f"Stopped at the budget of {self.budget:,} tokens: the next call could take {most:,}."
                    raise BudgetSpent(message, hint="Run `wikimem ingest` again to go on from here.")
                self._turn.wait()
            self._reserved += most
        try:
            yield
        finally:
            with self._turn:
                self._reserved -= most
                self._turn.notify_all()

    def count(self, reply: Reply) -> None:
        with self._turn:
            for tally in filter(None, (self.usage, _account.get())):
                tally.calls += 1
                tally.tokens_in += reply.tokens_in
                tally.tokens_out += reply.tokens_out
