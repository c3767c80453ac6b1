"""Findings that a colleague can read."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest

import urnstat as us


def column(first, second, **options):
    return us.compare_tables(pd.DataFrame({"x": first}), pd.DataFrame({"x": second}), **options)["x"]


def descriptions(result):
    return [finding.description for finding in result.findings]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("whole", [True, False])
def test_a_shift_gets_ranges_its_median_and_a_line_for_missing_values(seed, whole):
    rng = np.random.default_rng(seed)
    first, second = rng.exponential(30, 20_000) - 20, rng.exponential(45, 3000) - 20
    if whole:
        first, second = first.round(), second.round()
    first[:400], second[:300] = np.nan, np.nan
    result = column(first, second)
    ranges = [text for text in descriptions(result) if text != "missing values"]
    assert len(ranges) == len(result.findings) - 1 > 0
    for finding in result.findings:
        if found := re.fullmatch(r"values(?: above (\S+))?(?: and)?(?: up to (\S+))?", finding.description):
            low, high = float(found[1] or "-inf"), float(found[2] or "inf")
            counts = [np.count_nonzero((side > low) & (side <= high)) for side in (first, second)]
            assert [finding.observed, finding.second] == counts
        else:
            assert finding.description == "missing values"
    summary = str(pickle.loads(pickle.dumps(result)))
    medians = re.search(r"The median rose from (?:about )?(\S+) to (\S+)\.", summary).groups()
    assert list(map(float, medians)) == pytest.approx([np.nanmedian(first), np.nanmedian(second)], abs=0.6)


def test_values_that_only_go_missing_have_one_finding():
    first, second = np.random.default_rng(0).normal(size=(2, 5000))
    second[:1500] = np.nan
    assert descriptions(column(first, second)) == ["missing values"]


def test_a_median_of_dates_is_a_date():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(3000) % 101, "D")
    result = column(days, days + pd.Timedelta(days=10), kinds={"x": "measurement"})
    assert re.search(r"The median rose from 2024-02-\d\d.* to 2024-0[23]-\d\d", str(result))


@pytest.mark.parametrize("seed", range(4))
def test_the_sign_of_a_number_is_not_called_a_bit(seed):
    rng = np.random.default_rng(seed)
    first, second = rng.integers(-200, 200, (2, 5000))
    second[:700] = -np.abs(second[:700]) - 1
    found = descriptions(us.two_sample_test(first, second))
    assert found
    assert not re.search("bit|mod|band", " ".join(found))


def test_small_shifted_samples_get_plain_ranges():
    rng, found = np.random.default_rng(0), []
    for _ in range(30):
        first, second = (rng.normal(mean, 3, 80).round().astype(int).tolist() for mean in (0, 1.4))
        found += descriptions(us.two_sample_test(first + [None] * 4, second + [None] * 10))
    assert len(found) > 10
    assert not re.search("bit|mod|band|or missing", " ".join(found))


def test_a_remainder_is_named_when_nothing_plainer_explains_the_change():
    first, second = np.random.default_rng(0).integers(0, 500, (2, 5000))
    second[:1000] -= second[:1000] % 5
    assert descriptions(us.two_sample_test(first, second))[0] == "multiples of 5"


def test_missing_values_are_in_no_group_of_categories():
    first = {f"{number:03}": 100 if number % 7 == 0 else 3 for number in range(700)} | {None: 100}
    second = {label: count * (2 if count == 100 else 1) for label, count in first.items()}
    finding = us.two_sample_test(first, second).findings[0]
    assert (finding.observed, finding.second) in ((10_000, 20_000), (1800, 1800))


def test_a_group_of_categories_is_named_by_values_that_changed():
    names = [f"{number * 7919 % 1000:03}x" for number in range(400)]
    first = dict.fromkeys(names[:100], 100)
    found = descriptions(us.two_sample_test(first, first | dict.fromkeys(names[100:], 2)))[0]
    examples = re.fullmatch(r"the 300 rarest values, such as (.*)", found)[1]
    assert len(set(re.findall(r"'(\w+)'", examples)) & set(names[100:])) == 3


@pytest.mark.parametrize("seed", range(4))
def test_values_that_each_go_their_own_way_are_not_tied_to_a_rule(seed):
    rng = np.random.default_rng(seed)
    first, second = (rng.choice(600, 30_000, p=rng.dirichlet(np.ones(600))) for _ in range(2))
    found = descriptions(us.two_sample_test(first, second))
    assert found
    assert not re.search("bit|mod|band", " ".join(found))


def test_a_stuck_bit_is_still_named():
    first, second = np.random.default_rng(0).integers(0, 4096, (2, 5000))
    assert "bit 3" in descriptions(us.two_sample_test(first, second | 8))[0]
