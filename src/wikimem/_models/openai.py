"""The `openai:` back end, for any server with a chat completions route."""

import os
import re
from typing import Any

import httpx

from wikimem._core.config import Config
from wikimem._core.errors import ModelUnavailable, TooLong
from wikimem._models.request import TOP_TOKENS, Reply, Request, Transient

_TOO_LONG = "The prompt does not fit the server's context."
_TOO_LONG_HINT = "Set context_tokens in wikimem.toml to the server's context size."


class OpenAI:
    def __init__(self, name: str, config: Config) -> None:
        self._name, self._config = name, config
        self._url = (os.environ.get("OPENAI_BASE_URL") or config.base_url).rstrip("/")
        if not self._url:
            hint = "Set OPENAI_BASE_URL, or base_url in wikimem.toml, to an address such as http://127.0.0.1:11434/v1."
            raise ModelUnavailable(f"openai:{name} has no server to ask.", hint=hint)
        key = os.environ.get(config.api_key_env, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ModelUnavailable(f"{config.api_key_env} holds characters that no key has.", hint="Set it again.")
        timeout = httpx.Timeout(config.timeout_seconds, connect=min(config.timeout_seconds, 10))
        self._client = httpx.Client(timeout=timeout, headers={"Authorization": f"Bearer {key}"} if key else {})
        self._shown = re.sub(r"//[^/@]*@", "//", self._url)

    def check(self) -> str:
        listed = self._send("GET", "/models").get("data") or []
        names = {entry.get("id") for entry in listed if isinstance(entry, dict)}
        if len(names) > 1 and not names & {self._name, f"{self._name}:latest"}:
            raise ModelUnavailable(
                f"{self._shown} has no model {self._name!r}.", hint=f"{self._shown}/models lists those it has."
            )
        return self._shown

    def complete(self, request: Request) -> Reply:
        body: dict[str, Any] = {
            "model": self._name,
            "messages": request.messages,
            "temperature": request.temperature,
            "max_tokens": request.max_tokens,
        }
        if request.schema:
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": request.schema},
            }
        if request.wants_odds:
            body |= {"logprobs": True, "top_logprobs": TOP_TOKENS}
        answer = self._send("POST", "/chat/completions", body)
        try:
            choice, usage = answer["choices"][0], answer.get("usage") or {}
            text = str(choice["message"]["content"] or "")
            tokens_in, tokens_out = int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0)
            first = ((choice.get("logprobs") or {}).get("content") or [{}])[0].get("top_logprobs") or ()
            odds = tuple((str(candidate["token"]), float(candidate["logprob"])) for candidate in first)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise Transient(
                f"{self._shown} sent no chat completion.", hint="Check that the base URL ends in /v1."
            ) from None
        # This route cannot forbid truncation, so the server's own count has to show it.
        if tokens_in >= self._config.context_tokens or 256 <= tokens_in < request.tokens * 0.55:
            raise TooLong(_TOO_LONG, hint=_TOO_LONG_HINT)
        return Reply(text, tokens_in, tokens_out, choice.get("finish_reason") == "length", odds)

    def _send(self, method: str, route: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        try:
            response = self._client.request(method, self._url + route, json=body)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.UnsupportedProtocol, httpx.InvalidURL):
            raise ModelUnavailable(
                f"No model server answers at {self._shown}.", hint="Start it, or correct the base URL."
            ) from None
        except httpx.HTTPError as error:
            raise Transient(
                f"{self._shown} timed out or broke off ({type(error).__name__}).",
                hint="Raise timeout_seconds in wikimem.toml.",
            ) from None
        status, said = response.status_code, response.text[:200].strip()
        # Hosted reasoning models name the limit differently, and fix the temperature.
        if status == 400 and body and "max_tokens" in body and "max_completion_tokens" in response.text:
            kept = {key: value for key, value in body.items() if key not in ("max_tokens", "temperature")}
            return self._send(method, route, {**kept, "max_completion_tokens": body["max_tokens"] + 4000})
        if status == 400 and body and "logprobs" in body and "logprobs" in response.text:
            return self._send(method, route, {key: value for key, value in body.items() if "logprobs" not in key})
        if status in (401, 403):
            raise ModelUnavailable(
                f"{self._shown} refused the key (HTTP {status}).", hint=f"Set {self._config.api_key_env}."
            )
        if status == 404:
            hint = f"Check that the base URL ends in /v1. For Ollama, run `ollama pull {self._name}`."
            raise ModelUnavailable(f"{self._shown} has no model {self._name!r}.", hint=hint)
        if status in (400, 413) and "context" in said.lower():
            raise TooLong(_TOO_LONG, hint=_TOO_LONG_HINT)
        if status >= 300:
            kind = Transient if status in (408, 429) or status >= 500 else ModelUnavailable
            raise kind(
                f"{self._shown} failed with HTTP {status}: {said}", hint="Check the server's log, then run this again."
            )
        try:
            return dict(response.json())
        except (ValueError, TypeError):
            raise Transient(
                f"{self._shown} did not answer in JSON.", hint="Check that the base URL ends in /v1."
            ) from None
