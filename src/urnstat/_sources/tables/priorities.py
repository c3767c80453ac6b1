"""A pseudo-random order of a table's rows, which every engine can compute from their positions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b
from typing import Any

import numpy as np

_PRIME = 2_147_483_579
"""It leaves 2 when divided by 3, so that cubing permutes its residues. Their products fit 64 bits."""
_KEYS = 4


@dataclass(frozen=True)
class Priorities:
    """A permutation of the positions below the prime, chosen by `seed`."""

    seed: bytes

    def steps(self) -> list[Callable[[Any], Any]]:
        """Applied in turn, these take positions to priorities: in NumPy, Narwhals or DuckDB expressions."""
        words = np.frombuffer(blake2b(self.seed, digest_size=8 * _KEYS).digest(), "<u8")
        first, *others = (word % _PRIME for word in words.tolist())
        return [lambda position: (position + first) % _PRIME, *(partial(_cube_plus, key) for key in others)]


def _cube_plus(key: int, x: Any) -> Any:
    return (x * x % _PRIME * x + key) % _PRIME
