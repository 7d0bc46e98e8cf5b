"""On the Pay page: the factors, the budget, and the list of raises, which is never stored."""

from dataclasses import asdict
from functools import partial

import streamlit as st

from fairvis.analyses.pay.remedy import NAME, OPTIONS, Aim, Remedy
from fairvis.analyses.pay.remedy.listing import MONEY, raises_frame, raises_workbook
from fairvis.analyses.pay.remedy.present import TITLE, period_words, present
from fairvis.analyses.pay.remedy.study import remedy_of
from fairvis.core.errors import CannotRunError, InputError
from fairvis.core.text import people, quoted
from fairvis.dashboard import blocks, factors, option_fields, text, use_case_pages, widgets
from fairvis.dashboard.sheet import show_sheet
from fairvis.dashboard.workspace import Workspace
from fairvis.data.payroll import Payroll
from fairvis.study.legitimate import with_legitimate


def show(workspace: Workspace, payroll: Payroll, by: str | None) -> None:
    text.heading(TITLE)
    names = factors.ask(workspace, payroll.population, show_label=True)
    if not names:
        text.say(
            "Choose them to see who is paid less than colleagues who are alike, and the cost of "
            "putting that right.",
            "muted",
        )
        return
    if by is not None and by not in names:
        text.say(f"{quoted(by)} counts too, since it holds the categories.", "muted")
    aim = _ask_aim(workspace, payroll)
    study = with_legitimate(workspace.study(), names)
    study = study.with_options("pay", workspace.options.get("pay", {}))
    try:
        with st.spinner("Working out the raises"):
            remedy = remedy_of(study, by, aim)
    except (CannotRunError, InputError) as reason:
        text.say(str(reason), "problem")
        return
    said = present(remedy)
    blocks.show_answer(said, warns_after=True)
    blocks.show(workspace, said.blocks, "raises")
    _offer_list(remedy)
    with st.expander("How the raises are worked out"):
        text.bullets(said.notes)
        factors.ask_readings(workspace, payroll.population, names)


def _ask_aim(workspace: Workspace, payroll: Payroll) -> Aim:
    aim = Aim.of(workspace.options.get(NAME, {}))

    def store(name: str, value: object) -> None:
        workspace.choose(NAME, **{name: value})

    def field(name: str) -> None:
        value = asdict(aim)[name]
        option_fields.plain_field(OPTIONS[name], value, partial(store, name), f"raises-{name}")

    target, budget, chance = st.columns(3, vertical_alignment="bottom")
    with target:
        field("target")
    unit = " ".join(filter(None, (payroll.currency, period_words(payroll.per))))
    budget.number_input(
        text.plain(f"Budget, {unit}"),
        min_value=0.0,
        value=None,
        step=OPTIONS["budget"].step,
        format="%.2f",
        placeholder=OPTIONS["budget"].placeholder,
        **widgets.bound("raises-budget", aim.budget, partial(store, "budget")),
    )
    with chance:
        field("unconfirmed")
    return aim


def _offer_list(remedy: Remedy) -> None:
    frame = raises_frame(remedy)
    if frame.empty:
        return
    text.say(
        f"The list has the {people(len(frame))}, of either sex, who are paid less than predicted. "
        "It shows their pay, so keep it confidential. No report or saved audit holds it.",
        "muted",
    )
    if use_case_pages.offer_list("raises", frame, partial(raises_workbook, frame)):
        show_sheet(frame, "raises", dict.fromkeys(MONEY, 2) | {"Raise, %": 1})
