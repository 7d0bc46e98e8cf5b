import numpy as np
import pytest
from scipy import stats

from fairvis.stats.intervals import mover_gap, mover_ratio
from fairvis.stats.means import (
    from_ratio_sums,
    from_sums,
    guarded_interval,
    mean_interval,
    ratio_terms,
)

POSITIVE = (0.0, np.inf)
SHAPES = {
    "normal": (lambda rng, size: rng.normal(10, 2, size), 10),
    "lognormal": (lambda rng, size: rng.lognormal(0, 1, size), np.exp(0.5)),
    "mostly zero": (
        lambda rng, size: rng.lognormal(0, 1, size) * (rng.random(size) < 0.3),
        0.3 * np.exp(0.5),
    ),
    "absolute error": (lambda rng, size: abs(rng.normal(0, 1, size)), np.sqrt(2 / np.pi)),
}


def moments(x):
    return from_sums(*(part.sum(-1) for part in (np.ones_like(x), x, x * x, x * x * x)))


def ratio_moments(y, w):
    return from_ratio_sums([term.sum(-1) for term in ratio_terms(y, w)])


def covered(interval, truth):
    return np.mean((interval.low <= truth) & (truth <= interval.high))


@pytest.mark.parametrize("comparisons", [1, 20])
def test_symmetric_values_get_students_interval(comparisons):
    x = np.arange(12.0)
    interval = mean_interval(moments(x), comparisons)
    expected = stats.ttest_1samp(x, 0).confidence_interval(1 - 0.05 / comparisons)
    assert (interval.low, interval.high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("sizes", [(100, 100), (100, 600)])
def test_value_gap_and_ratio_cover(shape, sizes):
    rng = np.random.default_rng(1)
    draw, mean = SHAPES[shape]
    everyone = moments(draw(rng, 5000))
    a, b = (
        mean_interval(moments(scale * draw(rng, (4000, n))), everyone=everyone, bounds=POSITIVE)
        for scale, n in zip((0.8, 1), sizes, strict=True)
    )
    assert 0.93 <= covered(a, 0.8 * mean) <= 0.98
    assert 0.93 <= covered(mover_gap(a, b), -0.2 * mean) <= 0.98
    assert 0.93 <= covered(mover_ratio(a, b), 0.8) <= 0.98


@pytest.mark.parametrize("size", [30, 60, 100, 200])
def test_a_group_that_has_none_of_the_few_large_amounts_is_not_accused(size):
    rng = np.random.default_rng(3)
    amounts = rng.lognormal(0, 0.3, (2000, size + 600))
    amounts[rng.random(amounts.shape) < 0.02] *= 10
    small, large = (
        mean_interval(moments(each), everyone=moments(amounts), bounds=POSITIVE)
        for each in np.split(amounts, [size], axis=1)
    )
    gap = mover_gap(small, large)
    assert ((gap.high < 0) | (gap.low > 0)).mean() <= 0.05


def test_thirty_lognormal_rows_cover():
    x = np.random.default_rng(2).lognormal(0, 1, (10_000, 30))
    assert covered(mean_interval(moments(x)), np.exp(0.5)) >= 0.93


@pytest.mark.parametrize("shape", SHAPES)
def test_the_guarded_interval_holds_in_the_far_tails(shape):
    draw, mean = SHAPES[shape]
    x = draw(np.random.default_rng(3), (50_000, 30))
    interval = guarded_interval(moments(x), len(x), everyone=moments(x.ravel()))
    assert covered(interval, mean) == 1


def test_the_guarded_interval_still_finds_a_real_gap():
    rng = np.random.default_rng(4)
    everyone = moments(rng.lognormal(0, 1, 20_000))
    halved = moments(rng.lognormal(0, 1, (200, 600)) / 2)
    assert np.mean(guarded_interval(halved, 20_000, everyone=everyone).high < everyone.mean) > 0.8


def test_a_constant_cell_is_never_certain():
    zeros, nearly = np.zeros(100), np.r_[np.zeros(99), 1e-6]
    assert mean_interval(moments(zeros)).high == np.inf
    assert mean_interval(moments(zeros + 0.1), everyone=moments(zeros + 0.1)).high == np.inf
    wilson = stats.binomtest(0, 100).proportion_ci(method="wilson").high
    rare = moments(np.r_[np.zeros(980), np.ones(20)])
    for x in (zeros, nearly):
        assert mean_interval(moments(x), reach=1).high == pytest.approx(wilson, rel=1e-4)
        assert mean_interval(moments(x), everyone=rare).high == pytest.approx(wilson, rel=0.05)


def test_one_row_has_no_limits_and_none_has_no_value():
    interval = mean_interval(from_sums(*np.array([[1.0, 0], [2, 0], [4, 0], [8, 0]])))
    assert (interval.value[0], interval.low[0], interval.high[0]) == (2, -np.inf, np.inf)
    assert interval.estimates()[1] is None


def test_clusters_of_one_row_give_the_interval_of_a_mean():
    x = np.random.default_rng(5).lognormal(0, 1, 50)
    ratio, mean = mean_interval(ratio_moments(x, np.ones(50))), mean_interval(moments(x))
    assert (ratio.low, ratio.high) == pytest.approx((mean.low, mean.high))


@pytest.mark.parametrize("clusters", [30, 100])
def test_a_ratio_of_sums_covers_with_uneven_clusters(clusters):
    rng = np.random.default_rng(6)

    def draw(rate):
        words = np.ceil(rng.lognormal(4, 0.7, (4000, clusters)))
        errors = rng.poisson(words * rate * rng.lognormal(-0.18, 0.6, words.shape))
        return mean_interval(ratio_moments(errors.astype(float), words), bounds=POSITIVE)

    a, b = draw(0.3), draw(0.2)
    assert 0.93 <= covered(a, 0.3) <= 0.98
    assert 0.93 <= covered(mover_gap(a, b), 0.1) <= 0.98
    assert 0.93 <= covered(mover_ratio(a, b), 1.5) <= 0.98
