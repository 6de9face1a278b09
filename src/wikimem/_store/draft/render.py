"""From a page's draft to its text and its record."""

from typing import Any, NamedTuple

from wikimem._core.frontmatter import patch_front, text_of
from wikimem._core.rules import Rules, is_proposal
from wikimem._core.values import PERSON, Belief, Source, as_seen, keys_digest
from wikimem._store.draft import frontmatter, lines
from wikimem._store.draft.draft import Draft
from wikimem._store.draft.page_draft import PageDraft
from wikimem._store.pages.bullets import write_bullet, write_footnote
from wikimem._store.pages.editor import DOUBTED, Editor, Line, shown_statuses
from wikimem._store.pages.links import link_path, link_targets, with_links, without_links
from wikimem._store.pages.operations import apply_operations
from wikimem._store.pages.page import Block
from wikimem._store.pages.record import PageRecord
from wikimem._store.pages.sources import source_meta, source_state

# The retired and the disputed claims that a page shows. `wikimem claims --all` lists the rest.
_MOST_SHOWN, _SHOWN_BYTES = 40, 6000
_RELATED_SHOWN = 3
_KEPT_IN_RECORD = ("type", "title", "aliases", "pinned", "protected_since", "resource", "date", "hash", "trust")
_OF_FORMAT_1 = ("at", "rev", "basis", "unsettled", "unsummarised")


class Rendered(NamedTuple):
    text: str
    record: PageRecord


def is_spent(draft: Draft, page: PageDraft) -> bool:
    """Whether nothing is left of a subject's page: no claim, and nothing that a person wrote."""
    stored = page.stored
    if page.deleted:
        return True
    if page.evidence or "subject" not in page.state or "merged" in page.state:
        return False
    if "gathers" in page.state:
        if any(block.kind == "sentence" for block in with_prose(draft, page).blocks):
            return False
    elif (page.hash and not stored.evidence and not stored.expected) or any(
        p.evidence for p in draft.pages.parts_of(page)
    ):
        return False
    ours = set(page.state.get("aliases", "").split("\n"))
    has_comment = " #" in stored.front or "\n#" in stored.front
    plain_front = set(stored.meta) <= frontmatter.OUR_KEYS and not has_comment and set(stored.aliases) <= ours
    return plain_front and not any(text.strip() for _, text in stored.notes())


def is_citable(claim: Belief) -> bool:
    """Whether prose may state it. The others need the remarks that a bullet has."""
    return claim.status == "current" and claim.wording.source != PERSON


def minor_claims(draft: Draft, page: PageDraft) -> list[Belief]:
    """Those that a writer found not worth a sentence. They have a footnote, and no bullet."""
    ids = set(page.state.get("minor", "").split())
    return [claim for claim in draft.pages.beliefs(page).claims if claim.id in ids and is_citable(claim)] if ids else []


def with_prose(draft: Draft, page: PageDraft) -> Editor:
    """The page with the writer's operations applied, and without the sentences whose claims no longer hold."""
    editor, own, seen = Editor(page.stored), {c.id: c for c in draft.pages.beliefs(page).claims}, set[str]()

    def holds(id: str, key: str) -> bool:
        may_be_anothers = "gathers" in page.state or id in page.state.get("borrowed", "").split()
        found = draft.pages.claim(id) if id not in own and may_be_anothers else None
        claim = found[1] if found else own.get(id)
        if claim is None or not is_citable(claim):
            return False
        doubts = (True,) if claim.doubts else (True, False)
        return any(as_seen(e.key, doubted=doubted) == key for e in claim.evidence if not e.until for doubted in doubts)

    def is_stale(block: Block) -> bool:
        if block.kind != "sentence" or block.edited:
            return False
        is_repeat = block.hash in seen
        seen.add(block.hash)
        return is_repeat or not all(map(holds, block.claims, block.keys))

    apply_operations(editor, page.operations)
    editor.remove(is_stale)
    # A reworded sentence about other pages' claims corrects nothing here, and must not be lost for that.
    filed = {e.claim for e in page.stored.evidence}
    editor.release(lambda b: b.kind == "sentence" and b.edited and bool(b.body.strip()) and filed.isdisjoint(b.claims))
    return editor


def render(draft: Draft, page: PageDraft) -> Rendered:
    editor, state = with_prose(draft, page), {k: v for k, v in page.state.items() if k not in _OF_FORMAT_1}
    source = draft.sources.get(state["source"]) if "source" in state else None
    cited = dict.fromkeys(e.source for e in page.evidence.values())
    record = next((s for s in map(draft.sources.get, cited) if s.record and s.record == page.subject), None)
    _set_claims(draft, page, editor, record)
    notices, links = frontmatter.succession(draft, page, source or record, state)
    _set_lines(draft, page, editor, notices, source, record)
    _set_links(draft, page, editor)
    own = {claim.id: claim for claim in draft.pages.beliefs(page).claims}

    def footnote(id: str) -> str:
        claim = own.get(id) or (found[1] if (found := draft.pages.claim(id)) else None)
        return write_footnote(page.path, claim, draft.sources.get, draft.schema) if claim else ""

    editor.set_footnotes(footnote)
    meta = frontmatter.aliases(page, state) | (
        source_meta(source, draft.layout.sources) if source else frontmatter.standing(draft, page)
    )
    meta |= links | frontmatter.provenance(page) | page.meta
    given = state | {"evidence": keys_digest(page.evidence)} | dict(source_state(source) if source else {})
    if page.stored.is_format1 and "subject" in state:
        given["file"] = page.state.get("at", "").rpartition("/")[2][:-3]
    state = {name: "true" if value is True else value for name, value in given.items() if value}
    kept = {key: value for key in _KEPT_IN_RECORD if (value := (page.stored.meta | meta).get(key))}
    body = editor.text()
    revised = (page.stored.record or PageRecord()).revised(editor.records(), state, kept)
    return Rendered(_front(draft, page, meta | {"revision": revised.heads[0]}, body) + body, revised)


def _front(draft: Draft, page: PageDraft, meta: dict[str, Any], body: str) -> str:
    stored = page.stored
    # A formatter may have destroyed the frontmatter, which the record then stood in for.
    old, meta = (stored.meta, meta) if stored.front.strip("\ufeff") else ({}, stored.meta | meta)
    # Confidence falls a little every day, and a page is not rewritten for a small fall alone.
    drift = abs(float(meta.get("confidence") or 0) - (frontmatter.stored_confidence(page) or 0))
    if drift < draft.vault.config.confidence_drift and page.hash:
        unmoved = {key: value for key, value in meta.items() if key != "confidence"}
        if patch_front(stored.front, old, unmoved, stored.newline) + body == stored.text:
            return stored.front
    author = old.get("generated")
    kept = text_of(author.get("by")) if isinstance(author, dict) and draft.model in ("", "builtin") else ""
    return patch_front(
        stored.front, old, meta | {"generated": {"by": kept or f"wikimem/{draft.model or 'builtin'}"}}, stored.newline
    )


def _shown(claims: list[Belief]) -> list[Belief]:
    """The current and the upcoming claims, and the latest of the others."""
    claims = [claim for claim in claims if not _is_settled(claim)]
    kept = {claim.id for claim in claims if claim.status in ("current", "upcoming")}
    for statuses in (("disputed",), ("superseded", "rejected")):
        room = _SHOWN_BYTES
        for claim in sorted(
            (c for c in claims if c.status in statuses), key=lambda c: c.valid_to or c.valid_from, reverse=True
        )[:_MOST_SHOWN]:
            kept |= {claim.id} if room > 0 else set()
            room -= len(claim.wording.quote)
    return [claim for claim in claims if claim.id in kept]


def _is_settled(claim: Belief) -> bool:
    """A task that is done or a question that is answered is no change of fact, and would crowd those out."""
    is_overtaken = claim.status == "superseded" and bool(claim.superseded_by)
    return is_overtaken and claim.wording.nature in ("action", "proposal", "question")


def _is_doubted(claim: Belief) -> bool:
    return claim.status == "current" and bool(claim.doubts)


def _set_claims(draft: Draft, page: PageDraft, editor: Editor, record: Source | None) -> None:
    """Each claim that no sentence states gets a bullet."""
    rules, place = draft.pages.rules(page), {key: n for n, key in enumerate(page.evidence)}

    def order(claim: Belief) -> tuple[object, ...]:
        first = claim.evidence[0]
        return first.recorded, draft.sources.get(first.source).date, first.source, first.start_line, place[first.key]

    claims = sorted(draft.pages.beliefs(page).claims, key=order)
    stated = {id for _, block in editor.generated() if block.kind == "sentence" for id in block.claims}
    by_id, shown = {claim.id: claim for claim in claims}, _shown(claims)
    minor = [claim.id for claim in minor_claims(draft, page) if claim.id not in stated]
    listed = [c for c in shown if c.id not in minor and (c.id not in stated or _is_doubted(c))]
    bullets = [write_bullet(c, by_id, _remark(draft, c, rules, record)) for c in listed]
    if stated:  # what is in doubt does not interrupt an article
        bullets = [b._replace(section=DOUBTED) if _is_doubted(by_id[b.claims[0]]) else b for b in bullets]
    filed = {e.key: claim.id for claim in claims for e in claim.evidence}
    editor.set_claims(bullets, {block: filed.get(key, "") for block, key in page.corrected.items()})
    _mention_the_rest(editor, minor, sum(not _is_settled(claim) for claim in claims) - len(shown))


def _mention_the_rest(editor: Editor, minor: list[str], hidden: int) -> None:
    editor.set_lines("minor", [Line("Lesser remarks and tasks are in the footnotes.", tuple(minor))] if minor else [])
    editor.set_lines(
        "older", [Line(f"{hidden} more are left out here. `wikimem claims --all` lists them.")] if hidden else []
    )


def _set_lines(
    draft: Draft, page: PageDraft, editor: Editor, notices: list[Line], source: Source | None, record: Source | None
) -> None:
    if "question" in page.state and is_out_of_date(draft, page):
        notices.append(Line("**Out of date:** claims that this answer used have changed."))
    notices += [Line(f"Part of {whole}.") for whole in lines.links_to(draft, page, [page.state.get("part_of", "")])]
    editor.set_lines("notice", notices)
    for slot, given in page.lines.items():
        editor.set_lines(slot, given)
    if source:
        editor.set_lines("about", lines.about_source(draft, page, source))
        editor.remove(lambda block: block.name == "summary" and block.kind == "line" and source.state == "retracted")
        has_summary = any(block.kind == "line" and block.name == "summary" for block in editor.blocks)
        editor.set_lines("fed", lines.fed_by_source(draft, page, source, has_summary=has_summary))
    else:
        editor.set_lines("about", lines.about_record(page, record) if record else [])
        editor.set_lines("records", [] if record else lines.record_lines(draft, page))
    editor.set_lines("parts", lines.part_lines(draft, page))
    current = {claim.id for claim in draft.pages.beliefs(page).claims if claim.status == "current"}
    editor.remove(
        lambda block: block.kind == "line" and block.name == "questions" and not current.issuperset(block.claims)
    )


def _set_links(draft: Draft, page: PageDraft, editor: Editor) -> None:
    """Takes out the links that lead nowhere, and links the first mention of each other page, and lists related ones."""
    has_moved = page.stored.moved_from or page.stored.has_moved_lines

    def is_dead(path: str) -> bool:
        return path in page.dead_links or bool(has_moved and not (draft.vault.root / path).exists())

    bodies = {
        i: without_links(page.path, block.body, is_dead) if "](" in block.body else block.body
        for i, block in editor.generated()
    }
    linked = {
        page.path,
        *(link_path(page.path, target) for body in bodies.values() if "](" in body for target in link_targets(body)),
    }
    linked |= {home.path for home in draft.pages.directory.exact(page.subject)}
    for i, body in bodies.items():
        body = with_links(page.path, body, draft.pages.directory.mentions, linked)
        if body != editor.blocks[i].body:
            editor.blocks[i] = editor.reworded(editor.blocks[i], body)
    related = lines.links_to(draft, page, page.state.get("related", "").split("\n"), linked)[:_RELATED_SHOWN]
    editor.set_lines("related", [Line(", ".join(related))] if related else [])


def is_out_of_step(draft: Draft, page: PageDraft) -> bool:
    """Whether a claim stands under a heading that its status does not give, as after an edit to the schema."""
    shown, claims = shown_statuses(page.stored), _shown(list(draft.pages.beliefs(page).claims))
    shown |= {claim.id: "current" for claim in minor_claims(draft, page)}
    return any(shown.get(c.id) != c.status.replace("rejected", "superseded") for c in claims)


def is_out_of_date(draft: Draft, answer: PageDraft) -> bool:
    """Whether a claim that a saved answer used has changed its status, or is gone."""
    used = (entry.partition(":") for entry in answer.state.get("used", "").split(",") if entry)
    return any(not (found := draft.pages.claim(id)) or found[1].status != status for id, _, status in used)


def _remark(draft: Draft, claim: Belief, rules: Rules, record: Source | None) -> str:
    sources = [draft.sources.get(id) for id in dict.fromkeys(e.source for e in claim.evidence)]
    if claim.status == "disputed" and rules.type.policy == "attribute":
        return "according to " + " and ".join(source.author or source.title for source in sources)
    if claim.status != "current" or (record and sources == [record]):
        return ""
    if all(draft.sources.succession(source).replaced_by for source in sources):
        return "from a superseded document"
    return "proposed" if all(is_proposal(source, draft.schema) for source in sources) else ""
