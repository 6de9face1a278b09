"""The parsed schema, and the questions that code asks of it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from wikimem._core.text.names import name_key
from wikimem._core.text.values import tokens
from wikimem._core.text.words import any_of, content, squeeze, words

_IN_A_SCOPE = re.compile(r"^raw/scopes/[^/]+/[^/]+/")


@dataclass(frozen=True, slots=True)
class PageType:
    name: str
    folder: str
    half_life: int | None = None  # days
    policy: str = "supersede"
    words: tuple[str, ...] = ()
    sections: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Attribute:
    name: str
    one: bool
    kind: str = "text"
    names: tuple[str, ...] = ()
    cues: tuple[str, ...] = ()
    page_type: str = ""
    cue_types: tuple[tuple[str, str], ...] = ()


# Compared by identity, so that caches can be keyed by a schema.
@dataclass(frozen=True, eq=False)
class Schema:
    guidance: str
    types: tuple[PageType, ...]
    attributes: tuple[Attribute, ...]
    trust: Mapping[str, str]
    words: Mapping[str, tuple[str, ...]]

    def type(self, name: str) -> PageType:
        """The first type is the default."""
        wanted = name.strip().lower()
        return next((t for t in self.types if wanted in (t.name, t.folder)), self.types[0])

    def attribute(self, name: str) -> Attribute | None:
        return self._attributes.get(name_key(name)) if name else None

    def attribute_name(self, name: str) -> str:
        known = self.attribute(name)
        return known.name if known else squeeze(name.replace("_", " ")).lower()

    def trust_of(self, path: str) -> str:
        path = _IN_A_SCOPE.sub("raw/", path)
        folders = [folder for folder in self.trust if path.startswith(folder)]
        return self.trust[max(folders, key=len)] if folders else "normal"

    def pattern(self, word_list: str) -> re.Pattern[str]:
        return self._patterns[word_list]

    def says(self, word_list: str, text: str) -> bool:
        return self._patterns[word_list].search(text) is not None

    def key(self, name: str) -> str:
        """Equal for every spelling of one subject's name."""
        return self._key(name)

    @cached_property
    def _key(self) -> Callable[[str], str]:
        spellings = self._name_spellings
        return lru_cache(100_000)(lambda name: " ".join(spellings.get(word, word) for word in name_key(name).split()))

    def core(self, name: str) -> str:
        """The key without a word that only says what kind of thing it is: `atlas` for Project Atlas."""
        parts = self.key(name).split()
        if len(parts) > 1 and parts[-1] in self.type_words:
            return " ".join(parts[:-1])
        if len(parts) > 1 and parts[0] in self.type_words and parts[1][:2].isalpha() and len(parts[1]) > 1:
            return " ".join(parts[1:])
        return " ".join(parts)

    def stems(self, name: str) -> frozenset[str]:
        """What a text must have to mention the subject, by its full name or its short one."""
        core = self.core(name).split()
        return content(" ".join(word for word in words(name) if self.key(word) in core)) or content(name)

    @cached_property
    def type_words(self) -> dict[str, str]:
        return {name_key(word): t.name for t in self.types for word in t.words}

    @cached_property
    def spellings(self) -> dict[str, str]:
        return {"".join(tokens(word)): "".join(tokens(row[0])) for row in self._rows("spellings", "=") for word in row}

    @cached_property
    def opposites(self) -> dict[str, str]:
        """From the stem of the negative word of each pair to the stem of the positive one."""
        return {"".join(tokens(row[-1])): "".join(tokens(row[0])) for row in self._rows("opposites", "/")}

    @cached_property
    def light(self) -> frozenset[str]:
        """Stems that say that something changed or was settled, and not what."""
        return content(" ".join((*self.words["change"], *self.words["light"], *self.words["ending"])))

    def _rows(self, word_list: str, separator: str) -> list[list[str]]:
        return [[word.strip() for word in entry.split(separator)] for entry in self.words[word_list]]

    @cached_property
    def _name_spellings(self) -> dict[str, str]:
        return {name_key(word): name_key(row[0]) for row in self._rows("spellings", "=") for word in row}

    @cached_property
    def _attributes(self) -> dict[str, Attribute]:
        others = {name_key(name): a for a in self.attributes for name in a.names}
        return others | {name_key(a.name): a for a in self.attributes}

    @cached_property
    def _patterns(self) -> dict[str, re.Pattern[str]]:
        return {name: any_of(phrases) for name, phrases in self.words.items()}
