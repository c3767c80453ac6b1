"""The parts of the test of a family of locations and scales. docs/proofs/models.md proves their levels.

A standardised sample has one law, whichever member it came from. Everyday p-values come from simulating that
law. For deeper ones, the sample is given a fresh location and scale (Durbin, 1961), which makes it standard.
"""

import math
from functools import cache, partial

import numpy as np
from scipy import special

from urnstat._arrays import Floats, Ints
from urnstat._hypothesis_tests.families.real.sample import LAWS, RealSample
from urnstat._hypothesis_tests.families.real.standard_laws import StandardLaw
from urnstat._results.combining import Part, combine_with_everyday, e_value_tail, log_e_value
from urnstat._tails import Bracket
from urnstat._tails.simulation import seeded_generator, simulated_tail

_EVERYDAY_WEIGHT = 0.98
_RANKS = 120
"""A larger sample is simulated only at this many ranks or fewer, so that the cost does not grow with it."""
_EDGES = special.ndtr(np.linspace(-4.5, 4.5, 61))
"""The quantiles that bound the cells of the likelihood ratio."""
_STRENGTHS = 2.0 ** np.arange(-13, 2.1, 0.5)
_IMPORTANCE_DRAWS = 1000
_WORTH_SAMPLING = (1.0, 40.0)
"""Below the first log likelihood ratio nothing is found, and above the second its reciprocal will do."""
_MOST_HALVINGS = 12


def joint_tail(sample: RealSample) -> Bracket:
    """The p-value of all the parts together."""
    law, ordered, rng = sample.law, sample.ordered, seeded_generator(sample.seed(1))
    location, scale = law.fit(ordered, np.full(sample.size, 1 / sample.size))
    fresh_location, fresh_scale = law.draw_fit(rng, sample.size)
    standard = fresh_location + fresh_scale * (ordered - location) / scale
    parts = [
        Part(0.8, _ratio_tail(sample.family, _counts(law, standard, _EDGES), rng)),
        Part(0.1, _histogram_tail(law, standard)),
        Part(0.1, Bracket.at(min(law.log_outlier_tail(ordered), 0.0), "the most outlying value")),
    ]
    return combine_with_everyday(parts, partial(_everyday_tail, sample), _EVERYDAY_WEIGHT).tail


def chosen_ranks(size: int) -> Ints:
    """All ranks of a small sample, from 0. Of a large one, those that are evenly spaced on a normal scale."""
    if size <= _RANKS:
        return np.arange(size)
    reach = -special.ndtri(0.5 / size)
    return np.unique((size * special.ndtr(np.linspace(-reach, reach, _RANKS))).astype(np.int64))


def draw_ordered(law: StandardLaw, ranks: Ints, rng: np.random.Generator, rows: int) -> Floats:
    """Standard samples at these ranks alone. Uniform order statistics are ratios of sums of gammas."""
    sums = rng.standard_gamma(np.append(np.diff(ranks, prepend=-1), 1), (rows, len(ranks) + 1)).cumsum(axis=1)
    return law.ppf(sums[:, :-1] / sums[:, -1:])


def standardised(law: StandardLaw, ranks: Ints, rows: Floats) -> Floats:
    location, scale = law.fit(rows, _shares(ranks))
    return (rows - location[..., None]) / scale[..., None]


def _shares(ranks: Ints) -> Floats:
    """The share of the sample that each rank stands for."""
    spans = np.gradient(ranks)
    return spans / spans.sum()


def _everyday_tail(sample: RealSample) -> Bracket:
    law, ranks = sample.law, chosen_ranks(sample.size)
    shares, levels = _shares(ranks), (ranks + 0.5) / sample.size

    def statistics(rows: Floats) -> list[Floats]:
        """Zhang's ZA, and Anderson and Darling's statistic, are both sums of binomial divergences."""
        z = standardised(law, ranks, rows)
        below = law.cdf(z).clip(1e-300, 1 - 1e-16)
        gaps = levels * np.log(levels / below) + (1 - levels) * np.log((1 - levels) / (1 - below))
        return [gaps @ (shares / levels / (1 - levels)), gaps @ shares, *law.shapes(z, shares, levels)]

    # Three values have only one kind of shape, and are often evenly spaced through rounding alone.
    weights = [4, 2, *(weight if sample.size > 3 else 0 for weight in law.shape_weights)]
    draw = partial(draw_ordered, law, ranks)
    return simulated_tail(sample.ordered[ranks], draw, statistics, weights, sample.seed(2))


def _counts(law: StandardLaw, standard: Floats, edges: Floats) -> Ints:
    return np.diff(np.searchsorted(standard, law.ppf(edges)), prepend=0, append=len(standard))


@cache
def _alternatives(family: str) -> tuple[Floats, Floats]:
    """The cells' masses under each distortion, once it is standardised, and their logs over the null's."""
    law = LAWS[family]
    scores, null = np.linspace(-6, 6, 481), np.diff(_EDGES, prepend=0, append=1)
    variates, shares = law.ppf(special.ndtr(scores)), special.softmax(-(scores**2) / 2)
    bent = np.array([bend(variates, strength) for bend in law.distortions for strength in _STRENGTHS])
    location, scale = law.fit(bent, shares)
    cuts = location[:, None] + scale[:, None] * law.ppf(_EDGES)
    below = special.ndtr([np.interp(own, row, scores) for own, row in zip(cuts, bent, strict=True)])
    masses = 0.99 * np.diff(below, prepend=0, append=1) + 0.01 * null
    return masses, np.log(masses / null)


def _ratio_tail(family: str, counts: Ints, rng: np.random.Generator) -> Bracket:
    """The tail of the mean likelihood ratio of many alternatives, by sampling from them (Harrison, 2012)."""
    (masses, log_ratios), size = _alternatives(family), int(counts.sum())
    divergences = (masses * log_ratios).sum(axis=1)
    visible = divergences >= min(2 / size, divergences.max())
    masses, log_ratios = masses[visible], log_ratios[visible]
    own = float(special.logsumexp(log_ratios @ counts)) - math.log(len(masses))
    if not _WORTH_SAMPLING[0] < own < _WORTH_SAMPLING[1]:
        return e_value_tail(own)
    drawn = rng.multinomial(size, masses[rng.integers(len(masses), size=_IMPORTANCE_DRAWS)])
    logs = np.append(special.logsumexp(drawn @ log_ratios.T, axis=1) - math.log(len(masses)), own)
    log_pvalue = float(special.logsumexp(-logs[logs >= own - 1e-6])) - math.log(len(logs))
    return Bracket.at(log_pvalue, "importance sampling of likelihood ratios")


def _histogram_tail(law: StandardLaw, standard: Floats) -> Bracket:
    """For any other departure: the mean likelihood ratio of Dirichlet mixtures, on equal cells."""
    size = len(standard)
    finest = 2 ** min(size.bit_length() + 1, _MOST_HALVINGS)
    counts, logs = _counts(law, standard, np.arange(1, finest) / finest), []
    priors = 8.0 ** np.arange(-1, math.log(size, 8))
    while (cells := len(counts)) > 2:
        each = special.gammaln(counts + priors[:, None]).sum(axis=1) - cells * special.gammaln(priors)
        whole = special.gammaln(cells * priors + size) - special.gammaln(cells * priors)
        logs += list(each - whole + size * math.log(cells))
        counts = counts[::2] + counts[1::2]
    return e_value_tail(log_e_value(np.full(len(logs), 1 / len(logs)), logs))
