"""A normal stand-in for a generalised model, from which its parameters are proposed.

Each row's log likelihood is replaced by a parabola, as in iterated least squares. With random terms its slopes are
averaged over the row's uncertainty (Opper and Archambeau 2009), which centres the stand-in on the mean, not the mode.
"""

import math

import numpy as np

from bayesdsl.inference.generalised.layout import Layout
from bayesdsl.numerics import stacks
from bayesdsl.numerics.arrays import Floats, blocks, floats, typed
from bayesdsl.numerics.transport import Transport

_MOST_STEPS, _MOST_SWEEPS, _LONGEST_STEP = 60, 12, 3.0
_CELLS_A_BLOCK = 400_000
_HERMITE = floats([0, 3**0.5, -(3**0.5)]), floats([[2 / 3], [1 / 6], [1 / 6]])


class Surrogate:
    """`transports` carry standard normal variables to the log g's and then to the shapes."""

    def __init__(self, layout: Layout) -> None:
        self.layout, count = layout, len(layout.priors)
        centres: Floats = np.append(
            [2 * math.log(prior.scale) - 1 for prior in layout.priors], layout.response.shape_start
        )
        self.log_g, self.shapes = np.split(centres[:, None], [count])
        spreads, self.transports = np.where(np.arange(len(centres)) < count, 1.0, 0.3), list[Transport]()
        self.eta, self.latent = layout.response.start(), floats(np.zeros((len(layout.owners), 1)))
        self._variance: Floats = np.zeros(self.eta.shape)
        self._settle(first=True)
        for _ in range(_MOST_SWEEPS if len(centres) else 0):
            self.transports, moved = [], 0.0
            for place in range(len(centres)):
                logs = self._cross_section(place, Transport.grid(centres[place], spreads[place]))
                self.transports.append(Transport.of(centres[place], spreads[place], logs))
                centre, spread = self.transports[-1].moments()
                moved = max(moved, abs(centre - centres[place]) / spread, abs(math.log(spread / spreads[place])) / 4)
                centres[place], spreads[place] = centre, spread  # log_g and shapes are views of this
            self._settle()
            if moved < 0.25:
                break

    def _linearise(self, *, exact_prior: bool) -> None:
        layout, groups = self.layout, self.layout.groups
        if groups:
            first, weights = (
                typed(x @ _HERMITE[1])
                for x in layout.response.slopes(self.eta + np.sqrt(self._variance) * _HERMITE[0], self.shapes)
            )
        else:
            first, weights = layout.response.slopes(self.eta, self.shapes)
        self.weights, self.pull, weighted = weights, first + weights * self.eta, layout.weighted(weights)
        gram, start = layout.matrix.T @ weighted, layout.crossed_width
        self._gram, self._pull = gram.toarray() if start else gram, layout.matrix.T @ self.pull
        self._gram[start, start] += layout.baseline.sd[0] ** -2
        self._pull[start] += layout.baseline.mean[0] / layout.baseline.sd[0] ** 2
        for place, scale in layout.cauchy:  # a Cauchy density lies above the normal one that touches it
            own, size = self.latent[place], place.stop - place.start
            precision = (size + 1) / (spread := scale**2 + float(np.vdot(own, own)))
            self._gram[place, place] += precision * np.eye(size)
            if exact_prior and 4 * precision < np.linalg.eigvalsh(self._gram[place, place])[0]:
                self._gram[place, place] -= (
                    bend := min(2 * precision / spread, precision / max(spread - scale**2, 1e-9)) * own @ own.T
                )
                self._pull[place] -= bend @ own
        if groups:
            self.curvature = groups.curvature(weights)
            self._overlap = np.concatenate([groups.gathered(weighted), groups.gathered(self.pull)], axis=2)

    def normal_equations(self, log_g: Floats) -> tuple[Floats, Floats, Floats]:
        """For each draw, with the groups integrated out: the latent vector's precision, its pull, and a constant."""
        (precisions, own), size, groups = self.layout.precisions(log_g), len(self._gram), self.layout.groups
        matrices = self._gram + precisions.T[:, :, None] * np.eye(size)
        pulls, constant = np.tile(self._pull, (log_g.shape[1], 1, 1)), np.zeros(log_g.shape[1])
        if groups:
            roots = groups.roots(self.curvature, own)
            whitened = stacks.forward(np.moveaxis(roots, -1, 2)[..., None], self._overlap[:, None])
            whitened = whitened.swapaxes(0, 1).reshape(len(pulls), -1, size + 1)
            products = whitened.transpose(0, 2, 1) @ whitened
            matrices, pulls = matrices - products[:, :-1, :-1], pulls - products[:, :-1, -1:]
            constant = (
                products[:, -1, -1] / 2
                - stacks.log_determinants(roots).sum(axis=0)
                + groups.count / 2 * np.log(own).sum(axis=0)
            )
        return matrices, pulls, constant + np.log(precisions[self.layout.owners >= 0]).sum(axis=0) / 2

    @property
    def cells(self) -> int:
        """About how many numbers `normal_equations` handles for each draw."""
        return int(self._gram.size + (self._overlap.size if self.layout.groups else 0))

    def group_effects(self, base: Floats, precisions: Floats) -> tuple[Floats, Floats]:
        """Their means given the rest of the linear predictor, and the roots of their precisions."""
        assert self.layout.groups is not None
        roots, pulls = (
            self.layout.groups.roots(self.curvature, precisions),
            self.layout.groups.gathered(self.pull - self.weights * base),
        )
        return stacks.backward(roots, stacks.forward(roots, pulls)), roots

    def _settle(self, *, first: bool = False) -> None:
        """Newton's method at the present variances and shapes, with shorter steps if it goes on."""
        layout, limit = self.layout, _LONGEST_STEP
        for step in range(_MOST_STEPS):
            self._linearise(exact_prior=False)
            matrices, pulls, _ = self.normal_equations(self.log_g)
            latent = np.linalg.solve(matrices[0], pulls[0])
            eta = layout.matrix @ latent
            if layout.groups:
                effects, roots = self.group_effects(eta, layout.precisions(self.log_g)[1])
                eta = eta + layout.groups.spread(effects)
                own = stacks.forward(roots[:, :, layout.groups.codes, 0], layout.groups.columns.T)
                shared = layout.matrix.power(2) @ (1 / matrices[0].diagonal()) if layout.crossed_width else 0
                self._variance = np.minimum((own * own).sum(axis=0) + shared, 2)[:, None]
            change = eta - self.eta
            share = 1 if first and not step else min(1, limit / (float(np.abs(change).max()) + 1e-300))
            self.eta, self.latent, limit = (
                self.eta + share * change,
                self.latent + share * (latent - self.latent),
                0.93 * limit,
            )
            if np.vdot(change, self.weights * change) < 0.02 and step:
                break
        self._linearise(exact_prior=True)

    def _cross_section(self, place: int, grid: Floats) -> Floats:
        """The log posterior along one variance or shape, with the others held."""
        layout, count, logs = self.layout, len(self.log_g), np.empty(len(grid))
        values = np.tile(self.log_g if place < count else self.shapes, len(grid))
        values[place if place < count else place - count] = grid
        for part in blocks(len(grid), max(1, _CELLS_A_BLOCK // (self.cells + len(self.eta)))):
            if place >= count:
                logs[part] = layout.response.log_likelihood(self.eta + 0 * grid[part], values[:, part]).sum(axis=0)
                logs[part] += layout.response.log_shape_terms(values[:, part], self.latent[layout.crossed_width])
                continue
            matrices, pulls, constant = self.normal_equations(np.minimum(values[:, part], 14))
            fit = (pulls * np.linalg.solve(matrices, pulls)).sum(axis=(1, 2)) - np.linalg.slogdet(matrices)[1]
            logs[part] = constant + fit / 2 + layout.log_variance_prior(values[:, part])
        return logs if place >= count else logs - np.maximum(grid - 14, 0)
