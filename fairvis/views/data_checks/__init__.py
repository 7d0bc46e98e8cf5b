"""The Data checks page: a checklist, each line of which opens onto its result and picture."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from fairvis.charts import checks as charts
from fairvis.checks.catalogue import CHECKS
from fairvis.checks.checklist import rows_behind, run_checks
from fairvis.checks.gaps import LEGITIMATE_GAP
from fairvis.checks.items import Case, Item, Status
from fairvis.governance.kinds.data import givens_in
from fairvis.reports.checks.blocks import headline
from fairvis.reports.checks.pictures import pictures_of, remarks_on
from fairvis.reports.checks.result import checks_frame, notes_on
from fairvis.reports.meeting import results as slides
from fairvis.reports.meeting.basis import of_givens
from fairvis.tables.deciding import Bearing
from fairvis.tables.features import features_of
from fairvis.views import deciding, jobs, pinning, shell, text, widgets
from fairvis.views.data_checks import givens
from fairvis.views.figures import Figure
from fairvis.views.whole_study import whole_study
from fairvis.views.workspace import Workspace

_ROWS = {
    "label_bias": ("suspect-rows", "Download the suspect rows"),
    "flipset": ("flipsets", "Download the pairs"),
}


def show(workspace: Workspace) -> None:
    st.title("Data checks", anchor=False)
    population = shell.need_population(workspace, "checks the data itself for bias", bare=True)
    typed = workspace.checking.givens_for(workspace.draft.source, population)
    case = Case(population, workspace.settings, givens_in(workspace.draft.policy, typed))
    job = _job(workspace, case)
    if job.is_running:
        text.say("Checking the data. You can leave this page and come back.", "lead")
    if (items := jobs.outcome(job, "checks")) is None:
        if not job.is_running:
            st.button("Run the checks again", type="primary", on_click=_forget, args=(workspace,))
        return

    pinning.offer(partial(slides.of_checks, items), of_givens(whole_study(workspace).givens))
    text.say(headline(items), "lead")
    text.warnings([str(change) for change in population.changes if change.is_warning])
    deciding.ask(workspace, population, features_of(population).bearing(Bearing.UNCLEAR))
    first = next((item for item in items if item.status is Status.FOUND), None)
    for item in sorted(items, key=_is_idle):
        with st.container(border=True, key=f"check-{item.code}", gap="xsmall"):
            _item(workspace, case, item, items, opens=item is first)
    widgets.download(partial(checks_frame, items), "data-checks", label="Download every finding")
    if notes := notes_on(population, items):
        text.heading("What the checks covered")
        text.bullets(notes)
    shell.link("data", "Change the columns, or add a decision or labels")


def _is_idle(item: Item) -> bool:
    """Checks that nothing on this page can start go last."""
    return item.status is Status.NOT_RUN and item.code != LEGITIMATE_GAP


def _item(
    workspace: Workspace, case: Case, item: Item, items: Sequence[Item], *, opens: bool
) -> None:
    Figure(f"result-{item.code}").show(charts.statement(item))
    givens.ask(workspace, case, item.code)
    if not (pictures := pictures_of(item)):
        return
    is_open = st.toggle(
        "Show the figures",
        **widgets.bound(
            f"open-{item.code}",
            workspace.checking.opened.get(item.code, opens),
            partial(_open, workspace, item.code),
        ),
    )
    if not is_open:
        return
    Figure(f"pictures-{item.code}").show(*map(charts.picture_chart, pictures))
    if remarks := remarks_on(item):
        text.bullets(remarks)
    has_rows = CHECKS[item.code].rows and (item.status is Status.FOUND or item.code == "flipset")
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.download(partial(checks_frame, [item]), item.code.replace("_", "-"))
        if has_rows and case.population.census is None:
            name, label = _ROWS[item.code]
            widgets.download(partial(rows_behind, case, item.code, items), name, label=label)
        elif has_rows:
            text.say("This data is counted where it lies, so rows cannot be listed.", "muted")


def _job(workspace: Workspace, case: Case) -> jobs.Job[tuple[Item, ...]]:
    work, made_of = workspace.checking, (case.population, case.settings, case.givens)
    if work.job is not None and work.made_of == made_of:
        return work.job
    if work.job is not None:
        work.job.cancel()
    job = jobs.Job(lambda progress: run_checks(replace(case, progress=progress)))
    workspace.checking = replace(work, job=job, made_of=made_of)
    return job.start()


def _forget(workspace: Workspace) -> None:
    workspace.checking = replace(workspace.checking, job=None)


def _open(workspace: Workspace, code: str, is_open: bool) -> None:
    work = workspace.checking
    workspace.checking = replace(work, opened={**work.opened, code: is_open})
