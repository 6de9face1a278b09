"""Whether a piece of evidence bears on a question, by its words."""

import re
from dataclasses import replace

from wikimem._core.schema import Schema
from wikimem._core.text.dates import without_dates
from wikimem._core.text.names import find_names
from wikimem._core.text.sentences import sentences
from wikimem._core.text.words import content
from wikimem._search.question import Question
from wikimem._stages.protocols import Note

# Words that shape a question and name nothing to look for.
_ASKING = content(
    "tell know say many much long often kind sort type name called happen use used get got make like please list "
    "describe explain mean date time day year before previous previously former formerly earlier original originally "
    "first old latest current person people thing"
)
# A cosine from which a passage is taken to mean what the question asks, though it has other words.
_PARAPHRASE, _NEAR_IN_TALK = 0.6, 0.5
_HOPS, _PLAINLY = 3, 0.05
_OF_ONESELF = re.compile(r"\bI\b|\b(?i:my|me|we|our)\b")


class Relevance:
    def __init__(self, question: Question, notes: list[Note], schema: Schema) -> None:
        self._schema, text = schema, re.sub(r"\b(?:in|during) \d{4}\b", "", without_dates(question.text))
        subjects = [
            schema.stems(name)
            for note in notes
            for name in (note.speaker or note.subject,)
            if note.claim or note.speaker
        ]
        asked = content(text)
        self.names = [schema.stems(name) for name in find_names(text, initial=False) if not schema.attribute(name)]
        named = [subject for subject in subjects if subject and subject <= asked]
        self.subjects = [s for s in named if not any(s < other for other in named)]
        kinds = content(" ".join(schema.type_words)) if self.subjects or self.names else frozenset()
        self.topic = asked.difference(*self.names, *self.subjects, kinds, _ASKING)
        self._asked, self._known = asked, set(filter(None, subjects))

    def _said(self, note: Note) -> frozenset[str]:
        quote = note.citations[0].quote if note.citations else ""
        said = content(f"{note.speaker or note.subject} {note.text} {quote}")
        if known := self._schema.attribute(note.attribute):
            cues = (cue.replace("X", "") for cue in known.cues if known.kind != "choice")
            for phrase in (known.name, *known.names, *cues):
                if (stems := content(phrase)) and stems - _ASKING <= self._asked:
                    said |= stems
        return said

    def _part_about(self, note: Note, wanted: list[frozenset[str]]) -> Note:
        """Of a passage, each sentence that names what is asked about, and the next unless it names another subject."""
        if note.claim or note.speaker or not wanted or any(name <= content(note.subject) for name in wanted):
            return note
        own = sentences(note.text)
        naming = {i for i, sentence in enumerate(own) if any(name <= content(sentence) for name in wanted)}
        following = {
            i + 1 for i in naming if i + 1 < len(own) and not any(s <= content(own[i + 1]) for s in self._known)
        }
        return replace(note, text=" ".join(own[i] for i in sorted(naming | following)), citations=())

    def _share(self, said: frozenset[str]) -> float:
        return len(self.topic & said) / len(self.topic) if self.topic else 1.0

    def of(self, note: Note) -> float:
        """From 0, no bearing, to 1, all that the question asks about."""
        wanted = [*self.names, *self.subjects]
        said = self._said(self._part_about(note, wanted))
        if wanted and not any(name <= said for name in wanted):
            return 0.0
        if not self.topic:
            return 1.0 if wanted or self._asked & said else 0.0
        near = note.cosine >= (_PARAPHRASE if not wanted else _NEAR_IN_TALK if note.speaker else 1)
        return max(self._share(said), 0.5 * near)

    def chain(self, notes: list[Note]) -> tuple[float, list[Note]]:
        """The best run of notes in which each is about something that the one before names, and its share."""
        best: tuple[float, list[Note]] = (0.0, [])
        for first in (note for note in notes if not note.speaker and self.of(note) > 0):
            run, said = [first], self._said(first)
            while len(run) < _HOPS:
                named = content(run[-1].text)
                steps = [n for n in notes if n.subject not in (r.subject for r in run) and self._leads_to(named, n)]
                step = max(steps, key=lambda n: self._share(said | self._said(n)), default=None)
                if not step or self._share(said | self._said(step)) <= self._share(said):
                    break
                run, said = [*run, step], said | self._said(step)
            if len(run) > 1 and self._share(said) > best[0]:
                best = self._share(said), run
        return best

    def _leads_to(self, named: frozenset[str], note: Note) -> bool:
        subject = self._schema.stems(note.subject.partition(" (")[0])
        return bool(subject) and subject <= named and not subject <= self._asked

    def has_every_name(self, notes: list[Note]) -> bool:
        said = content(" ".join(f"{note.subject} {note.text}" for note in notes))
        return all(name <= said for name in self.names)

    def mistakes_the_speaker(self, notes: list[Note]) -> bool:
        """Whether what the question puts to one person in a chat is plainly what another said of themselves."""
        best = {True: 0.0, False: 0.0}
        for note in (note for note in notes if note.speaker):
            meant = content(note.speaker) <= self._asked
            if meant or _OF_ONESELF.search(note.text):
                best[meant] = max(best[meant], self._share(content(note.text)) / 2 + note.cosine)
        return bool(best[True] and self.topic) and best[False] > best[True] + _PLAINLY
