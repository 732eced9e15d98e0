"""A workbook's sheet as rows of cells. What the library passes over in an xlsx file is found in the sheet's own XML."""

import io
import re
import zipfile
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, MergedCellsNotSupported, SheetVisibleEnum

from bayesdsl.errors import BayesError, listing, suggestion
from bayesdsl.messages import tr, trn
from bayesdsl.tables.columns import UNCALCULATED
from bayesdsl.tables.layout import Options, table_from_rows
from bayesdsl.tables.table import Table

_LARGEST_XML = 2_000_000_000
_MOST_EMPTY_CELLS = 5_000_000  # inside the rectangle that a sheet's cells span, which the library holds in full
_FILLED = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]+)(\d+)"[^>/]*>(?!</)')
_FORMULA = re.compile(rb'<c [^>]*?r="([A-Z]+)(\d+)"([^>/]*)><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v>([^<]*)</v>)?')
_HIDDEN = re.compile(rb'<row [^>]*hidden="(?:1|true)"|<table:table-row [^>]*visibility="(?:collapse|filter)"')


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _member(data: bytes, name: str) -> bytes:
    """A file inside the workbook, or nothing if there is none, as in the formats that are not zipped."""
    with suppress(zipfile.BadZipFile, KeyError, OSError), zipfile.ZipFile(io.BytesIO(data)) as archive:
        if archive.getinfo(name).file_size > _LARGEST_XML:
            raise BayesError(
                tr("This workbook unpacks to more than the limit of {size:,} MB.", size=_LARGEST_XML // 1_000_000)
            )
        return archive.read(name)
    return b""


def _sheet_xml(data: bytes, name: str) -> bytes:
    with suppress(ElementTree.ParseError, StopIteration):
        book, links = (
            ElementTree.fromstring(_member(data, f"xl/{part}")) for part in ("workbook.xml", "_rels/workbook.xml.rels")
        )
        sheet = next(sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == name)
        target = next(
            link.get("Target", "")
            for link in links
            if link.get("Id") in sheet.attrib.values() and link.get("Id") != name
        )
        return _member(data, target[1:] if target.startswith("/") else f"xl/{target}")
    return b""


def _refuse_far_cells(xml: bytes, source: str) -> None:
    if len(xml) > 10_000_000 and not re.search(rb'<c r="[A-Z]{3}', xml):  # a large sheet that is narrow is nearly full
        return
    if cells := _FILLED.findall(xml):
        right = max({letters for letters, _ in cells}, key=_column_number)
        if int(cells[-1][1]) * _column_number(right) > 10 * len(cells) + _MOST_EMPTY_CELLS:
            far = dict.fromkeys(
                b"".join(cell).decode() for cell in (cells[-1], next(c for c in cells if c[0] == right))
            )
            message = tr(
                "There is a cell far from the table in {source}, at {cells}.", source=source, cells=listing(far, "or")
            )
            raise BayesError(message, tr("Clear it, or copy the table to a sheet of its own."))


def _mark_uncalculated(rows: list[list[Any]], xml: bytes, asks_to_calculate: bool) -> None:
    """A program that writes formulas leaves them no value, or else gives all of them 0 and asks for a calculation."""
    formulas = _FORMULA.findall(xml) if b"<f" in xml else []
    placeholders = asks_to_calculate and all(value in (b"", b"0") for *_, value in formulas)
    for letters, number, attributes, value in formulas:
        if placeholders or not (value or b't="str"' in attributes):
            row, column = int(number) - 1, _column_number(letters) - 1
            rows += [[] for _ in range(row + 1 - len(rows))]
            rows[row] += [""] * (max(column + 1, len(rows[0])) - len(rows[row]))
            rows[row][column] = UNCALCULATED


def _holds_a_table(sheet: CalamineSheet) -> bool:
    """A sheet of remarks is one column of text."""
    return any(len(row) > 1 or not isinstance(row[0], str) for row in sheet.to_python(nrows=50))


def _unmerged(sheet: CalamineSheet) -> list[list[Any]]:
    """A label merged down a column belongs to each of its rows. A merged number is not repeated: it is one value."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            if left == right and top < len(rows) and left < len(rows[top]) and isinstance(rows[top][left], str):
                for row in rows[top + 1 : bottom + 1]:
                    row[left] = rows[top][left]
    return rows


def read_workbook(data: bytes, shown: str, sheet: str | int | None, options: Options) -> Table:
    """The table on the chosen sheet, or on the only one that holds any."""

    def source(name: str) -> str:
        return tr("sheet {name} in {path}", name=name, path=shown)

    @cache
    def load(name: str) -> tuple[CalamineSheet, bytes]:
        _refuse_far_cells(xml := _sheet_xml(data, name), source(name))
        return book.get_sheet_by_name(name, load_merged_cells=True), xml

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names
        if sheet is None:
            visible = [entry.name for entry in book.sheets_metadata if entry.visible == SheetVisibleEnum.Visible]
            used = [name for name in visible if load(name)[0].height] or names[:1]
            if len(used := [name for name in used if _holds_a_table(load(name)[0])] or used) > 1:
                hint = tr('Choose one: read("{path}", sheet="{name}")', path=shown, name=used[0])
                raise BayesError(tr("{path} has several sheets: {names}.", path=shown, names=listing(used)), hint)
            sheet = used[0]
        name = names[sheet - 1] if isinstance(sheet, int) and sheet <= len(names) else str(sheet)
        if name not in names:
            message = tr("{path} has no sheet {name}.", path=shown, name=name)
            raise BayesError(message, suggestion(name, names), argument="sheet")
        rows, xml = _unmerged(load(name)[0]), load(name)[1]
    except CalamineError as error:
        raise BayesError(tr("Cannot read {path} as a workbook: {reason}.", path=shown, reason=error)) from None
    _mark_uncalculated(rows, xml, b"fullCalcOnLoad" in _member(data, "xl/workbook.xml"))
    table = table_from_rows(rows, source(name), options)
    if not xml:  # an OpenDocument file keeps all its sheets in one
        sheets = re.split(rb"<table:table ", _member(data, "content.xml"))
        xml = b"".join(sheets[names.index(name) + 1 :][:1])
    if hidden := len(_HIDDEN.findall(xml)):
        note = trn(
            "The sheet has {count} hidden or filtered row, which is read too.",
            "The sheet has {count} hidden or filtered rows, which are read too.",
            hidden,
        )
        return replace(table, notes=(*table.notes, note))
    return table
