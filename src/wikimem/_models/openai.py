"""The back end for any server with a chat completions route. It needs no SDK, so the base install has it."""

import json
import os
import re
from typing import Any

import httpx

from wikimem._core.config import Config
from wikimem._core.errors import ModelUnavailable
from wikimem._core.specs import Server
from wikimem._models.failures import failure, filtered, too_long
from wikimem._models.quirks import Quirks
from wikimem._models.request import TOP_TOKENS, Reply, Request, Transient

Json = dict[str, Any]
# What a server may refuse, each with the words by which its message names it. The first that is named is dropped.
_OPTIONAL = {
    "max_tokens": ("max_completion_tokens",),
    "temperature": ("temperature",),
    "logprobs": ("logprobs",),
    "json_schema": ("json_schema", "response_format", "schema"),
    "json_object": ("json_object", "response_format"),
}
# A server that wants `max_completion_tokens` has models that reason, and counts their reasoning in it.
_REASONING_TOKENS = 4000


class OpenAI:
    def __init__(self, name: str, server: Server, config: Config, quirks: Quirks, context: int) -> None:
        self._name, self._server, self._refused, self._context = name, server, quirks, context
        self._url = server.url.rstrip("/")
        if not self._url:
            hint = "Set OPENAI_BASE_URL, or base_url in wikimem.toml, to an address such as http://127.0.0.1:11434/v1."
            raise ModelUnavailable(f"openai:{name} has no server to ask.", hint=hint)
        key = os.environ.get(server.api_key_env, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ModelUnavailable(f"{server.api_key_env} holds characters that no key has.", hint="Set it again.")
        self._client = httpx.Client(
            timeout=httpx.Timeout(config.timeout_seconds, connect=min(config.timeout_seconds, 10)),
            headers={"Authorization": f"Bearer {key}"} if key else {},
            limits=httpx.Limits(max_connections=None),
        )
        self._shown = re.sub(r"//[^/@]*@", "//", self._url)

    def check(self) -> str:
        response = self._send("GET", "/models")
        listed = [] if response.status_code in (404, 405) else self._answer(response).get("data") or []
        names = {str(entry.get("id")).removeprefix("models/") for entry in listed if isinstance(entry, dict)}
        name = self._name.removeprefix("models/")
        if len(names) > 1 and not names & {name, f"{name}:latest", name.partition(":")[0]}:
            raise ModelUnavailable(
                f"{self._shown} has no model {self._name!r}.", hint=f"{self._shown}/models lists those it has."
            )
        return self._shown

    def complete(self, request: Request) -> Reply:
        while True:
            used = self._options_for(request)
            response = self._send("POST", "/chat/completions", self._body(request, used))
            said = response.text if response.status_code in (400, 422) else ""
            named = [option for option in used if any(word in said for word in _OPTIONAL[option])]
            if not named:
                return self._reply(request, self._answer(response))
            self._refused.add(named[0])

    def _options_for(self, request: Request) -> list[str]:
        form = "json_object" if "json_schema" in self._refused else "json_schema"
        wanted = ["max_tokens", "temperature", *["logprobs"] * request.wants_odds, *[form] * bool(request.schema)]
        return [option for option in wanted if option not in self._refused]

    def _body(self, request: Request, options: list[str]) -> Json:
        parts: dict[str, Json] = {
            "max_tokens": {"max_tokens": request.max_tokens},
            "temperature": {"temperature": request.temperature},
            "logprobs": {"logprobs": True, "top_logprobs": TOP_TOKENS},
            "json_schema": {
                "response_format": {"type": "json_schema", "json_schema": {"name": "reply", "schema": request.schema}}
            },
            "json_object": {"response_format": {"type": "json_object"}},
        }
        is_enforced = "json_schema" in options and not request.problem
        body: Json = {"model": self._name, "messages": (request if is_enforced else request.spelt_out()).messages}
        if request.picture:
            picture = {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{request.picture}"}}
            body["messages"][-1]["content"] = [{"type": "text", "text": request.turns[-1]}, picture]
        for option in options:
            body |= parts[option]
        if "max_tokens" not in options:
            body["max_completion_tokens"] = request.max_tokens + _REASONING_TOKENS
        return body

    def _reply(self, request: Request, answer: Json) -> Reply:
        try:
            choice = answer["choices"][0]
            self._raise_stated_error(choice)
            message, reason = choice.get("message") or {}, str(choice.get("finish_reason"))
            if reason.startswith("content_filter") or message.get("refusal"):
                raise filtered(self._shown, str(message.get("refusal") or reason)[:200])
            reply = _read(choice, message, answer.get("usage") or {})
        except (LookupError, TypeError, ValueError, AttributeError):
            hint = "Check that the base URL ends in /v1."
            raise Transient(f"{self._shown} sent no chat completion.", hint=hint) from None
        # This route cannot forbid truncation, so the server's own count has to show it.
        if reply.tokens_in >= self._context or 256 <= reply.tokens_in < request.tokens * 0.55:
            raise too_long()
        return reply

    def _send(self, method: str, route: str, body: Json | None = None) -> httpx.Response:
        try:
            return self._client.request(method, self._url + route, json=body)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.UnsupportedProtocol, httpx.InvalidURL):
            raise ModelUnavailable(
                f"No model server answers at {self._shown}.", hint="Start it, or correct the base URL."
            ) from None
        except httpx.HTTPError as error:
            raise Transient(
                f"{self._shown} timed out or broke off ({type(error).__name__}).",
                hint="Raise timeout_seconds in wikimem.toml.",
            ) from None

    def _answer(self, response: httpx.Response) -> Json:
        if response.status_code == 404:
            hint = f"Check that the base URL ends in /v1. For Ollama, run `ollama pull {self._name}`."
            raise ModelUnavailable(f"{self._shown} has no model {self._name!r}.", hint=hint)
        if response.status_code >= 300:
            raise failure(self._shown, response.status_code, response.text, response.headers, self._server.api_key_env)
        try:
            answer = dict(response.json())
        except (ValueError, TypeError):
            hint = "Check that the base URL ends in /v1."
            raise Transient(f"{self._shown} did not answer in JSON.", hint=hint) from None
        self._raise_stated_error(answer)
        return answer

    def _raise_stated_error(self, part: Json) -> None:
        """A gateway that has already sent its 200 puts the failure into the body."""
        if error := part.get("error"):
            code = str(error.get("code")) if isinstance(error, dict) else ""
            status = int(code) if code.isdecimal() else 400 if code == "content_filter" else 502
            raise failure(self._shown, status, json.dumps(error, ensure_ascii=False), {}, self._server.api_key_env)


def _read(choice: Json, message: Json, usage: Json) -> Reply:
    content = message.get("content") or ""
    parts = content if isinstance(content, list) else [{"type": "text", "text": content}]
    text = "".join(str(part["text"]) for part in parts if part.get("type", "text").endswith("text"))
    tokens_in, shown = int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0)
    # Gemini counts reasoning only in the total.
    tokens_out = max(shown, int(usage.get("total_tokens") or 0) - tokens_in)
    counted = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
    thought = bool(tokens_out > shown or counted or message.get("reasoning") or message.get("reasoning_content"))
    first = ((choice.get("logprobs") or {}).get("content") or [{}])[0].get("top_logprobs") or ()
    odds = tuple((str(candidate["token"]), float(candidate["logprob"])) for candidate in first)
    return Reply(text, tokens_in, tokens_out, choice.get("finish_reason") == "length", odds, thought)
