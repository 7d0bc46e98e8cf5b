"""The view in the page's address, so that a link, a reload or Back shows the same thing again.

An address names an audit, a metric, a group and the page's other choices, and perhaps a sample.
It holds no data. Its parts are:

- `audit`: one of this person's saved audits. `sample`: a sample, with its usual answers.
- `metric`: the metric on Findings, Explore, Explain and Hidden groups.
- `group.COLUMN=VALUE` or `group=cluster-3`: the group that is pinned or explained. `against`, in
  the same forms, is whom it is compared with, and otherwise that is everyone else.
- On Explore, `tick` and `tick.COLUMN`, repeated for each ticked column and value; `beside`, the
  other metrics; `clusters`, their number; and `min_size`, the smallest group.
- On Hidden groups, `depth`, the most conditions, and `other_columns=yes`.
- On Explain, `explains=model` or `explains=surrogate`, when a model is connected.
- On Model tests, `test`, and `part=what-if` or `part=chooser`.
- On Meeting, `slide`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from secrets import token_hex
from urllib.parse import urlencode

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairvis.analyses.groups.views import groups_in, view_of
from fairvis.core.blocks import Pairs, View
from fairvis.core.errors import InputError
from fairvis.core.slices import Cluster, Subgroup
from fairvis.core.text import quoted
from fairvis.dashboard import page_options, sessions, text
from fairvis.dashboard.state import Focus, Target
from fairvis.dashboard.workspace import Workspace
from fairvis.data.samples import LENDING, SAMPLES, Sample
from fairvis.metrics.catalogue import find_metric, metrics_of

_SAMPLES = {**SAMPLES, "lending": LENDING}
_WITH_METRIC = ("findings", "explore", "explain", "hidden_groups")
_KEY = "address"
# Not `st.query_params`, which would add a step to the browser's history at every click.
_SCRIPT = """<script>/* %s */ {
const query = new URLSearchParams("%s"), slide = new URLSearchParams(location.search).get("slide");
if (slide) query.set("slide", slide);
if ((location.pathname.split("/").pop() || "data") === "%s") {
  history.replaceState(history.state, "", location.pathname + (query.size ? "?" + query : ""));
}}</script>"""


@dataclass
class _Visit:
    """A stay on one page. Its `link` is kept for as long as it waits for a sample."""

    page: str
    link: Pairs = ()


def follow(workspace: Workspace, page: str) -> None:
    """On arriving at a page, show what its address asks for, or say why not."""
    visit = st.session_state.get(_KEY)
    if visit is None or visit.page != page:
        query = st.query_params
        asked = tuple((name, value) for name in query for value in query.get_all(name))
        visit = st.session_state[_KEY] = _Visit(page, asked)
    link, visit.link = visit.link, ()
    try:
        if (sample := _sample_in(link)) is not None and sample != workspace.draft.sample:
            visit.link = link
            if workspace.has_data:
                _offer(sample)
                return
            sessions.open_sample(sample)
            # The sample has steps of its own to list. The rest of the link is followed next.
            st.rerun()
        view = _view_in(link, page)
        if view == View(page=page) or view == _shown(workspace, page):
            return
        # After a restart the page has its kept result, and asks for the file itself.
        if workspace.lacks_rows and workspace.audit and ("audit", workspace.audit.id) in link:
            return
        if workspace.draft.source is None:
            raise InputError("A link holds no data. Open the same file, then use the link again.")
        look_at(workspace, view)
    except InputError as refusal:
        text.say(f"The link could not be followed all the way. {refusal}", "info")


def write(workspace: Workspace, page: str, place: DeltaGenerator) -> None:
    """Put what is being shown in the address, from a `place` that is out of sight."""
    if st.session_state[_KEY].link:
        return
    named = [] if workspace.audit is None else [("audit", workspace.audit.id)]
    if workspace.draft.source is not None:
        named += [("sample", name) for name, it in _SAMPLES.items() if it == workspace.draft.sample]
        named += _parameters(_shown(workspace, page))
    query = urlencode(named)
    place.html(_SCRIPT % (token_hex(4), query, page), unsafe_allow_javascript=True)


def look_at(workspace: Workspace, view: View) -> None:
    """Put a view's metric and groups in focus, and make its other choices."""
    page_options.restore(workspace, view)
    if view.page not in _WITH_METRIC:
        return
    population = workspace.population()
    focus = workspace.focus
    if view.metric is not None:
        if view.metric not in metrics_of(population):
            raise InputError(f"This data has no metric {quoted(view.metric)}.")
        focus.metric = view.metric
    group, reference = groups_in(view, population)
    if view.page == "explore":
        pin(focus, group)
        if isinstance(group, Cluster):
            focus.clusters = group.of
    elif view.page == "explain" and group is not None:
        metric = find_metric(population, focus.metric)
        focus.metric, focus.target = metric.name, Target(group, reference)


def pin(focus: Focus, group: Subgroup | None) -> None:
    """Pin a group in Explore. If it is a new one, Explain will start from it."""
    if group is not None and group != focus.pinned:
        focus.target = None
    focus.pinned = group


def _shown(workspace: Workspace, page: str) -> View:
    focus = workspace.focus
    if page == "explain" and focus.target is not None:
        view = view_of(page, focus.metric, focus.target.subgroup, focus.target.reference)
    else:
        metric = focus.metric if page in _WITH_METRIC else None
        view = view_of(page, metric, focus.pinned if page == "explore" else None)
    return replace(view, options=page_options.for_address(workspace, page))


def _parameters(view: View) -> Iterator[tuple[str, str]]:
    if view.metric is not None:
        yield "metric", view.metric
    yield from view.options or ()
    sides = ("group", view.group, view.cluster), ("against", view.against, view.against_cluster)
    for side, values, cluster in sides:
        yield from ((f"{side}.{column}", value) for column, value in values)
        if cluster is not None:
            number, of = cluster
            yield side, f"cluster-{number}" + (f"-of-{of}" if of is not None else "")


def _view_in(asked: Pairs, page: str) -> View:
    link = dict(asked)

    def values(side: str) -> Pairs:
        pairs = ((name.partition("."), value) for name, value in link.items())
        return tuple((column, value) for (own, _, column), value in pairs if own == side and column)

    def cluster(side: str) -> tuple[int, int | None] | None:
        if side not in link:
            return None
        if not (found := re.fullmatch(r"cluster-([0-9]{1,4})(?:-of-([0-9]{1,4}))?", link[side])):
            raise InputError(f"There is no group {quoted(link[side])}.")
        return int(found[1]), int(found[2]) if found[2] else None

    return View(
        page=page,
        metric=link.get("metric"),
        group=values("group"),
        cluster=cluster("group"),
        against=values("against"),
        against_cluster=cluster("against"),
        options=page_options.in_address(asked, page),
    )


def _sample_in(link: Pairs) -> Sample | None:
    if (name := dict(link).get("sample")) is not None and name not in _SAMPLES:
        raise InputError(f"There is no sample {quoted(name)}.")
    return None if name is None else _SAMPLES[name]


def _offer(sample: Sample) -> None:
    """A link never takes the place of someone's work without asking."""
    text.say(
        f"This link is about the sample {quoted(sample.title)}. Below is the data that you "
        "already have open.",
        "info",
    )

    def open_it() -> None:
        sessions.open_sample(sample)

    with st.container(horizontal=True):
        st.button("Open the sample instead", on_click=open_it)
        st.button("Keep my data", on_click=partial(setattr, st.session_state[_KEY], "link", ()))
