"""The checks that every package shares."""

import pytest

from urnstat._arguments import error_of


@pytest.mark.parametrize(
    ("confidence_level", "error"),
    [(0.95, 0.05), (0.999, 0.001), (0.9999999999999994, 6e-16), (0.9999999999999984, 1.6e-15)],
)
def test_a_confidence_level_leaves_no_more_error_than_it_says(confidence_level, error):
    assert error_of(confidence_level) == error
