"""Are changes caught in notes as people write them, are true facts kept, and is the question answered?

Each row has two dated notes, and words of the first whose facts have (`retired`) and have not (`kept`) changed. A fact
stands for the claims that quote its words. A change is retired if all of them are, and a true fact is lost if none of
them is current, which includes that none was made.
"""

import argparse
from collections import Counter
from typing import Any

from harness import rows
from understanding import as_text, bare_model, compiled, cost_per_source, finished, parser, raw_answer

from wikimem import Claim
from wikimem._core.text.sentences import sentences
from wikimem._models import Model, Request
from wikimem._models.shapes import FLAG, record

_STILL_TRUE = (
    "Read the dated notes. For each numbered sentence of the first,"
    " reply true if it still holds after the last, and false if not."
)


def fate(claims: list[Claim], words: str) -> str:
    own = [c for c in claims if c.evidence[0].source == "raw/note-1.md" and words in c.evidence[0].quote]
    own = [c for c in own if words in c.text] or own
    current = [claim for claim in own if claim.status == "current"]
    if not current:
        return "unread" if not own else "retired" if all(c.status == "superseded" for c in own) else "disputed"
    return "doubted" if any(claim.doubted_by for claim in current) else "current"


def raw_fates(model: Model, story: dict[str, Any]) -> dict[str, str]:
    said = [sentence for line in story["notes"][0]["text"].split("\n") for sentence in sentences(line)]
    keys = [str(n) for n in range(1, len(said) + 1)]
    content = (
        as_text(story["notes"]) + "\n\n" + "\n".join(f"{n}. {sentence}" for n, sentence in zip(keys, said, strict=True))
    )
    request = Request(_STILL_TRUE, (content,), 20 + 10 * len(keys), record(dict.fromkeys(keys, FLAG)), stage="raw")
    holds = model.json(request, lambda reply: dict(zip(said, (reply[key] for key in keys), strict=True)))
    return {
        w: "current" if all(holds[s] for s in said if w in s) else "retired" for w in story["retired"] + story["kept"]
    }


def score(args: argparse.Namespace, side: str, story: dict[str, Any]) -> Counter[str]:
    if side == "wikimem":
        with compiled(args, story["id"], story["notes"]) as wiki:
            claims = wiki.claims(all=True)
            fates = {words: fate(claims, words) for words in story["retired"] + story["kept"]}
            # The lines after the first are caveats, whose quotes may hold the right words by chance.
            answer = wiki.ask(story["question"]).answer or ""
            answer = answer if args.model == "builtin" else answer.partition("\n")[0]
    else:
        model = bare_model(args.model, args.work, "raw-text")
        fates, answer = raw_fates(model, story), raw_answer(model, story["notes"], story["question"], "2026-12-01")
    counts = Counter(f"{kind} {fates[words]}" for kind in ("retired", "kept") for words in story[kind])
    counts["answered"] = story["answer"].casefold() in answer.casefold()
    if args.verbose:
        wrong = {w: fates[w] for w in fates if fates[w] != ("retired" if w in story["retired"] else "current")}
        print(side, story["id"], wrong, "" if counts["answered"] else "WRONG", answer, flush=True)
    return counts


def main() -> None:
    given = parser(__doc__)
    given.add_argument("--no-baseline", action="store_true", help="leave out the model's reading of the raw text")
    args = given.parse_args()
    stories, sides = (
        rows(args.data),
        ["wikimem"] if args.model == "builtin" or args.no_baseline else ["wikimem", "raw text"],
    )
    cases = [(side, story) for side in sides for story in stories]
    results = finished(lambda case: score(args, *case), cases)
    changes, facts = (sum(len(story[kind]) for story in stories) for kind in ("retired", "kept"))
    for side in sides:
        n = sum((result for case, result in zip(cases, results, strict=True) if case[0] == side), Counter[str]())
        lost = n["kept retired"] + n["kept disputed"] + n["kept unread"]
        print(
            f"{side}: of {changes} changes {n['retired retired']} retired and {n['retired doubted']} doubted;"
            f" of {facts} true facts {lost} lost and {n['kept doubted']} doubted;"
            f" {n['answered']} of {len(stories)} answered"
        )
    print(cost_per_source(args.work))


if __name__ == "__main__":
    main()
