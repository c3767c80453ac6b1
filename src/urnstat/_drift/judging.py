"""The test of one column, as the kind that it is."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from urnstat._data import Aligned, Counts, align
from urnstat._drift.kinds import CATEGORY, IDENTIFIER, MEASUREMENT, TIME, Reading, pool_forms
from urnstat._hypothesis_tests.homogeneity.measurements import Test, on_cells, on_intervals
from urnstat._intervals import intervals
from urnstat._report import words
from urnstat._results import Finding, Result
from urnstat._results.building import with_details, with_findings, with_notes
from urnstat._results.finding import briefly
from urnstat._sources.queries import ISO_TIME, NOT_POSITIVE, POSITIVE, Form

_ALPHA_SHARES = {CATEGORY: 0.9, MEASUREMENT: 0.9, IDENTIFIER: 0.1, TIME: 1.0}
"""Where the kind could depend on which table got which values, the kinds share a column's alpha."""
_ERROR_SHARES = {CATEGORY: 0.45, MEASUREMENT: 0.45, IDENTIFIER: 0.025, TIME: 0.05}
"""Each kind has a distance of its own, so they share the chance that its bounds err.

An identifier has two, with prefixes and without.
"""
_GROWING_FORMS = 0.03
"""As tables grow, a column's kind may change, and its type, which picks one of three rules for forms."""


@dataclass(frozen=True)
class Entry:
    """One test among many."""

    result: Result
    kind: str | None = None
    alpha_share: float = 1.0
    error_share: float = 1.0


def judge_column(reading: Reading, test: Test, *, by_name: bool, drop_missing: bool) -> Entry:
    kind, missing = reading.kind, (0, 0) if drop_missing else reading.missing
    if reading.forms is not None:
        labels = form_labels(reading.forms)
        result = test(*(count_forms(*side, labels) for side in zip(reading.forms, missing, strict=True)))
        result = with_examples(result, reading.forms)
    elif reading.cells is not None:
        result = on_cells(reading.cells, missing, test)
    else:
        assert reading.first is not None
        assert reading.second is not None
        a, b = (side._present() if drop_missing else side for side in (reading.first, reading.second))
        result = test(a, b)
        if kind == MEASUREMENT:
            aligned = align(a, b)
            kind = CATEGORY if _looks_like_codes(aligned) else MEASUREMENT
            if kind == MEASUREMENT:
                # Whole numbers that were asked for are worded as any two samples of them are.
                result = on_intervals(result, aligned, reword=not (by_name and aligned.outcomes.integers))
    return entry(result, kind, reading)


def entry(result: Result, kind: str, reading: Reading) -> Entry:
    if result.anytime:
        forms = _GROWING_FORMS / (2 if kind == IDENTIFIER else 1)
        shares = (forms, forms) if reading.forms else (_ALPHA_SHARES[kind], _ERROR_SHARES[kind])
        return Entry(result, kind, *shares)
    alpha_share = _ALPHA_SHARES[kind] if reading.doubtful else 1.0
    return Entry(result, kind, alpha_share, 1.0 if reading.fixed else _ERROR_SHARES[kind])


def form_labels(sides: Sequence[dict[str, Form]]) -> dict[str, str]:
    """A label for each form. The number keeps A-9 and a-9 from being taken for two spellings of one label."""
    return {
        name: f"form {zlib.crc32(ascii(name).encode()):08x}: {name.expandtabs(1)}"
        for name in pool_forms(sides)
    }


def count_forms(forms: dict[str, Form], missing: int, labels: dict[str, str]) -> Counts:
    return Counts({labels[name]: form.rows for name, form in forms.items()} | {None: missing})


def with_examples(result: Result, sides: Sequence[dict[str, Form]]) -> Result:
    """With each form put in words, and a note if the commonest has changed."""
    pooled = pool_forms(sides)
    named = {label: _form_words(name, pooled[name]) for name, label in form_labels(sides).items()}
    usual = [max(side, key=lambda name: (side[name].rows, name)) for side in sides if side]
    notes = []
    if len(set(usual)) == 2 and all(
        2 * s[n].rows > sum(f.rows for f in s.values()) for s, n in zip(sides, usual, strict=True)
    ):
        first, second = (_form_words(name, side[name]) for name, side in zip(usual, sides, strict=True))
        notes = [f"The first table has mostly {first}, and the second {second}."]
    result = with_findings(result, partial(_findings_on_forms, named))
    return with_details(with_notes(result, notes.copy), aliases=named)


def _form_words(name: str, form: Form) -> str:
    if name in (POSITIVE, NOT_POSITIVE):
        return "positive numbers" if name == POSITIVE else "numbers up to 0"
    if name == ISO_TIME:
        return f"times like {words.label(form.least or '2024-03-01')}"
    return f"values like {words.label(form.least)}"


def _findings_on_forms(named: dict[str, str], findings: Sequence[Finding]) -> list[Finding]:
    single = (finding for finding in findings if finding.outcomes)
    return [briefly(replace(f, description=named.get(f.outcomes[0], f.description))) for f in single]


def _looks_like_codes(aligned: Aligned) -> bool:
    """Do whole numbers differ one by one, far more than in any interval? The order then means nothing."""
    if not aligned.outcomes.integers:
        return False
    a, b = int(aligned.first.sum()), int(aligned.second.sum())
    pooled, gaps = aligned.first + aligned.second, aligned.first / a - aligned.second / b
    # Each squared gap, over the outcome's share, less what chance alone gives it.
    squares = float((gaps**2 / pooled).sum()) * (a + b) - (len(pooled) - 1) * (1 / a + 1 / b)
    noise = math.sqrt(2 * len(pooled)) * (1 / a + 1 / b)
    steps = float((np.diff(gaps / np.sqrt(pooled)) ** 2).sum()) * (a + b) / 2 - (len(pooled) - 1) * (
        1 / a + 1 / b
    )
    scattered = min(float(np.abs(gaps).sum()), math.sqrt(max(squares, 0))) / 2
    jagged = squares > 4 * noise and steps > squares / 2
    return jagged and scattered > 3 * intervals.gap_between(aligned.first, aligned.second)
