"""Each statistic's cell score, and bounds on its miss."""

from urnstat._statistics.named import one_sample, two_sample
from urnstat._statistics.statistic import Statistic

__all__ = ["Statistic", "one_sample", "two_sample"]
