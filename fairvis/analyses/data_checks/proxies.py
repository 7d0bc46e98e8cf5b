"""The check for proxies: a finding for each protected attribute."""

from dataclasses import replace

from fairvis.analyses.data_checks.check import CheckAnswer, CheckContext
from fairvis.core.findings import Estimate, Finding, Verdict
from fairvis.core.progress import part_of
from fairvis.core.slices import EVERYONE
from fairvis.core.text import column_words, listed, quoted
from fairvis.models.fitted.proxies import (
    ProxyDetails,
    fewest_tested,
    find_proxies,
    gives_away,
    held_out_half,
)
from fairvis.models.fitted.sample import sample_for, sample_notes, untested_doubts

PROXY, AUC = "proxy", "auc"
_STRONG = 0.7

ProxyFinding = Finding[ProxyDetails]


def check_proxies(context: CheckContext) -> CheckAnswer:
    population, names = context.population, context.population.roles.protected
    findings = []
    for at, name in enumerate(names):
        progress = part_of(context.progress, at / len(names), (at + 1) / len(names))
        findings.append(_finding(replace(context, progress=progress), name))
    notes = list(sample_notes(population, context.settings.min_cell))
    tested = [finding.details.attribute for finding in findings if not finding.too_few]
    quiet = f"No proxy was found for {listed(map(column_words, tested), 'or')}."
    return CheckAnswer(tuple(findings), quiet, tuple(notes))


def _finding(context: CheckContext, name: str) -> ProxyFinding:
    """With more than two groups, the AUC is that of the group easiest to tell from the rest.

    An average over groups would hide a small one that the data gives away completely.
    """
    details, sample = find_proxies(context, name), sample_for(context.population, name)
    if details.group is None:
        return Finding(
            check=PROXY,
            slice=EVERYONE,
            metric=AUC,
            n=details.sample,
            verdict=Verdict.INSUFFICIENT_DATA,
            summary=f"Too few people are in the groups of {quoted(name)} to look for proxies.",
            details=details,
        )
    # Any group might truly be the easiest, and all the columns say no less than one of them.
    high = max(*(each.high or 1 for each in details.groups.values()), details.clues[0].auc.low or 0)
    auc = replace(details.groups[details.group], high=high)
    return Finding(
        check=PROXY,
        slice=EVERYONE,
        metric=AUC,
        n=int(held_out_half(sample).sum()),
        value=auc.value,
        low=auc.low,
        high=auc.high,
        confirmed=gives_away(auc) or bool(details.features),
        summary=_sentence(auc, details),
        details=details,
    ).doubted(untested_doubts(sample.attribute, fewest_tested(context)))


def _sentence(auc: Estimate, details: ProxyDetails) -> str:
    name = quoted(column_words(details.attribute))
    figures = f"AUC {auc.value:.2f}, from {auc.low:.2f} to {auc.high:.2f}; 0.50 is guessing"
    if not details.features and not gives_away(auc):
        return f"No proxy was found for {name} ({figures})."
    first = details.clues[0]
    jointly = " together" if len(first.columns) > 1 else ""
    by = f"The strongest proxy is {listed(map(column_words, first.columns))}{jointly}."
    if not gives_away(auc):
        return (
            f"All together, the other columns do not clearly give away {name} ({figures}), but "
            f"some of them say a little. {by}"
        )
    verb = "give away" if (auc.value or 0) >= _STRONG else "hint at"
    return (
        f"The other columns {verb} {name}: shown one person from {quoted(details.group)} and "
        f"one who is not, they pick the right one {(auc.value or 0) * 100:.0f} times in 100 "
        f"({figures}). {by if details.features else 'No one column or pair stands out.'}"
    )
