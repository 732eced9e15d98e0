"""Finds the table in a sheet of rows: past titles, empty rows and repeated headers, and short of notes and totals."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.messages import tr, trn
from bayesdsl.numerics.arrays import MOST_ELEMENTS, Ints, Mask
from bayesdsl.tables import headers, totals
from bayesdsl.tables.bulk import without_collection
from bayesdsl.tables.cells import Cells, ListCells, text_of
from bayesdsl.tables.columns import Context, decimal_evidence, typed_column
from bayesdsl.tables.numerals import Mark, is_numeral
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector

Row: TypeAlias = Sequence[Any]
BodyReader: TypeAlias = Callable[[int, int], Sequence[Cells] | None]
"""A faster way to the columns, given the rows to skip and the width, or None if it cannot vouch for them."""

HEAD_ROWS = 60
MOST_CELLS = 2 * MOST_ELEMENTS


@dataclass(frozen=True)
class Options:
    """What the user stated about a file, or what is known of a range."""

    decimal: Mark | None = None
    skip: int | None = None  # rows above the header
    rows: int | None = None  # data rows to read
    header: bool = True
    skip_below: int | None = None  # rows between the header and the data
    missing: Sequence[str] = ()  # further spellings of a missing value
    keep: Sequence[str] = ()  # spellings that are not missing
    is_range: bool = False
    commas_likely: bool = False


class _Top(NamedTuple):
    header: list[str]
    skipped: int  # rows above the first of data
    notes: list[str]


def _top(head: list[list[str]], source: str, options: Options) -> _Top:
    if not any(map(any, head)):
        raise BayesError(
            tr("There is no table in {source}: its first {rows} rows are empty.", source=source, rows=HEAD_ROWS)
        )
    position, notes = headers.header_position(head) if options.skip is None else 0, []
    header, body = head[position], head[position + 1 :]
    if any(map(any, head[:position])):
        notes.append(trn("Skipped {count} row above the header.", "Skipped {count} rows above the header.", position))
    if not (options.header and (options.skip is not None or headers.is_header(header, body, expected=True))):
        if options.header:
            notes.append(
                tr(
                    "The first row is like the others, so it is read as data. If it is the header, give skip={skip}.",
                    skip=position,
                )
            )
        return _Top([""] * len(header), position + (options.skip_below or 0), notes)
    header = ["", *header] if headers.has_row_names(header, body) else header
    below = headers.import_rows(body) if options.skip_below is None else options.skip_below
    if options.skip_below is None and below:
        notes.append(
            trn(
                "Skipped {count} row of survey metadata below the header.",
                "Skipped {count} rows of survey questions and metadata below the header.",
                below,
            )
        )
    elif options.skip_below is None and len(body) > 2 and headers.is_second_header(body[0], body[1:], options.missing):
        line, cell = (options.skip or 0) + position + 2, next(filter(None, body[0]))[:60]
        raise BayesError(
            tr(
                'Row {row} of {source} holds text such as "{cell}" that fits none of its columns.',
                row=line,
                source=source,
                cell=cell,
            ),
            tr("Delete that row, or keep it out of the range.")
            if options.is_range
            else tr("If it holds questions or units, give read() skip_below=1. If it is data, give skip_below=0."),
        )
    return _Top(header, position + 1 + below, notes)


def _ragged(line: int, cells: int, width: int, source: str) -> BayesError:
    return BayesError(
        trn(
            "Row {row} of {source} has {count} cell, but the header has {width}.",
            "Row {row} of {source} has {count} cells, but the header has {width}.",
            cells,
            row=line,
            source=source,
            width=width,
        ),
        tr(
            "A name or value that holds the separator must be in quotes, and a missing value still needs its "
            "separator. To pass over a broken header, give read() skip=1 and header=FALSE."
        ),
    )


def check_cells(count: int, source: str) -> None:
    """Refuses a table past the limit."""
    if count > MOST_CELLS:
        raise BayesError(
            tr("A table may hold {most:,} cells at most, and {source} has more.", most=MOST_CELLS, source=source)
        )


@without_collection()
def _transposed(rows: Iterator[Row], width: int, first_line: int, source: str) -> tuple[list[Cells], dict[int, int]]:
    """The body as columns, and the length of each row that was too short."""
    columns: list[list[Any]] = [[] for _ in range(width)]
    short: dict[int, int] = {}
    while chunk := list(islice(rows, 512)):
        if set(map(len, chunk)) != {width}:
            for offset, row in enumerate(chunk):
                line, used = first_line + len(columns[0]) + offset, headers.filled(list(map(text_of, row)))
                if used and used[-1] >= width:
                    raise _ragged(line, len(row), width, source)
                if used and len(row) < width:
                    short[line] = len(row)
                chunk[offset] = [*row[:width], *[""] * (width - len(row))]
        for column, cells in zip(columns, zip(*chunk, strict=True), strict=True):
            column.extend(cells)
        check_cells(len(columns[0]) * width, source)
    return list(map(ListCells, columns)), short


def _first_rows(rows: Iterator[Row], count: int) -> Iterator[Row]:
    """Up to `count` rows that hold anything, and the empty ones among them."""
    for row in rows:
        count -= any(map(text_of, row))
        if count < 0:
            return
        yield row


def _empty_or_header(columns: Sequence[Cells], header: Sequence[str]) -> Mask:
    """The rows in which every cell is blank or one of the header's. Exports pasted together repeat their header."""
    names, rows = {"", *header}, np.ones(len(columns[0]), dtype=bool)
    for column in columns:
        if not (rows := rows & column.among(names)).any():
            break
    return rows


def _repeated_headers(
    columns: Sequence[Cells], header: list[str], suspects: Mask, first_line: int, source: str
) -> Mask:
    """Of the suspect rows, those that are empty or are the header again."""
    rows = np.flatnonzero(suspects)
    cells = [column.take(suspects) for column in columns]
    junk = np.logical_and.reduce([column.among([""]) for column in cells])
    for place in np.flatnonzero(~junk).tolist():
        row = [column.texts(place, place + 1)[0] for column in cells]
        junk[place] = row == header
        if row != header and sorted(row) == sorted(header):
            message = tr(
                "Row {row} of {source} repeats the header with its columns in another order.",
                row=first_line + rows[place],
                source=source,
            )
            raise BayesError(message, tr("Give every part of the file the same order of columns."))
    suspects[rows] = junk
    return suspects


def _footnotes(columns: Sequence[Cells], lines: Ints) -> int:
    """How many rows at the end are lone pieces of text, set apart from the table by an empty row."""
    for count in range(1, min(10, len(lines))):
        cells = [
            text for column in columns for text in column.texts(len(lines) - count, len(lines) - count + 1) if text
        ]
        if len(cells) != 1 or is_numeral(cells[0]) or (len(columns) == 1 and " " not in cells[0]):
            break
        if lines[-count] - lines[-count - 1] > 1:
            return count
    return 0


def refuse_summaries(
    table: Table, columns: dict[str, Cells], lines: Ints, place: Callable[[int], str], is_range: bool
) -> None:
    """Refuses a table that holds a row of totals, means or the like."""
    if (found := totals.first_summary_row(table, columns, lines)) is None:
        return
    if is_range:
        hint = tr("Leave it out of the range. If it is data, move it higher up.")
    elif found.row > 1 and found.row >= table.size - 8:
        hint = tr(
            "Delete it, or stop above it with read(..., rows={above}). If it is data, say rows={size}.",
            above=found.row,
            size=table.size,
        )
    else:
        hint = tr("Delete it. If it is data, give read() rows={size}.", size=table.size)
    message = tr("There seems to be a totals row, not data, in {place}.", place=place(found.row))
    raise BayesError(f"{message} {found.reason}", hint)


def column_names(header: Iterable[str]) -> list[str]:
    """In one spelling, with V1, V2 and so on for those that are blank."""
    names = (unicodedata.normalize("NFC", " ".join(name.split())) for name in header)
    return [name or f"V{position}" for position, name in enumerate(names, start=1)]


def unique_names(names: Sequence[str]) -> list[str]:
    """Columns that share a name are numbered."""
    counts, seen = Counter(names), Counter[str]()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if counts[name] == 1 else f"{name}.{seen[name]}")
    return numbered


def table_from_rows(rows: Iterable[Row], source: str, options: Options, read_body: BodyReader | None = None) -> Table:
    """The table in a file's, a sheet's or a range's rows."""
    remaining = islice(rows, options.skip or 0, None)
    head = list(islice(remaining, HEAD_ROWS))
    header, skipped, notes = _top([list(map(text_of, row)) for row in head], source, options)
    first_line, short = (options.skip or 0) + skipped + 1, dict[int, int]()
    if options.rows is not None or not (columns := read_body and read_body(first_line - 1, len(header))):
        body = islice(chain(head, remaining), skipped, None)
        columns, short = _transposed(
            body if options.rows is None else _first_rows(body, options.rows), len(header), first_line, source
        )
    check_cells(len(columns[0]) * len(columns), source)
    keep = _empty_or_header(columns, header)
    if keep.any():
        keep = _repeated_headers(columns, header, keep, first_line, source)
        if repeats := int((keep & ~columns[headers.filled(header)[0]].among([""])).sum()) if any(header) else 0:
            notes.append(
                trn("Skipped {count} repeat of the header.", "Skipped {count} repeats of the header.", repeats)
            )
        columns = [column.take(~keep) for column in columns]
    lines = np.flatnonzero(~keep).astype(np.int32) + first_line
    if footnotes := _footnotes(columns, lines):
        notes.append(
            trn(
                "Skipped {count} row of notes below the table.",
                "Skipped {count} rows of notes below the table.",
                footnotes,
            )
        )
        columns, lines = [column.take(lines < lines[-footnotes]) for column in columns], lines[:-footnotes]
    if not len(lines):
        message = tr("There is a header in {source}, but no data below it.", source=source)
        raise BayesError(message, tr("If it has some, check its encoding=."))
    needed = max(headers.filled(header), default=len(header) - 1) + 1
    for line, length in short.items():
        if length < needed and line <= lines[-1]:
            raise _ragged(line, length, needed, source)
    return _typed(header, columns, lines, source, options, notes)


def _typed(
    header: list[str], columns: Sequence[Cells], lines: Ints, source: str, options: Options, notes: list[str]
) -> Table:
    used = [place for place, name in enumerate(header) if name or not columns[place].among([""]).all()]
    every = column_names(header)
    names = [every[place] for place in used]
    named = dict(zip(unique_names(names), (columns[place] for place in used), strict=True))

    def place(row: int) -> str:
        return tr("row {row} of {source}", row=lines[row], source=source)

    evidence = cache(lambda: decimal_evidence({text for column in columns[:200] for text in column.texts(0, 50)}))
    context = Context(
        place, options.decimal, evidence, options.commas_likely, options.is_range, options.missing, options.keep
    )
    loaders: dict[str, Callable[[], Vector]] = {
        name: cache(partial(typed_column, name, cells, context)) for name, cells in named.items()
    }
    shared = [name for name, count in Counter(names).items() if count > 1]
    notes += [tr("The columns named {name} are numbered, as {name}.1 and so on.", name=name) for name in shared]
    if label := totals.odd_last_label(named, len(lines)):
        notes.append(
            tr('The last row is labelled "{label}", but holds no average, so it is read as data.', label=label)
        )
    row_names = next(iter(named)) if any(header) and not header[used[0]] else None
    table = Table(loaders, len(lines), tuple(notes), row_names)
    if options.rows is None:
        refuse_summaries(table, named, lines, place, options.is_range)
    return table
