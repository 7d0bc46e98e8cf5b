"""The kinds of report. A new one is an entry here, and a module that defines its `LAYOUT`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING

from fairvis.core.blocks import Document
from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.core.text import joined, quoted
from fairvis.data.spelling import did_you_mean
from fairvis.documents.particulars import OwnWords, Particulars, Words

# The command's --help lists the kinds, so what needs pandas is imported where it is used.
if TYPE_CHECKING:
    from fairvis.documents.preparation import Layout
    from fairvis.study.result import Result
    from fairvis.study.study import Study


@dataclass(frozen=True, kw_only=True)
class ReportKind:
    """`why_not_public` is empty for a kind that has a public version."""

    name: str
    title: str
    about: str
    why_not_public: str = ""
    is_for_publication: bool = False
    names_system: bool = True

    def is_published(self, particulars: Particulars) -> bool:
        """Whether it is for outsiders, and so must hold nothing internal."""
        return self.is_for_publication or (particulars.public and not self.why_not_public)

    @property
    def module(self) -> str:
        return self.name.replace("-", "_")


AUDIT = ReportKind(
    name="audit",
    title="Audit report",
    about="Which groups are treated worse, how sure that is, and why. Two pages to sign, and an "
    "appendix.",
)
LL144 = ReportKind(
    name="ll144",
    title="New York City bias audit",
    about="The summary that Local Law 144 asks for: rates and impact ratios by sex and race, for "
    "decisions, scores or tiers.",
    why_not_public="the law's summary is itself made to be published, with every category's count",
    is_for_publication=True,
)
ADVERSE_IMPACT = ReportKind(
    name="adverse-impact",
    title="Adverse-impact analysis",
    about="For US employment counsel: the four-fifths rule and significance tests, by job or site "
    "and stage by stage.",
    why_not_public="its tests and shortfalls would give away any count that was hidden",
)
MODEL_CARD = ReportKind(
    name="model-card",
    title="Model card",
    about="What the system is for, how it performs for each group, its limits, and a card for the "
    "data behind it. With no decision, the data card alone.",
    why_not_public="its many metrics would give away any count that was hidden",
    is_for_publication=True,
)
PAY_GAP = ReportKind(
    name="pay-gap",
    title="Pay gap report",
    about="The gap between women's and men's pay as EU or UK law defines it, with a statement to "
    "sign.",
    names_system=False,
)
FAIR_LENDING = ReportKind(
    name="fair-lending",
    title="Fair-lending pack",
    about="For an examiner: a page of summary, then underwriting, pricing and geography, and a "
    "place to sign.",
    why_not_public="it is made for an examiner, and its tests would give away any hidden count",
    names_system=False,
)
KINDS = {
    kind.name: kind for kind in (AUDIT, LL144, ADVERSE_IMPACT, MODEL_CARD, PAY_GAP, FAIR_LENDING)
}


def own_kind(roles: Roles) -> ReportKind | None:
    """The report that the job has of its own, if it has one."""
    from fairvis.data.use_cases import LENDING

    if roles.pay:
        return PAY_GAP
    return FAIR_LENDING if roles.use_case == LENDING.name else None


def kinds_for(use_case: str) -> tuple[ReportKind, ...]:
    """The reports that suit the job with this name."""
    own = {
        "hiring": (AUDIT, ADVERSE_IMPACT, LL144),
        "lending": (FAIR_LENDING, AUDIT),
        "pay": (PAY_GAP, AUDIT),
    }
    return own.get(use_case, (AUDIT, MODEL_CARD))


def report_name(kind: ReportKind, particulars: Particulars) -> str:
    """A public version is a report of its own."""
    return f"{kind.name}-public" if particulars.public and not kind.why_not_public else kind.name


def particulars_for(kind: ReportKind, particulars: Particulars, own_words: OwnWords) -> Particulars:
    """The choices that all reports share, with the words that were typed for this one."""
    if (name := report_name(kind, particulars)) == AUDIT.name:
        return particulars
    said = particulars.saying(own_words.get(name, Words()))
    return replace(said, public=name != kind.name)


def find_kind(name: str) -> ReportKind:
    if name not in KINDS:
        raise InputError(
            f"There is no report {quoted(name)}.{did_you_mean(name, list(KINDS))} "
            f"Choose {joined(KINDS, 'or')}.",
            option="kind",
            choices=list(KINDS),
        )
    return KINDS[name]


def check_public(kind: ReportKind, particulars: Particulars) -> None:
    if particulars.public and kind.why_not_public:
        raise InputError(
            f"The {kind.name} report has no version with small counts hidden: "
            f"{kind.why_not_public}. The {AUDIT.name} report has one.",
            option="public",
        )


def layout_of(kind: ReportKind, study: Study, particulars: Particulars) -> Layout:
    """The form that this kind of report takes for this study."""
    check_public(kind, particulars)
    module = kind.module
    if particulars.public:
        module = "public" if kind is AUDIT else f"{module}_public"
    if not study.has_table:
        if kind is not AUDIT or particulars.public:
            raise InputError(
                f"Of a language run alone there is only the {AUDIT.name} report, in full. For "
                "another, give a table of decisions, with the run beside it.",
                option="kind",
            )
        module = "without_table"
    elif kind is MODEL_CARD and study.recipe.roles.task is None and study.bare() is not study:
        module = "data_card"
    layout: Layout = import_module(f"{__package__}.{module}").LAYOUT
    return layout


def build_report(
    kind: ReportKind, study: Study, particulars: Particulars, caution: str | None = None
) -> tuple[Document, Result]:
    """Prepare a report and lay it out, for a caller that shows no progress and keeps nothing."""
    from fairvis.documents.preparation import prepare

    prepared = prepare(layout_of(kind, study, particulars), study, particulars, caution)
    return prepared.document(particulars), prepared.result
