"""Which days each window holds."""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from math import ceil

from fairvis.core.errors import InputError
from fairvis.core.text import quoted

MOST_DAYS = 36_500
WEEK, YEAR = 7, 365

_LENGTH = re.compile(r"(\d{1,6})\s*(d|days?|w|weeks?)?", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The `time` column, and lengths in days. Without a `step`, windows lie end to end.

    `looks` overrules the policy's number. `date_order` is how this one column is written. With
    `today`, it is judged as if it were that day.
    """

    time: str = ""
    window: int = 30
    step: int | None = None
    looks: int | None = None
    date_order: str | None = None
    today: date | None = None

    def __post_init__(self) -> None:
        if self.looks is not None and not 1 <= self.looks <= 1_000_000:
            raise InputError(
                f"looks must be from 1 to a million; it is {self.looks}.", option="looks"
            )

    @property
    def stride(self) -> int:
        return self.step or self.window


@dataclass(frozen=True, order=True)
class Span:
    """The days from `start` to `end`, both included."""

    start: date
    end: date

    def __str__(self) -> str:
        return f"{self.start} to {self.end}" if self.start != self.end else str(self.end)

    @property
    def days(self) -> int:
        return (self.end - self.start).days + 1

    def overlaps(self, other: "Span") -> bool:
        return self.start <= other.end and other.start <= self.end


def parse_length(length: str | int, option: str) -> int:
    """A number of days.

    >>> parse_length("30d", "window"), parse_length("2w", "step"), parse_length(7, "step")
    (30, 14, 7)
    """
    found = _LENGTH.fullmatch(str(length).strip())
    days = int(found[1]) * (7 if (found[2] or "d")[0] in "wW" else 1) if found else 0
    if not 1 <= days <= MOST_DAYS:
        raise InputError(
            f"{quoted(length)} is no length of time that a {option} can have. Give days or weeks, "
            "such as 30d or 4w.",
            option=option,
        )
    return days


def parse_day(day: str | date) -> date:
    """The day on which to judge.

    >>> parse_day("2026-06-30"), parse_day(datetime(2026, 6, 30, 12))
    (datetime.date(2026, 6, 30), datetime.date(2026, 6, 30))
    """
    try:
        return datetime.fromisoformat(str(day).strip()).date()
    except ValueError:
        raise InputError(
            f"{quoted(day)} is no date. Give it as year-month-day, such as 2026-06-30.",
            option="today",
        ) from None


def blocks_in(whole: Span, schedule: Schedule) -> list[Span]:
    """Every day once, in the pieces over which evidence adds up: whole steps, of a week at least.

    >>> [str(s) for s in blocks_in(Span(date(2026, 1, 1), date(2026, 1, 12)), Schedule(step=4))]
    ['2026-01-01 to 2026-01-04', '2026-01-05 to 2026-01-12']
    """
    length = schedule.stride * ceil(WEEK / schedule.stride)
    backs = reversed(range(0, whole.days, length))
    return [
        Span(whole.end - timedelta(min(back + length, whole.days) - 1), whole.end - timedelta(back))
        for back in backs
    ]


def spans_in(whole: Span, schedule: Schedule) -> list[Span]:
    """Every full window, oldest first, counted back from the last day; or all there is, if less.

    >>> [str(s) for s in spans_in(Span(date(2026, 1, 1), date(2026, 1, 25)), Schedule(window=10))]
    ['2026-01-06 to 2026-01-15', '2026-01-16 to 2026-01-25']
    """
    backs = range(0, whole.days - schedule.window + 1, schedule.stride)
    ends = (whole.end - timedelta(back) for back in reversed(backs))
    return [Span(end - timedelta(schedule.window - 1), end) for end in ends] or [whole]
