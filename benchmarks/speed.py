"""How fast is search? On notes of 2,000 characters cut from a folder of text, with builtin and the default settings.

With --basic-memory, that program is measured on the same notes and queries, with the same embedding model.
"""

import asyncio
import json
import os
import random
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median, quantiles

from harness import arguments, new_wiki

from wikimem import Wiki
from wikimem._core.config import DEFAULT_EMBEDDING
from wikimem._search.embedding import model_cache

SIZE, QUERIES, PROCESSES, MORE = 2000, 100, 5, 15


def cut(folder: Path, count: int) -> list[str]:
    """Past the end of the text it starts again at another offset, so no two notes are equal."""
    texts = [(file.stem, file.read_text(encoding="utf-8").partition("\n\n")[2]) for file in sorted(folder.iterdir())]
    pieces = (
        f"# {name} part {start // SIZE + 1}.{offset}\n\n{text[start : start + SIZE]}\n"
        for offset in (0, SIZE // 2, SIZE // 4)
        for name, text in texts
        for start in range(offset, len(text) - SIZE, SIZE)
    )
    return [piece for piece, _ in zip(pieces, range(count), strict=False)]


def queries(notes: list[str]) -> list[str]:
    """Five words in a row from a random note."""
    pick, found = random.Random(0), []
    while len(found) < QUERIES:
        runs = re.findall(r"\b(?:[a-z]{3,} ){4}[a-z]{3,}\b", pick.choice(notes))
        found += [pick.choice(runs)] if runs else []
    return found


def seconds(action: Callable[..., object], *args: object, **options: object) -> float:
    start = time.perf_counter()
    action(*args, **options)
    return time.perf_counter() - start


def process(*command: object, env: dict[str, str] | None = None) -> float:
    return seconds(subprocess.run, list(map(str, command)), env=env, check=True, capture_output=True)


def spread(times: list[float]) -> str:
    return f"median {median(times) * 1000:.1f} ms, p95 {quantiles(times, n=20)[-1] * 1000:.1f} ms"


def write(folder: Path, notes: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, note in enumerate(notes):
        (folder / f"note-{number:05}.md").write_text(note, encoding="utf-8")


async def over_mcp(command: list[str], asked: list[str]) -> None:
    from mcp import Client, StdioServerParameters

    server = StdioServerParameters(command=command[0], args=[*command[1:], "mcp"], env=dict(os.environ))
    async with Client(server) as client:
        listed = json.dumps([tool.model_dump(exclude_none=True) for tool in (await client.list_tools()).tools])
        times = []
        for query in ["warm up", "again", *asked]:
            start = time.perf_counter()
            assert not (await client.call_tool("search", {"query": query})).is_error
            times.append(time.perf_counter() - start)
    print(f"MCP search, warm: {spread(times[2:])}; the tool list has {len(listed)} characters")


def until_searchable(root: Path, notes: list[str], *options: str) -> float:
    """From an empty wiki to the end of the first search."""
    command = [Path(sys.executable).with_name("wikimem"), "-C", root]
    new_wiki(root).close()
    write(root / "raw", notes)
    ingest = process(*command, "ingest", "--secrets", "allow", *options)
    return ingest + process(*command, "search", "x", "--mode", "keyword")


def until_found_meanwhile(root: Path, notes: list[str]) -> float:
    """From the start of a plain ingest to the end of the first search beside it that finds the last note."""
    command = [Path(sys.executable).with_name("wikimem"), "-C", root]
    new_wiki(root).close()
    write(root / "raw", notes)
    start, last = time.perf_counter(), f"note-{len(notes) - 1:05}.md".encode()
    with subprocess.Popen(
        [*command, "ingest", "--secrets", "allow"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ):
        while last not in subprocess.check_output(
            [*command, "search", notes[-1][:200], "--mode", "keyword", "--json"], stderr=subprocess.DEVNULL
        ):
            time.sleep(0.1)
        return time.perf_counter() - start


def ours(root: Path, notes: list[str], extra: list[str]) -> None:
    command, asked = [str(Path(sys.executable).with_name("wikimem")), "-C", str(root)], queries(notes)
    if not root.exists():
        print(f"until keyword-searchable and compiled: {until_searchable(root, notes):.1f} s")
        print(f"embedding everything: {process(*command, 'search', 'x'):.1f} s")
        print(f"peak memory of those: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024:.0f} MB")
    process(*command, "search", "x")
    for mode in ("keyword", "hybrid"):
        times = [process(*command, "search", query, "--mode", mode) for query in asked[:PROCESSES]]
        print(f"{mode} search, whole process: {median(times):.2f} s")
    with Wiki.open(root) as wiki:
        times = [seconds(wiki.search, query) for query in ["warm up", "again", *asked]]
    print(
        f"hybrid search, warm: {spread(times[2:])}; {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"
    )
    asyncio.run(over_mcp(command, asked))
    with tempfile.TemporaryDirectory() as folder:
        queued = until_searchable(Path(folder, "queued"), notes[:1000], "--defer")
        meanwhile = until_found_meanwhile(Path(folder, "plain"), notes[:1000])
    print(f"until up to 1,000 are keyword-searchable: {queued:.1f} s with --defer, {meanwhile:.1f} s during ingest")
    one_more(root, extra)


def one_more(root: Path, extra: list[str]) -> None:
    def saved(note: str) -> Path:
        file = root.parent / f"extra-{time.time_ns()}.md"
        file.write_text(f"{note}\nFiled as {file.stem}.\n", encoding="utf-8")
        return file

    command = [Path(sys.executable).with_name("wikimem"), "-C", root, "ingest", "--secrets", "allow"]
    whole = [process(*command, saved(note)) for note in extra[:MORE]]
    with Wiki.open(root) as wiki:
        warm = [seconds(wiki.ingest, saved(note), secrets="allow") for note in extra[MORE:]]
    for how, times in (("whole process", whole), ("warm", warm[1:])):
        print(f"ingesting one more note, {how}: median {median(times):.2f} s, slowest {max(times):.2f} s")


def theirs(python: Path, home: Path, notes: list[str]) -> None:
    shutil.rmtree(home, ignore_errors=True)
    write(home / "notes", notes)
    settings = {
        "CONFIG_DIR": home / "config", "HOME": home / "notes", "NO_PROMOS": "1", "AUTO_UPDATE": "false",
        "SEMANTIC_SEARCH_ENABLED": "true", "SEMANTIC_EMBEDDING_MODEL": "shared/model",
    }  # fmt: skip
    env = os.environ | {f"BASIC_MEMORY_{name}": str(value) for name, value in settings.items()}
    env["MODEL_FOLDER"] = str(model_cache() / DEFAULT_EMBEDDING.replace("/", "--"))
    command, asked = [python, Path(__file__).with_name("rival.py")], queries(notes)
    # Without embeddings, as for ours. Keyword search is timed so too, which spares it loading the model.
    plain = env | {"BASIC_MEMORY_SEMANTIC_SEARCH_ENABLED": "false"}
    process(*command, "project", "list", env=env)
    print(f"until keyword-searchable: {process(*command, 'reindex', '--search', env=plain):.1f} s")
    times = [process(*command, "tool", "search-notes", query, env=plain) for query in asked[:PROCESSES]]
    print(f"keyword search, whole process: {median(times):.2f} s")
    print(f"embedding everything: {process(*command, 'reindex', '--embeddings', env=env):.1f} s")
    times = [process(*command, "tool", "search-notes", query, "--hybrid", env=env) for query in asked[:PROCESSES]]
    print(f"hybrid search, whole process: {median(times):.2f} s")
    done = subprocess.run([*command, "warm", *asked], env=env, check=True, capture_output=True)
    print(f"hybrid search, warm: {spread(json.loads(done.stdout.splitlines()[-1]))}")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("work", type=Path, help="a folder for the wikis, which a later run uses again")
    parser.add_argument("--notes", type=int, nargs="*", default=[1000])
    parser.add_argument("--basic-memory", type=Path, metavar="PYTHON", help="measure it instead, in this Python")
    args = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process that is timed would compile its source again
    for count in args.notes:
        print(f"{count} notes", flush=True)
        notes = cut(args.data, count)
        if args.basic_memory:
            theirs(args.basic_memory, args.work / "basic-memory", notes)
        else:
            ours(args.work / f"notes-{count}", notes, cut(args.data, 12_000)[-2 * MORE - 1 :])


if __name__ == "__main__":
    main()
