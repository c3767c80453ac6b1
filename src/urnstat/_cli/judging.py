"""What the commands that test share: their options, and the step from a result to an exit status."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import click

from urnstat._cli import options, values
from urnstat._cli.output import FAILED, NOTHING_FOUND, REJECTED, explain, report, say
from urnstat._report import words
from urnstat._report.strict_json import for_json
from urnstat._report.terminal import progress

_MOST_RATIOS = 10
"""The outcomes beyond --max-ratio that are printed. JSON has them all."""


def _ratio(text: str) -> float:
    if not 1 <= (ratio := float(values.number(text))) < float("inf"):
        raise ValueError(f"{text!r} is not a ratio of 1 or more, such as 1.5.")
    return ratio


level_options = options.stacked(
    click.option(
        "--alpha",
        type=options.PROBABILITY,
        default=0.001,
        show_default=True,
        help="The chance of a false alarm, for all columns and groups together.",
    ),
    click.option(
        "--tolerance", type=options.DISTANCE, help="Reject only if the distance is proven to be beyond this."
    ),
)
judging_options = options.stacked(
    level_options,
    click.option(
        "--max-ratio",
        type=options.Parsed("number", _ratio),
        help="Reject only if an outcome is proven to be more than this many times too common or too rare.",
    ),
    click.option("--anytime", is_flag=True, help="Keep --alpha over all runs together, as the data grow."),
    click.option("--by", metavar="NAME", help="Test within each value of this column, and all together."),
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


@dataclass
class _Decision:
    """What the limits on distance and ratios say."""

    rejected: bool = False
    undecided: bool = False
    claims: list[str] = field(default_factory=list)
    """Clauses of the first line."""
    flagged: list[Any] = field(default_factory=list)
    """In a table, the tests that raise the alarm."""
    lines: list[str] = field(default_factory=list)
    keys: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class _Worded:
    """A result whose text, picture and JSON are at the command's level."""

    to_dict: Callable[[], Any]
    plot: Any
    text: Callable[[], str]

    def __str__(self) -> str:
        return self.text()


def judge(
    result: Any,
    *,
    alpha: float,
    tolerance: float | None = None,
    max_ratio: float | None = None,
    as_json: bool,
    plot: str | None,
) -> int:
    """Prints a result or a table of them with the decision, and gives the exit status."""
    from urnstat._drift import TableResult
    from urnstat._results import Report
    from urnstat._tails.bracket import from_log

    table, decision = isinstance(result, TableResult), _Decision()
    limits = (tolerance is not None) + (max_ratio is not None)
    error = alpha / max(limits, 1)
    with progress("Bounding the difference"):
        if tolerance is not None:
            _by_distance(decision, result, tolerance, error, table=table)
        if max_ratio is not None:
            _by_ratio(decision, result, max_ratio, error, table=table)
    if not limits:
        decision.rejected = from_log(result._log_compared if table else result.log_pvalue) <= alpha
        decision.lines.append(f"{'Rejected' if decision.rejected else 'Not rejected'} at alpha = {alpha:g}.")
    text = _table_text if table else _text
    worded = _Worded(
        lambda: result._to_dict(error) if table else Report(result, error).to_dict(),
        partial(result.plot, alpha=error),
        lambda: "\n".join(text(result, decision, error)),
    )
    report(worded, as_json=as_json, plot=plot, footer="\n".join(decision.lines), **decision.keys)
    failures = result._errors if table else {}
    for name, failure in failures.items():
        say(f"could not compare the column {name!r}: {explain(failure)}")
    return REJECTED if decision.rejected else FAILED if failures else NOTHING_FOUND


def _text(result: Any, decision: _Decision, alpha: float) -> list[str]:
    from urnstat._results import Report

    own = Report(result, alpha)
    if decision.rejected:
        findings = own.findings()
        step = (
            f"Next: look at {findings[0].description}."
            if findings
            else "Next: look at the source of the data."
        )
    else:
        step = _MORE_SAMPLES if decision.undecided else "Nothing to do."
    if not decision.claims:
        return [f"{own.headline()} {step}", *own.body()]
    exact = f"Against {result.hypothesis} exactly, p = {words.pvalue(result.log_pvalue)}."
    return [f"{_sentence(decision.claims)} {step}", exact, *own.body()]


_MORE_SAMPLES = "Next: gather more samples, or allow a wider tolerance."


def _table_text(result: Any, decision: _Decision, alpha: float) -> list[str]:
    from urnstat._drift import report as tables

    if not decision.claims:
        return [tables.headline(result, alpha), *tables.body(result, alpha, explain=explain)]
    flagged = list(dict.fromkeys(decision.flagged))
    lost = [f"the second table has lost {words.counted(len(result.lost), 'column')}"] if result.lost else []
    claims = decision.claims if "verdict" in decision.keys else lost + decision.claims
    waiting = decision.undecided and not (decision.rejected or result._errors)
    step = _MORE_SAMPLES if waiting else tables.advice(result, flagged)
    return [f"{_sentence(claims)} {step}", *tables.body(result, alpha, flagged, explain)]


def _sentence(claims: list[str]) -> str:
    text = "; ".join(claims)
    return f"{text[0].upper()}{text[1:]}."


def _by_distance(decision: _Decision, result: Any, tolerance: float, error: float, *, table: bool) -> None:
    from urnstat._drift import report as tables
    from urnstat._drift.result import Together
    from urnstat._results import Report

    confidence = f"({words.confidence(error)} confidence)"
    if table:
        beyond, undecided = result._decide(tolerance, error)
        verdict = "beyond" if beyond else "undecided" if undecided else "within"
        for name, keys in (("beyond", beyond), ("undecided", undecided)):
            decision.keys[name] = [
                tables.name_of(k) if isinstance(k, Together) else for_json(k) for k in keys
            ]
        culprits = [
            tables.name_of(k) if isinstance(k, Together) else words.label(k) for k in beyond or undecided
        ]
        reason = f" for {words.listing(culprits)} {confidence}" if culprits else f" {confidence}"
        decision.flagged += [key for key in beyond if key not in result.lost]
    else:
        interval = Report(result, error).interval()
        verdict = str(interval.verdict(tolerance))
        reason = f", as the distance is {Report(result, error).interval_words()} {confidence}"
        decision.keys["verdict_distance"] = interval.to_dict()
    decision.rejected, decision.undecided = verdict == "beyond", verdict == "undecided"
    decision.claims.append(f"{verdict}{' at' * decision.undecided} tolerance {tolerance:g}")
    decision.lines.append(f"Verdict at tolerance {tolerance:g}: {verdict}{reason}.")
    decision.keys |= {"tolerance": tolerance, "verdict": verdict}


def _by_ratio(decision: _Decision, result: Any, most: float, error: float, *, table: bool) -> None:
    from urnstat._drift.report import name_of
    from urnstat._drift.result import Together
    from urnstat._results import Report

    found = result._ratio_bounds(error, most) if table else {None: Report(result, error).ratios(most)}
    beyond = [(key, outcome, ends) for key, own in found.items() for outcome, ends in own.items()]
    decision.rejected |= bool(beyond or (table and result.lost))
    decision.flagged += [key for key, _, _ in beyond]
    outcomes = words.counted(len(beyond), "outcome") if beyond else "no outcome"
    claim = f"{outcomes} proven beyond a ratio of {most:g}"
    decision.claims.append(claim)
    decision.lines.append(
        f"{_sentence([claim])[:-1]} ({words.confidence(error)} confidence){':' if beyond else '.'}"
    )
    for key, outcome, (low, high) in beyond[:_MOST_RATIOS]:
        ratio = "impossible" if low == float("inf") else words.ratio(low, high)
        decision.lines.append(f"  {f'in {name_of(key)}, ' * table}{words.label(outcome)}: {ratio}")
    decision.keys["max_ratio"] = most
    decision.keys["beyond_ratio"] = [
        ({"name": name_of(key) if isinstance(key, Together) else for_json(key)} if table else {})
        | {"outcome": for_json(outcome), "ratio": for_json(ends)}
        for key, outcome, ends in beyond
    ]
