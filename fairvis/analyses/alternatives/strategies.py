"""The ways to train another model. A new one is a function and an entry here, simplest first."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairvis.analyses.alternatives.learner import built_in
from fairvis.analyses.alternatives.repairs.fairneuron import selective_dropout
from fairvis.analyses.alternatives.repairs.fairrepair import change_leaves, is_trees
from fairvis.analyses.alternatives.repairs.networks import is_network
from fairvis.analyses.alternatives.repairs.ruler import adversarial_pairs
from fairvis.analyses.alternatives.training import Trained, TrainingContext, TrainingStrategy
from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.errors import CannotRunError, missing_extra
from fairvis.core.text import column_words, listed, quoted
from fairvis.data.sampling import SEED
from fairvis.models.fitted.comparing import GroupTests
from fairvis.models.fitted.encoding import encoding_of, needed_columns, values_of
from fairvis.models.fitted.like_for_like import suspect_rows
from fairvis.models.fitted.proxies import without_dependence

_MOST_PROXIES = 3
_LTDD_ALPHA = 0.05
_CONSTRAINTS = {
    "selection_rate": "DemographicParity",
    "accuracy": "ErrorRateParity",
    "recall": "TruePositiveRateParity",
    "false_negative_rate": "TruePositiveRateParity",
    "specificity": "FalsePositiveRateParity",
    "false_positive_rate": "FalsePositiveRateParity",
}
# How far the constraint may shift the cost of a row, where getting it wrong costs 1.
_PUSHES = (0.15, 0.3, 0.5, 0.75)
_STRENGTHS = (1, 1.3, 1.5, 1.75, 2)
_NEIGHBOURS, _MOST_IN_A_CELL, _MOST_PARENTS = 3, 8_000, 3_000
_SPACE: dict[str, tuple[Any, ...]] = {
    "C": (0.001, 0.01, 0.1, 1.0, 10.0),
    "alpha": (1e-5, 1e-3, 0.1, 1.0),
    "learning_rate": (0.02, 0.05, 0.1, 0.3),
    "max_depth": (2, 3, 5, 8),
    "max_features": (0.2, 0.5, 1.0),
    "min_samples_leaf": (5, 20, 80, 300),
    "n_neighbors": (5, 15, 50),
    "class_weight": (None, "balanced"),
}


def drop(context: TrainingContext) -> Iterator[Trained]:
    """The strongest proxies, alone and then together. A protected attribute goes every time."""
    read = [n for n in context.split.population.roles.protected if n in context.learner.columns]
    proxies = context.proxies[:_MOST_PROXIES]
    sets = [*([name] for name in proxies), *(proxies[:n] for n in range(2, len(proxies) + 1))]
    if not read and not proxies:
        raise CannotRunError(f"No proxy for {quoted(context.attribute)} was found.")
    for each in [[], *sets] if read else sets:
        if len(dropped := (*read, *each)) < len(context.learner.columns):
            scores = context.train(context.learner.without(dropped, context.split))
            yield Trained(
                f"Drop {listed(map(column_words, dropped))}", scores, {"dropped": dropped}, dropped
            )


def untie(context: TrainingContext) -> Iterator[Trained]:
    """LTDD (Li et al., 2022): amounts lose the part that goes with the group, whose column goes.

    Only amounts: a category with its group's shares taken off would name the group outright.

    Expect little where trees can tell the group from a whole number that has been shifted.
    """
    split, protected = context.split, context.split.population.roles.protected
    dropped = tuple(n for n in context.group if n in protected and n in context.learner.columns)
    learner = context.learner.without(dropped, split)
    inputs, slots = learner.inputs.copy(), context.slots[split.train]
    amounts = [
        name
        for name in learner.columns
        if name not in dropped
        and split.population.attribute(name).numbers is not None
        and pd.api.types.is_numeric_dtype(inputs[name])
        and _goes_with_group(inputs[name].iloc[split.train], slots)
    ]
    if not amounts:
        raise CannotRunError("It needs an amount that differs between the groups, and none does.")
    training, shifts = split.part(split.train, context.current), {}
    groups = training.attribute(context.attribute).values
    for name in amounts:
        untied = without_dependence(training, name, context.attribute)[name]
        before = pd.Series(training.attribute(name).numbers)
        moved = (untied - before).groupby(slots).mean()
        shift = moved.reindex(range(len(groups) + 1)).fillna(0).to_numpy()
        inputs[name] = inputs[name] + shift[context.slots]
        shifts[name] = dict(zip(groups, shift[1:].tolist(), strict=True))
    title = f"Remove the dependence of {listed(map(column_words, amounts), most=3)}"
    yield Trained(
        f"{title}, and drop {listed(map(column_words, dropped))}" if dropped else title,
        context.train(replace(learner, inputs=inputs)),
        {"added_for_each_group": shifts, "dropped": dropped},
        dropped,
        adjusts_by_group=True,
    )


def _goes_with_group(amount: pd.Series, slots: Ints) -> bool:
    """By the F test, which for two groups is the paper's test of the regression's slope."""
    from scipy.stats import f_oneway

    values = amount.to_numpy(float, na_value=np.nan)
    is_known = np.isfinite(values) & (slots > 0)
    samples = [values[is_known & (slots == slot)] for slot in np.unique(slots[is_known])]
    if not 1 < len(samples) < is_known.sum() or np.ptp(values[is_known]) == 0:
        return False
    return bool(f_oneway(*samples).pvalue < _LTDD_ALPHA)


def mask(context: TrainingContext) -> Iterator[Trained]:
    """The model learns with the attribute, and decides with a guess of it from other columns."""
    from sklearn.tree import DecisionTreeClassifier

    split, name, learner = context.split, context.attribute, context.learner
    if name not in split.population.roles.protected:
        raise CannotRunError("It masks a protected column, and a slice is none.")
    if name not in learner.columns and learner.is_own:
        raise CannotRunError(f"Your model does not read {quoted(name)}, so it has none to mask.")
    learner = learner if name in learner.columns else built_in(split, also=[name])
    columns = needed_columns(split.population)
    values = values_of(columns, split.row)
    clues = encoding_of(columns, values[split.train]).ordinal(values)
    tree = DecisionTreeClassifier(min_samples_leaf=20, class_weight="balanced", random_state=SEED)
    guess = tree.fit(clues[split.train], context.slots[split.train]).predict(clues)
    slots, first = np.unique(context.slots[split.train], return_index=True)
    example = split.train[first][np.searchsorted(slots, guess)]
    masked = learner.inputs.copy()
    masked[name] = learner.inputs[name].iloc[example].reset_index(drop=True)
    context.tick()
    model = learner.fit(learner.inputs.iloc[split.train], split.truth[split.train])
    yield Trained(
        f"Mask {quoted(name)} with a guess",
        learner.scores(model, masked),
        {"masked": name, "guessed_by": "a decision tree with balanced groups and leaves of 20"},
        dropped=(name,),
        guesses_group=True,
    )


@dataclass
class _Oracle:
    """What fairlearn trains. Its rows are people's numbers, so any pipeline can stand behind it."""

    learn: Callable[[Any, Any], Floats]
    people: Any
    scores: Any = None

    def fit(self, _: object, labels: Any, sample_weight: Any) -> None:
        self.scores = self.learn(np.asarray(labels, bool), np.asarray(sample_weight, float))

    def predict(self, _: object) -> Any:
        return (self.scores[self.people] >= 0.5).astype(int)


def constrain(context: TrainingContext) -> Iterator[Trained]:
    """One model from the grid. Fairlearn's other reduction would decide people by lottery."""
    if (name := _CONSTRAINTS.get(context.metric.name)) is None:
        raise CannotRunError(f"Fairlearn has no constraint on the {context.metric.phrase}.")
    try:
        from fairlearn import reductions
    except ImportError:
        raise CannotRunError(str(missing_extra("It", "constraints"))) from None

    train, learner = context.split.train, context.learner
    rows, truth = train[:, np.newaxis], context.split.truth[train].astype(int)
    side = np.where(context.sides.group[train], "group", "others")
    moment = getattr(reductions, name)()
    with warnings.catch_warnings(action="ignore"):
        moment.load_data(rows, truth, sensitive_features=side)
    broken = moment.gamma(lambda _: context.current[train].astype(int))
    unit = pd.Series(0.0, broken.index)
    unit[broken.idxmax()] = 1
    unit /= moment.signed_weights(unit).abs().max()

    def learn(labels: Any, weights: Floats) -> Floats:
        context.tick()
        return learner.scores(learner.fit(learner.inputs.iloc[train], labels, weights))

    grid = pd.DataFrame({place: unit * push for place, push in enumerate(_PUSHES)})
    search = reductions.GridSearch(_Oracle(learn, train), getattr(reductions, name)(), grid=grid)
    with warnings.catch_warnings(action="ignore"):
        search.fit(rows, truth, sensitive_features=side)
    models = (
        Trained("Train under a constraint", each.scores, {"constraint": name, "push": push})
        for each, push in zip(search.predictors_, _PUSHES, strict=True)
    )
    yield min(models, key=context.merit)


def reweigh(context: TrainingContext) -> Iterator[Trained]:
    """At strength 1, group and label become independent. More makes up for a blind model."""
    slots, truth = (
        context.slots[context.split.train],
        context.split.truth[context.split.train].astype(int),
    )
    table = independence_weights(slots, truth)
    groups = ("(unknown)", *context.split.population.attribute(context.attribute).values)
    for strength in _STRENGTHS:
        weights = {
            group: {"label_no": no, "label_yes": yes}
            for group, (no, yes) in zip(groups, (table**strength).tolist(), strict=False)
        }
        scores = context.train(weights=table[slots, truth] ** strength)
        title = f"Reweigh the rows at strength {strength}" if strength > 1 else "Reweigh the rows"
        yield Trained(title, scores, {"strength": strength, "weights": weights})


def independence_weights(slots: Ints, truth: Ints) -> Floats:
    """By group and label: the people expected if the two were unrelated, over those seen."""
    seen = np.zeros((slots.max() + 1, 2))
    np.add.at(seen, (slots, truth), 1)
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
    return np.where(seen > 0, expected / np.maximum(seen, 1), 1.0)


def without_suspects(context: TrainingContext) -> Iterator[Trained]:
    """Leaves out the rows whose labels are suspect, as found in the training part alone."""
    split = context.split
    features = tuple(each.name for each in needed_columns(split.population))
    part = split.part(
        split.train, context.current, protected=(context.attribute,), feature=features
    )
    found = suspect_rows(
        GroupTests(part, context.settings, progress=lambda *_: context.tick())
    ).index
    if found.empty:
        raise CannotRunError("No label in the training part is suspect.")
    scores = context.train(people=np.delete(split.train, found.to_numpy(int)))
    yield Trained("Remove suspect labels", scores, {"rows_removed": found.nunique()})


def rebalance(context: TrainingContext) -> Iterator[Trained]:
    """The group and the others get as many rows of each label. New ones mix two neighbours."""
    from sklearn.neighbors import NearestNeighbors

    split, inputs, random = context.split, context.learner.inputs, np.random.default_rng(SEED)
    cells = _four_cells(context, least=_NEIGHBOURS + 1)
    size, columns = min(max(map(len, cells)), _MOST_IN_A_CELL), needed_columns(split.population)
    encoding = encoding_of(columns, values_of(columns, split.row[split.train]))
    parents, mates = [], []
    for cell in map(random.permutation, cells):
        context.tick()
        pool = cell[:_MOST_PARENTS]
        points = encoding.points(values_of(columns, split.row[pool]))
        near = NearestNeighbors(n_neighbors=_NEIGHBOURS).fit(points).kneighbors()[1]
        drawn = random.integers(len(pool), size=max(size - len(cell), 0))
        parents += [cell[:size], pool[drawn]]
        mates += [cell[:size], pool[near[drawn, random.integers(_NEIGHBOURS, size=len(drawn))]]]
    parent, mate = np.concatenate(parents), np.concatenate(mates)

    def mixed(name: str) -> pd.Series:
        either = np.where(random.random(len(parent)) < 0.5, parent, mate)
        return inputs[name].iloc[either].reset_index(drop=True)

    rows = pd.DataFrame({name: mixed(name) for name in context.learner.columns})
    scores = context.learner.scores(context.learner.fit(rows, split.truth[parent]))
    yield Trained("Rebalance with made-up rows", scores, {"rows_by_group_and_label": size})


def combine(context: TrainingContext) -> Iterator[Trained]:
    """The mean of the plain model and one that learned from equal rates of the label."""
    kept = equal_rates(_four_cells(context, least=1))
    scores = (context.plain + context.train(people=kept)) / 2
    removed = len(context.split.train) - len(kept)
    yield Trained("Combine two models", scores, {"rows_removed_for_the_second": removed})


def equal_rates(cells: list[Ints]) -> Ints:
    """Each side loses the same share of its rows, so their sizes keep their ratio."""
    random, sides = np.random.default_rng(SEED), (cells[:2], cells[2:])
    rates = [len(yes) / (len(no) + len(yes)) for no, yes in sides]
    kept = []
    for (no, yes), own in zip(sides, rates, strict=True):
        surplus, other = (yes, no) if own == max(rates) else (no, yes)
        removed = round((max(rates) - min(rates)) * (len(no) + len(yes)))
        kept += [random.permutation(surplus)[removed:], other]
    return np.sort(np.concatenate(kept))


def _four_cells(context: TrainingContext, least: int) -> list[Ints]:
    """The group without the label and with it, and then everyone else likewise."""
    train = context.split.train
    inside: Flags = context.sides.group[train]
    truth = context.split.truth[train]
    cells = [train[side & label] for side in (inside, ~inside) for label in (~truth, truth)]
    if min(map(len, cells)) < least:
        raise CannotRunError("Too few people in the group have one of the two labels.")
    return cells


def plain(context: TrainingContext) -> Iterator[Trained]:
    yield Trained("Retrain as it is", context.plain)


def search(context: TrainingContext) -> Iterator[Trained]:
    """Each trial changes two settings of the best so far, as judged on the choosing part."""
    from sklearn.base import clone

    estimator, random = context.learner.estimator, np.random.default_rng(SEED)
    space = {
        name: _SPACE[last]
        for name, value in estimator.get_params().items()
        if (last := name.rpartition("__")[2]) in _SPACE
        and (last == "max_features" or not isinstance(value, str))
    }
    if not space:
        raise CannotRunError("The model has none of the settings that FairVis knows how to vary.")
    tried: list[Trained] = []
    best = Trained("", context.plain, {"settings": {}})
    for _ in range(context.trials):
        names = random.choice(list(space), min(2, len(space)), replace=False).tolist()
        chosen = best.how["settings"] | {n: space[n][random.integers(len(space[n]))] for n in names}
        try:
            scores = context.train(
                replace(context.learner, estimator=clone(estimator).set_params(**chosen))
            )
        except CannotRunError:
            continue
        tried.append(
            Trained("Other settings", scores, {"settings": chosen, "trials": context.trials})
        )
        best = min(best, tried[-1], key=context.merit)
    if not tried:
        raise CannotRunError("No other settings could be trained.")
    yield min(tried, key=context.merit)


STRATEGIES = (
    TrainingStrategy(
        "drop",
        "Drop a proxy",
        "The model is trained without columns that give the group away.",
        "The proxies of the data checks",
        drop,
        effort=6,
    ),
    TrainingStrategy(
        "plain",
        "Retrain as it is",
        "The model is trained on the labels, with no repair.",
        "No repair",
        plain,
        effort=0,
    ),
    TrainingStrategy(
        "reweigh",
        "Reweigh the rows",
        "In training, people count for more if their label is rare in their group.",
        "Kamiran and Calders, 2012, as in AIF360",
        reweigh,
        effort=4,
    ),
    TrainingStrategy(
        "settings",
        "Search the settings",
        "The model is trained with the settings that gave the smallest gap.",
        "Parfait-ML: Tizpaz-Niari et al., 2022",
        search,
        effort=6,
    ),
    TrainingStrategy(
        "suspects",
        "Remove suspect labels",
        "Labels that seem to turn on the group are left out of training.",
        "Fairway: Chakraborty et al., 2020",
        without_suspects,
        effort=2,
    ),
    TrainingStrategy(
        "rebalance",
        "Rebalance the rows",
        "Made-up rows give the group and the others as many examples of each label.",
        "Fair-SMOTE: Chakraborty et al., 2021",
        rebalance,
        effort=2,
    ),
    TrainingStrategy(
        "combine",
        "Combine two models",
        "A model trained for accuracy is averaged with one trained on equal rates.",
        "MAAT: Chen et al., 2022",
        combine,
        effort=1,
    ),
    TrainingStrategy(
        "constraint",
        "Train under a constraint",
        "In training, the model is penalised for the gap.",
        "Agarwal et al., 2018, by fairlearn",
        constrain,
        effort=4,
    ),
    TrainingStrategy(
        "leaves",
        "Change leaves",
        "Some leaves of the trained model are overruled, chosen to change the fewest decisions. "
        "The cut-off stays, so more or fewer people may get a yes.",
        "FairRepair: Zhang et al., 2022",
        change_leaves,
        effort=2,
        suits=is_trees,
    ),
    TrainingStrategy(
        "dropout",
        "Retrain with selective dropout",
        "The network trains on, with dropout for the people who take a rare path through it.",
        "FairNeuron: Gao et al., 2022",
        selective_dropout,
        effort=2,
        suits=is_network,
    ),
    TrainingStrategy(
        "pairs",
        "Retrain on adversarial pairs",
        "The network trains on, with a twin for each person: of any group, slightly changed "
        "elsewhere, and with the same label.",
        "RULER: Tao et al., 2022",
        adversarial_pairs,
        effort=2,
        suits=is_network,
    ),
    TrainingStrategy(
        "mask",
        "Mask the attribute",
        "The model learns with the group, and decides with a guess of it.",
        "FairMask: Peng et al., 2023",
        mask,
        effort=1,
    ),
    TrainingStrategy(
        "untie",
        "Remove the proxies' dependence",
        "Each group's average is taken off the amounts, and the protected column is dropped.",
        "LTDD: Li et al., 2022",
        untie,
        effort=1,
    ),
)
