"""A back end with a reply cache, bounded retries, a token budget and a count of what it cost."""

import copy
import hashlib
import json
import os
import re
import threading
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

from wikimem._core.config import Config, check_model
from wikimem._core.errors import BadReply, BudgetSpent, TooLong
from wikimem._models.request import Backend, OnText, Reply, Request, Transient, Usage

T = TypeVar("T")
_THOUGHT = re.compile(r"(?s)\A.*</think(?:ing)?>")
_BACKOFF_SECONDS = 0.5


def open_model(spec: str, config: Config, cache: Path) -> "Model | None":
    """None for `builtin`. Nothing is contacted until the first reply that is not cached."""
    return None if check_model(spec) == "builtin" else Model(spec, config, cache / "replies")


def _json_in(text: str) -> Any:
    """The first JSON object, whatever preamble or code fence surrounds it."""
    for start in list(re.finditer(r"\{", text))[:5]:
        try:
            return json.JSONDecoder().raw_decode(text, start.start())[0]
        except (ValueError, RecursionError):
            continue
    raise ValueError("it holds no JSON object")


class Model:
    def __init__(self, spec: str, config: Config, cache: Path) -> None:
        self.spec, self.config, self.usage = spec, config, Usage()
        self.budget: int | None = None
        self.is_live, self._cache, self._reserved = True, cache, 0
        self._turn = threading.Condition()
        self._opened: Backend | None = None

    def offline(self) -> "Model":
        """The same model, answering from the cache alone, for use under the wiki's lock."""
        twin = copy.copy(self)
        twin.is_live = False
        return twin

    @property
    def backend(self) -> Backend:
        if self._opened is None:
            kind, _, name = self.spec.partition(":")
            if kind == "ollama":
                from wikimem._models.ollama import Ollama

                self._opened = Ollama(name, self.config)
            else:
                from wikimem._models.openai import OpenAI

                self._opened = OpenAI(name, self.config)
        return self._opened

    def is_cached(self, request: Request) -> bool:
        return self._file(request).exists()

    def json(self, request: Request, read: Callable[[Any], T], usage: Usage | None = None) -> T:
        """`read` checks the decoded reply. If it raises ValueError, TypeError or KeyError, the model is asked again."""
        return self._ask(request, lambda text: read(_json_in(text)), usage, None)

    def text(self, request: Request, on_text: OnText | None = None) -> str:
        return self._ask(request, str.strip, None, on_text)

    def _file(self, request: Request) -> Path:
        settings = [self.spec, self.config.base_url, self.config.context_tokens]
        key = hashlib.sha256(json.dumps([settings, asdict(request)]).encode()).hexdigest()
        return self._cache / key[:2] / f"{key[2:32]}.json"

    def _ask(self, request: Request, read: Callable[[str], T], usage: Usage | None, on_text: OnText | None) -> T:
        cut = TooLong(f"The reply of {self.spec} was cut at its token limit.", hint="Try a larger model.")
        if request.tokens + request.max_tokens > self.config.context_tokens:
            raise TooLong("The prompt does not fit the model's context.", hint="Raise context_tokens in wikimem.toml.")
        file = self._file(request)
        try:
            cached = json.loads(file.read_bytes())
            if cached is None:
                raise cut
            return read(cached)
        except (OSError, ValueError, TypeError, KeyError):
            pass
        if not self.is_live:
            raise BadReply("The reply is not cached.")
        problem = ""
        for _ in range(self.config.retries + 1):
            reply = self._call(request, usage, on_text)
            if reply.cut:
                # Remembered only where the caller can split the request, so that a resumed run does not pay again.
                if len(request.turns[-1].splitlines()) > 3:
                    self._store(file, None)
                raise cut
            text = _THOUGHT.sub("", reply.text)
            try:
                result = read(text)
            except (ValueError, TypeError, KeyError) as error:
                problem, request = str(error), replace(request, temperature=request.temperature + 0.3)
                continue
            self._store(file, text)
            return result
        raise BadReply(f"{self.spec} gave no usable reply: {problem}.", hint="Run it again, or try a larger model.")

    def _call(self, request: Request, usage: Usage | None, on_text: OnText | None) -> Reply:
        most = request.tokens + request.max_tokens
        self._reserve(most)
        try:
            reply = self._with_retries(request, on_text)
            with self._turn:
                for tally in filter(None, (self.usage, usage)):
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

    def _with_retries(self, request: Request, on_text: OnText | None) -> Reply:
        # A stream that has begun cannot be taken back, so it is not tried again.
        for attempt in range(0 if on_text else self.config.retries):
            try:
                return self.backend.complete(request, None)
            except Transient:
                time.sleep(_BACKOFF_SECONDS * 2**attempt)
        return self.backend.complete(request, on_text)

    @staticmethod
    def _store(file: Path, text: str | None) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        temporary = file.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
        temporary.write_text(json.dumps(text), encoding="utf-8")
        os.replace(temporary, file)
