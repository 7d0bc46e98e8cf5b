"""The Pay page: the gap as the law measures it, what closing it costs, and the way to a report."""

from functools import partial

import streamlit as st

from fairvis.analyses.pay.analysis import ANALYSIS
from fairvis.core.errors import InputError
from fairvis.dashboard import analysis_page, blocks, shell, text, use_case_pages, widgets
from fairvis.dashboard.pay import budget
from fairvis.dashboard.reports import pay_form
from fairvis.dashboard.workspace import Workspace
from fairvis.data.payroll import payroll_of
from fairvis.study.result import findings_frame

_REPORT = "pay-gap"


def show(workspace: Workspace) -> None:
    st.title("Pay", anchor=False)
    purpose = "gives the pay gap that the law asks for, and what closing it costs"
    if workspace.draft.source is not None and not workspace.recipe.roles.pay:
        text.say("This page needs a payroll: a row for each employee, with sex and pay.", "lead")
        text.say(f"Say that the file is about pay, and choose its columns. Then it {purpose}.")
        shell.link("data", "Choose the columns of pay")
        return
    population = shell.need_population(workspace, purpose)
    payroll = payroll_of(population)
    answer = st.container(gap="xsmall")
    picture, questions = st.columns([5, 2], gap="medium")
    with questions:
        pay_form.ask_law(workspace)
        pay_form.ask_choices(workspace)
    options = pay_form.chosen(workspace)
    with answer:
        try:
            found = analysis_page.run(workspace, ANALYSIS, options)
        except InputError as refusal:
            text.problem(refusal)
            return
        if found is None:
            return
        said = ANALYSIS.present(found)
        blocks.show_answer(said, warns_after=True)
    analysis_page.offer_slides(ANALYSIS, found)
    with picture:
        blocks.show(workspace, said.blocks[:1], "pay-picture")
    with st.expander("Every figure that the law asks for"):
        blocks.show(workspace, said.blocks[1:], "pay-figures")
        widgets.download(partial(findings_frame, found.findings), "pay")
        text.bullets(said.notes)
    budget.show(workspace, payroll, found.choices.by)
    use_case_pages.offer_report(
        workspace,
        _REPORT,
        title="The report",
        about="It has the figures on this page, but never the list of people.",
        label="Write and sign the pay gap report",
    )
