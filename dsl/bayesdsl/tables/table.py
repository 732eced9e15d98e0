"""Named columns of equal length. A column is typed on first use, so a wide file costs only what is read from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from bayesdsl.errors import BayesError, suggestion
from bayesdsl.messages import paragraph, tr
from bayesdsl.numerics.arrays import Ints
from bayesdsl.tables.vector import Vector

MARGIN = " "  # the name of the row labels in a table of counts or correlations


@dataclass(frozen=True, eq=False)
class Table:
    """A data frame."""

    loaders: Mapping[str, Callable[[], Vector]]
    size: int
    notes: tuple[str, ...] = ()  # what was passed over in reading
    row_names: str | None = None  # a first column that the header left unnamed, as R does
    guessed_encoding: str | None = None

    @staticmethod
    def of(columns: Mapping[str, Vector]) -> "Table":
        """From columns that are already typed."""
        return Table(
            {name: column.itself for name, column in columns.items()}, max(map(len, columns.values()), default=0)
        )

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"loaders": {name: load().itself for name, load in self.loaders.items()}}

    @property
    def names(self) -> list[str]:
        return list(self.loaders)

    def no_column(self, name: str) -> BayesError:
        """The refusal of a name that is not a column's."""
        if f"{name}.1" in self.loaders and f"{name}.2" in self.loaders:
            hint = tr("Say which: {name}.1 is the first, and {name}.2 the second.", name=name)
            return BayesError(tr('Two columns are both named "{name}".', name=name), hint)
        hints = [suggestion(name, self.names)]
        if self.guessed_encoding and not name.isascii():
            hints.append(
                tr(
                    "The file was taken to be in {encoding}; read() takes another as encoding=.",
                    encoding=self.guessed_encoding,
                )
            )
        if self.names[:1] == ["V1"]:
            hints += self.notes
        return BayesError(tr("There is no column {name}.", name=name), paragraph(filter(None, hints)))

    def column(self, name: str) -> Vector:
        """The column, with any flaw that it has."""
        if name not in self.loaders:
            raise self.no_column(name)
        return self.loaders[name]()

    def take(self, rows: Ints) -> "Table":
        """Those rows, with missing values for each of -1."""

        def taken(name: str) -> Vector:
            return self.column(name).take_or_missing(rows)

        return replace(self, loaders={name: cache(partial(taken, name)) for name in self.loaders}, size=len(rows))

    def select(self, names: Sequence[str]) -> "Table":
        """Those columns."""
        if stranger := next((name for name in names if name not in self.loaders), None):
            raise self.no_column(stranger)
        return replace(self, loaders={name: self.loaders[name] for name in names})

    def with_column(self, name: str, column: Vector) -> "Table":
        """With that column added or replaced. A single value serves every row."""
        if len(column) not in (1, self.size):
            message = tr(
                "The table has {rows:,} rows, but {name} has {count:,} values.",
                rows=self.size,
                name=name,
                count=len(column),
            )
            raise BayesError(message, tr("Give one value for each row, or a single one."))
        column = replace(column, names=None, heading=None)
        whole = column if len(column) == self.size else column.take(np.zeros(self.size, np.int64))
        return replace(self, loaders={**self.loaders, name: whole.itself})
