"""Editing only the lines of a page that are wikimem's."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from wikimem._core.markup import Fields, checksum, comment, escape, masked
from wikimem._store.pages.links import link_path, link_targets
from wikimem._store.pages.page import Block, Page

FACTS, DISPUTED, HISTORY, OVERVIEW, FED = "Facts", "Disputed", "History", "Overview", "Claims it fed"
RECORDS = "What was decided"
_RANKS = {FED: 0, OVERVIEW: 0, RECORDS: 1, FACTS: 2, DISPUTED: 4, HISTORY: 5}
_TOPIC_RANK = 3
_LABELLED = "- **"
_TOP_SLOTS = ("notice", "about", "opening", "answer")
_SLOT_SECTIONS = {"overview": OVERVIEW, "records": RECORDS, "fed": FED}


class Bullet(NamedTuple):
    id: str
    section: str
    body: str


class Line(NamedTuple):
    """A generated line, with the claims that it rests on."""

    body: str
    rests: tuple[str, ...] = ()


def topic_heading(topic: str) -> str:
    return f"{topic} notes" if topic in _RANKS and topic != FACTS else topic or FACTS


def shown_statuses(page: Page) -> dict[str, str]:
    """The status that the heading above each claim gives it. A rejected one shows as superseded."""
    shown, status = {}, "current"
    for block in page.blocks:
        if block.level == 2:
            status = {DISPUTED: "disputed", HISTORY: "superseded"}.get(block.name, "current")
        elif block.kind == "claim":
            shown[block.name] = status
    return shown


def _same_markup(old: str, new: str) -> bool:
    """Whether the old line says all that the new one does. It may have links that a person added."""
    if old == new:
        return True
    if checksum(old) != checksum(new) or masked(old).split("[^")[1:] != masked(new).split("[^")[1:]:
        return False
    return "[[" in masked(old) or set(link_targets(new)) <= set(link_targets(old))


class Editor:
    def __init__(self, page: Page, dead_links: Collection[str] = ()) -> None:
        self._dead = dead_links
        self._page, self._blocks, self._end = page, list(page.blocks), page.newline
        self._vacated: set[str] = set()

    def text(self) -> str:
        for section in self._vacated:
            start, end = self._bounds(section)
            if start >= 0 and all(not block.text.strip() for block in self._blocks[start + 1 : end]):
                del self._blocks[start:end]
                self._tidy(start)
        return "".join(block.text for block in self._blocks)

    def set_claims(self, bullets: Sequence[Bullet], renamed: Mapping[int, str]) -> None:
        """`renamed` gives, by line number, the claim that a person's edit has turned a bullet into."""
        wanted = {bullet.id: bullet for bullet in bullets}
        kept: list[Block] = []
        carried: dict[str, str] = {}
        section = ""
        for block in self._blocks:
            section = block.name if block.level == 2 else section
            if block.line not in renamed and self._page.bullets.get(block.name) is not block:
                kept.append(block)
                continue
            bullet = wanted.get(renamed.get(block.line, block.name))
            # A current claim stays under whichever heading a person has put it.
            if bullet and (section == bullet.section or not {section, bullet.section} & {DISPUTED, HISTORY}):
                del wanted[bullet.id]
                same = block.name == bullet.id and not block.edited and _same_markup(block.body, bullet.body)
                same = same and not any(link_path(self._page.path, t) in self._dead for t in link_targets(block.body))
                kept.append(block if same else self._bullet(bullet, block.extra))
                continue
            self._vacated.add(section)
            if bullet:
                carried[bullet.id] = block.extra
            elif block.extra.strip():
                kept.append(Block("other", block.extra.lstrip("\r\n")))
        self._blocks = kept
        sections: dict[str, list[Block]] = {}
        for bullet in wanted.values():
            sections.setdefault(bullet.section, []).append(self._bullet(bullet, carried.get(bullet.id, "")))
        for section, blocks in sections.items():
            self._add_to(section, blocks)

    def set_lines(self, slot: str, lines: Sequence[Line]) -> None:
        """Replaces the generated lines of a slot. Those that a person rewrote stay."""
        old = [i for i, b in enumerate(self._blocks) if b.kind == "generated" and b.name == slot and not b.edited]
        if [(self._blocks[i].body, self._blocks[i].rests) for i in old] == [(li.body, li.rests) for li in lines]:
            return
        new = []
        for line in lines:
            note = comment(slot, {"from": ",".join(line.rests), "sum": checksum(line.body)})
            new.append(Block("generated", f"{line.body} {note}{self._end}", name=slot))
        for i in reversed(old):
            del self._blocks[i]
        if old:
            self._blocks[old[0] : old[0]] = new
            self._tidy(old[0])
            self._vacated.add(_SLOT_SECTIONS.get(slot, ""))
        elif slot in _SLOT_SECTIONS:
            self._add_to(_SLOT_SECTIONS[slot], new)
        else:
            earlier = _TOP_SLOTS[: _TOP_SLOTS.index(slot)]
            above = [i for i, b in enumerate(self._blocks) if b.kind == "generated" and b.name in earlier]
            title = next((i for i, b in enumerate(self._blocks) if b.level == 1), -1)
            self._insert(max([title, *above]) + 1, new)

    def set_footnotes(self, footnotes: Mapping[str, list[str]]) -> None:
        waiting = {label: self._end.join([*lines, ""]) for label, lines in footnotes.items()}
        last = -1
        for i in [i for i, block in enumerate(self._blocks) if block.kind == "footnote"]:
            block = self._blocks[i]
            self._blocks[i], last = block._replace(text=waiting.pop(block.name, "") + block.extra), i
        new = [Block("footnote", text) for text in waiting.values()]
        if last >= 0:
            self._blocks[last + 1 : last + 1] = new
        elif new:
            self._insert(len(self._blocks), new)
        self._blocks = [block for block in self._blocks if block.text]
        if last >= 0:
            self._tidy(len(self._blocks))

    def set_book(self, fields: Fields) -> None:
        block = Block("book", comment("wikimem", fields) + self._end)
        old = [i for i, b in enumerate(self._blocks) if b.kind == "book"]
        for i in reversed(old):
            del self._blocks[i]
        if old:
            self._blocks.insert(old[0], block)
        else:
            self._insert(self._foot(), [block])

    def _bullet(self, bullet: Bullet, extra: str) -> Block:
        anchor = f'<a id="{bullet.id}" data-sum="{checksum(bullet.body)}"></a>'
        return Block("claim", f"- {bullet.body} {anchor}{extra}{'' if extra.endswith(chr(10)) else self._end}")

    def _foot(self) -> int:
        return next((i for i, b in enumerate(self._blocks) if b.kind in ("book", "footnote")), len(self._blocks))

    def _bounds(self, section: str) -> tuple[int, int]:
        blocks = self._blocks
        start = next((i for i, b in enumerate(blocks) if b.level == 2 and b.name == section), -1)
        after = range(start + 1, len(blocks))
        ends = (i for i in after if blocks[i].level in (1, 2) or blocks[i].kind in ("book", "footnote"))
        return start, next(ends, len(blocks))

    def _add_to(self, section: str, new: list[Block]) -> None:
        """Attributes go above sentences."""
        start, end = self._bounds(section)
        if start < 0:
            new = sorted(new, key=lambda block: not block.text.startswith(_LABELLED))
            rank = _RANKS.get(section, _TOPIC_RANK)
            later = (i for i, b in enumerate(self._blocks) if b.level == 2 and _RANKS.get(b.name, _TOPIC_RANK) > rank)
            heading = Block("heading", f"## {escape(section)}{self._end}", name=section, level=2)
            self._insert(min(next(later, len(self._blocks)), self._foot()), [heading, *new])
            return
        claims = [i for i in range(start, end) if self._blocks[i].kind == "claim"]
        labelled = [i for i in claims if self._blocks[i].text.startswith(_LABELLED)]
        first = [block for block in new if block.text.startswith(_LABELLED) and claims]
        if rest := [block for block in new if block not in first]:
            self._insert(max(claims, default=start) + 1, rest, apart=False)
        if first:
            self._insert(labelled[-1] + 1 if labelled else claims[0], first, apart=False)

    def _insert(self, at: int, new: list[Block], *, apart: bool = True) -> None:
        blocks, blank = self._blocks, Block("other", self._end)
        if at and not blocks[at - 1].text.endswith("\n"):
            blocks[at - 1] = blocks[at - 1]._replace(text=blocks[at - 1].text + self._end)
        before = [blank] if apart and at and blocks[at - 1].text.strip() else []
        listed = at < len(blocks) and not apart and blocks[at].text.startswith(("- ", "* "))
        after = [blank] if at < len(blocks) and blocks[at].text.strip() and not listed else []
        blocks[at:at] = before + new + after

    def _tidy(self, at: int) -> None:
        """Takes out the blank line that a removal at `at` has left over."""
        blank = [i >= len(self._blocks) or not self._blocks[i].text.strip() for i in (at - 1, at)]
        if at and at <= len(self._blocks) and all(blank) and (at < len(self._blocks) or self._page.text[-2:] != "\n\n"):
            del self._blocks[at - 1]
