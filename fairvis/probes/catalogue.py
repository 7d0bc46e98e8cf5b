"""Every test of a model. A new one is a module with a `Probe`, and an entry here."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fairvis.core.errors import InputError
from fairvis.core.text import counted, joined, number, quoted
from fairvis.models.check import checked
from fairvis.probes.bench import Bench
from fairvis.probes.causal import CAUSAL
from fairvis.probes.compare import COMPARE
from fairvis.probes.doubts import by_person, constant_model, doubted
from fairvis.probes.flip import FLIP
from fairvis.probes.metamorphic import METAMORPHIC
from fairvis.probes.outcome import Outcome
from fairvis.probes.probe import Option, Probe
from fairvis.probes.robustness import ROBUSTNESS
from fairvis.probes.search.running import SEARCH
from fairvis.probes.simulatability import SIMULATABILITY
from fairvis.probes.stability import STABILITY
from fairvis.probes.t_way import T_WAY
from fairvis.probes.uniform import RANDOM
from fairvis.tables.spelling import did_you_mean

PROBES: dict[str, Probe] = {
    probe.name: probe
    for probe in (
        FLIP,
        CAUSAL,
        RANDOM,
        T_WAY,
        SEARCH,
        METAMORPHIC,
        COMPARE,
        ROBUSTNESS,
        SIMULATABILITY,
        STABILITY,
    )
}


def find_probe(name: str) -> Probe:
    if name not in PROBES:
        hint = did_you_mean(name, PROBES) or f" Choose {joined(PROBES, 'or')}."
        raise InputError(
            f"There is no test {quoted(name)}.{hint}", option="test", choices=[*PROBES]
        )
    return PROBES[name]


def every_option() -> dict[str, Option]:
    """The options of all the tests, by name."""
    return {option.name: option for probe in PROBES.values() for option in probe.options}


def settled(probe: Probe, given: Mapping[str, Any]) -> dict[str, Any]:
    """Each of the test's options, checked, and at its default where it was not given."""
    known = {option.name: option for option in probe.options}
    for name in (name for name, value in given.items() if value is not None and name not in known):
        raise InputError(
            f"The {probe.name} test has no option {name}. Leave it out, or choose another test.",
            option=name,
        )
    return {name: _checked(option, given.get(name)) for name, option in known.items()}


def run_probe(probe: Probe, bench: Bench, given: Mapping[str, Any]) -> Outcome:
    options = settled(probe, given)
    bench.population.need_joint("Testing a model")
    if bench.population.parts is not None:
        raise InputError(
            "These tests need each person's own group, and here it is estimated. Test the "
            "attributes that the model is given.",
            option="estimated",
        )
    if bench.population.roles.task is not None:
        raise InputError(
            "These tests are for yes-or-no decisions. Give a score with a cut-off instead.",
            option="task",
        )
    if probe.adapts and not bench.model.is_interactive:
        raise InputError(
            f"The {probe.name} test chooses each case from the last answers, which a mediator "
            "cannot give. Connect the model itself, or choose another test.",
            option="test",
        )
    if probe.needs_model:
        bench = replace(bench, connected=checked(bench.model, bench.population, bench.progress))
    outcome = by_person(probe.run(bench, **options), bench)
    if (model := bench.connected) is None or not outcome.asked_model:
        return doubted(outcome, bench.population.doubts)
    asked = (
        f"was sent {counted(model.sent, 'new row')}" if model.sent else "had answered every case"
    )
    sent = f"The model is {quoted(model.name)}. It {asked}."
    outcome = replace(outcome, notes=(*outcome.notes, *model.notes, sent))
    return doubted(outcome, (*constant_model(model), *model.doubts, *bench.population.doubts))


def _checked(option: Option, value: Any) -> Any:
    value = option.default if value is None else value
    if option.form == "lines":
        return (value,) if isinstance(value, str) else tuple(value or ())
    if value is None or option.form in ("column", "model"):
        return value
    if option.form == "choice":
        allowed, is_valid = joined(option.choices, "or"), value in option.choices
    else:
        most = math.inf if option.most is None else option.most
        upto = " up" if option.most is None else f" to {number(most)}"
        kind = {"whole": "a whole number", "share": "a share", "number": "a number"}[option.form]
        allowed = f"{kind} from {number(option.least)}{upto}"
        is_number = isinstance(value, int if option.form == "whole" else int | float)
        is_valid = is_number and math.isfinite(value) and option.least <= value <= most
    if not is_valid:
        raise InputError(f"{option.name} must be {allowed}; it is {value}.", option=option.name)
    return value
