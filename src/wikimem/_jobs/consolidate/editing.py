"""Putting an editor's findings into a draft. Protection and dissent then hold as they do for any other verdict."""

from wikimem._core.markup import escape
from wikimem._core.results import Action
from wikimem._core.text.words import in_words
from wikimem._core.values import QUESTION_MARKS, Evidence, Verdict
from wikimem._jobs.binding import bind
from wikimem._jobs.consolidate.inspecting import Findings
from wikimem._jobs.consolidate.sweep import Sweep
from wikimem._jobs.review import queue
from wikimem._jobs.review.merging import merge_pages
from wikimem._stages.protocols import Edits, Inspection, KnownClaim
from wikimem._store.draft import Draft, PageDraft
from wikimem._store.pages.editor import Line

_SAID = {"ends": "replaces", "contradicts": "contradicts", "same": "says the same as", "doubts": "may replace"}


def apply_findings(sweep: Sweep, findings: Findings) -> None:
    draft, pages = sweep.draft, sorted(findings.pages.items())
    for path, (_, edits) in pages:
        _merge(sweep, draft.pages.get(path), edits.same_page)
    for path, (inspection, edits) in pages:
        page = draft.pages.get(path)
        _settle_doubts(sweep, page, inspection, edits)
        for first, relation, second in edits.verdicts:
            earlier, later = sorted(
                (inspection.claims[first], inspection.claims[second]), key=lambda c: (c.date, c.wording.recorded)
            )
            _store_verdict(sweep, earlier, relation, later)
        _note_what_is_open(sweep, page, inspection, edits)
    for name, kind in sorted(findings.topics.items()):
        if (id := sweep.permit("topic", name)) and not draft.pages.directory.homes(name):
            page = draft.pages.new(name, draft.schema.type(kind).name)
            page.state["gathers"] = "true"
            sweep.changed("gathered", page, "many pages mention it", id)
    if findings.left:
        sweep.report.held.append(Action("editing", "", f"{findings.left} more pages wait for a later pass's budget"))


def _merge(sweep: Sweep, page: PageDraft, title: str) -> None:
    draft = sweep.draft
    homes = [home for home in draft.pages.directory.exact(title) if home.writable and not home.parked] if title else []
    if not homes or homes[0].path == page.path or "merged" in page.state:
        return
    kept, old = sorted(
        (page, draft.pages.get(homes[0].path)), key=lambda p: (not sweep.is_protected(p), -len(p.evidence), p.path)
    )
    if not sweep.is_protected(old) and (id := queue.merge_key(old.title, kept.title)) not in sweep.declined:
        merge_pages(draft, old, kept, "wikimem")
        sweep.changed("merged", old, f"it is about the same thing as {kept.path}", id)


def _evidence(draft: Draft, claim: KnownClaim) -> list[tuple[PageDraft, Evidence]]:
    return [(page, page.evidence[key]) for key in claim.keys if (page := draft.pages.home_of_evidence(key))]


def _settle_doubts(sweep: Sweep, page: PageDraft, inspection: Inspection, edits: Edits) -> None:
    """A doubt goes unless the editor is unsure too. If it was right, a verdict takes its place."""
    relations = {frozenset((first, second)): relation for first, relation, second in edits.verdicts}
    for pair in (pair for pair in inspection.suspected if relations.get(frozenset(pair)) != "doubts"):
        old, new = (inspection.claims[at] for at in pair)
        for own, other in ((old, new), (new, old)):
            for home, e in _evidence(sweep.draft, own):
                kept = (v for v in e.verdicts if v.relation not in ("doubts", "resembles") or v.key not in other.keys)
                home.put(e._replace(verdicts=tuple(kept)))
        page.touch()
        if frozenset(pair) not in relations:
            # Or builtin would find the likeness again.
            for home, e in _evidence(sweep.draft, new)[:1]:
                home.put(e.with_verdicts(Verdict("both", key) for key in old.keys))
            sweep.changed("cleared", page, f"“{old.wording.text[:160]}” still holds beside “{new.wording.text[:160]}”")


def _store_verdict(sweep: Sweep, earlier: KnownClaim, relation: str, later: KnownClaim) -> None:
    draft, hold = sweep.draft, sweep.permit("verdict", earlier.keys[0] + later.keys[0])
    old, new = _evidence(draft, earlier), _evidence(draft, later)
    if not hold or not old or not new:
        return
    (page, first), (home, e) = old[0], new[0]
    verdicts = [Verdict(relation, piece.key) for _, piece in old]
    is_beside = (page, first.subject) == (home, e.subject)
    is_known = any(piece.quote == e.quote and verdicts[0] in piece.verdicts for piece in (e, *page.evidence.values()))
    if is_known or (relation == "same" and not is_beside):
        return
    if is_beside or relation == "doubts":
        home.put(e.with_verdicts(verdicts))
    else:
        bind(draft, e._replace(verdicts=tuple(verdicts), replaces=()), e.date, is_placed=True)
    for verdict in verdicts if relation == "doubts" else ():
        draft.pages.doubt(e.key, verdict.key)
    if relation in _SAID:
        sweep.changed(
            "judged", page, f"“{later.wording.text[:160]}” {_SAID[relation]} “{earlier.wording.text[:160]}”", hold=hold
        )


def _note_what_is_open(sweep: Sweep, page: PageDraft, inspection: Inspection, edits: Edits) -> None:
    if "merged" in page.state:
        return
    questions = [(text, tuple(inspection.claims[at].wording.claim for at in cited)) for text, cited in edits.questions]
    # The editor does not see the article, and would repeat its questions.
    is_asked = any(b.kind == "sentence" and b.body.endswith(QUESTION_MARKS) for b in page.stored.blocks)
    page.touch().lines["questions"] = [Line(escape(text), claims, "- ") for text, claims in questions if not is_asked]
    sweep.report.questions += [Action("question", page.path, text) for text, _ in questions]
    if edits.split:
        sweep.report.needs_person.append(Action("split", page.path, f"it may read better as {in_words(edits.split)}"))
