"""Two-sample plans and named alternatives, by enumeration and by simulating pairs that are built to hide."""

import json
import math
import pickle

import numpy as np
import pytest
from oracles import compositions
from scipy import stats
from scipy.special import logsumexp

import urnstat as us
from urnstat._hypothesis_tests.homogeneity.tuned_pair import shares, tuned_log_pvalue
from urnstat._planning.two_sample.planner import two_sample_planner_for
from urnstat._power import two_binomials
from urnstat._power.split_transform import _fixed_split, _log_transforms, _splits, _summed, boxes
from urnstat._power.two_sample import Outcomes, log_transform, log_worst_transform
from urnstat._statistics.split_mixture import STRENGTHS, SplitMixture

TEXTBOOK = {"alpha": 0.05, "beta": 0.2}


def fisher_miss(sizes, p, q, level):
    x, y = np.arange(sizes[0] + 1)[:, None], np.arange(sizes[1] + 1)
    passes = stats.hypergeom.sf(x - 1, sum(sizes), x + y, sizes[0]) > level
    return float((stats.binom.pmf(x, sizes[0], p) * stats.binom.pmf(y, sizes[1], q) * passes).sum())


def test_all_shares_of_alpha_total_at_most_one():
    assert math.fsum(STRENGTHS.values()) <= 1 + 1e-15
    assert all(sum(shares(distinct)) <= 1 for distinct in (2, 3, 100, 101))


@pytest.mark.parametrize(
    ("pooled", "first"), [([9, 7], 8), ([8, 6, 7], 9), ([5, 2, 4, 3, 1], 5), ([130, 61], 40)]
)
def test_the_tuned_parts_are_valid_given_any_pooled_counts(pooled, first):
    pooled = np.array(pooled)
    tables = compositions(first, len(pooled))
    tables = tables[(tables <= pooled).all(axis=1)]
    chances = stats.multivariate_hypergeom.pmf(tables, pooled, first)
    pvalues = np.exp([tuned_log_pvalue(x, pooled - x, 0.3) for x in tables])
    assert all(chances[pvalues <= p].sum() <= p * (1 + 1e-9) for p in pvalues)
    score = SplitMixture(first, int(pooled.sum()) - first, 0.3, 5.5)
    mean = chances @ np.exp([score.scores(pooled, x).sum() for x in tables])
    assert mean <= math.exp(score.log_null_mean)


def test_each_set_pays_for_all():
    tail = stats.hypergeom.sf(29, 80, 40, 40)
    two = us.two_sample_test({"a": 30, "b": 10}, {"a": 10, "b": 30}, epsilon=0.2)
    assert two.pvalue == pytest.approx(2 * tail)
    three = us.two_sample_test({"a": 30, "b": 5, "c": 5}, {"a": 10, "b": 15, "c": 15}, epsilon=0.2)
    assert three.pvalue == pytest.approx(6 * tail / 0.7)
    assert three.findings


def test_a_score_is_the_mean_over_subsamples():
    score = SplitMixture(3000, 5000, 0.1, 18.0)
    block = int(np.searchsorted(score.blocks, 2500))
    kept, pooled = score.blocks[block], score.blocks[block + 1] - 1
    counts = np.arange(kept + 1)
    each = score.block_scores(np.array(block), counts)
    assert logsumexp(each + stats.binom.logpmf(counts, kept, 3 / 8)) == pytest.approx(0, abs=1e-10)
    for x in (0, 3, 900, pooled - 2):
        mean = stats.hypergeom.pmf(counts, pooled, x, kept) @ each
        assert score.scores(np.array([pooled]), np.array([x]))[0] == pytest.approx(mean, rel=1e-8)


def test_tangents_lie_above_each_transform():
    score = SplitMixture(20_000, 60_000, 0.05, 18.0)
    splits = _splits(score)
    tangents = _log_transforms(score, 1.1, splits)
    for block in np.searchsorted(score.blocks, [2, 30, 700, 5000]):
        counts = np.arange(score.blocks[block] + 1)
        terms = stats.binom.logpmf(counts, counts[-1], splits[:, None]) - 1.1 * score.block_scores(
            block, counts
        )
        truth = logsumexp(terms, axis=1)
        assert np.all(tangents[:, block] >= np.array([truth[:-1], truth[1:]]) - 1e-9)


@pytest.mark.parametrize("sizes", [(14, 14), (6, 20)])
def test_the_transform_is_bounded_at_fixed_sizes(sizes):
    score, rng = SplitMixture(*sizes, 0.5, 5.5), np.random.default_rng(0)
    firsts, seconds = (compositions(m, 3) for m in sizes)
    pooled = firsts[:, None] + seconds
    sums = score.scores(pooled.ravel(), np.broadcast_to(firsts[:, None], pooled.shape).ravel())
    terms = np.exp(-sums.reshape(pooled.shape).sum(axis=2))
    for p, q in rng.dirichlet(np.full(3, 0.7), (6, 2)):
        truth = math.log(
            stats.multinomial.pmf(firsts, sizes[0], p) @ terms @ stats.multinomial.pmf(seconds, sizes[1], q)
        )
        distance = np.abs(p - q).sum() / 2
        assert truth <= log_transform(score, 1.0, np.ones(3), p, q)
        for outcomes in (Outcomes.unknown(3), Outcomes.known(np.ones(3), p, distance, None)):
            assert truth <= log_worst_transform(score, 1.0, outcomes, distance)


def test_the_transform_of_two_crowded_outcomes_is_bounded_closely():
    score, x = SplitMixture(150, 150, 0.2, 5.5), np.arange(151)
    first, pooled = np.repeat(x, 151), (x[:, None] + x).ravel()
    terms = np.exp(-score.scores(pooled, first) - score.scores(300 - pooled, 150 - first)).reshape(151, 151)
    for p, q in ((0.5, 0.5), (0.55, 0.45), (0.1, 0.3)):
        truth = math.log(stats.binom.pmf(x, 150, p) @ terms @ stats.binom.pmf(x, 150, q))
        assert (
            0 <= log_transform(score, 1.0, np.ones(2), np.array([p, 1 - p]), np.array([q, 1 - q])) - truth < 7
        )


@pytest.mark.parametrize("strength", STRENGTHS)
@pytest.mark.parametrize("theta", [0.3, 1.5])
def test_every_score_is_bounded_however_steeply_its_transform_rises(strength, theta):
    """A Poisson tail that underflowed was once rounded up, which took thousands from the log of the bound."""
    score, x = SplitMixture(100, 100, 0.3, strength), np.arange(101)
    first, pooled = np.repeat(x, 101), (x[:, None] + x).ravel()
    logs = -theta * (score.scores(pooled, first) + score.scores(200 - pooled, 100 - first))
    for p, q in ((0.5, 0.5), (0.65, 0.35), (0.01, 0.31)):
        chances = stats.binom.logpmf(x, 100, p)[:, None] + stats.binom.logpmf(x, 100, q)
        bound = log_transform(score, theta, np.ones(2), np.array([p, 1 - p]), np.array([q, 1 - q]))
        assert logsumexp(logs + chances.ravel()) <= bound


def test_a_tiny_delta_takes_more_than_any_test_needs():
    plan = us.plan(stats.poisson(3), epsilon=0.4, delta=1e-30, two_sample=True)
    assert plan.lower_bound < plan.samples


def test_a_stride_loses_nothing_even_where_the_transform_is_tiny():
    score = SplitMixture(10**6, 10**6, 0.01, 250.0)
    block = len(score.blocks) - 8
    counts, splits = np.arange(score.blocks[block] + 1), np.array([0.5, 0.502, 0.506])
    terms = stats.binom.logpmf(counts, counts[-1], splits[:, None]) - 1.5 * score.block_scores(block, counts)
    truth = logsumexp(terms, axis=1)
    assert truth[-1] < truth[0] - 48
    assert _summed(score, 1.5, np.full(3, block), splits)[0] == pytest.approx(truth, abs=1e-14 * counts[-1])


@pytest.mark.parametrize("sizes", [(60, 60), (25, 140)])
def test_the_miss_of_a_set(sizes):
    worst = math.exp(two_binomials.log_worst_miss(sizes, 0.45, math.log(0.01)))
    for low in (0.0, 0.1, 0.27, 0.55):
        truth = fisher_miss(sizes, low + 0.45, low, 0.01)
        exact = math.exp(two_binomials.log_exact_miss(sizes, low + 0.45, low, math.log(0.01)))
        assert truth <= min(exact, worst)
        assert exact <= 1.001 * truth


@pytest.mark.parametrize(("ratio", "textbook"), [(1, 7680), (4, 12_220)])
def test_an_experiment_is_near_the_normal_approximation(ratio, textbook):
    plan = us.plan([0.9, 0.1], alternative=[0.88, 0.12], two_sample=True, ratio=ratio, **TEXTBOOK)
    assert plan.lower_bound < textbook <= plan.samples <= 1.05 * textbook
    assert plan.sample_sizes[1] == ratio * plan.sample_sizes[0]
    back = us.plan(
        [0.9, 0.1], alternative=[0.88, 0.12], two_sample=True, ratio=ratio, samples=plan.samples, alpha=0.05
    )
    assert back.miss == back.beta == plan.miss


@pytest.mark.parametrize(
    ("reference", "other"), [([0.8, 0.2], [0.55, 0.45]), ([0.6, 0.4, 0], [0.25, 0.73, 0.02])]
)
def test_one_sample_against_an_alternative_is_exact(reference, other):
    reference = us.Distribution(reference)
    plan = us.plan(reference, alternative=us.Distribution(other), **TEXTBOOK)
    tables = compositions(plan.samples, len(other))
    passed = [not plan.rejects(us.Counts(table)) for table in tables]
    miss = stats.multinomial.pmf(tables, plan.samples, other) @ passed
    assert 0.7 * plan.miss <= miss <= plan.miss * (1 + 1e-9) <= 0.2
    assert plan.lower_bound <= plan.samples


def hiding(n, epsilon, m):
    """Heavy outcomes that agree, or nearly, over light ones that do not."""
    for heavy, mass in ((3, 0.5), (m // 2, 2 * epsilon), (m // 2, epsilon), (1, 1 - 1e-9)):
        light = (n - heavy) // 2 * 2
        lean = epsilon / mass * np.resize([1, -1], light)
        yield [
            np.append(np.full(heavy, (1 - mass) / heavy), mass * (1 + sign * lean) / light)
            for sign in (1, -1)
        ]
    crowded = np.arange(n) < m // 2
    yield [np.where(crowded, (1 - epsilon) / (m // 2), epsilon / (n - m // 2)), crowded / (m // 2)]


def test_pairs_built_to_hide_are_found():
    n, epsilon, rng = 20_000, 0.3, np.random.default_rng(1)
    plan = us.plan(n, epsilon=epsilon, delta=0.05, two_sample=True)
    planner = two_sample_planner_for(us.Distribution.uniform(n), 0.05, 0.05)
    m = plan.sample_sizes[0]
    early = planner.early_rule(m // 2, epsilon, 0.05)
    assert plan.lower_bound < plan.samples
    for p, q in hiding(n, epsilon, m):
        assert np.abs(p - q).sum() / 2 == pytest.approx(epsilon)
        first, second, same = (rng.multinomial(m, law) for law in (p, q, p))
        assert plan.rejects((us.Counts(first), us.Counts(second)))
        assert not plan.rejects((us.Counts(first), us.Counts(same)))
        assert all(early.rejects((rng.multinomial(m // 2, p), rng.multinomial(m // 2, q))) for _ in range(5))


def test_a_plan_is_near_the_limit_and_a_known_law_helps():
    """The limit is a saddle-point estimate."""
    plan = us.plan(10**4, epsilon=0.25, delta=1e-9, two_sample=True)
    assert plan.lower_bound / 2 < 14_600 < plan.sample_sizes[0] < 1.3 * 14_600
    assert "from each of two" in str(plan)
    assert json.loads(json.dumps(plan.to_dict()))["sample_sizes"] == list(plan.sample_sizes)
    assert pickle.loads(pickle.dumps(plan)) == plan
    known = us.plan(us.Distribution([0.97, 0.02, 0.01]), epsilon=0.02, delta=1e-3, two_sample=True)
    assert 3 * known.samples < us.plan(3, epsilon=0.02, delta=1e-3, two_sample=True).samples


def test_both_sizes_can_be_given():
    assert us.plan(6, samples=(1001, 2999), delta=0.05, two_sample=True).sample_sizes == (1001, 2999)


def test_data_that_the_plan_does_not_cover_are_refused():
    plan = us.plan(2, epsilon=0.3, delta=0.05, two_sample=True)
    m = plan.sample_sizes[0]
    with pytest.raises(ValueError, match="but the data have 5 and 5"):
        plan.rejects(({"a": 5}, {"a": 5}))
    with pytest.raises(ValueError, match="hold 3 outcomes"):
        plan.rejects([{"a": m - 2, "b": 1, "c": 1}] * 2)
    with pytest.raises(TypeError, match="as a pair"):
        plan.rejects({"a": m})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epsilon": 0.1, "ratio": 2}, "two_sample=True"),
        ({"epsilon": 0.1, "ratio": 0, "two_sample": True}, "ratio must lie"),
        ({"epsilon": 0.1, "statistic": "tv", "two_sample": True}, "no plan for statistic='tv'"),
        ({"epsilon": 0.1, "alternative": [0.3, 0.7]}, "not both"),
        ({"alternative": [0.5, 0.5]}, "the reference itself"),
        ({"alternative": {"a": 0.3, "b": 0.7}}, "same labels"),
        ({"samples": (400, 900)}, "two sizes with two_sample=True"),
        ({"alternative": 0.12}, r"both outcomes: \[0.88, 0.12\]"),
        ({"samples": 4, "two_sample": True}, "Take more"),
        ({"epsilon": 1e-9, "two_sample": True}, "larger epsilon"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        us.plan(2, delta=0.01, **options)


def test_the_ratios_are_charged_their_share_and_their_null_mean():
    first, second = np.resize([3, 0, 1], 300), np.resize([0, 3, 2], 300)
    scores = {SplitMixture(400, 500, 0.3, strength): weight for strength, weight in STRENGTHS.items()}
    mean = sum(
        w * math.exp(s.scores(first + second, first).sum() - s.log_null_mean) for s, w in scores.items()
    )
    assert tuned_log_pvalue(first, second, 0.3) == pytest.approx(-math.log(0.9 * mean))


def test_the_miss_is_for_a_threshold_that_makes_the_test_reject(monkeypatch):
    planner, calls = two_sample_planner_for(us.Distribution.uniform(10**6), 1e-6, 1e-6), []
    monkeypatch.setattr(type(planner), "_log_transform", lambda _, *given: calls.append(given) or -60.0)
    log_miss = planner.rule_at(800_000, 0.1).log_miss
    score, theta, _ = calls[0]
    threshold = (log_miss + 60) / theta
    assert threshold - score.log_null_mean >= -math.log(1e-6 * 0.9 * STRENGTHS[score.strength]) - 1e-9


def test_fixing_the_sizes_is_paid_for():
    """With no score to speak of, the transform is 1, even if the samples share no outcome."""
    score = SplitMixture(4000, 4000, 0.1, 18.0)
    for first, second in (([0.5, 0.5], [0.5, 0.5]), ([1.0, 0], [0, 1.0])):
        assert log_transform(score, 1e-9, np.ones(2), np.array(first), np.array(second)) >= 0
    # A split that is certain gets no refund, and the likeliest one gets no more than the lemma allows.
    assert (
        log_transform(score, 1e-9, np.ones(2), np.array([1.0, 0]), np.array([0, 1.0]))
        >= -score.log_even_split
    )
    assert _fixed_split(score, 1e-9, _splits(score))[1] >= math.log(2 * math.pi) / 2
    table = boxes(score, 1e-9, 1e-3)
    assert table.log_factor >= -math.log(stats.poisson.cdf(8000, table.size))


def test_the_worst_miss_of_a_set_pays_for_both_continuity_corrections():
    def tail(z):
        """Of 0.6 Y⁺ + 0.8 Z⁺, by quadrature."""
        y = stats.norm.ppf((np.arange(20_000) + 0.5) / 20_000).clip(0)
        return np.where(0.6 * y >= z, 1, stats.norm.sf((z - 0.6 * y) / 0.8)).mean()

    steps = 1 / 90 + 1 / 160
    epsilon = 2 * steps + (2 + 1) * math.sqrt(steps) / 2
    miss = math.exp(two_binomials.log_worst_miss((90, 160), epsilon, math.log(tail(2))))
    assert miss == pytest.approx(tail(1), rel=0.01)


def test_with_very_many_outcomes_a_larger_delta_takes_fewer_samples():
    sizes = [us.plan(2**32, epsilon=0.1, delta=delta, two_sample=True).samples for delta in (1e-9, 1e-6)]
    assert 0.8 * sizes[0] < sizes[1] < sizes[0]


@pytest.mark.parametrize("split", [0.02, 0.3, 0.5])
def test_a_stride_keeps_the_slope_of_the_transform(split):
    score = SplitMixture(10**5, 10**5, 0.02, 18.0)
    block = len(score.blocks) - 25
    counts = np.arange(score.blocks[block] + 1)
    terms = stats.binom.logpmf(counts, counts[-1], split) - 1.5 * score.block_scores(block, counts)
    shift = np.exp(terms - logsumexp(terms)) @ (counts - counts[-1] * split)
    assert score.gammas[block] < 1 / 28
    assert counts[-1] * split * (1 - split) > 64
    slope = _summed(score, 1.5, np.array([block]), np.array([split]))[1, 0]
    assert slope == pytest.approx(shift / (split * (1 - split)), rel=1e-8, abs=1e-8)
