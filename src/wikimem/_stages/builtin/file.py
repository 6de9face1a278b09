"""File, by names alone: each subject is its own page, and the directory knows which names are one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from wikimem._stages.protocols import PageSummary, Reading


class BuiltinFiler:
    def file(self, title: str, reading: Reading, pages: Sequence[PageSummary]) -> Reading:
        subjects = Counter(found.subject for found in reading.found)
        return replace(reading, main=reading.main or next((name for name, _ in subjects.most_common(1)), ""))
