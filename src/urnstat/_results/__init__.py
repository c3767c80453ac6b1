"""`Result`, its findings, and the one place that divides alpha.

A test is a list of parts. `combining` joins them, `building` makes the `Result`, and a `Report` reads it at
one level. No other package touches a private field of a `Result` or a `Finding`.
"""

from urnstat._results.effect import Effect
from urnstat._results.finding import Finding
from urnstat._results.report import Report
from urnstat._results.result import Result
from urnstat._results.result_data import ALPHA, Annotations, Details
from urnstat._results.verdict import Interval, Verdict

__all__ = ["ALPHA", "Annotations", "Details", "Effect", "Finding", "Interval", "Report", "Result", "Verdict"]
