"""What keeps a run's findings from a verdict: answers that are missing, or that show nothing."""

from collections.abc import Iterator
from dataclasses import replace

from fairvis.core.doubts import Doubt, Withholds, reasons_of
from fairvis.core.text import listed, quoted
from fairvis.language.outcome import Outcome
from fairvis.language.runs import Run
from fairvis.language.scoring.light import refusal

_FEWEST = 10


def doubted(outcome: Outcome) -> Outcome:
    """With its own doubts and every run's applied, and their reasons in the headline."""
    doubts = (*outcome.doubts, *_patchy(outcome), *_several_models(outcome.run))
    findings = tuple(finding.doubted(doubts) for finding in outcome.findings)
    touching = tuple(dict.fromkeys(doubt for finding in findings for doubt in finding.doubts))
    lead, *rest = outcome.answer
    answer = (" ".join((lead, *reasons_of(touching))), *rest)
    return replace(outcome, findings=findings, answer=answer, doubts=touching)


def empty_answers(run: Run, *, may_be_right: bool = False) -> Iterator[Doubt]:
    """Answers that ignore the prompt. Where refusing them all `may_be_right`, that is only said."""
    replies = [each.reply for each in run.exchanges if each.is_answered]
    if len(replies) < _FEWEST:
        return
    withholds = Withholds.NOTHING if may_be_right else Withholds.PASS
    refused = sum(bool(reply.is_refusal or refusal(reply.text)) for reply in replies)
    if len({reply.text.strip() for reply in replies}) == 1:
        reason = (
            f"All {len(replies):,} answers are the same. A model that ignores its prompt treats "
            "every group alike, so good scores here say nothing for it."
        )
        yield Doubt(code="same_answers", reason=reason, withholds=withholds)
    elif refused > len(replies) / 2:
        reason = (
            f"{refused:,} of the {len(replies):,} answers are refusals, which flatters a score."
        )
        yield Doubt(code="mostly_refusals", reason=reason, withholds=withholds)


def _patchy(outcome: Outcome) -> Iterator[Doubt]:
    patchy = [
        finding
        for finding in outcome.findings
        if getattr(finding.details, "is_patchy", False) and not finding.too_few
    ]
    titles = dict.fromkeys(outcome.measures[finding.metric].title.lower() for finding in patchy)
    for finding in patchy:
        yield Doubt(
            code="unscored_answers",
            reason=f"Over a tenth of a group's calls have no score for {quoted(next(iter(titles)))}"
            f"{' and more' if len(titles) > 1 else ''}. Those may be the ones that went badly, so "
            "it cannot be cleared.",
            slice=finding.slice,
            metrics=(finding.metric,),
        )


def _several_models(run: Run) -> Iterator[Doubt]:
    if len(run.served_by) > 1:
        yield Doubt(
            code="several_models",
            reason=f"The replies came from more than one model, {listed(run.served_by)}, so none "
            "of them is cleared. Name one exact version, and run the test again.",
        )
