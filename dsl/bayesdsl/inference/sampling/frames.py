"""Coordinates about a mode in which a posterior is close to a standard normal distribution.

One axis is the direction along which the others narrow or widen, as all of a regression's slopes do with its error
variance. Each axis is also skewed like the posterior's cross-section along it.
"""

import numpy as np

from bayesdsl.inference.sampling.proposals import StudentT
from bayesdsl.numerics.arrays import Floats, clamp, typed
from bayesdsl.numerics.importance import LogFunction
from bayesdsl.numerics.transport import Transport

_STEP, _STEEPEST, _REACH = 0.5, 0.4, 5.0  # in SDs; in log width for each SD; and the SDs past which widths stay fixed
_FEWEST, _MOST = 3, 60  # variables, for which it pays to look for that direction


def _log_widths(function: LogFunction, centres: Floats, axes: Floats) -> Floats:
    """Along each of the axes, which are rows, at each of the centres."""
    moves = _STEP * np.vstack([0 * axes[0], axes, -axes])
    heights = function((centres[:, None] + moves).reshape(-1, len(axes))).reshape(len(centres), -1)
    up, down = np.split(heights[:, :1] - heights[:, 1:], 2, axis=1)
    return typed(-np.log((up + down) / _STEP**2) / 2)


class Frame:
    """With no function, it is the start's own centre and scale."""

    def __init__(self, function: LogFunction | None, start: StudentT) -> None:
        size, grid = len(start.centre), Transport.grid(0, 1)
        self._centre, self._axes, self._lead = start.centre, start.root.T, 0
        self._tapers: Floats = np.zeros(size)
        self._log_volume = float(np.log(np.diag(start.root)).sum())
        if function is None:
            self._transports = [Transport.of(0, 1, -(grid**2) / 2)] * size
            return
        if _FEWEST <= size <= _MOST:
            self._taper(function)

        def section(axis: int, through: Floats, centre: float = 0, sd: float = 1) -> Transport:
            points, log_volume = self._placed(through + Transport.grid(centre, sd)[:, None] * np.eye(size)[axis])
            found = Transport.of(centre, sd, function(points) + log_volume)
            # The curvature at the top can say little of the width.
            return section(axis, through, *found.moments()) if sd == 1 and found.moments()[1] > 3 else found

        lead = section(self._lead, np.zeros(size))
        middle = lead.moments()[0] * np.eye(size)[self._lead] * self._tapers.any()
        self._transports = [lead if axis == self._lead else section(axis, middle) for axis in range(size)]

    def _taper(self, function: LogFunction) -> None:
        def slopes(moves: Floats) -> Floats:
            ahead, behind = (_log_widths(function, self._centre + sign * moves, self._axes) for sign in (1, -1))
            return np.nan_to_num((ahead - behind) / 2, nan=0, posinf=0, neginf=0)

        direction = (each := slopes(self._axes)).sum(axis=1) - each.diagonal()
        if not (length := np.linalg.norm(direction)):
            return
        self._lead = int(np.abs(direction).argmax())
        mirror = direction / length * np.sign(direction[self._lead]) + np.eye(len(direction))[self._lead]
        self._axes = self._axes - np.outer(mirror, 2 * mirror @ self._axes / (mirror @ mirror))  # by Householder
        self._tapers = clamp(slopes(self._axes[[self._lead]])[0], -_STEEPEST, _STEEPEST)
        self._tapers[self._lead] = 0

    def _log_stretches(self, whitened: Floats) -> Floats:
        return clamp(whitened[:, [self._lead]], -_REACH, _REACH) * self._tapers

    def _placed(self, whitened: Floats) -> tuple[Floats, Floats]:
        logs = self._log_stretches(whitened)
        return self._centre + whitened * np.exp(logs) @ self._axes, logs.sum(axis=1) + self._log_volume

    def points(self, z: Floats) -> tuple[Floats, Floats]:
        """And the log of the map's determinant."""
        moved, slopes = zip(*(each(own) for each, own in zip(self._transports, z.T.copy(), strict=True)), strict=True)
        points, log_volume = self._placed(np.array(moved).T)
        return points, log_volume + np.sum(slopes, axis=0)

    def scores(self, points: Floats) -> Floats:
        """The inverse of `points`."""
        whitened, z = np.linalg.solve(self._axes.T, (points - self._centre).T).T, np.sinh(np.linspace(-15, 15, 3001))
        whitened = whitened / np.exp(self._log_stretches(whitened))
        return np.array([np.interp(x, each(z)[0], z) for each, x in zip(self._transports, whitened.T, strict=True)]).T
