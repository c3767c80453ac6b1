"""`urnstat estimate`."""

from typing import Any

import click

from urnstat._cli import options
from urnstat._cli.output import NOTHING_FOUND, report
from urnstat._report.terminal import progress


@click.command(short_help="Estimate a distribution, with a bound on the error.")
@click.argument("file")
@click.option(
    "--support",
    type=options.SUPPORT,
    required=True,
    help="The possible outcomes, such as 1..1000. "
    "A generous end (1..2**40) costs next to nothing, on a side where the shape falls.",
)
@click.option(
    "--shape",
    type=click.Choice(["decreasing", "convex", "increasing", "unimodal", "any"], case_sensitive=False),
    required=True,
    help="What you assume of the probabilities. Data that plainly contradict it are an error.",
)
@click.option(
    "--method",
    metavar="NAME",
    default="auto",
    show_default=True,
    help="auto, greedy, minimum-distance, grenander, birge or empirical.",
)
@options.column
@options.count_column
@options.outputs
@options.file_layout
def estimate(
    file: str,
    support: Any,
    shape: str,
    method: str,
    column: str | None,
    count_column: str | None,
    layout: dict[str, Any],
    **outputs: Any,
) -> int:
    """Estimate a distribution from samples, with a bound on its error.

    \b
      urnstat estimate sizes.txt --support 1..1e12 --shape decreasing --plot fit.png
      urnstat estimate latency.csv --column ms --support 0..1000000 --shape unimodal
    """
    from urnstat import _estimation

    counts = options.read_counts(file, column, count_column, layout)
    with progress("Estimating"):
        fit = _estimation.estimate(counts, support, shape=shape, method=method.lower())
    report(fit, **outputs)
    return NOTHING_FOUND
