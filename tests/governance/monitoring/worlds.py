"""Dated decisions with exact counts, and a short way to monitor them."""

import pandas as pd

import fairvis

POLICY = """format = 1
id = "credit.v2"
approver = "Head of Compliance"
{top}
[roles]
protected = {protected}
prediction = "decision"
positive = ["yes"]
{roles}
[[rules]]
metric = "selection_rate"
{rule}
"""


def weeks(*each, start="2025-01-06"):
    """A table of counts from one {group: (selected, applicants)} for each week."""
    rows = [
        (pd.Timestamp(start) + pd.Timedelta(days=7 * week + day), group, decision, people)
        for week, groups in enumerate(each)
        for group, (k, n) in groups.items()
        for day, decision, people in ((0, "yes", k), (6, "no", n - k))
    ]
    frame = pd.DataFrame(rows, columns=["when", "group", "decision", "people"])
    return frame.assign(when=frame["when"].dt.strftime("%Y-%m-%d"))


def write_policy(
    folder, top="", protected=("group",), roles='count = "people"', rule="min_ratio = 0.8"
):
    path = folder / "policy.toml"
    path.write_text(POLICY.format(top=top, protected=list(protected), roles=roles, rule=rule))
    return path


def monitor(data, policy, **options):
    """On the day of the last decision, where the dates are written year first."""
    usual = {"time": "when", "window": "7d", "history": "none"}
    frame = data if isinstance(data, pd.DataFrame) else None
    if frame is None and data.suffix == ".csv":
        frame = pd.read_csv(data)
    if frame is not None and "when" in frame and "today" not in options:
        days = frame["when"].astype(str)
        if days.str.fullmatch(r"\d{4}-\d\d-\d\d").all():
            usual["today"] = days.max()
    return fairvis.monitor(data, policy=policy, **usual | options)


def drifts(result):
    return [finding for finding in result.findings if finding.check == "drift"]


def said(result, words):
    return any(words in note for note in result.notes)


EVEN = {"A": (3000, 5000), "B": (3000, 5000)}
SLIPPED = {"A": (3000, 5000), "B": (2580, 5000)}
FAILING = {"A": (3000, 5000), "B": (1500, 5000)}
