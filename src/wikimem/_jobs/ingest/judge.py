"""A model as judge of what the rules leave open, once it has passed an exam."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from wikimem._core.errors import BadReply
from wikimem._core.values import PERSON, Belief
from wikimem._jobs.ingest.prompts import prompt
from wikimem._models import Model, Request
from wikimem._store.draft import Draft, Sheet

_VERDICTS = {"same": "same", "replaces": "replaces", "both": "beside"}
EXAM = (
    ("Lindqvist Farms", "Lindqvist Farms sells barley.", "Lindqvist Farms sells honey.", "both"),
    ("Pump 4", "Pump 4 is painted grey.", "Pump 4 is painted red.", "replaces"),
    ("Reading group", "The reading group has a dozen members.", "Twelve people belong to the reading group.", "same"),
    ("Aiko Mori", "Aiko Mori owns a bicycle.", "Aiko Mori bought a canoe.", "both"),
    ("Aiko Mori", "Aiko Mori is single.", "Aiko Mori got married.", "replaces"),
    ("Town library", "The children's floor closes at 17:00.", "The study hall closes at 21:00.", "both"),
    (
        "Larch bridge",
        "The Larch bridge is under construction.",
        "Traffic has been crossing the finished Larch bridge.",
        "replaces",
    ),
    ("Parking", "Parking is free.", "There is no charge for parking.", "same"),
    (
        "Hill Street shop",
        "Ola runs the Hill Street shop.",
        "Bea has asked whether she could run the Hill Street shop.",
        "both",
    ),
)


@dataclass(frozen=True)
class Judge:
    model: Model

    @cached_property
    def score(self) -> int:
        """Right answers before the first wrong one. Only a full score passes, so the exam ends there."""
        for number, (subject, earlier, later, right) in enumerate(EXAM):
            if self._compare(subject, earlier, later) != right:
                return number
        return len(EXAM)

    def passed(self) -> bool:
        return self.score == len(EXAM)

    def settle(self, draft: Draft, sheet: Sheet) -> None:
        """Rules on the page's unsure pairs. Each verdict is kept with the evidence, so a replay needs no model."""
        for earlier, later in draft.beliefs(sheet).unsure:
            if self._is_open(earlier, later) and self.passed():
                verdict = self._compare(earlier.subject, earlier.wording.quote, later.wording.quote)
                if verdict:
                    e, name = sheet.evidence[later.evidence[0].key], _VERDICTS[verdict]
                    links: dict[str, Any] = {name: (*getattr(e, name), earlier.evidence[0].key)}
                    sheet.put(e._replace(judge=self.model.spec, **links))

    @staticmethod
    def _is_open(earlier: Belief, later: Belief) -> bool:
        """A model can tell meanings apart, but not which of two undated statements is the newer."""
        first, last = later.evidence[0], earlier.evidence[-1]
        judged = earlier.evidence[0].key in (*first.replaces, *first.beside, *first.same)
        return (
            not judged
            and first.date > last.date
            and "unknown" not in (first.dated, last.dated)
            and PERSON not in (first.source, last.source)
        )

    def pick(self, name: str, titles: list[str]) -> str:
        """The title that is another wording of the name, or ""."""
        if not titles or not self.passed():
            return ""
        answer = self._choose("pick", "\n".join([f"New subject: {name}", "Pages:", *titles]), [*titles, "none"])
        return answer if answer in titles else ""

    def _compare(self, subject: str, earlier: str, later: str) -> str:
        return self._choose("judge", f"Subject: {subject}\nEarlier: {earlier}\nLater: {later}", list(_VERDICTS))

    def _choose(self, name: str, question: str, choices: list[str]) -> str:
        schema = {
            "type": "object",
            "properties": {"answer": {"enum": choices}},
            "required": ["answer"],
            "additionalProperties": False,
        }
        request = Request(prompt(name) + '\nReply as {"answer": ...}.', (question,), 60, schema)
        try:
            return self.model.json(
                request, lambda reply: str(reply["answer"]) if reply.get("answer") in choices else ""
            )
        except BadReply:
            return ""
