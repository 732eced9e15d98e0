"""`ave` and `aggregate`, with the results of base R."""

from functools import reduce

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.inference.domains import NUMBER_OR_MISSING
from bayesdsl.interpreter.functions.calls import Function, Given
from bayesdsl.interpreter.scope import Value
from bayesdsl.interpreter.values import as_numbers, as_vector, one_of
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats
from bayesdsl.syntax import nodes
from bayesdsl.syntax.unparse import unparse
from bayesdsl.tables.groups import STATISTICS, Groups
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector


def _function(given: Given, *others: str) -> str:
    node = given.written.get("FUN")
    return (
        "mean"
        if node is None
        else one_of("FUN", node.text if isinstance(node, nodes.String) else unparse(node), (*STATISTICS, *others))
    )


def _measured(name: str, column: Value, statistic: str) -> Floats:
    return (
        as_vector(name, column).values
        if statistic == "length"
        else NUMBER_OR_MISSING.check(name, as_numbers(name, column))
    )


def _ave(given: Given) -> Value:
    name, columns = _function(given, "scale"), [as_vector(tr("Each argument"), value) for value in given.unnamed()]
    x = _measured("x", given.named["x"], name)
    if any(len(column) != len(x) for column in columns):
        raise BayesError(tr("Each grouping needs one value for each of the {count:,} in x.", count=len(x)))
    groups = Groups(columns, len(x))
    if name == "scale":
        mean, sd = (groups.statistic(each, x, skip_missing=True) for each in ("mean", "sd"))
        result: Floats = (x - mean[groups.codes]) / np.where(sd > 0, sd, np.nan)[groups.codes]
    else:
        result = groups.statistic(name, x, skip_missing=given.flag("na.rm"))[groups.codes]
    for column in columns:  # a row with no group keeps its own value
        np.copyto(result, x, where=np.isnan(column.values))
    return Vector(result)


def _aggregate(given: Given) -> Value:
    formula, statistic, table = (
        given.written["formula"],
        _function(given),
        given.table() if "data" in given.named else None,
    )
    if not isinstance(formula, nodes.Formula) or formula.response is None:
        hint = tr("For example: {example}", example="aggregate(rt ~ id + cond, data=d, FUN=mean)")
        raise BayesError(tr("aggregate() starts with a formula."), hint, span=formula.span)
    left = formula.response
    responses = nodes.children(left) if isinstance(left, nodes.Call) and left.function.text == "cbind" else [left]
    measures, factors = (
        {
            node.text if isinstance(node, nodes.Name) else unparse(node): as_vector(
                unparse(node), given.within(table, node)
            )
            for node in side
            if not isinstance(node, nodes.Number)
        }
        for side in (responses, nodes.summands(formula.terms))
    )
    columns = factors | measures
    if len({len(column) for column in columns.values()}) != 1 or len(columns) < len(factors) + len(measures):
        raise BayesError(tr("The variables of this formula must all differ, and have one value a row."))
    given.flag("na.rm")  # incomplete rows are left out whatever it says
    if not (complete := ~reduce(np.logical_or, (np.isnan(column.values) for column in columns.values()))).any():
        raise BayesError(tr("No row has a value for {names}.", names=listing(columns)))
    if not complete.all():
        columns = {name: column.take(complete) for name, column in columns.items()}
    groups = Groups([columns[name] for name in reversed(factors)], int(complete.sum()))
    result = {name: columns[name].take(groups.first_rows) for name in factors}
    result |= {
        name: Vector(groups.statistic(statistic, _measured(name, columns[name], statistic))) for name in measures
    }
    return Table.of(result)


FUNCTIONS = {
    "ave": Function(
        _ave, ("x",), ("FUN", "na.rm"), N_("For each row, the mean or another statistic of its group."), True, ("FUN",)
    ),
    "aggregate": Function(
        _aggregate,
        ("formula",),
        ("data", "FUN", "na.rm"),
        N_("A table with the mean, or another statistic, of each group."),
        unevaluated=("formula", "FUN"),
    ),
}
