"""The language's values as Python sees them."""

from typing import Any

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.interpreter.scope import Value
from bayesdsl.render.cells import data
from bayesdsl.render.text import as_text
from bayesdsl.results.description import Description, Outcome
from bayesdsl.results.plain import describe
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector


class NamedArray(np.ndarray[Any, Any]):
    """An array whose elements can also be looked up by name: `result.posterior["covid"]`."""

    vector: Vector | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.vector.names or ()) if self.vector else ()

    def __getitem__(self, key: Any) -> Any:
        plain = self.view(np.ndarray)
        return float(plain[self.vector.position(key)]) if isinstance(key, str) and self.vector else plain[key]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(np.ndarray)


def to_python(value: Value | None) -> Any:
    if value is None:
        return None
    if not isinstance(value, Vector):
        return Result(value)
    if value.kind == "text":
        return value.labels()[0] if len(value) == 1 else np.array(value.labels(), dtype=object)
    values = value.in_range()
    array = values.astype(bool) if value.kind == "logical" and not np.isnan(values).any() else values.copy()
    if array.shape == (1,):
        return array.item()
    if value.names is None:
        return array
    named = array.view(NamedArray)
    named.vector = value
    return named


class Result:
    """A test, comparison, table or prior. Its fields are attributes, and printing it gives the usual text."""

    def __init__(self, value: Value) -> None:
        self._value = value

    def _names(self) -> list[str]:
        value = self._value
        with np.errstate(all="ignore"):
            return (
                list(value.known_fields)
                if isinstance(value, Outcome)
                else value.names
                if isinstance(value, Table)
                else []
            )

    def __getitem__(self, name: str) -> Any:
        with np.errstate(all="ignore"):
            if isinstance(self._value, Outcome):
                return to_python(self._value.field(name))
            if isinstance(self._value, Table):
                return to_python(self._value.column(name).sound())
        raise BayesError("A prior has no fields.")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._names():
            known = "" if name.startswith("_") else f" Its fields are: {', '.join(self._names())}."
            raise AttributeError(f"This result has no field {name}.{known}")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*self._names(), "describe", "to_dict", "to_pandas"]

    def describe(self) -> Description:
        with np.errstate(all="ignore"):
            return describe(self._value)

    def to_dict(self) -> dict[str, list[Any]]:
        """The main table, or the values as one row, by column. Any data frame can be made from it."""
        return {column.name: data(column) for column in self.describe().blocks()[0]}

    def to_pandas(self) -> Any:
        import pandas

        return pandas.DataFrame(self.to_dict())

    def __repr__(self) -> str:
        return as_text(self.describe())

    def _repr_html_(self) -> str:
        from bayesdsl.render.html import as_html

        with np.errstate(all="ignore"):
            return as_html(self.describe())
