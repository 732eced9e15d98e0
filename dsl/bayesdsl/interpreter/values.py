"""Reading a value as the kind of thing that its place calls for."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from bayesdsl.errors import BayesError, listing, suggestion
from bayesdsl.inference.domains import Domain
from bayesdsl.inference.priors import Distribution
from bayesdsl.interpreter.scope import Value
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats
from bayesdsl.syntax.unparse import quoted
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector

_CREDENCE_SLACK = 0.02


def noun(value: Value) -> str:
    if isinstance(value, Vector):
        if value.values.ndim == 2:
            return "a matrix"
        return "text" if value.kind == "text" else "a number" if len(value) == 1 else f"{len(value):,} numbers"
    return "a table" if isinstance(value, Table) else "a prior" if isinstance(value, Distribution) else value.noun


def mismatch(what: str, wanted: str, value: Value) -> BayesError:
    hint = "Take one of its fields or columns with $." if not isinstance(value, Vector | Distribution) else None
    return BayesError(f"{what} must be {wanted}, but it is {noun(value)}.", hint, argument=what)


def as_vector(what: str, value: Value) -> Vector:
    if not isinstance(value, Vector) or value.values.ndim > 1:
        raise mismatch(what, "a vector", value)
    return value


def as_array(what: str, value: Value) -> Floats:
    if not isinstance(value, Vector) or value.kind == "text":
        raise mismatch(what, "numeric", value)
    return value.in_range()


def as_numbers(what: str, value: Value) -> Floats:
    values = as_array(what, value)
    if values.ndim > 1 or not len(values):
        raise mismatch(what, "one or more numbers", value)
    return values


def as_number(what: str, value: Value, domain: Domain) -> float:
    values = as_numbers(what, value)
    if len(values) > 1:
        raise mismatch(what, "a single number", value)
    return float(domain.check(what, values)[0])


def as_text(what: str, value: Value) -> str:
    if not isinstance(value, Vector) or value.kind != "text" or len(value) != 1 or np.isnan(value.values[0]):
        raise mismatch(what, "a single piece of text, in quotes", value)
    return value.levels[int(value.values[0])]


def as_table(what: str, value: Value) -> Table:
    if isinstance(value, Vector) and value.heading:
        return Table.of({value.heading: value})
    if not isinstance(value, Table):
        raise mismatch(what, "a table", value)
    return value


def one_of(what: str, word: str, choices: Collection[str]) -> str:
    if word not in choices:
        message = f"{what} must be {listing(choices, 'or', 20)}, but it is {word}."
        raise BayesError(message, suggestion(word, choices) if len(choices) > 3 else None, argument=what)
    return word


def common_length(lengths: Mapping[str, int]) -> int:
    """Only single values are recycled."""
    longer = {name: length for name, length in lengths.items() if length != 1}
    if len(set(longer.values())) > 1:
        sizes = listing(f"{name} has {length:,}" for name, length in longer.items())
        raise BayesError(f"The lengths differ: {sizes}.", "Give each the same number of values, or a single one.")
    return next(iter(longer.values()), 1)


def as_shares(what: str, weights: Floats) -> Floats:
    """Probabilities that sum to about one, or whole numbers taken as odds."""
    total = float(weights.sum())
    if not (np.isfinite(total) and (weights >= 0).all() and total > 0):
        raise BayesError(f"The {what} must be finite, not negative, and not all zero.")
    if (weights != np.floor(weights)).any() and abs(total - 1) > _CREDENCE_SLACK + 1e-12:
        raise BayesError(f"The {what} sum to {total:.6g}, not 1.", "Make them sum to 1, or give whole numbers as odds.")
    return weights / total


def by_category(value: Value, numbers: Floats, categories: Sequence[str], *, order_is_plain: bool = True) -> Floats:
    """The numbers in the categories' order. Names match them up; unnamed ones need an order that the user can see."""
    if not (isinstance(value, Vector) and categories and len(value) == len(categories)):
        return numbers
    if value.names:
        return numbers[..., [value.position(category) for category in categories]]
    if not order_is_plain and np.ptp(numbers):
        raise unnamed(categories)
    return numbers


def unnamed(categories: Sequence[str]) -> BayesError:
    """The refusal to guess which number goes with which category."""
    return BayesError(
        tr("These numbers have no names, and the data do not show the categories in their sorted order."),
        tr(
            "Name each, as in c({example}), or state the order with factor(x, levels=c(...)).",
            example=", ".join(f"{quoted(category)}=..." for category in categories[:3]),
        ),
    )
