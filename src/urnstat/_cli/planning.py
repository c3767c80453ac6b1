"""`urnstat plan` and `urnstat worst-case`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from urnstat._cli import options
from urnstat._cli.output import NOTHING_FOUND, report
from urnstat._errors import InputError
from urnstat._report.terminal import progress

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from urnstat._planning import WorstCase

_EPSILON = (
    "The smallest difference to detect, as a total variation distance: 0.1 means that 10% of the "
    "probability has moved."
)


@click.command()
@options.null_hypothesis
@click.option("--epsilon", type=options.DISTANCE, help=_EPSILON)
@click.option(
    "--samples", type=options.WHOLE_NUMBER, help="How many samples you have. The plan then finds epsilon."
)
@click.option("--delta", type=options.PROBABILITY, help="Sets --alpha and --beta to the same value.")
@click.option("--alpha", type=options.PROBABILITY, help="The chance of a false alarm, in place of --delta.")
@click.option("--beta", type=options.PROBABILITY, help="The chance of a miss, in place of --delta.")
@click.option(
    "--alternative",
    metavar="REFERENCE",
    help="One distribution to detect, in place of --epsilon. Write it as for --against.",
)
@click.option(
    "--two-sample", is_flag=True, help="Plan a comparison of two samples. --samples then counts both."
)
@click.option(
    "--ratio",
    type=options.NUMBER,
    default="1",
    help="The second sample's size divided by the first's.  [default: 1]",
)
@options.statistic("auto, omnibus, tv, pearson, g, collisions or distinct.")
@click.option(
    "--method",
    metavar="NAME",
    default="direct",
    show_default=True,
    help="direct, goldreich (the reduction to uniformity) or amplified (majority vote).",
)
@options.outputs
@options.reference_layout
def plan(null: dict[str, Any], layout: dict[str, Any], as_json: bool, plot: str | None, **given: Any) -> int:
    """Find how many samples a test needs, with proof.

    The miss rate holds for every distribution at least epsilon away. Give --epsilon to get the samples, or
    --samples to get epsilon. With --two-sample, --uniform stands for any two distributions on its outcomes,
    and --against is the first sample's distribution.

    \b
      urnstat plan --uniform "2**32" --epsilon 0.1 --delta 1e-9
      urnstat plan --against weights.csv --samples 50000 --alpha 0.001 --beta 0.1
      urnstat plan --two-sample --against no=90,yes=10 --alternative no=88,yes=12 --alpha 0.05 --beta 0.2
    """
    from urnstat import _planning

    reference = options.read_reference(null, layout)
    if given["alternative"] is not None:
        other = null | {"uniform": None, "against": given["alternative"]}
        try:
            given["alternative"] = options.read_reference(other, layout)
        except ValueError as error:
            raise InputError("In --alternative, which is written as for --against: ", *error.args) from error
    with progress("Planning"):
        found = _planning.plan(reference, **given)
    report(found, as_json=as_json, plot=plot)
    return NOTHING_FOUND


@click.command("worst-case", short_help="Find a uniformity test's worst errors.")
@click.option("--uniform", type=options.SUPPORT, required=True, help="The number of equally likely outcomes.")
@click.option("--samples", type=options.WHOLE_NUMBER, required=True, help="The number of samples.")
@click.option("--epsilon", type=options.DISTANCE, required=True, help=_EPSILON)
@click.option(
    "--statistic",
    "statistics",
    metavar="NAME ...",
    multiple=True,
    help="One or more of tv, omnibus, pearson, g, collisions and distinct.  [default: tv]",
)
@click.argument("more", nargs=-1, metavar="")
@click.option("--alpha", type=options.PROBABILITY, help="Set the threshold by this chance of a false alarm.")
@click.option("--threshold", type=float, help="Reject at or beyond this value of the statistic.")
@click.option("--heavy", type=options.WHOLE_NUMBER, help="How many outcomes the alternative makes likelier.")
@options.outputs
def worst_case(
    uniform: Any,
    samples: int,
    statistics: tuple[str, ...],
    more: tuple[str, ...],
    as_json: bool,
    plot: str | None,
    **given: Any,
) -> int:
    """Find a uniformity test's errors against its hardest alternative.

    With neither --alpha nor --threshold, the two errors are balanced.

    \b
      urnstat worst-case --uniform 10000 --samples 10000 --epsilon 0.125 --statistic tv collisions
    """
    from urnstat import _planning

    if more and not statistics:
        raise click.UsageError(f"Got an unexpected argument {more[0]!r}. Statistics follow --statistic.")
    names = dict.fromkeys(",".join([*statistics, *more]).lower().replace(",", " ").split() or ["tv"])
    size = uniform.stop - uniform.start if isinstance(uniform, range) else uniform
    size = size if isinstance(size, int) else len(size)
    with progress("Searching the alternatives"):
        cases = {name: _planning.worst_case(size, samples, statistic=name, **given) for name in names}
    report(_Several(cases) if len(cases) > 1 else cases.popitem()[1], as_json=as_json, plot=plot)
    return NOTHING_FOUND


@dataclass(frozen=True)
class _Several:
    """The worst cases of several statistics, side by side."""

    cases: dict[str, "WorstCase"]

    def to_dict(self) -> dict[str, Any]:
        return {name: case.to_dict() for name, case in self.cases.items()}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The first one's picture, which has the usual statistics beside its own."""
        return next(iter(self.cases.values())).plot(ax)

    def __str__(self) -> str:
        from urnstat._report.terminal import table
        from urnstat._report.words import rounded_up

        rows = (
            [
                name,
                case._threshold_text,
                rounded_up(case.false_alarm, 3),
                rounded_up(case.miss, 3),
                case.heavy,
            ]
            for name, case in self.cases.items()
        )
        return table(["statistic", "threshold", "false alarm", "worst miss", "heavy outcomes"], rows)
