"""Named columns of equal length. A column is typed on first use, so a wide file costs only what is read from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial

from bayesdsl.errors import BayesError, suggestion
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Ints
from bayesdsl.tables.vector import Vector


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
        return BayesError(tr("There is no column {name}.", name=name), " ".join(filter(None, hints)))

    def column(self, name: str) -> Vector:
        """The column, with any flaw that it has."""
        if name not in self.loaders:
            raise self.no_column(name)
        return self.loaders[name]()

    def take(self, rows: Ints) -> "Table":
        """Those rows."""

        def taken(name: str) -> Vector:
            return self.column(name).take(rows)

        return replace(self, loaders={name: cache(partial(taken, name)) for name in self.loaders}, size=len(rows))
