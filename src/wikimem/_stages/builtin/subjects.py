"""Whom or what each sentence of a document is about."""

import re
from collections import Counter

from wikimem._core.schema import Schema
from wikimem._core.text.dates import without_dates
from wikimem._core.text.names import find_names, name_key, tidy_name
from wikimem._core.text.words import DETERMINERS, PRONOUNS, STOP, content, squeeze, stem, words
from wikimem._sources import Document, Statement
from wikimem._sources.blocks import LABELS, ROLES
from wikimem._stages.builtin.clauses import first_word
from wikimem._stages.protocols import SourceText

_PERSONAL = {"he", "she", "his", "her"}
_FULL_NAME = re.compile(r"[A-Z][a-z]+ [A-Z][a-z-]+")
_OWN = {"i", "my", "me"}


def _holds(text: str, name: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) is not None


def _names_nothing(phrase: str, first: str) -> bool:
    """Whether the phrase, whose first word is `first`, is a lone pronoun or has no word that carries meaning."""
    return first in PRONOUNS | {"this", "that", "its", "their"} and " " not in phrase or not content(phrase)


class Subjects:
    """Follows a document from top to bottom, as a reader would."""

    def __init__(self, document: Document, schema: Schema, source: SourceText, record: str = "") -> None:
        self._source, fallback = source, source.title
        self._schema, self._author = schema, document.author
        self._body = " ".join(s.text for s in document.statements)
        self._stems = content(self._body)
        self.names = Counter(name for s in document.statements for name in find_names(s.text, initial=False))
        self.people: set[str] = set()
        self._keys = {schema.key(name) for name in self.names}
        self._capitalised = dict.fromkeys(
            [*self.names, *(n for s in document.statements for n in find_names(s.text)[:1])]
        )
        self._headed = False
        self.title = record or ("" if document.is_transcript else self._of_title(document.title))
        # A title that the text never uses may be a headline and no name.
        self._anchored = bool(record) or (bool(self.title) and self._is_used(self.title))
        self.main = self._topic = self.title
        self._fallback = tidy_name(self._of_title(re.sub(r"(?<!\d)[-_]|[-_](?!\d)", " ", fallback))) or fallback
        self._section = self._person = ""
        self._nameless = False

    def _is_used(self, name: str) -> bool:
        return bool(wanted := self._schema.stems(name)) and wanted <= self._stems

    def _parts(self, heading: str) -> tuple[str, str]:
        """A heading without its dates and its words for a kind of document, and the longest name of the text in it."""
        stripped = without_dates(self._schema.pattern("documents").sub("  ", heading))
        pieces = (tidy_name(piece) for piece in re.split(r"[:,|–—(]| - | {2,}", stripped))
        rest = next((p for p in pieces if content(re.sub(r"\d", "", p)) and words(p)[0] not in STOP), "")
        inside = (name for name in self._capitalised if name in stripped and _holds(stripped, name))
        return heading if stripped == heading else rest, max(inside, key=len, default="")

    def _is_typed(self, name: str) -> bool:
        return self._schema.core(name) != self._schema.key(name)

    def _of_title(self, title: str) -> str:
        """The subject that a title names: `Atlas` for "Atlas kickoff, 3 March", and none for "Weekly sync"."""
        whole = squeeze(title.replace("`", ""))
        rest, name = self._parts(whole)
        if rest == whole or (
            _holds(self._body.lower(), whole.lower()) and not self._schema.pattern("documents").fullmatch(whole)
        ):
            return whole
        if "between" in words(whole):
            return ""
        if name and not self._is_typed(rest):
            return self._fullest(name)
        if not rest or name_key(rest) in self._schema.type_words:
            return ""
        # A long title that happens to have a word such as "review" in it is still a subject.
        return whole if len(whole.split()) > 4 and without_dates(whole) == whole and not self._is_typed(rest) else rest

    def _of_section(self, heading: str) -> str:
        rest, name = self._parts(squeeze(heading.replace("`", "")))
        # Under a title that names nothing, as in a meeting's minutes, each heading may name a subject.
        listed = not self.title and (not self.main or self._headed) and len(rest.split()) <= 4
        named = rest == name and (name in self.names or not self.title)
        return rest if self._is_typed(rest) or named or (listed and not self._schema.attribute(rest)) else ""

    def _fullest(self, name: str) -> str:
        """The longest form in which the document gives a name: Project Atlas for Atlas, Priya Nair for Priya."""
        core = self._schema.core(name)
        longer = [
            other
            for other in self.names
            if other != name and self._schema.core(other) == core == self._schema.key(name)
        ]
        if not longer and " " not in name:
            longer = [
                other
                for other in self.names
                if other in self.people and re.fullmatch(rf"{re.escape(name)} [A-Z][a-z-]{{2,}}", other)
            ]
        return longer[0] if len(longer) == 1 else name

    def enter(self, statement: Statement) -> None:
        if statement.section != self._section:
            self._section = statement.section
            named = self._of_section(statement.section)
            self._headed = self._headed or bool(named)
            self._topic = named or self.title or self.main
            self._nameless = False

    def speaker(self, statement: Statement) -> str:
        return self._source.user if ROLES.get(statement.speaker.lower()) == "User" else statement.speaker

    def saw_person(self, name: str) -> None:
        self.people.add(name)
        self._person = name

    def of(self, phrase: str, statement: Statement, *, firm: bool, attribute: str = "") -> tuple[str, str, str]:
        """The subject, the qualifier and the name as written, for the phrase that opens a statement.

        A `firm` phrase is known to name a subject, as where a cue matched.
        """
        if statement.setting.about:
            return self._of_setting(phrase, statement, firm), "", ""
        first = first_word(phrase)
        speaker = self.speaker(statement)
        if person := self._of_user(phrase) or self._of_personal_pronoun(phrase, first, statement, speaker):
            return person
        if speaker and not firm:
            return speaker, "", ""
        if named := self._of_names(phrase, statement, firm):
            return named
        if speaker and first in ("we", "our") and not self._topic:
            return speaker, self._leftover(phrase, speaker), ""
        if _names_nothing(phrase, first):
            return self._current(statement), "", ""
        return self._of_description(phrase, attribute)

    def _of_setting(self, phrase: str, statement: Statement, firm: bool) -> str:
        """The subject that the document's structure gives, as in a row of data."""
        setting = statement.setting
        about = setting.to if firm and phrase and phrase in setting.to else setting.about
        return self._source.user if about == "User" else tidy_name(about) or about

    def _of_user(self, phrase: str) -> tuple[str, str, str] | None:
        if self.title or not re.fullmatch(r"(?i)(?:the )?user(?:['’]s.*)?", phrase):
            return None
        self.people.add(self._source.user)
        return self._source.user, self._leftover(phrase, "user"), ""

    def _of_personal_pronoun(
        self, phrase: str, first: str, statement: Statement, speaker: str
    ) -> tuple[str, str, str] | None:
        """Whoever speaks or writes for "I", and the last person named for "he" or "she"."""
        if first in _OWN:
            who = speaker or statement.setting.author or self._author or self._source.me
        else:
            who = self._person if first in _PERSONAL else ""
        if not who:
            return None
        self.people.add(who)
        return who, self._leftover(phrase.partition(" ")[2], who), ""

    def _of_names(self, phrase: str, statement: Statement, firm: bool) -> tuple[str, str, str] | None:
        """The first name in the phrase, unless the statement is rather about the current topic."""
        topic = self._topic
        for written in find_names(phrase):
            if not self._is_name(written, phrase, statement, firm):
                continue
            name = self._fullest(written)
            qualifier = self._leftover(phrase, written)
            if topic and self._is_topic(name, topic):
                return topic, qualifier, written
            if topic and not firm and self._mentions(statement.text, topic):
                self._person = name if _FULL_NAME.fullmatch(name) else self._person
                return None
            self._introduce(name, statement, firm)
            return name, qualifier, written
        return None

    def _of_description(self, phrase: str, attribute: str) -> tuple[str, str, str]:
        """A phrase such as "the staging server" narrows the current topic, or else is a subject itself."""
        topic = self._topic
        if (
            topic
            and (not self._nameless or content(phrase) & content(topic))
            and not self._numbered_apart(phrase, topic)
        ):
            return topic, self._leftover(phrase, topic), ""
        name = tidy_name(self._schema.pattern("qualifiers").sub("", phrase)) or tidy_name(f"{phrase} {attribute}")
        if not topic or self._nameless:
            self._topic, self._nameless, self.main = name, True, self.main or name
        return name, self._leftover(phrase, name), ""

    @staticmethod
    def _numbered_apart(phrase: str, topic: str) -> bool:
        numbers = [{word for word in words(text) if word.isdigit()} for text in (phrase, topic)]
        return all(numbers) and numbers[0] != numbers[1]

    def _is_name(self, name: str, phrase: str, statement: Statement, firm: bool) -> bool:
        """Whether capitals mark a name, where they might only start the sentence."""
        if name.rstrip("s").isupper() and re.search(rf"(?i)\b(?:this|these) {re.escape(name)}(?![\w-])", phrase):
            return False  # "this RFC" is one of a kind, and no statement about RFCs
        if name.lower() in LABELS and statement.text.lstrip("([").startswith(name):
            return False
        if self._schema.key(name) in self._keys or not statement.text.startswith(name):
            return not self._schema.pattern("qualifiers").fullmatch(name)
        if self._topic and content(name) <= content(self._topic) and content(phrase) != content(name):
            return False
        firm = firm or self._schema.says("change", statement.text[len(name) : len(name) + 20])
        alone = re.sub(r"['’]s\b.*", "", phrase) == name
        singular = re.match(r"(?:['’]s)? (?:is|has|was|will|now|no|[a-z]+(?:s|ed))\b", statement.text[len(name) :])
        return bool(
            alone
            and singular
            and (firm or not self._topic or self._nameless or name in self.people)
            and not self._schema.attribute(name)
        )

    def _is_topic(self, name: str, topic: str) -> bool:
        schema = self._schema
        if schema.key(name) in (schema.key(topic), schema.core(topic)) or schema.core(name) == schema.key(topic):
            return True
        shortened = words(name) == words(topic)[: len(words(name))] and not any(c.isdigit() for c in topic)
        versioned = name.startswith(topic) and re.fullmatch(r" \d+\.[\d.]+", name[len(topic) :])
        return bool(shortened or versioned)

    def _mentions(self, text: str, topic: str) -> bool:
        return bool(wanted := self._schema.stems(topic)) and wanted <= content(text)

    def _introduce(self, name: str, statement: Statement, firm: bool) -> None:
        typed = self._is_typed(name)
        if name in self.people or (not typed and _FULL_NAME.fullmatch(name)):
            self._person = name
            if self._topic:
                return
        if not self._topic or self._nameless or (not self._anchored and (firm or typed)):
            if not self.main or (self.main == self.title and not self._anchored and not self._section):
                self.main = name
            self._topic, self._nameless = name, False

    def _current(self, statement: Statement) -> str:
        if statement.speaker:
            return self._topic or self.speaker(statement)
        if not self._topic:
            typed = [name for name in self.names if self._is_typed(name)]
            named = [] if statement.fields else find_names(statement.text, initial=False)
            self._topic = next((name for name in (*typed, *named) if name not in self.people), self._fallback)
            self._nameless = not typed
            self.main = self.main or self._topic
        return self._topic

    def _leftover(self, phrase: str, name: str) -> str:
        """The words of the phrase that narrow its subject: `staging` in "the staging Mailer"."""
        own = content(name) | content(self._topic if self._is_topic(name, self._topic or name) else "")
        kept = [
            word
            for word in re.sub(r"['’]s\b", "", phrase).split()
            if (stems := content(word)) and not stems <= own and word.lower() not in DETERMINERS
            and name_key(word) not in self._schema.type_words and stem(word.lower()) not in self._schema.light
        ]  # fmt: skip
        return " ".join(word.lower() if word.istitle() and word not in self.names else word for word in kept)
