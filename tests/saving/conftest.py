import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="module")
def applicants():
    """Synthetic. Men are hired at 60% and women at 30%, and each person has her own marks."""
    numbers = np.arange(400)
    is_man = numbers % 2 == 0
    return pd.DataFrame(
        {
            "id": [f"ID-{7_000_000 + n}" for n in numbers],
            "email": [f"applicant-{n}@example.org" for n in numbers],
            "sex": np.where(is_man, "man", "woman"),
            "site": np.where(numbers % 3 == 0, "north", "south"),
            "decision": np.where(numbers // 2 % 10 < np.where(is_man, 6, 3), "yes", "no"),
        }
    )
