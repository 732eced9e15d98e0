"""Times bayesdsl beside R's BayesFactor, pingouin and dynesty, in one run, on random inputs.

python -m benchmarks.speed [WORD ...] runs the jobs whose names hold any of the words.
It exits with 1 if one misses its target.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pingouin
from scipy import special

from bayesdsl import evaluate
from bayesdsl_excel import udfs
from benchmarks import datasets, known_models
from benchmarks.timing import bayesdsl_command, best, in_r, process, rscript

RANDOM = np.random.default_rng(2)
ROWS = 100_000
T, N = RANDOM.normal(0, 2.5, ROWS), RANDOM.integers(5, 500, ROWS).astype(float)
R = RANDOM.uniform(-0.8, 0.8, ROWS)
R_INPUTS = "t <- rnorm(200, 0, 2.5); n <- sample(5:500, 200, TRUE)"
SCRATCH = tempfile.TemporaryDirectory()


def saved(frame):
    path = Path(SCRATCH.name) / f"{len(list(Path(SCRATCH.name).iterdir()))}.csv"
    frame.to_csv(path, index=False)
    return path.as_posix()


def a_row(script, rows=ROWS, field="log_bf10"):
    return best(lambda: getattr(evaluate(script, t=T[:rows], n=N[:rows], r=R[:rows]), field)) / rows


def in_r_a_row(call, setup=""):
    return in_r(f"for (i in 1:200) {call}", f"{R_INPUTS}; {setup}") / 200


def pingouin_a_row(function, first, rows=2000):
    return best(lambda: [function(x, int(n)) for x, n in zip(first[:rows].tolist(), N, strict=False)]) / rows


def statements(template, show=lambda result: result.bf10):
    """Each statement is different text, so nothing can be remembered from the last."""
    scripts = [
        template.format(t=round(t, 3), n=int(n), k=int(n * (r + 1) / 2)) for t, n, r in zip(T[:200], N, R, strict=False)
    ]
    return best(lambda: [show(evaluate(script)) for script in scripts]) / len(scripts)


def linear(frame, statement, r_call, runs=2):
    path = saved(frame)
    ours = best(lambda: str(evaluate(f'{statement} data="{path}"')), 5)
    return ours, in_r(f'd <- read.csv("{path}", stringsAsFactors = TRUE); {r_call}', runs=runs)


def missing_cells():
    def seconds(share):
        path = saved(datasets.repeated(240, (2, 2, 2), share))
        return best(lambda: str(evaluate(f'compare y ~ a * b * c subject=id data="{path}"')))

    return seconds(0.05), seconds(0)


def large_file():
    path = saved(datasets.two_groups(1_000_000))
    ours = bayesdsl_command("-e", f'test y ~ g data="{path}"')
    return ours, rscript(f'print(ttestBF(formula = y ~ g, data = read.csv("{path}", stringsAsFactors = TRUE)))', 2)


def larger_file():
    path = saved(datasets.two_groups(3_000_000))
    peer = f"import pandas, pingouin; pingouin.ttest(*(y for _, y in pandas.read_csv({path!r}).groupby('g').y))"
    return bayesdsl_command("-e", f'test y ~ g data="{path}"'), process(sys.executable, "-W", "ignore", "-c", peer)


def sequential():
    ours = best(lambda: evaluate("test x y ~ 1; sequential x", y=T[:10_000]).log_bf10)
    loop = "for (i in 2:10000) ttest.tstat(mean(y[1:i]) / sd(y[1:i]) * sqrt(i), i)"
    return ours, in_r(loop, "y <- rnorm(10000)", runs=1)


def sensitivity():
    ours = best(lambda: evaluate("test x t=2.3 n=25; sensitivity x scale=seq(0.05, 1.5, length=200)").log_bf10, 10)
    return ours, in_r("for (r in seq(0.05, 1.5, length = 200)) ttest.tstat(2.3, 25, rscale = r)")


def planning():
    ours = best(lambda: evaluate("design family=t groups=2 truth=0.5 threshold=6 n=144 delta>0").power)
    study = "ttest.tstat(t.test(rnorm(144, 0.5), rnorm(144), var.equal = TRUE)$statistic, 144, 144, c(0, Inf))"
    return ours, in_r(f"for (i in 1:10000) {study}", runs=1)


def any_model():
    import dynesty

    known = known_models.regression(10)
    x, y = np.array([known.data[f"x{j}"] for j in range(9)]).T, known.data["y"]
    results = {}

    def prior(u):
        v = 2 / special.gammaincinv(2, 1 - u[0])
        return np.append(v, np.sqrt(v) * special.ndtri(u[1:]))

    def likelihood(p):
        return -0.5 * (np.sum((y - x @ p[1:]) ** 2) / p[0] + len(y) * np.log(2 * np.pi * p[0]))

    def nested():
        results["peer"] = dynesty.NestedSampler(likelihood, prior, 10, rstate=np.random.default_rng(1))
        results["peer"].run_nested(print_progress=False)

    ours = best(lambda: results.update(ours=evaluate(f"model m {{\n{known.body}\n}}; compare m", **known.data)))
    peer = best(nested, 1)
    found, stated = results["peer"].results.logz[-1], results["peer"].results.logzerr[-1]
    print(
        f"Errors, true and stated: ours {abs(results['ours'].log_marginal - known.log_marginal):.4f} and "
        f"{results['ours'].log_marginal_error:.4f}; dynesty's {abs(found - known.log_marginal):.2f} and {stated:.2f}",
        file=sys.stderr,
    )
    return ours, peer


def column_of_cells():
    t, n = T[:, None].tolist(), N[:, None].tolist()
    return best(lambda: udfs.BF_T(t, n), 5), best(lambda: evaluate("test t=t n=n", t=T, n=N).bf10, 5)


def single_cells():
    cells = [([[round(t, 3)]], [[n]]) for t, n in zip(T[:200].tolist(), N.tolist(), strict=False)]
    return best(lambda: [udfs.BF_T(*pair) for pair in cells]) / 200, statements("test t={t} n={n}")


PAIRS = "x <- lapply(n, rnorm); y <- lapply(x, function(v) runif(1, -1.3, 1.3) * v + rnorm(length(v)))"
WITHIN = 'generalTestBF(y ~ a * b + id + a:id + b:id, d, whichRandom = c("id", "a:id", "b:id"), neverExclude = "id")'
LMER = "for (f in c(y ~ x, y ~ 1)) lme4::lmer(update(f, . ~ . + (x || id) + (x || item)), d, REML = FALSE)"

# The job, the peer, the ratio aimed at, and a function that gives our seconds and the peer's.
JOBS = [
    ("t tests, a row of 100,000", "pingouin", 100,
     lambda: (a_row("test t=t n=n"), pingouin_a_row(pingouin.bayesfactor_ttest, T))),
    ("one-sided t tests, a row of 100,000", "BayesFactor", 50,
     lambda: (a_row("test t=t n=n delta>0"), in_r_a_row("ttest.tstat(t[i], n[i], nullInterval = c(0, Inf))"))),
    ("interval-null t tests, a row of 2,000", "BayesFactor", 2,
     lambda: (a_row("test t=t n=n vs delta in [-0.1, 0.1]", 2000),
              in_r_a_row("for (out in c(TRUE, FALSE)) ttest.tstat(t[i], n[i], 0, c(-0.1, 0.1), complement = out)"))),
    ("informed t tests, a row of 10,000", "BayesFactor's default", 100,
     lambda: (a_row("test t=t n=n prior=student_t(3, 0.35, 0.1)", 10_000), in_r_a_row("ttest.tstat(t[i], n[i])"))),
    ("posterior medians, a row of 10,000", "BayesFactor's default", 100,
     lambda: (a_row("test t=t n=n", 10_000, "median"), in_r_a_row("ttest.tstat(t[i], n[i])"))),
    ("one t statement, with parsing", "BayesFactor", 10,
     lambda: (statements("test t={t} n={n}"), in_r_a_row("ttest.tstat(t[i], n[i])"))),
    ("one one-sided t statement", "BayesFactor", 5,
     lambda: (statements("test t={t} n={n} delta>0"), in_r_a_row("ttest.tstat(t[i], n[i], nullInterval = c(0, Inf))"))),
    ("one interval-null t statement", "BayesFactor", 2,
     lambda: (statements("test t={t} n={n} vs delta in [-0.1, 0.1]"),
              in_r_a_row("for (out in c(TRUE, FALSE)) ttest.tstat(t[i], n[i], 0, c(-0.1, 0.1), complement = out)"))),
    ("one proportion statement, logistic prior", "BayesFactor", 2,
     lambda: (statements("test k={k} n={n} prior=medium"), in_r_a_row("proportionBF(n[i] %/% 3, n[i], 0.5)"))),
    ("one contingency statement", "BayesFactor", 2,
     lambda: (statements("test table=[[{k}, 20], [30, {n}]]"),
              in_r_a_row('contingencyTableBF(matrix(c(9, 30, 20, n[i]), 2), "indepMulti", "rows")'))),
    ("one meta-analysis of 10 studies", "BayesFactor", 2,
     lambda: (best(lambda: evaluate("meta t=t n=n effects=common", t=T[:10], n=N[:10]).bf10, 10),
              in_r_a_row("meta.ttestBF(t[1:10], n[1:10])"))),
    ("cold start on the coin", "Rscript", 4,
     lambda: (bayesdsl_command("-e", "test coin k=65 n=100 prior=beta(1,1) vs p=0.5", runs=5),
              rscript("print(proportionBF(65, 100, 0.5))"))),
    ("correlations, a row of 10,000", "pingouin", 5,
     lambda: (a_row("test r=r n=n", 10_000), pingouin_a_row(pingouin.bayesfactor_pearson, R))),
    ("one-sided correlations, a row of 10,000", "BayesFactor", 50,
     lambda: (a_row("test r=r n=n rho>0", 10_000),
              in_r_a_row("correlationBF(y[[i]], x[[i]], nullInterval = c(0, 1))", PAIRS))),
    ("two groups in a 1,000,000-row CSV, whole process", "Rscript", 2, large_file),
    ("two groups in a 3,000,000-row CSV, whole process", "pandas with pingouin", 3, larger_file),
    ("sequential t test, 10,000 rows", "BayesFactor", 100, sequential),
    ("sensitivity curve, 200 points", "BayesFactor", 100, sensitivity),
    ("balanced four-way ANOVA, 166 models", "BayesFactor", 500,
     lambda: linear(datasets.factorial((2, 2, 3, 2), 10), "compare y ~ a * b * c * d",
                    "anovaBF(y ~ a * b * c * d, d)", 1)),
    ("unbalanced three-way ANOVA", "BayesFactor", 100,
     lambda: linear(datasets.factorial((2, 3, 2), 22, 0.1), "compare y ~ a * b * c", "anovaBF(y ~ a * b * c, d)")),
    ("all 1,023 regressions on ten predictors", "BayesFactor", 200,
     lambda: linear(datasets.regression(500, 10), "compare y ~ .",
                    'regressionBF(reformulate(paste0("x", 1:10), "y"), d)')),
    ("2x3 within subjects with random slopes", "BayesFactor", 50,
     lambda: linear(datasets.repeated(40, (2, 3)), "compare y ~ a * b subject=id", WITHIN)),
    ("240 subjects, 2x2x2, with 5% of cells missing", "ours when complete", 1 / 5, missing_cells),
    ("100 subjects x 100 items, crossed slopes", "lme4", 3,
     lambda: linear(datasets.crossed(100, 100), "test y ~ a + (a | id) + (a | item)", LMER)),
    ("fixed-n design, against 10,000 simulated studies", "BayesFactor", 100, planning),
    ("evidence of a 10-parameter regression", "dynesty", 10, any_model),
    ("one cell function", "evaluate", 1 / 1.5, single_cells),
    ("a column of 100,000 cells", "evaluate", 1 / 2, column_of_cells),
]  # fmt: skip


def duration(seconds):
    value, unit = next(
        (seconds / size, unit)
        for size, unit in ((1, "s"), (1e-3, "ms"), (1e-6, "µs"))
        if seconds >= size or unit == "µs"
    )
    return f"{value:.3g} {unit}"


def main():
    missed = False
    print("| job | ours | peer | its time | ratio | target |\n|---|--:|---|--:|--:|--:|")
    for name, peer, target, job in JOBS:
        if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
            ours, theirs = job()
            ratio, short = theirs / ours, theirs / ours < target
            missed |= short
            shown = f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"
            cells = [name, duration(ours), peer, duration(theirs), shown, f"{target:.3g}{' (missed)' * short}"]
            print(f"| {' | '.join(cells)} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
