"""The `ollama:` back end."""

import base64
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from wikimem._core.config import Config
from wikimem._core.errors import ModelUnavailable, TooLong
from wikimem._models.request import TOP_TOKENS, Reply, Request, Transient

_PROBE_SECONDS = 2.0


def _usual_host() -> str:
    return os.environ.get("OLLAMA_HOST") or "127.0.0.1:11434"


def _client(host: str, timeout: float) -> Any:
    try:
        import ollama  # reads OLLAMA_HOST on import

        class Client(ollama.Client):
            def _request(self, cls: Any, *args: Any, **kwargs: Any) -> Any:
                # Without these the server cuts a long prompt and says nothing. chat() cannot pass them.
                if args[1] == "/api/chat":
                    kwargs["json"] |= {"truncate": False, "shift": False}
                return super()._request(cls, *args, **kwargs)

        return Client(host=host, timeout=httpx.Timeout(timeout, connect=min(timeout, 10)))
    except (ValueError, httpx.InvalidURL):
        raise ModelUnavailable(
            f"OLLAMA_HOST is not an address: {host!r}.", hint="Set it like 127.0.0.1:11434."
        ) from None


@contextmanager
def _explained(host: str, name: str) -> Iterator[None]:
    from ollama import ResponseError

    try:
        yield
    except (ConnectionError, httpx.ConnectError, httpx.ConnectTimeout):
        raise ModelUnavailable(
            f"Ollama does not answer at {host}.", hint="Start it with `ollama serve`, or set OLLAMA_HOST."
        ) from None
    except httpx.TimeoutException:
        raise Transient(
            f"Ollama at {host} timed out.", hint="Raise timeout_seconds in wikimem.toml, or use a smaller model."
        ) from None
    except (httpx.HTTPError, ValueError, TypeError) as error:
        raise Transient(
            f"Ollama at {host} broke off or made no sense: {str(error)[:200]}", hint="Check the server's log."
        ) from None
    except ResponseError as error:
        if error.status_code == 404:
            raise ModelUnavailable(f"Ollama has no model {name!r}.", hint=f"Run `ollama pull {name}`.") from None
        if error.status_code == 400 and "context" in error.error:
            raise TooLong(
                "The prompt does not fit the model's context.", hint="Raise context_tokens in wikimem.toml."
            ) from None
        kind = ModelUnavailable if 400 <= error.status_code < 429 else Transient
        raise kind(
            f"Ollama failed: {error.error[:200]} (HTTP {error.status_code}).",
            hint="Check the server's log, then run this again.",
        ) from None


def installed_chat_model() -> str | None:
    """The largest installed chat model that a laptop can run, if Ollama answers."""
    try:
        client = _client(_usual_host(), _PROBE_SECONDS)
        with _explained(_usual_host(), ""):
            models = client.list().models
    except ModelUnavailable:
        return None
    chat = [
        m
        for m in models
        if "embed" not in m.model and "bert" not in (m.details and m.details.family or "") and "cloud" not in m.model
    ]
    best = max(chat, key=lambda m: (m.size or 0) * (1 if (m.size or 0) < 10e9 else -1), default=None)
    return f"ollama:{best.model}" if best else None


class Ollama:
    def __init__(self, name: str, host: str, config: Config) -> None:
        self._name, self._host, self._context = name, host or _usual_host(), config.context_tokens
        self._client = _client(self._host, config.timeout_seconds)

    def check(self) -> str:
        client = _client(self._host, _PROBE_SECONDS * 5)
        with _explained(self._host, self._name):
            installed = client.list().models
        for model in (model for model in installed if model.model in (self._name, f"{self._name}:latest")):
            return str(model.digest or self._host)
        raise ModelUnavailable(f"Ollama has no model {self._name!r}.", hint=f"Run `ollama pull {self._name}`.")

    def complete(self, request: Request) -> Reply:
        options = {
            "temperature": request.temperature,
            "repeat_penalty": 1.0,  # the default penalty rewrites the very values that must be copied
            "num_ctx": self._context,  # the same for every call: a change reloads the model
            "num_predict": request.max_tokens,
        }
        odds = {"logprobs": True, "top_logprobs": TOP_TOKENS} if request.wants_odds else {}
        messages = (request.spelt_out() if request.problem else request).messages  # some models ignore `format`
        if request.picture:
            messages[-1]["images"] = [base64.b64decode(request.picture)]
        with _explained(self._host, self._name):
            reply = self._client.chat(self._name, messages, format=request.schema, options=options, think=False, **odds)
        if reply.done is False:
            # Ollama ends a reply that repeats itself like this.
            if reply.message.content:
                return Reply(reply.message.content, request.tokens, 0, cut=True)
            raise Transient("Ollama broke off in the middle of a reply.", hint="Check the server's log.")
        first = reply.logprobs[0].top_logprobs or () if reply.logprobs else ()
        return Reply(
            reply.message.content or "",
            reply.prompt_eval_count or 0,
            reply.eval_count or 0,
            reply.done_reason == "length",
            tuple((candidate.token, candidate.logprob) for candidate in first),
            bool(reply.message.thinking),
        )
