"""Proxies: how well the other columns give away each protected attribute, on held-out people."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairvis.checks.columns import encoding_of, needed_columns, proxy_columns, values_of
from fairvis.checks.dependence import tied_share
from fairvis.checks.drawing import Drawn, draw, sample_notes, untested_doubts
from fairvis.checks.guesses import MOST_CROSSED, Guesser, crossed, steps_of
from fairvis.checks.items import Answer, Case
from fairvis.checks.learning import Inputs, fit, inputs_of, logit, one_thread
from fairvis.checks.separation import Separation, separation
from fairvis.core.arrays import Floats
from fairvis.core.findings import Estimate, Finding, Verdict
from fairvis.core.progress import Progress, part_of
from fairvis.core.slices import EVERYONE
from fairvis.core.text import listed, quoted
from fairvis.tables.attributes import Attribute

PROXY, AUC = "proxy", "auc"
# With enough people any column is surely above 0.5. Under this, it gives away next to nothing.
WEAKEST = 0.55

_PAIRS_TRIED, _FOLDS, _MANY_VALUES = 3, 5, 12
# What a pair must surely add to its columns' own guesses.
_JOINT_GAIN = 0.01
_STRONG = 0.7


@dataclass(frozen=True, kw_only=True)
class Clue:
    """One column, or two that say more together, and the `group` that it picks out best.

    `tied` is the share of a column's variance that lies between the attribute's groups.
    """

    columns: tuple[str, ...]
    group: str
    auc: Estimate
    is_proxy: bool
    tied: Estimate | None = None


@dataclass(frozen=True, kw_only=True)
class ProxyDetails:
    """`features` are the proxies, strongest first. `group` is the one easiest to pick out."""

    attribute: str
    features: list[str]
    group: str | None = None
    groups: Mapping[str, Estimate]
    clues: tuple[Clue, ...] = ()
    sample: int


Proxy = Finding[ProxyDetails]


@dataclass(frozen=True)
class _Scores:
    """For one group: all the columns together, each alone, and pairs with their added guesses."""

    together: Separation
    alone: list[Separation]
    pairs: dict[tuple[int, int], tuple[Separation, float]]


def check_proxies(case: Case) -> Answer:
    population, names = case.population, case.population.roles.protected
    findings = tuple(
        proxies_of(
            replace(case, progress=part_of(case.progress, at / len(names), (at + 1) / len(names))),
            name,
        )
        for at, name in enumerate(names)
    )
    notes = list(sample_notes(population, case.settings.min_cell))
    if len(needed_columns(population, proxy_columns)) > MOST_CROSSED:
        notes.append(f"Pairs were looked for among the first {MOST_CROSSED} columns only.")
    tested = [finding.details.attribute for finding in findings if not finding.too_few]
    return Answer(findings, f"No proxy was found for {listed(tested, 'or')}.", tuple(notes))


def proxies_of(case: Case, name: str) -> Proxy:
    """With more than two groups, the AUC is that of the group easiest to tell from the rest.

    An average over groups would hide a small one that the data gives away completely.
    """
    population, least = case.population, max(case.settings.min_cell, 4)
    columns, drawn = needed_columns(population, proxy_columns), draw(population, name)
    held = drawn.turn % 2 == 1
    groups = [
        code
        for code in drawn.groups_of(least)
        if drawn.units_in(drawn.group != code) >= least and len(set(drawn.group[held] == code)) > 1
    ][: 1 if len(drawn.attribute.values) == 2 else None]
    if not groups:
        return Finding(
            check=PROXY,
            slice=EVERYONE,
            metric=AUC,
            n=len(drawn.row),
            verdict=Verdict.INSUFFICIENT_DATA,
            summary=f"Too few people are in the groups of {quoted(name)} to look for proxies.",
            details=ProxyDetails(attribute=name, features=[], groups={}, sample=len(drawn.row)),
        )
    scores = population.derive(
        ("proxies", name, *groups), lambda: _score(columns, drawn, groups, case.progress)
    )
    tries = len(groups) * len(population.roles.protected)
    together = {
        group: each.together.estimate(case.comparisons(tries)) for group, each in scores.items()
    }
    clues = _clues(columns, drawn, scores, case.comparisons(tries * (len(columns) + _PAIRS_TRIED)))
    easiest = _easiest(together)
    # Any group might truly be the easiest, and all the columns say no less than one of them.
    high = max(*(each.high or 1 for each in together.values()), clues[0].auc.low or 0)
    auc = replace(together[easiest], high=high)
    details = ProxyDetails(
        attribute=name,
        features=list(dict.fromkeys(c for clue in clues if clue.is_proxy for c in clue.columns)),
        group=easiest,
        groups=together,
        clues=clues,
        sample=len(drawn.row),
    )
    return Finding(
        check=PROXY,
        slice=EVERYONE,
        metric=AUC,
        n=int(held.sum()),
        value=auc.value,
        low=auc.low,
        high=auc.high,
        confirmed=gives_away(auc) or bool(details.features),
        summary=_sentence(auc, details),
        details=details,
    ).doubted(untested_doubts(drawn.attribute, least))


def _score(
    columns: Sequence[Attribute], drawn: Drawn, groups: Sequence[int], progress: Progress
) -> dict[str, _Scores]:
    seen, fold = drawn.turn % 2 == 0, drawn.turn // 2 % _FOLDS
    values = values_of(columns, drawn.row)
    inputs = inputs_of(encoding_of(columns, values[seen]), values)
    fine = [steps_of(each, drawn.row) for each in columns]
    numbers = [None if each.numbers is None else each.numbers[drawn.row] for each in columns]
    coarse = [steps_of(each, drawn.row, to_cross=True) for each in columns]

    def for_group(guesser: Guesser) -> _Scores:
        def test(score: Floats) -> Separation:
            held = ~seen
            return separation(
                score[held], guesser.inside[held], drawn.weight[held], drawn.unit[held]
            )

        pairs = {
            (a, b): crossed(coarse[a], coarse[b])
            for a, b in guesser.likeliest_pairs(coarse, _PAIRS_TRIED)
        }
        many = [
            cell
            for each, cell in zip(columns, fine, strict=True)
            if each.numbers is None and cell.max() >= _MANY_VALUES
        ]
        richer = _with(inputs, [guesser.out_of_fold(c, fold) for c in (*many, *pairs.values())])
        return _Scores(
            test(fit(richer[seen], guesser.inside[seen]).chance(richer)),
            [test(guesser.alone(*each, fold)) for each in zip(fine, numbers, strict=True)],
            {
                (a, b): (test(guesser.shares(cell)), test(guesser.added(fine[a], fine[b])).auc)
                for (a, b), cell in pairs.items()
            },
        )

    scores = {}
    with one_thread():
        for at, code in enumerate(groups):
            progress(at / len(groups), f"Looking for proxies of {drawn.attribute.name}")
            scores[drawn.attribute.values[code]] = for_group(Guesser(drawn.group == code, seen))
    return scores


def _with(inputs: Inputs, shares: Sequence[Floats]) -> Inputs:
    if not shares:
        return inputs
    odds = logit(np.clip(np.column_stack(shares), 1e-4, 1 - 1e-4)).astype(np.float32)
    return Inputs(
        np.hstack([inputs.design, odds - odds.mean(axis=0)]),
        np.append(inputs.penalty, np.ones(len(shares))),
        np.hstack([inputs.ordinal, np.round(odds * 10)]),
    )


def _clues(
    columns: Sequence[Attribute], drawn: Drawn, scores: Mapping[str, _Scores], comparisons: int
) -> tuple[Clue, ...]:
    """Every column alone, and the pairs that surely say more than their columns do."""
    clues = []
    for at, column in enumerate(columns):
        aucs = {group: each.alone[at].estimate(comparisons) for group, each in scores.items()}
        group = _easiest(aucs)
        auc = aucs[group]
        found = gives_away(auc)
        tied = tied_share(column, drawn) if found else None
        clues.append(Clue(columns=(column.name,), group=group, auc=auc, is_proxy=found, tied=tied))
    joint = {}
    for group, each in scores.items():
        for (a, b), (both, added) in each.pairs.items():
            auc, apart = (
                both.estimate(comparisons),
                max(added, each.alone[a].auc, each.alone[b].auc),
            )
            if gives_away(auc) and (auc.low or 0) > apart + _JOINT_GAIN:
                names = columns[a].name, columns[b].name
                joint[names] = Clue(columns=names, group=group, auc=auc, is_proxy=True)
    found_alone = {clue.columns[0] for clue in clues if clue.is_proxy}
    # A pair with a proxy in it must not lift its other column above that proxy.
    return tuple(
        sorted(
            (*clues, *joint.values()),
            key=lambda clue: (
                not clue.is_proxy,
                len(clue.columns) > 1 and not found_alone.isdisjoint(clue.columns),
                -(clue.auc.value or 0),
            ),
        )
    )


def gives_away(auc: Estimate) -> bool:
    return (auc.low or 0) > 0.5 and (auc.value or 0) >= WEAKEST


def _easiest(aucs: Mapping[str, Estimate]) -> str:
    """A large group's sure but negligible AUC must not hide a small group that is given away."""
    return max(aucs, key=lambda group: (gives_away(aucs[group]), aucs[group].low or 0))


def _sentence(auc: Estimate, details: ProxyDetails) -> str:
    name = quoted(details.attribute)
    figures = f"AUC {auc.value:.2f}, from {auc.low:.2f} to {auc.high:.2f}; 0.50 is guessing"
    if not details.features and not gives_away(auc):
        return f"No proxy was found for {name} ({figures})."
    first = details.clues[0]
    by = f"The strongest proxy is {listed(first.columns)}{' together' * (len(first.columns) > 1)}."
    if not gives_away(auc):
        return (
            f"All together, the other columns do not clearly give away {name} ({figures}), but "
            f"some of them say a little. {by}"
        )
    verb = "give away" if (auc.value or 0) >= _STRONG else "hint at"
    return (
        f"The other columns {verb} {name}: shown one person from {quoted(details.group)} and "
        f"one who is not, they pick the right one {(auc.value or 0) * 100:.0f} times in 100 "
        f"({figures}). {by if details.features else 'No one column or pair stands out.'}"
    )
