"""Splits an event on its highest-scoring cell, until every case that matters is well bracketed.

Scores such as Pearson's grow so fast that one overfull cell drives the far tail. No single tilt then makes
the event typical, but one does once the highest score is confined to a narrow range. A cell that holds most
of the samples is confined to a range of counts for the same reason.
"""

import math
from contextlib import suppress

import numpy as np

from urnstat._arrays import Bools
from urnstat._tails.bracket import log_add
from urnstat._tails.budget import OutOfWork
from urnstat._tails.fourier.inversion import Inversion
from urnstat._tails.score_table import ScoreTable
from urnstat._tails.tilt import COUNT_VARIANCE, MEAN_COUNT, SCORE_VARIANCE, Event, Tilt

_LOG_WIDTHS = -6.5, -0.5
"""The logs of the least and the greatest relative width that one case aims at first."""
_ERROR_PART, _PRECISE_ERROR_PART, _LEAST_LOG_ERROR = 0.06, 1e-5, -40
"""The part of the width that each error of the grid may take. Rounding hides any below the last."""
_RESOLUTION_PART, _SHRINK_MARGIN = 0.68, 0.8
"""The part of the width that the envelopes' gap may take, and a margin when it is aimed at again."""
_LOG_DEEPEST_SHRINK, _LOG_MILDEST_SHRINK = -2, -0.3
"""How far one round may shrink the resolution, and how far it must from the third round on."""
_EXACT_PERIOD = 1e4
"""A lattice with a shorter period is cheap to resolve exactly."""
_DOMINANT_VARIANCE, _DOMINANT_PART = 4, 0.7
"""A cell, or the top of a table, rules a variance if it has this part. A cell must also vary so much."""
_VALLEY, _DEEP_VALLEY = 0.1, 1e-3
"""Two humps are parted if the law between falls to this part of its peak. An easy case wants the second."""
_HARD, _FAR = -8, -12
"""Below these log bounds, humps and rare overfull cells are likely to spoil an inversion."""
_TOP_OF_TABLE = 0.8
"""Heights above this part of the greatest are the top of a table."""
_NEGLIGIBLE, _NOT_WORTH_WORK = 8, 4
"""A case so far below its allowance, in logs, gets no better tilt, or no more inversion."""
_NOISY = 0.5
"""A bracket that owes this part of its width to the grid's errors needs a new grid, not a finer one."""
_LEAST_LOG_SHARE = -27
"""An event with a smaller share of Chernoff's bound is lost in rounding."""
_PROGRESS, _MOST_ROUNDS = 0.1, 3
"""A round stalls if it gains less in the log of the width. After so many stalls or grids, a case is split."""
_WIDE_TABLE_WORK = 1e6
"""A table counts as wide if one tilt of it costs more than this."""


class _Case:
    """The part of the event where the greatest height, a score less its class's least, is above `floor`."""

    def __init__(self, tilt: Tilt, floor: float, splittable: bool) -> None:
        self.tilt, self.floor, self.splittable = tilt, floor, splittable
        self.log_low, self.log_high = -math.inf, tilt.log_bound
        self.inversion: Inversion | None = None
        self.rounds = self.stalls = 0
        self.log_share = tilt.log_share
        self.tilt_is_final = self.exhausted = False
        """Whether no further search for a tilt would help, and whether no further inversion would."""
        self.settled = tilt.theta == 0
        """Whether nothing more can be done for this case."""

    @property
    def log_guess(self) -> float:
        return self.log_high if self.rounds else self.tilt.log_bound + self.log_share

    @property
    def log_width(self) -> float:
        return self.log_high + math.log(max(-math.expm1(self.log_low - self.log_high), 1e-300))

    def invert(self, log_allowance: float, precise: bool) -> None:
        """Aims at a width of exp(`log_allowance`), or a far smaller one if `precise`."""
        tilt = self.tilt
        width = math.exp(np.clip(log_allowance - tilt.log_bound - self.log_share, *_LOG_WIDTHS))
        if self.inversion is None:
            error = width * (_PRECISE_ERROR_PART if precise else _ERROR_PART)
            self.inversion = Inversion(tilt, max(self.log_share + math.log(error), _LEAST_LOG_ERROR))
            resolution = _RESOLUTION_PART * width / tilt.hazard
        else:
            log_shrink = min(log_allowance - self.log_width, _LOG_MILDEST_SHRINK if self.rounds > 1 else 0)
            shrink = _SHRINK_MARGIN * math.exp(max(log_shrink, _LOG_DEEPEST_SHRINK))
            resolution = self.inversion.resolution * shrink
        if precise and self.inversion.period < _EXACT_PERIOD:
            resolution = 1
        before = self.log_width
        self.inversion.refine(resolution)
        low, high = self.inversion.log_bounds()
        self.log_low, self.log_high = max(self.log_low, low), min(self.log_high, high)
        self.rounds += 1
        self.stalls = self.stalls + 1 if self.log_width > before - _PROGRESS else 0

    def _part(self, table: ScoreTable, large: Bools | None, floor: float, negligible: float) -> "_Case":
        event = Event(table, self.tilt.event.budget, large)
        return _Case(event.saddle(negligible, self.tilt), floor, self.splittable)

    def by_height(self, negligible: float) -> list["_Case"]:
        """Two cases that make up this one, or none if it has a single height."""
        event = self.tilt.event
        heights = event.table.heights()
        inside = heights[heights > self.floor]
        least, most = float(inside.min()), float(inside.max())
        if least == most:
            return []
        cut = min(max(((math.sqrt(least) + math.sqrt(most)) / 2) ** 2, least), math.nextafter(most, 0))
        kept = heights <= cut
        large = None if event.large is None else event.large[kept]
        return [
            self._part(event.table.only(kept), large, self.floor, negligible),
            self._part(event.table, ~kept, cut, negligible),
        ]

    def by_dominant_cell(self, negligible: float) -> list["_Case"]:
        """Two cases, if the tilt has torn one cell into humps that the others cannot make up for."""
        table, moments = self.tilt.event.table, self.tilt.small.moments
        cell = int(np.argmax(moments[COUNT_VARIANCE]))
        variance, own = moments[COUNT_VARIANCE, cell], table.owners == cell
        dominant = variance >= max(_DOMINANT_VARIANCE, _DOMINANT_PART * self.tilt.moments[COUNT_VARIANCE])
        if self.floor > -math.inf or table.copies[cell] > 1 or not dominant:
            return []
        below = table.counts <= moments[MEAN_COUNT, cell]
        weights = self.tilt.small.weights
        valley = _VALLEY if self.tilt.log_bound < _HARD or self.rounds else _DEEP_VALLEY
        if weights[own & below][-1] > valley * weights[own].max():
            return []
        return [self._part(table.only(side | ~own), None, self.floor, negligible) for side in (below, ~below)]

    @property
    def ruled_by_rare_cells(self) -> bool:
        """Whether the tilt owes its spread to rare cells at the very top of the table."""
        if self.floor > -math.inf:
            return False
        table = self.tilt.event.table
        heights = table.heights()
        top = heights > _TOP_OF_TABLE * heights.max()
        expected = table.copies[table.owners[top]] * self.tilt.small.weights[top]
        return bool(
            heights.max() > 2 / self.tilt.theta
            and expected @ heights[top] ** 2 > _DOMINANT_PART * self.tilt.moments[SCORE_VARIANCE]
        )

    def improve(self, log_allowance: float, precise: bool) -> list["_Case"]:
        """One more step of work. Returns the cases that now stand for this one."""
        inversion, tilt = self.inversion, self.tilt
        if not (tilt.converged or self.tilt_is_final):
            # The search for a tilt stopped when this case seemed not to matter.
            case = _Case(tilt.event.saddle(log_allowance - _NEGLIGIBLE, tilt), self.floor, self.splittable)
            case.tilt_is_final = case.log_high > log_allowance - _NEGLIGIBLE
            return [case]
        if self.splittable and (halves := self.by_dominant_cell(log_allowance - _NEGLIGIBLE)):
            return halves
        split = self.exhausted
        if inversion is None:
            split |= tilt.log_bound < _FAR and self.ruled_by_rare_cells
        elif inversion.exact or inversion.noise > _NOISY:
            # The event is a smaller share of its bound than was guessed, so the grid's errors swamp it.
            known = self.log_low > self.log_high - 1
            self.log_share = min(self.log_high - tilt.log_bound - (1 if known else 4), self.log_share - 1)
            self.inversion = None
            self.exhausted = split = self.log_share < _LEAST_LOG_SHARE or self.rounds >= _MOST_ROUNDS
        else:
            split |= self.rounds >= 2 and inversion.sums.spectrum.jump > tilt.spread / 2
            self.exhausted |= self.stalls >= _MOST_ROUNDS
        if split and self.splittable and (halves := self.by_height(log_allowance - _NEGLIGIBLE)):
            return halves
        if self.exhausted:
            self.settled = True
            return [self]
        try:
            self.invert(log_allowance, precise)
        except OutOfWork:
            self.exhausted = True
            # If a wide table was too costly from the start, its parts would be no cheaper.
            wide = tilt.event.work > _WIDE_TABLE_WORK
            self.settled = wide and self.rounds == 0 and not self.ruled_by_rare_cells
        return [self]


class Refinement:
    """A bracket on a tilt's event, which `narrow` tightens toward a relative width of `width`."""

    def __init__(self, tilt: Tilt, width: float, *, split: bool, precise: bool) -> None:
        table = tilt.event.table
        self.width, self.precise, self.whole = width, precise, table.whole
        self.cases = [_Case(tilt, -math.inf, split)]
        self.log_low, self.log_high = -math.inf, min(tilt.log_bound, 0.0)
        self.log_tied = -math.inf

    def add_tie(self, log_mass: float) -> None:
        """Counts outcomes known to tie with the threshold. Only real scores' cases leave ties out."""
        self.log_low = max(self.log_low, log_mass)
        self.log_tied = -math.inf if self.whole else log_mass
        self._collect()

    def narrow(self, enough: float, steps: int) -> bool:
        """Works until the steps or the budget run out, and says whether the bracket is now good enough."""
        with suppress(OutOfWork):
            for _ in range(steps):
                unsettled = [case for case in self.cases if not case.settled]
                if self._done(enough) or not unsettled:
                    break
                case = max(unsettled, key=lambda case: case.log_width)
                guess = min(log_add(*(case.log_guess for case in self.cases)), self.log_high)
                log_allowance = guess + math.log(self.width / math.sqrt(len(self.cases)))
                if case.log_width < log_allowance - _NOT_WORTH_WORK:
                    break
                replacements = case.improve(log_allowance, self.precise)
                self.cases.remove(case)
                self.cases += replacements
                self._collect()
        return self._done(enough)

    def _done(self, enough: float) -> bool:
        return self.log_low > enough or self.log_high - self.log_low <= math.log1p(self.width)

    def _collect(self) -> None:
        self.log_low = max(self.log_low, log_add(self.log_tied, *(case.log_low for case in self.cases)))
        self.log_high = min(self.log_high, log_add(*(case.log_high for case in self.cases)))
