"""Codes that pass for numbers: job grade 1.10 beside 1.1, or department 12E3."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from fairvis.core.text import quoted
from fairvis.tables.reading.cells import Cells, Mask, as_mask
from fairvis.tables.reading.figures import Figures
from fairvis.tables.table import Change


def exponent_codes(cells: Cells, figures: Figures, numbers: NDArray[np.float64]) -> Mask:
    """For each value, whether it is like 12E3. Programs write a point or a sign: 1.2E+04."""
    is_code = figures.is_decorated & ~np.isnan(numbers)
    if is_code.any():
        texts = cells.trimmed.filter(is_code)
        is_code[is_code] = as_mask(pc.match_substring_regex(texts, "^[0-9]+[eE][0-9]+$"))
    return is_code


def kept_as_text(name: str, cells: Cells, is_code: Mask, index: pd.Index) -> Change:
    rows = np.flatnonzero(is_code[cells.codes])
    text = (
        f"Kept {quoted(name)} as text, since {quoted(cells.texts(rows[:1])[0])} could be a code. "
        "Where a number is needed, it is read with its exponent: 12E3 is 12,000."
    )
    return Change.at(text, len(rows), index[rows])


def kept_apart(name: str, code: str) -> Change:
    return Change(
        f"Kept {quoted(name)} as codes, so {quoted(code)} is not {quoted(code.rstrip('0'))}. "
        "Where a number is needed, they are the same."
    )
