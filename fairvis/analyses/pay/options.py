"""Which law a pay gap report follows, and the choices that the law leaves open."""

from dataclasses import dataclass

from fairvis.core.options import Option, declared, options_of

NAME = "pay"
EU, UK = "eu", "uk"


@dataclass(frozen=True, kw_only=True)
class PayChoices:
    law: str = declared(
        EU,
        "choice",
        "eu for Directive 2023/970, or uk for the regulations of 2017.",
        label="Which law?",
        choices=(EU, UK),
    )
    by: str | None = declared(
        None,
        "column",
        "The column of categories: workers who do the same work, or work of equal value.",
        label="Categories of workers",
        placeholder="(no column)",
    )
    no_variable_pay: bool = declared(
        False,
        "flag",
        "State that nobody got a bonus or other variable pay.",
        label="Nobody got variable pay",
    )
    variable_over: str = declared(
        "everyone",
        "choice",
        "EU: take the gaps in variable pay over everyone, or over recipients.",
        label="Gaps in variable pay count",
        choices=("everyone", "recipients"),
    )
    trigger_on: str = declared(
        "hourly",
        "choice",
        "EU: hold hourly pay to Article 10's 5%, or annual pay, or either.",
        label="The 5% is tested on",
        choices=("hourly", "annual", "either"),
    )
    quartiles_on: str = declared(
        "hourly",
        "choice",
        "EU: cut the four pay bands on hourly or on annual pay.",
        label="The pay bands are cut on",
        choices=("hourly", "annual"),
    )
    ties: str = declared(
        "split",
        "choice",
        "EU: split people on the same pay between two bands, or keep them together.",
        label="People on the same pay at a band's edge",
        choices=("split", "together"),
    )
    neither_sex: str = declared(
        "left-out",
        "choice",
        "People recorded as neither a woman nor a man: left-out, or in-bands.",
        label="People recorded as neither a woman nor a man",
        choices=("left-out", "in-bands"),
    )
    zero_pay: str | None = declared(
        None,
        "choice",
        "People with no pay: keep, or leave-out. Default: asked in the EU, leave-out in the UK.",
        label="People with a pay of zero",
        choices=("keep", "leave-out"),
    )
    hourly_bonus: str | None = declared(
        None,
        "choice",
        "UK: bonus pay in the hourly rate is included, pro-rata for a year's, or excluded. "
        "Default: included, but asked beside a month's or a week's pay.",
        label="Bonus pay in the hourly rate",
        choices=("included", "pro-rata", "excluded"),
    )
    reduced_pay: str | None = declared(
        None,
        "column",
        "UK: the column that marks people on reduced pay because of leave.",
        label="Who was on reduced pay because of leave?",
        placeholder="Nobody",
    )
    reduced_pay_is: tuple[str, ...] = declared(
        (),
        "lines",
        "UK: a value of that column that means reduced pay, if it is not a plain yes.",
        label="Which values mean reduced pay?",
        metavar="VALUE",
    )


BY_NAME = options_of(PayChoices)
OPTIONS = tuple(BY_NAME.values())
LAW, BY = BY_NAME["law"], BY_NAME["by"]

# How each answer reads, on a page and in the report.
WORDS = {
    "law": {EU: "EU pay transparency directive", UK: "UK gender pay gap regulations"},
    "variable_over": {
        "everyone": "Everyone, with nothing as zero",
        "recipients": "Only those who got some",
    },
    "trigger_on": {
        "hourly": "Hourly pay",
        "annual": "Annual pay",
        "either": "Both: either is enough",
    },
    "quartiles_on": {"hourly": "Hourly pay", "annual": "Annual pay"},
    "ties": {
        "split": "Split, with the same mix in each band",
        "together": "Kept together, so bands may be unequal",
    },
    "neither_sex": {
        "left-out": "Left out of every figure",
        "in-bands": "In the pay bands, and in no gap",
    },
    "zero_pay": {"keep": "Counted, at zero", "leave-out": "Left out"},
    "hourly_bonus": {
        "included": "Included, spread over the same hours",
        "pro-rata": "Included, spread over a year",
        "excluded": "Excluded: none was paid in the pay period",
    },
}
_OPEN = {
    EU: ("variable_over", "trigger_on", "quartiles_on", "ties", "neither_sex", "zero_pay"),
    UK: ("hourly_bonus", "neither_sex", "zero_pay"),
}


def open_choices(law: str) -> tuple[Option, ...]:
    """The choices that this law leaves to the employer."""
    return tuple(BY_NAME[name] for name in _OPEN[law])
