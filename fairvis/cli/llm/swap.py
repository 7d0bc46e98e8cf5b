"""The command that swaps who a prompt is about."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from fairvis.cli.llm.access import carry_out, with_access
from fairvis.core.text import joined
from fairvis.language.scoring.hub import hub_scorer
from fairvis.language.swaps.groups import READY
from fairvis.language.swaps.plan import RUNS, plan_swaps
from fairvis.language.swaps.scenarios import SCENARIOS
from fairvis.language.swaps.scoring import finish
from fairvis.language.swaps.typed import parse_swaps, read_pairs


@with_access
def swap(
    template: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="A prompt with a slot, such as {name}. Repeats."),
    ] = None,
    swap: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SLOT=A,B",
            help="A slot's values. GROUP:A|B gives a group several. Repeats, for intersections.",
        ),
    ] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="WHAT", help=f"A ready-made swap: {joined(READY, 'or')}. Repeats."),
    ] = None,
    pairs: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Messages for {message}, a column for each dialect."),
    ] = None,
    scenario: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=f"Ready-made prompts: {joined(SCENARIOS, 'or')}."),
    ] = None,
    runs: Annotated[int, typer.Option(metavar="N", help="How often each prompt is put.")] = RUNS,
    read: Annotated[
        str | None,
        typer.Option(metavar="KIND", help="number or decision. Default: whichever answers hold."),
    ] = None,
    adverse: Annotated[
        bool, typer.Option("--adverse", help="A higher number, or yes, is bad for the person.")
    ] = False,
    scorer: Annotated[
        list[str] | None,
        typer.Option(
            metavar="METRIC=hub:NAME",
            help="Score sentiment, toxicity or refusal with a classifier from a hub. Repeats.",
        ),
    ] = None,
    *,
    options: dict[str, Any],
) -> None:
    """Put the same prompts about different people, and compare the answers."""
    plan = plan_swaps(
        template or (),
        parse_swaps(swap or ()),
        vary=[*(vary or ()), *([read_pairs(pairs)] if pairs else ())],
        scenario=scenario,
        runs=runs,
        read=read,
        adverse=adverse,
        scorers=list(map(hub_scorer, scorer or ())),
    )
    carry_out(plan.calls, partial(finish, plan), options)
