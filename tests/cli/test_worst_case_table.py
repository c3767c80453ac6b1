"""The table of several worst cases gives thresholds that can be used, and rounds its bounds up."""

from fractions import Fraction

import pytest

import urnstat as us
from urnstat._cli.planning import _Several


@pytest.mark.parametrize("n", [50, 2**64])
def test_each_row_keeps_its_threshold_and_its_bounds(n):
    cases = {
        name: us.worst_case(n, 100, epsilon=0.5, statistic=name, alpha=0.1) for name in ("tv", "collisions")
    }
    for row in str(_Several(cases)).splitlines()[1:]:
        name, threshold, false_alarm, miss, _ = row.split()
        assert 1 - Fraction(threshold) == pytest.approx(1 - cases[name].threshold, rel=1e-9, abs=0)
        assert float(false_alarm) >= cases[name].false_alarm
        assert float(miss) >= cases[name].miss
