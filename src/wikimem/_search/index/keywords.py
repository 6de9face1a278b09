"""BM25 over tantivy."""

import math
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

import tantivy

from wikimem._core.text.words import CJK, fold

_CJK_RUN = re.compile(f"[{CJK}]+")
_HEAP_BYTES = 50_000_000


@cache
def _analyzer() -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
    return builder.filter(tantivy.Filter.remove_long(200)).filter(tantivy.Filter.stemmer("english")).build()


# Signs that follow no word, a lone plus, and signs before a word. A pattern that opens with a sign is found faster.
_STRAY_SIGNS = re.compile(r"[+#](?:(?<![\w+].)[+#]*|(?<=\+)(?<!\+\+)(?!\+)|[+#]*(?=\w))")
_NOT_WORD = re.compile(r"[^\w+#]+|_+")
_SPACES = bytes(code if chr(code).isalnum() or chr(code) in "+#" else 32 for code in range(256))


def prepared(text: str) -> str:
    """Words apart, without case or accents. `C++` stays whole, and CJK, which has no spaces, goes in ones and twos."""
    text = fold(text)
    if not text.isascii():
        return _NOT_WORD.sub(" ", _STRAY_SIGNS.sub(" ", _CJK_RUN.sub(_ones_and_twos, text)))
    # A table is several times as fast as the pattern.
    text = _STRAY_SIGNS.sub(" ", text) if "+" in text or "#" in text else text
    return text.encode().translate(_SPACES).decode()


def _ones_and_twos(match: re.Match[str]) -> str:
    run = match[0]
    return f" {' '.join(run[i : i + n] for i in range(len(run)) for n in (1, 2) if i + n <= len(run))} "


def terms(text: str) -> list[str]:
    return _analyzer().analyze(prepared(text))


def rarity(having: int, total: int) -> float:
    """BM25's inverse document frequency."""
    return math.log(1 + (total - having + 0.5) / (having + 0.5))


class Keywords:
    def __init__(self, folder: Path) -> None:
        builder = tantivy.SchemaBuilder()
        builder.add_text_field("text", tokenizer_name="words")
        builder.add_text_field("file", tokenizer_name="raw", index_option="basic")
        builder.add_integer_field("id", fast=True)
        self._schema = builder.build()
        self.is_new = not (folder / "meta.json").exists()
        folder.mkdir(parents=True, exist_ok=True)
        try:
            self._index = tantivy.Index(self._schema, str(folder))
            self._index.searcher()
        except (ValueError, OSError):  # damaged, or written by another version
            shutil.rmtree(folder)
            folder.mkdir()
            self._index, self.is_new = tantivy.Index(self._schema, str(folder)), True
        self._index.register_tokenizer("words", _analyzer())
        self._index.config_reader("manual")
        self.reload()

    def reload(self) -> None:
        self._index.reload()
        self._searcher = self._index.searcher()

    def replace(self, files: Sequence[str] | None, rows: Iterable[tuple[str, int, str]]) -> None:
        """Drops what those files had, or everything, and adds rows of file, id and text. One writer at a time."""
        writer = self._index.writer(_HEAP_BYTES, 1)
        if files is None:
            writer.delete_all_documents()
        for file in files or ():
            writer.delete_documents_by_term("file", file)
        for file, id, text in rows:
            document = tantivy.Document()
            document.add_text("text", prepared(text))
            document.add_text("file", file)
            document.add_integer("id", id)
            writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()

    def counts(self, term: str) -> tuple[int, int]:
        """How many texts have the term, and how many there are."""
        having = self._searcher.doc_freq("text", term)
        return having, max(self._searcher.num_docs, having)

    def completions(self, start: str) -> list[tuple[str, int]]:
        """The commonest term that begins so, if there is one, with how many texts have it."""
        return self._searcher.terms_with_prefix("text", start, limit=1)

    def _query(self, words: tuple[str, ...], weight: float = 1.0) -> tantivy.Query:
        """Built from terms, since tantivy's parser refuses or misreads ordinary text."""
        if len(words) == 1:
            query = tantivy.Query.term_query(self._schema, "text", words[0], "freq")
        else:
            query = tantivy.Query.phrase_query(self._schema, "text", list(words))
        return tantivy.Query.boost_query(query, weight)

    def _run(self, parts: list[tuple[tantivy.Occur, tantivy.Query]], limit: int) -> dict[int, float]:
        hits = self._searcher.search(tantivy.Query.boolean_query(parts), max(1, limit), count=False).hits
        ids = self._searcher.fast_field_values("id", [address for _, address in hits])
        return {int(id): score for id, (score, _) in zip(ids, hits, strict=True) if id is not None}

    def search(
        self, weights: Mapping[str, float], phrases: Mapping[tuple[str, ...], float], limit: int
    ) -> dict[int, float]:
        wanted = {(term,): weight for term, weight in weights.items()} | dict(phrases)
        return self._run([(tantivy.Occur.Should, self._query(*part)) for part in wanted.items() if part[1]], limit)

    def naming(self, names: Sequence[tuple[str, ...]], weights: Mapping[str, float], limit: int) -> dict[int, float]:
        named = tantivy.Query.disjunction_max_query([self._query(name, len(name) ** -0.5) for name in names], 0.2)
        rest = [(tantivy.Occur.Should, self._query((term,), weight)) for term, weight in weights.items()]
        return self._run([(tantivy.Occur.Must, named), *rest], limit)
