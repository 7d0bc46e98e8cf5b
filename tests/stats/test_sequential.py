from itertools import product

import numpy as np
import pytest
from scipy.stats import binom

from fairvis.stats.sequential import Claim, Series, log_evidence, start_weights


def shares(k, n):
    k = np.asarray(k, dtype=float)
    return Series(k / n, np.full(k.shape, float(n)), np.full((len(k), 1), 0.25))


@pytest.mark.parametrize(("intercept", "slope"), [(0, 1), (0, 0.8), (-0.1, 1), (-1, 2)])
@pytest.mark.parametrize(("n", "m"), [(1, 1), (3, 40), (25, 4)])
def test_summed_over_every_outcome_a_true_claim_expects_no_evidence(intercept, slope, n, m):
    own, other = np.array([*product(range(n + 1), range(m + 1))]).T
    claim = Claim(shares(own[:, None], n), shares(other[:, None], m), True, intercept, slope)
    e_values = np.exp(claim.log_e_values()[:, 0])
    for rate in (0.52, 0.7, 0.99):
        on_the_line = binom.pmf(own, n, intercept + slope * rate) * binom.pmf(other, m, rate)
        assert (on_the_line @ e_values <= 1 + 1e-9).all()


@pytest.mark.parametrize(("ratio", "least", "most"), [(0.8, 0, 0.05), (0.6, 0.9, 1)])
def test_a_year_of_weekly_looks_at_rates_that_move_with_the_seasons(ratio, least, most):
    random, rates = np.random.default_rng(0), 0.4 + 0.15 * np.sin(np.arange(52) / 8)
    own, other = (random.binomial(n, r * rates, (1000, 52)) for n, r in ((14, ratio), (700, 1)))
    claim = Claim(shares(own, 14), shares(other, 700), True, slope=0.8)
    evidence = log_evidence(claim.log_e_values(), start_weights(np.full(52, 7.0)))
    assert least <= (evidence >= np.log(20)).any(axis=1).mean() <= most
