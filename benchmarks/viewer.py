"""How long each view takes in a small and in a large wiki of made-up projects. It needs no data.

A view is opened for 15 different pages, as the wiki stands, and then once after each of 5 corrections.
"""

import argparse
import os
import re
import time
from pathlib import Path
from statistics import median

import httpx
from harness import server
from year import HUBS, START, build, name

from wikimem import Claim, Wiki

OPENED, CORRECTED = 15, 5


def views(claim: Claim, commit: str) -> dict[str, str]:
    return {
        "home": "",
        "page": f"page/{claim.page}",
        "claim": f"claim/{claim.id}",
        "source": f"source/{claim.evidence[0].source}",
        "timeline": f"timeline/{claim.page}",
        "graph": "graph",
        "graph of a page": f"graph?page={claim.page}",
        "changes": "changes",
        "one change": f"diff/{commit}",
        "review": "review",
        "search": f"search?q=budget of {claim.subject}",
        "suggestions": f"suggest?q={claim.subject[:-2]}",
        "ask": f"ask?q=Who leads {claim.subject}?",
    }


def measure(root: Path, pages: int) -> dict[str, tuple[float, float]]:
    wiki = Wiki.open(root) if root.exists() else build(root, pages)
    os.environ["WIKIMEM_NOW"] = str(START)
    claims = [wiki.claims(f"Project {name(HUBS + n)}")[0] for n in range(OPENED + 25 + CORRECTED)]
    with server(root) as (url, _), httpx.Client(base_url=url, timeout=3600) as browser:
        token = re.search(r'name="token" value="(\w+)"', browser.get(f"page/{claims[0].page}").text)[1]

        def fix(claim: Claim) -> str:
            form = {"token": token, "id": claim.id, "verdict": "fix", "text": f"Ann {time.time_ns() % 10**6}"}
            return httpx.URL(browser.post("claim", data=form).headers["location"]).params["done"]

        def seconds(claim: Claim, commit: str) -> dict[str, float]:
            asked = views(claim, commit).items()
            return {view: browser.get(path).raise_for_status().elapsed.total_seconds() for view, path in asked}

        # So that both wikis have a page of recent changes, and whatever is built once has been.
        *_, commit = map(fix, claims[OPENED:-CORRECTED])
        seconds(claims[0], commit)
        time.sleep(5)
        steady = [seconds(claim, commit) for claim in claims[:OPENED]]
        changed = [seconds(claim, fix(claim)) for claim in claims[-CORRECTED:]]
    return {view: (median(run[view] for run in steady), median(run[view] for run in changed)) for view in steady[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the wikis; a second run goes on from them")
    parser.add_argument("--pages", type=int, nargs=2, default=[100, 10_000])
    args = parser.parse_args()
    small, large = (measure(args.work / f"pages-{pages}", pages) for pages in args.pages)
    print("view: milliseconds when small and large, and the ratio; the same just after a change")
    for view in small:
        pairs = zip(small[view], large[view], strict=True)
        print(f"{view}: " + "; ".join(f"{a * 1000:.0f}, {b * 1000:.0f}, {b / a:.1f}" for a, b in pairs))


if __name__ == "__main__":
    main()
