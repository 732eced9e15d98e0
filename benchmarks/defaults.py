"""Tries the statement that a newcomer would write on simulated, realistic data whose truth is known.

    python benchmarks/defaults.py [RUNS [WORD ...]]

Under a true null, BF10 should pass 10 in under 2% of runs. With a true effect, whenever the right classical test gives
p < 0.001, BF01 should never pass 3. The classical tests are written here, from scipy, and share no code with ours.
"""

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from bayesdsl import evaluate


class Trial(NamedTuple):
    statement: str
    data: dict
    p_value: float


class Design(NamedTuple):
    simulate: Callable[[np.random.Generator, float], Trial]
    effect: float  # about the size that gives p = 0.001


def two_groups(n1, sd1, n2, sd2):
    def simulate(random, effect):
        a, b = random.normal(effect, sd1, n1), random.normal(0, sd2, n2)
        data = {"y": np.append(a, b), "g": np.repeat(["a", "b"], [n1, n2])}
        return Trial("test y ~ g", data, stats.ttest_ind(a, b, equal_var=False).pvalue)

    return Design(simulate, 3.5 * np.sqrt(sd1**2 / n1 + sd2**2 / n2))


def rare_rates(n1, n2, rate, effect):
    def simulate(random, effect):
        k1, k2 = random.binomial(n1, special.expit(special.logit(rate) + effect)), random.binomial(n2, rate)
        p_value = stats.fisher_exact([[k1, n1 - k1], [k2, n2 - k2]]).pvalue
        return Trial("test k1=k1 n1=n1 k2=k2 n2=n2", {"k1": k1, "n1": n1, "k2": k2, "n2": n2}, p_value)

    return Design(simulate, effect)


def trials(statement, slope_sd):
    """Skewed reaction times of 24 people, in 30 trials a condition."""

    def simulate(random, effect):
        person, condition, _ = np.indices((24, 2, 30))
        shifts = random.normal(0, 60, 24)[person] + random.normal(effect, slope_sd, 24)[person] * condition
        rt = 400 + shifts + random.exponential(120, person.shape) + random.normal(0, 40, person.shape)
        data = {"rt": rt.ravel(), "id": person.ravel(), "cond": np.array(["a", "b"])[condition.ravel()]}
        return Trial(statement, data, stats.ttest_rel(*rt.mean(axis=2).T).pvalue)

    return Design(simulate, 4 * np.sqrt((slope_sd**2 + 2 * 126**2 / 30) / 24))


def crossed(random, effect):
    """Twenty people see twelve words of each kind. The test is Clark's (1973) min F'."""
    person, kind, word = np.indices((20, 2, 12))
    people = random.normal(0, 0.7, 20)[person] + random.normal(effect, 0.2, 20)[person] * kind
    y = people + random.normal(0, 0.3, (2, 12))[kind, word] + random.normal(size=person.shape)
    first, second = stats.ttest_rel(*y.mean(axis=2).T).statistic ** 2, stats.ttest_ind(*y.mean(axis=0)).statistic ** 2
    df = (first + second) ** 2 / (first**2 / 22 + second**2 / 19)
    data = {"y": y, "id": person, "cond": np.array(["a", "b"])[kind], "item": 12 * kind + word}
    data = {name: values.ravel() for name, values in data.items()}
    return Trial("test y ~ cond + (1 | item) subject=id", data, stats.f.sf(first * second / (first + second), 1, df))


def growth(random, effect):
    """Eighteen people on ten days, each with a slope of their own."""
    person, day = np.indices((18, 10))
    y = (
        random.normal(250, 25, 18)[person]
        + random.normal(effect, 6, 18)[person] * day
        + random.normal(0, 25, day.shape)
    )
    p_value = stats.ttest_1samp(np.polyfit(np.arange(10), y.T, 1)[0], 0).pvalue
    return Trial("test y ~ day subject=id", {"y": y.ravel(), "day": day.ravel(), "id": person.ravel()}, p_value)


def clusters(school_sd):
    """Sixteen schools of 25 pupils, assigned whole."""

    def simulate(random, effect):
        arm, school, _ = np.indices((2, 8, 25))
        y = effect * arm + random.normal(0, school_sd, (2, 8))[arm, school] + random.normal(size=arm.shape)
        data = {"y": y.ravel(), "arm": np.array(["a", "b"])[arm.ravel()], "school": (8 * arm + school).ravel()}
        return Trial("test y ~ arm + (1 | school)", data, stats.ttest_ind(*y.mean(axis=2)).pvalue)

    return Design(simulate, 4.2 * np.sqrt((school_sd**2 + 1 / 25) / 4))


def ancova(statement):
    """A trial of 80 people, whose baseline explains half of the outcome."""

    def simulate(random, effect):
        treated, before = np.repeat([0, 1], 40), random.normal(20, 8, 80)
        after = 0.7 * before + effect * treated + random.normal(0, 5.6, 80)
        x = np.column_stack([np.ones(80), before, treated])
        fit, squares = np.linalg.lstsq(x, after)[:2]
        t = fit[2] / np.sqrt(squares[0] / 77 * np.linalg.inv(x.T @ x)[2, 2])
        data = {"after": after, "before": before, "arm": np.array(["control", "treated"])[treated]}
        return Trial(statement, data, 2 * stats.t.sf(t, 77))

    return Design(simulate, 4.3)


def meta(tau):
    """Ten two-group studies. The test is Hartung and Knapp's, at the true tau."""

    def simulate(random, effect):
        n = random.integers(20, 120, 10)
        t = stats.nct.rvs(2 * n - 2, random.normal(effect, tau, 10) * np.sqrt(n / 2), random_state=random)
        d, weights = t / np.sqrt(n / 2), 1 / (2 / n + tau**2)
        mean = weights @ d / weights.sum()
        se = np.sqrt(weights @ (d - mean) ** 2 / 9 / weights.sum())
        return Trial("meta t=t n1=n n2=n", {"t": t, "n": n}, 2 * stats.t.sf(abs(mean / se), 9))

    return Design(simulate, 4.8 * np.sqrt((0.032 + tau**2) / 10))


def overdispersed(statement):
    """Counts of 40 people an arm, whose variance is about three times their mean."""

    def simulate(random, effect):
        a, b = (random.poisson(random.gamma(2, 2 * np.exp(shift), 40)) for shift in (effect, 0))
        data = {"y": np.append(a, b), "arm": np.repeat(["a", "b"], 40)}
        return Trial(statement, data, stats.ttest_ind(a, b, equal_var=False).pvalue)

    return Design(simulate, 0.7)


def daily_orders(random, effect):
    """Three variants on 14 days each, where the rate wanders from row to row."""
    orders = random.binomial(2000, special.expit(random.normal([[effect - 3], [-3], [-3]], 0.25, (3, 14))))
    data = {"orders": orders.ravel(), "variant": np.repeat(list("abc"), 14)}
    return Trial("test orders ~ variant trials=2000", data, stats.f_oneway(*np.log(orders)).pvalue)


def confounded(random, effect):
    """A cause with an odds ratio of 12 for each SD, and a bystander that correlates 0.8 with it."""
    cause = random.normal(size=400)
    x = np.column_stack([np.ones(400), cause, 0.8 * cause + 0.6 * random.normal(size=400)])
    y, slopes = random.random(400) < special.expit(x @ [0, 2.5, effect]), np.zeros(3)
    for _ in range(12):
        p = special.expit(x @ slopes)
        covariance = np.linalg.inv(x.T * (p * (1 - p)) @ x)
        slopes += covariance @ x.T @ (y - p)
    p_value = 2 * stats.norm.sf(abs(slopes[2]) / np.sqrt(covariance[2, 2]))
    return Trial("test y ~ cause + bystander keep=cause", {"y": y, "cause": cause, "bystander": x[:, 2]}, p_value)


def accuracy(random, effect):
    """Right or wrong in 40 trials a condition, for 24 people who differ in their effects."""
    person, condition, _ = np.indices((24, 2, 40))
    logits = random.normal(1, 0.7, 24)[person] + random.normal(effect, 0.6, 24)[person] * (condition - 0.5)
    right = random.random(person.shape) < special.expit(logits)
    data = {"right": right.ravel(), "id": person.ravel(), "cond": np.array(["a", "b"])[condition.ravel()]}
    return Trial("test right ~ cond subject=id", data, stats.ttest_rel(*right.mean(axis=2).T).pvalue)


def ratings(random, effect):
    """Five-point ratings that lean to the top."""
    a, b = (np.digitize(random.logistic(shift, 1, 60), [-2.5, -1.5, -0.5, 1]) for shift in (effect, 0))
    data = {"y": np.append(a, b), "arm": np.repeat(["a", "b"], 60)}
    return Trial("test y ~ arm family=ordinal", data, stats.mannwhitneyu(a, b).pvalue)


DESIGNS = {
    "two groups, alike": two_groups(30, 1, 30, 1),
    "two groups, the small one spread 4 times as wide": two_groups(10, 4, 40, 1),
    "two groups, the small one spread twice as wide": two_groups(12, 2, 60, 1),
    "two groups, the small one spread 1.5 times as wide": two_groups(25, 1.5, 100, 1),
    "two groups, the large one spread 4 times as wide": two_groups(15, 1, 150, 4),
    "rare rates, equal groups": rare_rates(20_000, 20_000, 0.001, 0.9),
    "rare rates, one small group": rare_rates(500, 100_000, 0.0002, 3.3),
    "trials, subject=id": trials("test rt ~ cond subject=id", 25),
    "trials, (cond | id)": trials("test rt ~ cond + (cond | id)", 25),
    "trials, (cond | id), the same effect in everyone": trials("test rt ~ cond + (cond | id)", 0),
    "crossed people and words": Design(crossed, 0.62),
    "growth over time": Design(growth, 6.2),
    "clusters that differ": clusters(0.4),
    "clusters that hardly differ": clusters(0.1),
    "ANCOVA, keep=": ancova("test after ~ before + arm keep=before"),
    "ANCOVA, a direction": ancova("test after ~ before + arm treated > control"),
    "meta-analysis, one effect": meta(0),
    "meta-analysis, effects that differ": meta(0.3),
    "overdispersed counts, family=poisson": overdispersed("test y ~ arm family=poisson"),
    "daily orders that wander, three variants": Design(daily_orders, 0.35),
    "a strong confounder beside a null predictor": Design(confounded, 0.85),
    "binary trials, subjects who differ in their slopes": Design(accuracy, 0.65),
    "ordinal ratings": Design(ratings, 1.2),
}


def run(name, runs):
    """The share of null runs past 10, the runs with an effect and p < 0.001, and the largest BF01 among those."""
    design, random = DESIGNS[name], np.random.default_rng(list(name.encode()))

    def log_bf(trial):
        return evaluate(f"x <- {trial.statement}; x$log_bf10", **trial.data)

    misled = np.mean([log_bf(design.simulate(random, 0)) > np.log(10) for _ in range(runs)])
    clear = [
        log_bf(trial)
        for trial in (design.simulate(random, design.effect) for _ in range(runs))
        if trial.p_value < 0.001
    ]
    return misled, len(clear), np.exp(-min(clear, default=np.inf))


def main(runs, words):
    names = [name for name in DESIGNS if not words or any(word in name for word in words)]
    print("| Design | Null runs with BF10 > 10 | Runs with p < 0.001 | Their largest BF01 |\n|---|--:|--:|--:|")
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(run, names, [runs] * len(names)))
    for name, (misled, clear, worst) in zip(names, results, strict=True):
        print(f"| {name.replace('|', chr(92) + '|')} | {misled:.1%} | {clear} | {worst:.2g} |")
    return int(any(misled >= 0.02 or worst > 3 for misled, _, worst in results))


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000, sys.argv[2:]))
