"""Means and sums of products that neither cancel nor depend on the data's units."""

import numpy as np

from bayesdsl.numerics.arrays import Floats, Ints, typed

_ROUNDING = 1e-12  # of the values' size: the residue of a difference between numbers some thousand times as large
_MOST_QUANTA = 1024


def unit_of(x: Floats) -> float:
    """A power of two near the largest value. Dividing by it is exact, and keeps squares from underflowing."""
    return float(np.ldexp(1.0, np.frexp(max(x.max(initial=0), -x.min(initial=0)))[1] - 1))


def standard_deviation(x: Floats, ddof: int = 0) -> float:
    """As np.std, at any scale."""
    scaled = x / (unit := unit_of(x))
    scaled -= scaled.mean()
    return float(np.sqrt(np.einsum("i,i", scaled, scaled) / (len(x) - ddof))) * unit


def correlation(x: Floats, y: Floats) -> float:
    """Pearson's r, of two variables that both vary."""
    x, y = (values / unit_of(values) for values in (x - x.mean(), y - y.mean()))
    return float(x @ y / np.sqrt((x @ x) * (y @ y)))


def ranks(x: Floats) -> Floats:
    """From 1, with ties given their mean."""
    _, places, counts = np.unique(x, return_inverse=True, return_counts=True)
    return typed((np.cumsum(counts) - (counts - 1) / 2)[places])


def is_constant(x: Floats) -> bool:
    """Whether the values are all the same apart from floating-point rounding."""
    low, high = float(x.min()), float(x.max())
    if high - low <= _ROUNDING * max(abs(low), abs(high)):
        return True
    # What is left of a subtraction is a few multiples of its operands' last bit, which no measurement ever is.
    quantum = float(np.ldexp(1.0, np.frexp(high - low)[1])) / _MOST_QUANTA
    return 1e-24 < quantum < 1e-12 and not (x % quantum).any()


def group_means(x: Floats, codes: Ints) -> Floats:
    """The mean for each code from 0 up, all of which must occur."""
    return typed(x[0] + np.bincount(codes, x - x[0]) / np.bincount(codes))


def running_mean(x: Floats) -> Floats:
    """The mean of the first 1, 2, ... rows."""
    return typed(x[0] + np.cumsum(x - x[0]) / np.arange(1, len(x) + 1))


def _running_products(x: Floats, y: Floats) -> Floats:
    """The centred sum of products after every row (Welford 1962). It is exactly zero while either is constant."""
    rows = np.arange(1, len(x))

    def surprise(values: Floats) -> Floats:
        shifted = values - values[0]
        return typed(shifted[1:] - np.cumsum(shifted)[:-1] / rows)

    first = surprise(x)
    return np.concatenate([[0], np.cumsum(first * (first if y is x else surprise(y)) * (rows / (rows + 1)))])


def running_sd(x: Floats) -> Floats:
    """The standard deviation after every row, which is zero for a single value."""
    x = x / (unit := unit_of(x))
    return typed(np.sqrt(_running_products(x, x) / np.maximum(np.arange(len(x)), 1)) * unit)


def running_correlation(x: Floats, y: Floats) -> Floats:
    """Pearson's r after every row, which is NaN while either is constant."""
    x, y = x / unit_of(x), y / unit_of(y)
    with np.errstate(invalid="ignore"):
        return typed(_running_products(x, y) / np.sqrt(_running_products(x, x)) / np.sqrt(_running_products(y, y)))
