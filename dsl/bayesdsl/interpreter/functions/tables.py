"""The functions that make, join and reshape tables."""

import numpy as np

from bayesdsl.analysis.outcome import Outcome
from bayesdsl.errors import BayesError
from bayesdsl.inference.domains import whole_numbers
from bayesdsl.interpreter.functions.calls import Function, Given, of_x
from bayesdsl.interpreter.scope import Value
from bayesdsl.interpreter.values import as_table, as_vector, common_length
from bayesdsl.messages import N_, tr
from bayesdsl.tables import reshape
from bayesdsl.tables.joins import merged, stacked_tables
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector


def _subset(given: Given) -> Value:
    table = given.table()
    condition = as_vector("condition", given.within(table, given.written["condition"]))
    if condition.kind != "logical" or len(condition) != table.size:
        raise BayesError(
            tr("The condition must be true or false for each row."), tr("For example: subset(d, age >= 18)")
        )
    if not len(rows := np.flatnonzero(condition.values == 1)):
        raise BayesError(tr("No row meets the condition."), tr("Text is compared exactly, case included."))
    return table.select(given.columns("select", table) or table.names).take(rows)


def _data_frame(given: Given) -> Value:
    columns = {name: as_vector(name, value) for name, value in given.rest if name}
    if not columns or len(columns) < len(given.rest):
        raise BayesError(
            tr("Each column needs a name of its own."), tr("For example: data.frame(x=c(1, 2), y=c(3, 4))")
        )
    size = common_length({name: len(column) for name, column in columns.items()})
    return Table.of({name: c if len(c) == size else c.take(np.zeros(size, np.int64)) for name, c in columns.items()})


def _longer(given: Given) -> Value:
    table, factors = given.table(), {name: as_vector(name, value) for name, value in given.rest if name}
    if len(factors) < len(given.rest):
        raise BayesError(tr("Each factor needs a name of its own."), tr('For example: time=c("before", "after")'))
    return reshape.longer(table, given.columns("columns", table), given.text("value") or "value", factors)


def _wider(given: Given) -> Value:
    names, value, identifiers = (given.columns(name, given.table()) for name in ("names", "value", "id"))
    if not names or not value or len(value) > 1:
        raise BayesError(tr("wider() takes the columns of conditions as names=, and one column as value=."))
    return reshape.wider(given.table(), names, value[0], identifiers)


def _merge(given: Given) -> Value:
    left, right = given.table("x"), given.table("y")
    shared = given.columns("by", left) or [name for name in left.names if name in right.loaders]
    firsts, seconds = given.columns("by.x", left) or shared, given.columns("by.y", right) or shared
    if not firsts or len(firsts) != len(seconds):
        raise BayesError(
            tr("merge() needs the same number of key columns in each table."),
            tr("For example: {example}", example='merge(a, b, by="id")'),
        )
    sides = (given.flag(name, given.flag("all")) for name in ("all.x", "all.y"))
    return merged(left, right, list(zip(firsts, seconds, strict=True)), *sides)


def _head(given: Given) -> Value:
    x, count = given.named["x"], given.number("n", whole_numbers(-(10**15)))
    whole = x if isinstance(x, Table) else given.vector()
    return whole.take(
        np.arange(whole.size if isinstance(whole, Table) else len(whole))[: 6 if count is None else int(count)]
    )


def _names(given: Given) -> Value:
    x = given.named["x"]
    return Vector.of_text(
        x.names if isinstance(x, Table) else list(x.fields()) if isinstance(x, Outcome) else given.vector().names or []
    )


def _rbind(given: Given) -> Value:
    return stacked_tables([given.table("x"), *(as_table(tr("Each argument"), value) for value in given.unnamed())])


FUNCTIONS = {
    "nrow": of_x(lambda given: Vector.of(given.table("x").size), N_("The number of rows in a table.")),
    "names": of_x(_names, N_("The names of a table's columns, a vector's elements or a result's fields.")),
    "head": of_x(_head, N_("The first six rows or elements, or the first n."), "n"),
    "data.frame": Function(_data_frame, (), (), N_("Makes a table from named vectors."), variadic=True),
    "subset": Function(
        _subset,
        ("data", "condition"),
        ("select",),
        N_("The rows of a table that meet a condition."),
        unevaluated=("condition", "select"),
    ),
    "rbind": Function(_rbind, ("x",), (), N_("Stacks tables that have the same columns."), variadic=True),
    "merge": Function(
        _merge,
        ("x", "y"),
        ("by", "by.x", "by.y", "all", "all.x", "all.y"),
        N_("Joins the rows of two tables whose keys agree."),
        unevaluated=("by", "by.x", "by.y"),
    ),
    "longer": Function(
        _longer,
        ("data",),
        ("columns", "value"),
        N_("Reshapes one column a condition to one row a measurement."),
        True,
        ("columns",),
    ),
    "wider": Function(
        _wider,
        ("data", "names", "value"),
        ("id",),
        N_("Reshapes one row a measurement to one column a condition."),
        unevaluated=("names", "value", "id"),
    ),
}
