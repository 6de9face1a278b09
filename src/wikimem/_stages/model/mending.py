"""Keeping only the sentences that their passages back. One that fails is told why, and gets one more try."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wikimem._core.errors import BadReply
from wikimem._core.provenance import foreign_names, foreign_numbers
from wikimem._core.values import CELL
from wikimem._models import Request
from wikimem._models.shapes import TEXT, record, text_at
from wikimem._stages.model.prompting import Prompter
from wikimem._stages.protocols import Assertion, Checker


class Fault(NamedTuple):
    reason: str  # for the report
    told: str  # for the model


class Mended(NamedTuple):
    sentences: dict[int, str]  # those that are backed, at the first try or the second
    faults: dict[int, Fault]  # why each of the others failed at first


_UNSUPPORTED = Fault("not supported by its quote", "a checker found that it says more than the passage does")


@dataclass(frozen=True)
class Mender:
    prompter: Prompter
    checker: Checker
    names_from: str = ""  # a text whose names a sentence may use, besides those of its passage

    def mend(self, assertions: Mapping[int, Assertion]) -> Mended:
        faults = self._faults(assertions)
        again = self._rewritten({i: (assertions[i], fault) for i, fault in faults.items()})
        still_wrong = self._faults(again)
        backed = {i: a for i, a in assertions.items() if i not in faults}
        backed |= {i: a for i, a in again.items() if i not in still_wrong}
        return Mended({i: a.sentence for i, a in backed.items()}, {i: f for i, f in faults.items() if i not in backed})

    def _faults(self, assertions: Mapping[int, Assertion]) -> dict[int, Fault]:
        faults = {i: fault for i, assertion in assertions.items() if (fault := self._foreign(assertion))}
        grounded = {i: assertion for i, assertion in assertions.items() if i not in faults}
        verdicts = self.checker.check(list(grounded.values()))
        return faults | {i: _UNSUPPORTED for i, supported in zip(grounded, verdicts, strict=True) if not supported}

    def _foreign(self, assertion: Assertion) -> Fault | None:
        if numbers := foreign_numbers(assertion.sentence, assertion.passage):
            lacking = ", ".join(number.lstrip("@") for number in numbers)
            return Fault("number not in source", f"the passage lacks the figure, date or currency {lacking}")
        support = f"{assertion.passage} {self.names_from}"
        if names := [name for cell in assertion.sentence.split(CELL) for name in foreign_names(cell, support)]:
            return Fault("name not in source", f"the passage lacks the name {', '.join(names)}, so use its spelling")
        return None

    def _rewritten(self, failed: Mapping[int, tuple[Assertion, Fault]]) -> dict[int, Assertion]:
        def request(batch: Sequence[tuple[Assertion, Fault]]) -> Request:
            cases = (
                f"Case {n}\n{assertion.case}\nProblem: {fault.told}." for n, (assertion, fault) in enumerate(batch, 1)
            )
            shape = record({str(n): TEXT for n in range(1, len(batch) + 1)})
            return self.prompter.request("rewrite", "\n\n".join(cases), 30 + 120 * len(batch), shape)

        def ask(batch: Sequence[tuple[Assertion, Fault]], request: Request) -> list[str]:
            keys = [str(n) for n in range(1, len(batch) + 1)]
            return self.prompter.model.json(request, lambda reply: [text_at(reply, key) for key in keys])

        try:
            texts = self.prompter.in_halves(list(failed.values()), request, ask) if failed else []
        except BadReply:
            return {}
        tries = zip(failed.items(), texts, strict=True)
        return {i: first._replace(sentence=text) for (i, (first, _)), text in tries if text not in ("", first.sentence)}
