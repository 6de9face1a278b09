"""What the server holds open for one scope. Slow work has sessions of its own, so that it holds up no page."""

import secrets
import sqlite3
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from wikimem._core.errors import WikimemError
from wikimem._core.gravity import Graph
from wikimem._core.results import Answer, ReviewItem
from wikimem._front.web.clerk import Clerk
from wikimem._jobs.site.changes import Chronicle
from wikimem._jobs.site.site import Site, whole_graph
from wikimem._wiki import correcting
from wikimem._wiki.session import Session

_CONVERSATIONS = 500
_WORTH_WAITING = 0.1  # seconds


def _state(session: Session) -> tuple[object, ...]:
    return session.vault.clock()[:10], *(vault.generation for vault in session.vaults)


class Exchange(NamedTuple):
    """A question with its answer, and the earlier ones that it follows."""

    earlier: tuple[tuple[str, str], ...]
    question: str
    answer: Answer


class _Reader:
    """A session, with the site of its latest state."""

    def __init__(self, session: Session, desk: "Desk | None" = None) -> None:
        self.session, self._desk = session, desk
        self._site: Site | None = None
        self._state: tuple[object, ...] = ()

    @contextmanager
    def site(self) -> Iterator[Site]:
        with self.session.fresh():
            if self._site is None or self._state != _state(self.session):
                self._state = _state(self.session)
                self._site = Site(self.session.searcher, self._desk.graph if self._desk else None)
            yield self._site


class Desk:
    def __init__(self, like: Session, scope: str) -> None:
        self.pages, self.finding = _Reader(like.another(scope), self), _Reader(like.another(scope))
        self._weighing, self._weigher = like.another(scope), threading.Thread()
        self._graph: Graph | None = None
        self._graph_state, self._graph_seconds = tuple[object, ...](), 0.0
        self._exchanges: OrderedDict[str, tuple[str, Exchange]] = OrderedDict()
        self.chronicle, self.clerk = Chronicle(self.pages.session.vault), Clerk(self.pages.session)
        self.searching = like.another(scope)
        self.searching.is_kept_fresh = self.clerk.keeps_fresh

    def close(self) -> None:
        self.clerk.close()
        for session in (self._weighing, self.searching, self.pages.session, self.finding.session):
            session.close()

    def graph(self) -> Graph:
        """Gravity takes every page into account. Where that is slow, the last figures serve until new ones are in."""
        if self._graph is None or self._graph_state != _state(self.pages.session):
            if self._graph is None or self._graph_seconds < _WORTH_WAITING:
                return self._weigh(self.pages.session)
            if not self._weigher.is_alive():
                self._weigher = threading.Thread(target=self._weigh_aside, daemon=True)
                self._weigher.start()
        return self._graph

    def _weigh_aside(self) -> None:
        with suppress(WikimemError, OSError, sqlite3.Error), self._weighing.fresh():
            self._weigh(self._weighing)

    def _weigh(self, session: Session) -> Graph:
        started, graph = time.thread_time(), whole_graph(session.vaults)
        _ = graph.places  # works out every page's gravity
        self._graph, self._graph_state, self._graph_seconds = graph, _state(session), time.thread_time() - started
        return graph

    def queue(self, site: Site) -> list[ReviewItem]:
        return site.kept("queue", lambda: correcting.queued(site.vault))

    def keep(self, exchange: Exchange) -> str:
        """Only in memory, and only until the caches are rebuilt, as they are after an erasure."""
        id = secrets.token_urlsafe(12)
        self._exchanges[id] = self._epoch(), exchange
        if len(self._exchanges) > _CONVERSATIONS:
            self._exchanges.popitem(last=False)
        return id

    def exchange(self, id: str) -> Exchange | None:
        epoch, exchange = self._exchanges.get(id, ("", None))
        return exchange if epoch == self._epoch() else None

    def _epoch(self) -> str:
        with self.pages.session.fresh():
            return " ".join(vault.catalog.state("epoch") for vault in self.pages.session.vaults)
