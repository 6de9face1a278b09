"""A source's file in the ledger: its claims, their quotes and the verdicts on them."""

import re
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from wikimem._core.values import Evidence, Quote, Source, Verdict
from wikimem._store.pages.jsonlines import damaged, pick, read_lines, with_tuples, write_lines

_DEFAULTS = Evidence()
_ABOUT = ("id", "path", "title", "version", "date", "dated")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.]+Z)?")


class Row(NamedTuple):
    page: str  # from the folder of the pages, so that this folder can be renamed
    evidence: Evidence


@dataclass(slots=True)
class Ledger:
    source: Source | None = None  # enough to cite it if its page is gone
    rows: dict[str, Row] = field(default_factory=dict)  # by key


def evidence_as_json(e: Evidence) -> dict[str, Any]:
    """Without what is empty."""
    given: dict[str, Any] = {
        name: value for name, value, usual in zip(e._fields, e, _DEFAULTS, strict=True) if value != usual
    }
    if e.verdicts:
        given["verdicts"] = {relation: e.judged(relation) for relation, _ in e.verdicts}
    return given


def evidence_from_json(given: dict[str, Any]) -> Evidence:
    """Raises TypeError, ValueError or AttributeError if it is no evidence."""
    values = with_tuples(given)
    if "verdicts" in given:
        values["verdicts"] = tuple(Verdict(name, key) for name, keys in given["verdicts"].items() for key in keys)
    if "more_quotes" in given:
        values["more_quotes"] = tuple(
            Quote(int(start), int(end), *map(str, words)) for start, end, *words in given["more_quotes"]
        )
    return Evidence(**values)


def read_ledger(path: str, text: str) -> Ledger:
    ledger, source = Ledger(), path.rpartition("/")[2].removesuffix(".jsonl")
    for number, given in read_lines(path, text):
        try:
            if "id" in given:
                ledger.source = Source(**given)
                continue
            page = given.pop("on")
            e = evidence_from_json({"claim": given["key"], "text": given["quote"], "source": source} | given)
            _check(page, e)
        except (TypeError, ValueError, KeyError, AttributeError):
            raise damaged(path, number) from None
        twin = ledger.rows.get(e.key)
        ledger.rows[e.key] = Row(page, merge_evidence(Evidence(), twin.evidence, e) if twin else e)
    return ledger


def _check(page: str, e: Evidence) -> None:
    if not re.fullmatch(r"(?:[^./\\][^/\\]*/)*[^./\\][^/\\]*\.md", page) or any(
        type(a) is not type(b) for a, b in zip(e, _DEFAULTS, strict=True)
    ):
        raise ValueError(page)
    for moment in (e.date, e.recorded):
        date.fromisoformat(moment[:10] if _MOMENT.fullmatch(moment) else "")


def write_ledger(ledger: Ledger) -> str:
    lines = [{name: getattr(ledger.source, name) for name in _ABOUT}] if ledger.source else []
    for page, e in sorted(ledger.rows.values(), key=lambda row: row.evidence.start_line):
        implied = {"source": e.source, "claim": e.key, "text": e.quote}
        given = {name: value for name, value in evidence_as_json(e).items() if value != implied.get(name)}
        lines.append({"key": e.key, "on": page, "quote": e.quote} | given)
    return write_lines(lines)


def merge_evidence(base: Evidence, ours: Evidence, theirs: Evidence) -> Evidence:
    verdicts = (
        v
        for v in (*ours.verdicts, *theirs.verdicts)
        if v not in base.verdicts or (v in ours.verdicts and v in theirs.verdicts)
    )
    return Evidence._make(map(pick, base, ours, theirs))._replace(verdicts=tuple(dict.fromkeys(verdicts)))


def merge_ledgers(base: Ledger, ours: Ledger, theirs: Ledger) -> Ledger:
    """What either side added stays, and what either side removed goes."""
    rows = {}
    for key, row in (ours.rows | theirs.rows).items():
        if key in ours.rows and key in theirs.rows:
            old, mine = base.rows.get(key, Row("", Evidence())), ours.rows[key]
            rows[key] = Row(
                pick(old.page, mine.page, row.page), merge_evidence(old.evidence, mine.evidence, row.evidence)
            )
        elif key not in base.rows:
            rows[key] = row
    return Ledger(pick(base.source, ours.source, theirs.source) or ours.source or theirs.source, rows)
