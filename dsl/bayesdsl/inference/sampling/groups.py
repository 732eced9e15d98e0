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
from bayesdsl.inference.sampling.network import POINTS, Network, Parameter, Values
from bayesdsl.inference.sampling.target import Margins, Posteriors, Target, resampled
from bayesdsl.messages import tr
from bayesdsl.numerics import cubature, stacks
from bayesdsl.numerics.arrays import Floats, Ints, typed
from bayesdsl.numerics.importance import STANDARD_ERRORS
from bayesdsl.numerics.special import LOG_SQRT_2PI, log_cosh, log_sum_exp
from bayesdsl.numerics.summits import Bumps, quadratic_summits, summits
from bayesdsl.progress import report_progress

_NODES, _MOST_NODES = (3, 5, 9, 15), 1000  # of the Gauss-Hermite rules: along one dimension, and in all
_MOST_RANDOM_NODES = 9000
_CHECKS, _QUIET = 24, 0.01  # the draws on which rules are compared, and a spread between two that costs little
_MOST_WORK = 3e10
_REPEATS, _MOST_DRAWS = 8, 3_000_000  # of the effects, for their posteriors: at one point, and in all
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
        return any(step.name in stepped for step in self.outer.parameters if step.choices is None)

    @property
    def can_recentre(self) -> bool:
        return self.outer.can_recentre or not self.is_exact

    def _work(self, nodes: int) -> float:
        stencil = (len(self._effects) + 1) * (len(self._effects) + 2) / 2
        return self.outer.work + len(self._choices) * self.inner.work * (nodes + stencil * (1 if self.is_exact else 4))

    @property
    def work(self) -> float:
        return self._work(self.nodes ** len(self._effects))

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

    def _by_rule(self, function: Callable[[Floats], Floats], bumps: Bumps) -> Floats:
        size = len(self._effects)
        if self.nodes == 1:
            return typed(bumps.heights - stacks.log_determinants(bumps.roots))
        return cubature.log_integrals(function, bumps.centres, bumps.roots, cubature.hermite(self.nodes, size))

    def _unbiased(self, given: Values, function: Callable[[Floats], Floats], bumps: Bumps, shifts: Floats) -> Floats:
        """By a rule that reaches over the whole prior, and so over any other mode of a group."""
        reach, size = np.full(shifts.shape, 8.0), len(shifts)
        for tail in (_PRIOR_TAIL, 1 - _PRIOR_TAIL):
            ends = {name: np.full(shifts.shape[1:], tail) for name in self.inner.columns}
            self.inner.forward(ends, given, from_shares=True)
            far = np.array([np.where(ends[name] == 40, 700, ends[name]) for name in self._effects])
            reach = np.fmax(reach, np.abs(far - bumps.centres) * bumps.roots[range(size), range(size)])
        rule = cubature.shifted(self.level, np.minimum(reach, 1e12), shifts)
        return cubature.log_integrals(function, bumps.centres, bumps.roots, rule)

    def _log_likelihood(self, given: Values, random: np.random.Generator | None = None) -> Floats:
        """Of the inner lines: by the cheap rule or, with `random`, by the unbiased one."""
        parts = [
            self._by_rule(function, bumps)
            if random is None
            else self._unbiased(given, function, bumps, random.random(bumps.centres.shape))
            for _, function, bumps in self._bumps(given)
        ]
        logs = parts[0] if len(parts) == 1 else log_sum_exp(np.fmax(parts, -np.inf), axis=0)
        return typed((logs + len(self._effects) * LOG_SQRT_2PI).sum(axis=1))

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
        if self.is_exact:
            return self
        size, draws = len(self._effects), draws[resampled(np.ones(len(draws)), _CHECKS)]
        best = self._started_at(draws[self.log_joint(draws).argmax()])
        while True:
            first, second = (best._unbiased_joint(draws, seed) for seed in range(2))
            noise = float(np.std(first - second)) / math.sqrt(2)
            if noise < _QUIET / 2 or cubature.random_count(best.level + 1, size) > _MOST_RANDOM_NODES:
                break
            best = replace(best, level=best.level + 1)
        for nodes in (count for count in _NODES if count**size <= _MOST_NODES):
            best = replace(best, nodes=nodes)
            if np.std(best.log_joint(draws) - (first + second) / 2) < max(_QUIET, noise):
                break
        return best

    def correction(self, draws: Floats, tolerance: float) -> tuple[float, float]:
        if self.is_exact:
            return 0.0, 0.0
        gaps, work = np.zeros(0), self._work(cubature.random_count(self.level, len(self._effects)))
        while True:
            more = draws[np.arange(len(gaps), max(2 * len(gaps), 2 * _CHECKS)) % len(draws)]
            gaps = np.append(gaps, self._unbiased_joint(more, 2 + len(gaps)) - self.log_joint(more))
            ratios = np.exp(gaps - gaps.max())
            error = float(STANDARD_ERRORS * ratios.std(ddof=1) / ratios.mean() / math.sqrt(len(gaps)))
            report_progress(tr("Checking the groups: {count:,} draws, error {error:.3f}", count=len(gaps), error=error))
            if not error > tolerance or len(gaps) * (error / tolerance) ** 2 > min(_MOST_WORK / work, 1e5):
                return float(gaps.max() + np.log(ratios.mean())), error + 4 * _PRIOR_TAIL * self.inner.size

    def posteriors(self, points: Floats, weights: Floats) -> Posteriors:
        """Each effect is drawn about its mode, in strata, with tails that are heavier unless it is normal."""
        random, names = np.random.default_rng(0), list(self.inner.columns)
        repeats, bend = _REPEATS if self._effects else 1, 1e-6 if self.is_exact else 0.6
        most = max(_MOST_DRAWS // (self.inner.size * repeats * len(self._choices)), 50)
        drawn, shares = list[Floats](), list[Floats]()
        most = min(most, 4000)
        for _, coordinates in self.outer.blocks(points[resampled(weights, self.affordable(1e8, min(most, 250), most))]):
            given, logs, totals = self.outer.forward(coordinates)[0], [], []
            for choice, function, bumps in self._bumps(given):
                totals.append(self._by_rule(function, bumps))
                shape = repeats, *bumps.centres.shape
                strata = random.permuted(np.arange(repeats)[:, None, None, None] + np.zeros(shape), axis=0)
                for normal in special.ndtri((strata + random.random(shape)) / repeats):
                    effects = bumps.centres + stacks.backward(bumps.roots, np.sinh(bend * normal) / bend)
                    values, heights = self._at(given, choice, effects)
                    proposal = (normal**2 / 2 + log_cosh(bend * normal)).sum(axis=0)
                    logs.append(heights + proposal - stacks.log_determinants(bumps.roots))
                    drawn.append(np.array([np.broadcast_to(values[name], heights.shape) for name in names]))
            shares += list(np.exp(np.array(logs) - log_sum_exp(np.array(totals), axis=0)))
        each, share = np.concatenate(drawn, axis=1), np.nan_to_num(np.concatenate(shares), posinf=0)
        own = {name: Margins.of(x, share, name not in self._effects) for name, x in zip(names, each, strict=True)}
        return self.outer.posteriors(points, weights) | own
