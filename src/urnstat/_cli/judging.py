"""What the commands that test share: their options, and the step from a result to an exit status."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from urnstat._cli import options, values
from urnstat._cli.effects import add_outcomes, effect_options
from urnstat._cli.output import FAILED, NOTHING_FOUND, REJECTED, explain, report, say
from urnstat._report.terminal import progress
from urnstat._report.words import printable

if TYPE_CHECKING:
    from urnstat._drift import TableResult
    from urnstat._results import Result


def _ratio(text: str) -> float:
    if not 1 <= (ratio := float(values.number(text))) < float("inf"):
        raise ValueError(f"{text!r} is not a ratio of 1 or more, such as 1.5.")
    return ratio


def _page(text: str) -> Path:
    """Fails before the work, not after it. The ending keeps a slip from overwriting a file of data."""
    path = Path(text)
    if path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"{text!r} must end in .html.")
    if not path.parent.is_dir():
        raise ValueError(f"there is no folder {str(path.parent)!r}.")
    return path


def _files_read() -> str:
    """Their names, without the folders, since a page is sent to others."""
    context = click.get_current_context()
    paths = [
        context.params[each.name or ""] for each in context.command.params if isinstance(each, click.Argument)
    ]
    names = ["standard input" if path == "-" else printable(Path(path).name) for path in paths]
    return f"First: {names[0]}. Second: {names[1]}." if len(names) == 2 else f"Data: {names[0]}."


level_options = options.stacked(
    click.option(
        "--alpha",
        type=options.PROBABILITY,
        default=0.001,
        show_default=True,
        help="The chance of a false alarm, for all columns and groups together.",
    ),
    click.option(
        "--tolerance", type=options.DISTANCE, help="Reject only if the distance is proven to exceed this."
    ),
    click.option(
        "--html", type=options.Parsed("page", _page), help="Save the report and its pictures as one page."
    ),
    effect_options,
)
judging_options = options.stacked(
    level_options,
    click.option(
        "--max-ratio",
        type=options.Parsed("number", _ratio),
        help="Reject only if an outcome or a range is proven to be too common or too rare "
        "by more than this factor.",
    ),
    click.option("--anytime", is_flag=True, help="Stay valid however often you run this as the data grow."),
    click.option(
        "--by", metavar="NAME", help="Group rows by this column. Test each group, and all together."
    ),
    click.option(
        "--unit", metavar="NAME", help="Count one row for each value of this column, such as a user."
    ),
)


def check_anytime(anytime: bool, unit: str | None) -> None:
    if anytime:
        from urnstat._drift.growing import refuse_unit

        refuse_unit(unit)


def one_reads_input(*paths: str | None) -> None:
    if paths.count("-") > 1:
        raise click.UsageError("Standard input can be read only once. Name a file for the other side.")


def judge(
    result: "Result | TableResult",
    *,
    alpha: float,
    tolerance: float | None = None,
    max_ratio: float | None = None,
    as_json: bool,
    plot: str | None,
    html: Path | None = None,
    effect: str | None,
    control: str | None,
    cells: bool,
    alone: bool = False,
) -> int:
    """Prints a result or a table of them with the decision, and gives the exit status."""
    from urnstat._drift.decisions import decide

    with progress("Bounding the difference"):
        decision = decide(result, alpha, tolerance, max_ratio, alone=alone)
        add_outcomes(decision, effect, control, cells)
    if html:
        with progress("Writing the page"):
            html.write_text(decision.to_html(_files_read()), encoding="ascii")
    report(decision, as_json=as_json, plot=plot)
    for name, failure in decision.errors.items():
        say(f"could not compare the column {name!r}: {explain(failure)}")
    if decision.rejected:
        return REJECTED
    return FAILED if decision.errors else NOTHING_FOUND
