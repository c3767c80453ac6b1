"""The checks of a time or an identifier: its forms and missing values, its placeholders, and its repeats."""

import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from urnstat._data import Counts
from urnstat._drift.entries import Options
from urnstat._drift.kinds import IDENTIFIER, Reading
from urnstat._drift.profiles import Profile
from urnstat._drift.shares import Share, placeholder_rows, repeated_rows
from urnstat._labels.values import plain
from urnstat._report import words
from urnstat._results import Finding, Report, Result
from urnstat._results.building import as_part, with_details, with_findings, with_notes, with_parts
from urnstat._results.combining import Part, divide
from urnstat._results.finding import briefly, out_of
from urnstat._sources.forms import ISO_TIME, NOT_POSITIVE, POSITIVE, Form, pool_forms
from urnstat._tails.bracket import Bracket

_FORMS, _PLACEHOLDERS, _REPEATS = 0.6, 0.2, 0.2
"""The parts of alpha, and of the chance that the distance's bounds err."""


def judge_untested(
    reading: Reading,
    profiles: tuple[Profile, Profile],
    options: Options,
    others: dict[str, Share] | None = None,
) -> Result:
    """Its distance is the greatest of the forms' total variation and the changes in the other shares.

    `others` are tested with the placeholders, and their bounds must hold together with those.
    """
    counts = [count_forms(own, reading, options) for own in profiles]
    forms = with_examples(options.test(*counts), reading, profiles)
    sizes = counts[0].total, counts[1].total
    # A bound that holds at one pair of sizes holds at all, if its error is spread over them.
    looks = math.prod(size * (size + 1) for size in sizes) if options.anytime else 1
    placeholders = dict(others or {})
    for value in reading.placeholders:
        first, second = (own.column.rows_holding(value) for own in profiles)
        placeholders[f"the placeholder {_value_words(value, reading)}"] = placeholder_rows(
            (first, second), sizes
        )
    repeats = {}
    if reading.kind == IDENTIFIER:
        repeats["rows that repeat a key"] = repeated_rows((profiles[0].repeats, profiles[1].repeats), sizes)
    placeholders, repeats = (
        {text: replace(share, rivals=share.rivals * looks) for text, share in own.items()}
        for own in (placeholders, repeats)
    )
    parts = [as_part(forms, _FORMS), _part(_PLACEHOLDERS, placeholders), _part(_REPEATS, repeats)]
    distance = partial(_distance, forms, list(placeholders.values()), list(repeats.values()))
    return with_details(with_parts(forms, parts), distance=distance)


def _part(weight: float, shares: dict[str, Share]) -> Part:
    """The bounds of the shares hold together, so their least p-value needs no adjustment."""
    found = []
    for text, share in shares.items():
        first, second = map(round, share.counts)
        expected = (first + second) * share.sizes[0] / sum(share.sizes)
        finding = Finding(text, first, expected, share.log_pvalue(), (), second)
        found.append(briefly(out_of(finding, share.sizes)))
    least = min((finding.log_pvalue for finding in found), default=0.0)
    return Part(
        weight, Bracket(-math.inf if found else 0.0, least, "bounds on self-bounding counts"), found.copy
    )


def _distance(
    forms: Result, placeholders: list[Share], repeats: list[Share], error: float
) -> tuple[float, float]:
    of_forms, of_placeholders, of_repeats = divide(error, [_FORMS, _PLACEHOLDERS, _REPEATS])
    interval = Report(forms, of_forms).interval()
    ends = [(interval.low, interval.high)]
    ends += [share.ends(math.log(of_placeholders)) for share in placeholders]
    ends += [share.ends(math.log(of_repeats)) for share in repeats]
    return max(low for low, _ in ends), max(high for _, high in ends)


def _forms(profile: Profile, reading: Reading) -> dict[str, Form]:
    forms = profile.forms(reading.detail)
    return pool_forms({POSITIVE: form} for form in forms.values()) if reading.from_zero else forms


def count_forms(profile: Profile, reading: Reading, options: Options) -> Counts:
    forms = _forms(profile, reading)
    missing = 0 if options.drop_missing else profile.column.rows - sum(form.rows for form in forms.values())
    return Counts({_label(name): form.rows for name, form in forms.items()} | {None: missing})


def _label(form: str) -> str:
    """The number keeps A-9 and a-9 from being taken for two spellings of one label."""
    return f"form {zlib.crc32(ascii(form).encode()):08x}: {form.expandtabs(1)}"


def with_examples(result: Result, reading: Reading, profiles: tuple[Profile, Profile]) -> Result:
    """With each form put in words, and a note if the commonest has changed."""
    sides = [_forms(own, reading) for own in profiles]
    describe = partial(_form_words, label=reading.scale.label if reading.scale else None)
    named = {_label(name): describe(name, form) for name, form in pool_forms(sides).items()}
    usual = [
        (name, form)
        for side in sides
        for name, form in side.items()
        if 2 * form.rows > sum(other.rows for other in side.values())
    ]
    notes = []
    if len(dict(usual)) == 2:
        notes = [f"The first table has mostly {describe(*usual[0])}, and the second {describe(*usual[1])}."]
    result = with_findings(result, partial(_findings_on_forms, named))
    return with_details(with_notes(result, notes.copy), aliases=named)


def _value_words(value: Any, reading: Reading) -> str:
    return words.label(reading.scale.label(value) if reading.scale and reading.scale.label else plain(value))


def _form_words(name: str, form: Form, label: Callable[[float], Any] | None) -> str:
    if name == POSITIVE:
        return "times after 1970-01-01" if label else "positive numbers"
    if name == NOT_POSITIVE:
        return "times up to 1970-01-01" if label else "numbers up to 0"
    return f"{'times' if name == ISO_TIME else 'values'} like {words.label(form.least)}"


def _findings_on_forms(named: dict[str, str], findings: Sequence[Finding]) -> list[Finding]:
    single = (finding for finding in findings if finding.outcomes)
    return [briefly(replace(f, description=named.get(f.outcomes[0], f.description))) for f in single]
