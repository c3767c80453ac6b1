"""A failure carries its first draws."""

import numpy as np
import pytest
from scipy import stats

import urnstat as us


def recording(draw):
    batches = []

    def sampler(size):
        batches.append(draw(size))
        return batches[-1]

    return sampler, batches


@pytest.mark.parametrize("serial", [True, False])
@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist])
def test_the_draws_are_those_that_were_made(serial, form):
    rng = np.random.default_rng(0)
    sampler, batches = recording(lambda size: form(rng.integers(1, 6, size)))
    with pytest.raises(AssertionError) as caught:
        us.assert_distribution(sampler, range(1, 7), samples=5000, serial=serial)
    assert caught.value.draws.dtype.kind == "i"
    assert np.array_equal(caught.value.draws, np.concatenate(batches))
    assert caught.value.parameters == {}


def test_only_the_first_100_000_are_kept():
    rng = np.random.default_rng(1)
    sampler, batches = recording(lambda size: rng.normal(0.017, size=size))
    with pytest.raises(AssertionError) as caught:
        us.assert_distribution(sampler, stats.norm(), samples=400_000, serial=False)
    assert caught.value.result.samples > 100_000
    assert np.array_equal(caught.value.draws, np.concatenate(batches)[:100_000])


def test_two_samplers_give_a_pair():
    rng = np.random.default_rng(2)
    old, old_batches = recording(lambda size: rng.integers(5, size=size))
    new, new_batches = recording(lambda size: rng.integers(6, size=size))
    with pytest.raises(AssertionError) as caught:
        us.assert_same_distribution(old, new, samples=5000)
    first, second = caught.value.draws
    assert np.array_equal(first, np.concatenate(old_batches))
    assert np.array_equal(second, np.concatenate(new_batches))


def test_counts_have_no_draws():
    with pytest.raises(AssertionError) as caught:
        us.assert_distribution(lambda size: us.Counts({1: size}), range(1, 7), samples=500)
    assert caught.value.draws is None
