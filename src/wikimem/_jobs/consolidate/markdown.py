"""A pass's report as markdown, to serve as the body of a pull request."""

from wikimem._core.markup import code_span, printable
from wikimem._core.results import Action, Consolidation

# GitHub takes 65,536 characters.
_LISTED, _DETAIL = 30, 360
_ORDER = ("promoted", "merged", "archived", "protected")
_REJECTING = """## To reject a change for good

Closing this pull request is not enough, since the next pass would propose the same. On the main branch run
`wikimem review reject ID` with the id shown, or `wikimem retract PATH` for a source, and push. After merging,
`wikimem undo` takes back the whole pass.
"""


def _line(action: Action) -> str:
    # Code spans, so that a claim can neither mention a user nor load an image.
    parts = [f"**{action.kind.capitalize()}**", *([code_span(printable(action.page))] if action.page else [])]
    return f"- {' '.join(parts)}: {code_span(printable(action.detail[:_DETAIL]))}" + (
        f" (id `{action.id}`)" if action.id else ""
    )


def sections(report: Consolidation) -> list[tuple[str, list[Action]]]:
    """What could do harm comes first."""
    changed = sorted(report.changed, key=lambda a: _ORDER.index(a.kind) if a.kind in _ORDER else len(_ORDER))
    found = [
        ("Changed", changed),
        ("Held", report.held),
        ("Needs a person", report.needs_person),
        ("Open questions", report.questions),
        ("Audit", report.audit),
    ]
    return [(heading, actions) for heading, actions in found if actions]


def as_markdown(report: Consolidation) -> str:
    lines = [f"# Consolidation of {report.date}", "", *([] if report.changed else ["Nothing changed.", ""])]
    for heading, actions in sections(report):
        more = [f"- and {len(actions) - _LISTED} more"] if len(actions) > _LISTED else []
        lines += [f"## {heading} ({len(actions)})", "", *map(_line, actions[:_LISTED]), *more, ""]
    return "\n".join([*lines, _REJECTING if report.changed else ""])
