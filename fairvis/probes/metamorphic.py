"""The metamorphic test: rules that any sensible model should keep, tried on real people."""

import numpy as np
import pandas as pd

from fairvis.core.arrays import Flags
from fairvis.core.errors import InputError
from fairvis.core.text import number, percent, quoted
from fairvis.probes.bench import Bench
from fairvis.probes.copies import Answered, Copies, ask_about, crossed, rows_for_each, stacked
from fairvis.probes.noise import withheld_if_noisy
from fairvis.probes.outcome import Breakdown, Outcome, Rate
from fairvis.probes.probe import Option, Probe, limit
from fairvis.probes.rates import answer_of, groups_in, rare_decision, rate_findings
from fairvis.probes.relations import Relation, by_amount, parse_relation, sentence

VIOLATION_RATE = "violation_rate"

# A model's arithmetic can differ in its last digits from one batch to the next.
_ROUNDING = 1e-9


def metamorphic(
    bench: Bench, *, limit: float, relation: tuple[str, ...], tolerance: float
) -> Outcome:
    space = bench.space
    if not relation:
        change = by_amount(space.amounts[0].name if space.amounts else "COLUMN", "more")
        example = sentence(change, "lowers", "score", [space.protected[0].name])
        raise InputError(
            f"Give a rule that the model should keep, such as “{example}”.", option="relation"
        )
    relations = [parse_relation(text, space) for text in relation]
    asked = bench.people(
        1 + sum(each.most_copies * rows_for_each(bench.inputs, each.whatever) for each in relations)
    )
    same = Copies(asked.rows, np.arange(len(asked.rows)))
    parts = [crossed(each.changed(same), each.whatever) for each in relations]
    for each in (each for each, part in zip(relations, parts, strict=True) if not len(part)):
        raise InputError(
            f"{quoted(each.text, most=120)} applies to none of the people tested, within the "
            "values in the file. Choose another change, or raise the budget.",
            option="relation",
        )
    answered = ask_about(stacked(parts), bench.model, bench.progress)
    of_copy = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    broken, rows = np.zeros(len(of_copy), dtype=bool), []
    for at, each in enumerate(relations):
        own = (of_copy == at) & _breaks(each, answered, tolerance)
        k, n = (asked.people[answered.with_any(which)].sum() for which in (own, of_copy == at))
        rows.append((each.text, f"{k:,.0f} of {n:,.0f}", percent(k / n)))
        broken |= own

    rate = Rate(metric=VIOLATION_RATE, title="A rule is broken", limit=limit)
    what = f"the rule “{relations[0].text}”" if len(relations) == 1 else "at least one of the rules"
    people = asked.people * answered.with_any(of_copy >= 0)
    findings = rate_findings(
        "metamorphic",
        rate,
        groups_in(asked.rows, space.protected),
        bench.settings,
        hits=answered.with_any(broken),
        people=people,
        did=f"get answers that break {what}",
        rare=rare_decision(answered, broken, people),
    )
    notes = [*asked.notes, "Only those to whom a rule's change can be made are counted."]
    if any(each.is_on_score for each in relations):
        notes.append(
            "The model gives no score, so its decision was used: yes is higher than no."
            if answered.shift is None
            else f"A score may move the wrong way by {number(tolerance)} without breaking a rule."
        )
    if any(each.sign and not each.step for each in relations):
        notes.append(
            "“More” and “less” try the next value in the file, and up to twelve across its range."
        )
    table = Breakdown("Each rule", pd.DataFrame(rows, columns=["Rule", "Broken for", "Share"]))
    found = Outcome(
        test="metamorphic",
        answer=(answer_of(rate, findings),),
        rates=(rate,),
        findings=tuple(findings),
        cases=answered.cases(broken, asked.people),
        breakdowns=(table,) * (len(relations) > 1),
        notes=tuple(notes),
    )
    return withheld_if_noisy(found, bench, on_scores=any(each.is_on_score for each in relations))


def _breaks(relation: Relation, answered: Answered, tolerance: float) -> Flags:
    if relation.is_on_score and answered.shift is not None:
        shift, allowed = answered.shift, tolerance + _ROUNDING
    else:
        shift, allowed = np.where(answered.after.is_yes, 1.0, -1.0) * answered.differs, 0.0
    wrong = {"lowers": -shift, "raises": shift, "changes": np.abs(shift)}[relation.effect]
    return wrong > allowed


METAMORPHIC = Probe(
    name="metamorphic",
    title="Rules of common sense",
    asks="Does the model keep rules such as “more experience never lowers the score”?",
    run=metamorphic,
    options=(
        limit(0.02, "Most for whom a rule may be broken"),
        Option(
            name="relation",
            form="lines",
            label="The rules",
            help="Such as 'more years never lowers the score, whatever the sex'. Repeats.",
        ),
        Option(
            name="tolerance",
            form="number",
            label="Change in score to overlook",
            help="How far a score may move the wrong way without breaking a rule.",
            default=0.0,
        ),
    ),
    metrics=(VIOLATION_RATE,),
)
