"""Logistic, count and ordinal models."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from bayesdsl import evaluate
from benchmarks.glm_accuracy import CASES
from support import close, log_bf, refusal

rng = np.random.default_rng(9)
D = pd.DataFrame(
    {"g": list("abc") * 40, "x": rng.normal(size=120), "t": rng.uniform(1, 3, 120), "id": np.arange(120) // 12}
)
D["y"] = 1 * (rng.random(120) < special.expit(0.8 * D.x + 0.9 * (D.g == "b")))
D["count"], D["spread"] = rng.poisson(D.t * 2), rng.negative_binomial(1, 0.15, 120)
D["rating"], D["pair"] = np.digitize(D.x + rng.logistic(size=120), [-1, 0, 1.5]) + 1, list("pq") * 60
TOTALS = D.groupby("g").y.agg(["sum", "size"]).reset_index().rename(columns={"sum": "k", "size": "n"})
# What the references in benchmarks/glm_accuracy.py give where they take too long to run here.
SLOW = {
    "groups that are all zero": 0.3936,
    "one count a subject": 1.2934,
    "an SD near zero": 1.6151,
    "four clusters": 0.5167,
}
QUICK = [
    "separation, against the direction",
    "rare events, with none in a group",
    "negative binomial",
    "ordinal, with an empty cell",
]


@pytest.mark.parametrize("name", [*QUICK, *SLOW])
def test_hard_cases(name):
    statement, data, reference = CASES[name]
    result = evaluate(statement, **data)
    assert abs(result.log_bf10 - (SLOW.get(name) or reference())) < 0.01 and 0 < result.log_error < 0.01


def same(first, second):
    assert abs(log_bf(first, d=D, totals=TOTALS) - log_bf(second, d=D, totals=TOTALS)) < 0.008


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("y ~ g data=d", "k ~ g trials=n data=totals"),
        ("y ~ g data=d", "cbind(k, n - k) ~ g family=logistic data=totals"),
        ("y ~ g + x data=d", "I(1 - y) ~ I(-1e-9 * x) + g family=binomial data=d"),
        ("y ~ g + x data=d", "y ~ g + x family=ordinal data=d"),
        ("y ~ g + x data=d weights=rep(2, 120)", "y ~ g + x data=rbind(d, d)"),
        ("rating ~ x family=ordinal data=d", "I(9 - rating) ~ x family=ordinal data=d"),
        ("count ~ g exposure=t data=d", "count ~ g + offset(log(t)) family=poisson data=d"),
        ("spread ~ g family=poisson data=d", "spread ~ g family=negative_binomial data=d"),
        ("spread ~ pair family=poisson data=d", "spread ~ pair family=negative_binomial data=d"),
        ("y ~ g subject=id data=d", "y ~ g + (g | id) data=d"),
        ("k ~ g trials=n data=totals[1:2, ]", "k1=totals$k[1] n1=40 k2=totals$k[2] n2=40"),
        ("k ~ 1 trials=n data=totals", "k=sum(d$y) n=120"),
    ],
)
def test_every_route_gives_the_same_answer(first, second):
    same(f"test {first}", f"test {second}")


def test_two_groups_of_counts_are_two_rates():
    (a, s), (b, t) = D.groupby("pair")[["count", "t"]].sum().values
    same("test count ~ pair exposure=t data=d", f"test count1={a} exposure1={s} count2={b} exposure2={t}")


def test_directions_average_to_the_whole_and_hold_in_far_tails():
    up, down, both = (log_bf(f"test y ~ x + g {claim} data=d", d=D) for claim in ("x>0", "x<0", "keep=g"))
    close(np.logaddexp(up, down) - np.log(2), both, 0.005)
    # Far against the data the likelihood falls off from zero at the rate of its slope there.
    k, x = np.array([2000, 3000, 4000]), np.array([-1, 0, 1]) / np.std(np.repeat([-1, 0, 1], 6000), ddof=1)
    expected = np.log(2 * stats.cauchy.pdf(0, 0, 2**0.5 / 4) / (k @ x))
    assert abs(log_bf("test k ~ x x<0 trials=6000 overdispersion=FALSE", k=k, x=x) - expected) < 0.01


def test_large_samples_give_the_classical_ratios_and_means():
    script = 'test m k ~ g trials=n data=data.frame(k=[300, 390, 330], n=10000, g=["a", "b", "c"])\n'
    means = evaluate(script + "means m")
    limits = np.array([stats.beta(k, 10000 - k).ppf([0.025, 0.975]) for k in (300, 390, 330)])
    np.testing.assert_allclose(np.array([means.lower, means.upper]).T, limits, 0.005)
    assert "probably g = b" in str(evaluate(script + "m")) and means.p_best["b"] > 0.98
    contrast, odds = evaluate(script + "contrast m g weights=c(b=1, a=-1)"), np.log(390 / 9610 / (300 / 9700))
    assert abs(np.log(contrast.estimate) - odds) < 0.005
    wald = log_bf(
        "test estimate=b se=s prior=cauchy(0, sqrt(0.5))", b=odds, s=np.sqrt(1 / 390 + 1 / 9610 + 1 / 300 + 1 / 9700)
    )
    assert abs(contrast.log_bf10 - wald) < 0.3


def test_an_odds_ratio_is_for_one_unit():
    x = np.repeat([0.0, 10, 20], 1)
    result = evaluate("test k ~ x trials=1e6", k=np.round(1e6 * special.expit(-1 + 0.05 * x)), x=x)
    close([result.effect["x"], result.median["x"]], [np.exp(0.05), 0.05], 1e-4)


def test_mcnemar():
    y, when = np.repeat([1, 0, 1, 0, 1, 0], [15, 15, 3, 12, 4, 11]), np.repeat(["after", "before"], 30)
    expected = stats.norm.expect(lambda u: stats.binom.pmf(12, 16, special.expit(u)), lb=-9, ub=9) / stats.binom.pmf(
        12, 16, 0.5
    )
    close(log_bf("test y ~ when subject=id", y=y, when=when, id=np.tile(np.arange(30), 2)), np.log(expected))


@pytest.mark.parametrize(
    "model", ["y ~ g + x", "count ~ g exposure=t", "rating ~ g family=ordinal", "y ~ g + (1 | id)"]
)
def test_every_follow_up_works(model, workspace):
    script = f"test m {model} data=d[1:36, ]; c <- compare {model} data=d[1:36, ]\n"
    whole = evaluate(script + "m", d=D)
    assert pickle.loads(pickle.dumps(whole)) == whole == evaluate(script + "m", d=D)
    if "id" not in model:
        assert abs(evaluate(script + "sequential m", d=D).log_bf10[-1] - whole.log_bf10) < 1e-9
    assert abs(evaluate(script + "sensitivity m fixed_scale=[0.5, 1]", d=D).log_bf10[0] - whole.log_bf10) < 1e-9
    plots = "; ".join(f'plot {what} file="a.png"' for what in ("m", "m data", "m residuals", "c", "k"))
    steps = "k <- means m g; pairwise m; coefficients c; report c; contrast m g weights=c(1, 0, -1); "
    assert "ratios" in evaluate(f"{script}{steps}{plots}; report m", d=D).text


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("count ~ g trials=2", "more successes"),
        ("I(count - 3) ~ g family=poisson", "whole number"),
        ("t ~ g family=poisson", "whole number"),
        ("count ~ g exposure=t * y", "above 0"),
        ("g ~ x family=ordinal", "levels="),
        ("x ~ g family=ordinal", "categories"),
        ("I(y * 0) ~ g family=poisson", "constant"),
        ("y ~ g dispersion=half_normal(1)", "no effect"),
        ("y ~ g random_prior=rouder", "no effect"),
        ("x ~ g weights=count", "weights="),
        ("x ~ g family=linear exposure=t", "exposure"),
        ("count ~ g + offset(log(t)) vs count ~ 1 family=poisson", "offset"),
        ("spread ~ pair family=poisson log_ratio>0", "overdispersion=FALSE"),
        ("y ~ g prior=normal(0, 1)", "fixed_scale"),
    ],
)
def test_mistakes(statement, words):
    assert words in str(refusal(f"test {statement} data=d", d=D))
