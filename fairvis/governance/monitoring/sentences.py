"""What a watch found, in words."""

from collections.abc import Iterable, Iterator

from fairvis.core.findings import Verdict
from fairvis.core.text import column_words, counted, joined, listed, people, percent, quoted
from fairvis.governance.judging import Ruling
from fairvis.governance.monitoring.memory import Harm
from fairvis.governance.monitoring.shifts import Shift
from fairvis.governance.monitoring.watching import Watch, Window, WindowStatus

STATUS_WORDS: dict[WindowStatus, str] = {
    "fail": f"{Verdict.FAIL.symbol} {Verdict.FAIL.words}",
    "behind": "▲ Behind within jobs or sites",
    "drift": "▲ Drifted",
    "vanished": "○ A group has vanished",
    "nothing_judged": f"{Verdict.INSUFFICIENT_DATA.symbol} Nothing to judge",
    "inconclusive": f"{Verdict.INCONCLUSIVE.symbol} {Verdict.INCONCLUSIVE.words}",
    "pass": f"{Verdict.PASS.symbol} {Verdict.PASS.words}",
}

_MOST_DOUBTS = 2


def headline(watch: Watch) -> str:
    """The answer, then whatever keeps it from saying more."""
    latest, silence, today = watch.latest, watch.silence, watch.schedule.today
    parts = [f"Alert: {_alert(watch)}"] if latest.alerts else []
    if silence.is_overdue:
        lead = "Also, the" if parts else "Alert: the"
        parts.append(
            f"{lead} feed has stopped. Its last decision is from {silence.last}, "
            f"{counted(silence.days, 'day')} {'ago' if today is None else f'before {today}'}."
        )
    parts = parts or [_no_alert(watch)]
    doubts = [doubt for ruling in latest.judgement.rulings for doubt in ruling.finding.doubts]
    told = {(doubt.code, doubt.slice) for doubt in doubts}
    doubts += (doubt for doubt in latest.lasting if (doubt.code, doubt.slice) not in told)
    parts += list(dict.fromkeys(doubt.reason for doubt in doubts))[:_MOST_DOUBTS]
    if today is not None and not silence.is_overdue:
        parts.append(f"Judged as of {today}.")
    return " ".join(parts)


def reasons(watch: Watch) -> list[str]:
    """A sentence for each thing that raises the alert."""
    window = watch.latest
    failed = (
        f"{r.worded.told.title if r.worded else r.rule.title}: {r.finding.summary}"
        for r in window.failures
    )
    accumulated = (harm.summary for harm in _outermost(window))
    vanished = (
        f"{quoted(each.slice.label)} had {people(each.people) if each.people else 'nobody'} with a "
        f"decision from {each.days}, where about {each.expected:,} were expected. Check whether "
        "they are turned away earlier, recorded under another name, or left out of the feed."
        for each in window.vanished
    )
    drifted = (f"Drift. {finding.summary}" for finding in window.drifts)
    parts = (harm.summary for harm in window.harms)
    behind = (doubt.reason for ruling in window.behind for doubt in ruling.finding.doubts)
    found = list(dict.fromkeys((*failed, *behind, *accumulated, *vanished, *drifted, *parts)))
    if watch.silence.is_overdue:
        found.append(
            f"A pause of over {counted(watch.silence.usual, 'day')} is too long for this feed. "
            "Check that decisions are still being exported. To replay an old file, judge it as of "
            f"its own time (--today {watch.silence.last})."
        )
    return found


def _when(watch: Watch) -> str:
    latest, noun = watch.latest, watch.population.rows.noun
    size = people(latest.people) if noun == "people" else f"{latest.people:,} {noun}"
    return f"in the latest window ({latest.span}, {size})"


def _outermost(window: Window) -> list[Harm]:
    """The harms over time, but for those of groups that are named already, or are parts of one."""
    failed = [ruling.finding.slice.items() for ruling in window.failures]
    harmed = [harm.slice.items() for harm in window.harms]
    return [
        harm
        for harm, own in zip(window.harms, harmed, strict=True)
        if not any(each <= own for each in failed) and not any(each < own for each in harmed)
    ]


def _alert(watch: Watch) -> str:
    latest, sentences = watch.latest, []
    failed = _groups(r.finding.slice.label for r in latest.failures)
    drifted = _groups(finding.slice.label for finding in latest.drifts)
    if latest.status == "nothing_judged":
        sentences.append(
            f"nothing could be judged {_when(watch)}, because no two groups have the "
            f"{watch.policy.min_cell:,} people needed. Check that decisions are still being "
            "recorded, or use a longer window."
        )
    elif failed or drifted:
        parts = [f"{failed} outside the limit"] if failed else []
        if drifted:
            who = "also" if drifted == failed else drifted
            parts.append(f"{who} further behind than in the baseline ({watch.baseline})")
        sentences.append(f"{_when(watch)}, {', and '.join(parts)}.")
    if behind := _groups(ruling.finding.slice.label for ruling in latest.behind):
        where = "" if sentences else f"{_when(watch)}, "
        sentences.append(f"{where}{behind} far behind when like is compared with like.")
    if harms := _outermost(latest):
        sentences.append(
            f"{_groups(harm.slice.label for harm in harms)} outside the limit when the decisions "
            f"since {min(harm.details.days.start for harm in harms)} are taken together."
        )
    if gone := latest.vanished:
        who = listed((each.slice.label for each in gone), most=3)
        nearly = " all but" if any(each.people for each in gone) else ""
        sentences.append(
            f"{who} {'has' if len(gone) == 1 else 'have'}{nearly} vanished from the decisions "
            f"since {min(each.days.start for each in gone)}."
        )
    return " ".join(sentences)


def _no_alert(watch: Watch) -> str:
    latest = watch.latest
    within, unsure, few = (
        len(latest.with_verdict(verdict))
        for verdict in (Verdict.PASS, Verdict.INCONCLUSIVE, Verdict.INSUFFICIENT_DATA)
    )
    sure = counted(within, "comparison is", "comparisons are") if within else "no comparison is"
    tally = [f"{sure} surely within the limit"]
    if unsure:
        tally.append(f"{unsure:,} could be on either side")
    if few:
        tally.append(f"{counted(few, 'has', 'have')} too few people")
    if latest.judgement.has_judged and (idle := len(latest.judgement.idle_rules)):
        tally.append(f"{counted(idle, 'rule')} could judge nothing")
    lead = "No alert" if within >= max(unsure, 1) else "No alert, but little can be told"
    if latest.lasting:
        lead = "No alert, but no pass either"
    parts = [f"{lead}: {_when(watch)}, {joined(tally)}."]
    if within and (cleared := latest.judgement.cleared) is not None and cleared < 1:
        parts.append(f"The groups that were cleared hold {percent(cleared)} of its people.")
    if (unsure or few) and len(watch.spans) > 1:
        parts.append("Taken together, the windows show no group to be outside the limit now.")
    if absent := listed((group.label for group in watch.absent), most=3):
        parts.append(f"It holds nobody of {absent}, which may be chance.")
    if watch.is_compared:
        parts.append(f"No drift is confirmed since the baseline ({watch.baseline}).")
    else:
        parts.append("Drift could not be tested.")
    if watch.silence.days > watch.silence.usual:
        parts.append(
            f"There has been no decision for {counted(watch.silence.days, 'day')}, as at this "
            "time last year."
        )
    return " ".join(parts)


def warnings(watch: Watch, earlier_looks: int = 0) -> list[str]:
    """`earlier_looks` counts those that were saved under this policy, at other windows."""
    return [
        *watch.days.warnings,
        *(str(change) for change in watch.population.changes if change.is_warning),
        *_about_latest(watch),
        *_about_baseline(watch),
        *_about_looks(watch, earlier_looks),
    ]


def notes(watch: Watch) -> Iterator[str]:
    schedule, whole = watch.schedule, watch.days.span
    yield (
        f"Each window holds {counted(schedule.window, 'day')} by {quoted(watch.days.name)}, its "
        f"first and last included. The latest ends on the last date, {watch.latest.span.end}, "
        f"and each other one {counted(schedule.stride, 'day')} before the next. A date counts as "
        "it is written, in its own time zone."
    )
    yield (
        f"One 5% risk of a false alarm is spent over {counted(watch.looks, 'look')}, and shared "
        "among all rules and groups. So one window needs more evidence to fail than a single audit "
        "does. But evidence also adds up across the windows, by a test that holds at every look."
    )
    if watch.policy.correction == "none":
        yield "The policy sets correction to none. A monitor corrects all the same, to keep its 5%."
    if before := (watch.spans[0].start - whole.start).days:
        yield f"The first {counted(before, 'day')} fill no window, and count only with the rest."
    if schedule.stride > schedule.window:
        yield "The step is longer than the window. The days between count only with the rest."
    if hidden := len(watch.spans) - len(watch.windows):
        yield f"{counted(hidden, 'older window')} of {len(watch.spans):,} were not judged alone."
    yield from watch.latest.judgement.notes


def shift_sentence(watch: Watch) -> str:
    if not watch.shifts:
        return "There is no baseline from which the mix of people could have shifted."
    columns = list(dict.fromkeys(column_words(it.column) for it in watch.shifts if it.confirmed))
    if not columns:
        tried = counted(len({each.column for each in watch.shifts}), "column")
        return f"No shift since the baseline is confirmed in the mix of {tried}."
    return f"The mix of {listed(columns)} has shifted since the baseline. {_moved(watch.shifts[0])}"


def _moved(shift: Shift) -> str:
    column = quoted(column_words(shift.column))
    return (
        f"Most of all, the share with {quoted(shift.value)} in {column} went from "
        f"{percent(shift.before)} to {percent(shift.after)}."
    )


def _groups(labels: Iterable[str]) -> str:
    names = list(dict.fromkeys(labels))
    return f"{listed(names, most=3)} {'is' if len(names) == 1 else 'are'}" if names else ""


def _named(rulings: Iterable[Ruling]) -> str:
    return listed(dict.fromkeys(each.finding.slice.label for each in rulings), most=4)


def _about_latest(watch: Watch) -> Iterator[str]:
    latest, judgement = watch.latest, watch.latest.judgement
    if latest.span.days < watch.schedule.window:
        yield f"The data covers {counted(latest.span.days, 'day')}, which is less than one window."
    if (last := watch.days.span.end) < latest.span.end:
        yield f"Everyone after {last} was left out for a missing or unreadable decision or outcome."
    if not judgement.has_judged:
        yield from map(str, judgement.absences)
        return
    harmed = {harm.slice for harm in latest.harms}
    undecided = latest.with_verdict(Verdict.INCONCLUSIVE)
    if unsure := _named(each for each in undecided if each.finding.slice not in harmed):
        yield f"Can't tell yet whether within the limit: {unsure}. A longer window would help."
    if few := _named(r for r in judgement.too_few if r.finding.slice not in harmed):
        yield f"Too few people to judge in the latest window, which is no pass: {few}."
    if gone := listed((group.label for group in watch.absent), most=4):
        yield f"In the baseline, but with nobody in the latest window, which is no pass: {gone}."
    if idle := [f"rule {n} ({judgement.title_of(r)})" for n, r in judgement.idle_rules.items()]:
        yield f"In the latest window, nothing could be judged under {joined(idle)}."
    yield from judgement.warnings


def _about_baseline(watch: Watch) -> Iterator[str]:
    baseline, latest = watch.baseline, watch.latest
    if not latest.judgement.has_judged:
        return
    if baseline is None or (baseline.span is not None and latest.span.end <= baseline.span.end):
        yield "Drift was not tested: there is no baseline that ends before the latest window does."
        return
    if untested := _named(each.ruling for each in latest.readings if each.movement is None):
        yield (
            f"Drift was not tested for {untested}: the baseline lacks the group or its reference, "
            "or has too few of their people."
        )
    if baseline.shares_people(latest.span):
        yield "The latest window shares people with the baseline, which hides a part of any drift."
    if baseline.run is None and baseline.span != watch.spans[0]:
        yield f"Nothing could be judged in the first window, so the baseline is {baseline}."


def _about_looks(watch: Watch, earlier_looks: int) -> Iterator[str]:
    if (used := max(len(watch.spans), earlier_looks + 1)) > watch.looks:
        yield (
            f"The looks are used up: this is look {used:,}, and the 5% risk of a false alarm was "
            f"spread over {watch.looks:,}. Over all of them it may be "
            f"{percent(min(0.05 * used / watch.looks, 1))}. State more looks, or begin anew."
        )
