"""A baseline beside its table: the file's size, how much wider the intervals are, and the time of a check.

python benchmarks/baselines.py [ROWS]
"""

import sys
import tempfile
import time
from pathlib import Path

from common import print_table
from tables import write

import urnstat as us


def timed(a, b):
    start = time.process_time()
    drift = us.compare_tables(a, b)
    str(drift)
    return drift.distances(), time.process_time() - start


def measure(rows):
    import pandas as pd
    import polars as pl

    with tempfile.TemporaryDirectory() as folder:
        *paths, saved = (Path(folder) / name for name in ("a.parquet", "b.parquet", "a.json"))
        for week, path in enumerate(paths):
            write(path, week, rows, 1)
        us.compare_tables(*(pd.read_parquet(path).head(1000) for path in paths))  # loads the code
        for engine, read in (("Parquet", Path), ("pandas", pd.read_parquet), ("Polars", pl.read_parquet)):
            a, b = map(read, paths)
            us.Baseline(a).save(saved)
            (own, both), (against, check) = timed(a, b), timed(saved, b)
            wider = max((x.high - x.low) - (own[name].high - own[name].low) for name, x in against.items())
            yield engine, saved.stat().st_size // 1000, wider, both, check, check / both


if __name__ == "__main__":
    header = ["Table", "kB", "Most widening", "CPU seconds, both tables", "With the baseline", "Ratio"]
    print_table(header, measure(int(sys.argv[1]) if sys.argv[1:] else 10**6))
