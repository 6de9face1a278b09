"""A folder of real documents in one wiki: what it costs, what it retires, how its pages measure, and its answers.

A question has the keys `question`, `answer` and `evidence`, a list of `source` and `line`. An agent grades the answers.
"""

import re
from pathlib import Path
from typing import Any

from harness import rows
from markdown_it import MarkdownIt
from understanding import bare_model, compiled, cost_per_source, finished, graded, parser, raw_answers

from wikimem import Wiki


def page_sizes(wiki: Wiki, sources: list[Path]) -> str:
    """A page's text is what a markdown parser shows of it, between the frontmatter and the footnotes."""
    files = [
        file for file in wiki.root.glob("wiki/*/*.md") if file.parent.name != "sources" and file.name != "index.md"
    ]
    bodies = [re.split(r"(?m)^\[\^\w+\]:", file.read_text(encoding="utf-8").split("---\n", 2)[2])[0] for file in files]
    tokens = (
        token
        for body in bodies
        for token in MarkdownIt().enable(["strikethrough", "table"]).parse(re.sub(r"\[\^\w+\]", "", body))
    )
    text = sum(len(child.content) + (child.type == "softbreak") for token in tokens for child in token.children or ())
    size, largest = sum(map(len, bodies)), max(file.stat().st_size for file in files)
    read = sum(len(file.read_text(encoding="utf-8")) for file in sources)
    share = f"{text / size:.0%} is text"
    return f"{len(files)} pages of {size:,} characters from {read:,}; {share}; the largest has {largest:,} bytes"


def finds(wiki: Wiki, question: dict[str, Any]) -> bool:
    cited = (citation for hit in wiki.search(question["question"], 10) for citation in hit.evidence)
    return any(
        c.source == f"raw/{e['source']}" and c.start_line <= e["line"] <= c.end_line
        for c in cited
        for e in question["evidence"]
    )


def main() -> None:
    given = parser(__doc__)
    given.add_argument("--questions", type=Path)
    given.add_argument("--first", type=int, help="only this many documents")
    given.add_argument("--consolidate", action="store_true", help="add one pass of upkeep")
    args = given.parse_args()
    sources = sorted(args.data.glob("*.md"))[: args.first]
    [wiki] = finished(lambda name: compiled(args, name, files=sources), [args.data.name])
    done = wiki.root / ".wikimem" / "consolidated"
    if args.consolidate and not done.exists():
        if wiki.consolidate().error:
            raise SystemExit("The pass has to wait for tasks. Answer them with tasks.py, and run this again.")
        done.touch()
    claims = {claim.id: claim for claim in wiki.claims(all=True)}
    retired = [claim for claim in claims.values() if claim.superseded_by]
    doubted = sum(bool(claim.doubted_by) for claim in claims.values())
    print(f"{len(claims)} claims, {len(retired)} replaced, {doubted} doubted; {len(wiki.review())} items to review")
    print(page_sizes(wiki, sources), cost_per_source(args.work), sep="\n")
    for claim in retired if args.verbose else ():
        print(f"{claim.valid_from} {claim.text}\n  -> {claim.valid_to} {claims[claim.superseded_by].text}")
    questions = rows(args.questions) if args.questions else []
    if questions:
        print(
            f"search has the evidence in its top ten for {sum(finds(wiki, q) for q in questions)} of {len(questions)}"
        )
    if questions and args.model != "builtin":
        model = bare_model(args.model, args.work, "raw-text")
        model.context = 200_000  # to hold all the documents
        notes = [{"date": file.stem, "title": "Minutes", "text": file.read_text(encoding="utf-8")} for file in sources]
        asked = [question["question"] for question in questions]
        jobs = [*(lambda q=q: wiki.ask(q).answer or "" for q in asked), lambda: raw_answers(model, notes, asked)]
        *answers, raw = finished(lambda job: job(), jobs)
        cases = [
            (q["question"], q["answer"], said)
            for side in (answers, raw)
            for q, said in zip(questions, side, strict=True)
        ]
        [marks] = finished(lambda cases: graded(args.work, cases), [cases])
        for case, mark in zip(cases, marks, strict=True) if args.verbose else ():
            print(*case, sep="\n  ") if not mark else None
        print(f"answered: wikimem {sum(marks[: len(asked)])}, raw text {sum(marks[len(asked) :])}, of {len(asked)}")


if __name__ == "__main__":
    main()
