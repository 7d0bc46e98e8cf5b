import plotly.graph_objects as go
import pytest
from markupsafe import escape

import fairvis
from fairvis import analyses
from fairvis.analyses.media.sample import drawn_faces, smile_detector
from fairvis.core.blocks import Presentation
from fairvis.data.recipe import as_choices
from fairvis.data.samples import SAMPLES
from fairvis.render.figure import PLOTLY_MIME, figure_of
from tests.making import COUNTED, RANDOM, counts, random_people


@pytest.fixture(scope="module")
def result():
    groups = {"<b>$a$</b>": (300, 1000), "best": (600, 1000), "few": (3, 9)}
    return fairvis.audit(counts(**groups), **COUNTED)


def test_a_figure_draws_the_ratio_the_limit_and_each_verdict_in_words(result):
    figure = result.plot()
    assert isinstance(figure, go.Figure)
    assert "Selection rate by group" in figure.layout.title.text
    dots = {each.marker.symbol: each.x[0] for each in figure.data if each.mode == "markers"}
    assert dots == pytest.approx({"diamond": 1, "x": 0.5})
    assert [each.x0 for each in figure.layout.shapes if each.line.dash] == [0.8]
    said = [text.partition("<br>")[0] for text in figure.layout.yaxis2.ticktext]
    assert said == ["◆ Reference", "✕ Outside the limit", "░ Too few to judge"]


def test_a_group_s_name_is_neither_markup_nor_mathematics(result):
    figure = result.plot()
    assert figure.layout.yaxis.ticktext[1].startswith("&lt;b&gt;&#36;a&#36;&lt;/b&gt;")
    assert "$a" not in str(figure.to_dict())
    assert "<b>$a" not in figure._repr_html_()


def test_a_displayed_figure_is_light_and_needs_no_script(result):
    shown = result.plot()._repr_mimebundle_()
    assert shown[PLOTLY_MIME]["data"]
    assert "<svg" in shown["text/html"]
    assert "<script" not in shown["text/html"]
    assert "http" not in str(shown)
    assert len(str(shown)) < 40_000


def test_the_still_picture_admits_that_it_lacks_her_changes(result):
    figure = result.plot()
    assert "your changes" not in figure._repr_html_()
    assert "your changes" in figure.update_layout(title="Mine")._repr_html_()


def test_the_chart_of_the_worst_group_leads_and_the_others_go_by_place_or_title():
    people = counts(a=(500, 1000), b=(500, 1000))
    people["site"] = ["East", "West", "East", "West"]
    found = fairvis.audit(people, **COUNTED | {"protected": ["group", "site"]})
    assert found.charts[0].startswith("Selection rate by site")
    assert "by group," in found.plot("group").layout.title.text
    assert "by group," in found.plot(1).layout.title.text
    with pytest.raises(fairvis.InputError, match=r"no chart.*0 \(Selection rate by site"):
        found.plot("height")


def test_with_nothing_to_draw_a_figure_gives_the_whole_answer():
    title = figure_of(Presentation(answer=("None found.", "That proves nothing."))).layout.title
    assert "nothing to draw" in title.text
    assert title.subtitle.text == "None found.<br>That proves nothing."


def of_sample(name):
    return SAMPLES[name].path, as_choices(SAMPLES[name].recipe)


def result_of(name):
    if name == "language":
        return fairvis.llm.load(SAMPLES["hiring"].path.with_name("language-run.json"))
    if name == "ll144":
        data, roles = of_sample("hiring")
        return fairvis.report(data, kind=name, **roles)
    if name == "model_tests":
        return fairvis.probe(
            random_people(1), protected="sex", model=lambda x: x.sex == x.sex.min()
        )
    if name == "compare":
        roles = {"protected": "sex", "before": "decision", "after": "truth", "positive": 1}
        return fairvis.compare(random_people(1), **roles)
    if name == "media":
        manifest, images = drawn_faces()
        roles = {"protected": "skin", "label": "expression", "change": "brightness"}
        return fairvis.media(manifest, files=images, model=smile_detector, **roles)
    if name == "alternatives":
        data, roles = of_sample("adult")
        return fairvis.alternatives(data, retrain=False, **roles)
    samples = {"pay": "payroll", "lending": "mortgages", "adjusted": "berkeley"}
    data, roles = of_sample(samples.get(name, "hiring"))
    if name == "groups":
        data, roles = random_people(1), RANDOM
    more = {
        "adjusted": {"legitimate": ["department"]},
        "explain": {"slice": {"Gender": "Women"}},
    }
    return fairvis.analyse(name, data, **roles, **more.get(name, {}))


@pytest.mark.slow
@pytest.mark.parametrize("name", [*analyses.NAMES, "ll144"])
def test_every_analysis_shows_a_chart_and_plots_each_of_them(name):
    found = result_of(name)
    assert found.charts
    html, title = found._repr_html_(), escape(found.charts[0])
    if name == "groups":
        # The picture of all groups leads, and the charts that it sums up are folded.
        assert html.index('<div class="overview">') < html.index(f"<summary>{title}</summary>")
    else:
        assert f"<figcaption>{title}</figcaption>" in html
    for place in range(len(found.charts)):
        layout = found.plot(place).layout
        assert layout.title.text
        assert layout.xaxis.title.text
        assert layout.yaxis.ticktext
