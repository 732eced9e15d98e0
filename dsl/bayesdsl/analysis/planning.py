"""`design`: the sample size for a study, its chances at a given size, or those of sampling until it is clear."""

from collections.abc import Sequence

import numpy as np

from bayesdsl.analysis.outcome import Finished, Outcome, Plots
from bayesdsl.inference import engine
from bayesdsl.inference.axes import Axis
from bayesdsl.inference.hypothesis import Hypothesis, Point
from bayesdsl.inference.planning.plan import Plan
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.results.designs import Aim, DesignResult, PowerCurves, SequentialDesign


def _by_outcome(chances: Floats) -> Floats:
    """From (world, for H1 | for H0 | neither, ...) to (world, right | misleading | inconclusive, ...)."""
    return np.array([chances[0], chances[1][[1, 0, 2]]])


class FixedDesign(Outcome):
    """A study of the size given or, with none, of the least size that has the power."""

    def __init__(self, aim: Aim, plan: Plan, truths: Sequence[Hypothesis], n: int | None, power: float) -> None:
        self.about, self.plan, self.truths = aim.about, plan, truths
        n = n or plan.sample_size(truths[aim.world], aim.world, power)
        self.design = DesignResult(aim, self._chances(floats(n))[:, :, 0], n)

    def _chances(self, n: Floats) -> Floats:
        boundaries = self.plan.boundaries(n)
        return _by_outcome(np.array([self.plan.chances(n, boundaries, truth) for truth in self.truths]))

    def record(self) -> DesignResult:
        return self.design

    def _curves(self) -> PowerCurves:
        own = self.design.n
        n = np.unique(np.append(np.linspace(self.plan.experiment.fewest, 2 * own + 10, 40).round(), own))
        return PowerCurves(self.design, n, self._chances(n))

    def plots(self) -> Plots:
        return {"power": self._curves}


def sequential_design(
    aim: Aim, plan: Plan, truths: Sequence[Hypothesis], axis: Axis, looks: Floats, runs: int, seed: int
) -> Outcome:
    """Simulates studies that look at these sizes, and stop at the threshold."""
    boundaries, random, nothing = plan.boundaries(looks), np.random.default_rng(seed), engine.NoData(axis)

    def drawn(truth: Hypothesis) -> Floats:
        if isinstance(truth, Point):
            return np.full(runs, truth.value[0])
        shares = (np.arange(runs) + random.random(runs)) / runs
        line = engine.joint_integral(nothing, truth).quantiles(shares)[:, 0]
        return engine.integration_axis(nothing, truth.prior).from_line(line)

    simulated = [plan.simulate(looks, boundaries, drawn(truth), random) for truth in truths]
    outcomes, stops = np.array([each[0] for each in simulated]), np.array([each[1] for each in simulated])
    chances = _by_outcome((outcomes[:, None, :] == np.arange(3)[:, None]).mean(axis=2))
    record = SequentialDesign(aim, chances, float(stops[aim.world].mean()), looks, outcomes, stops, seed)
    return Finished(record, aim.about, {"stopping": record})
