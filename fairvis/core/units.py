"""How a metric's values and gaps are written: as shares and points, or as plain amounts."""

from dataclasses import dataclass
from math import floor, log10
from typing import Final

from fairvis.core.text import amount, percent, points


@dataclass(frozen=True)
class Unit:
    """`noun` heads a column of values. `scale` multiplies a gap for reading."""

    noun: str
    scale: int

    @property
    def is_share(self) -> bool:
        return self.scale == 100

    def value(self, value: float) -> str:
        """
        >>> SHARE.value(0.4485), AMOUNT.value(52340.4), AMOUNT.value(-0.9481)
        ('45%', '52,340', '−0.95')
        """
        if not self.is_share:
            return amount(value)
        # A calibration error can be below zero.
        size = percent(abs(value))
        return f"−{size}" if value <= -0.001 else size

    def gap(self, gap: float, *, signed: bool = False) -> str:
        """A difference as a bare number."""
        if self.is_share:
            return points(gap, signed=signed)
        return f"{'+' * (gap > 0)}{amount(gap)}" if signed else amount(abs(gap))

    def size(self, gap: float, *, signed: bool = False) -> str:
        """A difference for a sentence.

        >>> SHARE.size(-0.0952), AMOUNT.size(-4200.0), AMOUNT.size(4200.0, signed=True)
        ('9.5 points', '4,200', '+4,200')
        """
        return self.after(self.gap(gap, signed=signed))

    def after(self, figure: str) -> str:
        """A gap's figure, with the word that follows it."""
        return f"{figure} point{'s' * (figure != '1')}" if self.is_share else figure

    def limit(self, gap: float) -> str:
        """A limit on a gap, with every digit that the user gave it.

        >>> SHARE.limit(0.01), SHARE.limit(0.015)
        ('1 point', '1.5 points')
        """
        return self.after(f"{float(f'{gap * self.scale:.12g}'):,.12g}")

    def heading(self, title: str) -> str:
        """For a column of gaps."""
        return f"{title}, points" if self.is_share else title

    def shows(self, part: float, whole: float) -> bool:
        """Whether a part of a gap is large enough to be told from zero on the page."""
        if self.is_share:
            return points(part) != "0.0"
        return whole != 0 and abs(part) >= 10.0 ** (floor(log10(abs(whole))) - 2)


SHARE: Final = Unit("Rate", 100)
AMOUNT: Final = Unit("Average", 1)
MEDIAN: Final = Unit("Median", 1)
INDEX: Final = Unit("Value", 1)
