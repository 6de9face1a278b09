"""Recognising keys and tokens, by the shapes that their issuers give them and by what they are assigned to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

# Each pattern is tried only on a text that has one of its words, in lower case.
_KINDS = (
    ("a private key", "private key",
     r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:[^-]|-(?!----)){30,20000}(?:-----END[A-Z ]+-----)?"),
    ("an AWS access key", "akia|asia", r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    ("a GitHub token", "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_",
     r"\b(?:gh[pousr]_[A-Za-z0-9]{30,255}|github_pat_\w{40,255})"),
    ("a GitLab token", "glpat-", r"\bglpat-[\w-]{20,255}"),
    ("an API key", "sk-", r"(?<![\w-])sk-(?=[\w-]{0,255}?[A-Za-z0-9]{20})[\w-]{20,255}"),
    ("a Slack token", "xox", r"\bxox[abprs]-[A-Za-z0-9-]{20,255}"),
    ("a Slack webhook", "hooks.slack", r"hooks\.slack\.com/services/(?P<secret>[\w/]{30,255})"),
    ("a Google API key", "aiza", r"\bAIza[\w-]{35}"),
    ("a Stripe key", "k_live_", r"\b[sr]k_live_[A-Za-z0-9]{20,255}"),
    ("an access token", "hf_|npm_|pypi-", r"\b(?:(?:hf|npm)_[A-Za-z0-9]{34,255}|pypi-AgE[\w-]{50,500})"),
    ("a JSON web token", "eyj", r"(?<![\w-])eyJ[\w-]{10,2000}\.eyJ[\w-]{10,4000}\.[\w-]{20,2000}"),
    ("a bearer token", "bearer ", r"\b[Bb]earer (?P<random>[\w.~+/-]{20,2000}=*)"),
    ("a password in a URL", "@", r"://[\w.%-]{0,100}:(?P<random>[^\s/@:<>${}]{6,200})@[\w.-]"),
    (
        "a key or password",
        "key|token|secret|passw",
        r"(?i:api[_ -]?key|access[_ -]?key|secret(?:[_ -]?key)?|token|passw(?:or)?d)"
        r"[\"'`*]{0,3}(?: ?[:=]| is)[ \"'`*]{0,4}"
        r"(?P<random>[\w+/=!@#%^&~-]{12,500})(?![\w(]|\.\w)",
    ),
)  # fmt: skip
_PLACEHOLDER = re.compile(r"(?i)xxxx|0000000000|your|placeholder|changeme|redacted|<")
MASK = "[redacted]"


@dataclass(frozen=True, slots=True)
class Secret:
    kind: str
    line: int
    start: int
    end: int


def _looks_random(text: str) -> bool:
    """Identifiers and phrases seldom go from letters to digits and back."""
    return len(set(text)) >= 6 and len(re.findall(r"\d[^\d_-]|[^\d_-]\d", text)) >= 2


def find_secrets(text: str) -> Iterator[Secret]:
    """In the order of the text."""
    lower, found = text.lower(), []
    for kind, words, pattern in _KINDS:
        for match in re.finditer(pattern, text) if any(word in lower for word in words.split("|")) else ():
            group = match.lastgroup or 0
            fake = kind != "a private key" and _PLACEHOLDER.search(match[group])
            if not fake and (group != "random" or _looks_random(match[group])):
                found.append((*match.span(group), kind))
    line, seen, end = 1, 0, 0
    for start, finish, kind in sorted(found, key=lambda place: place[0]):
        if start >= end:
            line += text.count("\n", seen, start)
            seen, end = start, finish
            yield Secret(kind, line, start, finish)


def redacted(text: str) -> str:
    """Every line keeps its number."""
    parts, at = [], 0
    for secret in find_secrets(text):
        parts += [text[at : secret.start], MASK, "\n" * text.count("\n", secret.start, secret.end)]
        at = secret.end
    return "".join([*parts, text[at:]])
