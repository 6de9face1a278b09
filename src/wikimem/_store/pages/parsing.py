"""Reading a page: which of its pieces are the blocks in its record, and which of those a person has edited."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from wikimem._core.errors import InvalidFile
from wikimem._core.frontmatter import read_front, split_front, text_of
from wikimem._core.text.sentences import sentence_spans
from wikimem._core.values import Evidence
from wikimem._store.format1 import parser as format1
from wikimem._store.pages.ledger import merge_evidence
from wikimem._store.pages.page import BULLET, CITING, Block, Page, split_lines, text_hash
from wikimem._store.pages.record import BlockRecord, PageRecord
from wikimem._store.pages.segments import segments
from wikimem._store.pages.tables import is_head


def parse_page(
    path: str,
    text: str,
    record: PageRecord | None = None,
    evidence: Sequence[Evidence] = (),
    adopted: Sequence[BlockRecord] = (),
) -> Page:
    """`adopted` are blocks that a person has moved here from other pages."""
    front, body = split_front(text)
    lines, first = split_lines(body), front.count("\n") + 1
    old = format1.parse(path, lines, first) if format1.occurs_in(body) else None
    if record or old:
        _refuse_conflict_markers(path, text)
    meta = dict(record.front) if record and not front.strip("\ufeff") else read_front(front, path)
    revisions = text_of(meta.get("revision")).split()
    written = [*(record.written_into(revisions) if record else ()), *adopted]
    blocks = _blocks(old.parts if old else [(lines, first)], written, record)
    page = Page(
        path, front, meta, blocks, tuple(evidence), dict(record.state if record else {}),
        "\r\n" if text.partition("\n")[0].endswith("\r") else "\n", record,
    )  # fmt: skip
    if old:
        return _with_format1(page, old, written if revisions else [])
    return _with_expected_claims(page, record, revisions, written) if record else page


def _refuse_conflict_markers(path: str, text: str) -> None:
    if "<<<<<<< " in text and (conflict := re.search(r"(?ms)^<{7} .*^>{7} ", text)):
        line = text.count("\n", 0, conflict.start()) + 1
        raise InvalidFile(path, line, "it has merge conflict markers.", hint="Run `wikimem lint --fix`.")


def _blocks(
    parts: Sequence[Block | tuple[list[str], int]], written: Sequence[BlockRecord], record: PageRecord | None
) -> tuple[Block, ...]:
    """A part is a block already, or else some lines with the number of the first."""
    matcher = _Matcher(written, record.blocks if record else ())
    pieces: list[Block] = []
    for part in parts:
        pieces += [part] if isinstance(part, Block) else segments(*part, matcher.marks.__contains__)
    return tuple(matcher.identified(pieces))


def _with_expected_claims(page: Page, record: PageRecord, revisions: list[str], written: Sequence[BlockRecord]) -> Page:
    # After a merge by hand nobody can tell a line that was deleted from one that was lost.
    by_hand = len(record.heads) > 1 and len(revisions) < 2
    is_unsettled = len(record.heads) > 1 or (bool(revisions) and revisions != record.heads)
    return replace(page, expected=_stated([] if by_hand else written), is_unsettled=is_unsettled)


def _stated(blocks: Sequence[BlockRecord]) -> frozenset[str]:
    return frozenset(
        id for b in blocks if b.kind in CITING for id in (b.claims if b.kind == "sentence" else b.claims[:1])
    )


def _with_format1(page: Page, old: format1.Parsed, written: Sequence[BlockRecord]) -> Page:
    """Lines of format 1 may also come into a migrated page, from an old branch or an old buffer."""
    evidence = {e.key: e for e in page.evidence}
    for key, e in old.evidence.items():
        evidence[key] = merge_evidence(Evidence(), e, evidence[key]) if key in evidence else e
    removed = old.state.pop("removed", "").split(",")
    return replace(
        page,
        evidence=tuple(e for key, e in evidence.items() if key not in removed),
        state=page.state | old.state,
        expected=_stated(written) | {e.claim for e in old.evidence.values()},
        is_format1=True,
        is_unsettled=True,
        moved_from=at if (at := old.state.get("at", page.path)) != page.path else "",
    )


class _Matcher:
    def __init__(self, written: Sequence[BlockRecord], every: Sequence[BlockRecord]) -> None:
        self._written, self._found = written, set[BlockRecord]()
        self._by_hash: dict[str, list[BlockRecord]] = defaultdict(list)
        for record in (*written, *every):
            self._by_hash[record.hash].append(record)
        self.marks = {mark for record in (*written, *every) for mark in record.marks}

    def identified(self, pieces: list[Block]) -> list[Block]:
        if not self._by_hash:
            return pieces
        blocks = [block for piece in pieces for block in self._exact(piece)]
        lost = [r for r in self._written if r.identity not in self._found and r.kind != "footnote"]
        if lost:
            blocks = [block for piece in blocks for block in self._unmarked(piece, lost)]
            lost = [record for record in lost if record.identity not in self._found]
        return [self._edited(block, lost) if block.kind == "sentence" and not block.hash else block for block in blocks]

    def _as(self, piece: Block, record: BlockRecord, *, edited: bool = False) -> Block:
        self._found.add(record.identity)
        return Block(
            record.kind, piece.text, piece.line, record.name, piece.lead, piece.body, piece.extra, edited, piece.level,
            record.marks, record.claims, record.keys, record.hash, piece.format1,
        )  # fmt: skip

    def _record(self, markdown: str, marks: tuple[str, ...]) -> BlockRecord | None:
        records = self._by_hash.get(text_hash(markdown), ())
        for record in records:
            if record.marks == marks:
                return record
        return next((r for r in records if r.kind != "footnote" and not set(marks).isdisjoint(r.marks)), None)

    def _exact(self, piece: Block) -> list[Block]:
        if is_head(piece):
            record = self._record(piece.body, ())
            return [self._as(piece, record) if record else piece]
        if piece.format1 or piece.kind not in ("sentence", "footnote"):
            return [piece]
        if piece.kind == "footnote":
            return self._footnote(piece)
        # What a person wrote before our sentence, in the same paragraph, has no mark to end it.
        for start in _word_starts(piece.body):
            if record := self._record(piece.body[start:], piece.marks):
                return _with_start_cut_off(self._as(piece, record), start)
        return [piece]

    def _footnote(self, piece: Block) -> list[Block]:
        """A line that a person has added straight after it is theirs."""
        if record := self._record(piece.body, (piece.name,)):
            return [self._as(piece, record)]
        lines, head = split_lines(piece.text), len(piece.text) - len(piece.body)
        for count in range(len(lines) - 1, 0, -1):
            if record := self._record("".join(lines[:count])[head:], (piece.name,)):
                break
        else:
            count = next((i for i in range(1, len(lines)) if lines[i][0] not in " \t"), len(lines))
            record = next((r for r in self._written if r.kind == "footnote" and r.name == piece.name), None)
        text, rest = "".join(lines[:count]), "".join(lines[count:])
        footnote = piece._replace(text=text, body=text[head:])
        footnote = self._as(footnote, record, edited=record.hash != text_hash(footnote.body)) if record else footnote
        return [footnote, Block("other", rest, piece.line + count)] if rest else [footnote]

    def _unmarked(self, piece: Block, lost: list[BlockRecord]) -> Iterator[Block]:
        """Finds the lines that have no marks, and the sentences from which a person has taken them."""
        if piece.kind != "other" or piece.text.isspace():
            yield piece
            return
        wanted = {record.hash: record for record in lost if record.identity not in self._found}
        marker = BULLET.match(piece.text)
        text, start, given = piece.text, len(marker[0]) if marker else 0, 0
        ends = _possible_ends(text)
        while wanted and start < len(text):
            end, following = _wanted_span(text, start, ends, wanted)
            if end:
                lead = marker[0] if marker and start == marker.end() else ""
                if start - len(lead) > given:
                    yield Block("other", text[given:start], piece.line + text.count("\n", 0, given))
                line = piece.line + text.count("\n", 0, start)
                body, extra = text[start:end], text[end:following]
                own = Block("", text[start - len(lead) : following], line, lead=lead, body=body, extra=extra)
                yield self._as(own, wanted.pop(text_hash(body)))
                given = following
            start = following
        if given < len(text):
            yield Block("other", text[given:], piece.line + text.count("\n", 0, given))

    def _edited(self, piece: Block, lost: list[BlockRecord]) -> Block:
        """The block that it was. A copy beside the original, and a generated line, are the person's own text."""
        shared = [
            (len(set(piece.marks) & set(r.marks)), r.marks[:1] == piece.marks[:1], r) for r in lost if r.kind in CITING
        ]
        count, _, record = max(shared, key=lambda entry: entry[:2], default=(0, False, None))
        if not count or record is None:
            return Block("other", piece.text, piece.line, marks=piece.marks)
        lost.remove(record)
        return self._as(piece, record, edited=True)


def _possible_ends(text: str) -> list[int]:
    """The ends of its sentences and of its lines."""
    return sorted({*(end for _, end in sentence_spans(text)), *(m.start() for m in re.finditer(r"\s*(?:\n|\Z)", text))})


def _wanted_span(text: str, start: int, ends: list[int], wanted: dict[str, BlockRecord]) -> tuple[int, int]:
    """The end of the longest text from `start` that has a wanted hash, or else 0, and where to look next."""
    later = [end for end in ends if end > start][:12]
    end = next((end for end in reversed(later) if text_hash(text[start:end]) in wanted), 0)
    passed = end or (later[0] if later else len(text))
    return end, len(text) - len(text[passed:].lstrip())


def _word_starts(text: str) -> Iterator[int]:
    yield 0
    yield from (match.end() for match in re.finditer(r"\s+|[。！？]", text))


def _with_start_cut_off(block: Block, start: int) -> list[Block]:
    if not start:
        return [block]
    before = block.text[: len(block.lead) + start]
    rest = block._replace(
        text=block.text[len(before) :], line=block.line + before.count("\n"), lead="", body=block.body[start:]
    )
    return [Block("other", before, block.line), rest]
