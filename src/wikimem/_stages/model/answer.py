"""Answer: a reply as long as the question needs, in which each sentence cites the notes that back it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from wikimem._core.provenance import foreign_names, foreign_numbers
from wikimem._core.text.dates import with_days
from wikimem._core.text.words import content, fold
from wikimem._models import estimate_tokens
from wikimem._models.shapes import FLAG, TEXT, listing, number_up_to, objects, positions, record, text_at
from wikimem._sources import Statement
from wikimem._sources.outline import outline
from wikimem._stages.model.prompting import Prompter
from wikimem._stages.protocols import Assertion, Checker, CitedSentence, Inquiry, Note, Response

_MOST_SHOWN, _LONGEST_REPLY = 9000, 1500
# Reading is most of a small model's time.
_MOST_SHOWN_BRIEFLY = 1000
_UNKNOWN = "unknown"  # what the brief prompt has a model say
_EXCERPT_WORDS, _SENTENCES_BEFORE = 6, 2


class _Drafted(NamedTuple):
    text: str
    cited: list[int]
    calculated: bool = False


@dataclass(frozen=True)
class ModelAnswerer:
    """A `brief` answerer is one whose model may write no free prose. A sentence that cannot be vouched for gives way
    to the notes that it cites."""

    prompter: Prompter
    checker: Checker | None
    brief: bool = False

    @property
    def _prompt(self) -> str:
        return "answer-briefly" if self.brief else "answer"

    @property
    def room(self) -> int:
        return min(_MOST_SHOWN_BRIEFLY if self.brief else _MOST_SHOWN, self.prompter.room(self._prompt) // 2)

    def answer(self, inquiry: Inquiry, notes: Sequence[Note]) -> Response:
        drafts = self.drafts(inquiry, notes) if notes else []
        response, quoted = Response(), set[int]()
        for draft, verdict in zip(drafts, self._verdicts(inquiry, notes, drafts), strict=True):
            if verdict == "backed":
                response.sentences.append(CitedSentence(draft.text, tuple(notes[i] for i in draft.cited)))
            else:
                response.unsupported.append(draft.text)
            if verdict == "unvouched":
                fresh = [notes[i] for i in draft.cited if i not in quoted]
                response.sentences.extend(CitedSentence(_quoted(note), (note,)) for note in fresh)
            quoted.update(draft.cited if verdict != "invented" else ())
        return response

    def drafts(self, inquiry: Inquiry, notes: Sequence[Note]) -> list[_Drafted]:
        earlier = [
            f"Earlier question: {question}\nIts answer: {answer[:600]}" for question, answer in inquiry.history[-3:]
        ]
        shown = listed(notes, range(len(notes)), numbered=not self.brief)
        prompt = "\n\n".join([shown, *earlier, _asked(inquiry)])
        if self.brief:
            return self._brief_draft(prompt, inquiry, notes)
        cites = listing(number_up_to(len(notes)), 0, 1)
        shape = record({"answer": listing(record({"text": TEXT, "from": cites}, {"calculated": FLAG}))})
        most = min(_LONGEST_REPLY, self.prompter.room(self._prompt) - estimate_tokens(prompt))

        def drafts(reply: Any) -> list[_Drafted]:
            items = [item for item in objects(reply, "answer") if text_at(item, "text")]
            found = (
                _Drafted(text_at(i, "text"), positions(i, "from", len(notes)), i.get("calculated") is True)
                for i in items
            )
            return list({draft.text: draft for draft in found}.values())

        return self.prompter.model.json(self.prompter.request(self._prompt, prompt, max(most, 100), shape), drafts)

    def _brief_draft(self, prompt: str, inquiry: Inquiry, notes: Sequence[Note]) -> list[_Drafted]:
        """A small model that has to number its note picks the number badly, and the answer to fit. So code finds it."""
        request = self.prompter.request(self._prompt, prompt, 150, record({"answer": TEXT | {"maxLength": 300}}))
        text = self.prompter.model.json(request, lambda reply: text_at(reply, "answer"))
        return [] if fold(text).strip(".") in ("", _UNKNOWN) else [_Drafted(text, _source_of(text, inquiry, notes))]

    def _verdicts(self, inquiry: Inquiry, notes: Sequence[Note], drafts: list[_Drafted]) -> list[str]:
        """For each draft "backed", "invented", or "unvouched" where only its wording is in doubt."""
        verdicts, doubtful = [], {}
        for i, draft in enumerate(drafts):
            passage = f"{listed(notes, _with_context(notes, draft.cited), numbered=False)}\n{_asked(inquiry)}"
            may_calculate = draft.calculated and not self.brief
            every = listed(notes, range(len(notes)), numbered=False)
            names = " ".join([passage, *(note.subject for note in notes), every])
            if not draft.cited or foreign_names(f"So {draft.text}", names) and len(draft.text.split()) == 1:
                verdicts.append("invented")
            elif foreign_names(draft.text, names) or (foreign_numbers(draft.text, passage) and not may_calculate):
                verdicts.append("unvouched" if self.brief else "invented")
            elif any(_is_excerpt(draft.text, notes[n].text, self.brief) for n in draft.cited):
                verdicts.append("backed")
            else:
                verdicts.append("unvouched")
                doubtful[i] = Assertion(draft.text, passage)
        if self.checker:
            for i, supported in zip(doubtful, self.checker.check(list(doubtful.values())), strict=True):
                verdicts[i] = "backed" if supported else "unvouched"
        return verdicts


def _source_of(answer: str, inquiry: Inquiry, notes: Sequence[Note]) -> list[int]:
    """The note with most of the answer's words, then with most of the question's, then the latest."""
    said, asked = content(answer), content(inquiry.question)

    def fit(i: int) -> tuple[int, bool, int]:
        own = content(f"{notes[i].subject} {notes[i].text}")
        return len(said & own), fold(answer).rstrip(".") in fold(notes[i].text), len(asked & own)

    best = max(reversed(range(len(notes))), key=fit)
    return [best] if any(fit(best)) else []


def _asked(inquiry: Inquiry) -> str:
    return f"Today is {inquiry.day}. Question: {inquiry.question}"


def _is_excerpt(text: str, note: str, brief: bool) -> bool:
    """Whether it is the note itself, or in a brief answer a name or a value copied from it."""
    words = fold(text).rstrip(".")
    return words == fold(note).rstrip(".") or (
        brief and len(words.split()) <= _EXCERPT_WORDS and words in fold(note) and not fold(note).startswith(words)
    )


def _with_context(notes: Sequence[Note], cited: list[int]) -> list[int]:
    """The cited notes, and the sentences just before them in their sources, which tell who "she" is."""
    near = {
        i - step
        for i in cited
        for step in range(min(i, _SENTENCES_BEFORE) + 1)
        if not step
        or (notes[i].statement and notes[i - step].statement and _origin(notes[i - step]) == _origin(notes[i]))
    }
    return sorted(near)


def _origin(note: Note) -> tuple[str, str]:
    return note.date, note.citations[0].source if note.statement else ""


def listed(notes: Sequence[Note], places: Sequence[int], *, numbered: bool) -> str:
    """The notes at these places, under the date and title of each source."""
    parts = []
    for (date, source), run in groupby(places, lambda i: _origin(notes[i])):
        group = list(run)
        entries = [
            (notes[i].statement or Statement("", "", 0, 0, opens=True), f"[{i + 1}] " * numbered + _shown(notes[i]))
            for i in group
        ]
        title = f", {notes[group[0]].subject}" if source else ""
        parts.append(f"{date or 'Undated'}{title}:\n{outline(entries)}")
    return "\n\n".join(parts)


def _shown(note: Note) -> str:
    text = with_days(note.text, note.date) if note.date and note.statement else note.text
    about = "" if note.statement or fold(note.subject) in fold(text) else f"{note.subject}: "
    if note.status == "superseded":
        mark = f"OUTDATED since {note.until}" if note.until else "OUTDATED"
    elif note.status == "disputed":
        mark = "DISPUTED"
    elif note.status == "upcoming":
        mark = "does not hold yet"
    elif note.amended:
        mark = f"a later document, which supersedes this one in part, says: {note.amended[0].text}"
    elif note.doubts:
        mark = "may be out of date"
    else:
        mark = "only proposed" if note.maybe and not note.statement else ""
    return f"{about}{text} ({mark})" if mark else f"{about}{text}"


def _quoted(note: Note) -> str:
    about = note.speaker or ("" if note.statement or fold(note.subject) in fold(note.text) else note.subject)
    marks = ", ".join(filter(None, [note.date, "outdated" if note.status == "superseded" else ""]))
    return f"{f'{about}: ' if about else ''}“{note.text}”{f' ({marks})' if marks else ''}"
