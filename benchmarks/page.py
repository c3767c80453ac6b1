"""The time and size of the page for 50 columns that have all changed."""

import time

import numpy as np

import urnstat as us

ROWS = 100_000


def table(rng: np.random.Generator, change: float) -> dict[str, np.ndarray]:
    def words(number: int) -> np.ndarray:
        weights = np.arange(1, number + 1) ** -(1.0 + change)
        return rng.choice([f"item {i}" for i in range(number)], ROWS, p=weights / weights.sum())

    makers = [
        lambda: rng.normal(change, 1, ROWS),
        lambda: rng.lognormal(3 + change, 1, ROWS).round(2),
        lambda: rng.poisson(20 + 10 * change, ROWS),
        lambda: words(12),
        lambda: words(1000),
    ]
    return {f"column {i}": makers[i % len(makers)]() for i in range(50)}


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    result = us.compare_tables(table(rng, 0), table(rng, 0.2))
    start = time.process_time()
    page = result.to_html()
    seconds = time.process_time() - start
    print(f"{page.count('<figure>')} pictures: {seconds:.2f} s of CPU time, {len(page) / 1e6:.2f} MB")
