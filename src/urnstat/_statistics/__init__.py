"""Each statistic's cell score, for one sample and for two."""

from urnstat._statistics.named import one_sample, two_sample
from urnstat._statistics.statistic import Statistic

__all__ = ["Statistic", "one_sample", "two_sample"]
