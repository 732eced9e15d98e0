"""Ranges as the language's values. Only a blank is ever skipped: an error cell or stray text names its position."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, Ints
from bayesdsl.tables import headers
from bayesdsl.tables.cells import ListCells, text_of
from bayesdsl.tables.columns import Context, typed_column
from bayesdsl.tables.layout import Options, refuse_summaries, table_from_rows
from bayesdsl.tables.numerals import marks_that_fit
from bayesdsl.tables.table import Table
from bayesdsl.tables.totals import TOTAL
from bayesdsl.tables.vector import Vector

_ERROR_TEXT = re.compile(r"#(N/A|[A-Z_/0]+[!?]|GETTING_DATA)|#BAYES!.*|Err:\d+|beyond Excel's range.*", re.S)
_COM_ERRORS = range(-2146826300, -2146826200)  # how classic xlwings passes an error that it has no name for
_PLACES = {
    (True, True): N_("row {row}, column {column} of {name}"),
    (True, False): N_("row {row} of {name}"),
    (False, True): N_("column {column} of {name}"),
    (False, False): "{name}",
}
_RECENT_DAYS = (40_179, 49_310)  # the serial numbers of 2010 to 2035


def _is_error(cell: object) -> bool:
    if isinstance(cell, str):
        return _ERROR_TEXT.fullmatch(cell) is not None
    return type(cell) is int and cell in _COM_ERRORS


def _is_word(cell: object) -> bool:
    return isinstance(cell, str) and bool(cell.strip()) and not marks_that_fit(cell.strip())


def _is_heading(cell: object) -> bool:
    return isinstance(cell, str) and headers.is_name(cell.strip())


def _flattened(rows: Sequence[Any], width: int) -> list[Any]:
    if width == 1 and rows[0]:
        return [cell for (cell,) in rows]
    if len(set(map(len, rows))) > 1:
        raise ValueError
    return list(chain.from_iterable(rows))


class Matrix(NamedTuple):
    values: Floats
    down: list[str]
    across: list[str]

    def turned(self) -> "Matrix":
        return Matrix(self.values.T, self.across, self.down)

    def as_vector(self) -> Vector:
        """A single line with its labels as names, or else the bare matrix."""
        if 1 not in self.values.shape:
            if self.down != sorted(self.down) or self.across != sorted(self.across):
                raise BayesError(tr("Put the rows and columns of this matrix in the sorted order of their labels."))
            return Vector(self.values)
        return Vector(self.values.ravel(), names=(self.across if len(self.values) == 1 else self.down) or None)


class Range:
    """The cells of one argument, row by row."""

    def __init__(self, name: str, argument: Any) -> None:
        argument = argument.tolist() if isinstance(argument, np.ndarray) else argument
        rows = argument if isinstance(argument, list | tuple) else [argument]
        if not rows or not isinstance(rows[0], list | tuple):
            rows = [[cell] for cell in rows] or [[None]]
        self.name, self.height, self.width = name, len(rows), max(len(rows[0]), 1)
        try:
            self.cells: list[Any] = _flattened(rows, self.width) or [None]
        except (TypeError, ValueError):
            raise BayesError(tr("The rows of {name} differ in length.", name=name)) from None
        self.size = len(self.cells)
        # A whole-column reference brings a million blanks.
        while len(self.cells) > 4096 + self.width and self.cells[-4096:].count(None) == 4096:
            del self.cells[-4096:]
        while self.cells and not text_of(self.cells[-1]):
            self.cells.pop()
        self._kinds = set(map(type, self.cells))
        if self._kinds & {str, int}:
            self._refuse_errors()

    def _refuse_errors(self) -> None:
        suspects = {cell for cell in self.cells if type(cell) is str or (type(cell) is int and cell < 0)}
        if errors := set(filter(_is_error, suspects)):
            position, cell = next((position, cell) for position, cell in enumerate(self.cells) if cell in errors)
            shown = cell[:120] if isinstance(cell, str) else tr("an error")
            raise BayesError(
                tr("There is {found} in {place}.", found=shown, place=self.place(position)),
                tr("Correct or clear that cell."),
            )

    def place(self, position: int) -> str:
        row, column = divmod(position, self.width)
        message = _PLACES[self.height > 1, self.width > 1]
        return tr(message, row=row + 1, column=column + 1, name=self.name)

    @property
    def is_line(self) -> bool:
        return 1 in (self.height, self.width)

    def rows(self) -> list[list[Any]]:
        cells = self.cells + [None] * (-len(self.cells) % self.width)
        return [cells[start : start + self.width] for start in range(0, len(cells), self.width)]

    def single(self) -> Any:
        """Its one value, or None if it is blank or omitted."""
        if len(self.cells) > 1:
            raise BayesError(tr("{name} must be a single cell.", name=self.name))
        return self.cells[0] if self.cells else None

    def text(self) -> str:
        return text_of(self.single())

    def line(self, *, labels_allowed: bool = False) -> "Line":
        """One column or row, from below any header."""
        if not self.is_line:
            raise BayesError(tr("{name} must be one column or one row.", name=self.name))
        first = next((position for position, cell in enumerate(self.cells) if text_of(cell)), 0)
        heading, *body = [[text_of(cell)] for cell in self.cells[first : first + 1000]] or [[""]]
        is_known = heading[0].casefold() == self.name.casefold() or not labels_allowed
        named = (
            self.size > 1 and _is_heading(heading[0]) and (is_known or headers.is_header(heading, body, expected=False))
        )
        start = first + 1 if named else 0
        cells = ListCells(self.cells[start:] if start else self.cells)
        context = Context(lambda row: self.place(start + row), is_range=True)
        vector = typed_column(self.name, cells, context) if len(cells) else Vector.of([])
        if vector.kind == "text" and not labels_allowed:
            for row, text in enumerate(cells.texts(0, len(cells))):
                if _is_word(text):
                    raise BayesError(
                        tr(
                            'There is "{cell}" in {place}, where a number should be.',
                            cell=text[:60],
                            place=context.place(row),
                        )
                    )
        return Line(self, start, replace(vector, heading=heading[0] if named else None))

    def sample(self, *, labels_allowed: bool = False) -> "Line":
        """A line of observations, which must not end in their own sum or mean, nor be dates."""
        line = self.line(labels_allowed=labels_allowed)
        if line.vector.kind == "number":
            present, cells = ~np.isnan(line.vector.values), ListCells(self.cells[line.start :])
            rows, table = np.flatnonzero(present), Table.of({"": line.vector.take(present)})
            refuse_summaries(
                table, {"": cells.take(present)}, rows, lambda row: self.place(line.start + int(rows[row])), True
            )
            _refuse_dates(line)
        return line

    def matrix(self) -> "Matrix":
        """Numbers, with any labels along the top and the left."""
        rows = self.rows()
        # An empty corner marks the first row and column as labels, even if those are numbers.
        cornered = (
            len(rows) > 1 and self.width > 1 and not text_of(rows[0][0]) and all(text_of(row[0]) for row in rows[1:])
        )
        top = int(cornered or (bool(rows) and all(_is_heading(cell) for cell in rows[0][1:] or rows[0])))
        left = int(cornered or all(_is_heading(row[0]) for row in rows[top:]))
        down = [text_of(row[0]) for row in rows[top:]] if left else []
        across = list(map(text_of, rows[0][left:])) if top else []
        if total := next((label for label in (*down, *across) if TOTAL.fullmatch(label)), None):
            raise BayesError(
                tr('{name} includes a line labelled "{total}".', name=self.name, total=total),
                tr("Leave the totals out of the range."),
            )
        if (
            left
            and not top
            and len(rows) > 2
            and self.width > 2
            and rows[0][1:] in (list(range(self.width - 1)), list(range(1, self.width)))
        ):
            raise BayesError(
                tr("The first row of {name} may be headers or numbers.", name=self.name),
                tr("Select the numbers alone."),
            )
        for row, cells in enumerate(rows[top:], start=top):
            for column, cell in enumerate(cells[left:], start=left):
                if not isinstance(cell, int | float):
                    found = f'"{text_of(cell)[:60]}"' if text_of(cell) else tr("a blank")
                    raise BayesError(
                        tr(
                            "There is {found} in {place}, where a number should be.",
                            found=found,
                            place=self.place(row * self.width + column),
                        )
                    )
        if not rows[top:] or self.width == left:
            raise BayesError(tr("{name} holds no numbers.", name=self.name))
        return Matrix(np.array([cells[left:] for cells in rows[top:]], dtype=float), down, across)

    def script(self) -> str:
        """Its text, with a line for each row."""
        return "\n".join(" ".join(filter(None, map(text_of, row))) for row in self.rows())

    def table(self) -> Table:
        return table_from_rows(self.rows(), self.name, Options(is_range=True))

    def block(self) -> Vector | Table:
        return self.table() if any(map(_is_word, self.cells[: 3 * self.width])) else Vector(self.matrix().values)


@dataclass(frozen=True)
class Line:
    """One column or row, from below its header, with NaN for each blank."""

    range: Range
    start: int
    vector: Vector

    @property
    def extent(self) -> int:
        return self.range.size - self.start

    def present(self) -> Vector:
        values = self.vector.sound().take(~np.isnan(self.vector.values))
        if not len(values):
            raise BayesError(tr("{name} holds no values.", name=self.range.name))
        return values


def _refuse_dates(line: Line) -> None:
    """Some hosts pass a date as its serial number. A column of them is whole days near the present, and shows it."""
    days = line.vector.values[~np.isnan(line.vector.values)]
    if len(days) > 4 and days.min() >= _RECENT_DAYS[0] and days.max() <= _RECENT_DAYS[1] and not (days % 1).any():
        says_so = re.search(r"date|datum|fecha|日付|日時", line.vector.heading or "", re.I)
        if says_so or ((np.diff(days) >= 0).all() and (days % 10).any() and np.ptp(days) < 50 * len(days)):
            message = tr("{name} seems to hold dates, not measurements.", name=line.range.name)
            raise BayesError(message, tr("If they are measurements, give them in another unit, such as thousands."))


def refuse_group_codes(first: Line, second: Line) -> None:
    """Refuses a pair of samples if one is really the column that says which group each value of the other is in."""
    for codes, values in ((first, second), (second, first)):
        own, other = codes.present().values, values.present().values
        levels, counts = np.unique(own, return_counts=True)
        is_codes = (
            codes.extent == values.extent and 1 < len(levels) <= 4 and counts.min() > 1 and not (levels % 1).any()
        )
        if (
            is_codes
            and np.ptp(levels) <= 4
            and len(np.unique(other)) > len(levels)
            and np.isin(other, levels).mean() < 0.4
        ):
            raise BayesError(
                tr(
                    "{codes} looks like codes for the groups of {values}, not a sample.",
                    codes=codes.range.name,
                    values=values.range.name,
                ),
                tr(
                    'Give each group its own range, or use BF_FORMULA("y ~ group", table) on the two columns '
                    "with their headers."
                ),
            )


def _padded(lines: Mapping[str, Line]) -> dict[str, Vector]:
    length = max(len(line.vector) for line in lines.values())
    return {
        name: replace(
            line.vector,
            values=np.concatenate([line.vector.values, np.full(length - len(line.vector), np.nan)]),
            as_written=None,
        )
        if len(line.vector) < length
        else line.vector
        for name, line in lines.items()
    }


def side_by_side(lines: Mapping[str, Line], *, complete: bool) -> tuple[dict[str, Vector], Ints]:
    """Lines of one length, matched row by row, and the rows kept: those with all values, or else with any."""
    first = next(iter(lines.values()))
    for line in lines.values():
        if line.extent != first.extent:
            raise BayesError(
                tr(
                    "{name} has {extent:,} cells of data and {name2} has {extent2:,}, so they cannot be "
                    "matched row by row.",
                    name=first.range.name,
                    extent=first.extent,
                    name2=line.range.name,
                    extent2=line.extent,
                )
            )
    padded = _padded(lines)
    filled = ~np.isnan([vector.values for vector in padded.values()])
    kept = np.flatnonzero(filled.all(axis=0) if complete else filled.any(axis=0))
    if not len(kept):
        raise BayesError(
            tr("No row has a value in {names}.", names=listing(line.range.name for line in lines.values()))
        )
    return {name: vector.take(kept) for name, vector in padded.items()}, kept


def bound(pairs: tuple[Any, ...]) -> dict[str, Vector | Table]:
    """Names and ranges, in turn. Lines of equal length stay matched, so that a formula can pair their rows."""
    while len(pairs) > 1 and pairs[-1] is None and pairs[-2] is None:
        pairs = pairs[:-2]
    if len(pairs) % 2:
        raise BayesError(tr("Each name must be followed by its range."), tr('For example: BAYES(A1, "y", B2:B30)'))
    values: dict[str, Vector | Table] = {}
    by_extent: dict[int, dict[str, Line]] = {}
    for number, (label, argument) in enumerate(zip(pairs[::2], pairs[1::2], strict=True), start=1):
        name = Range(f"name {number}", label).text()
        if not _is_word(name) or name in values:
            raise BayesError(tr("Name {number} must be text, and differ from the other names.", number=number))
        cells = Range(name, argument)
        if cells.is_line:
            line = cells.sample(labels_allowed=True)
            by_extent.setdefault(line.extent, {})[name] = line
            if np.isnan(line.vector.values).all():
                raise BayesError(tr("{name} holds no values.", name=name))
            values[name] = line.vector
        else:
            values[name] = cells.block()
    # Closing up the blanks in lines of different lengths could pair the wrong rows, so those stay as missing values.
    columns = [lines for extent, lines in by_extent.items() if extent > 1]
    for lines in columns:
        values |= side_by_side(lines, complete=False)[0] if len(columns) == 1 else _padded(lines)
    return values


def stacked(lines: Mapping[str, Line]) -> dict[str, Vector]:
    """Separate samples as one column, `value`, with the name of each one's line in `group`."""
    samples = [line.present().values for line in lines.values()]
    groups = np.repeat(np.arange(len(samples), dtype=float), list(map(len, samples)))
    return {"value": Vector(np.concatenate(samples)), "group": Vector(groups, "text", tuple(lines))}
