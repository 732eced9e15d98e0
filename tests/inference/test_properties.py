"""Identities that every family must satisfy, on seeded random inputs."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats

from bayesdsl import evaluate
from bayesdsl.inference import engine
from support import close, log_bf, refusal

RANDOM, ROWS = np.random.default_rng(7), 24
N, M = (np.round(np.exp(RANDOM.uniform(1.2, 9, ROWS))) for _ in range(2))
DATA = {
    "n": N,
    "m": M,
    "k": np.floor(RANDOM.random(ROWS) * (N + 1)),
    "j": np.floor(RANDOM.random(ROWS) * (M + 1)),
    "t": RANDOM.standard_t(2, ROWS) * 3,
    "r": np.tanh(RANDOM.normal(0, 1, ROWS)),
    "s": np.exp(RANDOM.uniform(-3, 2, ROWS)),
}
# The data, a prior symmetric about the null, the parameter and the null.
FAMILIES = {
    "binomial": ("k=k n=n", "beta(s, s)", "p", 0.5),
    "logistic": ("k=k n=n", "logit_logistic(0.3, s)", "p", 0.3),
    "z": ("z=t n=n", "normal(0, s)", "delta", 0),
    "t": ("t=t n=n", "cauchy(0, s)", "delta", 0),
    "two samples": ("t=t n1=n n2=m", "cauchy(0, s)", "delta", 0),
    "informed t": ("t=t n=n", "student_t(3, 0, s)", "delta", 0),
    "estimate": ("estimate=t se=s df=n", "uniform(-4, 4)", "theta", 0),
    "correlation": ("r=r n=n", "stretched_beta(s)", "rho", 0),
    "a/b": ("k1=k n1=n k2=j n2=m", "normal(0, s)", "log_or", 0),
    "kendall": ("z=t n=n family=kendall", "kendall_beta(s)", "tau", 0),
    "rates": ("count1=k exposure1=s count2=j exposure2=m", "normal(0, s)", "log_ratio", 0),
    "unequal": ("mean1=t sd1=s n1=n mean2=0 sd2=1 n2=m variance=unequal", "cauchy(0, 1)", "delta", 0),
}
each_family = pytest.mark.parametrize(("data", "prior", "name", "null"), FAMILIES.values(), ids=FAMILIES)


@each_family
def test_swapping_the_hypotheses_inverts_the_factor(data, prior, name, null):
    forward = log_bf(f"test {data} prior={prior} {name}>{null} vs {name}={null}", **DATA)
    close(log_bf(f"test {data} {name}={null} vs prior={prior} {name}>{null}", **DATA), -forward)


def test_bf10_times_bf01_is_one():
    result = evaluate("test t=r n=n", **DATA)
    close(result.bf10 * result.bf01, np.ones(ROWS), 1e-12)
    close(result.p_h1 + result.p_h0, np.ones(ROWS), 1e-12)


@each_family
def test_one_sided_factors_average_to_the_two_sided_one(data, prior, name, null):
    above, below = (log_bf(f"test {data} prior={prior} {name}{sign}{null} method=quadrature", **DATA) for sign in "><")
    close(np.logaddexp(above, below) - np.log(2), log_bf(f"test {data} prior={prior} vs {name}={null}", **DATA))


@pytest.fixture
def both_routes(monkeypatch):
    """Checks that a statement's default route agrees with the general one, and integrates fewer rows than it does."""
    rows, original = Counter(), engine.joint_integral

    def counted(likelihood, composite):
        if not isinstance(likelihood, engine.NoData):
            rows[type(likelihood)] += max(likelihood.size, composite.size)
        return original(likelihood, composite)

    def check(statement, **data):
        fast = log_bf(statement, **data)
        before = rows.copy()
        close(fast, log_bf(f"{statement} method=quadrature", **data))
        assert all(before[kind] < count for kind, count in (rows - before).items())
        assert rows != before

    monkeypatch.setattr(engine, "joint_integral", counted)
    return check


@pytest.mark.parametrize(
    "family", ["binomial", "z", "t", "two samples", "correlation", "unequal", "logistic", "informed t", "a/b", "rates"]
)
@pytest.mark.parametrize("claim", ["vs {name}={null}", "{name}>{null}", "{name}<{null}", "vs {name} in [0.05, 0.4]"])
def test_fast_routes_equal_the_general_one(family, claim, both_routes):
    data, prior, name, null = FAMILIES[family]
    rows = {key: values[: 4 if "unequal" in data else ROWS] for key, values in DATA.items()}
    both_routes(f"test {data} prior={prior} {claim.format(name=name, null=null)}", **rows)


@pytest.mark.parametrize("claim", ["vs rate=1", "rate>1", "vs rate in [0.5, 2]"])
def test_poisson_closed_form_equals_the_general_route(claim, both_routes):
    both_routes(f"test count=k exposure=n prior=gamma(s, 2) {claim}", **DATA)


@pytest.mark.parametrize("data", ["t=r n=n", "t=r n1=n n2=m", "z=t n=n", "estimate=r se=s"])
def test_the_fast_route_of_meta_equals_the_general_one(data, both_routes):
    both_routes(f"meta {data} effects=common prior=cauchy(0, [0.001, 0.1, 1, 30])", **DATA)


@each_family
def test_a_batch_equals_its_rows(data, prior, name, null):
    statement, rows = f"test {data} prior={prior} {name}>{null}", {key: values[:5] for key, values in DATA.items()}
    batch = evaluate(statement, **rows)
    singles = [evaluate(statement, **{key: values[row] for key, values in rows.items()}) for row in range(5)]
    for field in ("log_bf10", "median", "p_value"):
        close(batch[field], [single[field] for single in singles])


def test_a_batch_larger_than_one_block_keeps_its_order():
    t = np.linspace(-4, 4, 70_001)
    close(log_bf("test z=t n=24", t=t), t**2 / 2 * 24 / 25 - np.log(5))


@pytest.mark.parametrize(
    ("first", "more", "total"),
    [
        ("k=k n=n prior=beta(s, 2) p>0.4", "k=j n=m", "k=k+j n=n+m prior=beta(s, 2) p>0.4"),
        ("count=k exposure=n prior=gamma(2, s) vs rate=1", "count=j exposure=m",
         "count=k+j exposure=n+m prior=gamma(2, s) vs rate=1"),
        ("counts=[3, 9, 1] vs p=[1, 2, 1]", "counts=[4, 0, 2]", "counts=[7, 9, 3] vs p=[1, 2, 1]"),
    ],
)  # fmt: skip
def test_updating_in_steps_equals_updating_at_once(first, more, total):
    close(log_bf(f"test x {first}; update x {more}; x", **DATA), log_bf(f"test {total}", **DATA))


def test_evidence_in_steps_equals_evidence_at_once():
    a, b = "a <x: 0.2, y: 0.7, z: 0.5>", "not b <x: 0.9, y: 0.1, z: 0.5>"
    weights = np.array([1, 2, 3]) * [0.2, 0.7, 0.5] * [0.1, 0.9, 0.5]
    start = "d <- hypotheses <x: 1, y: 2, z: 3> given"
    for script in (f"{start} {a}, {b}", f"{start} {b}; update d given {a}"):
        close(evaluate(script).posterior, weights / weights.sum(), 1e-12)


def test_a_long_run_of_evidence_does_not_underflow():
    result = evaluate("likelihood e <a: 1e-9, b: 1.001e-9>; hypotheses <a: 1, b: 1> given " + ", ".join(["e"] * 500))
    close(result.posterior["b"] / result.posterior["a"], 1.001**500)


def test_p_values_match_scipy():
    k, n, t, r = (DATA[key] for key in "kntr")
    exact = [stats.binomtest(int(a), int(b), 0.3).pvalue for a, b in zip(k, n, strict=True)]
    np.testing.assert_allclose(evaluate("test k=k n=n vs p=0.3", **DATA).p_value, exact, rtol=1e-7, atol=1e-290)
    np.testing.assert_allclose(evaluate("test t=t n=n delta<0", **DATA).p_value, stats.t.cdf(t, n - 1))
    two_sided = 2 * stats.beta.sf(np.abs(r), n / 2 - 1, n / 2 - 1, -1, 2)
    np.testing.assert_allclose(evaluate("test r=r n=n", **DATA).p_value, two_sided, rtol=1e-7, atol=1e-290)
    table = [[12, 5, 9], [3, 14, 8]]
    close(evaluate("test table=x", x=table).p_value, stats.chi2_contingency(table).pvalue)


def test_posterior_quantiles_match_the_conjugate_ones():
    result, exact = (
        evaluate("posterior k=k n=n prior=beta(s, 2)", **DATA),
        stats.beta(DATA["k"] + DATA["s"], N - DATA["k"] + 2),
    )
    close(
        [result.median, result.lower, result.upper, result.mean], [*exact.ppf([[0.5], [0.025], [0.975]]), exact.mean()]
    )


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("test count=3 exposure=3 prior=student_t(1e6, 0, 1) rate>1", -0.310816),
        ("meta k=[2, 1] n=[30, 40] effects=common vs p in [0, 0.1]", -4.83855),
        ("test counts=[1, 0] prior=dirichlet(1e15) vs p=[9, 1]", np.log(0.5 / 0.9)),
        ("test t=2 n=30 prior=normal(0.5, 0.3) vs prior=normal(0, 1) delta<0.4", 1.1485),
        ("test r=-0.0013232 n=4380700 prior=cauchy(0, 0.46084) rho in [0, 1] vs rho=0", -8.123359),
        ("test k=10 n=10 vs p=1", -np.log(11)),
    ],
)
def test_corners_of_the_domain(script, expected):
    """The rounded values are from the references in benchmarks/accuracy."""
    close(log_bf(script), expected, 5e-5)


@pytest.mark.parametrize(
    ("script", "words"),
    [("test t=2 n=30 prior=cauchy(0.5, 1e-20)", "cannot be computed"), ("test k=9 n=10 vs p=1", "impossible under H0")],
)
def test_what_cannot_be_computed_is_refused(script, words):
    assert words in refusal(script).message


def test_two_rates_against_scipy():
    def chance(log_ratio):
        return stats.binom.pmf(24, 36, 1 / (1 + 1450 / 1100 * np.exp(-log_ratio)))

    result = evaluate("test count1=24 exposure1=1100 count2=12 exposure2=1450")
    close(result.bf10, stats.norm.expect(chance, lb=-8, ub=8) / chance(0))
    close(result.p_value, stats.binomtest(24, 36, 1100 / 2550).pvalue)
