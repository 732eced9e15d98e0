"""The defaults ask the question that the user meant, and ask it alike by every route."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from bayesdsl import evaluate
from bayesdsl_excel.functions import FUNCTIONS
from benchmarks.defaults import DESIGNS, run
from support import close, log_bf, refusal


def column(values):
    return [[value] for value in np.asarray(values).tolist()]


@pytest.mark.parametrize("name", DESIGNS)
def test_simulated_studies_do_not_mislead(name):
    """At a true rate of 2%, three or more of 20 runs would mislead less than once in a hundred."""
    misled, clear, largest_bf01 = run(name, 20)
    assert misled <= 2 / 20 and clear > 0 and largest_bf01 < 3


@pytest.mark.parametrize("seed", range(8))
def test_two_groups_give_one_answer_by_every_route(seed):
    random = np.random.default_rng(seed)
    a, b = random.normal(1, random.choice([1, 4]), 12), random.normal(0, 1, random.choice([12, 50]))
    d = {"y": np.append(a, b), "g": np.repeat(["a", "b"], [len(a), len(b)])}
    summaries = [a.mean(), a.std(ddof=1), len(a), b.mean(), b.std(ddof=1), len(b)]
    expected = log_bf("test mean1=s[1] sd1=s[2] n1=s[3] mean2=s[4] sd2=s[5] n2=s[6]", s=summaries)
    close(log_bf("test y ~ g data=d", d=d), expected)
    close(log_bf('test y ~ factor(g, levels=c("b", "a")) data=d', d=d), expected)
    close(log_bf("test x y ~ g data=d; sequential x", d=d)[-1], expected)
    close(log_bf("test x y ~ g family=linear data=d; pairwise x", d=d), expected)
    close(FUNCTIONS["BF_TTEST"](column(a), column(b), None, None, "log_bf10"), expected)


@pytest.mark.parametrize("seed", range(4))
def test_counts_and_correlations_give_one_answer_by_every_route(seed):
    random = np.random.default_rng(seed)
    g, y, x, z = np.repeat(["a", "b"], [30, 50]), random.random(80) < 0.3, *random.normal(size=(2, 80))
    counts = [float(y[:30].sum()), 30.0, float(y[30:].sum()), 50.0]
    expected = log_bf("test k1=s[1] n1=s[2] k2=s[3] n2=s[4]", s=counts)
    close(log_bf("test y ~ g", y=y, g=g), expected)
    close(log_bf("test I(y > 0.5) ~ g", y=y * 0.9, g=g), expected)
    close(FUNCTIONS["BF_AB"](*counts, None, None, "log_bf10"), expected)
    expected = log_bf("test table=t sampling=joint", t=pd.crosstab(g, y).to_numpy())
    close([log_bf(f"test ~ {terms}", y=y, g=g) for terms in ("g + y", "y + g")], [expected] * 2)
    expected = log_bf("test r=r n=80", r=np.corrcoef(x, z)[0, 1])
    close(log_bf("test ~ z + x", x=x, z=z), expected)
    close(FUNCTIONS["BF_CORREL"](column(x), column(z), None, None, "log_bf10"), expected)


def test_variances_are_pooled_unless_that_misstates_the_error():
    rows = "mean1=2.5 sd1=[4, 1.1, 4] n1=[10, 10, 40] mean2=0 sd2=1 n2=40"
    equal, unequal = (evaluate(f"test {rows} variance={variance}") for variance in ("equal", "unequal"))
    usual = evaluate(f"test {rows}")
    for field in ("log_bf10", "median", "p_value"):
        close(usual[field], np.where([True, False, False], unequal[field], equal[field]))
    close(usual.p_value[0], stats.ttest_ind_from_stats(2.5, 4, 10, 0, 1, 40, equal_var=False).pvalue)
    assert "its own variance" in str(usual)


@pytest.mark.parametrize("counts", [(0, 40, 0, 900), (0, 5, 7, 7), (3, 10_000, 0, 20)])
def test_sparse_ab_tests_match_a_dense_grid(counts):
    k1, n1, k2, n2 = counts
    beta, log_or = np.arange(-90, 90, 0.1)[:, None], np.arange(-160, 161) / 20
    logs = stats.norm.logpdf(beta, 0, 10)
    for k, n, logit in ((k1, n1, beta + log_or / 2), (k2, n2, beta - log_or / 2)):
        logs = logs + k * special.log_expit(logit) + (n - k) * special.log_expit(-logit)
    likelihood = special.logsumexp(logs, axis=0)
    expected = special.logsumexp(likelihood + stats.norm.logpdf(log_or)) - np.log(20) - likelihood[160]
    close(log_bf(f"test k1={k1} n1={n1} k2={k2} n2={n2}"), expected)


def dense_meta(log_likelihoods, line, log_prior, null, scale):
    """The four marginal likelihoods and tau's median, by sums over even grids."""
    step, log_tau = line[1] - line[0], np.arange(np.log(scale / 14), np.log(60), 0.04)
    heights, at_null = np.exp(log_likelihoods), np.abs(line - null).argmin()
    means = np.arange(at_null % 4, len(line), 4)
    kernels = (stats.norm.pdf(line[means, None] - line, 0, np.exp(u)) * step for u in log_tau)
    joint = np.array([(kernel @ heights.T).prod(axis=1) for kernel in kernels])
    joint *= (stats.invgamma.pdf(np.exp(log_tau), 1, scale=scale) * np.exp(log_tau) * 0.04)[:, None]
    by_tau, common = joint @ np.exp(log_prior[means]) * 4 * step, heights.prod(axis=0)
    marginals = [common @ np.exp(log_prior) * step, common[at_null], by_tau.sum(), joint[:, at_null // 4].sum()]
    return marginals, np.exp(np.interp(0.5, (np.cumsum(by_tau) - by_tau / 2) / by_tau.sum(), log_tau))


@pytest.mark.parametrize("family", ["binomial", "student"])
def test_meta_matches_a_dense_grid(family):
    line = np.arange(-1000, 1001) / 100
    if family == "binomial":
        k, n = np.array([[3], [14], [30], [9], [22]]), np.array([[20], [25], [41], [30], [33]])
        statement, scale = "meta k=k n=n", 0.15 * np.pi / 3**0.5
        logs, prior = stats.binom.logpmf(k, n, special.expit(line)), stats.logistic.logpdf(line)
    else:
        k, n = np.array([[0.9], [0.2], [1.8], [0.4], [0.7]]), np.array([[0.3], [0.2], [0.3], [0.4], [0.2]])
        statement, scale = (
            "meta estimate=k se=n df=8 prior=normal(0, 1.5)",
            0.15 * 2**0.5 * stats.norm.ppf(0.75, 0, 1.5),
        )
        logs, prior = stats.t.logpdf((k - line) / n, 8), stats.norm.logpdf(line, 0, 1.5)
    (c1, c0, r1, r0), tau = dense_meta(logs, line, prior, 0, scale)
    result = evaluate(statement, k=k.ravel(), n=n.ravel())
    expected = np.log([(c1 + r1) / (c0 + r0), c1 / c0, r1 / r0, (r1 + r0) / (c1 + c0), (c1 + r1 + r0) / 3 / c0])
    fields = ("log_bf10", "log_bf_common", "log_bf_random", "log_bf_heterogeneity", "log_bf_any")
    close([result[field] for field in fields], expected, 1e-4)
    close(result.tau, tau, 1e-3)
    close(log_bf(f"{statement} effects=random", k=k.ravel(), n=n.ravel()), expected[2], 1e-4)


def trials(seed=1):
    random = np.random.default_rng(seed)
    d = pd.DataFrame(np.indices((12, 3, 4)).reshape(3, -1).T, columns=["id", "level", "trial"])
    d = d.assign(a=np.array(list("pqr"))[d.level], g=np.where(d.id < 5, "u", "v"), x=random.normal(size=len(d)))
    return d.assign(y=random.normal(size=12)[d.id] + 0.4 * d.level + random.normal(size=len(d)))


@pytest.mark.parametrize("formula", ["y ~ 1", "y ~ g", "y ~ a", "y ~ a * g"])
def test_trials_give_the_answer_of_their_means(formula):
    d = trials().iloc[3:]
    cells = ["id", "g", "a"] if "a" in formula else ["id", "g"]
    means, more = d.groupby(cells, as_index=False).y.mean(), "subject=id" if "a" in formula else ""
    result = evaluate(f"test {formula} subject=id data=d", d=d)
    close(result.log_bf10, log_bf(f"test {formula} {more} data=d", d=means), 1e-6)
    assert "There are 12 subjects (id)." in str(result)


def test_ids_may_start_again_in_each_group():
    d = trials()
    expected = log_bf("test y ~ a * g subject=id data=d", d=d)
    close(
        log_bf("test y ~ a * g subject=g:id data=d", d=d.assign(id=np.where(d.id < 5, d.id, d.id - 5))), expected, 1e-3
    )


@pytest.mark.parametrize(
    ("formula", "columns"),
    [
        ("y ~ g / factor(id)", lambda d: pd.get_dummies(d.id)),
        ("y ~ a:g", lambda d: pd.get_dummies(d.a + d.g)),
        ("y ~ a / x", lambda d: pd.concat([pd.get_dummies(d.a), pd.get_dummies(d.a).mul(d.x, axis=0)], axis=1)),
        ("y ~ trial + g:trial", lambda d: pd.get_dummies(d.g).mul(d.trial, axis=0).assign(one=1)),
    ],
)
def test_a_term_takes_in_the_margins_that_are_missing(formula, columns):
    d = trials()
    x = columns(d).to_numpy(float)
    left, df = np.linalg.lstsq(x, d.y)[1][0], len(d) - x.shape[1]
    f = (d.y.var() * (len(d) - 1) - left) / (x.shape[1] - 1) / (left / df)
    close(np.log(evaluate(f"test {formula} data=d", d=d).p_value), stats.f.logsf(f, x.shape[1] - 1, df))


def test_an_order_is_tested_against_its_levels_merged():
    d = trials()
    merged = log_bf("test y ~ a + x data=d", d=d.assign(a=d.a.replace("q", "p")))
    close(
        log_bf("test y ~ a + x q > p data=d", d=d), log_bf("test y ~ a + x q > p vs y ~ 1 data=d", d=d) - merged, 2e-3
    )
    close(log_bf("test y ~ a + x keep=x data=d", d=d), log_bf("test y ~ a + x vs y ~ x data=d", d=d))


def test_two_levels_print_as_their_difference():
    result = evaluate("test y ~ a + g data=d", d=trials())
    close(result.effect["g[u - v]"], result.median["g[u]"] - result.median["g[v]"])
    assert "g[u - v]" in str(result) and "g[v]" not in str(result)


@pytest.mark.parametrize("unit", [1e-170, 1e80])
@pytest.mark.parametrize(
    "script",
    [
        "test y ~ 1 data=d",
        "test y ~ g variance=unequal data=d",
        "test ~ x + y data=d",
        "test y ~ a * x data=d",
        "test y ~ a subject=id data=d",
        "test m y ~ a data=d; pairwise m",
        "test m y ~ a + x + (1 | id) data=d; pairwise m",
    ],
)
def test_no_result_depends_on_units(script, unit):
    d = trials()
    scaled = evaluate(script, d=d.assign(x=d.x * unit, y=d.y * unit))
    close(scaled.log_bf10, log_bf(script, d=d), 1e-5)
    assert "nan" not in str(scaled).casefold().split() and "NA" not in str(scaled).split()


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("y <- 6 - d$y; test y ~ a data=d", "both a column"),
        ("x <- 3; test I(y - x) ~ a data=d", "both a column"),
        ("z <- d$x * 3 * (1 / 3) - d$x; test z ~ 1", "constant"),
        ("z <- d$x + 0.1 - d$x; test z ~ a data=d", "constant"),
        ("z <- d$x + 0.1 - d$x; test ~ z + y data=d", "constant"),
        ("z <- 0 * d$trial; test z ~ g data=d", "constant"),
        ("b <- d$a; test y ~ a + b data=d", "cannot tell"),
        ("test y ~ g + factor(id) vs y ~ factor(id) data=d", "cannot estimate g"),
        ("test y ~ g * factor(id) data=d", "cannot estimate g:factor(id)"),
        ('k <- c("red", "blue"); test ~ k', "weights="),
        ('k <- rep(c("low", "high"), 5); test ~ k vs p=c(0.2, 0.8)', "no names"),
        ('k <- rep(c("low", "high"), 5); test ~ k prior=dirichlet(c(1, 5))', "no names"),
        ('k <- rep(c("low", "high"), 5); m <- test ~ k; update m counts=c(1, 5)', "no names"),
        ("test k1=1 n1=5 k2=1 n2=9 baseline=cauchy(0, 1)", "normal"),
        ("meta t=[1, 2] n=20 tau=normal(0, 1)", "positive"),
        ("meta t=[1, 2] n=20 effects=common tau=half_normal(1)", "no effect"),
    ],
)
def test_refusals_name_their_cause(script, words):
    assert words in str(refusal(script, d=trials()))


def test_shares_in_a_table_follow_its_rows():
    d = {"colour": ["red", "blue", "green"], "n": [50, 20, 30], "share": [0.5, 0.2, 0.3]}
    expected = log_bf("test counts=[50, 20, 30] vs p=[5, 2, 3]")
    close(log_bf("test ~ colour weights=n data=d vs p=d$share", d=d), expected)
    close(log_bf("test ~ colour weights=n data=d vs p=c(red=5, blue=2, green=3)", d=d), expected)
