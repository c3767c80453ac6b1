"""Many tests at once, one for each column or group, with errors that hold all together.

`comparison` runs them. `kinds` decides what a column is, from its name (`names`), from each table alone
(`profiles`) and from both (`moving`). `judging` tests it as that, and `untested` checks a time or an
identifier. `groups` and `stratified` add the test of all groups together. `entries` adjusts the tests,
`report` words them, and `decisions` holds them to the command's limits. docs/proofs/tables.md shows that
these choices keep the error rate. `baselines` saves a table's summary, to stand for the first table.
"""

from urnstat._drift.baselines.baseline import Baseline
from urnstat._drift.comparison import compare_tables
from urnstat._drift.result import TableResult

__all__ = ["Baseline", "TableResult", "compare_tables"]
