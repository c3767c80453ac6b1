"""Are real numbers normal, lognormal or exponential, whatever the parameters?"""

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data.off_grid import round_strays
from urnstat._errors import InputError, Wording
from urnstat._hypothesis_tests.families.real.findings import describe
from urnstat._hypothesis_tests.families.real.parts import chosen_ranks, draw_ordered, joint_tail, standardised
from urnstat._hypothesis_tests.families.real.sample import LAWS, RealSample
from urnstat._hypothesis_tests.families.real.steps import merge_near_ties
from urnstat._report import words
from urnstat._results import Annotations, Details, Finding, Result
from urnstat._results.building import build_result
from urnstat._results.combining import Part
from urnstat._sources.reals import ascending
from urnstat._tails import Bracket
from urnstat._tails.simulation import seeded_generator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

REAL_FAMILIES = tuple(LAWS)
_FEWEST, _MOST = 3, 20_000_000
_BAND_DRAWS = 4000


def real_family_test(data: Any, family: str, no_distance: str) -> Result:
    values, counts = _read(data)
    if family != "normal" and values[0] < 0:
        sample = RealSample("normal", values, counts)
        negative = Finding("impossible values below 0", int(counts[values < 0].sum()), 0.0, -math.inf)
        notes = [f"The {family} family starts at 0. The picture compares the values with a normal instead."]
        whole = Part(1.0, Bracket.at(-math.inf, "impossible values"), partial(list, [negative]), notes.copy)
    else:
        sample = RealSample(family, values, counts)
        _check_rounding(sample)
        tail = joint_tail(sample)
        whole = Part(1.0, tail, partial(describe, sample, tail.log_high), partial(_notes, sample))
    ranks = chosen_ranks(sample.size)
    return build_result(
        [whole],
        Details(no_distance, partial(_plot, sample)),
        hypothesis=f"{'an' if family == 'exponential' else 'a'} {family} distribution",
        statistic=np.corrcoef(_quantiles(sample, ranks), sample.ordered[ranks])[0, 1],
        samples=sample.size,
        distinct=len(values),
    )


def _read(data: Any) -> tuple[Floats, Ints]:
    values, counts, missing = ascending(data, "data")
    values, size = values.astype(float, copy=False), int(counts.sum())
    if missing:
        raise InputError(
            f"{missing:,} of the {size + missing:,} observations are missing. ",
            Wording("Leave them out", "Pass --drop-missing"),
            ".",
        )
    if infinite := int(counts[np.isinf(values)].sum()):
        raise ValueError(f"{infinite:,} of the {size:,} observations are infinite. Leave them out.")
    if size < _FEWEST:
        raise ValueError(f"This test needs at least {_FEWEST} observations, not {size}.")
    if size > _MOST:
        raise ValueError(f"There are {size:,} observations, past the limit of {_MOST:,}. Test a random part.")
    if values[0] == values[-1]:
        raise ValueError(f"All {size:,} observations are {values[0]:g}, so they have no shape to test.")
    return round_strays(*merge_near_ties(values, counts))


def _check_rounding(sample: RealSample) -> None:
    if sample.family == "lognormal" and sample.values[0] == 0 and sample.counts[1:].max() == 1:
        multiples = sample.values / sample.step
        if np.abs(multiples - np.rint(multiples)).max() > 1e-3:
            raise ValueError(
                "A lognormal value is never 0, and the other values show no step of rounding that would "
                f"explain {words.counted(sample.counts[0], 'zero')}. Leave out zeros to test the rest."
            )
    if sample.is_too_coarse:
        raise ValueError(
            f"The values come in steps of {sample.step:.3g}, which is too coarse to show whether they are "
            f"{sample.family}. Record more digits. For counts, test the family 'poisson' or 'binomial'."
        )


def _rounded(value: float, digits: int = 4) -> str:
    """To so many digits, with no exponent on a number such as 11350."""
    return str(float(f"{value:.{digits}g}")).removesuffix(".0")


def _notes(sample: RealSample) -> list[str]:
    centre, further = sample.value_at(np.array([0.0, 1.0]))
    spread = further - centre
    digits = min(max(4, 3 + math.floor(math.log10(abs(centre / spread) + 1))), 17) if spread else 17
    if sample.family == "normal":
        fit = (
            f"mean {_rounded(centre, digits)} and standard deviation {_rounded(sample.fit[1] * sample.unit)}"
        )
    elif sample.family == "lognormal":
        fit = f"median {_rounded(centre, digits)}, and its log has standard deviation {sample.fit[1]:.4g}"
    else:
        fit = f"mean {_rounded(further)}"
    notes = [f"The best fit has {fit}."]
    if sample.shows_step:
        notes.append(
            f"The values look rounded, in steps of about {sample.step:.3g}. The test allows for that."
        )
    return notes


def _quantiles(sample: RealSample, ranks: Ints) -> Floats:
    return sample.law.ppf((ranks + 0.5) / sample.size)


def _band(sample: RealSample, ranks: Ints) -> tuple[Floats, Floats]:
    """Bounds that hold the whole of about 95% of standardised samples, and are equally tight at each rank."""
    rows = standardised(
        sample.law, ranks, draw_ordered(sample.law, ranks, seeded_generator(sample.seed(3)), _BAND_DRAWS)
    )
    places = rows.argsort(axis=0).argsort(axis=0)
    depth = max(int(np.quantile(np.minimum(places, _BAND_DRAWS - 1 - places).min(axis=1), 0.05)) - 1, 0)
    rows.sort(axis=0)
    return rows[depth], rows[-1 - depth]


def _plot(sample: RealSample, said: Annotations, ax: "Axes | None") -> "Axes":
    from urnstat._report.plots.quantiles import plot_quantiles

    ranks = chosen_ranks(sample.size)
    seen = sample.ordered[ranks]
    z, (location, scale) = standardised(sample.law, ranks, seen), sample.fit
    # The band is for values that are standardised at these ranks alone, so it is laid on their own line.
    slope = np.ptp(seen) / np.ptp(z)
    fitted, low, high, seen = (
        sample.value_at((seen[0] + slope * (each - z[0]) - location) / scale)
        for each in (_quantiles(sample, ranks), *_band(sample, ranks), z)
    )
    title = "\n".join([said.title, *(finding.description for finding in said.findings if said.title)])
    return plot_quantiles(fitted, seen, (low, high), family=sample.family, title=title, ax=ax)
