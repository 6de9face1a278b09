"""The servers of one model. A call goes to the least busy, waits out a rate limit, and passes over one that is down."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from wikimem._core.errors import ModelUnavailable
from wikimem._models.request import Backend, Reply, Request, Transient

_BACKOFF_SECONDS = 0.5
# The longest that one call waits in all for a server that has said when to come back.
_PATIENCE_SECONDS = 180.0


class Pool:
    def __init__(self, backends: Sequence[Backend], slots: int, retries: int) -> None:
        """`slots` is the number of calls that each server takes at once."""
        self._slots, self._retries = slots, retries
        self._busy = dict.fromkeys(backends, 0)
        self._working, self._turn = list(backends), threading.Condition()

    def check(self) -> str:
        while True:
            backend = self._working[0]
            try:
                return backend.check()
            except ModelUnavailable:
                if not self._give_up(backend):
                    raise

    def complete(self, request: Request) -> Reply:
        while True:
            with self._slot() as backend:
                try:
                    return self._with_retries(backend, request)
                except ModelUnavailable:
                    if not self._give_up(backend):
                        raise

    @contextmanager
    def _slot(self) -> Iterator[Backend]:
        with self._turn:
            self._turn.wait_for(lambda: any(self._busy[backend] < self._slots for backend in self._working))
            backend = min(self._working, key=self._busy.__getitem__)
            self._busy[backend] += 1
        try:
            yield backend
        finally:
            with self._turn:
                self._busy[backend] -= 1
                self._turn.notify_all()

    def _give_up(self, backend: Backend) -> bool:
        """Leaves a server out for the rest of the run. False if it is the last one."""
        with self._turn:
            others = [other for other in self._working if other is not backend]
            self._working = others or self._working
            return bool(others)

    def _with_retries(self, backend: Backend, request: Request) -> Reply:
        failures, waited = 0, 0.0
        while True:
            try:
                return backend.complete(request)
            except Transient as error:
                waited += error.wait
                failures += not error.wait
                if failures > self._retries or waited > _PATIENCE_SECONDS:
                    raise
                time.sleep(error.wait or _BACKOFF_SECONDS * 2 ** (failures - 1))
