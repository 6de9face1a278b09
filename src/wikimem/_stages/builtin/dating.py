"""When a claim starts to hold."""

import re

from wikimem._core.text.dates import Mention, find_dates, relative_date
from wikimem._core.values import Evidence, Source

_FROM = re.compile(
    r"(?i)\b(?:since|as of|as from|effective(?: from)?|with effect from|starting(?: on)?)\s+(?:the )?$|^from $"
)
_ON = re.compile(r"(?i)\b(?:on) $")
_VAGUE = re.compile(r"(?i)\b(?:(?:last|next) (?:week|month|year)|(?:week|month|year)s? ago)\b")


def dated(e: Evidence, source: Source, date_order: str) -> Evidence:
    """From a "since" or an "as of" in its words, never from a date that is its value, and else from its source."""
    e = e._replace(date=source.date, dated=source.dated)
    if (day := _stated_start(e, source, date_order)) is not None:
        return e._replace(date=day, dated="stated")
    if day := _relative_value(e, source):
        return e._replace(value=day, text=f"{e.text} ({day})")
    if day := _relative_start(e, source):
        return e._replace(date=day, dated="stated")
    return e


def _stated_start(e: Evidence, source: Source, date_order: str) -> str | None:
    """The day from which the sentence says that it holds, as in "since 3 March"."""
    sentence = e.quote
    for mention in find_dates(sentence, date_order):
        before, said = sentence[: mention.start], sentence[mention.start : mention.end]
        # A figure "as of" a day is a reading taken then. A change made "on" a day holds from then.
        starts = _FROM.search(before) or (e.changed and e.attribute and _ON.search(before))
        if starts and said not in e.value and said not in e.was and not mention.ambiguous:
            day = _day_meant(mention, before, source)
            if not _ON.search(before) or day <= source.date:
                return day
    return None


def _day_meant(mention: Mention, before: str, source: Source) -> str:
    day = mention.first_day(source.date)
    # With no year, and no date in its source to count from, a reading is not put off to the future.
    lead = before[-10:].lower()
    looks_back = "since" in lead or ("as of" in lead and source.dated != "stated")
    if not mention.year and looks_back and day > source.date:
        return f"{int(day[:4]) - 1}{day[4:]}".replace("-02-29", "-02-28")
    return day


def _relative_value(e: Evidence, source: Source) -> str:
    """The day that a value such as "tomorrow" stands for."""
    day = relative_date(e.value, source.date) if e.value else ""
    return day if day and not _VAGUE.search(e.value) and e.text.endswith(e.value) else ""


def _relative_start(e: Evidence, source: Source) -> str:
    """The day of an event or a change that the sentence dates with a word such as "yesterday"."""
    day = relative_date(e.quote.replace(e.value, "") if e.value else e.quote, source.date)
    # "Last month" is too loose to put a change before or after another source.
    if day and day < source.date[:10] and (e.kind == "event" or (e.changed and not _VAGUE.search(e.quote))):
        return day
    return ""
