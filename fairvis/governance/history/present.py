"""Saved runs for reading: the list, one run, and what changed between two."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from fairvis.analyses.groups import labels
from fairvis.analyses.groups.present import audit_result
from fairvis.analyses.groups.sentences import other_side
from fairvis.core.blocks import Cell, Column, Presentation, Table
from fairvis.core.findings import Estimate, Finding, Verdict, listing_rank
from fairvis.core.plain import RESULT_FORMAT, to_plain
from fairvis.core.slices import REST, Reference, reference_label
from fairvis.core.text import counted, joined, quoted
from fairvis.governance.history.comparing import RunComparison, RunDifference, is_same_group
from fairvis.governance.history.reopening import (
    bad_event_in,
    findings_of,
    inferred_in,
    meaning_of,
    title_of,
    waivers_in,
)
from fairvis.governance.history.store import Entry, SavedRun
from fairvis.governance.labels import metric_heading
from fairvis.metrics.catalogue import SELECTION_RATE, unit_in
from fairvis.metrics.rules import Rule
from fairvis.study.policy import GROUP, SEARCH
from fairvis.study.study import Study

_OUTCOMES = {True: "✓ Met", False: "✕ Not met", None: labels.MISSING}
_ALERTS = {True: "✓ No alert", False: "✕ Alert", None: labels.MISSING}
_OVER_TIME = {"drift": "▲ Drifted", "accumulated": "✕ Outside over time"}
_OF_GROUPS = (GROUP, SEARCH, *_OVER_TIME)
_GAPS = "A gap in a rate is in points, and above zero the group is worse off."
_METHOD = (
    "Each gap is between the same two groups in both runs. Its change has a 95% interval, "
    "corrected for all the comparisons. A verdict can change by chance, with no sure change in "
    "its gap.",
    "The runs are taken to be of different people. If they share people, a real change may go "
    "unconfirmed.",
)
MOST_CHANGES, MOST_SAID = 8, 2
_SOURCES = {
    "Data": "data",
    "Data hash": "data_hash",
    "Policy": "policy",
    "Policy hash": "policy_hash",
    "FairVis": "fairvis",
}


def audit_run(study: Study, name: str) -> SavedRun:
    """The study's audit as a run to save. It holds the choices, since it may have no policy."""
    own = {"provenance": to_plain(study.provenance), "choices": meaning_of(study.recipe)}
    return SavedRun(
        time=datetime.now(UTC),
        kind="audit",
        name=name.strip() or study.provenance.data,
        provenance=study.provenance,
        policy_text=None if study.policy is None else study.policy.text,
        passed=None,
        document=audit_result(study).to_dict() | own | inferred_in(study),
    )


def entry_document(run: Entry) -> dict[str, Any]:
    parts = ("id", "time", "kind", "name", "passed", "provenance")
    return {part: to_plain(getattr(run, part)) for part in parts}


def present_runs(runs: Sequence[Entry], history_name: str) -> Presentation:
    return Presentation(
        answer=(f"{counted(len(runs), 'saved run')} in {history_name}.",),
        blocks=(runs_table(runs),) if runs else (),
    )


def runs_table(runs: Iterable[Entry]) -> Table:
    titles = ("Run", "Saved (UTC)", "Kind", "Name", "Result", "Policy", "Data")
    rows = tuple(
        (
            Cell(str(run.id), value=run.id, form="count"),
            f"{run.time:%Y-%m-%d %H:%M}",
            run.kind,
            run.name,
            (_ALERTS if run.kind == "monitor" else _OUTCOMES)[run.passed],
            run.provenance.policy or labels.MISSING,
            run.provenance.data,
        )
        for run in runs
    )
    return Table("Newest first", tuple(map(Column, titles)), rows)


def present_saved(run: SavedRun) -> Presentation:
    every = [finding for finding in findings_of(run) if finding.slice]
    ruled = {f.metric for f in every if f.verdict is not None and not f.too_few}
    shown = [
        f
        for f in every
        if (f.metric in ruled or not ruled)
        and (f.verdict or f.check != "group" or (f.confirmed and not ruled))
    ]
    # A confirmed gap or a drift has no verdict, and comes straight after the failures.
    shown.sort(key=lambda finding: listing_rank(finding.verdict) if finding.verdict else 0.5)
    verdicts = [finding.verdict for finding in shown]
    tally = joined(f"{verdicts.count(v):,} {v.words.lower()}" for v in Verdict if v in verdicts)
    outcome = {True: "met its policy", False: "did not meet its policy", None: "is an audit"}
    if run.kind == "monitor":
        outcome |= {True: "raised no alert", False: "raised an alert"}
    title = title_of(run) if run.id is None else f"R{title_of(run)[1:]}"
    answer = (
        f"{title}, saved on {run.time:%Y-%m-%d at %H:%M} UTC, {outcome[run.passed]}.",
        *_alerts_of(run, shown),
        *_releases_of(run),
        f"Its verdicts: {tally}." if tally else "It judged nothing.",
    )
    sources = _sources_table("What it rests on", {"Value": run})
    warnings = tuple(run.document.get("warnings", ()))
    notes = tuple(note for note in run.document.get("notes", ()) if note not in warnings)
    blocks = (_findings_table(shown, bad_event_in(run)), sources) if shown else (sources,)
    return Presentation(answer=answer, warnings=warnings, blocks=blocks, notes=notes)


def _releases_of(run: SavedRun) -> list[str]:
    waivers = waivers_in(run)
    if not waivers:
        return []
    signers = joined(dict.fromkeys(waiver.signer for waiver in waivers))
    first = "until" if waivers[0].expires == waivers[-1].expires else "the first only until"
    return [
        f"A justification signed by {signers} released {counted(len(waivers), 'result')}, {first} "
        f"{waivers[0].expires}."
    ]


def _alerts_of(run: SavedRun, findings: Iterable[Finding[Any]]) -> list[str]:
    """A monitor's headline and its reasons, which older runs hold only as findings of drift."""
    monitor = run.document.get("monitor") or {}
    drifts = (finding.summary for finding in findings if finding.check == "drift")
    return [*filter(None, [monitor.get("summary")]), *monitor.get("reasons", drifts)]


def present_changes(comparison: RunComparison, since: str = "last time") -> Presentation:
    """What surely changed `since` the earlier run: a few sentences, and a table if a gap moved.

    A verdict that changed with no sure change in its gap is left out, since chance does that.
    """
    widened, narrowed = comparison.widened, comparison.narrowed
    moved = [*widened, *narrowed]
    if moved:
        counts = {"widened": widened, "narrowed": narrowed}
        said = (f"{counted(len(d), 'gap')} surely {verb}" for verb, d in counts.items() if d)
        tally = f"Since {since}, {joined(said)}."
    elif any(each.gap for each in comparison.differences):
        tally = f"No gap has surely changed since {since}."
    else:
        tally = f"What changed since {since} cannot be told: no gap was measured both times."
    note = _GAPS
    if len(moved) > MOST_CHANGES:
        note += f" These are the first {MOST_CHANGES} of {len(moved):,}."
    event = bad_event_in(comparison.after)
    table = replace(
        _differences_table(moved[:MOST_CHANGES], event), title="What surely changed", note=note
    )
    changes = (_change_sentence(each, event) for each in moved[:MOST_SAID])
    return Presentation(
        answer=(*_outcome_change(comparison), tally, *changes),
        warnings=comparison.warnings,
        blocks=(table,) if moved else (),
        notes=_METHOD,
    )


def _outcome_change(comparison: RunComparison) -> Iterator[str]:
    """That a gate shut or opened, and what besides the decisions may be the cause."""
    before, after = comparison.before, comparison.after
    if not comparison.outcome_changed:
        return
    if after.kind == "monitor":
        yield (
            "The monitor's alert has ended."
            if after.passed
            else "The monitor now raises an alert, and did not before."
        )
    elif after.passed:
        how = ", with a signed justification" if waivers_in(after) else ""
        yield f"The gate went from shut to open: the policy is now met{how}."
    else:
        how = ", with a signed justification" if waivers_in(before) else ""
        yield f"The gate went from open to shut: the policy was met{how}, and now is not."
    if before.provenance.policy_hash != after.provenance.policy_hash:
        yield "The policy itself was changed in between."


def _change_sentence(difference: RunDifference, bad_event: str) -> str:
    finding, gap, reference = difference.finding, difference.gap, difference.reference
    assert gap is not None
    assert reference is not None
    unit = unit_in(finding)

    def standing(value: float | None) -> str:
        size = unit.gap(abs(value or 0)) + (" points" if unit.is_share else "")
        return f"{size} {'better' if (value or 0) < 0 else 'worse'} off"

    other = reference_label(reference)
    return (
        f"{metric_heading(finding, bad_event)}: {quoted(finding.slice.label)} was "
        f"{standing(gap.before.value)} than {other if reference == REST else quoted(other)}, and "
        f"is now {standing(gap.after.value)}."
    )


def present_comparison(comparison: RunComparison) -> Presentation:
    """Every group in both runs, under a gate that shut or opened and a count of the changes."""
    before, after, differences = comparison.before, comparison.after, comparison.differences
    gaps = [each.gap for each in differences if each.gap is not None]
    worse, better = len(comparison.widened), len(comparison.narrowed)
    changed = sum(each.verdict_changed for each in differences)
    moved = (
        f"Of {counted(len(gaps), 'gap')} that both measured, {worse or 'none'} surely widened and "
        f"{better or 'none'} surely narrowed."
        if gaps
        else "They measured no gap between the same two groups."
    )
    data, policy = (
        getattr(before.provenance, part) == getattr(after.provenance, part)
        for part in ("data_hash", "policy_hash")
    )
    rests = f"The data {'is the same' if data else 'differs'}"
    if before.policy_text or after.policy_text:
        rests += f", and the policy {'is the same' if policy else 'differs'}"
    if others := sum(each.reference_changed for each in differences):
        rests += (
            f". The reference changed for {counted(others, 'comparison')}, which is no change of "
            "verdict: each gap is between the same two groups in both runs"
        )
    answer = (
        *islice(_outcome_change(comparison), 1),
        f"From {title_of(before)} to {title_of(after)}, "
        f"{counted(changed, 'verdict') if changed else 'no verdict'} changed. {moved}",
        f"{rests}.",
    )
    lines = tuple(
        ("Added" if line[0] == "+" else "Removed", line[1:])
        for line in comparison.policy_lines
        if line[1:].strip()
    )
    tables = (
        _differences_table(differences, bad_event_in(after)),
        _sources_table("What they rest on", {"Before": before, "After": after}),
        Table("Changes to the policy", (Column("Change"), Column("Line")), lines),
    )
    blocks = tuple(table for table in tables if table.rows)
    return Presentation(answer=answer, warnings=comparison.warnings, blocks=blocks, notes=_METHOD)


def comparison_document(comparison: RunComparison) -> dict[str, Any]:
    differences = [
        {
            "metric": each.finding.metric,
            "slice": each.finding.slice,
            "reference": each.reference,
            "verdict_before": each.before and each.before.verdict,
            "verdict_after": each.after and each.after.verdict,
            "reference_changed": each.reference_changed,
            "gap": each.gap,
        }
        for each in comparison.differences
    ]
    return {
        "format": RESULT_FORMAT,
        "before": entry_document(comparison.before),
        "after": entry_document(comparison.after),
        "outcome_changed": comparison.outcome_changed,
        "notes": [*comparison.warnings, *_METHOD],
        "policy_lines": list(comparison.policy_lines),
        "differences": to_plain(differences),
    }


def _findings_table(findings: Sequence[Finding[Any]], bad_event: str) -> Table:
    are_shares = [unit_in(finding).is_share for finding in findings]
    columns = (
        *map(Column, ("Group", "Metric", "Result")),
        Column(labels.value_heading(finding.metric for finding in findings), is_number=True),
        Column("Against"),
        Column("Ratio", is_number=True),
        Column("Gap, in points" if all(are_shares) else "Gap", is_number=True),
    )
    note = "A gap in a rate is in points." if any(are_shares) and not all(are_shares) else ""
    events = [bad_event if _is_selection_rate(each) else "" for each in findings]
    if any(events):
        note = f"{note} Beside the share who {bad_event}, ratios compare the good outcome."
    return Table("Findings", columns, tuple(map(_finding_row, findings, events)), note.strip())


def _is_selection_rate(finding: Finding[Any]) -> bool:
    return finding.metric == SELECTION_RATE and finding.check in _OF_GROUPS


def _finding_row(stored: Finding[Any], bad_event: str) -> tuple[Cell | str, ...]:
    finding = other_side(stored) if bad_event else stored
    has_rate = finding.k is not None or finding.check in _OF_GROUPS
    return (
        finding.slice.label,
        metric_heading(finding, bad_event),
        _OVER_TIME.get(finding.check) or _result_cell(stored),
        Cell(labels.rate(finding), labels.counts(finding)) if has_rate else labels.MISSING,
        labels.MISSING if finding.reference is None else reference_label(finding.reference),
        Cell(*labels.ratio(finding.ratio)),
        Cell(*labels.gap(finding.gap, unit_in(finding))),
    )


def _result_cell(stored: Finding[Any]) -> Cell | str:
    """With the harm ratio if that decided it, since the row's own ratio then looks fine."""
    rule, harm = (getattr(stored.details, name, None) for name in ("rule", "harm_ratio"))
    why = labels.harm_clause(stored, Rule(**rule), Estimate(**harm)) if rule and harm else ""
    return Cell(labels.result(stored), why) if why else labels.result(stored)


def _differences_table(differences: Iterable[RunDifference], bad_event: str) -> Table:
    columns = (
        *map(Column, ("Group", "Metric", "Before", "After", "Against")),
        *(Column(title, is_number=True) for title in ("Gap before", "Gap after", "Change")),
    )
    rows = tuple(_difference_row(each, bad_event) for each in differences)
    return Table("Groups", columns, rows, _GAPS)


def _difference_row(difference: RunDifference, bad_event: str) -> tuple[Cell | str, ...]:
    gap, reference = difference.gap, difference.reference
    unit = unit_in(difference.finding)
    change, interval = labels.gap(gap.change if gap else None, unit)
    if gap is not None and difference.moved:
        change = f"{'▲ Wider' if gap.worsened else '▼ Narrower'} {change}"
    return (
        difference.finding.slice.label,
        metric_heading(difference.finding, bad_event),
        *(_verdict_cell(each, reference) for each in (difference.before, difference.after)),
        labels.MISSING if reference is None else reference_label(reference),
        labels.gap(gap.before if gap else None, unit)[0],
        labels.gap(gap.after if gap else None, unit)[0],
        Cell(change, interval, is_strong=difference.moved),
    )


def _verdict_cell(finding: Finding[Any] | None, shown: Reference | None) -> Cell | str:
    """A verdict against another group than the one `shown` in its row names that group."""
    if finding is None:
        return "Not in the run"
    words = " ".join(labels.mark(finding)).strip()
    if finding.reference is None or is_same_group(finding.reference, shown):
        return words
    return Cell(words, f"against {reference_label(finding.reference)}")


def _sources_table(title: str, runs: Mapping[str, SavedRun]) -> Table:
    rows = tuple(
        (what, *(getattr(run.provenance, part) or labels.MISSING for run in runs.values()))
        for what, part in _SOURCES.items()
    )
    return Table(title, tuple(map(Column, ("What", *runs))), rows)
