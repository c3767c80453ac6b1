"""Audits the samplers of SciPy, NumPy, Python and PyTorch over wide ranges of their parameters.

    python examples/audit.py [scipy] [numpy] [python] [torch]

It prints each failure, and exits with 1 if there is one. docs/library-faults.md explains them.
"""

import inspect
import random
import sys
import warnings

import numpy as np
from scipy import stats
from scipy.stats._distr_params import distcont, distdiscrete

import urnstat as us

SAMPLES = 20_000
WIDE, ANY, UNIT = stats.loguniform(1e-3, 1e3), stats.uniform(-100, 200), stats.beta(0.5, 0.5)
COUNT, RATE = np.geomspace(1, 1e9, 1000).astype(int), stats.loguniform(1e-3, 1e17)
rng = np.random.default_rng(0)

# Their cdf, or the search by which they draw, takes seconds for so many values.
SLOW = """betanbinom gausshyper genhyperbolic geninvgauss irwinhall ksone kstwo levy_stable nhypergeom
    norminvgauss rel_breitwigner studentized_range zipfian"""
LEFT_OUT = [*SLOW.split(), "poisson_binom"]  # Its one parameter is itself a list.


def scipy_cases():
    """Each shape in turn takes all valid values from 1/1000 to 1000 times SciPy's example, of either sign."""
    for name, example in dict(reversed(distcont + distdiscrete)).items():
        if not isinstance(name, str) or name in LEFT_OUT:
            continue
        family = getattr(stats, name)
        fixed = dict(zip((family.shapes or "").replace(",", " ").split(), example, strict=True))
        ranges = [] if fixed else [{"loc": ANY, "scale": WIDE}]
        for shape in family._shape_info():
            values = np.outer([1, -1], np.geomspace(1e-3, 1e3, 2000)).ravel() * (fixed[shape.name] or 1)
            values = values.astype(int) if shape.integrality else values
            valid = ~np.isnan(family.support(**fixed | {shape.name: values})[0])
            ranges.append({shape.name: values[valid]})
        for parameters in ranges:
            law = lambda family=family, fixed=fixed, **given: family(**fixed | given)  # noqa: E731
            yield name, lambda size, law=law, **given: law(**given).rvs(size, rng), law, parameters


def case(draw, law, *ranges):
    """The law's arguments name the parameters, and `draw` takes them in that order."""
    parameters = dict(zip(inspect.signature(law).parameters, ranges, strict=True))
    return draw.__name__, lambda size, **given: draw(*given.values()), law, parameters


def numpy_cases():
    yield case(rng.beta, lambda a, b: stats.beta(a, b), WIDE, WIDE)
    yield case(rng.binomial, lambda n, p: stats.binom(n, p), COUNT, UNIT)
    yield case(rng.chisquare, lambda df: stats.chi2(df), WIDE)
    yield case(rng.exponential, lambda scale: stats.expon(0, scale), WIDE)
    yield case(rng.f, lambda dfnum, dfden: stats.f(dfnum, dfden), WIDE, WIDE)
    yield case(rng.gamma, lambda shape, scale: stats.gamma(shape, 0, scale), WIDE, WIDE)
    yield case(rng.geometric, lambda p: stats.geom(p), stats.loguniform(1e-15, 1))
    yield case(rng.gumbel, lambda loc, scale: stats.gumbel_r(loc, scale), ANY, WIDE)
    some = range(50, 500), range(50, 500), range(1, 100)
    yield case(rng.hypergeometric, lambda good, bad, n: stats.hypergeom(good + bad, good, n), *some)
    yield case(rng.integers, lambda high: stats.randint(0, high), COUNT)
    yield case(rng.laplace, lambda loc, scale: stats.laplace(loc, scale), ANY, WIDE)
    yield case(rng.logistic, lambda loc, scale: stats.logistic(loc, scale), ANY, WIDE)
    yield case(rng.lognormal, lambda mean, sigma: stats.lognorm(sigma, 0, np.exp(mean)), ANY, WIDE)
    yield case(rng.logseries, lambda p: stats.logser(p), UNIT)
    yield case(rng.negative_binomial, lambda n, p: stats.nbinom(n, p), WIDE, UNIT)
    yield case(rng.noncentral_chisquare, lambda df, nonc: stats.ncx2(df, nonc), WIDE, WIDE)
    yield case(rng.noncentral_f, lambda dfnum, dfden, nonc: stats.ncf(dfnum, dfden, nonc), WIDE, WIDE, WIDE)
    yield case(rng.normal, lambda loc, scale: stats.norm(loc, scale), ANY, WIDE)
    yield case(rng.pareto, lambda a: stats.lomax(a), WIDE)
    yield case(rng.poisson, lambda lam: stats.poisson(lam), RATE)
    yield case(rng.power, lambda a: stats.powerlaw(a), WIDE)
    yield case(rng.rayleigh, lambda scale: stats.rayleigh(0, scale), WIDE)
    yield case(rng.standard_gamma, lambda shape: stats.gamma(shape), WIDE)
    yield case(rng.standard_t, lambda df: stats.t(df), WIDE)
    triangle = lambda left, mode, right: stats.triang((mode - left) / (right - left), left, right - left)  # noqa: E731
    yield case(rng.triangular, triangle, [0, -1, -1e3], UNIT, [1, 2, 1e3])
    yield case(rng.uniform, lambda low, high: stats.uniform(low, high - low), ANY, [101, 1e6])
    yield case(rng.vonmises, lambda mu, kappa: stats.vonmises(kappa, mu), ANY, WIDE)
    yield case(rng.wald, lambda mean, scale: stats.invgauss(mean / scale, 0, scale), WIDE, WIDE)
    yield case(rng.weibull, lambda a: stats.weibull_min(a), WIDE)
    yield case(rng.zipf, lambda a: stats.zipf(a), stats.loguniform(1e-2, 1e2, loc=1))


def python_cases():
    random.seed(0)

    def each(draw, law, *ranges):
        return case(np.vectorize(draw, otypes=[float]), law, *ranges)

    yield each(random.betavariate, lambda alpha, beta: stats.beta(alpha, beta), WIDE, [1e-3, 1, 1e3])
    yield each(random.expovariate, lambda lambd: stats.expon(0, 1 / lambd), WIDE)
    yield each(random.gammavariate, lambda alpha, beta: stats.gamma(alpha, 0, beta), WIDE, WIDE)
    yield each(random.gauss, lambda mu, sigma: stats.norm(mu, sigma), ANY, WIDE)
    no_overflow = stats.loguniform(0.03, 30)
    yield each(random.lognormvariate, lambda mu, sigma: stats.lognorm(sigma, 0, np.exp(mu)), ANY, no_overflow)
    yield each(random.normalvariate, lambda mu, sigma: stats.norm(mu, sigma), ANY, WIDE)
    yield each(random.paretovariate, lambda alpha: stats.pareto(alpha), no_overflow)
    yield each(random.randrange, lambda stop: stats.randint(0, stop), COUNT)
    yield each(
        random.triangular, lambda low, high, mode: stats.triang(mode / high, 0, high), [0], [1, 1e3], UNIT
    )
    yield each(random.uniform, lambda a, b: stats.uniform(a, b - a), ANY, [101, 1e6])
    yield each(random.vonmisesvariate, lambda mu, kappa: stats.vonmises(kappa, mu), ANY, WIDE)
    yield each(
        random.weibullvariate, lambda alpha, beta: stats.weibull_min(beta, 0, alpha), WIDE, no_overflow
    )


def torch_cases():
    """Each distribution is its own reference, in float32."""
    import torch

    torch.manual_seed(0)
    torch.set_num_threads(1)
    names = """Bernoulli Beta Binomial Cauchy Chi2 ContinuousBernoulli Exponential FisherSnedecor Gamma
        GeneralizedPareto Geometric Gumbel HalfCauchy HalfNormal InverseGamma Kumaraswamy Laplace LogNormal
        NegativeBinomial Normal Pareto Poisson RelaxedBernoulli StudentT Uniform VonMises Weibull"""
    ranges = {
        "loc": stats.uniform(-10, 20),
        "low": ANY,
        "high": [101, 1e6],
        "probs": stats.uniform(1e-3, 0.998),
    }
    ranges["concentration0"] = [1e-3, 1, 1e3]
    for name in names.split():
        family = getattr(torch.distributions, name)
        arguments = [
            each
            for each in inspect.signature(family).parameters
            if each not in ("logits", "lims", "validate_args")
        ]
        parameters = {each: COUNT if each == "total_count" else ranges.get(each, WIDE) for each in arguments}

        def law(family=family, **given):
            return family(**{key: torch.tensor(values, dtype=torch.float32) for key, values in given.items()})

        yield name, lambda size, law=law, **given: law(**given).sample(), law, parameters
    randint = np.vectorize(lambda high: torch.randint(high, ()).item())
    yield "randint", *case(randint, lambda high: stats.randint(0, high), [6, 10**9, 3 * 2**61])[1:]


def audit(library):
    passed = failed = 0
    for name, sampler, law, parameters in globals()[f"{library}_cases"]():
        try:
            us.assert_distribution(sampler, law, parameters=parameters, samples=SAMPLES)
            passed += 1
        except AssertionError as failure:
            failed += 1
            print(f"{library} {name}: {failure.result.findings[0]}", flush=True)
        except (ValueError, OverflowError, RuntimeError) as error:
            failed += 1
            print(f"{library} {name} could not be tested: {error}", flush=True)
    print(f"{library}: {passed} passed, {failed} did not.\n")
    return failed


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    failures = [audit(library) for library in sys.argv[1:] or ["scipy", "numpy", "python", "torch"]]
    sys.exit(any(failures))
