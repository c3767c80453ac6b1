"""References that are given by a cdf, by a log density, or by PyTorch."""

import math
import subprocess
import sys

import numpy as np
import pytest
from scipy import special, stats

import urnstat as us
from urnstat._data.laws.integration import cdf_bounds_of_each

from_cdf, from_log_density = us.Distribution.from_cdf, us.Distribution.from_log_density
QUANTILES = np.array([1e-6, 0.01, 0.3, 0.5, 0.9, 1 - 1e-6])
TWO_PEAKS = stats.Mixture([stats.Normal(mu=5.0), stats.Normal(mu=1000.0)])


@pytest.mark.parametrize(
    ("f", "bounds", "law"),
    [
        (lambda x: 1e4 - x * x / 2, None, stats.norm()),
        (lambda x: -((x - 1e6) ** 2) / 2e-4, None, stats.norm(1e6, 0.01)),
        (lambda x: -np.log1p(x * x), (None, math.inf), stats.cauchy()),
        (lambda x: -np.log(x * (1 - x)) / 2, (0, 1), stats.beta(0.5, 0.5)),
        (lambda x: -0.9 * np.log(x) - x, (0, None), stats.gamma(0.1)),
        (lambda x: -np.abs(x - 3.3), None, stats.laplace(3.3)),
        (lambda x: np.where(np.abs(x - 0.7) < 0.2, 0, -np.inf), None, stats.uniform(0.5, 0.4)),
        (lambda x: np.logaddexp(-((x - 5) ** 2) / 2, -((x - 1000) ** 2) / 2), None, TWO_PEAKS),
    ],
)
def test_a_log_density_gives_the_cdf_within_its_error(f, bounds, law):
    made = from_log_density(f, bounds)
    values = made.ppf(QUANTILES)
    assert np.abs(made.cdf(values) - law.cdf(values)).max() <= made._law.error + 1e-11 < 1e-7
    assert np.allclose(law.cdf(values), QUANTILES, atol=1e-7)


def test_the_cdf_of_each_draw_lies_within_its_bounds():
    a = np.geomspace(0.05, 1e4, 200)
    values = stats.gamma(a).ppf(np.resize(QUANTILES, 200))
    low, high = cdf_bounds_of_each(
        lambda x: (a - 1) * np.log(x) - x, np.zeros(1), np.full(1, np.inf), values, values
    )
    truth = special.gammainc(a, values)
    assert np.all((low - 1e-9 <= truth) & (truth <= high + 1e-9) & (high - low < 1e-4))


@pytest.mark.parametrize(
    "made",
    [
        from_cdf(lambda x: np.exp(x) / (1 + np.exp(x))),
        from_log_density(lambda x: -2 * np.log(np.cosh(x / 2))),
    ],
)
def test_a_formula_is_a_reference_everywhere(made):
    rng, law = np.random.default_rng(0), stats.logistic()
    assert us.identity_test(made.rvs(2000, rng), law).pvalue > 0.01
    assert us.identity_test(rng.logistic(size=2000), made).pvalue > 0.01
    assert "values" in str(us.identity_test(rng.logistic(0, 1.5, 2000), made).findings[0])
    assert us.assert_distribution(lambda size: rng.logistic(size=size), made, epsilon=0.1).pvalue > 0.001
    assert us.plan(made, epsilon=0.1, delta=0.01).samples == us.plan(law, epsilon=0.1, delta=0.01).samples
    assert us.total_variation(made.rounded(0.5), us.Distribution(law).rounded(0.5)) < 1e-9


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: from_cdf(lambda x: x**2), "give bounds"),
        (lambda: from_cdf(stats.norm.sf), "The cdf falls"),
        (lambda: from_cdf(stats.norm.pdf), "The cdf falls"),
        (lambda: from_cdf(lambda x: x / 2, (0, 1)), "runs from 0 to 0.5"),
        (lambda: from_cdf(stats.poisson(3).cdf), "not continuous"),
        (lambda: from_cdf(lambda x: (1 + math.erf(x)) / 2), "np.vectorize"),
        (lambda: from_cdf(lambda x: x, (1, 0)), "low below high"),
        (lambda: from_cdf(stats.norm()), "a function of arrays"),
        (lambda: from_log_density(lambda x: -x), "may be infinite"),
        (lambda: from_log_density(lambda x: -np.log(x), (0, 1)), "may be infinite"),
        (lambda: from_log_density(lambda x: -0.99 * np.log(1 - x), (0, 1)), "from_cdf"),
        (lambda: from_log_density(lambda x: -np.sum(x * x)), "one number for each entry"),
        (lambda: us.identity_test([0.5], stats.norm.cdf), "Distribution.from_cdf"),
        (lambda: us.identity_test([0.5], from_cdf(lambda x: x ** np.arange(1, 4), (0, 1))), "per_draw_test"),
    ],
)
def test_what_is_no_law_is_refused(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


def test_the_remedies_work():
    assert from_cdf(np.vectorize(lambda x: (1 + math.erf(x)) / 2)).cdf(0) == 0.5
    assert from_cdf(lambda x: 1 - (1 - x) ** 0.01, (0, 1)).cdf(0.5) == pytest.approx(1 - 0.5**0.01)
    assert us.identity_test([0.5, 1.5], from_cdf(lambda x: x**2, (0, 1))).pvalue == 0


def torch_laws(torch):
    d, two, tensor = torch.distributions, (0.7, 2.5), torch.tensor
    names = "Beta Cauchy FisherSnedecor Gamma Gumbel InverseGamma Kumaraswamy Laplace LogNormal Normal Pareto"
    yield from (getattr(d, name)(*two) for name in [*names.split(), "Uniform", "VonMises", "Weibull"])
    names = "Bernoulli Chi2 ContinuousBernoulli Exponential Geometric HalfCauchy HalfNormal Poisson"
    yield from (getattr(d, name)(0.7) for name in names.split())
    yield from (d.Binomial(9, logits=tensor(-0.4)), d.NegativeBinomial(2.5, 0.3), d.StudentT(3, *two))
    yield from (
        d.GeneralizedPareto(*two, 0.3),
        d.RelaxedBernoulli(tensor(0.7), 0.3),
        d.ContinuousBernoulli(0.2),
    )
    yield d.Categorical(logits=tensor([0.0, 1.0, -1.0]))
    yield d.MixtureSameFamily(d.Categorical(tensor([0.3, 0.7])), d.Normal(tensor([0.0, 3.0]), 1))
    yield d.TransformedDistribution(d.Normal(*two), [d.ExpTransform(), d.AffineTransform(1, -2)])


def test_each_law_of_torch_agrees_with_its_own_density():
    torch = pytest.importorskip("torch")
    for law in torch_laws(torch):
        made = us.Distribution(law)
        values = made.ppf([0.1, 0.5, 0.8]).astype(float)
        step = 1e-5 * np.abs(values)
        ours = (
            made.pmf(values)
            if law.support.is_discrete
            else (made.cdf(values + step) - made.cdf(values - step)) / 2 / step
        )
        assert ours == pytest.approx(law.log_prob(torch.tensor(values)).exp().numpy(), rel=1e-4), law


def test_torch_in_assertions_and_for_each_draw():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    d = torch.distributions
    gamma = d.Gamma(torch.tensor([2.0], requires_grad=True), 3.0)
    us.assert_distribution(lambda size: gamma.sample((size,)), gamma, samples=2000)
    sampler = lambda size, loc, scale: d.Normal(torch.tensor(loc), torch.tensor(1.0 * scale)).sample()  # noqa: E731
    us.assert_distribution(
        sampler, d.Normal, parameters={"loc": d.Normal(0, 1), "scale": [1, 2]}, samples=500
    )
    means = torch.randn(500, 2)
    mixture = d.MixtureSameFamily(d.Categorical(torch.ones(500, 2)), d.Normal(means, 1))
    assert us.per_draw_test(mixture.sample(), mixture).pvalue > 0.01
    assert "too low" in str(us.per_draw_test(mixture.sample() + 0.5, mixture))
    classes = lambda a: d.Categorical(logits=torch.tensor(np.outer(a, [0, 1, 2])))  # noqa: E731
    with pytest.raises(AssertionError, match="where a is 1,"):
        us.assert_distribution(
            lambda size, a: classes(2 * a).sample(), classes, parameters={"a": [0, 1]}, samples=2000
        )
    assert us.Distribution(d.Bernoulli(logits=-40.0)).pmf(1) == pytest.approx(math.exp(-40), abs=0)
    with pytest.raises(TypeError, match="from_log_density"):
        us.Distribution(type("Normal", (d.Normal,), {})(0, 1))


def test_the_tail_that_a_cdf_loses_to_overflow_is_still_possible():
    law = stats.t(0.02, loc=-7)
    draws = law.rvs(20_000, random_state=1)
    assert np.isinf(draws).any()
    assert us.identity_test(draws, law).pvalue > 0.01


@pytest.mark.parametrize(("name", "parameters"), [("Chi2", [0.005]), ("InverseGamma", [0.003, 0.3])])
def test_what_torch_clamps_counts_as_underflow_or_overflow(name, parameters):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    law = getattr(torch.distributions, name)(*parameters)
    assert us.identity_test(law.sample((2000,)), law).pvalue > 0.01


def test_decimal_commas_are_named_and_the_remedy_works(tmp_path):
    values = stats.norm(100, 10).rvs(200, random_state=0)
    path = tmp_path / "values.csv"
    path.write_text("id;v\n" + "".join(f"{i};{value}\n" for i, value in enumerate(values)).replace(".", ","))
    command = [sys.executable, "-m", "urnstat", "test", path, "--column", "v", "--against", "norm(100,10)"]
    assert "--decimal ," in subprocess.run(command, capture_output=True, text=True).stderr
    assert (
        "No evidence" in subprocess.run([*command, "--decimal", ","], capture_output=True, text=True).stdout
    )
