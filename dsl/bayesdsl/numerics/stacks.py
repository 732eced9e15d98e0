"""Linear algebra on very many tiny matrices, which lie along the first two axes so that numpy runs over the rest."""

import numpy as np

from bayesdsl.numerics.arrays import Floats, typed


def cholesky(matrices: Floats, least_share: float = 1e-14) -> Floats:
    """The lower factors, of which only the lower triangles are filled in. No pivot falls below its share."""
    roots = matrices.copy()
    for k in range(len(roots)):
        roots[k, k] = np.sqrt(np.maximum(roots[k, k], least_share * matrices[k, k]))
        roots[k + 1 :, k] /= roots[k, k]
        for j in range(k + 1, len(roots)):
            roots[j:, j] -= roots[j:, k] * roots[j, k]
    return roots


def forward(roots: Floats, right: Floats) -> Floats:
    """Solves L x = right."""
    x: list[Floats] = []
    for k in range(len(roots)):
        x.append((right[k] - sum(roots[k, j] * x[j] for j in range(k))) / roots[k, k])
    return np.array(x) if x else right


def backward(roots: Floats, right: Floats) -> Floats:
    """Solves L' x = right."""
    return forward(roots[::-1, ::-1].swapaxes(0, 1), right[::-1])[::-1]


def log_determinants(roots: Floats) -> Floats:
    """Of the factors."""
    return typed(np.log(roots[np.arange(len(roots)), np.arange(len(roots))]).sum(axis=0))
