"""A person's word on one claim or page, given with no editor: a fix, a rejection, a confirmation or a note."""

from wikimem._core.errors import NotFound, StalePlan, UsageError
from wikimem._core.markup import code_span, escape, escape_inline, link
from wikimem._core.text.secrets import find_secrets
from wikimem._core.text.words import squeeze
from wikimem._core.values import Belief, ChangeSet, is_labelled, label_of
from wikimem._store.draft import Draft, PageDraft, finish
from wikimem._store.pages.editor import Editor
from wikimem._store.pages.edits import correction
from wikimem._store.pages.page import Block, encode

NOTE = "note"
_NOTES = "Notes"


def _live_claim(draft: Draft, id: str) -> tuple[PageDraft, Belief]:
    found = draft.pages.claim(id)
    if not found:
        raise NotFound(f"There is no claim {id}.", hint="It may have been deleted or retracted.")
    if found[1].status in ("superseded", "rejected"):
        raise StalePlan(f"That fact is {found[1].status} by now.", hint="Look at what the page says today.")
    return found


def _check_typed(text: str) -> None:
    if not text.strip():
        raise UsageError("There is no text.", hint="Type what the page should say.")
    for secret in find_secrets(text):
        raise UsageError(f"Line {secret.line} looks like {secret.kind}.", hint="Take it out. Nothing was saved.")


def _record(draft: Draft, page: PageDraft, what: str, keys: tuple[str, ...], text: str) -> None:
    draft.journal.decide(what, keys, f"on {link(page.title, draft.layout.decisions, page.path)}, {code_span(text)}")


def _finish(draft: Draft, page: PageDraft, verb: str, done: str, claim: Belief) -> ChangeSet:
    """The log and the commit carry no claim text, so that erasing a source need not rewrite them."""
    draft.journal.log.append(f"**{done}** a fact on {link(page.title, draft.layout.log, page.path)}.")
    if any(block.kind == "sentence" for block in page.stored.blocks):
        page.state["unwritten"] = "true"
    return finish(draft, "review", f"{verb} claim {claim.id} on {page.path}")


def plan_fix(draft: Draft, id: str, text: str) -> ChangeSet:
    """As if the person had retyped the claim's line. For an attribute, `text` is its value."""
    _check_typed(text)
    page, claim = _live_claim(draft, id)
    old, typed = claim.wording, escape(text)
    if squeeze(text) in (old.text, old.value):
        raise UsageError("That is what the fact says already.", hint="Change the text, or confirm the fact.")
    if is_labelled(old):
        typed = f"**{escape_inline(label_of(old.attribute, old.qualifier))}** {escape_inline(squeeze(text))}"
    evidence = [page.evidence[e.key]._replace(claim=claim.id) for e in claim.evidence]
    fixed = correction(typed, evidence, draft.schema, draft.now, draft.vault.git.person)
    # A fix settles a dispute too: the person has seen every side.
    rivals = [e for rival in draft.pages.beliefs(page).claims if rival.id in claim.rivals for e in rival.evidence]
    page.put(fixed._replace(replaces=(*fixed.replaces, *(e.key for e in rivals))))
    if (bullet := page.stored.shown.get(claim.id)) and bullet.kind == "claim":
        page.corrected[bullet] = fixed.key
    _record(draft, page, "correct", (fixed.key, *fixed.replaces), fixed.text)
    return _finish(draft, page, "Correct", "Corrected", claim)


def plan_rejection(draft: Draft, id: str) -> ChangeSet:
    page, claim = _live_claim(draft, id)
    page.put(*(page.evidence[e.key]._replace(rejected=draft.now, accepted="") for e in claim.evidence))
    _record(draft, page, "reject", tuple(e.key for e in claim.evidence), claim.wording.text)
    return _finish(draft, page, "Reject", "Rejected", claim)


def plan_confirmation(draft: Draft, id: str) -> ChangeSet:
    """It counts as a person's evidence of today, and answers every doubt that has been raised so far."""
    page, claim = _live_claim(draft, id)
    if claim.status == "disputed":
        raise StalePlan("That fact is disputed by now.", hint="Decide it on the review page.")
    latest = page.evidence[claim.evidence[-1].key]
    if not latest.accepted or latest.accepted[:10] < draft.now[:10] or claim.doubts:
        page.put(latest._replace(accepted=draft.now, beside=(*latest.beside, *(e.key for e in claim.doubts))))
        _record(draft, page, "accept", (latest.key,), claim.wording.text)
        return _finish(draft, page, "Confirm", "Confirmed", claim)
    return finish(draft, "review", "")


def plan_note(draft: Draft, path: str, text: str) -> ChangeSet:
    """A signed paragraph that belongs to the person, like any that they type into the file."""
    _check_typed(text)
    if not draft.vault.catalog.page(path):
        raise NotFound(f"There is no page {path}.", hint="It may have been moved or merged. Try a search.")
    page = draft.pages.get(path).stored
    signed = f"{escape(text)} *({escape_inline(draft.vault.git.person)}, {draft.now[:10]})*"
    if signed not in page.text:
        editor = Editor(page)
        editor.append(_NOTES, [Block("other", signed + page.newline)], apart=True)
        draft.files[path] = encode(page.front + editor.text())
        draft.journal.log.append(f"**Added** a note to {link(page.title, draft.layout.log, path)}.")
    return finish(draft, NOTE, f"Add a note to {path}")
