"""Which programs wikimem.toml may name as a model. A clone's or a pull's settings must not run code unasked."""

import shlex

from wikimem._core.errors import ModelUnavailable
from wikimem._store.git import Git

_KEY = "wikimem.allow"


def allow(git: Git, spec: str) -> None:
    if spec not in _allowed(git):
        git.run("config", "--local", "--add", _KEY, spec)


def check_allowed(git: Git, spec: str) -> None:
    if spec not in _allowed(git) and git.ask("remote"):
        hint = f"If you trust it, run: git config --add {_KEY} {shlex.quote(spec)}"
        raise ModelUnavailable(f"wikimem.toml names the program {spec!r}, and others can edit that file.", hint=hint)


def _allowed(git: Git) -> list[str]:
    return git.ask("config", "--get-all", _KEY).splitlines()
