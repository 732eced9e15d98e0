"""The values that an argument may take, as data that both validation and help read."""

from collections.abc import Callable
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.numerics.arrays import Floats, Mask

LARGEST = 1e100  # squares and products of numbers up to this size stay finite
LARGEST_COUNT = 1e15  # whole numbers are exact in a float up to 9e15


def require(holds: Mask, message: str, *shown: Floats, argument: str | None = None, hint: str | None = None) -> None:
    """Raise for the first row that fails, with that row's values in the message's {} places."""
    if np.count_nonzero(holds) == holds.size:  # a third of the overhead of all(), on every argument of every test
        return
    first = np.unravel_index(np.argmin(holds), holds.shape)
    values = [f"{np.broadcast_to(column, holds.shape)[first]:.15g}".replace("nan", "missing") for column in shown]
    row = f" (row {first[0] + 1})" if len(holds) > 1 else ""
    raise BayesError(
        "".join(chain(*zip_longest(message.rsplit("{}", len(values)), values, fillvalue=""))) + row + ".",
        hint,
        argument=argument,
    )


class Domain(NamedTuple):
    """A set of numbers, and its description."""

    description: str
    contains: Callable[[Floats], Mask]
    is_whole: bool = False

    def check(self, name: str, values: Floats) -> Floats:
        """The values, if all are in the domain. A count that is whole apart from rounding comes back whole."""
        if self.is_whole:
            nearest = np.rint(values)
            values = np.where(
                np.abs(values - nearest) <= 1e-13 * np.minimum(np.abs(nearest) + 1, 1e11), nearest, values
            )
        require(self.contains(values), f"{name} must be {self.description}, but it is {{}}", values, argument=name)
        return values


def whole_numbers(least: int, most: float = LARGEST_COUNT) -> Domain:
    """From `least` to `most`."""
    limit = "1e15" if most == LARGEST_COUNT else f"{most:,.0f}"
    return Domain(
        f"a whole number from {least:,} to {limit}", lambda x: (x >= least) & (x <= most) & (x == np.floor(x)), True
    )


NUMBER = Domain("a number no larger than 1e100", lambda x: np.abs(x) <= LARGEST)
POSITIVE = Domain("above 0 (from 1e-100 to 1e100)", lambda x: (x >= 1 / LARGEST) & (x <= LARGEST))
FRACTION = Domain("between 0 and 1, ends excluded", lambda x: (x > 0) & (x < 1))
PROBABILITY = Domain("from 0 to 1", lambda x: (x >= 0) & (x <= 1))
COUNT = whole_numbers(0)
