"""Jupyter notebooks. Their prose is compiled, and their code and what it printed are searched."""

import json
import re
from typing import Any

from wikimem._sources.convert.text import Given, Text, as_code

_OUTPUT_LENGTH = 4000
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def read_notebook(given: Given) -> Text:
    notebook, text = json.loads(given.text), Text()
    text.header["title"] = str((notebook.get("metadata") or {}).get("title") or "")
    for number, cell in enumerate(notebook["cells"], 1):
        with text.record(f"cell {number}"):
            source, kind = "".join(cell["source"]), cell["cell_type"]
            if kind == "markdown":
                text.mark(f"Cell {number}")
                text.add(re.sub(r"(?<=\]\()data:[^)]*", "", source))
                continue
            text.aside(f"Cell {number}", as_code(source))
            printed = "\n".join(map(_printed, cell.get("outputs") or ()))
            text.aside(f"Output of cell {number}", as_code(_COLOUR.sub("", printed)[:_OUTPUT_LENGTH]))
    return text


def _printed(output: dict[str, Any]) -> str:
    return "".join(output.get("text") or output.get("data", {}).get("text/plain") or output.get("evalue") or "")
