"""Linear models against dense-matrix integration of the model as it is defined."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, special, stats

from bayesdsl import evaluate
from support import close, log_bf, refusal


def indicators(labels):
    return (np.asarray(labels)[:, None] == np.unique(labels)).astype(float)


def centred(labels):
    """Indicators projected on to sum-to-zero effects."""
    levels = indicators(labels)
    return levels @ (np.eye(levels.shape[1]) - 1 / levels.shape[1])


def kernel(*parts):
    return np.prod([part @ part.T for part in parts], axis=0)


def grid_weights(y, kernels, scales, step=0.7, top=14, half_cauchy=0):
    """The Bayes factor's integrand on a grid over every log g, from the covariance matrix of all the rows.

    The first `half_cauchy` terms have that prior on their standard deviations.
    """
    basis = linalg.null_space(np.ones((1, len(y))))
    grids = (np.arange(-24 if term < half_cauchy else -7, top, step) for term in range(len(kernels)))
    g = np.exp(list(itertools.product(*grids)))
    covariance = np.eye(len(y) - 1) + np.einsum("gk,kij->gij", g, [basis.T @ k @ basis for k in kernels])
    z = basis.T @ y
    fit = np.linalg.slogdet(covariance)[1] + (len(y) - 1) * np.log(np.linalg.solve(covariance, z) @ z / (z @ z))
    prior = stats.invgamma.logpdf(g, 0.5, scale=np.square(scales) / 2) + np.log(g * step)
    prior[:, :half_cauchy] = (stats.halfcauchy.logpdf(g**0.5, scale=scales) + np.log(g**0.5 / 2 * step))[
        :, :half_cauchy
    ]
    return g, prior.sum(axis=1) - fit / 2


def dense(y, kernels, scales, step=0.7, top=14, half_cauchy=0):
    return special.logsumexp(grid_weights(np.asarray(y), kernels, scales, step, top, half_cauchy)[1])


def study(seed, subjects=4, dropped=0):
    random = np.random.default_rng(seed)
    d = pd.DataFrame(itertools.product(range(subjects), "xy", "pqr"), columns=["id", "a", "b"])
    d["x"] = random.normal(size=len(d))
    d["y"] = random.normal(size=subjects)[d.id] + (d.a == "x") + 0.5 * d.x + random.normal(size=len(d))
    return d.drop(random.choice(len(d), dropped, replace=False))


def test_unbalanced_one_way_is_exact():
    d = study(1, dropped=5)
    close(log_bf("test y ~ b data=d", d=d), dense(d.y, [kernel(centred(d.b))], [0.5], 0.25))


@pytest.mark.parametrize("dropped", [0, 4])
@pytest.mark.parametrize(("option", "half_cauchy"), [("", 2), ("random_prior=rouder", 0)])
def test_random_slopes(dropped, option, half_cauchy):
    d = study(2, dropped=dropped)
    random = [kernel(indicators(d.id)), kernel(indicators(d.id), centred(d.a))]
    first = dense(d.y, [*random, kernel(centred(d.a))], [1, 1, 0.5], 0.9, half_cauchy=half_cauchy)
    expected = first - dense(d.y, random, [1, 1], 0.9, half_cauchy=half_cauchy)
    for formula in ("y ~ a + (a | id)", "y ~ a + a:id + (1 | id)"):
        close(log_bf(f"test {formula} {option} data=d", d=d), expected, 0.002 if dropped else 1e-4)


def test_a_number_within_subjects_gets_a_slope():
    d = study(2)
    close(log_bf("test y ~ x subject=id data=d", d=d), log_bf("test y ~ x + (x | id) data=d", d=d))


def test_ancova_and_crossed_random_factors():
    d = study(3, dropped=3)
    slope = ((d.x - d.x.mean()) / d.x.std(ddof=0)).to_numpy()[:, None]
    close(
        log_bf("test y ~ a + x data=d", d=d),
        dense(d.y, [kernel(centred(d.a)), kernel(slope)], [0.5, 2**0.5 / 4]),
        0.001,
    )
    slopes = np.hstack([slope, slope * centred(d.a)[:, :1]])
    whitened = linalg.orth(slopes - slopes.mean(axis=0)) * len(d) ** 0.5
    expected = dense(d.y, [kernel(centred(d.a)), kernel(whitened)], [0.5, 2**0.5 / 4])
    close(log_bf("test y ~ a * x data=d", d=d), expected, 0.001)
    random = [kernel(indicators(d.id)), kernel(indicators(d.b))]
    expected = dense(d.y, [*random, kernel(centred(d.a))], [1, 1, 0.5]) - dense(d.y, random, [1, 1])
    close(log_bf("test y ~ a + (1 | id) + (1 | b) random_prior=rouder data=d", d=d), expected, 0.002)


@pytest.mark.parametrize("empty_cell", [False, True])
def test_the_stated_error_covers_the_truth(empty_cell):
    d = study(4, dropped=3)
    d = d[~((d.a == "x") & (d.b == "p") & empty_cell)]
    a, b = centred(d.a), centred(d.b)
    truth = dense(d.y, [kernel(a), kernel(b), kernel(a, b)], [0.5] * 3)
    results = [evaluate("test y ~ a * b data=d seed=s", d=d, s=seed) for seed in range(40)]
    errors, stated = np.array([(abs(r.log_bf10 - truth), r.log_error) for r in results]).T
    assert stated.max() <= 0.002 and errors.max() <= 0.002
    assert (errors <= stated).mean() >= 0.9


def test_a_factor_beside_its_own_trend_keeps_both_explanations():
    x = np.repeat([0.0, 1, 2], 5)
    d = {"a": np.repeat(list("pqr"), 5), "x": x, "y": 30 * x + np.sin(np.arange(15) ** 2)}
    kernels = [kernel(centred(d["a"])), kernel(stats.zscore(x)[:, None])]
    close(log_bf("test y ~ a + x data=d", d=d) - dense(d["y"], kernels, [0.5, 2**0.5 / 4], 0.5, 22), 0, 0.002)
    assert "same effect" in refusal("test y ~ a + x r > q > p data=d", d=d).message


def test_a_two_level_anova_is_the_t_test():
    d = study(5, dropped=3)
    close(evaluate("compare y ~ a data=d", d=d).log_bf["a"], log_bf("test y ~ a data=d", d=d))


@pytest.mark.parametrize("formula", ["y ~ a * b", "y ~ a * x", "y ~ a * b subject=id"])
def test_row_order_names_and_units_change_nothing(formula):
    d = study(6, subjects=8, dropped=5)
    other = (
        d.sample(frac=1, random_state=1)
        .replace({"p": "z", "x": "w"})
        .assign(y=lambda f: 1e6 + f.y / 3, x=lambda f: 5 - 9 * f.x)
    )
    first, again, second = (evaluate(f"test {formula} data=d", d=frame) for frame in (d, d, other))
    assert first.log_bf10 == again.log_bf10
    assert abs(first.log_bf10 - second.log_bf10) <= first.log_error + second.log_error


def test_every_subset_regression_equals_its_own_least_squares():
    random = np.random.default_rng(1)
    x = random.normal(size=(40, 4)) + random.normal(size=(40, 1))
    d = pd.DataFrame(x, columns=list("abcd")).assign(y=x[:, 0] + random.normal(size=40))
    table = evaluate("compare y ~ . data=d", d=d).log_bf
    assert len(table) == 16 and (np.diff(table) <= 0).all()
    for names in ("a", "db", "cab", "abcd"):
        columns = np.column_stack([np.ones(40), d[list(names)]])
        r2 = 1 - np.linalg.lstsq(columns, d.y)[1][0] / (40 * d.y.var(ddof=0))
        close(table[" + ".join(names)], log_bf("test r2=r2 n=40 predictors=p", r2=r2, p=len(names)))


def test_a_level_with_one_row_is_pointed_out():
    assert 'Only one row has g "bb"' in str(evaluate("test y ~ g", y=[1, 2, 4, 7, 5], g=["a", "a", "b", "b", "bb"]))


def test_named_tests_can_be_compared():
    ranking = evaluate(
        "test big y ~ a + b data=d; test small y ~ a family=linear data=d; compare big, small", d=study(7)
    )
    close(ranking.log_bf["big"], log_bf("test y ~ a + b vs y ~ a data=d", d=study(7)))


def test_held_terms_and_model_priors():
    d = study(7)
    full, held = evaluate("compare y ~ a * b data=d", d=d), evaluate("compare y ~ a * b keep=a data=d", d=d)
    assert set(held.log_bf.names) == {"null", "b", "b + a:b"}
    close(held.log_bf["a + b"], full.log_bf["a + b"] - full.log_bf["a"])
    prior = evaluate("compare y ~ a + b data=d model_prior=beta_binomial", d=d).prior
    close([prior[name] for name in ("null", "a", "b", "a + b")], [1 / 3, 1 / 6, 1 / 6, 1 / 3])


def test_a_slope_is_reported_in_the_data_units():
    """Given g the slope is a Student-t, shrunk from least squares by g / (1 + g)."""
    d = study(8)
    fit, n = stats.linregress(d.x, d.y), len(d)
    g, logs = grid_weights(d.y.to_numpy(), [kernel(stats.zscore(d.x.to_numpy())[:, None])], [2**0.5 / 4], 0.2)
    shrink = n * g[:, 0] / (1 + n * g[:, 0])
    scale = np.sqrt(shrink * (1 - shrink * fit.rvalue**2) * d.y.var() / d.x.var() / (n - 1))
    result = evaluate("test y ~ x data=d", d=d)
    for field, share in (("lower", 0.025), ("median", 0.5), ("upper", 0.975)):
        close(special.softmax(logs) @ stats.t.cdf(result[field]["x"], n - 1, shrink * fit.slope, scale), share, 0.001)
    close(result.p_value, fit.pvalue)


@pytest.mark.parametrize("shift", [0.5, 12])
def test_an_order_on_two_levels_is_the_one_sided_t_test(shift):
    d = study(9, subjects=10).assign(y=lambda f: f.y + shift * (f.a == "x"))
    for order in ("x > y", "x < y"):
        close(log_bf(f"test y ~ a {order} family=linear data=d", d=d), log_bf(f"test y ~ a {order} data=d", d=d), 0.001)


def test_the_six_orders_of_three_levels_average_to_no_order():
    d = study(10, dropped=2).assign(y=lambda f: f.y + (f.b == "p"))
    logs = [
        log_bf(f"test y ~ b {' > '.join(order)} vs unconstrained data=d", d=d)
        for order in itertools.permutations("pqr")
    ]
    close(special.logsumexp(logs), np.log(6), 0.001)


def test_pairwise_tests_carry_westfalls_odds():
    d = study(11)
    means = d.groupby(["id", "b"]).y.mean().unstack()
    between, within = (evaluate(f"test m y ~ b {more} data=d; pairwise m", d=d) for more in ("", "subject=id"))
    two = stats.ttest_ind(d.y[d.b == "p"], d.y[d.b == "r"]).statistic
    close(between.log_bf10["p - r"], log_bf("test t=t n1=8 n2=8", t=two))
    close(within.log_bf10["p - q"], log_bf("test t=t n=4", t=stats.ttest_rel(means.p, means.q).statistic))
    equal = 0.5 ** (2 / 3)
    close(between.posterior_odds, np.asarray(between.bf10) * (1 - equal) / equal)


def test_sensitivity_and_sequential_refit_the_model():
    d = study(12)
    curve = log_bf("test m y ~ b data=d; sensitivity m fixed_scale=[0.2, 2]", d=d)
    close(curve, [dense(d.y, [kernel(centred(d.b))], [scale], 0.25) for scale in (0.2, 2)], 1e-5)
    path = log_bf("test m y ~ b data=d; sequential m", d=d)
    assert not path[:3].any()
    close(path[10], dense(d.y[:11], [kernel(centred(d.b[:11]))], [0.5], 0.25))


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("test y ~ x + I(2 * x)", "collinear with x"),
        ("test I(0 * y + 3) ~ b", "constant"),
        ("test y ~ b + factor(id > -1)", "only one level"),
        ("test I(2 * x + 1) ~ x + b", "perfectly"),
        ("test y ~ b + factor(x)", "different value in every row"),
        ("test y ~ b - 1", "intercept"),
        ("test y ~ x + x^2", "I(x^2)"),
        ("test y ~ b vs x ~ b", "same response"),
        ("test y ~ b p > z", "no factor of the model has a level z"),
        ("test y ~ b random_scale=2", "no effect"),
    ],
)
def test_mistakes(formula, words):
    assert words.casefold() in str(refusal(f"{formula} data=d", d=study(1))).casefold()


def test_too_many_models_are_refused():
    d = pd.DataFrame(np.random.default_rng(1).normal(size=(60, 30))).add_prefix("x")
    assert "too many models" in refusal("compare x0 ~ . data=d", d=d).message
