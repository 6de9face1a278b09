"""Editing only the blocks of a page that are wikimem's. All others stay byte for byte."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from wikimem._core.markup import escape
from wikimem._core.values import digest
from wikimem._store.pages.links import link_targets
from wikimem._store.pages.page import CITING, Block, Page, text_hash
from wikimem._store.pages.record import BlockRecord
from wikimem._store.pages.tables import rows_around

FACTS, DISPUTED, HISTORY, RECORDS, PARTS, RELATED = (
    "Facts",
    "Disputed",
    "History",
    "What was decided",
    "More on this",
    "See also",
)
QUESTIONS, COMING, DOUBTED = "Open questions", "Coming", "May be out of date"
_RANKS = {RECORDS: 1, "Decision": 1, FACTS: 2, COMING: 3, QUESTIONS: 4, DISPUTED: 5, DOUBTED: 5}
_RANKS |= {PARTS: 6, RELATED: 7, HISTORY: 8}
_TOPIC_RANK = 3
_BY_STATUS = {COMING, DISPUTED, DOUBTED, HISTORY}
RESERVED = (COMING, DISPUTED, DOUBTED, HISTORY, RECORDS, PARTS, RELATED)
_TOP_SLOTS = ("notice", "about", "summary", "answer", "fed")
_SLOT_SECTIONS = {"records": RECORDS, "parts": PARTS, "related": RELATED, "older": HISTORY, "questions": QUESTIONS}
_SLOT_SECTIONS |= {"minor": RELATED}
_SHORTEST_MARK = 4


class Bullet(NamedTuple):
    section: str
    body: str
    claims: tuple[str, ...]  # its own, then those that it points to
    typed: bool = False  # in a person's words


class Line(NamedTuple):
    """A line that code generates, with the claims that it draws on."""

    body: str
    claims: tuple[str, ...] = ()
    lead: str = ""


def topic_heading(topic: str) -> str:
    return f"{topic} notes" if topic in RESERVED else topic or FACTS


def shown_statuses(page: Page) -> dict[str, str]:
    """The status that the heading above each claim gives it. A rejected one shows as superseded."""
    shown, status = dict[str, str](), "current"
    for block in page.blocks:
        if block.level == 2:
            status = {DISPUTED: "disputed", HISTORY: "superseded", COMING: "upcoming"}.get(block.name, "current")
        shown |= dict.fromkeys(block.own_claims, status)
    return shown


class Editor:
    def __init__(self, page: Page) -> None:
        self.blocks, self.newline = list(page.blocks), page.newline
        self._ends_blank = page.text.endswith(("\n\n", "\n\r\n"))
        self._vacated: set[str] = set()
        self._marks = {id: mark for block in page.blocks for id, mark in zip(block.claims, block.marks, strict=False)}
        self._taken = set(self._marks.values())
        if page.is_format1:
            self._leave_format1()

    def text(self) -> str:
        heads = [(i, b) for i, b in enumerate(self.blocks) if b.kind == "line" and b.is_row]
        if bare := [head for i, head in heads if len(rows_around(self.blocks, i)) == 1]:
            self.remove(lambda block: any(block is head for head in bare))
        for section in filter(None, self._vacated):  # The opening has the title for its heading.
            start, end = self.bounds(section)
            if start >= 0 and all(not block.text.strip() for block in self.blocks[start + 1 : end]):
                del self.blocks[start:end]
                self._tidy(start)
        return "".join(block.text for block in self.blocks)

    def records(self) -> list[BlockRecord]:
        return [BlockRecord(b.kind, b.hash, b.name, b.marks, b.claims, b.keys) for b in self.blocks if b.hash]

    def mark_of(self, claim: str) -> str:
        if claim not in self._marks:
            marks = (digest(claim, size=size) for size in range(_SHORTEST_MARK, 9))
            self._marks[claim] = next(mark for mark in marks if mark not in self._taken)
            self._taken.add(self._marks[claim])
        return self._marks[claim]

    def block(
        self, kind: str, body: str, claims: Sequence[str], *, lead: str = "", extra: str = "", name: str = ""
    ) -> Block:
        marks, extra = tuple(map(self.mark_of, claims)), extra or self.newline
        text = "".join([lead, body, *(f"[^{mark}]" for mark in marks), extra])
        return Block(
            kind,
            text,
            name=name,
            lead=lead,
            body=body,
            extra=extra,
            marks=marks,
            claims=tuple(claims),
            hash=text_hash(body),
        )

    def reworded(self, block: Block, body: str) -> Block:
        new = self.block(block.kind, body, block.claims, lead=block.lead, extra=block.extra, name=block.name)
        return new._replace(keys=block.keys)

    def remove(self, unwanted: Callable[[Block], bool]) -> None:
        """What a person has added to one of the blocks stays."""
        section, doomed = "", []
        for i, block in enumerate(self.blocks):
            section = block.name if block.level == 2 else section
            if unwanted(block):
                doomed.append(i)
                self._vacated.add(section)
        for i in reversed(doomed):
            block = self.blocks.pop(i)
            before = self.blocks[i - 1] if i else Block("other", "\n")
            if block.added:
                self.blocks.insert(i, Block("other", block.added))
            elif block.text.endswith("\n") and not before.text.endswith("\n"):
                self.end_line(i - 1)
            elif block.is_bullet and not block.text.endswith("\n") and i < len(self.blocks):
                self.blocks[i] = self.blocks[i]._replace(text=block.lead + self.blocks[i].text, lead=block.lead)
            else:
                self._tidy(i)

    def release(self, is_theirs: Callable[[Block], bool]) -> None:
        """Makes blocks a person's own text, without their marks."""
        self.blocks = [Block("other", b.lead + b.body + b.extra) if is_theirs(b) else b for b in self.blocks]

    def end_line(self, at: int) -> None:
        block = self.blocks[at]
        if not block.text.endswith("\n"):
            self.blocks[at] = block._replace(
                text=block.text.rstrip(" ") + self.newline, extra=block.extra.rstrip(" ") + self.newline
            )

    def set_claims(self, bullets: Sequence[Bullet], corrected: Mapping[Block, str]) -> None:
        """`corrected` gives the claim that a person's edit has turned a block into."""
        wanted = {bullet.claims[0]: bullet for bullet in bullets}
        becomes = {(block.line, block.text): (block, id) for block, id in corrected.items()}
        carried: dict[str, str] = {}
        section = ""
        for i, block in enumerate(self.blocks):
            section = block.name if block.level == 2 else section
            block, id = becomes.get(
                (block.line, block.text), (block, "".join(block.claims[:1]) if block.kind == "claim" else "")
            )
            bullet = wanted.get(id)
            # A current claim stays under whichever heading a person has put it.
            if bullet and (section == bullet.section or not {section, bullet.section} & _BY_STATUS):
                self.blocks[i] = self._updated(block, wanted.pop(id))
            elif id or (block.edited and block.kind == "sentence"):
                if bullet and block.is_bullet and block.extra.endswith("\n"):
                    carried[id], block = block.extra, block._replace(extra="")
                self.blocks[i] = block._replace(kind="")
        self.remove(lambda block: not block.kind)
        sections: dict[str, list[Block]] = {}
        for id, bullet in wanted.items():
            sections.setdefault(bullet.section, []).append(self._bullet(bullet, "- ", carried.get(id, "")))
        for section, blocks in sections.items():
            self._add_bullets(section, blocks)

    def _updated(self, block: Block, bullet: Bullet) -> Block:
        is_same = not block.edited and (block.hash, block.claims) == (text_hash(bullet.body), bullet.claims)
        return block if is_same else self._bullet(bullet, block.lead, block.extra)

    def _bullet(self, bullet: Bullet, lead: str, extra: str) -> Block:
        return self.block("claim", bullet.body, bullet.claims, lead=lead, extra=extra, name="typed" * bullet.typed)

    def _add_bullets(self, section: str, new: list[Block]) -> None:
        """Attributes go above sentences."""
        labelled = [block for block in new if block.body.startswith("**")]
        start, end = self.bounds(section)
        present = (
            [i for i in range(start + 1, end) if self.blocks[i].kind == "claim" and self.blocks[i].is_bullet]
            if start >= 0
            else []
        )
        if not present:
            self.append(section, sorted(new, key=lambda block: block not in labelled), apart=True)
            return
        attributes = [i for i in present if self.blocks[i].body.startswith("**")]
        self.insert(present[-1] + 1, [block for block in new if not block.body.startswith("**")], apart=False)
        self.insert(attributes[-1] + 1 if attributes else present[0], labelled, apart=False)

    def set_lines(self, slot: str, lines: Sequence[Line]) -> None:
        """Replaces the generated lines of a slot. Those that a person rewrote are no longer among them."""
        old = [i for i, block in enumerate(self.blocks) if block.kind == "line" and block.name == slot]
        new = [self.block("line", line.body, line.claims, lead=line.lead, name=slot) for line in lines]
        if [_essence(self.blocks[i]) for i in old] == [*map(_essence, new)]:
            return
        for i in old:
            self.blocks[i] = self.blocks[i]._replace(kind="")
        if old:
            self.blocks[old[0] : old[0]] = new
            self.remove(lambda block: not block.kind)
        elif slot in _SLOT_SECTIONS:
            self.append(_SLOT_SECTIONS[slot], new, apart=True)
        else:
            earlier = _TOP_SLOTS[: _TOP_SLOTS.index(slot)]
            above = (i for i, b in enumerate(self.blocks) if b.kind == "line" and b.name in earlier)
            self.insert(max([self._title(), *above]) + 1, new, apart=True)

    def set_footnotes(self, footnote_of: Callable[[str], str]) -> None:
        """Defines each mark that is in use, in a person's text too. `footnote_of` gives "" for a claim that is gone."""
        claims = {mark: id for id, mark in self._marks.items()}
        used = dict.fromkeys(mark for b in self.blocks if b.kind != "footnote" for mark in b.marks if mark in claims)
        wanted = {mark: self._footnote(claims[mark], body) for mark in used if (body := footnote_of(claims[mark]))}
        for i, block in enumerate(self.blocks):
            if block.kind == "footnote":
                new = wanted.pop(block.name, block._replace(kind=""))
                self.blocks[i] = block if new.kind and _essence(new) == _essence(block) else new
        self.remove(lambda block: not block.kind)
        at = max((i + 1 for i, block in enumerate(self.blocks) if block.kind == "footnote"), default=len(self.blocks))
        spaced = [part for block in wanted.values() for part in (Block("other", self.newline), block)]
        self.insert(at, spaced[1:], apart=True)

    def _footnote(self, claim: str, body: str) -> Block:
        mark = self.mark_of(claim)
        text = f"[^{mark}]: {body}{self.newline}"
        return Block("footnote", text, name=mark, body=body, marks=(mark,), claims=(claim,), hash=text_hash(body))

    def _leave_format1(self) -> None:
        """Its prose was vouched for by words alone, so it goes. Its bullets are rewritten with the claims."""
        for i, block in enumerate(self.blocks):
            if block.format1 and block.kind == "line" and block.name not in ("opening", "overview"):
                self.blocks[i] = self.block("line", block.body, (), name=block.name)
        self.remove(lambda block: block.format1 and block.kind in ("line", "footnote", "state"))

    def _title(self) -> int:
        return next((i for i, block in enumerate(self.blocks) if block.level == 1), -1)

    def bounds(self, section: str) -> tuple[int, int]:
        """Where its heading is, or -1, and where it ends. The section "" is the opening."""
        blocks = self.blocks
        start = (
            next((i for i, b in enumerate(blocks) if b.level == 2 and b.name == section), -1)
            if section
            else self._title()
        )
        ends = (i for i in range(start + 1, len(blocks)) if blocks[i].level in (1, 2) or blocks[i].kind == "footnote")
        return start, next(ends, len(blocks))

    def last_of(self, section: str) -> int:
        """The position of its last block that is not blank, or -1 if there is no such section."""
        start, end = self.bounds(section)
        return (
            max((i for i in range(max(start, 0), end) if self.blocks[i].text.strip()), default=-1)
            if start >= 0 or not section
            else -1
        )

    def append(self, section: str, new: list[Block], *, apart: bool) -> None:
        """Adds blocks at the end of a section, which is made if need be."""
        if new and section and self.bounds(section)[0] < 0:
            is_leftover = section == FACTS and new[0].kind == "claim" and any(b.kind == "sentence" for b in self.blocks)
            rank = _TOPIC_RANK if is_leftover else _RANKS.get(section, _TOPIC_RANK)
            later = (
                i
                for i, b in enumerate(self.blocks)
                if b.kind == "footnote" or (b.level == 2 and _RANKS.get(b.name, _TOPIC_RANK) > rank)
            )
            heading = Block("heading", f"## {escape(section)}{self.newline}", name=section, level=2)
            self.insert(next(later, len(self.blocks)), [heading], apart=True)
        last = self.last_of(section)
        is_list = bool(new and new[0].is_bullet and last >= 0 and self.blocks[last].is_bullet)
        self.insert(last + 1, new, apart=apart and not is_list)

    def insert(self, at: int, new: list[Block], *, apart: bool) -> None:
        """`apart` puts a blank line on both sides. Otherwise they join the paragraph or the list that is there."""
        if not new:
            return
        blocks, blank = self.blocks, Block("other", self.newline)
        if at:
            self.end_line(at - 1)
        before = [blank] if apart and at and blocks[at - 1].text.strip() else []
        is_followed = at < len(blocks) and bool(blocks[at].text.strip())
        after = [blank] if is_followed and (apart or blocks[at].level or blocks[at].kind == "footnote") else []
        blocks[at:at] = before + new + after

    def _tidy(self, at: int) -> None:
        """Takes out the blank line that a removal at `at` has left over."""
        blank = [i >= len(self.blocks) or not self.blocks[i].text.strip() for i in (at - 1, at)]
        if at and at <= len(self.blocks) and all(blank) and (at < len(self.blocks) or not self._ends_blank):
            del self.blocks[at - 1]

    def generated(self) -> Iterable[tuple[int, Block]]:
        """The claims and sentences that are as wikimem wrote them."""
        return [(i, b) for i, b in enumerate(self.blocks) if b.kind in CITING and not b.edited and b.name != "typed"]


def _essence(block: Block) -> tuple[object, ...]:
    return block.hash, block.claims, link_targets(block.body)
