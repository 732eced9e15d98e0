"""Parts of vectors and tables, chosen by position, name or condition, and the same parts replaced."""

from dataclasses import replace

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference.domains import require
from bayesdsl.interpreter.scope import Value
from bayesdsl.interpreter.values import as_array, as_vector, common_length
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Ints
from bayesdsl.tables.groups import joint_labels
from bayesdsl.tables.joins import joined
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector


def _places(position: Vector, count: int) -> Ints:
    """From 0, with -1 where a condition or a position is missing."""
    where = position.values
    if position.kind == "logical":
        common_length({tr("the vector"): count, tr("the condition"): len(where)})
        where = np.broadcast_to(where, max(count, len(where)))[:count]
        rows = np.flatnonzero(where != 0)
        return np.where(np.isnan(where[rows]), -1, rows) if np.isnan(where).any() else rows
    where = as_array(tr("The position"), position)
    inside = np.isnan(where) | ((where == np.floor(where)) & (np.abs(where) >= 1) & (np.abs(where) <= count))
    require(
        inside, N_("There is no element {position}: positions run from 1 to {count:,}."), position=where, count=count
    )
    if not (where < 0).any():
        return np.nan_to_num(where).astype(np.int64) - 1
    require(where < 0, N_("Positions to keep and to leave out cannot be mixed."))
    return np.delete(np.arange(count), -where.astype(np.int64) - 1)


def _element_places(owner: Vector, position: Vector) -> Ints:
    if position.kind == "text":
        factor = position.as_factor()
        return np.array([*map(owner.position, factor.levels), -1])[factor.codes()]
    places = _places(position, len(owner))
    return places[places >= 0] if position.kind == "logical" else places


def elements(owner: Vector, position: Vector) -> Vector:
    """`owner[position]`. Looking up many labels in a few named values recodes them, so the names are dropped."""
    places = _element_places(owner, position)
    return (replace(owner, names=None) if len(places) > len(owner) else owner).take_or_missing(places)


def column_names(table: Table, position: Vector) -> list[str]:
    """Those that the position chooses."""
    if np.isnan(position.values).any():
        raise BayesError(tr("A column cannot be chosen by a missing value."))
    if position.kind == "text":
        return joint_labels([position])
    if position.kind == "logical" and len(position) not in (1, len(table.names)):
        raise BayesError(
            tr("This chooses columns, and the table has {count:,}.", count=len(table.names)),
            tr("To choose rows, end with a comma: d[d$age > 30, ]"),
        )
    return [table.names[place] for place in _places(position, len(table.names)).tolist()]


def section(table: Table, rows: Vector | None, columns: Vector | None) -> Table | Vector:
    """`table[rows, columns]`. As in R, a missing condition gives an empty row, and one column is a vector."""
    table = table if columns is None else table.select(column_names(table, columns))
    table = table if rows is None else table.take(_places(rows, table.size))
    return table.column(table.names[0]) if columns is not None and len(table.names) == 1 else table


def with_elements(owner: Vector, position: Vector, value: Vector) -> Vector:
    """`owner[position] <- value`."""
    places = _element_places(owner, position)
    if len(value) not in (1, len(places)) or (places < 0).any():
        raise BayesError(
            tr("This replaces {count:,} elements, but there are {given:,} values.", count=len(places), given=len(value))
        )
    rows = np.arange(len(owner))
    rows[places] = len(owner) + np.arange(len(value))
    return replace(joined([owner, value]).take(rows), names=owner.names, missing_as=owner.missing_as)


def with_section(table: Table, rows: Vector | None, columns: Vector | None, value: Value) -> Table:
    """`table[rows, columns] <- value`, where a table gives each column its own values."""
    names = table.names if columns is None else column_names(table, columns)
    parts = (
        [value.column(name) for name in value.names]
        if isinstance(value, Table)
        else [as_vector(tr("The new value"), value)] * len(names)
    )
    if len(parts) != len(names):
        raise BayesError(
            tr("This replaces {count:,} columns, but there are {given:,}.", count=len(names), given=len(parts))
        )
    for name, part in zip(names, parts, strict=True):
        table = table.with_column(name, part if rows is None else with_elements(table.column(name).sound(), rows, part))
    return table


def with_names(owner: Value, names: Vector) -> Value:
    """`names(owner) <- names`."""
    labels, count = joint_labels([names]), len(owner.names) if isinstance(owner, Table) else len(as_vector("x", owner))
    if len(labels) != count or (isinstance(owner, Table) and len(set(labels)) < count):
        raise BayesError(tr("This needs {count:,} different names.", count=count))
    if isinstance(owner, Table):
        return replace(owner, loaders=dict(zip(labels, owner.loaders.values(), strict=True)))
    return replace(as_vector("x", owner), names=labels)
