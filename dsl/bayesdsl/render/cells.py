"""A column's values, one by one: as words for a reader, or as data for a program."""

import math
import re
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bayesdsl.messages import english, tr
from bayesdsl.render import notation
from bayesdsl.render.description import Column, Listing
from bayesdsl.tables.vector import LARGEST_LOG

Datum: TypeAlias = float | int | bool | str | None

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SPELLINGS = {"probability": notation.probability, "chance": notation.chance, "p_value": notation.p_value}


def printable(text: str) -> str:
    """User text with its control characters spelled out, so that it cannot drive a terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def shown(column: Column) -> list[str]:
    vector = column.vector
    if vector.kind != "number" or vector.is_date:
        return [
            "NA" if label is None else printable(tr(label) if column.style == "words" else label)
            for label in vector.labels()
        ]
    if vector.logs is not None:
        return [notation.from_log(log, 7 if column.style == "plain" else None) for log in vector.logs.tolist()]
    values = vector.values.tolist()
    if spell := _SPELLINGS.get(column.style):
        return ["NA" if value != value else spell(value) for value in values]
    return [notation.number(value, {"plain": 7, "error": 1}.get(column.style, 4)) for value in values]


def data(column: Column, beyond_range: str | None = None) -> list[Datum]:
    """Missing values are None. So is a Bayes factor that no float can hold, unless `beyond_range` formats it."""
    vector = column.vector
    if vector.kind == "text" or vector.is_date:
        return [label and english(label) for label in vector.labels()]
    finite = np.isfinite(vector.values)
    plain: NDArray[Any] = vector.values
    if vector.kind == "logical":
        plain = vector.values == 1
    elif (
        column.style == "plain"
        and (np.abs(vector.values[finite]) < 1e15).all()
        and not (vector.values[finite] % 1).any()
    ):
        plain = np.where(finite, vector.values, 0).astype(np.int64)
    values: list[Datum] = plain.tolist()
    for row in np.flatnonzero(~finite):
        values[row] = None
    if vector.logs is not None:
        for row in np.flatnonzero(np.abs(vector.logs) > LARGEST_LOG):
            log = float(vector.logs[row])
            values[row] = (
                beyond_range.format(notation.from_log(log, 7)) if beyond_range and math.isfinite(log) else None
            )
    return values


def preview(table: Listing) -> tuple[list[list[str]], str | None]:
    """The cells that a reader sees, by column and under their names, and a line about any rows left out."""
    size = table.size
    if size <= table.preview:
        return [[printable(column.name), *shown(column)] for column in table.columns], None
    rows = np.linspace(0, size - 1, 11).round().astype(int) if table.spaced else np.arange(min(table.preview, 20))
    cells = [[printable(c.name), *shown(c._replace(vector=c.vector.take(rows)))] for c in table.columns]
    return cells, tr(
        "These are {count} of {size:,} rows. The csv and json formats hold them all.", count=len(rows), size=size
    )
