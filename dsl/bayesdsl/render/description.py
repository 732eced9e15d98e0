"""The form in which a result describes itself: a title, prose, single values and tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from bayesdsl.render.chart import Chart
from bayesdsl.results.record import Fields, Message
from bayesdsl.tables.vector import Vector

Style: TypeAlias = Literal["plain", "estimate", "probability", "chance", "p_value", "error", "words"]
_STYLES: dict[str, Style] = {
    **dict.fromkeys(("p_h1", "p_h0", "prior", "posterior"), "probability"),
    **dict.fromkeys(("right", "misleading", "inconclusive", "p_best"), "chance"),
    **dict.fromkeys(("n", "missing", "dropped", "stop", "power", "log_marginal"), "plain"),
    **dict.fromkeys(("log_error", "log_marginal_error"), "error"),
    "p_value": "p_value",
    "evidence": "words",
}


class Column(NamedTuple):
    name: str
    vector: Vector
    style: Style = "estimate"


class Listing(NamedTuple):
    caption: str
    columns: Sequence[Column]
    preview: int = 200  # the most rows to show a reader; data formats hold them all
    spaced: bool = False  # whether a reader gets rows from all along it, rather than the first

    @property
    def size(self) -> int:
        return max((len(column.vector) for column in self.columns), default=0)


class Description(NamedTuple):
    """Readers get the title, lines, tables and notes; data formats get the title, values and tables."""

    title: str
    lines: Sequence[str] = ()
    values: Sequence[Column] = ()
    tables: Sequence[Listing] = ()
    notes: Sequence[str] = ()
    chart: Chart | None = None
    values_lead: bool = False  # whether the values are the result, and the tables only add to it

    def blocks(self) -> list[Sequence[Column]]:
        """For formats that hold only columns, the main ones first."""
        tables = [table.columns for table in self.tables]
        return [self.values, *tables] if self.values_lead or not tables else tables


def text_column(name: str, labels: Sequence[str | None]) -> Column:
    return Column(name, Vector.of_text(labels))


def columns(fields: Fields, names: Iterable[str]) -> list[Column]:
    """Those fields, each in its usual style."""
    return [Column(name, fields[name](), _STYLES.get(name, "estimate")) for name in names]


@dataclass(frozen=True, eq=False)
class Figure(Message):
    """Where a figure went, and the figure itself for hosts that show it in place."""

    chart: Chart | None = None
