"""Check alone: does a passage support a sentence? The first rows with each label, half and half."""

from harness import new_wiki, rows
from understanding import finished, parser

from wikimem._stages.protocols import Assertion


def main() -> None:
    given = parser(__doc__)
    given.add_argument("--first", type=int, default=100, help="how many rows")
    args = given.parse_args()
    every = rows(args.data)
    halves = [[row for row in every if row["supported"] == label][: args.first // 2] for label in (True, False)]
    sample = [row for row in every if any(row in half for half in halves)]
    with new_wiki(args.work / args.data.stem, args.model, args.replies) as wiki:
        cast = wiki._session.cast()
        if not cast or not cast.checker:
            raise SystemExit(f"{args.model} may not check.")
        [verdicts] = finished(cast.checker.check, [[Assertion(row["sentence"], row["passage"]) for row in sample]])
    kept, refused = (
        sum(v == label == row["supported"] for v, row in zip(verdicts, sample, strict=True)) for label in (True, False)
    )
    accuracy = (kept / len(halves[0]) + refused / len(halves[1])) / 2
    print(f"kept {kept} of {len(halves[0])}, refused {refused} of {len(halves[1])}: balanced accuracy {accuracy:.2f}")


if __name__ == "__main__":
    main()
