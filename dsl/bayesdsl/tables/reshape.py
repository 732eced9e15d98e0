"""Wide repeated measures, one column a condition, to one row a measurement, and back."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import check_length
from bayesdsl.tables.groups import Groups, joint_labels
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector

_EXAMPLE = 'longer(d, columns=c("pre", "post"), value="score", time=c("before", "after"))'


def _conditions(columns: Sequence[str], factors: Mapping[str, Vector]) -> dict[str, Sequence[str | None]]:
    """Each factor's level for each column. Factors are given a level a column, or are crossed, the last fastest."""
    levels = {name: vector.labels() for name, vector in factors.items()}
    if not levels:
        return {"condition": columns}
    if all(len(labels) == len(columns) for labels in levels.values()):
        return dict(levels)
    cells = math.prod(map(len, levels.values()))
    if cells != len(columns):
        raise BayesError(
            tr(
                "The factors make {cells:,} conditions, but there are {count:,} columns: {names}.",
                cells=cells,
                count=len(columns),
                names=listing(columns),
            ),
            tr("Name the columns to stack, as in {example}", example=_EXAMPLE),
        )
    return dict(zip(levels, zip(*itertools.product(*levels.values()), strict=True), strict=True))


def longer(table: Table, columns: Sequence[str] | None, value: str, factors: Mapping[str, Vector]) -> Table:
    """With no columns named, every numeric column is stacked. A `row` column tells the wide rows apart."""
    if columns is None:
        if not factors:
            raise BayesError(
                tr("Say which columns hold the measurements."), tr("For example: {example}", example=_EXAMPLE)
            )
        columns = [name for name in table.names if table.column(name).sound().kind == "number"]
    stacked = [table.column(name).sound() for name in columns]
    if not stacked or len(set(columns)) < len(columns) or any(column.kind == "text" for column in stacked):
        raise BayesError(tr("The columns to stack must be numeric, and each named once."), argument="columns")
    conditions = _conditions(columns, factors)
    kept = [name for name in table.names if name not in columns]
    if clash := next((name for name in (value, *conditions) if [*kept, value, *conditions].count(name) > 1), None):
        raise BayesError(tr("The table would have two columns named {name}.", name=clash))
    check_length(table.size * len(columns))
    rows, places = np.divmod(np.arange(table.size * len(columns)), len(columns))
    result = {"row": Vector(rows + 1.0)} | {name: table.column(name).take(rows) for name in kept}
    result |= {name: Vector.of_text(labels).take(places) for name, labels in conditions.items()}
    result[value] = Vector(np.stack([column.values for column in stacked], axis=1).ravel())
    plan = [f"{name} is {' '.join(str(labels[i]) for labels in conditions.values())}" for i, name in enumerate(columns)]
    return Table(Table.of(result).loaders, len(rows), (f"Stacked: {listing(plan)}.",) if factors else ())


def wider(table: Table, names: Sequence[str], value: str, identifiers: Sequence[str] | None) -> Table:
    """A column for each condition, and a row for each combination of the other columns, as those first occur."""
    if identifiers is None:
        identifiers = [name for name in table.names if name not in (*names, value)]
    factors, values = [table.column(name).sound() for name in names], table.column(value).sound()
    if gaps := [name for name, factor in zip(names, factors, strict=True) if np.isnan(factor.values).any()]:
        raise BayesError(tr("{name} has missing values, which cannot name a column.", name=gaps[0]))
    units, conditions = Groups([table.column(name) for name in identifiers], table.size), Groups(factors, table.size)
    labels = joint_labels([factor.take(conditions.first_rows) for factor in factors], "_")
    if units.count == table.size > conditions.count > 1:
        message = tr(
            "No two rows agree in {names}, so there is nothing to put side by side.", names=listing(identifiers)
        )
        raise BayesError(message, tr('Name the columns that say whose each row is, as in id="subject".'))
    check_length(float(units.count) * conditions.count)
    rows = np.full((conditions.count, units.count), -1)
    rows[conditions.codes, units.codes] = np.arange(table.size)
    if np.count_nonzero(rows >= 0) < table.size:
        hint = tr("Average them first, as in: aggregate(rt ~ id + cond, data=d, FUN=mean)")
        raise BayesError(tr("Several rows have the same {names}.", names=listing([*identifiers, *names])), hint)
    if clash := next((label for label in labels if label in identifiers), None):
        raise BayesError(tr("The table would have two columns named {name}.", name=clash))
    order = np.argsort(units.first_rows)
    kept = table.select(identifiers).take(units.first_rows[order])
    added = {label: values.take_or_missing(own[order]).itself for label, own in zip(labels, rows, strict=True)}
    return replace(kept, loaders={**kept.loaders, **added})
