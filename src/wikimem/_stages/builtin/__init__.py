"""The stages with no model. They are frozen: they learn no more phrases."""

from collections.abc import Collection, Sequence
from pathlib import Path

from wikimem._core.schema import Schema
from wikimem._core.values import Evidence


class English:
    """What the store is lent. It imports the rules of comparison only when there is something to compare."""

    vocabulary = Path(__file__).with_name("vocabulary.md")

    def judged(self, evidence: Sequence[Evidence], new: Collection[str], title: str, schema: Schema) -> list[Evidence]:
        from wikimem._stages.builtin.judge import judged

        return judged(evidence, new, title, schema)
