"""The frame around every page: navigation, style, and the way from one page to another."""

import gc
import importlib
import threading
from collections.abc import Callable
from contextvars import ContextVar
from importlib.resources import files
from typing import NoReturn

import streamlit as st
from markupsafe import Markup
from streamlit.delta_generator import DeltaGenerator

from fairvis.core.blocks import View
from fairvis.core.errors import InputError
from fairvis.core.slices import Subgroup
from fairvis.core.text import listed
from fairvis.dashboard import (
    accessibility,
    address,
    connection,
    messages,
    navigation,
    pinning,
    sessions,
    text,
)
from fairvis.dashboard.saving import latest, other_tabs
from fairvis.dashboard.state import Target
from fairvis.dashboard.workspace import Workspace
from fairvis.data.population import Population
from fairvis.data.use_cases import LENDING, PAY
from fairvis.render.markup import tag
from fairvis.render.palette import CSS_VARIABLES
from fairvis.server import access_key, current_user
from fairvis.server.settings import is_guid, is_loopback
from fairvis.server.streamlit_internals import is_app_test, stop_address_look_ups

NO_SIDEBAR = '<style>[data-testid="stSidebar"] { display: none }</style>'
_ASSETS = files("fairvis.dashboard")
# The page being drawn, and a place out of sight for the script that writes its address.
_frame: ContextVar[tuple[str, DeltaGenerator] | None] = ContextVar("frame", default=None)
_warm_up = threading.Lock()

TITLES = navigation.TITLES
_SLOW_IMPORTS = ("sklearn.cluster", "sklearn.ensemble", "fairvis.dashboard.explain", "shap")


def run() -> None:
    """Draw the frame, and inside it the page that the address names."""
    # Before anything is drawn: a sidebar keeps the width that it first appears with.
    st.set_page_config(page_icon=_asset("mark.svg"), layout="wide", initial_sidebar_state=220)
    st.logo(_asset("logo.svg"), icon_image=_asset("mark.svg"), size="large")
    rules = _asset("shell.css") + _asset("pinning.css")
    st.html(f"<style>.stApp{{{CSS_VARIABLES}}}{rules}</style>")
    more = st.sidebar.container(key="more-pages")
    admit()
    text.mark_closed()
    workspace = sessions.refreshed_workspace()
    route = navigation.route_of(workspace)
    page = st.navigation(
        {
            section: [
                st.Page(
                    _path(name), title=TITLES[name], icon=f":material/{navigation.ICONS[name]}:"
                )
                for name in names
            ]
            for section, names in navigation.sections(route).items()
        },
        expanded=True,
    )
    more.html(_more_pages(page.url_path))
    st.set_page_config(page_title=f"{page.title} · FairVis")
    accessibility.attach()
    stored = workspace.stored
    connection.attach(is_saved=stored.store is not None and stored.problem is None)
    with st.container(key="cookie"):
        other_tabs.attach()
        token = _frame.set((page.url_path or "data", st.empty()))
    try:
        page.run()
    finally:
        _frame.reset(token)
        _import_ahead()


def _more_pages(page: str) -> Markup:
    """The control that shows the pages beyond the job's steps. shell.css hides them until then.

    Streamlit's own "View more" would hide the page that she is on, and stay open for good. This
    one names its page, so that it is drawn anew, and shut, when she arrives at another.
    """
    labels = tag("span", "More pages"), tag("span", "Fewer pages")
    return tag("details", tag("summary", *labels), class_="fv-more", id=f"more-from-{page}")


def use_case_page(workspace: Workspace) -> str | None:
    """The page for what this audit is about, if there is one."""
    roles = workspace.recipe.roles
    if roles.pay:
        return PAY.name
    return roles.use_case if roles.use_case in (PAY.name, LENDING.name) else None


def enter(view: Callable[[Workspace], None]) -> None:
    """Show a page. A deep link on a cold server arrives here without having passed `run`."""
    if (frame := _frame.get()) is None:
        run()
        return
    page, out_of_sight = frame
    workspace = sessions.current_workspace()
    # One container for all of this, so that a message coming or going moves nothing in the page.
    with st.container(key="ahead"):
        address.follow(workspace, page)
        _locate(workspace, page, out_of_sight)
        _say_problems(workspace)
        # Last, because it lies on the line of the title that follows.
        if page not in ("meeting", "systems"):
            pinning.button(workspace, page, TITLES[page])
    messages.drop_outdated(workspace, page)
    _audit_panel(workspace)
    sessions.keep_for_refresh()
    try:
        view(workspace)
    except InputError as error:
        text.problem(error)
        link("data", "Change your answers")
        offer_checks(workspace)
    except MemoryError:
        text.say(
            "This machine ran out of memory. Close other programs, or choose fewer columns.",
            "problem",
        )
    finally:
        _keep_results(workspace, page)
    _locate(sessions.current_workspace(), page, out_of_sight)
    sessions.keep_for_refresh()


def _locate(workspace: Workspace, page: str, out_of_sight: DeltaGenerator) -> None:
    """Tell the browser which audit this is, in its address and for its next tab."""
    with out_of_sight.container():
        st.html(sessions.cookie_script(), unsafe_allow_javascript=True)
        address.write(workspace, page, st.empty())


def _keep_results(workspace: Workspace, page: str) -> None:
    from fairvis.dashboard import kept_findings

    latest.catch_up(workspace, page)
    kept_findings.catch_up(workspace)


def _say_problems(workspace: Workspace) -> None:
    """Work that is not reaching the store, or that did not come back from it."""
    stored, autosave = workspace.stored, workspace.autosave
    if notice := sessions.take_notice():
        text.say(notice, "info")
    if stored.problem is not None:
        text.say(
            "Your latest work is not saved. It is safe while FairVis keeps running, and Export "
            f"gives you a copy. {stored.problem}",
            "problem",
        )
        if stored.store is not None:
            st.button("Try saving again", on_click=stored.sync, kwargs={"at_once": True})
    if autosave is not None and autosave.damaged:
        text.say(
            f"Part of this audit could not be read: {listed(sorted(autosave.damaged))}. It is "
            "damaged, or a later FairVis saved it. Check it before you rely on any result.",
            "problem",
        )


def _audit_panel(workspace: Workspace) -> None:
    """In the sidebar: which audit this is, whether it is saved, and the way to export it."""
    if (audit := workspace.audit) is None:
        return
    stored = workspace.stored
    if stored.problem is not None:
        status = "✕ Not saved"
    elif stored.store is None:
        status = "Not saved: saving is turned off"
    else:
        status = "✓ Saved, but not its rows" if stored.rows_problem else "✓ Saved"
    with st.sidebar.container(key="audit-panel", gap="xxsmall"):
        text.say(" · ".join(filter(None, [audit.name, audit.system, audit.period])))
        text.say(status, "muted")
        is_asked = workspace.has_data and st.button(
            "Export", icon=":material/download:", width="stretch", key="export"
        )
    if is_asked:
        # It draws on every page's work, and so imports them all.
        from fairvis.dashboard.saving import packing

        packing.show(workspace)


def need_population(workspace: Workspace, purpose: str, *, bare: bool = False) -> Population:
    """The people being audited. Without any, the page shows what it kept or needs, and stops."""
    if workspace.draft.source is None:
        _do_without_rows(workspace, purpose)
    try:
        population = workspace.bare_population() if bare else workspace.audited()
    except InputError:
        if workspace.data.was_scored and workspace.draft.scored is None and _show_kept(workspace):
            link("model_tests", "Connect the model, and score everyone again")
            st.stop()
        raise
    with st.sidebar:
        accessibility.spare_own_words(workspace)
        sample = workspace.draft.sample
        name = sample.title if sample else workspace.file().name
        is_named = workspace.audit is not None and workspace.audit.name == name
        text.say(population.rows.size if is_named else f"{name}: {population.rows.size}", "muted")
        if (policy := workspace.draft.policy) is not None:
            text.say(f"Policy in force: {policy.id}", "muted")
    return population


def _show_kept(workspace: Workspace) -> bool:
    # These draw with the shell's own links.
    from fairvis.dashboard import kept_page

    return (frame := _frame.get()) is not None and kept_page.show(workspace, frame[0])


def _do_without_rows(workspace: Workspace, purpose: str) -> NoReturn:
    from fairvis.dashboard.saving import received

    if _show_kept(workspace):
        st.stop()
    if workspace.lacks_rows:
        text.say(f"This audit is here without its rows. Add them, and this page {purpose}.", "lead")
        received.ask_for_data(workspace)
        if workspace.saved_audit is not None:
            link("reports", "Read its saved findings")
    else:
        text.say(f"Open a file or a sample first. Then this page {purpose}.", "lead")
        link("data", "Open a file or a sample")
    st.stop()


def link(page: str, label: str) -> None:
    st.page_link(_path(page), label=label, icon=":material/arrow_forward:")


def next_step(workspace: Workspace, page: str) -> None:
    """The one primary link of a page: to the step after it in this audit's job, if there is one."""
    if (step := navigation.route_of(workspace).after(page)) is not None:
        with st.container(key="next-step", width="content"):
            st.page_link(
                _path(step),
                label=navigation.onward_label(step),
                icon=":material/arrow_forward:",
                icon_position="right",
            )


def offer_checks(workspace: Workspace) -> None:
    """The way on for a file with no decision, such as a training set."""
    if workspace.recipe.roles.protected and workspace.recipe.roles.decision is None:
        link("data_checks", "No decision? Check the data itself")


def go_to(page: str) -> NoReturn:
    st.switch_page(_path(page))


def open_view(workspace: Workspace, view: View) -> NoReturn:
    address.look_at(workspace, view)
    go_to(view.page)


def explain(workspace: Workspace, metric: str, target: Target) -> NoReturn:
    workspace.focus.metric, workspace.focus.target = metric, target
    go_to("explain")


def explore(workspace: Workspace, subgroup: Subgroup) -> NoReturn:
    workspace.focus.pinned = subgroup
    go_to("explore")


def admit() -> None:
    """Return only for someone with the access key, or someone whom a team's gateway has let in."""
    if (user := current_user.current()) is not None:
        _account(user)
    elif not is_loopback(st.get_option("server.address") or ""):
        _close(
            "It was started for other computers, but with no sign-in. To serve a team, start it "
            "with “fairvis serve --host HOST --team FILE”, as docs/deployment.md describes."
        )
    elif not (access_key.is_installed() or is_app_test()):
        _close(
            "It was started with no access key, so anyone on this computer could use it. Stop it, "
            "and start it with “fairvis” or “streamlit run app.py”."
        )


def _close(why: str) -> None:
    stop_address_look_ups()
    st.html(NO_SIDEBAR)
    st.title("FairVis is closed", anchor=False)
    text.say(why, "problem")
    st.stop()


def _account(user: current_user.User) -> None:
    with st.sidebar, st.popover("Your account", icon=":material/person:", width="stretch"):
        if is_guid(user.person) and user.name:
            text.say(f"Signed in as {user.name}. Colleagues share runs with you as {user.person}.")
        else:
            text.say(f"Signed in as {user.person}.")
        text.say(current_user.what_is_kept(user), "muted")
        if st.button("Sign out", key="sign-out", icon=":material/logout:"):
            st.logout()
            st.stop()


def _path(page: str) -> str:
    return f"pages/{page}.py"


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _import_ahead() -> None:
    """Load the slow libraries, once, while the user is still answering questions."""

    def load() -> None:
        for module in _SLOW_IMPORTS:
            importlib.import_module(module)
        # Otherwise every full collection walks these libraries' objects, and stalls a click.
        gc.freeze()

    if _warm_up.acquire(blocking=False):
        threading.Thread(target=load, daemon=True).start()
