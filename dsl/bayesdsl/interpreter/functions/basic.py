"""Arithmetic by element, and the functions that make vectors and priors."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from bayesdsl.errors import BayesError
from bayesdsl.inference.domains import COUNT, NOT_NEGATIVE, NUMBER, Domain, whole_numbers
from bayesdsl.inference.priors import DISTRIBUTIONS, Dirichlet, Discrete, Distribution
from bayesdsl.interpreter.functions.calls import Function, Given, of_x
from bayesdsl.interpreter.operators import defined, sequence
from bayesdsl.interpreter.scope import Value
from bayesdsl.interpreter.values import (
    as_array,
    as_numbers,
    as_vector,
    common_length,
    mismatch,
)
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, check_length
from bayesdsl.tables.joins import joined
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector

ELEMENTWISE: dict[str, Callable[[Floats], Floats]] = {
    "sqrt": np.sqrt,
    "log": np.log,
    "log10": np.log10,
    "exp": np.exp,
    "abs": np.abs,
    "floor": np.floor,
    "ceiling": np.ceil,
    "inv_logit": lambda x: np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x))),
    "logit": special.logit,
    "log2": np.log2,
    "log1p": np.log1p,
    "expm1": np.expm1,
    "sign": np.sign,
    "lgamma": special.gammaln,
    "factorial": lambda x: special.gamma(x + 1),
    **{
        name: getattr(np, name)
        for name in ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "atanh")
    },
}
DIGITS = Domain(N_("a whole number"), lambda d: np.isin(d, range(-99, 100)))
_MOST_VALUES = 10_000


def _elementwise(name: str, given: Given) -> Value:
    x = given.named["x"]
    if not isinstance(x, Vector):
        raise mismatch(tr("The argument of {name}()", name=name), tr("numeric"), x)
    if name in ("log", "log10") and x.logs is not None:
        result = x.logs if name == "log" else x.logs / np.log(10)
    else:
        values = as_array(tr("The argument of {name}()", name=name), x)
        result = defined(ELEMENTWISE[name], f"{name}({{}})", values)
    if (base := given.number("base", Domain(N_("above 0, and not 1"), lambda b: (b > 0) & (b != 1)))) is not None:
        result = result / np.log(base)
    return Vector(result, names=x.names)


def _round(given: Given) -> Value:
    x, digits = (
        given.named["x"],
        given.number("digits", DIGITS),
    )
    values = as_array("x", x)
    assert isinstance(x, Vector)
    return Vector(np.where(np.abs(values) < 1e100, np.round(values, int(digits or 0)), values), names=x.names)


def concatenate(parts: list[tuple[str | None, Value]]) -> Vector:
    """The values end to end, with their names."""
    vectors = [as_vector(tr("Each element"), value) for _, value in parts]
    whole = joined(vectors)
    if not any(label or vector.names for (label, _), vector in zip(parts, vectors, strict=True)):
        return whole
    names = [
        vector.names if vector.names and not label else [label or ""] * len(vector)
        for (label, _), vector in zip(parts, vectors, strict=True)
    ]
    return replace(whole, names=tuple(name for some in names for name in some))


def _seq(given: Given) -> Value:
    start, stop, step = given.number("from"), given.number("to"), given.number("by")
    length = given.number("length", whole_numbers(1)) or given.number("length.out", whole_numbers(1))
    assert start is not None
    if len(given.named) > 3 or (stop is None and length is None):
        raise BayesError(tr("seq() takes from and to, with by or length."), tr("For example: seq(0, 1, by=0.1)"))
    if length is not None:
        spacing = (1 if step is None else step) if stop is None else (stop - start) / max(length - 1, 1)
        values = sequence(start, spacing, length).values
    else:
        assert stop is not None
        step = (1 if stop >= start else -1) if step is None else step
        if step == 0 or (stop - start) * step < 0:
            raise BayesError(
                tr("Steps of {step:g} never lead from {start:g} to {stop:g}.", step=step, start=start, stop=stop),
                argument="by",
            )
        values = sequence(start, step, np.floor((stop - start) / step + 1e-10) + 1).values
    return Vector(values if stop is None else np.clip(values, min(start, stop), max(start, stop)))


def _rep(given: Given) -> Value:
    x, each = as_vector("x", given.named["x"]), int(given.number("each", whole_numbers(1)) or 1)
    times = COUNT.check("times", as_numbers("times", given.named.get("times", Vector.of(1))))
    if len(times) not in (1, len(x) * each):
        raise BayesError(
            tr("times must be one number, or {number:,}: one for each element.", number=len(x) * each), argument="times"
        )
    check_length(len(x) * each * max(times[0], 1) if len(times) == 1 else times.sum())
    rows, counts = np.repeat(np.arange(len(x)), each), times.astype(np.int64)
    return x.take(np.tile(rows, counts[0]) if len(times) == 1 else np.repeat(rows, counts))


def _shuffle(given: Given) -> Value:
    x, seed = as_vector("x", given.named["x"]), given.number("seed", COUNT)
    return x.take(np.random.default_rng(1 if seed is None else int(seed)).permutation(len(x)))


def _length(given: Given) -> Value:
    x = given.named["x"]
    if isinstance(x, Table):
        return Vector.of(len(x.names))
    if not isinstance(x, Vector):
        raise mismatch("x", tr("a vector or a table"), x)
    return Vector.of(x.values.size)


def _discrete(given: Given) -> Value:
    values = NUMBER.check("values", as_numbers("values", given.named["values"]))
    weights = NOT_NEGATIVE.check(
        "weights", as_numbers("weights", given.named.get("weights", Vector(np.ones(len(values)))))
    )
    if len(weights) != len(values) or not 0 < weights.sum() < np.inf:
        raise BayesError(
            tr("weights must give one number for each value, and not all can be zero."), argument="weights"
        )
    if len(values) > _MOST_VALUES or len(np.unique(values)) < len(values):
        raise BayesError(
            tr("A discrete prior takes {most:,} values at most, all different.", most=_MOST_VALUES), argument="values"
        )
    return Discrete(values[None], weights[None] / weights.sum())


def _distribution(kind: type[Distribution], given: Given) -> Value:
    parameters = {name: as_numbers(name, given.named[name]) for name in kind.parameters}
    if kind is Dirichlet:
        if getattr(given.named["alpha"], "names", None):
            raise BayesError(
                tr("alpha is matched to the categories by position, so give it in their order, with no names.")
            )
        return Dirichlet(parameters["alpha"][None, :]).checked()
    common_length({name: len(values) for name, values in parameters.items()})
    return kind(**parameters).checked()


FUNCTIONS: dict[str, Function] = {
    **{name: of_x(partial(_elementwise, name), N_("Works on each element, as in R.")) for name in ELEMENTWISE},
    "log": Function(partial(_elementwise, "log"), ("x",), ("base",), N_("The natural logarithm of each element.")),
    "round": Function(_round, ("x",), ("digits",), N_("Rounds each element; a half goes to the even side.")),
    "length": of_x(_length, N_("The number of elements.")),
    "c": Function(lambda given: concatenate(given.rest), (), (), N_("Joins values into a vector."), variadic=True),
    "seq": Function(_seq, ("from",), ("to", "by", "length", "length.out"), N_("Evenly spaced numbers.")),
    "rep": Function(_rep, ("x",), ("times", "each"), N_("Repeats a vector, or each of its elements.")),
    "shuffle": Function(_shuffle, ("x",), ("seed",), N_("A vector in a random order, the same on every run.")),
    "is.na": of_x(
        lambda given: Vector(np.isnan(given.vector().values) * 1.0, "logical"), N_("Which values are missing.")
    ),
    "I": of_x(Given.vector, N_("Inside a formula, makes + - * ^ arithmetic again.")),
    **{
        name: Function(partial(_distribution, kind), tuple(kind.parameters), (), kind.__doc__ or "")
        for name, kind in DISTRIBUTIONS.items()
    },
    "discrete": Function(_discrete, ("values",), ("weights",), Discrete.__doc__ or ""),
}
