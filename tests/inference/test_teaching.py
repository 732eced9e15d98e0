"""Marginal likelihoods, discrete priors, likelihood ratios and the level of intervals, against scipy."""

import itertools

import numpy as np
import pytest
from scipy import stats

from bayesdsl import evaluate
from bayesdsl_excel.functions import FUNCTIONS
from support import close, log_bf, refusal

GROUPS = {"y": [4.1, 5.0, 6.2, 5.1, 6.3, 7.9, 3.8, 5.4, 6.6, 5.5, 6.1, 7.2], "g": list("abc") * 4}


@pytest.mark.parametrize(
    ("statement", "first", "null"),
    [
        ("k=7 n=30 prior=beta(2, 5) vs p=0.4", stats.betabinom.pmf(7, 30, 2, 5), stats.binom.pmf(7, 30, 0.4)),
        ("k=7 n=30 method=savage_dickey", 1 / 31, stats.binom.pmf(7, 30, 0.5)),
        (
            "count=18 exposure=10 prior=gamma(2, 2) vs rate=1",
            stats.nbinom.pmf(18, 2, 2 / 12),
            stats.poisson.pmf(18, 10),
        ),
        ("z=2.5 n=24", stats.norm.pdf(2.5, 0, 5), stats.norm.pdf(2.5)),
        ("counts=[3, 9, 4]", 1 / 153, stats.multinomial.pmf([3, 9, 4], 16, [1 / 3] * 3)),
        ("k1=3 n1=9 k2=8 n2=10 prior=beta(1, 1)", 1 / 110, stats.hypergeom.pmf(3, 19, 9, 11) / 20),
    ],
)
def test_marginal_likelihoods_keep_every_constant(statement, first, null):
    result = evaluate(f"test {statement}")
    close([result.log_marginal_h1, np.log(result.marginal_h0)], np.log([first, null]))


def tables(*totals):
    return ([[a, totals[0] - a], [b, totals[1] - b]] for a, b in itertools.product(*(range(n + 1) for n in totals)))


@pytest.mark.parametrize(
    "outcomes",
    [
        [f"k1={a} n1=2 k2={b} n2=3 log_or>0 baseline=normal(1, 2)" for a in range(3) for b in range(4)],
        [f"count1={a} exposure1=2 count2={5 - a} exposure2=3" for a in range(6)],
        [f"table={table} prior=dirichlet(2)" for table in tables(3, 2)],
        [f"table={table} prior=dirichlet(2) sampling=joint" for n in range(4) for table in tables(n, 3 - n)],
    ],
)
def test_the_probabilities_of_all_outcomes_sum_to_one(outcomes):
    results = [evaluate(f"test {outcome}") for outcome in outcomes]
    close([sum(result[name] for result in results) for name in ("marginal_h1", "marginal_h0")], [1, 1], 1e-7)


def test_discrete_priors():
    random = np.random.default_rng(3)
    values, weights, t = random.normal(size=6), random.random(6), random.normal(1, 2, 5)
    terms = weights[:, None] * stats.nct.pdf(t, 19, values[:, None] * 20**0.5) / stats.t.pdf(t, 19)
    for region, kept in (("", values < 99), ("delta>0", values > 0)):
        actual = log_bf(f"test t=t n=20 prior=discrete(v, w) {region}", t=t, v=values, w=weights)
        close(actual, np.log(terms[kept].sum(axis=0) / weights[kept].sum()))
    belief = evaluate("posterior k=3 n=3 prior=discrete([1, 0, 0.5], [1, 5, 2])")
    close([*belief.posterior, belief.median, belief.lower, belief.mean], [0.8, 0, 0.2, 1, 0.5, 0.9])


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("test k=3 n=9 prior=discrete([0.5, 0.7]) p>0.5", "on the edge"),
        ("test k=3 n=9 prior=discrete([0.5, 1.2])", "cannot take"),
        ("test k=3 n=9 prior=discrete([0.1, 0.2]) p>0.5", "no weight"),
        ("discrete([1, 2], [1, 2, 3])", "one number for each"),
        ("hypotheses <a: 1, b: 1, c: 1> given x ratio=2", "two hypotheses"),
        ("hypotheses <a: 1, b: 1> given x odds=2", "no argument odds"),
        ("test ratio=2.9 ci=[1.2, 7] level=0.9", "could be meant"),
        ("test counts=[3, 4, 5] level=0.9", "no effect"),
        ("posterior k=3 n=9 level=89", "from 0.01"),
        ("dbinom(1.5, 3, 0.5)", "whole number"),
        ("pt(-1e9, 500, log.p=TRUE)", "not a finite number"),
    ],
)
def test_refusals(script, words):
    assert words in refusal(script).message


def test_ratios_and_likelihoods_multiply():
    script = "h <- hypotheses <a: 1, b: 4> given x ratio=8, not y <a: 0.5, b: 0.75>\nupdate h given z ratio=1/10"
    close(evaluate(script).odds, 0.25 * 8 * 2 / 10)


def test_the_level_of_means_and_contrasts():
    means = evaluate("test m y ~ g level=0.8\nmeans m", **GROUPS)
    cells = np.reshape(GROUPS["y"], (4, 3))
    reach = stats.t.ppf(0.9, 9) * np.sqrt(cells.var(axis=0, ddof=1).mean() / 4)
    close(means.upper, cells.mean(axis=0) + reach)
    contrast = evaluate("test m y ~ g\ncontrast m weights=[1, -1, 0] level=0.8", **GROUPS)
    close(contrast.estimate_upper - contrast.estimate, reach * 2**0.5)


@pytest.mark.parametrize(
    "script",
    [
        "test m k1=120 n1=1000 k2=90 n2=1000 {}",
        "meta m t=[2.1, 1.4, 2.6] n=[30, 42, 25] {}",
        "test m y ~ g {}",
        "test m I(y > 5.3) ~ g {}",
        "m <- compare y ~ g {}\ncoefficients m",
        "m <- compare y ~ g\nm$median\ncoefficients m {}",
        "test m k=3 n=9\nm$lower\nreport m {}",
        "model m {{ mu ~ normal(0, 9); observe y ~ normal(mu, 1) }}\ncompare m {}",
    ],
)
def test_the_level_reaches_every_interval(script):
    usual, narrow = (str(evaluate(script.format(level), **GROUPS)) for level in ("", "level=0.5"))
    assert "95%" not in narrow and "50% interval" in narrow
    pairs = zip(usual.replace("95%", "50%").splitlines(), narrow.splitlines(), strict=True)
    assert all(old != new for old, new in pairs if "interval [" in old) and usual.replace("95%", "50%") != narrow


def test_random_draws_repeat_and_follow_their_distribution():
    script = "set.seed(4); a <- rgamma(4000, 3, 2); b <- rgamma(4000, 3, 2); c(a, b)"
    draws = evaluate(script)
    assert (draws == evaluate(script)).all() and len(set(draws)) == 8000
    assert stats.kstest(draws, stats.gamma(3, scale=0.5).cdf).pvalue > 0.01


def test_the_points_of_a_plot_in_cells():
    header, *rows = FUNCTIONS["BF_PLOT"]("test k=k n=100 prior=beta(2, 3)", None, "k", 65)
    x, prior, posterior = np.array([row[:3] for row in rows]).T
    assert header[:3] == ["p", "prior", "posterior"]
    close([prior, posterior], [stats.beta.pdf(x, 2, 3), stats.beta.pdf(x, 67, 38)], 1e-6)
    x, density = np.array(FUNCTIONS["BAYES"]("plot gamma(2, 5)")[1:]).T
    close(density, stats.gamma.pdf(x, 2, scale=0.2))
