"""`urnstat estimate`."""

from typing import Any

import click

from urnstat._cli import options, values
from urnstat._cli.output import NOTHING_FOUND, report
from urnstat._report.terminal import progress


def _support(text: str) -> Any:
    return float if text.strip().lower() == "float" else values.support(text)


def _bounds(text: str) -> tuple[float | None, ...]:
    if text.count("..") != 1 or "..." in text:
        raise ValueError(f"{text!r} is not a range such as 0.., ..1 or 0.5..2.5.")
    return tuple(values.real_number(end) if end.strip() else None for end in text.split(".."))


@click.command(short_help="Estimate a distribution, with a bound on the error.")
@click.argument("file")
@click.option(
    "--support",
    type=options.Parsed("support", _support),
    required=True,
    help="The possible outcomes, such as 1..1000, or float for a density of real numbers. On a side where "
    "the shape falls, a generous limit (1..2**40) costs almost no accuracy.",
)
@click.option(
    "--bounds",
    type=options.Parsed("range", _bounds),
    help="With --support float, the least and greatest possible values, such as 0.. or 0..1.",
)
@click.option(
    "--shape",
    type=click.Choice(["decreasing", "convex", "increasing", "unimodal", "any"], case_sensitive=False),
    required=True,
    help="The shape to assume. If the data plainly contradict it, the command stops with an error.",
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
    bounds: Any,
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
      urnstat estimate latency.csv --column ms --support float --bounds 0.. --shape unimodal
    """
    from urnstat import _estimation

    counts = options.read_counts(file, column, count_column, layout)
    with progress("Estimating"):
        fit = _estimation.estimate(counts, support, shape=shape, bounds=bounds, method=method.lower())
    report(fit, **outputs)
    return NOTHING_FOUND
