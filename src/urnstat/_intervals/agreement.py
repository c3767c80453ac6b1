"""Makes an interval leave out 0 exactly when its test rejects. docs/proofs/default-test.md has the proof."""

import math
from collections.abc import Callable

_NEAR = 0.1
"""The test alone speaks for distances at which this part of the error allowed covers any changed draw."""


def with_test(
    ends: Callable[[float], tuple[float, float]], log_pvalue: float, draws: int, error: float
) -> tuple[float, float]:
    """`draws` is the size of the sample, or of the smaller one."""
    low, high = ends(error)
    near, ruled_out = _NEAR * error / draws, (error - math.exp(log_pvalue)) / draws
    return max(low, near) if ruled_out >= near else max(ruled_out, 0.0), max(high, near)
