"""`urnstat test`."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from urnstat._cli import options
from urnstat._cli.draws import draw_options, read_samples, settle_draws
from urnstat._cli.groups import family_options, fit_family
from urnstat._cli.judging import check_anytime, judge, judging_options, one_reads_input
from urnstat._cli.subsets import read_draws, subsets_option, subsets_reference
from urnstat._report.terminal import progress

if TYPE_CHECKING:
    from urnstat import Counts, Result, TableResult


@click.command()
@click.argument("file")
@options.null_hypothesis
@family_options
@click.option(
    "--column",
    "columns",
    metavar="NAME",
    multiple=True,
    help="The column to test. Leave it out if each line is one value.",
)
@subsets_option
@options.count_column
@options.statistic("auto, omnibus, tv, pearson, g, probability, collisions, distinct or singletons.")
@click.option("--epsilon", type=options.DISTANCE, help="Tune the default test to detect this distance.")
@draw_options
@judging_options
@options.outputs
@options.file_layout
def test(
    file: str,
    null: dict[str, Any],
    family: dict[str, Any],
    columns: tuple[str, ...],
    subsets: int | None,
    count_column: str | None,
    statistic: str,
    epsilon: float | None,
    by: str | None,
    unit: str | None,
    anytime: bool,
    layout: dict[str, Any],
    draws: dict[str, Any],
    **judging: Any,
) -> int:
    """Test whether samples follow a distribution.

    FILE is CSV, TSV, one value a line, Parquet, JSON Lines or a workbook, or - for standard input.

    \b
      urnstat test rolls.txt --uniform 1..6
      urnstat test visits.csv --column arm --against control=9,treatment=1 --by day
      urnstat test calls.csv --column calls --count-column hours --against 'poisson(3)'
      urnstat test goals.txt --family poisson
      urnstat test lottery.csv --uniform 1..49 --subsets 6
      ./generator | urnstat test - --binary u32 --samples 1e7 --serial
    """
    from urnstat import _hypothesis_tests
    from urnstat._sources.tables import Rows, count_groups, count_table

    check_anytime(anytime, unit)
    one_reads_input(file, null["against"])
    if len(columns) > 1 and subsets is None:
        raise click.UsageError(
            f"--column is given {len(columns)} times, but takes one value. Give it once, and run the command "
            "again for another. If the columns hold one draw of several items, add --subsets."
        )
    column = columns[0] if columns else None
    settle_draws(draws, null, layout, column=column, count_column=count_column, by=by, unit=unit, **family)
    if subsets is not None:
        others = {"count_column": count_column, "by": by, "unit": unit, "binary": draws["binary"], **family}
        others |= {name: (layout | judging)[name] for name in ("drop_missing", "max_ratio")}
        sets = subsets_reference(subsets, null, others)
        drawn = read_draws(file, columns, null["uniform"], subsets, layout)
        settings = {"statistic": statistic, "epsilon": epsilon, "serial": draws["serial"], "anytime": anytime}
        return judge(_hypothesis_tests.identity_test(drawn, sets, **settings), **judging)
    if any(value is not None for value in family.values()):
        return judge(fit_family(family, file, column, count_column, layout, statistic), **judging)
    reference = options.read_reference(null, layout, column)
    run = (
        _hypothesis_tests.identity_test
        if null["uniform"] is None or null["clip"]
        else _hypothesis_tests.uniformity_test
    )

    fit = partial(run, statistic=statistic, epsilon=epsilon, serial=draws["serial"], anytime=anytime)
    if by is None and unit is None:
        samples = read_samples(file, column, count_column, layout, draws, reference)
    else:
        table, rows = options.open_file(file, layout), Rows(count_column, unit, by)
        if by is not None:
            groups = options.read(table, count_groups, table, column, rows)
            return judge(_fit_groups(groups, lambda own: fit(own, reference), column), **judging)
        samples = options.read(table, count_table, table, column, rows)
    with progress("Testing"):
        result = fit(samples, reference)
    return judge(result, **judging)


def _fit_groups(
    groups: "dict[Any, Counts]", fit: "Callable[[Counts], Result]", column: str | None
) -> "TableResult":
    """Tests each group, under a progress bar."""
    from urnstat._drift.groups import fit_groups

    started = 0

    def step(counts: "Counts") -> "Result":
        nonlocal started
        started += 1
        return fit(counts)

    with progress("Testing each group", lambda: started / len(groups)):
        return fit_groups(groups, step, column)
