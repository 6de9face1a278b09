"""A year of nightly passes over a made-up wiki, and the cost of one pass as the wiki grows. It needs no data.

Ten hubs each get, at random nights: lone contrary assertions about one attribute, a change of another that two sources
report, and a change of a third that one source announces. Ordinary pages get an update now and then.
"""

import argparse
import os
import random
import subprocess
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from pathlib import Path

from harness import new_wiki

from wikimem import Wiki

START, HUBS = date(2026, 1, 1), 10
SOUNDS = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]


def name(number: int) -> str:
    return "".join(SOUNDS[(number * 7919 // len(SOUNDS) ** i) % len(SOUNDS)] for i in range(3)).capitalize() + "x"


def person(number: int) -> str:
    return f"{name(number + 100_000)} {name(number + 200_000)}"


def note(root: Path, day: date, subject: str, text: str) -> None:
    file = root / "raw" / f"{day}-{time.time_ns()}.md"
    file.write_text(f"---\ndate: {day}\n---\n# {subject}\n\n{text}\n", encoding="utf-8")


def build(root: Path, pages: int, *, protection: bool = True) -> Wiki:
    """One source and one page for each project. Each depends on a hub."""
    os.environ["WIKIMEM_NOW"] = str(START)
    wiki, pick = new_wiki(root), random.Random(0)
    with (root / "wikimem.toml").open("a") as config:
        config.write("" if protection else "min_dependants = 1000000\n")
    for n in range(pages):
        subject = f"Project {name(n)}"
        text = (
            f"{person(n)} leads {subject}. The budget is {1000 + n} euros. {subject} is owned by {person(n + pages)}."
        )
        text += f" {subject} depends on Project {name(n % HUBS)}." if n >= HUBS else ""
        note(root, START - timedelta(pick.randrange(1, 200)), subject, text)
    wiki.ingest()
    return wiki


def year(root: Path, pages: int, nights: int, protection: bool) -> None:
    wiki, pick = build(root, pages, protection=protection), random.Random(1)
    news = defaultdict(list)  # night -> (kind, page, text, value)
    for hub in range(HUBS):
        subject, first = f"Project {name(hub)}", pick.randrange(2, nights - 6)
        for value in (person(50_000 + hub), person(51_000 + hub)):
            news[pick.randrange(2, nights)].append(("lone", hub, f"{subject} is owned by {value}.", value))
        budget, lead = f"{90_000 + hub} euros", person(52_000 + hub)
        news[first].append(("first of two", hub, f"The budget is {budget}.", budget))
        news[first + 5].append(("two sources", hub, f"{subject} has a budget of {budget}.", budget))
        announced = f"{lead} has taken over as lead of {subject} from {person(hub)}."
        news[pick.randrange(2, nights)].append(("announced", hub, announced, lead))
    for n in pick.sample(range(HUBS, pages), nights // 6):
        news[pick.randrange(2, nights)].append(
            ("ordinary", n, f"The budget is {70_000 + n} euros.", f"{70_000 + n} euros")
        )
    known, sent, through = {claim.id for claim in wiki.claims(all=True)}, Counter(), Counter()
    protected, quiet, idle, needless = set(), [0], 0, 0
    for night in range(nights):
        day = START + timedelta(night)
        os.environ["WIKIMEM_NOW"] = f"{day}T03:00:00Z"
        for _, n, text, _ in news[night]:
            note(root, day, f"Project {name(n)}", text)
        report = wiki.consolidate(no_model=True)
        protected |= {action.page for action in report.changed if action.kind == "protected"}
        idle, needless = idle + (not report.changed), needless + (not report.changed and bool(report.commit))
        quiet += [len(report.pages)] if night and not news[night] else []
        for kind, n, _, value in news[night]:
            claims = wiki.claims(f"Project {name(n)}", all=True)
            known |= {claim.id for claim in claims}
            sent[kind] += 1
            through[kind] += any(claim.value == value and claim.status == "current" for claim in claims)
        if night % 30 == 0:
            needless += bool(wiki.consolidate(no_model=True).commit)
    lost = known - {claim.id for claim in wiki.claims(all=True)}
    intact = sum(wiki.why(page).protected_since is not None for page in protected)
    print(f"protection {'on' if protection else 'off'}: {nights} nights over {pages} pages")
    print(f"  claims lost: {len(lost)} of {len(known)}; protected pages intact: {intact} of {len(protected)}")
    print(
        f"  nights with nothing to do: {idle}; needless commits: {needless}; most files on a quiet night: {max(quiet)}"
    )
    print(
        "  current after the next pass:", {kind: f"{through[kind]} of {count}" for kind, count in sorted(sent.items())}
    )


def build_and_close(root: Path, pages: int) -> None:
    build(root, pages).close()


def one_pass(root: Path, pages: int) -> None:
    """In a process of its own: with its caches, and in a fresh clone."""
    if not root.exists():
        # Elsewhere, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(build_and_close, root, pages).result()
    clone = root.with_name(f"{root.name}-clone-{time.time_ns()}")
    subprocess.run(["git", "clone", "-q", "--depth=1", root.resolve().as_uri(), clone], check=True)
    for label, day in (("in a fresh clone", START + timedelta(100)), ("with caches", START + timedelta(101))):
        command = [sys.executable, "-m", "wikimem", "-C", clone, "consolidate", "--no-model"]
        start = time.perf_counter()
        child = subprocess.Popen(command, env=os.environ | {"WIKIMEM_NOW": str(day)}, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        print(
            f"{pages} pages, {label}: {time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 1024:.0f} MB", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["on", "off", "scale"], help="a year with protection on or off, or one pass")
    parser.add_argument("work", type=Path, help="a new folder for the wikis")
    parser.add_argument("--pages", type=int, default=1000)
    parser.add_argument("--nights", type=int, default=365)
    args = parser.parse_args()
    if args.what == "scale":
        for pages in (args.pages, 10 * args.pages):
            one_pass(args.work / f"pages-{pages}", pages)
    else:
        year(args.work / f"year-{args.what}", args.pages, args.nights, args.what == "on")


if __name__ == "__main__":
    main()
