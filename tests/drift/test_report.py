"""What a table's report says of a column that is too sparse, and its frame."""

import numpy as np
import pytest

import urnstat as us


def trips(seed, rows, planes=3000):
    rng = np.random.default_rng(seed)
    return {
        "plane": [f"N{k}" for k in rng.zipf(1.01, rows) % planes],
        "city": rng.choice(["Oslo", "Lima"], rows),
        "delay": rng.poisson(40, rows),
    }


def test_a_sparse_column_says_how_many_rows_would_settle_it_and_they_do():
    drift = us.compare_tables(trips(0, 4000), trips(1, 4000))
    lines = drift.summary(tolerance=0.1).splitlines()
    assert lines[0].startswith("Undecided at tolerance 0.1. 2 columns are within it, and plane is too sparse")
    assert list(drift)[-1] == "plane"
    rows = drift.to_dict()["results"][-1]["rows_to_settle"]
    assert f"about {rows:,} rows in each table" in lines[-1]
    assert us.compare_tables(trips(2, rows), trips(3, rows)).verdict(0.1) == "within"
    assert us.compare_tables(trips(2, rows // 20), trips(3, rows // 20)).verdict(0.1) == "undecided"


def test_few_rows_of_few_values_are_not_called_sparse():
    assert "sparse" not in us.compare_tables(trips(0, 50, 3), trips(1, 50, 3)).summary(tolerance=0.1)


def test_the_frame_has_a_row_for_each_column():
    pytest.importorskip("pandas")
    drift = us.compare_tables(trips(0, 4000), trips(1, 4000) | {"city": ["Oslo"] * 4000})
    frame = drift.to_frame().set_index("column")
    assert list(frame.index) == list(drift)
    assert frame.adjusted_pvalue.to_dict() == drift.adjusted_pvalues
    assert frame.distance_high["city"] == drift.distances()["city"].high
    assert ("Lima" in frame.findings["city"], frame.findings["delay"]) == (True, "")


def test_an_obscure_group_is_named_by_its_values():
    before = dict.fromkeys(range(3_000), 6)
    after = before | {65: 200, 750: 199, 1983: 198, 202: 40, 339: 40, 476: 40}
    found = us.two_sample_test(before, after).findings[0].description
    assert found == "outcomes 65, 750, 1983 and 3 others"
    uneven = {value: 5 + value * 7 % 31 for value in range(3_000)}
    tripled = uneven | {value: 3 * uneven[value] for value in range(65, 3_000, 137)}
    assert "equal to 65 mod 137, such as " in us.two_sample_test(uneven, tripled).findings[0].description
