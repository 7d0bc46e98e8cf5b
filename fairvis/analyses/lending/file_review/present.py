"""How the choice of files reads: counts and method, and nobody's row."""

from collections.abc import Iterator

from fairvis.analyses.lending.file_review import (
    LEAST_CHANCE,
    MOST_APPROVALS,
    MOST_DENIALS,
    BasisFiles,
    FileReview,
    GroupFiles,
)
from fairvis.analyses.lending.part import FILES, TITLES
from fairvis.core.blocks import Cell, Column, Presentation, Table
from fairvis.core.text import column_words, counted, listed, percent

TITLE = TITLES[FILES]
NO_FINDING = (
    "A pair is a reason to read two files, and no finding: even-handed lenders have such pairs too."
)


def present(review: FileReview) -> Presentation:
    return Presentation(
        answer=tuple(_answer(review)),
        warnings=tuple(_warnings(review)),
        blocks=(_counts(review), _directions(review)),
    )


def _answer(review: FileReview) -> Iterator[str]:
    size = len(review.criteria)
    factors = (
        listed([column_words(review.criteria[0].name)]) if size == 1 else "every credit factor"
    )
    than = f"on {factors} as an approved application in the control group"
    if not any(each.compared for basis in review.bases for each in basis.groups):
        yield "No file is listed, as no denial in a prohibited basis group could be compared."
    elif not review.overlapping:
        yield f"No denial in a prohibited basis group was surely as good {than}."
        yield "That does not show that the decisions were even-handed."
    else:
        verb = "was" if review.overlapping == 1 else "were"
        yield (
            f"{counted(review.overlapping, 'denied application')} in prohibited basis groups "
            f"{verb} at least as good {than}."
        )
        if review.listed < review.overlapping:
            yield f"The list has the {review.listed:,} best qualified."
        yield NO_FINDING


def _warnings(review: FileReview) -> Iterator[str]:
    if unclear := [column_words(each.name) for each in review.criteria if each.is_open]:
        yield (
            f"It is not clear whether higher or lower is better for {listed(unclear)}, so a pair "
            "must be equal there, and the list may be too short. Say which is better."
        )
    is_denied = review.book.is_denied
    if blank := [each.name for each in review.criteria if each.is_blank[is_denied].mean() > 0.5]:
        yield (
            f"Most denials have no value for {listed(map(column_words, blank))}, and cannot be "
            "compared. To see them, use only factors that denials have."
        )


def _counts(review: FileReview) -> Table:
    columns = (
        Column("Group"),
        Column("Denied", is_number=True),
        Column("Compared", is_number=True, meaning="Denials with no blank among the factors."),
        Column(
            "As good as an approval",
            is_number=True,
            meaning="No worse on any factor than a control group approval for the same product.",
        ),
    )
    rows = tuple(
        _row(basis, each) for basis in review.bases for each in (*basis.groups, basis.control)
    )
    note = (
        "The control group's own denials are counted the same way, as a yardstick. These shares "
        "are no test: they also depend on how well qualified each group's denials were."
    )
    return Table("Denials as good as a control group approval", columns, rows, note)


def _row(basis: BasisFiles, group: GroupFiles) -> tuple[Cell, ...]:
    share = percent(group.overlapping / group.compared) if group.compared else ""
    detail = f"control group for {basis.name}" if group is basis.control else basis.name
    return (
        Cell(group.name, detail),
        Cell(f"{group.denied:,}", value=group.denied, form="count"),
        Cell(f"{group.compared:,}", value=group.compared, form="count"),
        Cell(f"{group.overlapping:,}", share, value=group.overlapping, form="count"),
    )


def _directions(review: FileReview) -> Table:
    rows = tuple(
        (column_words(each.name), each.way.capitalize(), each.why.capitalize())
        for each in review.criteria
    )
    return Table("What counts as better", tuple(map(Column, ("Factor", "Rule", "Why"))), rows)


def method(review: FileReview) -> tuple[str, ...]:
    return tuple(_method(review))


def _method(review: FileReview) -> Iterator[str]:
    yield (
        "A denial is paired with an approval in the control group, for the same product, only if "
        "it is no worse on any factor. This follows the benchmark and overlap comparison "
        "of the Interagency Fair Lending Examination Procedures, on all the factors at once rather "
        "than for each reason for denial."
    )
    yield " ".join(each.sentence for each in review.criteria)
    if review.prices:
        prices = listed(map(column_words, review.prices))
        yield f"Not used, since only a loan has a price: {prices}."
    yield (
        f"For each group and product the list has up to {MOST_DENIALS} denials, the best qualified "
        f"first: that one is the benchmark. Beside each are up to {MOST_APPROVALS} such approvals, "
        "the least qualified first. Applications are ordered by their average rank on the factors."
    )
    yield "An application with a blank, or a word such as “Exempt”, in any factor is in no pair."
    if ranged := [c.name for c in review.criteria if c.has_ranges and c.better != "equal"]:
        yield (
            f"A range in {listed(map(column_words, ranged))} counts only where all of it is no "
            "worse. Two applications in the same range are not paired, as either could be better."
        )
    for basis in review.bases:
        if basis.chance is not None:
            yield (
                f"{basis.name} is estimated, so only applicants with at least an "
                f"{percent(LEAST_CHANCE)} chance of one group are used. That leaves out "
                f"{counted(basis.unsure, 'application')}. Any one estimate may still be wrong."
            )
    yield "The files may hold good reasons that this data lacks. No report holds the list itself."
