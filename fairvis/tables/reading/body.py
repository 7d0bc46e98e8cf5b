"""Telling the rows of data from the empty rows, notes and repeated headers among them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fairvis.core.doubts import Withholds
from fairvis.core.errors import InputError
from fairvis.core.text import counted
from fairvis.tables.file_doubts import FileDoubt, doubting
from fairvis.tables.reading.cells import Grid, Mask, Positions
from fairvis.tables.reading.header import Header, Row, is_figure
from fairvis.tables.reading.totals import find_totals
from fairvis.tables.spelling import means_missing
from fairvis.tables.table import Change

_NOTE = re.compile(
    r"[*†‡©]|# |```|-{3}|={3}|\(?\d[\d,]* (rows?|records?)\b|(notes?|sources?) ?:|page \d"
    r"|end of |confidential\b|(generated|exported|printed|prepared|run) (on|by|at)\b",
    re.IGNORECASE,
)
_RULE = re.compile(r"[-=:+]{3,}|[-–—]+")
_SAMPLE_ROWS, _MOST_NOTES, _END_ROWS = 200, 2_000, 10


@dataclass(frozen=True, eq=False)
class _Finding:
    """Rows that stand out. `text` has a place for their count."""

    rows: Positions
    text: str
    is_warning: bool = False
    is_left_out: bool = True
    are_people: bool = False
    doubt: FileDoubt | None = None
    withholds: Withholds = Withholds.PASS


def find_body(grid: Grid, header: Header) -> tuple[Mask, tuple[Change, ...], int]:
    """Which rows are data, what became of the others, and how many of those were people."""
    is_data = grid.filled > 0
    is_data[: header.start] = False
    changes, unreadable = [], 0
    for check in _CHECKS:
        if not is_data.any():
            break
        for finding in check(grid, header, is_data):
            if count := len(finding.rows):
                text = finding.text.format(counted(count, "row"))
                change = Change.at(text, count, finding.rows + 1, is_warning=finding.is_warning)
                if finding.doubt is not None:
                    change = doubting(change, finding.doubt, finding.withholds)
                changes.append(change)
                is_data[finding.rows] = not finding.is_left_out
                unreadable += count * finding.are_people
    return is_data, tuple(changes), unreadable


def _empty_rows(grid: Grid, header: Header, is_data: Mask) -> Iterator[_Finding]:
    end = len(is_data) - int(is_data[::-1].argmax())
    rows = np.flatnonzero(~is_data[header.start : end]) + header.start
    yield _Finding(rows, "Left out {} with nothing in any cell.")


def _ruled_lines(grid: Grid, header: Header, is_data: Mask) -> Iterator[_Finding]:
    """Database shells and Markdown draw a line under the names."""
    first = np.array([is_data.argmax()])
    cells = grid.texts(first)[0]
    # In a lone column, a lone dash is somebody's missing value.
    if len("".join(cells)) > 1 and all(_RULE.fullmatch(cell) for cell in cells if cell):
        yield _Finding(first, "Left out {} of dashes under the column names.")


def _repeated_headers(grid: Grid, header: Header, is_data: Mask) -> Iterator[_Finding]:
    for row in header.rows:
        names = [name.casefold() for name in row]
        named = [position for position, name in enumerate(names) if name][:200]
        any_name = "|".join(re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", row[at]) for at in named)
        suspects = is_data.copy()
        # Any few columns narrow the search, and those with the fewest values do so soonest.
        for column in sorted((grid.columns[at] for at in named), key=lambda c: len(c.values))[:3]:
            suspects &= column.matching(f"^(?:{any_name})$")[column.codes]
        rows = np.flatnonzero(suspects)
        repeats = []
        for at, cells in zip(rows, grid.texts(rows), strict=True):
            folded = [cell.casefold() for cell in cells]
            if folded == names:
                repeats.append(at)
            elif sorted(folded) == sorted(names) and not any(map(is_figure, names)):
                raise InputError(
                    f"Row {at + 1:,} repeats the column names in another order, so the rows "
                    "below it do not line up with those above. Put the columns in one order."
                )
        # A lone column called “yes” cannot be told from its values.
        if len(named) > 1:
            yield _Finding(np.array(repeats, np.intp), "Left out {} repeating the column names.")


def _notes(grid: Grid, header: Header, is_data: Mask) -> Iterator[_Finding]:
    rows = np.flatnonzero(is_data)
    usual = int(np.ceil(np.median(grid.filled[rows])))
    is_sparse = grid.filled[rows] <= max(1, min(usual // 2, 3))
    text = "Left out {} of notes or headings, with most cells empty."
    if usual < 2 or is_sparse.all():
        # Most people fill one cell, as beside a column of ticks, so only its words show a note.
        ends = (
            np.union1d(rows[:_END_ROWS], rows[-_END_ROWS:]) if len(grid.columns) > 1 else rows[:0]
        )
        ends = ends[grid.filled[ends] == 1]
        is_note = [bool(_NOTE.match(cells[0])) for cells in grid.texts(ends)]
        yield _Finding(ends[np.array(is_note, bool)], text, is_warning=True)
        return
    last_full = rows[~is_sparse][-1]
    sample = grid.texts(rows[~is_sparse][:_SAMPLE_ROWS])
    suspects = rows[is_sparse][-_MOST_NOTES:]
    texts = grid.texts(suspects)
    repeats = Counter(texts)
    notes = []
    for at, cells in zip(suspects, texts, strict=True):
        position, first = next(pair for pair in enumerate(cells) if pair[1])
        column = [row[position] for row in sample if row[position]]
        # In a table of two columns, a word that recurs alone is a group in which nobody has a tick.
        is_group = usual == 2 and repeats[cells] > 2 and not _NOTE.match(first)
        if is_figure(first) or first in column or is_group:
            continue
        is_alone, is_below = grid.filled[at] == 1, at > last_full
        is_out_of_place = all(map(is_figure, column))
        is_prose = len(first.split()) > 2 + max((len(cell.split()) for cell in column), default=0)
        is_bare_line = grid.widths is not None and grid.widths[at] == 1
        if (
            _NOTE.match(first)
            or (is_below and not grid.filled[last_full:at].all())
            or (is_alone and (is_prose or is_bare_line))
            or (is_alone and is_out_of_place and (is_below or usual > 2))
        ):
            notes.append(at)
    yield _Finding(np.array(notes, np.intp), text, is_warning=True)


def _totals(grid: Grid, header: Header, is_data: Mask) -> Iterator[_Finding]:
    totals = find_totals(grid, is_data)
    yield _Finding(totals.proven, "Left out {} of totals, which add up other rows.")
    yield _Finding(totals.likely, "Left out {} labelled as a total or summary.", is_warning=True)
    yield _Finding(
        totals.doubtful,
        "Kept {} that could be a total, but cannot be shown to be one. "
        "Totals count people twice, so filter out any that are.",
        is_warning=True,
        is_left_out=False,
    )


def _ragged_rows(grid: Grid, header: Header, is_data: Mask) -> Iterator[_Finding]:
    if grid.widths is None:
        return
    usual = int(np.bincount(grid.widths[is_data]).argmax())
    named = max((at + 1 for at, name in enumerate(header.names) if name), default=usual)
    expected = header.width or usual
    # Where every row ends in a separator that the header lacks, the rows set the width.
    if usual > expected and not _has_values(grid, expected)[is_data & (grid.widths == usual)].any():
        expected = usual
    is_long = is_data & (grid.widths > expected)
    if is_long.any():
        spilled = np.flatnonzero(is_long & _has_values(grid, named))
        if len(spilled) > max(1, is_data.sum() / 100):
            raise InputError(
                f"{counted(len(spilled), 'row')}, first row {spilled[0] + 1:,}, have more cells "
                f"than the table's {named:,} columns, so their values cannot be placed. Usually a "
                "value holds the separator without quotation marks, or a column has no name. "
                "Correct that, or export the data again as Excel."
            )
        yield _Finding(
            spilled,
            "Left out {} with more cells than the table has columns: the values cannot be placed.",
            are_people=True,
            doubt=FileDoubt.BROKEN_ROWS,
        )
    is_ragged = is_data & (is_long | (grid.widths < named))
    shifted = _shifted(grid, np.flatnonzero(is_ragged), np.flatnonzero(is_data & ~is_ragged))
    yield _Finding(
        shifted,
        "In {} with too few or too many cells, values seem to be in the wrong columns. "
        "Correct that in the file.",
        is_left_out=False,
        doubt=FileDoubt.BROKEN_ROWS,
    )
    if is_long.any():
        yield _Finding(
            np.flatnonzero(is_long & is_data),
            "Kept {} with extra, empty cells at the end. Check that the values line up.",
            is_warning=True,
            is_left_out=False,
        )
    yield _Finding(
        np.flatnonzero(is_data & (grid.widths < named)),
        "Kept {} with fewer cells than the table has columns, taking the last cells as empty. "
        "Check that the values line up.",
        is_warning=True,
        is_left_out=False,
    )


def _shifted(grid: Grid, ragged: Positions, whole: Positions) -> Positions:
    """The ragged rows with a value that whole rows have only in the column beside it."""
    if not len(ragged) or not len(whole):
        return ragged[:0]
    ragged = ragged[:: -(-len(ragged) // _MOST_NOTES)]
    sample = grid.texts(whole[:: -(-len(whole) // _SAMPLE_ROWS)])
    usual = [{cell for cell in each if not is_figure(cell)} for each in zip(*sample, strict=True)]
    beside = [
        set[str]().union(*usual[max(at - 1, 0) : at + 2]) - own for at, own in enumerate(usual)
    ]

    def is_shifted(cells: Row) -> bool:
        return any(cell in beside[at] and not means_missing(cell) for at, cell in enumerate(cells))

    return ragged[[is_shifted(cells) for cells in grid.texts(ragged)]]


def _has_values(grid: Grid, start: int) -> Mask:
    found = np.zeros(len(grid.filled), np.bool_)
    for column in grid.columns[start:]:
        found |= column.filled
    return found


def _second_table(grid: Grid, header: Header, is_data: Mask) -> Iterator[_Finding]:
    rows = np.flatnonzero(is_data)
    after_gaps = rows[1:][np.diff(rows) > 1][:_MOST_NOTES]
    if not len(after_gaps):
        return
    sample = grid.texts(rows[rows < after_gaps[0]][:_SAMPLE_ROWS])
    numeric = [at for at in range(len(grid.columns)) if all(is_figure(row[at]) for row in sample)]
    seen = {cell for row in sample for cell in row if cell}
    starts = [
        at
        for at, cells in zip(after_gaps, grid.texts(after_gaps), strict=True)
        if any(cells[position] for position in numeric)
        and not any(is_figure(cell) or cell in seen for cell in cells)
    ]
    yield _Finding(
        np.array(starts, np.intp),
        "Another table seems to start further down, and was read as more rows of the first. "
        "If so, move it to a sheet or file of its own.",
        is_left_out=False,
        doubt=FileDoubt.SECOND_TABLE,
        withholds=Withholds.BOTH,
    )


# Each sees only the rows that those before it have left.
_CHECKS = (
    _empty_rows,
    _ruled_lines,
    _repeated_headers,
    _notes,
    _totals,
    _ragged_rows,
    _second_table,
)
