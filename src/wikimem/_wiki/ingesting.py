"""Wiring an ingest's plans to commits, to a review branch or to a diff."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from wikimem._core.errors import NotFound, UsageError
from wikimem._core.results import IngestReport, SourceReport
from wikimem._core.text.secrets import redacted
from wikimem._core.values import LIVE, TRUST_LEVELS, Belief, ChangeSet, digest
from wikimem._jobs.ingest.arrivals import Arrival, from_paths, from_text, note_text, unlisted, unsettled
from wikimem._jobs.ingest.description import describe
from wikimem._jobs.ingest.named import named_arrival
from wikimem._jobs.ingest.placing import Options
from wikimem._jobs.ingest.run import Ingestion, Job
from wikimem._jobs.ingest.screening import POLICIES
from wikimem._jobs.review.branches import PREFIX, plan_proposal
from wikimem._store.draft import Draft, finish
from wikimem._store.vault import Vault
from wikimem._wiki.correcting import record_edits
from wikimem._wiki.session import Session


@dataclass(frozen=True, slots=True)
class Delivery:
    """Where the result goes, if not into commits."""

    review: bool = False
    estimate: bool = False
    dry_run: bool = False


class Memo(NamedTuple):
    """A text to remember."""

    text: str
    fields: dict[str, str]  # for its frontmatter
    key: str | None = None
    data: Any = None
    request: str = ""  # the same when a program sends it again


def options(date: str, trust: str | None, secrets: str, *, recompile: bool = False, defer: bool = False) -> Options:
    if trust and trust not in TRUST_LEVELS:
        raise UsageError(f"{trust!r} is not a level of trust.", hint=f"Use {', '.join(TRUST_LEVELS)}.")
    if secrets not in POLICIES:
        raise UsageError(f"{secrets!r} is not a way to treat secrets.", hint=f"Use {', '.join(POLICIES)}.")
    return Options(date, trust or "", recompile, defer, secrets)


def ingest_named(
    session: Session,
    named: Sequence[str | os.PathLike[str]],
    text: str | bytes | None,
    options: Options,
    how: Delivery,
    max_tokens: int | None,
) -> IngestReport:
    with session.fresh(writing=True) as vault:
        found = list(from_paths(vault, named))
        if text is not None:
            data = text.encode("utf-8", "replace") if isinstance(text, str) else text
            found.append(from_text(vault, data, (options.date or vault.clock())[:10]))
        elif not named:
            found = [*unsettled(vault, everything=options.recompile), *unlisted(vault)]
        return ingest_arrivals(session, found, options, how, max_tokens)


def ingest_arrivals(
    session: Session, found: Sequence[Arrival], options: Options, how: Delivery, max_tokens: int | None = None
) -> IngestReport:
    """Call it in the session's turn."""
    if cast := session.cast():
        cast.model.meter.budget = max_tokens
    if not how.estimate and any(a.is_picture for a in found) and (describe := session.describer(cast)):
        found = [replace(arrival, describe=describe) for arrival in found]

    def index() -> None:
        session.vault.refresh()
        session.searcher.update()

    report = ingest(session.ingestion(options, cast), found, how, after_group=index)
    if report.commits:
        index()
    return report


def fact_fields(subject: str | None, attribute: str | None, value: str | None) -> dict[str, str]:
    claim = {"subject": subject, "attribute": attribute, "value": value}
    given = {name: " ".join(part.split()) for name, part in claim.items() if part and part.strip()}
    if 0 < len(given) < len(claim):
        raise UsageError("A subject, an attribute and a value go together.", hint="Give all three, or none.")
    return given


def _arrival(vault: Vault, memo: Memo, date: str) -> Arrival:
    fields = {"date": date, **memo.fields}
    if memo.key is not None:
        return named_arrival(vault, memo.key, memo.text, memo.data, fields)
    if not memo.text.strip():
        raise UsageError("There is no text to remember.", hint="Give a sentence or more.")
    if memo.data is not None:
        raise UsageError("Data is only kept with a key.", hint="Give the note a key.")
    return replace(from_text(vault, note_text(memo.text, fields), (date or vault.clock())[:10]), request=memo.request)


def _stored_before(vault: Vault, memo: Memo) -> IngestReport | None:
    """The report of a request that has been taken already."""
    origin = Arrival(vault, "", (), request=memo.request).origin
    for source in vault.sources.all("origin", origin) if origin else ():
        kept = (vault.read(source.path) or b"").decode(errors="replace")
        if not any(text.strip() in kept for text in (memo.text, redacted(memo.text))):
            raise UsageError("That request's key was used for another text.", hint="Give each write a key of its own.")
        status = "waiting" if source.state == "waiting" else "unchanged"
        return IngestReport("builtin", [SourceReport(source.path, status, "it was stored before")])
    return None


def remember(session: Session, memo: Memo, options: Options, *, dry_run: bool = False) -> IngestReport:
    """A note whose fields give its subject needs no model."""
    with session.fresh(writing=True) as vault:
        if report := _stored_before(vault, memo):
            return report
        arrival = _arrival(vault, memo, options.date)
        run = session.ingestion(options, None if memo.fields or options.defer else session.cast())
        return ingest(run, [arrival], Delivery(dry_run=dry_run))


def correct(
    session: Session, id: str, memo: Memo, value: str | None, options: Options, *, dry_run: bool = False
) -> IngestReport:
    def find(vault: Vault) -> Belief:
        if found := Draft(vault).pages.claim(id):
            return found[1]
        raise NotFound(f"There is no claim {id!r}.", hint="A search gives each claim's id.")

    with session.fresh(writing=True) as vault:
        if report := _stored_before(vault, memo):
            return report
        claim = session.first(find)
        if claim.status not in LIVE:
            raise UsageError(f"Claim {id} is already {claim.status}.", hint="Correct the claim that holds now.")
        fields = {"subject": claim.subject, "corrects": id}
        if value and claim.attribute:
            fields |= {"attribute": claim.attribute, "value": " ".join(value.split())}
        return remember(session, memo._replace(fields=fields), options, dry_run=dry_run)


def ingest(
    run: Ingestion, arrivals: Sequence[Arrival], how: Delivery, after_group: Callable[[], None] = lambda: None
) -> IngestReport:
    """`after_group` runs after each commit of several sources, while their texts are still parsed in memory."""
    vault = run.vault
    review, estimate, dry_run = how.review, how.estimate, how.dry_run
    report = run.report
    if not (estimate or dry_run) and (commit := record_edits(vault)):
        report.commits.append(commit)
    run.sort_out(arrivals)
    if estimate:
        run.estimate()
        return report
    if run.jobs and not dry_run:
        with vault.writer.locked():
            vault.writer.check_ready()  # before a model is paid for
    for batch in run.batches(together=review or dry_run):
        if review and not dry_run:
            _propose(vault, run, batch if not report.stopped else [])
        else:
            change = vault.apply(partial(run.plan, batch), dry_run=dry_run)
            report.commits += [change.commit] if change.commit else []
            report.diff = change.diff
            if change.commit and len(batch) > 1:
                after_group()
    return report


def _propose(vault: Vault, run: Ingestion, batch: list[Job]) -> None:
    if not batch:
        return
    branch = PREFIX + digest(*(job.report.source + job.arrival.version for job in batch), vault.git.head(), size=6)
    # A file that is in raw/ already would be compiled by the next plain ingest, and would block the merge.
    if inside := {job.report.source: job.arrival.version for job in batch if job.arrival.in_raw}:
        change = vault.apply(lambda: plan_proposal(Draft(vault), inside, branch))
        run.report.commits += [change.commit] if change.commit else []
    for job in batch:
        job.arrival = replace(job.arrival, named=True)
    with vault.writer.locked():
        vault.before_commit(ChangeSet("ingest", "", {}, {}))
        vault.refresh(locked=True)
        draft = Draft(vault, run.report.model)
        entered = run.fill(draft, batch)
        run.complete(draft)
        what = entered[0].report.source if len(entered) == 1 else f"{len(entered)} sources"
        changes: ChangeSet = finish(draft, "ingest", f"Ingest {what}")
        if changes.writes:
            run.report.branch, run.report.description = branch, describe(run.effects, draft.sources.get)
            vault.writer.commit_to_branch(changes, branch, run.report.description, vault.clock())
    for job in entered:
        job.report.status = "proposed" if job.report.status in ("compiled", "revised") else job.report.status
