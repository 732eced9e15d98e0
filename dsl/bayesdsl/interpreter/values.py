"""Reading a value as the kind of thing that its place calls for."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from bayesdsl.errors import BayesError, listing, suggestion
from bayesdsl.inference.domains import Domain
from bayesdsl.inference.priors import Distribution
from bayesdsl.interpreter.scope import Value
from bayesdsl.messages import tr, trn
from bayesdsl.numerics.arrays import Floats
from bayesdsl.syntax.unparse import quoted
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector

_CREDENCE_SLACK = 0.02


def noun(value: Value) -> str:
    """What kind of value it is, in words."""
    if isinstance(value, Vector):
        if value.values.ndim == 2:
            return tr("a matrix")
        return tr("text") if value.kind == "text" else trn("a number", "{count} numbers", len(value))
    return (
        tr("a table")
        if isinstance(value, Table)
        else tr("a prior")
        if isinstance(value, Distribution)
        else tr("a result")
    )


def mismatch(what: str, wanted: str, value: Value) -> BayesError:
    """The refusal of a value of the wrong kind."""
    hint = None if isinstance(value, Vector | Distribution) else tr("Take one of its fields or columns with $.")
    return BayesError(
        tr("{what} must be {wanted}, but it is {kind}.", what=what, wanted=wanted, kind=noun(value)),
        hint,
        argument=what,
    )


def as_vector(what: str, value: Value) -> Vector:
    if not isinstance(value, Vector) or value.values.ndim > 1:
        raise mismatch(what, tr("a vector"), value)
    return value


def as_array(what: str, value: Value) -> Floats:
    if not isinstance(value, Vector) or value.kind == "text":
        raise mismatch(what, tr("numeric"), value)
    return value.in_range()


def as_numbers(what: str, value: Value) -> Floats:
    values = as_array(what, value)
    if values.ndim > 1 or not len(values):
        raise mismatch(what, tr("one or more numbers"), value)
    return values


def as_number(what: str, value: Value, domain: Domain) -> float:
    values = as_numbers(what, value)
    if len(values) > 1:
        raise mismatch(what, tr("a single number"), value)
    return float(domain.check(what, values)[0])


def as_flag(what: str, value: Value) -> bool:
    if not isinstance(value, Vector) or value.kind == "text" or value.values.tolist() not in ([0], [1]):
        raise mismatch(what, tr("TRUE or FALSE"), value)
    return bool(value.values[0])


def as_text(what: str, value: Value) -> str:
    if not isinstance(value, Vector) or value.kind != "text" or len(value) != 1 or np.isnan(value.values[0]):
        raise mismatch(what, tr("a single piece of text, in quotes"), value)
    return value.levels[int(value.values[0])]


def as_table(what: str, value: Value) -> Table:
    if isinstance(value, Vector) and value.heading:
        return Table.of({value.heading: value})
    if not isinstance(value, Table):
        raise mismatch(what, tr("a table"), value)
    return value


def one_of(what: str, word: str, choices: Collection[str]) -> str:
    if word not in choices:
        message = tr(
            "{what} must be {names}, but it is {word}.", what=what, names=listing(choices, "or", 20), word=word
        )
        raise BayesError(message, suggestion(word, choices) if len(choices) > 3 else None, argument=what)
    return word


def common_length(lengths: Mapping[str, int]) -> int:
    """Only single values are recycled."""
    longer = {name: length for name, length in lengths.items() if length != 1}
    if len(set(longer.values())) > 1:
        sizes = listing(tr("{name} has {count:,}", name=name, count=length) for name, length in longer.items())
        raise BayesError(
            tr("The lengths differ: {sizes}.", sizes=sizes), tr("Give each the same number of values, or a single one.")
        )
    return next(iter(longer.values()), 1)


def as_shares(weights: Floats) -> Floats:
    """Probabilities that sum to about one, or whole numbers taken as odds."""
    total = float(weights.sum())
    if not (np.isfinite(total) and (weights >= 0).all() and total > 0):
        raise BayesError(tr("These probabilities must be finite, not negative, and not all zero."))
    if (weights != np.floor(weights)).any() and abs(total - 1) > _CREDENCE_SLACK + 1e-12:
        message = tr("These probabilities sum to {total:.6g}, not 1.", total=total)
        raise BayesError(message, tr("Make them sum to 1, or give whole numbers as odds."))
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
