"""Models whose log marginal likelihood is known, from conjugate algebra or from integration on a dense grid."""

from typing import NamedTuple

import numpy as np
from scipy import special, stats


class Known(NamedTuple):
    body: str
    data: dict
    log_marginal: float


def _on_grid(log_joint, *axes):
    values = log_joint(*np.meshgrid(*axes, indexing="ij"))
    return float(special.logsumexp(values) + sum(np.log(axis[1] - axis[0]) for axis in axes))


def regression(parameters, rows=100):
    """Slopes ~ normal(0, sigma) and sigma^2 ~ inv_gamma(2, 2), so that y is multivariate t."""
    random = np.random.default_rng(parameters)
    x = random.normal(size=(rows, parameters - 1)) + 0.5 * random.normal(size=(rows, 1))
    y = x @ random.normal(0, 0.7, parameters - 1) + random.normal(size=rows)
    slopes = range(parameters - 1)
    lines = ["v ~ inv_gamma(2, 2)", *(f"b{j} ~ normal(0, sqrt(v))" for j in slopes)]
    lines.append(f"observe y ~ normal({' + '.join(f'b{j} * x{j}' for j in slopes)}, sqrt(v))")
    exact = stats.multivariate_t(np.zeros(rows), np.eye(rows) + x @ x.T, df=4).logpdf(y)
    return Known("\n".join(lines), {"y": y, **{f"x{j}": x[:, j] for j in slopes}}, float(exact))


def logistic():
    random = np.random.default_rng(1)
    x = random.normal(size=40)
    y = (random.random(40) < special.expit(0.5 + 1.5 * x)).astype(float)

    def log_joint(a, b):
        fit = special.log_expit((2 * y - 1) * (a[..., None] + b[..., None] * x)).sum(axis=-1)
        return fit + stats.norm.logpdf(a, 0, 3) + stats.norm.logpdf(b, 0, 3)

    body = "a ~ normal(0, 3); b ~ normal(0, 3); observe y ~ bernoulli(inv_logit(a + b * x))"
    return Known(body, {"x": x, "y": y}, _on_grid(log_joint, *[np.linspace(-10, 14, 200)] * 2))


def schools(centred, precision=1.0):
    """Rubin's (1981) eight schools. A higher precision shrinks the standard errors, which reverses the funnel."""
    y, s = np.array([28.0, 8, -3, 7, -1, 1, 18, 12]), np.array([15.0, 10, 16, 11, 9, 11, 10, 18]) / precision

    def log_joint(mu, log_tau):
        tau = np.exp(log_tau)
        fit = stats.norm.logpdf(y, mu[..., None], np.hypot(s, tau[..., None])).sum(axis=-1)
        return fit + stats.norm.logpdf(mu, 0, 10) + stats.halfcauchy.logpdf(tau, scale=5) + log_tau

    effects = "z[school] ~ normal(mu, tau); observe y ~ normal(z[school], s)"
    if not centred:
        effects = "z[school] ~ normal(0, 1); observe y ~ normal(mu + tau * z[school], s)"
    exact = _on_grid(log_joint, np.linspace(-60, 60, 241), np.linspace(-20, 8, 281))
    return Known(
        f"mu ~ normal(0, 10); tau ~ half_cauchy(5); {effects}", {"y": y, "s": s, "school": np.arange(8)}, exact
    )


def two_modes():
    """The data fix only the square of a, and the prior weighs its two signs unequally."""
    y = np.random.default_rng(2).normal(9, 0.5, 30)

    def log_joint(a, log_sd):
        sd = np.exp(log_sd)
        fit = stats.norm.logpdf(y, a[..., None] ** 2, sd[..., None]).sum(axis=-1)
        return fit + stats.norm.logpdf(a, 1, 2) + stats.halfnorm.logpdf(sd) + log_sd

    exact = _on_grid(log_joint, np.linspace(-4, 4, 1601), np.linspace(-2.5, 1, 71))
    return Known("a ~ normal(1, 2); sd ~ half_normal(1); observe y ~ normal(a^2, sd)", {"y": y}, exact)


def conflict():
    """The data lie 25 prior standard deviations out, and a huge error variance is the lesser way to explain them."""
    y = 25 + 2**0.5 * np.sin(np.arange(100) ** 2)

    def log_joint(mu, log_sd):
        fit = -100 * (log_sd + np.log(2 * np.pi) / 2 + (y.var() + (y.mean() - mu) ** 2) / 2 / np.exp(2 * log_sd))
        return fit + stats.norm.logpdf(mu) + stats.halfcauchy.logpdf(np.exp(log_sd)) + log_sd

    exact = _on_grid(log_joint, np.linspace(-5, 30, 1751), np.linspace(-2, 6, 401))
    return Known("mu ~ normal(0, 1); s ~ half_cauchy(1); observe y ~ normal(mu, s)", {"y": y}, exact)


def heavy_tails():
    y = np.array([-1.3, 0.4, 2.2, 9.0])

    def log_joint(s, log_scale):
        location, scale = np.sinh(s), np.exp(log_scale)
        fit = stats.cauchy.logpdf(y, location[..., None], scale[..., None]).sum(axis=-1)
        prior = stats.cauchy.logpdf(location, 0, 5) + stats.halfcauchy.logpdf(scale, scale=2)
        return fit + prior + log_scale + np.log(np.cosh(s))

    exact = _on_grid(log_joint, np.linspace(-9, 9, 3601), np.linspace(-7, 9, 161))
    return Known("m ~ cauchy(0, 5); s ~ half_cauchy(2); observe y ~ cauchy(m, s)", {"y": y}, exact)


def group_rates(groups):
    random = np.random.default_rng(3)
    y = random.poisson(random.gamma(2, 2, groups)).astype(float)
    exact = stats.nbinom.logpmf(y, 2, 0.5 / 1.5).sum()
    return Known("r[g] ~ gamma(2, 0.5); observe y ~ poisson(r[g])", {"y": y, "g": np.arange(groups)}, float(exact))


def change_point(written):
    """Both rates are conjugate, and a continuous change point is constant between whole years."""
    y, year = np.random.default_rng(4).poisson(np.repeat([3.0, 1.6], [35, 65])).astype(float), np.arange(1, 101)

    def part(counts):
        return special.gammaln(counts.sum() + 1) - (counts.sum() + 1) * np.log(len(counts) + 1)

    exact = special.logsumexp([part(y[:k]) + part(y[k:]) for k in range(1, 100)]) - np.log(99)
    body = f"k ~ {written}; a ~ exponential(1); b ~ exponential(1); observe y ~ poisson(ifelse(year < k, a, b))"
    return Known(body, {"y": y, "year": year}, float(exact - special.gammaln(y + 1).sum()))


def mixture(means):
    """Equal shares and like priors, so every order of the means is a mode."""
    random = np.random.default_rng(5)
    y, grid = random.normal(random.choice(means, 60)), np.linspace(-8, 8, 101)
    heights = stats.norm.pdf(y, grid[:, None])
    logs = np.zeros((len(grid),) * len(means)) + sum(np.ix_(*[stats.norm.logpdf(grid, 0, 4)] * len(means)))
    for row in heights.T:
        logs += np.log(sum(np.ix_(*[row] * len(means))) / len(means))
    written = "normal(m1, 1)"
    for k in range(2, len(means) + 1):
        written = f"mixture(1 / {k}, normal(m{k}, 1), {written})"
    priors = "; ".join(f"m{k + 1} ~ normal(0, 4)" for k in range(len(means)))
    exact = special.logsumexp(logs) + len(means) * np.log(grid[1] - grid[0])
    return Known(f"{priors}; observe y ~ {written}", {"y": y}, float(exact))


def truncated():
    y = stats.truncnorm.rvs(-0.3, np.inf, 0.6, 2, size=40, random_state=6)

    def log_joint(mu, log_sd):
        sd = np.exp(log_sd)
        fit = stats.norm.logpdf(y, mu[..., None], sd[..., None]).sum(axis=-1) - 40 * stats.norm.logcdf(mu / sd)
        return fit + stats.norm.logpdf(mu, 0, 3) + stats.halfnorm.logpdf(sd, scale=3) + log_sd

    exact = _on_grid(log_joint, np.linspace(-20, 6, 400), np.linspace(-1, 3, 200))
    body = "mu ~ normal(0, 3); sd ~ half_normal(3); observe y ~ truncated(normal(mu, sd), lower=0)"
    return Known(body, {"y": y}, exact)


def hidden_mode():
    """Ten parameters. A wave's frequency has a narrow mode, and a wave of no height is a wide and lesser one."""
    random = np.random.default_rng(7)
    t, x = np.sort(random.uniform(0, 10, 60)), random.normal(size=(60, 7))
    y = 0.9 * np.sin(7 * t) + x @ random.normal(size=7) + random.normal(size=60)
    frequencies, logs = np.linspace(0, 10, 2001)[1:] - 0.0025, []
    for f in frequencies:
        design = np.column_stack([x, np.sin(f * t), np.cos(f * t)])
        logs.append(stats.multivariate_normal(cov=np.eye(60) + design @ design.T).logpdf(y))
    lines = ["f ~ uniform(0, 10); s ~ normal(0, 1); c ~ normal(0, 1)", *(f"b{j} ~ normal(0, 1)" for j in range(7))]
    lines.append(
        f"observe y ~ normal(s * sin(f * t) + c * cos(f * t) + {' + '.join(f'b{j} * x{j}' for j in range(7))}, 1)"
    )
    data = {"y": y, "t": t, **{f"x{j}": x[:, j] for j in range(7)}}
    return Known("\n".join(lines), data, float(special.logsumexp(logs) - np.log(len(logs))))


def growth_data(groups, times, slope_sd):
    random = np.random.default_rng(8)
    g, t = np.indices((groups, times)).reshape(2, -1)
    t = t - (times - 1) / 2
    y = random.normal(2, 1, groups)[g] + random.normal(1, slope_sd, groups)[g] * t + random.normal(0, 0.7, len(t))
    return {"y": y if slope_sd else y - t, "g": g, "t": t}


def growth(groups, times=5, slope_sd=0.3):
    """In a balanced design the intercepts, the slopes and the residuals are independent given the SDs."""
    data = growth_data(groups, times, slope_sd)
    y, t = data["y"].reshape(groups, times), data["t"][:times]
    axes = np.array([np.ones(times), t][: 2 if slope_sd else 1])
    sizes = (axes**2).sum(axis=1)
    scores = y @ axes.T / np.sqrt(sizes)
    log_sd, log_tau = np.linspace(-1.2, 0.4, 400)[:, None], np.linspace(-14, 2, 1600)
    left, df = (y**2).sum() - (scores**2).sum(), y.size - scores.size
    logs = stats.halfnorm.logpdf(np.exp(log_sd)) + (1 - df) * log_sd - left / 2 / np.exp(2 * log_sd)
    for own, size in zip(scores.T, sizes, strict=True):
        within = np.exp(2 * log_sd) + size * np.exp(2 * log_tau)
        between = within + groups * size * 25
        fit = (
            (groups - 1) * np.log(within) + np.log(between) + groups * (own.var() / within + own.mean() ** 2 / between)
        )
        prior = stats.halfnorm.logpdf(np.exp(log_tau)) + log_tau + np.log(log_tau[1] - log_tau[0])
        logs = logs + special.logsumexp(prior - fit / 2, axis=1, keepdims=True)
    exact = special.logsumexp(logs) + np.log(1.6 / 399) - y.size / 2 * np.log(2 * np.pi)
    body = "mu ~ normal(0, 5); tau ~ half_normal(1); sigma ~ half_normal(1); a[g] ~ normal(mu, tau)\n"
    body += "nu ~ normal(0, 5); rho ~ half_normal(1); b[g] ~ normal(nu, rho)\n" if slope_sd else ""
    return Known(f"{body}observe y ~ normal(a[g]{' + b[g] * t' if slope_sd else ''}, sigma)", data, float(exact))


def logistic_groups(groups=200):
    random = np.random.default_rng(9)
    y, z = random.binomial(8, special.expit(random.normal(0.5, 1.2, groups))).astype(float), np.linspace(-9, 9, 181)

    def log_joint(mu, log_tau):
        p = special.expit(mu[..., None] + np.exp(log_tau)[..., None] * z)
        each = stats.binom.pmf(np.arange(9), 8, p[..., None]).swapaxes(-1, -2) @ (0.1 * stats.norm.pdf(z))
        fit = np.log(each) @ np.bincount(y.astype(int), minlength=9)
        return fit + stats.norm.logpdf(mu, 0, 2) + stats.halfnorm.logpdf(np.exp(log_tau), scale=2) + log_tau

    body = "mu ~ normal(0, 2); tau ~ half_normal(2); a[g] ~ normal(mu, tau); observe y ~ binomial(8, inv_logit(a[g]))"
    exact = _on_grid(log_joint, np.linspace(-0.5, 1.5, 41), np.linspace(-0.8, 1, 41))
    return Known(body, {"y": y, "g": np.arange(groups)}, exact)


def decay(groups=24):
    """Each group has its own height and rate. Given the rate, the height is conjugate."""
    random = np.random.default_rng(10)
    g, t = np.indices((groups, 7)).reshape(2, -1)
    y = random.normal(10, 2, groups)[g] * np.exp(-np.exp(random.normal(-1, 0.4, groups))[g] * t)
    y, log_rate = y + random.normal(0, 0.5, len(y)), np.linspace(-3.5, 1.5, 501)
    curves = np.exp(-np.exp(log_rate)[:, None] * np.arange(7))
    each = np.array(
        [stats.multivariate_normal(10 * c, 0.25 * np.eye(7) + 4 * np.outer(c, c)).pdf(y.reshape(-1, 7)) for c in curves]
    )

    def log_joint(mu, log_tau):
        fit = np.log(0.01 * stats.norm.pdf(log_rate, mu[..., None], np.exp(log_tau)[..., None]) @ each).sum(axis=-1)
        return fit + stats.norm.logpdf(mu) + stats.halfnorm.logpdf(np.exp(log_tau)) + log_tau

    body = (
        "mu ~ normal(0, 1); tau ~ half_normal(1); a[g] ~ normal(10, 2); k[g] ~ lognormal(mu, tau)\n"
        "observe y ~ normal(a[g] * exp(-k[g] * t), 0.5)"
    )
    return Known(
        body, {"y": y, "g": g, "t": t}, _on_grid(log_joint, np.linspace(-2, 0, 81), np.linspace(-2.5, 0.7, 81))
    )


def latent_classes(people=100):
    """Some people guess, and the rest share one rate."""
    random = np.random.default_rng(11)
    y = random.binomial(20, random.choice([0.5, 0.85], people)).astype(float)

    def log_joint(w, p):
        w, p = w[..., None], p[..., None]
        return np.log(2) + np.log(w * stats.binom.pmf(y, 20, p) + (1 - w) * stats.binom.pmf(y, 20, 0.5)).sum(axis=-1)

    body = (
        "w ~ beta(1, 1); p ~ uniform(0.5, 1); knows[g] ~ bernoulli(w)\n"
        "observe y ~ binomial(20, ifelse(knows[g] == 1, p, 0.5))"
    )
    exact = _on_grid(log_joint, np.linspace(0.01, 0.99, 99), np.linspace(0.7, 0.99, 99))
    return Known(body, {"y": y, "g": np.arange(people)}, exact)


MODELS = {
    "regression, 2 parameters": lambda: regression(2),
    "regression, 10 parameters": lambda: regression(10),
    "regression, 20 parameters": lambda: regression(20),
    "logistic regression": logistic,
    "eight schools, not centred": lambda: schools(centred=False),
    "eight schools, centred": lambda: schools(centred=True),
    "eight schools, centred, precise data": lambda: schools(centred=True, precision=30),
    "eight schools, not centred, precise data": lambda: schools(centred=False, precision=5),
    "two modes": two_modes,
    "prior against the data": conflict,
    "heavy tails": heavy_tails,
    "40 Poisson rates": lambda: group_rates(40),
    "change point, discrete": lambda: change_point("discrete(2:100)"),
    "change point, continuous": lambda: change_point("uniform(1, 100)"),
    "mixture of two, overlapping": lambda: mixture([-0.7, 0.7]),
    "mixture of three": lambda: mixture([-3, 0, 3.5]),
    "truncated normal": truncated,
    "a narrow mode among ten parameters": hidden_mode,
    "30 growth curves": lambda: growth(30),
    "300 random intercepts": lambda: growth(300, slope_sd=0),
    "200 logistic intercepts": logistic_groups,
    "24 decay curves": decay,
    "100 latent classes": latent_classes,
}
