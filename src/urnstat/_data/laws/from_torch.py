"""The laws that `torch.distributions` names, in float64. PyTorch's own `cdf` is never called."""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from urnstat._arrays import Floats
from urnstat._data.inputs import is_instance, to_array
from urnstat._data.laws.from_functions import GivenLaw

_REMEDY = "Pass its law from SciPy, or by Distribution.from_cdf or Distribution.from_log_density."


def is_torch(value: Any) -> bool:
    return is_instance(value, "torch.distributions", "Distribution")


def with_tensors(function: Any) -> Any:
    """A class of `torch.distributions`, made to take NumPy arrays. Any other function stays as it is."""
    torch = sys.modules.get("torch")
    if torch and isinstance(function, type) and issubclass(function, torch.distributions.Distribution):
        return lambda **arrays: function(**{name: torch.tensor(each + 0.0) for name, each in arrays.items()})
    return function


class _InFloat64:
    """A distribution whose parameters read as NumPy arrays. A batch of one is a single law."""

    def __init__(self, distribution: Any) -> None:
        self._distribution = distribution

    def __getattr__(self, name: str) -> Any:
        values = to_array(getattr(self._distribution, name)).astype(float)
        batch = self._distribution.batch_shape
        return values.reshape(values.shape[len(batch) :])[()] if math.prod(batch) == 1 else values

    @property
    def _by_logits(self) -> bool:
        """PyTorch stores the one that it was given first. It derives the other in float32, and clamps it."""
        return next(name for name in vars(self._distribution) if name in ("probs", "logits")) == "logits"

    @property
    def chance(self) -> Any:
        return scipy.special.expit(self.logits) if self._by_logits else self.probs

    @property
    def log_odds(self) -> Any:
        return self.logits if self._by_logits else scipy.special.logit(self.probs)

    @property
    def shares(self) -> Floats:
        """Of a categorical law."""
        weights = scipy.special.softmax(self.logits, axis=-1) if self._by_logits else self.probs
        return weights / weights.sum(axis=-1, keepdims=True)


def from_torch(distribution: Any) -> Any:
    """A SciPy distribution, a `GivenLaw`, or a categorical law's probabilities. Others stay as they are."""
    if not is_torch(distribution):
        return distribution
    from scipy import stats

    d, kind = _InFloat64(distribution), type(distribution)
    laws: dict[str, Callable[[], Any]] = {
        "Bernoulli": lambda: stats.bernoulli(d.chance),
        "Beta": lambda: stats.beta(d.concentration1, d.concentration0),
        "Binomial": lambda: stats.binom(d.total_count, d.chance),
        "Categorical": lambda: d.shares,
        "Cauchy": lambda: stats.cauchy(d.loc, d.scale),
        "Chi2": lambda: stats.gamma(d.df / 2, scale=2),
        "ContinuousBernoulli": lambda: _on_unit_interval(_continuous_bernoulli, d.log_odds),
        "Dirichlet": lambda: stats.dirichlet(d.concentration),
        "Exponential": lambda: stats.expon(scale=1 / d.rate),
        "FisherSnedecor": lambda: stats.f(d.df1, d.df2),
        "Gamma": lambda: stats.gamma(d.concentration, scale=1 / d.rate),
        "GeneralizedPareto": lambda: stats.genpareto(d.concentration, d.loc, d.scale),
        "Geometric": lambda: stats.geom(d.chance, loc=-1),
        "Gumbel": lambda: stats.gumbel_r(d.loc, d.scale),
        "HalfCauchy": lambda: stats.halfcauchy(scale=d.scale),
        "HalfNormal": lambda: stats.halfnorm(scale=d.scale),
        "InverseGamma": lambda: stats.invgamma(d.concentration, scale=d.rate),
        "Kumaraswamy": lambda: _on_unit_interval(_kumaraswamy, d.concentration1, d.concentration0),
        "Laplace": lambda: stats.laplace(d.loc, d.scale),
        "LogNormal": lambda: stats.lognorm(d.scale, scale=np.exp(d.loc)),
        "LowRankMultivariateNormal": lambda: stats.multivariate_normal(d.loc, d.covariance_matrix),
        "MixtureSameFamily": lambda: _mixture(distribution),
        "Multinomial": lambda: stats.multinomial(
            distribution.total_count, from_torch(distribution._categorical)
        ),
        "MultivariateNormal": lambda: stats.multivariate_normal(d.loc, d.covariance_matrix),
        "NegativeBinomial": lambda: stats.nbinom(d.total_count, scipy.special.expit(-d.log_odds)),
        "Normal": lambda: stats.norm(d.loc, d.scale),
        "Pareto": lambda: stats.pareto(d.alpha, scale=d.scale),
        "Poisson": lambda: stats.poisson(d.rate),
        "RelaxedBernoulli": lambda: _on_unit_interval(
            _relaxed_bernoulli,
            to_array(distribution.temperature),
            _InFloat64(distribution.base_dist).log_odds,
        ),
        "StudentT": lambda: stats.t(d.df, d.loc, d.scale),
        "TransformedDistribution": lambda: _transformed(distribution),
        "Uniform": lambda: stats.uniform(d.low, d.high - d.low),
        "VonMises": lambda: stats.vonmises(d.concentration, d.loc),
        "Weibull": lambda: stats.weibull_min(d.concentration, scale=d.scale),
    }
    # A subclass may have any law.
    if kind.__name__ not in laws or not kind.__module__.startswith("torch.distributions"):
        raise TypeError(f"urnstat does not know the law of a {kind.__name__}. {_REMEDY}")
    return laws[kind.__name__]()


def _on_unit_interval(cdf: Callable[..., Floats], *parameters: Any) -> GivenLaw:
    return GivenLaw.read(lambda x: cdf(x, *parameters), (0, 1))


def _continuous_bernoulli(x: Floats, log_odds: Floats) -> Floats:
    rate = -np.abs(log_odds)
    return (
        x
        * scipy.special.exprel(rate * x)
        / scipy.special.exprel(rate)
        * np.exp(np.maximum(log_odds, 0) * (x - 1))
    )


def _kumaraswamy(x: Floats, a: Floats, b: Floats) -> Floats:
    power = a * np.log(x)
    return -np.expm1(b * np.where(power < -1, np.log1p(-np.exp(power)), np.log(-np.expm1(power))))


def _relaxed_bernoulli(x: Floats, temperature: Floats, log_odds: Floats) -> Floats:
    return scipy.special.expit(temperature * scipy.special.logit(x) - log_odds)


def _continuous(part: Any) -> Any:
    if part.event_shape or part.support.is_discrete or type(part).__name__ == "VonMises":
        raise TypeError(f"urnstat does not know a law that is built from a {type(part).__name__}. {_REMEDY}")
    return from_torch(part)


def _mixture(mixture: Any) -> GivenLaw:
    parts, shares = _continuous(mixture.component_distribution), from_torch(mixture.mixture_distribution)
    low, high = map(np.atleast_1d, parts.support())
    bounds = low.min(axis=-1), high.max(axis=-1)
    return GivenLaw.read(lambda x: np.sum(shares * parts.cdf(x[..., None]), axis=-1), bounds)


def _transformed(distribution: Any) -> GivenLaw:
    torch, base = sys.modules["torch"], _continuous(distribution.base_dist)
    transform = torch.distributions.ComposeTransform(distribution.transforms)
    if distribution.event_shape or not transform.bijective:
        raise TypeError(f"The transforms must map one number to one number, and be monotone. {_REMEDY}")
    rises = to_array(transform.sign) > 0
    first, second = (to_array(transform(torch.tensor(np.atleast_1d(end) + 0.0))) for end in base.support())

    def cdf(x: Floats) -> Floats:
        heights = base.cdf(to_array(transform.inv(torch.tensor(x))))
        return np.where(rises, heights, 1 - heights)

    return GivenLaw.read(cdf, (np.minimum(first, second), np.maximum(first, second)))
