"""The `anthropic:` back end, through Anthropic's own API."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import anthropic

from wikimem._core.config import Config
from wikimem._core.errors import ModelUnavailable
from wikimem._core.specs import Server
from wikimem._models.failures import failure, filtered, too_long
from wikimem._models.quirks import Quirks
from wikimem._models.request import Reply, Request, Transient

_NAME = "Anthropic's API"
_ABOUT_THE_SCHEMA = ("output_config", "output format", "output_format", "schema", "structured output", "grammar")


class Anthropic:
    def __init__(self, name: str, server: Server, config: Config, quirks: Quirks) -> None:
        self._name, self._key_env, self._refused = name, server.api_key_env, quirks
        key = os.environ.get(server.api_key_env, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise ModelUnavailable(f"anthropic:{name} has no usable key.", hint=f"Set {server.api_key_env}.")
        self._client = anthropic.Anthropic(
            api_key=key, base_url=server.url or None, timeout=config.timeout_seconds, max_retries=0
        )

    def check(self) -> str:
        with self._explained():
            return self._client.models.retrieve(self._name).id

    def complete(self, request: Request) -> Reply:
        with self._explained():
            message = self._create(request)
        if message.stop_reason == "refusal":
            raise filtered(_NAME, "stop reason `refusal`")
        if message.stop_reason == "model_context_window_exceeded":
            raise too_long()
        usage = message.usage
        return Reply(
            "".join(block.text for block in message.content if block.type == "text"),
            usage.input_tokens + (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0),
            usage.output_tokens,
            cut=message.stop_reason == "max_tokens",
            thought=any("thinking" in block.type for block in message.content),
        )

    def _create(self, request: Request) -> anthropic.types.Message:
        if request.schema and "output_config" not in self._refused:
            form = {"type": "json_schema", "schema": anthropic.transform_schema(_steady(request.schema))}
            try:
                return self._send(request.spelt_out() if request.problem else request, output_config={"format": form})
            except anthropic.BadRequestError as error:
                if not any(words in str(error).lower() for words in _ABOUT_THE_SCHEMA):
                    raise
                self._refused.add("output_config")
        return self._send(request.spelt_out())

    def _send(self, request: Request, **more: Any) -> anthropic.types.Message:
        messages: list[dict[str, Any]] = [
            {"role": turn["role"], "content": [{"type": "text", "text": turn["content"]}]} for turn in request.messages
        ]
        # All before the last turn is the same for every call of a stage.
        messages[-2]["content"][0]["cache_control"] = {"type": "ephemeral"}
        if request.picture:
            picture = {"type": "base64", "media_type": "image/jpeg", "data": request.picture}
            messages[-1]["content"].insert(0, {"type": "image", "source": picture})
        body = {"system": messages[0]["content"], "messages": messages[1:], **more}
        message: anthropic.types.Message = self._client.messages.create(
            model=self._name, max_tokens=request.max_tokens, **body
        )
        return message

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except anthropic.NotFoundError:
            raise ModelUnavailable(f"{_NAME} has no model {self._name!r}.", hint="Check its name.") from None
        except anthropic.APIStatusError as error:
            said = json.dumps(error.body, ensure_ascii=False)
            raise failure(_NAME, error.status_code, said, error.response.headers, self._key_env) from None
        except anthropic.APIError as error:
            hint = "Check the network, or raise timeout_seconds in wikimem.toml."
            raise Transient(f"{_NAME} does not answer: {error}", hint=hint) from None


def _steady(shape: Any) -> Any:
    """Without the bounds that differ between calls. The API ignores them, and a new schema voids its cache."""
    if not isinstance(shape, dict):
        return shape
    return {key: _steady(part) for key, part in shape.items() if key not in ("maximum", "maxItems")}
