"""Format 1 of a baseline. docs/baseline-format.md gives each field's meaning, which must never change."""

from typing import Any, Literal, NotRequired, TypedDict

Json = Any
"""A label, as `labels` writes it."""


class Histogram(TypedDict):
    cuts: list[Json]
    counts: list[int]
    missing: int


class Group(TypedDict, total=False):
    """One column in one group, or in a table that has none. It has values, histograms or forms."""

    group: Json
    rows: int
    values: list[Json]
    counts: list[int]
    all_rows: Histogram
    tested_rows: Histogram
    forms: dict[str, int]
    forms_without_words: dict[str, int]
    repeats: list[list[int]]
    periods: list[list[float]]
    years: list[list[int]]


class SavedScale(TypedDict):
    of: Literal["number", "time", "duration"]
    decimal_mark: NotRequired[str]
    unit: NotRequired[list[str]]


class SavedColumn(TypedDict):
    name: Json
    kind: str
    kind_chosen: bool
    scale: NotRequired[SavedScale]
    order: NotRequired[list[Json]]
    form_rule: NotRequired[str]
    groups: list[Group]


class SavedTable(TypedDict):
    from_file: bool
    columns_chosen: bool
    exclude: list[Json]
    unit: Json
    by: Json
    count_column: Json
    drop_missing: bool
    columns: list[SavedColumn]
