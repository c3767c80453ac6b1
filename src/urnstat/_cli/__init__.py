"""The `urnstat` command. Commands only parse, call and print."""

import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from urnstat._cli import comparing, counting, estimating, experiments, groups, options, planning, testing
from urnstat._cli.output import FAILED, Notes, explain, say, show_error

_SIGNALLED = 128  # as in a shell, the status after a signal is this plus its number


@click.group(
    cls=options.Commands,
    commands=[
        testing.test,
        comparing.compare,
        comparing.baseline,
        groups.independence,
        experiments.experiment,
        planning.plan,
        planning.worst_case,
        estimating.estimate,
        counting.count,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="urnstat", message="urnstat %(version)s")
def commands() -> None:
    """Exact tests, proven sample sizes and estimates for distributions.

    \b
      urnstat test rolls.txt --uniform 1..6
      urnstat compare last-week.csv this-week.csv --tolerance 0.05
      urnstat plan --uniform "2**32" --epsilon 0.1 --delta 1e-9

    Exit status: 0 nothing found, 1 rejected, 2 bad input or any other failure.
    """


def main() -> NoReturn:
    """Runs the command on the process's arguments, and exits."""
    if sys.stderr is None:  # it was closed
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A short process gains nothing from looking for cycles while it imports, or once more as it ends.
    gc.set_threshold(200_000)
    received = _interrupt_on_termination()
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(_SIGNALLED + received[0] if received else status)


def _interrupt_on_termination() -> list[int]:
    """Makes SIGTERM and SIGHUP act as Ctrl-C does, so that copies go. The list gets their numbers."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:  # a second one must not stop the cleaning up
            raise KeyboardInterrupt

    for number in (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)):
        if signal.getsignal(number) is signal.SIG_DFL:  # nohup asks that one be ignored
            signal.signal(number, interrupt)
    return received


def run(arguments: Sequence[str]) -> int:
    """The exit status of the command. Click is kept from handling failures, as it would give 1 for some."""
    logger, notes = logging.getLogger("urnstat"), Notes()
    logger.setLevel(logging.INFO)
    logger.addHandler(notes)
    try:
        with commands.make_context("urnstat", list(arguments)) as context:
            status = commands.invoke(context)
        notes.show()
        return status
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show(text := io.StringIO())
        show_error(text.getvalue().rstrip())
    except KeyboardInterrupt:
        say("interrupted.")
        return _SIGNALLED + signal.SIGINT
    except Exception as error:
        notes.show()
        say(explain(error))
    finally:
        logger.removeHandler(notes)
    return FAILED
