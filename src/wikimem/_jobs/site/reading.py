"""The views of one thing: a page, its timeline, a claim and a source."""

import re
from datetime import date

from wikimem._core.errors import NotFound
from wikimem._core.frontmatter import text_of
from wikimem._core.results import Claim
from wikimem._core.values import LIVE
from wikimem._jobs.site import excerpts
from wikimem._jobs.site.article import article, heading_id
from wikimem._jobs.site.site import Site
from wikimem._jobs.site.standing import Fact
from wikimem._jobs.site.urls import Urls, Visit
from wikimem._store.pages.links import link_path


def _found(site: Site, path: str) -> str:
    if found := site.page_at(path):
        return found
    raise NotFound(f"There is no page {path}.", hint="It may have been moved or merged. Try a search.")


def _address(site: Site, urls: Urls, path: str, href: str, is_wikilink: bool) -> str:
    if re.match(r"(?i)https?://|mailto:", href):
        return href
    name, _, anchor = href.partition("#")
    if not name:
        return f"#{heading_id(anchor)}"
    target = site.wikilinks.target(path, name) if is_wikilink else link_path(path, href, site.vault.layout.folder)
    if found := target and site.page_at(target):
        return urls(f"page/{found}", heading_id(anchor))
    return urls(f"source/{target}") if target and site.text_file(target) else ""


def page(site: Site, visit: Visit, path: str) -> str:
    path, as_of = _found(site, path), visit.url.as_of
    vault, standing, graph = site.vault_of(path), site.standing(path, as_of), site.graph()
    stored = vault.pages.get(path)

    def fact(id: str) -> Fact | None:
        return standing.facts.get(id) or (site.fact(id, as_of) if id else None)

    live = [own.claim.confidence for own in standing.facts.values() if own.claim.status in LIVE]
    sources = [vault.sources.get(id) for id in dict.fromkeys(e.source for e in stored.evidence)]
    return site.render(
        "page",
        visit,
        stored.title,
        page=stored,
        article=article(standing.page, fact, lambda *link: _address(site, visit.url, path, *link)),
        confidence=sum(live) / len(live) if live else None,
        gravity=graph.gravity(path) if path in graph.links else None,
        protected=text_of(stored.meta.get("protected_since")),
        backlinks=graph.dependants.get(path, []),
        sources=[source for source in sources if site.text_file(source.path)],
    )


def timeline(site: Site, visit: Visit, path: str) -> str:
    """With a date, each claim has the status of that day, and "later" if it had yet to come."""
    path = _found(site, path)
    claims = [own.claim for own in site.standing(path, "").facts.values() if own.claim.status != "rejected"]
    then, today = site.standing(path, visit.url.as_of).facts, site.vault.clock()[:10]
    rows = [
        (claim, then[claim.id].claim.status if claim.id in then else "later", start, length)
        for claim, start, length in _spans(claims, today)
    ]
    return site.render("timeline", visit, f"Timeline of {site.title(path)}", path=path, rows=rows, today=today)


def _spans(claims: list[Claim], today: str) -> list[tuple[Claim, float, float]]:
    """Each claim, oldest first, with the start and the length of its bar in per cent."""
    days = [date.fromisoformat(day).toordinal() for day in (today, *(claim.valid_from for claim in claims))]
    first, whole = min(days), max(days) - min(days) or 1

    def at(day: str) -> float:
        return round(98 * min(1.0, (date.fromisoformat(day[:10]).toordinal() - first) / whole), 1)

    found = []
    for claim in sorted(claims, key=lambda claim: claim.valid_from):
        end = claim.valid_from if claim.kind == "event" else claim.valid_to or today
        found.append((claim, at(claim.valid_from), max(2.0, round(at(end) + 2 - at(claim.valid_from), 1))))
    return found


def claim(site: Site, visit: Visit, id: str) -> str:
    fact = site.fact(id, visit.url.as_of) or site.fact(id)
    if fact is None:
        raise NotFound(f"There is no claim {id}.", hint="It may have been deleted or retracted.")
    claim = fact.claim

    def claims(*ids: str | None) -> list[Claim]:
        return [other.claim for id in ids if id and (other := site.fact(id))]

    beside = site.standing(claim.page, "").facts.values()
    return site.render(
        "claim",
        visit,
        f"A claim about {claim.subject}",
        fact=fact,
        claim=claim,
        quotes=[(c, excerpts.excerpt(site.lines(c.text_file or c.source), c)) for c in reversed(claim.evidence)],
        related={
            "Replaced by": claims(claim.superseded_by),
            "May be out of date, because of": claims(*claim.doubted_by),
            "Disputed by": claims(*claim.disputes),
            "It replaced": [other.claim for other in beside if other.claim.superseded_by == id],
        },
    )


def source(site: Site, visit: Visit, path: str) -> str:
    if not site.text_file(path):
        raise NotFound(f"{path} is no source of this wiki.", hint="Only ingested sources are shown.")
    known = site.vault_of(path).sources.at(path)
    lines = excerpts.numbered(site.lines(path))
    return site.render("source", visit, known.title if known else path, path=path, source=known, lines=lines)
