"""A bound that errs in proportion to its own probability, against the binomial law itself."""

import numpy as np
import pytest
from scipy import stats

from urnstat._intervals.inequalities import least_probability
from urnstat._intervals.proportional import raised_lower_bounds


@pytest.mark.parametrize("samples", [5, 60, 1000])
def test_the_chance_of_error_is_in_proportion_to_the_probability(samples):
    error, counts = 0.1, np.arange(samples + 1)
    # Two hits or more have a chance below (samples p)^2, which is below error * p for so small a p.
    first = np.where(counts > 1, error / samples**2, 0.0)
    bounds = raised_lower_bounds(first, lambda p: least_probability(counts, samples, error * p))
    assert np.all(bounds[2:] > first[2:])
    for p in bounds[2:] * (1 - 1e-9):
        assert stats.binom.pmf(counts[bounds > p], samples, p).sum() <= error * p
