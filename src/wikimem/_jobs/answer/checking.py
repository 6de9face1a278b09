"""A model's answer, checked against its evidence sentence by sentence as it arrives."""

import re
from collections.abc import Callable

from wikimem._core.text.sentences import sentences
from wikimem._core.text.support import supporting

DECLINES = re.compile(
    r"(?i)^\W*(?:unknown|none|n/a)\b|\b(?:do(?:es)? not|don't|doesn't) (?:say|know|mention|specify|provide)"
    r"|\bnot (?:mentioned|specified|stated|provided)|\bno information"
)
_MARK = " [not backed by the wiki]"


class CheckedReply:
    """Nothing is passed on before a sentence that the evidence backs, since until then there may be no answer."""

    def __init__(self, evidence: list[str], question: str, on_text: Callable[[str], None]) -> None:
        self._evidence, self._question, self._on_text = evidence, question, on_text
        self._received, self._checked, self._sent, self._declined = "", 0, 0, False
        self.text = ""
        self.backing: list[int] = []  # positions in the evidence
        self.unsupported: list[str] = []

    def take(self, part: str) -> None:
        self._received += part
        thought = re.match(r"(?s)\s*<think(?:ing)?>(?:.*</think(?:ing)?>|.*)", self._received)
        self._check(sentences(self._received[thought.end() if thought else 0 :])[:-1])

    def end(self, whole: str) -> None:
        self._check(sentences(whole))

    def _check(self, finished: list[str]) -> None:
        for sentence in finished[self._checked :]:
            self._checked += 1
            if DECLINES.search(sentence):
                self._declined = not self.backing
            if self._declined or DECLINES.search(sentence):
                continue
            backing = supporting(sentence, self._evidence, self._question, share=0.6)
            self.backing += backing
            self.unsupported += [] if backing else [sentence]
            self.text += f"{' ' if self.text else ''}{sentence}{'' if backing else _MARK}"
            if self.backing:
                self._on_text(self.text[self._sent :])
                self._sent = len(self.text)
