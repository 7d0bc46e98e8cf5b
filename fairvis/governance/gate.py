"""The gate: whether one version of a model may be released under a policy."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from fairvis.core.errors import InputError
from fairvis.core.findings import Verdict
from fairvis.core.text import quoted
from fairvis.data.reading.source import Upload
from fairvis.governance import signatures
from fairvis.governance.accounts import changed_policy_note
from fairvis.governance.judging import Judgement, Ruling, judge
from fairvis.governance.signatures import Waiver, load_waivers, objection_to, signed_as
from fairvis.governance.validation import omissions
from fairvis.metrics.metric import Metric, metric_title
from fairvis.study.study import Release, Study

_OUTGROWN = "it was signed while the result was open, and the group now fails"


@dataclass(frozen=True, kw_only=True)
class Review:
    """A study held to its policy, with its release's justifications applied.

    `refusals` say why justifications were not accepted, and `policy_changed` is a warning.
    """

    judgement: Judgement
    refusals: tuple[str, ...] = ()
    policy_changed: str | None = None


@dataclass(frozen=True, kw_only=True)
class GateRun(Review):
    """The review of one version of a model, at one time."""

    study: Study
    release: Release
    time: datetime

    @property
    def model_version(self) -> str:
        return self.release.model_version

    @property
    def warnings(self) -> tuple[str, ...]:
        """Those about the policy and its rules. The data has its own."""
        changed = (self.policy_changed,) if self.policy_changed else ()
        policy = self.judgement.policy
        return (*changed, *self.refusals, *self.judgement.warnings, *omissions(policy))


@dataclass(frozen=True)
class Standing:
    """What became of a justification. With no `objection`, it may still have nothing to release."""

    waiver: Waiver
    releases: bool
    objection: str | None


def standings(run: GateRun) -> list[Standing]:
    """Every justification that the gate was given and could read, each once."""
    used = [ruling.waiver for ruling in run.judgement.rulings if ruling.waiver]
    blocked = {ruling.cell for ruling in run.judgement.blocking}
    waivers, _ = _read(run.release.justifications)

    def standing(waiver: Waiver) -> Standing:
        if waiver in used:
            return Standing(waiver, True, None)
        why = objection_to(waiver, run.judgement.policy, run.model_version)
        return Standing(waiver, False, why or (_OUTGROWN if waiver.cell in blocked else None))

    return [*map(standing, waivers)]


def has_lapsed(run: GateRun) -> bool:
    """Whether a justification that released something has expired since the run."""
    today = signatures.today()
    return any(each.waiver and each.waiver.expires < today for each in run.judgement.rulings)


def check_model_version(model_version: str) -> None:
    if not re.fullmatch(r"[^@\s]+@[^@\s]+", model_version) or not model_version.isprintable():
        raise InputError(
            f"Write the model's version as NAME@VERSION, with no spaces, such as screening@2.1; "
            f"it is {quoted(model_version)}.",
            option="model_version",
        )


def model_version_of(system: str, period: str) -> str:
    """NAME@VERSION for a system's period, with hyphens for what a version may not hold."""

    def word(text: str) -> str:
        shown = "".join(each if each.isprintable() else " " for each in text)
        return "-".join(shown.replace("@", " ").split())

    return f"{word(system)}@{word(period) or 1}" if word(system) else ""


def run_gate(
    study: Study,
    model_version: str,
    justifications: Iterable[Upload] = (),
    policy_changed: str | None = None,
) -> GateRun:
    check_model_version(model_version)
    release = Release(model_version, tuple(justifications))
    judgement, refusals = _judged(study, release)
    return GateRun(
        study=study,
        judgement=judgement,
        release=release,
        time=datetime.now(UTC).replace(microsecond=0),
        refusals=refusals,
        policy_changed=policy_changed,
    )


def review_study(study: Study, history: str | None = None) -> Review | None:
    """What the gate would find, for a report. None without a policy. The history is only read."""
    if study.policy is None:
        return None
    judgement, refusals = judge_study(study)
    changed = changed_policy_note(study, history)
    return Review(judgement=judgement, refusals=refusals, policy_changed=changed)


def judge_study(study: Study) -> tuple[Judgement, tuple[str, ...]]:
    """What the gate would find for the study's release, and why any justification is refused."""
    return _judged(study, study.release)


def _judged(study: Study, release: Release | None) -> tuple[Judgement, tuple[str, ...]]:
    assert study.policy is not None
    judgement = judge(study.population, study.policy, model=study.model, results=study.results)
    if release is None:
        return judgement, ()
    waivers, refusals = _read(release.justifications)
    objections = [objection_to(each, study.policy, release.model_version) for each in waivers]
    refused = zip(waivers, objections, strict=True)
    refusals += [_refusal(each, why, judgement.worded) for each, why in refused if why]
    valid = [each for each, why in zip(waivers, objections, strict=True) if why is None]
    rulings = tuple(_released(ruling, valid) for ruling in judgement.rulings)
    refusals += _outgrown(valid, rulings, judgement.worded)
    return replace(judgement, rulings=rulings), tuple(refusals)


def _read(files: Iterable[Upload]) -> tuple[list[Waiver], list[str]]:
    """The justifications in these files, each once, and a refusal for each file that holds none."""
    waivers: dict[tuple[bytes, str], Waiver] = {}
    refusals: list[str] = []
    for file in files:
        try:
            waivers |= {(each.message, each.signature): each for each in load_waivers(file)}
        except InputError as error:
            refusals.append(f"A justification was refused: {error}")
    return [*waivers.values()], refusals


def _released(ruling: Ruling, waivers: Sequence[Waiver]) -> Ruling:
    if not ruling.would_block:
        return ruling
    verdict = signed_as(ruling.verdict, ruling.measure is not None)
    fitting = (
        waiver
        for waiver in waivers
        if waiver.cell == ruling.cell and waiver.verdict in (verdict, Verdict.FAIL)
    )
    return replace(ruling, waiver=max(fitting, key=lambda waiver: waiver.expires, default=None))


def _outgrown(
    waivers: Sequence[Waiver], rulings: Sequence[Ruling], worded: Metric | None
) -> Iterator[str]:
    """A refusal for each valid justification whose cell still blocks."""
    blocked = {ruling.cell for ruling in rulings if ruling.blocks}
    for waiver in waivers:
        if waiver.cell in blocked:
            yield _refusal(waiver, _OUTGROWN, worded)


def _refusal(waiver: Waiver, why: str, worded: Metric | None) -> str:
    title = worded.title if worded and worded.name == waiver.metric else metric_title(waiver.metric)
    cell = f"{quoted(waiver.cell.slice.label)} ({title.lower()})"
    return f"The justification for {cell} was refused: {why}."
