"""Every public call and command, on a small and a large input, beside what a user would run in its place.

    python benchmarks/everyday.py [WORD ...]

Words pick the rows whose names hold them. Times are CPU time, the least of a few runs, each on new data, so
that no plan is remembered. The baselines are approximations, and print only a p-value or a number. A
command runs once, and its baseline is a whole script, imports included. `identity_rate`, `minimax_rate` and
`idealized_tree` have no counterpart to race. Needs Linux or macOS.
"""

import compileall
import math
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_table
from scipy import optimize, special, stats

import urnstat as us

rng = np.random.default_rng(0)


def weights(n):
    """Zipf and Mandelbrot's law, as of words or products."""
    raw = (np.arange(n) + rng.uniform(2, 3)) ** -1.1
    return raw / raw.sum()


def tilted(p, m):
    """A fault that m samples show clearly, so that there are findings to print."""
    raw = p * np.exp(rng.normal(size=len(p)) * min(0.5, 3 * (len(p) / m**2) ** 0.25 + 8 / m**0.5))
    return raw / raw.sum()


def draws(p, m):
    return rng.permutation(np.repeat(np.arange(len(p)), rng.multinomial(m, p)))


def names(n, m, p=None):
    return pd.Series(np.array([f"item {i}" for i in range(n)])[draws(weights(n) if p is None else p, m)])


def orders(m, markup=1.0):
    return pd.DataFrame(
        {
            "city": names(40, m, np.full(40, 1 / 40)),
            "plan": names(3, m, [0.7, 0.2, 0.1]),
            "items": rng.geometric(0.4, m),
            "price": (markup * rng.lognormal(3, 0.8, m)).round(2),
            "seconds": rng.gamma(2, 30, m),
        }
    )


def crosstab_test(a, b):
    return stats.chi2_contingency(pd.concat([a.value_counts(), b.value_counts()], axis=1).fillna(0)).pvalue


def chi_squared(x, p):
    return stats.chisquare(np.bincount(x, minlength=len(p)), len(x) * p).pvalue


def chi_squared_size(n, epsilon, delta):
    """The usual power calculation, with Cohen's w = 2 epsilon."""
    threshold = stats.chi2.isf(delta, n - 1)
    shift = optimize.brentq(lambda shift: stats.ncx2.cdf(threshold, n - 1, shift) - delta, 1e-9, 1e6)
    return math.ceil(shift / (2 * epsilon) ** 2)


# Each job makes its data, and returns urnstat's call and the baseline's.


def uniformity(n, m):
    flat = np.full(n, 1 / n)
    x = draws(tilted(flat, m), m)
    return lambda: us.uniformity_test(x, n), lambda: chi_squared(x, flat)


def identity(n, m, **options):
    p = weights(n)
    x = draws(tilted(p, m), m)
    return lambda: us.identity_test(x, p, **options), lambda: chi_squared(x, p)


def anytime(n, m):
    return identity(n, m, anytime=True)


def pearson(n, m):
    return identity(n, m, statistic="pearson")


def serial(n, m):
    """The baseline adds the correlation at lag 1."""
    p = weights(n)
    x = draws(p, m)
    return (
        lambda: us.identity_test(x, p, serial=True),
        lambda: (chi_squared(x, p), stats.pearsonr(x[1:], x[:-1]).pvalue),
    )


def ratios(n, m):
    """The baseline is Clopper and Pearson's intervals, with Bonferroni's correction."""
    p = weights(n)
    result = us.identity_test(x := draws(p, m), p)

    def intervals():
        k = np.bincount(x, minlength=n)
        return stats.beta.ppf(0.025 / n, k, m - k + 1) / p, stats.beta.isf(0.025 / n, k + 1, m - k) / p

    return lambda: len(result.ratios()), intervals


def real_numbers(m):
    x, law = rng.gamma(3 + 10 / m**0.5, size=m), stats.gamma(3)
    return lambda: us.identity_test(x, law), lambda: stats.kstest(x, law.cdf).pvalue


def two_labels(n, m):
    p = weights(n)
    a, b = names(n, m, p), names(n, m, tilted(p, m))
    return lambda: us.two_sample_test(a, b), lambda: crosstab_test(a, b)


def two_measurements(m):
    a, b = rng.lognormal(size=m), rng.lognormal(8 / m**0.5, size=m)
    return lambda: us.two_sample_test(a, b), lambda: stats.ks_2samp(a, b).pvalue


def independence(groups, n, m):
    p = weights(n)
    x = pd.Series(np.arange(groups).repeat(m // groups))
    y = pd.concat([names(n, m // groups, tilted(p, m // groups)), names(n, m - m // groups, p)])
    y = y.reset_index(drop=True)
    return lambda: us.independence_test(x, y), lambda: stats.chi2_contingency(pd.crosstab(x, y)).pvalue


def family(m):
    x = rng.poisson(rng.gamma(m**0.5, 7 / m**0.5, m))

    def fitted():
        p = stats.poisson.pmf(np.arange(x.max() + 1), x.mean())
        return stats.chisquare(np.bincount(x), m * p / p.sum(), ddof=1).pvalue

    return lambda: us.family_test(x, "poisson"), fitted


def normality(m):
    x = rng.gamma(m / 10, size=m)
    return lambda: us.family_test(x, "normal"), lambda: stats.shapiro(x).pvalue


def paired(m):
    before = rng.integers(1, 6, m)
    after = np.clip(before + rng.choice([-1, 0, 1], m, p=[0.2, 0.6 - 3 / m**0.5, 0.2 + 3 / m**0.5]), 1, 5)
    return lambda: us.two_sample_test(
        before, after, paired=True
    ), lambda: stats.wilcoxon(before, after).pvalue


def effect(m):
    """The baseline is Fisher's test, and the exact interval for the odds ratio."""
    table = [rng.multinomial(m, [rate, 1 - rate]) for rate in (0.1, 0.1 + 2 / m**0.5)]
    a, b = ({"bought": bought, "left": left} for bought, left in table)
    return (
        lambda: us.two_sample_test(a, b).effect("bought"),
        lambda: (stats.fisher_exact(table), stats.contingency.odds_ratio(table).confidence_interval()),
    )


def forecasts(m):
    """The baseline is Spiegelhalter's test."""
    p = rng.beta(2, 5, m)
    x = (rng.random(m) < p * (1 + 8 / m**0.5)).astype(int)
    return (
        lambda: us.per_draw_test(x, p),
        lambda: stats.norm.sf((x - p) @ (1 - 2 * p) / np.sqrt((1 - 2 * p) ** 2 @ (p * (1 - p)))),
    )


def vectors(d, m):
    x, law = rng.normal(3 / m**0.5, size=(m, d)), stats.multivariate_normal(np.zeros(d))
    return lambda: us.identity_test(x, law), lambda: [stats.kstest(own, "norm").pvalue for own in x.T]


def subsets(m):
    x = rng.random((m, 49)).argsort(axis=1)[:, :6]
    law = us.Distribution.subsets(range(49), 6)
    return lambda: us.identity_test(x, law), lambda: chi_squared(x.ravel(), np.full(49, 1 / 49))


def density(m):
    x = rng.gamma(4, 30, m)
    return (
        lambda: us.estimate(x, float, shape="unimodal"),
        lambda: stats.gaussian_kde(x)(np.linspace(0, x.max(), 100)).max(),
    )


def saved_baseline(m):
    a, b = orders(m), orders(m, 1 + 8 / m**0.5)
    return lambda: us.compare_tables(us.Baseline(a), b), lambda: by_column(a, b)


def by_column(a, b):
    floats = a.select_dtypes(float)
    return [stats.ks_2samp(a[c], b[c]).pvalue if c in floats else crosstab_test(a[c], b[c]) for c in a]


def tables(m):
    a, b = orders(m), orders(m, 1 + 8 / m**0.5)
    return lambda: us.compare_tables(a, b), lambda: by_column(a, b)


def per_draw(n, m):
    logits = 2 * rng.normal(size=(m, n))
    x = (logits / 0.85 + rng.gumbel(size=(m, n))).argmax(axis=1)

    def places():
        p = special.softmax(logits, axis=1)
        own = p[np.arange(m), x]
        return stats.kstest((p * (p > own[:, None])).sum(axis=1) + own * rng.random(m), "uniform").pvalue

    return lambda: us.per_draw_test(x, logits=logits), places


def assertion(mean, epsilon):
    law = stats.poisson(mean := mean * rng.uniform(1, 1.1))
    size = us.plan(law, epsilon=epsilon * 1.01, delta=1e-9).samples

    def once():
        x = rng.poisson(mean, size)
        p = law.pmf(np.arange(x.max() + 1))
        return chi_squared(x, p / p.sum())

    return lambda: us.assert_distribution(lambda size: rng.poisson(mean, size), law, epsilon=epsilon), once


def two_samplers(epsilon):
    epsilon *= rng.uniform(1, 1.1)
    old, new = rng.standard_exponential, lambda size: -np.log(rng.random(size))
    size = round(50 / epsilon**2)  # about what Kolmogorov and Smirnov's test needs for errors of 1e-9
    return (
        lambda: us.assert_same_distribution(old, new, epsilon=epsilon),
        lambda: stats.ks_2samp(old(size), new(size)).pvalue,
    )


def plan(n):
    p = weights(n)
    return lambda: us.plan(p, epsilon=0.07, delta=1e-4), lambda: chi_squared_size(n, 0.07, 1e-4)


def worst_case(n, m):
    """The baseline simulates 1,000 samples under the null, and as many under one alternative."""
    epsilon = rng.uniform(0.1, 0.11)
    laws = np.full(n, 1 / n), np.repeat([1 + 2 * epsilon, 1 - 2 * epsilon], n // 2) / n

    def simulated():
        null, other = (np.abs(rng.multinomial(m, p, 1000) - m / n).sum(axis=1) for p in laws)
        return np.mean(other <= np.quantile(null, 0.95))

    return lambda: us.worst_case(n, m, epsilon=epsilon, alpha=0.05), simulated


def estimate(m):
    x = rng.gamma(4, 30, m).astype(int)
    return (
        lambda: us.estimate(x, range(10_000), shape="unimodal"),
        lambda: stats.gaussian_kde(x)(np.linspace(0, x.max(), 100)).max(),
    )


def shape(n, m):
    """The baseline tests the counts against their isotonic fit."""
    x = draws(weights(n), m)

    def isotonic():
        counts = np.bincount(x)
        return stats.chisquare(counts, optimize.isotonic_regression(counts, increasing=False).x).pvalue

    return lambda: us.shape_test(x, n, shape="decreasing"), isotonic


def count(n, m):
    x = names(n, m).tolist()
    return lambda: us.count(x), lambda: Counter(x)


def total_variation(n):
    p, q = weights(n), weights(n)
    return lambda: us.total_variation(p, q), lambda: np.abs(p / p.sum() - q / q.sum()).sum() / 2


def sampling(n, m):
    p = weights(n)
    return lambda: len(us.Distribution(p).rvs(m)), lambda: rng.choice(n, m, p=p)


CALLS = {
    "uniformity_test": (uniformity, (12, 500), (30_000, 10**6)),
    "identity_test": (identity, (9, 700), (20_000, 10**6)),
    "identity_test, anytime": (anytime, (3, 5000), (20_000, 10**6)),
    "identity_test, Pearson": (pearson, (9, 700), (2000, 100_000)),
    "identity_test, serial": (serial, (9, 700), (2000, 10**6)),
    "Result.ratios": (ratios, (9, 700), (20_000, 10**6)),
    "identity_test, real numbers": (real_numbers, (300,), (500_000,)),
    "two_sample_test, labels": (two_labels, (15, 800), (20_000, 300_000)),
    "two_sample_test, real numbers": (two_measurements, (300,), (300_000,)),
    "independence_test": (independence, (4, 5, 600), (50, 300, 500_000)),
    "family_test": (family, (200,), (10**6,)),
    "family_test, normal": (normality, (200,), (10**6,)),
    "two_sample_test, paired": (paired, (300,), (300_000,)),
    "Result.effect": (effect, (500,), (20_000,)),
    "per_draw_test, forecasts": (forecasts, (1000,), (500_000,)),
    "identity_test, vectors": (vectors, (3, 500), (10, 50_000)),
    "identity_test, subsets": (subsets, (500,), (100_000,)),
    "estimate, real numbers": (density, (500,), (200_000,)),
    "Baseline, and a comparison": (saved_baseline, (500,), (200_000,)),
    "compare_tables": (tables, (500,), (200_000,)),
    "per_draw_test": (per_draw, (10, 2000), (5000, 1000)),
    "assert_distribution": (assertion, (5, 0.05), (300, 0.01)),
    "assert_same_distribution": (two_samplers, (0.1,), (0.01,)),
    "plan": (plan, (9,), (20_000,)),
    "worst_case": (worst_case, (20, 400), (3000, 8000)),
    "estimate": (estimate, (500,), (200_000,)),
    "shape_test": (shape, (20, 500), (20_000, 10**6)),
    "count": (count, (15, 800), (20_000, 500_000)),
    "total_variation": (total_variation, (9,), (10**6,)),
    "Distribution.rvs": (sampling, (9, 700), (20_000, 10**6)),
}


def time_call(job, size, runs):
    """Milliseconds to the answer, to the printed result, and for the baseline."""
    times = []
    for _ in range(runs):
        ours, baseline = job(*size)
        start = time.process_time()
        result = ours()
        answered = time.process_time()
        str(result)
        printed = time.process_time()
        baseline()
        times.append((answered - start, printed - start, time.process_time() - printed))
    return 1000 * np.min(times, axis=0)


def calls(words):
    for name, (job, small, large) in CALLS.items():
        for label, size, runs in (f"{name}, small", small, 4), (f"{name}, large", large, 2):
            if is_picked(label, words):
                answer, printed, baseline = time_call(job, size, runs)
                yield label, *map(rounded, (answer, printed, baseline, answer / baseline, printed / baseline))


READ = "import pandas as pd; from scipy import stats; a = pd.read_csv('a.csv'{}); "
COMMANDS = {
    "test a.csv --column city --uniform 40": READ.format(", usecols=['city']")
    + "print(stats.chisquare(a.city.value_counts()))",
    "test a.csv --column seconds --against gamma(2,0,30)": READ.format(", usecols=['seconds']")
    + "print(stats.kstest(a.seconds, stats.gamma(2, 0, 30).cdf))",
    "compare a.csv b.csv": READ.format("")
    + "b = pd.read_csv('b.csv'); print([stats.ks_2samp(a[c], b[c]) if a[c].dtype == float else "
    "stats.chi2_contingency(pd.concat([a[c].value_counts(), b[c].value_counts()], axis=1).fillna(0))[1] "
    "for c in a])",
    "independence a.csv --column city --column plan": READ.format(", usecols=['city', 'plan']")
    + "print(stats.chi2_contingency(pd.crosstab(a.city, a.plan))[1])",
    "estimate a.csv --column items --support 1..1000 --shape decreasing": READ.format(", usecols=['items']")
    + "print(stats.gaussian_kde(a['items'])(range(30)))",
    "test a.csv --column seconds --family lognormal": READ.format(", usecols=['seconds']")
    + "import numpy; print(stats.shapiro(numpy.log(a.seconds)))",
    "experiment a.csv --arm plan --control 'item 0' --column items": READ.format(
        ", usecols=['plan', 'items']"
    )
    + "print(stats.kruskal(*(own for _, own in a.groupby('plan')['items'])))",
    "baseline a.csv --output a.json": "import pandas as pd; "
    "print(pd.read_csv('a.csv').describe(include='all').to_json())",
    "count a.csv --column city": "import pandas as pd; "
    "print(pd.read_csv('a.csv', usecols=['city']).city.value_counts())",
}
PLANS = {
    "plan --uniform {n} --epsilon 0.07 --delta 1e-4": "from scipy import optimize, stats; "
    "t = stats.chi2.isf(1e-4, {n} - 1); "
    "print(optimize.brentq(lambda s: stats.ncx2.cdf(t, {n} - 1, s) - 1e-4, 1e-9, 1e6) / 0.14**2)",
    "worst-case --uniform {n} --samples {m} --epsilon 0.1": "import numpy as np; "
    "draw = np.random.default_rng().multinomial; "
    "a, b = (abs(draw({m}, np.repeat([1 + e, 1 - e], {n} // 2) / {n}, 1000) - {m} / {n}).sum(1) "
    "for e in (0, 0.2)); print(np.mean(b <= np.quantile(a, 0.95)))",
}


def time_process(arguments, folder):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    if not done.stdout:
        raise SystemExit(f"{arguments} failed: {done.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def commands(words):
    compileall.compile_dir(Path(us.__file__).parent, quiet=1)  # as installing does
    for size, rows, n, m in ("small", 500, 20, 400), ("large", 300_000, 3000, 8000):
        jobs = {f"urnstat {line}, {size}": (line, script) for line, script in (COMMANDS | PLANS).items()}
        jobs = {label: job for label, job in jobs.items() if is_picked(label, words)}
        if not jobs:
            continue
        with tempfile.TemporaryDirectory() as folder:
            orders(rows).to_csv(Path(folder, "a.csv"), index=False)
            orders(rows, 1 + 8 / rows**0.5).to_csv(Path(folder, "b.csv"), index=False)
            for label, (line, script) in jobs.items():
                ours = time_process(["-m", "urnstat", *shlex.split(line.format(n=n, m=m))], folder)
                baseline = time_process(["-c", script.format(n=n, m=m)], folder)
                yield label.format(n=n, m=m), *map(rounded, (ours, baseline, ours / baseline))


def is_picked(label, words):
    return not words or any(word in label for word in words)


def rounded(number):
    return f"{number:,.0f}" if number >= 10 else f"{number:.2g}"


if __name__ == "__main__":
    header = ["Call", "Answer, ms", "Printed, ms", "Baseline, ms", "Ratio", "Ratio, printed"]
    print_table(header, calls(sys.argv[1:]))
    print_table(["Command", "ms", "Baseline, ms", "Ratio"], commands(sys.argv[1:]))
