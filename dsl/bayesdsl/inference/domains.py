"""The values that an argument may take, as data that both validation and help read."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, Mask

LARGEST = 1e100  # squares and products of numbers up to this size stay finite
LARGEST_COUNT = 1e15  # whole numbers are exact in a float up to 9e15


def require(
    holds: Mask, message: str, *, argument: str | None = None, hint: str | None = None, **slots: object
) -> None:
    """Refuses the first row that fails. Slots that are arrays are filled from that row."""
    if np.count_nonzero(holds) == holds.size:  # a third of the overhead of all(), on every argument of every test
        return
    first = np.unravel_index(np.argmin(holds), holds.shape)
    for name, values in slots.items():
        if isinstance(values, np.ndarray):
            value = np.broadcast_to(values, holds.shape)[first]
            slots[name] = tr("missing") if np.isnan(value) else f"{value:.15g}"
    error = BayesError(tr(message, **slots), hint, argument=argument)
    error.row = int(first[0]) + 1 if len(holds) > 1 else None
    raise error


class Domain(NamedTuple):
    """A set of numbers, and the words for it, which may have slots for its ends."""

    words: str
    contains: Callable[[Floats], Mask]
    is_whole: bool = False
    ends: tuple[str, str] = ("", "")

    @property
    def description(self) -> str:
        return tr(self.words, least=self.ends[0], most=self.ends[1])

    def check(self, name: str, values: Floats) -> Floats:
        """The values, if all are in the domain. A count that is whole apart from rounding comes back whole."""
        if np.count_nonzero(holds := self.contains(values)) == holds.size:
            return values
        if self.is_whole:
            finite = np.where(np.isfinite(values), values, 0.5)
            nearest = np.rint(finite)
            values = np.where(
                np.abs(finite - nearest) <= 1e-13 * np.minimum(np.abs(nearest) + 1, 1e11), nearest, values
            )
            holds = self.contains(values)
        message = N_("{name} must be {domain}, but it is {value}.")
        require(holds, message, argument=name, name=name, domain=self.description, value=values)
        return values


def whole_numbers(least: int, most: float = LARGEST_COUNT) -> Domain:
    """From `least` to `most`."""
    ends = f"{least:,}", "1e15" if most == LARGEST_COUNT else f"{most:,.0f}"
    return Domain(
        N_("a whole number from {least} to {most}"),
        lambda x: (x >= least) & (x <= most) & (x == np.floor(x)),
        True,
        ends,
    )


def between(low: float, high: float) -> Domain:
    """With the ends excluded."""
    words = N_("between {least} and {most}, ends excluded") if high < np.inf else N_("above {least}")
    return Domain(words, lambda x: (x > low) & (x < high), ends=(f"{low:g}", f"{high:g}"))


NUMBER = Domain(N_("a number no larger than 1e100"), lambda x: np.abs(x) <= LARGEST)
NUMBER_OR_MISSING = Domain(NUMBER.words, lambda x: ~(np.abs(x) > LARGEST))
POSITIVE = Domain(N_("above 0 (from 1e-100 to 1e100)"), lambda x: (x >= 1 / LARGEST) & (x <= LARGEST))
NOT_NEGATIVE = Domain(N_("0 or more"), lambda x: (x >= 0) & np.isfinite(x))
FRACTION = between(0, 1)
PROBABILITY = Domain(N_("from 0 to 1"), lambda x: (x >= 0) & (x <= 1))
COUNT = whole_numbers(0)
