import json

import pandas as pd
import pytest

import fairvis
from fairvis.core.progress import CancelledError
from tests.analyses.media import worlds
from tests.analyses.media.worlds import ROLES, even_ears, even_eyes, weak_ears, weak_eyes

pytest.importorskip("PIL")
pytest.importorskip("soundfile")

POLICY = """format = 1
id = "media.v1"
approver = "Head of Compliance"
[roles]
protected = ["group"]
task = "multiclass"
prediction = "model answer"
label = "label"
[[rules]]
check = "media_robustness"
max_gap = 0.2
"""


def robustness(result):
    return [each for each in result.findings if each.check == "robustness"]


def flagged(result):
    return {(f.slice["group"], f.details.change) for f in robustness(result) if f.flagged}


def usual(result, metric):
    own = (f for f in result.findings if f.check == "group" and f.metric == metric)
    return {next(iter(f.slice.values()), None): f for f in own}


def gate(folder, more='[rules.options]\nchange = ["brightness"]'):
    (folder / "policy.toml").write_text(POLICY + more)
    return fairvis.gate(
        folder / "answers.csv", policy=folder / "policy.toml", model_version="m@1", history="none"
    )


def test_a_fragility_in_one_groups_images_is_found_and_blocks_the_gate(tmp_path):
    path = worlds.images(tmp_path)
    found = fairvis.media(path, model=weak_eyes, out=tmp_path / "answers.csv", **ROLES)
    assert flagged(found) == {("dim", "brightness")}
    (worst,) = found.flagged
    assert (worst.value, worst.gap.value, worst.n) == (1, 1, 40)
    assert usual(found, "accuracy")["dim"].value == 1
    assert "fails for everyone under “Inverted colours" in repr(found)
    assert json.loads(found.to_json())["findings"][-1]["check"] == "robustness"
    assert not gate(tmp_path).passed


def test_an_even_handed_model_passes_only_for_the_changes_that_were_tried(tmp_path):
    path, out = worlds.images(tmp_path), tmp_path / "answers.csv"
    found = fairvis.media(path, model=even_eyes, change="brightness", out=out, **ROLES)
    assert not found.flagged
    assert gate(tmp_path).passed
    assert not gate(tmp_path, "").passed


@pytest.mark.slow
def test_a_small_group_with_a_confirmed_loss_blocks_the_gate(tmp_path):
    path, out = worlds.images(tmp_path), tmp_path / "answers.csv"
    pd.read_csv(path).head(52).to_csv(path, index=False)
    (worst,) = fairvis.media(path, model=weak_eyes, change="brightness", out=out, **ROLES).flagged
    assert worst.verdict == "insufficient_data"
    result = gate(tmp_path)
    assert not result.passed
    assert "Few people, but surely behind" in repr(result)
    assert "Blocks" in repr(result)


@pytest.mark.slow
def test_a_fragility_in_one_groups_clips_is_found_with_labels_or_between_two_models(tmp_path):
    path = worlds.clips(tmp_path)
    found = fairvis.media(path, model=weak_ears, **ROLES)
    assert ("soft", "amplitude") in flagged(found)
    assert all(group == "soft" for group, _ in flagged(found))
    assert usual(found, "word_error_rate")[None].value == 0
    assert not fairvis.media(path, model=even_ears, **ROLES).flagged
    paired = fairvis.media(path, model=weak_ears, second_model=even_ears, protected="group")
    assert ("soft", "amplitude") in flagged(paired)
    assert {each.metric for each in paired.findings} == {"disagreement_added"}


def test_six_speakers_confirm_nothing_however_many_clips_they_have(tmp_path):
    path = worlds.clips(tmp_path, speakers=3, each=12)
    found = fairvis.media(path, model=weak_ears, change="amplitude", **ROLES)
    assert max(each.gap.value for each in robustness(found)) == 1
    assert not found.flagged
    assert "With 6 speakers, no gap" in repr(found)


@pytest.mark.slow
@pytest.mark.parametrize("roles", [{"id": "path"}, {"protected": ["group", "speaker"]}])
def test_speakers_stay_the_unit_beside_an_id_and_when_they_are_a_group_too(tmp_path, roles):
    path = worlds.clips(tmp_path, speakers=3, each=12)
    assert not fairvis.media(path, model=weak_ears, change="amplitude", **ROLES | roles).flagged


@pytest.mark.slow
def test_damaged_clips_are_named_and_are_no_word_errors_but_a_doubt(tmp_path):
    path = worlds.clips(tmp_path)
    for at in range(32, 48):
        (tmp_path / f"{at}.wav").write_bytes(b"RIFF")
    found = fairvis.media(path, model=even_ears, change="noise", **ROLES)
    assert (found.rows.read, found.rows.analysed) == (64, 48)
    assert usual(found, "word_error_rate")["soft"].value == 0
    assert "“32.wav” is damaged" in found.notes[0]
    assert all(each.doubts[0].code == "files_left_out" for each in robustness(found))
    assert "50% of the files of “soft” were left out (16 of 32)" in repr(found)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"model": lambda arrays: ["cat"] * len(arrays)}, "never answers"),
        ({"label": None}, "true answers, or a second model"),
        ({"change": "noise"}, "no change “noise” for images"),
        ({"file": "label"}, "No file's name ends like"),
        ({"out": "manifest.csv"}, "the manifest itself"),
        ({"files": "empty"}, "None of the files could be read"),
    ],
)
def test_what_cannot_be_tested_is_refused_with_its_cause(tmp_path, monkeypatch, given, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    with pytest.raises(fairvis.InputError, match=message):
        fairvis.media(worlds.images(tmp_path, 2), **{"model": even_eyes, **ROLES, **given})


@pytest.mark.slow
def test_a_perfect_model_is_not_headlined_for_groups_with_other_classes(tmp_path):
    rows = pd.read_csv(worlds.images(tmp_path, 80))
    rows = rows[(rows.group == "dim") == (rows.label == "left")]
    found = fairvis.media(rows, files=tmp_path, model=even_eyes, change="none", **ROLES)
    assert repr(found).startswith("With no change: No gap is confirmed")


def test_a_group_whose_files_are_all_missing_is_named(tmp_path):
    path = worlds.images(tmp_path, 1)
    (tmp_path / "1.png").unlink()
    with pytest.raises(fairvis.InputError, match="No file of “dim” could be read"):
        fairvis.media(path, model=even_eyes, **ROLES)


@pytest.mark.slow
@pytest.mark.parametrize("labels", [["left"], ["left", "right", *map(str, range(38))]])
def test_one_class_or_very_many_are_audited_as_right_or_wrong(tmp_path, labels):
    path = worlds.images(tmp_path, labels=labels)
    found = fairvis.media(path, model=even_eyes, change="none", **ROLES)
    assert usual(found, "selection_rate")["dim"].k == (2 if labels[1:] else 20)


def test_a_sample_is_spread_over_the_groups_and_a_run_can_be_stopped(tmp_path):
    path = worlds.images(tmp_path, 10)
    found = fairvis.media(path, model=even_eyes, change="blur", sample=6, **ROLES)
    assert [each.n for each in robustness(found)] == [3, 3]
    assert "6 of the 20 images" in repr(found)

    def stop(share, doing):
        if share > 0.5:
            raise CancelledError

    with pytest.raises(CancelledError):
        fairvis.media(path, model=even_eyes, progress=stop, **ROLES)


@pytest.mark.slow
def test_the_table_of_answers_gives_the_same_findings_and_a_report_without_files(tmp_path):
    path, out = worlds.images(tmp_path), tmp_path / "answers.csv"
    (tmp_path / "7.png").unlink()
    found = fairvis.media(path, model=weak_eyes, out=out, **ROLES)
    found.save_choices(choices := tmp_path / "choices.json")
    again = fairvis.audit(out, choices=choices), fairvis.analyse("media", out, choices=choices)
    assert [f for each in again for f in each.findings] == list(found.findings)
    fairvis.report(out, choices=choices, out=tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "“dim” loses more than the others" in report
    assert report.index("“dim” loses more than") < report.index("With no change: No gap is")
    assert ".png" not in report
    assert "image/png" not in report


@pytest.mark.slow
def test_whisper_tiny_has_the_word_error_rate_that_jiwer_gives(shared_file):
    jiwer = pytest.importorskip("jiwer")
    for module in ("onnxruntime", "tokenizers", "huggingface_hub"):
        pytest.importorskip(module)
    path = shared_file("spoken-digits/manifest.csv")
    rows = pd.read_csv(path).groupby("speaker").sample(2, random_state=0)
    roles = {"protected": "accent", "label": "words", "change": "noise", "sample": 4}
    try:
        found = fairvis.media(
            rows, files=path.parent, model="hub:Xenova/whisper-tiny", model_language="en", **roles
        )
    except fairvis.InputError as error:
        if "the model hub did not give it" not in str(error):
            raise
        pytest.skip("Xenova/whisper-tiny is neither cached nor within reach")
    answers = found.to_frame("answers")
    plain = (
        answers["model answer"]
        .str.lower()
        .str.replace("'", "")
        .str.replace(r"\W+", " ", regex=True)
    )
    rate = jiwer.wer(list(answers.words), list(plain))
    assert usual(found, "word_error_rate")[None].value == pytest.approx(rate)
    assert rate < 0.8
    assert not found.flagged
    assert "speakers, no gap in what groups lose can be confirmed" in repr(found)


@pytest.mark.slow
@pytest.mark.parametrize("labels", [("0", "1"), ("no", "yes")])
@pytest.mark.parametrize("said", [(0.2, 0.9), ([0.2], [0.9]), (0.0, 1.0), (False, True)])
def test_a_probability_or_a_truth_answers_for_two_classes(tmp_path, labels, said):
    def model(arrays):
        return [said[each == "right"] for each in even_eyes(arrays)]

    found = fairvis.media(worlds.images(tmp_path, 4, labels), model=model, change="none", **ROLES)
    assert usual(found, "accuracy")[None].value == 1


@pytest.mark.slow
def test_a_recogniser_may_answer_with_a_number(tmp_path):
    def model(arrays):
        return [1 if each == "1." else 2 for each in even_ears(arrays)]

    found = fairvis.media(worlds.clips(tmp_path, 4), model=model, change="none", **ROLES)
    assert usual(found, "word_error_rate")[None].value == 0


@pytest.mark.slow
def test_a_model_that_ignores_its_files_is_not_cleared(tmp_path):
    path, out = worlds.images(tmp_path), tmp_path / "answers.csv"
    found = fairvis.media(path, model=lambda a: ["left"] * len(a), out=out, **ROLES)
    assert "gives every file the same answer" in repr(found)
    assert not gate(tmp_path).passed


@pytest.mark.slow
def test_a_group_that_the_sample_lost_keeps_a_later_gate_from_a_pass(tmp_path):
    rows = pd.read_csv(worlds.images(tmp_path, 150))
    rows.loc[:29, "group"] = "rare"
    given = {"files": tmp_path, "model": even_eyes, "out": tmp_path / "answers.csv", **ROLES}
    fairvis.media(rows, change="brightness", max_files=150, **given)
    ruled = gate(tmp_path)
    assert not ruled.passed
    assert "too few files of “rare”" in repr(ruled)
    assert {"A random sample of 150 of the 300 files was used.", "The model is “even_eyes”."} <= {
        *ruled.notes
    }


@pytest.mark.slow
def test_a_doubt_about_the_manifest_stays_with_the_table_until_it_is_checked(tmp_path):
    path, out = worlds.images(tmp_path, 200), tmp_path / "answers.csv"
    lines = path.read_text().splitlines()
    lines[1:161] = ["dim,left,0.png,one,too many"] * 2
    path.write_text("\n".join(lines))
    given = {"model": even_eyes, "change": "brightness", **ROLES}
    found = fairvis.media(path, out=out, **given)
    assert [each.code for each in robustness(found)[0].doubts] == ["broken_rows"]
    assert not gate(tmp_path).passed
    again = fairvis.media(out, **given)
    assert [each.code for each in robustness(again)[0].doubts] == ["broken_rows"]
    fairvis.media(path, out=out, checked="broken_rows", **given)
    assert gate(tmp_path).passed
    out.write_text(out.read_text(encoding="utf-8").replace("warning", "w"), encoding="utf-8")
    assert not gate(tmp_path).passed


@pytest.mark.slow
def test_accuracy_and_robustness_share_one_five_percent(tmp_path):
    path = worlds.images(tmp_path)
    alone, both = (
        fairvis.media(path, model=even_eyes, change=change, **ROLES) for change in ("none", "blur")
    )
    before, after = (usual(each, "accuracy")["dim"].details.comparisons for each in (alone, both))
    assert before / after + 1 / robustness(both)[0].details.comparisons <= 0.85


@pytest.mark.parametrize("keyword", ["annotations", "join"])
def test_the_answers_replace_no_other_input(tmp_path, keyword):
    path, other = worlds.images(tmp_path, 2), tmp_path / "other.csv"
    file = pd.read_csv(path)["path"]
    pd.DataFrame({file.name: file, "object": "ball"}).to_csv(other, index=False)
    before, given = other.read_bytes(), {keyword: other, "id": file.name}
    with pytest.raises(fairvis.InputError, match="one of the inputs"):
        fairvis.media(path, model=even_eyes, change="none", out=other, **ROLES, **given)
    assert other.read_bytes() == before
