"""Means, contrasts, directions and averaged coefficients, against R's emmeans and lme4 and against brute force."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bayesdsl import evaluate
from support import ROOT, close, log_bf, refusal

TEETH = pd.read_csv(ROOT / "examples/data/ToothGrowth.csv")
UNBALANCED = TEETH.drop([0, 1, 2, 3, 34, 57])
MODEL = "test m len ~ supp * factor(dose) data=d\n"
TRIALS = pd.read_csv(ROOT / "examples/data/cueing_trials.csv").query("correct == 1 and id <= 10")


def test_means_and_simple_effects_are_those_of_emmeans():
    means = evaluate(MODEL + "means m dose", d=UNBALANCED)
    close(means.mean, [10.7944444, 19.735, 26.0311111], 1e-7)
    close(means.lower, [8.80737987, 18.0489198, 24.29882838], 1e-7)
    simple = evaluate(MODEL + "contrast m supp by=dose", d=UNBALANCED)
    close(simple.estimate, [4.58888889, 5.93, -0.21777778], 1e-7)
    close(simple.estimate / simple.t, [1.97655448, 1.67716209, 1.72312025], 1e-7)
    assert simple.log_bf10["1"] == simple.log_bf10[1]


def test_a_mixed_model_has_the_errors_of_lme4():
    script = "test m rt ~ cue + load + (1 | id) + (1 | trial) data=d; contrast m cue weights=c(invalid=1, valid=-1)"
    result = evaluate(script, d=TRIALS)
    close([result.estimate, result.estimate / result.t], [30.2864913, 5.98636866], 1e-5)


@pytest.mark.parametrize("claim", ["", "delta>0", "vs delta in [-0.2, 0.2]", "prior=normal(0.5, 0.2)", "VC > OJ"])
@pytest.mark.parametrize("spread", [1, 5])
def test_two_groups_alone_are_the_two_sample_test(claim, spread):
    d = TEETH[:38].assign(len=lambda d: d.len * np.where(d.supp == "OJ", spread, 1))
    close(
        log_bf(f"test m len ~ supp data=d; contrast m supp {claim}", d=d),
        log_bf(f"test len ~ supp {claim} data=d", d=d),
    )


def test_within_subjects_each_has_their_own_contrast():
    cells = TRIALS.pivot_table("rt", "id", ["cue", "load"])
    own = (cells["invalid"] - cells["valid"]) @ np.array([1, -1])
    script = "test m rt ~ cue * load subject=id data=d; contrast m cue:load weights=[[1, -1], [0, 0], [-1, 1]]"
    close(log_bf(script, d=TRIALS), log_bf("test y ~ 1", y=own))


@pytest.mark.parametrize(("word", "weights"), [("linear", "[-4, -1, 5]"), ("quadratic", "[2, -3, 1]")])
def test_trends_follow_the_values_of_the_levels(word, weights):
    close(*(log_bf(MODEL + f"contrast m dose weights={each}", d=TEETH) for each in (word, weights)))


def test_the_chance_of_being_highest():
    d = pd.read_csv(ROOT / "examples/data/chickwts.csv")
    groups, rng, df = d.groupby("feed").weight, np.random.default_rng(1), len(d) - 6
    sigma = np.sqrt((groups.var() * (groups.size() - 1)).sum() / rng.chisquare(df, (400_000, 1)))
    draws = groups.mean().values + sigma * rng.normal(size=(400_000, 6)) / np.sqrt(groups.size().values)
    expected = np.bincount(draws.argmax(axis=1), minlength=6) / len(draws)
    close(evaluate("test m weight ~ feed data=d; means m", d=d).p_best, expected, 0.005)


def test_partial_orders_sum_over_the_full_ones():
    rng = np.random.default_rng(2)
    d = {"g": list("abc") * 12, "y": rng.normal(size=36) + np.tile([0.4, 0, 0.1], 12)}
    partial, *full = (
        log_bf(f"test y ~ g {order} vs unconstrained data=d", d=d)
        for order in ("a > b, a > c", "a > b > c", "a > c > b")
    )
    close(partial, np.logaddexp(*full) - np.log(2), 0.005)
    merged = {"y": d["y"], "g": list("aac") * 12}
    close(log_bf("test y ~ g a == b > c data=d", d=d), log_bf("test y ~ g a > c data=d", d=merged), 0.003)


def test_a_slope_has_a_direction_even_with_two_values():
    d = TEETH.assign(x=(TEETH.supp == "OJ") * 1)
    up, down = (log_bf(f"test len ~ dose + x x{sign}0 data=d", d=d) for sign in "><")
    assert up > 0 > down
    close(np.logaddexp(up, down) - np.log(2), log_bf("test len ~ dose + x keep=dose data=d", d=d), 0.003)


def test_averaged_slopes_against_draws_from_every_model():
    d = pd.read_csv(ROOT / "examples/data/attitude.csv")
    names, y, n, rng = (
        ["complaints", "learning", "advance"],
        (d.rating - d.rating.mean()).values,
        len(d),
        np.random.default_rng(3),
    )
    slopes, weights, r2 = [], [], {}
    for chosen in itertools.product([False, True], repeat=3):
        x = (d[names] - d[names].mean()).values[:, list(chosen)]
        g, fit = n / 8 / rng.chisquare(1, (100_000, 1)), np.linalg.lstsq(x, y)[0]
        r2[" + ".join(itertools.compress(names, chosen)) or "null"] = share = 1 - ((y - x @ fit) ** 2).sum() / (y @ y)
        weights.append((1 + g) ** ((n - 1 - len(fit)) / 2) * (1 + g * (1 - share)) ** (-(n - 1) / 2))
        shrink, own = g / (1 + g), np.zeros((len(g), 3))
        sd = np.sqrt(shrink * (y @ y) * (1 - shrink * share) / rng.chisquare(n - 1, g.shape))
        own[:, list(chosen)] = (
            shrink * fit + sd * rng.normal(size=(len(g), len(fit))) @ np.linalg.cholesky(np.linalg.inv(x.T @ x)).T
        )
        slopes.append(own)
    slopes, weights = np.vstack(slopes), np.concatenate(weights).ravel()
    result = evaluate("compare rating ~ complaints + learning + advance data=d", d=d)
    close(result.mean[1:], np.average(slopes, 0, weights), 0.003)
    for field, level in (("lower", 0.025), ("median", 0.5), ("upper", 0.975)):
        close(result[field][1:], np.quantile(slopes, level, 0, weights=weights, method="inverted_cdf"), 0.008)
    close([result.r2[name] for name in r2], list(r2.values()))


def test_describe_against_pandas():
    d = TEETH.assign(len=TEETH.len.mask(TEETH.index % 7 == 0))
    result, groups = evaluate("describe len ~ supp + dose data=d", d=d), d.groupby(["supp", "dose"]).len
    for ours, theirs in {
        "n": "count",
        "mean": "mean",
        "sd": "std",
        "median": "median",
        "min": "min",
        "max": "max",
    }.items():
        close(result[ours], groups.agg(theirs))
    whole = evaluate("describe d", d=d)
    assert (whole.missing["len"], whole.counts["supp:OJ"], result.n["VC:0.5"]) == (9, 30, 8)


def test_the_report_has_what_a_journal_expects():
    text = evaluate(MODEL + "report m", d=TEETH).text
    cell = TEETH.query("supp == 'OJ' and dose == 1").len
    assert f"OJ, 1 (M = {cell.mean():.2f}, SD = {cell.std():.2f}, n = 10)" in text
    assert "95% interval" in text and "R2 = 0.794" in text
    t = stats.ttest_ind(TEETH.len[30:], TEETH.len[:30])
    assert f"t(58) = {t.statistic:.2f}" in evaluate("test m len ~ supp data=d; k <- contrast m; report k", d=TEETH).text


@pytest.mark.parametrize("word", ["means", "contrast", "describe", "coefficients"])
def test_the_new_words_are_still_names(word):
    assert evaluate(f"{word} <- c(1, 3); {word}[1] <- 0; {word} < 2; {word} ≤ 2; x <- {word}; sum(x) + {word}[2]") == 6


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("contrast m dose", "needs weights"),
        ("contrast m dose weights=c(1, 1, -1)", "sum to 0"),
        ("contrast m dose weights=c(1, -1)", "each of 0.5, 1 and 2"),
        ("contrast m supp weights=c(OJ=1, XX=-1)", "XX"),
        ("contrast m supp by=supp", "only once"),
        ("contrast m supp:dose weights=c(1, -1)", "matrix"),
        ("means m", "supp and factor(dose)"),
        ("means m sup", "Did you mean supp"),
        ("test a len ~ supp + factor(dose) data=d; contrast a supp:dose weights=linear", "fixes this contrast"),
        ("test a k=3 n=9; means a", "formula"),
        ('g <- rep(c("low", "mid", "high"), 20); test a len ~ g data=d; contrast a g weights=linear', "in order"),
    ],
)
def test_mistakes(statement, words):
    assert words in str(refusal(MODEL + statement, d=TEETH))
