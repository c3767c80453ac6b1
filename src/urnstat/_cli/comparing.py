"""`urnstat compare`, and `urnstat baseline`."""

import os
from contextlib import ExitStack
from functools import partial
from typing import Any

import click

from urnstat._cli import options
from urnstat._cli.judging import check_anytime, judge, judging_options, one_reads_input
from urnstat._cli.output import NOTHING_FOUND, say, show
from urnstat._report import terminal, words
from urnstat._report.terminal import progress


def _name_and_kind(text: str) -> tuple[str, str]:
    name, equals, kind = text.rpartition("=")
    if not equals:
        raise ValueError(f"{text!r} is not a name and a kind, such as batch=identifier.")
    return name, kind.strip().lower()


def _one_kind_each(kinds: tuple[tuple[str, str], ...]) -> dict[str, str]:
    if len(dict(kinds)) < len(set(kinds)):
        raise click.UsageError("--kind gives one column two kinds. Keep one.")
    return dict(kinds)


_column_options = options.stacked(
    click.option(
        "--column",
        "columns",
        metavar="NAME",
        multiple=True,
        help="A column to compare by its values; repeat it for more.  [default: all, judged by kind]",
    ),
    click.option(
        "--exclude", metavar="NAME", multiple=True, help="A column to leave out; repeat it for more."
    ),
    click.option(
        "--kind",
        "kinds",
        type=options.Parsed("kind", _name_and_kind),
        metavar="NAME=KIND",
        multiple=True,
        help="Judge a column as a category, measurement, time or identifier; repeat it for more.",
    ),
    options.count_column,
)


@click.command(short_help="Save a table's summary, to compare later tables with.")
@click.argument("file")
@click.option("--output", metavar="BASE", required=True, help="The file to write, such as baseline.json.")
@_column_options
@click.option("--by", metavar="NAME", help="Group the rows by this column, to test within each group.")
@click.option("--unit", metavar="NAME", help="Count one row for each value of this column, such as a user.")
@options.file_layout
def baseline(
    file: str,
    output: str,
    columns: tuple[str, ...],
    kinds: tuple[tuple[str, str], ...],
    layout: dict[str, Any],
    **rows: Any,
) -> int:
    """Save a summary of a table, which then stands for it as the first FILE of urnstat compare.

    It holds no rows. It fixes each column's kind, and later comparisons use the options given here.

    \b
      urnstat baseline may.parquet --output may.json --exclude batch
      urnstat compare may.json today.csv --tolerance 0.05
    """
    from urnstat._drift import Baseline

    if os.path.exists(file) and os.path.exists(output) and os.path.samefile(file, output):
        raise click.UsageError("--output names the table itself. Name another file, such as baseline.json.")
    table = options.open_file(file, layout)
    make = partial(Baseline, kinds=_one_kind_each(kinds), drop_missing=layout["drop_missing"], **rows)
    made = options.read(table, make, table, columns or None)
    made.save(output)
    judged = [(words.printable(name or "values"), kind) for name, kind in made.kinds.items()]
    show(f"Saved a baseline of {words.counted(made.rows, 'row')} in {words.printable(output)}.")
    show(terminal.table(["column", "judged as"], judged))
    return NOTHING_FOUND


@click.command(short_help="Test whether two samples or tables differ.")
@click.argument("first", metavar="FILE")
@click.argument("second", metavar="FILE")
@_column_options
@options.statistic("auto, omnibus, tv, pearson, g or probability (Fisher's test).")
@judging_options
@options.outputs
@options.file_layout
def compare(
    first: str,
    second: str,
    columns: tuple[str, ...],
    exclude: tuple[str, ...],
    kinds: tuple[tuple[str, str], ...],
    count_column: str | None,
    statistic: str,
    by: str | None,
    unit: str | None,
    anytime: bool,
    layout: dict[str, Any],
    **judging: Any,
) -> int:
    """Test whether two samples, or two tables, come from one distribution.

    Each column is judged as a category, a measurement, a time or an identifier. Several columns or groups
    are ranked by distance, with Holm-adjusted p-values. One FILE may be -, and the first may be a baseline.

    \b
      urnstat compare old.txt new.txt
      urnstat compare train.parquet live.csv --tolerance 0.05 --exclude label
      urnstat compare may.csv june.csv --column browser --by country --unit user
    """
    from urnstat._sources.baseline_marker import is_baseline
    from urnstat._sources.tables import Rows, shared_columns

    chosen, rows = _one_kind_each(kinds), Rows(count_column, unit, by)
    check_anytime(anytime, unit)
    one_reads_input(first, second)
    a, b = (options.open_file(path, layout) for path in (first, second))
    if has_baseline := is_baseline(a) or is_baseline(b):
        # Before the tests start to load on a thread: two imports of them at once break each other.
        from urnstat._drift.comparison import opened
    with ExitStack() as reading:
        with options.loading_tests(), progress("Reading", lambda: b.fraction_read() or a.fraction_read()):
            if has_baseline:
                shared, saved = reading.enter_context(opened(a, b, columns or None, exclude, rows, chosen))
            else:
                shared, saved = (
                    reading.enter_context(shared_columns(a, b, columns or None, exclude, rows)),
                    None,
                )
        from urnstat._drift.comparison import compare_shared
        from urnstat._drift.entries import Options
        from urnstat._hypothesis_tests import two_sample_test

        test = partial(two_sample_test, statistic=statistic, anytime=anytime)
        done: list[Any] = []
        with progress("Comparing", lambda: len(done) / len(shared.second) or None):
            result = compare_shared(
                shared, Options(test, layout["drop_missing"], anytime), chosen, saved, done.append
            )
    if by:
        for file, alone in ((a, result.lost), (b, result.new)):
            for name in alone:
                say(f"note: the column {name!r} is only in {file.name}.")
    return judge(result, alone=len(shared.second) == 1 and not exclude, **judging)
