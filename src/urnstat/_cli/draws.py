"""How `urnstat test` reads its samples: counted, in order, or as raw words."""

from typing import Any

import click

from urnstat._cli import options

_BITS = {"u8": 8, "u16": 16, "u32": 32, "u64": 64}

draw_options = options.gathered(
    "draws",
    ["serial", "binary", "samples"],
    click.option("--serial", is_flag=True, help="Also reject dependent draws, and counts that are too even."),
    click.option(
        "--binary",
        type=click.Choice(list(_BITS), case_sensitive=False),
        help="FILE is raw unsigned words, lowest byte first. Without a reference, all are equally likely.",
    ),
    click.option("--samples", type=options.WHOLE_NUMBER, help="Read no more than this many rows or words."),
)


def settle_draws(draws: dict[str, Any], null: dict[str, Any], layout: dict[str, Any], **named: Any) -> None:
    """Checks `draws` against the options that `named` holds, and fills in what it implies."""
    flags = {f"--{key.replace('_', '-')}" for key, value in (draws | named | layout).items() if value}
    clashes = {"--serial": {"--by", "--unit", "--family"}, "--samples": {"--count-column"}}
    clashes["--binary"] = flags - {
        "--binary",
        "--serial",
        "--samples",
        "--encoding",
        "--decimal",
        "--stray-rows",
    }
    for flag in sorted(flags & clashes.keys()):
        if others := sorted(flags & clashes[flag]):
            raise click.UsageError(f"{flag} cannot be used with {others[0]}. Drop one of them.")
    if draws["samples"] is not None:
        if draws["samples"] < 1:
            raise click.UsageError(f"--samples must be at least 1, but it is {draws['samples']}.")
        layout["most_rows"] = draws["samples"]
    if draws["binary"] and null["uniform"] is None and null["against"] is None:
        null["uniform"] = 2 ** _BITS[draws["binary"]]


def read_samples(
    path: str,
    column: str | None,
    count_column: Any,
    layout: dict[str, Any],
    draws: dict[str, Any],
    reference: Any,
) -> Any:
    """An array in the file's order where the test needs that or every digit, and otherwise counts."""
    from urnstat._data.laws.continuous import Continuous
    from urnstat._report.terminal import progress
    from urnstat._sources import count
    from urnstat._sources.sequences import SamplesInOrder

    if draws["binary"]:
        from urnstat._sources.binary import read_words

        done, most = [0], draws["samples"]
        with progress("Reading", lambda: done[-1] / most if most else None):
            samples = read_words(path, draws["binary"], most, done.append)
    elif not count_column and (draws["serial"] or isinstance(reference._law, Continuous)):
        file = options.open_file(path, layout)
        samples = options.read(file, file.values, column)
    else:
        return options.read_counts(path, column, count_column, layout)
    if draws["serial"]:
        return SamplesInOrder(samples)
    return count(samples) if draws["binary"] else samples
