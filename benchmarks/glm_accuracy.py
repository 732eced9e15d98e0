"""Generalised models on hard cases, against slow references that share no code with the product.

python -m benchmarks.glm_accuracy [SEEDS] exits with 1 if any error passes 0.01. The references are dense grids or, for
crossed effects, plain averages over the prior.
"""

import sys
import time
from contextlib import suppress
from functools import partial

import numpy as np
from scipy import special, stats

from bayesdsl import BayesError, evaluate


def axis(centre, width, reach, count):
    """Points that are dense near the centre and reach far out, with their log weights."""
    t = np.linspace(-reach, reach, count)
    return centre + width * np.sinh(t), np.log(width * np.cosh(t) * (t[1] - t[0]))


def on_grid(function, *axes):
    """The log integral, one slice of the first axis at a time."""
    points = np.meshgrid(*(x for x, _ in axes[1:]), indexing="ij", sparse=True)
    weights = sum(np.meshgrid(*(w for _, w in axes[1:]), indexing="ij", sparse=True))
    return special.logsumexp(
        [special.logsumexp(function(x, *points) + weights) + w for x, w in zip(*axes[0], strict=True)]
    )


def binomial(k, n, eta):
    return k * eta - n * np.logaddexp(0, eta)


def poisson(k, n, eta):
    return k * eta - n * np.exp(np.minimum(eta, 200))


intercept, slope, level = stats.norm(0, 10).logpdf, stats.cauchy(0, 2**0.5 / 4).logpdf, stats.cauchy(0, 0.5).logpdf


def z_score(x):
    return (x - x.mean()) / x.std(ddof=1)


def separation(direction=""):
    x = np.array([-2.1, -1.6, -1.2, -0.9, -0.5, -0.1, 0.2, 0.4, 0.9, 1.3, 1.8, 2.6])
    y, w = (x > 0.3) * 1, np.cos(3 * np.arange(12.0))

    def reference():
        def joint(a, b, c):
            fit = sum(
                binomial(k, 1, a + b * first + c * second)
                for k, first, second in zip(y, z_score(x), z_score(w), strict=True)
            )
            return fit + intercept(a) + slope(b) + slope(c)

        a, (t, step) = axis(0, 3, 3.4, 161), np.linspace(-14, 9, 141, retstep=True)
        b = (-np.exp(t), t + np.log(2 * step)) if direction else axis(0, 0.3, 13, 241)
        null = on_grid(lambda a, c: joint(a, 0, c) - slope(0), a, axis(0, 0.3, 9, 201))
        return on_grid(joint, a, b, axis(0, 0.3, 13, 401)) - null

    return f"test y ~ x + w {'x<0' if direction else 'keep=w'}", {"y": y, "x": x, "w": w}, reference


def three_groups(k, n, family):
    def reference():
        contrasts, fit = (
            np.array([[1, 1], [-1, 1], [0, -2]]) / np.sqrt([2, 6]),
            binomial if family == "binomial" else poisson,
        )
        inverse = np.linalg.inv(np.column_stack([np.ones(3), contrasts]))

        def joint(*cells):
            a, b, c = (sum(weight * cell for weight, cell in zip(row, cells, strict=True)) for row in inverse)
            return (
                sum(map(fit, k, n, cells))
                + intercept(a)
                + np.log(0.5 / (2 * np.pi))
                - 1.5 * np.log(0.25 + b * b + c * c)
            )

        cells = [axis(np.log((own + 0.5) / size), 3 / (1 + own) ** 0.5, 4, 301) for own, size in zip(k, n, strict=True)]
        null = on_grid(lambda a: fit(sum(k), sum(n), a) + intercept(a), axis(np.log(sum(k) / sum(n)), 0.1, 7, 801))
        return on_grid(joint, *cells) + np.log(abs(np.linalg.det(inverse))) - null

    size = "trials=n" if family == "binomial" else "exposure=n overdispersion=FALSE"
    return f"test k ~ g {size}", {"k": k, "n": n, "g": list("abc")}, reference


def clusters(k, n, family="binomial"):
    """One row a cluster, the first half in one arm."""
    sign, fit = np.repeat([1, -1], len(k) // 2), binomial if family == "binomial" else poisson

    def reference():
        eta, (t, step) = axis(0, 2, 13, 2601)[0], np.linspace(-13, 11, 81, retstep=True)
        (z, z_weights), totals = axis(0, 1.5, 2.6, 1201), []
        for sd in np.exp(t):  # each arm's likelihood as a function of its mean, and then the grid over two effects
            arms = {1: 0, -1: 0}
            for (own, arm), count in zip(
                *np.unique(np.column_stack([k, sign]), axis=0, return_counts=True), strict=True
            ):
                if sd < 1:
                    logs = (
                        fit(own, n, eta[:, None] + sd * z[::6]) + stats.norm.logpdf(z[::6]) + z_weights[::6] + np.log(6)
                    )
                else:
                    u, weights = axis(0, 2, 13, 1301)
                    logs = fit(own, n, u) + weights + stats.norm.logpdf(u, eta[:, None], sd)
                arms[arm] = arms[arm] + count * special.logsumexp(logs, axis=1)
            (a, a_weights), (b, b_weights) = axis(0, 2, 3.8, 401), axis(0, 0.3, 14, 561)
            both = sum(np.interp(a[:, None] + arm * b / 2**0.5, eta, np.fmax(arms[arm], -1e9)) for arm in arms)
            both += (intercept(a) + a_weights)[:, None]
            prior = stats.halfcauchy.logpdf(sd) + np.log(sd * step)
            totals.append(
                [special.logsumexp(both + level(b) + b_weights) + prior, special.logsumexp(both[:, 280]) + prior]
            )
        return np.subtract(*special.logsumexp(totals, axis=0))

    size = "trials=n" if family == "binomial" else "exposure=n"
    data = {"k": k, "n": np.full(len(k), n), "g": np.where(sign > 0, "a", "b"), "id": np.arange(len(k))}
    return f"test k ~ g + (1 | id) {size} overdispersion=FALSE", data, reference


def negative_binomial():
    y, sign = np.array([0, 0, 1, 14, 2, 0, 31, 3, 0, 1, 0, 0, 2, 0, 5, 0]), np.repeat([1, -1], 8) / 2**0.5

    def reference():
        def joint(log_phi, a, b):
            size = np.exp(-2 * log_phi)
            fit = sum(
                stats.nbinom.logpmf(k, size, special.expit(-2 * log_phi - a - s * b).clip(1e-300))
                for k, s in zip(y, sign, strict=True)
            )
            return fit + stats.halfnorm.logpdf(np.exp(log_phi)) + log_phi + intercept(a)

        phi, a = axis(0.4, 0.3, 2.8, 41), axis(1, 0.6, 4, 81)
        return on_grid(lambda p, a, b: joint(p, a, b) + level(b), phi, a, axis(0, 0.3, 6, 101)) - on_grid(
            partial(joint, b=0), phi, a
        )

    return "test y ~ g family=negative_binomial", {"y": y, "g": sign < 0}, reference


def ordinal():
    counts = np.array([[9, 1, 0], [2, 3, 7]])

    def reference():
        def joint(low, log_gap, b):
            high, fit = low + np.exp(log_gap), 0
            for row, eta in zip(counts, (b / 2**0.5, -b / 2**0.5), strict=True):
                below, above = special.expit(low - eta), special.expit(eta - high)
                fit = fit + sum(
                    special.xlogy(k, p)
                    for k, p in zip(row, (below, np.maximum(1 - below - above, 0), above), strict=True)
                )
            return fit + intercept(low) + intercept(high) + log_gap

        low, gap = axis(0, 0.7, 4, 81), axis(0, 0.5, 2.8, 61)
        return on_grid(lambda x, g, b: joint(x, g, b) + level(b), low, gap, axis(0, 0.3, 6, 121)) - on_grid(
            partial(joint, b=0), low, gap
        )

    return (
        "test y ~ g weights=w family=ordinal",
        {"y": [1, 2, 3] * 2, "g": list("aaabbb"), "w": counts.ravel()},
        reference,
    )


def crossed():
    person, item = np.indices((4, 4)).reshape(2, -1)
    y, sign = np.array([1, 0, 1, 1, 0, 1, 0, 0, 1, 0, 1, 0, 0, 1, 0, 1]), np.where((person + item) % 2, -1, 1) / 2**0.5

    def reference():
        random, totals, count = np.random.default_rng(1), np.zeros(2), 200_000
        for _ in range(150):
            a, b = 1.5 * random.standard_t(4, (count, 1)), 0.5 * random.standard_cauchy((count, 1))
            u, v, w = np.abs(random.standard_cauchy((3, count, 1))) * random.normal(size=(3, count, 4))
            eta, weight = (
                a + u[:, person] + v[:, person] * sign + w[:, item],
                (intercept(a) - stats.t(4, 0, 1.5).logpdf(a))[:, 0],
            )
            totals += [np.exp(binomial(y, 1, each).sum(axis=1) + weight).sum() for each in (eta + b * sign, eta)]
        return np.log(totals[0] / totals[1])

    return "test y ~ g + (g | id) + (1 | item)", {"y": y, "g": sign < 0, "id": person, "item": item}, reference


CASES = {
    "separation, beside another slope": separation(),
    "separation, against the direction": separation("<"),
    "rare events, with none in a group": three_groups([0, 3, 11], [1e6, 2e6, 1.5e6], "binomial"),
    "Poisson counts, with none in two groups": three_groups([0, 0, 9], [10.0, 3, 8], "poisson"),
    "groups that are all zero": clusters([0] * 9 + [1, 0, 4] + [0, 0, 0, 7, 2, 0, 10, 0, 3, 0, 9, 1], 10),
    "one binary row a subject": clusters([1] * 22 + [0] * 8 + [1] * 12 + [0] * 18, 1),
    "one count a subject": clusters([0, 1, 0, 2, 9, 0, 3, 1, 0, 0, 4, 22, 1, 7, 3, 0, 12, 5, 2, 6], 1, "poisson"),
    "an SD near zero": clusters([20, 21, 19, 20, 22, 20, 18, 20, 25, 24, 26, 25, 24, 25, 26, 25], 50),
    "four clusters": clusters([3, 9, 14, 19], 20),
    "negative binomial": negative_binomial(),
    "ordinal, with an empty cell": ordinal(),
    "crossed, with a slope, in 16 trials": crossed(),
}


def main(seeds):
    print("| case | covered | refused | stated error | worst true error | seconds |\n|---|--:|--:|--:|--:|--:|")
    worst = 0
    for name, (statement, data, reference) in CASES.items():
        start = time.perf_counter()
        results = []
        for seed in range(1, seeds + 1):
            with suppress(BayesError):
                results.append(evaluate(f"{statement} seed={seed}", **data))
        seconds, stated = (time.perf_counter() - start) / seeds, np.array([result.log_error for result in results])
        errors = np.abs(np.array([result.log_bf10 for result in results]) - reference())
        print(
            f"| {name} | {(errors <= stated).sum()}/{len(results)} | {seeds - len(results)} | "
            f"{stated.mean():.4f} | {errors.max():.4f} | "
            f"{seconds:.2f} |",
            flush=True,
        )
        worst = max(worst, errors.max())
    return int(worst > 0.01)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 20))
