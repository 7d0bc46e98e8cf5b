"""Strategies that change what the model reads."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from fairvis.checks.columns import encoding_of, needed_columns, values_of
from fairvis.checks.dependence import without_dependence
from fairvis.checks.items import CannotRunError
from fairvis.core.text import listed, quoted
from fairvis.remedies.bench import Bench, Trained
from fairvis.remedies.learner import built_in
from fairvis.tables.sampling import SEED

_MOST_PROXIES = 3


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
    """Only amounts: a category with its group's shares taken off would name the group outright."""
    split, inputs = bench.split, bench.learner.inputs.copy()
    amounts = [n for n in bench.proxies if split.population.attribute(n).numbers is not None]
    if not (amounts := [n for n in amounts if pd.api.types.is_numeric_dtype(inputs[n])]):
        raise CannotRunError("It needs a proxy that is an amount, and none was found.")
    training, shifts = split.part(split.train, bench.current), {}
    groups = training.attribute(bench.attribute).values
    for name in amounts:
        untied = without_dependence(training, name, bench.attribute)[name]
        before = pd.Series(training.attribute(name).numbers)
        moved = (untied - before).groupby(bench.slots[split.train]).mean()
        shift = moved.reindex(range(len(groups) + 1)).fillna(0).to_numpy()
        inputs[name] = inputs[name] + shift[bench.slots]
        shifts[name] = dict(zip(groups, shift[1:].tolist(), strict=True))
    yield Trained(
        f"Remove the dependence of {listed(amounts, most=3)}",
        bench.train(replace(bench.learner, inputs=inputs)),
        {"added_for_each_group": shifts},
        adjusts_by_group=True,
    )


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
