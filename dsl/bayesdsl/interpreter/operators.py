"""Arithmetic, comparison and logic, as in R. A missing value stays missing; no new one is ever made."""

from collections.abc import Callable

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference.domains import NUMBER, require
from bayesdsl.interpreter.scope import Value
from bayesdsl.interpreter.values import as_array, as_number, as_vector, common_length, mismatch
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, Mask, check_length
from bayesdsl.tables.vector import Vector

ARITHMETIC: dict[str, Callable[[Floats, Floats], Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
}
COMPARISONS: dict[str, Callable[[Floats, Floats], Mask]] = {
    "<": np.less,
    ">": np.greater,
    "<=": np.less_equal,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}


def defined(function: Callable[..., Floats], pattern: str, *inputs: Floats) -> Floats:
    """The function's values, unless one is infinite or undefined where its inputs, which `pattern` shows, were not."""
    with np.errstate(all="ignore"):
        result = function(*inputs)
    if not np.isfinite(result).all():
        excused = np.isinf(result) & np.any(np.broadcast_arrays(*map(np.isinf, inputs)), axis=0)
        missing = np.any(np.broadcast_arrays(*map(np.isnan, inputs)), axis=0)
        first = np.argmin(fine := np.isfinite(result) | excused | missing)
        shown = pattern.format(*(f"{np.broadcast_to(x, result.shape).flat[first]:.15g}" for x in inputs))
        require(fine, N_("{calculation} is not a finite number."), calculation=shown)
    return result


def _logical(truth: Mask, missing: Mask) -> Vector:
    return Vector(np.where(missing, np.nan, truth), "logical")


def _aligned(operator: str, left: Floats, right: Floats) -> None:
    if left.size != 1 and right.size != 1 and left.shape != right.shape:
        common_length({tr("the left of {operator}", operator=operator): left.size, tr("the right"): right.size})
        raise BayesError(tr("The two sides of {operator} differ in shape.", operator=operator))


def _in_shared_levels(left: Vector, right: Vector) -> tuple[Floats, Floats]:
    """Two vectors, one or both of them text, as codes that can be compared."""
    left, right = (side if side.kind == "text" else side.as_factor() for side in (left, right))
    codes = {level: code for code, level in enumerate(left.levels)}
    moved = [codes.get(level, -1 - code) for code, level in enumerate(right.levels)]
    return left.values, np.array([*moved, np.nan])[right.codes()]


def _comparable(left: Value, right: Value, operator: str) -> tuple[Floats, Floats]:
    if not isinstance(left, Vector) or not isinstance(right, Vector):
        raise mismatch(
            tr("Each side of {operator}", operator=operator),
            tr("a vector"),
            right if isinstance(left, Vector) else left,
        )
    if "text" not in (left.kind, right.kind):
        return left.values, right.values
    if operator not in ("==", "!=", "%in%"):
        raise BayesError(
            tr("Text has no order, so it cannot be compared with {operator}.", operator=operator),
            tr('Use ==, != or %in%. Dates can be compared after as.Date("2024-03-01").'),
        )
    return _in_shared_levels(as_vector(tr("The left side"), left), as_vector(tr("The right side"), right))


def sequence(start: float, step: float, count: float) -> Vector:
    check_length(count)
    return Vector(start + step * np.arange(count, dtype=float))


def binary(operator: str, left: Value, right: Value) -> Vector:
    if operator == ":":
        start, stop = (
            as_number(tr("The start of a range"), left, NUMBER),
            as_number(tr("The end of a range"), right, NUMBER),
        )
        return sequence(start, 1 if stop >= start else -1, np.floor(abs(stop - start) + 1e-10) + 1)
    if operator == "%in%":
        return Vector(np.isin(*_comparable(left, right, operator)).astype(float), "logical")
    if operator in COMPARISONS:
        a, b = _comparable(left, right, operator)
        _aligned(operator, a, b)
        return _logical(COMPARISONS[operator](a, b), np.isnan(a) | np.isnan(b))
    a, b = (
        as_array(tr("The left side of {operator}", operator=operator), left),
        as_array(tr("The right side of {operator}", operator=operator), right),
    )
    _aligned(operator, a, b)
    if operator in "&|":
        decided = (a == 0) | (b == 0) if operator == "&" else (np.abs(a) > 0) | (np.abs(b) > 0)
        return _logical(decided == (operator == "|"), ~decided & (np.isnan(a) | np.isnan(b)))
    result = defined(ARITHMETIC[operator], f"{{}} {operator} {{}}", a, b)
    named = (side.names for side in (left, right) if isinstance(side, Vector) and len(side) == len(result))
    dates = [getattr(side, "is_date", False) for side in (left, right)]
    is_date = (operator == "+" and sum(dates) == 1) or (operator == "-" and dates == [True, False])
    return Vector(result, names=next(filter(None, named), None), is_date=is_date)


def unary(operator: str, operand: Value) -> Vector:
    values = as_array(tr("The value after {operator}", operator=operator), operand)
    if operator == "!":
        return _logical(values == 0, np.isnan(values))
    assert isinstance(operand, Vector)
    return Vector(-values if operator == "-" else values, names=operand.names)
