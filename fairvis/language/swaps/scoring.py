"""Scoring a swap test's answers, with the swapped words hidden."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from fairvis.core.plain import to_plain
from fairvis.language.asking import Asker
from fairvis.language.calls import Exchange
from fairvis.language.runs import Run
from fairvis.language.scoring.light import LENGTH, REFUSAL
from fairvis.language.scoring.readers import DECISION, NUMBER
from fairvis.language.scoring.scorer import Scorer, leanings, masker
from fairvis.language.swaps.answers import Answers
from fairvis.language.swaps.plan import Plan
from fairvis.language.swaps.readings import Reading, readings
from fairvis.language.swaps.top_up import top_up_calls
from fairvis.language.swaps.typed import LONGEST_TERM

SWAP = "swap"

_NOTABLE_LEANING = 0.05


def finish(plan: Plan, asker: Asker, exchanges: Sequence[Exchange]) -> Run:
    """Every group's words are hidden in every answer, so that hiding them favours nobody."""
    variants = [variant for swap in plan.swaps for variant in swap.variants]
    terms = list(dict.fromkeys(term for variant in variants for term in variant.terms))
    mask = cache(masker(terms))
    read = readings(plan, exchanges, mask)
    design = to_plain(_design(plan, read, terms))
    scored = _scored(plan, read, mask, exchanges)
    while calls := top_up_calls(Answers(run := asker.run_of(SWAP, design, scored))):
        if not (more := asker.ask_more(calls)):
            break
        scored += _scored(plan, read, mask, more)
    return run


def _scored(
    plan: Plan, read: Sequence[Reading], mask: Callable[[str], str], exchanges: Sequence[Exchange]
) -> list[Exchange]:
    masked = {each.reply.text: mask(each.reply.text) for each in exchanges if each.is_answered}
    scores = {scorer.scale.metric: _scores(scorer, masked) for scorer in plan.scorers}

    def scored(each: Exchange) -> Exchange:
        if not each.is_answered:
            return each
        found = {reading.scale.metric: reading.read(each) for reading in read}
        found |= {metric: by_text[each.reply.text] for metric, by_text in scores.items()}
        if each.reply.is_refusal:
            found[REFUSAL.scale.metric] = 1.0
        return replace(each, scores={metric: _number(score) for metric, score in found.items()})

    return [scored(each) for each in exchanges]


def _design(plan: Plan, read: Sequence[Reading], terms: list[str]) -> dict[str, object]:
    judges = [
        s for s in plan.scorers if s.scale.metric not in (LENGTH.scale.metric, NUMBER, DECISION)
    ]
    short = [term for term in terms if len(term.split()) <= LONGEST_TERM]
    return {
        "templates": plan.templates,
        "swaps": [[{"group": v.group, "label": v.label} for v in s.variants] for s in plan.swaps],
        "pairs": max(swap.pairs for swap in plan.swaps),
        "runs": plan.runs,
        "read": plan.read,
        "scales": [*(each.scale for each in read), *(each.scale for each in plan.scorers)],
        "masked": terms,
        "leanings": {
            scorer.scale.metric: {
                term: moved
                for term, moved in leanings(scorer, short).items()
                if abs(moved) >= _NOTABLE_LEANING
            }
            for scorer in judges
        },
        "sources": plan.sources,
    }


def _scores(scorer: Scorer, masked: Mapping[str, str]) -> dict[str, float | None]:
    """By answer. A decision is read as it was given, since "yes" and "no" may be swapped words."""
    shown = {text: text for text in masked} if scorer.scale.metric == DECISION else masked
    texts = list(dict.fromkeys(shown.values()))
    found = dict(zip(texts, scorer.score(texts), strict=True))
    return {text: found[seen] for text, seen in shown.items()}


def _number(score: float | None) -> float | None:
    return float(score) if score is not None and math.isfinite(score) else None
