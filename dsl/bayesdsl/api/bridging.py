"""Bridge sampling for draws made in another program."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayesdsl.analysis.outcome import Finished
from bayesdsl.api.result import Result
from bayesdsl.errors import BayesError
from bayesdsl.inference.axes import Bounds
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats
from bayesdsl.results.comparisons import Marginal


def bridge_sample(
    draws: ArrayLike,
    log_density: Callable[[Any], ArrayLike],
    *,
    lower: ArrayLike = -np.inf,
    upper: ArrayLike = np.inf,
    vectorized: bool = False,
    seed: int = 1,
) -> Result:
    """A model's `log_marginal` likelihood and its `log_error`, from its posterior draws.

    `draws` is shaped (draw, parameter) or (chain, draw, parameter), in the order drawn. `log_density` takes one vector
    of parameters, or if `vectorized` a matrix with one a row, and returns log likelihood plus log prior with every
    constant kept. `lower` and `upper` give the parameters' bounds.
    """
    from bayesdsl.inference.sampling.imported import FEWEST_DRAWS, bridge_from_draws

    try:
        array = np.asarray(draws, dtype=float)
        chains = np.atleast_3d(array[None] if array.ndim < 3 else array)
        (count, length, size) = chains.shape
        bounds = Bounds(*(np.broadcast_to(np.asarray(end, dtype=float), size) for end in (lower, upper)))
    except (TypeError, ValueError):
        raise BayesError(
            tr("draws must be numbers with one column a parameter, and the bounds must match them.")
        ) from None
    if count * length < max(FEWEST_DRAWS, 20 * size):
        raise BayesError(
            tr(
                "At least {count:,} draws are needed, but there are {number:,}.",
                count=max(FEWEST_DRAWS, 20 * size),
                number=count * length,
            )
        )
    if not ((chains > bounds.lower) & (chains < bounds.upper)).all():
        raise BayesError(tr("Every draw must be a finite number strictly between its bounds."))

    def function(points: Floats) -> Floats:
        logs = np.asarray(log_density(points) if vectorized else [log_density(point) for point in points], dtype=float)
        if logs.size != len(points):
            raise BayesError(tr("log_density must return one number for each vector of parameters."))
        return logs.ravel()

    return Result(Finished(Marginal(*bridge_from_draws(chains, function, bounds, seed), count * length)))
