"""Densities of real numbers: risk beside a Gaussian kernel, and the test of one peak beside the dip test.

Usage: python benchmarks/real_densities.py [risk] [fresh] [power] [level]

`power` needs the package diptest. The grid was set on DEVELOPMENT. FRESH was written after the last change.
"""

import sys

import numpy as np
from common import print_table
from scipy import signal, stats

import urnstat as us

DEVELOPMENT = {
    "normal at 1e9": stats.norm(1e9, 0.5),
    "log-normal": stats.lognorm(0.8, scale=1e-7),
    "Cauchy": stats.cauchy(-40, 3),
    "gamma(2)": stats.gamma(2),
    "Laplace": stats.laplace(),
    "exponential": stats.expon(3),
    "beta(2, 5)": stats.beta(2, 5),
    "uniform": stats.uniform(),
    "triangle": stats.triang(0.3),
    "logistic": stats.logistic(),
}
FRESH = {
    "Student, 2 degrees": stats.t(2, 1e6, 30),
    "Gumbel": stats.gumbel_l(-5, 1e-4),
    "skewed Cauchy": stats.skewcauchy(0.5),
    "Weibull 1.4": stats.weibull_min(1.4, scale=1e12),
    "inverse gamma(3)": stats.invgamma(3),
    "skewed normal": stats.skewnorm(4),
    "trapezoid": stats.trapezoid(0.2, 0.7),
    "Pareto 1.5": stats.pareto(1.5),
    "hyperbolic secant": stats.hypsecant(),
}


def distance(law, x, density):
    """The TV distance is the mean of (1 - g / f)+ under f, and `x` are evenly spaced quantiles."""
    return np.maximum(1 - density / law.pdf(x), 0).mean()


def kernel(sample, width, x):
    """Binned at a tenth of its width."""
    low, step = x[0] - 5 * width, width / 10
    bins = min(int((x[-1] - x[0]) / step) + 100, 2**19)
    low = max(low, np.median(x) - bins * step / 2) if bins == 2**19 else low
    counts = np.histogram(sample, bins, (low, low + bins * step))[0]
    smooth = signal.oaconvolve(counts, stats.norm.pdf(np.arange(-50, 51) / 10), "same")
    return np.interp(x, low + (np.arange(bins) + 0.5) * step, smooth, 0, 0) / len(sample) / width


def risk_ratio(law, m, repeats):
    rng, x = np.random.default_rng(m), law.ppf((np.arange(1000) + 0.5) / 1000)
    samples = law.rvs((repeats, m), random_state=rng)
    own = np.mean([distance(law, x, us.estimate(row, float, shape="unimodal").pdf(x)) for row in samples])
    widths = (law.ppf(0.75) - law.ppf(0.25)) * m**-0.2 * np.geomspace(0.04, 1.6, 12)
    return own / min(np.mean([distance(law, x, kernel(row, h, x)) for row in samples]) for h in widths)


def risks(laws):
    cases = (300, 10), (10**4, 4), (10**5, 2)
    table = {name: [risk_ratio(law, *case) for case in cases] for name, law in laws.items()}
    print_table(["TV risk over the best kernel's", "300", "1e4", "1e5"], ([k, *v] for k, v in table.items()))
    ratios = np.ravel(list(table.values()))
    print(f"Geometric mean {stats.gmean(ratios):.3f}, worst {ratios.max():.3f}\n")


def samples_needed(draw, pvalue, repeats=60):
    """For a power of 0.9 at 0.05, interpolated between sizes that grow by a third."""
    rng, m, before = np.random.default_rng(0), 12, 0.0
    while True:
        rejected = [pvalue(draw(rng, m)) <= 0.05 for _ in range(8)]
        if sum(rejected) > 3:
            rejected += [pvalue(draw(rng, m)) <= 0.05 for _ in range(repeats - 8)]
        if (power := np.mean(rejected)) >= 0.9:
            return round(m * 0.75 ** ((power - 0.9) / (power - before)))
        m, before = round(m / 0.75), power


def one_peak(sample):
    return us.shape_test(sample, float, shape="unimodal").pvalue


def mixture(share, shift, spread=1.0):
    return lambda rng, m: np.where(rng.random(m) < share, rng.normal(shift, spread, m), rng.normal(size=m))


def power():
    from diptest import diptest

    cases = {
        "40% moved by 4 sd": mixture(0.4, 4),
        "50% moved by 3.2 sd": mixture(0.5, 3.2),
        "50% moved by 8 sd": mixture(0.5, 8),
        "15% moved by 5 sd": mixture(0.15, 5),
        "20% in a narrow peak": mixture(0.2, 2, 0.2),
    }
    rows = []
    for name, draw in cases.items():
        own, dip = samples_needed(draw, one_peak), samples_needed(draw, lambda x: diptest(x)[1], 300)
        rows.append([name, own, dip, own / dip])
    print_table(["Samples for a power of 0.9", "shape_test", "The dip test", "Ratio"], rows)


def level(repeats=200):
    """A spike beside a plateau is the worst case for one peak."""
    rng = np.random.default_rng(0)
    samples = rng.random((repeats, 500)) * np.where(rng.random((repeats, 500)) < 0.1, 0.01, 1)
    rows = [[name, np.mean([one_peak(row) <= 0.05 for row in rounded])] for name, rounded in {
        "Not rounded": samples,
        "Steps of 0.05": (samples * 20).round() / 20,
        "Steps of 0.001": samples.round(3),
    }.items()]  # fmt: skip
    print_table(["A spike beside a plateau", "False alarms at 0.05"], rows)


if __name__ == "__main__":
    jobs = {"risk": lambda: risks(DEVELOPMENT), "fresh": lambda: risks(FRESH), "power": power, "level": level}
    for job in sys.argv[1:] or jobs:
        jobs[job]()
