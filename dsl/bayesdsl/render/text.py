"""Plain text for terminals, and Markdown."""

import re
import textwrap

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.messages import Speaking, tr
from bayesdsl.render.cells import preview, printable, shown
from bayesdsl.render.description import Column, Description, Listing

_MOST_ELEMENTS_SHOWN = 1000


def display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return max(int(wcswidth(text)), 0)


def _table_lines(table: Listing) -> list[str]:
    columns, more = preview(table)
    padded = []
    for column, cells in zip(table.columns, columns, strict=True):
        widths = list(map(display_width, cells))
        gaps = [" " * (max(widths) - width) for width in widths]
        pairs = zip(cells, gaps, strict=True) if column.vector.kind == "text" else zip(gaps, cells, strict=True)
        padded.append([first + second for first, second in pairs])
    rows = ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
    return [*([f"{printable(table.caption)}:"] if table.caption else []), *rows, *([more] if more else [])]


def bare_values(column: Column) -> str:
    hidden = len(column.vector) - _MOST_ELEMENTS_SHOWN
    if hidden > 0:
        column = column._replace(vector=column.vector.take(np.arange(_MOST_ELEMENTS_SHOWN)))
    words = shown(column)
    if column.vector.kind == "text" and len(words) > 1:
        words = [f'"{word}"' for word in words]
    line = " ".join(words) if words else tr("(no values)")
    return (textwrap.fill(line, 100) if len(words) > 1 else line) + (
        "\n" + tr("... and {count:,} more", count=hidden) if hidden > 0 else ""
    )


def as_text(description: Description) -> str:
    if not description.title and description.values:
        return bare_values(description.values[0])
    body = list(map(printable, description.lines))
    for table in description.tables:
        body += ["", *_table_lines(table)] if body else _table_lines(table)
    notes = list(map(printable, description.notes))
    body += ["", *notes] if description.tables and notes else notes
    if not description.title:
        return "\n".join(body)
    return "\n".join([printable(description.title), *(f"  {line}" if line else "" for line in body)])


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|$&~#]|(?<!\w)_|_(?!\w))", r"\\\1", printable(text))


def as_markdown(description: Description) -> str:
    if not description.title and description.values:
        return _escaped(bare_values(description.values[0]).replace("\n", " "))
    blocks = [f"**{_escaped(description.title)}**" if description.title else ""]
    blocks.append("\n".join(f"- {_escaped(line.strip())}" for line in description.lines if line.strip()))
    for table in description.tables:
        columns, more = preview(table)
        header, *rows = (f"| {' | '.join(map(_escaped, row))} |" for row in zip(*columns, strict=True))
        rule = "|".join(":--" if column.vector.kind == "text" else "--:" for column in table.columns)
        blocks += [_escaped(table.caption), "\n".join([header, f"|{rule}|", *rows]), more or ""]
    return "\n\n".join(filter(None, [*blocks, *map(_escaped, description.notes)]))


def _error_lines(error: BayesError, origin: str | None) -> list[str]:
    lines = []
    if error.line is not None and error.column is not None and error.span is not None:
        start = max(0, error.column - 80)
        source = error.source_line.rstrip("\r").replace("\t", " ")
        before, rest = source[start : error.column - 1], source[error.column - 1 : start + 140]
        before, fault = (
            printable(f"...{before}" if start else before),
            printable(rest[: error.span.end - error.span.start]),
        )
        place = tr("line {line}, column {column}", line=error.line, column=error.column)
        lines += [
            f"{printable(origin)}, {place}" if origin else place,
            f"  {before}{printable(rest)}",
            f"  {' ' * display_width(before)}{'^' * max(1, display_width(fault))}",
        ]
    lines.append(tr("Error: {message}", message=printable(error.message)))
    return [*lines, tr("Hint: {hint}", hint=printable(error.hint))] if error.hint else lines


def error_text(error: BayesError, origin: str | None = None) -> str:
    """The place, the line with a caret under the fault, the cause, and the hint."""
    with Speaking(error.language):
        return "\n".join(_error_lines(error, origin))
