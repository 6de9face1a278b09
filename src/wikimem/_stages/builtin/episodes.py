"""The page of a conversation with an assistant: what it was about, what was decided, and what was learnt."""

import re

from wikimem._core.schema import Schema
from wikimem._sources import Document, Statement
from wikimem._stages.builtin.wording import worded
from wikimem._stages.protocols import Found, SourceText

_TOPICS = {"Lessons": "lessons", "Decisions": "decided"}
_TITLE_WORDS, _FEWEST_WORDS, _LONGEST = 8, 4, 400


class Episodes:
    """Follows a transcript from top to bottom. An export may hold many conversations."""

    def __init__(self, document: Document, schema: Schema, source: SourceText) -> None:
        self._document, self._schema, self._source = document, schema, source
        self._opened_by: object = None
        self._name, self._title = document.title, ""
        self.titles: list[str] = []

    def of(self, statement: Statement) -> list[Found]:
        setting, text = statement.setting, statement.text
        if setting.opens and setting != self._opened_by:
            self._opened_by, self._name, self._title = setting, setting.opens, ""
        by_assistant = statement.speaker == "Assistant"
        topic = next((name for name, words in _TOPICS.items() if self._schema.says(words, text)), "")
        if text.endswith(("?", ":")) or len(text) > _LONGEST or (by_assistant and re.search(r"(?i)\byour?\b", text)):
            topic = ""
        opening = not self._title and not by_assistant
        if len(text.split()) < _FEWEST_WORDS or not (opening or topic):
            return []
        if not self._title:
            name = self._name or " ".join(text.split()[:_TITLE_WORDS]).rstrip(".?!,:;")
            self._title = f"{(setting.date or self._source.day)[:10]} {name}"[:120]
            self.titles.append(self._title)
        e = worded(statement, None, "", self._schema, record=False)
        said = f"The assistant said: {text}" if by_assistant else text if topic else f"It began with: {text}"
        # As events they stay what was said on that day, and replace nothing.
        return [Found(self._title, e._replace(text=said, topic=topic, kind="event", was="", changed=False))]

    def is_instruction(self, statement: Statement) -> bool:
        """A standing one, such as "Always run the tests first"."""
        return self._schema.says("standing", statement.text[:25]) and not statement.text.endswith("?")
