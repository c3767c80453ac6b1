"""The options that ask a test about single outcomes: --effect, --control and --cells."""

from typing import TYPE_CHECKING, Any

import click

from urnstat._cli import options
from urnstat._report import words
from urnstat._report.strict_json import for_json

if TYPE_CHECKING:
    from urnstat._drift.decisions import Decision

effect_options = options.stacked(
    click.option("--effect", metavar="OUTCOME", help="Give this outcome's difference, ratio and odds ratio."),
    click.option(
        "--control", metavar="GROUP", help="The control group, which the other groups are compared with."
    ),
    click.option("--cells", is_flag=True, help="List every outcome or cell, with its adjusted p-value."),
)


def add_outcomes(decision: "Decision", outcome: str | None, control: str | None, cells: bool) -> None:
    """Adds what those options ask for to the decision's text and JSON."""
    from urnstat._results import Report, Result
    from urnstat._results.building import with_details

    if outcome is None and control is not None:
        raise click.UsageError("--control needs the outcome to compare, as in --effect bought.")
    if outcome is None and not cells:
        return
    if not isinstance(result := decision.result, Result):
        raise click.UsageError(
            "--effect and --cells are for one test. Name one --column, and leave out --by."
        )
    report = Report(result, decision.error)
    if control is not None:
        effects = report.by_outcome().effects(outcome, control, decision.error)
        decision.keys["effects"] = [{"group": for_json(arm)} | own.to_dict() for arm, own in effects.items()]
        decision.result = with_details(result, named_effects=tuple(effects.values()))
    elif outcome is not None:
        effect = report.by_outcome().effect(outcome, decision.error)
        decision.keys["effect"] = effect.to_dict()
        decision.result = with_details(result, named_effects=(effect,))
    if cells:
        columns = report.cells()
        rows = zip(*(map(for_json, column) for column in columns.values()), strict=True)
        decision.keys["cells"] = [dict(zip(columns, row, strict=True)) for row in rows]
        decision.last_lines[:0] = _table(columns)


def _table(columns: dict[str, list[Any]]) -> list[str]:
    formats: dict[str, Any] = {"expected": words.amount, "log_pvalue": words.pvalue}
    texts = [
        ["adjusted p" if name == "log_pvalue" else name, *map(formats.get(name, words.label), column)]
        for name, column in columns.items()
        if name != "pvalue"
    ]
    widths = [max(map(len, column)) for column in texts]
    return ["  ".join(map(str.rjust, row, widths)) for row in zip(*texts, strict=True)]
