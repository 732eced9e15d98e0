"""A description as a rectangle of spreadsheet cells."""

from typing import TypeAlias, cast

from bayesdsl.render.cells import data
from bayesdsl.render.description import Column, Description

Cell: TypeAlias = float | int | bool | str
Grid: TypeAlias = list[list[Cell]]

_LONGEST_TEXT = 255  # Excel fails a whole array for one longer string
BEYOND_RANGE = "beyond Excel's range: use log_bf10"


def clipped(text: str) -> str:
    return str(text) if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 3] + "..."


def column_cells(column: Column) -> list[Cell]:
    values = data(column, BEYOND_RANGE)
    if column.vector.kind == "text":
        return [clipped(str(value or "")) for value in values]
    return (
        ["" if value is None else value for value in values] if column.vector.has_gaps() else cast(list[Cell], values)
    )


def as_grid(description: Description) -> Grid:
    """Labels in the first column, so that a lookup finds a value wherever it lands."""
    rows: Grid = [[clipped(description.title)]] if description.title else []
    rows += [[clipped(column.name), *column_cells(column)] for column in description.values]
    if not description.values:
        rows += [[clipped(line)] for line in description.lines]
    for table in description.tables:
        rows += [[clipped(table.caption)]] if table.caption else []
        rows.append([clipped(column.name) for column in table.columns])
        rows += map(list, zip(*map(column_cells, table.columns), strict=True))
    rows += [[clipped(note)] for note in description.notes]
    width = max(map(len, rows))
    return [row + [""] * (width - len(row)) for row in rows]
