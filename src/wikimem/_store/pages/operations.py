"""Applying a writer's operations to a page. One that names a block which is no longer there is dropped."""

import re
from collections.abc import Sequence

from wikimem._core.markup import escape, escape_inline
from wikimem._core.values import Operation
from wikimem._store.pages.editor import Editor, topic_heading
from wikimem._store.pages.page import Block
from wikimem._store.pages.tables import as_row, columns_over, is_head, new_head, rows_around

_LABELLED = re.compile(r"\*\*(?P<label>[^*\s][^*]*):\*\* (?P<rest>.+)")


def apply_operations(editor: Editor, operations: Sequence[Operation]) -> None:
    # Sentences that follow one block keep their order.
    follows: dict[str, str] = {}
    for operation in operations:
        at = _position(editor, operation.block)
        if operation.op == "add":
            _place(editor, _sentence(editor, operation), operation, follows)
        elif at >= 0 and operation.op == "replace":
            old = editor.blocks[at]
            editor.blocks[at] = _sentence(editor, operation, old)
            follows[old.hash] = editor.blocks[at].hash
        elif at >= 0:
            old, columns = editor.blocks[at], columns_over(editor.blocks, at)
            editor.remove(lambda block: block is old)  # noqa: B023
            if operation.op == "move":
                bare = editor.reworded(old._replace(lead="", extra=""), old.body)
                _place(editor, bare, operation._replace(columns=columns), follows)


def _position(editor: Editor, hash: str) -> int:
    return next((i for i, block in editor.generated() if block.kind == "sentence" and block.hash == hash), -1)


def _markdown(operation: Operation) -> str:
    """A writer's only markup is a label in bold at the start."""
    if operation.columns:
        return as_row(operation.text)
    labelled = _LABELLED.fullmatch(operation.text)
    if labelled:
        return f"**{escape_inline(labelled['label'])}:** {escape_inline(labelled['rest'])}"
    return escape(operation.text)


def _sentence(editor: Editor, operation: Operation, old: Block | None = None) -> Block:
    lead, extra = (old.lead, old.extra) if old else ("", "")
    block = editor.block("sentence", _markdown(operation), operation.claims, lead=lead, extra=extra)
    return block._replace(keys=operation.keys)


def _place(editor: Editor, block: Block, operation: Operation, follows: dict[str, str]) -> None:
    section = topic_heading(operation.section) if operation.section else ""
    after = _position(editor, follows.get(operation.after, operation.after))
    follows[operation.after] = block.hash if after >= 0 else ""
    if operation.columns:
        row = editor.reworded(block._replace(lead="| ", extra=f" |{editor.newline}"), block.body)
        _place_row(editor, row, new_head(operation.columns, editor.newline), section, after)
        return
    last = _clear_of_tables(editor, after) if after >= 0 else editor.last_of(section)
    before = editor.blocks[last] if last >= 0 else Block("other", "")
    is_sentence = before.kind == "sentence" and not before.is_row
    is_bullet = operation.start == "bullet" or (not operation.start and is_sentence and bool(before.lead))
    if is_bullet:
        block = editor.reworded(block._replace(lead="- "), block.body)
    continues = is_sentence and operation.start != "paragraph" and is_bullet == bool(before.lead)
    if after >= 0 or continues:
        editor.insert(last + 1, [block], apart=not continues)
    else:
        editor.append(section, [block], apart=True)


def _clear_of_tables(editor: Editor, at: int) -> int:
    """The position itself, or the last of the table that holds it."""
    return max(rows_around(editor.blocks, at), default=at)


def _place_row(editor: Editor, row: Block, head: Block, section: str, after: int) -> None:
    """In the table with that head, which is made if need be."""
    blocks = editor.blocks

    def is_its_head(at: int) -> bool:
        return is_head(blocks[at]) and blocks[at].hash == head.hash

    start, end = editor.bounds(section)
    heads = [at for at in range(start + 1, end) if is_its_head(at)] if start >= 0 else []
    if after >= 0 and any(map(is_its_head, rows_around(blocks, after))):
        editor.insert(after + 1, [row], apart=False)
    elif heads:
        editor.insert(_clear_of_tables(editor, heads[-1]) + 1, [row], apart=False)
    elif after >= 0:
        editor.insert(_clear_of_tables(editor, after) + 1, [head, row], apart=True)
    else:
        editor.append(section, [head, row], apart=True)
