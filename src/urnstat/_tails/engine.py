"""Brackets the tail of a sum of cell scores, by the first method that is narrow enough.

A few very well-filled cells get ellipsoid bounds. A problem with few outcomes is enumerated. Any other is
tilted to its saddle point, which gives Chernoff's bound, and Fourier inversion then narrows that for as long
as the budget lasts. Many distinct rates are first grouped into a few, on both sides of the truth.

Every method gives true bounds, so the choice among them affects only the time and the width.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from urnstat._arrays import Ints
from urnstat._blas import one_thread
from urnstat._tails.bounds.ellipsoids import bracket_by_ellipsoids
from urnstat._tails.bounds.majorization import RateGroups, compressible
from urnstat._tails.bounds.saddle_point import (
    Saddle,
    far_log_bound,
    find_saddle,
    quick_log_estimate,
    rough_saddle,
)
from urnstat._tails.bracket import Bracket, log_add
from urnstat._tails.cells import Cells, Envelopes, Score
from urnstat._tails.enumeration.deepening import (
    bracket_by_enumeration,
    bracket_extreme_tail,
    certainty,
    single_cell,
)
from urnstat._tails.fourier.case_splitting import Refinement
from urnstat._tails.masses import log_profile_mass
from urnstat._tails.question import FIRST_DEPTH, PATIENCE, UNDERFLOW_DEPTH, UNREMARKABLE, Aim, Question

_LEEWAY = 1.25
"""A bracket counts as tight up to this multiple of the width aimed at."""
_FAR_WORK, _QUICK_WORK, _PATIENT_WORK, _MOST_WORK = 5e7, 3e8, 1.2e9, 3e9
_FAR_WORK_PER_ENTRY, _WORK_PER_ENTRY = 600, 5e4
"""Budgets for an inversion in modelled nanoseconds, and what each listed count adds to them."""
_QUICK_DEPTH = 50
"""Without patience, a tail below exp(-depth) counts as far: its size matters more than its digits."""
_CHERNOFF_DEPTH, _GROUPED_CHERNOFF_DEPTH = 60, 30
"""Where only the top is wanted, Chernoff's bound stands below exp(-depth). Many rates take the second."""
_SKIP_MARGIN, _ROUGH_SKIP_MARGIN = 3, 0.3
"""A tail whose estimated log is this far above `enough` is left with Chernoff's bound."""
_ROUGH_WIDTH = 0.2
"""For the top alone of an unremarkable tail."""
_SMALL_TAIL_DEPTH, _SMALL_TAIL_WIDTH = 21, 0.085
"""A real score's tail below about 1e-9 gets the greatest width that `critical_value` leaves room for."""
_PRECISE_CELLS, _PRECISE_SAMPLES = 12, 2000
"""Problems this small on a lattice get many digits for almost nothing."""
_MOST_REFINEMENTS = 400
_PAIR_SAMPLES = 1e9
"""Up to so many samples, two cells are quicker to enumerate than to bound."""
_ENUMERABLE_SAMPLES = 1e6
"""Up to so many, enumeration might still finish, and a patient caller wants its digits."""
_EXTREME_DEPTHS = 60, 720
"""A tail this deep, but not yet underflowing, may come from a sample that crowds into a few cells."""
_MAJORANT_WIDTH, _GROUPING_PART, _BRACKET_PART = 0.08, 0.5, 0.4
"""The width for many distinct rates, and the parts of it for their grouping and for each of two brackets."""
_FAR_GROUPING_GAP = 1.0
"""What the grouping may add to the log of a tail that is left with Chernoff's bound."""
_FEWEST_ENVELOPED, _MOST_INVERTED = 10_000, 50_000
"""Envelopes help from the first number of classes on. Past the second they go first, to save seconds."""
_ENVELOPE_WIDTH = 0.25
"""Where envelopes go first, a bracket this narrow is not worth seconds more."""


def _work(entries: int, log_estimate: float, aim: Aim) -> float:
    """The budget for inversion."""
    if log_estimate < -(UNDERFLOW_DEPTH if aim.patience else _QUICK_DEPTH):
        return _FAR_WORK + _FAR_WORK_PER_ENTRY * entries
    return min((_PATIENT_WORK if aim.patience else _QUICK_WORK) + _WORK_PER_ENTRY * entries, _MOST_WORK)


def _rough_will_do(saddle: Saddle, aim: Aim) -> bool:
    return aim.top_only and saddle.log_estimate > UNREMARKABLE


def _is_far_above_enough(saddle: Saddle, aim: Aim) -> bool:
    """Whether the tail seems too large to matter. Near the middle of the law the estimate is surer."""
    rough = _rough_will_do(saddle, aim) and aim.enough > UNREMARKABLE - _ROUGH_SKIP_MARGIN
    return saddle.log_estimate > aim.enough + (_ROUGH_SKIP_MARGIN if rough else _SKIP_MARGIN)


def _by_inversion(question: Question, saddle: Saddle, aim: Aim) -> Bracket:
    cells, tilt = question.cells, saddle.tilt
    if saddle.log_bound == -math.inf:
        return certainty(False)
    if tilt is None or not saddle.invertible or _is_far_above_enough(saddle, aim):
        return Bracket(-math.inf, saddle.log_bound, "Chernoff bound", tight=False)
    if aim.top_only and saddle.log_bound < -_CHERNOFF_DEPTH:
        return Bracket.at(saddle.log_bound, "Chernoff bound")
    table = tilt.event.table
    tilt.event.budget.left = _work(len(table.scores), saddle.log_estimate, aim)
    width = _ROUGH_WIDTH if _rough_will_do(saddle, aim) else aim.target_width(whole=table.whole)
    if aim.width is None and not table.whole and saddle.log_estimate < -_SMALL_TAIL_DEPTH:
        width = _SMALL_TAIL_WIDTH
    small = cells.copies.sum() <= _PRECISE_CELLS and cells.total < _PRECISE_SAMPLES
    precise = aim.patience > 0 and table.whole and small
    refinement = Refinement(tilt, max(width, 10 * tilt.rounding), split=question.upper, precise=precise)
    if not refinement.narrow(aim.enough, steps=1):
        if aim.observed is not None:
            refinement.add_tie(log_profile_mass(cells, *aim.observed))
        refinement.narrow(aim.enough, steps=_MOST_REFINEMENTS)
    log_high = min(log_add(refinement.log_high, saddle.log_unlisted), 0.0)
    method = "Fourier inversion" if refinement.log_high < tilt.log_bound else "Chernoff bound"
    bracket = Bracket(min(refinement.log_low, log_high), log_high, method).judged(_LEEWAY * width)
    if bracket.tight and _rough_will_do(saddle, aim):
        return Bracket.at(log_high, method)
    return bracket


def _directly(question: Question, aim: Aim) -> Bracket:
    """Brackets a tail on the classes as they are, by the first method that suffices."""
    cells = question.cells
    count = cells.copies.sum()
    if count == 1:
        return single_cell(question)
    ellipsoids = None
    if question.upper and (count > 2 or cells.total > _PAIR_SAMPLES):
        ellipsoids = bracket_by_ellipsoids(cells, question.score, question.threshold)
    wants_digits = aim.patience > 0 and cells.total <= _ENUMERABLE_SAMPLES
    if ellipsoids and not wants_digits and ellipsoids.within(_LEEWAY * aim.target_width(whole=True)):
        return ellipsoids

    listing = question.listing(FIRST_DEPTH)
    if bracket := bracket_by_enumeration(question, listing, aim.patience):
        return bracket
    width = _LEEWAY * aim.target_width(whole=listing.table is not None and listing.table.whole)
    if ellipsoids and ellipsoids.within(width):
        return ellipsoids

    saddle = find_saddle(question, listing)
    extreme = _EXTREME_DEPTHS[0] < -saddle.log_estimate < _EXTREME_DEPTHS[1]
    if extreme and question.upper and aim.patience > 0 and (bracket := bracket_extreme_tail(question)):
        return bracket
    bracket = _by_inversion(question, saddle, aim)
    if ellipsoids is None or bracket.tight:
        return bracket
    return _better_of(ellipsoids, bracket, width)


def _between_majorants(question: Question, aim: Aim) -> Bracket:
    """Takes the top from one grouping of near-equal rates, and the bottom from the other."""
    width = aim.width or _MAJORANT_WIDTH
    groups = RateGroups(question.cells)
    starts: Ints = groups.row_starts
    saddle = (rough_saddle if aim.top_only else find_saddle)(replace(question, cells=groups.even(starts)))
    if _is_far_above_enough(saddle, aim):
        return Bracket(-math.inf, 0.0, "Chernoff bound", tight=False)
    if _rough_will_do(saddle, aim):
        width = _ROUGH_WIDTH
    if aim.top_only and saddle.tilt is not None and saddle.log_estimate < -_GROUPED_CHERNOFF_DEPTH:
        spread = replace(question, cells=groups.spread(groups.cuts(saddle.tilt, _FAR_GROUPING_GAP)))
        if (log_bound := far_log_bound(spread, saddle.log_estimate)) < -_GROUPED_CHERNOFF_DEPTH:
            return Bracket.at(log_bound, "Chernoff bound")
    if saddle.tilt is not None and saddle.log_estimate > -UNDERFLOW_DEPTH:
        starts = groups.cuts(saddle.tilt, _GROUPING_PART * width)
    # Rates that are spread out make an upper tail larger, and a lower tail smaller.
    if question.upper:
        smaller, larger = groups.even(starts), groups.spread(starts)
    else:
        smaller, larger = groups.spread(starts), groups.even(starts)
    if aim.top_only:
        top = _directly(replace(question, cells=larger), Aim(width, patience=0, enough=aim.enough))
        return Bracket.at(top.log_high, top.method) if top.tight else replace(top, log_low=-math.inf)
    each = Aim(_BRACKET_PART * width, patience=0)
    top = _directly(replace(question, cells=larger), each)
    log_low = -math.inf
    if top.log_low > -UNDERFLOW_DEPTH:
        log_low = _directly(replace(question, cells=smaller), each).log_low
    return replace(top, log_low=log_low).judged(_LEEWAY * width)


@one_thread()
def _between_envelopes(question: Question, envelopes: Envelopes) -> Bracket:
    """Takes the top from the higher score on rates spread out, and the bottom from the lower on even ones."""
    groups, each = RateGroups(envelopes.cells), Aim(_MAJORANT_WIDTH, patience=0)
    starts = groups.row_starts
    top = _directly(replace(question, cells=groups.spread(starts), score=envelopes.above), each)
    bottom = _directly(replace(question, cells=groups.even(starts), score=envelopes.below), each)
    return replace(top, log_low=bottom.log_low).judged(_LEEWAY * _MAJORANT_WIDTH)


def _better_of(first: Bracket, second: Bracket, width: float) -> Bracket:
    best = min(first, second, key=lambda each: each.log_high)
    return replace(best, log_low=max(first.log_low, second.log_low)).judged(width)


@one_thread()
def _tail(question: Question, aim: Aim) -> Bracket:
    if math.isinf(question.threshold):
        return certainty((question.threshold < 0) == question.upper)
    if compressible(question.cells):
        return _between_majorants(question, aim)
    return _directly(question, aim)


def upper_tail(
    cells: Cells,
    score: Score,
    threshold: float,
    *,
    width: float | None = None,
    patience: float | None = None,
    enough: float = math.inf,
    observed: tuple[Ints, Ints] | None = None,
    top_only: bool = False,
    envelopes: Callable[[], Envelopes] | None = None,
) -> Bracket:
    """Brackets P(sum of scores >= threshold), ties included.

    Args:
        width: The relative width to aim at: by default 0.8% for scores on a lattice, else 5%.
        patience: Up to a dozen cells are enumerated, even where a bracket would be quicker, if at most about
            this many outcomes fall short of the threshold. By default PATIENCE, or 0 given a width.
        enough: A tail that seems far above exp(`enough`) gets a quick, wide bracket.
        observed: The classes and counts of the filled cells of an outcome whose sum is the threshold, which
            lets the bottom of the bracket include that tie.
        top_only: The top is itself the p-value that is wanted, so it may stand for both ends. It is then
            rough where the tail is unremarkable, and no bottom gets an inversion of its own.
        envelopes: Makes scores on fewer rows, for when the classes are too many to invert.
    """
    if patience is None:
        patience = 0 if width else PATIENCE
    question = Question(cells, score, threshold, upper=True)
    aim = Aim(width, patience, enough, observed, top_only)
    if envelopes is None or len(cells.rows) < _FEWEST_ENVELOPED or math.isinf(threshold):
        return _tail(question, aim)
    direct = _tail(question, aim) if len(cells.rows) <= _MOST_INVERTED else None
    if direct and (direct.tight or direct.log_high < -UNDERFLOW_DEPTH):
        return direct
    enveloped = _between_envelopes(question, envelopes())
    if direct is None and enveloped.within(_ENVELOPE_WIDTH):
        return enveloped
    return _better_of(direct or _tail(question, aim), enveloped, _LEEWAY * _MAJORANT_WIDTH)


def lower_tail(
    cells: Cells, score: Score, threshold: float, *, width: float | None = None, strict: bool = False
) -> Bracket:
    """Brackets P(sum of scores <= threshold), or P(sum < threshold) if `strict`."""
    aim = Aim(width, 0 if width else PATIENCE)
    return _tail(Question(cells, score, threshold, upper=False, strict=strict), aim)


@one_thread()
def estimate_log_tail(cells: Cells, score: Score, threshold: float, *, upper: bool = True) -> float:
    """A saddle-point estimate of a log tail, to steer searches. It is no bound."""
    if compressible(cells):
        cells = RateGroups(cells).typical()
    return quick_log_estimate(Question(cells, score, threshold, upper))
