"""A table's summary, which is saved and stands for the first table in later comparisons.

`layout` says what a baseline holds, in memory and in its file alike. `summarizing` makes that from a table,
and `checking` compares another table with it. Both use `histograms` for a long measurement, and `unlisted`
for a time or an identifier. `labels` and `storage` write the file. docs/baseline-format.md defines it.
"""
