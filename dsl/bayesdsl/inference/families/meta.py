"""Meta-analysis: a hypothesis about the effect that several studies share, or about the mean of their effects."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from bayesdsl.inference import engine
from bayesdsl.inference.engine import Estimate
from bayesdsl.inference.families.model import Data, ParameterModel
from bayesdsl.inference.families.pooled import Pooled
from bayesdsl.inference.families.random_effects import Averaged, RandomEffects, tabulate
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.inference.model import BATCH
from bayesdsl.inference.posterior import central
from bayesdsl.inference.priors import Prior
from bayesdsl.numerics.arrays import Floats, Ints, stretch
from bayesdsl.numerics.special import log_sum_exp
from bayesdsl.numerics.tabulation import ROUGH

EFFECTS = ("averaged", "common", "random")
_PARTS = ("log_bf_any", "log_bf_common", "log_bf_random", "log_bf_heterogeneity", "tau", "tau_lower", "tau_upper")


@dataclass(frozen=True, eq=False)
class Studies:
    """The rows of the data as studies, and how their effects are taken to relate."""

    data: Data
    effects: str
    tau: Prior | None
    places: Floats  # on the line, that the hypotheses name
    _first: dict[int, "Studies"] = field(default_factory=dict, init=False)

    @cached_property
    def common(self) -> Pooled:
        return Pooled(self.data.likelihood)

    @cached_property
    def random(self) -> RandomEffects:
        assert self.tau is not None
        return RandomEffects(tabulate(self.data.likelihood, self.tau, self.places))

    def likelihood(self, *, rough: bool = False) -> Likelihood:
        """Of the mean effect. The `rough` one differs from the other by more than that one's error."""
        if self.effects == "common":
            return self.common
        random = replace(self.random, stencil=ROUGH) if rough else self.random
        return random if self.effects == "random" else Averaged(self.common, random)

    def first(self, count: int) -> "Studies":
        """The first so many. The latest is kept, so that the hypotheses share its table."""
        if count not in self._first:
            effects = "common" if count == 1 and self.effects == "averaged" else self.effects
            self._first.clear()
            self._first[count] = replace(self, data=self.data.take(np.arange(count)), effects=effects)
        return self._first[count]


@dataclass(frozen=True, eq=False, kw_only=True)
class MetaModel(ParameterModel):
    """Its observations are the studies, so that a sequential analysis is a cumulative meta-analysis."""

    tolerance = engine.TABLE_TOLERANCE
    studies: Studies

    @property
    def likelihood(self) -> Likelihood:
        return self.studies.likelihood()

    def data_key(self) -> Hashable:
        return "meta", super().data_key()

    def log_marginals(self, others: Sequence[Self]) -> list[Estimate]:
        estimates = super().log_marginals(others)
        if self.studies.effects == "common" or self.method in ("savage_dickey", *engine.SAMPLING_METHODS):
            return estimates
        rough = engine.log_marginals(self.studies.likelihood(rough=True), [m.hypothesis for m in (self, *others)], None)
        return [
            Estimate(fine.log_value, fine.log_error + np.abs(other.log_value - fine.log_value), "quadrature")
            for fine, other in zip(estimates, rough, strict=True)
        ]

    def extra_names(self) -> Sequence[str]:
        return ("log_bf_common",) if self.studies.effects == "common" else _PARTS

    def extras(self, null: Self, level: float) -> Mapping[str, Floats]:
        """The Bayes factors among the four models of Gronau et al. (2021), and tau under random effects and H1."""
        size = max(self.hypothesis.size, null.hypothesis.size)

        def both(likelihood: Likelihood) -> list[Floats]:
            return [stretch(engine.log_marginal(likelihood, m.hypothesis).log_value, size) for m in (self, null)]

        common, common_null = both(self.studies.common)
        if self.studies.effects == "common":
            return {"log_bf_common": common - common_null}
        random, random_null = both(self.studies.random)
        any_effect = log_sum_exp(np.array([common, random, random_null]), axis=0) - np.log(3) - common_null
        differ = np.logaddexp(random, random_null) - np.logaddexp(common, common_null)
        rows = (self.hypothesis.take(slice(row, row + 1)) for row in range(size))
        tau = np.array([self.studies.random.tau_quantiles(row, central(level)) for row in rows]).T
        return dict(zip(_PARTS, (any_effect, common - common_null, random - random_null, differ, *tau), strict=True))

    def inputs(self) -> Mapping[str, Floats]:
        return {}

    def take(self, rows: Ints) -> Self:
        return self

    def counts(self) -> tuple[int, Ints]:
        return self.data.size, np.arange(1, self.data.size + 1)

    def first_rows(self, counts: Ints) -> Self:
        return replace(self, studies=self.studies.first(int(counts[0])))

    def batch(self, *, of_rows: bool) -> int:
        return 1 if of_rows else BATCH
