"""From what happened to each case to findings: a rate for everyone, and for each group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.findings import Finding, Verdict
from fairvis.core.settings import Settings
from fairvis.core.slices import EVERYONE, Slice
from fairvis.core.text import counted, number, percent
from fairvis.core.units import SHARE
from fairvis.probes.outcome import Rate
from fairvis.probes.space import Column
from fairvis.stats.exact import clopper_pearson
from fairvis.stats.intervals import critical_value, wilson
from fairvis.tables.attributes import UNKNOWN
from fairvis.tables.population import Population
from fairvis.tables.sampling import kinds_of_rows


@dataclass(frozen=True, kw_only=True)
class RateDetails:
    """The end of the interval that can accuse is corrected for `comparisons`.

    Of the `k`, `gained` would get the better decision after the change, and `lost` the worse.
    """

    limit: float | None
    comparisons: int
    gained: int | None = None
    lost: int | None = None


@dataclass(frozen=True, eq=False)
class Grouping:
    """Groups that share nobody. `of_row` is each row's place among them, or -1."""

    slices: tuple[Slice, ...]
    of_row: Ints

    def total(self, amounts: Floats | Flags) -> Floats:
        return np.bincount(self.of_row + 1, amounts, len(self.slices) + 1)[1:].astype(float)


@dataclass(frozen=True)
class Known:
    """One protected attribute's groups, and each row's."""

    name: str
    groups: Sequence[str]
    of_row: Ints


def groups_at(population: Population, places: Ints) -> list[Known]:
    return [Known(each.name, each.values, each.codes[places]) for each in population.protected]


def groups_in(rows: pd.DataFrame, columns: Sequence[Column]) -> list[Known]:
    return [Known(c.name, c.groups, c.group_of(rows[c.name])) for c in columns]


def families(attributes: Sequence[Known], depth: int) -> Iterator[list[Grouping]]:
    """Everyone, then single attributes, then their intersections. Each is corrected by itself."""
    yield [Grouping((EVERYONE,), np.zeros(len(attributes[0].of_row), dtype=np.intp))]
    yield [_crossed([attribute]) for attribute in attributes]
    sizes = range(2, depth + 1)
    if deeper := [_crossed(each) for size in sizes for each in combinations(attributes, size)]:
        yield deeper


def _crossed(attributes: Sequence[Known]) -> Grouping:
    kinds = kinds_of_rows((attribute.of_row + 1 for attribute in attributes), None)
    is_cell = np.all([a.of_row[kinds.example] != UNKNOWN for a in attributes], axis=0)
    slices = tuple(
        Slice({a.name: a.groups[a.of_row[row]] for a in attributes})
        for row in kinds.example[is_cell]
    )
    return Grouping(slices, np.where(is_cell, np.cumsum(is_cell) - 1, -1)[kinds.of_row])


def comparisons_among(judged: int, settings: Settings) -> int:
    return (1 if settings.correction == "none" else max(judged, 1)) * settings.looks


def rate_findings(
    test: str,
    rate: Rate,
    attributes: Sequence[Known],
    settings: Settings,
    *,
    hits: Flags,
    people: Floats,
    did: str,
    unit: tuple[str, str] = ("person", "people"),
    gains: Flags | None = None,
) -> list[Finding[Any]]:
    """The share of `hits`, for everyone and then by group. `did` ends "3 of 40 people …"."""
    findings: list[Finding[Any]] = []
    for family in families(attributes, settings.depth):
        slices = [group for grouping in family for group in grouping.slices]
        n, k, gained = (
            np.concatenate([grouping.total(people * each) for grouping in family]).round()
            for each in (True, hits, False if gains is None else hits & gains)
        )
        comparisons = comparisons_among(int((n >= settings.min_cell).sum()), settings)
        share = k / np.maximum(n, 1)
        low, high = share_limits(rate, share, n, comparisons)
        for at in np.flatnonzero(n):
            ends = float(low[at]), float(high[at])
            verdict = verdict_on(rate, *ends, int(n[at]), settings)
            among = f"{slices[at].label}: " if slices[at] else ""
            findings.append(
                Finding(
                    check=test,
                    slice=slices[at],
                    metric=rate.metric,
                    k=int(k[at]),
                    n=int(n[at]),
                    value=float(share[at]),
                    low=ends[0],
                    high=ends[1],
                    verdict=verdict,
                    summary=f"{among}{k[at]:,.0f} of {counted(n[at], *unit)} "
                    f"({percent(share[at])}) {did}.",
                    details=RateDetails(
                        limit=rate.limit,
                        comparisons=comparisons,
                        gained=None if gains is None else int(gained[at]),
                        lost=None if gains is None else int(k[at] - gained[at]),
                    ),
                )
            )
    return findings


def share_limits(rate: Rate, share: Floats, n: Floats, comparisons: int) -> tuple[Floats, Floats]:
    """Wilson's. Where it is corrected, the end that can accuse is exact.

    So far into the tail of a small rate, Wilson's raises false alarms.
    """
    plain = wilson(share, n, critical_value())
    if comparisons == 1:
        return plain.low, plain.high
    exact = clopper_pearson(share, n, comparisons)
    return (plain.low, exact.high) if rate.higher_is_better else (exact.low, plain.high)


def verdict_on(rate: Rate, low: float, high: float, n: int, settings: Settings) -> Verdict | None:
    if n < settings.min_cell:
        return Verdict.INSUFFICIENT_DATA
    if rate.limit is None:
        return None
    if high < rate.limit if rate.higher_is_better else low > rate.limit:
        return Verdict.FAIL
    is_inside = low >= rate.limit if rate.higher_is_better else high <= rate.limit
    return Verdict.PASS if is_inside else Verdict.INCONCLUSIVE


def limit_words(rate: Rate) -> str:
    """Such as "at most 2%"."""
    size = number(round((rate.limit or 0) * 100, 6))
    size = SHARE.after(size) if rate.is_change else f"{size}%"
    return f"at {'least' if rate.higher_is_better else 'most'} {size}"


def answer_of(rate: Rate, findings: Sequence[Finding[Any]]) -> str:
    """Everyone's rate and its verdict, and any group that a good verdict would hide."""
    overall, *groups = findings
    limit = f"the limit of {limit_words(rate).split(' ', 2)[2]}"
    verdict = {
        Verdict.FAIL: f"That is {'below' if rate.higher_is_better else 'outside'} {limit}.",
        Verdict.PASS: f"That is {'above' if rate.higher_is_better else 'within'} {limit}.",
        Verdict.INCONCLUSIVE: f"Allowing for chance, that could be on either side of {limit}.",
        Verdict.INSUFFICIENT_DATA: "That is too few to judge.",
        None: "",
    }[overall.verdict]
    if overall.is_withheld:
        verdict = f"That cannot be judged against {limit}."
    failing = [finding for finding in groups if finding.verdict is Verdict.FAIL]
    if failing and overall.verdict is not Verdict.FAIL:
        worst = min(
            failing, key=lambda f: (f.high or 0) if rate.higher_is_better else -(f.low or 0)
        )
        verdict += (
            f" But {counted(len(failing), 'group is', 'groups are')} outside the limit, most "
            f"clearly {worst.slice.label} ({percent(worst.value or 0)})."
        )
    return f"{overall.summary} {verdict}".strip()
