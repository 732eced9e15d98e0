"""The language's values as Python sees them."""

from typing import Any

import numpy as np

from bayesdsl.analysis.outcome import Outcome
from bayesdsl.errors import BayesError
from bayesdsl.interpreter.scope import Value
from bayesdsl.messages import ENGLISH, Speaking, language, tr
from bayesdsl.render import accounts, notation, plain
from bayesdsl.render.cells import data
from bayesdsl.render.description import Description
from bayesdsl.render.text import as_text
from bayesdsl.results.record import Message, Record
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector


class NoSuchField(BayesError, AttributeError):
    """A field that a result lacks, or cannot give for these data."""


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

    def __reduce__(self) -> Any:
        return (to_python, (self.vector,)) if self.vector else self.view(np.ndarray).__reduce__()


def to_python(value: Value | None) -> Any:
    """A `Result`, or a float, string or array."""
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


def _record(value: Value) -> Record | Vector | Table:
    if isinstance(value, Vector | Table):
        return value
    return value.record() if isinstance(value, Outcome) else Message(notation.distribution(value))


def describe(value: Value) -> Description:
    """What every format shows of the value."""
    if isinstance(record := _record(value), Record):
        return accounts.describe(record)
    return plain.describe_vector(record) if isinstance(record, Vector) else plain.describe_table(record)


class Result:
    """A test, comparison, table or prior. Its fields are attributes, and printing it gives the usual text.

    It cannot be changed, it pickles, and it equals another that has the same numbers and words.
    """

    __slots__ = ("_language", "_value")

    def __init__(self, value: Value, lang: str | None = None) -> None:
        self._value, self._language = value, lang or language()

    def __reduce__(self) -> Any:
        return Result, (self._value, self._language)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Result):
            return NotImplemented
        return (
            self.to_dict() == other.to_dict()
            if isinstance(self._value, Table)
            else _record(self._value) == _record(other._value)
        )

    def __hash__(self) -> int:
        return hash(type(self._value))

    def _names(self) -> list[str]:
        value = self._value
        return list(value.fields()) if isinstance(value, Outcome) else value.names if isinstance(value, Table) else []

    def __getitem__(self, name: str) -> Any:
        with Speaking(self._language):
            if isinstance(self._value, Outcome):
                return to_python(self._value.field(name))
            if isinstance(self._value, Table):
                return to_python(self._value.column(name).sound())
            raise BayesError(tr("A prior has no fields."))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except BayesError as error:
            with Speaking(self._language):
                raise NoSuchField(error.message, error.hint) from None

    def __dir__(self) -> list[str]:
        return [*self._names(), "describe", "to_dict", "to_pandas"]

    def describe(self) -> Description:
        """Its title, prose, single values and tables."""
        with Speaking(self._language):
            return describe(self._value)

    def to_dict(self) -> dict[str, list[Any]]:
        """The main table, or the values as one row, by column. Any data frame can be made from it."""
        return {column.name: data(column) for column in Result(self._value, ENGLISH).describe().blocks()[0]}

    def to_pandas(self) -> Any:
        """The same as a data frame."""
        import pandas

        return pandas.DataFrame(self.to_dict())

    def __repr__(self) -> str:
        with Speaking(self._language):
            return as_text(self.describe())

    def _repr_html_(self) -> str:
        from bayesdsl.render.html import as_html

        with Speaking(self._language):
            return as_html(self.describe())
