"""`urnstat experiment`: arms against a control, or two measurements of the same units, in one file."""

from typing import TYPE_CHECKING, Any

import click

from urnstat._cli import options
from urnstat._cli.judging import judge, level_options
from urnstat._report import words
from urnstat._report.terminal import progress

if TYPE_CHECKING:
    from urnstat import Counts, Result


@click.command(short_help="Say by how much arms, or paired values, differ.")
@click.argument("file")
@click.option("--arm", metavar="NAME", help="The column of arms. Name one of them with --control.")
@click.option("--column", "columns", metavar="NAME", multiple=True, help="The outcomes. Twice with --paired.")
@options.count_column
@click.option("--users", metavar="NAME", help="The column that counts each row's users, converted or not.")
@click.option("--conversions", metavar="NAME", help="The column that counts those of them who converted.")
@click.option("--paired", is_flag=True, help="Each row is one unit, measured in both columns.")
@click.option("--anytime", is_flag=True, help="For two arms: keep --alpha over all runs, as the data grow.")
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
            "Name the column of arms and one arm, as in --arm arm --control A, or pass --paired."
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
    with progress("Testing"):
        result = _test_arms(counts, control, anytime)
    if result.sample_sizes or judging["effect"] is None:
        judging["control"] = None  # It has done its work.
    return judge(result, **judging)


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


def _test_arms(counts: "Counts", control: str, anytime: bool) -> "Result":
    """Two arms are two samples, with the control first."""
    import numpy as np

    from urnstat._data import Aligned
    from urnstat._hypothesis_tests import independence_test
    from urnstat._hypothesis_tests.by_outcome import position_of
    from urnstat._hypothesis_tests.homogeneity.two_sample import judge_aligned
    from urnstat._results.building import with_notes
    from urnstat._sources.crosstabs import as_crosstab

    table = as_crosstab(counts)
    base, arms = position_of(control, table.groups, "arms"), table.groups.size
    if arms == 1 or (anytime and arms > 2):
        wanted = "With --anytime, keep the rows of two." if arms > 1 else "Two or more are needed."
        raise ValueError(f"The file has {words.counted(arms, 'arm')}. {wanted}")
    if arms > 2:
        return independence_test(counts)
    grid = table.binned(np.arange(2), np.arange(table.outcomes.size)).astype(np.int64)
    first, second = (words.label(table.groups.label(row)) for row in (base, 1 - base))
    result = judge_aligned(Aligned(table.outcomes, grid[base], grid[1 - base]), anytime=anytime)
    return with_notes(result, [f"The first sample is the arm {first}, and the second is {second}."].copy)
