"""Tests of proportions and rates."""

import numpy as np

from bayesdsl.errors import plural
from bayesdsl.inference.axes import HALF_LINE, UNIT_INTERVAL
from bayesdsl.inference.domains import require
from bayesdsl.inference.engine import Estimate, exactly
from bayesdsl.inference.families.categorical import log_bf_separate_shares
from bayesdsl.inference.families.counting import Binomial, Poisson
from bayesdsl.inference.families.two_proportions import TwoProportions, log_chance_higher
from bayesdsl.inference.priors import Beta, Distribution, LogitLogistic, Normal
from bayesdsl.inference.samples import Stats
from bayesdsl.interpreter.catalog.statistics import shown, total_n
from bayesdsl.numerics.arrays import floats
from bayesdsl.numerics.special import LOG_2
from bayesdsl.results.study import JointFamily, ParameterFamily, Study


def _successes_fit(stats: Stats) -> None:
    for group in ("", "1", "2"):
        if (k := f"k{group}") in stats:
            successes, trials = stats[k], stats[f"n{group}"]
            require(successes <= trials, "There cannot be {} successes in {} trials", successes, trials, argument=k)


BINOMIAL = ParameterFamily(
    name="binomial",
    title="binomial test",
    example="test k=65 n=100 prior=beta(1, 1) vs p=0.5",
    forms=(("k", "n"),),
    summary=lambda s: f"{plural(s['k'][0], 'success', 'successes')} in {s['n'][0]:,.0f}",
    sample_size=total_n,
    check=_successes_fit,
    parameter="p",
    axis=UNIT_INTERVAL,
    likelihood=lambda s: Binomial(s["k"], s["n"]),
    prior=Beta(floats(1), floats(1)),
    null=0.5,
    presets=lambda null: {
        name: LogitLogistic(null, floats(scale))
        for name, scale in (("medium", 0.5), ("wide", 0.5**0.5), ("ultrawide", 1))
    },
    adds_up=True,
)

POISSON = ParameterFamily(
    name="poisson",
    title="Poisson rate test",
    example="test count=18 exposure=10 prior=gamma(2, 2) vs rate=1",
    forms=(("count", "exposure"),),
    summary=lambda s: f"{plural(s['count'][0], 'event')} in an exposure of {shown(s, 'exposure')}",
    sample_size=lambda s: s["count"],
    parameter="rate",
    axis=HALF_LINE,
    likelihood=lambda s: Poisson(s["count"], s["exposure"]),
    null=None,
    adds_up=True,
)


BASELINE = Normal(floats(0), floats(10))  # wide enough not to fight a rate of one in a million


def _two_proportions(stats: Stats, baseline: Normal = BASELINE) -> TwoProportions:
    return TwoProportions(stats["k1"], stats["n1"], stats["k2"], stats["n2"], baseline)


AB = ParameterFamily(
    name="ab",
    title="A/B test",
    example="test k1=120 n1=1000 k2=90 n2=1000 log_or>0",
    forms=(("k1", "n1", "k2", "n2"),),
    summary=lambda s, **options: "{} of {} against {} of {}".format(
        *(shown(s, name) for name in ("k1", "n1", "k2", "n2"))
    ),
    sample_size=total_n,
    check=_successes_fit,
    parameter="log_or",
    likelihood=_two_proportions,
    prior=Normal(floats(0), floats(1)),
    adds_up=True,
)


def _side(study: Study) -> int:
    return {"higher": 1, "lower": -1}.get(study.options.get("direction", ""), 0)


def _separate_rates(study: Study, prior: Distribution) -> Estimate:
    assert isinstance(prior, Beta)
    k1, n1, k2, n2, a, b = np.broadcast_arrays(*(study.stats[name] for name in AB.forms[0]), prior.a, prior.b)
    table, alpha = np.array([[k1, n1 - k1], [k2, n2 - k2]]).transpose(2, 0, 1), np.stack([a, b], axis=1)
    log_bf = log_bf_separate_shares(table, alpha, alpha)
    if not (side := _side(study)):
        return exactly(log_bf)
    # The two rates share a prior, so each direction holds half of it.
    chance = log_chance_higher(*(Beta(a + k1, b + n1 - k1), Beta(a + k2, b + n2 - k2))[::side])
    return chance._replace(log_value=log_bf + chance.log_value + LOG_2)


AB_WITH_BETA = JointFamily(
    name=AB.name,
    title=AB.title,
    example="test k1=120 n1=1000 k2=90 n2=1000 prior=beta(1, 1)",
    forms=AB.forms,
    summary=AB.summary,
    sample_size=total_n,
    check=_successes_fit,
    prior=Beta(floats(1), floats(1)),
    log_bf=_separate_rates,
    p_value=lambda study: _two_proportions(study.stats).p_value(floats(0), _side(study)),
    alternative="two independent rates, each ~ {}",
    null=lambda study: "one common rate, with the same prior",
    adds_up=True,
)
