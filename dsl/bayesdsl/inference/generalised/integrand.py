"""A generalised model's posterior as a function of standard normal variables, with its random effects
integrated out.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from bayesdsl.inference.generalised.groups import RowFunctions
from bayesdsl.inference.generalised.surrogate import Surrogate
from bayesdsl.messages import tr
from bayesdsl.numerics import cubature
from bayesdsl.numerics.arrays import Floats, blocks
from bayesdsl.numerics.special import LOG_SQRT_2PI, log_sum_exp
from bayesdsl.numerics.transport import normal_above
from bayesdsl.progress import report_progress

_CELLS_A_BLOCK = 100_000
_CROSSED_PAIRS = 2  # of draws of the crossed effects for each draw of the rest, which share its factorisation
_SURROGATE_REACH = 10.0  # in log g; past it the stand-in's subtraction of the groups loses its digits


HERMITE_NODES = (3, 3, 5, 9, 15)
_WIDEST_SMOOTH, _WIDEST_PRIOR = 0.7, 1.8  # SDs on the link scale. With both passed, nine nodes can be wrong by 0.001.


class Levels(NamedTuple):
    """How fine the two rules for the groups are. At a `smooth` of 0 the stand-in alone centres the rule."""

    smooth: int = 0
    rough: int = 0


def _solved(roots: Floats, right: Floats, *, transposed: bool = False) -> Floats:
    if roots.shape[1] < 20:
        return np.linalg.solve(roots.transpose(0, 2, 1) if transposed else roots, right)
    from scipy.linalg.blas import dtrsv  # one column at a time, since scipy's threads would fight with numpy's

    solutions = [
        [dtrsv(root.T, column, trans=int(not transposed)) for column in own.T]
        for root, own in zip(roots, right, strict=True)
    ]
    return np.array(solutions).swapaxes(1, 2)


class Integrand:
    """Its variables give the variances, the shapes, and then the fixed effects.

    `region` holds combinations of the fixed effects that must all be positive. Each is drawn above its limit in turn
    (Geweke 1991), so a region far out in a tail is integrated as well as any other.
    """

    def __init__(self, surrogate: Surrogate, region: Floats | None = None) -> None:
        self.surrogate, self.layout, self.region = surrogate, surrogate.layout, region
        self._rough_share = 0.0  # of the latest draws
        self.size, self.levels = len(surrogate.transports) + self.layout.width, Levels()

    def _restricted(self, z: Floats, roots: Floats, centres: Floats) -> tuple[Floats, Floats]:
        assert self.region is not None
        start, count = self.layout.crossed_width, len(self.region)
        loadings = np.linalg.solve(roots[:, start:, start:], self.region.T[None])
        rotation, steps = np.linalg.qr(loadings, "complete")
        signs, margins = np.sign(steps.diagonal(axis1=1, axis2=2)), (loadings * centres[:, start:]).sum(axis=1)
        z, log_slope = z.copy(), np.zeros(len(z))
        for k in range(count):
            lower = -(margins[:, k] + (steps[:, :k, k] * z[:, :k]).sum(axis=1)) / np.abs(steps[:, k, k])
            moved, slope = normal_above(z[:, k], lower)
            z[:, k], log_slope = signs[:, k] * moved, log_slope + slope
        return (rotation @ z[:, :, None])[:, :, 0], log_slope

    def _latent(self, z: Floats, log_g: Floats, streams: Sequence[np.random.Generator]) -> tuple[Floats, Floats]:
        """Shaped (effect, point, repeat), with the log of one over their proposal's density."""
        start, size = self.layout.crossed_width, len(self.layout.owners)
        matrices, pulls, _ = self.surrogate.normal_equations(
            np.minimum(log_g, _SURROGATE_REACH) if len(log_g) else log_g[:, :1]
        )
        roots = np.linalg.cholesky(matrices)
        centres, logs = _solved(roots, pulls), -np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1) + np.zeros(len(z))
        if self.region is not None:
            z, log_slope = self._restricted(z, roots, centres)
            logs += log_slope
        if not len(log_g):
            return np.linalg.solve(roots[0].T, centres[0] + z.T)[:, :, None], logs[:, None]
        normals = np.empty((len(z), size, 2 * _CROSSED_PAIRS if start else 1))
        normals[:, start:] = z[:, :, None]
        if start:
            half = streams[0].standard_normal((len(z), start, _CROSSED_PAIRS))
            normals[:, :start] = np.concatenate([half, -half], axis=2)
        crossed = (normals[:, :start] ** 2).sum(axis=1) / 2 + start * LOG_SQRT_2PI
        return _solved(roots, centres + normals, transposed=True).transpose(1, 0, 2), logs[:, None] + crossed

    def _over_groups(
        self, base: Floats, shapes: Floats, precisions: Floats, levels: Levels, random: np.random.Generator
    ) -> Floats:
        """Where every group's posterior is narrow it is nearly normal. Other draws take an unbiased, random rule."""
        groups, response, logs = self.layout.groups, self.layout.response, np.empty(base.shape[1])
        assert groups is not None
        centres, roots = self.surrogate.group_effects(base, precisions)
        diagonal = np.arange(groups.size), np.arange(groups.size)
        is_rough = ((roots[diagonal].min(axis=1) < 1 / _WIDEST_SMOOTH) & (precisions < _WIDEST_PRIOR**-2)).any(axis=0)
        is_rough |= groups.size > cubature.MOST_PRODUCT_DIMENSIONS
        self._rough_share = float(is_rough.mean())
        for rough in np.unique(is_rough).tolist():
            draws = np.flatnonzero(is_rough == rough)
            own, given, *start = (
                x if len(draws) == len(logs) else x.take(draws, axis=-1) for x in (base, precisions, centres, roots)
            )
            rows: RowFunctions = (
                partial(response.log_likelihood, shapes=shapes[:, draws]),
                partial(response.slopes, shapes=shapes[:, draws]),
            )
            centre, root = groups.modes(rows, own, given, start[0]) if rough or levels.smooth else start
            if rough:
                reach = np.maximum((6 / np.sqrt(given[:, None]) + np.abs(centre)) * root[diagonal], 6)
                rule = cubature.shifted(levels.rough, reach, random.random(centre.shape[::-1]).T.copy())
            else:
                rule = cubature.hermite(HERMITE_NODES[levels.smooth], groups.size)
            logs[draws] = groups.log_integral(rows, own, given, centre, root, rule)
        return logs

    def _block(self, points: Floats, levels: Levels, streams: Sequence[np.random.Generator]) -> tuple[Floats, Floats]:
        layout, response, transports = self.layout, self.layout.response, self.surrogate.transports
        moved = np.array([transport(z) for transport, z in zip(transports, points.T, strict=False)]).reshape(
            -1, 2, len(points)
        )
        log_g, shapes = np.split(moved[:, 0], [len(layout.priors)])
        latent, logs = self._latent(points[:, len(transports) :], log_g, streams)
        fixed, repeats = latent[layout.crossed_width :, :, 0], latent.shape[2]
        outer = moved[:, 1].sum(axis=0) + layout.log_variance_prior(log_g) + response.log_shape_terms(shapes, fixed[0])
        latent, each = latent.reshape(len(latent), -1), np.repeat(shapes, repeats, axis=1)
        (precisions, own), base = layout.precisions(np.repeat(log_g, repeats, axis=1)), layout.matrix @ latent
        if layout.groups:
            fit = self._over_groups(base, each, own, levels, streams[1])
        else:
            fit = response.log_likelihood(base, each).sum(axis=0)
        logs = logs + (fit + layout.log_latent_prior(latent, precisions)).reshape(-1, repeats)
        inner = logs[:, 0] if repeats == 1 else log_sum_exp(logs) - math.log(repeats)
        return inner + outer + response.constant, np.vstack([fixed, shapes]).T

    def at_levels(self, points: Floats, seed: int, levels: Levels) -> tuple[Floats, Floats]:
        """The same as a call, with those rules for the groups."""
        # Models of the same groups draw the same noise, most of which then cancels in their ratio.
        streams = [np.random.default_rng([seed, number]) for number in range(2)] if self.layout.groups else []
        repeats = 2 * _CROSSED_PAIRS if self.layout.crossed_width else 1
        step = max(2, _CELLS_A_BLOCK // (len(self.layout.x) * repeats + self.surrogate.cells // 4))
        logs, kept = [], []
        for part in blocks(len(points), step):
            if len(points) > 20 * step:
                report_progress(tr("Draw {number:,} of {count:,}", number=part.start + 1, count=len(points)))
            with np.errstate(over="ignore", invalid="ignore"):  # a Cauchy proposal visits places of no density
                found = self._block(points[part], levels, streams)
            logs.append(found[0])
            kept.append(found[1])
        return np.fmax(np.concatenate(logs), -np.inf), np.vstack(kept)

    def __call__(self, points: Floats, seed: int) -> tuple[Floats, Floats]:
        """The log of an unbiased estimate at each point, and the fixed effects and shapes there."""
        return self.at_levels(points, seed, self.levels)

    @property
    def work(self) -> float:
        """About how many likelihoods of a row one point takes."""
        each = 2 * _CROSSED_PAIRS if self.layout.crossed_width else 1
        if groups := self.layout.groups:
            smooth, rough = (
                HERMITE_NODES[self.levels.smooth] ** groups.size,
                cubature.random_count(self.levels.rough, groups.size),
            )
            each *= math.ceil(self._rough_share * rough + (1 - self._rough_share) * smooth)
        return float(each * (len(self.layout.x) + 20) + self.surrogate.cells / 4 + 200)
