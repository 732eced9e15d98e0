"""Several studies of one common effect: their likelihoods multiply, under a single prior."""

from dataclasses import dataclass

import numpy as np

from bayesdsl.inference.axes import REAL_LINE
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.inference.priors import Cauchy, Normal, Prior, StudentT
from bayesdsl.numerics.arrays import CACHE_POINTS, Floats, blocks, stretch
from bayesdsl.numerics.quadrature import Peak
from bayesdsl.numerics.special import hermite_pair

_MOST_SEPARATE_PEAKS = 24
_NODES = (21, 30)


@dataclass(frozen=True, eq=False)
class Pooled(Likelihood):
    shortcut_method = "quadrature"
    studies: Likelihood

    def __post_init__(self) -> None:
        object.__setattr__(self, "axis", self.studies.axis)

    def log_likelihood(self, u: Floats) -> Floats:
        points, total = u.reshape(-1, 1), np.zeros(u.size)
        for rows in blocks(self.studies.size, max(1, 4 * CACHE_POINTS // u.size)):
            total += self.studies.take(rows).log_likelihood(points).sum(axis=1)
        return total.reshape(u.shape)

    def peaks(self) -> list[Peak]:
        centres, widths = (stretch(part, self.studies.size) for part in self.studies.peaks()[0])
        precision = (widths**-2.0).sum(keepdims=True)
        common = Peak((centres / widths**2).sum(keepdims=True) / precision, precision**-0.5)
        # Heavy-tailed studies that disagree leave a peak each, and the sharpest are the easiest to miss.
        astray = np.flatnonzero((np.abs(centres - common.centre) > 4 * widths) & self.studies.heavy_tailed)
        sharpest = astray[np.argsort(widths[astray])[:_MOST_SEPARATE_PEAKS]]
        return [common, *(Peak(centres[[row]], widths[[row]]) for row in sharpest)]

    def shortcut(self, prior: Prior) -> tuple[Floats, Floats] | None:
        """Many studies make one narrow, nearly normal peak. Under a broad prior, two Gauss-Hermite rules then agree."""
        if self.studies.heavy_tailed or self.axis is not REAL_LINE or not isinstance(prior, Normal | Cauchy | StudentT):
            return None
        centre, width = self.peaks()[0]
        if not (is_broad := prior.peak().width > 4 * width).any():
            return None
        value, error = hermite_pair(lambda u: self.log_likelihood(u) + prior.log_density(u), centre, width, _NODES)
        return np.where(is_broad & (error < 1e-10), value, np.nan), error
