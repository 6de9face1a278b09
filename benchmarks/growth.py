"""How the cost grows with the facts in one source, and with the notes in a wiki. It needs no data."""

import argparse
import os
import resource
import sys
import time
from pathlib import Path
from statistics import median

from harness import new_wiki
from speed import process
from year import START, build, name, note, person


def wikimem(root: Path, *args: str) -> float:
    return process(sys.executable, "-m", "wikimem", "-C", root, *args)


def one_source(root: Path, facts: int) -> float:
    """The processor time of a whole process, with its git."""

    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    with new_wiki(root) as wiki:
        lines = (f"- Setting {name(n)}: {n} units" for n in range(facts))
        note(root, START, "Project Atlas", "\n".join(lines))
        before = spent()
        wikimem(root, "ingest")
        seconds = spent() - before
        assert len(wiki.claims()) == facts
    return seconds


def one_more_note(root: Path) -> float:
    times = []
    for _ in range(7):
        serial = time.time_ns() % 50
        note(root, START, f"Project {name(serial)}", f"{person(time.time_ns() % 10**5)} has taken over as lead.")
        times.append(wikimem(root, "ingest"))
    return median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the wikis; a second run goes on from them")
    parser.add_argument("--notes", type=int, nargs="*", default=[100, 10_000])
    args = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    few, many = (one_source(args.work / f"facts-{facts}-{time.time_ns()}", facts) for facts in (200, 2000))
    print(f"200 facts in one source: {few:.1f} s; 2,000: {many:.1f} s, or {many / few:.1f} times", flush=True)
    for count in args.notes:
        if not (root := args.work / f"pages-{count}").exists():
            started = time.perf_counter()
            build(root, count).close()
            print(f"{count:,} notes: compiled in {time.perf_counter() - started:.0f} s")
            print(f"status: {wikimem(root, 'status'):.2f} s at first, then {wikimem(root, 'status'):.2f} s")
        print(f"{count:,} notes: one more takes {one_more_note(root):.2f} s", flush=True)


if __name__ == "__main__":
    main()
