"""From a sheet to the text of its page."""

from datetime import date, timedelta
from functools import partial
from typing import Any

from wikimem._core.confidence import confidence
from wikimem._core.frontmatter import Bare, list_of, patch_front, text_of
from wikimem._core.markup import link, relative
from wikimem._core.rules import Rules, is_proposal
from wikimem._core.succession import Succession
from wikimem._core.text.names import slug
from wikimem._core.values import LIVE, PERSON, Belief, Evidence, Source, digest
from wikimem._store.draft.draft import Draft
from wikimem._store.draft.prose import about_source, about_subject, model_lines, page_of_document, record_lines
from wikimem._store.draft.sheet import Sheet
from wikimem._store.pages.bullets import write_bullet
from wikimem._store.pages.editor import Editor, Line, shown_statuses
from wikimem._store.pages.footnotes import write_footnote
from wikimem._store.pages.sources import source_book, source_meta

_OUR_KEYS = {
    "type",
    "title",
    "aliases",
    "confidence",
    "sources",
    "generated",
    "stale_after",
    "verified",
    "protected_since",
    "status",
    "superseded_by",
    "supersedes",
    "superseded_in_part_by",
    "supersedes_in_part",
}


def is_spent(sheet: Sheet) -> bool:
    """Whether nothing is left of a subject's page: no claim, and nothing that a person wrote."""
    page = sheet.page
    if sheet.evidence or "subject" not in sheet.book or "merged" in sheet.book or not page.evidence:
        return False
    ours = set(sheet.book.get("aliases", "").split("\n"))
    plain_front = (
        set(page.meta) <= _OUR_KEYS and " #" not in page.front and "\n#" not in page.front and set(page.aliases) <= ours
    )
    return plain_front and not any(text.strip() for _, text in page.notes())


def render(draft: Draft, sheet: Sheet, *, settled: bool = True) -> str:
    """A page that is not `settled` is marked for writing again, once the rest of a merge has arrived."""
    page, rules = sheet.page, draft.rules(sheet)
    place = {key: n for n, key in enumerate(sheet.evidence)}  # orders the sentences of one line

    def order(claim: Belief) -> tuple[object, ...]:
        first = claim.evidence[0]
        return first.recorded, draft.source(first.source).date, first.source, first.start_line, place[first.key]

    claims = sorted(draft.beliefs(sheet).claims, key=order)
    cited: dict[str, list[Evidence]] = {}
    for e in sorted((e for claim in claims for e in claim.evidence), key=lambda e: place[e.key]):
        cited.setdefault(e.source, []).append(e)
    source = draft.source(sheet.book["source"]) if "source" in sheet.book else None
    record = next((s for s in map(draft.source, cited) if s.record and s.record == sheet.book.get("subject")), None)
    editor, book = Editor(page, sheet.dead_links), dict[str, Any](sheet.book)
    by_id, linker = {claim.id: claim for claim in claims}, partial(draft.directory.linked, sheet.path)
    filed = {e.key: claim.id for claim in claims for e in claim.evidence}
    bullets = [write_bullet(sheet.path, c, by_id, linker, _remark(draft, c, rules, record)) for c in claims]
    editor.set_claims(bullets, {line: filed.get(key, "") for line, key in sheet.renamed.items()})
    editor.set_footnotes({id: write_footnote(sheet.path, draft.source(id), pieces) for id, pieces in cited.items()})
    meta = _aliases(sheet, book)
    notice, links = _succession(draft, sheet, source or record, book)
    if "question" in book and is_out_of_date(draft, sheet):
        notice.append(Line("> **Out of date:** claims that this answer used have changed."))
    editor.set_lines("notice", notice)
    if "answer" in sheet.prose:
        editor.set_lines("answer", sheet.prose["answer"])
    if source:
        about, fed = about_source(draft, sheet, source)
        editor.set_lines("fed", fed)
        meta |= source_meta(source, draft.layout.sources)
        book |= source_book(source)
    else:
        opening = model_lines(draft, sheet, "opening")
        editor.set_lines("opening", opening)
        editor.set_lines("overview", model_lines(draft, sheet, "overview"))
        editor.set_lines("records", [] if record else record_lines(draft, sheet))
        rewritten = any(b.kind == "generated" and b.edited and b.name in ("opening", "about") for b in page.blocks)
        about = [] if rewritten else about_subject(draft, sheet, record, has_opening=bool(opening))
    editor.set_lines("about", about)
    book["unsettled"] = not settled
    book["rev"] = "" if source else digest(*sorted(sheet.evidence), size=4)
    editor.set_book({name: value == "true" or value for name, value in (book | {"at": sheet.path}).items()})
    standing = {} if source else _standing(draft, sheet, claims, rules)
    meta |= standing | links | _provenance(draft, sheet, cited) | sheet.meta
    body = editor.text()
    # Confidence falls a little every day, and a page is not rewritten for a small fall alone.
    drift = abs(float(standing.get("confidence") or 0) - (stored_confidence(sheet) or 0))
    if drift < draft.vault.config.confidence_drift:
        unmoved = {key: value for key, value in meta.items() if key != "confidence"}
        if sheet.hash and patch_front(page.front, page.meta, unmoved, page.newline) + body == page.text:
            return page.text
    author = page.meta.get("generated")
    kept = text_of(author.get("by")) if isinstance(author, dict) and not draft.model else ""
    meta["generated"] = {"by": kept or f"wikimem/{draft.model or 'builtin'}", "at": Bare(draft.now[:19] + "Z")}
    return patch_front(page.front, page.meta, meta, page.newline) + body


def page_confidence(draft: Draft, sheet: Sheet) -> float | None:
    """The mean of its live claims'."""
    rules = draft.rules(sheet)
    values = [
        confidence(claim, rules, draft.now).value for claim in draft.beliefs(sheet).claims if claim.status in LIVE
    ]
    return round(sum(values) / len(values), 2) if values else None


def stored_confidence(sheet: Sheet) -> float | None:
    try:
        return float(text_of(sheet.page.meta.get("confidence")))
    except ValueError:
        return None


def is_out_of_step(draft: Draft, sheet: Sheet) -> bool:
    """Whether a claim stands under a heading that its status does not give, as after an edit to the schema."""
    shown = shown_statuses(sheet.page)
    return any(shown.get(c.id) != c.status.replace("rejected", "superseded") for c in draft.beliefs(sheet).claims)


def is_out_of_date(draft: Draft, answer: Sheet) -> bool:
    """Whether a claim that a saved answer used has changed its status, or is gone."""
    used = (entry.partition(":") for entry in answer.book.get("used", "").split(",") if entry)
    return any(not (found := draft.claim(id)) or found[1].status != status for id, _, status in used)


def _remark(draft: Draft, claim: Belief, rules: Rules, record: Source | None) -> str:
    sources = [draft.source(id) for id in dict.fromkeys(e.source for e in claim.evidence)]
    if claim.status == "disputed" and rules.type.policy == "attribute":
        return "according to " + " and ".join(source.author or source.title for source in sources)
    if claim.status != "current" or (record and sources == [record]):
        return ""
    if all(draft.succession(source).replaced_by for source in sources):
        return "from a superseded document"
    return "proposed" if all(is_proposal(source, draft.schema) for source in sources) else ""


def _aliases(sheet: Sheet, book: dict[str, Any]) -> dict[str, Any]:
    """A person's aliases stay, and one of ours that a person removed is not put back."""
    earlier = [name for name in book.get("aliases", "").split("\n") if name]
    used = [e.alias for e in sheet.evidence.values() if e.alias and not e.subject]
    used += book.get("names", "").split("\n") if "subject" in book and "names" in book else []
    theirs = [name for name in sheet.page.aliases if name not in earlier]
    ours = [name for name in dict.fromkeys(used) if name not in theirs and name != sheet.title]
    book["aliases"] = "\n".join(sorted(ours))
    names = [name for name in sheet.page.aliases if name in theirs or name in ours] + [
        name for name in ours if name not in earlier
    ]
    return {"aliases": names} if names != sheet.page.aliases else {}


def _standing(draft: Draft, sheet: Sheet, claims: list[Belief], rules: Rules) -> dict[str, Any]:
    mean = page_confidence(draft, sheet)
    if mean is None:
        return {"confidence": "", "stale_after": ""}
    half_life = rules.type.half_life
    confirmed = max(e.accepted or e.date for claim in claims if claim.status in LIVE for e in claim.evidence)
    stale = (
        date.fromisoformat(min(confirmed[:10], "9000-01-01")) + timedelta(min(half_life, 36500)) if half_life else ""
    )
    return {"confidence": Bare(f"{mean:.2f}"), "stale_after": Bare(stale)}


def _provenance(draft: Draft, sheet: Sheet, cited: dict[str, list[Evidence]]) -> dict[str, Any]:
    """`sources` and `verified`, beside any entries that a person made."""
    meta, ours = sheet.page.meta, {e.source for e in sheet.page.evidence} | set(cited)
    wanted = {id: {"id": id, "resource": relative(sheet.path, draft.source(id).path)} for id in cited}
    entries = []
    for entry in meta["sources"] if isinstance(meta.get("sources"), list) else list_of(meta.get("sources")):
        id = text_of(entry.get("id")) if isinstance(entry, dict) else ""
        if id in wanted or id not in ours:
            entries.append(entry | wanted.pop(id) if isinstance(entry, dict) and id in wanted else entry)
    found: dict[str, Any] = {"sources": entries + list(wanted.values())}
    checks = meta.get("verified") or []
    checks = checks if isinstance(checks, list) else [checks]
    new = [{"by": f"human:{slug(e.by)}", "at": Bare(e.recorded[:19] + "Z")} for e in cited.get(PERSON, ())]
    if new := [check for i, check in enumerate(new) if check not in checks + new[:i]]:
        found["verified"] = checks + new
    return found


def _succession(
    draft: Draft, sheet: Sheet, source: Source | None, book: dict[str, Any]
) -> tuple[list[Line], dict[str, Any]]:
    related = draft.succession(source) if source else Succession()
    groups: dict[str, list[tuple[str, str]]] = {
        key: [] for key in ("superseded_by", "superseded_in_part_by", "supersedes", "supersedes_in_part")
    }
    for keys, side in (
        (("superseded_by", "superseded_in_part_by"), related.successors),
        (("supersedes", "supersedes_in_part"), related.predecessors),
    ):
        for other, in_part in side:
            groups[keys[in_part]].append(
                (other.title, other.page) if "source" in book else page_of_document(draft, other)
            )
    if "merged" in book:
        groups["superseded_by"] += [(home.title, home.path) for home in draft.directory.exact(book["merged"])[:1]]
    groups["supersedes"] += [
        (path.rpartition("/")[2][:-3], path) for path in book.get("absorbed", "").split("\n") if path
    ]
    notice = []
    for key, pages in groups.items() if source or "merged" in book else ():
        label = "Merged into" if "merged" in book else key.replace("_", " ").capitalize()
        links = ", ".join(link(title, sheet.path, path) for title, path in pages)
        notice += [Line(f"> **{label}** {links}.")] if pages else []
    if "archived" in book:
        notice.append(Line(f"> **Archived** on {book['archived']}: nothing has confirmed or used it for a long time."))
    meta: dict[str, Any] = {key: [relative(sheet.path, path) for _, path in pages] for key, pages in groups.items()}
    retired = groups["superseded_by"] or "archived" in book or (source and source.state == "retracted")
    meta["status"] = "deprecated" if retired else ""
    # These keys may be a person's too, so only those that wikimem set are ever cleared.
    ours = book.get("keys", "").split(",")
    book["keys"] = ",".join(key for key, value in meta.items() if value)
    return notice, {key: value for key, value in meta.items() if value or key in ours}
