"""Integrates many submodels of one linear model at once, on the same draws of g.

Their terms are eliminated one at a time down a tree, so models that begin alike share that work. Matrices lie along
the first two axes, and numpy runs over the draws.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bayesdsl.inference.linear.general import Integrand
from bayesdsl.numerics.arrays import Floats, Ints, Mask, blocks
from bayesdsl.numerics.importance import REPLICATES, STANDARD_ERRORS, shared_normals

_FIRST_POINTS, _MOST_POINTS = 128, 4096  # in a replicate
_CELLS_A_BLOCK = 4_000_000


class _Branch(NamedTuple):
    """The models that go on with one more term."""

    variable: int
    places: Ints  # among its parent's columns: this term's, those of the terms that may follow, and the response
    model: int | None  # that ends here
    branches: Sequence["_Branch"]


def _branches(models: dict[int, int], columns: Sequence[Sequence[int]], present: Sequence[int]) -> list[_Branch]:
    """`models` maps each one's remaining variables, as bits, to its row."""
    by_first: dict[int, dict[int, int]] = {}
    for bits, row in models.items():
        if bits:
            by_first.setdefault((bits & -bits).bit_length() - 1, {})[bits & (bits - 1)] = row
    place, found = {column: number for number, column in enumerate(present)}, []
    for first, rests in by_first.items():
        later = 0
        for bits in rests:
            later |= bits
        kept = [column for k in range(first, later.bit_length()) if later >> k & 1 for column in columns[k]]
        places = np.array([place[column] for column in (*columns[first], *kept, present[-1])])
        found.append(_Branch(first, places, rests.get(0), _branches(rests, columns, [*kept, present[-1]])))
    return found


def _eliminated(matrices: Floats, ridges: Sequence[Floats]) -> tuple[Floats, Floats]:
    """What is left after the first columns, which have those prior precisions, and their log determinant."""
    log_determinant = np.zeros(1)
    for ridge in ridges:
        pivot, row = matrices[0, 0] + ridge, matrices[0, 1:]
        update = row[:, None] * (row / pivot)
        matrices, log_determinant = np.subtract(matrices[1:, 1:], update, out=update), log_determinant + np.log(pivot)
    return matrices, log_determinant


def _log_weights(model: Integrand, included: Mask, normals: Floats) -> Iterator[tuple[int, Floats]]:
    """Each model's row, and its log weights. The optional variables are drawn independently of all others."""
    held, optional = np.flatnonzero(included.all(axis=0)).tolist(), np.flatnonzero(~included.all(axis=0)).tolist()
    proposal, u, own = model.parts[0][1], np.empty(normals.shape), np.zeros(normals.shape)
    for variables in filter(None, [held, *([k] for k in optional)]):
        u[:, variables], _, own[:, variables[0]] = proposal.marginal(variables).draw(normals[:, variables])
    g, logs = model.given(u)
    matrices, log_determinant = model.cross_products(g if model.varies else g[:1])
    own, precisions, rows = (logs - own).T.copy(), (1 / g).T.copy(), model.design.rows
    columns = [(1 + np.flatnonzero(model.owner == k)).tolist() for k in range(len(model.keys))]
    rest = [*(column for k in optional for column in columns[k]), matrices.shape[1] - 1]
    order = np.array([0, *(column for k in held for column in columns[k]), *rest])
    ridges = [np.zeros(1), *(precisions[k] for k in held for _ in columns[k])]
    matrices, more = _eliminated(matrices.transpose(1, 2, 0)[order[:, None], order], ridges)
    bits = (included[:, optional].astype(object) @ [1 << k for k in optional]).tolist()

    def below(branches: Sequence[_Branch], left: Floats, so_far: Floats) -> Iterator[tuple[int, Floats]]:
        for k, places, row, further in branches:
            after, log_pivots = _eliminated(left[places[:, None], places], [precisions[k]] * len(columns[k]))
            logs = so_far + own[k] - log_pivots / 2
            if row is not None:
                yield row, logs - (rows - 1) / 2 * np.log(after[-1, -1])
            yield from below(further, after, logs)

    start = rows / 2 * math.log(rows) + own[held].sum(axis=0) - (log_determinant + more) / 2
    if 0 in bits:
        yield bits.index(0), start - (rows - 1) / 2 * np.log(matrices[-1, -1])
    yield from below(_branches({own: row for row, own in enumerate(bits)}, columns, rest), matrices, start)


@np.errstate(invalid="ignore", divide="ignore")  # a model that fails here has no finite error, and is passed on
def log_bayes_factors(model: Integrand, included: Mask, tolerance: float, seed: int) -> tuple[Floats, Floats]:
    """With their errors. `included` is shaped (model, variable). A model that the proposal suits badly is given up."""
    sums, tops = np.zeros((len(included), REPLICATES)), np.full(len(included), np.nan)
    values, errors = np.empty((2, len(included)))
    active, start, stop = np.arange(len(included)), 0, _FIRST_POINTS
    while len(active) > 1:
        normals = shared_normals(len(model.keys), start, stop, seed)
        for part in blocks(stop - start, min(256, max(8, _CELLS_A_BLOCK // REPLICATES // len(model.owner) ** 2))):
            for row, logs in _log_weights(model, included[active], normals[:, part].reshape(-1, len(model.keys))):
                if math.isnan(tops[row := active[row]]):
                    tops[row] = logs.max()
                sums[row] += np.exp(np.minimum(logs - tops[row], 100)).reshape(REPLICATES, -1).sum(axis=1)
        means = sums[active].mean(axis=1)
        values[active] = tops[active] + np.log(means / stop)
        spread = sums[active].std(axis=1, ddof=1) / means
        errors[active] = np.nan_to_num(STANDARD_ERRORS * spread / math.sqrt(REPLICATES), nan=np.inf)
        within_reach = errors[active] <= tolerance * (_MOST_POINTS / stop) ** 0.7
        active, start, stop = active[(errors[active] > tolerance) & within_reach], stop, 2 * stop
    return values, errors
