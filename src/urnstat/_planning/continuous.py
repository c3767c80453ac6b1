"""Plans for a continuous reference, in the distance on intervals. docs/proofs/real-numbers.md proves them."""

import math
from dataclasses import dataclass

from urnstat._data.quantile_cells import PitValues
from urnstat._hypothesis_tests.goodness_of_fit.continuous import UNSEEN
from urnstat._intervals.intervals import kuiper_radius, shortfall


@dataclass(frozen=True)
class KuiperRule:
    """Rejects when the sample's distance on intervals reaches `threshold`."""

    samples: int
    epsilon: float
    threshold: float

    def rejects(self, levels: PitValues) -> bool:
        return levels.gap >= self.threshold


@dataclass(frozen=True)
class KuiperPlanner:
    """The errors allowed to Kuiper's test, for any sample size and epsilon."""

    alpha: float
    beta: float
    tolerance: float = 0.0
    lost = UNSEEN
    most_samples = 10**15

    def guess(self, epsilon: float) -> float:
        """Roughly the samples needed, by Kuiper's limit law, which beats its bound at a large alpha."""
        square = 2.0
        for _ in range(8):
            square = math.log(2 * (4 * square - 1) / self.alpha) / 2
        return ((math.sqrt(square) + shortfall(self.beta, 1)) / self._room(epsilon)) ** 2

    def for_epsilon(self, epsilon: float, most: float = math.inf) -> KuiperRule | None:
        """The rule with the fewest samples, or None if `most` are not enough."""
        samples = math.ceil((self._width / self._room(epsilon)) ** 2 * (1 + 1e-12))
        return self._rule(samples, epsilon) if samples <= min(most, self.most_samples) else None

    def for_samples(self, samples: int, reach: float) -> KuiperRule | None:
        """The rule with the least epsilon, or None if even `reach` needs more samples."""
        epsilon = self.lost + self.tolerance + self._width / math.sqrt(samples) * (1 + 1e-12)
        return self._rule(samples, epsilon) if epsilon < reach else None

    def early_rule(self, samples: int, epsilon: float, beta: float) -> KuiperRule:
        """A rule that a distribution `epsilon` away passes with chance at most `beta`."""
        return KuiperRule(samples, epsilon, epsilon - self.lost - shortfall(beta, samples))

    def log_miss(self, samples: int, epsilon: float) -> float:
        """The log of a bound on the miss, when the false alarm is `alpha`."""
        return -2 * samples * max(self._room(epsilon) - kuiper_radius(samples, self.alpha), 0) ** 2

    def _rule(self, samples: int, epsilon: float) -> KuiperRule:
        return KuiperRule(samples, epsilon, self.tolerance + kuiper_radius(samples, self.alpha))

    def _room(self, epsilon: float) -> float:
        return epsilon - self.lost - self.tolerance

    @property
    def _width(self) -> float:
        """The room that both errors need with one sample. It shrinks as the root of their number."""
        return kuiper_radius(1, self.alpha) + shortfall(self.beta, 1)
