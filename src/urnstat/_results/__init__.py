"""`Result`, its findings, and the one place that divides alpha."""

from urnstat._results.result import Details, Finding, Interval, Result, Verdict

__all__ = ["Details", "Finding", "Interval", "Result", "Verdict"]
