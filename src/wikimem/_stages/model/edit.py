"""Edit: a second look at a page beside its neighbours, which consolidation takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wikimem._core.provenance import foreign_names, foreign_numbers
from wikimem._core.text.names import tidy_name
from wikimem._models.shapes import TEXT, choice, listing, number_up_to, objects, positions, record, text_at
from wikimem._stages.model.file import page_entry
from wikimem._stages.model.judge import described, relations, verdict_shape
from wikimem._stages.model.prompting import Prompter
from wikimem._stages.protocols import Edits, Inspection

_MOST_QUESTIONS, _MOST_TOPICS, _SAMPLES = 3, 6, 4


@dataclass(frozen=True)
class ModelEditor:
    prompter: Prompter

    def inspect(self, inspection: Inspection) -> Edits:
        claims, number = inspection.claims, number_up_to(len(inspection.claims))
        lines = [f"[{n}] {described(claim)}" for n, claim in enumerate(claims, 1)]
        suspected = ", ".join(f"{a + 1} and {b + 1}" for a, b in inspection.suspected)
        content = "\n".join([
            f"Page: {inspection.title}", *lines[: inspection.own],
            "", "Claims on other pages:", *lines[inspection.own :],
            "", f"Suspected pairs: {suspected or 'none'}", "", "Nearest pages:", *map(page_entry, inspection.pages),
        ])  # fmt: skip
        question = record({"text": TEXT, "claims": listing(number, fewest=1)})
        optional = {
            "same_page": TEXT,
            "split": listing(TEXT, _MOST_TOPICS),
            "questions": listing(question, _MOST_QUESTIONS),
        }
        shape = record(verdict_shape({"first": number, "second": number})["properties"], optional)
        request = self.prompter.request("edit", content, 300 + 12 * len(claims), shape)
        return self.prompter.model.json(request, lambda reply: _edits(reply, inspection))

    def topics(self, mentions: Mapping[str, Sequence[str]]) -> dict[str, str]:
        content = "\n\n".join("\n- ".join([f"Name: {name}", *texts[:_SAMPLES]]) for name, texts in mentions.items())
        page = record({"name": choice(mentions), "type": choice(kind.name for kind in self.prompter.schema.types)})
        request = self.prompter.request("topics", content, 60 + 30 * len(mentions), record({"pages": listing(page)}))

        def chosen(reply: Any) -> dict[str, str]:
            return {
                text_at(i, "name"): text_at(i, "type")
                for i in objects(reply, "pages")
                if text_at(i, "name") in mentions
            }

        return self.prompter.model.json(request, chosen)


def _edits(reply: Any, inspection: Inspection) -> Edits:
    claims, questions = inspection.claims, []
    verdicts = [
        (first, relation, second)
        for item in objects(reply, "verdicts")
        for first in positions(item, "first", len(claims))
        for second in positions(item, "second", len(claims))
        for relation in relations(item)
        if first != second
    ]
    for item in objects(reply, "questions")[:_MOST_QUESTIONS] if reply.get("questions") else ():
        text, cited = text_at(item, "text"), positions(item, "claims", inspection.own)
        support = " ".join([inspection.title, *(described(claims[i]) for i in cited)])
        if (
            cited
            and text.endswith(("?", "？"))
            and not foreign_names(text, support)
            and not foreign_numbers(text, support)
        ):
            questions.append((text, cited))
    same = next((page.title for page in inspection.pages if page.title == text_at(reply, "same_page")), "")
    split = [tidy_name(name) for name in reply.get("split") or () if isinstance(name, str)][:_MOST_TOPICS]
    return Edits(verdicts, same, split if len(split) > 1 else [], questions)
