"""What is a column: a category, a measurement, a time or an identifier?

docs/table-rules.md states these rules. `profiles` says what each table's column is like, and `moving`
whether it has moved on. The values of a time or an identifier are not tested.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from urnstat._data import align
from urnstat._drift import moving, numbers, scales
from urnstat._drift.moving import FEW_VALUES
from urnstat._drift.names import Name
from urnstat._drift.profiles import FEWEST_DISTINCT, Profile, is_time
from urnstat._drift.scales import Scale
from urnstat._errors import InputError, Wording
from urnstat._labels.folding import fold_date
from urnstat._labels.values import show
from urnstat._sources.columns import Column, CountedColumn, counted
from urnstat._sources.cuts import Stretches, cut
from urnstat._sources.files.names import pair_names
from urnstat._sources.forms import DETAILS, ISO_TIME, MOST_FORMS, NO_WORDS, Form, pool_forms
from urnstat._sources.queries import FEW_ROWS, QueriedColumn

CATEGORY, MEASUREMENT, TIME, IDENTIFIER = KINDS = "category", "measurement", "time", "identifier"
UNTESTED = TIME, IDENTIFIER

_ROWS_A_FORM = 20
"""With fewer rows to each form, its words would only thin the counts out."""


@dataclass(frozen=True)
class Reading:
    """A column's kind, and its two sides as they are tested."""

    kind: str
    a: Column
    b: Column
    scale: Scale | None = None
    """What turned the values into numbers."""
    cells: Stretches | None = None
    """The counts of a long measurement between cuts."""
    profiles: tuple[Profile, Profile] | None = None
    """Of a time or an identifier. So are the next three."""
    detail: int = NO_WORDS
    placeholders: tuple[Any, ...] = ()
    from_zero: bool = False
    """Whether keys are counted from 0, so that 0 has no form of its own."""
    spelled: bool = False
    """Whether the numbers were read from quantities in text, which can be done in several ways."""
    as_codes: bool = False
    """Whether a measurement's whole numbers are known to differ as codes do."""
    may_be_codes: bool = True
    """Whether that is still to be found out."""
    recounted: bool = False
    """Whether every value of a long column is tested only because they differ as codes do."""
    doubtful: bool = True
    """Whether the same values, dealt to the tables in another way, could have had another test."""
    fixed: bool = False
    """Whether the user or the column's type settled the kind."""
    suggestion: Wording | None = None
    """How to leave the values untested, in case they move on by nature."""
    otherwise: str | None = None
    """The kind that it would then be."""


def kind_option(name: Any, kind: str) -> Wording:
    from shlex import quote

    return Wording(f"kinds={{{name!r}: {kind!r}}}", f"--kind {quote(f'{name}={kind}')}")


def chosen_kinds(kinds: Mapping[Any, str], names: list[Any]) -> dict[Any, str]:
    """By the columns' own names, whose case a file may spell otherwise."""
    if not isinstance(kinds, Mapping):
        raise TypeError(
            f"kinds maps a column's name to its kind, as in {{'batch': 'identifier'}}, not {kinds!r}."
        )
    own = pair_names(list(kinds), names, True)
    for name, kind in kinds.items():
        if kind not in KINDS:
            raise ValueError(f"{kind!r} is not a column kind. For {name!r}, choose one of {show(KINDS, 4)}.")
        if name not in own:
            raise InputError(
                Wording("kinds", "--kind"),
                f" names {name!r}, but the columns to compare are {show(names, 20)}.",
            )
    return {own[name]: kind for name, kind in kinds.items()}


def read_column(
    column: Any,
    a: Column,
    b: Column,
    kind: str | None = None,
    *,
    by_name: bool = False,
    anytime: bool = False,
) -> Reading:
    """`kind` is the user's choice. Without one, a column asked for `by_name` has its values tested."""
    if kind == CATEGORY:
        return Reading(CATEGORY, counted(a), counted(b), doubtful=False, fixed=True)
    reading = _Reader(Name.of(column), kind, not (kind or by_name), anytime).read(a, b)
    if kind == MEASUREMENT and reading.kind != MEASUREMENT:
        examples = show(counted(a).counts or counted(b).counts)
        raise InputError(
            f"Values such as {examples} are not numbers, times or quantities in one unit. Pass ",
            kind_option(column, CATEGORY),
            ".",
        )
    if kind or by_name:
        doubtful = reading.recounted or (not kind and reading.cells is not None and reading.cells.whole)
        return replace(reading, doubtful=doubtful, fixed=reading.fixed or bool(kind), otherwise=None)
    return replace(reading, suggestion=kind_option(column, reading.otherwise) if reading.otherwise else None)


@dataclass(frozen=True)
class _Reader:
    """The rules, for each type of value."""

    name: Name
    chosen: str | None
    may_move_on: bool
    anytime: bool

    def read(self, a: Column, b: Column) -> Reading:
        a, b = quickest(a), quickest(b)
        types = _types(a, b)
        if types == {"number"}:
            return self._numbers(a, b)
        if types == {"time"}:
            return self._times(a, b)
        if types == {"duration"} and self.chosen not in UNTESTED:
            return replace(self._on_scale(a, b, scales.DURATIONS), doubtful=False, otherwise=None)
        if "time" in types and "number" in types:
            _refuse_times_against_numbers(a, b)
        if types <= {"text", "number", "time"} or self.chosen in UNTESTED:
            return self._text(a, b)
        return self._category(a, b)

    def _category(self, a: Column, b: Column, *, dates: bool = False) -> Reading:
        a, b = counted(a), counted(b)
        few = len(a.counts) < FEWEST_DISTINCT > len(b.counts) and len(a.counts + b.counts) < FEWEST_DISTINCT
        if few and not (dates or self.name.key or self.name.time):
            return Reading(CATEGORY, a, b, doubtful=False)
        return Reading(CATEGORY, a, b, fixed=not self.may_move_on, otherwise=TIME if dates else IDENTIFIER)

    def _numbers(self, a: Column, b: Column) -> Reading:
        profiles = Profile(a), Profile(b)
        if self.chosen in UNTESTED:
            return _untested(self.chosen, profiles)
        if (cells := cut(a, b)) is None:
            return Reading(self.chosen or CATEGORY, counted(a), counted(b), doubtful=False)
        if self.may_move_on and cells.whole and moving.integers_moved_on(self.name, *profiles, cells):
            return _untested(TIME if self.name.time else IDENTIFIER, profiles)
        reading = self._values(profiles, cells)
        if self.name.hints_at_time:
            return replace(reading, otherwise=TIME)
        return replace(reading, otherwise=IDENTIFIER if cells.whole else None)

    def _values(self, profiles: tuple[Profile, Profile], cells: Stretches) -> Reading:
        """Numbers that are tested: each on its own, or in a long table between cuts."""
        a, b = (profile.column for profile in profiles)
        codes = cells.whole and self.name.code and not self.chosen
        if not (codes or self.anytime or max(a.rows, b.rows) <= FEW_ROWS or numbers.are_few(cells, profiles)):
            if cells.whole and not self.chosen and any(map(numbers.repeat_enough_for_codes, profiles)):
                a, b = counted(a), counted(b)
                if numbers.differ_as_codes(align(a.counts, b.counts)):
                    return Reading(MEASUREMENT, a, b, as_codes=True, recounted=True)
            return Reading(MEASUREMENT, a, b, cells=cells)
        a, b = numbers.counted_from(cells, a, b)
        few = len(cells.lows) <= FEW_VALUES and cells.single.all()
        repeating = len(a.counts) <= FEW_VALUES and a.valued >= 5 * len(a.counts) > 0
        kind = self.chosen or (CATEGORY if codes or few or repeating else MEASUREMENT)
        plain = few and len(cells.lows) < FEWEST_DISTINCT and not (self.name.key or self.name.time)
        return Reading(kind, a, b, doubtful=not plain)

    def _on_scale(self, a: Column, b: Column, scale: Scale) -> Reading:
        first, second = scale.read(a), scale.read(b)
        return self._measured(first, second, cut(first, second), scale)

    def _measured(self, a: Column, b: Column, cells: Stretches | None, scale: Scale) -> Reading:
        if cells is None:
            return Reading(MEASUREMENT, counted(a), counted(b), scale)
        reading = replace(self, chosen=MEASUREMENT)._values((Profile(a), Profile(b)), cells)
        return replace(reading, scale=scale, doubtful=True)

    def _times(self, a: Column, b: Column) -> Reading:
        """Typed times, and ISO times as text."""
        first, second = scales.TIMES.read(a), scales.TIMES.read(b)
        profiles = Profile(first), Profile(second)
        cells = None if self.may_move_on and _plainly_moved_on(first, second) else cut(first, second)
        if self.chosen in UNTESTED or (self.may_move_on and (cells is None or moving.times_moved_on(cells))):
            lone = () if cells is None else tuple(cells.lows[moving.lone_times(cells)].tolist())
            return replace(_untested(self.chosen or TIME, profiles, lone=lone), scale=scales.TIMES)
        if cells is not None and len(cells.lows) <= FEW_VALUES and not self.chosen:
            return self._category(a, b, dates=True)
        return replace(self._measured(first, second, cells, scales.TIMES), otherwise=TIME)

    def _text(self, a: Column, b: Column) -> Reading:
        """Also text beside numbers or times."""
        profiles = first, second = Profile(_as_text(a)), Profile(_as_text(b))
        if not self.chosen and _are_words(a, b):
            return self._labels(a, b, profiles)
        detail = _finest_detail(profiles)
        forms = pool_forms(profile.forms(detail) for profile in profiles)
        if set(forms) == {ISO_TIME}:
            if self.may_move_on and _plainly_moved_on_as_text(first.forms(detail), second.forms(detail)):
                return _untested(TIME, profiles, detail)
            return self._times(a, b)
        # A time's form keeps no words, since the names of months and days move on too.
        if self.chosen in UNTESTED:
            return _untested(self.chosen, profiles, NO_WORDS if self.chosen == TIME else detail)
        if _mostly(forms, lambda form: is_time(form.least) and is_time(form.greatest)):
            return self._dates(a, b, profiles)
        quantities = _mostly(forms, lambda form: scales.is_quantity(form.least))
        if self.chosen or (quantities and not self.name.repeating_key):
            a, b = counted(a), counted(b)
            if _types(a, b) == {"number"}:
                return self._numbers(a, b)
            if scale := scales.quantities(a, b):
                return self._quantities(a, b, scale, profiles, detail)
        return self._labels(a, b, profiles)

    def _labels(self, a: Column, b: Column, profiles: tuple[Profile, Profile]) -> Reading:
        if self.may_move_on and moving.keys_moved_on(self.name, *profiles):
            return _untested(IDENTIFIER, profiles, _finest_detail(profiles))
        return self._category(a, b)

    def _dates(self, a: Column, b: Column, profiles: tuple[Profile, Profile]) -> Reading:
        """Dates that are not all in ISO form, so that their order is not known."""
        if "number" in _types(a, b):
            _refuse_times_against_numbers(a, b)
        alike = profiles[0].forms().keys() == profiles[1].forms().keys()
        if self.may_move_on and alike and all(profile.nearly_distinct for profile in profiles):
            return _untested(TIME, profiles)
        first, second = (CountedColumn(counted(own).counts, as_text=True) for own in (a, b))
        if self.may_move_on and moving.dates_are_new(first, second, str if alike else fold_date):
            return _untested(TIME, profiles, lone=tuple(moving.lone_dates(first, second)))
        return self._category(a, b, dates=True)

    def _quantities(
        self, a: CountedColumn, b: CountedColumn, scale: Scale, profiles: tuple[Profile, Profile], detail: int
    ) -> Reading:
        if not self.chosen:
            if self.name.key and self.may_move_on and moving.keys_moved_on(self.name, *profiles):
                return _untested(IDENTIFIER, profiles, detail)
            if self.name.code or len(a.counts + b.counts) <= FEW_VALUES:
                return self._category(a, b)
        if scale.several_units:
            if self.anytime:  # the bands would move as new units come
                return self._category(a, b)
            align(a.counts, b.counts)  # which refuses one value in two spellings
        first, second = scale.read(a), scale.read(b)
        reading = self._measured(first, second, cut(first, second), scale)
        return replace(reading, spelled=scale.number is not scales.DURATIONS.number)


def _types(a: Column, b: Column) -> set[str]:
    """A column with no values has no type of its own."""
    return {own.type for own in (a, b) if isinstance(own, QueriedColumn) or own.valued} or {"number"}


def quickest(column: Column) -> Column:
    """Text that repeats is counted sooner than it is queried."""
    repeats = isinstance(column, QueriedColumn) and column.type == "text" and not column.seems_distinct()
    return counted(column) if repeats else column


def _as_text(column: Column) -> Column:
    if isinstance(column, QueriedColumn) and column.type == "text":
        return column
    return CountedColumn(counted(column).counts, as_text=True)


def _are_words(a: Column, b: Column) -> bool:
    """Whether counted text plainly holds no times or quantities. It spares the work of finding its forms."""
    if not (isinstance(a, CountedColumn) and isinstance(b, CountedColumn)) or _types(a, b) != {"text"}:
        return False
    return not any(is_time(text) or scales.is_quantity(text) for text in scales.least_texts(a, b))


def _finest_detail(profiles: tuple[Profile, Profile]) -> int:
    """The most words that forms can keep, while both tables together have few forms."""
    most = min(MOST_FORMS, max(sum(profile.column.rows for profile in profiles) / _ROWS_A_FORM, 2))
    for detail in DETAILS[:-1]:
        first, second = profiles
        if len(first.forms(detail)) <= most and len(first.forms(detail) | second.forms(detail)) <= most:
            return detail
    return NO_WORDS


def _mostly(forms: dict[str, Form], test: Callable[[Form], bool]) -> bool:
    return (
        2 * sum(form.rows for form in forms.values() if test(form)) >= sum(f.rows for f in forms.values()) > 0
    )


def _plainly_moved_on(a: Column, b: Column) -> bool:
    """All of one table's times come first, and none is far from the rest. It spares the work of cutting."""
    early, late = sorted([a.span(), b.span()])
    return _follow(early.low, early.high, late.low, late.high)


def _plainly_moved_on_as_text(*sides: dict[str, Form]) -> bool:
    ends = sorted((own[ISO_TIME].least, own[ISO_TIME].greatest) for own in sides if own)
    return len(ends) == 2 and _follow(*(scales.TIMES.number(text) for pair in ends for text in pair))


def _follow(start: float, end: float, next_start: float, next_end: float) -> bool:
    return start <= end < next_start <= next_end < start + moving.APART


def _untested(
    kind: str, profiles: tuple[Profile, Profile], detail: int = NO_WORDS, lone: tuple[Any, ...] = ()
) -> Reading:
    """A common date is no placeholder, since one table may span a day and the other a month."""
    common: list[Any] = []
    if kind == IDENTIFIER or any(own.may_have_placeholders() for own in profiles):
        typical = min(own.repeats.typical for own in profiles)
        if kind == IDENTIFIER or typical <= 2:
            common = [value for own in profiles for value in own.placeholders(typical)]
    placeholders = tuple(dict.fromkeys([*lone[:2], *lone[-2:], *common]))
    a, b = (profile.column for profile in profiles)
    from_zero = a.type == "number" and moving.count_from_zero(*profiles)
    return Reading(
        kind, a, b, profiles=profiles, detail=detail, placeholders=placeholders, from_zero=from_zero
    )


def _refuse_times_against_numbers(a: Column, b: Column) -> None:
    numbers, times = (a, b) if a.type == "number" else (b, a)
    if forms := numbers.forms():
        example = show(counted(times).counts, 1).removesuffix(", ...")
        raise ValueError(
            f"One table has times such as {example}, and the other numbers such as "
            f"{min(form.least for form in forms.values()):.15g}. Write the times in one way (in pandas' "
            "JSON, as ISO dates)."
        )
