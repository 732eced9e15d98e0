"""Columns as a file that other programs open. Text stays text, and numbers keep every digit."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.messages import english, tr
from bayesdsl.render.cells import Datum, data
from bayesdsl.render.description import Column
from bayesdsl.render.records import inert

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_575, 16_384, 32_767  # of a worksheet


def _as_labelled(column: Column) -> Column:
    """Identifiers, labelled codes, dates and unusable cells are written as they read."""
    vector = column.vector
    if vector.kind != "number" or not (vector.as_written and vector.as_written() is not None):
        return column
    factor = vector.as_factor()
    is_label = (
        vector.is_coded or vector.flaw or len(factor.levels) > len(np.unique(vector.values[~np.isnan(vector.values)]))
    )
    is_padded = any(re.fullmatch(r"0\d+|\d{16,}", level) for level in factor.levels)
    return column._replace(vector=factor) if is_label or is_padded else column


def _csv_cells(column: Column) -> list[Datum]:
    vector = _as_labelled(column).vector
    if vector.kind != "number":
        factor = vector.as_factor()
        vector = replace(factor, levels=tuple(inert(english(level)) for level in factor.levels))
    return data(column._replace(vector=vector), beyond_range="{}")


def _as_csv(columns: Sequence[Column]) -> bytes:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(inert(column.name) for column in columns)
    writer.writerows(zip(*map(_csv_cells, columns), strict=True))
    text = out.getvalue()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", "replace")  # Excel needs the mark to see UTF-8


def _as_workbook(columns: Sequence[Column]) -> bytes:
    from xlsxwriter import Workbook

    longest = max((len(level) for column in columns for level in column.vector.levels[:_MOST_ROWS]), default=0)
    if len(columns[0].vector) > _MOST_ROWS or len(columns) > _MOST_COLUMNS or longest > _LONGEST_TEXT:
        raise BayesError(tr("This table is too large for a worksheet."), tr("Write it as a .csv file."))
    out = io.BytesIO()
    with Workbook(out, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        writers = {str: sheet.write_string, bool: sheet.write_boolean}
        for place, column in enumerate(columns):
            for row, cell in enumerate([column.name, *data(_as_labelled(column), beyond_range="{}")]):
                if cell is not None:
                    writers.get(type(cell), sheet.write_number)(row, place, cell)
        sheet.freeze_panes(1, 0)
    return out.getvalue()


FORMATS: dict[str, Callable[[Sequence[Column]], bytes]] = {".csv": _as_csv, ".xlsx": _as_workbook}
