"""A session that writes back, and recall, for the OpenAI Agents SDK. It needs the extra [openai-agents]."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from agents import SQLiteSession, TResponseInputItem
from agents.run_config import CallModelData, ModelInputData

from wikimem._wiki import Wiki
from wikimem.integrations._shared import PREAMBLE, checked

__all__ = ["WikiSession", "recall"]


def _words(item: Any) -> str:
    content = item.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content).strip()


class WikiSession(SQLiteSession):
    """Keeps the conversation as the SDK's own session does, and has the wiki remember each turn.

    The wiki is told who spoke, so what the assistant says is not taken for a fact about the user.
    """

    def __init__(self, session_id: str, wiki: Wiki, db_path: str | Path = ":memory:", *, defer: bool = False) -> None:
        super().__init__(session_id, db_path)
        self._wiki, self._defer = wiki, defer

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        await super().add_items(items)
        spoken = (item for item in items if item.get("role") in ("user", "assistant") and _words(item))
        if messages := [{"role": item.get("role"), "content": _words(item)} for item in spoken]:
            chat = json.dumps({"messages": messages}, ensure_ascii=False, indent=1)
            checked(await asyncio.to_thread(self._wiki.remember, chat, defer=self._defer))


def recall(wiki: Wiki, *, tokens: int = 1500) -> Callable[[CallModelData[Any]], Awaitable[ModelInputData]]:
    """For `RunConfig(call_model_input_filter=...)`, which unlike a session is shown the question."""

    async def with_memory(call: CallModelData[Any]) -> ModelInputData:
        given = call.model_data
        asked = next((_words(item) for item in reversed(given.input) if item.get("role") == "user"), "")
        found = await asyncio.to_thread(wiki.context, asked[:2000], tokens=tokens)
        parts = [given.instructions, PREAMBLE + found.text if found.text else ""]
        return ModelInputData(given.input, "\n\n".join(filter(None, parts)) or None)

    return with_memory
