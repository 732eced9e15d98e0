"""What a one-parameter family must tell the engine, and what it may add to go faster."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from bayesdsl.inference.axes import REAL_LINE, Axis
from bayesdsl.inference.hypothesis import Composite
from bayesdsl.inference.priors import Prior
from bayesdsl.numerics.arrays import Batch, Floats
from bayesdsl.numerics.quadrature import Peak


class Likelihood(Batch):
    axis: ClassVar[Axis] = REAL_LINE
    shortcut_method: ClassVar[str] = "exact"
    extra_names: ClassVar[tuple[str, ...]] = ()
    measure: ClassVar[str] = ""  # "probability", "density" or "conditional", if its constant is known
    is_smooth: ClassVar[bool] = False  # with one peak, from which it falls faster than exponentially or about so
    heavy_tailed: ClassVar[bool] = False  # so that several of them multiplied may have several peaks

    def log_likelihood(self, u: Floats) -> Floats:
        """At positions on the axis's line, up to a constant for each row. Rows run along the last axis."""
        raise NotImplementedError

    def log_constant(self) -> Floats:
        """What `log_likelihood` leaves out, if it has a `measure`."""
        raise NotImplementedError

    def peaks(self) -> list[Peak]:
        """On the axis's line, the main one first."""
        raise NotImplementedError

    def log_error(self) -> Floats | None:
        """In its own height, if it is only approximate."""
        return None

    def extras(self, prior: Prior, level: float) -> Mapping[str, Floats]:
        """The fields named in `extra_names`, under that prior with no region."""
        return {}

    def p_value(self, null: Floats, side: int) -> Floats | None:
        """The classical p value against the alternative above (1), below (-1) or on both sides (0) of `null`."""
        return None

    def conjugate(self, prior: Prior) -> Prior | None:
        """The posterior, if it has a closed form."""
        return None

    def convolved(self, mean: Floats, sd: Floats) -> Floats | None:
        """The log likelihood averaged over normal(mean, sd) on the line, if that has a closed form."""
        return None

    def marginal(self, composite: Composite) -> tuple[Floats, Floats] | None:
        """The log marginal likelihood and its error, for a family with a better way than the engine's."""
        return None

    def shortcut(self, prior: Prior) -> tuple[Floats, Floats] | None:
        """The log marginal likelihood over the prior's whole support and its error, with NaN for rows left undone."""
        return None

    def opposed_shortcut(self, prior: Prior) -> tuple[Floats, Floats] | None:
        """The same over the half of a symmetric prior that the data speak against."""
        return None


def tail_p_value(below: Floats, above: Floats, side: int) -> Floats:
    """From the chances of a statistic at most and at least as large as the one seen."""
    return above if side > 0 else below if side < 0 else np.minimum(2 * np.minimum(below, above), 1)
