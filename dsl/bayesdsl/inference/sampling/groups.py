"""Integrates out the parameters that have one value a group, group by group, so the cost is linear in the groups.

Where the priors and the data are normal and their means are straight lines, that is exact. Otherwise a cheap rule is
sampled, and an unbiased one corrects it on draws from the posterior. Arrays are shaped (effect, point, group).
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import special

from bayesdsl.inference.sampling.dependence import Dependence
from bayesdsl.inference.sampling.network import PAST_FLOATS, POINTS, Network, Parameter, Values
from bayesdsl.inference.sampling.target import Margins, Posteriors, Target, resampled
from bayesdsl.messages import tr
from bayesdsl.numerics import cubature, stacks
from bayesdsl.numerics.arrays import Floats, Ints, blocks, clamp, floats, typed
from bayesdsl.numerics.importance import STANDARD_ERRORS
from bayesdsl.numerics.special import LOG_SQRT_2PI, log_sum_exp, normalised
from bayesdsl.numerics.summits import Bumps, quadratic_summits, summits
from bayesdsl.progress import report_progress

_NODES, _MOST_NODES = (3, 5, 9, 15), 1000  # of the Gauss-Hermite rules: along one dimension, and in all
_WIDE = 0  # in place of a count of nodes: the groups are so far from normal that the unbiased rule is sampled
_MOST_RANDOM_NODES, _FAR_FROM_NORMAL = 9000, 0.05
_CHECKS, _QUIET = 24, 0.01  # the draws on which rules are compared, and a spread between two that costs little
_MOST_WORK = 3e10
_STRATA, _KEPT, _MOST_DRAWS = 8, 24, 3_000_000  # draws of the effects: made and kept at one point, and kept in all
_PRIOR_TAIL = 1e-8


def separable(network: Network, names: Sequence[str]) -> bool:
    """Whether those parameters' groups are independent of each other once the rest are given."""
    others = [step for step in network.parameters if step.name not in names or step.is_shares]
    terms = [term for term in network.dependences if not term.reads.keys().isdisjoint(names)]
    return (
        all(step.dependence.reads.keys().isdisjoint(names) for step in others)
        and all(term.groups(names) is not None for term in terms)
        and network.stepped.isdisjoint(names)
    )


class _Runs(NamedTuple):
    """The rows of an observation, in order of their groups."""

    order: Ints | slice
    starts: Ints
    groups: Ints | slice

    @staticmethod
    def of(codes: Ints, count: int) -> "_Runs":
        order = np.argsort(codes, kind="stable")
        groups, starts = np.unique(codes[order], return_index=True)
        in_order = (np.diff(codes) >= 0).all()
        return _Runs(slice(len(codes)) if in_order else order, starts, slice(None) if len(groups) == count else groups)


def _strata(shape: tuple[int, ...], random: np.random.Generator) -> cubature.Rule:
    """Normal draws that take one from each of some equally likely slices."""
    count = _STRATA if shape[0] else 1
    slices = random.permuted(np.arange(count)[:, None, None, None] + np.zeros(shape), axis=0)
    return ((z, (z * z).sum(axis=0) / 2) for z in special.ndtri((slices + random.random(slices.shape)) / count))


def _own_shifts(points: Floats, shape: tuple[int, ...]) -> Floats:
    """As good as random, and yet the same whenever a point comes again."""
    return typed(
        np.sin(1e3 * points).sum(axis=1)[:, None]
        * np.random.default_rng(0).uniform(1e3, 1e4, (shape[0], 1, shape[2]))
        % 1
    )


@dataclass(frozen=True, eq=False)
class OverGroups(Target):
    outer: Network  # the lines that read no group's parameter
    inner: Network
    nodes: int = 1  # Laplace's approximation is enough to find the modes
    level: int = 1  # of the unbiased rule
    start: Sequence[Bumps] = ()  # for each set of discrete values, from one point of the posterior

    @staticmethod
    def of(network: Network, names: Sequence[str]) -> "OverGroups":
        def lines(inner: bool) -> Network:
            def belongs(term: Dependence) -> bool:
                return term.reads.keys().isdisjoint(names) != inner

            steps = [step for step in network.steps if belongs(step.dependence)]
            steps = [s._replace(is_standardised=True) if inner and isinstance(s, Parameter) else s for s in steps]
            return replace(
                network, steps=steps, observations=[x for x in network.observations if belongs(x.dependence)]
            )

        return OverGroups(lines(inner=False), lines(inner=True))

    @cached_property
    def _effects(self) -> list[str]:
        return [step.name for step in self.inner.parameters if step.choices is None]

    @cached_property
    def _choices(self) -> list[Values]:
        """Each set of values that a group's discrete parameters can take."""
        listed = {step.name: step.choices for step in self.inner.parameters if step.choices is not None}
        shape = 1, self.inner.parameters[0].width
        return [
            {name: np.full(shape, value) for name, value in zip(listed, values, strict=True)}
            for values in product(*listed.values())
        ]

    @cached_property
    def _runs(self) -> list[_Runs]:
        count, runs = self.inner.parameters[0].width, []
        for line in self.inner.observations:
            codes = line.dependence.groups(self.inner.columns)
            assert codes is not None
            runs.append(_Runs.of(np.broadcast_to(codes, line.length)[: self.inner.rows], count))
        return runs

    @cached_property
    def is_exact(self) -> bool:
        return all(term.curved.isdisjoint(self._effects) for term in self.inner.dependences)

    @property
    def size(self) -> int:
        return self.outer.size

    @property
    def has_jumps(self) -> bool:
        stepped = self.outer.stepped.union(*(term.stepped for term in self.inner.dependences))
        continuous = {step.name for step in self.outer.parameters if step.choices is None}
        return self.nodes == _WIDE or not stepped.isdisjoint(continuous)

    @property
    def can_recentre(self) -> bool:
        return self.outer.can_recentre or not self.is_exact

    def _work(self, nodes: int) -> float:
        stencil = (len(self._effects) + 1) * (len(self._effects) + 2) / 2
        return self.outer.work + len(self._choices) * self.inner.work * (nodes + stencil * (1 if self.is_exact else 4))

    @property
    def work(self) -> float:
        size = len(self._effects)
        return self._work(cubature.random_count(self.level, size) if self.nodes == _WIDE else self.nodes**size)

    def _at(self, given: Values, choice: Values, effects: Floats) -> tuple[Values, Floats]:
        """The inner values, and each group's log prior times likelihood."""
        values, log_priors = self.inner.forward(choice | dict(zip(self._effects, effects, strict=True)), given)
        logs = np.zeros(effects.shape[1:])
        for log_prior in log_priors:
            logs += log_prior()
        for line, runs in zip(self.inner.observations, self._runs, strict=True):
            logs[:, runs.groups] += np.add.reduceat(line.log_density(values)[:, runs.order], runs.starts, axis=1)
        return values, np.fmax(logs, -np.inf)

    def _bumps(self, given: Values, steps: int = 12) -> Iterator[tuple[Values, Callable[[Floats], Floats], Bumps]]:
        """For each set of discrete values: itself, the groups' log density, and where that peaks."""
        shape = len(self._effects), len(given[POINTS]), self.inner.parameters[0].width
        for number, choice in enumerate(self._choices):

            def function(effects: Floats, choice: Values = choice) -> Floats:
                return self._at(given, choice, effects)[1]

            if self.is_exact:
                yield choice, function, quadratic_summits(function, shape)
            else:
                start = self.start[number] if self.start else None
                yield choice, function, summits(function, shape, start, 1e-3 if self.nodes == 1 else 0.2, steps)

    def _wide_rule(self, given: Values, bumps: Bumps, shifts: Floats) -> cubature.Rule:
        """An unbiased one that reaches over the whole prior, and so over any other mode of a group."""
        reach, size = np.full(shifts.shape, 8.0), len(shifts)
        for tail in (_PRIOR_TAIL, 1 - _PRIOR_TAIL):
            ends = {name: np.full(shifts.shape[1:], tail) for name in self.inner.columns}
            self.inner.forward(ends, given, from_shares=True)
            far = np.array([np.where(np.isin(ends[name], PAST_FLOATS), 1e7, ends[name]) for name in self._effects])
            reach = np.fmax(reach, np.abs(far - bumps.centres) * bumps.roots[range(size), range(size)])
        return cubature.shifted(self.level, np.minimum(reach, 1e12), shifts)

    def _log_likelihood(self, given: Values, random: np.random.Generator | None = None) -> Floats:
        """Of the inner lines: by the rule that is sampled or, with `random`, by a fresh unbiased one."""
        parts, size = list[Floats](), len(self._effects)
        for _, function, bumps in self._bumps(given):
            if random is not None:
                rule = self._wide_rule(given, bumps, random.random(bumps.centres.shape))
            elif self.nodes == _WIDE:
                rule = self._wide_rule(given, bumps, _own_shifts(given[POINTS], bumps.centres.shape))
            elif self.nodes > 1:
                rule = cubature.hermite(self.nodes, size)
            else:
                parts.append(bumps.heights - stacks.log_determinants(bumps.roots))
                continue
            parts.append(cubature.log_integrals(function, bumps.centres, bumps.roots, rule))
        logs = parts[0] if len(parts) == 1 else log_sum_exp(np.fmax(parts, -np.inf), axis=0)
        return typed((logs + size * LOG_SQRT_2PI).sum(axis=1))

    def log_densities(self, points: Floats) -> Floats:
        return self.outer.log_densities(points, self._log_likelihood)

    def _unbiased_joint(self, points: Floats, seed: int) -> Floats:
        further = partial(self._log_likelihood, random=np.random.default_rng(seed))
        return typed(self.outer.log_densities(points, further)[1])

    def from_cube(self, shares: Floats, tamed: bool = False) -> Floats:
        return self.outer.from_cube(shares, tamed)

    def _started_at(self, point: Floats) -> "OverGroups":
        given, _ = self.outer.forward(next(self.outer.blocks(point[None]))[1])
        return replace(self, start=[bumps for _, _, bumps in self._bumps(given, steps=100)])

    def recentred(self, point: Floats, whole: Target | None = None) -> "OverGroups":
        started = self._started_at(point)
        return replace(started, outer=self.outer.recentred(point, started))

    def refined(self, draws: Floats) -> "OverGroups":
        if self.is_exact or self.nodes == _WIDE:
            return self
        size, draws = len(self._effects), draws[resampled(np.ones(len(draws)), _CHECKS)]
        best = self._started_at(draws[self.log_joint(draws).argmax()])
        while True:
            first, second = (best._unbiased_joint(draws, seed) for seed in range(2))
            noise = float(np.std(first - second)) / math.sqrt(2)
            if noise < _QUIET / 2 or cubature.random_count(best.level + 1, size) > _MOST_RANDOM_NODES:
                break
            best = replace(best, level=best.level + 1)
        gaps = np.full(1, np.inf)
        for nodes in (count for count in _NODES if count**size <= _MOST_NODES or count == _NODES[0]):
            best = replace(best, nodes=nodes if nodes**size <= _MOST_NODES else 1)
            if np.std(gaps := best.log_joint(draws) - (first + second) / 2) < max(_QUIET, noise):
                break
        is_near = np.std(gaps) < _FAR_FROM_NORMAL + noise and abs(gaps.mean()) < _FAR_FROM_NORMAL * self.inner.size
        return best if is_near else replace(best, nodes=_WIDE)

    def correction(self, draws: Floats, tolerance: float) -> tuple[float, float]:
        gaps, work = np.zeros(0), self._work(cubature.random_count(self.level, len(self._effects)))
        while True:
            more = draws[np.arange(len(gaps), max(2 * len(gaps), 2 * _CHECKS)) % len(draws)]
            gaps = np.append(gaps, self._unbiased_joint(more, 2 + len(gaps)) - self.log_joint(more))
            ratios = np.exp(gaps - gaps.max())
            error = float(STANDARD_ERRORS * ratios.std(ddof=1) / ratios.mean() / math.sqrt(len(gaps)))
            report_progress(tr("Checking the groups: {count:,} draws, error {error:.3f}", count=len(gaps), error=error))
            if not error > tolerance or len(gaps) * (error / tolerance) ** 2 > min(_MOST_WORK / work, 1e5):
                return float(gaps.max() + np.log(ratios.mean())), error + 4 * _PRIOR_TAIL * self.inner.size

    def _draws(self, given: Values, random: np.random.Generator) -> tuple[Floats, Floats]:
        """Of the inner parameters, shaped (parameter, draw, point, group), and their weights."""
        drawn, logs = [], []
        for choice, _, bumps in self._bumps(given):
            shape = bumps.centres.shape
            rule = _strata(shape, random) if self.is_exact else self._wide_rule(given, bumps, random.random(shape))
            for z, log_weights in rule:
                values, heights = self._at(given, choice, bumps.centres + stacks.backward(bumps.roots, z))
                logs.append(heights + log_weights - stacks.log_determinants(bumps.roots))
                drawn.append([np.broadcast_to(values[name], heights.shape) for name in self.inner.columns])
        each, weights = np.array(drawn).swapaxes(0, 1), np.nan_to_num(normalised(np.array(logs), axis=0))
        if len(weights) <= _KEPT:
            return each, weights
        running, start = weights.cumsum(axis=0)[:-1], random.random(weights.shape[1:])
        rows = np.array([(running < (start + step) / _KEPT).sum(axis=0) for step in range(_KEPT)])
        return np.take_along_axis(each, rows[None], axis=1), np.full(rows.shape, 1 / _KEPT)

    def posteriors(self, points: Floats, weights: Floats) -> Posteriors:
        size, random = len(self._effects), np.random.default_rng(0)
        nodes = (_STRATA if size else 1) if self.is_exact else cubature.random_count(self.level, size)
        cells = self.inner.size * len(self._choices) * nodes
        most = min(max(_MOST_DRAWS // min(cells, self.inner.size * _KEPT), 100), 2000)
        points_drawn = points[resampled(weights, int(clamp(floats(2e8 / self._work(nodes)), min(most, 250), most)[0]))]
        found = [
            self._draws(self.outer.forward(coordinates)[0], random)
            for part in blocks(len(points_drawn), max(1, _MOST_DRAWS // cells))
            for _, coordinates in self.outer.blocks(points_drawn[part])
        ]
        width = self.inner.parameters[0].width
        each = np.concatenate([values.reshape(len(values), -1, width) for values, _ in found], axis=1)
        shares = np.concatenate([own.reshape(-1, width) for _, own in found])
        own = {n: Margins.of(x, shares, n not in self._effects) for n, x in zip(self.inner.columns, each, strict=True)}
        return self.outer.posteriors(points, weights) | own
