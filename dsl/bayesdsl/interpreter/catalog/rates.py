"""Two Poisson rates (Przyborowski and Wilenski 1940), and two paired proportions (McNemar 1947)."""

from bayesdsl.inference.domains import COUNT, POSITIVE
from bayesdsl.inference.families.counting import RateRatio, discordant_pairs
from bayesdsl.inference.priors import Normal
from bayesdsl.interpreter.study import ParameterFamily, Statistic
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import floats
from bayesdsl.render import notation

TWO_RATES = ParameterFamily(
    name="rates",
    title=N_("test of two rates"),
    example="test count1=24 exposure1=1100 count2=12 exposure2=1450",
    statistics={
        "count1": Statistic(N_("the events in group 1"), COUNT, 1, is_size=True),
        "exposure1": Statistic(N_("the time or amount in which they were counted"), POSITIVE, 1),
        "count2": Statistic(N_("the events in group 2"), COUNT, 1, is_size=True),
        "exposure2": Statistic(N_("the time or amount in which they were counted"), POSITIVE, 1),
    },
    forms=(("count1", "exposure1", "count2", "exposure2"),),
    likelihood=RateRatio,
    summary=lambda stats: tr(
        "{count1} in an exposure of {exposure1} against {count2} in {exposure2}",
        **{name: notation.number(float(values[0])) for name, values in stats.items()},
    ),
    parameter="log_ratio",
    prior=Normal(floats(0), floats(1)),
    adds_up=True,
)


MCNEMAR = ParameterFamily(
    name="mcnemar",
    title=N_("McNemar test"),
    example="test only1=15 only2=4 log_or>0",
    statistics={
        "only1": Statistic(N_("the pairs with a success in the first condition alone"), COUNT, 1, is_size=True),
        "only2": Statistic(N_("the pairs with a success in the second condition alone"), COUNT, 1, is_size=True),
    },
    forms=(("only1", "only2"),),
    likelihood=discordant_pairs,
    summary=lambda s: tr(
        "{first:,.0f} against {second:,.0f} discordant pairs", first=s["only1"][0], second=s["only2"][0]
    ),
    parameter="log_or",
    prior=Normal(floats(0), floats(1)),
    adds_up=True,
)
