"""A group's row is laid out once, so every output says the same of it."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import fairvis
from fairvis.analyses.groups import present, slides
from fairvis.analyses.groups.analysis import ANALYSIS
from fairvis.analyses.groups.lookup import finding_on
from fairvis.analyses.groups.views import groups_in
from fairvis.api.studies import open_study
from fairvis.core.blocks import IntervalChart
from fairvis.dashboard import blocks
from fairvis.dashboard.figures import Figure
from fairvis.dashboard.workspace import Workspace
from fairvis.render.content import as_cell
from fairvis.render.html import html_of
from fairvis.render.plots import drawing_of
from tests.data.tasks.test_transcription import TEXTS, speech
from tests.making import COUNTED, RANDOM, counts, random_people
from tests.outcomes import pay, plans

OPEN = counts(Asian=(418, 821), Black=(489, 1180), White=(1261, 2626), Small=(14, 26))


def scored():
    frame = pay(women=0.8)
    return frame.assign(risk=frame.pay.rank(pct=True))[["sex", "risk"]]


def ranked():
    frame = pay(women=0.8)
    return frame.assign(query=np.arange(len(frame)) // 20)[["sex", "query", "pay"]]


def words_in(markup):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", str(markup))).split())


def row_in(markup, name):
    tables = re.findall(r"<figure\b.*?</figure>", str(markup), re.DOTALL)
    rows = map(words_in, re.findall(r"<tr\b.*?</tr>", "".join(tables), re.DOTALL))
    return next(row for row in rows if row.startswith(f"{name} "))


def outputs(frame, roles, name, tmp_path, monkeypatch):
    """The group's row for the first metric: as a block, and as each output words it."""
    study = open_study(frame, roles)
    found = ANALYSIS.run_on(study)
    audit, result = found.ruled[0], fairvis.audit(frame, **roles)
    chart = present.grouping_chart(audit, next(iter(audit.groupings)), 10)

    figures = []
    monkeypatch.setattr(Figure, "show", lambda _, *markup: figures.extend(markup))
    blocks.show(Workspace(), [chart], "groups")
    slide = next(slides.metric_slides(found, audit))
    fairvis.report(frame, **roles, out=tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    lines = str(result).partition(chart.title)[2].splitlines()
    return next(row for row in chart.rows if row.label == name), {
        "terminal": next(line for line in lines if line.startswith(f"{name} ")),
        "notebook": row_in(result._repr_html_(), name),
        "page": row_in(figures[0], name),
        "slide": row_in(html_of(slide.chart), name),
        "report": row_in(report, name),
    }


def test_five_outputs_say_the_same_of_an_open_verdict(tmp_path, monkeypatch):
    _, said = outputs(OPEN, COUNTED, "Black", tmp_path, monkeypatch)
    more = re.search(r"Needs about [\d.]+× the data: ([\d,]+) more here", said["terminal"])[1]
    for where, row in said.items():
        for part in ("41%", "489 of 1,180", "▲ Surely behind; may be beyond the limit", more):
            assert part in row, where
        assert "Can't tell yet" not in row, where


@pytest.mark.parametrize(
    ("make", "roles", "name"),
    [
        (
            lambda: pay(women=0.8)[["sex", "pay"]],
            {"task": "regression", "prediction": "pay"},
            "Female",
        ),
        (
            lambda: plans(demoted=0.5)[["sex", "plan"]],
            {"task": "multiclass", "prediction": "plan"},
            "Female",
        ),
        (scored, {"task": "score", "score": "risk", "adverse": False}, "Female"),
        (ranked, {"task": "ranking", "query": "query", "score": "pay", "top": 5}, "Female"),
        (lambda: speech(np.random.default_rng(3), speakers=300, worse=2), TEXTS, "north"),
    ],
    ids=["regression", "multiclass", "score", "ranking", "transcription"],
)
def test_five_outputs_say_the_same_for_every_task(make, roles, name, tmp_path, monkeypatch):
    row, said = outputs(make(), {"protected": "sex"} | roles, name, tmp_path, monkeypatch)
    value, drawn, result = map(as_cell, row.cells[:3])
    for where, words in said.items():
        # A slide draws the interval, and has no column for it.
        for cell in (value, result) if where == "slide" else (value, drawn, result):
            assert cell.text in words, where
            assert cell.detail in words, where


@pytest.mark.parametrize("reference", ["best", "highest", "rest", "race=Asian", "sex=Female"])
def test_a_rows_link_leads_to_its_own_interval(reference):
    frame = random_people(0)
    frame.loc[(frame.race == "Asian") & (frame.years < 9), "decision"] = 0
    found = ANALYSIS.run_on(open_study(frame, RANDOM | {"reference": reference}))
    followed = 0
    for audit in found.ruled:
        for grouping in audit.groupings:
            for row in present.grouping_chart(audit, grouping, 60).rows:
                assert bool(row.links) == (row.estimate is not None)
                for view in row.links:
                    assert view.metric == audit.metric.name
                    sides = groups_in(view, found.population)
                    there = finding_on(found.population, audit.metric, found.settings, *sides)
                    assert row.estimate in (there.ratio, there.gap)
                    assert row.verdict is there.verdict
                    followed += 1
    assert followed >= 16


def test_people_who_form_no_cell_have_no_link():
    frame = pd.concat([OPEN, counts(**{"Prefer not to say": (50, 500)})])
    found = ANALYSIS.run_on(open_study(frame, COUNTED))
    (chart,) = (b for b in ANALYSIS.present(found).blocks if isinstance(b, IntervalChart))
    unknown = next(row for row in chart.rows if "50 of 500" in row.cells)
    assert unknown.estimate is not None
    assert not unknown.links


def test_charts_that_stand_together_share_a_scale():
    frame = random_people(0)
    frame.loc[(frame.race == "Asian") & (frame.years < 20), "decision"] = 0
    audit = ANALYSIS.run_on(open_study(frame, RANDOM)).ruled[0]
    charts = [present.grouping_chart(audit, (name,), 60) for name in ("race", "sex")]
    assert len({drawing_of(chart).ticks for chart in charts}) == 2
    assert len({drawing_of(chart).ticks for chart in present.on_one_scale(charts)}) == 1


def test_a_chart_counts_the_groups_that_it_leaves_out():
    groups = {f"g{at}": (500, 1000) for at in range(30)} | {"tiny": (1, 3)}
    assert "Not drawn: 6 more groups (1 too small to judge)." in str(
        fairvis.audit(counts(**groups), **COUNTED)
    )
