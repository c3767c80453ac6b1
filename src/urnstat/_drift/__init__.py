"""Many tests at once, one for each column or group, with errors that hold all together.

`comparison` runs them. `kinds` decides what a column is, from the summaries of `columns` and the counts of
`cuts`, and `judging` tests it as that. `groups` and `stratified` add the test of all groups together.
docs/proofs/tables.md shows that these choices keep the error rate.
"""

from urnstat._drift.comparison import compare_tables
from urnstat._drift.result import TableResult

__all__ = ["TableResult", "compare_tables"]
