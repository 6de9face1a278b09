"""Words, stems and negation."""

import re
import unicodedata
from functools import lru_cache

from py_rust_stemmers import SnowballStemmer

DETERMINERS = frozenset("a an the its his her their our my your this that these those each every all any some".split())
PREPOSITIONS = frozenset(
    "of in on at to for from by with into onto as about over under after before since until during per via between "
    "through within across against".split()
)
AUXILIARIES = frozenset(
    "am is are was were be been being has have had having do does did will would shall can could may might must "
    "should".split()
)
PRONOUNS = frozenset(
    "i we you he she it they me us him them there here who whom whose which what when where why how".split()
)
ADVERBS = frozenset(
    "also still now currently already just only then very really too again yet currently today presently usually "
    "always recently officially actually finally however additionally therefore instead".split()
)
NEGATIONS = frozenset("not no never none neither nor cannot nothing nicht kein keine pas".split())
STOP = (
    DETERMINERS | PREPOSITIONS | AUXILIARIES | PRONOUNS | ADVERBS | NEGATIONS
    | frozenset("and or but so if because while than s t m re ve ll d longer more anymore".split())
)  # fmt: skip
IRREGULAR_PAST = dict(
    pair.split(":")
    for pair in "went:go gone:go sent:send wrote:write written:write made:make took:take taken:take gave:give "
    "given:give met:meet ran:run bought:buy sold:sell built:build paid:pay won:win lost:lose chose:choose "
    "chosen:choose found:find told:tell said:say saw:see seen:see got:get left:leave held:hold began:begin "
    "spoke:speak broke:break broken:break led:lead kept:keep grew:grow grown:grow rose:rise fell:fall spent:spend "
    "came:come became:become brought:bring taught:teach drew:draw flew:fly born:bear".split()
)
CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"

_WORD = re.compile(r"[^\W_]+(?:\+\+|#)?")
_NEGATION = re.compile(rf"\b(?:{'|'.join(sorted(NEGATIONS))})\b(?!\s+(?:only|just|later)\b|\.\s*\d)|n['’]t\b", re.I)
_ACCENT = re.compile("[\u0300-\u036f]")
_stemmer = SnowballStemmer("english")


def fold(text: str) -> str:
    """Lower case without accents."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text))).casefold()


def words(text: str) -> list[str]:
    return _WORD.findall(fold(text))


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    return str(_stemmer.stem_word(IRREGULAR_PAST.get(word, word)))


@lru_cache(maxsize=2_000)
def content(text: str) -> frozenset[str]:
    """The stems of the words that carry meaning."""
    text = re.sub(r"\w+n['’]t\b", "", text) if "'t" in text or "’t" in text else text
    return frozenset(map(stem, set(words(text)) - STOP))


def is_negated(text: str) -> bool:
    return _NEGATION.search(text) is not None


def is_past(word: str) -> bool:
    return word in IRREGULAR_PAST or (word.endswith("ed") and not word.endswith("eed")) or word == "agreed"


def squeeze(text: str) -> str:
    return " ".join(text.split())


def capitalised(text: str) -> str:
    """With a capital first letter, unless the first word has a spelling of its own, such as `iOS` or `api-redis`."""
    first = text.split(" ", 1)[0]
    return text[:1].upper() + text[1:] if first.isalpha() and first.islower() else text


def any_of(phrases: tuple[str, ...]) -> re.Pattern[str]:
    """Matches any of the phrases as whole words."""
    # Grouped by their first letter, so that few are tried at each word.
    rests: dict[str, list[str]] = {}
    for phrase in sorted(phrases, key=len, reverse=True):
        rests.setdefault(re.escape(phrase[:1].lower()), []).append(re.escape(phrase[1:]))
    choices = "|".join(f"{first}(?:{'|'.join(own)})" for first, own in rests.items())
    return re.compile(rf"(?<![\w-])(?:{choices})(?![\w-])" if phrases else r"(?!)", re.I)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def in_words(names: list[str]) -> str:
    """Such as "A, B and C"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
