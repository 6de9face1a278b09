"""Questions on facts that changed between chats: the knowledge updates of LongMemEval. An agent grades the answers."""

import argparse
import os
from typing import Any

from harness import rows
from understanding import bare_model, compiled, cost_per_source, finished, graded, parser, raw_answer


def answer(args: argparse.Namespace, side: str, row: dict[str, Any]) -> str:
    day = row["question_date"][:10]
    if side == "raw text":
        return raw_answer(bare_model(args.model, args.work, "raw-text"), row["sources"], row["question"], day)
    os.environ["WIKIMEM_NOW"] = row["question_date"]
    with compiled(args, row["id"], row["sources"]) as wiki:
        # The lines after the first are caveats, whose quotes may hold the right words by chance.
        return (wiki.ask(row["question"]).answer or "").partition("\n")[0]


def main() -> None:
    given = parser(__doc__)
    given.add_argument("--first", type=int, help="only this many questions")
    args = given.parse_args()
    updates = [row for row in rows(args.data) if row["kind"] == "knowledge-update"][: args.first]
    cases = [(side, row) for side in ("wikimem", "raw text") for row in updates]
    answers = finished(lambda case: answer(args, *case), cases)
    shown = [(row["question"], str(row["answer"]), said) for (_, row), said in zip(cases, answers, strict=True)]
    for (side, _), (_, right, said) in zip(cases, shown, strict=True) if args.verbose else ():
        print(f"{side}: {right} | {said}")
    print(cost_per_source(args.work))
    [marks] = finished(lambda cases: graded(args.work, cases), [shown])
    print(f"wikimem {sum(marks[: len(updates)])}, raw text {sum(marks[len(updates) :])}, of {len(updates)}")


if __name__ == "__main__":
    main()
