"""Brackets a tail by enumeration, listing rarer counts until those left out no longer matter."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._tails.bracket import Bracket, log_add
from urnstat._tails.budget import OutOfWork
from urnstat._tails.cells import hypergeometric
from urnstat._tails.enumeration.meet_in_the_middle import enumerate_tail, states_allowed
from urnstat._tails.enumeration.occupancy import profile_tail, worth_profiling
from urnstat._tails.question import FIRST_DEPTH, Listing, Question

_MOST_BESIDE_SINGLES = 40
"""With more other cells than this, pooling the one-trial cells would not bring enumeration within reach."""
_CROWDED_SAMPLES, _CROWDED_CELLS, _CROWDED_STATES = 1000, 400, 1e6
_FULL_DEPTH = 1e4
"""The limits within which an extreme tail is tried, and a depth that lists all of its counts."""
_NEGLIGIBLE = 16
"""What is left out must be this far below the tail in its log, for a relative width of 1e-7."""
_SPARE_DEPTH, _DEEPEST = 20, 1e9
"""A listing goes this much deeper than the tail, so that it will do next time."""


def certainty(holds: bool) -> Bracket:
    """The bracket of an event that always holds, or never does."""
    log_tail = 0.0 if holds else -math.inf
    return Bracket(log_tail, log_tail, "enumeration")


def single_cell(question: Question) -> Bracket:
    """One cell holds everything, so the sum is known."""
    cells = question.cells
    value = float(question.score(cells.rows, np.full(len(cells.rows), cells.total))[0])
    if math.isclose(value, question.threshold, rel_tol=1e-12):
        return certainty(not question.strict)
    return certainty((value > question.threshold) == question.upper)


def _with_singles_pooled(question: Question) -> Question | None:
    """The same question with a class of one-trial cells as one cell, where that leaves few cells."""
    cells = question.cells
    if cells.trials is None:
        return None
    singles = int(np.argmax(np.where(cells.trials == 1, cells.copies, 0)))
    many = cells.copies[singles]
    if cells.trials[singles] != 1 or many == 1 or not 0 < cells.copies.sum() - many < _MOST_BESIDE_SINGLES:
        return None
    stretch = np.where(np.arange(len(cells.rows)) == singles, int(many), 1)
    empty, full = question.score(cells.rows[[singles, singles]], np.arange(2))

    def score(classes: Ints, counts: Ints) -> Floats:
        others = question.score(cells.rows[classes], np.where(classes == singles, 0, counts))
        return np.where(classes == singles, many * empty + counts * (full - empty), others)

    pooled = hypergeometric(cells.total, cells.copies / stretch, cells.trials * stretch)
    return replace(question, cells=pooled, score=score)


def bracket_by_enumeration(question: Question, listing: Listing, patience: float) -> Bracket | None:
    """None if too many states would decide the tail."""
    if pooled := _with_singles_pooled(question):
        question, listing = pooled, pooled.listing(FIRST_DEPTH)
    if worth_profiling(question.cells):
        return _deepened(question, listing, FIRST_DEPTH, None)
    states = 0.0 if listing.table is None else states_allowed(listing.table, patience)
    return _deepened(question, listing, FIRST_DEPTH, states) if states else None


def bracket_extreme_tail(question: Question) -> Bracket | None:
    """For a sample that crowds into a few cells. No tilt fixes how many, but few states get that far."""
    cells = question.cells
    if cells.total > _CROWDED_SAMPLES or cells.copies.sum() > _CROWDED_CELLS:
        return None
    return _deepened(question, question.listing(_FULL_DEPTH), _FULL_DEPTH, _CROWDED_STATES)


def _deepened(question: Question, listing: Listing, depth: float, states: float | None) -> Bracket | None:
    """By halves of at most `states` states, or by profiles if that is None."""
    cells = question.cells
    with suppress(OutOfWork):
        while listing.table is not None:
            if states is None:
                log_tail, log_lost = profile_tail(cells, listing.table, depth, upper=question.upper)
            else:
                log_tail, log_lost = enumerate_tail(listing.table, states, upper=question.upper)
            log_missing = log_add(log_lost, listing.log_unlisted)
            if log_missing == log_tail == -math.inf:
                return certainty(False)
            if log_missing < log_tail - _NEGLIGIBLE:
                rounding = 1e-10 - 1e-12 * log_tail
                log_high = min(log_add(log_tail + rounding, log_missing), 0.0)
                return Bracket(min(log_tail, 0) - rounding, log_high, "enumeration")
            lost_to_underflow = log_lost > _SPARE_DEPTH - depth
            nothing_left_out = listing.log_unlisted == log_lost == -math.inf
            if lost_to_underflow or nothing_left_out or depth > _DEEPEST:
                break
            depth = max(_SPARE_DEPTH - log_tail, depth + 5) if log_tail > -math.inf else 4.5 * depth
            listing = question.listing(depth)
    return None
