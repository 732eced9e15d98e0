"""Sums a model over its discrete parameters, and puts together the integrals that its structure allows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference.sampling.groups import OverGroups, separable
from bayesdsl.inference.sampling.network import Network, Parameter
from bayesdsl.inference.sampling.target import Margins, Posteriors, Target, resampled
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Ints, blocks, typed
from bayesdsl.numerics.special import log_sum_exp, normalised

MOST_PARAMETERS, MOST_GROUP_PARAMETERS, MOST_COMBINATIONS = 100, 1000, 10_000
_MOST_EFFECTS = 10  # in one group
_FEW = 8  # parameters, which are sampled sooner than their groups are integrated


@dataclass(frozen=True, eq=False)
class OverValues(Target):
    whole: Target
    steps: Sequence[Parameter]  # the discrete ones
    columns: Ints  # theirs, in the whole's points

    @cached_property
    def _combinations(self) -> Floats:
        listed = [step.choices for step in self.steps for _ in range(step.width) if step.choices is not None]
        return np.array(list(product(*listed)))

    @property
    def size(self) -> int:
        return self.whole.size - len(self.columns)

    @property
    def cube_size(self) -> int:
        return self.whole.size

    @property
    def work(self) -> float:
        return self.whole.work * len(self._combinations)

    @property
    def has_jumps(self) -> bool:
        return self.whole.has_jumps

    @property
    def is_exact(self) -> bool:
        return self.whole.is_exact

    @property
    def can_recentre(self) -> bool:
        return self.whole.can_recentre

    def _joined(self, points: Floats, values: Floats) -> Floats:
        joined = np.empty((len(points), self.whole.size))
        joined[:, np.delete(np.arange(self.whole.size), self.columns)], joined[:, self.columns] = points, values
        return joined

    def _each(self, points: Floats) -> Floats:
        """The log densities at each combination, shaped (2, point, combination)."""
        each = self._joined(
            np.repeat(points, len(self._combinations), 0), np.tile(self._combinations, (len(points), 1))
        )
        return self.whole.log_densities(each).reshape(2, len(points), -1)

    def log_densities(self, points: Floats) -> Floats:
        result = np.empty((2, len(points)))
        for part in blocks(len(points), 10 * MOST_COMBINATIONS // len(self._combinations)):
            result[:, part] = log_sum_exp(self._each(points[part]))
        return result

    def from_cube(self, shares: Floats, tamed: bool = False) -> Floats:
        return np.delete(self.whole.from_cube(shares, tamed), self.columns, axis=1)

    def _completed(self, points: Floats) -> tuple[Floats, Floats]:
        """Each point with a combination drawn from its posterior there, and the combinations' mean chances."""
        random, chosen, total = np.random.default_rng(0), [], np.zeros(len(self._combinations))
        for part in blocks(len(points), 10 * MOST_COMBINATIONS // len(self._combinations)):
            logs = np.maximum(self._each(points[part])[1], -1e300)
            chosen.append((logs + random.gumbel(size=logs.shape)).argmax(axis=1))
            total += normalised(logs).sum(axis=0)
        return self._joined(points, self._combinations[np.concatenate(chosen)]), typed(total / len(points))

    def recentred(self, point: Floats, whole: Target | None = None) -> "OverValues":
        likeliest = self._combinations[[self._each(point[None])[1].argmax()]]
        return replace(self, whole=self.whole.recentred(self._joined(point[None], likeliest)[0]))

    def refined(self, draws: Floats) -> "OverValues":
        return self if self.is_exact else replace(self, whole=self.whole.refined(self._completed(draws[:100])[0]))

    def correction(self, draws: Floats, tolerance: float) -> tuple[float, float]:
        return self.whole.correction(self._completed(draws[:2000])[0], tolerance)

    def posteriors(self, points: Floats, weights: Floats) -> Posteriors:
        completed, chances = self._completed(points[resampled(weights, self.affordable(3e8, 2000, 20_000))])
        found, start = self.whole.posteriors(completed, np.ones(len(completed))), 0
        for step in self.steps:
            found[step.name] = Margins.of(self._combinations[:, start : start + step.width], chances[:, None], True)
            start += step.width
        return found


def _log_combinations(steps: Sequence[Parameter], *, by_group: bool = False) -> float:
    return sum(math.log(len(s.choices)) * (1 if by_group else s.width) for s in steps if s.choices is not None)


def _groupings(network: Network) -> list[list[Parameter]]:
    """For each parameter with levels, it and the earlier ones that can be integrated out with it."""
    found, grouped = [], [step for step in reversed(network.parameters) if step.width > 1]
    for start, first in enumerate(grouped):
        chosen: list[Parameter] = []
        for step in (step for step in grouped[start:] if step.width == first.width):
            if len(chosen) < _MOST_EFFECTS and separable(network, [step.name, *(each.name for each in chosen)]):
                chosen.append(step)
        found.append(chosen)
    return sorted(filter(None, found), key=lambda some: (-_log_combinations(some), -len(some) * some[0].width))


def _summed(network: Network, whole: Target) -> Target | None:
    """None if too much is left to sample or to sum."""
    steps = [step for step in network.parameters if step.choices is not None]
    if network.size > MOST_PARAMETERS or _log_combinations(steps) > math.log(MOST_COMBINATIONS + 0.5):
        return None
    columns = [np.arange(network.size)[network.columns[step.name]] for step in steps]
    return OverValues(whole, steps, np.concatenate(columns)) if steps else whole


def targets(network: Network) -> tuple[Target | None, Target | None]:
    """The model with its groups integrated out, if that pays, and without. One of them is always there."""
    plain, grouped = _summed(network, network), None
    if steps := next(iter(_groupings(network)), None):
        over = OverGroups.of(network, [step.name for step in steps])
        fits = over.inner.size <= MOST_GROUP_PARAMETERS
        fits &= _log_combinations(steps, by_group=True) <= math.log(MOST_COMBINATIONS + 0.5)
        if fits and (over.is_exact or network.size > _FEW or _log_combinations(steps)):
            grouped = _summed(over.outer, over)
    if grouped is None and plain is None:
        raise too_large()
    return grouped, plain


def too_large() -> BayesError:
    """The refusal of a model past the limits."""
    return BayesError(
        tr(
            "This model is too large. It may have at most {grouped:,} parameters that belong to the levels of "
            "one factor and "
            "{others} others, and its discrete parameters may take {combinations:,} combinations of values.",
            grouped=MOST_GROUP_PARAMETERS,
            others=MOST_PARAMETERS,
            combinations=MOST_COMBINATIONS,
        ),
        tr("A level's parameters count as others if a row reads two levels of them, as sum(a) does."),
    )
