"""An exam for each role. Results are kept by model, for all of a user's wikis."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from statistics import quantiles

from wikimem._core.errors import BadReply, NoReply
from wikimem._core.results import Citation
from wikimem._core.schema import parse_schema, preset_text
from wikimem._core.specs import preset_of
from wikimem._core.values import Evidence, digest
from wikimem._models import AGENT, charged_to
from wikimem._models.cache import user_cache, write_json
from wikimem._sources import read_document
from wikimem._stages.model import exam_cases as cases
from wikimem._stages.model.answer import ModelAnswerer
from wikimem._stages.model.check import CautiousChecker, ModelChecker
from wikimem._stages.model.file import ModelFiler
from wikimem._stages.model.judge import DoubtingJudge, ModelJudge, worded
from wikimem._stages.model.prompting import Prompter
from wikimem._stages.model.read import ModelReader
from wikimem._stages.model.write import ModelWriter
from wikimem._stages.protocols import (
    Assertion,
    Assignment,
    Found,
    Inquiry,
    KnownClaim,
    Note,
    PageSummary,
    Reading,
    SourceText,
)

_DAY = "2024-09-01"
# The share of the changes that a model must notice to raise doubts.
_FEWEST_NOTICED = 0.4


@dataclass(frozen=True, slots=True)
class Result:
    passed: bool
    detail: str
    threshold: float = 0.5
    certain: float = 1.0


def _marked(rounds: Iterable[Callable[[], list[bool]]], total: int, may_miss: int) -> Result:
    """Stops at the round in which the exam is lost. A reply that cannot be used loses it."""
    marks: list[bool] = []
    for sit in rounds:
        try:
            marks += sit()
        except NoReply:
            raise
        except BadReply:
            return Result(False, "a reply could not be used")
        if marks.count(False) > may_miss:
            break
    detail = f"{sum(marks)} of {len(marks)} right; the pass mark is {total - may_miss} of {total}"
    return Result(marks.count(False) <= may_miss, detail)


def _source(title: str, sentences: Iterable[str]) -> SourceText:
    return SourceText(read_document(f"# {title}\n\n{' '.join(sentences)}\n", "exam.md"), "exam.md", title, _DAY)


def _read(prompter: Prompter) -> Result:
    def sit(title: str, sentences: Sequence[tuple[str, bool | None]]) -> list[bool]:
        found = ModelReader(prompter).read(_source(title, (text for text, _ in sentences))).found
        kinds = {f.evidence.quote: f.evidence.kind for f in found}
        return [
            kinds.get(text, "maybe") == "maybe" if keep is None else (text in kinds) == keep for text, keep in sentences
        ]

    return _marked((partial(sit, *case) for case in cases.READ), sum(len(case[1]) for case in cases.READ), 5)


def _file(prompter: Prompter) -> Result:
    pages = [PageSummary(*page) for page in cases.PAGES]

    def sit(claims: Sequence[tuple[str, str, str | int]]) -> list[bool]:
        reading = Reading([Found(subject, Evidence(text=text)) for subject, text, _ in claims])
        titles = [found.subject for found in ModelFiler(prompter).file("Harbour board", reading, pages).found]
        wanted = [page for _, _, page in claims]
        return [
            title == page if isinstance(page, str)
            else all(title != p.title for p in pages) and [t == title for t in titles] == [w == page for w in wanted]
            for title, page in zip(titles, wanted, strict=True)
        ]  # fmt: skip

    return _marked((partial(sit, case) for case in cases.FILE), sum(map(len, cases.FILE)), 3)


def _judge(prompter: Prompter) -> Result:
    def sit(title: str, note: Sequence[str], old: Sequence[tuple[str, bool]]) -> list[bool]:
        known = [KnownClaim(title, Evidence(text=text), "2024-02-01", (text,)) for text, _ in sorted(old)]
        rulings = ModelJudge(prompter).judge(
            _source(title, note), [Found(title, Evidence(text=t)) for t in note], known
        )
        retired = {ruling.keys[0] for ruling in rulings if ruling.relation in ("ends", "contradicts")}
        return [(text in retired) == changed for text, changed in old]

    return _marked((partial(sit, *case) for case in cases.JUDGE), sum(len(case[2]) for case in cases.JUDGE), 2)


def _doubt(prompter: Prompter) -> Result:
    """Sets the threshold where a quarter of true facts would be suspected."""
    odds: dict[bool, list[float]] = {True: [], False: []}
    for title, note, old in cases.JUDGE:
        for text, changed in old:
            odds[changed].append(
                DoubtingJudge(prompter).probability(" ".join(note), worded(title, Evidence(text=text)))
            )
    true_facts = sorted(odds[False], reverse=True)
    threshold = quantiles(true_facts, n=4)[-1]
    if threshold in true_facts:  # as where the server gives no probabilities, and each is 0 or 1
        threshold = _above(threshold, odds[True])
    noticed, suspected = (sum(p >= threshold for p in odds[changed]) for changed in (True, False))
    detail = (
        f"at {threshold:.2f} it notices {noticed} of {len(odds[True])} changes,"
        f" and suspects {suspected} of {len(true_facts)} true facts"
    )
    passed = noticed >= _FEWEST_NOTICED * len(odds[True]) and noticed >= 2 * suspected
    return Result(passed, detail, threshold, _above(true_facts[0], odds[True]))


def _above(wrong: float, right: list[float]) -> float:
    """Midway from the probability of a wrong yes to that of the next right one."""
    return (wrong + min((p for p in right if p > wrong), default=1.1)) / 2


def _assertions() -> list[tuple[Assertion, bool]]:
    every = [(Assertion(s, passage), s == good) for passage, good, bad in cases.CHECK for s in (good, bad)]
    return sorted(every, key=lambda case: digest(case[0].sentence))


def _check(prompter: Prompter) -> Result:
    def sit(batch: list[tuple[Assertion, bool]]) -> list[bool]:
        verdicts = ModelChecker(prompter).check([assertion for assertion, _ in batch])
        return [verdict == right for verdict, (_, right) in zip(verdicts, batch, strict=True)]

    every = _assertions()
    return _marked((partial(sit, every[i : i + 8]) for i in range(0, len(every), 8)), len(every), 2)


def _caution(prompter: Prompter) -> Result:
    """Sets the threshold above every unsupported sentence."""
    odds: dict[bool, list[float]] = {True: [], False: []}
    for assertion, supported in _assertions():
        odds[supported].append(CautiousChecker(prompter).probability(assertion))
    threshold = _above(max(odds[False]), odds[True])
    kept = sum(p >= threshold for p in odds[True])
    detail = f"at {threshold:.2f} it keeps {kept} of {len(odds[True])} supported sentences, and no other"
    return Result(kept >= len(odds[True]) / 3, detail, threshold)


def _write(prompter: Prompter) -> Result:
    def sit(title: str, claims: Sequence[tuple[str, str]]) -> list[bool]:
        known = {words: KnownClaim(title, Evidence(text=text, quote=text), "2024-02-01", ()) for text, words in claims}
        writer = ModelWriter(prompter, ModelChecker(prompter))
        operations = writer.write(Assignment(title, prompter.schema.type("system"), [], known)).operations
        return [any(words in o.claims and words.lower() in o.text.lower() for o in operations) for words in known]

    return _marked((partial(sit, *case) for case in cases.WRITE), sum(len(case[1]) for case in cases.WRITE), 3)


def _answer(prompter: Prompter) -> Result:
    notes = [Note("", text, (Citation("exam.md", 1, 1, text),), date) for date, text in cases.NOTES]

    def sit(question: str, place: int | None) -> list[bool]:
        drafts = ModelAnswerer(prompter, None, brief=True).drafts(Inquiry(question, _DAY), notes)
        return [not drafts if place is None else bool(drafts) and place in drafts[0].cited]

    return _marked((partial(sit, *case) for case in cases.ANSWER), len(cases.ANSWER), 3)


# Each exam, with the prompt that it tests. A model that fails "judge" or "check" sits the lesser exam after it.
EXAMS: dict[str, tuple[Callable[[Prompter], Result], str]] = {
    "read": (_read, "pick"),
    "file": (_file, "file"),
    "judge": (_judge, "judge"),
    "doubt": (_doubt, "judge-one"),
    "check": (_check, "check"),
    "caution": (_caution, "check-one"),
    "write": (_write, "write"),
    "answer": (_answer, "answer-briefly"),
}


class Exams:
    """An exam is sat when its result is first needed."""

    def __init__(self, prompter: Prompter, announce: Callable[[str], None] = lambda _: None) -> None:
        self._model, self._announce = prompter.model, announce
        self._prompter = replace(prompter, schema=parse_schema(preset_text("team")))
        self._results: dict[str, Result] = {}

    def result(self, name: str) -> Result:
        if name in self._model.config.granted_roles:
            return Result(True, "granted in wikimem.toml")
        if self._model.spec == AGENT or preset_of(self._model.spec):
            return Result(True, "an agent sits no exam")
        if name not in self._results:
            self._results[name] = self._stored(name) or self.sit(name)
        return self._results[name]

    def passed(self, name: str) -> bool:
        return self.result(name).passed

    def sit(self, name: str) -> Result:
        self._announce(name)
        with charged_to(None):
            result = EXAMS[name][0](self._prompter)
        write_json(self._file(name), asdict(result))
        return result

    @cached_property
    def _identity(self) -> str:
        return self._model.backend.check()

    def _stored(self, name: str) -> Result | None:
        try:
            return Result(**json.loads(self._file(name).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def _file(self, name: str) -> Path:
        """Another model, prompt or set of cases means another file."""
        request = self._prompter.request(EXAMS[name][1], "", 0)
        questions = Path(cases.__file__).read_text(encoding="utf-8")
        key = digest(self._model.spec, self._identity, request.system, *request.turns, questions, size=12)
        return Path(os.environ.get("WIKIMEM_EXAMS") or user_cache() / "exams") / f"{name}-{key}.json"
