"""A time or an identifier in a baseline: its forms, its repeats and its periods, but none of its values."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from urnstat._data import Counts
from urnstat._drift import untested
from urnstat._drift.baselines.layout import Group
from urnstat._drift.entries import Options
from urnstat._drift.kinds import IDENTIFIER, TIME, Reading
from urnstat._drift.moving import APART, FURTHEST_MOVE, YEAR, rows_by_year
from urnstat._drift.profiles import FEWEST_DISTINCT, Profile
from urnstat._drift.scales import TIMES
from urnstat._drift.shares import Share, placeholder_rows
from urnstat._labels.values import plain
from urnstat._report import words
from urnstat._results import Result
from urnstat._sources.columns import Column, counted, only_missing
from urnstat._sources.cuts import cut
from urnstat._sources.forms import (
    ALL_WORDS,
    FIRST_WORD,
    ISO_TIME,
    MOST_FORMS,
    NAMED_FORMS,
    NO_WORDS,
    NOT_POSITIVE,
    POSITIVE,
    Form,
    form_of,
    pool_forms,
)
from urnstat._sources.queries import Repeats

SIGNS, NUMBERS, WORDLESS = "signs", "numbers", "no words"
_DETAILS = {"all words": ALL_WORDS, "first word": FIRST_WORD, WORDLESS: NO_WORDS}
_BESIDE_TEXT = "numbers beside text"
"""The rule for a comparison in which just one table has numbers. It is never saved."""
_NUMERALS = POSITIVE, NOT_POSITIVE, "-9", "9.9", "-9.9"
_VALUES_A_FORM = 20
"""Forms keep their words only if this many values share each, on average. Else the words are the values."""


class Unlisted:
    """One table's column. Typed times are read as seconds, and have the form of ISO times."""

    def __init__(self, column: Column) -> None:
        self.typed_times = column.type == "time"
        self.profile = Profile(TIMES.read(column) if self.typed_times else column)
        self.numeric = column.type == "number"

    def forms(self, rule: str) -> dict[str, Form]:
        forms = self.profile.forms(_DETAILS.get(rule, NO_WORDS))
        return pool_forms(
            {ISO_TIME if self.typed_times else _name_under(rule, name): form} for name, form in forms.items()
        )

    @cached_property
    def periods(self) -> list[list[float]]:
        """The first and last second, and the rows, of each stretch of times with no gap over two years."""
        if not (times := self.forms(WORDLESS).get(ISO_TIME)):
            return []
        low, high = (end if self.typed_times else TIMES.number(end) for end in (times.least, times.greatest))
        if high - low <= APART:
            return [[plain(low), plain(high), times.rows]]
        column = self.profile.column
        if (cells := cut(column if self.typed_times else TIMES.read(column), only_missing(0))) is None:
            return []
        cells = cells.joined(np.flatnonzero(np.append(True, cells.lows[1:] - cells.highs[:-1] > APART)))
        return [list(map(plain, own)) for own in zip(cells.lows, cells.highs, cells.first, strict=True)]

    @cached_property
    def years(self) -> list[list[int]]:
        """Each year and its rows, of dates that repeat and whose order is not known."""
        column = self.profile.column
        if self.typed_times or self.numeric or set(self.forms(WORDLESS)) == {ISO_TIME}:
            return []
        found = rows_by_year(counted(column)) if self.profile.repeats.typical > 1 else {}
        return sorted(map(list, found.items()))

    def own_rule(self, reading: Reading) -> str:
        """The rule for a baseline of this column."""
        if self.numeric:
            return NUMBERS if reading.from_zero else SIGNS
        for rule, detail in _DETAILS.items():
            if detail >= reading.detail:
                forms = self.profile.forms(detail)
                few = len(forms) <= min(MOST_FORMS, max(self.profile.repeats.distinct / _VALUES_A_FORM, 1))
                if few and not any(_gives_away(rule, name, form) for name, form in forms.items()):
                    return rule
        return WORDLESS

    def rule_beside(self, saved: str) -> str:
        """The rule by which this column is compared with a baseline's."""
        if self.numeric != (saved in (SIGNS, NUMBERS)):
            return _BESIDE_TEXT
        too_many = saved in _DETAILS and len(self.profile.forms(_DETAILS[saved])) > MOST_FORMS
        return WORDLESS if too_many else saved

    def summary(self, kind: str, rule: str) -> Group:
        times, values, _ = self.profile.repeats
        group = Group(
            forms={name: form.rows for name, form in self.forms(rule).items()},
            repeats=np.column_stack([times, values]).tolist(),
        )
        if _DETAILS.get(rule, NO_WORDS) != NO_WORDS:
            group["forms_without_words"] = {name: form.rows for name, form in self.forms(WORDLESS).items()}
        if kind == TIME:
            group["periods"], group["years"] = self.periods, self.years
        return group


def _gives_away(rule: str, name: str, form: Form) -> bool:
    """Whether a form would keep the words of one value, or of a few rows, as `ann.lee9@mail.com` does."""
    has_words = name not in NAMED_FORMS and _name_under(rule, name) != form_of(name.partition("\t")[0])
    return has_words and (form.rows < FEWEST_DISTINCT or form.least == form.greatest)


def _name_under(rule: str, name: str) -> str:
    """A form with no digit loses its words, which would be the whole value."""
    if rule == _BESIDE_TEXT:
        return "9" if name in _NUMERALS else name
    if name in (POSITIVE, NOT_POSITIVE):
        return POSITIVE if rule == NUMBERS else name
    shape = name.partition("\t")[0]
    return name if "9" in shape or name in NAMED_FORMS else form_of(shape)


def judge(
    saved: Group, second: Unlisted, kind: str, rule: str, options: Options
) -> tuple[Result, Reading, list[Counts]]:
    """The result, how the column was read, and both tables' counts of forms."""
    ours = {
        name: Form(form.rows, example := _example(form, second), example)
        for name, form in second.forms(rule).items()
    }
    stored = saved.get("forms_without_words") if rule in (WORDLESS, _BESIDE_TEXT) else None
    theirs = []
    for stored_name, rows in (stored or saved["forms"]).items():
        name = _name_under(rule, stored_name)
        example = ours[name].least if name in ours else "YYYY-MM-DD" if name == ISO_TIME else name
        theirs.append({name: Form(rows, example, example)})
    times, values = np.array(saved["repeats"], np.int64).reshape(-1, 2).T
    first = Profile(
        only_missing(saved["rows"]),
        {NO_WORDS: pool_forms(theirs)},
        Repeats(times, values, [None] * len(times)),
    )
    profiles = first, replace(second.profile, _forms={NO_WORDS: ours})
    reading = Reading(kind, first.column, second.profile.column, profiles=profiles)
    counts = [untested.count_forms(own, reading, options) for own in profiles]
    sizes = counts[0].total, counts[1].total
    shares = _commonest(profiles, second, kind, sizes)
    if kind == TIME:
        shares |= _lone_periods(saved["periods"], second.periods, sizes)
        shares |= _lone_years(saved["years"], second.years, sizes) if saved["years"] else {}
    # The bounds for all values, for all intervals and for all years each get a third of the error.
    shares = {text: replace(share, rivals=3 * share.rivals) for text, share in shares.items()}
    return untested.judge_untested(reading, profiles, options, shares), reading, counts


def _example(form: Form, column: Unlisted) -> str:
    return str(_time(form.least) if column.typed_times else plain(form.least))


def _time(seconds: float) -> object:
    assert TIMES.label is not None
    return TIMES.label(seconds)


def _commonest(
    profiles: tuple[Profile, Profile], second: Unlisted, kind: str, sizes: tuple[int, int]
) -> dict[str, Share]:
    """A baseline does not hold its placeholders, so each table's commonest value stands for them."""
    if kind != IDENTIFIER and not (profiles[0].placeholders() or profiles[1].may_have_placeholders()):
        return {}
    typical = min(own.repeats.typical for own in profiles)
    before, now = (own.placeholders(typical) for own in profiles)
    if not (before or now) or (kind != IDENTIFIER and typical > 2):
        return {}
    text = "the commonest value"
    if now:
        value = max(now, key=now.__getitem__)
        text += f" (now {words.label(_time(value) if second.typed_times else plain(value))})"
    first, other = (int(own.repeats.times.max(initial=0)) for own in profiles)
    return {text: placeholder_rows((first, other), sizes)}


def _lone_periods(
    first: list[list[float]], second: list[list[float]], sizes: tuple[int, int]
) -> dict[str, Share]:
    """Single times over two years from all others, and stretches over ten."""
    sides = [{(low, high): int(rows) for low, high, rows in side} for side in (first, second)]
    every, shares = sorted(sides[0] | sides[1]), {}
    for low, high in every:
        reach = APART if low == high else FURTHEST_MOVE
        if sum(start <= high + reach and end >= low - reach for start, end in every) > 1:
            continue
        share = placeholder_rows((sides[0].get((low, high), 0), sides[1].get((low, high), 0)), sizes)
        if low == high:
            shares[f"the placeholder {words.label(_time(low))}"] = share
        else:
            share = replace(share, rivals=share.rivals**2, slack=4 * share.slack)
            shares[words.values(_time(low), _time(high))] = share
    return shares


def _lone_years(first: list[list[int]], second: list[list[int]], sizes: tuple[int, int]) -> dict[str, Share]:
    """Those over ten years from all others, as in 01/01/1900."""
    before, now = ({pair[0]: pair[1] for pair in side} for side in (first, second))
    every = sorted(before | now) if now else []
    return {
        f"dates in {year}": placeholder_rows((before.get(year, 0), now.get(year, 0)), sizes)
        for year in every
        if sum(abs(other - year) * YEAR <= FURTHEST_MOVE for other in every) == 1
    }


def pooled(readings: list[Reading]) -> tuple[Profile, Profile]:
    """Each table's forms in all groups together, from the readings that `judge` gave."""
    sides = zip(*(own.profiles for own in readings if own.profiles), strict=True)
    first, second = (
        Profile(only_missing(0), {NO_WORDS: pool_forms(own.forms() for own in side)}) for side in sides
    )
    return first, second
