"""Scores of the pooled rows of two samples. Each array has one column of the data in each of its rows."""

from functools import cached_property

import numpy as np
from scipy import special

from urnstat._arrays import Floats

_RIDGE = 0.01
"""Added to each variance before whitening, so that a direction with none is not blown up."""


class Pooled:
    def __init__(self, rows: Floats) -> None:
        self.columns = np.ascontiguousarray(rows.T)
        self.scores = normal_scores(self.columns)
        self.sizes = standardised(np.abs(self.scores))
        width, length = self.scores.shape
        variances, axes = np.linalg.eigh((self.scores @ self.scores.T).astype(float) / length)
        # With few rows for each column, the sample's correlations are mostly noise.
        root = (axes / np.sqrt(variances.clip(0) + _RIDGE + width / length)) @ axes.T
        self.whitened = standardised(root.astype(np.float32) @ self.scores)

    @cached_property
    def centred(self) -> Floats:
        """The columns in their own units, but for one factor and their wildest values."""
        finite = self.columns.clip(-1e100, 1e100)
        low, high = np.quantile(finite, [0.005, 0.995], axis=1, keepdims=True)
        centred = finite.clip(low, high)
        centred -= centred.mean(axis=1, keepdims=True)
        return np.asarray(centred / (np.abs(centred).max() or 1), dtype=np.float32)

    @cached_property
    def summaries(self) -> dict[str, Floats]:
        """A few numbers for each row, by the words that a finding uses for them."""
        squares = self.whitened**2
        lengths = squares.sum(axis=0)
        return {
            "a row's standardised length": np.sqrt(lengths),
            "a row's largest standard score": np.abs(self.scores).max(axis=0),
            "a row's mean standard score": self.scores.mean(axis=0),
            "the unevenness of a row's entries": (squares**2).sum(axis=0) / (lengths**2 + 1e-9),
        }


def normal_scores(columns: Floats) -> Floats:
    """Van der Waerden's scores, standardised. Equal values share the score of their middle rank."""
    length = columns.shape[1]
    by_half_rank = special.ndtri(np.arange(1, 2 * length) / (2 * length)).astype(np.float32)
    scores = np.empty(columns.shape, dtype=np.float32)
    for own, values in zip(scores, columns, strict=True):
        order = np.argsort(values)
        ascending = values[order]
        edges = np.flatnonzero(np.concatenate([[True], ascending[1:] != ascending[:-1], [True]]))
        own[order] = np.repeat(by_half_rank[edges[:-1] + edges[1:] - 1], np.diff(edges))
    return standardised(scores)


def standardised(scores: Floats) -> Floats:
    """With mean 0 and variance 1 along the last axis, or 0 throughout if they hardly vary."""
    centred = scores - scores.mean(axis=-1, keepdims=True)
    spread = centred.std(axis=-1, keepdims=True)
    return np.asarray(centred / np.where(spread > 1e-4, spread, np.inf))
