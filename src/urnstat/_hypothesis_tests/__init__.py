"""The public tests, each in a file or folder of its own, and the default test that they share."""

from urnstat._hypothesis_tests.families import family_test
from urnstat._hypothesis_tests.goodness_of_fit.identity import identity_test, uniformity_test
from urnstat._hypothesis_tests.homogeneity.two_sample import two_sample_test
from urnstat._hypothesis_tests.independence import independence_test
from urnstat._hypothesis_tests.per_draw import per_draw_test

__all__ = [
    "family_test",
    "identity_test",
    "independence_test",
    "per_draw_test",
    "two_sample_test",
    "uniformity_test",
]
