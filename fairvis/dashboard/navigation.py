"""The pages, the jobs that people come with, and which pages are the steps of each job."""

from contextlib import suppress
from dataclasses import dataclass, replace

from fairvis import analyses
from fairvis.analyses.compare.names import namesakes
from fairvis.analyses.media.columns import MISTAKES
from fairvis.core.errors import InputError
from fairvis.core.files import app_folder
from fairvis.core.roles import Roles
from fairvis.dashboard.workspace import Workspace
from fairvis.data.role_hints.suggestion import suggest_use_case
from fairvis.data.table import DataTable
from fairvis.data.use_cases import HIRING, LENDING, OTHER, PAY, RISK
from fairvis.server.allowlist import DataLocation

# By section, each page's title and icon. A page's address is its file's name, because a cold
# server resolves deep links by file.
PAGES = {
    "Look closer": {
        "data": ("Data", "table"),
        "findings": ("Findings", "fact_check"),
        "explore": ("Explore", "bubble_chart"),
        "explain": ("Explain", "waterfall_chart"),
        "hidden_groups": ("Hidden groups", "search"),
        "data_checks": ("Data checks", "checklist"),
        "model_tests": ("Model tests", "science"),
        "compare": ("Two versions", "compare_arrows"),
        "alternatives": ("Alternatives", "alt_route"),
    },
    "Decide and follow up": {
        "policy": ("Policy", "gavel"),
        "reports": ("Reports", "description"),
        "meeting": ("Meeting", "co_present"),
        "monitoring": ("Monitoring", "monitoring"),
        "systems": ("Systems", "account_tree"),
    },
    "Other audits": {
        "pay": ("Pay", "payments"),
        "lending": ("Lending", "account_balance"),
        "language_models": ("Language models", "chat"),
        "media": ("Images and speech", "perm_media"),
    },
}
_LISTED = {name for pages in PAGES.values() for name in pages}
# An analysis that is not listed above needs only a page file of its name.
PAGES["Look closer"] |= {
    name: (analyses.find(name).title, analyses.find(name).icon)
    for name in analyses.NAMES
    if name not in _LISTED and (app_folder() / "pages" / f"{name}.py").exists()
}
TITLES = {name: title for pages in PAGES.values() for name, (title, _) in pages.items()}
ICONS = {name: icon for pages in PAGES.values() for name, (_, icon) in pages.items()}
# The words of the link that leads on to a step, where its title alone would say too little.
_ONWARD = {
    "explore": "Go on to explore the groups",
    "explain": "Go on to explain a gap",
    "pay": "Go on to the legal figures",
    "lending": "Go on to the fair-lending review",
    "model_tests": "Go on to test the model",
    "reports": "Write a report to sign or publish",
}


@dataclass(frozen=True)
class Route:
    """A job's name, and the pages that are its steps, in order."""

    title: str
    steps: tuple[str, ...]

    def after(self, page: str) -> str | None:
        """The step that follows a page. Any page that is no step leads to the report."""
        if self is START:
            return None
        if page not in self.steps:
            return "reports" if "reports" in self.steps else None
        return next(iter(self.steps[self.steps.index(page) + 1 :]), None)


_USUAL = ("data", "findings", "explore", "explain", "reports")
# These are ways in, and follow no order.
START = Route("Start", ("data", "model_tests", "language_models", "media", "systems"))
MODEL = Route("A model", ("data", "findings", "explore", "explain", "model_tests", "reports"))
# Its report is on its own page, because Reports writes about a table of people.
CHAT = Route("A chat model", ("data", "language_models", "policy"))
MEDIA = Route("Images or speech", ("data", "media", "findings", "explore", "reports"))
BY_USE_CASE = {
    HIRING.name: Route(HIRING.title, _USUAL),
    LENDING.name: Route(
        LENDING.title, ("data", "findings", "lending", "explore", "explain", "reports")
    ),
    PAY.name: Route(PAY.title, ("data", "findings", "pay", "reports")),
    RISK.name: Route(RISK.title, _USUAL),
    OTHER.name: Route("This audit", _USUAL),
}


def route_of(workspace: Workspace) -> Route:
    """The steps of this audit's job, with the pages that her work on it has brought into use."""
    route = _job(workspace)
    if route is START:
        return route
    before_the_report = {
        "model_tests": route is not MEDIA and _has_model(workspace),
        "compare": _has_versions(workspace, is_of_model=route is MODEL),
        "language_models": "language_models" in workspace.standalone,
        "policy": workspace.draft.policy is not None,
    }
    after_it = {
        "meeting": bool(workspace.meeting.agenda.items),
        "systems": workspace.audit is not None and bool(workspace.audit.system),
    }
    steps = [page for page in route.steps if page != "reports"]
    steps += (page for page, is_used in before_the_report.items() if is_used)
    steps += (page for page in route.steps if page == "reports")
    steps += (page for page, is_used in after_it.items() if is_used)
    return replace(route, steps=tuple(dict.fromkeys(steps)))


def sections(route: Route) -> dict[str, tuple[str, ...]]:
    """Every page once: the steps under the job's name, and then the rest in their own sections."""
    rest = {
        section: tuple(page for page in pages if page not in route.steps)
        for section, pages in PAGES.items()
    }
    return {route.title: route.steps, **rest}


def onward_label(page: str) -> str:
    return _ONWARD.get(page, f"Go on to {TITLES[page]}")


def _job(workspace: Workspace) -> Route:
    if not workspace.has_data:
        return CHAT if "language_models" in workspace.standalone else START
    roles, columns = workspace.recipe.roles, _columns(workspace)
    if MISTAKES in roles.ignore or MISTAKES in columns:
        return MEDIA
    name = PAY.name if roles.pay else roles.use_case or OTHER.name
    if name == PAY.name and not roles.pay and roles.decision is not None:
        # A decision about employees, such as a promotion, has no pay gap to report.
        return Route(PAY.title, _USUAL)
    if columns and roles.use_case is None and not roles.pay:
        # The Data page shows a guess, which she accepts by leaving it. Pay and Lending need more.
        with suppress(InputError):
            guess = workspace.once("use case", _suggested, roles, workspace.table())
            name = guess if guess in (HIRING.name, RISK.name) else name
    # `fairvis.show` leaves the part "shown".
    if name == OTHER.name and (_has_model(workspace) or "shown" in workspace.parts):
        return MODEL
    return BY_USE_CASE.get(name, BY_USE_CASE[OTHER.name])


def _suggested(roles: Roles, table: DataTable) -> str:
    return suggest_use_case(roles, table.frame)


def _columns(workspace: Workspace) -> list[str]:
    """The file's columns. None of a database, which the frame of a page must not wait for."""
    if workspace.draft.source is None or isinstance(workspace.draft.source, DataLocation):
        return []
    try:
        return list(map(str, workspace.file().frame))
    except InputError:
        return []


def _has_model(workspace: Workspace) -> bool:
    sample = workspace.draft.sample
    return (
        workspace.model_work().connection is not None
        or workspace.data.was_scored
        or (sample is not None and sample.model is not None)
    )


def _has_versions(workspace: Workspace, *, is_of_model: bool) -> bool:
    """Whether a comparison has begun, or a model's file names another version of its decision."""
    if workspace.options.get("compare") or workspace.model_work().second is not None:
        return True
    decision = workspace.recipe.roles.decision
    return is_of_model and decision is not None and bool(namesakes(decision, _columns(workspace)))
