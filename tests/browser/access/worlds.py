"""Synthetic files that are hard to lay out."""

import numpy as np
import pandas as pd

LONG_NAMES = [
    "Native Hawaiian or Other Pacific Islander (Not Hispanic or Latino)",
    "American Indian or Alaska Native, enrolled member of a recognised tribe",
    "Black or African American (Not Hispanic or Latino)",
    "White_including_Middle_Eastern_and_North_African_origins",
]
LONG_COLUMN = "The shift that the applicant asked for on the second page of the form"


def crowded(rows=8000):
    """Long names, forty nationalities, a score, the truth and dates."""
    random = np.random.default_rng(0)
    countries = [
        f"Country {n}" if n % 4 else f"The Federated Republic of Country {n}" for n in range(40)
    ]
    frame = pd.DataFrame(
        {
            "race": random.choice(LONG_NAMES, rows),
            "nationality": random.choice(countries, rows),
            LONG_COLUMN: random.choice(["Days, with a weekend in every four", "Nights"], rows),
            "years": random.integers(0, 30, rows),
            "date": np.datetime64("2025-01-01") + np.arange(rows) * 180 // rows,
        }
    )
    merit = frame.years / 40 + random.random(rows) / 4
    is_hit = (frame.race == LONG_NAMES[0]) | (frame.nationality == countries[4])
    score = (merit * np.where(is_hit, 0.7, 1)).round(3)
    label = (random.random(rows) < merit).astype(int)
    return frame.assign(score=score, prediction=(score >= 0.5).astype(int), label=label)
