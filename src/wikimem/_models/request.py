"""What passes between wikimem and a back end."""

import json
from dataclasses import dataclass, replace
from typing import Any, Protocol

from wikimem._core.errors import ModelUnavailable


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
    stage: str = ""
    can_be_split: bool = False  # the caller will ask about less if the reply is cut
    wants_odds: bool = False  # ask for the probabilities of the reply's first token
    problem: str = ""  # what was wrong with the last reply to this request
    picture: str = ""  # a JPEG in base64, which goes with the last turn

    @property
    def messages(self) -> list[dict[str, Any]]:
        turns = [{"role": "assistant" if i % 2 else "user", "content": turn} for i, turn in enumerate(self.turns)]
        return [{"role": "system", "content": self.system}, *turns]

    def as_text(self) -> str:
        """For a model that takes one prompt, and no turns."""
        *examples, last = self.turns
        shown = (f"Example {'reply' if i % 2 else 'input'}:\n{turn}" for i, turn in enumerate(examples))
        return "\n\n".join([self.system, *shown, f"Input:\n{last}"])

    def spelt_out(self) -> "Request":
        """With the schema in the prompt, for a server that does not enforce it."""
        if not self.schema:
            return self
        problem = f"\nAn earlier reply could not be used: {self.problem}." if self.problem else ""
        schema = json.dumps(self.schema, separators=(",", ":"))
        return replace(self, system=f"{self.system}\n\nReply with only JSON that fits this schema: {schema}{problem}")

    @property
    def tokens(self) -> int:
        return sum(estimate_tokens(text) for text in (self.system, *self.turns))


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    tokens_in: int
    tokens_out: int
    cut: bool = False
    odds: tuple[tuple[str, float], ...] = ()  # candidates for the first token, with their log-probabilities
    thought: bool = False  # some of its tokens went into reasoning


@dataclass(slots=True)
class Usage:
    calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0


TOP_TOKENS = 10


class Transient(ModelUnavailable):
    """A failure that a retry may get past. `wait` is the seconds that the server asked for."""

    def __init__(self, message: str, *, hint: str = "", wait: float = 0) -> None:
        super().__init__(message, hint=hint)
        self.wait = wait


class Backend(Protocol):
    def complete(self, request: Request) -> Reply: ...

    def check(self) -> str:
        """Returns what identifies the model. Raises ModelUnavailable unless the server answers and has it."""
