"""Merging two edits of one file. The ledger merges by its keys, so no claim is lost, and a page by its blocks.

A merged page may show what no longer holds, since git hands over one file at a time. It is marked, and the next
command writes it again from the ledger.
"""

import difflib
import re
from collections.abc import Callable, Sequence

from wikimem._core.errors import InvalidFile
from wikimem._core.frontmatter import list_of, patch_front, read_front, split_front, text_of
from wikimem._store.format1.merging import merge_format1
from wikimem._store.format1.parser import occurs_in
from wikimem._store.pages import journals
from wikimem._store.pages.jsonlines import pick
from wikimem._store.pages.ledger import merge_ledgers, read_ledger, write_ledger
from wikimem._store.pages.page import BULLET, MARK, decode, encode, split_lines, text_hash
from wikimem._store.pages.record import merge_records, read_record, write_record
from wikimem._store.pages.segments import segments
from wikimem._store.vault import Vault

# wikimem computes these again, so a difference in them is no conflict.
_DERIVED = ("confidence", "stale_after", "generated", "verified", "protected_since", "hash", "date", "resource")
# Stand-ins for the line ends inside a block, and for a block's lack of one, while git merges it as one line.
_INNER_END, _NO_END = "\U000f0001", "\U000f0002"
_HUNK = re.compile(r"(?ms)^<{7} ours\r?\n(.*?)^\|{7} base\r?\n(.*?)^={7}\r?\n(.*?)^>{7} theirs\r?\n")


def merge_file(vault: Vault, path: str, base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, bool]:
    """Any file of the wiki, and whether it merged cleanly. Only lines that people wrote can conflict."""
    texts, layout = [decode(data) for data in (base, ours, theirs)], vault.layout
    try:
        if layout.is_ledger(path) and layout.recorded_page(path):
            return encode(write_record(merge_records(*(read_record(path, text) for text in texts)))), True
        if layout.is_ledger(path):
            return encode(write_ledger(merge_ledgers(*(read_ledger(path, text) for text in texts)))), True
        if journals.is_journal(path, texts[1]):
            return encode(journals.merge_journal(path, *texts)), True
        if layout.is_page(path) and any(map(occurs_in, texts[1:])):
            return encode(merge_format1(path, *texts)), True
        if layout.is_page(path) and any(re.search(r"(?m)^revision: .?r\w{4}\b", text) for text in texts):
            text, clean = _merge_page(vault, path, texts)
            return encode(text), clean
    except InvalidFile:
        pass
    return vault.git.merge_text(base, ours, theirs)


def _merge_page(vault: Vault, path: str, texts: list[str]) -> tuple[str, bool]:
    fronts, bodies = zip(*map(split_front, texts), strict=True)
    newline = "\r\n" if texts[1].partition("\n")[0].endswith("\r") else "\n"
    front, clean = _merge_fronts(vault, path, fronts, newline)
    record_path = vault.layout.record_of(path)
    known = {block.hash for block in read_record(record_path, decode(vault.read(record_path) or b"")).blocks}

    def is_ours(line: str) -> bool:
        text = BULLET.sub("", _unpacked(line), count=1)
        return not text.strip() or text.startswith(("#", "|")) or bool(MARK.search(text)) or text_hash(text) in known

    packed, footnotes = zip(*(_packed(body, newline) for body in bodies), strict=True)
    merged = decode(vault.git.merge_text(*map(encode, packed), with_base=True)[0])
    conflicts: list[bool] = []
    body = _unpacked(
        _HUNK.sub(lambda hunk: _resolved(hunk, is_ours if texts[0] else lambda _: True, conflicts), merged)
    )
    notes = [
        pick(footnotes[0].get(mark), footnotes[1].get(mark), footnotes[2].get(mark)) or text
        for mark, text in (footnotes[2] | footnotes[1]).items()
    ]
    return front + newline.join([body.rstrip() + newline, *notes]), clean and not conflicts


def _merge_fronts(vault: Vault, path: str, fronts: Sequence[str], newline: str) -> tuple[str, bool]:
    """The merged page names the revisions of both sides, which tells that it holds all that either had."""
    base, ours, theirs = metas = [read_front(front, path) for front in fronts]
    shared = {key: pick(base.get(key), ours.get(key), theirs.get(key)) for key in _DERIVED}
    old, mine, other = (list_of(meta.get("aliases")) for meta in metas)
    shared["aliases"] = [
        name for name in dict.fromkeys(mine + other) if name not in old or (name in mine and name in other)
    ]
    shared["revision"] = " ".join(
        dict.fromkeys(f"{text_of(ours.get('revision'))} {text_of(theirs.get('revision'))}".split())
    )
    bare = [
        patch_front(front, meta, dict.fromkeys(shared, ""), newline) for front, meta in zip(fronts, metas, strict=True)
    ]
    if not fronts[0] or bare[2] in bare[:2]:
        return patch_front(fronts[1], ours, shared, newline), True
    data, clean = vault.git.merge_text(*map(encode, bare))
    return patch_front(decode(data), {}, shared, newline), clean


def _packed(body: str, newline: str) -> tuple[str, dict[str, str]]:
    """The text with one block a line, and apart from it the footnotes by their marks."""
    lines, footnotes = list[str](), dict[str, str]()
    for block in segments(split_lines(body.rstrip() + newline), 1, lambda mark: bool(MARK.fullmatch(f"[^{mark}]"))):
        if block.kind == "footnote":
            footnotes[block.name] = block.text
            del lines[len(lines) - bool(lines and lines[-1].isspace()) :]
        elif block.kind == "sentence" or block.is_row:
            lines.append(
                block.text[:-1].replace("\n", _INNER_END)
                + ("\n" if block.text.endswith("\n") else f"{block.text[-1]}{_NO_END}\n")
            )
        else:
            lines += split_lines(block.text)
    return "".join(lines) if body else "", footnotes


def _unpacked(text: str) -> str:
    return text.replace(f"{_NO_END}\n", "").replace(_INNER_END, "\n")


def _resolved(hunk: re.Match[str], is_ours: Callable[[str], bool], conflicts: list[bool]) -> str:
    """What either side added stays, and what either side removed goes."""
    ours, base, theirs = (split_lines(side) for side in hunk.groups())
    mine, other = _written_by_hand(ours, base, theirs, is_ours), _written_by_hand(theirs, base, ours, is_ours)
    removed = _removed_by_either(ours, base, theirs)
    merged = [line for line in _interleaved(ours, theirs) if line not in removed]
    if mine and other:
        conflicts.append(True)
        merged = _with_conflict_marked(merged, mine, other)
    return "".join(line for i, line in enumerate(merged) if not (i and line.isspace() and merged[i - 1].isspace()))


def _written_by_hand(
    side: list[str], base: list[str], other_side: list[str], is_ours: Callable[[str], bool]
) -> list[str]:
    """The lines that a person added on this side alone."""
    return [line for line in side if line not in base and line not in other_side and not is_ours(line)]


def _removed_by_either(ours: list[str], base: list[str], theirs: list[str]) -> set[str]:
    return {line for line in base if line.strip() and (line not in ours or line not in theirs)}


def _interleaved(ours: list[str], theirs: list[str]) -> list[str]:
    """The lines of both sides. Where they differ, ours come first."""
    merged: list[str] = []
    for tag, a, b, c, d in difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        merged += ours[a:b]
        if tag != "equal":
            merged += [line for line in theirs[c:d] if line.isspace() or line not in ours]
    return merged


def _with_conflict_marked(merged: list[str], mine: list[str], other: list[str]) -> list[str]:
    """Gathers the conflicting lines between markers, where the first of `mine` stood."""
    marked = "".join(["<<<<<<< ours\n", *mine, "=======\n", *other, ">>>>>>> theirs\n"])
    return [marked if line == mine[0] else line for line in merged if line == mine[0] or line not in mine + other]
