"""What passes between wikimem and a back end."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from wikimem._core.errors import ModelUnavailable

OnText = Callable[[str], None]


def estimate_tokens(text: str) -> int:
    """On the high side for English. Bytes, because other scripts cost more tokens a character."""
    return len(text.encode("utf-8", "replace")) * 2 // 7 + 8


@dataclass(frozen=True, slots=True)
class Request:
    """Turns alternate between user and assistant. With no `schema` the reply is plain text."""

    system: str
    turns: tuple[str, ...]
    max_tokens: int
    schema: dict[str, Any] | None = None
    temperature: float = 0.0

    @property
    def messages(self) -> list[dict[str, str]]:
        turns = [{"role": "assistant" if i % 2 else "user", "content": turn} for i, turn in enumerate(self.turns)]
        return [{"role": "system", "content": self.system}, *turns]

    @property
    def tokens(self) -> int:
        return sum(estimate_tokens(text) for text in (self.system, *self.turns))


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    tokens_in: int
    tokens_out: int
    cut: bool = False


@dataclass(slots=True)
class Usage:
    calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0


class Transient(ModelUnavailable):
    """A failure that a retry may get past."""


class Backend(Protocol):
    def complete(self, request: Request, on_text: OnText | None) -> Reply: ...

    def check(self) -> None:
        """Raises ModelUnavailable unless the server answers and has the model."""
