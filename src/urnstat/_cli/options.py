"""Options that several commands share."""

import functools
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from urnstat._cli import values

if TYPE_CHECKING:
    from urnstat._data import Counts, Distribution
    from urnstat._sources.files import DataFile

T = TypeVar("T")
Command = Callable[..., int]
Decorator = Callable[[Command], Command]

_LONG_READ_SECONDS = 0.2


class Commands(click.Group):
    """Refuses an option that takes one value and is given twice. Click would keep the last without a word."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None:
            context = click.Context(command, ctx, name, resilient_parsing=True)
            *_, given = command.make_parser(context).parse_args(list(rest))
            for option, times in Counter(given).items():
                is_switch = getattr(option, "is_flag", False) and not option.secondary_opts
                if times > 1 and not option.multiple and not is_switch:
                    flags = " or ".join([*option.opts, *option.secondary_opts])
                    raise click.UsageError(
                        f"{flags} is given {times} times, but takes one value. Give it once, and run the "
                        "command again for another.",
                        context,
                    )
        return name, command, rest


class Parsed(click.ParamType):  # type: ignore[type-arg]  # generic only in recent versions of Click
    """A value that one of our functions reads."""

    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name, self._parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except ValueError as error:
            self.fail(str(error), param, ctx)


def _fraction(text: str, *, closed: bool = False) -> float:
    try:
        number = float(values.real_number(text))
    except ValueError:
        number = -1
    if not (0 < number < 1 or (closed and number in (0, 1))):
        raise ValueError(f"{text!r} is not a number between 0 and 1, such as 0.05 or 1e-9.")
    return number


def _picture(text: str) -> str:
    """Fails before the work, not after it."""
    from urnstat._report.plots import require_matplotlib

    if Path(text).suffix.lower() not in (".png", ".svg"):
        raise ValueError(f"{text!r} must end in .png or .svg.")
    if not Path(text).parent.is_dir():
        raise ValueError(f"there is no folder {str(Path(text).parent)!r}.")
    require_matplotlib()
    return text


PROBABILITY = Parsed("number", _fraction)
DISTANCE = Parsed("number", functools.partial(_fraction, closed=True))
NUMBER = Parsed("number", values.real_number)
WHOLE_NUMBER = Parsed("integer", values.whole_number)
SUPPORT = Parsed("support", values.support)


def stacked(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, in the order in which --help lists them."""
    return lambda command: functools.reduce(lambda inner, add: add(inner), reversed(decorators), command)


def gathered(name: str, keys: Sequence[str], *decorators: Decorator) -> Decorator:
    """Options that reach the command as one dictionary."""

    def gather(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(**arguments: Any) -> int:
            group = {key: arguments.pop(key) for key in keys}
            return command(**arguments, **{name: group})

        return wrapper

    return stacked(*decorators, gather)


json_output = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of sentences.")
outputs = stacked(
    json_output,
    click.option("--plot", type=Parsed("file", _picture), help="Save a picture, as PNG or SVG."),
)
column = click.option(
    "--column", metavar="NAME", help="The column of outcomes. Leave it out if each line is one value."
)


def count_column(command: Command) -> Command:
    """Gives the command `count_column`: a name, False for --no-count-column, or None."""

    @click.option("--count-column", metavar="NAME", help="The column with each row's number of samples.")
    @click.option("--no-count-column", is_flag=True, help="Count each row as one sample, not as a tally.")
    @functools.wraps(command)
    def wrapper(*, count_column: str | None, no_count_column: bool, **arguments: Any) -> int:
        if no_count_column and count_column is not None:
            raise click.UsageError("Give only one of --count-column and --no-count-column.")
        return command(**arguments, count_column=False if no_count_column else count_column)

    return wrapper


def statistic(names: str) -> Decorator:
    """The option --statistic, with the names that a command takes as its help."""
    return click.option(
        "--statistic", type=Parsed("name", str.lower), default="auto", show_default=True, help=names
    )


_REFERENCE_KEYS = ("encoding", "decimal", "stray_rows")
_reference_options = (
    click.option(
        "--encoding", metavar="NAME", help="The text's encoding, such as cp1252 or utf-16.  [default: utf-8]"
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark of the file's numbers."),
    click.option(
        "--stray-rows",
        type=click.Choice(["skip", "keep"]),
        help="What to do with rows that look like totals, units or footnotes.  [default: stop]",
    ),
)
reference_layout = gathered("layout", _REFERENCE_KEYS, *_reference_options)
file_layout = gathered(
    "layout",
    ["drop_missing", "empty_rows", "header", "delimiter", "quotes", "sheet", *_REFERENCE_KEYS],
    click.option(
        "--drop-missing",
        is_flag=True,
        help="Leave out missing values instead of counting them as an outcome.",
    ),
    click.option(
        "--empty-rows",
        type=click.Choice(["skip", "missing"]),
        help="Skip empty rows, or count them as missing values.  "
        "[default: skip up to five, and stop if there are more]",
    ),
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether the file has a header. Without one, columns are named 1, 2 and so on.",
    ),
    click.option("--delimiter", metavar="CHAR", help="The separator: a character, tab, space or none."),
    click.option("--quotes/--no-quotes", default=None, help="Whether double quotes enclose fields."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    *_reference_options,
)

null_hypothesis = gathered(
    "null",
    ["uniform", "against", "weight_column", "normalize", "rounded", "clip"],
    click.option(
        "--uniform",
        type=SUPPORT,
        help="Equally likely outcomes: a range (1..6), a list (A,B,C), or how many (1000, 2**32, 52!).",
    ),
    click.option(
        "--against",
        metavar="REFERENCE",
        help="A file of outcomes and weights, a list (A=1,B=3), or a SciPy distribution ('poisson(3)').",
    ),
    click.option(
        "--weight-column", metavar="NAME", help="The column of weights, if the reference file has several."
    ),
    click.option("--normalize", is_flag=True, help="Rescale the reference's weights to add up to 1."),
    click.option("--rounded", type=NUMBER, metavar="STEP", help="Round a continuous reference to this step."),
    click.option(
        "--clip",
        type=Parsed("low..high", values.ends),
        help="Merge the reference's outcomes beyond this range into its ends. With ..10, the outcome 10 "
        "means '10 or more'.",
    ),
)


def read_reference(null: dict[str, Any], layout: dict[str, Any], column: str | None = None) -> "Distribution":
    """The distribution that the options of `null_hypothesis` describe."""
    from urnstat._sources import as_reference, as_support

    if (null["uniform"] is None) == (null["against"] is None):
        raise click.UsageError(
            "Name the distribution with exactly one of --uniform and --against, "
            "as in --uniform 1..6 or --against A=1,B=3."
        )
    if null["against"] is None:
        reference = as_support(null["uniform"])
    else:
        # The data's header, delimiter and sheet say nothing of another file's.
        shared: dict[str, Any] = {key: layout[key] for key in _REFERENCE_KEYS}
        chosen = {key: null[key] for key in ("weight_column", "normalize")}
        reference = as_reference(values.reference(null["against"], column=column, **chosen, **shared))
    reference = reference if null["rounded"] is None else reference.rounded(null["rounded"])
    return reference.clip(*null["clip"]) if null["clip"] else reference


@contextmanager
def loading_tests() -> Iterator[None]:
    """During a long read, imports on a thread what the tests will need.

    It waits first: opening the files is Python's work, and an import would only hold that up.
    """
    for name in ("duckdb", "urnstat._sources.tables"):
        import_module(name)
    finished = threading.Event()

    def load() -> None:
        if not finished.wait(_LONG_READ_SECONDS):
            import_module("urnstat._hypothesis_tests")
            import_module("urnstat._drift")
        if not finished.is_set():
            import_module("scipy.optimize")

    (loader := threading.Thread(target=load)).start()
    try:
        yield
    finally:
        finished.set()
        loader.join()


def read(file: "DataFile", work: Callable[..., T], *arguments: Any) -> T:
    """Does work that reads the file, under a progress bar."""
    from urnstat._report.terminal import progress

    with progress(f"Reading {file.name}", file.fraction_read):
        return work(*arguments)


def open_file(path: str, layout: dict[str, Any]) -> "DataFile":
    """A file, to be read as the options of `file_layout` say."""
    from urnstat._sources.files import DataFile

    return DataFile(path, **layout)


def read_counts(
    path: str, column: str | list[str] | None, count_column: str | None, layout: dict[str, Any]
) -> "Counts":
    """The counts of one column, or of the tuples that several make, under a progress bar."""
    from urnstat._sources.tables import Rows, count_table

    file = open_file(path, layout)
    return read(file, count_table, file, column, Rows(count_column))
