"""A model's back ends, with a reply cache, second tries at an unusable reply, and room for a model that reasons."""

import hashlib
import json
import math
import re
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

from wikimem._core.config import Config
from wikimem._core.errors import BadReply, NoReply, TasksOpen, TooLong
from wikimem._core.specs import AGENT
from wikimem._core.values import digest
from wikimem._models.backends import connect, context_of, servers_of
from wikimem._models.cache import write_json
from wikimem._models.meter import Meter
from wikimem._models.pool import Pool
from wikimem._models.quirks import Quirks
from wikimem._models.request import Reply, Request
from wikimem._models.shapes import json_in

T = TypeVar("T")
U = TypeVar("U")
_THOUGHT = re.compile(r"(?s)\A.*</think(?:ing)?>|\A\s*<think(?:ing)?>.*")
_THINKING_TOKENS = 8000


class Model:
    """Nothing is contacted until the first reply that is not cached."""

    def __init__(self, spec: str, config: Config, cache: Path, meter: Meter | None = None) -> None:
        self.spec, self.config, self.meter = spec, config, meter or Meter()
        self.context, self._servers = context_of(spec, config), servers_of(spec, config)
        self.slots = config.parallel * len(self._servers)
        self._quirks = Quirks(cache / "quirks" / f"{digest(spec, *(server.url for server in self._servers))}.json")
        self._cache, self._connecting = cache, threading.Lock()
        self._pool: Pool | None = None

    def beside(self, spec: str) -> "Model":
        """Another model that spends from the same budget."""
        return Model(spec, self.config, self._cache, self.meter)

    @property
    def backend(self) -> Pool:
        with self._connecting:
            if self._pool is None:
                backends = [connect(self.spec, s, self.config, self._cache, self._quirks) for s in self._servers]
                self._pool = Pool(backends, self.config.parallel, self.config.retries)
            return self._pool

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

        pool = ThreadPoolExecutor(self.slots)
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
            reply = self._with_room(request)
            if reply.cut and not request.wants_odds:
                # Remembered only where the caller can split the request, so that a resumed run does not pay again.
                if request.can_be_split:
                    write_json(file, None)
                raise cut
            text = str(_odds_of_yes(reply)) if request.wants_odds else reply.text
            try:
                if not reply.text.strip():
                    raise ValueError("it was empty")
                result = read(text)
            except (ValueError, TypeError, KeyError) as error:
                problem = f"it lacks the key {error}" if isinstance(error, KeyError) else str(error)
                request = replace(request, temperature=request.temperature + 0.3, problem=problem)
                continue
            write_json(file, text)
            return result
        hint = "Run it again, or try a larger model."
        kind = BadReply if reply.text.strip() else NoReply
        raise kind(f"{self.spec} gave no usable reply: {request.problem}.", hint=hint)

    def _with_room(self, request: Request) -> Reply:
        """A model may spend the whole limit on reasoning, even when it is told not to reason."""
        if "thinks" not in self._quirks:
            reply = self._call(request)
            if not (reply.cut and (reply.thought or not reply.text.strip())):
                return reply
            self._quirks.add("thinks")
        most = min(request.max_tokens + _THINKING_TOKENS, self.context - request.tokens)
        reply = self._call(replace(request, max_tokens=most))
        if reply.cut and not reply.text.strip() and not request.can_be_split:
            hint = "Raise context_tokens in wikimem.toml, or use a model that reasons less."
            raise NoReply(f"{self.spec} spent {most:,} tokens on reasoning, and gave no reply.", hint=hint)
        return reply

    def _call(self, request: Request) -> Reply:
        with self.meter.reserving(request.tokens + request.max_tokens):
            reply = self.backend.complete(request)
            self.meter.count(reply)
        text = _THOUGHT.sub("", reply.text)
        return replace(reply, text=text, thought=reply.thought or text != reply.text)


def _odds_of_yes(reply: Reply) -> float:
    """After reasoning, the first token is not the answer's, so only the answer itself counts."""
    odds = {"yes": 0.0, "no": 0.0}
    stated = [(word, 0.0) for word in re.findall(r"\w+", reply.text)[:1]]
    for token, logprob in reply.odds if reply.odds and not reply.thought else stated:
        word = re.sub(r"\W", "", token).lower()
        if word in odds:
            odds[word] += math.exp(logprob)
    return round(odds["yes"] / (sum(odds.values()) or 1), 4)
