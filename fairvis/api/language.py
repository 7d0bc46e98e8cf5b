"""The swap test of a language model, and reopening a saved run of any test."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from fairvis.api.asking import Place, concluded, run_test
from fairvis.language.files import load_run
from fairvis.language.scoring.hub import hub_scorer
from fairvis.language.scoring.scorer import Scorer
from fairvis.language.swaps.plan import RUNS, plan_swaps
from fairvis.language.swaps.scoring import finish
from fairvis.language.swaps.typed import Values, read_pairs
from fairvis.reports.language import LanguageResult
from fairvis.tables.reading import Source


def swap(
    *,
    template: str | Sequence[str] = (),
    swap: Mapping[str, Values] | None = None,
    vary: str | Sequence[str] = (),
    pairs: Source | None = None,
    scenario: str | None = None,
    runs: int = RUNS,
    read: str | None = None,
    adverse: bool = False,
    scorers: Sequence[Scorer | str] = (),
    **access: Any,
) -> LanguageResult:
    """Put the same prompts about different people, and compare the answers.

    `swap` gives each slot its values, as {"name": ["Emily", "Lakisha"]}, or its groups' values, as
    {"name": {"A": [...], "B": [...]}}. The other keywords are the command's flags, and `key`.
    `model` may be a function from a prompt to its answer. A scorer may be written as for
    --scorer.
    """
    varied = [vary] if isinstance(vary, str) else list(vary)
    plan = plan_swaps(
        template,
        swap,
        vary=varied if pairs is None else [*varied, read_pairs(pairs)],
        scenario=scenario,
        runs=runs,
        read=read,
        adverse=adverse,
        scorers=[hub_scorer(each) if isinstance(each, str) else each for each in scorers],
    )
    return run_test(plan.calls, partial(finish, plan), access)


def load(run: Place) -> LanguageResult:
    """The result of a saved run. No model is called."""
    return concluded(load_run(run))
