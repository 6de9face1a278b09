"""AutoGen's `Memory`. It needs the extra [autogen]."""

import asyncio
import json
import uuid
from dataclasses import asdict
from typing import Any

from autogen_core import CancellationToken
from autogen_core.memory import Memory, MemoryContent, MemoryMimeType, MemoryQueryResult, UpdateContextResult
from autogen_core.model_context import ChatCompletionContext
from autogen_core.models import LLMMessage, SystemMessage, UserMessage

from wikimem._core.errors import UsageError
from wikimem._wiki import Wiki
from wikimem.integrations._shared import PREAMBLE, checked, in_words, live_hits

__all__ = ["WikiMemory"]


def _words(message: UserMessage) -> str:
    parts = [message.content] if isinstance(message.content, str) else message.content
    return "\n".join(part for part in parts if isinstance(part, str))


class WikiMemory(Memory):
    """Before each turn the agent gets what the wiki has on the last message, within `tokens`.

    AutoGen's agents never call `add`, so with `learns` it also remembers what the user says.
    """

    def __init__(
        self, wiki: Wiki, *, name: str = "memory", tokens: int = 1500, learns: bool = True, defer: bool = False
    ) -> None:
        self._wiki, self._folder, self._tokens = wiki, f"autogen/{name}/", tokens
        self._learns, self._defer = learns, defer

    async def update_context(self, model_context: ChatCompletionContext) -> UpdateContextResult:
        messages = await self._without_ours(model_context)
        asked = next((message for message in reversed(messages) if isinstance(message, UserMessage)), None)
        text = _words(asked) if asked else ""
        found = await asyncio.to_thread(self._wiki.context, text[:2000], tokens=self._tokens)
        if self._learns and text.strip() and asked is messages[-1] and asked.source == "user":
            await self.add(MemoryContent(content=text, mime_type=MemoryMimeType.TEXT))
        results = [MemoryContent(content=found.text, mime_type=MemoryMimeType.MARKDOWN)] if found.text else []
        if results:
            await model_context.add_message(SystemMessage(content=PREAMBLE + found.text))
        return UpdateContextResult(memories=MemoryQueryResult(results=results))

    async def _without_ours(self, model_context: ChatCompletionContext) -> list[LLMMessage]:
        """Earlier recalls would pile up, with facts that have changed since. The state has what a window hides too."""
        state = dict(await model_context.save_state())
        ours = [m for m in state["messages"] if m["type"] == "SystemMessage" and m["content"].startswith(PREAMBLE)]
        if ours:
            await model_context.load_state(state | {"messages": [m for m in state["messages"] if m not in ours]})
        return await model_context.get_messages()

    async def query(
        self, query: str | MemoryContent, cancellation_token: CancellationToken | None = None, **kwargs: Any
    ) -> MemoryQueryResult:
        text = query if isinstance(query, str) else str(query.content)
        hits = await asyncio.to_thread(live_hits, self._wiki, text, kwargs.get("limit", 8))
        found = [MemoryContent(content=in_words(hit), mime_type="text/plain", metadata=asdict(hit)) for hit in hits]
        return MemoryQueryResult(results=found)

    async def add(self, content: MemoryContent, cancellation_token: CancellationToken | None = None) -> None:
        """Its metadata may give a `subject`, an `attribute`, a `value` and a `date`, as `Wiki.remember` takes them."""
        if not isinstance(content.content, str | dict):
            raise UsageError("This memory takes only text and JSON.", hint="Add a picture with `wikimem ingest`.")
        text = content.content if isinstance(content.content, str) else json.dumps(content.content, ensure_ascii=False)
        about = content.metadata or {}
        fact = {name: about[name] for name in ("subject", "attribute", "value", "date") if name in about}
        key = self._folder + uuid.uuid4().hex
        checked(await asyncio.to_thread(self._wiki.remember, text, key=key, defer=self._defer, **fact))

    async def clear(self) -> None:
        """Forgets only what was added under this memory's name."""
        for note in await asyncio.to_thread(self._wiki.notes, self._folder):
            await asyncio.to_thread(self._wiki.forget, note.key)

    async def close(self) -> None:
        await asyncio.to_thread(self._wiki.close)
