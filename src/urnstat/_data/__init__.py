"""Counts and distributions, and the cells on which a test sets a sample against another or a reference."""

from urnstat._data.alignment import Aligned, align
from urnstat._data.counts import Counts
from urnstat._data.distribution import Distribution
from urnstat._data.layout import Layout
from urnstat._data.outcomes import Outcomes
from urnstat._data.placement import Placement, place

__all__ = ["Aligned", "Counts", "Distribution", "Layout", "Outcomes", "Placement", "align", "place"]
