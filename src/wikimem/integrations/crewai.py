"""CrewAI's memory. It needs the extra [crewai]. CrewAI gives a storage only embeddings, so this replaces `Memory`."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from crewai.memory.types import MemoryMatch, MemoryRecord
from crewai.memory.unified_memory import Memory

from wikimem._core.errors import UsageError
from wikimem._wiki import Wiki
from wikimem.integrations._shared import checked, in_words, live_hits

__all__ = ["WikiMemory"]

_ROOT = "crewai"
_KEPT = {"id", "scope", "categories", "metadata", "importance", "created_at", "source"}


class _NoStorage:
    """Keeps CrewAI from opening a database, and explains the methods that would need one."""

    def close(self) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise UsageError(f"This memory has no {name}.", hint="Use the wiki's own methods, or its viewer.")


def _folder(scope: str | None) -> str:
    return "/".join([_ROOT, *filter(None, (scope or "").split("/")), ""])


class WikiMemory(Memory):
    """It needs no LLM and no embedder of CrewAI's. Recall searches the whole wiki, whatever CrewAI's scope."""

    wiki: Any = None
    defer: bool = False

    def __init__(self, wiki: Wiki, **options: Any) -> None:
        super().__init__(wiki=wiki, storage=_NoStorage(), **options)

    def __deepcopy__(self, memo: object = None) -> "WikiMemory":
        """A copy of a crew shares the wiki."""
        return self

    def extract_memories(self, content: str) -> list[str]:
        """The wiki picks what is worth keeping."""
        return [content] if content.strip() else []

    def remember(
        self,
        content: str,
        scope: str | None = None,
        categories: list[str] | None = None,
        metadata: dict[str, Any] | None = None,
        importance: float | None = None,
        source: str | None = None,
        private: bool = False,
        agent_role: str | None = None,
        root_scope: str | None = None,
    ) -> MemoryRecord | None:
        if private:
            raise UsageError("All who read this wiki would see that.", hint="Open the wiki in a scope for it.")
        if self.read_only:
            return None
        place = _folder(f"{root_scope or self.root_scope or ''}/{scope or ''}")
        given = {"categories": categories, "metadata": metadata, "importance": importance, "source": source}
        record = MemoryRecord(
            content=content, scope=place[len(_ROOT) : -1] or "/", **{k: v for k, v in given.items() if v is not None}
        )
        data = record.model_dump(mode="json", include=_KEPT)
        checked(self.wiki.remember(content, key=place + record.id, data=data, defer=self.defer))
        return record

    def remember_many(self, contents: list[str], *args: Any, **options: Any) -> list[MemoryRecord]:
        return [record for content in contents if (record := self.remember(content, *args, **options))]

    def recall(
        self,
        query: str,
        scope: str | None = None,
        categories: list[str] | None = None,
        limit: int = 10,
        *_: Any,
        **__: Any,
    ) -> list[MemoryMatch]:
        matches = []
        for hit in live_hits(self.wiki, query[:2000], limit):
            cited = asdict(hit.evidence[0])
            record = MemoryRecord(content=in_words(hit), metadata={name: cited[name] for name in ("source", "quote")})
            matches.append(MemoryMatch(record=record, score=hit.score))
        return matches

    def list_records(self, scope: str | None = None, limit: int = 200, offset: int = 0) -> list[MemoryRecord]:
        notes = self.wiki.notes(_folder(f"{self.root_scope or ''}/{scope or ''}"))[::-1]
        return [MemoryRecord(content=note.text, **note.data) for note in notes[offset : offset + limit]]

    def forget(
        self,
        scope: str | None = None,
        categories: list[str] | None = None,
        older_than: datetime | None = None,
        metadata_filter: dict[str, Any] | None = None,
        record_ids: list[str] | None = None,
    ) -> int:
        """Only of what was remembered through CrewAI."""
        chosen = [
            record
            for record in self.list_records(scope, 10**9)
            if (not categories or set(categories) & set(record.categories))
            and (not older_than or record.created_at.timestamp() < older_than.timestamp())
            and all(record.metadata.get(name) == value for name, value in (metadata_filter or {}).items())
            and (record_ids is None or record.id in record_ids)
        ]
        for record in () if self.read_only else chosen:
            self.wiki.forget(_folder(record.scope) + record.id)
        return 0 if self.read_only else len(chosen)

    def reset(self, scope: str | None = None) -> None:
        self.forget(scope)

    def reset_all(self) -> None:
        self.forget()
