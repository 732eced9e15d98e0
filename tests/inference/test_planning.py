"""Designs against enumeration and direct simulation of whole studies, and the t test's variants against brute force."""

import numpy as np
import pytest
from scipy import special, stats

from bayesdsl import evaluate
from support import close, log_bf, refusal


def outcomes(log_factors, threshold, weights=None):
    first, null = (np.average(sign * log_factors >= np.log(threshold), weights=weights) for sign in (1, -1))
    return [first, null, 1 - first - null]


def chances(design, world):
    kinds = ("right", "misleading") if world == "H1" else ("misleading", "right")
    return [design[kind][world] for kind in (*kinds, "inconclusive")]


@pytest.mark.parametrize(
    ("truth", "law"), [("0.65", stats.binom(200, 0.65)), ("beta(6, 4)", stats.betabinom(200, 6, 4))]
)
def test_a_binomial_design_equals_enumeration(truth, law):
    k = np.arange(201)
    logs = special.betaln(k + 1, 201 - k) + 200 * np.log(2)
    design = evaluate(f"design family=binomial truth={truth} threshold=6 n=200")
    close(chances(design, "H1"), outcomes(logs, 6, law.pmf(k)), 1e-7)
    close(chances(design, "H0"), outcomes(logs, 6, stats.binom.pmf(k, 200, 0.5)), 1e-7)


def test_a_binomial_design_with_a_null_near_zero():
    n, k = 100_000, np.arange(1500, 3000)
    logs = -np.log(n + 1) - stats.binom.logpmf(k, n, 0.02)
    design = evaluate("design family=binomial truth=0.0212 n=n vs p=0.02", n=n)
    close(chances(design, "H1"), outcomes(logs, 10, stats.binom.pmf(k, n, 0.0212)), 1e-7)


def test_a_binomial_sample_size_is_past_the_sawtooth():
    n = int(evaluate("design family=binomial truth=0.7 power=0.8").n)

    def power(size):
        k = np.arange(size + 1)
        return outcomes(special.betaln(k + 1, size + 1 - k) + size * np.log(2), 10, stats.binom.pmf(k, size, 0.7))[0]

    assert power(n - 1) < 0.8 <= min(map(power, range(n, 2 * n)))


def test_a_z_design_has_a_closed_form():
    critical = np.sqrt((2 * np.log(10) + np.log(51)) * 51 / 50)
    z = stats.norm(0.3 * 50**0.5, 1.5**0.5)
    close(evaluate("design family=z truth=normal(0.3, 0.1) n=50").power, z.sf(critical) + z.cdf(-critical), 1e-6)


def test_t_and_correlation_designs_match_simulated_data():
    x, noise = np.random.default_rng(1).normal(size=(2, 20_000, 30))
    t = stats.ttest_ind(x + 0.6, noise, axis=1).statistic
    design = evaluate("design family=t groups=2 truth=0.6 threshold=3 n=30")
    close(chances(design, "H1"), outcomes(log_bf("test t=t n1=30 n2=30", t=t), 3), 0.012)
    r = stats.pearsonr(x, 0.4 * x + 0.84**0.5 * noise, axis=1).statistic
    design = evaluate("design family=correlation truth=0.4 threshold=3 n=30")
    close(chances(design, "H1"), outcomes(log_bf("test r=r n=30", r=r), 3), 0.012)


def test_a_sequential_design_matches_following_each_study():
    y, n = np.random.default_rng(2).normal(0.4, 1, (4000, 40)), np.arange(5, 41)
    t = np.array([stats.ttest_1samp(y[:, :size], 0, axis=1).statistic for size in n]).T
    paths = log_bf("test t=t n=n delta>0", t=t.ravel(), n=np.tile(n, 4000)).reshape(t.shape)
    crossed = np.abs(paths) >= np.log(6)
    stop = np.where(crossed.any(axis=1), crossed.argmax(axis=1), -1)
    design = evaluate("design family=t truth=0.4 threshold=6 min_n=5 max_n=40 delta>0")
    close(chances(design, "H1"), outcomes(paths[np.arange(4000), stop], 6), 0.03)
    close(design.mean_n["H1"], n[stop].mean(), 0.03)


def test_a_t_design_averages_over_the_prior():
    random = np.random.default_rng(3)
    n = evaluate("design family=t power=0.8").n
    t = stats.nct.rvs(n - 1, stats.cauchy.rvs(0, (n / 2) ** 0.5, 100_000, random_state=random), random_state=random)
    close(outcomes(log_bf("test t=t n=n", t=t, n=n), 10)[0], 0.8, 0.005)


def test_a_truth_of_no_effect_plans_for_evidence_for_h0():
    design = evaluate("design family=t truth=0 threshold=3 power=0.8")
    assert design.right["H0"] >= 0.8 > evaluate("design family=t threshold=3 n=n", n=design.n - 1).right["H0"]


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("design truth=0.5 n=20", "family="),
        ("design family=t truth=0.5 n=20 power=0.8", "exactly one"),
        ("design family=t truth=-0.5 power=0.8 delta>0", "No sample size"),
        ("design family=binomial truth=1.5 n=20", "between 0 and 1"),
        ("design family=correlation groups=2 n=20", "no effect"),
        ("test t=2 n1=9 n2=9 variance=unequal", "standard deviation"),
        ("test mean=3 sd=1 n=9 vs mu in [2, 4]", "units=raw"),
        ("test mean=3 sd=1 n=9 units=raw", "no default prior"),
    ],
)
def test_mistakes(script, words):
    assert words in str(refusal(script))


def test_unequal_variances_match_brute_force():
    """A grid over both log variances and the effect, with only the grand mean integrated on paper."""
    (sd1, n1), (sd2, n2), gap = (4, 10), (1, 40), 2.5
    v1, v2 = np.exp(np.meshgrid(np.linspace(-2, 9, 120), np.linspace(-2, 3, 120), indexing="ij"))[..., None]
    rho = v2 / (v1 + v2)
    spreads = stats.chi2.pdf((n1 - 1) * sd1**2 / v1, n1 - 1) / v1 * stats.chi2.pdf((n2 - 1) * sd2**2 / v2, n2 - 1) / v2
    pooled, se = np.sqrt(((n1 - 1) * v1 + (n2 - 1) * v2) / (n1 + n2 - 2)), np.sqrt(v1 / n1 + v2 / n2)
    delta = np.append(0, np.linspace(-8, 10, 361))
    likelihood = (spreads * rho * (1 - rho) * stats.norm.pdf(gap, delta * pooled, se)).sum(axis=(0, 1))
    expected = np.log(likelihood[1:] @ stats.cauchy.pdf(delta[1:], 0, 0.5**0.5) * 0.05 / likelihood[0])
    data = "mean1=2.5 sd1=4 n1=10 mean2=0 sd2=1 n2=40"
    result = evaluate(f"test {data} variance=unequal")
    close(result.log_bf10, expected, 1e-7)
    close(result.p_value, stats.ttest_ind_from_stats(2.5, 4, 10, 0, 1, 40, equal_var=False).pvalue)
    close(log_bf(f"test {data}"), expected, 1e-7)
    assert "With variance=unequal" in str(evaluate("test mean1=1.1 sd1=1.3 n1=10 mean2=0 sd2=1 n2=40"))
    assert "unequal" not in str(evaluate(f"test {data} variance=equal"))
    assert "unequal" not in str(evaluate("test mean1=2 sd1=1 n1=40 mean2=0 sd2=1.1 n2=40"))


def test_raw_units_use_the_student_t_likelihood():
    theta = np.linspace(-60, 60, 240_001)
    likelihood, prior = stats.t.pdf(theta, 18, 3, 4 / 5**0.5), stats.norm.pdf(theta, 0, 5)
    inside = np.clip((1 - np.abs(theta)) / 0.0005 + 0.5, 0, 1)
    expected = np.average(likelihood, weights=prior * (1 - inside)) / np.average(likelihood, weights=prior * inside)
    data = "mean1=13 sd1=4 n1=10 mean2=10 sd2=4 n2=10"
    close(log_bf(f"test {data} units=raw prior=normal(0, 5) vs mu in [-1, 1]"), np.log(expected), 1e-6)
