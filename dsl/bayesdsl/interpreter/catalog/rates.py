"""Two Poisson rates. Given the total count, the first count is binomial (Przyborowski and Wilenski 1940)."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from bayesdsl.inference.domains import COUNT, POSITIVE
from bayesdsl.inference.families.counting import Binomial
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.inference.priors import Normal
from bayesdsl.interpreter.study import ParameterFamily, Statistic
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.numerics.quadrature import Peak
from bayesdsl.render import notation


@dataclass(frozen=True, eq=False)
class RateRatio(Likelihood):
    """The likelihood of the log of rate 1 over rate 2."""

    count1: Floats
    exposure1: Floats
    count2: Floats
    exposure2: Floats

    def _conditional(self) -> tuple[Binomial, Floats]:
        return Binomial(self.count1, self.count1 + self.count2), np.log(self.exposure1) - np.log(self.exposure2)

    def log_likelihood(self, u: Floats) -> Floats:
        binomial, offset = self._conditional()
        return binomial.log_likelihood(u + offset)

    def peaks(self) -> list[Peak]:
        binomial, offset = self._conditional()
        return [Peak(centre - offset, width) for centre, width in binomial.peaks()]

    def p_value(self, null: Floats, side: int) -> Floats:
        binomial, offset = self._conditional()
        return binomial.p_value(special.expit(null + offset), side)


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
