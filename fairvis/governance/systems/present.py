"""How the overview and one system read, as blocks that the page and the pack share."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from fairvis.analyses.groups import labels
from fairvis.core.blocks import Block, Cell, Column, Paragraph, Presentation, Statement, Table
from fairvis.core.findings import CONFIRMED_SYMBOL, Estimate, Verdict
from fairvis.core.slices import REST, reference_label
from fairvis.core.text import counted, joined, listed, quoted
from fairvis.governance.history.reopening import bad_event_in
from fairvis.governance.labels import told_title
from fairvis.governance.signatures import Waiver
from fairvis.governance.systems.changes import changes_between
from fairvis.governance.systems.figures import Figure
from fairvis.governance.systems.standing import Reading, Standing, day_in_words
from fairvis.governance.systems.status import (
    EXPIRY_NOTICE_DAYS,
    ActionProgress,
    SystemStatus,
    Trend,
)
from fairvis.governance.systems.timeline import Event
from fairvis.metrics.catalogue import unit_of

MOST_EVENTS, MOST_STANDING = 6, 4
NO_OWNER = "No owner"
GATE_IN_WORDS = (
    "A gate checks a system against your policy before release: it is open if the policy is met, "
    "and shut if not."
)

_VERDICTS = {
    Standing.FAILED: Verdict.FAIL,
    Standing.OPEN: Verdict.INCONCLUSIVE,
    Standing.PASSED: Verdict.PASS,
}
# What is said of one system, and of several.
_TALLY = {
    Standing.FAILED: ("clearly fails", "clearly fail"),
    Standing.ALERT: ("has a confirmed gap or an alert", "have a confirmed gap or an alert"),
    Standing.JUSTIFIED: ("is open only by a justification", "are open only by a justification"),
    Standing.OPEN: ("is an open question", "are open questions"),
    Standing.NO_RESULT: ("has no finished result", "have no finished result"),
    Standing.STALE: ("is out of date", "are out of date"),
    Standing.PASSED: ("is within its limits", "are within their limits"),
}
_METHOD = (
    "A system is shown by the gravest of its latest audit, its latest gate and its latest monitor "
    "run. So a later audit does not hide a shut gate or an alert. An open question is no failure, "
    "and no pass.",
    "Periods are in the order of the dates in their names. One with no date follows the audits "
    "that were started before it.",
    "A pass is out of date once two more periods have ended, and after a year at most.",
    "A gap is said to have surely changed only when the 95% interval of its change, corrected for "
    "all the comparisons, leaves out zero.",
)


def present_overview(statuses: Sequence[SystemStatus]) -> Presentation:
    """The answer over all systems, a row for each, and the justifications that are running out."""
    expiring = justifications_table(statuses)
    return Presentation(
        answer=tuple(_answer(statuses)),
        verdict=_VERDICTS.get(
            min((s.standing for s in statuses), key=_rank, default=Standing.OPEN)
        ),
        blocks=tuple(table for table in (overview_table(statuses), expiring) if table.rows),
        notes=_METHOD,
    )


def present_system(status: SystemStatus, most: int = MOST_EVENTS) -> Presentation:
    """What stands today, what changed, the open actions, justifications and `most` results."""
    tables = (
        actions_table(status.actions, status.today),
        justifications_table([status], all_of_them=True),
        events_table(status, most),
    )
    return Presentation(
        title=status.name,
        answer=(system_sentence(status),),
        verdict=_VERDICTS.get(status.standing),
        blocks=(*standing_blocks(status), *(table for table in tables if table.rows)),
        notes=_METHOD,
    )


def system_sentence(status: SystemStatus) -> str:
    if status.is_unassigned:
        return _unassigned_sentence(status)
    said = f"{quoted(status.name)} {_TALLY[status.standing][0]}."
    return " ".join((said, *_actions_sentence([status])))


def standing_blocks(status: SystemStatus) -> Iterator[Block]:
    """Each result that stands today, and what surely changed."""
    for event in status.current[:MOST_STANDING]:
        reading = event.reading
        yield Statement(f"{reading.words}. {event.title}.", reading.sentence, mark=reading.mark)
    if more := status.current[MOST_STANDING:]:
        yield Paragraph(f"{counted(len(more), 'more result')} also stand, none graver.", "muted")
    if (trend := status.trend) is not None:
        yield Paragraph(trend_sentence(trend))


def trend_sentence(trend: Trend) -> str:
    runs = trend.comparison.before, trend.comparison.after
    return " ".join(changes_between(*runs, trend.before.name).answer)


def overview_table(statuses: Iterable[SystemStatus]) -> Table:
    titles = ("System", "Latest result", "Trend", "Open actions", "Justifications")
    rows = tuple(
        (
            Cell(each.name, "" if each.is_unassigned else each.system.owner or NO_OWNER),
            reading_cell(each.reading, _sources(each)),
            trend_cell(each),
            _actions_cell(each),
            _justifications_cell(each),
        )
        for each in statuses
    )
    return Table("Systems", tuple(map(Column, titles)), rows)


def reading_cell(reading: Reading, detail: str = "") -> Cell:
    if reading.aside and reading.sentence != detail:
        detail = ". ".join(filter(None, (reading.aside, detail)))
    if (verdict := _VERDICTS.get(reading.standing)) is not None:
        return Cell(reading.words, detail, verdict=verdict, is_strong=verdict is Verdict.FAIL)
    is_pressing = reading.standing in (Standing.ALERT, Standing.JUSTIFIED)
    return Cell(f"{reading.mark.symbol} {reading.words}", detail, is_strong=is_pressing)


def trend_cell(status: SystemStatus) -> Cell:
    if (trend := status.trend) is None:
        has_result = not status.is_unassigned and any(each.entry for each in status.events)
        return Cell("Nothing to compare" if has_result else labels.MISSING)
    comparison, since = trend.comparison, f"since {trend.before.name}"
    worse, better = (comparison.widened, comparison.narrowed) if trend.is_alike else ((), ())
    counts = {"wider": worse, "narrower": better}
    gaps = joined(f"{counted(len(d), 'gap')} surely {how}" for how, d in counts.items() if d)
    detail = f"{gaps} {since}".strip()
    if comparison.outcome_changed and not comparison.after.passed:
        what = "Gate has shut" if trend.after.kind == "gate" else "New alert"
        return Cell(f"{CONFIRMED_SYMBOL} {what}", detail, is_strong=True)
    if not trend.is_alike or not any(each.gap for each in comparison.differences):
        return Cell("Cannot be compared", f"with {trend.before.name}")
    if worse:
        return Cell(f"{CONFIRMED_SYMBOL} {'Mixed' if better else 'Worse'}", detail, is_strong=True)
    return Cell("▼ Better" if better else "No sure change", detail)


def actions_table(actions: Iterable[ActionProgress], today: date) -> Table:
    titles = ("Action", "Owner", "Due", "The gap since")
    rows = tuple(
        (
            Cell(each.action.title, _about(each.action.figure)),
            each.action.owner or NO_OWNER,
            due_cell(each, today),
            progress_cell(each),
        )
        for each in actions
    )
    has_gap = any(row[0].detail for row in rows)
    note = "Above zero, the group is worse off. 95% intervals are in brackets." if has_gap else ""
    return Table("Open actions", tuple(map(Column, titles)), rows, note)


def due_cell(progress: ActionProgress, today: date) -> Cell:
    action = progress.action
    if action.closed is not None:
        return Cell("Closed", day_in_words(action.closed))
    if action.due is None:
        return Cell("No date", action.status.words)
    if progress.is_overdue:
        late = f"{counted((today - action.due).days, 'day')} overdue"
        return Cell(late, f"{day_in_words(action.due)} · {action.status.words}", is_strong=True)
    return Cell(day_in_words(action.due), action.status.words)


def progress_cell(progress: ActionProgress) -> Cell:
    """What the gap between the action's two groups has done."""
    figure, change, latest = progress.action.figure, progress.change, progress.latest
    if figure is None:
        return Cell(labels.MISSING)
    unit = unit_of(figure.metric)
    if change is None or latest is None:
        words = "No later result" if latest is None else f"Not measured in {latest.name}"
        return Cell(words, f"It was {labels.with_range(_figures(figure, figure.gap))}")
    words = "No sure change"
    if change.worsened or change.improved:
        words = f"{CONFIRMED_SYMBOL} Surely wider" if change.worsened else "▼ Surely narrower"
    detail = (
        f"From {labels.gap(change.before, unit)[0]} to {_figures(figure, change.after)[0]} in "
        f"{latest.name}: a change of {labels.with_range(labels.gap(change.change, unit))}"
    )
    return Cell(words, detail, is_strong=change.worsened)


def justifications_table(statuses: Iterable[SystemStatus], *, all_of_them: bool = False) -> Table:
    """A row for each signature that has expired or soon will, or with `all_of_them` for each."""
    rows: list[tuple[Cell | str, ...]] = []
    for status in statuses:
        signed: dict[tuple[str, str, date], list[Waiver]] = {}
        for each in status.justifications if all_of_them else status.expiring:
            signed.setdefault((each.model_version, each.signer, each.expires), []).append(each)
        for (version, signer, expires), waivers in signed.items():
            groups = listed(dict.fromkeys(each.cell.slice.label for each in waivers), most=3)
            when = Cell(_expiry(expires, status.today), day_in_words(expires), is_strong=True)
            rows.append((Cell(status.name, version), groups, signer, when))
    title = "Justifications"
    if not all_of_them:
        title += f" that have expired, or will within {EXPIRY_NOTICE_DAYS} days"
    return Table(title, tuple(map(Column, ("System", "For", "Signed by", "Expiry"))), tuple(rows))


def events_table(status: SystemStatus, most: int = MOST_EVENTS) -> Table:
    shown = status.events[:most]
    rows = tuple((event_cell(e), reading_cell(e.reading), day_in_words(e.about)) for e in shown)
    note = f"The latest {most} of {len(status.events):,}." if status.events[most:] else ""
    titles = ("Period or run", "Result", "About the time up to")
    return Table("Periods and runs", tuple(map(Column, titles)), rows, note)


def event_cell(event: Event) -> Cell:
    if event.audit is None:
        assert event.entry is not None
        return Cell(event.name, f"{event.kind.capitalize()}, saved as run {event.entry.id}")
    kind = "Audit and gate" if event.kind == "gate" else "Audit"
    return Cell(event.name, f"{kind}: {event.audit.name}" if event.audit.period else kind)


def _answer(statuses: Sequence[SystemStatus]) -> Iterator[str]:
    systems = [each for each in statuses if not each.is_unassigned]
    counts = Counter(each.standing for each in systems)
    if len(systems) == 1:
        yield f"{quoted(systems[0].name)} {_TALLY[systems[0].standing][0]}."
    elif systems:
        parts = (f"{counts[s]:,} {_TALLY[s][counts[s] > 1]}" for s in Standing if counts[s])
        yield f"Of {counted(len(systems), 'system')}, {joined(parts)}."
    else:
        yield "There is no system yet."
    yield from _actions_sentence(statuses)
    signed = [(s.today, w.expires) for s in statuses for w in _signatures(s.expiring)]
    if expired := sum(expires < today for today, expires in signed):
        yield f"{counted(expired, 'justification has', 'justifications have')} expired."
    if soon := len(signed) - expired:
        will = counted(soon, "justification expires", "justifications expire")
        yield f"{will} within {EXPIRY_NOTICE_DAYS} days."
    yield from (_unassigned_sentence(each) for each in statuses if each.is_unassigned)


def _signatures(waivers: Iterable[Waiver]) -> list[Waiver]:
    """One signing makes a justification for each group. It is counted once."""
    return list({(w.model_version, w.signer, w.expires): w for w in waivers}.values())


def _actions_sentence(statuses: Sequence[SystemStatus]) -> Iterator[str]:
    if open_ := sum(len(each.actions) for each in statuses):
        overdue = sum(len(each.overdue) for each in statuses)
        late = f", and {overdue:,} {'is' if overdue == 1 else 'are'} overdue" if overdue else ""
        yield f"{counted(open_, 'action is', 'actions are')} open{late}."


def _unassigned_sentence(status: SystemStatus) -> str:
    if not status.events:
        return f"{counted(len(status.all_actions), 'action is', 'actions are')} under no system."
    said = counted(len(status.events), "audit or run is", "audits or runs are")
    failed = sum(each.reading.standing is Standing.FAILED for each in status.events)
    fails = f", and {failed:,} {_TALLY[Standing.FAILED][failed > 1]}" if failed else ""
    return f"{said} under no system{fails}."


def _sources(status: SystemStatus) -> str:
    """Where the result comes from, and whatever else stands and is no pass."""
    if not status.current:
        return ""
    first, *rest = status.current
    if status.is_unassigned:
        return f"{first.title}, and {len(rest):,} more" if rest else first.title
    others = [each for each in rest if each.reading.standing is not Standing.PASSED]
    also = (f"Also {each.name}: {each.reading.words.lower()}" for each in others[:2])
    return ". ".join((first.title, *also))


def _actions_cell(status: SystemStatus) -> Cell:
    if not status.actions:
        return Cell("None")
    if status.overdue:
        return Cell(
            f"{len(status.overdue):,} overdue", f"of {len(status.actions):,}", is_strong=True
        )
    due = status.actions[0].action.due
    return Cell(f"{len(status.actions):,}", f"Next due {day_in_words(due)}" if due else "")


def _justifications_cell(status: SystemStatus) -> Cell:
    if not status.justifications:
        return Cell("None")
    expires = status.justifications[0].expires
    words = _expiry(expires, status.today)
    return Cell(words, day_in_words(expires), is_strong=bool(status.expiring))


def _expiry(expires: date, today: date) -> str:
    if expires <= today:
        return "Expired" if expires < today else "Last day today"
    days = (expires - today).days
    return f"Expires in {counted(days, 'day')}" if days <= 365 else "Holds for over a year"


def _about(figure: Figure | None) -> str:
    if figure is None:
        return ""
    other = reference_label(figure.reference)
    against = other if figure.reference == REST else quoted(other)
    title = told_title(figure.metric, bad_event_in(figure.run))
    return f"{title}: {quoted(figure.group.label)} against {against}"


def _figures(figure: Figure, gap: Estimate) -> tuple[str, str]:
    unit = unit_of(figure.metric)
    value, interval = labels.gap(gap, unit)
    return unit.after(value), interval


def _rank(standing: Standing) -> int:
    return standing.rank
