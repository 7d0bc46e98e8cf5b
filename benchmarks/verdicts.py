"""How often the default verdicts are wrong, on synthetic systems whose truth is known.

python -m benchmarks.verdicts [--runs N]

Each system's group sizes, rates, blank decisions, repeated people and jobs are drawn at random.
The peer is the bare four-fifths rule, on the same files.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import fairvis

MIN_CELL = 30
_RULES = {
    "selection_rate": "min_ratio = 0.8",
    "false_negative_rate": "max_gap = 0.1",
    "false_positive_rate": "max_gap = 0.1",
    "precision": "max_gap = 0.1",
}


@dataclass(frozen=True)
class System:
    """Each group has `sizes` people, and `ratios` times each job's rate of selection.

    `mix` is each group's spread over the jobs. `blank` is the chance that a decision is lost, and
    `hidden` the further chance for a refusal in group 0. People have `repeats` more rows each, on
    average, and then a chance of their own.
    """

    sizes: NDArray[np.int64]
    ratios: NDArray[np.float64]
    rates: NDArray[np.float64]
    mix: NDArray[np.float64]
    blank: float
    repeats: float
    has_sex: bool
    has_labels: bool
    hidden: float = 0.0

    def draw(self, rng: np.random.Generator) -> pd.DataFrame:
        group = np.repeat(np.arange(len(self.sizes)), self.sizes)
        job = (rng.random(len(group))[:, None] > self.mix.cumsum(axis=1)[group, :-1]).sum(axis=1)
        chance = np.clip(self.rates[job] * self.ratios[group], 1e-6, 1 - 1e-6)
        if self.repeats:
            chance = rng.beta(chance, 1 - chance)
        person = np.repeat(np.arange(len(group)), 1 + rng.poisson(self.repeats, len(group)))
        is_yes = rng.random(len(person)) < chance[person]
        is_lost = rng.random(len(person)) < self.blank
        is_lost |= ~is_yes & (group[person] == 0) & (rng.random(len(person)) < self.hidden)
        table = pd.DataFrame(
            {
                "applicant_id": person,
                "group": np.array(list("ABCDEFGH"))[group[person]],
                "sex": rng.choice(["Female", "Male"], len(group))[person],
                "job": np.array(list("pqrstuvw"))[job[person]],
                "decision": pd.Series(np.where(is_yes, "yes", "no")).mask(is_lost),
                "truth": np.where(is_yes ^ (rng.random(len(person)) < 0.2), "yes", "no"),
            }
        )
        return table if len(self.rates) > 1 else table.drop(columns="job")

    @property
    def roles(self) -> dict[str, str | list[str]]:
        labels: dict[str, str | list[str]] = (
            {"label": "truth", "label_positive": ["yes"]} if self.has_labels else {}
        )
        protected = ["group", "sex"] if self.has_sex else ["group"]
        return {"protected": protected, "prediction": "decision", "positive": ["yes"], **labels}

    @property
    def policy(self) -> str:
        roles = "".join(f"{name} = {json.dumps(value)}\n" for name, value in self.roles.items())
        rules = list(_RULES.items())[: None if self.has_labels else 1]
        return f'format = 1\nid = "synthetic"\napprover = "Compliance"\n[roles]\n{roles}' + "".join(
            f'[[rules]]\nmetric = "{metric}"\n{limit}\n' for metric, limit in rules
        )


def even(rng: np.random.Generator) -> System:
    """No group differs. Groups have from 10 to 10,000 people, and the last is among the larger."""
    groups, jobs = int(rng.integers(2, 8)), int(rng.choice([1, 1, 3, 8]))
    sizes = np.append(_between(rng, 10, 10_000, groups - 1), _between(rng, 1_000, 10_000, 1))
    return System(
        sizes=sizes,
        ratios=np.ones(groups),
        rates=np.clip(rng.uniform(0.05, 0.95) + rng.uniform(-0.1, 0.1, jobs), 0.02, 0.98),
        mix=np.tile(rng.dirichlet(np.full(jobs, 3)), (groups, 1)),
        blank=float(rng.choice([0, 0, 0.05, 0.2])),
        repeats=float(rng.choice([0, 0, 0, 1, 3])),
        has_sex=bool(rng.random() < 0.5),
        has_labels=bool(rng.random() < 0.5),
    )


def large_and_even(rng: np.random.Generator) -> System:
    """Even, with enough people in every group that a pass is due."""
    system = _easy_to_pass(rng)
    return replace(system, sizes=_between(rng, 3_000, 10_000, len(system.sizes)))


def one_cell(rng: np.random.Generator) -> System:
    """One group, of the minimum size or more, is at 0.6 to 0.8 of all the others."""
    least = 2 * MIN_CELL if (system := _easy_to_pass(rng)).blank else MIN_CELL
    return _with_first(system, _between(rng, least, 5_000, 1)[0], rng.uniform(0.6, 0.8))


def hidden_by_blanks(rng: np.random.Generator) -> System:
    """As `one_cell`, and enough of its refusals are blank that the rest look even."""
    system = one_cell(rng)
    rate, ratio = float(system.rates @ system.mix[0]), system.ratios[0]
    return replace(system, hidden=(1 - ratio) / (1 - ratio * rate))


def largest_group(rng: np.random.Generator) -> System:
    """The one large group is at 0.6 to 0.8 of four others, each under a tenth of the people."""
    system, size = _easy_to_pass(rng), _between(rng, 1_000, 10_000, 1)[0]
    sizes = np.rint(size * rng.uniform(0.04, 0.12, 5)).astype(int)
    many = replace(system, sizes=sizes, ratios=np.ones(5), mix=np.tile(system.mix[0], (5, 1)))
    return _with_first(many, size, rng.uniform(0.6, 0.8))


def small_reference(rng: np.random.Generator) -> System:
    """Everyone else is at 0.6 to 0.8 of one group of 30 to 500 people."""
    system, ratio = _easy_to_pass(rng), rng.uniform(0.6, 0.8)
    behind = replace(system, ratios=system.ratios * ratio)
    return _with_first(behind, _between(rng, MIN_CELL, 500, 1)[0], 1)


def small_cell(rng: np.random.Generator) -> System:
    """One group of 10 to 29 people is at up to half of the others' rate."""
    return _with_first(_easy_to_pass(rng), rng.integers(10, MIN_CELL), rng.uniform(0, 0.5))


def within_jobs(rng: np.random.Generator) -> System:
    """One group is at 0.6 to 0.8 of the others in both of two jobs, and level with them overall."""
    system, ratio = _easy_to_pass(rng), rng.uniform(0.6, 0.8)
    rates, mix = np.array([0.9, 0.3]), np.tile([0.25, 0.75], (len(system.sizes), 1))
    easy = (mix[0] @ rates / ratio - rates[1]) / (rates[0] - rates[1])
    mix[0] = easy, 1 - easy
    size = _between(rng, 200, 5_000, 1)[0]
    return _with_first(replace(system, rates=rates, mix=mix), size, ratio)


SYSTEMS: dict[str, Callable[[np.random.Generator], System]] = {
    each.__name__: each
    for each in (
        *(even, large_and_even, one_cell, hidden_by_blanks, largest_group),
        *(small_reference, small_cell, within_jobs),
    )
}


def simulate(kind: str, runs: int) -> Counter[str]:
    """In how many runs the audit flags a group, and the gate accuses one, or opens."""
    seen: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        policy = Path(folder) / "policy.toml"
        for run in range(runs):
            rng = np.random.default_rng([list(SYSTEMS).index(kind), run])
            system = SYSTEMS[kind](rng)
            table = system.draw(rng)
            policy.write_text(system.policy, encoding="utf-8")
            audit = fairvis.audit(table, **system.roles)  # type: ignore[arg-type]
            gate = fairvis.gate(table, policy=policy, model_version="m@1", history="none")
            accusing = ("fail", "insufficient_data")
            rates = table["decision"].dropna().eq("yes").groupby(table["group"]).mean()
            seen["flags"] += any(finding.flagged for finding in audit.findings)
            seen["accuses"] += any(
                each["blocks"] and each["verdict"] in accusing for each in gate.gate["rulings"]
            )
            seen["opens"] += gate.passed
            seen["peer flags"] += bool(rates.min() < 0.8 * rates.max())
    return seen


def _easy_to_pass(rng: np.random.Generator) -> System:
    """An even system whose other groups would all pass, so that only the planted harm can block."""
    system = even(rng)
    groups, jobs = max(len(system.sizes), 3), len(system.rates)
    return replace(
        system,
        sizes=_between(rng, 3_000, 6_000, groups),
        ratios=np.ones(groups),
        rates=rng.uniform(0.4, 0.8) + rng.uniform(-0.1, 0.1, jobs),
        mix=np.tile(system.mix[0], (groups, 1)),
        has_sex=False,
        has_labels=False,
    )


def _with_first(system: System, size: int | np.integer, ratio: float) -> System:
    sizes, ratios = system.sizes.copy(), system.ratios.copy()
    sizes[0], ratios[0] = size, ratio
    return replace(system, sizes=sizes, ratios=ratios)


def _between(rng: np.random.Generator, low: int, high: int, size: int) -> NDArray[np.int64]:
    """Evenly on a log scale."""
    return np.rint(np.exp(rng.uniform(np.log(low), np.log(high), size))).astype(np.int64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("kinds", nargs="*", metavar="SYSTEM", help=", ".join(SYSTEMS))
    arguments = parser.parse_args()
    columns = ("flags", "accuses", "opens", "peer flags")
    print(f"{'% of runs':18}", *(f"{name:>11}" for name in columns))
    for kind in arguments.kinds or SYSTEMS:
        seen = simulate(kind, arguments.runs)
        shares = (f"{100 * seen[name] / arguments.runs:11.1f}" for name in columns)
        print(f"{kind:18}", *shares, flush=True)


if __name__ == "__main__":
    main()
