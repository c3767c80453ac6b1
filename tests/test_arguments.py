"""The checks that every package shares."""

import pytest

from urnstat._arguments import check_fraction, error_of


def test_a_number_past_the_floats_is_no_fraction():
    with pytest.raises(ValueError, match="alpha must lie between 0 and 1"):
        check_fraction("alpha", 10**400, 0.05)


@pytest.mark.parametrize(
    ("confidence_level", "error"),
    [(0.95, 0.05), (0.999, 0.001), (0.9999999999999994, 6e-16), (0.9999999999999984, 1.6e-15)],
)
def test_a_confidence_level_leaves_no_more_error_than_it_says(confidence_level, error):
    assert error_of(confidence_level) == error
