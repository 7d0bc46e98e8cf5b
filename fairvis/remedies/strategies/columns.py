"""Strategies that change what the model reads."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from fairvis.checks.columns import encoding_of, needed_columns, values_of
from fairvis.checks.dependence import without_dependence
from fairvis.checks.items import CannotRunError
from fairvis.core.arrays import Ints
from fairvis.core.text import listed, quoted
from fairvis.remedies.bench import Bench, Trained
from fairvis.remedies.learner import built_in
from fairvis.tables.sampling import SEED

_MOST_PROXIES = 3
_LTDD_ALPHA = 0.05


def drop(bench: Bench) -> Iterator[Trained]:
    """The strongest proxies, alone and then together. A protected attribute goes every time."""
    read = [n for n in bench.split.population.roles.protected if n in bench.learner.columns]
    proxies = bench.proxies[:_MOST_PROXIES]
    sets = [*([name] for name in proxies), *(proxies[:n] for n in range(2, len(proxies) + 1))]
    if not read and not proxies:
        raise CannotRunError(f"No proxy for {quoted(bench.attribute)} was found.")
    for each in [[], *sets] if read else sets:
        if len(dropped := (*read, *each)) < len(bench.learner.columns):
            scores = bench.train(bench.learner.without(dropped, bench.split))
            yield Trained(f"Drop {listed(dropped)}", scores, {"dropped": dropped}, dropped)


def untie(bench: Bench) -> Iterator[Trained]:
    """LTDD (Li et al., 2022): amounts lose the part that goes with the group, whose column goes.

    Only amounts: a category with its group's shares taken off would name the group outright.
    """
    split, protected = bench.split, bench.split.population.roles.protected
    dropped = tuple(n for n in bench.group if n in protected and n in bench.learner.columns)
    learner = bench.learner.without(dropped, split)
    inputs, slots = learner.inputs.copy(), bench.slots[split.train]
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
    training, shifts = split.part(split.train, bench.current), {}
    groups = training.attribute(bench.attribute).values
    for name in amounts:
        untied = without_dependence(training, name, bench.attribute)[name]
        before = pd.Series(training.attribute(name).numbers)
        moved = (untied - before).groupby(slots).mean()
        shift = moved.reindex(range(len(groups) + 1)).fillna(0).to_numpy()
        inputs[name] = inputs[name] + shift[bench.slots]
        shifts[name] = dict(zip(groups, shift[1:].tolist(), strict=True))
    title = f"Remove the dependence of {listed(amounts, most=3)}"
    yield Trained(
        f"{title}, and drop {listed(dropped)}" if dropped else title,
        bench.train(replace(learner, inputs=inputs)),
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


def mask(bench: Bench) -> Iterator[Trained]:
    """The model learns with the attribute, and decides with a guess of it from other columns."""
    from sklearn.tree import DecisionTreeClassifier

    split, name, learner = bench.split, bench.attribute, bench.learner
    if name not in split.population.roles.protected:
        raise CannotRunError("It masks a protected column, and a slice is none.")
    if name not in learner.columns and learner.is_own:
        raise CannotRunError(f"Your model does not read {quoted(name)}, so it has none to mask.")
    learner = learner if name in learner.columns else built_in(split, also=[name])
    columns = needed_columns(split.population)
    values = values_of(columns, split.row)
    clues = encoding_of(columns, values[split.train]).ordinal(values)
    tree = DecisionTreeClassifier(min_samples_leaf=20, class_weight="balanced", random_state=SEED)
    guess = tree.fit(clues[split.train], bench.slots[split.train]).predict(clues)
    slots, first = np.unique(bench.slots[split.train], return_index=True)
    example = split.train[first][np.searchsorted(slots, guess)]
    masked = learner.inputs.copy()
    masked[name] = learner.inputs[name].iloc[example].reset_index(drop=True)
    bench.tick()
    model = learner.fit(learner.inputs.iloc[split.train], split.truth[split.train])
    yield Trained(
        f"Mask {quoted(name)} with a guess",
        learner.scores(model, masked),
        {"masked": name, "guessed_by": "a decision tree with balanced groups and leaves of 20"},
        dropped=(name,),
        guesses_group=True,
    )
