"""Python values, arrays and data frames as vectors and tables. Frames are recognised by shape, so none is imported."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import check_length
from bayesdsl.tables.cells import ListCells, text_of
from bayesdsl.tables.columns import Context, typed_column
from bayesdsl.tables.layout import column_names, unique_names
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector

_ABSENT = ("", "<NA>", "NaT")  # as None, NaN and pandas' own missing values print
_PLAIN = re.compile(r"-?\d+(\.\d+)?")


def _categories(value: Any) -> Vector:
    """A column that its owner has declared categorical is a factor, even if its labels are numbers."""
    factor = Vector.of_text([None if (text := text_of(cell)) in _ABSENT else text for cell in value.to_list()])
    is_ordered = getattr(value.dtype, "ordered", type(value.dtype).__name__ == "Enum")
    return factor.in_order([text_of(level) for level in value.dtype.categories]) if is_ordered else factor


def _vector(name: str, value: Any) -> Vector:
    if type(getattr(value, "dtype", None)).__name__ in ("CategoricalDtype", "Categorical", "Enum"):
        return _categories(value)
    try:
        array = np.atleast_1d(value.to_numpy() if hasattr(value, "to_numpy") else np.asarray(value))
    except ValueError:
        raise BayesError(tr("The rows of {name} differ in length.", name=name)) from None
    check_length(array.size)
    if array.dtype.kind in "fiub" and array.ndim <= 2:
        if array.dtype.kind in "iu" and array.ndim == 1 and array.size and array.max() > 2**53:
            return Vector.of_text(list(map(str, array.tolist())))  # identifiers, which would collide as floats
        values = array.astype(float)  # a copy: results compute lazily, and the caller may go on to change theirs
        if np.ma.isMaskedArray(value):
            values[np.ma.getmaskarray(value)] = np.nan
        return Vector(values, "logical" if array.dtype.kind == "b" else "number")
    if array.ndim > 1 or array.dtype.kind == "c" or (array.dtype.kind == "O" and not hasattr(value, "__len__")):
        raise BayesError(
            tr(
                "{name} is a {name2}, but a variable must be numbers, text or a data frame.",
                name=name,
                name2=type(value).__name__,
            )
        )
    cells = array.tolist()
    column = typed_column(name, ListCells(cells), Context(lambda row: tr("element {number}", number=row + 1)))
    present = (cell for cell in cells if text_of(cell) not in _ABSENT)
    # Any reader would have made plain numerals into numbers, so they are text on purpose.
    is_deliberate = column.kind == "number" and all(isinstance(c, str) and _PLAIN.fullmatch(c) for c in present)
    return column.as_factor() if is_deliberate else column


def from_python(name: str, value: Any) -> Vector | Table:
    if isinstance(value, Vector | Table):
        return value
    if isinstance(value, str) or hasattr(value, "__fspath__"):
        return Vector.of_text([str(value)])
    if isinstance(value, Mapping):
        columns = {str(key): _vector(str(key), column) for key, column in value.items()}
        if len({len(column) for column in columns.values()}) > 1:
            raise BayesError(tr("The columns of {name} differ in length.", name=name))
        return Table.of(columns)
    if hasattr(value, "columns") and hasattr(value, "shape"):
        frame = value.copy() if hasattr(value, "copy") else value
        names = unique_names(column_names(map(text_of, frame.columns)))
        each = (
            (column for _, column in frame.items())
            if hasattr(frame, "items")
            else (frame[key] for key in frame.columns)
        )
        series = dict(zip(names, each, strict=True))
        return Table({key: cache(partial(_vector, key, column)) for key, column in series.items()}, len(frame))
    vector, labels = _vector(name, value), getattr(value, "index", None)
    # A pandas Series of counts, from value_counts(), says by its labels which count is which.
    labels = labels.tolist() if labels is not None and hasattr(labels, "tolist") else []
    return replace(vector, names=labels) if labels and all(isinstance(label, str) for label in labels) else vector
