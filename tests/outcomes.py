"""Synthetic amounts and classes, with whatever is planted in them."""

import numpy as np
import pandas as pd

PAY = {"task": "regression", "protected": ["sex", "race"], "prediction": "pay", "label": "worth"}
PLANS = {"task": "multiclass", "protected": ["sex", "race"], "prediction": "plan", "label": "need"}
TIERS = ["Bronze", "Silver", "Gold"]


def people(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "sex": random.choice(["Female", "Male"], rows),
            "race": random.choice(["Asian", "Black", "White"], rows, p=[0.2, 0.3, 0.5]),
            "site": random.choice(["North", "South", "East", "West"], rows),
            "date": np.datetime64("2025-01-01") + np.arange(rows) * 90 // rows,
        }
    )
    return frame, random


def pay(rows=3000, seed=0, women=1.0, sigma=0.3):
    """Women are paid `women` times their worth, give or take."""
    frame, random = people(rows, seed)
    frame["worth"] = 50_000 * random.lognormal(0, sigma, rows)
    factor = np.where(frame.sex == "Female", women, 1)
    return frame.assign(pay=frame.worth * factor * random.lognormal(0, 0.1, rows))


def plans(rows=3000, seed=0, demoted=0.0):
    """Of the women who need Gold, a share `demoted` more are given Bronze."""
    frame, random = people(rows, seed)
    frame["need"] = random.choice(TIERS, rows)
    frame["plan"] = frame.need.where(random.random(rows) < 0.85, random.choice(TIERS, rows))
    is_hit = (frame.sex == "Female") & (frame.need == "Gold") & (random.random(rows) < demoted)
    return frame.assign(plan=frame.plan.mask(is_hit, "Bronze"))


def found(result, metric, **group):
    return next(f for f in result.findings if f.metric == metric and f.slice == group)


def policy_text(rule, task="regression", prediction="pay", label="worth"):
    return (
        f'format = 1\nid = "p.v1"\napprover = "Head of Pay"\ndepth = 1\n[roles]\ntask = "{task}"\n'
        f'protected = ["sex"]\nprediction = "{prediction}"\nlabel = "{label}"\n[[rules]]\n{rule}\n'
    )


def salaries(seed, women=0.8, richest=2_000_000, each=500):
    """Women are paid `women` times as much as men, but for the `richest` of them."""
    random = np.random.default_rng(seed)
    amounts = 50_000 * random.lognormal(0, 0.3, 2 * each) * np.repeat([women, 1], each)
    amounts[0] = richest or amounts[0]
    return pd.DataFrame({"sex": np.repeat(["Female", "Male"], each), "pay": amounts})
