"""A document as a model is shown it: numbered sentences, with their headings, nesting, speakers and dates."""

from collections.abc import Iterable, Iterator

from wikimem._core.text.words import squeeze
from wikimem._sources.document import Document
from wikimem._sources.statements import Statement

_CODE_LENGTH = 1200


def citable(document: Document) -> list[Statement]:
    """Every sentence, table row and piece of code of the document, in order."""
    statements = document.statements
    covered = {line for s in statements for line in range(s.start_line, s.end_line + 1)}
    return sorted([*statements, *_code(document, covered)], key=lambda statement: statement.start_line)


def _code(document: Document, covered: set[int]) -> Iterator[Statement]:
    for block in document.blocks:
        if block.kind == "code" and block.start not in covered:
            text = squeeze(block.text)[:_CODE_LENGTH].strip()
            yield Statement(
                text, text, block.start, block.end, block.section, block.speaker, True,
                setting=block.setting, above=block.above,
            )  # fmt: skip


def outline(entries: Iterable[tuple[Statement, str]]) -> str:
    """Lays out statements, each as the text given with it. Headings and parent bullets are added where missing."""
    lines: list[str] = []
    shown: set[int] = set()
    last: Statement | None = None
    for statement, text in entries:
        setting = statement.setting
        if setting.opens and (not last or last.setting != setting):
            lines.append(f"# {setting.opens}")
        if setting.date and (not last or last.setting.date[:10] != setting.date[:10]):
            lines.append(f"Date: {setting.date[:10]}")
        for ancestor in (ancestor for ancestor in statement.above if ancestor.line not in shown):
            lines.append(f"{_marker(ancestor.depth) or '## '}{ancestor.text}")
            shown.add(ancestor.line)
        if last and not statement.opens and statement.start_line <= last.end_line + 1:
            lines[-1] += f" {text}"
        else:
            who = statement.speaker or setting.author or setting.about
            lines.append(
                f"{_marker(statement.depth)}{f'{who}: ' if who else ''}{'(quoted) ' * bool(setting.aside)}{text}"
            )
        shown.add(statement.start_line)
        last = statement
    return "\n".join(lines)


def said(statement: Statement) -> str:
    """The statement's text, with its checkbox if it has one."""
    return {"open": "To do: ", "done": "Done: "}.get(statement.task, "") + statement.text


def _marker(depth: int) -> str:
    return " " * (depth - 1) + "- " if depth else ""
