"""A column of cells as they were found, before it has a type."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, Protocol

import numpy as np

from bayesdsl.numerics.arrays import Floats, Ints, Mask
from bayesdsl.tables.vector import number_label


def text_of(cell: object) -> str:
    """The cell as a reader sees it, without the spaces around it."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bool | np.bool_):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, float):
        return number_label(cell) if cell == cell else ""
    return "" if cell is None else str(cell)


class Cells(Protocol):
    """What the rules for layout and types need of a column. Each is a bulk operation, so they are written once."""

    def __len__(self) -> int: ...

    def texts(self, start: int, stop: int) -> list[str]:
        """Those rows, as `text_of` gives them."""

    def among(self, texts: Collection[str]) -> Mask:
        """Which cells are one of these."""

    def take(self, rows: Mask) -> "Cells":
        """Those rows."""

    def distinct(self) -> tuple[list[str], Ints]:
        """The different cells, with any spaces around them, and each row's place among those."""

    def plain_numbers(self, missing: Collection[str]) -> Floats | None:
        """The values, if each cell is missing or a number as a program would write it."""


class ListCells:
    """Cells held as Python objects."""

    def __init__(self, cells: Sequence[Any]) -> None:
        self.cells = cells

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def _kinds(self) -> set[type]:
        return set(map(type, self.cells))

    def texts(self, start: int, stop: int) -> list[str]:
        cells = self.cells[start:stop]
        return list(map(str.strip if set(map(type, cells)) == {str} else text_of, cells))

    def among(self, texts: Collection[str]) -> Mask:
        # Of the cells that are not text, only a blank is ever sought.
        wanted: set[object] = {*texts, None} if "" in texts else set(texts)
        cells = map(str.strip, self.cells) if self._kinds == {str} else self._stripped
        return np.fromiter(map(wanted.__contains__, cells), bool, len(self))

    @property
    def _stripped(self) -> Sequence[Any]:
        return (
            [cell.strip() if type(cell) is str else cell for cell in self.cells] if str in self._kinds else self.cells
        )

    def take(self, rows: Mask) -> "ListCells":
        return ListCells(list(compress(self.cells, rows.tolist())))

    def distinct(self) -> tuple[list[str], Ints]:
        cells = self.cells if self._kinds == {str} else [c if isinstance(c, str) else text_of(c) for c in self.cells]
        places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
        return list(places), np.fromiter(map(places.__getitem__, cells), np.int64, len(cells))

    def plain_numbers(self, missing: Collection[str]) -> Floats | None:
        if not self._kinds <= {str, float, int, type(None)}:
            return None
        if str in self._kinds and "_" in "".join(cell for cell in self.cells if type(cell) is str):
            return None
        gaps: dict[Any, Any] = dict.fromkeys([*missing, None], "nan")
        try:
            cells: Iterable[Any] = map(gaps.get, self.cells, self.cells)
            values = np.fromiter(map(float, cells), np.float64, len(self))
        except (ValueError, OverflowError):
            return None
        unusual = (self.cells[row] for row in np.flatnonzero(~np.isfinite(values)).tolist())
        return values if all(cell in gaps or cell != cell for cell in unusual) else None
