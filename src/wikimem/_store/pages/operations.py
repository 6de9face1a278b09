"""Applying a writer's operations to a page. One that names a block which is no longer there is dropped."""

from collections.abc import Sequence

from wikimem._core.markup import escape
from wikimem._core.values import Operation
from wikimem._store.pages.editor import Editor, topic_heading
from wikimem._store.pages.page import Block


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
            old = editor.blocks[at]
            editor.remove(lambda block: block is old)  # noqa: B023
            if operation.op == "move":
                _place(editor, editor.reworded(old._replace(lead="", extra=""), old.body), operation, follows)


def _position(editor: Editor, hash: str) -> int:
    return next((i for i, block in editor.generated() if block.kind == "sentence" and block.hash == hash), -1)


def _sentence(editor: Editor, operation: Operation, old: Block | None = None) -> Block:
    lead, extra = (old.lead, old.extra) if old else ("", "")
    return editor.block("sentence", escape(operation.text), operation.claims, lead=lead, extra=extra)._replace(
        keys=operation.keys
    )


def _place(editor: Editor, block: Block, operation: Operation, follows: dict[str, str]) -> None:
    section = topic_heading(operation.section) if operation.section else ""
    after = _position(editor, follows.get(operation.after, operation.after))
    follows[operation.after] = block.hash if after >= 0 else ""
    last = after if after >= 0 else editor.last_of(section)
    before = editor.blocks[last] if last >= 0 else Block("other", "")
    is_bullet = operation.start == "bullet" or (not operation.start and before.kind == "sentence" and bool(before.lead))
    if is_bullet:
        block = editor.reworded(block._replace(lead="- "), block.body)
    continues = before.kind == "sentence" and operation.start != "paragraph" and is_bullet == bool(before.lead)
    if after >= 0 or continues:
        editor.insert(last + 1, [block], apart=not continues)
    else:
        editor.append(section, [block], apart=True)
