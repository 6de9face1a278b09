"""The views that need only the files. Each reads what it shows, and fills the template of its name."""

import re
from collections import defaultdict
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from wikimem._core.confidence import confidence
from wikimem._core.errors import NotFound
from wikimem._core.frontmatter import text_of
from wikimem._core.gravity import Graph
from wikimem._core.results import Citation, Claim
from wikimem._core.text.dates import end_of
from wikimem._core.values import LIVE, PERSON, is_labelled
from wikimem._jobs.site import drawing, excerpts
from wikimem._jobs.site.article import article
from wikimem._jobs.site.urls import Urls
from wikimem._search.corpus import Corpus
from wikimem._sources import decode_source, is_plain
from wikimem._store import clocks, history
from wikimem._store.draft import Draft
from wikimem._store.draft.render import render
from wikimem._store.graph import Wikilinks, link_graph
from wikimem._store.pages.links import link_path
from wikimem._store.pages.page import Page
from wikimem._store.pages.parsing import parse_page
from wikimem._store.vault import Vault
from wikimem._store.views import claim_view

FILES = Path(__file__).with_name("templates")
_LISTED, _COMMITS, _DIFF_LINES = 60, 30, 2000
_BOOKKEEPING = re.compile(
    r"\[\^[a-z0-9]{4,8}\]|^.revision: .*|"
    r' ?<a id="\w+" data-sum="\w*"></a>'
    r"| ?<!-- (?:wikimem|source|decision|opening|overview|notice|about|records|fed|answer|[a-z0-9]{8})\b[^<>]*-->"
)


@cache
def _templates() -> Environment:
    return Environment(
        loader=FileSystemLoader(FILES), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )


def _as_it_stands(vault: Vault, page: Page, as_of: str) -> tuple[Page, list[Claim], dict[str, str]]:
    """The page, its claims, and who corrected which.

    A page with edits that are not yet taken in, or of a past day, is shown as it would be written.
    """
    if not page.managed or not (as_of or page.path in vault.pages.edited()):
        shown, beliefs = page, vault.pages.beliefs(page).claims
        claims = list(clocks.claims(vault, [page.path], everything=True))
    else:
        draft = Draft(vault, as_of=as_of)
        own = draft.pages.get(page.path)
        shown, beliefs = parse_page(page.path, *render(draft, own)), draft.pages.beliefs(own).claims
        claims = [claim_view(vault, page, belief, draft.pages.rules(own), draft.now) for belief in beliefs]
    return shown, claims, {belief.id: belief.wording.by for belief in beliefs if belief.wording.source == PERSON}


class Site:
    """It stands for one state of the wiki, and keeps what it has worked out about that state."""

    def __init__(self, corpus: Corpus, token: str = "") -> None:
        """Without a `token` for them, it has no forms."""
        self._token = token
        self._corpus, self._vaults = corpus, [shelf.vault for shelf in corpus.shelves]
        rows = [row for vault in self._vaults for row in vault.catalog.pages()]
        self.titles: dict[str, str] = {row.path: row.title for row in rows}
        self.readable = [path for vault in self._vaults for path in vault.pages.readable()]
        self.types: dict[str, str] = {row.path: row.type or "note" for row in rows}

    def _vault(self, path: str) -> Vault:
        return self._corpus.shelf_of(path).vault

    @cached_property
    def graph(self) -> Graph:
        return Graph({page: set(to) for vault in self._vaults for page, to in link_graph(vault).links.items()})

    @cached_property
    def _wikilinks(self) -> Wikilinks:
        return Wikilinks(self._vaults[-1], self.titles)

    @cached_property
    def texts(self) -> dict[str, str]:
        """The only files that are ever shown besides pages: each source's, and the file that has its text."""
        found: dict[str, str] = {}
        for vault in self._vaults:
            for source in (source for source in vault.sources.all() if source.state != "retracted"):
                for version in (*source.earlier, source.version):
                    text = source.text_of(version)
                    if vault.layout.is_source(text) and ".." not in text.split("/"):
                        found |= {source.path_of(version): text, text: text}
            found[vault.layout.decisions] = vault.layout.decisions
        return {
            path: text for path, text in found.items() if ".." not in path.split("/") and self._vault(text).holds(text)
        }

    def _entry(self, revision: str) -> history.Entry | None:
        is_id = re.fullmatch("[0-9a-f]{40,64}", revision)
        entries = history.entries(self._vaults[0], "-1", revision) if is_id else []
        return next((entry for entry in entries if entry.commit.commit == revision), None)

    def render(self, template: str, urls: Urls, title: str, **values: Any) -> str:
        def place(citation: Citation) -> str:
            path = citation.text_file or citation.source
            if path in self.texts:
                return urls(f"source/{path}", f"L{citation.start_line}")
            return urls(f"page/{path}") if path in self.titles else ""

        vault = self._vaults[0]
        shared = {
            "url": urls,
            "place": place,
            "titles": self.titles,
            "name": vault.root.name,
            "scope": vault.layout.scope,
            "token": self._token,
            "done": self._entry(urls.done),
        }
        return _templates().get_template(f"{template}.html").render(shared | values, title=title, view=template)

    def home(self, urls: Urls, kind: str = "") -> str:
        """With a `kind`, all pages of that type. Otherwise the heaviest of each."""
        day, counts = end_of(urls.as_of), dict[str, tuple[int, int]]()
        held = "date <= ?1 AND (until = '' OR until > ?1) AND status != 'rejected'"
        live = held if day else "status IN ('current', 'disputed') AND ?1 = ''"
        sql = f"SELECT file, sum({live}), sum(status = 'disputed') FROM units WHERE kind = 'claim' GROUP BY file"
        for shelf in self._corpus.shelves:
            counts |= {path: (claims, disputed) for path, claims, disputed in shelf.store.db.execute(sql, (day,))}
        groups = defaultdict(list)
        for path in sorted(self.titles, key=lambda p: (-self.graph.gravity(p), self.titles[p].casefold())):
            if kind in ("", self.types[path]) and (not day or counts.get(path, (0, 0))[0]):
                groups[self.types[path]].append(path)
        ordered = sorted(groups.items(), key=lambda group: (group[0] in ("source", "answer"), group[0]))
        listed = None if kind or urls.static else _LISTED
        return self.render("home", urls, "Pages", groups=ordered, counts=counts, listed=listed)

    def page(self, urls: Urls, path: str) -> str:
        if path not in self.titles:
            raise NotFound(f"There is no page {path}.", hint="It may have been moved or merged. Try a search.")
        vault = self._vault(path)
        page = vault.pages.get(path)
        shown, every, correctors = _as_it_stands(vault, page, urls.as_of)

        def resolve(href: str, is_wikilink: bool) -> str:
            if re.match(r"(?i)https?://|mailto:|#", href):
                return href
            target = self._wikilinks.target(path, href) if is_wikilink else link_path(path, href, vault.layout.folder)
            if found := next((p for p in (target, f"{target}.md") if p in self.titles), ""):
                return urls(f"page/{found}", href.partition("#")[2])
            return urls(f"source/{target}") if target in self.texts else ""

        def claim_url(id: str) -> str:
            return urls(f"claim/{id}") if self._corpus.claim(id) else ""

        live = [claim.confidence for claim in every if claim.status in LIVE]
        sources = [vault.sources.get(id) for id in dict.fromkeys(e.source for e in page.evidence)]
        return self.render(
            "page",
            urls,
            page.title,
            page=page,
            body=article(shown, {claim.id: claim for claim in every}, correctors, resolve, claim_url),
            confidence=sum(live) / len(live) if live else None,
            gravity=self.graph.gravity(path) if path in self.graph.links else None,
            protected=text_of(page.meta.get("protected_since")),
            backlinks=self.graph.dependants.get(path, []),
            sources=[source for source in sources if source.path in self.texts],
            has_claims=bool(page.evidence),
        )

    def timeline(self, urls: Urls, path: str) -> str:
        if path not in self.titles:
            raise NotFound(f"There is no page {path}.", hint="Try a search.")
        vault = self._vault(path)
        claims = [claim for claim in clocks.claims(vault, [path], everything=True) if claim.status != "rejected"]
        held = {claim.id for claim in clocks.claims(vault, [path], as_of=urls.as_of)}
        spans = drawing.spans(claims, vault.clock())
        return self.render("timeline", urls, f"Timeline of {self.titles[path]}", path=path, spans=spans, held=held)

    def claims(self, urls: Urls, path: str, only: str = "") -> dict[str, str]:
        """The view of each claim of a page, or of one."""
        vault = self._vault(path)
        page, now = vault.pages.get(path), vault.clock()
        beliefs, rules = vault.pages.beliefs(page).claims, vault.pages.rules(page)
        views = {belief.id: claim_view(vault, page, belief, rules, now) for belief in beliefs}
        text, found = cache(self._text), {}
        for belief in (belief for belief in beliefs if only in ("", belief.id)):
            claim = views[belief.id]
            found[claim.id] = self.render(
                "claim",
                urls,
                f"A claim about {claim.subject}",
                claim=claim,
                wording=belief.wording.value if is_labelled(belief.wording) else claim.text,
                factors=confidence(belief, rules, now),
                quotes=[(c, excerpts.excerpt(text(c.text_file or c.source), c)) for c in reversed(claim.evidence)],
                related={
                    "Replaced by": [views[id] for id in views if id == claim.superseded_by],
                    "May be out of date, because of": [
                        doubter for id in claim.doubted_by for doubter in self._doubters(vault, id)
                    ],
                    "Disputed by": [views[id] for id in claim.disputes],
                    "It replaced": [other for other in views.values() if other.superseded_by == claim.id],
                },
            )
        return found

    def _doubters(self, vault: Vault, id: str) -> list[Claim]:
        return [
            claim for claim in clocks.claims(vault, vault.catalog.paths("claim", id), everything=True) if claim.id == id
        ]

    def claim(self, urls: Urls, id: str) -> str:
        unit = self._corpus.claim(id)
        if unit is None:
            raise NotFound(f"There is no claim {id}.", hint="It may have been deleted or retracted.")
        return self.claims(urls, unit.file, id)[id]

    def _text(self, path: str) -> str:
        file = self.texts.get(path, "")
        is_text = file and (is_plain(file) or "." not in file.rpartition("/")[2])
        return decode_source(self._vault(file).read(file) or b"", file) if is_text else ""

    def source(self, urls: Urls, path: str) -> str:
        if path not in self.texts:
            raise NotFound(f"{path} is no source of this wiki.", hint="Only ingested sources are shown.")
        return self.render("source", urls, path, lines=excerpts.numbered(self._text(path)))

    def link_graph(self, urls: Urls, focus: str = "") -> str:
        nodes, edges = drawing.lay_out(self.graph, self.titles, focus)
        kinds = sorted({self.types[node.path] for node in nodes})
        size, focus = (drawing.WIDTH, drawing.HEIGHT), focus if focus in self.graph.links else ""
        shown = {"nodes": nodes, "edges": edges, "kinds": kinds, "types": self.types, "size": size, "focus": focus}
        return self.render("graph", urls, "Link graph", total=len(self.graph.links), **shown)

    def changes(self, urls: Urls, skip: int = 0) -> str:
        entries = history.entries(self._vaults[0], f"--max-count={_COMMITS + 1}", f"--skip={skip}")
        older = skip + _COMMITS if len(entries) > _COMMITS else 0
        return self.render(
            "changes", urls, "Recent changes", commits=[e.commit for e in entries[:_COMMITS]], older=older
        )

    def diff(self, urls: Urls, revision: str) -> str:
        """Of the pages alone, without their bookkeeping."""
        vault, entry = self._vaults[0], self._entry(revision)
        if not entry:
            raise NotFound("This wiki has no such change.", hint="Pick one from the recent changes.")
        files, left = [], _DIFF_LINES
        for path, patch in history.patches(vault, entry):
            lines = [_BOOKKEEPING.sub("", line) for line in patch[: max(0, left)]]
            files.append((path, [line for line in lines if line[1:].strip()], len(patch) > len(lines)))
            if (left := left - len(lines)) <= 0:
                break
        return self.render("diff", urls, entry.commit.summary, commit=entry.commit, files=files)
