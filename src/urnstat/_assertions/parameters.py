"""A sampler over the whole range of its parameters: each draw has its own. See docs/proofs/per-draw.md."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from urnstat._arrays import Floats
from urnstat._assertions.drawing import MOST_CARRIED, Stream
from urnstat._assertions.goal import Goal
from urnstat._assertions.looks import Claim, fail
from urnstat._data import Distribution
from urnstat._data.inputs import drop_unit_axes, is_array, to_array
from urnstat._data.laws.from_torch import with_tensors
from urnstat._data.laws.varying import is_law, varying_law
from urnstat._hypothesis_tests.goodness_of_fit.serial import SERIAL_SHARE, serial_part
from urnstat._hypothesis_tests.per_draw.bands import bands_of_chosen
from urnstat._hypothesis_tests.per_draw.laws import DRAWS, judge_pits
from urnstat._labels.integers import Array
from urnstat._labels.values import objects
from urnstat._report import words
from urnstat._results import Result
from urnstat._results.building import as_part, with_parts
from urnstat._results.combining import Part, combine
from urnstat._sources.row_batches import read_numbers
from urnstat._sources.sequences import numbered
from urnstat._tails.simulation import seeded_generator

_MOST_SAMPLES = 10**7
_SEED = 0x9E3779B97F4A7C15F39CC0605CEDC834
"""The parameters are the same in every run, so that a seeded sampler fails in the same way each time."""
_PIT_STEPS = 2**20
"""The checks of order see PIT values to this many steps, so that a repeat shows through rounding."""


def assert_with_parameters(
    sampler: Callable[..., Any], reference: Any, parameters: Any, goal: Goal
) -> Result:
    """Makes all the draws and then looks once, which places a fault as closely as the budget allows."""
    __tracebackhide__ = True
    chosen = _choose(parameters, samples := _samples_of(goal))
    if not callable(reference):
        raise TypeError(
            "With parameters, the reference is a function that takes them and gives the law, such as "
            f"scipy.stats.gamma or lambda a: scipy.stats.beta(a, a), not a {type(reference).__name__}."
        )
    law = varying_law(_call(with_tensors(reference), "reference(", chosen, slice(None)))
    batches = _Batches(sampler, chosen)
    stream = Stream(batches.draw, batches, replace(goal, serial=False))
    draws = stream.draw_to(samples)
    rng = seeded_generator([draws])
    pits = law.pit_ranges(draws, rng)
    result = judge_pits(pits, law.piles(pits), bands_of_chosen(chosen), DRAWS)
    reason = "The sampler does not follow the reference"
    if goal.serial and not pits.impossible.any():
        points = pits.low + rng.random(samples) * (pits.high - pits.low)
        order = _order_part(points, batches.sizes)
        result = with_parts(result, [as_part(result, 1 - SERIAL_SHARE), order])
        if combine([order]).tail.high <= goal.alpha:
            reason, result = "The draws are not independent", replace(result, hypothesis="independent draws")
    if result.pvalue <= goal.alpha:
        names = words.listing([words.printable(name) for name in chosen])
        carried = {name: values[:MOST_CARRIED] for name, values in chosen.items()}
        claim = Claim(goal, reason, f"Each draw has its own {names}; {goal}.", carried.copy)
        fail(f"{reason}. (A false alarm has probability at most {goal.alpha:g}.)", claim, result, [stream])
    return result


def _samples_of(goal: Goal) -> int:
    if goal.samples is None or goal.tolerance:
        raise ValueError(
            "With parameters, each law is drawn from only once, so no distance can be promised. Give "
            "samples=20_000 in place of epsilon and tolerance, or test one value of the parameters at a time."
        )
    if goal.samples > _MOST_SAMPLES:
        raise ValueError(
            f"With parameters, draws are held in memory, so samples is at most {_MOST_SAMPLES:,}."
        )
    return goal.samples


def _choose(parameters: Any, samples: int) -> dict[str, Array]:
    if not isinstance(parameters, Mapping) or not parameters:
        raise TypeError(
            f"parameters must map names to laws or lists, as {{'a': [1, 2]}}, not {parameters!r}."
        )
    rng, chosen = np.random.default_rng(_SEED), {}
    for name, given in parameters.items():
        if is_law(given):
            chosen[name] = Distribution(given).rvs(samples, rng)
        elif isinstance(given, range) and given:
            chosen[name] = Distribution.uniform(given).rvs(samples, rng)
        elif (isinstance(given, list) or is_array(given)) and np.ndim(given) == 1 and len(given):
            values = to_array(given)
            chosen[name] = rng.choice(objects(list(given)) if values.dtype.kind == "U" else values, samples)
        else:
            raise TypeError(
                f"Parameter {name!r} is {words.label(given)}, but must be a law or a list of values. For a "
                "range, give scipy.stats.loguniform(low, high) or scipy.stats.uniform(low, high - low). For "
                "just some values, or one, give a list."
            )
    return chosen


def _call(
    function: Callable[..., Any], opening: str, chosen: dict[str, Array], rows: slice, *size: int
) -> Any:
    """The function gets copies, which it may overwrite."""
    try:
        return function(*size, **{name: values[rows].copy() for name, values in chosen.items()})
    except (TypeError, ValueError) as error:
        arrays = ", ".join(f"{name}=array" for name in chosen)
        error.add_note(f"urnstat called {opening}{arrays}), where each array has a value for each draw.")
        raise


class _Batches:
    """Gives the sampler the parameters of its next draws, and is the tally that keeps them all."""

    def __init__(self, sampler: Callable[..., Any], chosen: dict[str, Array]) -> None:
        self._sampler, self._chosen, self._done = sampler, chosen, 0
        self._drawn: list[Array] = []

    def draw(self, size: int) -> Array:
        rows = slice(self._done, self._done + size)
        drawn = _call(self._sampler, f"sampler({size}, ", self._chosen, rows, size)
        numbers = drop_unit_axes(read_numbers(drawn, "The sampler's output"))
        if numbers.shape != (size,):
            raise ValueError(
                f"The sampler must return one number for each of the {size:,} values of its parameters, not "
                f"shape {numbers.shape}. With PyTorch, call sample() with no shape."
            )
        self._drawn.append(numbers.copy())
        self._done += size
        return numbers

    def add(self, drawn: object) -> int:
        return len(self._drawn[-1])

    def total(self) -> Array:
        return np.concatenate(self._drawn)

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(map(len, self._drawn))


def _order_part(points: Floats, sizes: tuple[int, ...]) -> Part:
    part = serial_part(numbered(np.round(points * _PIT_STEPS) / _PIT_STEPS, sizes), None, SERIAL_SHARE)
    found = [
        replace(each, description=f"among the PIT values, {each.description}") for each in part.findings()
    ]
    return replace(part, findings=found.copy, notes=tuple)
