"""The pay gap report for publication.

It holds percentages as they are printed, and no amount of money or number of people, so there is
no total to subtract from. A gap still tells one side's pay to whoever knows the other's, so one
that rests on few people is withheld.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fairvis.analyses.pay import present, sentences
from fairvis.analyses.pay.gaps import MEAN_GAP, MEDIAN_GAP, Category, Gap, PayGaps
from fairvis.analyses.pay.options import EU, UK
from fairvis.core.blocks import Block, Cell, Column, Document, IntervalChart, Paragraph, Table
from fairvis.documents import pay_gap
from fairvis.documents.preparation import Layout
from fairvis.documents.subject import Subject
from fairvis.documents.suppression import THRESHOLD

WITHHELD = Cell("Withheld")
# Of two people, each can take her own pay from their average.
_FEWEST = 3


def is_exposing(gap: Gap, law: str) -> bool:
    """Whether one of the whole employer's gaps could give away what someone is paid.

    The UK's must be published, so it is withheld only if the other sex's figure may be known too.
    """
    if law == UK:
        return gap.value is not None and _is_lone(gap)
    return any(
        0 < own.paid < _FEWEST
        or (0 < own.paid < THRESHOLD and other.is_flat and gap.average == "median")
        for own, other in ((gap.women, gap.men), (gap.men, gap.women))
    )


def _is_lone(gap: Gap) -> bool:
    """Whether one side is the pay of one or two people, and the other may be known."""
    return any(
        0 < own.paid < _FEWEST and (other.is_flat or other.paid < THRESHOLD)
        for own, other in ((gap.women, gap.men), (gap.men, gap.women))
    )


def hidden_categories(found: PayGaps, metrics: Sequence[str], already: set[str]) -> set[str]:
    """The names of the categories whose gaps on these metrics are withheld.

    They are those with few of either sex, and then the smallest others, until what the published
    categories leave of the whole employer's gap does not rest on few people either.
    """

    def are_few(categories: Sequence[Category]) -> bool:
        return any(
            0 < sum(getattr(each.gaps[metric], sex).paid for each in categories) < THRESHOLD
            for metric in metrics
            for sex in ("women", "men")
        )

    hidden = already | {each.name for each in found.categories if are_few([each])}
    # Those with nothing to publish are part of what is left.
    rest = [
        each
        for each in found.categories
        if each.name in hidden or each.gaps[metrics[0]].value is None
    ]
    rest += filter(None, [found.uncategorised])
    for each in sorted(found.categories, key=lambda each: each.women + each.men):
        if are_few(rest) and all(each is not other for other in rest):
            rest.append(each)
            hidden.add(each.name)
    return hidden


def _as_printed(gap: Gap) -> Cell:
    """A workbook holds no more digits than the page: those could be traced back to the amounts."""
    cell = present.gap_cell(gap)
    if cell.value is None:
        return cell
    return replace(cell, value=round(cell.value, len(cell.text.partition(".")[2]) + 1))


def _gaps_table(found: PayGaps) -> Table:
    rows = tuple(
        (title, WITHHELD if is_exposing(gap, found.law) else _as_printed(gap))
        for title, gap in present.named_gaps(found)
    )
    note = " ".join((sentences.SIGN, *sentences.zero_medians(found)))
    return Table("The pay gaps", (Column("Figure"), Column("Gap", True)), rows, note)


def _bands(found: PayGaps) -> IntervalChart:
    """The band of someone who is neither a woman nor a man is shown only among many."""
    if 0 < sum(band.others for band in found.quartiles) < THRESHOLD:
        bands = tuple(replace(band, others=0) for band in found.quartiles)
        chart = present.quartile_chart(replace(found, quartiles=bands), with_counts=False)
        return replace(chart, note="The shares are of the women and men in each band.")
    return present.quartile_chart(found, with_counts=False)


def _categories(found: PayGaps) -> Iterator[Block]:
    if found.law != EU or not found.categories:
        return
    gaps, titles = found.categories[0].gaps, present.part_titles(found)
    if found.workers.has_variable:
        titles[MEAN_GAP] = f"Total, {gaps[MEAN_GAP].basis}"
    # An annual gap beside an hourly one would tell of a category's few part-timers.
    titles = {m: title for m, title in titles.items() if gaps[m].basis == gaps[MEAN_GAP].basis}
    basic = [metric for metric in titles if gaps[metric].part == "basic"]
    small = hidden_categories(found, basic, set())
    # The gap in total pay, less that in basic pay, tells of variable pay.
    others = [metric for metric in titles if metric not in basic]
    few_paid = hidden_categories(found, others, small) if others else small
    # The employer's gap in total pay is published, so basic pay would give away a lone bonus.
    if (variable := found.gaps.get("variable_mean_gap")) is not None and _is_lone(variable):
        small = few_paid

    def cell(category: Category, metric: str) -> Cell:
        if not (category.women and category.men):
            return Cell("One sex only")
        is_hidden = category.name in (small if metric in basic else few_paid)
        return WITHHELD if is_hidden else _as_printed(category.gaps[metric])

    yield Table(
        "(g) Mean gaps in each category of workers",
        (Column("Category"), *(Column(title, True) for title in titles.values())),
        tuple((c.name, *(cell(c, metric) for metric in titles)) for c in found.categories),
        f"A gap is withheld if it rests on the pay of fewer than {THRESHOLD} women or men, or if "
        "such a gap could be worked out from it. A withheld gap may be 5% or more. The workers' "
        "representatives, the labour inspectorate and the equality body can ask for it.",
    )


def _document(subject: Subject) -> Document:
    found = pay_gap.gaps_of(subject)
    lacks, warnings = sentences.missing(found), []
    is_withheld = any(is_exposing(gap, found.law) for gap in found.gaps.values())
    if is_withheld:
        warnings.append(
            "Some gaps are withheld, since someone's pay could be worked out from them."
        )
    if is_withheld and found.law == UK:
        lacks.append("Take advice before filing: the withheld gaps are in the full report.")
    headline = sentences.headline(found)
    if any(is_exposing(found.gaps[metric], found.law) for metric in (MEAN_GAP, MEDIAN_GAP)):
        headline = "There are too few women or men for the pay gap to be published in full."
    # The bands would say which quarter one person is in. In the EU, publishing is a choice.
    are_few = found.law == EU and any(
        sex.sum() < _FEWEST for sex in (found.workers.is_woman, found.workers.is_man)
    )
    blocks = (
        Paragraph(headline, "lead"),
        *(Paragraph(each, "warning") for each in (*warnings, *sentences.incomplete(lacks))),
        *([] if are_few else [_bands(found)]),
        _gaps_table(found),
        *([] if are_few else present.receiving_table(found, with_counts=False)),
        *_categories(found),
        pay_gap.employer(subject),
        *pay_gap.choices_and_method(found),
        *pay_gap.sign_off(found, is_complete=not lacks),
    )
    return pay_gap.titled(subject, f"{pay_gap.KINDS[found.law]}, public version", blocks)


LAYOUT = Layout(
    needs=(),
    run=pay_gap.with_gaps,
    document=_document,
    result=pay_gap.result_of,
    is_judged=False,
    is_published=True,
)
