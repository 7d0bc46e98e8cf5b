"""Rows of a table of counts that add up some of the others, as "Minority" does Black and Asian."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.doubts import Withholds
from fairvis.core.text import listed, quoted
from fairvis.tables.file_doubts import FileDoubt, doubting
from fairvis.tables.published.groups import RACE, attribute_of, means_everyone
from fairvis.tables.published.tallies import labels_in, tallies_in
from fairvis.tables.spelling import means_withheld, words_in
from fairvis.tables.table import Change, Table

_MOST_GROUPS = 60
_MINORITIES = re.compile(
    r"((all|total) )?((ethnic |racial )?minorit(y|ies)( ethnic)?|non ?whites?|ba?me|bipoc"
    r"|people of colou?r)( groups)?( total)?"
)
_WHITE = re.compile(r"(non hispanic )?(white|caucasian)|no[nt] minorit")
_RANGE = re.compile(
    r"(?:aged? )?(\d\d|\d{4}) ?(?:(?:-|–|to) ?(\d\d|\d{4})|(\+|(?:and|or) (?:over|older|above)))?"
)


def without_umbrellas(table: Table) -> Table:
    """They are left out if the sums bear it out. If they hold more, the verdicts are held back."""
    frame = table.frame
    counts = [each for each in tallies_in(frame) if each.is_large and not each.is_rate]
    labels = labels_in(frame, set())
    if not counts or not labels or frame[labels].duplicated().any():
        return table
    figures = np.nan_to_num(np.column_stack([each.numbers for each in counts]))
    is_sum, changes = np.zeros(len(frame), bool), []
    for name in (name for name in labels if frame[name].dtype.kind == "O"):
        cells, keys = frame[name].astype("str").fillna(""), [c for c in labels if c != name]
        if len(values := list(cells.unique())) > _MOST_GROUPS:
            continue
        for value in (each for each in values if _is_minorities(each) or _span(each)):
            parts = [each for each in values if each != value and _is_within(each, value)]
            named = [each for each in parts if attribute_of(each) or _span(each)]
            if len(named) < 2:
                continue
            strata = frame.groupby(keys, dropna=False).ngroup().to_numpy() if keys else is_sum * 0
            is_own = (cells == value).to_numpy()
            own, at = figures[is_own], strata[is_own]
            rests = [
                own - _sums(figures, strata, cells.isin(each).to_numpy())[at]
                for each in (named, parts, [v for v in parts if not means_withheld(v)])
            ]
            rows, subject = frame.index[is_own], f"{quoted(value)} in {quoted(name)}"
            if not all(rest.any() for rest in rests):
                is_sum |= is_own
                text = f"Left out {subject}, which counts {listed(named)} again."
                changes.append(Change.at(text, len(rows), rows))
            elif (rests[0] >= 0).all() and (rests[0] < own).any():
                text = f"{subject} may count {listed(named)} again. If so, delete its rows."
                change = Change.at(text, len(rows), rows, is_warning=True)
                changes.append(doubting(change, FileDoubt.TOTALS, Withholds.BOTH))
    if not changes:
        return table
    return replace(table, frame=frame[~is_sum], changes=(*table.changes, *changes))


def _sums(figures: Floats, strata: Ints, rows: Flags) -> Floats:
    sums: Floats = pd.DataFrame(figures * rows[:, np.newaxis]).groupby(strata).sum().to_numpy()
    return sums


def _is_minorities(value: str) -> bool:
    return _MINORITIES.fullmatch(" ".join(words_in(value))) is not None


def _span(value: str) -> tuple[float, float] | None:
    """The ends of a band of ages or a run of years."""
    if (found := _RANGE.fullmatch(value.strip().lower())) is None:
        return None
    low, high = int(found[1]), np.inf if found[3] else int(found[2] or found[1])
    return (low, high) if low <= high else None


def _is_within(part: str, whole: str) -> bool:
    if ends := _span(whole):
        own = _span(part)
        return own is not None and ends[0] <= own[0] and own[1] <= ends[1]
    is_apart = _WHITE.match(" ".join(words_in(part))) or _is_minorities(part)
    return attribute_of(part) in (RACE, None) and not is_apart and not means_everyone(part)
