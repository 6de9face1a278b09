"""From a model's spec to its back ends, one for each server."""

import os
import re
from pathlib import Path

from wikimem._core.config import Config
from wikimem._core.errors import ModelUnavailable, install_hint
from wikimem._core.specs import AGENT, SERVICES, Server, preset_of
from wikimem._models.quirks import Quirks
from wikimem._models.request import Backend

# Enough for a long document, and for the claims nearest to it.
_LARGE_CONTEXT = 48_000
_OF_OPENAI = re.compile(r"(?:gpt-(?!oss)|chatgpt-|o\d)")


def servers_of(spec: str, config: Config) -> list[Server]:
    """An empty URL leaves the address to the back end."""
    kind, _, name = spec.partition(":")
    usual = Server("", "ANTHROPIC_API_KEY") if kind == "anthropic" else SERVICES.get(kind, Server(""))
    if kind == "openai":
        # Any other name is taken for a local model, whose text must not go to OpenAI for want of a setting.
        is_theirs = _OF_OPENAI.match(name) and os.environ.get(config.api_key_env)
        url = os.environ.get("OPENAI_BASE_URL") or config.base_url or (usual.url if is_theirs else "")
        usual = Server(url, config.api_key_env)
    given = config.servers.get(spec, ())
    return [Server(server.url, server.api_key_env or usual.api_key_env) for server in given] or [usual]


def context_of(spec: str, config: Config) -> int:
    hosted = {service.url for service in SERVICES.values()}
    is_hosted = spec.startswith("anthropic:") or all(s.url.rstrip("/") in hosted for s in servers_of(spec, config))
    is_large = is_hosted or spec == AGENT or preset_of(spec)
    return max(config.context_tokens, _LARGE_CONTEXT) if is_large else config.context_tokens


def connect(spec: str, server: Server, config: Config, cache: Path, quirks: Quirks) -> Backend:
    kind, _, name = spec.partition(":")
    if kind == AGENT:
        from wikimem._models.agent import Agent

        return Agent(cache)
    if kind == "command":
        from wikimem._models.command import Command

        return Command(spec, config)
    if kind == "ollama":
        from wikimem._models.ollama import Ollama

        return Ollama(name, server.url, config)
    if kind == "anthropic":
        try:
            from wikimem._models.anthropic import Anthropic
        except ImportError:
            raise ModelUnavailable(f"{spec} needs the extra [anthropic].", hint=install_hint("anthropic")) from None
        return Anthropic(name, server, config, quirks)
    from wikimem._models.openai import OpenAI

    return OpenAI(name, server, config, quirks, context_of(spec, config))
