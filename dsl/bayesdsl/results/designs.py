"""The records of `design`: what a study of fixed size, or one that stops when the evidence is in, is likely to find."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayesdsl.numerics.arrays import Floats, Ints
from bayesdsl.results.record import About, Fields, Record
from bayesdsl.tables.vector import Vector

WORLDS = ("H1", "H0")
OUTCOMES = ("right", "misleading", "inconclusive")
STOPPING_QUANTILES = {"n_25": 0.25, "median_n": 0.5, "n_75": 0.75, "n_95": 0.95}


@dataclass(frozen=True, eq=False)
class Aim(Record):
    """What a design is for."""

    about: About
    truths: Sequence[str]  # what is assumed under H1, and under H0
    threshold: float
    per_group: bool  # whether n counts each of two groups
    world: int  # 0 for H1 or 1 for H0: the one that `truth=` describes
    daily: float = 0  # observations in all groups, if that is known


@dataclass(frozen=True, eq=False)
class DesignResult(Record):
    """`chances` is shaped (world, outcome)."""

    aim: Aim
    chances: Floats
    n: float  # fixed or, in a sequential design, the mean in the world aimed at

    def fields(self) -> Fields:
        return {
            "n": Vector.of(self.n).itself,
            **{outcome: Vector.of(self.chances[:, i], WORLDS).itself for i, outcome in enumerate(OUTCOMES)},
            "power": Vector.of(self.chances[self.aim.world, 0]).itself,
            **({"days": Vector.of(np.ceil(2 * self.n / self.aim.daily)).itself} if self.aim.daily else {}),
        }


@dataclass(frozen=True, eq=False)
class SequentialDesign(DesignResult):
    """With each simulated study's outcome and its n at stopping, shaped (world, study)."""

    looks: Floats
    outcomes: Ints
    stops: Floats
    seed: int

    def fields(self) -> Fields:
        quantiles = np.quantile(self.stops, list(STOPPING_QUANTILES.values()), axis=1, method="inverted_cdf")
        return super().fields() | {
            "mean_n": Vector.of(self.stops.mean(axis=1), WORLDS).itself,
            **{name: Vector.of(row, WORLDS).itself for name, row in zip(STOPPING_QUANTILES, quantiles, strict=True)},
            **{f"stops_{world.lower()}": Vector(row).itself for world, row in zip(WORLDS, self.stops, strict=True)},
        }


@dataclass(frozen=True, eq=False)
class PowerCurves(Record):
    """A design's chances at other sizes, shaped (world, outcome, n)."""

    design: DesignResult
    n: Floats
    chances: Floats
