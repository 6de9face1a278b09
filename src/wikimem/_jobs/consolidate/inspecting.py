"""What an editor is asked during consolidation. Load-bearing pages come first, for as long as the budget lasts."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from wikimem._core.errors import BadReply
from wikimem._core.results import Progress
from wikimem._core.text.names import find_names
from wikimem._core.values import LIVE, keys_digest
from wikimem._jobs.nearest import Finder, Neighbourhood, known
from wikimem._jobs.writing import mentions_of
from wikimem._models import Model, estimate_tokens
from wikimem._stages.protocols import Editor, Edits, Inspection, KnownClaim
from wikimem._store.draft import Draft, PageDraft
from wikimem._store.graph import link_graph

_PAGES_SHOWN, _OFTEN, _TOPICS = 8, 3, 5
# The tokens of a request besides its claims, and of one claim.
_OVERHEAD, _TOKENS_A_CLAIM, _MOST_OTHERS = 900, 60, 40


@dataclass(slots=True)
class Findings:
    pages: dict[str, tuple[Inspection, Edits]] = field(default_factory=dict)  # by path
    topics: dict[str, str] = field(default_factory=dict)  # the type of each name that gets a page
    left: int = 0  # pages that the budget did not reach


def inspected_hash(draft: Draft, page: PageDraft) -> str:
    """Changes when the page is worth another look."""
    live = [claim for claim in draft.pages.beliefs(page).claims if claim.status in LIVE]
    return keys_digest([*(claim.id for claim in live), *(e.key for claim in live for e in claim.doubts)])


def by_weight(draft: Draft) -> Iterator[PageDraft]:
    """The subjects' pages: the protected ones first, and then by gravity."""
    vault, graph = draft.vault, link_graph(draft.vault)
    protected = set(vault.catalog.paths("state", "protected"))
    stored = {
        row.path: row.claims
        for row in vault.catalog.pages()
        if row.managed and row.readable and vault.layout.is_article(row.path)
    }
    sizes = stored | {path: len(page.evidence) for path, page in draft.pages.loaded.items() if page.touched}
    for path in sorted(sizes, key=lambda path: (path not in protected, -graph.gravity(path), -sizes[path], path)):
        was_loaded, page = path in draft.pages.loaded, draft.pages.get(path)
        if "subject" in page.state and "merged" not in page.state and not page.deleted:
            yield page
        if not was_loaded and not page.touched:
            draft.pages.loaded.pop(path, None)  # keeps the memory flat


def inspect(
    draft: Draft,
    model: Model,
    editor: Editor,
    finder: Finder,
    budget: int,
    findings: Findings,
    progress: Callable[[Progress], None],
) -> None:
    """Adds to `findings` as it goes, so that they are kept if the model stops."""
    due: dict[str, Inspection] = {}
    for page in by_weight(draft):
        if inspected_hash(draft, page) in ("", page.state.get("inspected")):
            continue
        if budget > 0:
            inspection = _inspection(draft, page, finder, (model.context - 2 * _OVERHEAD) // _TOKENS_A_CLAIM)
            budget -= _OVERHEAD + sum(estimate_tokens(claim.wording.text) + 20 for claim in inspection.claims)
            due |= {page.path: inspection} if budget >= 0 else {}
        findings.left += page.path not in due
    mentions = _often_mentioned(draft) if budget > _OVERHEAD else {}

    def ask(path: str) -> None:
        progress(Progress("editing", len(findings.pages), len(due), path))
        with suppress(BadReply):
            if path:
                findings.pages[path] = due[path], editor.inspect(due[path])
            else:
                findings.topics = editor.topics(mentions)

    model.each(ask, [*due, *([""] if mentions else [])])


def _inspection(draft: Draft, page: PageDraft, finder: Finder, room: int) -> Inspection:
    live = [claim for claim in draft.pages.beliefs(page).claims if claim.status in LIVE]
    own = sorted(
        sorted(live, key=lambda c: (bool(c.doubts), c.valid_from))[-max(2, room * 2 // 3) :], key=lambda c: c.valid_from
    )
    claims: list[KnownClaim] = [known(page, claim) for claim in own]
    suspected = []
    for at, claim in enumerate(own):
        for found in filter(None, (draft.pages.claim(newer.claim) for newer in claim.doubts)):
            claims += [] if known(*found) in claims else [known(*found)]
            suspected.append((at, claims.index(known(*found))))
    near = Neighbourhood(draft, finder, [f"{page.title}: {claim.wording.text}" for claim in own], ())
    shown = {claim.wording.text for claim in claims}
    others = near.claims(
        min(_MOST_OTHERS, 2 * len(own), max(0, room - len(claims))),
        "9",
        lambda home, c: home is not page and c.status in LIVE and c.wording.text not in shown,
    )
    return Inspection(page.title, [*claims, *others], len(own), suspected, near.pages(_PAGES_SHOWN, page.path))


def _often_mentioned(draft: Draft) -> dict[str, list[str]]:
    """Names with no page, each with claims that mention it."""
    found = {}
    for key, _, path in draft.vault.catalog.mentioned_without_a_page(_OFTEN)[:_TOPICS]:
        names = (name for e in draft.pages.get(path).evidence.values() for name in find_names(e.text))
        name = next((name for name in names if draft.schema.key(name) == key), "")
        if name and not draft.pages.directory.homes(name) and len(claims := mentions_of(draft, name)) >= _OFTEN:
            found[name] = [claim.wording.text for _, claim in claims]
    return found
