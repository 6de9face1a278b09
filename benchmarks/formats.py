"""The tokens that one context takes as markdown, as TOON and as JSON. Each row of the file has a `question`."""

import argparse
import json
from collections import Counter
from pathlib import Path

from harness import rows
from tokenizers import Tokenizer
from toon_format import decode

from wikimem import Wiki

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("wiki", type=Path)
parser.add_argument("questions", type=Path)
parser.add_argument("--tokenizer", default="HuggingFaceTB/SmolLM3-3B")
args = parser.parse_args()
wiki, tokenizer, totals = Wiki.open(args.wiki), Tokenizer.from_pretrained(args.tokenizer), Counter[str]()
for row in rows(args.questions):
    # With room for everything, each form holds the same facts.
    texts = {form: wiki.context(row["question"], tokens=100_000, format=form).text for form in ("markdown", "toon")}
    texts["json"] = json.dumps(decode(texts["toon"]), ensure_ascii=False, separators=(",", ":"))
    totals.update({form: len(tokenizer.encode(text).ids) for form, text in texts.items()})
for form, count in totals.items():
    print(f"{form}: {count:,} tokens; TOON saves {1 - totals['toon'] / count:.1%}")
