import itertools
import math
import pickle
import sys
import warnings

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import urnstat as us
from urnstat._report.plots import plot_errors, save_plot
from urnstat._report.plots.panels import binomial_tails, chance_limit, residuals
from urnstat._sources import as_reference

rng = np.random.default_rng(0)
LOGITS = 3 * rng.normal(size=20_000)
SOFTMAX = us.Distribution.from_logits(LOGITS)
ORDERS = list(itertools.permutations(range(4)))


def draw(answer):
    ax = Figure(figsize=(8, 7)).add_subplot()
    assert answer.plot(ax) is ax
    return ax


def panel(ax, name):
    return next(child for child in ax.child_axes if child.get_label() == name)


def texts(artists):
    return [" ".join(artist.get_text().split()) for artist in artists]


def heights(ax, series=0):
    return np.array([bar.get_height() for bar in ax.containers[series]])


def levels(ax, label="expected"):
    lines = next(lines for lines in ax.collections if lines.get_label().startswith(label))
    return np.array([segment[0, 1] for segment in lines.get_segments()])


def tables(shift):
    cities = rng.choice(["Oslo", "Lima"], 2000, p=[0.5 - shift, 0.5 + shift])
    return {"city": cities, "price": rng.lognormal(shift, size=2000), "shop": rng.choice(["a", "b"], 2000)}


def top_k():
    kept = np.where(np.sort(LOGITS)[-500] < LOGITS, LOGITS, -np.inf)
    return us.identity_test(us.Distribution.from_logits(kept).rvs(5000, rng=0), SOFTMAX)


# Each fault, and whether its first finding has a place among the bars.
FAULTS = {
    "impossible": (lambda: us.identity_test({1: 9000, 2: 9000, 7: 1}, {1: 1, 2: 1}), True),
    "all impossible": (lambda: us.identity_test([-1, -2], stats.poisson(500)), True),
    "digits": (lambda: us.uniformity_test({x: 50 for x in range(90) if x % 10 != 7}, 90), True),
    "one in many": (lambda: us.uniformity_test([*rng.integers(10**5, size=2000), *[42] * 9], 10**5), True),
    "vast": (lambda: us.uniformity_test(rng.integers(2**62, size=300), math.factorial(52)), True),
    "top k": (top_k, True),
    "long tail": (lambda: us.identity_test(rng.zipf(1.4, 3000), stats.zipf(1.5)), True),
    "unnamed": (lambda: us.uniformity_test([*map(hex, range(2**40, 2**40 + 99)), *["a"] * 5], 2**48), True),
    "real": (lambda: us.identity_test([*rng.normal(size=500), 1e9], stats.norm()), True),
    "real, impossible": (lambda: us.identity_test([*rng.exponential(size=500), -1], stats.expon()), True),
    "serial": (lambda: us.uniformity_test(rng.integers(6, size=300).repeat(2), 6, serial=True), False),
    "anytime": (lambda: us.uniformity_test(rng.integers(256, size=9000) % 100, 100, anytime=True), True),
    "labels": (lambda: us.two_sample_test({"a": 500, None: 2}, {"a": 400, "b": 30, None: 50}), True),
    "measurements": (lambda: us.two_sample_test([*rng.normal(size=300), None], [np.inf, *[2.5] * 50]), True),
    "independence": (
        lambda: us.independence_test({g: {"x": 50 + 60 * (g == 1), "y": 50} for g in range(3)}),
        True,
    ),
    "family": (lambda: us.family_test([*rng.poisson(3, 300), 5000], "poisson"), False),
    "per draw": (lambda: us.per_draw_test([1] * 300 + [0] * 200, [0.3] * 500), False),
    "shape": (lambda: us.shape_test({1: 40, 2: 30, 3: 90}, range(1, 2**70), shape="decreasing"), True),
    "groups": (lambda: us.compare_tables(tables(0), tables(0.2), by="shop").together["city"], True),
}


@pytest.mark.parametrize(("make", "placed"), FAULTS.values(), ids=FAULTS)
def test_each_finding_has_its_mark_and_nothing_is_off_the_axes(make, placed):
    result = make()
    ax = draw(result)
    rows = panel(ax, "findings")
    assert len(rows.containers) == len(result.findings) > 0
    for finding, bars in zip(result.findings, rows.containers, strict=True):
        assert finding.description in texts(rows.texts)
        if finding.second is None:
            amounts = np.array([finding.observed, finding.expected])
            assert bars.datavalues / bars.datavalues.max() == pytest.approx(amounts / amounts.max())
    assert not placed or "1" in texts(ax.texts)
    for own in [ax, *ax.child_axes]:
        (left, right), (bottom, top) = sorted(own.get_xlim()), sorted(own.get_ylim())
        for box in (bar.get_bbox() for bars in own.containers for bar in bars):
            assert left <= box.xmin <= box.xmax <= right
            assert not box.height or bottom <= box.y1 <= top


def test_a_die_has_a_bar_for_each_face():
    ax = draw(us.uniformity_test({1: 50, 2: 50, 3: 50, 4: 50, 6: 50}, range(1, 7)))
    assert heights(ax).tolist() == [50, 50, 50, 50, 0, 50]
    assert texts(panel(ax, "residuals").get_xticklabels()) == list("123456")
    assert heights(panel(ax, "residuals"))[4] == pytest.approx(stats.norm.ppf((5 / 6) ** 250))


def test_a_tail_that_never_came_is_on_the_axes():
    counts = {k: round(88_500 * stats.poisson.pmf(k, 4)) for k in range(12)}
    ax = draw(us.identity_test(counts, stats.poisson(4)))
    assert (heights(ax)[12:].sum(), round(levels(ax)[12:].sum())) == (0, 81)
    assert ax.get_yscale() == "log"
    assert ax.get_ylim()[0] < 1
    assert heights(panel(ax, "residuals"))[12] < -10


@pytest.mark.parametrize("size", [2**32, 2**64])
def test_values_that_are_all_odd_fill_the_bars_of_which_half_was_expected(size):
    ax = draw(us.uniformity_test(rng.integers(size, size=2000, dtype=np.uint64) | np.uint64(1), size))
    assert heights(ax, 1) == pytest.approx(heights(ax))
    assert levels(ax, "expected: odd values") == pytest.approx(levels(ax) / 2, rel=0.02)


def test_permutations_that_never_came_are_drawn():
    for support in (ORDERS, 24):
        assert sorted(heights(draw(us.uniformity_test(ORDERS[:6] * 20, support)))) == [0] * 18 + [20] * 6
    few = list(itertools.permutations(range(6)))[::6]
    assert heights(draw(us.uniformity_test(few * 9, 720))).tolist()[:10] == [600, *[0] * 8, 120]


@pytest.mark.parametrize(
    "reference",
    [
        SOFTMAX,
        stats.zipf(1.5),
        stats.cauchy(1e6),
        range(2**64),
        range(10**18, 10**18 + 1000),
        {f"w{i}": 1 / i for i in range(1, 500)},
        {i / 7: 1 for i in range(500)},
    ],
)
def test_a_sound_sample_stays_in_the_range_of_chance(reference):
    distribution = as_reference(reference)
    scores = heights(panel(draw(us.identity_test(distribution.rvs(2000, rng=1), distribution)), "residuals"))
    assert 1 < np.abs(scores).max() < chance_limit(len(scores))


@pytest.mark.parametrize("trials", [3, 40, 5000])
def test_the_range_of_chance_holds_19_times_in_20(trials):
    masses = 0.6 ** np.arange(20) * 0.4 / (1 - 0.6**20)
    seen, expected = np.random.default_rng(1).multinomial(trials, masses, 2000), trials * masses
    scores = residuals(seen - expected, binomial_tails(trials)(seen, expected))
    assert np.mean(np.abs(scores).max(axis=1) > chance_limit(20)) <= 0.05


def test_ticks_stand_where_their_values_fall():
    ax = draw(us.identity_test([*rng.normal(size=3000), *[1.501] * 900], stats.norm()))
    axis = panel(ax, "residuals")
    values = list(map(float, texts(axis.get_xticklabels())))
    tallest = ax.containers[0][int(heights(ax).argmax())]
    assert np.interp(tallest.get_center()[0], axis.get_xticks(), values) == pytest.approx(1.5, abs=0.11)
    assert heights(ax).sum() == 3900


def test_two_samples_are_drawn_as_shares():
    ax = draw(us.two_sample_test([*rng.normal(size=900), None], rng.normal(1, size=300)))
    assert [heights(ax).sum(), levels(ax, "first").sum()] == pytest.approx([100, 100])
    assert texts(panel(ax, "residuals").get_xticklabels())[-1] == "missing"


def test_a_table_shows_the_findings_of_its_columns():
    written = texts(panel(draw(us.compare_tables(tables(0), tables(0.3))), "findings").texts)
    assert {text.split(":")[0] for text in written if ":" in text} == {"city", "price"}


def test_the_forms_of_identifiers_are_named_by_example():
    a, b = ({"id": [f"{prefix}{i}" for i in range(900)]} for prefix in ("user", "U-"))
    ticks = texts(panel(draw(us.compare_tables(a, b)["id"]), "residuals").get_xticklabels())
    assert sorted(ticks) == ["values like 'U-0'", "values like 'user0'"]


def test_a_sparse_table_of_numbers_is_pooled_until_its_fault_shows():
    groups = rng.integers(3, size=300)
    ax = draw(us.independence_test([*groups, 0], [*rng.normal(40 * groups, 20).round().tolist(), None]))
    assert np.abs(ax.images[0].get_array()).max() > 5
    assert texts(ax.get_xticklabels())[-1] == "missing"


def test_labels_stay_text():
    labels = [r"$\nonsense$", "_hidden", "bell\x07"]
    result = us.two_sample_test(dict(zip(labels, [90, 5, 5], strict=True)), dict.fromkeys(labels, 30))
    ax = draw(result)
    ax.figure.draw_without_rendering()
    assert texts(panel(ax, "residuals").get_xticklabels()) == [*labels[:2], r"bell\x07"]
    ax = draw(us.compare_tables({labels[0]: ["a"] * 30}, {labels[0]: ["b"] * 30}))
    ax.figure.draw_without_rendering()
    assert ax.get_yticklabels()[0].get_text().startswith(labels[0])


@pytest.mark.parametrize("layout", ["tight", "constrained"])
def test_the_panels_stay_inside_the_callers_axes_however_often_they_are_drawn(layout):
    figure = Figure(figsize=(9, 5), layout=layout)
    ax, _ = figure.subplots(1, 2)
    result = us.uniformity_test({1: 90, 2: 10, 3: 50}, range(1, 4))
    for _ in range(2):
        ax.clear()
        result.plot(ax)
    figure.draw_without_rendering()
    boxes, whole = [own.get_position() for own in (ax, *ax.child_axes)], ax.get_position(original=True)
    assert (len(figure.axes), len(boxes)) == (2, 3)
    assert all(upper.y0 > lower.y1 for upper, lower in itertools.pairwise(boxes))
    assert [boxes[-1].x0, boxes[-1].y0, boxes[0].x1, boxes[0].y1] == pytest.approx(whole.extents)


def test_findings_pickle_after_they_are_drawn():
    result = FAULTS["digits"][0]()
    draw(result)
    assert pickle.loads(pickle.dumps(result)).findings == result.findings


@pytest.mark.parametrize(
    ("data", "support", "shape"),
    [
        ({1: 50, 2: 20, 3: 30}, range(1, 2**50), "decreasing"),
        ({5: 50, 10: 20, 15: 30}, range(5, 5000, 5), "decreasing"),
        ({0.5: 50, 1.5: 20, 9: 30}, [0.5, 1.5, 9], "unimodal"),
        ({"a": 50, "b": 20, None: 30}, ["a", "b", None], "any"),
    ],
)
def test_an_estimate_has_its_band_on_any_support(data, support, shape):
    fit = us.estimate(data, support, shape=shape)
    ax, (low, high) = draw(fit), fit.band(list(data))
    assert heights(ax) == pytest.approx([0.5, 0.2, 0.3])
    assert ax.lines[0].get_ydata()[::2] == pytest.approx(fit.pmf(list(data)))
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {*low, *high}


def test_error_curves():
    curves = {"tv": ([10, 20], [0.5, 0.0]), "pearson": ([10, 20], [0.6, 0.1])}
    ax = plot_errors(curves, chosen=(15, 0.01), title="", ax=Figure().add_subplot())
    assert texts(ax.get_legend().get_texts()) == ["tv", "pearson", "15 samples, error 0.01"]


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml")])
def test_saving(tmp_path, name, start):
    save_plot(us.uniformity_test({"東京": 3}, ["東京", "b"]).plot, tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)
    with pytest.raises(ValueError, match=r"\.png or \.svg"):
        save_plot(print, tmp_path / "a")


def test_saving_keeps_a_warning_filter_that_was_set_meanwhile(tmp_path):
    """Another thread may set one at any time."""
    save_plot(lambda _: warnings.filterwarnings("error", "set meanwhile"), tmp_path / "a.svg")
    with pytest.raises(UserWarning, match="set meanwhile"):
        warnings.warn("set meanwhile", stacklevel=1)


def test_a_missing_matplotlib_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match="plot extra"):
        us.uniformity_test({"a": 3}, ["a", "b"]).plot()


def test_a_picture_speaks_at_the_level_asked_for():
    result = us.uniformity_test(us.Counts([62, 38]), 2)
    assert 0.01 < result.pvalue < 0.05
    assert result.plot().get_title().startswith("Some evidence")
    title = result.plot(alpha=0.01).get_title()
    assert title.startswith("No evidence")
    assert "99%" in title


def test_the_command_draws_at_its_own_level(tmp_path):
    from urnstat._cli.judging import judge

    table = us.compare_tables({"x": ["a"] * 70 + ["b"] * 30}, {"x": ["a"] * 52 + ["b"] * 48})
    for result in (table, table["x"]):
        unused = {"as_json": False, "effect": None, "control": None, "cells": False}
        judge(result, alpha=0.001, plot=str(tmp_path / "picture.svg"), **unused)
        picture = (tmp_path / "picture.svg").read_text()
        assert "99.9% confidence" in picture
        assert "95%" not in picture
