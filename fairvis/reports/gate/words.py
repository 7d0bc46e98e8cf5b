"""A judgement in plain words. The terminal, the page and every file say the same."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from fairvis.charts import labels
from fairvis.charts.rulings import against, limit_of, measured, rate_of
from fairvis.core.findings import Verdict
from fairvis.core.roles import Roles
from fairvis.core.slices import Slice
from fairvis.core.text import counted, joined, listed, number, quoted
from fairvis.governance.judging import Judgement
from fairvis.governance.kinds import KINDS
from fairvis.governance.policy import GROUP, SEARCH, Policy, PolicyRule
from fairvis.governance.rulings import Ruling
from fairvis.reports.headline import qualifiers
from fairvis.tables.tasks import TASKS

_ORDER = (Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.PASS, Verdict.INSUFFICIENT_DATA)
_ONE = {"is": "is", "has": "has", "its": "its"}
_MANY = {"is": "are", "has": "have", "its": "their"}
_TOO_EARLY = "for {} it is too early to tell"


def outcome_in_full(judgement: Judgement) -> str:
    """The gate's headline, for where the audit's is not beside it."""
    return f"{outcome_sentence(judgement)} {outcome_qualifiers(judgement)}".strip()


def outcome_qualifiers(judgement: Judgement) -> str:
    """What the outcome would mislead without."""
    return " ".join(qualifiers(judgement.findings, judgement.cleared))


def outcome_sentence(judgement: Judgement) -> str:
    """Whether the policy is met, and the groups that a bare "met" would hide."""
    lacks_model = any(KINDS[rule.check].must_run for rule in judgement.untested.values())
    if not judgement.has_judged and not judgement.blocking and not lacks_model:
        is_of_groups = all(rule.check in (GROUP, SEARCH) for rule in judgement.policy.rules)
        if any(ruling.finding.doubts for ruling in judgement.too_few):
            return "The policy is not met: nothing could be judged."
        if not judgement.too_few and not is_of_groups:
            return "The policy is not met: nothing could be judged, because no check could run."
        return (
            "The policy is not met: nothing could be judged, because no two groups have the "
            f"{judgement.policy.min_cell:,} people needed."
        )
    if not judgement.passes:
        return f"The policy is not met: {joined(_obstacles(judgement))}."
    released = [ruling for ruling in judgement.rulings if ruling.waiver]
    open_ = [r for r in judgement.judged if r.verdict is Verdict.INCONCLUSIVE and not r.waiver]
    few = [ruling for ruling in judgement.too_few if not ruling.waiver]
    absent = len(judgement.absences)
    caveats = [
        *_said(released, "{} {is} released only by a signed justification"),
        *_undecided(open_),
        *_said(few, "{} {is} too small to judge", "{} {has} too few people to judge"),
        f"{counted(absent, 'group')} had many or all decisions left out" * bool(absent),
        *(f"rule {number} could judge nothing" for number in judgement.idle_rules),
    ]
    if not any(caveats):
        if not any(ruling.finding.slice for ruling in judgement.judged):
            return "The policy is met: no rule is broken."
        return "The policy is met: every group is within its limits."
    return f"The policy is met, though {joined(filter(None, caveats))}."


def in_order(rulings: Iterable[Ruling]) -> list[Ruling]:
    """What blocks comes first, then the worst verdicts, the simplest groups first."""
    return sorted(
        rulings,
        key=lambda r: (
            not r.blocks,
            _ORDER.index(r.verdict),
            len(r.group),
            r.number,
            r.measure.margin if r.measure else 0,
        ),
    )


def verdict_counts(judgement: Judgement) -> dict[Verdict, int]:
    """How many groups got each verdict. Under several rules, a group has its least comforting."""
    return _counts(judgement.rulings)


def rule_counts(judgement: Judgement, number: int) -> dict[Verdict, int]:
    return _counts(ruling for ruling in judgement.rulings if ruling.number == number)


def scope_of(rule: PolicyRule, policy: Policy) -> str:
    if scope := KINDS[rule.check].scope:
        return scope
    depth = policy.depth_of(rule)
    if rule.check == SEARCH:
        where = "any usable column" if rule.with_features else "the protected attributes"
        return f"a search of up to {counted(depth, 'condition')} on {where}"
    crossed = "each pair" if depth == 2 else f"up to {depth} together"
    return "each attribute alone" if depth == 1 else f"each attribute, and {crossed}"


def roles_sentence(roles: Roles) -> str:
    """What a policy's roles come to."""
    if (task := TASKS.get(roles.task or "")) is not None:
        truth = f" What really happened is in {quoted(roles.label)}." if roles.has_truth else ""
        return f"People are grouped by {listed(roles.protected)}. {task.direction(roles)}{truth}"
    yes = f"{quoted(roles.decision)} is {listed(roles.positive, 'or')}"
    if roles.threshold is not None:
        yes = f"{quoted(roles.decision)} is at least {number(roles.threshold)}"
    elif not roles.positive:
        yes = f"{quoted(roles.decision)} says yes"
    truth = f" What really happened is in {quoted(roles.label)}." if roles.label else ""
    return (
        f"People are grouped by {listed(roles.protected)}. It is "
        f"{'bad' if roles.adverse else 'good'} for a person when {yes}.{truth}"
    )


def chance_words(chance: float) -> str:
    """A simulated chance, with no more precision than it has.

    >>> chance_words(0.437), chance_words(0.0), chance_words(1.0)
    ('pass about 44 times in 100', 'almost never pass', 'almost always pass')
    """
    if 0.01 < chance < 0.99:
        return f"pass about {counted(round(chance * 100), 'time')} in 100"
    return "almost never pass" if chance < 0.5 else "almost always pass"


def ruling_sentence(ruling: Ruling) -> str:
    """One ruling, to be read by itself."""
    measure = ruling.measure
    who = f"{ruling.rule.title}, {ruling.group.label} ({rate_of(ruling)[1]})"
    why = "".join(f" {each.reason}" for each in ruling.finding.doubts if ruling.is_withheld)
    if measure is None:
        return f"{who}: {ruling.verdict.words.lower()}.{why}"
    if ruling.is_small_but_beyond:
        why = " But the gap is confirmed, and seems to be beyond the limit."
    return (
        f"{who} {against(ruling)}".strip() + ": "
        f"{labels.with_range(measured(measure))}, where the limit is {limit_of(measure)}. "
        f"{ruling.verdict.words}.{why}"
    )


def _obstacles(judgement: Judgement) -> list[str]:
    failing = [ruling for ruling in judgement.blocking if ruling.verdict is Verdict.FAIL]
    failed = set(map(_subject, failing))
    others = [ruling for ruling in judgement.blocking if _subject(ruling) not in failed]
    small = [ruling for ruling in others if ruling.is_small_but_beyond]
    told = set(map(_subject, small))
    names = listed(dict.fromkeys(ruling.group.label for ruling in small), most=3)
    return [
        *_said(failing, "{} {is} outside {its} limits", "{} {is} broken"),
        *(
            f"{clause} ({names})"
            for clause in _said(small, "{} {is} small but surely treated worse")
        ),
        *_undecided([ruling for ruling in others if _subject(ruling) not in told]),
        *(
            f"{_rule_name(number, rule)} could judge nothing"
            for number, rule in judgement.untested.items()
        ),
    ]


def _undecided(rulings: Sequence[Ruling]) -> Iterator[str]:
    withheld = [ruling for ruling in rulings if ruling.is_withheld]
    told = set(map(_subject, withheld))
    yield from _said(withheld, "no verdict can be given for {}")
    yield from _said((ruling for ruling in rulings if _subject(ruling) not in told), _TOO_EARLY)


def _counts(rulings: Iterable[Ruling]) -> dict[Verdict, int]:
    least_comforting = (Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.INSUFFICIENT_DATA, Verdict.PASS)
    ordered = sorted(rulings, key=lambda r: least_comforting.index(r.verdict), reverse=True)
    counts = Counter({ruling.group: ruling.verdict for ruling in ordered}.values())
    return {verdict: counts[verdict] for verdict in Verdict}


def _subject(ruling: Ruling) -> Slice | str:
    """The group, or the rule if its finding is about none: a proxy, or a rate among everyone."""
    return ruling.group if ruling.finding.slice else _rule_name(ruling.number, ruling.rule)


def _rule_name(number: int, rule: PolicyRule) -> str:
    return f"rule {number} ({rule.title.lower()})"


def _said(rulings: Iterable[Ruling], of_groups: str, of_rules: str = "") -> Iterator[str]:
    """A clause for the rules that these rulings concern as a whole, and one for their groups."""
    subjects = dict.fromkeys(map(_subject, rulings))
    if rules := [each for each in subjects if isinstance(each, str)]:
        yield (of_rules or of_groups).format(joined(rules), **(_MANY if rules[1:] else _ONE))
    if groups := len(subjects) - len(rules):
        yield of_groups.format(counted(groups, "group"), **(_MANY if groups > 1 else _ONE))
