"""A model as a list of parameters, intermediates and observations, evaluated for many points at once.

Every value is shaped (point, element), or (1, element) if it does not depend on a parameter.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, TypeAlias

import numpy as np

from bayesdsl.inference.axes import REAL_LINE, Bounds
from bayesdsl.inference.priors import Cauchy, LogNormal, Normal, Prior, StudentT, Uniform
from bayesdsl.inference.sampling.densities import Continuous, Density
from bayesdsl.inference.sampling.dependence import Dependence
from bayesdsl.inference.sampling.target import Margins, Posteriors, Target
from bayesdsl.numerics.arrays import Floats, blocks, typed

Values: TypeAlias = dict[str, Floats]
Formula: TypeAlias = Callable[[Values], Floats]

POINTS = ""  # the name of a value that has a row for each point, even if the model has no parameter
PAST_FLOATS = -700, 40  # the coordinates of draws that have rounded to an end of their range
_CELLS_A_BLOCK = 30_000
_LOCATION_AND_SCALE: dict[type[Prior], tuple[str, str]] = {
    Normal: ("mean", "sd"),
    Cauchy: ("location", "scale"),
    StudentT: ("location", "scale"),
    LogNormal: ("meanlog", "sdlog"),
}
_ZERO, _ONE = np.zeros(1), np.ones(1)
_STANDARD: dict[type[Prior], Prior] = {
    Normal: Normal(_ZERO, _ONE),
    LogNormal: Normal(_ZERO, _ONE),
    Cauchy: Cauchy(_ZERO, _ONE),
}


class Parameter(NamedTuple):
    """A line with ~. A discrete parameter's coordinate is its value."""

    name: str
    width: int
    prior: Callable[[Values], Density]
    dependence: Dependence  # of its log density, which counts as straight if it is a quadratic
    is_standardised: bool  # whether its coordinate is in units of its prior, if that has a location and a scale
    choices: Floats | None = None  # if it is discrete
    is_shares: bool = False  # whether its elements are divided by their sum
    # For effects written in standardised form: what multiplies them, and what is added to that.
    scale: Formula | None = None
    shifts: Sequence[Formula] = ()

    def effect(self, values: Values, location: Floats, scale: Floats) -> tuple[Floats, Floats]:
        """The prior's location and scale, as the data see them."""
        if self.scale is None:
            return location, scale
        factor = self.scale(values)
        return sum((shift(values) for shift in self.shifts), factor * location), factor * scale

    def units(self, density: Density) -> tuple[Floats, Floats] | None:
        """The location and scale from which its coordinate is measured."""
        if self.is_standardised and isinstance(density, Continuous) and type(density.prior) in _LOCATION_AND_SCALE:
            location, scale = _LOCATION_AND_SCALE[type(density.prior)]
            return getattr(density.prior, location), getattr(density.prior, scale)
        return None


class Intermediate(NamedTuple):
    name: str
    formula: Formula
    dependence: Dependence


class Observation(NamedTuple):
    log_density: Formula
    length: int
    dependence: Dependence  # as a parameter's


def _standard(prior: Prior) -> Prior:
    return StudentT(prior.df, _ZERO, _ONE) if isinstance(prior, StudentT) else _STANDARD[type(prior)]


def _on_own_axis(density: Density) -> Prior | None:
    return density.prior if isinstance(density, Continuous) and not isinstance(density.prior, Uniform) else None


@dataclass(frozen=True, eq=False)
class Network(Target):
    steps: Sequence[Parameter | Intermediate]
    observations: Sequence[Observation]
    longest: int  # elements in any one value
    # What the data alone say of each coordinate's parameter: a precision, and that times their best guess.
    evidence: tuple[Floats, Floats] | None = None
    rows: int | None = None  # if only the first elements of each observation count

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [step for step in self.steps if isinstance(step, Parameter)]

    @cached_property
    def columns(self) -> dict[str, slice]:
        """Of a point."""
        ends = accumulate(step.width for step in self.parameters)
        return {step.name: slice(end - step.width, end) for step, end in zip(self.parameters, ends, strict=True)}

    @property
    def dependences(self) -> list[Dependence]:
        """Of the log density's terms."""
        return [step.dependence for step in self.parameters] + [line.dependence for line in self.observations]

    @property
    def size(self) -> int:
        return sum(step.width for step in self.parameters)

    @cached_property
    def work(self) -> float:
        return 50 + sum(step.dependence.work for step in self.steps) + sum(x.dependence.work for x in self.observations)

    @cached_property
    def stepped(self) -> frozenset[str]:
        """The continuous parameters of which the density is a step function."""
        names = frozenset[str]().union(*(term.stepped for term in self.dependences))
        return names & {step.name for step in self.parameters if step.choices is None}

    @property
    def has_jumps(self) -> bool:
        return bool(self.stepped)

    @property
    def can_recentre(self) -> bool:
        return any(step.is_standardised for step in self.parameters)

    def blocks(self, points: Floats) -> Iterator[tuple[slice, Values]]:
        """A few points at a time, with each parameter's coordinates."""
        for part in blocks(len(points), max(1, _CELLS_A_BLOCK // self.longest)):
            yield part, {POINTS: points[part]} | {name: points[part, own] for name, own in self.columns.items()}

    def recentred(self, point: Floats, whole: Target | None = None) -> "Network":
        """Group effects make a funnel with their scale when the data are weak, and standardised ones do when the
        data are strong. Measuring each from its approximate conditional posterior removes both.
        """
        values, _ = self.forward(next(self.blocks(point[None]))[1])
        precision, pull = np.zeros((2, self.size))
        for step in self.parameters:
            if units := step.units(step.prior(values)):
                own, (location, scale) = self.columns[step.name], (part[0] for part in step.effect(values, *units))
                moves = 1e-2 * np.eye(self.size)[own]
                heights = (whole or self).log_likelihood(point + np.vstack([0 * point, moves, -moves]))
                here, up, down = np.split(heights, [1, 1 + step.width])
                precision[own] = np.maximum(2 * here - up - down, 0) / (1e-2 * scale) ** 2
                pull[own] = precision[own] * (location + scale * point[own]) + (up - down) / (2e-2 * scale)
        usable = np.isfinite(pull) & (precision > 0)
        precision[~usable] = pull[~usable] = 0
        return replace(self, evidence=(precision, pull)) if usable.any() else self

    def _shift(self, step: Parameter, values: Values, units: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
        """The centre and width of a group effect's conditional posterior, in units of its prior."""
        if self.evidence is None:
            return _ZERO, _ONE
        precision, pull = (part[self.columns[step.name]] for part in self.evidence)
        location, scale = step.effect(values, *units)
        shrink = 1 / (1 + precision * scale**2)
        return shrink * scale * (pull - precision * location), np.sqrt(shrink)

    def _coordinate(self, step: Parameter, values: Values, density: Density, shares: Floats, tamed: bool) -> Floats:
        if step.choices is not None:
            running = np.exp(density.log_density(step.choices[:, None, None])).cumsum(axis=0)
            return typed(step.choices[(running[:-1] < shares * running[-1]).sum(axis=0)])
        prior = _on_own_axis(density)
        if prior and (units := step.units(density)):
            centre, width = self._shift(step, values, units)
            return (_standard(prior).quantile(shares) - centre) / width
        axis = prior.axis if prior else Bounds(*density.support())
        u = np.nan_to_num(axis.to_line(density.quantile(shares)), neginf=PAST_FLOATS[0], posinf=PAST_FLOATS[1])
        if tamed and prior and prior.axis is not REAL_LINE:  # half of gamma(0.001, 0.001) lies below 1e-300
            peak = prior.peak().centre
            return np.where(np.abs(u - peak) > 12, peak + 3 * np.log(shares / (1 - shares)), u)
        return u

    def _value(
        self, step: Parameter, values: Values, density: Density, v: Floats
    ) -> tuple[Floats, Callable[[], Floats]]:
        """The parameter at these coordinates, and a way to get their log density, which is not always wanted."""
        if step.choices is not None:
            return v, lambda: density.log_density(v)
        if (prior := _on_own_axis(density)) is None:
            x = (bounds := Bounds(*density.support())).from_line(v)
            return x, lambda: bounds.log_jacobian(v) + density.log_density(x)
        if (units := step.units(density)) is None:
            x = prior.axis.from_line(v - v.max(axis=1, keepdims=True) if step.is_shares else v)
            return x / x.sum(axis=1, keepdims=True) if step.is_shares else x, lambda: prior.log_density(v)
        centre, width = self._shift(step, values, units)
        z = v if self.evidence is None else centre + width * v
        return prior.axis.from_line(units[0] + units[1] * z), lambda: _standard(prior).log_density(z) + np.log(width)

    def forward(
        self, coordinates: Values, given: Mapping[str, Floats] = {}, *, from_shares: bool = False, tamed: bool = False
    ) -> tuple[Values, list[Callable[[], Floats]]]:
        """Every named value, and each parameter's log prior. With `from_shares`, uniform draws become coordinates."""
        values, log_priors = dict(given or {POINTS: coordinates[POINTS]}), []
        for step in self.steps:
            if isinstance(step, Intermediate):
                values[step.name] = step.formula(values)
                continue
            density, own = step.prior(values), coordinates[step.name]
            if from_shares:
                own[:] = self._coordinate(step, values, density, own, tamed)
            values[step.name], log_prior = self._value(step, values, density, own)
            log_priors.append(log_prior)
        return values, log_priors

    def log_densities(self, points: Floats, further: Formula | None = None) -> Floats:
        """`further` gives any more of the log likelihood."""
        result = np.zeros((2, len(points)))
        for part, coordinates in self.blocks(points):
            values, log_priors = self.forward(coordinates)
            result[:, part] = sum(log_prior().sum(axis=1) for log_prior in log_priors)
            result[1, part] += sum(line.log_density(values)[:, : self.rows].sum(axis=1) for line in self.observations)
            if further:
                result[1, part] += further(values)
        return np.where(np.isfinite(result), result, -np.inf)

    def from_cube(self, shares: Floats, tamed: bool = False) -> Floats:
        for _, coordinates in self.blocks(points := shares.copy()):
            self.forward(coordinates, from_shares=True, tamed=tamed)
        return points

    def posteriors(self, points: Floats, weights: Floats) -> Posteriors:
        own_units = np.empty(points.shape)
        for part, coordinates in self.blocks(points):
            values, _ = self.forward(coordinates)
            for name, own in self.columns.items():
                own_units[part, own] = values[name]
        return {name: Margins.of(own_units[:, own], weights[:, None]) for name, own in self.columns.items()}
