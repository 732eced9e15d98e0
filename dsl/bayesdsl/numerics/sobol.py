"""Scrambled Sobol sequences (Matousek 1998). They equal scipy.stats.qmc's, whose import alone takes a second."""

from functools import cache
from importlib.resources import files

import numpy as np

from bayesdsl.numerics.arrays import Floats, Ints, typed

_BITS = 30
_PLACES = np.arange(_BITS - 1, -1, -1)


@cache
def _table() -> tuple[Ints, Ints]:
    """Joe and Kuo's (2008) primitive polynomials and first direction numbers."""
    with (files("scipy") / "stats" / "_sobol_direction_numbers.npz").open("rb") as file, np.load(file) as table:
        return table["poly"], table["vinit"]


@cache
def _directions(dimension: int) -> list[int]:
    polynomial = int(_table()[0][dimension])
    degree = polynomial.bit_length() - 1
    numbers: list[int] = _table()[1][dimension, :degree].tolist() or [1] * _BITS
    while len(numbers) < _BITS:
        number = numbers[-degree]
        for back in range(1, degree + 1):
            number ^= (polynomial >> (degree - back) & 1) * numbers[-back] << back
        numbers.append(number)
    return numbers


def sobol(dimensions: int, count: int, seed: int) -> Floats:
    """Uniform points, shaped (point, dimension). `count` is a power of two."""
    random, needed = np.random.default_rng(seed), count.bit_length() - 1
    shift = random.integers(2, size=(dimensions, _BITS), dtype=np.uint32) @ (1 << _PLACES[::-1])
    mixing = np.tril(random.integers(2, size=(dimensions, _BITS, _BITS), dtype=np.uint32), -1) + np.eye(_BITS)
    numbers = (np.array([_directions(each) for each in range(dimensions)]) << _PLACES)[:, :needed]
    digits = mixing @ (numbers[:, None] >> _PLACES[:, None] & 1)
    points = np.empty((count, dimensions), np.int64)
    points[0] = shift
    for power, direction in enumerate(((1 << _PLACES) @ (digits.astype(np.int64) & 1)).T):  # in Gray's order
        points[1 << power : 2 << power] = points[: 1 << power][::-1] ^ direction
    return typed(points * 2.0**-_BITS)
