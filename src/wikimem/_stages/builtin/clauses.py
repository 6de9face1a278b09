"""The little grammar that can be had without a parser: clauses, their subjects and their tense."""

import re
from functools import lru_cache

from wikimem._core.text.words import ADVERBS, AUXILIARIES, DETERMINERS, PREPOSITIONS, PRONOUNS, STOP, is_past

_REASON = re.compile(
    r",? (?:because|due to|owing to|so that|in order to|thanks to)\b.*|, (?:as|since) (?:the|we|it)\b.*"
)
_ASIDE = re.compile(r", (?:which|who|where|but|although|though|while|so)\b.*")
_OPENER = re.compile(
    r"(?:(?:From now on|Going forward|However|Also|Additionally|Currently|Today|Now|Yesterday|Update:|Note:),? "
    r"|(?:After|Since|As of|As from|From|Following|Starting|Effective|On|In|At|Last|This|For|As|With)\b"
    r"[^,]{1,60}?(?:, \d{4})?, "
    r"|(?:After|Since|Following) the [a-z-]+ (?=[A-Z]|the |we ))"
)
_JOINT = re.compile(r"; |,? (?:and|but) (?=\S)")
_PHRASE_WORDS = 7
_BEFORE_A_NOUN = DETERMINERS | PREPOSITIONS


def first_word(phrase: str) -> str:
    """In lower case, and without an ending such as 's."""
    return phrase.partition(" ")[0].partition("'")[0].partition("’")[0].lower()


def reason(sentence: str) -> str:
    found = _REASON.search(sentence)
    return found.group().strip(", .") if found else ""


@lru_cache(maxsize=5_000)  # each rule starts from it
def main_clause(sentence: str) -> str:
    """Without its opening phrase, its reason and its full stop."""
    opener = _OPENER.match(sentence)
    if opener and not any(word in AUXILIARIES for word in opener.group().split()):
        sentence = sentence[opener.end() :]
    return _REASON.sub("", sentence).rstrip(".!。 ")


def _is_verb(word: str, following: str) -> bool:
    """Whether a word that follows a noun is the verb of the clause."""
    if word in AUXILIARIES or word in ("no", "not", "never", "cannot") or word in ADVERBS or word.endswith("n't"):
        return True
    if not word.isalpha() or not word.islower() or word in STOP:
        return False
    if following in AUXILIARIES:
        return False
    return is_past(word) or (word.endswith("s") and not word.endswith(("ss", "us", "is")) and following != "of")


@lru_cache(maxsize=100)
def leading_phrase(clause: str) -> tuple[str, str]:
    """The noun phrase that a clause starts with, and the rest. The phrase is "" if no verb is found after it."""
    parts = clause.split(" ", _PHRASE_WORDS + 2)
    if first_word(clause) in PRONOUNS or (parts[0] in ("This", "That") and len(parts) > 1):
        if parts[0] not in ("This", "That") or _is_verb(parts[1], ""):
            return parts[0], " ".join(parts[1:])
    for i in range(1, min(len(parts), _PHRASE_WORDS + 1)):
        previous = parts[i - 1].lower()
        after_noun = previous not in _BEFORE_A_NOUN and not previous.endswith(("'s", "’s"))
        if after_noun and _is_verb(parts[i].rstrip(",."), parts[i + 1] if i + 1 < len(parts) else ""):
            return " ".join(parts[:i]).rstrip(","), " ".join(parts[i:])
    return "", clause


def clauses(sentence: str) -> list[str]:
    """The statements that a sentence joins. One that has no subject of its own gets that of the one before."""
    text = _ASIDE.sub("", main_clause(sentence))
    found: list[str] = []
    start = 0
    for joint in _JOINT.finditer(text):
        rest = text[joint.end() :].split(" ", 2)
        shares_subject = _is_verb(rest[0], "") and len(rest) > 1
        if leading_phrase(text[start : joint.start()])[0] or found:
            if shares_subject or joint.group() == "; " or leading_phrase(text[joint.end() :])[0]:
                found.append(text[start : joint.start()])
                start = joint.end()
    found.append(text[start:])
    for i in range(1, len(found)):
        if _is_verb(found[i].split(" ", 1)[0], ""):
            found[i] = f"{leading_phrase(found[i - 1])[0]} {found[i]}".strip()
    return found


def is_in_the_past(clause: str) -> bool:
    phrase, rest = leading_phrase(clause)
    verbs = [word.strip(",.") for word in rest.split()[:4] if word not in ADVERBS and word != "not"]
    if not phrase or not verbs:
        return False
    if verbs[0] in ("has", "have") or re.search(r"['’]ve$", phrase):
        return len(verbs) > 1 and verbs[1] != "been" and is_past(verbs[1])
    return verbs[0] in ("was", "were", "had", "did", "didn't") or is_past(verbs[0])
