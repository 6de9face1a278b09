"""How a commit or a proposed branch shifts what the wiki believes, and on whose words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice

from wikimem._core.errors import InvalidFile
from wikimem._core.replay import replay
from wikimem._core.results import Citation
from wikimem._core.values import LIVE, PERSON, Belief, Evidence, Source, is_labelled, label_of
from wikimem._store import migration
from wikimem._store.history import Entry
from wikimem._store.pages.page import Page
from wikimem._store.snapshots import Step, changed_ledgers
from wikimem._store.vault import Vault
from wikimem._store.views import cited_in

# What can do harm comes first.
_KINDS = ("changed", "corrected", "disputed", "rejected", "ended", "removed", "doubted", "kept", "new", "confirmed")


@dataclass(frozen=True, slots=True)
class Shift:
    """With a `label` such as "Lead:", `before` and `after` are its values. Otherwise they are sentences."""

    kind: str
    page: str
    subject: str
    claim: str
    label: str
    before: str
    after: str
    quote: Citation | None
    by: str = ""  # the person who gave a correction


@dataclass(frozen=True, slots=True)
class Shifts:
    listed: list[Shift] = field(default_factory=list)
    superseded: list[Source] = field(default_factory=list)  # the documents that the new ones replace
    unread: int = 0  # sources that were left out, since there were too many


def of_commit(vault: Vault, entry: Entry, most_sources: int) -> Shifts:
    if not entry.parents or entry.commit.operation == migration.OPERATION:
        return Shifts()
    return _shifts(vault, entry.parents[0], entry.parents[0], entry.commit.commit, most_sources)


def of_branch(vault: Vault, branch: str, most_sources: int) -> Shifts:
    """Against what the wiki believes today."""
    return _shifts(vault, "HEAD", vault.git.ask("merge-base", "HEAD", branch), branch, most_sources)


def _shifts(vault: Vault, start: str, before: str, after: str, most_sources: int) -> Shifts:
    changed = changed_ledgers(vault, before, after)
    try:
        step = Step(vault, start, dict(islice(changed.items(), most_sources)))
        pages = [step.home_of(page, e) for page, e in step.changed_evidence]
        pages += [vault.catalog.page_of_evidence(key) for _, e in step.changed_evidence for key in e.judged("doubts")]
        found = [shift for path in dict.fromkeys(filter(None, pages)) for shift in _on_page(vault, step, path)]
    finally:
        vault.git.close()
    # A record's sentence stands on its own page and on those of the things that it names.
    distinct: dict[object, Shift] = {}
    for shift in found:
        distinct.setdefault((shift.kind, shift.before, shift.after, shift.quote), shift)
    known = (vault.sources.known(source.id) for source in step.added_sources)
    replaced = [old for new in known if new for old, part in vault.sources.succession(new).predecessors if not part]
    listed = sorted(distinct.values(), key=lambda shift: _KINDS.index(shift.kind))
    return Shifts(listed, replaced, max(0, len(changed) - most_sources))


def _on_page(vault: Vault, step: Step, path: str) -> Iterator[Shift]:
    try:
        page = vault.pages.get(path)
    except InvalidFile:
        page = Page(path)
    rules, sources = vault.pages.rules(page), step.sources

    def source(id: str) -> Source:
        return vault.sources.known(id) or sources.get(id) or vault.sources.get(id)

    def beliefs(evidence: list[Evidence], after: bool) -> dict[str, Belief]:
        doubts = {key: [e for e in own if step.had_arrived(e, after=after)] for key, own in rules.doubts.items()}
        for _, e in step.changed_evidence if after else ():
            doubts |= {key: [*doubts.get(key, ()), e] for key in e.judged("doubts")}
        # That a whole document is superseded is told once, and not for each of its claims.
        then = replace(rules, source=source, doubts=doubts, lapsed=lambda _: "")
        return {claim.id: claim for claim in replay(evidence, page.subject, then).claims}

    earlier, later = step.sides(path)
    for kind, old, new, e in _differences(beliefs(earlier, False), beliefs(later, True)):
        quote = cited_in(source(e.source), e) if e and e.source != PERSON else None
        claim = new or old
        assert claim
        yield Shift(kind, path, claim.subject, claim.id, *_in_words(old, new), quote, e.by if e else "")


def _in_words(old: Belief | None, new: Belief | None) -> tuple[str, str, str]:
    """A label and two values, where one attribute has changed. Otherwise no label, and two sentences."""
    sides = [claim.wording if claim else Evidence() for claim in (old, new)]
    given = [e for e in sides if e.key]
    is_value = all(is_labelled(e) or (old and new and e.has_settled_attribute and e.value) for e in given)
    if is_value and len({(e.attribute, e.qualifier, e.negated) for e in given}) == 1:
        label = label_of(given[0].attribute, given[0].qualifier)
        before, after = (e.text[len(label) :].strip() if is_labelled(e) else e.value for e in sides)
        if before != after:
            return label, before, after
    return "", sides[0].text, sides[1].text


def _differences(
    before: Mapping[str, Belief], after: Mapping[str, Belief]
) -> Iterator[tuple[str, Belief | None, Belief | None, Evidence | None]]:
    """The kind of each, the claims on its two sides, and the evidence that is its reason."""
    told = set[str]()
    for old in (claim for claim in before.values() if claim.status in LIVE):
        now = after.get(old.id)
        if now and now.status in LIVE:
            continue
        if heir := _heir(old, before, after):
            told.add(heir.id)
            yield "corrected" if heir.wording.source == PERSON else "changed", old, heir, heir.wording
        else:
            yield _kind_of_loss(now), old, None, old.wording
    for new in (claim for claim in after.values() if claim.id not in told and claim.status in (*LIVE, "upcoming")):
        if difference := _news(before.get(new.id), new):
            yield difference[0], None, new, difference[1]


def _heir(old: Belief, before: Mapping[str, Belief], after: Mapping[str, Belief]) -> Belief | None:
    """The claim that has taken the place of one that no longer holds."""
    if now := after.get(old.id):
        return after.get(now.superseded_by)
    # Where a source or a correction is taken back, what it had replaced returns.
    returned = (after.get(claim.id) for claim in before.values() if claim.superseded_by == old.id)
    return next((claim for claim in returned if claim and claim.status in LIVE), None)


def _kind_of_loss(now: Belief | None) -> str:
    if not now:
        return "removed"
    return "rejected" if now.status == "rejected" else "ended"


def _news(old: Belief | None, new: Belief) -> tuple[str, Evidence] | None:
    if new.status == "disputed" and (not old or old.status != "disputed"):
        return "disputed", new.wording
    if not old:
        return "new", new.wording
    if new.status != old.status:
        return "kept", new.wording
    if len(new.doubts) > len(old.doubts):
        return "doubted", next((e for e in new.doubts if e not in old.doubts), new.doubts[0])
    known = {(e.key, e.accepted) for e in old.evidence}
    return next((("confirmed", e) for e in new.evidence if (e.key, e.accepted) not in known), None)
