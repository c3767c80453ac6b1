"""Is every set of k of n items equally likely? The checks count how often items are included."""

import math

import numpy as np
from scipy import special

from urnstat._arrays import Floats, Ints
from urnstat._data import Distribution, place
from urnstat._data.laws.subsets import Subsets
from urnstat._data.laws.vectors import binomial_scores, normal_quantiles
from urnstat._groups.nulls import Draws
from urnstat._hypothesis_tests.goodness_of_fit.one_sample import judge_placement
from urnstat._hypothesis_tests.rows.parts import beyond_luck, counts_part, impossible_part, strongest
from urnstat._labels.integers import Array
from urnstat._labels.values import is_numeric, show
from urnstat._report import words
from urnstat._results import Finding
from urnstat._results.building import as_part
from urnstat._results.combining import Part
from urnstat._results.finding import span_of
from urnstat._sources import count
from urnstat._sources.sequences import numbered
from urnstat._tails import Bracket
from urnstat._tails.simulation import seeded_generator
from urnstat._tails.splits import log_chi_squared_tail

_MOST_STATES = 2**22
"""With n times k above this, one item of each row stands for it in the check of all items."""
_FEW, _MOST_CONVOLVED = 24, 2**14
"""Where an item is expected at most so often, and n times k is at most this, its whole law is worked out."""
_MOST_PAIRED = 2**11
"""Pairs are counted for up to so many items. With more, only how close a row's items lie is checked."""


def subset_parts(rows: Array, law: Subsets) -> list[Part]:
    entries = numbered(rows.ravel())
    positions = law.positions(entries.labels)[entries.codes].reshape(rows.shape)
    if (strange := positions < 0).any():
        if strange.all() and is_numeric(entries.labels) != law.items.ordered:
            raise ValueError(
                f"The rows hold {show(entries.labels)}, but the items are such as {law.items.label(0)!r}. "
                "Give both as numbers, or both as text."
            )
        text = f"rows with an impossible item, such as {words.label(rows[strange].tolist()[0])}"
        return [impossible_part(text, np.asarray(strange.any(axis=1)))]
    positions.sort(axis=1)
    if (repeats := (np.diff(positions) == 0).any(axis=1)).any():
        return [impossible_part(f"rows that hold an item twice, such as row {repeats.argmax()}", repeats)]
    if law.k == law.n:
        return []
    sets = numbered(positions)
    null, rng = Draws(len(rows)), seeded_generator([sets.labels, sets.counts])
    if law.n * law.k > _MOST_STATES:
        picked = np.repeat(sets.labels, sets.counts, axis=0)[
            np.arange(len(rows)), rng.integers(law.k, size=len(rows))
        ]
        seen, counts = np.unique(positions, return_counts=True)
        singly = [_picked_part(0.77, law, picked), _items_part(0.2, null, law, seen, counts)]
        return [*singly, _neighbours_part(0.03, null, law, positions)]
    scores = _item_scores(positions, law, rng)
    counts = np.bincount(positions.ravel(), minlength=law.n)
    squares = Bracket.at(log_chi_squared_tail(float(scores @ scores), len(scores)), "counts of inclusion")
    log_chance = math.lgamma(len(rows) + 1) - special.gammaln(sets.counts + 1).sum()
    log_chance -= len(rows) * math.log(math.comb(law.n, law.k))
    together_part = _pairs_part if law.k > 1 and law.n <= _MOST_PAIRED else _neighbours_part
    return [
        *beyond_luck([Part(0.85, squares), _first_items_part(0.06, law, scores, counts)], log_chance),
        _items_part(0.06, null, law, np.arange(law.n), counts),
        together_part(0.03, null, law, positions),
    ]


def _item_scores(positions: Ints, law: Subsets, rng: np.random.Generator) -> Floats:
    """An independent standard normal for each item but the last: its count, given the items before it.

    A row with r items still to come, of m that are left, holds the next with chance r / m.
    """
    n, k = law.n, law.k
    if 2 * k > n:  # The items that are left out tell the same.
        left_out = np.ones((len(positions), n), dtype=bool)
        np.put_along_axis(left_out, positions, False, axis=1)
        positions, k = np.nonzero(left_out)[1].reshape(len(positions), n - k), n - k
    # Entry (t, j) is about the rows that have t items before item j.
    held = np.array([np.bincount(column, minlength=n) for column in positions.T])
    passed = np.cumsum(held, axis=1) - held
    waiting = np.vstack([np.full(n, len(positions)), passed[:-1]]) - passed
    chances = np.arange(k, 0, -1)[:, None] / np.arange(n, 0, -1)
    if len(positions) * k <= _FEW * n and n * k <= _MOST_CONVOLVED:
        return _rare_scores(held.sum(axis=0), waiting, chances.clip(max=1), rng)[:-1]
    _, items = at = np.nonzero((waiting > 0) & (chances < 1))
    variances = waiting[at] * chances[at] * (1 - chances[at])
    scores = binomial_scores(held[at] * 1.0, waiting[at] * 1.0, chances[at], rng)
    # The score of a rare count is mostly noise, so it gets less weight.
    weights = variances / np.sqrt(variances + 1 / 6)
    sums, squares = np.bincount(items, weights * scores, n), np.bincount(items, weights**2, n)
    return np.where(squares > 0, sums / np.sqrt(squares + 1e-300), rng.standard_normal(n))[:-1]


def _rare_scores(counts: Ints, trials: Ints, chances: Floats, rng: np.random.Generator) -> Floats:
    """The same from each item's whole count, a sum of binomials. Counts past the last are lumped with it."""
    from scipy.stats import binom

    values = np.arange(4 * _FEW)[:, None]
    at_least = (values == 0) * np.ones(len(counts))
    for own in zip(trials, chances, strict=True):
        before, at_least = at_least, binom.sf(values - 1, *own)
        for value, mass in enumerate(binom.pmf(values[:-1], *own)):
            at_least[value + 1 :] += mass * before[1 : len(values) - value]
    ends = np.vstack([at_least, np.zeros(len(counts))])
    high, low = (ends[counts.clip(max=len(values) - 1) + step, np.arange(len(counts))] for step in (0, 1))
    return -normal_quantiles(low + rng.random(len(counts)) * (high - low))


def _picked_part(weight: float, law: Subsets, picked: Ints) -> Part:
    """The default test of one item from each row."""
    whole = judge_placement(place(count(picked), Distribution.uniform(range(law.n))))
    found = []
    for each in whole.findings:
        if span := span_of(each):
            text = f"{_range_words(law, *span)}, among one picked from each row"
            found.append(Finding(text, each.observed, each.expected, each.log_pvalue))
    return Part(weight, as_part(whole, 1.0).tail, found.copy)


def _range_words(law: Subsets, first: int, last: int) -> str:
    low, high = (words.label(law.items.label(end)) for end in (first, last))
    return f"item {low}" if first == last else f"items from {low} to {high}"


def _neighbours_part(weight: float, null: Draws, law: Subsets, positions: Ints) -> Part:
    """The rows with two items at most 1, 2, 4, ... places apart."""
    gaps = 2 ** np.arange(((law.n - law.k) // (law.k - 1)).bit_length() if law.k > 1 else 0)
    closest = np.sort(np.diff(positions).min(axis=1, initial=law.n))
    # Of the sets of k, C(n - (k - 1) gap, k) have no two items that close.
    chances = -np.expm1(np.log1p(-(law.k - 1) * gaps[:, None] / (law.n - np.arange(law.k))).sum(axis=1))

    def describe(member: int) -> str:
        return f"rows with two items within {gaps[member]:,} of each other in the list of items"

    counts = np.searchsorted(closest, gaps, "right") * 1.0
    return counts_part(weight, null, counts, chances.clip(max=1 - 1e-12), len(gaps), describe)


def _items_part(weight: float, null: Draws, law: Subsets, items: Ints, counts: Ints) -> Part:
    def describe(member: int) -> str:
        return f"item {words.label(law.items.label(int(items[member])))}"

    return counts_part(weight, null, counts * 1.0, np.full(len(counts), law.k / law.n), law.n, describe)


def _pairs_part(weight: float, null: Draws, law: Subsets, positions: Ints) -> Part:
    together = np.zeros((law.n, law.n))
    for block in np.array_split(positions, 1 + len(positions) * law.n // 2**22):
        holds = np.zeros((len(block), law.n), dtype=np.float32)
        np.put_along_axis(holds, block, 1, axis=1)
        together += holds.T @ holds
    pairs = np.triu_indices(law.n, 1)

    def describe(member: int) -> str:
        first, second = (words.label(law.items.label(int(items[member]))) for items in pairs)
        return f"items {first} and {second} together"

    chance = math.comb(law.k, 2) / math.comb(law.n, 2)
    return counts_part(weight, null, together[pairs], np.full(len(pairs[0]), chance), len(pairs[0]), describe)


def _first_items_part(weight: float, law: Subsets, scores: Floats, counts: Ints) -> Part:
    """The first few items against the rest, for each place at which they could be cut."""
    left = np.arange(law.n, 1, -1.0)
    weights = 1 / np.sqrt(left * (left - 1))
    z = np.abs(np.cumsum(weights * scores)) / np.sqrt(np.cumsum(weights**2))

    def test(last: int) -> Finding:
        start, stop = (0, last + 1) if 2 * last < law.n else (last + 1, law.n)
        text = _range_words(law, start, stop - 1)
        expected = float(counts.sum() * (stop - start) / law.n)
        return Finding(text, int(counts[start:stop].sum()), expected, float(special.log_ndtr(-z[last])))

    def shows(last: int, found: Finding) -> bool:
        """Items that come together also move the scores, though their counts are as they should be."""
        variance = counts.sum() * (last + 1) * (law.n - last - 1) / law.n**2 * (law.n - law.k) / (law.n - 1)
        return bool(abs(found.observed - found.expected) > z[last] / 2 * math.sqrt(variance))

    return strongest(weight, z, 2 * len(z), test, "a range of items", most=1, shows=shows)
