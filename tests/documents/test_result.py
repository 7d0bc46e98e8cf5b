import csv
import io

import pandas as pd
import pytest

import fairvis
from fairvis.render.spreadsheet import to_csv
from tests.making import COUNTED, RANDOM, counts, find, random_people


def test_the_public_surface_is_small():
    assert len(fairvis.__all__) <= 25
    assert all(callable(getattr(fairvis, name)) for name in set(fairvis.__all__) - {"llm"})
    assert all(callable(getattr(fairvis.llm, name)) for name in fairvis.llm.__all__)


def test_findings_convert_to_a_dataframe_unrounded():
    result = fairvis.audit(random_people(0), reference="sex=Male", **RANDOM)
    frame = result.to_frame().query("metric == 'recall' and group == 'Female'")
    finding = find(result, "recall", sex="Female")
    assert len(result.to_frame()) == len(result.findings)
    assert frame[["slice_sex", "reference", "value", "gap", "gap_low"]].to_numpy().tolist() == [
        ["Female", "Male", finding.value, finding.gap.value, finding.gap.low]
    ]
    assert "equalized_odds" in set(result.to_frame("criteria").metric)


def test_an_explanation_converts_to_a_row_for_each_feature():
    result = fairvis.explain(random_people(0, 600), slice={"sex": "Female"}, **RANDOM)
    parts = result.to_frame("contributions").set_index("feature").value.to_dict()
    assert parts == result.findings[0].details.contributions


def test_a_notebook_shows_users_text_as_text():
    html = fairvis.audit(counts(**{"<b>z</b>": (10, 100), "b": (60, 100)}), **COUNTED)._repr_html_()
    assert "&lt;b&gt;z&lt;/b&gt;" in html
    assert "<b>z" not in html


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        (
            {"Black": (12, 40), "White": (48, 80)},
            "1 group is treated worse than the limits allow: “Black”.",
        ),
        (
            {"a": (100, 300), "b": (300, 700)},
            "1 group is surely treated worse, and may be beyond the limits",
        ),
        ({"a": (19, 40), "b": (20, 40)}, "No group is surely outside the limits, but for 1 group"),
        (
            {"a": (499, 1000), "b": (500, 1000), "c": (0, 5)},
            "Every group that could be judged is within the limits, but 1 group has too few",
        ),
        (
            {"Large": (2500, 5000), "Lower": (2150, 5000), "Small": (558, 900)},
            "1 group is surely treated worse, and cannot be cleared: “Lower”. “Lower” is surely "
            "behind “Small”",
        ),
        ({"a": (1, 5), "b": (4, 5)}, "Nothing could be judged"),
    ],
)
def test_the_headline_claims_no_more_than_was_shown(groups, expected):
    summary = str(fairvis.audit(counts(**groups), **COUNTED))
    assert summary.startswith(expected)
    assert not {"fair", "unbiased", "compliant"} & set(summary.lower().replace(".", " ").split())


def test_downloads_keep_accents_and_numbers_and_hold_no_formula():
    texts = ["=1+1", "+x", "-x", "@SUM(A1)", " =x", "a;b", "Québécois 日本", "-5"]
    content = to_csv(pd.DataFrame({"=name": texts, "gap": -0.25}))
    header, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig")))
    assert content.startswith(b"\xef\xbb\xbf")
    assert header == ["'=name", "gap"]
    assert [row[0] for row in rows] == [*(f"'{text}" for text in texts[:5]), *texts[5:]]
    assert {row[1] for row in rows} == {"-0.25"}
