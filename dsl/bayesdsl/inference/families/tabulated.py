"""A likelihood of raw data that is costly to evaluate, so that each row of a batch has a table of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesdsl.inference.families.estimate import normal_p_value
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.numerics.quadrature import Peak
from bayesdsl.numerics.special import normalised
from bayesdsl.numerics.tabulation import ROUGH, Interpolant, SinhGrid
from bayesdsl.progress import report_progress

_STEP = 0.2


class Curve(NamedTuple):
    """A log likelihood, its peak, its classical z statistic at zero, and the error in its height."""

    logs: Interpolant
    centre: float
    width: float
    z: float
    error: float


def curve(
    function: Callable[[Floats], tuple[Floats, Floats]], centre: float, width: float, reach: float, z: float
) -> Curve:
    """Tabulates a function that gives values and their errors, out to `reach` on each side of zero."""
    grid = SinhGrid.covering(centre, 2 * width, _STEP, -reach, reach)
    values, errors = function(x := grid.points())
    fine, middles = Interpolant.of(grid, values), (x[1:] + x[:-1]) / 2
    # What counts is the error where the likelihood is high, and at zero.
    weights, zero = normalised(values[1:] + np.log(np.diff(x))), floats(0)
    rough = Interpolant.of(grid, values, ROUGH)
    error = (
        weights @ (errors[1:] + np.abs(fine(middles) - rough(middles)))
        + np.interp(0, x, errors)
        + np.abs(fine(zero) - rough(zero))[0]
    )
    return Curve(
        fine, float(x[values.argmax()]) if values[[0, -1]].max() < values.max() - 1 else centre, width, z, float(error)
    )


@dataclass(frozen=True, eq=False)
class Tabulated(Likelihood):
    """`row` says which curve each row has."""

    curves: Sequence[Curve]
    row: Floats

    @staticmethod
    def of_first(data: Floats, counts: Floats, make: Callable[[Floats], Curve]) -> "Tabulated":
        """With a curve for each number of the data's first rows."""
        curves: list[Curve] = []
        for count in counts.astype(int).tolist():
            report_progress(tr("Step {number:,} of {count:,}", number=len(curves) + 1, count=len(counts)))
            curves.append(make(data[:count]))
        return Tabulated(curves, np.arange(len(curves), dtype=float))

    def _each(self, field: str) -> Floats:
        return floats([getattr(self.curves[row], field) for row in self.row.astype(int).tolist()])

    def log_likelihood(self, u: Floats) -> Floats:
        if self.size == 1:
            return self.curves[int(self.row[0])].logs(u)
        logs = u + np.zeros(self.size)
        for row in np.unique(self.row).tolist():
            logs[..., self.row == row] = self.curves[int(row)].logs(logs[..., self.row == row])
        return logs

    def peaks(self) -> list[Peak]:
        return [Peak(self._each("centre"), self._each("width"))]

    def log_error(self) -> Floats:
        return self._each("error")

    def p_value(self, null: Floats, side: int) -> Floats | None:
        return None if null.any() else normal_p_value(self._each("z"), side)
