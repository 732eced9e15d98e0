"""The t test (Rouder et al. 2009)."""

import math
from dataclasses import replace

from scipy import special

from bayesdsl.errors import BayesError
from bayesdsl.inference.domains import NUMBER, POSITIVE, Domain, require, whole_numbers
from bayesdsl.inference.families.t_test import TStatistic
from bayesdsl.inference.families.two_samples import raw_effect, standardised_effect, two_samples
from bayesdsl.inference.priors import Cauchy
from bayesdsl.inference.samples import Stats
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.catalog.statistics import DF, GROUP_SIZES, STANDARDISED, N
from bayesdsl.interpreter.study import PRESETS, ParameterFamily, Statistic, Study, listed
from bayesdsl.messages import N_, series, tr
from bayesdsl.numerics.arrays import floats
from bayesdsl.render import notation

VARIANCES = ("auto", "equal", "unequal")
_SCALES = (math.sqrt(2) / 2, 1, math.sqrt(2))


def _check(stats: Stats) -> None:
    if "groups" in stats and "n" in stats:
        hint = tr("For two groups, give each one's size as n1= and n2=.")
        require(
            stats["groups"] == 1,
            N_("With two groups, n could be the size of each or of both."),
            argument="groups",
            hint=hint,
        )
    if "n" in stats:
        require(
            stats["n"] >= 2, N_("A t test needs at least 2 observations, but n is {n}."), argument="n", n=stats["n"]
        )
    elif "n1" in stats:
        require(
            stats["n1"] + stats["n2"] >= 3,
            N_("A two-sample t test needs at least 3 observations in all."),
            argument="n1",
        )


def _from_paper(stats: Stats) -> Stats:
    """A p value is two-sided, and its effect positive."""
    own = {name: values for name, values in stats.items() if name not in ("df", "p_value")}
    if "df" in stats:
        own["n"] = stats["df"] + stats["groups"]
    if "p_value" in stats:
        df = own["n"] - own["groups"] if "n" in own else own["n1"] + own["n2"] - 2
        own = {"t": STANDARDISED.check("t", floats(-special.stdtrit(df, stats["p_value"] / 2))), **own}
    return own


def _summary(stats: Stats, variance: str = "auto") -> str:
    def both(name: str) -> str:
        first, second = (notation.number(float(stats[f"{name}{group}"][0])) for group in (1, 2))
        return tr("{name} = {first} and {second}", name=name, first=first, second=second)

    if isinstance(t := standardised_effect(variance, **stats), TStatistic):
        size = listed({"n": stats["n"]}) if "n" in stats else both("n")
        text = series([f"t({notation.number(float(t.df[0]))}) = {notation.number(float(t.t[0]))}", size])
    else:
        text = series(map(both, ("mean", "sd", "n")))
    return tr("{data}, against mu = {mu}", data=text, mu=notation.setting(stats["mu"])) if "mu" in stats else text


def _raw_summary(stats: Stats, variance: str = "auto") -> str:
    return tr("in raw units, {data}", data=listed(raw_effect(variance, **stats).arrays()))


def _with_variance(study: Study, variance: str) -> Study:
    if "sd1" not in study.stats:
        if variance == "unequal":
            message = tr("Unequal variances need each group's standard deviation, not just t.")
            raise BayesError(
                message, tr("Give mean1, sd1, n1, mean2, sd2 and n2, or the raw data."), argument="variance"
            )
        return study
    samples, notes = two_samples(study.stats, variance), []
    if variance == "unequal":
        require(
            samples.both_vary,
            N_("Unequal variances need at least 2 different values in each group."),
            argument="variance",
        )
    elif samples.size == 1 and samples.is_unequal[0]:
        notes.append(
            tr("The groups differ in both size and spread, so each has its own variance. To pool, add variance=equal.")
        )
    elif count := int(samples.is_unequal.sum()):
        notes.append(
            tr(
                "In rows where the groups differ in both size and spread ({count:,} of {size:,}), each has "
                "its own variance.",
                count=count,
                size=samples.size,
            )
        )
    title = tr("two-sample t test with unequal variances") if samples.is_unequal.all() else study.title
    return replace(study, title=title, options={"variance": variance}, notes=(*study.notes, *notes))


def _configure(study: Study, arguments: Arguments) -> Study:
    groups = {2} if "n1" in study.stats else set(study.stats.get("groups", floats(1)).tolist())
    title = tr("t test") if len(groups) > 1 else tr("two-sample t test") if 2 in groups else tr("one-sample t test")
    notes = [tr("The two groups are taken to be equal in size.")] if 2 in groups and "n" in study.stats else []
    notes += [tr("The p value is taken to be two-sided, and its effect positive.")] if "p_value" in arguments else []
    study = replace(study, title=study.title or title, notes=(*study.notes, *notes))
    if arguments.word("units", ("standardised", "standardized", "raw")) == "raw":
        if "t" in study.stats or "d" in study.stats:
            raise BayesError(
                tr("A t statistic has no units."), tr("Give the means and standard deviations."), argument="units"
            )
        study = replace(study, family=_IN_RAW_UNITS)
    return _with_variance(study, arguments.word("variance", VARIANCES) or "auto") if "n1" in study.stats else study


T = ParameterFamily(
    name="t",
    title=N_("t test"),
    example="test t=2.3 n1=24 n2=31 delta>0",
    statistics={
        "t": Statistic(N_("the t statistic"), STANDARDISED, 0.5),
        **N,
        **GROUP_SIZES,
        "d": Statistic(N_("Cohen's d; for pairs, that of their differences"), STANDARDISED),
        "p_value": Statistic(
            N_("a two-sided p value"), Domain(N_("from 1e-300 to 1"), lambda x: (x >= 1e-300) & (x <= 1))
        ),
        **DF,
        "groups": Statistic(N_("1 for one sample or pairs, or 2 for two groups"), whole_numbers(1, 2)),
        "mean": Statistic(N_("the sample mean"), NUMBER),
        "sd": Statistic(N_("the sample standard deviation"), POSITIVE),
        "mean1": Statistic(N_("the mean of group 1"), NUMBER),
        "sd1": Statistic(N_("the standard deviation of group 1"), POSITIVE),
        "mean2": Statistic(N_("the mean of group 2"), NUMBER),
        "sd2": Statistic(N_("the standard deviation of group 2"), POSITIVE),
    },
    forms=(
        ("t", "n"),
        ("t", "n1", "n2"),
        ("mean", "sd", "n"),
        ("mean1", "sd1", "n1", "mean2", "sd2", "n2"),
        *((name, *sizes) for name in ("d", "p_value") for sizes in (("n1", "n2"), ("n", "groups"))),
        ("t", "df", "groups"),
        ("p_value", "df", "groups"),
    ),
    converted=_from_paper,
    likelihood=standardised_effect,
    summary=_summary,
    check=_check,
    parameter="delta",
    prior=Cauchy(floats(0), floats(_SCALES[0])),
    presets=lambda null: {name: Cauchy(floats(0), floats(scale)) for name, scale in zip(PRESETS, _SCALES, strict=True)},
    tau_scale=0.15,
    options={
        "units": N_("raw, to put a t test's prior and hypotheses in the data's own units"),
        "variance": N_("equal, unequal, or auto (the default), which pools two groups unless that misstates the error"),
    },
    configure=_configure,
)
_IN_RAW_UNITS = replace(
    T,
    example="test mean=1.58 sd=1.23 n=10 units=raw prior=normal(0, 2)",
    likelihood=raw_effect,
    summary=_raw_summary,
    parameter="theta",
    prior=None,
    presets=lambda null: {},
    tau_scale=None,
)
