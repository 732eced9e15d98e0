"""A model as a list of parameters, intermediates and observations, evaluated for many points at once.

Every value is shaped (point, element), or (1, element) if it does not depend on a parameter.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from bayesdsl.inference.axes import Bounds
from bayesdsl.inference.priors import Cauchy, LogNormal, Normal, Prior, StudentT, Uniform
from bayesdsl.numerics.arrays import Floats, blocks

Values: TypeAlias = dict[str, Floats]
Formula: TypeAlias = Callable[[Values], Floats]

_CELLS_A_BLOCK = 50_000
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
    name: str
    columns: slice  # of a point
    kind: type[Prior]
    arguments: Mapping[str, Formula]
    hierarchical: bool  # whether its prior depends on other parameters
    # For effects written in standardised form: what multiplies them, and what is added to that.
    scale: Formula | None = None
    shifts: Sequence[Formula] = ()

    def effect(self, values: Values, location: Floats, scale: Floats) -> tuple[Floats, Floats]:
        """The prior's location and scale, as the data see them."""
        if self.scale is None:
            return location, scale
        factor = self.scale(values)
        return sum((shift(values) for shift in self.shifts), factor * location), factor * scale

    def prior(self, values: Values) -> Prior:
        return self.kind(**{name: formula(values) for name, formula in self.arguments.items()})


class Intermediate(NamedTuple):
    name: str
    formula: Formula


@dataclass(frozen=True)
class Network:
    steps: Sequence[Parameter | Intermediate]
    observations: Sequence[Formula]  # log densities
    size: int
    longest: int  # elements in any one value
    # What the data alone say of each coordinate's parameter: a precision, and that times their best guess.
    evidence: tuple[Floats, Floats] | None = None
    rows: int | None = None  # if only the first elements of each observation count

    def _group_prior(self, step: Parameter, prior: Prior) -> tuple[Floats, Floats] | None:
        if step.hierarchical and step.kind in _LOCATION_AND_SCALE:
            location, scale = _LOCATION_AND_SCALE[step.kind]
            return getattr(prior, location), getattr(prior, scale)
        return None

    def recentred(self, point: Floats) -> "Network | None":
        """In coordinates informed by the likelihood near a point, if there are group effects for that to help.

        Group effects make a funnel with their scale when the data are weak, and standardised ones do when the data
        are strong. Measuring each from its approximate conditional posterior removes both.
        """
        values, _ = self.forward(point[None])
        moves = 1e-3 * np.eye(self.size)
        here, up, down = np.split(
            self.log_likelihood(point + np.vstack([0 * point, moves, -moves])), [1, 1 + self.size]
        )
        precision, pull = np.zeros((2, self.size))
        for step in self.steps:
            if isinstance(step, Parameter) and (group := self._group_prior(step, step.prior(values))):
                own, (location, scale) = step.columns, (part[0] for part in step.effect(values, *group))
                precision[own] = np.maximum((2 * here - up - down)[own], 0) / (1e-3 * scale) ** 2
                pull[own] = precision[own] * (location + scale * point[own]) + (up - down)[own] / (2e-3 * scale)
        usable = np.isfinite(pull) & (precision > 0)
        precision[~usable] = pull[~usable] = 0
        return replace(self, evidence=(precision, pull)) if usable.any() else None

    def _shift(self, step: Parameter, values: Values, group: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
        """The centre and width of a group effect's conditional posterior, in units of its prior."""
        if self.evidence is None:
            return _ZERO, _ONE
        precision, pull = (part[step.columns] for part in self.evidence)
        location, scale = step.effect(values, *group)
        shrink = 1 / (1 + precision * scale**2)
        return shrink * scale * (pull - precision * location), np.sqrt(shrink)

    def _coordinate(self, step: Parameter, values: Values, prior: Prior, shares: Floats) -> Floats:
        x = prior.quantile(shares)
        u = Bounds(*prior.support()).to_line(x) if isinstance(prior, Uniform) else prior.axis.to_line(x)
        u = np.nan_to_num(u, posinf=40, neginf=-700)
        if (group := self._group_prior(step, prior)) is None:
            return u
        centre, width = self._shift(step, values, group)
        return ((u - group[0]) / group[1] - centre) / width

    def _value(self, step: Parameter, values: Values, prior: Prior, v: Floats) -> tuple[Floats, Callable[[], Floats]]:
        """The parameter at these coordinates, and a way to get their log density, which is not always wanted."""
        if isinstance(prior, Uniform):
            bounds = Bounds(*prior.support())
            return bounds.from_line(v), lambda: bounds.log_jacobian(v) - np.log(bounds.upper - bounds.lower)
        if (group := self._group_prior(step, prior)) is None:
            return prior.axis.from_line(v), lambda: prior.log_density(v)
        standard = StudentT(prior.df, _ZERO, _ONE) if isinstance(prior, StudentT) else _STANDARD[step.kind]
        centre, width = self._shift(step, values, group)
        z = centre + width * v
        return prior.axis.from_line(group[0] + group[1] * z), lambda: standard.log_density(z) + np.log(width)

    def forward(
        self, points: Floats, *, with_density: bool = False, from_shares: bool = False
    ) -> tuple[Values, Floats]:
        """Every named value, and the log prior. With `from_shares`, uniform draws become coordinates in place."""
        values: Values = {}
        log_prior = np.zeros(len(points))
        for step in self.steps:
            if isinstance(step, Intermediate):
                values[step.name] = step.formula(values)
                continue
            prior = step.prior(values)
            if from_shares:
                points[:, step.columns] = self._coordinate(step, values, prior, points[:, step.columns])
            values[step.name], log_density = self._value(step, values, prior, points[:, step.columns])
            if with_density:
                log_prior += log_density().sum(axis=1)
        return values, log_prior

    def _log_density(self, points: Floats, with_prior: bool) -> Floats:
        result = np.empty(len(points))
        for part in blocks(len(points), max(1, _CELLS_A_BLOCK // self.longest)):
            values, log_prior = self.forward(points[part], with_density=with_prior)
            result[part] = sum(
                (observation(values)[:, : self.rows].sum(axis=1) for observation in self.observations), log_prior
            )
        return np.where(np.isfinite(result), result, -np.inf)

    def log_joint(self, points: Floats) -> Floats:
        return self._log_density(points, with_prior=True)

    def log_likelihood(self, points: Floats) -> Floats:
        return self._log_density(points, with_prior=False)

    def from_cube(self, shares: Floats) -> Floats:
        points = shares.copy()
        for part in blocks(len(points), max(1, _CELLS_A_BLOCK // self.longest)):
            self.forward(points[part], from_shares=True)
        return points

    def parameters(self, points: Floats) -> Floats:
        result = np.empty(points.shape)
        for part in blocks(len(points), max(1, _CELLS_A_BLOCK // self.longest)):
            values, _ = self.forward(points[part])
            for step in self.steps:
                if isinstance(step, Parameter):
                    result[part, step.columns] = values[step.name]
        return result
