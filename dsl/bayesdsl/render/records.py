"""JSON and CSV, which carry every row at full precision."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import replace

from bayesdsl.messages import english
from bayesdsl.render.cells import Datum, data, printable
from bayesdsl.render.description import Column, Description


def as_json(description: Description) -> str:
    """One strict object, on one line."""
    record: dict[str, object] = {"title": english(description.title)} if description.title else {}
    for column in description.values:
        values = data(column)
        record[column.name] = values[0] if len(values) == 1 else values
    if description.tables:
        record["tables"] = [
            {"caption": english(table.caption), "columns": {column.name: data(column) for column in table.columns}}
            for table in description.tables
        ]
    if description.notes:
        record["notes"] = list(map(english, description.notes))
    return json.dumps(record, allow_nan=False)


def inert(text: str) -> str:
    """A spreadsheet would run text that starts like a formula, so that gets an apostrophe in front."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _csv_cells(column: Column) -> list[Datum]:
    if column.vector.kind != "number":
        factor = column.vector.as_factor()
        column = column._replace(
            vector=replace(factor, levels=tuple(inert(printable(english(level))) for level in factor.levels))
        )
    return data(column, beyond_range="{}")


def _csv_block(columns: Sequence[Column]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(inert(printable(column.name)) for column in columns)
    writer.writerows(zip(*map(_csv_cells, columns), strict=True))
    return out.getvalue().removesuffix("\n")


def as_csv(description: Description) -> str:
    """With an empty line between blocks."""
    return "\n\n".join(map(_csv_block, description.blocks()))
