"""Check: whether a sentence says only what it cites."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from wikimem._core.errors import BadReply
from wikimem._models import Request
from wikimem._models.shapes import FLAG, record
from wikimem._stages.model.prompting import Prompter, in_batches
from wikimem._stages.protocols import Assertion

_BATCH = 60


def _as_cases(assertions: Sequence[Assertion]) -> str:
    return "\n\n".join(f"Case {n}\n{a.case}" for n, a in enumerate(assertions, 1))


@dataclass(frozen=True)
class ModelChecker:
    """Many sentences in one request, for a model that passed the exam."""

    prompter: Prompter

    def check(self, assertions: Sequence[Assertion]) -> list[bool]:
        batches = in_batches(assertions, " ".join, self.prompter.room("check") // 2, _BATCH)
        verdicts = self.prompter.model.each(
            lambda batch: self.prompter.in_halves(batch, self._request, self._ask), batches
        )
        return [verdict for batch in verdicts for verdict in batch]

    def _request(self, batch: Sequence[Assertion]) -> Request:
        shape = record({str(n): FLAG for n in range(1, len(batch) + 1)})
        return self.prompter.request("check", _as_cases(batch), 30 + 10 * len(batch), shape)

    def _ask(self, batch: Sequence[Assertion], request: Request) -> list[bool]:
        def verdicts(reply: Any) -> list[bool]:
            return [reply[str(n)] is True for n in range(1, len(batch) + 1)]

        return self.prompter.model.json(request, verdicts)


@dataclass(frozen=True)
class CautiousChecker:
    """One closed question a sentence, read from its probability. A small model knows more than it writes."""

    prompter: Prompter
    threshold: float = 0.5

    def probability(self, assertion: Assertion) -> float:
        try:
            return self.prompter.model.probability_of_yes(self.prompter.request("check-one", assertion.case, 2))
        except BadReply:
            return 0.0

    def check(self, assertions: Sequence[Assertion]) -> list[bool]:
        return [odds >= self.threshold for odds in self.prompter.model.each(self.probability, assertions)]
