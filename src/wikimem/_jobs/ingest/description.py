"""What a review branch would change, for a person to read. Retirements come first: they are what can do harm."""

from collections.abc import Callable, Sequence

from wikimem._core.markup import code_span, escape_inline
from wikimem._core.values import Belief, Source
from wikimem._jobs.ingest.tally import Effect

_HEADINGS = {"superseded": "Retired", "disputed": "Disputed", "added": "Added", "confirmed": "Confirmed"}
_LISTED = 200


def describe(effects: Sequence[Effect], source: Callable[[str], Source]) -> str:
    def quote(claim: Belief) -> str:
        e = claim.evidence[-1]
        return f"{code_span(e.quote)} ({escape_inline(source(e.source).path_of(e.version))}, line {e.start_line})"

    lines = []
    for what, heading in _HEADINGS.items():
        own = list({effect.claim.id: effect for effect in effects if effect.what == what}.values())
        lines += [f"## {heading} ({len(own)})", ""] if own else []
        for effect in own[: None if what == "superseded" else _LISTED]:
            claim, after = effect.claim, effect.successor
            where = f"**{escape_inline(claim.subject)}** ({claim.id})"
            if what != "superseded":
                lines.append(f"- {where}: {escape_inline(claim.wording.text)}")
                continue
            lines += [
                f"- {where}",
                f"  - Before: {escape_inline(claim.wording.text)}",
                f"  - After: {escape_inline(after.wording.text) if after else 'nothing: its source no longer says it'}",
                f"  - Quote: {quote(after or claim)}",
            ]
        lines += [""] if own else []
    return "\n".join(lines) or "No claim changes.\n"
