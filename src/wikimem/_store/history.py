"""Reading git history."""

import difflib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from wikimem._core.errors import InvalidFile
from wikimem._core.results import Commit
from wikimem._core.values import Evidence, content_hash
from wikimem._store.git import EMAIL, Git
from wikimem._store.pages.ledger import read_ledger
from wikimem._store.pages.page import Page, decode
from wikimem._store.pages.parsing import parse_page
from wikimem._store.pages.record import read_record
from wikimem._store.vault import Vault
from wikimem._store.writer import OPERATION, SCOPE

MODEL, SOURCE, UNDOES, HOLD = "Wikimem-Model", "Wikimem-Source", "Wikimem-Undoes", "Wikimem-Hold"
BRANCH = "Wikimem-Branch"
_VERSIONS_TO_SEARCH = "200"


@dataclass(frozen=True, slots=True)
class Entry:
    commit: Commit
    parents: tuple[str, ...]
    trailers: dict[str, list[str]]


def _own_files(vault: Vault) -> list[str]:
    """A commit that a person made has no trailer to say that it is a scope's. Git is slow to leave a folder out."""
    scopes = (f":(exclude,literal){folder}" for folder in vault.layout.foreign if (vault.root / folder).exists())
    return [*(f":(literal){path}" for path in vault.layout.pathspecs), *scopes]


def entries(vault: Vault, *selection: str, paths: tuple[str, ...] = ()) -> list[Entry]:
    """Newest first. The shared part does not see the commits of scopes."""
    own = () if vault.layout.scope else ("--invert-grep", f"--grep=^ *{SCOPE}: ")
    shown = ("-z", "--no-show-signature", "--format=%H%n%P%n%aI%n%an%n%B")
    out = vault.git.ask("log", *shown, *own, *selection, "--", *(paths or _own_files(vault)))
    found = []
    for record in filter(None, out.split("\0")):
        commit, parents, at, author, *message = record.split("\n")
        trailers: dict[str, list[str]] = {}
        # A squash merge indents the messages that it takes in.
        for key, _, value in (
            line.strip().partition(": ") for line in message[1:] if line.lstrip().startswith("Wikimem-")
        ):
            trailers.setdefault(key, []).append(value)
        operation, model = (trailers[key][-1] if key in trailers else None for key in (OPERATION, MODEL))
        summary = message[0] if message else ""
        found.append(
            Entry(
                Commit(commit, at, author, summary, operation, model, trailers.get(SOURCE, [])),
                tuple(parents.split()),
                trailers,
            )
        )
    return found


def made_here(git: Git) -> set[str]:
    """The commits that this clone has made or rebased, as far as its reflog reaches."""
    moves = (line.partition(" ") for line in git.ask("reflog", "--format=%H %gs", "HEAD").splitlines())
    return {commit for commit, _, what in moves if re.match(r"commit\b|[^:]*\((?:pick|continue)\):", what)}


def committed_by_user(git: Git) -> set[str]:
    email = os.environ.get("GIT_COMMITTER_EMAIL") or git.settings.get("user.email") or EMAIL
    commits = (line.partition(" ") for line in git.ask("log", "--format=%H %ce", "--", ".").splitlines())
    return {commit for commit, _, committer in commits if committer in (email, EMAIL)}


def changed_paths(vault: Vault, before: str, after: str) -> list[str]:
    layout = vault.layout
    out = vault.git.run(
        "diff", "--name-only", "--no-renames", "--relative", "-z", before, after, "--", *layout.pathspecs
    )
    return [
        path for path in out.split("\0") if layout.is_page(path) or layout.is_source(path) or layout.is_ledger(path)
    ]


def earlier_bytes(git: Git, path: str, version: str) -> bytes | None:
    """The file as it was when it had this hash, if history still holds it."""
    for commit in git.ask("log", "--full-history", "--format=%H", "-n", _VERSIONS_TO_SEARCH, "--", path).split():
        data = git.show(commit, path)
        if data is not None and content_hash(data) == version:
            return data
    return None


def patches(vault: Vault, entry: Entry) -> Iterator[tuple[str, list[str]]]:
    """Each page that a commit changed, articles first, with the lines of its unified diff."""
    commit, layout = entry.commit.commit, vault.layout
    listing = ("diff-tree", "-r", "--root", "-m", "--no-commit-id", "--name-only", "--relative", "-z", commit)
    paths = set(filter(layout.is_page, vault.git.run(*listing).split("\0")))
    for path in sorted(paths, key=lambda path: (not layout.is_article(path), path)):
        sides = (vault.git.show(entry.parents[0], path) if entry.parents else None, vault.git.show(commit, path))
        old, new = ((side or b"").decode(errors="replace").splitlines() for side in sides)
        yield path, list(difflib.unified_diff(old, new, n=2, lineterm=""))[2:]


def evidence_at(vault: Vault, commit: str, path: str) -> list[tuple[str, Evidence]]:
    """The evidence that a file had in a commit, each piece with its page. In format 1 a page held its own."""
    text, layout = decode(vault.git.show(commit, path) or b""), vault.layout
    try:
        if layout.is_page(path):
            return [(path, e) for e in parse_page(path, text).evidence]
        if layout.is_ledger(path) and not layout.recorded_page(path):
            return [(layout.pages + page, e) for page, e in read_ledger(path, text).rows.values()]
    except InvalidFile:
        pass
    return []


def page_at(vault: Vault, commit: str, path: str) -> Page:
    """Its text and state, without its evidence."""
    record_path = vault.layout.record_of(path)
    text, record = (decode(vault.git.show(commit, file) or b"") for file in (path, record_path))
    return parse_page(path, text, read_record(record_path, record) if record else None)
