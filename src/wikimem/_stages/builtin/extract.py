"""From a document, and what a model proposed about it, to evidence that only lacks its source and its date."""

import re
from dataclasses import dataclass, replace

from wikimem._core.schema import Attribute, Schema
from wikimem._core.text.words import content, squeeze
from wikimem._core.values import Evidence, label_of
from wikimem._sources import Document, Statement
from wikimem._stages.builtin.clauses import leading_phrase, main_clause
from wikimem._stages.builtin.compare import ACTION
from wikimem._stages.builtin.cues import Fact, facts_in
from wikimem._stages.builtin.episodes import Episodes
from wikimem._stages.builtin.ground import Proposals
from wikimem._stages.builtin.records import Identity, identify
from wikimem._stages.builtin.salience import is_compiled, is_statement, salient
from wikimem._stages.builtin.slots import old_value, read_value
from wikimem._stages.builtin.subjects import Subjects
from wikimem._stages.builtin.wording import worded
from wikimem._stages.protocols import Found, Reading, SourceText
from wikimem._store.pages.bullets import is_deciding

# Up to this many statements, a document's claims need no headings to be found.
_SHORT = 10
# The rows of a table that become claims. The rest stay searchable.
_ROWS = 2000
_CONCEPTS, _EXCERPTS = 6, 3
_LEANS_ON_CONTEXT = re.compile(
    r"^(?:This|These|That|It|They|However|Option|For instance|For example|e\.?g)\b|\b(?:former|latter|above)\b|:$"
)


@dataclass(frozen=True, slots=True)
class BuiltinReader:
    """`proposals` are what an agent has submitted for the source's sentences."""

    schema: Schema
    proposals: Proposals | None = None

    def read(self, source: SourceText) -> Reading:
        identity = replace(identify(source.document, source.name), record=source.record)
        return _extract(source.document, identity, self.schema, source, self.proposals)


def is_structured(document: Document) -> bool:
    """Whether its structure gives its claims: a dictated note, another memory's export, or rows of data."""
    rows = sum(bool(s.setting.about and s.fields and not s.setting.page) for s in document.statements)
    return document.header.get("kind") == "memories" or _is_dictated(document) or rows > len(document.statements) / 2


def stated_attribute(sentence: str, schema: Schema) -> tuple[str, str] | None:
    """The one-valued attribute and its value that the schema's names and cues find in a sentence."""
    facts = (fact for fact in facts_in(sentence, schema) if not fact.guess and not fact.qualifier)
    return next(((f.attribute, f.value) for f in facts if (known := schema.attribute(f.attribute)) and known.one), None)


def _is_dictated(document: Document) -> bool:
    return all(document.header.get(key) for key in ("subject", "attribute", "value")) and bool(document.statements)


def _extract(
    document: Document, identity: Identity, schema: Schema, source: SourceText, proposals: Proposals | None
) -> Reading:
    header = document.header
    if _is_dictated(document):
        return _dictated(document, schema)
    extraction = _Extractor(document, identity, schema, source, proposals).run()
    if header.get("subject") and header.get("corrects"):
        return Reading([Found(header["subject"], f.evidence) for f in extraction.found], header["subject"])
    return extraction


def _dictated(document: Document, schema: Schema) -> Reading:
    """A note whose frontmatter gives its claim, as `remember` writes it."""
    subject, name, value = (squeeze(document.header[key]) for key in ("subject", "attribute", "value"))
    statements, attribute = document.statements, schema.attribute_name(name)
    statement = next((s for s in statements if content(value) <= content(s.text)), statements[0])
    cued = next(
        (f for f in facts_in(statement.text, schema) if f.attribute == attribute and content(f.value) & content(value)),
        None,
    )
    was = cued.was if cued else old_value(statement.text.replace(value, "", 1))
    e = worded(statement, Fact(attribute, value, was=was, clause=cued.clause if cued else ""), "", schema, record=False)
    # The caller has said what holds, so a past tense is no event, and a "not" elsewhere in the sentence no denial.
    negated = e.negated and cued is not None
    kind = "maybe" if e.kind == "maybe" else "state"
    text = e.text if negated or kind == "maybe" else f"{label_of(attribute)} {value}"
    return Reading(
        [Found(subject, e._replace(attribute=attribute, value=value, kind=kind, negated=negated, text=text))], subject
    )


def _asserts_a_fact(statement: Statement, facts: list[Fact]) -> bool:
    """Whether one of its facts is no guess, and it neither asks a question nor speaks of the listener."""
    return (
        any(not fact.guess for fact in facts)
        and not statement.text.endswith("?")
        and not (statement.speaker and re.search(r"(?i)\byour?\b", statement.text))
    )


def _with_proposed(stated: list[Fact], proposed: list[Fact]) -> list[Fact]:
    """The stated facts, then the proposed ones with other values. Only the first of all may be a guess."""
    added = [
        p for p in proposed if not any(content(p.value) & content(f.value) for f in stated) and not (p.guess and stated)
    ]
    return [fact for i, fact in enumerate(stated + added) if not (i and fact.guess)]


class _Extractor:
    def __init__(
        self, document: Document, identity: Identity, schema: Schema, source: SourceText, proposals: Proposals | None
    ) -> None:
        self.document, self.record, self.schema, self.proposals = document, identity.record, schema, proposals
        self.identity = identity
        self.types: dict[str, str] = {}
        self.subjects = Subjects(document, schema, source, identity.record)
        self.episodes = Episodes(document, schema, source) if document.is_transcript else None
        self.long = len(document.statements) > _SHORT

    def run(self) -> Reading:
        whole = self.document.header.get("kind") == "memories"
        found = self._of_statements(whole)
        types = self._subject_types()
        documents = self._document_types(whole)
        if self.record:
            found = [*self._header(), *found, *self._excerpts(found)]
            documents[self.record] = "decision"
        return Reading(found, self.record or self.subjects.main, types | documents, tuple(documents))

    def _of_statements(self, whole: bool) -> list[Found]:
        """Another memory's export is taken `whole`: each of its statements is wanted, however many there are."""
        statements = self.document.statements
        chosen = salient(statements, self.document.title, cautious=self.proposals is not None and not self.record)
        found: list[Found] = []
        rows = 0
        for i, statement in enumerate(statements):
            rows += bool(statement.setting.about and statement.opens)
            if (rows > _ROWS and not whole) or not is_compiled(statement):
                continue
            self.subjects.enter(statement)
            proposed = self.proposals.facts.get(i, []) if self.proposals else []
            wanted = i in chosen or (bool(proposed) and is_statement(statement))
            found += self._of_statement(statement, proposed, wanted, whole)
        return found

    def _of_statement(self, statement: Statement, proposed: list[Fact], wanted: bool, whole: bool) -> list[Found]:
        if self.record:
            return self._of_record(statement, wanted) if statement.start_line >= self.document.body_start else []
        if self.episodes and statement.speaker:
            return self._of_turn(statement, proposed, self.episodes)
        return self._of_note(statement, proposed, wanted or whole)

    def _subject_types(self) -> dict[str, str]:
        types = (self.proposals.subjects if self.proposals else {}) | self.types
        speakers = {self.subjects.speaker(s) for s in self.document.statements}
        return types | dict.fromkeys(self.subjects.people | speakers, "person")

    def _document_types(self, whole: bool) -> dict[str, str]:
        """The subjects that are documents themselves, episodes and exported memories, with their page types."""
        documents = dict.fromkeys(self.episodes.titles if self.episodes else (), "episode")
        for statement in (s for s in self.document.statements if whole and s.setting.about):
            name = self.subjects.of("", statement, firm=True)[0]
            documents[name] = documents.get(name) or statement.setting.type
        return documents

    def _of_turn(self, statement: Statement, proposed: list[Fact], episodes: Episodes) -> list[Found]:
        """What the assistant said goes to the episode at most, under its name, and is never a fact about anything."""
        told = episodes.of(statement)
        if statement.speaker == "Assistant":
            return told
        lasting = is_statement(statement) or episodes.is_instruction(statement)
        return told + self._of_note(statement, proposed, lasting and all(f.evidence.topic == "" for f in told))

    def _of_record(self, statement: Statement, wanted: bool) -> list[Found]:
        """A record keeps its sentences whole and in order: its reasoning is the point."""
        if statement.section.lower() == "status" and statement.text.startswith(self.identity.standing):
            e = worded(statement, None, "", self.schema, record=True)
            value = statement.text.rstrip(".")
            return [
                Found(
                    self.record,
                    e._replace(
                        attribute="status",
                        value=value,
                        text=f"Status: {value}",
                        kind="state",
                        alias=self.identity.alias,
                    ),
                )
            ]
        e = worded(statement, None, "", self.schema, record=True)
        return [Found(self.record, e._replace(topic=statement.section), wanted)]

    def _header(self) -> list[Found]:
        blocks = self.document.blocks
        body = next((block for block in blocks if block.start >= self.document.body_start), blocks[-1])
        for number, line in enumerate(self.document.lines[: body.start - 1], 1):
            if line.lower().startswith("status:"):
                e = Evidence(
                    start_line=number,
                    end_line=number,
                    quote=squeeze(line),
                    attribute="status",
                    value=self.identity.standing,
                )
                return [Found(self.record, e._replace(text=f"Status: {e.value}", alias=self.identity.alias))]
        return []

    def _concepts(self) -> list[str]:
        """The things that a record discusses: those in its title, those that the model lists, and frequent names."""
        schema, counts = self.schema, self.subjects.names
        title = self.record.partition(": ")[2] or self.record
        in_title = [name for name in counts if content(name) <= content(title)]
        listed = self.proposals.subjects if self.proposals else ()
        proposed = [name for name in listed if schema.key(name) != schema.key(title) or name in counts]
        frequent = [name for name, count in counts.most_common() if count >= 2]
        concepts: dict[str, str] = {}
        for name in (*in_title, *proposed, *frequent):
            vague = schema.pattern("qualifiers").fullmatch(name) or schema.key(name) in schema.type_words
            if len(name) > 2 and not vague and not re.search(r"^(?:ADR|PEP|RFC)s?\b| \d", name):
                concepts.setdefault(schema.key(name), name)
        return list(concepts.values())[:_CONCEPTS]

    def _excerpts(self, own: list[Found]) -> list[Found]:
        """What the record says about each of those things, for their pages."""
        said = [f.evidence for f in own if f.wanted and not f.evidence.attribute]
        standalone = [e for e in said if not _LEANS_ON_CONTEXT.search(e.text)]
        excerpts = []
        for name in self._concepts():
            spelled = re.escape(name.removesuffix("s"))
            mention = re.compile(rf"(?<![\w./-]){spelled}s?(?![\w-])", re.I if len(name) > 4 else 0)
            ranks = {
                e: (not is_deciding(e), e.kind == "maybe", not mention.search(leading_phrase(main_clause(e.text))[0]))
                for e in standalone
                if mention.search(e.text)
            }
            best = sorted(ranks, key=ranks.__getitem__)[:_EXCERPTS]
            excerpts += [Found(name, e._replace(topic=self.record)) for e in ranks if e in best]
        return excerpts

    def _of_note(self, statement: Statement, proposed: list[Fact], wanted: bool) -> list[Found]:
        if action := self._action(statement):
            return [action]
        stated = self._stated_facts(statement)
        wanted = wanted or _asserts_a_fact(statement, stated)
        facts = _with_proposed(stated, proposed)
        opening = leading_phrase(main_clause(statement.text))[0]
        if not facts:
            return [self._of_sentence(statement, opening, wanted)]
        return [self._of_fact(statement, fact, opening, wanted, alone=len(facts) == 1) for fact in facts]

    def _stated_facts(self, statement: Statement) -> list[Fact]:
        facts = self._fields(statement) or facts_in(statement.text, self.schema)
        if not facts and statement.setting.about:  # "Works at Acme" leaves out its subject
            return facts_in(statement.text[:1].lower() + statement.text[1:], self.schema)
        return facts

    def _of_sentence(self, statement: Statement, opening: str, wanted: bool) -> Found:
        """A statement that gives no attribute is kept as it is worded."""
        subject, _, written = self.subjects.of(opening, statement, firm=False)
        e = worded(statement, None, "", self.schema, record=False)
        topic = self._topic(statement, subject)
        return Found(subject, e._replace(topic=topic, alias=self._alias(written, subject)), wanted)

    def _of_fact(self, statement: Statement, fact: Fact, opening: str, wanted: bool, *, alone: bool) -> Found:
        firm = fact.guess != "model"
        phrase = fact.about if firm else self._phrase_of_guess(fact, opening)
        known = self.schema.attribute(fact.attribute)
        if known:
            self._note_people(fact, known, phrase, firm)
        subject, qualifier, written = self.subjects.of(phrase, statement, firm=firm, attribute=fact.attribute)
        if fact.page_type and not qualifier:
            self.types[subject] = fact.page_type
        e = worded(statement, fact, f"{qualifier} {fact.qualifier}".strip(), self.schema, record=False, alone=alone)
        topic = "" if firm and known else self._topic(statement, subject)
        return Found(subject, e._replace(topic=topic, alias=self._alias(written, subject)), wanted)

    def _phrase_of_guess(self, fact: Fact, opening: str) -> str:
        """The subject that a model guessed counts only if neither the title nor the sentence's opening gives it."""
        if self.subjects.title or (opening and content(fact.about) & content(opening)):
            return opening
        return fact.about

    def _note_people(self, fact: Fact, known: Attribute, phrase: str, firm: bool) -> None:
        """Remember the fact's subject and its value as people, where its attribute shows that they are."""
        if firm and "person" in (known.page_type, fact.page_type) and phrase in self.subjects.names:
            self.subjects.saw_person(phrase)
        if known.kind == "name" and (known.name == "manager" or any(cue.startswith("X") for cue in known.cues)):
            self.subjects.saw_person(fact.value)

    def _topic(self, statement: Statement, subject: str) -> str:
        """The statement's heading in a long document, unless that only repeats the subject."""
        topical = self.long and not statement.setting.about and not content(statement.section) <= content(subject)
        return statement.section if topical else ""

    def _alias(self, written: str, subject: str) -> str:
        differs = self.schema.key(written or subject) != self.schema.key(subject)
        return written if differs and not re.search(r"\d", written) else ""

    def _fields(self, statement: Statement) -> list[Fact]:
        facts = []
        for key, value in statement.fields:
            # "Atlas budget (staging): 5" names its subject and its qualifier around the attribute.
            parts = re.sub(r"[()]", "", re.sub(r" *\(.*", "", key)).split()
            at = next((i for i in range(len(parts)) if self.schema.attribute(" ".join(parts[i:]))), 0)
            known = self.schema.attribute(" ".join(parts[at:]))
            if (
                not known
                and not statement.setting.about
                and (
                    len(value.split()) > 6
                    or self.schema.pattern("documents").fullmatch(key)
                    or key.lower() in ("decision", "reason")
                )
            ):
                return []
            read, was, tail = (
                read_value(value, known.kind, self.schema) if known and known.kind != "choice" else ("", "", "")
            )
            was = was or old_value(tail, known.kind if known else "")
            qualifier = " ".join(re.findall(r"\((.+?)\)", key))
            values = re.split(r",? and |, ", value) if known and not known.one else [read if was else value]
            about = " ".join([statement.row, *parts[:at]]).strip()
            facts += [
                Fact(
                    self.schema.attribute_name(" ".join(parts[at:])),
                    one,
                    about,
                    qualifier,
                    was,
                    clause=f"{key} is {value}",
                )
                for one in values
            ]
        return facts

    def _action(self, statement: Statement) -> Found | None:
        state, task = statement.task, statement.text
        label, _, rest = task.partition(": ")
        if rest and self.schema.pattern("actions").fullmatch(label):
            state, task = state or "open", rest
        elif rest and self.schema.pattern("done").fullmatch(label):
            state, task = "done", rest
        if not state or not task:
            return None
        e = Evidence(
            start_line=statement.start_line,
            end_line=statement.end_line,
            quote=statement.quote,
            topic="Actions",
            page=statement.setting.page,
            date=statement.setting.date,
        )
        task = task.rstrip(".")
        text = f"{'To do' if state == 'open' else 'Done'}: {task}"
        subject = self.subjects.of("", statement, firm=False)[0]
        return Found(
            subject, e._replace(attribute=ACTION, value=state, qualifier=task, text=text, changed=state == "done")
        )
