"""Dates as people write them, and moments as wikimem stores them."""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from wikimem._core.errors import UsageError

MONTHS = "january february march april may june july august september october november december".split()
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()

_SHORT_MONTHS = [month[:3] for month in MONTHS]
_MONTH = rf"(?:{'|'.join(MONTHS)}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?)"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_YEAR = r"(?:1[0-9]|2[01])\d\d"
_DATE = re.compile(
    rf"(?<![\w.])(?:(?P<iso>{_YEAR}[-/.]\d\d?[-/.]\d\d?)(?!\d|\.\d)"
    rf"|(?P<numeric>\d\d?[-/.]\d\d?[-/.]{_YEAR})\b"
    rf"|{_DAY}[ -](?:of )?{_MONTH}(?:,?[ -]{_YEAR})?(?!\w)"
    rf"|{_MONTH} {_DAY}(?:,? {_YEAR})?(?![\w:])"
    rf"|{_MONTH},? {_YEAR}\b"
    rf"|(?P<bare>{'|'.join(MONTHS)})\b)",
    re.I,
)
_IN_ANY_DATE = (*"0123456789", *MONTHS)
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "ten": 10}
_RELATIVE = re.compile(
    rf"\b(?:(?P<near>yesterday|today|tomorrow|last night|this morning)"
    rf"|(?P<way>last|next) (?P<unit>week|month|year|{'|'.join(WEEKDAYS)})"
    rf"|(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) (?P<span>day|week|month|year)s? ago)\b",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Mention:
    """A date in a text. A part that the text leaves out is 0."""

    start: int
    end: int
    year: int
    month: int
    day: int
    ambiguous: bool = False

    def first_day(self, near: str = "") -> str:
        """Its first day. Without a year of its own it takes the one that puts it nearest to `near`."""
        if self.year or not near:
            return f"{self.year:04}-{self.month:02}-{self.day or 1:02}" if self.year else ""
        gap = self.month - int(near[5:7])
        year = int(near[:4]) + (-1 if gap > 6 else 1 if gap < -6 else 0)
        return f"{year:04}-{self.month:02}-{min(self.day or 1, 28 if self.month == 2 else 31):02}"


def find_dates(text: str, order: str = "") -> Iterator[Mention]:
    """`order` is "dmy" or "mdy", for dates such as 03/04/2026."""
    lower = text.lower()
    if not any(mark in lower for mark in _IN_ANY_DATE):  # far quicker than the pattern, and most texts have none
        return
    for match in _DATE.finditer(text):
        found = match.group()
        numbers = [int(n) for n in re.findall(r"\d+", found)]
        ambiguous = False
        if match["iso"]:
            year, month, day = numbers
        elif match["numeric"]:
            year, month, day, ambiguous = _numeric_date(found, numbers, order)
        elif month := _named_month(match):
            year, day = _year_and_day(numbers)
        else:
            continue
        try:
            date(year or 2000, month, day or 1)
        except ValueError:
            continue
        end = match.end() - (found.endswith(".") and not text[match.end() :].strip())
        yield Mention(match.start(), end, year, month, day, ambiguous)


def _numeric_date(found: str, numbers: list[int], order: str) -> tuple[int, int, int, bool]:
    """The year, month and day of a date such as 03/04/2026, and whether it could be read the other way round."""
    day, month, year = numbers
    if month > 12 or (order == "mdy" and day <= 12):
        day, month = month, day
    ambiguous = not order and day <= 12 and day != month and "." not in found
    return year, month, day, ambiguous


def _named_month(match: re.Match[str]) -> int:
    """The number of the month that a date names, or 0 if the word means something else there."""
    found = match.group()
    name = re.search(_MONTH, found, re.I)
    assert name
    # "may" and "march" are verbs too.
    verb = name.group().lower() in ("may", "march")
    if (verb and name.group().islower()) or (match["bare"] and (found.islower() or verb and not match.start())):
        return 0
    return _SHORT_MONTHS.index(name.group()[:3].lower()) + 1


def _year_and_day(numbers: list[int]) -> tuple[int, int]:
    """Tell apart the numbers beside a month's name. One that is left out is 0."""
    year = next((n for n in numbers if n > 99), 0)
    day = next((n for n in numbers if n <= 99), 0)
    return year, day


def relative_date(text: str, today: str) -> str:
    """The day that "yesterday" or "two weeks ago" in the text means, or the first day of the period; else ""."""
    match = _RELATIVE.search(text)
    if not match:
        return ""
    base = date.fromisoformat(today[:10])
    if near := (match["near"] or "").lower():
        return str(base + timedelta({"yesterday": -1, "last night": -1, "tomorrow": 1}.get(near, 0)))
    if match["way"]:
        unit, steps = match["unit"].lower(), -1 if match["way"].lower() == "last" else 1
    else:
        unit, steps = match["span"].lower(), -(_COUNTS.get(match["count"].lower()) or int(match["count"]))
    if unit in WEEKDAYS:
        return str(base + timedelta(steps * ((steps * (WEEKDAYS.index(unit) - base.weekday())) % 7 or 7)))
    if unit in ("day", "week"):
        return str(base + timedelta(steps * (7 if unit == "week" else 1)))
    year, month = divmod(base.year * 12 + base.month - 1 + steps * (12 if unit == "year" else 1), 12)
    return f"{year:04}-{1 if unit == 'year' else month + 1:02}-01"


def backs_day(text: str, day: str, written: str) -> bool:
    """Whether a text that was written on one day names another `day`, which a model has read from it."""
    try:
        wanted = date.fromisoformat(day)
    except ValueError:
        return False
    if day != str(wanted) or day == written[:10]:
        return False
    named = (m for m in find_dates(text) if (m.month, m.day or 1) == (wanted.month, wanted.day))
    in_a_year = abs(days_between(day, written)) <= 366
    return relative_date(text, written) == day or any(
        m.year == wanted.year or (not m.year and in_a_year) for m in named
    )


def spelled(day: str) -> str:
    """Such as 9 June 2026."""
    when = date.fromisoformat(day[:10])
    return f"{when.day} {calendar.month_name[when.month]} {when.year}"


def with_days(text: str, today: str) -> str:
    """The text with what each "yesterday" or "last month" in it means."""

    def explained(match: re.Match[str]) -> str:
        day, unit = spelled(relative_date(match[0], today)), (match["unit"] or match["span"] or "").lower()
        words = {"year": 1, "month": 2}.get(unit, 3)
        return f"{match[0]} ({'the week of ' * (unit == 'week')}{' '.join(day.split()[-words:])})"

    return _RELATIVE.sub(explained, text)


def without_dates(text: str) -> str:
    for mention in reversed(list(find_dates(text))):
        text = f"{text[: mention.start]} {text[mention.end :]}"
    return _RELATIVE.sub(" ", text)


def moment(when: datetime) -> str:
    """UTC with milliseconds: one width, so that moments sort as text."""
    aware = when if when.tzinfo else when.replace(tzinfo=UTC)
    return aware.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def just_after(earlier: str) -> str:
    return moment(datetime.fromisoformat(earlier) + timedelta(milliseconds=1))


def just_before(later: str) -> str:
    return moment(datetime.fromisoformat(later) - timedelta(milliseconds=1))


def parse_when(value: str | date, option: str) -> str:
    """An ISO date stays a date, and an ISO time becomes a moment."""
    text = value if isinstance(value, str) else value.isoformat()
    try:
        when = str(date.fromisoformat(text)) if len(text) <= 10 else moment(datetime.fromisoformat(text))
    except (ValueError, OverflowError):
        raise UsageError(f"{option} is not a date: {text!r}.", hint="Write it as 2026-06-09.") from None
    if when < "0002":  # nothing can be worked out that lies before it
        raise UsageError(f"{option} is too early: {text!r}.", hint="Give a later date, or leave it out.")
    return when


def end_of(when: str) -> str:
    """Sorts after every moment of the day, where `when` is a date."""
    return when + "T23:59:59.999Z" if len(when) == 10 else when


def days_between(earlier: str, later: str) -> int:
    return (date.fromisoformat(later[:10]) - date.fromisoformat(earlier[:10])).days
