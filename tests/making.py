"""Small tables for tests, and short ways to audit them."""

import numpy as np
import pandas as pd

import fairvis

COUNTED = {"protected": "group", "prediction": "decision", "positive": "yes", "count": "people"}
COMPAS = {
    "score": "decile_score",
    "threshold": 5,
    "label": "two_year_recid",
    "label_positive": 1,
    "adverse": True,
}
# Bickel, Hammel and O'Connell, 1975: admitted and rejected men, then women.
BERKELEY = {
    "A": (512, 313, 89, 19),
    "B": (353, 207, 17, 8),
    "C": (120, 205, 202, 391),
    "D": (138, 279, 131, 244),
    "E": (53, 138, 94, 299),
    "F": (22, 351, 24, 317),
}
RANDOM = {
    "protected": ["race", "sex"],
    "prediction": "decision",
    "positive": 1,
    "label": "truth",
    "label_positive": 1,
}


def counts(**groups):
    """A table of counts from name=(selected, applicants)."""
    rows = [
        (name, decision, people)
        for name, (k, n) in groups.items()
        for decision, people in (("yes", k), ("no", n - k))
    ]
    return pd.DataFrame(rows, columns=["group", "decision", "people"])


def audit_counts(groups, **choices):
    """Group → its selection-rate finding."""
    result = fairvis.audit(counts(**groups), **COUNTED, **choices)
    return {finding.slice["group"]: finding for finding in result.findings if finding.slice}


def find(result, metric="selection_rate", where=None, /, **values):
    wanted = {**(where or {}), **values}
    (finding,) = (f for f in result.findings if f.metric == metric and f.slice == wanted)
    return finding


def ends(estimate):
    return estimate.value, estimate.low, estimate.high


def random_people(seed, rows=3000):
    """People whose decisions and outcomes have nothing to do with who they are."""
    rng = np.random.default_rng(seed)
    truth = rng.random(rows) < 0.4
    return pd.DataFrame(
        {
            "race": rng.choice(["Asian", "Black", "White"], rows, p=[0.15, 0.3, 0.55]),
            "sex": rng.choice(["Female", "Male"], rows),
            "region": rng.choice(["East", "North", "South", "West"], rows),
            "job": rng.choice(["Admin", "Sales", "Trades"], rows),
            "years": rng.integers(0, 30, rows),
            "truth": truth.astype(int),
            "decision": (truth ^ (rng.random(rows) < 0.25)).astype(int),
        }
    )


APPLICATIONS = {"protected": "sex", "prediction": "hired", "positive": 1}


def applications(seed, people=400, rows=(12, 12), women=1.0):
    """People who apply several times, each with her own chance. Women's is `women` times men's."""
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), rng.integers(rows[0], rows[1] + 1, people))
    is_woman = (rng.random(people) < 0.5)[person]
    chance = rng.beta(0.4, 0.6, people)[person] * np.where(is_woman, women, 1)
    return pd.DataFrame(
        {
            "applicant_id": person,
            "sex": np.where(is_woman, "Female", "Male"),
            "site": rng.choice(["East", "North", "South", "West"], people)[person],
            "job": rng.integers(8, size=len(person)),
            "score": np.clip(chance + rng.normal(0, 0.1, len(person)), 0, 1),
            "truth": (rng.random(len(person)) < chance).astype(int),
            "hired": (rng.random(len(person)) < chance).astype(int),
        }
    )
