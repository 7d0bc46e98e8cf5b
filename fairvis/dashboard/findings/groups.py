"""One metric in full tables, for each protected attribute and where they meet."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from fairvis.analyses.groups import method_notes, present
from fairvis.analyses.groups.audit import Grouping, MetricAudit
from fairvis.analyses.groups.result import GroupAudit
from fairvis.dashboard import blocks, text, widgets
from fairvis.dashboard.workspace import Workspace
from fairvis.study.result import findings_frame

MOST_ROWS = 60


def show(workspace: Workspace, found: GroupAudit, audit: MetricAudit) -> None:
    blocks.show(workspace, present.about_metric(found, audit), "metric")
    singles = [grouping for grouping in audit.groupings if len(grouping) == 1]
    _charts(workspace, audit, singles, "tables")
    _footer(audit, singles, "groups")
    if crossed := [grouping for grouping in audit.groupings if len(grouping) > 1]:
        text.heading("Where attributes meet")
        _charts(workspace, audit, crossed, "intersections")
        _footer(audit, crossed, "intersections")


def _charts(
    workspace: Workspace, audit: MetricAudit, groupings: Sequence[Grouping], key: str
) -> None:
    charts = [present.grouping_chart(audit, grouping, MOST_ROWS) for grouping in groupings]
    blocks.show(workspace, present.on_one_scale(charts), key)
    if any(len(audit.rows_of(g)) > len(c.rows) for g, c in zip(groupings, charts, strict=True)):
        text.say("None of the groups that are not drawn is flagged. The download has all.", "muted")


def _footer(audit: MetricAudit, groupings: Sequence[Grouping], name: str) -> None:
    findings = [finding for grouping in groupings for finding in audit.rows_of(grouping)]
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.download(partial(findings_frame, findings), name)
        text.say(method_notes.correction_for(findings), "muted")
