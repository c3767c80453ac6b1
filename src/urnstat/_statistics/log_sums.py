"""Sums of exponentials, in logs."""

import numpy as np

from urnstat._arrays import Floats


def log_sum(terms: Floats) -> tuple[Floats, Floats]:
    """Log sums of exponentials that keep their precision near 0, and the terms over the largest, in place."""
    largest = terms.argmax(axis=-1)[..., None]
    top = np.take_along_axis(terms, largest, -1)
    terms -= top
    weights = np.exp(np.maximum(terms, -700, out=terms), out=terms)
    np.put_along_axis(weights, largest, 0, -1)
    others = weights.sum(axis=-1)
    np.put_along_axis(weights, largest, 1, -1)
    return top[..., 0] + np.log1p(others), weights
