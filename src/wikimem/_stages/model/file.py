"""File: for each new claim, the page of its topic."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from wikimem._core.text.names import tidy_name
from wikimem._models import Request
from wikimem._models.shapes import TEXT, choice, listing, number_up_to, objects, positions, record, text_at
from wikimem._stages.model.prompting import Prompter, in_batches
from wikimem._stages.protocols import Found, PageSummary, Reading

_BATCH = 150


@dataclass(frozen=True)
class ModelFiler:
    prompter: Prompter

    def file(self, title: str, reading: Reading, pages: Sequence[PageSummary]) -> Reading:
        room, found = self.prompter.room("file"), list[Found]()
        shown = next(iter(in_batches(pages, page_entry, room // 3, len(pages))), [])
        types: dict[str, str] = {}
        for batch in in_batches(reading.found, _claim, room // 3, _BATCH):
            # Later batches may choose the pages that earlier ones have started.
            known = {page.title for page in shown}
            choices = [*shown, *(PageSummary(name, kind) for name, kind in types.items() if name not in known)]
            for claim, page in zip(
                batch, self.prompter.in_halves(batch, partial(self._request, title, choices), self._ask), strict=True
            ):
                found.append(_filed(claim, page.title))
                types.setdefault(found[-1].subject, page.type)
        return replace(reading, found=found, types=types, documents=tuple(types))

    def _request(self, title: str, pages: Sequence[PageSummary], batch: Sequence[Found]) -> Request:
        claims = (f"[{n}] {_claim(claim)}" for n, claim in enumerate(batch, 1))
        content = "\n".join(
            ["Pages:", *([*map(page_entry, pages)] or ["(none yet)"]), "", f"Claims from {title}:", *claims]
        )
        kinds = choice(kind.name for kind in self.prompter.schema.types)
        page = record({"title": TEXT, "type": kinds, "claims": listing(number_up_to(len(batch)), len(batch), 1)})
        return self.prompter.request(
            "file", content, 60 + 35 * len(batch), record({"pages": listing(page, len(batch))})
        )

    def _ask(self, batch: Sequence[Found], request: Request) -> list[PageSummary]:
        def chosen(reply: Any) -> list[PageSummary]:
            pages: dict[int, PageSummary] = {}
            for item in objects(reply, "pages"):
                page = PageSummary(tidy_name(text_at(item, "title")), text_at(item, "type"))
                for i in positions(item, "claims", len(batch)) if re.search(r"\w", page.title) else ():
                    pages.setdefault(i, page)
            return [pages.get(i, PageSummary(claim.subject, "")) for i, claim in enumerate(batch)]

        return self.prompter.model.json(request, chosen)


def page_entry(page: PageSummary) -> str:
    about = f"{page.type}, fed by this series" if page.same_series else page.type
    return f"- {page.title} ({about}){': ' if page.opening else ''}{page.opening}"


def _claim(claim: Found) -> str:
    return f"({claim.subject}) {claim.evidence.text}"


def _filed(claim: Found, title: str) -> Found:
    """A subject that is narrower than the page becomes the claim's topic on it."""
    return Found(title, claim.evidence._replace(topic=claim.subject if claim.subject != title else ""))
