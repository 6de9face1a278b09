"""What an erasure has to do about remotes. It fetches from them, and never pushes."""

import shlex
from collections.abc import Iterable, Iterator

from wikimem._store.git import Git
from wikimem._store.rewriting import rewritten_commits

_FETCH_SECONDS = 120
_FETCHED = "refs/wikimem/fetched/"


def fetch_all(git: Git) -> list[str]:
    """Every branch and tag, so that those are cleaned too. Returns the remotes that did not answer."""
    options = ("--quiet", "--no-tags", "--refmap=", "--no-write-fetch-head", "--no-auto-gc")
    wanted, silent = (f"+refs/heads/*:{_FETCHED}heads/*", f"+refs/tags/*:{_FETCHED}tags/*"), []
    for remote in git.ask("remote").split():
        if git.succeeds_within(_FETCH_SECONDS, "fetch", *options, "--", remote, *wanted):
            _take_in(git, f"refs/remotes/{remote}/")
        else:
            silent.append(remote)
        _update(git, (f"delete {_FETCHED}{name}" for name in _refs(git, _FETCHED)))
    return silent


def _take_in(git: Git, top: str) -> None:
    """What an earlier erasure has cleaned here, and not yet on the remote, must not come back."""
    dirty, branches, tags = rewritten_commits(git), _refs(git, f"{_FETCHED}heads/"), _refs(git, f"{_FETCHED}tags/")
    own_tags = _refs(git, "refs/tags/")
    fetched = {top + name: id for name, id in branches.items()}
    fetched |= {f"refs/tags/{name}": id for name, id in tags.items() if name not in own_tags}
    clean = {ref: id for ref, id in fetched.items() if not dirty or dirty.isdisjoint(git.ask("rev-list", id).split())}
    gone = _refs(git, top).keys() - branches.keys() - {"HEAD"}
    _update(git, (f"delete {top}{name}" for name in gone))
    _update(git, (f"update {ref} {id}" for ref, id in clean.items()))


def _refs(git: Git, top: str) -> dict[str, str]:
    lines = git.ask("for-each-ref", "--format=%(refname) %(objectname)", top).splitlines()
    return {ref.removeprefix(top): id for ref, id in map(str.split, lines)}


def _update(git: Git, orders: Iterable[str]) -> None:
    git.run("update-ref", "--stdin", stdin="".join(f"{order}\n" for order in orders).encode())


def push_commands(git: Git) -> Iterator[str]:
    """They overwrite each branch of each remote with its cleaned form, and publish no other branch."""
    current = git.ask("symbolic-ref", "--short", "HEAD")
    for remote in git.ask("remote").split():
        top = f"refs/remotes/{remote}/"
        refspecs = []
        for name in (name for name in _refs(git, top) or [current] if name != "HEAD"):
            # Where the remote is ahead, pushing our branch would throw away a colleague's commits.
            is_ours = name == current and not git.ask("rev-list", "-1", f"HEAD..{top}{name}")
            refspecs.append(f"{'HEAD' if is_ours else top + name}:refs/heads/{name}")
        yield shlex.join(["git", "push", "--force", "--tags", remote, *refspecs])
