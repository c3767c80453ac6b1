"""Finite-sample bounds on total variation and, in `intervals`, on the distance on intervals.

Each end may err with half of the chance that is allowed. `effects` has the intervals for one named outcome.
docs/proofs/default-test.md and docs/proofs/distances.md prove them.
"""

from urnstat._intervals.agreement import with_test
from urnstat._intervals.one_sample import from_reference
from urnstat._intervals.two_samples import between_samples

__all__ = ["between_samples", "from_reference", "with_test"]
