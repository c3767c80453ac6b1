"""Files into counts.

`source` gets a file's plain bytes. One module for each format makes a `Format` of them, whose rows DuckDB
parses at every size. A `Scan` counts those rows, and `DataFile` is the door to all of it.
"""

from urnstat._sources.files.datafile import DataFile, read_counts
from urnstat._sources.files.scan import Scan

__all__ = ["DataFile", "Scan", "read_counts"]
