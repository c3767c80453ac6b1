"""What a test tells of single outcomes: the effect of one that is named, and a p-value for each."""

import math
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data import Aligned, Counts, Outcomes, Placement
from urnstat._data.crosstab import Crosstab
from urnstat._data.outcomes import Listed
from urnstat._errors import InputError, Wording
from urnstat._groups.bets import DECISIVE, Stakes
from urnstat._groups.e_values import log_binomial_e_value, share_of_one
from urnstat._groups.evidence import from_placement
from urnstat._groups.nulls import Draws
from urnstat._hypothesis_tests.default import two_cell_test
from urnstat._intervals import effects, ratios
from urnstat._labels.matching import match
from urnstat._labels.values import Frequencies, show
from urnstat._report import words
from urnstat._results.combining import divide, holm
from urnstat._results.effect import Cells, Effect
from urnstat._tails.mid_tails import hypergeometric_mid_tails
from urnstat._tails.single import log_fisher_test

_MOST_CELLS = 2_000_000
_BLOCK = 2**11
"""So many tails at a time need little memory."""


class OneComparison:
    """A test that has no groups."""

    def effects(self, outcome: Any, control: Any, error: float) -> NoReturn:
        raise InputError(
            "This test makes one comparison, so it has no control group. ",
            Wording("Use effect(outcome), or independence_test for groups.", "Leave out --control."),
        )


@dataclass(frozen=True)
class AgainstReference(OneComparison):
    placed: Placement
    anytime: bool

    def effect(self, outcome: Any, error: float) -> Effect:
        placed = self.placed
        outcomes = placed.layout.outcomes if placed.names is None else Listed(placed.names)
        position = position_of(outcome, outcomes, "outcomes that the reference allows")
        if placed.layout.merged_mass and len(set(ends := outcomes.span(position, position))) > 1:
            raise ValueError(
                f"{show([outcome])} is so rare that it was tested with all {words.values(*ends)}. For its "
                "own effect, turn each sample into True or False, by whether it is this outcome, and test "
                "those against its probability."
            )
        return self._effect(position, error)

    def effect_of_rarer(self, error: float) -> Effect | None:
        placed = self.placed
        if placed.layout.size != 2 or placed.impossible.total or (not placed.named and placed.distinct < 2):
            return None
        # Of two that are equally likely, the findings speak of the one that came more often.
        return self._effect(min((0, 1), key=lambda at: (self._mass(at), -self._count(at))), error)

    def cells(self) -> Cells:
        """The rows are those of the ratios. Outcomes that have none still take their part of alpha."""
        rows, samples = ratios.to_reference(self.placed), self.placed.total
        counts, masses, logs = rows.counts, rows.bases / samples, np.full(len(rows.counts), -math.inf)
        possible = np.flatnonzero(masses > 0)
        for block in np.array_split(possible, len(possible) // _BLOCK + 1):
            if self.anytime:
                logs[block] = -log_binomial_e_value(counts[block], samples, masses[block])
            else:
                logs[block] = Draws(samples).log_tails(counts[block], masses[block]) + math.log(2)
        logs[possible] = adjusted_together(logs[possible], 1 / self.placed.layout.size)
        if self.placed.layout.size == 2 and not self.placed.impossible.total:
            # They pose one question. With `anytime`, the test's own p-value is the answer.
            logs[:] = -math.inf if self.anytime else two_cell_test(from_placement(self.placed)).log_high
        labels = list(map(rows.label, range(len(counts))))
        observed = counts.astype(np.int64).tolist()
        return Cells({"outcome": labels, "observed": observed, "expected": rows.bases.tolist()}, logs)

    def _mass(self, position: int) -> float:
        layout = self.placed.layout
        return float(layout.probabilities[layout.runs_of(np.array([position], layout.starts.dtype))].item())

    def _count(self, position: int) -> int:
        return int(self.placed.counts[self.placed.positions == position].sum())

    def _effect(self, position: int, error: float) -> Effect:
        mass, count, total = self._mass(position), self._count(position), self.placed.total
        measures = effects.against_reference(mass, (count, total), error, anytime=self.anytime)
        sides = "the reference", "the sample"
        return Effect(self.placed.label(position), (mass, count / total), sides, *measures, 1 - error)


@dataclass(frozen=True)
class BetweenSamples(OneComparison):
    aligned: Aligned
    anytime: bool

    def effect(self, outcome: Any, error: float) -> Effect:
        aligned = self.aligned
        label, at = seen_outcome(outcome, aligned.outcomes)
        base, own = ((int(side[at].sum()), int(side.sum())) for side in (aligned.first, aligned.second))
        return _between(label, base, own, ("the first", "the second sample"), error, anytime=self.anytime)

    def effect_of_rarer(self, error: float) -> Effect | None:
        aligned = self.aligned
        if aligned.outcomes.size != 2:
            return None
        return self.effect(aligned.outcomes.label(int(np.argmin(aligned.first + aligned.second))), error)

    def cells(self) -> Cells:
        first, second = self.aligned.first, self.aligned.second
        if self.anytime and len(first) <= 2:
            logs = np.full(len(first), -math.inf)  # They pose the test's own question, and get its p-value.
        elif self.anytime:
            stakes = Stakes.best(int(first.sum()), int(second.sum()), DECISIVE)
            blocks = np.array_split(np.array([first, second], float), len(first) // _BLOCK + 1, axis=1)
            log_values = np.concatenate([stakes.log_group_e_value(*block) for block in blocks])
            logs = -log_values - math.log(share_of_one(len(first)))
        else:
            logs = _log_cell_pvalues(np.array([first, second], float))[0]
        return two_sample_cells(self.aligned, (first + second) * (first.sum() / (first + second).sum()), logs)


@dataclass(frozen=True)
class AmongGroups:
    table: Crosstab

    def effect(self, outcome: Any, error: float) -> NoReturn:
        groups = show(map(self.table.groups.label, range(self.table.groups.size)))
        raise InputError(
            f"Say which of the groups ({groups}) is the control, with ",
            Wording("effects(outcome, control).", "--control."),
        )

    def effects(self, outcome: Any, control: Any, error: float) -> dict[Any, Effect]:
        table = self.table
        base = position_of(control, table.groups, "groups that have samples")
        label, at = seen_outcome(outcome, table.outcomes)
        chosen = np.isin(table.columns, at)
        hits = np.bincount(table.rows[chosen], table.counts[chosen], table.groups.size)
        samples = [(int(count), int(size)) for count, size in zip(hits, table.row_totals, strict=True)]
        others, found = [row for row in range(table.groups.size) if row != base], {}
        for row, own in zip(others, divide(error, [1 / len(others) for _ in others]), strict=True):
            sides = [f"group {words.label(table.groups.label(each))}" for each in (base, row)]
            effect = _between(label, samples[base], samples[row], (sides[0], sides[1]), own, anytime=False)
            found[table.groups.label(row)] = replace(effect, confidence_level=1 - error)
        return found

    def effect_of_rarer(self, error: float) -> Effect | None:
        table = self.table
        if (table.groups.size, table.outcomes.size) != (2, 2):
            return None
        rarer = table.outcomes.label(int(np.argmin(table.column_totals)))
        return self.effects(rarer, table.groups.label(0), error)[table.groups.label(1)]

    def cells(self) -> Cells:
        table, height, width = self.table, self.table.groups.size, self.table.outcomes.size
        if height * width > _MOST_CELLS:
            raise ValueError(
                f"The table has {height * width:,} cells, and at most {_MOST_CELLS:,} are listed. Read the "
                "findings, or merge the rarest labels."
            )
        grid = table.binned(np.arange(height), np.arange(width))
        columns = {
            "group": [label for label in map(table.groups.label, range(height)) for _ in range(width)],
            "outcome": list(map(table.outcomes.label, range(width))) * height,
            "observed": grid.astype(np.int64).ravel().tolist(),
            "expected": np.outer(table.row_totals, table.column_totals / table.total).ravel().tolist(),
        }
        return Cells(columns, _log_cell_pvalues(grid).ravel())


def position_of(label: Any, among: Outcomes, what: str) -> int:
    """Labels match by value, as those of two samples do. `what` says what `among` holds."""
    wanted = Counts({label: 1})
    if wanted._missing:
        found = [among.size - 1] if among.missing else []
    elif among.labels is None:
        found = among.locate(wanted._numeric()._labels)[0].tolist()
    elif not (found := among.locate(wanted._labels)[0].tolist()):
        matching = match(Frequencies(among.labels, np.ones(len(among.labels))), wanted._tally, check=False)
        found = np.flatnonzero(matching.first == matching.second[0]).tolist()
    if len(found) != 1:
        listed = show(map(among.label, range(min(among.size, 21))), 20)
        raise ValueError(f"{show([label])} is not among the {what}. Name one of these: {listed}.")
    return int(found[0])


def seen_outcome(outcome: Any, seen: Listed) -> tuple[Any, Ints]:
    """The outcome as the samples spell it, and its position in an array.

    One that was never seen is more likely misspelt, unless the samples hold just one, as before the first
    sale. The array is then empty.
    """
    try:
        position = position_of(outcome, seen, "outcomes that were seen")
    except ValueError:
        if seen.size > 1:
            raise
        return outcome, np.zeros(0, np.int64)
    return seen.label(position), np.array([position])


def adjusted_together(logs: Floats, weight: float) -> Floats:
    """Holm's adjustment of tests that each have this weight. The weight that is left is for unlisted ones."""
    weights = np.append(np.full(len(logs), weight), max(1 - weight * len(logs), 1e-300))
    return holm(np.append(logs, 0), weights)[:-1]


def two_sample_cells(aligned: Aligned, expected: Floats, log_pvalues: Floats) -> Cells:
    """As in a finding, what is observed and expected is the count in the first sample."""
    labels = list(map(aligned.outcomes.label, range(aligned.outcomes.size)))
    columns = {"outcome": labels, "observed": aligned.first.tolist(), "expected": expected.tolist()}
    return Cells(columns | {"second": aligned.second.tolist()}, log_pvalues)


def _between(
    label: Any,
    base: effects.Sample,
    own: effects.Sample,
    sides: tuple[str, str],
    error: float,
    *,
    anytime: bool,
) -> Effect:
    measures = effects.between_samples(base, own, error, anytime=anytime)
    return Effect(label, (base[0] / base[1], own[0] / own[1]), sides, *measures, 1 - error)


def _log_cell_pvalues(grid: Floats) -> Floats:
    """Each cell against the rest, by twice Fisher's one-sided test. Two rows or columns count as one."""
    if min(grid.shape) == 1:
        return np.zeros(grid.shape)
    if grid.shape == (2, 2):
        margins = map(int, (grid[0, 0], grid[0].sum(), grid[:, 0].sum(), grid.sum()))
        return np.full(grid.shape, log_fisher_test(*margins))
    distinct = tuple(slice(1 if size == 2 else size) for size in grid.shape)
    a, rows, columns = (
        each[distinct] for each in np.broadcast_arrays(grid, grid.sum(axis=1)[:, None], grid.sum(axis=0))
    )
    tables = np.array([a, rows - a, columns - a, grid.sum() - rows - columns + a]).reshape(4, -1)
    blocks = np.array_split(tables, a.size // _BLOCK + 1, axis=1)
    logs = np.concatenate([hypergeometric_mid_tails(*block).with_ties for block in blocks]) + math.log(2)
    return np.broadcast_to(adjusted_together(logs, 1 / a.size).reshape(a.shape), grid.shape)
