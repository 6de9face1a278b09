"""Where things are. Every path is relative to the wiki's root, and every folder ends in a slash or is empty."""

import re
from dataclasses import dataclass
from functools import cached_property

from wikimem._core.errors import UsageError

PROMPTS = "wikimem-prompts/"
_SCOPE = re.compile(r"(?:[a-z0-9](?:[a-z0-9_.@-]{0,62}[a-z0-9])?/){2}")


def is_scope(name: str) -> bool:
    return _SCOPE.fullmatch(name + "/") is not None


def check_scope(name: str) -> str:
    """A scope is a kind and a name, so that no scope's folder lies inside another's. The kind defaults to `user`."""
    scope = name if "/" in name else f"user/{name}"
    if not is_scope(scope):
        hint = "Write it like user/alice or agent/research, in lower-case letters, digits and . _ - @."
        raise UsageError(f"{name!r} is not a scope.", hint=hint)
    return scope


@dataclass(frozen=True)
class Layout:
    """The shared part of a wiki, or one scope. Neither holds a file of the other."""

    folder: str = "wiki/"
    scope: str = ""
    decisions_name: str = "decisions.md"

    @cached_property
    def pages(self) -> str:
        return f"{self.folder}scopes/{self.scope}/" if self.scope else self.folder

    @cached_property
    def raw(self) -> str:
        return f"raw/scopes/{self.scope}/" if self.scope else "raw/"

    @property
    def decisions(self) -> str:
        return self.pages + self.decisions_name

    @property
    def log(self) -> str:
        return self.pages + "log.md"

    @property
    def index(self) -> str:
        return self.pages + "index.md"

    @property
    def sources(self) -> str:
        return self.pages + "sources/"

    @property
    def answers(self) -> str:
        return self.pages + "answers/"

    @cached_property
    def ledger(self) -> str:
        return self.pages + ".ledger/"

    def ledger_of(self, source: str) -> str:
        return f"{self.ledger}sources/{source}.jsonl"

    def record_of(self, page: str) -> str:
        return f"{self.ledger}pages/{page.removeprefix(self.pages).removesuffix('.md')}.jsonl"

    def recorded_page(self, path: str) -> str:
        """The page whose record is at the path, or ""."""
        inside = path.removeprefix(f"{self.ledger}pages/")
        return f"{self.pages}{inside.removesuffix('.jsonl')}.md" if inside != path else ""

    def is_ledger(self, path: str) -> bool:
        return path.startswith(self.ledger) and path.endswith(".jsonl")

    @property
    def pathspecs(self) -> tuple[str, str]:
        return self.pages or ".", self.raw

    @cached_property
    def foreign(self) -> tuple[str, ...]:
        """What may lie inside these folders and is neither page nor source of theirs."""
        return () if self.scope else ("raw/scopes/", f"{self.folder}scopes/")

    def is_page(self, path: str) -> bool:
        inside = (
            path.startswith(self.pages) and not path.startswith(("raw/", PROMPTS)) and not path.startswith(self.foreign)
        )
        return inside and path.endswith(".md") and path != "SCHEMA.md"

    def is_source(self, path: str) -> bool:
        return path.startswith(self.raw) and not path.startswith(self.foreign)

    def is_article(self, path: str) -> bool:
        """Whether its links count. Those of indexes, logs, sources and saved answers say nothing of importance."""
        return not path.startswith((self.sources, self.answers)) and not f"/{path}".endswith(("/index.md", "/log.md"))

    def scope_of(self, path: str) -> str:
        if "scopes/" not in path:
            return ""
        found = re.match(rf"(?:raw/|{re.escape(self.folder)})scopes/([^/]+/[^/]+)/", path)
        return found[1] if found else ""
