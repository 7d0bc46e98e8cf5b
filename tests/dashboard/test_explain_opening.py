"""Which gap Explain opens on."""

from types import SimpleNamespace

import fairvis
from fairvis.api.studies import open_study
from fairvis.core.slices import Slice
from fairvis.dashboard import explain
from fairvis.dashboard.state import Focus
from fairvis.data.phrases import unworded


def test_with_no_group_flagged_it_is_the_protected_group_furthest_behind(shared_file):
    path = shared_file("real/hmda-register-2024.csv")
    study = open_study(path, fairvis.preview(path).suggested, None)
    workspace = SimpleNamespace(settings=study.recipe.settings, focus=Focus())
    _, target = explain._first_target(workspace, study.population)
    # 121 of 195 were approved, against 349 of 473.
    assert target.subgroup == {"derived_ethnicity": "Hispanic or Latino"}
    assert target.reference == {"derived_ethnicity": "Not Hispanic or Latino"}


def test_a_range_from_a_band_reads_from_its_lower_end_and_is_stored_as_before():
    group = Slice({"debt": "50%-60% and over"})
    assert (group.label, group.exact_label) == ("debt 50% and over", "debt 50%-60% and over")
    assert unworded(group.label) == unworded(group.exact_label)
