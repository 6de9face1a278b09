"""The prompts of the ingest stages, one file each."""

from pathlib import Path
from string import Template


def prompt(name: str, **values: str) -> str:
    return Template(Path(__file__).with_name(f"{name}.md").read_text(encoding="utf-8")).substitute(values).strip()
