"""Compiles the expressions of a model. Parts that involve no parameter are computed once, by the usual evaluator."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bayesdsl.errors import BayesError, listing, nearest
from bayesdsl.inference.domains import require
from bayesdsl.inference.sampling.network import Formula
from bayesdsl.interpreter.expressions import CONSTANTS, Evaluator, bind
from bayesdsl.interpreter.functions.basic import ELEMENTWISE
from bayesdsl.interpreter.indexing import elements
from bayesdsl.interpreter.operators import ARITHMETIC, COMPARISONS
from bayesdsl.interpreter.values import as_numbers, as_vector, common_length
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats
from bayesdsl.syntax import nodes
from bayesdsl.syntax.unparse import unparse
from bayesdsl.tables.vector import Vector

_REDUCTIONS: dict[str, Callable[..., Floats]] = {"sum": np.sum, "mean": np.mean, "min": np.min, "max": np.max}


class Compiled(NamedTuple):
    formula: Formula
    length: int
    constant: Floats | None = None


def constant(values: Floats) -> Compiled:
    row = values[None, :]
    return Compiled(lambda _: row, len(values), values)


def _applied(function: Callable[..., Floats], *parts: Compiled, length: int | None = None) -> Compiled:
    length = length or common_length({f"part {i + 1}": part.length for i, part in enumerate(parts)})
    if len(parts) == 1:
        only = parts[0].formula
        return Compiled(lambda values: function(only(values)), length)
    left, right = (part.formula for part in parts)
    return Compiled(lambda values: function(left(values), right(values)), length)


class Compiler:
    def __init__(self, evaluate: Evaluator, declared: Sequence[str]) -> None:
        self.evaluate, self.declared = evaluate, declared  # every name that the model gives, in any line
        self.lengths: dict[str, int] = {}  # of those given so far that depend on a parameter
        self.levels: dict[str, Sequence[str]] = {}  # of the parameters that have one value a level

    def data(self, node: nodes.Expression) -> Vector:
        self._check_names(node)
        vector = as_vector(unparse(node), self.evaluate(node))
        hint = tr("Keep the complete rows, as in: subset(d, !is.na(y))")
        require(~np.isnan(vector.values), N_("{name} has a missing value."), hint=hint, name=unparse(node))
        return vector

    def _check_names(self, node: nodes.Expression) -> None:
        table, names = self.evaluate.table, self.evaluate.scope.names
        for name in nodes.names_in(node):
            known = [*self.declared, *(table.names if table else ()), *names, *CONSTANTS]
            if name.text in self.lengths:
                raise BayesError(
                    tr("Data are needed here, but {name} depends on a parameter.", name=name.text), span=name.span
                )
            if name.text in self.declared and name.text not in names:
                raise BayesError(tr("{name} is used before the line that declares it.", name=name.text), span=name.span)
            if name.text not in known:
                close = nearest(name.text, known, 0.7)
                hint = (
                    tr("Did you mean {close}?", close=close)
                    if close
                    else tr("For a parameter, add a line such as: {name} ~ normal(0, 1)", name=name.text)
                )
                raise BayesError(
                    tr("{name} is neither declared in the model nor found in the data.", name=name.text),
                    hint,
                    span=name.span,
                )

    def __call__(self, node: nodes.Expression) -> Compiled:
        try:
            if not any(name.text in self.lengths for name in nodes.names_in(node)):
                return constant(as_numbers(unparse(node), self.data(node)))
            return self._varying(node)
        except BayesError as error:
            raise error.at(node.span) from None

    def _whole(self, name: str) -> Compiled:
        return Compiled(lambda values: values[name], self.lengths[name])

    def _varying(self, node: nodes.Expression) -> Compiled:
        match node:
            case nodes.Name(text=name) if name not in self.levels:
                return self._whole(name)
            case nodes.Name(text=name):
                raise BayesError(
                    tr("{name} has one value a level, so it needs an index.", name=name),
                    tr("Write {name}[GROUP].", name=name),
                )
            case nodes.Group(inner=inner) | nodes.Unary(operator="+", operand=inner):
                return self(inner)
            case nodes.Unary(operator="-"):
                return _applied(np.negative, self(node.operand))
            case nodes.Binary(operator=operator) if operator in ARITHMETIC:
                return _applied(ARITHMETIC[operator], self(node.left), self(node.right))
            case nodes.Binary(operator=operator) if operator in COMPARISONS:
                return _applied(lambda a, b: COMPARISONS[operator](a, b) * 1.0, self(node.left), self(node.right))
            case nodes.Index(owner=nodes.Name(text=name)) if name in self.lengths:
                return self._indexed(name, self.data(node.position))
            case nodes.Call(function=nodes.Name(text=name)) if name in ELEMENTWISE:
                return _applied(ELEMENTWISE[name], self(bind(node, ("x",))[0]["x"]))
            case nodes.Call(function=nodes.Name(text=name)) if name in _REDUCTIONS:
                inner = bind(node, ("x",))[0]["x"]
                whole = self._whole(inner.text) if isinstance(inner, nodes.Name) else self(inner)
                return _applied(lambda x: _REDUCTIONS[name](x, axis=1, keepdims=True), whole, length=1)
        allowed = listing([*ARITHMETIC, tr("comparisons"), *ELEMENTWISE, *_REDUCTIONS], most=30)
        raise BayesError(tr("This cannot be done with a parameter."), tr("A model can use {allowed}.", allowed=allowed))

    def _indexed(self, name: str, position: Vector) -> Compiled:
        """A parameter with levels is looked up by level, and anything else by position."""
        places = Vector.of(np.arange(self.lengths[name]), self.levels.get(name))
        if name in self.levels:
            factor = position.as_factor()
            chosen = elements(places, Vector.of_text(factor.levels)).values[factor.codes()]
        else:
            chosen = elements(places, position).values
        columns = chosen.astype(np.int64)
        return _applied(lambda x: x[:, columns], self._whole(name), length=len(columns))
