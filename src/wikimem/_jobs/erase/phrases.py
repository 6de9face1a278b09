"""Finding a text's sentences in any file, however they are wrapped, escaped or marked up there."""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from wikimem._core.errors import InvalidFile
from wikimem._sources import decode_source, read_document
from wikimem._sources.outline import citable

_JSON_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]")
_MARKUP = re.compile(r"\]\([^()\s]*\)|\[\^\w+\]|</?(?:a|b|i|em|strong|mark|del|span|code)\b[^<>]*>")
_WORD = re.compile(r"[^\W_]+")
# Anyone might have written something shorter. In a script without spaces, this many characters count as a word.
_TELLING_WORDS, _TELLING_LETTERS, _DENSE_WORD = 3, 12, 2


def text_in(data: bytes) -> str:
    """Empty for a binary file."""
    try:
        return decode_source(data, "")
    except InvalidFile:
        return ""


def plain(text: str) -> str:
    """Its words alone, in lower case."""
    text = _JSON_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", text)
    return " ".join(_WORD.findall(unicodedata.normalize("NFC", html.unescape(_MARKUP.sub("", text))).casefold()))


def is_telling(phrase: str) -> bool:
    words = [word for word in phrase.split() if word.isalpha()]
    dense = sum(unicodedata.east_asian_width(letter) == "W" for letter in phrase) // _DENSE_WORD
    return dense >= _TELLING_WORDS or (len(words) >= _TELLING_WORDS and len(phrase) >= _TELLING_LETTERS)


def sentences_of(text: str) -> set[str]:
    """The telling ones, each as `plain` gives it."""
    try:
        statements = citable(read_document(text, "text.md"))
    except InvalidFile:
        return set(filter(is_telling, map(plain, text.split("\n"))))
    return set(filter(is_telling, (plain(statement.quote) for statement in statements)))


class Phrases:
    def __init__(self, phrases: Iterable[str]) -> None:
        """Each is as `plain` gives it."""
        self._by_longest_word: dict[str, list[str]] = defaultdict(list)
        for phrase in filter(None, phrases):
            self._by_longest_word[max(phrase.split(), key=len)].append(phrase)

    def found_in(self, text: str) -> set[str]:
        words = f" {plain(text)} " if self._by_longest_word else ""
        likely = self._by_longest_word.keys() & set(words.split())
        return {phrase for word in likely for phrase in self._by_longest_word[word] if f" {phrase} " in words}

    def taken_out(self, text: str) -> str:
        for phrase in sorted(self.found_in(text), key=len, reverse=True):
            text = re.sub(r"(?i)(?<![^\W_])" + r"[\W_]+".join(map(re.escape, phrase.split())), "[erased]", text)
        return text
