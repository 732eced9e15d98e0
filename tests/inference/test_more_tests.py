"""Ranks, correlations, survival, statistics from papers, and A/B decisions, against scipy and simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from bayesdsl import evaluate
from bayesdsl.inference.families import orderings
from support import close, log_bf, refusal

rng = np.random.default_rng(12)
D = pd.DataFrame(rng.normal(size=(40, 4)) + rng.normal(size=(40, 1)), columns=list("abcz")).assign(g=list("pq") * 20)
D["time"], D["died"] = np.ceil(rng.exponential(np.where(D.g == "p", 4, 9))), 1 * (rng.random(40) < 0.8)


@pytest.mark.parametrize("y", [[1, 2, 3, 4, 5], [1, 1, 2, 2, 3], [2, 1, 4, 3, 5], [-1, 2, 0, 2, -2], [1, 2, 0, 0, 3]])
def test_ranks_are_the_chance_of_the_order(y):
    y, is_signed, is_first = np.array(y), min(y) < 1, np.array([True, False, True, False, False])
    keys = np.abs(y) if is_signed else y

    def chance(delta):
        latent = np.random.default_rng(1).normal(size=(1_500_000, 5)) + delta * (1 if is_signed else is_first)
        holds = ((latent * y >= 0).all(axis=1), np.abs(latent)) if is_signed else (True, latent)
        pairs = np.argwhere(keys[:, None] < keys)
        return np.mean(holds[0] & (holds[1][:, pairs[:, 0]] < holds[1][:, pairs[:, 1]]).all(axis=1))

    found = log_bf(f"test y ~ {1 if is_signed else 'g'} family=rank delta=0.8 vs delta=0", y=y, g=~is_first)
    assert abs(found - np.log(chance(0.8) / chance(0))) < 0.05


def test_complete_separation():
    def chance(delta):
        return stats.norm.expect(lambda x: 30 * special.ndtr(x) ** 29 * special.ndtr(delta - x) ** 20, lb=-9, ub=9)

    angles = (np.arange(400) + 0.5) / 400 * np.pi - np.pi / 2
    expected = np.log(np.mean([chance(0.5**0.5 * np.tan(x)) for x in angles[200:]]) / 2 * special.comb(50, 20))
    close(log_bf("test y ~ g family=rank", y=-np.arange(50), g=np.arange(50) >= 20), expected, 1e-4)
    signs = np.log(np.mean((2 * special.ndtr(0.5**0.5 * np.tan(angles))) ** 12))
    close(log_bf("test y ~ 1 family=rank", y=np.arange(1, 13)), signs, 1e-4)


@pytest.mark.parametrize("formula", ["y ~ g", "round(y) ~ g", "y ~ 1", "round(2 * y) ~ 1"])
def test_the_route_for_large_samples_is_within_its_error(formula, monkeypatch):
    data = {"g": np.arange(160) % 2, "y": np.random.default_rng(3).normal(np.arange(160) % 2 * 0.4)}
    exact = evaluate(f"test {formula} family=rank", **data)
    monkeypatch.setattr(orderings, "_MOST_WORK", 0)
    monkeypatch.setattr("bayesdsl.inference.engine.TABLE_TOLERANCE", 1)
    rough = evaluate(f"test {formula} family=rank", **data)
    assert exact.log_error < 2e-4 and 0 < abs(rough.log_bf10 - exact.log_bf10) < rough.log_error


@pytest.mark.parametrize("effect", [0, 0.3, 1])
def test_three_exact_values_correct_the_whole_curve(effect, monkeypatch):
    data = {"g": np.arange(150) % 2, "y": np.random.default_rng(3).normal(np.arange(150) % 2 * effect)}
    quick = log_bf("test y ~ g family=rank", **data)
    monkeypatch.setattr("bayesdsl.inference.families.ranks._FEW", 1000)
    slow = log_bf("test y ~ g family=rank", **data)
    assert quick != slow
    close(quick, slow, 1e-4)


def test_classical_p_values():
    p, q = (D.a.round()[D.g == level] for level in "pq")
    close(
        evaluate("test round(a) ~ g family=rank data=d", d=D).p_value,
        stats.mannwhitneyu(p, q, use_continuity=False).pvalue,
    )
    close(
        evaluate("test round(a) ~ 1 family=rank data=d", d=D).p_value,
        stats.wilcoxon(D.a.round(), method="approx").pvalue,
    )
    close(
        evaluate("test ~ round(a) + round(b) family=kendall data=d", d=D).p_value,
        stats.kendalltau(D.a.round(), D.b.round()).pvalue,
    )
    groups = [stats.CensoredData.right_censored(part.time, part.died == 0) for _, part in D.groupby("g")]
    close(evaluate("test Surv(time, died) ~ g data=d", d=D).p_value, stats.logrank(*groups).pvalue)
    close(evaluate("test F=3.2 df1=2 df2=45").p_value, stats.f.sf(3.2, 2, 45))


def test_survival_is_efrons_partial_likelihood():
    def partial(beta):
        risk, total = np.exp(beta * (D.g == "p")), 0
        for time in D.time[D.died == 1].unique():
            dead = (D.time == time) & (D.died == 1)
            total += (
                np.log(risk[dead]).sum()
                - np.log(risk[D.time >= time].sum() - np.arange(dead.sum()) / dead.sum() * risk[dead].sum()).sum()
            )
        return total

    for response in ("Surv(time, died)", "Surv(time, died + 1)", "Surv(time, died == 1)"):
        close(log_bf(f"test {response} ~ g log_hr=0.7 vs log_hr=0 data=d", d=D), partial(0.7) - partial(0), 1e-5)


def test_the_kaplan_meier_curve(workspace):
    (panel,) = evaluate('test m Surv(time, died) ~ g data=d; plot m data file="a.png"', d=D).describe().chart.panels
    own = D[D.g == "p"]
    curve = stats.ecdf(stats.CensoredData.right_censored(own.time, own.died == 0)).sf
    close(panel.series[1].y, curve.evaluate(panel.series[1].x))


def test_each_pair_of_a_matrix_keeps_its_own_rows(workspace):
    d = D.assign(a=D.a.mask(D.index < 5), c=D.c.mask(D.index > 36))
    for options in ("", "family=kendall", "partial=z + g"):
        singles = [log_bf(f"test ~ {pair} {options} data=d", d=d) for pair in ("a + b", "a + c", "b + c")]
        matrix = evaluate(f'm <- test ~ a + b + c {options} data=d; plot m file="a.png"; report m; m', d=d)
        close(matrix.log_bf10, singles)
        assert matrix.log_bf10["c:b"] == matrix.log_bf10[2] and "below the diagonal" in str(matrix)


def test_partial_correlation():
    inverse = np.linalg.inv(D[["a", "b", "c", "z"]].corr())
    r = -inverse[0, 1] / np.sqrt(inverse[0, 0] * inverse[1, 1])
    close(log_bf("test ~ a + b partial=c + z data=d", d=D), log_bf("test r=r n=38", r=r))


@pytest.mark.parametrize(
    ("paper", "plain"),
    [
        ("test t=[2.9, 1] df=[38, 20] groups=[2, 2]", "test t=[2.9, 1] n1=[20, 11] n2=[20, 11]"),
        ("test t=2.9 df=19 groups=1", "test t=2.9 n=20"),
        ("test d=0.5 n=16 groups=1 delta>0", "test t=2 n=16 delta>0"),
        ("meta d=[0.5, 0.25] n1=32 n2=32", "meta t=[2, 1] n1=32 n2=32"),
        (f"test p_value={2 * stats.t.sf(2.5, 28)} n1=10 n2=20", "test t=2.5 n1=10 n2=20"),
        ("test F=6.25 df1=1 df2=28", "test t=2.5 n1=15 n2=15"),
        (
            "test estimate=1 ci=[1 - 1.959963984540054, 1 + 1.959963984540054] prior=normal(0, 2)",
            "test estimate=1 se=1 prior=normal(0, 2)",
        ),
        ("meta ratio=[2, 1] ci=[[1, 4], [0.5, 2]]", "meta ratio=[2, 1] lower=[1, 0.5] upper=[4, 2]"),
        (
            "test ratio=[2, 1] ci=[c(1, 0.5), c(4, 2)]",
            "test estimate=log([2, 1]) se=log(2) / 1.959963984540054 prior=normal(0, 1)",
        ),
    ],
)
def test_statistics_from_a_paper(paper, plain):
    close(log_bf(paper), log_bf(plain))


@pytest.mark.parametrize(
    "data",
    ["a ~ g family=rank", "a ~ 1 family=rank", "~ a + b family=kendall", "~ a + b partial=c", "Surv(time, died) ~ g"],
)
def test_follow_ups_come_free(data, workspace):
    script = (
        f'm <- test {data} data=d[1:14, ]; plot m file="a.png"; plot m data file="a.png"; report m; sensitivity m\n'
    )
    path = evaluate(script + "sequential m", d=D).log_bf10
    close(path[[9, 13]], [log_bf(f"test {data} data=d[1:{n}, ]", d=D) for n in (10, 14)])


@pytest.mark.parametrize("counts", [(149, 2400, 122, 2380), (0, 12, 40, 300), (3, 9, 1, 4)])
@pytest.mark.parametrize("prior", ["normal(0.2, 1)", "beta(2, 3)"])
def test_ab_decisions_against_weighted_draws(counts, prior):
    (k1, n1, k2, n2), random = counts, np.random.default_rng(4)
    first, second = random.beta(k1 + 0.3, n1 - k1 + 0.3, 2_000_000), random.beta(k2 + 0.3, n2 - k2 + 0.3, 2_000_000)
    one, two = special.logit(first), special.logit(second)
    own = (
        stats.norm.pdf(one - two, 0.2) * stats.norm.pdf((one + two) / 2, 0, 10)
        if "normal" in prior
        else (first * second) ** 2 * ((1 - first) * (1 - second)) ** 3
    )
    weights, gap = own / (first * (1 - first) * second * (1 - second)) ** 0.3, first - second
    result, sd = (
        evaluate(f"test k1={k1} n1={n1} k2={k2} n2={n2} prior={prior} log_or<0"),
        np.sqrt(np.cov(gap, aweights=weights)),
    )
    close(
        [result.p_better, result.expected_loss / sd, result.difference / sd],
        np.average([gap > 0, np.maximum(-gap, 0) / sd, gap / sd], 1, weights),
        0.004,
    )
    for name, values in (("difference", gap), ("lift", first / second - 1)):
        ends = np.quantile(values, [0.025, 0.975], weights=weights, method="inverted_cdf")
        np.testing.assert_allclose([result[f"{name}_lower"], result[f"{name}_upper"]], ends, atol=0.01 * np.ptp(ends))


def test_an_ab_design_has_its_power():
    plan, random = evaluate("design family=ab rate=0.05 lift=10% power=0.8 daily=4000"), np.random.default_rng(5)
    k1, k2 = random.binomial(int(plan.n), [[0.055], [0.05]], (2, 20_000))
    assert abs(np.mean(log_bf("test k1=k1 n1=n k2=k2 n2=n", k1=k1, k2=k2, n=plan.n) > np.log(10)) - 0.8) < 0.01
    assert plan.days == np.ceil(plan.n / 2000)
    sequence = evaluate("design family=ab rate=0.05 lift=10% max_n=60000 step=20000 min_n=20000")
    k1, k2 = random.binomial(20_000, [[[0.055]], [[0.05]]], (2, 3, 10_000)).cumsum(axis=1).reshape(2, -1)
    paths = log_bf("test k1=k1 n1=n k2=k2 n2=n", k1=k1, k2=k2, n=np.repeat([2e4, 4e4, 6e4], 10_000)).reshape(3, -1)
    ends = paths[(np.abs(paths) > np.log(10)).argmax(axis=0), np.arange(10_000)]
    assert abs(np.mean(ends > np.log(10)) - sequence.power) < 0.025


def test_daily_monitoring():
    d = pd.DataFrame({"variant": list("AB") * 4, "orders": [50, 61, 48, 60, 55, 66, 47, 63], "visitors": 1000})
    path = log_bf("test m orders ~ variant trials=visitors data=d; sequential m", d=d)
    close(
        path[1::2],
        log_bf(
            "test k1=a n1=n k2=b n2=n", a=d.orders[::2].cumsum(), b=d.orders[1::2].cumsum(), n=1000 * np.arange(1, 5)
        ),
    )


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("~ a + b family=spearman data=d", "kendall"),
        ("a ~ cut(b, 3) family=rank data=d", "ordinal"),
        ("family=rank t=2 n=9", "raw data"),
        ("~ a + b partial=a data=d", "both"),
        ("~ a + b partial=I(2 * a) data=d", "too little variation"),
        ("a ~ b partial=c data=d", "no effect"),
        ("~ a + b + g data=d", "numeric"),
        ("Surv(time, died) ~ g p > q data=d", "log_hr>0"),
        ("Surv(time, died) ~ g + a data=d", "no other term"),
        ("Surv(time, time) ~ g data=d", "censored"),
        ("Surv(a, died) ~ g data=d", "negative"),
        ("d=0.5 n=40 groups=2", "n1="),
        ("p_value=0 n=40 groups=1", "p_value"),
        ("ratio=2 ci=[3, 4]", "hold the ratio"),
        ("estimate=2.9 ci=[1.2, 12] prior=normal(0, 1)", "ratio="),
        ("ratio=2 ci=[1, 3, 4]", "two ends"),
        ("F=2 df1=2 df2=9 prior=cauchy(1, 1)", "centred"),
    ],
)
def test_mistakes(statement, words):
    assert words in str(refusal(f"test {statement}", d=D))
