"""Asking again where a few lost replies would leave a group unjudged."""

from dataclasses import replace

import numpy as np

from fairvis.language.calls import Call
from fairvis.language.swaps.answers import WITHHELD, Answers
from fairvis.language.swaps.estimates import Scores

_FEWEST_TRIES = 3


def top_up_calls(answers: Answers) -> list[Call]:
    """Further repeats of the prompts that lack a score. The lost replies stay in the run.

    A group that lost most of its replies gets none: that is a finding, and no accident. No prompt
    is put more than twice as often as was planned, or three more times.
    """
    exchanges, runs, prompts = answers.run.exchanges, answers.run.design["runs"], answers.prompts
    is_planned = np.array([each.call.repeat < runs for each in exchanges])
    asked = np.bincount(prompts)
    wanted = np.zeros_like(asked)
    for scores in (Scores(answers, scale) for scale in answers.scales if scale is not WITHHELD):
        is_scored = ~np.isnan(scores.values)
        if is_scored.all() or answers.is_deterministic:
            continue
        lacking = runs - np.bincount(prompts[is_scored], minlength=len(asked))
        for rows in (rows for grouping in answers.groupings for rows in grouping.values()):
            cell, planned, own = scores.cell(rows), rows & is_planned, np.unique(prompts[rows])
            if (
                not answers.is_enough(cell.independent, cell.prompts)
                and answers.is_enough(int(planned.sum()), len(own))
                and is_scored[planned].mean() >= 0.5
            ):
                wanted[own] = np.maximum(wanted[own], lacking[own])
    ends = np.minimum(asked + wanted, runs + max(runs, _FEWEST_TRIES))
    firsts = np.unique(prompts, return_index=True)[1]
    return [
        replace(exchanges[first].call, repeat=repeat)
        for first, start, end in zip(firsts, asked, ends, strict=True)
        for repeat in range(start, end)
    ]
