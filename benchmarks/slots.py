"""How much faster do 16 slots of a server compile than one? The server is the tests' stub, with a fixed delay.

It also gives the tokens that one more note costs as the wiki grows. It needs no data.
"""

import argparse
import os
import sys
import time
from datetime import timedelta
from pathlib import Path

from harness import new_wiki
from year import START, name, person

from wikimem import Wiki

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from stub import StubModel  # noqa: E402

PROJECTS = 16


def add_notes(wiki: Wiki, numbers: range, projects: int) -> None:
    """Each note gives its project a new lead."""
    for n in numbers:
        project = f"Project {name(n % projects)}"
        text = f"{project} has {person(n)} as lead. Its ticket {n} is open."
        (wiki.root / "raw" / f"{n}.md").write_text(f"---\ndate: {START + timedelta(n)}\n---\n# {project}\n\n{text}\n")


def with_stub(root: Path, slots: int) -> Wiki:
    wiki = new_wiki(root, "ollama:stub")
    with (root / "wikimem.toml").open("a") as config:
        config.write(f'roles = "all"\nparallel = {slots}\ncontext_tokens = 16000\n')
    return wiki


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a new folder for the wikis")
    parser.add_argument("--notes", type=int, default=64)
    parser.add_argument("--delay", type=float, default=3.0, help="the seconds that a call takes")
    args, stub = parser.parse_args(), StubModel()
    os.environ["OLLAMA_HOST"] = stub.host
    for n in range(PROJECTS, args.notes):
        stub.will_judge(person(n - PROJECTS), person(n))
    stub.intercept, seconds, beliefs = lambda *_: time.sleep(args.delay), {}, {}
    for slots in (16, 1):
        wiki = with_stub(args.work / f"slots-{slots}", slots)
        add_notes(wiki, range(args.notes), PROJECTS)
        started, report = time.perf_counter(), wiki.ingest()
        seconds[slots] = time.perf_counter() - started
        beliefs[slots] = [(c.id, c.page, c.text, c.status, c.superseded_by) for c in wiki.claims(all=True)]
        retired = sum(bool(belief[-1]) for belief in beliefs[slots])
        print(
            f"{slots} slots: {seconds[slots]:.0f} s, {report.model_calls} calls, {retired} claims retired", flush=True
        )
    print(f"{seconds[1] / seconds[16]:.1f} times as fast; the same beliefs: {beliefs[1] == beliefs[16]}")
    stub.intercept = lambda *_: None
    for count in (100, 1000, 3000):
        wiki = with_stub(args.work / f"notes-{count}", 16)
        add_notes(wiki, range(count), count)
        Wiki.open(wiki.root, model="builtin").ingest()
        add_notes(wiki, range(count, count + 5), count)
        print(f"one more note at {count:,}: {wiki.ingest().tokens_in // 5:,} tokens in", flush=True)


if __name__ == "__main__":
    main()
