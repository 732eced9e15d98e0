"""Reads the weights of a contrast."""

import itertools
from collections.abc import Sequence

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.inference.domains import NUMBER
from bayesdsl.inference.linear.terms import Factor
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.formulas.frame import Frame
from bayesdsl.interpreter.scope import Value
from bayesdsl.interpreter.values import as_array
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, floats, typed
from bayesdsl.render import notation
from bayesdsl.syntax import nodes
from bayesdsl.syntax.unparse import quoted
from bayesdsl.tables.vector import Vector

_TRENDS = {"linear": 1, "quadratic": 2}


def _trend(factor: Factor, column: Vector, word: str) -> Floats:
    """The orthogonal polynomial, on the levels' values if they are numbers."""
    if len(factor.levels) <= _TRENDS[word]:
        raise BayesError(tr("A {trend} trend needs more levels than {name} has.", trend=word, name=factor.name))
    try:
        x = floats([float(level) for level in factor.levels])
    except ValueError:
        x = np.arange(len(factor.levels), dtype=float)
        if not column.declared and (np.diff(np.unique(factor.codes, return_index=True)[1]) < 0).any():
            message = tr(
                "A trend needs the levels in order, and these are only sorted by name: {levels}.",
                levels=listing(factor.levels),
            )
            raise BayesError(message, tr("State their order in the formula, with factor(x, levels=c(...)).")) from None
    basis, triangle = np.linalg.qr(np.vander((x - x.mean()) / np.ptp(x), _TRENDS[word] + 1, increasing=True))
    return np.where(np.abs(basis[:, -1]) < 1e-13, 0, basis[:, -1] * np.sign(triangle[-1, -1]))


def _written(value: Value, factors: Sequence[Factor]) -> Floats:
    weights, shape = (
        NUMBER.check("weights", as_array("weights", value)),
        tuple(len(factor.levels) for factor in factors),
    )
    if isinstance(value, Vector) and value.names and len(factors) == 1:
        levels = Vector(np.zeros(shape), names=factors[0].levels)
        if len(set(places := list(map(levels.position, value.names)))) < len(places):
            raise BayesError(tr("Each level can have only one weight."))
        levels.values[places] = weights
        return levels.values
    if weights.shape != shape:
        if len(factors) > 1:
            raise BayesError(
                tr(
                    "weights must be a matrix, with a row for each level of {first} and a column for each of {second}.",
                    first=factors[0].name,
                    second=factors[1].name,
                )
            )
        raise BayesError(tr("weights needs a number for each of {levels}.", levels=listing(factors[0].levels)))
    return weights


def read_weights(arguments: Arguments, factors: Sequence[Factor], frame: Frame) -> Floats:
    """With an axis for each factor, and scaled so that the positive ones sum to 1."""
    node = arguments.node("weights") if "weights" in arguments else None
    weights: Floats = np.ones(())
    try:
        word = (
            node.text if isinstance(node, nodes.Name | nodes.String) and node.text not in arguments.scope.names else ""
        )
        if node is None or word in _TRENDS:  # factors of two levels give their difference, and any other its trend
            for factor in factors:
                if factor.width > 1 and node is None:
                    hint = tr(
                        "For example: weights=c({first}=1, {second}=-1), or weights=linear",
                        first=quoted(factor.levels[0]),
                        second=quoted(factor.levels[1]),
                    )
                    raise BayesError(
                        tr(
                            "{name} has {count} levels, so a contrast needs weights.",
                            name=factor.name,
                            count=len(factor.levels),
                        ),
                        hint,
                    )
                is_trend = factor.width > 1 or (
                    word and all(other.width == 1 for other in factors) and factor is factors[0]
                )
                weights = np.multiply.outer(
                    weights, _trend(factor, frame.columns[factor.name], word) if is_trend else [1, -1]
                )
        else:
            weights = _written(arguments.evaluate(node), factors)
        if not weights.any():
            raise BayesError(tr("The weights cannot all be 0."))
        if abs(weights.sum()) > 1e-9 * np.abs(weights).sum():
            raise BayesError(tr("The weights must sum to 0, but they sum to {total:.6g}.", total=weights.sum()))
    except BayesError as error:
        raise error.at(node and node.span) from None
    return typed(weights / weights[weights > 0].sum())


def weights_text(factors: Sequence[Factor], weights: Floats) -> str:
    """Each cell that counts, with its weight."""
    cells = map(":".join, itertools.product(*(factor.levels for factor in factors)))
    parts = (
        f"{cell} = {notation.number(weight)}"
        for cell, weight in zip(cells, weights.ravel().tolist(), strict=True)
        if weight
    )
    return tr("The weights are {weights}.", weights=listing(parts, most=40))
