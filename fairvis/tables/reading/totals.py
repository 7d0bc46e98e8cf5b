"""Finding rows of totals, without mistaking a firm called Total or a Total Rewards team for one."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from fairvis.tables.published.tallies import MOST_ROWS
from fairvis.tables.reading.cells import Cells, Grid, Mask, Positions, as_mask
from fairvis.tables.reading.figures import Figures
from fairvis.tables.reading.header import Row, is_figure

_TOTAL = r"(?:(?:grand|sub|overall)[- ]?)?totals?|sum|summe|gesamt|insgesamt|totaal|totale|suma"
_PLAIN = re.compile(rf"(?:{_TOTAL}):?", re.IGNORECASE)
TOTAL_LABEL = rf"^(?:{_TOTAL})\b|\b(?:sub)?total:?$|^(?:all|overall)\b|^(?:average|mean|count):?$"
# A label on more rows than this is a value like any other.
MOST_TOTALS = 2_000


@dataclass(frozen=True, eq=False)
class Totals:
    """Rows that add up others, rows shaped like totals, and rows that only say that they are."""

    proven: Positions
    likely: Positions
    doubtful: Positions


def find_totals(grid: Grid, is_data: Mask) -> Totals:
    labels = _labelled_rows(grid, is_data)
    is_detail = is_data.copy()
    is_detail[list(labels)] = False
    proven: list[int] = []
    likely: list[int] = []
    doubtful: list[int] = []
    if labels and is_detail.any():
        rows = np.array(sorted(labels))
        cells = dict(zip(rows.tolist(), grid.texts(rows), strict=True))
        sums = _Sums(grid, is_detail, rows)
        by_label = defaultdict(list)
        for row, position in labels.items():
            by_label[position, cells[row][position]].append(row)
        last_detail = np.flatnonzero(is_detail)[-1]
        # Rows with one label stand or fall together, so that no chance sum removes a person.
        for (position, label), group in by_label.items():
            is_plain = _PLAIN.fullmatch(label) is not None
            is_bare = not any(_other_words(cells[row]) for row in group)
            has_holes = all(sums.has_holes(cells[row]) for row in group)
            if (is_plain or is_bare) and all(sums.adds_up(row, cells[row]) for row in group):
                proven += group
            elif (is_bare and has_holes) or (
                is_plain and is_bare and len(group) == 1 and group[0] > last_detail
            ):
                likely += group
            elif is_plain or (is_bare and position in sums.numbers):
                doubtful += group
    is_detail[proven + likely] = False
    if is_detail.sum() > 2 and (last := int(np.flatnonzero(is_detail)[-1])) not in doubtful:
        # A last row that adds up the rest needs no label, but under a name it may be chance.
        is_detail[last] = False
        row_cells = grid.texts(np.array([last]))[0]
        if _is_bottom_line(grid, is_detail, last, row_cells):
            (doubtful if _other_words(row_cells) else likely).append(last)
    return Totals(*(np.array(sorted(rows), np.intp) for rows in (proven, likely, doubtful)))


def headings_in(grid: Grid, is_data: Mask) -> dict[int, str]:
    """By row number, the words that stand alone in a row that is no data, in a short table."""
    if len(is_data) > MOST_ROWS:
        return {}
    rows = np.flatnonzero(~is_data & (grid.filled > 0))
    texts = (set(filter(None, cells)) for cells in grid.texts(rows))
    return {row + 1: min(t) for row, t in zip(rows.tolist(), texts, strict=True) if len(t) == 1}


def percentages_in(columns: Mapping[str, Cells]) -> frozenset[str]:
    """The columns of a short table that have numbers with a percent sign."""
    short = {name: cells for name, cells in columns.items() if len(cells.codes) <= MOST_ROWS}
    return frozenset(n for n, c in short.items() if c.matching(r"\d ?%$")[c.codes].any())


def _is_bottom_line(grid: Grid, is_detail: Mask, row: int, cells: Row) -> bool:
    """Whether every number in the row is the sum of its column."""
    stated = [position for position, cell in enumerate(cells) if is_figure(cell)]
    above = grid.texts(np.flatnonzero(is_detail)[-20:])
    has_holes = any(all(column) and not cell for cell, *column in zip(cells, *above, strict=True))
    # Under a code such as 3, a row is a group like those above it, whatever it adds up to.
    if len(stated) == sum(map(bool, cells)) and not has_holes:
        return False
    if len(stated) < (1 if has_holes else 2) or (len(is_detail) > 10_000 and not has_holes):
        return False
    for column in (grid.columns[position] for position in stated):
        if not any(
            abs(total := numbers[column.codes[row]]) > 1
            and np.isclose(total, np.nansum(numbers[column.codes[is_detail]]), rtol=1e-6)
            for numbers in _by_value(column)
        ):
            return False
    return True


def _labelled_rows(grid: Grid, is_data: Mask) -> dict[int, int]:
    """Each row that has a word for a total, with the first column that has it."""
    labels: dict[int, int] = {}
    for position, column in enumerate(grid.columns):
        is_label = column.has_letters.copy()
        words = column.trimmed.filter(is_label)
        is_label[is_label] = as_mask(pc.match_substring_regex(words, TOTAL_LABEL, ignore_case=True))
        if is_label.any():
            rows = np.flatnonzero(is_label[column.codes] & is_data)
            if len(rows) <= MOST_TOTALS:
                labels = dict.fromkeys(rows.tolist(), position) | labels
    return labels


def _other_words(cells: Row) -> dict[int, str]:
    return {
        position: cell
        for position, cell in enumerate(cells)
        if cell.strip("-–—")
        and not is_figure(cell)
        and not re.search(TOTAL_LABEL, cell, re.IGNORECASE)
    }


class _Sums:
    """The sums that a row of totals could hold."""

    def __init__(self, grid: Grid, is_detail: Mask, labelled: Positions) -> None:
        self._grid, self._labelled = grid, labelled
        self._details = np.flatnonzero(is_detail)
        # Totals are for people to read, so they are proven on tables of a size that people read.
        self._is_small = len(self._details) * len(labelled) * len(grid.columns) < 10**8
        sample = grid.texts(self._details[:200])
        self._always_filled = [all(column) for column in zip(*sample, strict=True)]
        self.numbers = {
            position: _by_value(grid.columns[position]) if self._is_small else []
            for position, column in enumerate(zip(*sample, strict=True))
            if sum(map(is_figure, column)) > sum(map(bool, column)) / 2
        }

    def has_holes(self, cells: Row) -> bool:
        """Whether the row leaves empty a column of words that rows of data always fill."""
        return any(
            self._always_filled[position] and not cell.strip("-–—") and position not in self.numbers
            for position, cell in enumerate(cells)
        )

    def adds_up(self, row: int, cells: Row) -> bool:
        """Whether a number is the sum of the block above, the block below, or all like rows."""
        if not self._is_small:
            return False
        details, at = self._details, int(np.searchsorted(self._labelled, row))
        before = self._labelled[at - 1] if at else -1
        after = self._labelled[at + 1] if at + 1 < len(self._labelled) else details[-1] + 1
        alike = details
        for position, word in _other_words(cells).items():
            column = self._grid.columns[position]
            alike = alike[as_mask(pc.equal(column.trimmed, word))[column.codes[alike]]]
        blocks = [alike]
        if len(alike) == len(details):
            blocks.append(details[(details > before) & (details < row)])
            blocks.append(details[(details > row) & (details < after)])
        return any(self._is_sum(row, block, cells) for block in blocks if len(block))

    def _is_sum(self, row: int, block: Positions, cells: Row) -> bool:
        matches, is_telling = 0, False
        stated = [position for position in self.numbers if is_figure(cells[position])]
        for position in stated:
            codes = self._grid.columns[position].codes
            for numbers in self.numbers[position]:
                total, parts = numbers[codes[row]], numbers[codes[block]]
                if np.isclose(total, np.nansum(parts), rtol=1e-6):
                    matches += 1
                    # Ones and zeros add up by chance.
                    is_telling |= bool(
                        abs(total) > 1 and (len(block) > 1 or len(stated) == matches)
                    )
                    break
        return is_telling and (matches >= len(stated) / 2 or not _other_words(cells))


def _by_value(column: Cells) -> list[NDArray[np.float64]]:
    figures = Figures(column)
    return [figures.read(decimal) for decimal in ".,"]
