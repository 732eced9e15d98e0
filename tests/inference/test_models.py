import numpy as np
import pytest
from scipy import special, stats

from bayesdsl import BayesError, Session, bridge_sample, evaluate
from bayesdsl.inference.sampling import modes
from bayesdsl.numerics.sobol import sobol
from benchmarks import draws as known_draws
from benchmarks import known_models
from support import close, log_bf, refusal

Y = np.array([1.2, 0.4, 2.1, 1.7, 0.9])


def compared(body, options="", **data):
    return evaluate(f"model m {{\n{body}\n}}; compare m {options}", **data)


@pytest.mark.parametrize(
    "name",
    [
        "regression, 2 parameters",
        "logistic regression",
        "eight schools, centred",
        "eight schools, not centred, precise data",
        "two modes",
        "prior against the data",
        "heavy tails",
        "40 Poisson rates",
        "change point, discrete",
        "change point, continuous",
        "mixture of three",
        "truncated normal",
        "30 growth curves",
        "24 decay curves",
        "100 latent classes",
    ],
)
def test_the_known_evidence_is_found(name):
    known = known_models.MODELS[name]()
    result = compared(known.body, **known.data)
    assert result.log_marginal_error <= 0.005 and abs(result.log_marginal - known.log_marginal) < 0.01


@pytest.mark.parametrize("name", ["regression, 2 parameters", "eight schools, centred", "two modes", "heavy tails"])
def test_bridge_sampling_finds_the_known_evidence(name):
    known = known_models.MODELS[name]()
    result = compared(known.body, "method=bridge", **known.data)
    assert result.method == "bridge" and result.log_marginal_error <= 0.005
    assert abs(result.log_marginal - known.log_marginal) < 0.01


def test_a_mode_that_every_ascent_misses_is_found_by_the_second_search(monkeypatch):
    known, ascend = known_models.two_modes(), modes.Search.ascend

    def only_the_lesser(search):
        del ascend(search)[0]

    monkeypatch.setattr(modes.Search, "ascend", only_the_lesser)
    result = compared(known.body, **known.data)
    assert abs(result.log_marginal - known.log_marginal) < 0.01 and "2 separate modes" in str(result)
    monkeypatch.setattr(modes.Search, "population", lambda search: np.tile([[3.0, -0.7], [-3, -0.7]], (9, 1)))
    with pytest.raises(BayesError, match="sampler missed"):
        compared(known.body, **known.data)


def test_vague_gamma_priors_on_precisions():
    data = known_models.growth_data(12, 5, 0)
    y, grid = data["y"].reshape(12, 5), np.linspace(-5, 12, 900)
    within, between = np.exp(-grid)[:, None], np.exp(-grid)[:, None] + 5 * np.exp(-grid)
    means, total = y.mean(axis=1), between + 60e6
    squares = 60 * (y.var(axis=1).mean() / within + means.var() / between + means.mean() ** 2 / total)
    logs = -(48 * np.log(within) + 11 * np.log(between) + np.log(total) + squares + 60 * np.log(2 * np.pi)) / 2
    prior = stats.gamma.logpdf(np.exp(grid), 0.001, scale=1000) + grid + np.log(grid[1] - grid[0])
    body = (
        "mu ~ normal(0, 1000); a ~ gamma(0.001, 0.001); b ~ gamma(0.001, 0.001); u[g] ~ normal(mu, 1 / sqrt(a))\n"
        "observe y ~ normal(u[g], 1 / sqrt(b))"
    )
    assert abs(compared(body, **data).log_marginal - special.logsumexp(logs + prior + prior[:, None])) < 0.01


def test_the_posteriors_of_groups_are_their_conjugate_ones():
    y, g = np.array([0.0, 1, 3, 8, 20, 2, 5, 1, 0, 11]), np.arange(10)
    result = compared("r[g] ~ gamma(2, 0.5); observe y ~ poisson(r[g])", y=y, g=g)
    truth = stats.gamma(2 + y, scale=1 / 1.5)
    found = np.array([result.lower, result.median, result.upper, result.mean])
    assert np.abs((found - [*truth.ppf([[0.025], [0.5], [0.975]]), truth.mean()]) / truth.std()).max() < 0.08
    result = compared("z[g] ~ bernoulli(0.3); observe y ~ poisson(ifelse(z[g], 9, 2))", y=y, g=g)
    high, low = 0.3 * stats.poisson.pmf(y, 9), 0.7 * stats.poisson.pmf(y, 2)
    close([*result.mean, result.log_marginal], [*(high / (high + low)), np.log(high + low).sum()])


@pytest.mark.parametrize(
    ("prior", "values", "chances"),
    [
        ("discrete(c(3, 0.5, 1), weights=c(2, 1, 1))", [3, 0.5, 1], [0.5, 0.25, 0.25]),
        ("truncated(poisson(2), lower=1, upper=3)", [1, 2, 3], [0.375, 0.375, 0.25]),
        ("categorical(c(0.1, 0.9))", [1, 2], [0.1, 0.9]),
        ("binomial(2, 0.5)", [0, 1, 2], [0.25, 0.5, 0.25]),
    ],
)
def test_a_discrete_parameter_is_summed_out(prior, values, chances):
    joint = chances * stats.norm.pdf(Y, np.array(values)[:, None]).prod(axis=1)
    result = compared(f"k ~ {prior}; observe y ~ normal(k, 1)", y=Y)
    close([result.log_marginal, result.mean], [np.log(joint.sum()), joint @ values / joint.sum()])
    assert result.median == values[joint.argmax()]


def test_shares_of_categories_have_the_dirichlet_evidence():
    result = compared("p[1:3] ~ dirichlet(1); observe y ~ categorical(p)", y=list("aabbbcabbbbc"))
    assert abs(result.log_marginal - np.log(2 * 6 * 5040 * 2) + special.gammaln(15)) < 0.005
    assert np.abs(result.mean - np.array([4, 8, 3]) / 15).max() < 0.005


@pytest.mark.parametrize(
    "written",
    [
        "pnorm(k, sd=2, lower.tail=FALSE) + lgamma(k) + sin(k) + log(k, 2)",
        "ifelse(y < k & !(y > 2) | k %in% c(9), dgamma(y, k), pmax(k, y, 1))",
        "round(k / 3, 1) + cumsum(k * y) + sd(c(k, 1, y)) + y[k] - 2 * k * y - y + 3",
    ],
)
def test_a_parameter_goes_through_functions_as_a_number_does(written):
    heights = [stats.norm.logpdf(Y, evaluate(written, k=k, y=Y), 5).sum() for k in (1, 2)]
    found = compared(f"k ~ discrete(1:2); observe y ~ normal({written}, 5)", y=Y)
    close(found.log_marginal, special.logsumexp(heights, b=0.5))


@pytest.mark.parametrize(
    ("prior", "density"),
    [
        ("truncated(normal(0, 1), lower=1, upper=2)", stats.truncnorm(1, 2).pdf),
        (
            "mixture(0.3, normal(1, 0.1), cauchy(0, 1))",
            lambda x: 0.3 * stats.norm.pdf(x, 1, 0.1) + 0.7 * stats.cauchy.pdf(x),
        ),
        ("weibull(2, 3)", stats.weibull_min(2, scale=3).pdf),
    ],
)
def test_composite_priors(prior, density):
    x = np.arange(-3, 6, 1e-4) + 5e-5
    truth = np.log(1e-4 * density(x) @ stats.norm.pdf(Y, x[:, None]).prod(axis=1))
    close(compared(f"m ~ {prior}; observe y ~ normal(m, 1)", y=Y).log_marginal, truth, 1e-7)


@pytest.mark.parametrize(
    ("prior", "data", "log_joint"),
    [
        (
            "student_t(3, 0, 0.3)",
            "rep(9, 9) ~ student_t(30, a[g], 0.3)",
            lambda a: stats.t.logpdf(a, 3, 0, 0.3) + stats.t.logpdf(9, 30, a, 0.3),
        ),
        (
            "normal(0.5, 2)",
            "rep(4, 9) ~ normal(a[g]^2, 1)",
            lambda a: stats.norm.logpdf(a, 0.5, 2) + stats.norm.logpdf(4, a * a),
        ),
        (
            "mixture(0.5, normal(0, 0.01), normal(0, 2))",
            "rep(4, 9) ~ normal(a[g], 1)",
            lambda a: np.log(stats.norm.pdf(a, 0, 0.01) / 2 + stats.norm.pdf(a, 0, 2) / 2) + stats.norm.logpdf(4, a),
        ),
        (
            "exponential(0.5)",
            "rep(0.5, 9) ~ uniform(0, a[g])",
            lambda a: np.where(a > 0.5, np.log(0.5 / np.abs(a)) - a / 2, -np.inf),
        ),
    ],
    ids=["a far mode", "two modes", "a spike", "a bound"],
)
def test_groups_that_are_far_from_normal(prior, data, log_joint):
    a = np.arange(-12, 40, 1e-3) + 5e-4
    running, result = np.cumsum(np.exp(log_joint(a))), compared(f"a[g] ~ {prior}; observe {data}", g=np.arange(9))
    assert abs(result.log_marginal - 9 * np.log(1e-3 * running[-1])) < 0.01
    truth = np.interp([0.025, 0.5, 0.975], running / running[-1], a)
    assert np.abs([result.lower[0], result.median[0], result.upper[0]] - truth).max() < 0.04 * np.ptp(truth)


def test_a_group_prior_that_lies_mostly_below_the_smallest_float():
    result = compared("r[g] ~ gamma(0.001, 0.001); observe rep(0, 9) ~ poisson(r[g])", g=np.arange(9))
    assert abs(result.log_marginal - 0.009 * np.log(1 / 1001)) < 0.005


def test_a_truncation_past_the_smallest_float():
    logs = stats.poisson.logpmf(np.arange(180, 200), 1)
    found = compared("observe 181 ~ truncated(poisson(1), lower=180)").log_marginal
    close(found, logs[1] - special.logsumexp(logs), 1e-6)


def test_a_narrow_far_mode_of_one_parameter():
    result = compared("a ~ normal(0, 2); observe 0 ~ mixture(0.5, normal(a, 1), normal(a - 4, 0.01))")
    close(result.log_marginal, np.log(stats.norm.pdf([0, 4], 0, np.hypot(2, [1, 0.01])).mean()))


def test_named_chances_are_matched_to_categories_by_name():
    y = ["lo", "hi", "lo", "lo", "mid"]
    body = 'k <- factor(y, levels=c("lo", "mid", "hi")); p[k] ~ dirichlet(c(10, 1, 1)); observe y ~ categorical(p)'
    assert abs(compared(body, y=y).log_marginal - np.log(1 / (13 * 14 * 15 * 16 / 110))) < 0.005
    close(compared("observe y ~ categorical(c(mid=0.1, lo=0.7, hi=0.2))", y=y).log_marginal, np.log(0.7**3 * 0.02))
    assert "no names" in refusal("model m { observe y ~ categorical(c(0.1, 0.7, 0.2)) }; compare m", y=y).message


def test_groups_that_read_each_other_are_not_taken_apart():
    body = "a[g] ~ normal(0, 1); observe y ~ normal(a[g] + 0.5 * a[h], 1)"
    design = np.eye(5) + 0.5 * np.roll(np.eye(5), 1, axis=1)
    found = compared(body, y=Y, g=np.arange(5), h=(np.arange(5) + 1) % 5).log_marginal
    assert abs(found - stats.multivariate_normal(cov=np.eye(5) + design @ design.T).logpdf(Y)) < 0.005


def test_a_long_run_reports_its_progress_and_can_be_stopped():
    known, heard = known_models.regression(2), []

    def stop_once(message):
        if "sampling" in message and not heard:
            heard.append(message)
            raise KeyboardInterrupt

    session = Session(progress=stop_once)
    with pytest.raises(KeyboardInterrupt):
        session.evaluate(f"model m {{\n{known.body}\n}}; compare m", **known.data)
    assert abs(session.evaluate("compare m").log_marginal - known.log_marginal) < 0.01


def test_sobol_points_are_scipys():
    assert (sobol(40, 256, 5) == stats.qmc.Sobol(40, seed=5).random(256)).all()


def test_nested_sampling_is_within_its_stated_error():
    known = known_models.regression(2)
    result = evaluate(f"model m {{\n{known.body}\n}}; compare m method=nested", **known.data)
    assert abs(result.log_marginal - known.log_marginal) < result.log_marginal_error < 0.5


def test_one_parameter_and_none_are_integrated_exactly():
    script = (
        "model a { mu ~ normal(0, 2); shift <- mu; observe y ~ normal(shift, 1) }\nmodel b { observe y ~ normal(0, 1) }"
    )
    result = evaluate(f"{script}\ncompare a, b", y=Y)
    close(result.log_marginal, [stats.multivariate_normal(cov=np.eye(5) + 4).logpdf(Y), stats.norm.logpdf(Y).sum()])
    close([result.median, result.upper], stats.norm.ppf([0.5, 0.975], Y.sum() / 5.25, 5.25**-0.5), 1e-7)


@pytest.mark.parametrize(
    ("written", "known", "y"),
    [
        ("gamma(2, 3)", stats.gamma(2, scale=1 / 3).logpdf, Y),
        ("inv_gamma(2, 3)", stats.invgamma(2, scale=3).logpdf, Y),
        ("lognormal(1, 2)", stats.lognorm(2, scale=np.e).logpdf, Y),
        ("exponential(2)", stats.expon(scale=0.5).logpdf, Y - 0.4),
        ("half_normal(2)", stats.halfnorm(scale=2).logpdf, Y),
        ("half_cauchy(2)", stats.halfcauchy(scale=2).logpdf, Y),
        ("student_t(4, 1, 2)", stats.t(4, 1, 2).logpdf, Y),
        ("beta(2, 5)", stats.beta(2, 5).logpdf, Y / 3),
        ("uniform(0, 4)", stats.uniform(0, 4).logpdf, Y),
        ("binomial(5, 0.3)", stats.binom(5, 0.3).logpmf, Y.round()),
        ("weibull(2, 3)", stats.weibull_min(2, scale=3).logpdf, Y),
        ("negative_binomial(3, 2)", stats.nbinom(2, 0.4).logpmf, Y.round()),
        ("categorical(0.2, 0.3, 0.5)", lambda y: np.log([0.2, 0.3, 0.5])[y - 1], np.array([1, 3, 3, 2])),
        ("truncated(normal(-40, 1), lower=0)", stats.truncnorm(40, np.inf, -40).logpdf, Y),
        (
            "truncated(lognormal(0, 1), 0.1, 3)",
            lambda y: stats.lognorm.logpdf(y, 1) - np.log(np.diff(stats.lognorm.cdf([0.1, 3], 1))),
            Y,
        ),
        (
            "truncated(half_cauchy(2), upper=3)",
            lambda y: stats.halfcauchy.logpdf(y, 0, 2) - stats.halfcauchy.logcdf(3, 0, 2),
            Y,
        ),
        (
            "truncated(negative_binomial(3, 2), lower=1)",
            lambda y: stats.nbinom.logpmf(y, 2, 0.4) - np.log(0.84),
            Y.round() + 1,
        ),
        (
            "mixture(0.2, poisson(0), poisson(2))",
            lambda y: np.log(0.2 * (y == 0) + 0.8 * stats.poisson.pmf(y, 2)),
            Y.round(),
        ),
        (
            "mixture(0.2, exponential(1), normal(0, 1))",
            lambda y: np.log(0.2 * stats.expon.pdf(y) + 0.8 * stats.norm.pdf(y)),
            Y - 1,
        ),
        ("poisson(1.5)", stats.poisson(1.5).logpmf, Y.round()),
        ("bernoulli(inv_logit(0))", stats.bernoulli(0.5).logpmf, Y > 1),
    ],
)
def test_densities_keep_every_constant(written, known, y):
    close(evaluate(f"model m {{ observe y ~ {written} }}; compare m", y=y).log_marginal, known(y).sum())


def test_the_same_seed_gives_the_same_answer():
    answers = [log_bf(f"test k=65 n=100 p>0.5 method=bridge seed={seed}") for seed in (1, 1, 2)]
    assert answers[0] == answers[1] != answers[2]


@pytest.mark.parametrize("claim", ["delta>0", "vs delta in [-0.1, 0.1]"])
def test_bridge_sampling_agrees_with_quadrature_on_regions(claim):
    assert abs(log_bf(f"test t=-3 n=30 {claim} method=bridge") - log_bf(f"test t=-3 n=30 {claim}")) < 0.01


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("mu ~ normal(0, 1)", "observes no data"),
        ("observe y ~ normal(mu, 1)", "mu is neither declared"),
        ("observe y ~ normal(mu, 1); mu ~ normal(0, 1)", "before the line"),
        ("r ~ gamma(1, 1); observe y ~ poisson(r)", "whole number"),
        ("s ~ normal(0, 1); observe y ~ normal(0, s)", "under the priors it can be"),
        ("k ~ poisson(2); observe y ~ normal(k, 1)", "too many values"),
        ("observe y ~ mixture(0.5, poisson(1), normal(0, 1))", "both be continuous"),
        ("observe y ~ truncated(normal(0, 1), lower=1)", "lies beyond lower"),
        ("a[[]] ~ normal(0, 1); observe y ~ normal(0, 1)", "no levels"),
        ("a ~ normal(0, 1); observe y ~ normal(sd(a), 1)", "two values"),
        ("a ~ normal(1e15, 1); observe y ~ normal(a, 1)", "too far"),
        ("a[c(1, 1, 2, 2, 2)] ~ normal(1e6 + y, 1); observe y ~ normal(a[1], 1)", "differs from row to row"),
        ("observe y ~ truncated(normal(0, 1))", "needs lower="),
        ("a ~ normal(0, 9); observe y ~ truncated(normal(0, 1), lower=a, upper=5)", "below upper"),
        ("k ~ discrete(1:9); observe y ~ normal(y[k], 1)", "one of those that exist"),
        ("a ~ normal(0, 1); observe y ~ normal(ifelse(sqrt(a) > 1, 1, 0), 1)", "undefined"),
        ("a[1:1200] ~ normal(0, 1); observe y ~ normal(a[1], 1)", "too large"),
        ("a[1:200] ~ normal(0, 1); observe y ~ normal(sum(a), 1)", "too large"),
        ("a ~ discrete(1:200); b ~ discrete(1:200); observe y ~ normal(a, b)", "too large"),
        ("a ~ normal(0, 1); a ~ normal(0, 1); observe y ~ normal(a, 1)", "twice"),
        ("z[1:5] ~ normal(0, 1); observe y ~ normal(z, 1)", "needs an index"),
        ("observe log(y) ~ normal(0, 1)", "same data"),
        ("observe y ~ normal([1, 2], 1)", "lengths differ"),
    ],
)
def test_mistakes(body, words):
    assert words in str(refusal(f"model b {{ observe y ~ normal(0, 1) }}\nmodel a {{ {body} }}\ncompare a, b", y=Y))


def test_an_error_points_into_the_call_that_defined_the_model():
    session = Session()
    session.evaluate("\n\nmodel a { observe y ~ normal(mu, 1) }", y=Y)
    with pytest.raises(BayesError) as caught:
        session.evaluate("compare a")
    assert (caught.value.line, caught.value.column) == (3, 30)


def test_savage_dickey_errors_cover_the_truth():
    covered = []
    for seed, (shape, null) in enumerate([(3, 1.2), (20, 16), (8, 11), (2, 0.7)] * 10):
        draws = np.random.default_rng(seed).gamma(shape, size=8000)
        result = evaluate("test draws=d prior=gamma(1, 0.1) vs theta=null", d=draws, null=null)
        truth = stats.expon.logpdf(null, scale=10) - stats.gamma.logpdf(null, shape)
        covered.append(abs(result.log_bf10 - truth) <= result.log_error < 0.2)
    assert np.mean(covered) >= 0.9


def test_draws_at_the_edge_of_the_prior_and_in_regions():
    draws = np.abs(np.random.default_rng(1).normal(0, 0.5, 20_000))
    result = evaluate("test draws=d prior=half_normal(1) vs theta=0", d=draws)
    assert abs(result.log_bf10 + np.log(2)) < result.log_error < 0.15
    result = evaluate(
        "test draws=d prior=normal(0, 1) theta>0 vs theta<0", d=np.random.default_rng(1).normal(1, 1, 20_000)
    )
    assert abs(result.log_bf10 - np.log(stats.norm.cdf(1) / stats.norm.sf(1))) < result.log_error


@pytest.mark.parametrize("case", ["normal, a wide prior", "t, 15 df", "proportion", "rate", "at the prior's edge"])
@pytest.mark.parametrize("bf", [0.01, 20, 100])
def test_four_thousand_draws_give_moderate_evidence(case, bf):
    (x, running, truth), (prior, _, null, *_) = known_draws.posterior(case, np.log(bf)), known_draws.CASES[case]
    result = evaluate(f"test draws=d prior={prior} vs theta={null}", d=known_draws.chain(x, running, 1))
    assert abs(result.log_bf10 - truth) < result.log_error


def test_draws_with_a_spike_at_the_null_value():
    random = np.random.default_rng(1)
    draws = np.where(random.random(4000) < 0.2, random.normal(0, 0.01, 4000), random.normal(1, 1, 4000))
    truth = stats.norm.logpdf(0, 0, 5) - np.log(0.2 * stats.norm.pdf(0, 0, 0.01) + 0.8 * stats.norm.pdf(0, 1))
    result = evaluate("test draws=d prior=normal(0, 5) vs theta=0", d=draws)
    assert abs(result.log_bf10 - truth) < result.log_error < 0.3


def test_a_region_that_few_draws_reach():
    draws = np.random.default_rng(1).beta(64, 38, 4000)
    result = evaluate("test draws=d prior=beta(1, 1) theta>0.5 vs theta<0.5", d=draws)
    assert abs(result.log_bf10 - np.log(1 / stats.beta.cdf(0.5, 64, 38) - 1)) < result.log_error < 1


def test_draws_that_cannot_answer_are_refused():
    noise = np.random.default_rng(1).normal(size=4000)
    assert "Too few draws" in refusal("test draws=d prior=normal(0, 9)", d=noise + 7).message
    assert "not mixed" in refusal("test draws=d prior=normal(0, 9)", d=noise.cumsum() / 30).message
    assert "goes with an order" in refusal("test draws=d prior=normal(0, 9) vs unconstrained", d=noise).message


def test_bridge_sampling_from_other_programs():
    random = np.random.default_rng(1)
    draws = np.stack([random.beta(8, 3, (4, 1000)), random.gamma(3, size=(4, 1000))], axis=2)

    def log_density(x):
        return 7 * np.log(x[0]) + 2 * np.log1p(-x[0]) + 2 * np.log(x[1]) - x[1]

    result = bridge_sample(draws, log_density, lower=0, upper=[1, np.inf])
    assert abs(result.log_marginal - np.log(2 / 360)) < result.log_error < 0.02
    with pytest.raises(BayesError, match="strictly between"):
        bridge_sample(draws, log_density, lower=0, upper=1)
