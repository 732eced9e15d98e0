"""What the posterior of two rates means for a decision: which is higher, by how much, and the cost of a wrong
choice.
"""

import numpy as np
from scipy import special

from bayesdsl.inference.posterior import central
from bayesdsl.numerics.arrays import Floats, floats, typed
from bayesdsl.numerics.special import gauss_hermite, normalised

NAMES = (
    *("p_better", "lift", "lift_lower", "lift_upper"),
    *("difference", "difference_lower", "difference_upper", "expected_loss"),
)
SCORES = np.linspace(-6, 6, 961)
INNER_NODES = 15


def summaries(level: float, first: Floats, second: Floats) -> list[float]:
    """From the rates at normal scores, shaped (`SCORES`, Gauss-Hermite node), where their gap rises along the
    former.
    """
    nodes, weights = gauss_hermite(INNER_NODES)
    outer, inner = normalised(-(SCORES**2) / 2), normalised(np.log(weights) - nodes**2 / 2)

    def chance_below(values: Floats, limits: Floats) -> Floats:
        return typed(inner @ special.ndtr([np.interp(limits, column, SCORES, -40, 40) for column in values.T]))

    def described(values: Floats) -> list[float]:
        values, ends = np.maximum.accumulate(values), []
        for chance in central(level)[1:].tolist():
            limits = np.sort(values[np.searchsorted(SCORES, special.ndtri(chance)) + np.array([-1, 1])].ravel())[
                [0, -1]
            ]
            for _ in range(3):
                limits = np.linspace(limits[0], limits[1], 40)
                place = min(max(int(np.searchsorted(found := chance_below(values, limits), chance)), 1), 39)
                limits, found = limits[place - 1 : place + 1], found[place - 1 : place + 1]
            ends.append(float(np.interp(chance, found, limits)))
        return [float(outer @ values @ inner), *ends]

    gap = first - second
    better = 1 - float(chance_below(np.maximum.accumulate(gap), floats(0))[0])
    return [
        better,
        *described(gap / np.maximum(second, 1e-100)),
        *described(gap),
        float(outer @ np.maximum(-gap, 0) @ inner),
    ]
