"""Making requests from the prompt files. A file of the same name in the wiki takes the place of ours."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from string import Template
from typing import TypeVar

from wikimem._core.errors import TooLong
from wikimem._core.schema import Schema
from wikimem._models import Model, Request, estimate_tokens
from wikimem._models.shapes import Shape

T = TypeVar("T")
U = TypeVar("U")
FOLDER = Path(__file__).with_name("prompts")
_EXAMPLE = re.compile(r"(?m)^## Example (?:input|reply)\s*$")


@cache
def _our_prompt(name: str) -> str:
    return (FOLDER / f"{name}.md").read_text(encoding="utf-8")


def mistakes(folder: Path) -> Iterator[tuple[str, str]]:
    """What will not work as meant in a folder of the user's prompts: each problem, and its remedy."""
    ours = sorted(file.name for file in FOLDER.iterdir())
    for file in sorted(folder.glob("[!.]*")):
        if file.name not in ours:
            yield f"{file.name} replaces no prompt.", f"Their names are {', '.join(ours)}."
            continue
        used = Template(file.read_text(encoding="utf-8", errors="replace")).get_identifiers()
        for name in (name for name in used if name not in ("guidance", "types", "attributes")):
            yield f"{file.name} has ${name}, which is sent as it stands.", "Use $guidance, $types or $attributes."


@dataclass(frozen=True)
class Prompter:
    """A model, with what its prompts are made from."""

    model: Model
    schema: Schema
    overrides: Mapping[str, str] = field(default_factory=dict)  # the user's prompts, by name

    def request(self, name: str, content: str, max_tokens: int, shape: Shape | None = None) -> Request:
        """The instructions and examples come first and never vary, for the server's prefix cache."""
        text = Template(self.overrides.get(name) or _our_prompt(name)).safe_substitute(
            guidance=self.schema.guidance,
            types=", ".join(kind.name for kind in self.schema.types),
            attributes=", ".join(attribute.name for attribute in self.schema.attributes if attribute.one),
        )
        system, *examples = (part.strip() for part in _EXAMPLE.split(text))
        return Request(system, (*examples[: len(examples) // 2 * 2], content), max_tokens, shape, stage=name)

    def room(self, name: str) -> int:
        """The tokens that a prompt leaves for its input and its reply."""
        return self.model.context - self.request(name, "", 0).tokens

    def in_halves(
        self,
        items: Sequence[T],
        request_for: Callable[[Sequence[T]], Request],
        ask: Callable[[Sequence[T], Request], list[U]],
    ) -> list[U]:
        """Asks about all the items. If the prompt or the reply does not fit, it asks about each half in turn."""
        try:
            return ask(items, replace(request_for(items), can_be_split=len(items) > 1))
        except TooLong:
            if len(items) <= 1:
                raise
        halves = items[: len(items) // 2], items[len(items) // 2 :]
        return [result for half in halves for result in self.in_halves(half, request_for, ask)]


def in_batches(items: Iterable[T], text_of: Callable[[T], str], tokens: int, most: int) -> list[list[T]]:
    """Consecutive items, with no more than `most` in a batch and no more than `tokens` unless it is a single one."""
    batches: list[list[T]] = []
    size = 0
    for item in items:
        cost = estimate_tokens(text_of(item))
        if not batches or len(batches[-1]) >= most or size + cost > tokens:
            batches.append([])
            size = 0
        batches[-1].append(item)
        size += cost
    return batches
