"""`urnstat compare`."""

from contextlib import ExitStack
from functools import partial
from typing import Any

import click

from urnstat._cli import options
from urnstat._cli.judging import check_anytime, judge, judging_options, one_reads_input
from urnstat._cli.output import say
from urnstat._report.terminal import progress


def _name_and_kind(text: str) -> tuple[str, str]:
    name, equals, kind = text.rpartition("=")
    if not equals:
        raise ValueError(f"{text!r} is not a name and a kind, such as batch=identifier.")
    return name, kind.strip().lower()


@click.command(short_help="Test whether two samples or tables differ.")
@click.argument("first", metavar="FILE")
@click.argument("second", metavar="FILE")
@click.option(
    "--column",
    "columns",
    metavar="NAME",
    multiple=True,
    help="A column to compare by its values; repeat it for more.  [default: all, each as what it is]",
)
@click.option("--exclude", metavar="NAME", multiple=True, help="A column to leave out; repeat it for more.")
@click.option(
    "--kind",
    "kinds",
    type=options.Parsed("kind", _name_and_kind),
    metavar="NAME=KIND",
    multiple=True,
    help="Judge a column as a category, measurement, time or identifier; repeat it for more.",
)
@options.count_column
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
    are ranked by distance, with Holm-adjusted p-values. One FILE may be -.

    \b
      urnstat compare old.txt new.txt
      urnstat compare train.parquet live.csv --tolerance 0.05 --exclude label
      urnstat compare may.csv june.csv --column browser --by country --unit user
    """
    from urnstat._sources.tables import Rows, shared_columns

    if len(dict(kinds)) < len(set(kinds)):
        raise click.UsageError("--kind gives one column two kinds. Keep one.")
    check_anytime(anytime, unit)
    one_reads_input(first, second)
    a, b = (options.open_file(path, layout) for path in (first, second))
    with ExitStack() as reading:
        with options.loading_tests(), progress("Reading", lambda: b.fraction_read() or a.fraction_read()):
            shared = reading.enter_context(
                shared_columns(a, b, columns or None, exclude, Rows(count_column, unit, by))
            )
        from urnstat._drift.comparison import compare_shared
        from urnstat._drift.entries import Options
        from urnstat._hypothesis_tests import two_sample_test

        test = partial(two_sample_test, statistic=statistic, anytime=anytime)
        done: list[Any] = []
        with progress("Comparing", lambda: len(done) / len(shared.first) or None):
            result = compare_shared(
                shared, Options(test, layout["drop_missing"], anytime), dict(kinds), done.append
            )
    if by:
        for file, alone in ((a, result.lost), (b, result.new)):
            for name in alone:
                say(f"note: the column {name!r} is only in {file.name}.")
    return judge(result, alone=len(shared.first) == 1 and not exclude, **judging)
