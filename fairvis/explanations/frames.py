"""An explanation as tables. Shares are in percent, and their parts in percentage points."""

from collections.abc import Sequence

import pandas as pd

from fairvis.core.findings import Estimate
from fairvis.explanations.details import Explanation, SecondStep
from fairvis.explanations.individuals import Individual
from fairvis.explanations.sentences import is_clear, part_note


def part_heading(explanation: Explanation) -> str:
    return "Part (points)" if explanation.metric.unit.is_share else "Part"


def parts_frame(explanation: Explanation) -> pd.DataFrame:
    finding, protected = explanation.finding, explanation.population.roles.protected
    details, unit = finding.details, explanation.metric.unit
    doubt = "too few to judge" if finding.too_few else "" if details.reliable else "not reliable"

    def row(name: str, part: Estimate, *notes: str) -> list[object]:
        numbers = (
            None if end is None else end * unit.scale for end in (part.value, part.low, part.high)
        )
        return [name, *numbers, "; ".join(filter(None, notes))]

    rows = [
        row(
            name,
            part,
            doubt or ("" if is_clear(part, explanation.sides) else "no clear part"),
            part_note(name, explanation.sides, details, protected),
        )
        for name, part in details.intervals.items()
    ]
    rows.append(row("Unexplained", Estimate(details.unexplained, None, None)))
    if finding.gap is not None:
        rows.append(row("The whole gap", finding.gap, doubt if finding.too_few else ""))
    return pd.DataFrame(rows, columns=["Feature", part_heading(explanation), "Low", "High", "Note"])


def second_step_frame(step: SecondStep) -> pd.DataFrame:
    rows: list[tuple[str, float | None, float | None, float | None]] = [
        (name, part.value, part.low, part.high) for name, part in step.intervals.items()
    ]
    rows.append(("Unexplained", step.unexplained, None, None))
    rows.append(("The whole difference", step.gap, None, None))
    return pd.DataFrame(rows, columns=["Feature", "Part", "Low", "High"])


def differences_frame(explanation: Explanation) -> pd.DataFrame:
    differences = (explanation.difference_on(n) for n in explanation.finding.details.contributions)
    return pd.concat(
        [
            pd.DataFrame(
                {
                    "Feature": each.feature,
                    "Value": each.values,
                    "Group (people)": each.own.people.astype(int),
                    "Group (%)": each.own.shares * 100,
                    "Comparison (people)": each.other.people.astype(int),
                    "Comparison (%)": each.other.shares * 100,
                }
            )
            for each in differences
        ],
        ignore_index=True,
    )


def individuals_frame(explanation: Explanation, individuals: Sequence[Individual]) -> pd.DataFrame:
    sides = explanation.sides
    rows = [
        (
            place,
            (sides.own if each.is_in_group else sides.other).name,
            name,
            each.values[name],
            part * explanation.metric.unit.scale,
        )
        for place, each in enumerate(individuals, start=1)
        for name, part in each.parts.items()
    ]
    return pd.DataFrame(
        rows, columns=["Example", "Group", "Feature", "Value", part_heading(explanation)]
    )
