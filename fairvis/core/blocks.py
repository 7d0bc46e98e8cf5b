"""What is said about a result, as plain data: blocks, and the documents and slides made of them.

Every string is text, to be shown as it is and never read as markup. Saved audits store these, so
a field keeps its name. A signature covers a document's `repr`, so a field that only says how to
show a block has `repr=False`.
"""

from dataclasses import dataclass, field, replace
from typing import Literal

from fairvis.core.findings import Estimate, Verdict

TO_FILL_IN = "Still to be filled in"
Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True, kw_only=True)
class View:
    """A page, with the metric and the group that it shows.

    A `group` is columns with their values, and a `cluster` is its number and how many there are.
    With nothing to be set `against`, it is compared with everyone else.
    `options` are the page's other choices that its result depends on, as its address names them.
    Those not named are the usual ones. With None, the page keeps the choices that it has.
    """

    page: str
    metric: str | None = None
    group: Pairs = ()
    cluster: tuple[int, int | None] | None = None
    against: Pairs = ()
    against_cluster: tuple[int, int | None] | None = None
    # Not in the repr, by which a signed report is known again.
    options: Pairs | None = field(default=None, repr=False, metadata={"optional": True})


@dataclass(frozen=True)
class Mark:
    """A result's symbol, its words, and the name of its colour in the palette."""

    symbol: str
    words: str
    tone: str


@dataclass(frozen=True)
class Heading:
    """All that follows one that `opens_appendix` is set lighter, and all before it is a summary."""

    text: str
    level: Literal[1, 2, 3] = 1
    on_new_page: bool = False
    opens_appendix: bool = field(default=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Paragraph:
    """Line breaks in `text` are kept. A "quote" holds the user's own words."""

    text: str
    style: Literal["body", "lead", "muted", "warning", "quote"] = "body"


@dataclass(frozen=True)
class Bullets:
    items: tuple[str, ...]


@dataclass(frozen=True)
class Statement:
    """One finding in words, beside its verdict's symbol. Without a verdict, a confirmed gap's.

    A `mark` takes the place of either. On a page, each of the `links` is a button.
    """

    text: str
    detail: str = ""
    verdict: Verdict | None = None
    mark: Mark | None = field(default=None, repr=False, kw_only=True)
    links: tuple[View, ...] = field(default=(), repr=False, kw_only=True)


@dataclass(frozen=True)
class Facts:
    """Labels with their values. None is marked as still to be filled in."""

    items: tuple[tuple[str, str | None], ...]


@dataclass(frozen=True)
class Tiles:
    """How many groups got each verdict, and how many of those are marked as surely `behind`."""

    counts: tuple[tuple[Verdict, int], ...]
    behind: tuple[tuple[Verdict, int], ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Cell:
    """`text` is what is read, with `detail` in small type under it.

    A spreadsheet holds `value`, unrounded, as a number shown in that `form`. A `verdict` colours
    the text and puts its symbol before it, and a `mark` takes its place. On a page, a cell with
    `more` hides its detail, and opens to those sentences and a button for each of its `links`.
    """

    text: str
    detail: str = ""
    value: float | None = None
    form: Literal["count", "percent", "decimal"] = "decimal"
    verdict: Verdict | None = None
    is_strong: bool = False
    mark: Mark | None = field(default=None, repr=False, kw_only=True)
    more: tuple[str, ...] = field(default=(), repr=False, kw_only=True)
    links: tuple[View, ...] = field(default=(), repr=False, kw_only=True)


@dataclass(frozen=True)
class Column:
    """A page leaves out one that `is_aside`, since its rows say the same when they are opened."""

    title: str
    is_number: bool = False
    meaning: str = field(default="", repr=False, kw_only=True)
    section: str = field(default="", repr=False, kw_only=True)
    is_aside: bool = field(default=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Table:
    """The first cell of each row is its header.

    One that `is_aside` stays folded on a screen until it is clicked. One that `holds_people` has
    single people's rows or a model's own words, and is left out of slides and reports.
    """

    title: str
    columns: tuple[Column, ...]
    rows: tuple[tuple[Cell | str, ...], ...]
    note: str = ""
    is_aside: bool = field(default=False, repr=False, kw_only=True)
    holds_people: bool = field(default=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class IntervalRow:
    """`cells` fill the chart's columns. A row with no `estimate` draws nothing but the guides.

    `detail` stands in small type under the label.
    `tone` names its colour where the verdict does not. `band` is shaded behind it, as for what
    chance alone would give. On a page, each of the `links` is a button, and `meaning` shows under
    the pointer.
    """

    label: str
    estimate: Estimate | None
    cells: tuple[Cell | str, ...] = ()
    verdict: Verdict | None = None
    is_reference: bool = False
    detail: str = field(default="", repr=False, kw_only=True)
    tone: str = field(default="", repr=False, kw_only=True)
    meaning: str = field(default="", repr=False, kw_only=True)
    section: str = field(default="", repr=False, kw_only=True)
    band: tuple[float, float] | None = field(default=None, repr=False, kw_only=True)
    links: tuple[View, ...] = field(default=(), repr=False, kw_only=True)


@dataclass(frozen=True)
class IntervalChart:
    """A table with a dot and an interval in each row, on an axis titled `measure`.

    A line marks `equal`, and the far side of `limit` is shaded. `unit` multiplies the numbers on
    the axis. With `as_bars`, each value is a bar from `equal`. The first `columns_before` columns
    stand between the labels and the picture. Charts that stand together share a scale by giving
    all their estimates as `scale_from`. The key calls each line its `interval`.

    One with a `key` of its own is an overview of groups. Its columns are a figure, a result, and
    then a heat map in which each row's group is crossed with the column's. Rows and the map's
    columns name their attribute as their `section`, and a reference's cell `is_strong`. The first
    of a cell's `more` is its group's name.
    """

    title: str
    measure: str
    label_title: str
    columns: tuple[Column, ...]
    rows: tuple[IntervalRow, ...]
    equal: float
    limit: float | None = None
    higher_is_worse: bool = True
    unit: float = 1
    as_bars: bool = False
    columns_before: int = 0
    scale_from: tuple[Estimate, ...] = field(default=(), repr=False, kw_only=True)
    interval: str = field(default="95% interval", repr=False, kw_only=True)
    key: tuple[Mark, ...] = field(default=(), repr=False, kw_only=True)
    note: str = ""
    is_aside: bool = field(default=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Signer:
    """A line is left for each of the name, the signature and the date that is empty."""

    capacity: str
    name: str = ""
    signature: str = ""
    date: str = ""
    conclusion: str = ""

    @property
    def lines(self) -> tuple[str, str, str]:
        return self.name, self.signature, self.date


@dataclass(frozen=True)
class SignOff:
    statement: str
    signers: tuple[Signer, ...]


Block = Heading | Paragraph | Bullets | Statement | Facts | Tiles | Table | IntervalChart | SignOff


def without_links(block: Block) -> Block:
    """The block with no button that leads to a page of the dashboard."""
    if isinstance(block, Statement):
        return replace(block, links=())
    if isinstance(block, IntervalChart):
        rows = (
            replace(row, links=(), cells=tuple(map(_unlinked, row.cells))) for row in block.rows
        )
        return replace(block, rows=tuple(rows))
    return block


def _unlinked(cell: Cell | str) -> Cell | str:
    return replace(cell, links=()) if isinstance(cell, Cell) else cell


@dataclass(frozen=True, kw_only=True)
class Presentation:
    """How one result reads. The terminal, a notebook, a page, a slide and a report all show this.

    The first sentence of the `answer` can stand alone. `warnings` may change how it is read, and
    `notes` cannot. `title` tells apart the results of an analysis that has several.
    """

    answer: tuple[str, ...]
    title: str = ""
    verdict: Verdict | None = None
    warnings: tuple[str, ...] = ()
    blocks: tuple[Block, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def totals(self) -> tuple[Block, ...]:
        """The blocks that hold nobody's row."""
        return tuple(b for b in self.blocks if not (isinstance(b, Table) and b.holds_people))


@dataclass(frozen=True, kw_only=True)
class Document:
    """`kind` stands above the title, `byline` under it, and `footer` on every page.

    `workbook_tables` are too long for a page, and go only into a spreadsheet.
    """

    kind: str
    title: str
    byline: str = ""
    author: str = ""
    footer: str = ""
    blocks: tuple[Block, ...]
    workbook_tables: tuple[Table, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Slide:
    """A sentence under its `topic`, how `sure` it is, one picture, and `points` that say why.

    It holds totals and never a row. A gap that is `confirmed` may have no `verdict`.
    """

    topic: str
    sentence: str
    view: View
    sure: str = ""
    verdict: Verdict | None = None
    confirmed: bool = False
    chart: IntervalChart | None = None
    table: Table | None = None
    tiles: Tiles | None = None
    facts: Facts | None = None
    points_title: str = ""
    points: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    footnote: str = ""


@dataclass(frozen=True, kw_only=True)
class Basis:
    """What a slide was made from: a name to read, and a hash of each part, such as the data."""

    name: str
    hashes: Pairs

    def changed_in(self, now: "Basis") -> list[str]:
        """The parts that are no longer the same. With none, the slide is still true of `now`."""
        return list(
            dict.fromkeys(part for part, its in self.hashes if (part, its) not in now.hashes)
        )


@dataclass(frozen=True, kw_only=True)
class Deck:
    """An audit's slides: the overall answer, then the findings, worst first."""

    basis: Basis
    slides: tuple[Slide, ...]
