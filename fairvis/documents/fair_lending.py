"""The examiner's pack: one page that stands alone, each part with its method, a place to sign."""

from collections.abc import Iterator
from dataclasses import replace
from textwrap import wrap

from fairvis import analyses
from fairvis.analyses.groups.method_notes import unaudited_sentence
from fairvis.analyses.lending import present, pricing, underwriting
from fairvis.analyses.lending.gaps import Gaps
from fairvis.analyses.lending.options import NAME
from fairvis.analyses.lending.part import FILES, GEOGRAPHY, PRICING, UNDERWRITING
from fairvis.analyses.lending.review import Review, Reviewed
from fairvis.core.blocks import (
    Block,
    Bullets,
    Cell,
    Column,
    Document,
    Facts,
    Heading,
    IntervalChart,
    Paragraph,
    Signer,
    SignOff,
    Statement,
    Table,
)
from fairvis.core.errors import CannotRunError, InputError
from fairvis.core.progress import Progress
from fairvis.core.text import column_words, counted, joined, number
from fairvis.documents import sections
from fairvis.documents.preparation import Layout
from fairvis.documents.subject import ReportSection, Subject, blocks_of, document_of
from fairvis.render.slides import MOST_ROWS
from fairvis.study.result import Result, direction_note

KIND = "Fair-lending review"
_PROCEDURES = "Interagency Fair Lending Examination Procedures"
# The letters that page one has room for: in a part's line, in a caution, and in a fact.
_LINE, _CAUTION, _FACT = 260, 200, 120
# The lines that page one has for its title and blocks, with room for signers' names.
_PAGE = 48
_FOLLOW_UP = {
    UNDERWRITING: "Make underwriting a focal point. In a comparative file review, set the "
    "prohibited basis group's marginal denials against the control group's marginal approvals, and "
    "ask the lender to explain each approval that was no better qualified than the benchmark "
    "(Part III.C).",
    PRICING: "Make pricing a focal point. Compare the files of similarly situated borrowers, with "
    "the rate sheets, and find where loan officers, brokers or dealers had discretion "
    "(Part III.D).",
    GEOGRAPHY: "Review the risk of redlining: the market area, branches, marketing and outreach in "
    "the tracts where the lender falls short, against the rest (Parts III.G and III.H).",
}


def _run(subject: Subject, progress: Progress) -> Subject:
    try:
        review = analyses.find(NAME).run_on(subject.study, progress)
    except CannotRunError as reason:
        raise InputError(str(reason)) from None
    return replace(subject, study=subject.study.with_results(NAME, review))


def _review(subject: Subject) -> Review:
    review: Review = subject.study.results[NAME][0]
    return review


def _summary(subject: Subject) -> Iterator[Block]:
    """One page: the picture has as many rows as the words leave room for."""
    review, (lead, *rest) = _review(subject), present.answer(_review(subject))
    told = " ".join(filter(None, (*rest, _cut(unaudited_sentence(subject.population), _CAUTION))))
    before, after = (Paragraph(lead, "lead"), Paragraph(told)), tuple(_in_short(subject))
    said = subject.particulars
    room: float = _PAGE - 2 * _lines(said.title, 36) - _lines(said.organisation + said.author, 50)
    room -= sum(map(_height, (*before, *after)))
    pictures = (present.picture(review, most) for most in range(MOST_ROWS, 0, -1))
    charts = [_compact(each) for each in pictures if each is not None]
    yield from before
    yield from [chart for chart in charts if _height(chart) <= room][:1] or charts[-1:]
    yield from after


def _compact(chart: IntervalChart) -> IntervalChart:
    """With the control groups named once, below the rows, so that more groups fit on page one."""
    controls = {
        row.detail: row.detail.removeprefix("against ")
        for row in chart.rows
        if row.detail.startswith("against ")
    }
    if not controls:
        return chart
    rows = tuple(replace(row, detail="") if row.detail in controls else row for row in chart.rows)
    note = f"Each is set against its control group: {joined(controls.values(), 'or')}. {chart.note}"
    return replace(chart, rows=rows, note=note.strip())


def _in_short(subject: Subject) -> Iterator[Block]:
    review, said = _review(subject), subject.particulars
    for part in review.parts:
        own = present.statement(part)
        yield replace(own, text=_cut(f"{part.title}. {own.text}", _LINE))
    if cautions := _cautions(subject):
        more = f" Later pages have {counted(len(cautions) - 1, 'more caution')}."
        yield Paragraph(_cut(cautions[0], _CAUTION) + (more if cautions[1:] else ""), "warning")
    facts = {
        "Lender": said.organisation.strip(),
        "Period covered, and source": said.data_source.strip(),
        "Records in the file": _records(review),
        "Credit factors": ", ".join(map(column_words, review.factors)) or "None",
    }
    yield Facts(tuple((label, _cut(given, _FACT) or None) for label, given in facts.items()))


def _records(review: Review) -> str:
    population = review.book.population
    read, decided = population.rows.read, population.people_in(review.book.is_decided)
    if 0 < decided < read:
        return f"{read:,}, of which {decided:,} were read as approved or denied"
    return f"{read:,}"


def _height(block: Block) -> float:
    """A little more than the lines of body text that a block of page one takes in the PDF."""
    match block:
        case Paragraph(style="lead"):
            return 1.4 * _lines(block.text, 72) + 0.8
        case Paragraph(style="warning"):
            return _lines(block.text, 92) + 1.8
        case Paragraph() | Statement():
            return _lines(block.text, 100) + 0.5
        case Facts():
            return sum(_lines(value or " ", 62) + 0.4 for _, value in block.items) + 1
        case IntervalChart():
            labels = (_lines(row.label, 17) + _lines(row.detail, 20) for row in block.rows)
            return 5 + _lines(block.note, 115) + sum(0.8 * max(each, 2) + 0.6 for each in labels)
        case _:
            return 0


def _lines(text: str, width: int) -> int:
    return len(wrap(text, width))


def _cut(text: str, most: int) -> str:
    """One paragraph of at most so many letters. A later page has it in full."""
    line = " ".join(text.split())
    if len(line) <= most:
        return line
    sentences, stop, _ = line[: most + 1].rpartition(". ")
    return f"{sentences}." if stop and len(sentences) > most / 3 else f"{line[: most - 1]}…"


def _cautions(subject: Subject) -> list[str]:
    """What may change how the answer is read. That race is estimated comes first."""
    review = _review(subject)
    estimated = [
        f"Groups by {basis.name} are estimated, not reported. Estimates can show a gap, but never "
        "clear a lender."
        for basis in review.book.bases
        if basis.is_estimated
    ]
    own = (warning for part in review.parts if part.said for warning in part.said.warnings)
    return list(dict.fromkeys((*estimated, *own, *subject.warnings)))


def _next_steps(subject: Subject) -> Iterator[Block]:
    yield Heading("What to do next", on_new_page=True)
    yield Bullets(tuple(_steps(_review(subject))))
    yield Paragraph(f"Terms and part numbers are those of the {_PROCEDURES} of 2009.", "muted")
    if not_run := [part for part in _review(subject).parts if part.found is None]:
        rows = tuple((part.title, part.reason) for part in not_run)
        yield Table("Parts that could not run", (Column("Part"), Column("What it needs")), rows)


def _steps(review: Review) -> Iterator[str]:
    yield "Check a sample of these records against the loan files (Part III.A)."
    gaps = present.gap_parts(review)
    if not all(part.is_judged for part in gaps):
        yield (
            "Take the credit factors from the lender's underwriting guidelines and rate sheets, "
            "and run the review again with them. Until then, a raw gap only helps to choose focal "
            "points (Part I)."
        )
    flagged = [part for part in review.parts if part.is_flagged]
    yield from (_FOLLOW_UP[part.name] for part in flagged)
    if review.part(FILES).found is not None and (listed := review.files().listed):
        has_gap = review.part(UNDERWRITING).is_flagged
        order = ", taking first the groups in which a gap remains" if has_gap else ""
        yield (
            f"Start any file review with the {counted(listed, 'denial')} on the list of files to "
            f"review{order}. The list names applications, so it is kept apart from this pack."
        )
    if unsettled := [part.name for part in gaps if part.is_judged and present.is_open(part)]:
        yield (
            f"The answer on {joined(unsettled)} is open. Settle it with a comparative file review, "
            "or with a longer period."
        )
    if (places := review.part(GEOGRAPHY)).found is not None and not places.is_judged:
        yield "Add other lenders' applications in the same market, to compare geography with them."
    elif present.is_open(places):
        yield "Geography is open. Review branches and marketing by kind of tract (Part III.G)."
    if flagged:
        yield (
            "Put each gap to the lender's management and weigh its explanation before concluding "
            "anything. The files may hold credit factors that this data lacks (Part IV)."
        )


def _scope(subject: Subject) -> Iterator[Block]:
    review, population = _review(subject), subject.population
    yield Heading("What was compared")
    if bases := review.book.bases:
        titles = ("Prohibited basis", "Prohibited basis groups", "Control group", "Kept apart")
        rows = tuple(
            (
                basis.name[:1].upper() + basis.name[1:],
                "; ".join(basis.labels[at] for at in basis.compared),
                basis.labels[basis.control],
                "; ".join(basis.labels[at] for at in basis.apart),
            )
            for basis in bases
        )
        yield Table("Groups", tuple(map(Column, titles)), rows)
    notes = [present.factors_sentence(review)]
    if len(source := subject.particulars.data_source.strip()) > _FACT:
        notes.append(f"Period covered, and source: {source}")
    if review.book.is_decided.any():
        notes.append(direction_note(population))
    yield Bullets((*notes, _risk_sentence(subject), _NOT_COVERED))
    if estimated := set(population.roles.estimated):
        yield Heading("How the groups were estimated", 2)
        yield Bullets(tuple(c.text for c in subject.changes if estimated.intersection(c.columns)))


_NOT_COVERED = (
    "The review does not cover other prohibited bases, overt evidence, steering, marketing, people "
    "who were put off applying, or whether a credit factor itself has a disparate impact."
)


def _risk_sentence(subject: Subject) -> str:
    tested = [part for part in _review(subject).parts if part.share]
    if subject.settings.correction == "none":
        return "The number of comparisons is not allowed for, so chance may confirm some gaps."
    said = "Chance confirms a gap at an even-handed lender in at most 1 review in 20."
    if len(tested) < 2:
        return said
    each = number(round(5 * tested[0].share, 1))
    return f"{said} That risk is shared by {joined(p.name for p in tested)}, at {each}% each."


def _parts(subject: Subject) -> Iterator[Block]:
    for part in _review(subject).parts:
        if (said := part.said) is None:
            continue
        yield Heading(part.title, on_new_page=isinstance(part.found, Gaps))
        yield present.statement(part)
        if rest := " ".join(said.answer[1:]):
            yield Paragraph(rest)
        yield from (Paragraph(warning, "warning") for warning in said.warnings)
        yield from said.totals
        if said.notes:
            yield Bullets(said.notes)
        yield Heading(f"{part.title}: method, and what was left out", 2)
        yield Bullets(part.method)
        yield _reconciliation(_review(subject), part)


def _reconciliation(review: Review, part: Reviewed) -> Table:
    """From the file's rows to those that the part analysed."""
    assert part.found is not None
    read, analysed = review.book.population.rows.read, part.found.analysed
    left_out = dict(part.found.left_out)
    before = read - analysed - sum(left_out.values())
    if before == sum(review.book.left_out.values()):
        left_out = {**dict.fromkeys(review.book.left_out, 0), **left_out}
        left_out = {why: n + review.book.left_out.get(why, 0) for why, n in left_out.items()}
    elif before:
        left_out = {"in reading the file": before, **left_out}
    rows: tuple[tuple[Cell | str, Cell], ...] = (
        ("In the file", _count(read)),
        *((f"Left out: {why}", _count(size)) for why, size in left_out.items() if size),
        (Cell("Analysed", is_strong=True), replace(_count(analysed), is_strong=True)),
    )
    columns = (Column("Applications"), Column("Number", is_number=True))
    return Table(f"{part.title}: from the file to those analysed", columns, rows)


def _count(size: int) -> Cell:
    return Cell(f"{size:,}", value=size, form="count")


def _reading(subject: Subject) -> Iterator[Block]:
    yield Heading("How the file was read")
    yield from sections.changes(subject)


def _sign_off(subject: Subject) -> Iterator[Block]:
    yield Heading("Sign-off")
    yield SignOff(
        "We have read this review, including what was left out and the parts that could not run. "
        "Signing records that. It is no finding that the law was kept or broken.",
        (Signer("Prepared by", subject.particulars.author), Signer("Approved by")),
    )


SECTIONS: tuple[ReportSection, ...] = (
    _summary,
    _next_steps,
    _scope,
    _parts,
    sections.own_notes,
    _reading,
    sections.hashes,
    _sign_off,
)


def _document(subject: Subject) -> Document:
    said = subject.particulars
    title = said.title or f"Lending in {subject.study.origin.name}"
    if not said.title and said.organisation:
        title = f"Lending at {said.organisation}"
    titled = replace(subject, particulars=replace(said, title=title))
    return document_of(titled, KIND, blocks_of(titled, SECTIONS), _full_tables(_review(subject)))


def _full_tables(review: Review) -> Iterator[Table]:
    """Every group in every product, for the workbook."""
    for name, table in ((UNDERWRITING, underwriting.full_table), (PRICING, pricing.full_table)):
        if isinstance(found := review.part(name).found, Gaps):
            yield table(found)


def _result(subject: Subject) -> Result:
    return analyses.find(NAME).result_of(subject.study, _review(subject))


LAYOUT = Layout(
    needs=(), run=_run, document=_document, result=_result, is_judged=False, needs_decision=False
)
