"""Draws that each have their own row."""

import itertools
import json
import math
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import special

import urnstat as us
from urnstat._hypothesis_tests.per_draw import checks, tally


def sample(rows, rng):
    return (np.cumsum(rows, axis=1) < rng.random((len(rows), 1))).sum(axis=1).clip(max=rows.shape[1] - 1)


@pytest.fixture(scope="module")
def logits():
    rng = np.random.default_rng(0)
    return -np.sort(-rng.gumbel(size=(5000, 200)) * rng.uniform(1.2, 3, (5000, 1)))


def described(result):
    return " | ".join(finding.description for finding in result.findings)


class Fixed:
    """Puts every point at one place in its outcome's mass."""

    def random(self, size):
        return np.full(size, 0.5)


@pytest.mark.parametrize("binned", [32, 0])
def test_every_ratio_averages_at_most_one_over_all_paths(binned, monkeypatch):
    """Each row depends on the draw before it, and some have ties. The points are checked apart."""
    monkeypatch.setattr(tally, "MOST_BINNED", binned)
    monkeypatch.setattr(checks, "_mass_part", lambda _, weight: checks.EValuePart(weight, 0.0))
    following = np.array([[0.7, 0.2, 0.1], [0.4, 0.4, 0.2], [0.02, 0.08, 0.9]])
    means, total = 0, 0
    for path in map(np.array, itertools.product(range(3), repeat=3)):
        rows = following[np.append(0, path[:-1])]
        sums = tally.RunningSums(path, 3, Fixed())
        sums.add(np.log(rows))
        sums.finish()
        chance = rows[np.arange(3), path].prod()
        alive = np.where(np.arange(2) >= sums.deepest, np.exp(sums.truncated), 0)
        means += chance * np.append(np.exp(np.concatenate([sums.tempered, sums.greedy, sums.uniform])), alive)
        every = checks.e_value_parts(sums, np.bincount(path, minlength=3), range(3))
        total += chance * sum(math.exp(check.log_weighted) for check in every)
    assert means == pytest.approx(1, abs=1e-9)
    assert 0.5 < total <= 1


def test_the_points_are_uniform_even_with_ties_and_the_same_seed():
    rng = np.random.default_rng(0)
    rows = np.tile([0.25, 0.1, 0.25, 0.4], (40_000, 1))
    drawn = sample(rows, rng)
    sums = tally.RunningSums(drawn, 4, np.random.default_rng(1))
    sums.add(np.log(rows))
    assert us.identity_test(us.Counts(sums.points.astype(int)), np.diff(tally.CUTS)).pvalue > 0.01
    assert us.per_draw_test(drawn, rows).pvalue > 0.1


def test_sound_draws_seldom_alarm(logits):
    rng, rows = np.random.default_rng(1), special.softmax(logits[:200], axis=1)
    assert sum(us.per_draw_test(sample(rows, rng), rows).pvalue <= 0.1 for _ in range(60)) <= 6


@pytest.mark.parametrize(
    ("decode", "words"),
    [
        (lambda p: p ** (1 / 0.9), "temperature of about 0.9, and the likeliest outcomes come too often"),
        (lambda p: p ** (1 / 1.5), "temperature of about 1.5, and the likeliest outcomes come too seldom"),
        (lambda p: p * (np.cumsum(p, axis=1) - p < 0.98), "from the last "),
        (lambda p: p * (np.arange(200) < 20), "nothing comes from beyond a row's 20 likeliest outcomes"),
        (lambda p: p + 0.25 * (np.arange(200) == 0), "of the draws were greedy"),
        (lambda p: p + 0.01 / 200, "of the draws seem uniform"),
        (lambda p: p * np.where(np.arange(200) == 7, 4, 1), "outcome 7 comes too often"),
    ],
)
def test_findings_name_the_fault(logits, decode, words):
    actual = decode(special.softmax(logits, axis=1))
    drawn = sample(actual / actual.sum(axis=1, keepdims=True), np.random.default_rng(2))
    result = us.per_draw_test(drawn, logits=logits)
    assert result.pvalue < 1e-6
    assert words in result.findings[0].description
    assert result.findings[0].pvalue >= result.pvalue


def test_errors_that_cancel_in_the_totals_are_found():
    rng = np.random.default_rng(3)
    stated = rng.uniform(0.05, 0.95, 20_000)
    true = stated + 0.08 * np.sin(4 * np.pi * stated) * (abs(stated - 0.5) < 0.4) * (stated > 0.25) * (
        stated < 0.75
    )
    result = us.per_draw_test(rng.random(len(true)) < true, stated)
    assert result.pvalue < 1e-6
    assert "where the stated probability is from" in described(result)


def test_an_impossible_draw_is_named():
    rows, drawn = np.tile([0.5, 0.5, 0], (1000, 1)), np.arange(1000) % 2
    drawn[812] = 2
    result = us.per_draw_test(drawn, rows)
    assert result.pvalue == 0
    assert described(result).startswith("draw 812 was impossible")
    masked = us.per_draw_test(drawn, logits=np.tile([0, 0, -3e38], (1000, 1)))
    assert 0 < masked.pvalue < 1e-20
    assert described(masked).startswith("draw 812 was all but impossible")


def test_every_form_gives_one_answer(logits):
    logits = logits[:600]
    drawn = sample(special.softmax(logits / 0.8, axis=1), np.random.default_rng(4))
    expected = us.per_draw_test(drawn, logits=logits).log_pvalue
    assert expected < -10
    buffer = np.empty((100, 200))

    def reused():
        for at in range(0, 600, 100):
            buffer[:] = logits[at : at + 100]
            yield buffer

    before = logits.copy()
    for outcomes, rows in [
        (drawn.tolist(), logits.tolist()),
        (drawn.astype(float), iter(logits)),
        (np.array_split(drawn, 7), np.array_split(logits, 7)),
        (drawn.reshape(6, 100), logits.reshape(6, 100, 200)),
        (drawn.reshape(6, 100), reused()),
        (drawn, logits.astype(np.longdouble) + 1000),
    ]:
        assert us.per_draw_test(outcomes, logits=rows).log_pvalue == pytest.approx(expected, abs=1e-6)
    assert (logits == before).all()
    for kind in np.float64, np.float32, np.float16:
        rows = special.softmax(logits, axis=1).astype(kind)
        assert us.per_draw_test(drawn, rows).log_pvalue == pytest.approx(expected, rel=0.02)


def test_as_many_batches_as_draws_in_each():
    assert us.per_draw_test([[0, 1], [1, 1]], [np.eye(2), np.eye(2)[[1, 1]]]).pvalue == 1


def test_a_flat_array_is_the_chance_of_a_one():
    chances = np.random.default_rng(5).uniform(0.1, 0.6, 400)
    drawn = np.arange(400) % 2
    expected = us.per_draw_test(drawn, np.column_stack([1 - chances, chances])).log_pvalue
    assert expected < -5
    for rows in chances, chances.tolist(), chances[:, None], np.array_split(chances, 3):
        assert us.per_draw_test(drawn == 1, rows).log_pvalue == pytest.approx(expected)
    assert us.per_draw_test(drawn, logits=special.logit(chances)).log_pvalue == pytest.approx(expected)


@pytest.mark.parametrize("classes", [["cat", "dog", "eel"], [2, 0, 1], [1, 2, 3], [-1, 0, 1], [True, False]])
def test_a_frame_names_the_outcomes(classes):
    rng = np.random.default_rng(6)
    rows = rng.dirichlet(np.ones(len(classes)), 600)
    drawn = np.where(rng.random(600) < 0.3, 1, sample(rows, rng))
    expected, labels = us.per_draw_test(drawn, rows), np.array(classes)[drawn]
    frame, as_text = pd.DataFrame(rows, columns=classes), pl.DataFrame(rows, list(map(str, classes)))
    for outcomes, given in [
        (labels.tolist(), frame),
        (pd.Categorical(labels), (frame[at : at + 200] for at in (0, 200, 400))),
        (pl.Series(labels), as_text),
        (drawn, frame.add_prefix("p_")),
    ]:
        assert us.per_draw_test(outcomes, given).log_pvalue == pytest.approx(expected.log_pvalue)
    assert f"outcome {classes[1]!r} comes too often" in described(us.per_draw_test(labels, frame))


def test_rows_that_are_out_of_step_are_pointed_out():
    rng = np.random.default_rng(7)
    logits = 3 * rng.normal(size=(4, 60, 300))
    logits[logits < 2] = -np.inf
    noise = rng.gumbel(size=logits.shape)
    drawn = (logits + noise).argmax(axis=-1)
    assert "rows[:-1] with outcomes[1:]" in str(us.per_draw_test(drawn[:, :-1], logits=logits[:, 1:]))
    assert "rows[1:] with outcomes[:-1]" in str(us.per_draw_test(drawn[:, 1:], logits=logits[:, :-1]))
    for other in drawn, drawn[::-1], (logits / 5 + noise).argmax(axis=-1):
        assert "out of step" not in str(us.per_draw_test(other, logits=logits))


def test_tensors_of_any_float_type():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    logits = (3 * torch.randn(300, 2000)).bfloat16().requires_grad_()
    drawn = (logits.float() / 0.7).softmax(-1).multinomial(1)
    expected = us.per_draw_test(drawn, logits=logits.double()).log_pvalue
    assert us.per_draw_test(list(drawn), logits=logits.split(1)).log_pvalue == pytest.approx(
        expected, abs=0.01
    )
    assert us.per_draw_test(drawn, logits.softmax(-1)).pvalue < 1e-9


@pytest.mark.parametrize(
    ("outcomes", "rows", "words"),
    [
        ([0, 1, 1], {"probabilities": [[0.5, 0.5]] * 2}, "2 rows for 3 outcomes"),
        ([0], {"probabilities": itertools.repeat(np.full((500, 2), 0.5))}, "more rows than the 1 outcomes"),
        ([0, 1], {"probabilities": [[0.5, 0.5], [0.5, 0.3]]}, "row 1 total 0.8"),
        ([0, 1], {"probabilities": np.array([[2.0, -1.0]] * 2)}, "pass them as logits"),
        ([0, 1], {"probabilities": [0.5, math.nan]}, "Row 1 holds nan"),
        ([0, 1], {"probabilities": [0.5, 1.2]}, "Row 1 holds 1.2"),
        ([0, 1], {"logits": [[0, 0], [0, math.nan]]}, "Row 1 holds the logit nan"),
        ([0, 1], {"logits": [[0, 0], [math.inf, 0]]}, "Row 1 holds the logit inf"),
        ([0, 1], {"logits": [[0, 0], [-math.inf, -math.inf]]}, "Row 1 holds only -inf"),
        ([0, 1], {"logits": [[0, 0], [0, 0, 0]]}, "Row 1 has 3 entries"),
        ([0, 2], {"logits": [[0, 0], [0, 0]]}, "Draw 1 is 2"),
        ([0, -100], {"logits": [[0, 0], [0, 0]]}, "Draw 1 is -100"),
        ([0, 0.5], {"logits": [[0, 0], [0, 0]]}, "Draw 1 is 0.5"),
        (["cat", "dog"], {"logits": [[0, 0], [0, 0]]}, "Draw 0 is 'cat'"),
        ([0, None], {"logits": [[0, 0], [0, 0]]}, "Draw 1 is"),
        ([], {"logits": []}, "no outcomes"),
        (np.eye(3), {"probabilities": np.full((3, 3), 1 / 3)}, "one-hot"),
        (np.zeros((2, 3)), {"logits": [np.zeros((2, 5))] * 3}, "one step of every sequence"),
        (np.zeros((3, 3)), {"logits": [np.zeros((3, 5))] * 3}, "one sequence, or one step"),
        ([0, 1], {"probabilities": [20, 70]}, "percentages"),
        (np.zeros((2, 3)), {"logits": np.zeros((3, 2, 5))}, "transpose"),
        (np.zeros((2, 3)), {"logits": np.zeros((2, 4, 5))}, r"logits\[:, :-1\] go with"),
        ([0, 1], {"logits": [[0.1, 0.2, 0.7], [0.3, 0.3, 0.4]]}, "look like probabilities"),
        ([1, 2], {"probabilities": [[0.5, 0.5]] * 2}, "numbered from 1"),
        ([0, 2, 1], {"probabilities": [0.2, 0.3, 0.5]}, "identity_test"),
        ([0.2, 0.7], {"probabilities": [0, 1]}, "outcomes come first"),
        (["cat", "cow"], {"logits": pd.DataFrame(0, range(2), ["cat", "dog"])}, "'cow', which names none"),
        (["cat", None], {"logits": pd.DataFrame(0, range(2), ["cat", "dog"])}, "Draw 1 is None"),
        ([1, np.nan], {"logits": pd.DataFrame(0, range(2), [1, 2])}, "Draw 1 is"),
        ([1, 0], {"logits": pd.DataFrame(0, range(2), [1, 2])}, "Draw 1 is 0, which names none"),
        (["a"], {"logits": pd.DataFrame(0, [0], ["a", "a"])}, "name one outcome"),
        ([0, 1], {"logits": [pd.DataFrame(0, [0], order) for order in ([0, 1], [1, 0])]}, "same columns"),
    ],
)
def test_bad_input_is_named(outcomes, rows, words):
    with pytest.raises(ValueError, match=words):
        us.per_draw_test(outcomes, **rows)


def test_the_rows_come_once():
    for rows in {}, {"probabilities": [0.5], "logits": [0.0]}, {"probabilities": {0: 0.5, 1: 0.5}}:
        with pytest.raises(TypeError):
            us.per_draw_test([0], **rows)


def test_the_result_prints_pickles_plots_and_gives_json():
    result = pickle.loads(pickle.dumps(us.per_draw_test([1] * 100, [0.3] * 100)))
    assert "outcome 1 comes too often: 100 seen, 30 expected" in str(result)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["distance"] is None
    with pytest.raises(ValueError, match="own reference"):
        result.distance()
    axes = pytest.importorskip("matplotlib.figure").Figure().add_subplot()
    assert sum(bar.get_height() for bar in result.plot(axes).patches) == 100
