"""The tail of a sum of cell scores, given the total. This package knows nothing of hypotheses.

`cells` states the problem, and `engine` brackets its tail by `enumeration`, `bounds` or `fourier` inversion.
`single` and `mid_tails` serve one count, `splits` gives a chi-squared p-value in closed form, and `two_way`
serves tables with both margins fixed. docs/proofs/tails.md has the proofs.
"""

from urnstat._tails.bracket import Bracket
from urnstat._tails.cells import Cells, Score, hypergeometric, multinomial
from urnstat._tails.critical_values import critical_value, estimate_critical_value
from urnstat._tails.engine import estimate_log_tail, lower_tail, upper_tail
from urnstat._tails.masses import log_pmf
from urnstat._tails.moments import mean_score
from urnstat._tails.question import PATIENCE

__all__ = [
    "PATIENCE",
    "Bracket",
    "Cells",
    "Score",
    "critical_value",
    "estimate_critical_value",
    "estimate_log_tail",
    "hypergeometric",
    "log_pmf",
    "lower_tail",
    "mean_score",
    "multinomial",
    "upper_tail",
]
