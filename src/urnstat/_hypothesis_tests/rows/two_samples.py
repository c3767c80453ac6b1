"""Do two samples of vectors come from one distribution?

Every score of a row here depends on the pooled rows alone, so its law under shuffling is known. Arrays hold
one column of the data, or one score, in each of their rows.
"""

from functools import partial

import numpy as np
from scipy import special

from urnstat._arrays import Bools, Floats, Ints
from urnstat._groups.nulls import Shuffles
from urnstat._hypothesis_tests.rows.parts import (
    LEVELS,
    Columns,
    Cut,
    cell_counts,
    counts_part,
    finding_of,
    pair_words,
    strongest,
    unless_named,
)
from urnstat._hypothesis_tests.rows.pooled import Pooled, standardised
from urnstat._hypothesis_tests.rows.shuffled import shuffled_tail
from urnstat._results import Finding
from urnstat._results.combining import Part, combine_with_everyday
from urnstat._tails import Bracket
from urnstat._tails.simulation import seeded_generator

_EVERYDAY_WEIGHT = 0.85
_MOST_SHUFFLED = 2**14
"""With more rows than this in all, or more entries than the next, nothing is simulated."""
_MOST_SHUFFLED_ENTRIES = 2**20


def two_sample_parts(first: Floats, second: Floats, names: list[str]) -> list[Part]:
    rows = _at_one_precision(np.concatenate([first, second]), min(len(first), len(second))) + 0.0
    # In an order of their own, the pooled rows no longer tell which sample they came from.
    order = np.argsort(np.ascontiguousarray(rows).view(f"V{8 * rows.shape[1]}").ravel(), kind="stable")
    rows, in_first = rows[order], order < len(first)
    null, rng, pooled = Shuffles(len(first), len(rows)), seeded_generator([rows]), Pooled(rows)
    if not (is_new := (rows[1:] != rows[:-1]).any(axis=1)).all():  # Equal rows take a random order.
        in_first = in_first[np.lexsort((rng.random(len(rows)), np.cumsum(np.append(True, is_new))))]
    pairs = partial(_pair_part, null, in_first, names)
    all_columns = partial(_squares_part, *_random_pairs(in_first, rng))
    summaries = pooled.summaries
    parts = [
        *_columns(null, in_first, pooled.columns, [f"column {name}" for name in names]).parts(0.3),
        _commonest_part(0.08, null, in_first, pooled.columns, names),
        pairs(0.12, pooled.whitened, None, "{pair} are on the same side of their medians", pooled.scores),
        pairs(0.04, pooled.sizes, None, "{pair} are both far out or both central"),
        pairs(
            0.02, pooled.sizes, pooled.scores, "column {second} is high just when column {first} is far out"
        ),
        all_columns(0.1, pooled.scores, "the means of all columns"),
        all_columns(0.06, pooled.whitened, "the whitened means of all columns"),
        all_columns(0.06, standardised(pooled.scores**2), "the spreads of all columns"),
    ]
    of_rows = _columns(null, in_first, np.array(list(summaries.values())), list(summaries))
    parts += unless_named(parts, of_rows.parts(0.22))
    if len(rows) > _MOST_SHUFFLED or rows.size > _MOST_SHUFFLED_ENTRIES:
        return parts
    return [combine_with_everyday(parts, partial(shuffled_tail, pooled, in_first, rng), _EVERYDAY_WEIGHT)]


def _at_one_precision(rows: Floats, fewest: int) -> Floats:
    """Rounds each column of which a whole sample could be float32, lest its 0.1 differ from the other's."""
    with np.errstate(over="ignore"):
        narrow = rows.astype(np.float32)
    could_be_narrow = np.count_nonzero(narrow == rows, axis=0) >= fewest
    return np.where(could_be_narrow & (np.abs(rows) < 2**16), narrow, rows)


def _columns(null: Shuffles, in_first: Bools, columns: Floats, subjects: list[str]) -> Columns:
    ascending = np.sort(columns, axis=1)
    cuts = ascending[:, np.rint(LEVELS * null.whole).astype(int).clip(1, null.whole - 1) - 1]
    counts = cell_counts(np.sort(columns[:, in_first], axis=1), cuts)
    return Columns(null, Cut(cuts, cell_counts(ascending, cuts), counts), subjects)


def _commonest_part(
    weight: float, null: Shuffles, in_first: Bools, columns: Floats, names: list[str]
) -> Part:
    """Each column's commonest value, such as a default that fills its gaps."""
    tallies = (np.unique(column, return_counts=True) for column in columns)
    modes = np.array([values[counts.argmax()] for values, counts in tallies])
    held = columns == modes[:, None]
    masses, counts = held.sum(axis=1, dtype=float), held[:, in_first].sum(axis=1, dtype=float)

    def describe(column: int) -> str:
        return f"column {names[column]} equal to {modes[column]:.12g}"

    return counts_part(weight, null, counts, masses, len(names), describe)


def _pair_part(
    null: Shuffles,
    in_first: Bools,
    names: list[str],
    weight: float,
    left: Floats,
    other: Floats | None,
    relation: str,
    shown: Floats | None = None,
) -> Part:
    """The products of two scores: from `left`, or one from `other`. A finding counts signs in `shown`."""
    right, width = left if other is None else other, len(left)
    tried = ~np.eye(width, dtype=bool) if other is not None else ~np.tri(width, dtype=bool)
    sums = (left * (in_first - null.sampling_fraction).astype(left.dtype)) @ right.T
    squares = left**2 @ (right**2).T - (left @ right.T) ** 2 / null.whole
    screen = tried * np.abs(sums) / np.sqrt(null.variance_per_mass * squares.clip(1e-3))

    def test(member: int) -> Finding:
        i, j = divmod(member, width)
        # Rounded to a few levels, the product is the slope of a trend. Small samples do best with fewer.
        step = 0.6 if min(null.samples, null.whole - null.samples) > 200 else 1.2
        levels = np.rint(standardised(left[i] * right[j]).clip(-4, 4) / step).astype(int)
        levels -= levels.min()
        masses, counts = np.bincount(levels).astype(float), np.bincount(levels, in_first).astype(float)
        slopes = np.flatnonzero(masses)
        tail = null.log_trend(counts[slopes], masses[slopes], slopes * 1.0) if len(slopes) > 1 else 0.0
        agree = (left[i] > 0) == (right[j] > 0) if shown is None else (shown[i] > 0) == (shown[j] > 0)
        text = "rows where " + relation.format(pair=pair_words(names, i, j), first=names[i], second=names[j])
        count, mass = np.array([[agree[in_first].sum()], [agree.sum()]], dtype=float)
        return finding_of(null, text, count[0], mass[0], min(tail, *null.log_tails(count, mass)))

    return strongest(weight, screen.ravel(), 4 * int(tried.sum()), test, "a pair of columns")


def _random_pairs(in_first: Bools, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Each row of the smaller sample, with a row of the other."""
    order = rng.permutation(len(in_first))
    one, other = order[in_first[order]], order[~in_first[order]]
    return one[: len(other)], other[: len(one)]


def _squares_part(one: Ints, other: Ints, weight: float, scores: Floats, method: str) -> Part:
    """Chernoff's bound on the squared length of the sum of the pairs' differences, whose signs are random."""
    differences = (scores[:, one] - scores[:, other]).astype(float)
    length = float(np.square(differences.sum(axis=1)).sum())
    gram = differences @ differences.T if len(scores) < len(one) else differences.T @ differences
    log_tail = 0.0
    if length > np.trace(gram):
        variances = np.linalg.eigvalsh(gram).clip(0) * (1 + 1e-9)
        tilts = special.expit(np.linspace(-8, 14, 200)) / (2 * variances[-1])
        log_tail = min(
            0.0, (-tilts * length - np.log1p(-2 * np.outer(tilts, variances)).sum(axis=1) / 2).min()
        )
    return Part(weight, Bracket.at(float(log_tail), method))
