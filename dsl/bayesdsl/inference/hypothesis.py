"""A hypothesis about one parameter: a single value, or a prior renormalised on a region."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from bayesdsl.inference.priors import Prior
from bayesdsl.numerics.arrays import Batch, Floats, Mask, Selection, clamp, floats, pick
from bayesdsl.numerics.quadrature import Interval

Region: TypeAlias = tuple[Interval, ...]
"""Disjoint intervals, in rising order and in the parameter's own units."""

BELOW_ALL, ABOVE_ALL = floats(-np.inf), floats(np.inf)
EVERYWHERE: Region = ((BELOW_ALL, ABOVE_ALL),)


def outside(interval: Interval) -> Region:
    low, high = interval
    return tuple(piece for piece in ((BELOW_ALL, low), (high, ABOVE_ALL)) if np.any(piece[0] < piece[1]))


@dataclass(frozen=True, eq=False)
class Point(Batch):
    """A simple hypothesis."""

    value: Floats

    def side_of(self, value: Floats) -> int:
        """1 if it lies above the value, -1 if below it, and otherwise 0."""
        return 1 if (self.value > value).all() else -1 if (self.value < value).all() else 0


@dataclass(frozen=True, eq=False)
class Composite:
    """A prior, renormalised on a region."""

    prior: Prior
    region: Region = EVERYWHERE

    @cached_property
    def size(self) -> int:
        return max(self.prior.size, *(len(end) for interval in self.region for end in interval))

    def take(self, rows: Selection) -> "Composite":
        return Composite(self.prior.take(rows), tuple((pick(low, rows), pick(high, rows)) for low, high in self.region))

    def with_prior(self, prior: Prior) -> "Composite":
        return replace(self, prior=prior)

    def intervals(self) -> Region:
        """The region, cut down to where the prior has mass."""
        least, most = self.prior.support()
        return tuple((clamp(low, least, most), clamp(high, least, most)) for low, high in self.region)

    def contains(self, x: Floats) -> Mask:
        """Whether each value lies in the region."""
        return np.asarray(np.any(np.broadcast_arrays(*((x >= low) & (x <= high) for low, high in self.region)), axis=0))

    def is_unrestricted(self) -> bool:
        if self.region is EVERYWHERE:
            return True
        (low, high), (least, most) = self.region[0], self.prior.support()
        return bool((low <= least).all() and (high >= most).all())

    def is_outside_of(self, inner: "Composite") -> bool:
        """Whether it is the same prior on all that the other's interval leaves."""
        if type(self.prior) is not type(inner.prior) or (len(self.region), len(inner.region)) != (2, 1):
            return False
        if not all(map(np.array_equal, self.prior.arrays().values(), inner.prior.arrays().values())):
            return False
        ends = [end for interval in self.region for end in interval]
        return all(map(np.array_equal, ends, (BELOW_ALL, *inner.region[0], ABOVE_ALL)))

    def side_of(self, value: Floats) -> int:
        """1 if all the mass lies above the value, -1 if all lies below it, and otherwise 0."""
        intervals = self.intervals()
        return 1 if (intervals[0][0] >= value).all() else -1 if (intervals[-1][1] <= value).all() else 0


Hypothesis: TypeAlias = Point | Composite
