"""Does `ask` beat the same model over plain retrieved text? Sampled LoCoMo questions, a third of them unanswerable.

The plain side gets the same prompt, and the five turns that BM25 and the same embeddings rank best, with dates.
"""

import random
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import mean

import numpy as np
import tantivy
from harness import arguments, rows
from retrieval import talk_wiki
from wikimem._jobs.answer.checking import DECLINES

from wikimem import Wiki, _answer
from wikimem._core.text.dates import spelled
from wikimem._models import Request

TURNS = 5  # as many notes as `ask` shows with the default context


def f1(answer: str | None, wanted: str) -> float:
    said, right = (
        Counter(re.findall(r"\b(?!(?:a|an|the)\b)\w+", str(text).lower())) for text in (answer or "", wanted)
    )
    shared = (said & right).total()
    return 2 * shared / (said.total() + right.total()) if shared else 0.0


def plain_reader(wiki: Wiki, folder: Path) -> Callable[[str], str | None]:
    turns = []
    for file in sorted(folder.iterdir()):
        text = file.read_text(encoding="utf-8")
        day = spelled(re.findall(r"\d{4}-\d\d-\d\d", text)[0])
        turns += [(day, line) for line in text.splitlines()[4:] if line]
    index = tantivy.Index(
        tantivy.SchemaBuilder()
        .add_text_field("text", tokenizer_name="en_stem")
        .add_integer_field("n", stored=True)
        .build()
    )
    writer = index.writer()
    for n, (_, line) in enumerate(turns):
        writer.add_document(tantivy.Document(text=line, n=n))
    writer.commit()
    index.reload()
    embedder, model = wiki._session.searcher.embedder, wiki._session.model()
    vectors, searcher = embedder.passages([line for _, line in turns]), index.searcher()
    system = Path(_answer.__file__).with_name("prompt.md").read_text(encoding="utf-8").strip()

    def read(question: str) -> str | None:
        query = index.parse_query(" ".join(re.findall(r"\w+", question.lower())), ["text"])
        by_words = [searcher.doc(at)["n"][0] for _, at in searcher.search(query, 100).hits]
        fused: Counter[int] = Counter()
        for order in (by_words, np.argsort(-vectors @ embedder.query(question))[:100].tolist()):
            fused.update({n: 1 / (60 + place) for place, n in enumerate(order, 1)})
        notes = [f"- [{turns[n][0]}] {turns[n][1]}" for n, _ in fused.most_common(TURNS)]
        reply = model.text(Request(system, ("\n".join(["Notes:", *notes, "", f"Question: {question}"]),), 300))
        return None if DECLINES.search(reply) else reply

    return read


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("work", type=Path, help="the folder of retrieval.py's wikis")
    parser.add_argument("--questions", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true")
    args = parser.parse_args()
    every = [(file.parent, row) for file in sorted(args.data.glob("*/questions.jsonl")) for row in rows(file)]
    pick, third = random.Random(args.seed), args.questions // 3
    sample = pick.sample([pair for pair in every if pair[1]["answer"]], args.questions - third)
    sample += pick.sample([pair for pair in every if not pair[1]["answer"]], third)
    results: dict[str, list[tuple[str | None, str | None]]] = {"wikimem": [], "plain": []}
    for talk in sorted({talk for talk, _ in sample}):
        with talk_wiki(talk, args.work, args.replies) as built, Wiki.open(built.root, model=args.model) as wiki:
            plain = plain_reader(wiki, talk / "sources")
            for row in (row for own, row in sample if own == talk):
                answers = wiki.ask(row["question"]).answer, plain(row["question"])
                for found, answer in zip(results.values(), answers, strict=True):
                    found.append((answer, row["answer"]))
                if args.verbose:
                    print(row["question"], repr(row["answer"]), *map(repr, answers), sep="\n  ", flush=True)
    for name, found in results.items():
        score = mean(f1(answer, wanted) for answer, wanted in found if wanted)
        right, wrong = (
            sum(answer is None and bool(wanted) == has for answer, wanted in found) for has in (False, True)
        )
        print(f"{name}: token F1 {score:.3f}; declines {right} of {third} unanswerable and {wrong} answerable")


if __name__ == "__main__":
    main()
