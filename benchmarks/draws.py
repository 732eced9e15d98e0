"""How often is `test draws=` within its stated error, on 4,000 dependent draws of posteriors that are known?

python -m benchmarks.draws [SEEDS]
"""

import sys

import numpy as np
from scipy import optimize, special, stats

from bayesdsl import BayesError, evaluate

GRID = np.linspace(0, 1, 200_001)[1:-1]
# The prior as written and as a density, the null value, the range, and a log likelihood with a shift.
CASES = {
    "normal": ("normal(0, 1)", stats.norm(), 0, (-3, 3), lambda x, c: -50 * (x - c) ** 2),
    "normal, a wide prior": ("normal(0, 15)", stats.norm(0, 15), 0, (-3, 3), lambda x, c: -50 * (x - c) ** 2),
    "t, 15 df": ("cauchy(0, 1)", stats.cauchy(), 0, (-5, 5), lambda x, c: stats.t.logpdf(x, 15, c, 0.15)),
    "proportion": (
        "beta(1, 1)",
        stats.uniform(),
        0.5,
        (0, 1),
        lambda x, c: special.xlogy(30 + 30 * c, x) + special.xlog1py(30 - 30 * c, -x),
    ),
    "rare events": (
        "beta(0.5, 0.5)",
        stats.beta(0.5, 0.5),
        0.02,
        (0, 1),
        lambda x, c: special.xlogy(4 + 30 * c, x) + special.xlog1py(196 - 30 * c, -x),
    ),
    "rate": ("gamma(1, 0.2)", stats.expon(scale=5), 1, (0, 12), lambda x, c: (10 + 40 * c) * np.log(x) - 10 * x),
    "inside a half-normal": ("half_normal(1)", stats.halfnorm(), 0.1, (0, 3), lambda x, c: -50 * (x - 0.1 - c) ** 2),
    "at the prior's edge": ("half_normal(1)", stats.halfnorm(), 0, (0, 3), lambda x, c: -50 * (x - c) ** 2),
}


def posterior(case, log_bf):
    """The grid and the running mass of the posterior whose Bayes factor is nearest to that, and the true one."""
    _, prior, null, (low, high), likelihood = CASES[case]
    x = low + (high - low) * GRID

    def joint(shift):
        return np.exp(likelihood(x, shift) - likelihood(null, shift)) * prior.pdf(x) * (x[1] - x[0])

    def gap(shift):
        return np.log(joint(shift).sum()) - log_bf

    shift = 0 if gap(0) > 0 else optimize.brentq(gap, 0, 0.9)
    return x, np.cumsum(joint(shift)) / joint(shift).sum(), gap(shift) + log_bf


def chain(x, running, seed):
    """With the dependence of a usual run of Stan: about 2,000 effective draws."""
    noise = np.random.default_rng(seed).normal(size=4001)
    return np.interp(special.ndtr((noise[1:] + 0.7 * noise[:-1]) / np.sqrt(1.49)), running, x)


def main():
    seeds, failed = int(sys.argv[1]) if sys.argv[1:] else 40, False
    print("| posterior | BF10 | answered | covered | stated error | median true error |\n|---|--:|--:|--:|--:|--:|")
    for case, (written, _, null, _, _) in CASES.items():
        for log_bf in np.log([0.01, 3, 20, 100]):
            (x, running, truth), found = posterior(case, log_bf), []
            for seed in range(seeds):
                try:
                    result = evaluate(f"test draws=d prior={written} vs theta={null}", d=chain(x, running, seed))
                    found.append((abs(result.log_bf10 - truth), result.log_error))
                except BayesError:
                    continue
            errors, stated = np.reshape(found, (-1, 2)).T
            failed |= (covered := (errors <= stated).sum()) < 0.85 * len(found)
            cells = f"{len(found)}/{seeds} | {covered} | {np.median(stated):.2f} | {np.median(errors):.2f}"
            print(f"| {case} | {np.exp(truth):.2g} | {cells} |", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
