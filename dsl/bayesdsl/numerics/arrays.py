"""Array types, and the helpers that let every calculation treat a single case as a batch of one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bayesdsl.errors import BayesError
from bayesdsl.messages import tr

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Selection: TypeAlias = Ints | slice

MOST_ELEMENTS = 100_000_000
EPSILON = float(np.finfo(float).eps)
CACHE_POINTS = 12_000  # temporaries of this size stay in cache, and under the allocator's threshold for fresh pages


def floats(values: ArrayLike) -> Floats:
    return np.array(values, dtype=np.float64, copy=None, ndmin=1)


def typed(values: Floats) -> Floats:
    """For the type checker, which loses track of long array expressions."""
    return values


def triangular_factor(matrices: Floats) -> Floats:
    """R of the QR decomposition."""
    return np.asarray(np.linalg.qr(matrices, mode="r"))


def clamp(values: Floats, low: Floats | float, high: Floats | float) -> Floats:
    """np.clip, at a third of its overhead, which is most of the cost of a single test."""
    return np.minimum(np.maximum(values, low), high)


def pick(values: Floats, rows: Selection) -> Floats:
    """The given rows. An array with one row stands for all of them."""
    return values if len(values) == 1 else values[rows]


def stretch(values: Floats, size: int) -> Floats:
    return values if len(values) == size else np.broadcast_to(values, (size, *values.shape[1:]))


def blocks(size: int, step: int) -> Iterator[slice]:
    """Slices that keep working arrays in cache and memory flat."""
    return (slice(start, min(start + step, size)) for start in range(0, size, step))


@dataclass(frozen=True, eq=False)
class Batch:
    """A record whose array fields each hold one value a row, or a single value for every row."""

    def arrays(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    @cached_property
    def size(self) -> int:
        return max(map(len, self.arrays().values()), default=1)

    def take(self, rows: Selection) -> Self:
        if self.size == 1:
            return self
        return replace(self, **{name: pick(values, rows) for name, values in self.arrays().items()})


def check_length(length: float) -> None:
    """Refuses an array past the limit, before it is made."""
    if not length <= MOST_ELEMENTS:
        raise BayesError(
            tr(
                "A vector may hold {most:,} elements at most, and this needs {length:,.0f}.",
                most=MOST_ELEMENTS,
                length=length,
            )
        )
