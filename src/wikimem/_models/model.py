"""A back end with a reply cache, bounded retries, a token budget and a count of what it cost."""

import hashlib
import json
import math
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from wikimem._core.config import Config
from wikimem._core.errors import BadReply, BudgetSpent, TasksOpen, TooLong
from wikimem._models.cache import write_json
from wikimem._models.request import Backend, Reply, Request, Transient, Usage
from wikimem._models.shapes import json_in

T = TypeVar("T")
U = TypeVar("U")
AGENT = "agent"
_AGENT_CONTEXT = 48_000
_THOUGHT = re.compile(r"(?s)\A.*</think(?:ing)?>")
_BACKOFF_SECONDS = 0.5
_account: ContextVar[Usage | None] = ContextVar("account", default=None)


@contextmanager
def charged_to(usage: Usage | None) -> Iterator[None]:
    """Counts the calls made inside, in threads of `Model.each` too, in `usage` as well as in the model's own."""
    token = _account.set(usage)
    try:
        yield
    finally:
        _account.reset(token)


class Model:
    """Nothing is contacted until the first reply that is not cached."""

    def __init__(self, spec: str, config: Config, cache: Path) -> None:
        self.spec, self.config, self.usage = spec, config, Usage()
        self.context = max(config.context_tokens, _AGENT_CONTEXT) if spec == AGENT else config.context_tokens
        self.budget: int | None = None
        self._cache, self._reserved = cache, 0
        self._turn, self._slots = threading.Condition(), threading.Semaphore(config.parallel)

    @cached_property
    def backend(self) -> Backend:
        kind, _, name = self.spec.partition(":")
        if kind == AGENT:
            from wikimem._models.agent import Agent

            return Agent(self._cache)
        if kind == "ollama":
            from wikimem._models.ollama import Ollama

            return Ollama(name, self.config)
        from wikimem._models.openai import OpenAI

        return OpenAI(name, self.config)

    def is_cached(self, request: Request) -> bool:
        return self._file(request).exists()

    def json(self, request: Request, read: Callable[[Any], T]) -> T:
        """`read` checks the decoded reply. If it raises ValueError, TypeError or KeyError, the model is asked again."""
        return self._ask(request, lambda text: read(json_in(text)))

    def probability_of_yes(self, request: Request) -> float:
        """For a closed question. It is 0 or 1 where the server gives no log-probabilities."""
        return self._ask(replace(request, wants_odds=True), float)

    def each(self, work: Callable[[T], U], items: Iterable[T]) -> list[U]:
        """Does the work for every item, in parallel. An agent gets the tasks of all of them at once."""
        todo = list(items)
        if len(todo) <= 1:
            return [work(item) for item in todo]
        failed = threading.Event()

        def attempt(item: T) -> list[U]:
            try:
                return [] if failed.is_set() else [work(item)]
            except TasksOpen:
                return []
            except BaseException:
                failed.set()
                raise

        pool = ThreadPoolExecutor(self.config.parallel)
        try:
            futures = [pool.submit(copy_context().run, attempt, item) for item in todo]
            results = [result for future in futures for result in future.result()]
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if len(results) < len(todo):
            raise TasksOpen
        return results

    def _file(self, request: Request) -> Path:
        settings = [self.spec, self.config.base_url, self.config.context_tokens]
        key = hashlib.sha256(json.dumps([settings, asdict(request)]).encode()).hexdigest()
        return self._cache / "replies" / key[:2] / f"{key[2:32]}.json"

    def _ask(self, request: Request, read: Callable[[str], T]) -> T:
        cut = TooLong(f"The reply of {self.spec} was cut at its token limit.", hint="Try a larger model.")
        if request.tokens + request.max_tokens > self.context:
            raise TooLong("The prompt does not fit the model's context.", hint="Raise context_tokens in wikimem.toml.")
        file = self._file(request)
        try:
            cached = json.loads(file.read_bytes())
            if cached is None:
                raise cut
            return read(cached)
        except (OSError, ValueError, TypeError, KeyError):
            pass
        # An agent is told of the problem by a second request, which opens its task again.
        for _ in range(max(self.config.retries, self.spec == AGENT) + 1):
            reply = self._call(request)
            if reply.cut and not request.wants_odds:
                # Remembered only where the caller can split the request, so that a resumed run does not pay again.
                if request.can_be_split:
                    write_json(file, None)
                raise cut
            text = str(_odds_of_yes(reply)) if request.wants_odds else _THOUGHT.sub("", reply.text)
            try:
                result = read(text)
            except (ValueError, TypeError, KeyError) as error:
                problem = f"it lacks the key {error}" if isinstance(error, KeyError) else str(error)
                request = replace(request, temperature=request.temperature + 0.3, problem=problem)
                continue
            write_json(file, text)
            return result
        hint = "Run it again, or try a larger model."
        raise BadReply(f"{self.spec} gave no usable reply: {request.problem}.", hint=hint)

    def _call(self, request: Request) -> Reply:
        most = request.tokens + request.max_tokens
        self._reserve(most)
        try:
            with self._slots:
                reply = self._with_retries(request)
            with self._turn:
                for tally in filter(None, (self.usage, _account.get())):
                    tally.calls += 1
                    tally.tokens_in += reply.tokens_in
                    tally.tokens_out += reply.tokens_out
            return reply
        finally:
            with self._turn:
                self._reserved -= most
                self._turn.notify_all()

    def _reserve(self, most: int) -> None:
        """Sets aside the most that a call can cost, so that parallel calls cannot pass the budget together."""
        with self._turn:
            while (
                self.budget is not None
                and self.usage.tokens_in + self.usage.tokens_out + self._reserved + most > self.budget
            ):
                if not self._reserved:
                    message = f"Stopped at the budget of {self.budget:,} tokens: the next call could take {most:,}."
                    raise BudgetSpent(message, hint="Run `wikimem ingest` again to go on from here.")
                self._turn.wait()
            self._reserved += most

    def _with_retries(self, request: Request) -> Reply:
        for attempt in range(self.config.retries):
            try:
                return self.backend.complete(request)
            except Transient:
                time.sleep(_BACKOFF_SECONDS * 2**attempt)
        return self.backend.complete(request)


def _odds_of_yes(reply: Reply) -> float:
    odds = {"yes": 0.0, "no": 0.0}
    for token, logprob in reply.odds or ((reply.text, 0.0),):
        word = re.sub(r"\W", "", token).lower()
        if word in odds:
            odds[word] += math.exp(logprob)
    return round(odds["yes"] / (sum(odds.values()) or 1), 4)
