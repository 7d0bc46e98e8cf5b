"""What an explanation holds, and the SHAP values of single people in it."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from fairvis.analyses.explain.pair import FeatureDifference, GroupPair, difference_on
from fairvis.analyses.explain.shapley import OTHER, OWN, Attribution, Predictor, ShapSample, fold_at
from fairvis.core.arrays import Floats, Ints
from fairvis.core.findings import Estimate, Finding
from fairvis.core.plain import OPTIONAL
from fairvis.core.slices import Reference, Slice
from fairvis.core.text import column_words, number, quoted
from fairvis.data.attributes import UNKNOWN, UNKNOWN_NAME, Attribute
from fairvis.data.population import Population
from fairvis.metrics.catalogue import unit_of
from fairvis.metrics.metric import Metric

ShapMethod = Literal["surrogate", "model"]
SHOWN_PEOPLE = 100

_BACKGROUND, _BACKGROUND_FROM = 40, 2_000
_SIZEABLE = 0.05


@dataclass(frozen=True, slots=True, kw_only=True)
class SecondStep:
    """The groups' means of the `column` that the decision is made from, in its own units.

    `contributions`, largest in size first, and `unexplained` sum to their difference.
    """

    column: str
    value: float
    reference_value: float
    contributions: dict[str, float]
    intervals: dict[str, Estimate]
    unexplained: float

    @property
    def gap(self) -> float:
        return self.value - self.reference_value

    @property
    def title(self) -> str:
        return f"What goes with the difference in {quoted(column_words(self.column))}"


@dataclass(frozen=True, slots=True, kw_only=True)
class ExplanationDetails:
    """`contributions`, largest in size first, and `unexplained` sum to the gap.

    `fidelity` is the share of the gap that the predictions reproduce, and None without a gap.
    `reliable` is False when there are too few people, the gap could be chance, or the predictions
    miss it. `sample_size` counts the people of both groups whose predictions were explained.

    `near_copies` lists, for a bar, the other columns that it holds. The decision is made from the
    columns in `decided_by`, and may be from those in `unclear`. `left_out` are columns that are
    no features, and would account for the protected attributes' part. `lies_in` are the system's
    own score or the parts of a total, which hold any gap without explaining it.

    `intervals` has each part's 95% interval, and `method` says which predictor was explained.
    `second_step` explains the groups' difference in the column that the decision is made from.
    `name` and `cluster` are the group's, and the keys that begin `reference_` are the other side's.
    """

    contributions: dict[str, float]
    unexplained: float
    fidelity: float | None
    intervals: dict[str, Estimate]
    reliable: bool
    method: ShapMethod
    sample_size: int
    name: str
    cluster: int | None
    clusters: int | None
    reference_name: str
    reference_cluster: int | None
    reference_value: float
    reference_k: int | None
    reference_n: int
    near_copies: dict[str, tuple[str, ...]] = field(default_factory=dict)
    decided_by: tuple[str, ...] = field(default=(), metadata=OPTIONAL)
    unclear: tuple[str, ...] = field(default=(), metadata=OPTIONAL)
    left_out: tuple[str, ...] = field(default=(), metadata=OPTIONAL)
    lies_in: tuple[str, ...] = field(default=(), metadata=OPTIONAL)
    second_step: SecondStep | None = field(default=None, metadata=OPTIONAL)
    currency: str | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True, eq=False)
class Explanation:
    """A gap, taken apart. `notes` are the `warnings`, then remarks on the method and features."""

    finding: Finding[ExplanationDetails]
    warnings: tuple[str, ...]
    remarks: tuple[str, ...]
    population: Population
    metric: Metric
    pair: GroupPair
    attribution: Attribution

    @property
    def findings(self) -> tuple[Finding[ExplanationDetails]]:
        return (self.finding,)

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.warnings, *self.remarks)

    def difference_on(self, feature: str) -> FeatureDifference:
        return difference_on(self.population, self.pair, feature)


@dataclass(frozen=True)
class RefusedExplanation:
    """A gap that a report asked to have explained, and the reason why it could not be."""

    group: Slice
    reference: Reference
    reason: str
    findings: tuple[()] = ()


def is_sizeable(part: Estimate, gap: float) -> bool:
    """Whether a part is at least a twentieth of the gap."""
    return abs(part.value or 0) >= _SIZEABLE * abs(gap) > 0


def is_clear(part: Estimate, pair: GroupPair) -> bool:
    """Whether a part is surely not zero, and large enough to show."""
    shows = unit_of(pair.finding.metric).shows(part.value or 0, pair.gap)
    return shows and ((part.low or 0) > 0 or (part.high or 0) < 0)


def is_sure_lead(finding: Finding[Any], metric: Metric) -> bool:
    """Whether the gap is beyond chance, and in the group's favour."""
    gap = finding.gap
    if gap is None or finding.too_few or metric.two_sided:
        return False
    return (gap.high or 0) < 0 if metric.higher_is_worse else (gap.low or 0) > 0


@dataclass(frozen=True)
class Individual:
    """`parts` lead from `baseline`, the comparison group's mean prediction, to her `prediction`.

    She has no name and no row number: only the `values` of the features. `actual` is what she
    counts for in the metric: for a share, 1 or 0. The figures go with `metric.told`.
    """

    is_in_group: bool
    actual: float
    values: dict[str, str]
    parts: dict[str, float]
    baseline: float
    prediction: float


def explain_individuals(explanation: Explanation) -> list[Individual]:
    """A random few of each group: the group's first, and each by falling prediction."""
    if explanation.finding.details.method == "model":
        return _explain(explanation)
    key = ("individuals", explanation.attribution)
    return explanation.population.derive(key, lambda: _explain(explanation))


def _explain(explanation: Explanation) -> list[Individual]:
    attribution, features = explanation.attribution, explanation.finding.details.contributions
    sample, attributes = attribution.sample, [explanation.population.attribute(n) for n in features]
    shown = np.unique([sample.at(side, _spaced(SHOWN_PEOPLE)) for side in (OWN, OTHER)])
    folds = fold_at((sample.start[shown] + sample.end[shown]) / 2)
    copies = explanation.finding.details.near_copies
    bars = np.array(
        [[n == bar or n in copies.get(bar, ()) for bar in features] for n in attribution.names]
    )
    metric, individuals = explanation.metric, []
    for fold in np.unique(folds):
        predictor, people = attribution.predictors[fold], shown[folds == fold]
        background = _background(sample, predictor)
        baseline = float(predictor.predict(background).mean())
        values = predictor.shap_values(sample.inputs[people], background) @ bars
        individuals += [
            Individual(
                is_in_group=bool(sample.side[person] == OWN),
                actual=metric.told_value(float(sample.values[person])),
                values={each.name: _value(each, sample.row[person]) for each in attributes},
                parts=dict(zip(features, map(metric.told_gap, parts), strict=True)),
                baseline=metric.told_value(baseline),
                prediction=metric.told_value(baseline + sum(parts)),
            )
            for person, parts in zip(people, values.tolist(), strict=True)
        ]
    return sorted(individuals, key=lambda each: (not each.is_in_group, -each.prediction))


def _background(sample: ShapSample, predictor: Predictor) -> Ints:
    """People of the comparison group at evenly spaced predictions, so their mean is near its."""
    inputs = sample.inputs[sample.at(OTHER, _spaced(_BACKGROUND_FROM))]
    in_order = inputs[np.argsort(predictor.predict(inputs), kind="stable")]
    return in_order[(_spaced(_BACKGROUND) * len(inputs)).astype(np.intp)]


def _spaced(count: int) -> Floats:
    return (np.arange(count) + 0.5) / count


def _value(attribute: Attribute, row: int) -> str:
    if attribute.numbers is not None and not np.isnan(attribute.numbers[row]):
        return number(round(float(attribute.numbers[row]), 4))
    code = attribute.codes[row]
    return UNKNOWN_NAME if code == UNKNOWN else attribute.values[code]
