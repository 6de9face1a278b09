"""Finding the schema's attributes in a sentence, by their names and their cue phrases."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from wikimem._core.schema import Attribute, Schema
from wikimem._core.text.dates import without_dates
from wikimem._core.text.words import ADVERBS, AUXILIARIES, DETERMINERS, STOP, any_of, is_past, stem
from wikimem._stages.builtin.clauses import clauses, leading_phrase
from wikimem._stages.builtin.slots import old_value, read_value, value_at

_ARTICLE = r"(?:(?:the|its|our|their|his|her|a|an|new|current) )*"
_BECOMES = re.compile(
    r"(?P<value>.+?) (?:(?:is|are|was|remains|becomes|became|will be|will become|has become|has been)\b"
    r"(?: (?:now|still|also|not|no longer|named|appointed|elected|made))*(?: as)?"
    r"|(?:ha[sve]+ |will )?(?:now )?[a-z]+ (?:\S+ ){0,4}?as) "
    rf"{_ARTICLE}(?P<owner>(?:[\w'’-]+ ){{0,3}})"
)
_APPOINTS = re.compile(
    rf"(?P<about>.*?) ?(?:has |have )?\b(?:appointed|named|hired|elected|made) (?P<value>.+?) (?:as )?{_ARTICLE}"
)
_HAS = re.compile(rf"(?P<about>.+?) (?:now |still )?(?:has|have|with) {_ARTICLE}(?P<rest>.*)")
_TAIL_QUALIFIER = re.compile(r"\b(?:for|in|on|during) (?:the )?((?:Q[1-4] )?(?:19|20)\d\d\b|[a-z-]+(?: [a-z-]+)?)")
_SPEAKS = re.compile(r"(?:\b(?:I|[Ww]e|[Tt]hey|do|not|longer|both)|n['’]t) (?:\w+ly |also |still |now |just )?$")
_LONGEST = 400


class Fact(NamedTuple):
    attribute: str
    value: str
    about: str = ""  # the phrase that names the subject, if there is one
    qualifier: str = ""
    was: str = ""
    guess: str = ""
    clause: str = ""
    page_type: str = ""  # of the subject


@lru_cache(maxsize=8)
def _patterns(schema: Schema) -> tuple[re.Pattern[str], dict[str, list[tuple[Attribute, str, re.Pattern[str]]]]]:
    """One pattern for every attribute's name, and the cues by the stem of their first word."""
    names = any_of(tuple(name for a in schema.attributes for name in (a.name, *a.names) if a.one or name != a.name))
    cues: dict[str, list[tuple[Attribute, str, re.Pattern[str]]]] = {}
    for attribute in schema.attributes:
        for cue in attribute.cues:
            parts = [part for part in cue.removesuffix("?").split() if part != "X"]
            forms = [_forms(part) if part != "..." else r"(?P<gap>(?:\S+ ){0,4}?\S+)" for part in parts]
            between = r" (?:(?:now|still|back) |from (?:\S+ ){1,4}?(?=to ))?"
            cues.setdefault(stem(parts[0].lower()), []).append(
                (attribute, cue, re.compile(rf"(?<![\w-]){between.join(forms)}(?![\w-])"))
            )
    return names, cues


def _forms(word: str) -> str:
    """`lives` also matches `live` and `living`, but not `lived`, which is no longer so."""
    if not word.endswith("s") or word in STOP:
        return re.escape(word)
    base = word[:-2] if word.endswith(("ches", "oes")) else word[:-1]
    return f"(?:{'|'.join(map(re.escape, (word, base, base.removesuffix('e') + 'ing', base + base[-1] + 'ing')))})"


def facts_in(sentence: str, schema: Schema) -> list[Fact]:
    found: list[Fact] = []
    for clause in clauses(sentence) if len(sentence) <= _LONGEST else ():
        for fact in _firmest(_candidates(clause, schema)):
            if not any(
                fact.value in other.value or other.value in fact.value for other in found if other.clause == clause
            ):
                found.append(fact._replace(was=_replaced_value(fact, clause, sentence, schema), clause=clause))
    return found


def _candidates(clause: str, schema: Schema) -> list[Fact]:
    """Every fact that an attribute's name or one of its cues finds in the clause."""
    names, cues = _patterns(schema)
    stems = dict.fromkeys(stem(word) for word in re.findall(r"[^\W\d]+", clause.lower()))
    named = [fact for match in names.finditer(clause) if (fact := _by_name(clause, match, schema))]
    return named + [fact for word in stems for cue in cues.get(word, ()) for fact in _by_cue(clause, *cue, schema)]


def _firmest(candidates: list[Fact]) -> list[Fact]:
    """The facts that are no guess, or else the first guess, with every attribute that its value may belong to."""
    firm = [fact for fact in candidates if not fact.guess]
    if firm or not candidates:
        return firm
    alike = dict.fromkeys(fact.attribute for fact in candidates if fact.value == candidates[0].value)
    return [candidates[0]._replace(attribute=", ".join(alike))]


def _replaced_value(fact: Fact, clause: str, sentence: str, schema: Schema) -> str:
    kind = known.kind if (known := schema.attribute(fact.attribute)) else "name"
    was = (
        fact.was or old_value(clause.replace(fact.value, "", 1), kind) or old_value(sentence.partition(clause)[2], kind)
    )
    return was if was != fact.value else ""


def _subject_before(text: str) -> str:
    """The words before a verb, without its auxiliaries and without a first statement such as "X is a tool that"."""
    parts = text.split()
    while parts and (
        parts[-1] in AUXILIARIES | ADVERBS | {"not", "no", "longer", "to", "a", "new"} or parts[-1].endswith("n't")
    ):
        parts.pop()
    phrase = " ".join(parts).rstrip(",")
    return (leading_phrase(phrase + " it")[0] or leading_phrase(phrase + " is")[0]) if phrase else ""


def _qualifier(tail: str, schema: Schema) -> str:
    found = []
    for match in _TAIL_QUALIFIER.finditer(
        tail if re.search(r"\b(?:in|for) (?:Q\d )?\d{4}", tail) else without_dates(tail)
    ):
        first = match[1].split()[0]
        listed = schema.pattern("qualifiers").search(match[1])
        if (
            listed
            or first[-1].isdigit()
            or (match.start() <= 1 and match.group().startswith("for") and first not in STOP)
        ):
            found.append(listed.group() if listed else match[1])
    return " ".join(found)


def _by_cue(clause: str, attribute: Attribute, cue: str, pattern: re.Pattern[str], schema: Schema) -> Iterator[Fact]:
    match = pattern.search(clause)
    if not match:
        return
    before, after = clause[: match.start()], clause[match.end() :].strip()
    if attribute.kind == "choice":
        yield from _cue_as_value(attribute, match.group(), before, after)
    elif cue.startswith("X"):
        yield from _value_then_cue(attribute, cue, before, after, schema)
    elif _is_used_as_verb(attribute, cue, match.group(), before):
        yield from _cue_then_value(attribute, cue, match, before, after, schema)


def _guess_of(cue: str) -> str:
    return "cue" if cue.endswith("?") else ""


def _cue_as_value(attribute: Attribute, said: str, before: str, after: str) -> Iterator[Fact]:
    """As in "Atlas is paused"."""
    subject = _subject_before(before)
    if not subject or not re.search(r"\b(?:is|are|was|been|remains)\b", before):
        return
    if without_dates(after).strip(" ,").removeprefix("on").removeprefix("again"):
        return
    if all(word in STOP for word in before[len(subject) :].replace("remains", "").split()):
        yield Fact(attribute.name, said, subject)


def _value_then_cue(attribute: Attribute, cue: str, before: str, after: str, schema: Schema) -> Iterator[Fact]:
    """As in "Kim leads Atlas"."""
    value = _subject_before(before)
    plain_verb = all(word in STOP for word in before[len(value) :].split())
    if not (value and plain_verb and _is_whole_value(value, attribute.kind)):
        return
    about = re.split(r" (?:from|since|as of|now|until|instead|with|in|on|for)\b|,", f" {after}")[0].strip()
    if about.startswith(("to ", "as ")):
        return
    if cue == "X joined" and not set(about.lower().split()) & schema.type_words.keys():
        return
    yield Fact(attribute.name, value.replace("The ", "the ", 1), about, _qualifier(after, schema), guess=_guess_of(cue))


def _is_whole_value(phrase: str, kind: str) -> bool:
    uncapitalised = f"t{phrase[1:]}" if phrase.startswith("The ") else phrase
    return value_at(uncapitalised, kind).lower() == phrase.lower()


def _is_used_as_verb(attribute: Attribute, cue: str, said: str, before: str) -> bool:
    # "The launch" is a noun, and "due to" gives a reason.
    noun = before.split()[-1:] and before.split()[-1].lower() in DETERMINERS and not cue.startswith("job")
    # In "companies like Delta" it is no verb. Any text would pass for a value, so the subject has to show it.
    bare = attribute.kind == "text" and f"{said}s" == cue.split()[0] and not _SPEAKS.search(before)
    return not noun and not bare


def _cue_then_value(
    attribute: Attribute, cue: str, match: re.Match[str], before: str, after: str, schema: Schema
) -> Iterator[Fact]:
    """As in "Kim lives in Oslo"."""
    subject = _subject_before(before)
    value, was, tail = read_value(after, attribute.kind, schema)
    # In "We moved the archive to X" it is the archive that moves.
    if "..." in cue and is_past(cue.split()[0]) and not match["gap"].startswith("from "):
        subject = match["gap"].removesuffix(" over")
    if value and (subject or not before.strip()):
        page_type = dict(attribute.cue_types).get(cue, "")
        for one in _each(value, tail, attribute):
            yield Fact(attribute.name, one, subject, _qualifier(tail, schema), was, _guess_of(cue), page_type=page_type)


def _each(value: str, tail: str, attribute: Attribute) -> list[str]:
    """The values of a list such as "Linux, macOS and Windows", where the attribute has many."""
    if attribute.one:
        more = re.match(r",? and (.+)", tail)
        second = value_at(more[1], "name") if more and attribute.kind == "name" else ""
        return [f"{value} and {second}" if second else value]
    parts = re.split(r",? and |, ", value + tail)
    values = [value_at(part, attribute.kind) for part in parts]
    whole = next((i for i, (part, one) in enumerate(zip(parts, values, strict=True)) if part != one), len(parts))
    return [one for one in values[: whole + 1] if one]


def _by_name(clause: str, match: re.Match[str], schema: Schema) -> Fact | None:
    attribute = schema.attribute(match.group())
    if attribute is None:
        return None
    before, after = clause[: match.start()], clause[match.end() :]
    owner = re.match(r" (?:of|for|at|on) (.+?)(?= (?:from|since|as of|now|instead|replacing|succeeding)\b|,|$)", after)
    if owner or not after.strip() or re.match(r",| (?:from|since|as of|now)\b", after):
        # "Kim is the CFO of Delta", "Delta appointed Kim as its CFO"
        if (said := _APPOINTS.fullmatch(before)) and value_at(said["value"], attribute.kind) == said["value"]:
            return Fact(attribute.name, said["value"], owner[1] if owner else said["about"])
        said = _BECOMES.fullmatch(before)
        if said and attribute.kind != "text":
            value = said["value"] if attribute.kind == "name" else said["value"].rpartition(" ")[2]
            if value_at(value, attribute.kind) == value and not set(said["owner"].split()) & STOP:
                about = f"{said['owner']}{owner[1] if owner else ''}".strip()
                return Fact(attribute.name, value, about or said["value"].removesuffix(value).strip())
    return _name_then_value(attribute, before, after, schema)


def _name_then_value(attribute: Attribute, before: str, after: str, schema: Schema) -> Fact | None:
    """As in "The budget of Atlas is 5", "We cut the Atlas budget to 5" and "Atlas has a budget of 5"."""
    modifiers = _modifiers(before, schema)
    lead_in = before.removesuffix(f"{modifiers} ").lower().split()
    parts = after.replace(": ", " : ", after.startswith(":")).split()
    for at in _link_positions(attribute, lead_in, parts, schema):
        value, was, tail = read_value(" ".join(parts[at:]), attribute.kind, schema)
        if value:
            has = _HAS.fullmatch(before)
            owner = " ".join(parts[1:at]) or (_subject_before(has["about"]) if has else "")
            return Fact(
                attribute.name,
                _each(value, tail, replace(attribute, one=True))[0],
                f"{modifiers} {owner}".strip(),
                _qualifier(tail, schema),
                was,
            )
        if _is_linking_verb(parts[at], schema):
            break
    return None


def _link_positions(attribute: Attribute, lead_in: list[str], parts: list[str], schema: Schema) -> Iterator[int]:
    """The places in `parts`, the words after an attribute's name, of those that may lead to its value."""
    takes_verb, acted_on = _role_of_name(lead_in, schema)
    for at, link in enumerate(parts[:10]):
        if at and parts[0] not in ("of", "for", "on"):
            break
        if at == 1:
            continue
        if (
            (takes_verb and _is_linking_verb(link, schema))
            or (acted_on and link in ("to", "from", "at", "for"))
            or (not at and _is_measure(attribute, lead_in, link))
        ):
            yield at


def _role_of_name(lead_in: list[str], schema: Schema) -> tuple[bool, bool]:
    """Whether the name after these words can take a verb ("The budget is"), and is acted on ("We cut the budget")."""
    opens = all(word in DETERMINERS or stem(word) in schema.light for word in lead_in)
    acted_on = not opens and any(stem(word) in schema.light for word in lead_in)
    return opens or "that" in lead_in, acted_on


def _is_linking_verb(word: str, schema: Schema) -> bool:
    return word in AUXILIARIES or word in ADVERBS or word == ":" or (word.islower() and stem(word) in schema.light)


def _is_measure(attribute: Attribute, lead_in: list[str], link: str) -> bool:
    """As in "a budget of 5"."""
    return link == "of" and attribute.kind in ("amount", "date") and bool({"a", "an"} & set(lead_in[-2:]))


def _modifiers(before: str, schema: Schema) -> str:
    """The words that stand directly before an attribute's name and say whose it is, or which."""
    kept: list[str] = []
    for word in reversed(before.split()):
        verb = word.islower() and word not in ("new", "current") and (is_past(word) or stem(word) in schema.light)
        if word.lower() in STOP - {"my", "his", "her", "its"} or verb or word.endswith((",", ":")) or len(kept) == 4:
            break
        kept.insert(0, word)
    return " ".join(kept)
