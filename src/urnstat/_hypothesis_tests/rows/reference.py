"""Do rows come from a law of vectors? Each column is checked as it is, and all together as normal scores."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from urnstat._arrays import Bools, Floats
from urnstat._data.laws.vectors import Multinomial, VectorLaw
from urnstat._groups.nulls import Draws
from urnstat._hypothesis_tests.rows.parts import (
    LEVELS,
    Columns,
    Cut,
    beyond_luck,
    cell_counts,
    finding_of,
    impossible_part,
    pair_words,
    strongest,
    unless_named,
)
from urnstat._hypothesis_tests.rows.pooled import standardised
from urnstat._results import Finding
from urnstat._results.combining import Part, combine, within
from urnstat._tails import Bracket
from urnstat._tails.simulation import seeded_generator
from urnstat._tails.splits import log_chi_squared_lower_tail, log_chi_squared_tail

_NOTABLE_BLUR = 0.01
_FEWEST_ROWS = 100
_REAL_CORRELATION = 2.5
"""A pair is named only if its correlation is so many standard errors, and so is no mere shift or stretch."""


def reference_parts(rows: Floats, law: VectorLaw, names: list[str]) -> list[Part]:
    possible = np.asarray(np.isfinite(rows).all(axis=1))
    possible[possible] = law.possible(rows[possible])
    if not possible.all():
        return [impossible_part(f"impossible {law.rule}, such as row {possible.argmin()}", ~possible)]
    rng, blur = seeded_generator([rows]), law.blur(rows)
    parts = _parts(rows, law, names, rng)
    if blur.max() < _NOTABLE_BLUR:
        return parts
    note = (
        f"Column {names[blur.argmax()]} is narrow for the precision of its floats. To forgive rounding, the "
        f"test added noise of {math.sqrt(blur.max()):.2g} times its standard deviation. The counts shown "
        "include that noise, and it can hide a small fault. A sampler in float64, or with a mean of 0, "
        "needs less."
    )
    # The noise grows with the rows, so fewer of them can show more.
    few = max(int(len(rows) / blur.max()), _FEWEST_ROWS)
    if 2 * few <= len(rows):
        first = combine(_parts(rows[:few], law, names, rng), 0.5)
        found = [
            replace(each, description=f"in the first {few:,} rows, {each.description}")
            for each in first.findings()
        ]
        parts = [*within(0.5, parts), *unless_named(parts, [replace(first, findings=found.copy)])]
    return [replace(combine(parts), notes=[note].copy)]


def _parts(rows: Floats, law: VectorLaw, names: list[str], rng: np.random.Generator) -> list[Part]:
    null = Draws(len(rows))
    law, rows = law.forgiving(rows, rng)
    scores = law.scores(rows, rng)
    sizes = -special.ndtri_exp(special.log_ndtr(-np.abs(scores).clip(1e-15)) + math.log(2))
    columns = Columns(null, _cut(rows.T, *law.cuts(LEVELS)), [f"column {name}" for name in names])
    singly, log_chance = columns.parts(0.4), law.log_chance(rows)
    together = [
        _outlier_part(0.01, scores, names),
        Part(0.14, Bracket.at(_log_means_tail(rows, law, scores), "the means of all columns")),
        Part(0.1, Bracket.at(_log_covariance_tail(scores), "the covariances of all columns")),
        *within(0.2, _pair_parts(null, scores, sizes, names)),
    ]
    together += unless_named([*singly, *together], _summaries(null, scores).parts(0.15))
    return [*singly, *beyond_luck(together, log_chance)]


def _cut(columns: Floats, cuts: Floats, levels: Floats) -> Cut:
    masses = np.diff(levels, prepend=0, append=1).clip(0)
    return Cut(cuts, masses, cell_counts(np.sort(columns, axis=1), cuts))


def _summaries(null: Draws, scores: Floats) -> Columns:
    """Three numbers for each row, whose laws are known."""
    width = scores.shape[1]
    values = [np.linalg.norm(scores, axis=1), np.abs(scores).max(axis=1), scores.mean(axis=1)]
    cuts = [
        np.sqrt(special.chdtri(width, 1 - LEVELS)),
        special.ndtri((1 + LEVELS ** (1 / width)) / 2),
        special.ndtri(LEVELS) / math.sqrt(width),
    ]
    subjects = [
        "a row's standardised length",
        "a row's largest standard score",
        "a row's mean standard score",
    ]
    return Columns(null, _cut(np.array(values), np.array(cuts), np.tile(LEVELS, (3, 1))), subjects)


def _outlier_part(weight: float, scores: Floats, names: list[str]) -> Part:
    """The one score that is furthest out."""
    row, column = divmod(int(np.abs(scores).argmax()), scores.shape[1])
    furthest = abs(scores[row, column])
    log_tail = float(special.log_ndtr(-furthest)) + math.log(2 * scores.size)
    count = int(np.count_nonzero(np.abs(scores) >= furthest))
    text = f"entries as far out as row {row} is, once standardised, in column {names[column]}"
    found = [Finding(text, count, math.exp(log_tail), log_tail)]
    return Part(weight, Bracket.at(min(log_tail, 0.0), "the furthest entry"), found.copy)


def _log_means_tail(rows: Floats, law: VectorLaw, scores: Floats) -> float:
    if isinstance(law, Multinomial):  # The scores of rare counts are mostly noise, but their totals are not.
        used = law.chances > 0
        totals = Draws(len(rows) * law.trials)
        return totals.log_chi_squared(rows.sum(axis=0)[used], law.chances[used]) if used.sum() > 1 else 0.0
    return log_chi_squared_tail(float(np.square(scores.sum(axis=0)).sum()) / len(rows), scores.shape[1])


def _log_covariance_tail(scores: Floats) -> float:
    """Bartlett's decomposition: the entries of the triangular factor are independent, with known laws."""
    factor = np.linalg.qr(scores, mode="r")
    factor *= np.sign(np.diag(factor))[:, None]
    log_tails = [
        min(log_chi_squared_lower_tail(square, freedom), log_chi_squared_tail(square, freedom))
        for square, freedom in zip((np.diag(factor) ** 2).tolist(), range(len(scores), 0, -1), strict=False)
    ]
    above = factor[np.triu_indices_from(factor, 1)]
    normals = np.append(above, special.ndtri_exp(np.clip(log_tails, -690, math.log(0.5))))
    return log_chi_squared_tail(float(normals @ normals), len(normals))


def _pair_parts(null: Draws, scores: Floats, sizes: Floats, names: list[str]) -> list[Part]:
    """`sizes` are standard normals too, and rise with the absolute values of the scores."""
    width = scores.shape[1]
    upper = np.triu(np.ones((width, width), dtype=bool), 1)

    def part(weight: float, left: Floats, right: Floats, pairs: Bools, relation: str) -> Part:
        # Given one column, its inner product with another is normal.
        z = pairs * (left.T @ right) / np.linalg.norm(left, axis=0).clip(1e-300)[:, None]

        def test(member: int) -> Finding:
            i, j = divmod(member, width)
            text = "rows where " + relation.format(
                pair=pair_words(names, i, j), first=names[i], second=names[j]
            )
            count = int(np.count_nonzero((left[:, i] > 0) == (right[:, j] > 0)))
            return finding_of(null, text, count, 0.5, float(special.log_ndtr(-abs(z[i, j]))))

        def shows(member: int, found: Finding) -> bool:
            i, j = divmod(member, width)
            one, other = (standardised(each.clip(-4, 4)) for each in (left[:, i], right[:, j]))
            towards = np.sign(found.observed - found.expected)
            return bool(towards * (one @ other) > _REAL_CORRELATION * math.sqrt(len(one)))

        tests = 2 * int(pairs.sum())
        return strongest(weight, np.abs(z).ravel(), tests, test, "a pair of columns", shows=shows)

    return [
        part(0.6, scores, scores, upper, "{pair} lean the same way, once standardised"),
        part(0.25, sizes, sizes, upper, "{pair} are both far out or both central, once standardised"),
        part(
            0.15,
            sizes,
            scores,
            upper | upper.T,
            "column {second} is high just when column {first} is far out",
        ),
    ]
