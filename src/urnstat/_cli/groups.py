"""`urnstat independence`, and the family options of `urnstat test`."""

from typing import Any

import click
from click.core import ParameterSource

from urnstat._cli import options
from urnstat._cli.judging import judge, level_options
from urnstat._report.terminal import progress

family_options = options.gathered(
    "family",
    ["family", "trials"],
    click.option(
        "--family",
        type=click.Choice(
            ["normal", "lognormal", "exponential", "poisson", "binomial"], case_sensitive=False
        ),
        help="Test against this family, whatever its parameters. For counts, "
        "--statistic dispersion tests for overdispersion alone.",
    ),
    click.option("--trials", type=options.WHOLE_NUMBER, help="The number of trials of a binomial family."),
)
_WITH_FAMILY = {
    "file",
    "columns",
    "count_column",
    "no_count_column",
    "samples",
    "statistic",
    "alpha",
    "as_json",
    "plot",
    "html",
}
"""The other options of `urnstat test` that a family takes, besides those of the layout."""


def fit_family(
    family: dict[str, Any],
    file: str,
    column: str | None,
    count_column: Any,
    layout: dict[str, Any],
    statistic: str,
) -> Any:
    """The result of `urnstat test --family`."""
    from urnstat._hypothesis_tests import family_test

    if family["family"] is None:
        raise click.UsageError("--trials goes with --family binomial.")
    context, allowed = click.get_current_context(), {*_WITH_FAMILY, *family, *layout}
    for each in context.command.params:
        if (
            each.name not in allowed
            and context.get_parameter_source(each.name or "") is ParameterSource.COMMANDLINE
        ):
            raise click.UsageError(f"--family cannot be used with {each.opts[0]}. Drop one of them.")
    counts = options.read_counts(file, column, count_column, layout)
    with progress("Testing"):
        return family_test(counts, **family, statistic=statistic)


@click.command()
@click.argument("file")
@click.option(
    "--column",
    "columns",
    metavar="NAME",
    multiple=True,
    help="Give this twice: the column of groups, then the column of outcomes.",
)
@options.count_column
@click.option("--grid", is_flag=True, help="FILE is a table of counts, whose first column names the groups.")
@click.option(
    "--exclusive",
    is_flag=True,
    help="Confirm that no sample is counted in two rows or two columns of the grid.",
)
@options.statistic("auto, pearson, g or probability (Fisher's exact test).")
@level_options
@options.outputs
@options.file_layout
def independence(
    file: str,
    columns: tuple[str, ...],
    count_column: Any,
    grid: bool,
    exclusive: bool,
    statistic: str,
    layout: dict[str, Any],
    **judging: Any,
) -> int:
    """Test whether two columns are related, or groups differ.

    Where the groups are dates or numbers, the findings say when the change came.

    \b
      urnstat independence visits.csv --column day --column browser
      urnstat independence daily.csv --column day --column browser --count-column visits
      urnstat independence crosstab.csv --grid --statistic probability
    """
    from urnstat._hypothesis_tests import independence_test
    from urnstat._sources.crosstabs import as_crosstab
    from urnstat._sources.subsets import refuse_subsets

    if grid and (columns or count_column):
        raise click.UsageError("--grid reads every column, so it takes no --column or --count-column.")
    if exclusive and not grid:
        raise click.UsageError("--exclusive goes with --grid.")
    if not grid and (len(columns) != 2 or columns[0] == columns[1]):
        raise click.UsageError(
            "Name two different columns, as in --column day --column browser, or pass --grid for a table of "
            "counts with a row for each group."
        )
    if grid:
        table = options.open_file(file, layout)
        pairs = options.read(table, table.grid)
    else:
        pairs = options.read_counts(file, list(columns), count_column, layout)
    if grid and not exclusive:
        refuse_subsets(as_crosstab(pairs))
    with progress("Testing"):
        result = independence_test(pairs, statistic=statistic)
    return judge(result, **judging)
