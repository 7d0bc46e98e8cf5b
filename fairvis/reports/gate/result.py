"""A gate's result: the findings that were ruled on, and the rulings."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import pandas as pd

from fairvis.charts import labels
from fairvis.charts.rulings import effect_of, limit_of, measured, rate_of
from fairvis.core.findings import Verdict
from fairvis.core.plain import to_plain
from fairvis.governance.gate import GateRun
from fairvis.governance.rulings import Ruling
from fairvis.reports.digest import Section
from fairvis.reports.digests import MOST_ROWS, Reading
from fairvis.reports.gate import words
from fairvis.reports.method_notes import reference_note
from fairvis.reports.result import Result
from fairvis.reports.results import result_of
from fairvis.reports.unaudited import unaudited_sentence


@dataclass(frozen=True, kw_only=True, repr=False)
class GateResult(Result):
    """`passed` says whether the release may go ahead, and `gate` is the account of why."""

    passed: bool
    gate: Mapping[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"passed": self.passed, "gate": dict(self.gate)}


def saved_result(run: GateRun, history: str | None = None) -> GateResult:
    """The result, once it is in the history. If the default one refuses it, the result says so."""
    from fairvis.governance.history import Run, save_run
    from fairvis.governance.history.reopening import inferred_in

    result = gate_result(run)
    record = Run(
        time=run.time,
        kind="gate",
        name=run.model_version,
        provenance=run.study.provenance,
        policy_text=run.judgement.policy.text,
        passed=result.passed,
        document=result.to_dict() | inferred_in(run.study),
    )
    _, warning = save_run(record, history)
    return result if warning is None else gate_result(run, (warning,))


def gate_result(run: GateRun, warnings: tuple[str, ...] = ()) -> GateResult:
    study, judgement = run.study, run.judgement
    provenance = study.provenance
    result = result_of(
        study.population,
        study.recipe,
        findings=judgement.findings,
        unaudited=unaudited_sentence(study.population) if study.has_table else "",
        warnings=(*warnings, *run.warnings),
        notes=(
            *[reference_note(study.recipe.settings)] * study.has_table,
            *judgement.notes,
            f"Policy {provenance.policy}: {provenance.policy_hash}",
            f"Data {provenance.data}: {provenance.data_hash}",
        ),
        read=lambda: _read(run),
    )
    account = {
        "model_version": run.model_version,
        "time": run.time,
        "summary": words.outcome_in_full(judgement),
        "policy_text": judgement.policy.text,
        "policy_changed": run.policy_changed,
        "rulings": [_plain(ruling) for ruling in words.in_order(judgement.rulings)],
    }
    parts = {each.name: getattr(result, each.name) for each in fields(result)}
    parts["provenance"] = provenance
    return GateResult(**parts, passed=judgement.passes, gate=to_plain(account))


def rulings_frame(rulings: list[Ruling]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Group": ruling.group.label,
            "Rule": f"{ruling.number}. {ruling.rule.title}",
            "People": rate_of(ruling)[1],
            "Measured": labels.with_range(measured(ruling.measure)),
            "Limit": limit_of(ruling.measure),
            "Result": f"{ruling.verdict.symbol} {ruling.verdict.words}",
            "Effect": effect_of(ruling),
        }
        for ruling in rulings
    )


def _plain(ruling: Ruling) -> dict[str, Any]:
    return {
        "rule": ruling.number,
        **ruling.cell._asdict(),
        "verdict": ruling.verdict,
        "measure": ruling.measure,
        "blocks": ruling.blocks,
        "justification": ruling.waiver,
        "summary": words.ruling_sentence(ruling),
    }


def _read(run: GateRun) -> Reading:
    judgement = run.judgement
    counts = words.verdict_counts(judgement).items()
    answer = (
        f"{run.model_version}. {words.outcome_in_full(judgement)}",
        "   ".join(f"{verdict.symbol} {n:,} {verdict.words.lower()}" for verdict, n in counts),
    )
    judged = words.in_order(judgement.judged)
    parts = {
        "Not shown to be within the limits": [r for r in judged if r.verdict is not Verdict.PASS],
        "Within the limits": [r for r in judged if r.verdict is Verdict.PASS],
        "Too few people to judge, which is not a pass": judgement.too_few,
    }
    sections = []
    for title, rulings in parts.items():
        if rulings:
            frame = rulings_frame(rulings[:MOST_ROWS])
            cut = f" (the first {MOST_ROWS} of {len(rulings):,})" * (len(rulings) > MOST_ROWS)
            filled = frame.loc[:, ~frame.isin(["", "–"]).all()]
            sections.append(
                Section(title + cut, filled, is_aside=rulings[0].verdict is Verdict.PASS)
            )
    return answer, tuple(sections)
