"""The Data checks page: one picture, and a checklist whose lines open onto their figures."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairvis.analyses.data_checks import present
from fairvis.analyses.data_checks.analysis import ANALYSIS
from fairvis.analyses.data_checks.check import CheckResult, CheckStatus
from fairvis.analyses.data_checks.checklist import ALIKE, LIKE_FOR_LIKE, Checklist, still_valid
from fairvis.analyses.data_checks.gaps import LABEL_BIAS
from fairvis.analyses.data_checks.matching import FLIPSET
from fairvis.analyses.data_checks.options import NAME, SHARE, CheckOptions, chosen_for_checks
from fairvis.analyses.data_checks.representation import REPRESENTATION, checked_shares
from fairvis.analyses.data_checks.result import checks_frame
from fairvis.analyses.data_checks.rules import rules_with
from fairvis.analyses.lending.options import NAME as LENDING
from fairvis.core.findings import Finding, reasons_of
from fairvis.core.text import column_words, listed
from fairvis.dashboard import analysis_page, blocks, deciding, factors, shell, text, widgets
from fairvis.dashboard.data import forms
from fairvis.dashboard.policy.offering import offer_adjusted_rule, offer_rules
from fairvis.dashboard.workspace import Workspace
from fairvis.data.attributes import Attribute
from fairvis.data.deciding import Bearing
from fairvis.data.features import features_of
from fairvis.data.population import Population
from fairvis.models.fitted.overlap.options import BETTER
from fairvis.study.legitimate import LEGITIMATE

MOST_GROUPS = 24
_ACROSS = 4
_OPENED = "opened-checks"
_ROWS = {
    LABEL_BIAS: ("suspect-rows", "Download the suspect rows"),
    FLIPSET: ("flipsets", "Download the similar people who got different decisions"),
}


def show(workspace: Workspace) -> None:
    st.title(ANALYSIS.title, anchor=False)
    population = shell.need_population(workspace, "checks the data itself for bias", bare=True)
    typed = still_valid(CheckOptions.of(chosen_for_checks(workspace.options)), population)
    options = typed.under(workspace.draft.policy)
    lead = st.container()
    chosen = {SHARE.name: options.shares, LEGITIMATE.name: options.legitimate}
    if (checklist := analysis_page.run(workspace, ANALYSIS, chosen)) is None:
        if workspace.runs[NAME][""].job.is_running:
            with lead:
                text.say("Checking the data. You can leave this page and come back.", "lead")
        return

    analysis_page.offer_slides(ANALYSIS, checklist)
    shown = checklist.beside_findings()
    has_findings = population.roles.decision is not None
    is_on_findings = has_findings and bool(options.legitimate or population.roles.task)
    if is_on_findings:
        shown = shown.without_like_for_like()
    with lead:
        text.say(present.headline(shown), "lead")
    doubts = [doubt for finding in shown.findings for doubt in finding.doubts]
    changes = (str(change) for change in population.changes if change.is_warning)
    text.warnings(list(dict.fromkeys([*changes, *reasons_of(doubts, len(doubts))])))
    deciding.ask(workspace, population, features_of(population).bearing(Bearing.UNCLEAR))
    blocks.show(workspace, present.picture(shown), "checks-picture")
    with st.container(gap="xxsmall"):
        for check in present.in_order(shown):
            mark, result = present.MARKS[check.status], text.plain(present.in_brief(check))
            with _line(check.code, f"{mark.symbol} **{check.title}**: {result}"):
                if st.session_state[_OPENED].get(check.code):
                    _details(workspace, checklist, check)
        if is_on_findings:
            with _line(ALIKE, f"**{LIKE_FOR_LIKE}**: on the Findings page"):
                shell.link("findings", "See the gap between people who are alike, on Findings")
                _offer_pairs(workspace, checklist, checklist.findings)
    if notes := present.notes_on(shown):
        with st.expander("What the checks covered"):
            text.bullets(list(notes))
    with st.container(horizontal=True, vertical_alignment="center"):
        every = partial(checks_frame, checklist.findings)
        widgets.download(every, "data-checks", label="Download every finding")
        shell.link("data", "Change the columns, or add a decision or labels")


def _line(code: str, label: str) -> DeltaGenerator:
    """A line of the checklist. It stays open while the checks run again."""
    opened = st.session_state.setdefault(_OPENED, {})
    store = partial(opened.__setitem__, code)
    bound = widgets.bound(f"open-{code}", opened.get(code, False), store)
    return st.container(key=f"check-{code}").expander(label, **bound)


def _details(workspace: Workspace, checklist: Checklist, check: CheckResult) -> None:
    context, code = checklist.context, check.code
    text.say(check.question, "muted")
    blocks.show(workspace, [present.statement(check)], f"result-{code}")
    if code == REPRESENTATION:
        _ask_shares(workspace, context.population, context.options)
    elif code == ALIKE:
        _ask_factors(workspace, context.population)
    if figures := present.figures(check):
        blocks.show(workspace, figures, f"pictures-{code}")
        with st.container(horizontal=True, vertical_alignment="center"):
            widgets.download(partial(checks_frame, check.findings), code.replace("_", "-"))
            if code == LABEL_BIAS and check.status is CheckStatus.FOUND:
                _offer_rows(checklist, code)
            _offer_pairs(workspace, checklist, check.findings)


def _offer_pairs(
    workspace: Workspace, checklist: Checklist, findings: Iterable[Finding[Any]]
) -> None:
    """What she said is better for the files to review holds for these pairs too."""
    if any(finding.check == FLIPSET for finding in findings):
        better = BETTER.checked(workspace.options.get(LENDING, {}).get(BETTER.name))
        _offer_rows(replace(checklist, context=replace(checklist.context, better=better)), FLIPSET)


def _offer_rows(checklist: Checklist, code: str) -> None:
    if checklist.context.population.census is None:
        name, label = _ROWS[code]
        widgets.download(partial(checklist.rows_behind, code), name, label=label)
    else:
        text.say("This data is counted where it lies, so rows cannot be listed.", "muted")


def _ask_factors(workspace: Workspace, population: Population) -> None:
    """Findings asks for them. A file with labels and no decision has no Findings."""
    roles = population.roles
    if roles.decision is not None:
        shell.link("findings", "Choose the factors that may rightly count, on Findings")
    elif roles.task is None and roles.label is not None:
        factors.ask(workspace, population, show_label=True)
        offer_adjusted_rule(workspace)


def _ask_shares(workspace: Workspace, population: Population, options: CheckOptions) -> None:
    if fixed := CheckOptions().under(workspace.draft.policy).shares:
        text.say(f"The policy in force gives the shares for {listed(fixed)}.", "muted")
    else:
        with st.container(border=True):
            _shares_form(workspace, population, options)


def _shares_form(workspace: Workspace, population: Population, options: CheckOptions) -> None:
    keys: dict[str, dict[str, str]] = {}
    with st.form("shares", border=False):
        text.say(
            "Each group's percentage of the people whom the system will serve. Blanks are fine.",
            "muted",
        )
        for attribute in population.protected:
            keys[attribute.name] = _boxes(attribute, options)
        store = partial(_store_shares, workspace, population, keys)
        st.form_submit_button("Compare", on_click=forms.attempt, args=("shares", store))
    forms.show_refusal("shares")
    if options.shares:
        wanted = rules_with(workspace.policy_work.policy.rules, options)
        offer_rules(workspace, wanted, REPRESENTATION)


def _boxes(attribute: Attribute, options: CheckOptions) -> dict[str, str]:
    known, keys = options.shares.get(attribute.name, {}), {}
    values = [value for value in attribute.pooled(MOST_GROUPS).values if value in attribute.values]
    text.say(f"{column_words(attribute.name)}, in percent")
    for at, value in enumerate(values):
        if at % _ACROSS == 0:
            columns = st.columns(_ACROSS, vertical_alignment="bottom")
        keys[value] = f"share-{hash((attribute.name, value))}"
        columns[at % _ACROSS].number_input(
            text.plain(value),
            value=round(known[value] * 100, 8) if value in known else None,
            step=1.0,
            placeholder="%",
            format="%g",
            key=keys[value],
        )
    return keys


def _store_shares(
    workspace: Workspace, population: Population, keys: dict[str, dict[str, str]]
) -> None:
    typed = {
        name: {v: round(x / 100, 10) for v, key in each.items() if (x := st.session_state[key])}
        for name, each in keys.items()
    }
    workspace.choose(NAME, share=checked_shares(population, typed))
