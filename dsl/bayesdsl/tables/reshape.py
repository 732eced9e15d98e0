"""Wide repeated measures, one column a condition, to one row a measurement."""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import check_length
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
        raise BayesError(tr("The long table would have two columns named {clash}.", clash=clash))
    check_length(table.size * len(columns))
    rows, places = np.divmod(np.arange(table.size * len(columns)), len(columns))
    result = {"row": Vector(rows + 1.0)} | {name: table.column(name).take(rows) for name in kept}
    result |= {name: Vector.of_text(labels).take(places) for name, labels in conditions.items()}
    result[value] = Vector(np.stack([column.values for column in stacked], axis=1).ravel())
    plan = [f"{name} is {' '.join(str(labels[i]) for labels in conditions.values())}" for i, name in enumerate(columns)]
    return Table(Table.of(result).loaders, len(rows), (f"Stacked: {listing(plan)}.",) if factors else ())
