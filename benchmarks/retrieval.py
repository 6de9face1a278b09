"""How much of the evidence does search find? LoCoMo, MuSiQue and SciFact, with builtin and the default settings.

The data folder holds locomo/, musique/ and scifact/. With --ablate, each ranking signal is also left out in turn.
With --model, that model compiles the conversations, which shows what its claims add.
"""

import argparse
import json
import math
from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from pathlib import Path
from statistics import mean
from typing import Any

from harness import arguments, new_wiki, rows
from understanding import compiled, finished

from wikimem import Hit, Wiki

CHARACTERS = 4000
Question = dict[str, Any]
Measure = Callable[[list[Hit], Question], float]


def sources(hits: list[Hit]) -> list[str]:
    return list(dict.fromkeys(Path(e.source).name for hit in hits for e in hit.evidence))


def recall_at_5(hits: list[Hit], question: Question) -> float:
    top = sources(hits)[:5]
    return mean(e["source"] in top for e in question["evidence"])


def ndcg_at_10(hits: list[Hit], question: Question) -> float:
    wanted = {e["source"] for e in question["evidence"]}
    gains = [1 / math.log2(place + 2) for place in range(10)]
    return sum(gain for gain, name in zip(gains, sources(hits), strict=False) if name in wanted) / sum(
        gains[: len(wanted)]
    )


def within_budget(folder: Path) -> Measure:
    """The share of the evidence lines among the first 4,000 characters of source lines that the hits cite."""
    lines = {file.name: file.read_text(encoding="utf-8").splitlines() for file in folder.iterdir()}

    def measure(hits: list[Hit], question: Question) -> float:
        cited = (
            (Path(e.source).name, n) for hit in hits for e in hit.evidence for n in range(e.start_line, e.end_line + 1)
        )
        taken, left = set(), CHARACTERS
        for name, number in dict.fromkeys(cited):
            left -= len(lines[name][number - 1])
            if left < 0:
                break
            taken.add((name, number))
        return mean((e["source"], e["line"]) in taken for e in question["evidence"])

    return measure


def cases(args: argparse.Namespace, name: str) -> Iterator[tuple[Wiki, list[Question], Measure]]:
    data, work = args.data, args.work
    if name == "locomo":
        talks = sorted(path for path in (data / name).iterdir() if path.is_dir())[: args.first]
        wikis = finished(lambda talk: compiled(args, talk.name, files=sorted((talk / "sources").iterdir())), talks)
        for talk, wiki in zip(talks, wikis, strict=True):
            answerable = [question for question in rows(talk / "questions.jsonl") if question["answer"]]
            yield wiki, answerable, within_budget(talk / "sources")
        return
    wiki = new_wiki(work / name)
    for row in rows(data / name / "documents.jsonl"):
        if not (file := wiki.root / "raw" / row["source"]).exists():
            file.write_text(f"# {row['title']}\n\n{row['text']}\n", encoding="utf-8")
    wiki.ingest()
    yield wiki, rows(data / name / "questions.jsonl"), ndcg_at_10 if name == "scifact" else recall_at_5


def set_reranker(wiki: Wiki, name: str) -> None:
    file = wiki.root / "wikimem.toml"
    kept = [line for line in file.read_text(encoding="utf-8").splitlines() if not line.startswith("reranker")]
    file.write_text("\n".join([f"reranker = {json.dumps(name)}", *kept, ""]), encoding="utf-8")
    wiki.status()  # takes up the new settings


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("work", type=Path, help="a folder for the wikis, which a later run uses again")
    parser.add_argument("--sets", nargs="*", default=["locomo", "musique", "scifact"])
    parser.add_argument("--first", type=int, help="only this many conversations")
    parser.add_argument("--ablate", action="store_true")
    parser.add_argument("--reranker", default="", help="a model's name or folder, to measure with it")
    args = parser.parse_args()
    for name in args.sets:
        scores: dict[str, list[float]] = {}
        for wiki, questions, measure in cases(args, name):
            set_reranker(wiki, args.reranker)
            searcher = wiki._session.searcher
            settings = {"all signals": searcher.weights}
            signals = [field.name for field in fields(searcher.weights) if args.ablate and field.name != "reranker"]
            settings |= {f"no {signal}": replace(searcher.weights, **{signal: 0.0}) for signal in signals}
            for label, searcher.weights in settings.items():
                found = (measure(wiki.search(q["question"], limit=40), q) for q in questions)
                scores.setdefault(label, []).extend(found)
        print(name, {label: round(mean(values), 3) for label, values in scores.items()}, flush=True)


if __name__ == "__main__":
    main()
