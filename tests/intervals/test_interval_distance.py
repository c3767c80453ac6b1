"""The bounds on the distance on intervals, against Kuiper's exact law and its limit."""

from fractions import Fraction
from math import comb

import numpy as np
import pytest

from urnstat._intervals import intervals as bounds


def exact_tail(m, v):
    """Turn the circle to start at the draw before which the gap is least; then use Steck's determinant."""
    lows = [max(Fraction(i + 1, m) - v, 0) for i in range(1, m)]
    minors = [1]
    for k in range(1, m):
        widths = [max(Fraction(i + 1, m) - lows[k - 1], 0) for i in range(k)]
        minors.append(-sum(comb(k, i) * (-widths[i]) ** (k - i) * minors[i] for i in range(k)))
    return 1 - m * minors[-1]


def test_the_exact_tail_is_stephens():
    """For three draws and v of at least 2/3 it is 3 (1 - v)^2."""
    assert exact_tail(3, Fraction(4, 5)) == Fraction(3, 25)


@pytest.mark.parametrize("m", [2, 5, 30, 80])
def test_kuipers_tail_is_bounded(m):
    for level in (0.5, 0.01, 1e-9, 1e-30):
        radius = bounds.kuiper_radius(m, level)
        assert exact_tail(m, min(Fraction(int(radius * 4096), 4096), 1)) <= level
        assert bounds.log_kuiper_tail(radius, m) == pytest.approx(np.log(level))


@pytest.mark.parametrize("z", [2, 3, 5, 10])
def test_it_is_within_a_factor_of_three_of_the_limit_law(z):
    limit = np.log(2 * (4 * z * z - 1)) - 2 * z * z
    assert limit < bounds.log_kuiper_tail(z / 1000, 10**6) < limit + np.log(3)


def test_two_samples_cover_the_distance():
    rng, p = np.random.default_rng(0), np.full(100, 0.01)
    q = p + np.repeat([-0.002, 0.002, 0.002, -0.002], 25)
    found = [
        bounds.between_samples(rng.multinomial(3000, p), rng.multinomial(9000, q), 0.2) for _ in range(200)
    ]
    assert np.mean([low <= 0.1 <= high for low, high in found]) >= 0.8
    assert np.mean([high - low for low, high in found]) < 0.08
