"""Tests that rest on the order of the data alone: ranks, Kendall's tau and survival."""

from bayesdsl.inference.axes import CORRELATIONS
from bayesdsl.inference.families.ranks import KendallTau, rank_likelihood
from bayesdsl.inference.families.survival import partial_likelihood
from bayesdsl.inference.priors import KendallBeta, Normal
from bayesdsl.inference.samples import Stats
from bayesdsl.interpreter.catalog.continuous import CORRELATION, Z
from bayesdsl.interpreter.catalog.means import T
from bayesdsl.interpreter.catalog.statistics import N
from bayesdsl.interpreter.study import ParameterFamily, listed
from bayesdsl.messages import N_
from bayesdsl.numerics.arrays import floats


def _size(stats: Stats, **options: object) -> str:
    return listed({"n": stats["n"]})


RANK = ParameterFamily(
    name="rank",
    title=N_("rank test"),
    example='y <- [2, 5, 4, 9, 7, 30, 8, 6]; g <- rep(c("a", "b"), each=4)\ntest y ~ g family=rank',
    statistics={"n": N["n"]._replace(growth=0)},
    forms=(),
    likelihood=rank_likelihood,
    summary=_size,
    parameter="delta",
    prior=T.prior,
    presets=T.presets,
)
KENDALL = ParameterFamily(
    name="kendall",
    title=N_("test of Kendall's tau"),
    example="test z=2.6 n=40 family=kendall tau>0",
    statistics=Z.statistics,
    forms=Z.forms,
    likelihood=KendallTau,
    check=CORRELATION.check,
    parameter="tau",
    axis=CORRELATIONS,
    prior=KendallBeta(floats(1)),
    tau_scale=CORRELATION.tau_scale,
)
SURVIVAL = ParameterFamily(
    name="survival",
    title=N_("test of survival"),
    example='months <- [3, 8, 9, 14, 7, 15, 22, 30]; died <- [1, 1, 0, 1, 1, 1, 0, 0]; g <- rep(c("a", "b"), each=4)\n'
    "test Surv(months, died) ~ g",
    statistics=RANK.statistics,
    forms=(),
    likelihood=partial_likelihood,
    summary=_size,
    parameter="log_hr",
    prior=Normal(floats(0), floats(1)),
    no_order=N_(
        "That could mean a higher hazard or a longer life. Write log_hr>0 if events come sooner in {first} "
        "than in {second}, or else log_hr<0."
    ),
)
