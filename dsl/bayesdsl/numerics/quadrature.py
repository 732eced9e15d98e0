"""Adaptive integration of exp(f) for many rows at once, entirely in logs.

The range is cut at the integrand's known peaks. Each piece is mapped by u = anchor + width * sinh(s), which
resolves a thin layer at the anchor and a heavy tail alike, and is covered by Clenshaw-Curtis panels that split until
their last Chebyshev coefficients are negligible. The panels share their end points, so a peak cannot hide between two.

Arrays of points are laid out as (node, panel): a per-row parameter then broadcasts along the last axis.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from bayesdsl.numerics.arrays import EPSILON, Floats, Ints, clamp

LogIntegrand: TypeAlias = Callable[[Floats, Ints], Floats]
"""Takes points and the row that each column of them belongs to."""

Interval: TypeAlias = tuple[Floats, Floats]


class Peak(NamedTuple):
    """Roughly where one factor of an integrand peaks, and how wide it is there."""

    centre: Floats
    width: Floats


_DEGREE = 32
_ORDERS = np.arange(_DEGREE + 1)
_NODES = -np.cos(np.pi * _ORDERS / _DEGREE)
_TO_CHEBYSHEV = np.linalg.inv(np.cos(np.outer(np.arccos(_NODES), _ORDERS)))
_WEIGHTS = np.divide(2, 1 - _ORDERS**2, out=np.zeros(_DEGREE + 1), where=_ORDERS % 2 == 0) @ _TO_CHEBYSHEV
_GAPS = np.diff(_NODES)
_NEIGHBOURS = np.array([[-1], [0], [1]])
_PROBES = np.array([[1e-4], [1e-2]])

_TOLERANCE = 1e-8  # on the last coefficients; the integral's own error is at least _DEGREE times smaller
_FIRST_PANEL = 2.9  # in s: nine widths from the anchor
_HORIZON = 140.0  # in s: 1e60 widths stand for infinity
_MOST_ROUNDS = 48
_MOST_PANELS = 256  # in one row and one round; past that the integrand is rounding noise
_FLOOR = -1e300


class _Panels(NamedTuple):
    row: Ints
    anchor: Floats
    width: Floats
    start: Floats
    stop: Floats

    def take(self, chosen: Ints) -> "_Panels":
        return _Panels(self.row[chosen], self.anchor[chosen], self.width[chosen], self.start[chosen], self.stop[chosen])

    def mapped(self, position: Floats) -> Floats:
        """s at a position from -1 to 1 along each panel."""
        return (self.start + self.stop) / 2 + (self.stop - self.start) / 2 * position

    def points(self, position: Floats) -> Floats:
        return self.anchor + self.width * np.sinh(self.mapped(position))

    def halved(self) -> "_Panels":
        """Cut in the middle or, for a long tail, near the anchor, where its mass is."""
        middle, near = (self.start + self.stop) / 2, np.minimum(np.abs(self.start), np.abs(self.stop))
        cut = np.where((near > 0) & (np.abs(middle) > 2.5 * near), np.copysign(2.5 * near, middle), middle)
        return _joined([self._replace(stop=cut), self._replace(start=cut)])


def _joined(parts: Sequence[_Panels]) -> _Panels:
    return parts[0] if len(parts) == 1 else _Panels(*(np.concatenate(field) for field in zip(*parts, strict=True)))


@dataclass(frozen=True)
class Integral:
    """The integrals, and the panels behind them, from which quantiles and means need no further evaluation."""

    log_value: Floats
    log_error: Floats
    panels: _Panels
    shares: Floats  # the integrand at each panel's nodes, scaled so that a row integrates to one

    def expectation(self, function: Callable[[Floats], Floats]) -> Floats:
        terms = np.where(self.shares > 0, self.shares * function(self.panels.points(_NODES[:, None])), 0)
        return np.bincount(self.panels.row, _WEIGHTS @ terms, len(self.log_value)).astype(float)

    def quantiles(self, probabilities: Floats) -> Floats:
        """Shaped (probability, row)."""
        size = len(self.log_value)
        order = np.lexsort((self.panels.points(np.zeros(1)), self.panels.row))
        masses = np.nan_to_num(_WEIGHTS @ self.shares)[order]
        cumulative = np.concatenate([[0], np.cumsum(masses)])
        before_row = cumulative[np.searchsorted(self.panels.row[order], np.arange(size))]
        targets = (before_row + probabilities[:, None]).ravel()
        holder = np.clip(np.searchsorted(cumulative, targets) - 1, 0, len(order) - 1)
        position = _invert_mass(self.shares[:, order[holder]], targets - cumulative[holder])
        return self.panels.take(order[holder]).points(position).reshape(-1, size)


@cache
def _antiderivative() -> tuple[Floats, Floats]:
    """Matrices from a Chebyshev series to its running integral's, and from that to its values at the nodes."""
    from numpy.polynomial.chebyshev import chebint, chebvander

    return chebint(np.eye(_DEGREE + 1), lbnd=-1), chebvander(_NODES, _DEGREE + 1)


def _invert_mass(values: Floats, targets: Floats) -> Floats:
    """Where each panel's running integral reaches its target: Newton's method on the Chebyshev series."""
    density, (integrating, evaluating) = _TO_CHEBYSHEV @ values, _antiderivative()
    running = integrating @ density
    orders = np.arange(_DEGREE + 2)[:, None]
    at_nodes = evaluating @ running
    below = np.clip((at_nodes < targets).sum(axis=0) - 1, 0, _DEGREE - 1)
    low, high = _NODES[below], _NODES[below + 1]
    position: Floats = (low + high) / 2
    for _ in range(6):
        basis = np.cos(np.arccos(position) * orders)
        slope = np.maximum((basis[:-1] * density).sum(axis=0), 1e-300)
        position = clamp(position - ((basis * running).sum(axis=0) - targets) / slope, low, high)
    return position


def _first_panels(function: LogIntegrand, size: int, intervals: Sequence[Interval], peaks: Sequence[Peak]) -> _Panels:
    centres, widths = np.empty((2, len(peaks), size))
    for place, peak in enumerate(peaks):
        centres[place], widths[place] = peak
    cuts = np.empty((len(peaks) + 2, len(intervals), size))
    for place, interval in enumerate(intervals):
        cuts[0, place], cuts[-1, place] = interval
    cuts[1:-1] = clamp(np.sort(centres, axis=0)[:, None], cuts[0], cuts[-1])
    # Each gap between cuts is shared by its two ends, or belongs wholly to the finite one.
    halves = (cuts[1:] - cuts[:-1]) / 2
    anchors, reaches = np.concatenate([cuts[:-1], cuts[1:]]), np.concatenate([halves, -halves])
    chosen = np.nonzero(np.isfinite(anchors) & (np.abs(reaches) > 0))
    anchor, reach, row = anchors[chosen], reaches[chosen], chosen[2]

    width = np.minimum(np.hypot(widths[:, row], centres[:, row] - anchor).min(axis=0), np.abs(reach))
    # On a steep flank the mass lies in a layer far thinner than any peak.
    probes = function(anchor + np.copysign(width, reach) * _PROBES, row)
    width = width / np.fmin(np.fmax((probes[0] - probes[1]) * 33, 1), 1e12)

    end = clamp(np.arcsinh(reach / width), -_HORIZON, _HORIZON)
    long = np.flatnonzero(np.abs(end) > _FIRST_PANEL * 1.1)
    near, far = np.zeros(len(end) + len(long)), np.concatenate([end, end[long]])
    near[len(end) :] = far[long] = np.copysign(_FIRST_PANEL, end[long])
    each = np.concatenate([np.arange(len(end)), long])
    return _Panels(row[each], anchor[each], width[each], np.minimum(near, far), np.maximum(near, far))


def _hidden_rise(logs: Floats) -> Floats:
    """How far the log integrand may rise between nodes, judged by its curvature at the best one."""
    middle = np.minimum(np.maximum(logs.argmax(axis=0), 1), _DEGREE - 1)
    left, right = _GAPS[middle - 1], _GAPS[middle]
    before, here, after = logs[middle + _NEIGHBOURS, np.arange(len(middle))]
    up, down = here - before, here - after
    # Beside an end point that is itself the best node, only a fall that starts gently can hide a peak.
    possible = (np.minimum(before, after) > _FLOOR) & (8 * np.minimum(up, down) > -np.maximum(up, down))
    return np.where(possible, (up / left + down / right) / (left + right) * np.maximum(left, right) ** 2 / 2, 0)


@np.errstate(
    divide="ignore", invalid="ignore", over="ignore"
)  # the integrand is followed until it underflows, or to infinity
def integrate(function: LogIntegrand, size: int, intervals: Sequence[Interval], peaks: Sequence[Peak]) -> Integral:
    """Integrate exp(function) over the union of the intervals, for `size` rows. A failed row has infinite error."""
    live = _first_panels(function, size, intervals, peaks)
    top, settled_mass, error = np.full(size, _FLOOR), np.zeros(size), np.zeros(size)
    settled: list[_Panels] = []
    settled_logs: list[Floats] = []
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        growth = np.exp(live.mapped(_NODES[:, None]))
        points = live.anchor + live.width / 2 * (growth - 1 / growth)
        log_jacobian = np.log((growth + 1 / growth) * (live.width * (live.stop - live.start) / 4))
        logs = np.maximum(function(points, live.row) + log_jacobian, _FLOOR)
        best = logs.max(axis=0)
        previous_top = top.copy()
        np.maximum.at(top, live.row, best)
        rescale = np.exp(previous_top - top)
        settled_mass, error = settled_mass * rescale, error * rescale

        values = np.exp(logs - top[live.row])
        mass = _WEIGHTS @ values
        tail = np.abs(_TO_CHEBYSHEV[-3:] @ values).sum(axis=0)
        allowed = (_TOLERANCE + 8 * EPSILON * np.abs(top)) * (settled_mass + np.bincount(live.row, mass, size))
        rise = _hidden_rise(logs)
        doubt = tail + np.where(rise > 1, np.exp(np.minimum(best + rise - top[live.row], 0)), 0)
        refine = (doubt > allowed[live.row]) & (best > _FLOOR)
        exhausted = (np.bincount(live.row, refine, size)[live.row] > _MOST_PANELS) | (rounds_left == 0)
        keep = np.flatnonzero(~refine | exhausted)

        beyond = 100 * (values[0] * (live.start == -_HORIZON) + values[-1] * (live.stop == _HORIZON))
        settled_mass += np.bincount(live.row[keep], mass[keep], size)
        error += np.bincount(live.row[keep], (np.where(refine, doubt, tail / _DEGREE) + beyond)[keep], size)
        settled.append(live.take(keep))
        settled_logs.append(logs[:, keep])
        if len(keep) == len(mass):
            break
        live = live.take(np.flatnonzero(refine & ~exhausted)).halved()

    panels, log_value = _joined(settled), top + np.log(settled_mass)
    log_error = np.where((top > _FLOOR) & (settled_mass > 0), error / settled_mass, np.inf)
    return Integral(log_value, log_error, panels, np.exp(np.hstack(settled_logs) - log_value[panels.row]))
