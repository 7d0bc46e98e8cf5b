"""How the gaps in denials and in prices read: the answer, its chart, and the tables' cells."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from fairvis.analyses.lending.gaps import (
    IN_ONE_PRODUCT,
    NO_FACTORS,
    GapFinding,
    Gaps,
    harm,
    is_read,
    worst_first,
)
from fairvis.core.blocks import Cell, Column, IntervalChart, IntervalRow
from fairvis.core.findings import CONFIRMED_SYMBOL, Estimate, Verdict, reasons_of
from fairvis.core.text import column_words, counted, joined, listed, quoted
from fairvis.data.estimated import ESTIMATED_GROUPS
from fairvis.data.loan_book import LoanBook
from fairvis.data.loans.bases import AGE, RACE_AND_ETHNICITY
from fairvis.data.loans.headers import has
from fairvis.models.fitted.adjusted.mixture import ESTIMATED_METHOD

NONE = "–"
ALL_PRODUCTS = "All products"
MOST_ROWS = 8
_REVIEW = "That is a reason to review files, and not a finding of discrimination."
_SCORE, _NO_SCORE = r"score|fico|vantage(score)?|beacon|bureau", r"type|model|version|name"
# Why a group is not cleared or not accused, by the doubt's code, in the words a row has room for.
_WITHHELD = {
    IN_ONE_PRODUCT: "A gap in one product",
    ESTIMATED_GROUPS: "Estimated: cannot be cleared",
    "blanks_follow_decision": "Blanks leave it open",
    "blank_decisions": "Many decisions are blank",
    "undecided": "Many had no decision",
    "blank_factors": "A factor is often blank",
    "unknown_group": "Those of no known group fare worse",
    "blank_prices": "Many prices are blank",
    "rests_on_shape": "A second model does not find it",
    "borderline": "Borderline",
    "hidden_by_shape": "A second model finds a gap",
    "behind_another": "Behind another group",
    "few_alike": "Few files are alike",
    "copies_group": "A factor gives the group away",
}


@dataclass(frozen=True, kw_only=True)
class Voice:
    """How one part tells its findings, such as those of "applicants" and their "denials".

    `size` gives one of a finding's gaps for a sentence, `happened` the two groups' own figures as
    a clause, and `remains` what the group met with, as the end of a sentence that begins with it.
    """

    people: str
    topic: str
    size: Callable[[GapFinding, float], str]
    happened: Callable[[GapFinding], str]
    remains: Callable[[GapFinding], str]
    follows: Callable[[GapFinding], str]


def who(finding: GapFinding, people: str, *, of_control: bool = False) -> str:
    """A group within a sentence, such as "female applicants"."""
    details = finding.details
    label = details.control if of_control else details.group
    if details.basis == AGE and label.startswith("Age ") and "62" in label:
        return f"{people} aged {label.removeprefix('Age ')}"
    if details.basis not in (RACE_AND_ETHNICITY, "race", "ethnicity", "sex") or len(label) < 3:
        return f"{people} in {quoted(label)}"
    if label.startswith("Not "):
        return f"{people} who are n{label[1:]}"
    if label in ("Men", "Women"):
        return label.lower()
    is_common = details.basis == "sex" or label.startswith("Non-")
    return f"{label[0].lower() + label[1:] if is_common else label} {people}"


def against(finding: GapFinding) -> str:
    """The control group, to stand under a row's label."""
    control = finding.details.control
    return f"against {control.removeprefix('Age ') if '62' in control else control}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _place(finding: GapFinding) -> str:
    return "" if finding.details.product is None else f" in {quoted(finding.details.product)}"


def _missing_score(book: LoanBook, factors: Sequence[str]) -> str:
    """A clause on the credit score, if none was allowed for."""
    scores = [c for c in book.population.frame.columns if has(c, _SCORE) and not has(c, _NO_SCORE)]
    if not set(scores).isdisjoint(factors):
        return ""
    if scores:
        return f"{quoted(column_words(scores[0]))} is not among the factors"
    return f"{'a public register' if book.is_register else 'the file'} has no credit score"


def summary(book: LoanBook, finding: GapFinding, voice: Voice) -> str:
    """One finding as a sentence that stands alone."""
    details, group = finding.details, who(finding, voice.people)
    most = harm(finding, details.cautious).high
    if not is_read(finding):
        sizes = f"{finding.n:,} against {details.control_n:,} in the control group"
        return f"Too few {group}{_place(finding)} to judge: {sizes}."
    if finding.gap is None:
        return (
            f"No gap can be given for {group}{_place(finding)}. {details.undefined or ''}".strip()
        )
    if not details.factors:
        chance = ", a gap beyond chance" if finding.flagged else ""
        lead = f"With no credit factor allowed for, {voice.happened(finding)}"
        return f"{lead}{_place(finding)}{chance}."
    if finding.flagged:
        score = _missing_score(book, details.factors)
        though = f", though {score}" if score else ""
        return f"After credit factors, {group}{_place(finding)} {voice.remains(finding)}{though}."
    lead = f"After credit factors, no gap is confirmed for {group}{_place(finding)}"
    if most is None or most <= 0:
        return f"{lead}."
    if finding.verdict is Verdict.PASS:
        return f"{lead}: it is at most {voice.size(finding, most)}."
    return f"{lead}, but it could be as large as {voice.size(finding, most)}."


def answer(part: Gaps, voice: Voice) -> tuple[str, ...]:
    """What remains after the factors and where it is worst, or that the data cannot tell."""
    read = [each for each in part.overall if is_read(each)]
    if part.flagged:
        return tuple(filter(None, _of_flagged(part, voice)))
    if not read:
        return (f"No group has enough {voice.people} to judge its {voice.topic}.",)
    lead = read[0]
    if not part.factors:
        return (lead.summary, "That neither accuses nor clears the lender.")
    if part.verdict is Verdict.PASS:
        which = "any group" if len(read) == len(part.overall) else "any group large enough to judge"
        first = f"After credit factors, no gap in {voice.topic} remains for {which}."
        return (first, *_explained(read, voice))
    first = f"After credit factors, no gap in {voice.topic} is confirmed, but the data cannot "
    open_ones = [each for each in read if each.verdict is not Verdict.PASS]
    groups = list(dict.fromkeys(who(each, voice.people) for each in open_ones))
    first += f"clear {groups[0] if len(groups) == 1 else counted(len(groups), 'group')}."
    most = harm(lead, lead.details.cautious).high
    if lead.gap is None or most is None:
        return (first, lead.summary)
    if most <= lead.details.margin:
        return (first, *reasons_of((d for d in lead.doubts if d.bars_pass), 1))
    reach = f"Like for like, the gap could be as large as {voice.size(lead, most)}."
    return (first, f"In all, {voice.happened(lead)}.", reach)


def _of_flagged(part: Gaps, voice: Voice) -> Iterator[str]:
    lead, *others = part.flagged
    yield lead.summary
    if not part.factors:
        yield "That neither accuses nor clears the lender: credit may account for it."
        return
    yield voice.follows(lead)
    same = (f for f in others if f.metric == lead.metric and lead.slice.items() < f.slice.items())
    if (worst := next(same, None)) is not None:
        size = voice.size(worst, harm(worst, worst.gap).value or 0)
        yield f"Review {quoted(worst.details.product)} first, where the gap is {size}."
    groups = dict.fromkeys(who(each, voice.people) for each in others)
    groups.pop(who(lead, voice.people), None)
    if groups:
        yield f"A gap also remains for {joined(groups)}."
    yield _REVIEW


def _explained(findings: Sequence[GapFinding], voice: Voice) -> Iterator[str]:
    """What became of the surest raw gap."""
    sure = [each for each in findings if (harm(each, each.details.raw).low or 0) > 0]
    if sure:
        first = [each for each in sure if each.metric == sure[0].metric]
        widest = max(first, key=lambda each: harm(each, each.details.raw).low or 0)
        yield f"In all, {voice.happened(widest)}, which the factors account for."


def warnings(part: Gaps, said: Sequence[str]) -> tuple[str, ...]:
    """The doubts that bear on what is shown, but for those that are `said` already."""
    shown = [*part.flagged, *(each for each in part.overall if is_read(each))]
    doubts = (
        doubt
        for each in shown
        for doubt in each.doubts
        if doubt.code not in (IN_ONE_PRODUCT, "behind_another")
        if not (
            each.flagged and doubt.bars_pass and doubt.code not in (NO_FACTORS, ESTIMATED_GROUPS)
        )
    )
    return tuple(each for each in reasons_of(doubts) if each not in said)


def notes(part: Gaps) -> tuple[str, ...]:
    """The factors that were used and dropped, and the people of no group."""
    factors = listed(map(column_words, part.factors), most=30) if part.factors else ""
    said = [f"Credit factors: {factors}."] if factors else []
    said += part.dropped
    for basis in part.book.bases:
        said += [
            f"{quoted(column_words(name))} is no factor where it is itself what is compared."
            for name in basis.columns
            if name in part.factors
        ]
        if reasons := [f"{size:,} where {why}" for why, size in basis.left_out.items()]:
            said.append(f"Applications not compared by {basis.name}: {joined(reasons)}.")
    if sample := part.book.population.sample_phrase:
        said.append(f"These figures are from {sample}.")
    return tuple(said)


def shared_method(part: Gaps, cleared: str) -> Iterator[str]:
    """How a gap is confirmed and a group `cleared`, which is the same in both parts."""
    controls = [f"{b.labels[b.control]} for {b.name}" for b in part.book.bases]
    yield f"The control groups are {joined(controls)}. Joint applications enter no comparison."
    yield (
        "A gap is confirmed only if a second model, which allows for cut-offs and curves, finds it "
        "too. The end of an interval that can accuse is widened for the number of comparisons "
        "(Bonferroni), with the risk split evenly between all products together and single ones."
    )
    yield (
        f"A group is cleared only if its gap is surely under {cleared}, and none is confirmed in "
        "any product. That margin is FairVis's own: the law sets none, so a confirmed gap of any "
        "size is flagged. A small group or a single product can be flagged, but never cleared."
    )
    if any(basis.is_estimated for basis in part.book.bases):
        yield from ESTIMATED_METHOD


def result_cell(finding: GapFinding) -> Cell:
    """The verdict, in words that suit a review in which no gap is allowed."""
    most = harm(finding, finding.gap).high
    is_narrow = most is not None and most <= finding.details.margin
    # Where the interval is too wide for a pass anyway, what else bars one is no news.
    barring = (d for d in finding.doubts if d.bars_accusation or (d.bars_pass and is_narrow))
    remark = next((_WITHHELD[each.code] for each in barring if each.code in _WITHHELD), "")
    if finding.flagged:
        remark = "Small group" if finding.too_few else ""
        if not finding.details.factors:
            return Cell(f"{CONFIRMED_SYMBOL} Raw gap", remark, is_strong=True)
        return Cell("Gap remains", remark, verdict=Verdict.FAIL)
    if finding.too_few:
        return Cell("Too few", verdict=finding.verdict)
    if finding.verdict is Verdict.PASS:
        return Cell("Cleared", verdict=finding.verdict)
    is_overall = finding.details.product is None
    return Cell("Can't tell" if is_overall else "Not confirmed", remark, verdict=finding.verdict)


def gap_cell(
    gap: Estimate | None, figure: Callable[[float], str], *, is_strong: bool = False
) -> Cell:
    """A gap over its interval."""
    if gap is None or gap.value is None:
        return Cell(NONE)
    ends = [figure(end) for end in (gap.low, gap.high) if end is not None]
    return Cell(
        figure(gap.value),
        " to ".join(ends) if len(ends) == 2 else "",
        gap.value,
        is_strong=is_strong,
    )


def times(gap: Estimate | None, factor: float) -> Estimate | None:
    """A gap in a unit that is `factor` times smaller."""
    if gap is None:
        return None
    return Estimate(*(None if x is None else x * factor for x in (gap.value, gap.low, gap.high)))


def adjusted_title(part: Gaps) -> str:
    """What to call the gap once the factors, or only the kind of loan, are held equal."""
    if part.factors:
        return "After factors"
    return "Same kind of loan" if any(f.details.held for f in part.findings) else "Gap"


def charted(part: Gaps, metric: str) -> list[GapFinding]:
    """For a short chart: the gaps that remain, and each sizeable group's gap in that metric.

    A product has a row only where it is the worst of a group's gaps in products.
    """
    worst: dict[tuple[str, str, bool], GapFinding] = {}
    for each in sorted(part.flagged, key=lambda f: f.metric != metric):
        is_overall = each.details.product is None
        if not part.factors and not (is_overall and each.metric == metric):
            continue
        if is_overall or each.metric == metric or not _has_row(worst, each):
            worst.setdefault((each.metric, _name(each), is_overall), each)
    rest = [f for f in part.overall if f.metric == metric and not f.flagged and is_read(f)]
    flagged = [each for each in part.flagged if any(each is kept for kept in worst.values())]
    return [*flagged, *rest][:MOST_ROWS]


def _name(finding: GapFinding) -> str:
    return f"{finding.details.basis}: {finding.details.group}"


def _has_row(rows: dict[tuple[str, str, bool], GapFinding], finding: GapFinding) -> bool:
    return any(name == _name(finding) for _, name, _ in rows)


def chart(
    part: Gaps,
    title: str,
    measure: str,
    own_title: str,
    rows: Sequence[tuple[GapFinding, IntervalRow]],
    *,
    higher_is_worse: bool = True,
) -> IntervalChart:
    """`rows` come with their gap, and cells for the two groups' figures and the two gaps."""
    shown = [finding for finding, _ in rows]
    judged = {_name(each) for each in part.overall if is_read(each)}
    small = dict.fromkeys(f.details.group for f in part.overall if _name(f) not in judged)
    said = [f"Too few to judge: {joined(small)}."] if small else []
    hidden = [f for f in part.flagged if not any(f is each for each in shown)]
    if hidden:
        said.append(f"The tables have {counted(len(hidden), 'more gap')}.")
    return IntervalChart(
        title,
        measure,
        "Group",
        (
            Column(own_title, True),
            Column("Raw gap", True),
            Column(adjusted_title(part), True),
            Column("Result"),
        ),
        tuple(_finished(finding, row) for finding, row in rows),
        equal=0,
        higher_is_worse=higher_is_worse,
        columns_before=2,
        note=" ".join(said),
    )


def _finished(finding: GapFinding, row: IntervalRow) -> IntervalRow:
    result = result_cell(finding)
    detail = filter(None, (row.detail, finding.details.product or against(finding)))
    return replace(
        row,
        cells=(*row.cells, result),
        verdict=result.verdict,
        detail=" · ".join(detail),
        tone="" if result.verdict else "group",
        meaning=finding.summary,
    )


def by_product(part: Gaps) -> list[GapFinding]:
    """For each product, commonest first: its confirmed gaps or, failing any, its widest gap."""
    every: dict[str, list[GapFinding]] = {name: [] for name in part.book.products.names}
    for each in worst_first(f for f in part.findings if f.details.product is not None):
        every[str(each.details.product)].append(each)
    found: list[GapFinding] = []
    for own in every.values():
        found += [f for f in own if f.flagged] or [f for f in own if is_read(f)][:1]
    return found


def small_products(part: Gaps, rows: Sequence[GapFinding]) -> str:
    """A sentence on the products in which no group could be judged."""
    shown = {None, *(each.details.product for each in rows)}
    if not (small := {each.details.product for each in part.findings} - shown):
        return ""
    names = [name for name in part.book.products.names if name in small]
    return (
        f"Too few to judge in {counted(len(names), 'product')}, which count only towards the "
        f"whole: {listed(names, most=4)}."
    )
