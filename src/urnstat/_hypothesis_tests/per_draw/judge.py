"""Does each draw come from its own row of probabilities?"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from urnstat._arrays import Ints
from urnstat._blas import one_thread
from urnstat._data.inputs import is_instance
from urnstat._data.laws.from_torch import from_torch
from urnstat._data.laws.varying import is_law, varying_law
from urnstat._hypothesis_tests.per_draw.bands import bands_of_forecasts
from urnstat._hypothesis_tests.per_draw.checks import Cause, e_value_parts
from urnstat._hypothesis_tests.per_draw.laws import FORECASTS, NO_DISTANCE, judge_pits, plot_twentieths
from urnstat._hypothesis_tests.per_draw.tally import CUTS, SHIFTS, RunningSums
from urnstat._report import words
from urnstat._results import Details, Finding, Result
from urnstat._results.building import build_result
from urnstat._results.combining import EValuePart, Part, combine_e_values, e_value_tail
from urnstat._results.finding import LOG_LEVEL, MOST_FINDINGS
from urnstat._sources.row_batches import read_classes, read_numbers, read_outcomes, read_rows
from urnstat._sources.series import refuse_unpaired

_MOST_IMPOSSIBLE = 3
"""The impossible draws that are named one by one."""
_FAINTEST = 0.25
"""A finding with less than this part of the strongest one's evidence is most likely its side effect."""
_LEFT_BY_A_SHIFT = 0.2
"""A shift is suggested if it leaves no more than this part of the excess log loss."""


@one_thread()
def per_draw_test(outcomes: Any, probabilities: Any = None, *, logits: Any = None, rng: Any = 0) -> Result:
    """Does each of `outcomes` come from its own row of `probabilities`, or of `logits`?

    Row i is the distribution of `outcomes[i]` on 0..n-1. The rows are an array or tensor of any float type,
    or an iterable of batches of rows, which is read once. A flat array is the chance, or the log odds, of a 1
    each time. If the rows are a data frame, the outcomes may be the names of its columns. Some checks place
    each draw at a random point of its outcome's mass. `rng` seeds a private stream for that, so data drawn
    with the same seed still pass.

    In place of rows, `probabilities` may be a law whose parameters have a value for each draw, such as
    ``scipy.stats.norm(means, sds)``. Findings then say if the forecasts are too low, high, narrow or wide.

    A row may depend on the draws before it in any way, as in decoding, but not on its own draw or later ones:
    a classifier must not have been trained on these rows. The number of draws must be fixed in advance. Then,
    if every draw does come from its row, P(pvalue <= a) <= a for every a.

    >>> forecasts = [0.2] * 500 + [0.8] * 500
    >>> rain = [1] * 150 + [0] * 350 + [1] * 350 + [0] * 150
    >>> print(per_draw_test(rain, forecasts).findings[0].description)
    the draws fit a temperature of about 1.6, and the likeliest outcomes come too seldom
    """
    if (probabilities is None) == (logits is None):
        raise TypeError("Give either probabilities or logits=, but not both.")
    # A generator seeded with another's output shares no stream with it, or with any that it spawns.
    private = np.random.default_rng(np.random.default_rng(rng).integers(2**63, size=4))
    if is_instance(probabilities, "torch.distributions", "Categorical") and probabilities.batch_shape:
        probabilities = from_torch(probabilities)
    if is_law(probabilities):
        return _test_forecasts(outcomes, probabilities, private)
    classes, rows = read_classes(probabilities if logits is None else logits, outcomes)
    drawn, classes = read_outcomes(outcomes, classes)
    tally = None
    for block in read_rows(rows, drawn, logits=logits is not None):
        tally = tally or RunningSums(drawn.ravel(), block.shape[1], private)
        tally.add(block)
    assert tally is not None
    tally.finish()

    counts, labels = np.bincount(tally.drawn, minlength=tally.width), classes or range(tally.width)
    if tally.impossible:
        log_e_value, method = math.inf, "an impossible outcome was seen"
        found = _impossible(np.concatenate(tally.impossible), tally.drawn, labels)
    else:
        parts = list(e_value_parts(tally, counts, labels))
        log_e_value = combine_e_values(parts) - tally.rounding
        method, found = "average of likelihood ratios", _findings(parts, tally.rounding)
    notes = _shift_notes(tally) if found else []
    twentieths = np.bincount((20 - 10 * (CUTS[:-1] + CUTS[1:])).astype(np.int64), tally.points)
    name = "where each draw fell, in percent of its row's mass, from the likeliest outcome on"
    return build_result(
        [Part(1.0, e_value_tail(log_e_value, method), found.copy, notes.copy)],
        Details(NO_DISTANCE, partial(plot_twentieths, twentieths, name)),
        hypothesis="the stated probabilities",
        statistic=log_e_value,
        samples=drawn.size,
        distinct=int(np.count_nonzero(counts)),
    )


def _test_forecasts(outcomes: Any, forecasts: Any, rng: np.random.Generator) -> Result:
    law, draws = varying_law(forecasts), read_numbers(outcomes, "The outcomes")
    for values in law.parameters.values():
        refuse_unpaired(
            outcomes, values, "Align them by label, or pass outcomes.to_numpy() to go by position."
        )
    if (missing := np.isnan(draws)).any():
        raise ValueError(
            f"Draw {missing.argmax()} is missing. Leave out missing draws, with their forecasts."
        )
    pits = law.pit_ranges(draws, rng)
    varying = {
        name: np.broadcast_to(np.asarray(values, dtype=float), draws.shape).ravel()
        for name, values in law.parameters.items()
        if math.prod(np.shape(values)) > 1
    }
    return judge_pits(pits, {}, bands_of_forecasts(varying, draws.size), FORECASTS)


def _shift_notes(tally: RunningSums) -> list[str]:
    """Rows that are one out of step lose a nat or more a draw, and next to nothing once they are moved."""
    best = int(np.abs(tally.shifted_scores).argmin())
    if tally.score > -tally.samples or abs(tally.shifted_scores[best]) > -tally.score * _LEFT_BY_A_SHIFT:
        return []
    which, rows, draws = ("after", ":-1", "1:") if SHIFTS[best] > 0 else ("before", "1:", ":-1")
    return [
        f"Each row fits the draw {which} its own, so they may be out of step. "
        f"Try rows[{rows}] with outcomes[{draws}], in each sequence."
    ]


def _impossible(numbers: Ints, drawn: Ints, labels: Sequence[Any]) -> list[Finding]:
    found = []
    for number in numbers[:_MOST_IMPOSSIBLE].tolist():
        label = labels[drawn[number]]
        text = f"draw {number} was impossible, as its row rules out outcome {words.label(label)}"
        found.append(Finding(text, 1, 0.0, -math.inf, (label,)))
    if others := len(numbers) - len(found):
        found.append(Finding(words.counted(others, "other impossible draw"), others, 0.0, -math.inf))
    return found


def _findings(parts: list[EValuePart], rounding: float) -> list[Finding]:
    """Those of the strongest parts. A cause is named only if nothing else explains more."""
    found: dict[tuple[int, int], Finding] = {}
    parts = sorted((part for part in parts if part.finding), key=_log_explained, reverse=True)
    least = max(-LOG_LEVEL + rounding, _FAINTEST * parts[0].log_weighted)
    for part in parts:
        is_side_effect = isinstance(part, Cause) and part is not parts[0]
        if part.finding and part.log_weighted >= least and not is_side_effect:
            finding = part.finding(rounding - part.log_weighted)
            # Several parts may come upon the same draws.
            found.setdefault((finding.observed, round(finding.expected)), finding)
    return list(found.values())[:MOST_FINDINGS]


def _log_explained(part: EValuePart) -> float:
    return part.log_fit + math.log(part.weight) if isinstance(part, Cause) else part.log_weighted
