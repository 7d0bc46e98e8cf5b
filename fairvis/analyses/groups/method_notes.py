"""The small print beside an answer: who is compared, which way is worse, and by what limit."""

from collections.abc import Iterable, Sequence

from fairvis.analyses.groups.audit import MetricAudit
from fairvis.analyses.groups.details import GroupFinding
from fairvis.core.settings import Settings
from fairvis.core.slices import Slice, value_label
from fairvis.core.text import joined, listed, number, percent, quoted
from fairvis.data.counts.scores import MOST_STEPS, are_stepped, has_scores
from fairvis.data.hmda import is_joint_group
from fairvis.data.population import Population
from fairvis.data.role_hints.people import unaudited_columns
from fairvis.data.use_cases import has_control_groups, with_usual_reference
from fairvis.metrics.metric import Metric
from fairvis.metrics.rules import RARE_HARM, Rule

NO_PROOF = "A test can show bias, not its absence."
_OF_MISSES = {"false_negative_rate", "recall", "false_omission_rate", "negative_predictive_value"}
_OF_FALSE_YESES = {"false_positive_rate", "specificity", "false_discovery_rate", "precision"}


def counting_note(ruled: Sequence[MetricAudit]) -> str:
    """Why the verdicts can number more than the rows of the first table."""
    notes = []
    if any(len(grouping) > 1 for audit in ruled for grouping in audit.groupings):
        notes.append("The counts include the groups where attributes meet.")
    ruled = [audit for audit in ruled if audit.rule is not None] or ruled
    if len(ruled) > 1:
        titles = (
            joined(audit.metric.told.phrase for audit in ruled) if len(ruled) < 4 else "any metric"
        )
        notes.append(f"Each group is counted once, by its worse result on {titles}.")
    return " ".join(notes)


def kind_mistake_note(population: Population, metric: str) -> str:
    """For a metric of the mistake that helps the person, where "worse" is easily misread."""
    roles = population.roles
    if roles.task is not None or metric not in (_OF_MISSES if roles.adverse else _OF_FALSE_YESES):
        return ""
    return (
        "The mistake behind this metric favours the person. So “worse” means that the decision is "
        "wrong more often for a group, and not that the group is harmed."
    )


def reference_note(settings: Settings, metrics: Iterable[Metric] = ()) -> str:
    metrics = list(metrics)
    if isinstance(settings.reference, Slice):
        return f"Groups are compared with the one you named, {settings.reference.label}."
    if settings.reference == Settings.reference and any(
        m.unit.currency is not None for m in metrics
    ):
        return (
            "By sex, pay is compared with men's, and a gap is a share of their pay. Other groups "
            "are compared with the best-paid large group."
        )
    people = next(filter(None, (getattr(m, "population", None) for m in metrics)), None)
    if settings.reference == Settings.reference and people and has_control_groups(people):
        return _controls_note(people)
    return {
        "best": "Groups are compared with the best-treated large group, or with a smaller one "
        "that is surely treated far better. A reference that is behind everyone else is judged "
        "against them.",
        "highest": "Groups are compared with the best-treated group that has enough people.",
        "rest": "Each group is compared with everyone else.",
    }[settings.reference] + ("" if settings.reference == "rest" else _two_sided_note(metrics))


def _controls_note(population: Population) -> str:
    controls = with_usual_reference(population, Settings()).reference
    assert isinstance(controls, Slice)
    names = joined(value_label(column, value) for column, value in controls.items())
    note = f"Groups are compared with the control groups that lenders' examiners use: {names}."
    if len(controls) < len(population.roles.protected):
        note += " Other attributes' groups are compared with their best-treated large group."
    note += " A control group that is behind everyone else is judged against them."
    if any(is_joint_group({a.name: value}) for a in population.protected for value in a.values):
        note += " Joint applications are shown, and no group is compared with them."
    return note


def _two_sided_note(metrics: Iterable[Metric]) -> str:
    return "".join(
        dict.fromkeys(
            " Where no value is better than another, it is the largest group."
            if metric.is_neutral
            else f" For the {metric.phrase}, the best is the nearest to zero."
            for metric in metrics
            if metric.two_sided
        )
    )


def rule_note(rule: Rule | None, metric: Metric | str) -> str:
    """The limit in words. Given the metric itself, it says which outcome a ratio is taken of."""
    if rule is None:
        return "No limit is set for this metric, so gaps are confirmed or not, and get no verdict."
    rare = ""
    if rule.max_harm_ratio is not None:
        rare = (
            f"; where the bad outcome is rare (under {percent(RARE_HARM)}), also at most "
            f"{number(rule.max_harm_ratio)} times as often"
        )
    if isinstance(metric, str):
        return f"The limit: {rule.words(metric)}{rare}."
    what = f" on the share who {metric.event}" if metric.bad_event else ""
    return f"The limit{what}: {rule.words(metric.name)}{rare}."


def correction_note(comparisons: int) -> str:
    if comparisons <= 1:
        return "Intervals are plain 95% intervals, with no correction for many comparisons."
    return (
        f"Intervals are 95%. The end that can show harm is widened as for {comparisons:,} "
        "comparisons (Bonferroni), so that chance alone raises an alarm in at most 1 run in 20."
    )


def correction_for(findings: Iterable[GroupFinding]) -> str:
    return correction_note(max((each.details.comparisons or 1 for each in findings), default=1))


def score_notes(population: Population) -> list[str]:
    roles = population.roles
    if roles.score is not None and roles.task is None and not has_scores(roles):
        return ["With survey weights or estimated groups, the score itself is not compared."]
    if has_scores(roles) and are_stepped(population):
        return [
            f"The metrics of the score itself count everyone, but in {MOST_STEPS} steps of "
            f"{quoted(roles.score)}, so they are close and not exact."
        ]
    return []


def unaudited(population: Population) -> tuple[str, ...]:
    """The columns that describe people and were left out of the audit."""
    return population.derive(
        "unaudited", lambda: unaudited_columns(population.frame, population.roles)
    )


def unaudited_sentence(population: Population) -> str:
    """It is empty if every trait in the table is audited."""
    names = unaudited(population)
    if not names:
        return ""
    verbs = "describes people but is" if len(names) == 1 else "describe people but are"
    return f"{listed(names, most=12)} also {verbs} not audited, so a gap there would go unseen."
