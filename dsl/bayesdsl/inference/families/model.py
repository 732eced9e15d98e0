"""Models of summary statistics: a hypothesis about one parameter, or a joint prior against one fixed null."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, ClassVar, Self

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference import engine, posterior
from bayesdsl.inference.axes import REAL_LINE, Axis
from bayesdsl.inference.domains import require
from bayesdsl.inference.engine import Estimate
from bayesdsl.inference.hypothesis import EVERYWHERE, Composite, Hypothesis, Point
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.inference.model import BATCH, Model, Posterior, fingerprint, widths
from bayesdsl.inference.priors import Dirichlet, Discrete, Distribution, Uniform
from bayesdsl.inference.samples import Sample, Stats
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, Ints, Mask, floats, pick, typed


@dataclass(frozen=True, eq=False)
class Data:
    """Summary statistics, and the function that makes their likelihood from them and the options, by name."""

    build: Callable[..., Any]
    stats: Stats
    options: Mapping[str, Any] = field(default_factory=dict)
    sample: Sample | None = None  # the raw data, if the statistics came from any
    # The power of the sample size with which each statistic grows, if the observed effect stays as it is.
    growth: Mapping[str, float] = field(default_factory=dict)
    whole: Collection[str] = ()  # the statistics that must stay whole as they do

    @cached_property
    def likelihood(self) -> Any:
        return self.build(**self.stats, **self.options)

    @property
    def size(self) -> int:
        return max(map(len, self.stats.values()))

    @cached_property
    def _running(self) -> tuple[Stats, Mask]:
        assert self.sample is not None
        return self.sample.running()

    def counts(self) -> tuple[int, Ints] | None:
        """As `Model.counts`, if there are raw data."""
        return None if self.sample is None else (len(self._running[1]), np.flatnonzero(self._running[1]) + 1)

    def first_rows(self, counts: Ints) -> "Data":
        """A row of statistics for each count."""
        return replace(self, stats={**self.stats, **{name: x[counts - 1] for name, x in self._running[0].items()}})

    def grown(self, factors: Floats) -> "Data":
        """A row of statistics for each multiple of the sample size."""
        stats = {
            name: x * factors.reshape(-1, *[1] * (x.ndim - 1)) ** self.growth.get(name, 0)
            for name, x in self.stats.items()
        }
        return replace(self, stats=stats | {name: np.round(stats[name]) for name in self.whole})

    def take(self, rows: Ints) -> "Data":
        """Those rows of statistics."""
        return replace(self, stats={name: pick(values, rows) for name, values in self.stats.items()})


@dataclass(frozen=True, eq=False)
class SummaryModel(Model):
    """What the two kinds share. Both take any number of settings or counts at once."""

    data: Data

    @property
    def prior(self) -> Distribution | None:
        raise NotImplementedError

    def data_key(self) -> Hashable:
        options = [
            fingerprint(*x.arrays().values()) if isinstance(x, Distribution) else x for x in self.data.options.values()
        ]
        return self.data.build, tuple(self.data.stats), fingerprint(*self.data.stats.values()), tuple(options)

    def inputs(self) -> Mapping[str, Floats]:
        return {name: values for name, values in self.data.stats.items() if values.ndim == 1}

    def take(self, rows: Ints) -> Self:
        return replace(self, data=self.data.take(rows))

    def settings(self) -> Mapping[str, Floats]:
        arrays = {} if self.prior is None or isinstance(self.prior, Discrete) else self.prior.arrays()
        return {
            name: x.reshape(len(x), -1)[:, 0] for name, x in arrays.items() if x.ndim == 1 or not np.ptp(x, 1).any()
        }

    def extra_names(self) -> Sequence[str]:
        return () if self.prior is None else self.data.likelihood.extra_names

    def extras(self, null: Self, level: float) -> Mapping[str, Floats]:
        return self.data.likelihood.extras(self.prior, level) if self.extra_names() else {}

    def _widest(self) -> float:
        assert self.prior is not None
        return 4.0 if max(map(abs, self.prior.widening.values()), default=1) == 1 else 2.0

    def wider_and_narrower(self, null: Self) -> Mapping[str, Floats]:
        assert self.prior is not None
        return {name: values.ravel() for name, values in self.prior.widened(widths(200, self._widest())).items()}

    def shares_prior(self, other: Self) -> bool:
        return self.prior is other.prior

    def _prior_under(self, settings: Mapping[str, Floats]) -> Any:
        assert self.prior is not None
        shaped = {name: x[:, None] if isinstance(self.prior, Dirichlet) else x for name, x in settings.items()}
        return replace(self.prior, **shaped).checked()

    def counts(self) -> tuple[int, Ints]:
        return self.data.counts() or super().counts()

    def first_rows(self, counts: Ints) -> Self:
        return replace(self, data=self.data.first_rows(counts))

    def batch(self, *, of_rows: bool) -> int:
        return BATCH


def _check_values(prior: Discrete, composite: Composite, axis: Axis, parameter: str) -> None:
    x = prior.values[0][:, None]
    if x.min() < axis.lower or x.max() > axis.upper:
        raise BayesError(tr("The prior gives weight to values that {parameter} cannot take.", parameter=parameter))
    if any((x == end).any() for part in composite.region for end in part):
        message = tr("One of the prior's values lies on the edge of this hypothesis, and could count on either side.")
        raise BayesError(message, tr("List only the values that the hypothesis allows."))
    has_mass = prior.weights[0] @ composite.contains(x) > 0
    require(has_mass, N_("The prior gives no weight to this hypothesis's values of {parameter}."), parameter=parameter)


def check_range(composite: Composite, axis: Axis, parameter: str) -> Composite:
    """The hypothesis, if its prior has weight in its region and none outside the parameter's range."""
    if isinstance(prior := composite.prior, Discrete):
        _check_values(prior, composite, axis, parameter)
        return composite
    if prior.axis is axis and not isinstance(prior, Uniform) and (composite.region is EVERYWHERE or axis is REAL_LINE):
        return composite  # such a prior has weight in every interval, and nowhere that it should not
    intervals, ends = composite.intervals(), f"{axis.lower:g}, {axis.upper:g}".replace("inf", "Inf")
    require(
        (intervals[0][0] >= axis.lower) & (intervals[-1][1] <= axis.upper),
        N_("The prior gives weight to values that {parameter} cannot take."),
        hint=tr(
            "Choose a prior for that range, or cut this one off: {parameter} in [{ends}]",
            parameter=parameter,
            ends=ends,
        ),
        parameter=parameter,
    )
    has_mass = reduce(np.logical_or, (low < high for low, high in intervals))
    require(has_mass, N_("The prior gives no weight to this hypothesis's values of {parameter}."), parameter=parameter)
    return composite


@dataclass(frozen=True, eq=False)
class ParameterModel(SummaryModel):
    """A single value of one parameter, or a prior for it on a region."""

    parameter: str
    hypothesis: Hypothesis
    method: str | None = None
    seed: int = 1

    @property
    def likelihood(self) -> Likelihood:
        likelihood: Likelihood = self.data.likelihood
        return likelihood

    @property
    def prior(self) -> Distribution | None:
        return self.hypothesis.prior if isinstance(self.hypothesis, Composite) else None

    def log_marginal(self) -> Estimate:
        return engine.log_marginal(self.likelihood, self.hypothesis)

    def log_marginals(self, others: Sequence[Self]) -> list[Estimate]:
        hypotheses = [model.hypothesis for model in (self, *others)]
        if self.method in ("savage_dickey", *engine.SAMPLING_METHODS):
            from bayesdsl.inference.sampling.one_parameter import log_marginals

            return log_marginals(self.likelihood, hypotheses, self.method, self.seed)
        *estimates, last = engine.log_marginals(self.likelihood, hypotheses, self.method)
        if (error := self.likelihood.log_error()) is None:
            return [*estimates, last]
        return [*estimates, last._replace(log_error=last.log_error + error, method="quadrature")]

    @property
    def tolerance(self) -> float:  # type: ignore[override]
        return engine.TOLERANCE if self.likelihood.log_error() is None else engine.TABLE_TOLERANCE

    @property
    def measure(self) -> str:
        return self.likelihood.measure

    def log_whole(self, first: Self) -> Floats:
        return self.log_marginal().log_value + self.likelihood.log_constant()

    def masses(self) -> tuple[Floats, Floats, Floats] | None:
        """Of a single test with a discrete prior: its values, and their probabilities before and after the data."""
        claim = self.hypothesis
        if not (
            isinstance(claim, Composite)
            and isinstance(claim.prior, Discrete)
            and self.likelihood.size == claim.size == 1
        ):
            return None
        before, after = (
            engine.joint_sum(data, claim).shares for data in (engine.NoData(self.likelihood.axis), self.likelihood)
        )
        return claim.prior.values[0], before[:, 0], after[:, 0]

    def has_posterior(self) -> bool:
        return True

    def posterior(self, level: float) -> Posterior:
        return Posterior(posterior.summarise(self.likelihood, self.hypothesis, level))

    def conjugate(self) -> Composite | None:
        """The posterior of a single test, if it has a closed form."""
        if not isinstance(self.hypothesis, Composite):
            return None
        closed = self.likelihood.conjugate(self.hypothesis.prior)
        return None if closed is None or closed.size > 1 else self.hypothesis.with_prior(closed)

    def null_value(self, null: Self) -> Floats | None:
        """H0's point, or the boundary at which it meets this hypothesis."""
        first, last = self.hypothesis, null.hypothesis
        if isinstance(last, Point):
            return last.value
        if isinstance(first, Composite) and len(first.region) == len(last.region) == 1:
            for upper, lower in ((first, last), (last, first)):
                (start, top), (bottom, stop) = upper.region[0], lower.region[0]
                if np.isinf(top).all() and np.isinf(bottom).all() and np.array_equal(start, stop):
                    return start
        return None

    def p_value(self, null: Self) -> Floats | None:
        value = self.null_value(null)
        return None if value is None else self.likelihood.p_value(value, self.hypothesis.side_of(value))

    def claim(self) -> Mapping[str, Floats]:
        if isinstance(self.hypothesis, Point):
            return {self.parameter: self.hypothesis.value}
        region = self.hypothesis.region
        return (
            {"from": region[0][0], "to": region[0][1]}
            if len(region) == 1
            else {"from": region[0][1], "to": region[1][0]}
        )

    def _widest(self) -> float:
        """A wider uniform prior would spill out of the parameter's range."""
        return 1.0 if isinstance(self.prior, Uniform) and self.likelihood.axis is not REAL_LINE else super()._widest()

    def under(self, settings: Mapping[str, Floats]) -> Self:
        assert isinstance(self.hypothesis, Composite)
        varied = self.hypothesis.with_prior(self._prior_under(settings))
        return replace(self, hypothesis=check_range(varied, self.likelihood.axis, self.parameter))


class JointLikelihood:
    """Data about several parameters at once, which give a Bayes factor against their one null directly."""

    widest: float | None = None  # that a sensitivity analysis may make the prior, if less than usual
    measure: ClassVar[str] = ""
    extra_names: ClassVar[tuple[str, ...]] = ()

    def extras(self, prior: Any, level: float) -> Mapping[str, Floats]:
        """The fields that those name."""
        return {}

    def log_null(self, prior: Any) -> Floats:
        """The log probability of the data under the null that goes with that prior, if it has a `measure`."""
        raise NotImplementedError

    def log_bf(self, prior: Any) -> Estimate:
        """For that prior against the null."""
        raise NotImplementedError

    def p_value(self) -> Floats | None:
        """Of the classical test of the null."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class JointModel(SummaryModel):
    """A prior for several parameters or, with none, their null."""

    distribution: Distribution | None
    method: str | None = None

    @property
    def prior(self) -> Distribution | None:
        return self.distribution

    def log_marginal(self) -> Estimate:
        if self.prior is None:
            return engine.exactly(floats(0))
        estimate: Estimate = self.data.likelihood.log_bf(self.prior)
        if self.method not in (None, estimate.method):
            raise BayesError(tr("This test has only one method, {method}.", method=estimate.method), argument="method")
        return estimate

    @property
    def measure(self) -> str:
        return str(self.data.likelihood.measure)

    def log_whole(self, first: Self) -> Floats:
        return typed(self.data.likelihood.log_null(self.prior or first.prior) + self.log_marginal().log_value)

    def p_value(self, null: Self) -> Floats | None:
        return None if null.prior else self.data.likelihood.p_value()

    def _widest(self) -> float:
        return self.data.likelihood.widest or super()._widest()

    def under(self, settings: Mapping[str, Floats]) -> Self:
        return replace(self, distribution=self._prior_under(settings))
