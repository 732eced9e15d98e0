"""Delimited text as rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from bayesdsl.errors import BayesError
from bayesdsl.messages import tr
from bayesdsl.tables.cells import Cells
from bayesdsl.tables.columns import MISSING
from bayesdsl.tables.layout import Options, table_from_rows
from bayesdsl.tables.numerals import is_numeral
from bayesdsl.tables.table import Table

_SEPARATORS = ("\t", ";", "|", ",", " ")  # on a tie the first wins: a comma may be a decimal mark
_NO_SEPARATOR = "\x1f"
_LARGE = 1_000_000  # bytes, from which Arrow's speed repays the tenth of a second that it takes to import


def _tokenised(data: bytes, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace", newline="")
    return csv.reader(
        map(str.strip, lines) if separator == " " else lines, delimiter=separator, skipinitialspace=True, strict=strict
    )


def _separator(sample: bytes, skip: int) -> str:
    """The one that gives the most rows the same number of cells."""
    lines = [line for line in sample.decode(errors="replace").splitlines()[skip : skip + 50] if line.strip()]
    lone_numbers = [bool(re.fullmatch(r"\s*-?\d+(,\d+)?%?\s*", line)) or line.strip() in MISSING for line in lines]
    if len(lines) > 1 and "," not in lines[0] and all(lone_numbers[1:]):
        return _NO_SEPARATOR

    def agreement(separator: str) -> int:
        widths = [len(row) for row in islice(_tokenised(sample, separator), skip, skip + 50) if row]
        width, rows = max(Counter(widths).items(), key=lambda item: item[::-1], default=(1, 0))
        if separator == " ":  # labels hold spaces too, so only a table with no other separator qualifies
            return int(width > 1 and rows >= len(widths) - 1 and width - widths[0] in (0, 1) and widths[0] > 1)
        return rows + 1 if width > 1 else 0

    best = max(_SEPARATORS, key=agreement)
    return best if agreement(best) else _NO_SEPARATOR


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    """Whether a cell of several lines has just the separators that so many rows would, as no typed answer has."""
    breaks = len(re.findall(r"\r\n?|\n", cell.strip("\r\n") if width > 1 else ""))
    pieces = re.split(rf"[\r\n{re.escape(separator)}]", cell)
    return 0 < breaks * (width - 1) <= cell.count(separator) and any(map(is_numeral, pieces if breaks < 3 else ["0"]))


def _without_stray_quotes(rows: Iterator[list[str]], separator: str, shown: str) -> Iterator[list[str]]:
    """A quote that opens in one row and closes in a later one would make a single cell of all between."""
    line = 0
    for row in rows:
        start, line = line + 1, rows.line_num  # type: ignore[attr-defined]
        if line > start and any(_holds_rows(cell, separator, len(row)) for cell in row):
            raise BayesError(
                tr(
                    "Cannot read {path}: a stray quote on line {start} swallows the rows down to line {end}.",
                    path=shown,
                    start=start,
                    end=line,
                ),
                tr("Delete the quotes that were typed into those two answers."),
            )
        yield row


def _large_body(data: bytes, separator: str, skip: int, width: int) -> Sequence[Cells] | None:
    if len(data) < _LARGE or separator == " " or (b'"' in data and f'{separator} "'.encode() in data):
        return None
    from bayesdsl.tables.arrow import read_body

    return read_body(data, separator, skip, width)


def read_delimited(data: bytes, shown: str, separator: str | None, options: Options) -> Table:
    """The table in UTF-8 text."""
    try:
        separator = separator or _separator(data[:100_000], options.skip or 0)
        # Strictness catches a quote that is never closed, which would swallow rows, but rejects a space after one.
        rows = _tokenised(data, separator, strict=b'"' in data and data.count(b'"') % 2 == 1)
        rows = _without_stray_quotes(rows, separator, shown) if b'"' in data else rows
        options = replace(options, commas_likely=separator in ";\t")
        return table_from_rows(rows, shown, options, partial(_large_body, data, separator))
    except csv.Error:
        if line := next((n for n, line in enumerate(data.splitlines(), 1) if line.count(b'"') % 2), None):
            raise BayesError(
                tr("Cannot read {path}: a quote on line {line} is never closed.", path=shown, line=line)
            ) from None
        raise BayesError(tr("Cannot read {path}: a cell holds over 131,072 characters.", path=shown)) from None
