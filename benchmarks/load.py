"""16 clients that read and write through the server, which is killed halfway and started again.

The wiki has 1,000 notes cut from a folder of text. A write that gets no reply is sent again with the same key.
"""

import random
import time
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median, quantiles

import httpx
from harness import arguments, new_wiki, server
from speed import cut, queries
from year import name, person

from wikimem import Wiki
from wikimem._wiki.tokens import Tokens

CLIENTS, NOTES = 16, 1000


@dataclass
class Tally:
    searches: list[float] = field(default_factory=list)
    writes: list[float] = field(default_factory=list)
    acknowledged: list[str] = field(default_factory=list)
    retried: int = 0


def client(number: int, api: httpx.Client, asked: list[str], until: float, args: Namespace, tally: Tally) -> None:
    pick = random.Random(number)
    while time.monotonic() < until:
        time.sleep(pick.uniform(0, 2 * args.pause))
        if pick.random() >= args.writes:
            with suppress(httpx.TransportError):
                reply = api.post("/api/search", json={"query": pick.choice(asked)}).raise_for_status()
                tally.searches.append(reply.elapsed.total_seconds())
            continue
        serial = random.randrange(10**9)  # unseeded, so that a second run on one wiki writes new facts
        text = f"{person(serial)} leads Project {name(serial)}. Its ticket is {serial}."
        while True:
            try:
                reply = api.post("/api/remember", json={"text": text}, headers={"Idempotency-Key": str(serial)})
                break
            except httpx.TransportError:
                tally.retried += 1
                time.sleep(0.5)
        tally.writes.append(reply.raise_for_status().elapsed.total_seconds())
        tally.acknowledged.append(text)


def spread(seconds: list[float]) -> str:
    usual, slow = median(seconds) * 1000, quantiles(seconds, n=20)[-1] * 1000
    return f"{len(seconds)}: median {usual:.0f} ms, 95th percentile {slow:.0f} ms"


def main() -> None:
    given = arguments(__doc__)
    given.add_argument("work", type=Path, help="a new folder for the wiki")
    given.add_argument("--seconds", type=float, default=300)
    given.add_argument("--pause", type=float, default=0.5, help="a client's mean pause between calls")
    given.add_argument("--writes", type=float, default=0.05, help="the share of calls that write")
    args = given.parse_args()
    notes, root, tally = cut(args.data, NOTES), args.work, Tally()
    asked = queries(notes)
    with Wiki.open(root) if root.exists() else new_wiki(root) as wiki:
        for number, text in enumerate(notes):
            (root / "raw" / f"note-{number}.md").write_text(text, encoding="utf-8")
        wiki.ingest()
        wiki.search("embed everything")
    tokens = [Tokens(root).create(f"client {n}", "agent", (), ["shared"])[0] for n in range(CLIENTS)]
    with ThreadPoolExecutor(CLIENTS) as pool:
        with server(root) as (url, process):
            Wiki.connect(url, tokens[0]).search("load the model")
            until = time.monotonic() + args.seconds
            apis = [httpx.Client(base_url=url, headers={"Authorization": f"Bearer {t}"}, timeout=600) for t in tokens]
            running = [pool.submit(client, n, api, asked, until, args, tally) for n, api in enumerate(apis)]
            time.sleep(args.seconds / 2)
            process.kill()
        with server(root, httpx.URL(url).port):
            for job in running:
                job.result()
            ended, wiki = time.monotonic(), Wiki.open(root)
            while any((root / ".wikimem" / "compiling").glob("*.json")):
                time.sleep(1)
            backlog = time.monotonic() - ended
    committed = wiki._session.vault.git.run("grep", "-h", "Its ticket is", "HEAD", "--", "raw").splitlines()
    quoted = " ".join(citation.quote for claim in wiki.claims(all=True) for citation in claim.evidence)
    copies = [committed.count(text) for text in tally.acknowledged]
    print(f"searches {spread(tally.searches)}\nwrites {spread(tally.writes)}; {tally.retried} tries got no reply")
    print(f"lost: {copies.count(0)}; stored twice: {sum(n > 1 for n in copies)}", end="; ")
    print(f"not compiled: {sum(text.partition('.')[0] not in quoted for text in tally.acknowledged)}")
    print(f"compiling ended {backlog:.0f} s after the last call")


if __name__ == "__main__":
    main()
