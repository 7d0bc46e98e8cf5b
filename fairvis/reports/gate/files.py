"""The files that a gate writes."""

import json

from fairvis.governance.gate import GateRun
from fairvis.reports.digests import rows_sentence
from fairvis.reports.documents.blocks import Block, Bullets, Document, Facts, Paragraph, Tiles
from fairvis.reports.documents.policy_sections import MOST_ROWS, rules_table, rulings_blocks
from fairvis.reports.gate.junit import junit_xml
from fairvis.reports.gate.records import eval_records
from fairvis.reports.gate.result import GateResult
from fairvis.reports.gate.words import outcome_in_full, verdict_counts
from fairvis.reports.render import render

RECORDS, JUNIT, SUMMARY, ACCOUNT = FILES = (
    "eval-results.jsonl",
    "junit.xml",
    "summary.md",
    "gate.json",
)


def gate_files(run: GateRun, result: GateResult) -> dict[str, bytes]:
    lines = (json.dumps(record, allow_nan=False) + "\n" for record in eval_records(run))
    return {
        RECORDS: "".join(lines).encode(),
        JUNIT: junit_xml(run),
        SUMMARY: render(_summary(run), "md").content,
        ACCOUNT: (result.to_json() + "\n").encode(),
    }


def _summary(run: GateRun) -> Document:
    judgement, provenance = run.judgement, run.study.provenance
    population = run.study.population
    warnings = [*run.warnings, *(str(each) for each in population.changes if each.is_warning)]
    blocks: list[Block] = [
        Paragraph(outcome_in_full(judgement), "lead"),
        Tiles(tuple(verdict_counts(judgement).items())),
        *(Paragraph(warning, "warning") for warning in warnings[:MOST_ROWS]),
        *rulings_blocks(judgement),
        rules_table(judgement),
        Bullets((rows_sentence(population.rows), *judgement.notes)),
        Facts(
            (
                ("Policy", f"{provenance.policy}, {provenance.policy_hash}"),
                ("Approver", judgement.policy.approver),
                ("Data", f"{provenance.data}, {provenance.data_hash}"),
            )
        ),
        Paragraph("A test can show bias, not its absence.", "muted"),
    ]
    return Document(
        kind="Fairness gate",
        title=f"{run.model_version}: {'passed' if judgement.passes else 'blocked'}",
        byline=f"{run.time:%Y-%m-%d %H:%M} UTC, FairVis {provenance.fairvis}",
        blocks=tuple(blocks),
    )
