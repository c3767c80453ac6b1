"""`urnstat experiment`: arms against a control, or two measurements of the same units, in one file."""

from typing import TYPE_CHECKING, Any

import click

from urnstat._cli import options
from urnstat._cli.judging import judge, level_options
from urnstat._report import words
from urnstat._report.terminal import progress

if TYPE_CHECKING:
    from urnstat import Counts, Result
    from urnstat._data.crosstab import Crosstab


@click.command(short_help="Measure an effect in an A/B test, or in paired values.")
@click.argument("file")
@click.option("--arm", metavar="NAME", help="The column of arms (variants). Name the control with --control.")
@click.option(
    "--column",
    "columns",
    metavar="NAME",
    multiple=True,
    help="The column of outcomes. With --paired, give it twice.",
)
@options.count_column
@click.option("--users", metavar="NAME", help="The column that counts each row's users, converted or not.")
@click.option("--conversions", metavar="NAME", help="The column that counts the users who converted.")
@click.option("--paired", is_flag=True, help="Each row is one unit, measured in both columns.")
@click.option(
    "--anytime", is_flag=True, help="Stay valid however often you run this as the data grow. Two arms only."
)
@level_options
@options.outputs
@options.file_layout
def experiment(
    file: str,
    arm: str | None,
    columns: tuple[str, ...],
    count_column: Any,
    users: str | None,
    conversions: str | None,
    paired: bool,
    anytime: bool,
    layout: dict[str, Any],
    **judging: Any,
) -> int:
    """Test an A/B experiment, or paired values, and say how large the effect is.

    \b
      urnstat experiment visits.csv --arm arm --control A --column outcome --effect bought
      urnstat experiment totals.csv --arm arm --control A --users users --conversions orders
      urnstat experiment panel.csv --paired --column before --column after
    """
    from urnstat._hypothesis_tests.homogeneity.paired import judge_pairs
    from urnstat._results.building import with_notes
    from urnstat._sources.crosstabs import as_crosstab
    from urnstat._sources.paired import pairs_in

    control = judging["control"]
    if paired:
        if len(set(columns)) != 2 or len(columns) != 2 or arm or users or conversions or anytime:
            raise click.UsageError(
                "--paired takes two columns, as in --column before --column after, and no --arm, --users, "
                "--conversions or --anytime."
            )
        pairs = pairs_in(as_crosstab(options.read_counts(file, list(columns), count_column, layout)))
        with progress("Testing"):
            result = judge_pairs(pairs)
        return judge(result, **judging)
    if arm is None or control is None:
        raise click.UsageError(
            "Name the column of arms and the control arm, as in --arm arm --control A, or pass --paired."
        )
    if users and conversions and users != conversions and not (columns or count_column):
        counts = _conversions(file, arm, users, conversions, layout)
        judging["effect"] = judging["effect"] or conversions
    elif len(columns) == 1 and columns[0] != arm and not (users or conversions):
        counts = options.read_counts(file, [arm, *columns], count_column, layout)
    else:
        raise click.UsageError(
            "Name one --column of outcomes, or else two columns as --users and --conversions."
        )
    table = as_crosstab(counts)
    if columns and count_column is not False:
        _refuse_totals(table, columns[0], weighted=bool(count_column))
    with progress("Testing"):
        result = _test_arms(counts, table, control, anytime)
    if judging["effect"] is None and table.outcomes.size > 2:
        result = with_notes(
            result, ["To see by how much the arms differ, name an outcome with --effect."].copy
        )
    elif judging["effect"] is None and table.groups.size > 2:
        judging["effect"] = table.outcomes.label(int(table.column_totals.argmin()))
    if result.sample_sizes or judging["effect"] is None:
        judging["control"] = None  # It has done its work.
    return judge(result, **judging)


def _refuse_totals(table: "Crosstab", column: str, *, weighted: bool) -> None:
    """Each arm's or day's conversions, read as outcomes, would make a test of a few meaningless labels."""
    from urnstat._sources.series import SHORT

    outcomes, rows = table.outcomes, len(table.counts) if weighted else table.total
    seldom_repeat = outcomes.size == rows if weighted else rows < min(SHORT, 2 * outcomes.size)
    large = (
        outcomes.integers
        and outcomes.values(table.columns[table.columns < len(outcomes.labels)]).max() > rows
    )
    if (seldom_repeat and large) or (outcomes.ordered and table.total == table.groups.size > 1):
        raise ValueError(
            f"The column {column!r} has {words.counted(rows, 'number')}, which may be totals. "
            "If so, name the columns of counts with --users and --conversions, in place of --column. "
            + ("If not, use `urnstat independence`." if weighted else "If not, pass --no-count-column.")
        )


def _conversions(file: str, arm: str, users: str, conversions: str, layout: dict[str, Any]) -> "Counts":
    """The counts of (arm, outcome). An arm may have several rows, such as one for each day."""
    from urnstat._data import Counts, align
    from urnstat._sources.tables import Rows, count_table

    table = options.open_file(file, layout)
    totals = [options.read(table, count_table, table, arm, Rows(name)) for name in (users, conversions)]
    aligned = align(totals[0], totals[1], literal=True)
    pairs: dict[tuple[Any, str], int] = {}
    for position, (everyone, converted) in enumerate(zip(aligned.first, aligned.second, strict=True)):
        label = aligned.outcomes.label(position)
        if converted > everyone:
            raise ValueError(
                f"The arm {words.label(label)} has {converted:,} in {conversions!r} and only {everyone:,} in "
                f"{users!r}. --conversions must count some of the --users, each at most once."
            )
        pairs |= {(label, conversions): converted, (label, f"not {conversions}"): everyone - converted}
    return Counts(pairs)


def _test_arms(counts: "Counts", table: "Crosstab", control: str, anytime: bool) -> "Result":
    """Two arms are two samples, with the control first."""
    import numpy as np

    from urnstat._data import Aligned
    from urnstat._hypothesis_tests import independence_test
    from urnstat._hypothesis_tests.by_outcome import position_of
    from urnstat._hypothesis_tests.homogeneity.two_sample import judge_aligned
    from urnstat._results.building import with_notes

    base, arms = position_of(control, table.groups, "arms"), table.groups.size
    if arms == 1:
        raise ValueError("The file has 1 arm. Two or more are needed.")
    if anytime and arms > 2:
        raise ValueError(
            f"The file has {arms:,} arms. With --anytime, keep the control and one other at a time, "
            f"and divide --alpha by {arms - 1:,}, so that it covers all the comparisons."
        )
    if arms > 2:
        return independence_test(counts)
    grid = table.binned(np.arange(2), np.arange(table.outcomes.size)).astype(np.int64)
    first, second = (words.label(table.groups.label(row)) for row in (base, 1 - base))
    result = judge_aligned(Aligned(table.outcomes, grid[base], grid[1 - base]), anytime=anytime)
    return with_notes(result, [f"The first sample is the arm {first}, and the second is {second}."].copy)
