"""The frontmatter that wikimem keeps on a page, and the notices that go with it."""

from datetime import date, timedelta
from typing import Any

from wikimem._core.confidence import confidence
from wikimem._core.frontmatter import Bare, text_of
from wikimem._core.markup import link, relative
from wikimem._core.succession import Succession
from wikimem._core.text.names import slug
from wikimem._core.values import LIVE, PERSON, Source
from wikimem._store.draft.draft import Draft
from wikimem._store.draft.lines import page_of_document
from wikimem._store.draft.page_draft import PageDraft
from wikimem._store.pages.editor import Line

OUR_KEYS = frozenset(
    "type title aliases confidence sources generated revision stale_after verified protected_since status "
    "superseded_by supersedes superseded_in_part_by supersedes_in_part".split()
)
# By frontmatter key, such as "supersedes", the title and path of each page.
_Relations = dict[str, list[tuple[str, str]]]


def page_confidence(draft: Draft, page_draft: PageDraft) -> float | None:
    """The mean of its live claims'."""
    rules = draft.pages.rules(page_draft)
    values = [
        confidence(claim, rules, draft.now).value
        for claim in draft.pages.beliefs(page_draft).claims
        if claim.status in LIVE
    ]
    return round(sum(values) / len(values), 2) if values else None


def stored_confidence(page_draft: PageDraft) -> float | None:
    try:
        return float(text_of(page_draft.stored.meta.get("confidence")))
    except ValueError:
        return None


def aliases(page: PageDraft, state: dict[str, Any]) -> dict[str, Any]:
    """A person's aliases stay, and one of ours that a person removed is not put back."""
    earlier = [name for name in state.get("aliases", "").split("\n") if name]
    used = [e.alias for e in page.evidence.values() if e.alias and not e.subject]
    used += state.get("names", "").split("\n") if "subject" in state and "names" in state else []
    theirs = [name for name in page.stored.aliases if name not in earlier]
    ours = [name for name in dict.fromkeys(used) if name not in (*theirs, page.title, "")]
    state["aliases"] = "\n".join(sorted(ours))
    names = [name for name in page.stored.aliases if name in theirs or name in ours] + [
        name for name in ours if name not in earlier
    ]
    return {"aliases": names} if names != page.stored.aliases else {}


def standing(draft: Draft, page: PageDraft) -> dict[str, Any]:
    mean, half_life = page_confidence(draft, page), draft.schema.type(page.stored.type).half_life
    if mean is None or not half_life:
        return {"confidence": "" if mean is None else Bare(f"{mean:.2f}"), "stale_after": ""}
    live = (claim for claim in draft.pages.beliefs(page).claims if claim.status in LIVE)
    confirmed = max(e.accepted or e.date for claim in live for e in claim.evidence)
    stale = date.fromisoformat(min(confirmed[:10], "9000-01-01")) + timedelta(min(half_life, 36500))
    return {"confidence": Bare(f"{mean:.2f}"), "stale_after": Bare(f"{stale}T00:00:00Z")}


def provenance(page: PageDraft) -> dict[str, Any]:
    """`verified`, beside any entries that a person made. The entries that format 1 put under `sources` go."""
    meta, found = page.stored.meta, dict[str, Any]()
    if page.stored.is_format1 and isinstance(meta.get("sources"), list):
        ours = {e.source for e in page.stored.evidence}
        found["sources"] = [s for s in meta["sources"] if not (isinstance(s, dict) and text_of(s.get("id")) in ours)]
    checks = meta.get("verified") or []
    checks = checks if isinstance(checks, list) else [checks]
    corrections = (e for e in page.evidence.values() if e.source == PERSON)
    new = [{"by": f"human:{slug(e.by)}", "at": Bare(e.recorded[:19] + "Z")} for e in corrections]
    if new := [check for i, check in enumerate(new) if check not in checks + new[:i]]:
        found["verified"] = checks + new
    return found


def succession(
    draft: Draft, page: PageDraft, source: Source | None, state: dict[str, Any]
) -> tuple[list[Line], dict[str, Any]]:
    groups = _relations(draft, source, state)
    notice = _notice(page, source, state, groups)
    meta: dict[str, Any] = {key: [relative(page.path, path) for _, path in pages] for key, pages in groups.items()}
    retired = groups["superseded_by"] or "archived" in state or (source and source.state == "retracted")
    meta["status"] = "deprecated" if retired else ""
    return notice, _track_own_keys(meta, state)


def _relations(draft: Draft, source: Source | None, state: dict[str, Any]) -> _Relations:
    related = draft.sources.succession(source) if source else Succession()
    groups: _Relations = {
        key: [] for key in ("superseded_by", "superseded_in_part_by", "supersedes", "supersedes_in_part")
    }
    for keys, side in (
        (("superseded_by", "superseded_in_part_by"), related.successors),
        (("supersedes", "supersedes_in_part"), related.predecessors),
    ):
        for other, in_part in side:
            groups[keys[in_part]].append(
                (other.title, other.page) if "source" in state else page_of_document(draft, other)
            )
    if "merged" in state:
        groups["superseded_by"] += [
            (home.title, home.path) for home in draft.pages.directory.exact(state["merged"])[:1]
        ]
    groups["supersedes"] += [
        (path.rpartition("/")[2][:-3], path) for path in state.get("absorbed", "").split("\n") if path
    ]
    return groups


def _notice(page: PageDraft, source: Source | None, state: dict[str, Any], groups: _Relations) -> list[Line]:
    notice = []
    for key, pages in groups.items() if source or "merged" in state else ():
        label = "Merged into" if "merged" in state else key.replace("_", " ").capitalize()
        links = ", ".join(link(title, page.path, path) for title, path in pages)
        notice += [Line(f"**{label}** {links}.")] if pages else []
    if "archived" in state:
        notice.append(Line(f"**Archived** on {state['archived']}: nothing has confirmed or used it for a long time."))
    return notice


def _track_own_keys(meta: dict[str, Any], state: dict[str, Any]) -> dict[str, Any]:
    """Records in the state which keys wikimem sets. Returns those, and the ones to clear."""
    # These keys may be a person's too, so only those that wikimem set are ever cleared.
    ours = state.get("keys", "").split(",")
    state["keys"] = ",".join(key for key, value in meta.items() if value)
    return {key: value for key, value in meta.items() if value or key in ours}
