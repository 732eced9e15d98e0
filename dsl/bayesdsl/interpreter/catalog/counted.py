"""Tests of proportions and rates."""

from dataclasses import replace

from bayesdsl.errors import BayesError
from bayesdsl.inference.axes import HALF_LINE, UNIT_INTERVAL
from bayesdsl.inference.domains import COUNT, POSITIVE, require
from bayesdsl.inference.families.counting import Binomial, Poisson
from bayesdsl.inference.families.two_proportions import BASELINE, WIDEST_BASELINE, SeparateRates, TwoProportions
from bayesdsl.inference.priors import Beta, LogitLogistic, Normal
from bayesdsl.inference.samples import Stats
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.catalog.statistics import GROUP_SIZES, N
from bayesdsl.interpreter.study import PRESETS, JointFamily, ParameterFamily, Statistic, Study
from bayesdsl.messages import N_, tr, trn
from bayesdsl.numerics.arrays import floats
from bayesdsl.render import notation

_SEPARATE_RATES = {
    0: N_("two independent rates, each ~ {prior}"),
    1: N_("two independent rates, each ~ {prior}, with the first higher"),
    -1: N_("two independent rates, each ~ {prior}, with the first lower"),
}


def _successes_fit(stats: Stats) -> None:
    for group in ("", "1", "2"):
        if (k := f"k{group}") in stats:
            message = N_("There cannot be {k} successes in {n} trials.")
            require(stats[k] <= stats[f"n{group}"], message, argument=k, k=stats[k], n=stats[f"n{group}"])


BINOMIAL = ParameterFamily(
    name="binomial",
    title=N_("binomial test"),
    example="test k=65 n=100 prior=beta(1, 1) vs p=0.5",
    statistics={"k": Statistic(N_("the number of successes"), COUNT, 1), **N},
    forms=(("k", "n"),),
    likelihood=Binomial,
    summary=lambda s: trn("{count} success in {n:,.0f}", "{count} successes in {n:,.0f}", s["k"][0], n=s["n"][0]),
    check=_successes_fit,
    parameter="p",
    axis=UNIT_INTERVAL,
    prior=Beta(floats(1), floats(1)),
    null=0.5,
    presets=lambda null: {
        name: LogitLogistic(null, floats(scale)) for name, scale in zip(PRESETS, (0.5, 0.5**0.5, 1), strict=True)
    },
    adds_up=True,
)
POISSON = ParameterFamily(
    name="poisson",
    title=N_("Poisson rate test"),
    example="test count=18 exposure=10 prior=gamma(2, 2) vs rate=1",
    statistics={
        "count": Statistic(N_("the number of events"), COUNT, 1, is_size=True),
        "exposure": Statistic(N_("the time or amount in which they were counted"), POSITIVE, 1),
    },
    forms=(("count", "exposure"),),
    likelihood=Poisson,
    summary=lambda s: trn(
        "{count} event in an exposure of {exposure}",
        "{count} events in an exposure of {exposure}",
        s["count"][0],
        exposure=notation.number(float(s["exposure"][0])),
    ),
    parameter="rate",
    axis=HALF_LINE,
    null=None,
    adds_up=True,
)


def baseline_prior(arguments: Arguments) -> Normal:
    """`baseline=`, the prior of a grand logit or an intercept."""
    prior = arguments.value("baseline") if "baseline" in arguments else BASELINE
    if not (isinstance(prior, Normal) and prior.size == 1 and max(abs(prior.mean[0]), prior.sd[0]) <= WIDEST_BASELINE):
        message = tr(
            "baseline must be one normal prior, with a mean and an SD no larger than {most:g}.", most=WIDEST_BASELINE
        )
        raise BayesError(message, tr("For example: {example}", example="baseline=normal(0, 1)"), argument="baseline")
    return prior


def _with_baseline(study: Study, arguments: Arguments) -> Study:
    note = tr(
        "The prior of the grand logit is baseline = {prior}.",
        prior=notation.distribution(prior := baseline_prior(arguments)),
    )
    return replace(study, options={"baseline": prior}, notes=(*study.notes, note))


def _two_groups(stats: Stats, **options: object) -> str:
    return tr("{k1} of {n1} against {k2} of {n2}", **{name: notation.number(float(x[0])) for name, x in stats.items()})


_AB_STATISTICS = {
    "k1": Statistic(N_("the successes of group 1"), COUNT, 1),
    "k2": Statistic(N_("the successes of group 2"), COUNT, 1),
    **GROUP_SIZES,
}
AB_WITH_BETA = JointFamily(
    name="ab",
    title=N_("A/B test"),
    example="test k1=120 n1=1000 k2=90 n2=1000 prior=beta(1, 1)",
    statistics=_AB_STATISTICS,
    forms=(("k1", "n1", "k2", "n2"),),
    likelihood=SeparateRates,
    summary=_two_groups,
    check=_successes_fit,
    prior=Beta(floats(1), floats(1)),
    alternative=lambda study: _SEPARATE_RATES[study.options.get("side", 0)],
    null=lambda study: tr("one common rate, with the same prior"),
    adds_up=True,
)
AB = ParameterFamily(
    name="ab",
    title=N_("A/B test"),
    example="test k1=120 n1=1000 k2=90 n2=1000 log_or>0",
    statistics=_AB_STATISTICS,
    forms=AB_WITH_BETA.forms,
    likelihood=TwoProportions,
    summary=_two_groups,
    check=_successes_fit,
    parameter="log_or",
    prior=Normal(floats(0), floats(1)),
    adds_up=True,
    options={"baseline": N_("the normal prior of an A/B test's grand logit: normal(0, 10)")},
    configure=_with_baseline,
    variant=AB_WITH_BETA,
)
