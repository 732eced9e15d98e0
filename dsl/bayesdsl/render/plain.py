"""Descriptions of the values that are not results: vectors, tables and priors."""

from dataclasses import replace

import numpy as np

from bayesdsl.messages import N_, tr, trn
from bayesdsl.render.description import Column, Description, Listing, text_column
from bayesdsl.tables.table import MARGIN, Table
from bayesdsl.tables.vector import Vector

_KINDS = {"number": N_("number"), "logical": N_("logical")}


def _column_type(vector: Vector) -> str:
    if vector.flaw:
        kind = tr("unusable")
    elif vector.is_date:
        kind = tr("date")
    elif vector.is_coded:
        kind = trn("labelled codes, {count} level", "labelled codes, {count} levels", len(vector.as_factor().levels))
    elif vector.kind == "text":
        kind = trn("text, {count} level", "text, {count} levels", len(vector.as_factor().levels))
    else:
        kind = tr(_KINDS[vector.kind])
    missing = int(np.isnan(vector.values).sum())
    return tr("{kind}, {count:,} missing", kind=kind, count=missing) if missing else kind


def describe_table(table: Table) -> Description:
    """Its size, the type of each column, and its first rows."""
    vectors = {name: table.column(name) for name in table.names}
    rows, width = trn("{count} row", "{count} rows", table.size), trn("{count} column", "{count} columns", len(vectors))
    columns = [
        Column(name, vector.as_factor() if vector.is_coded else vector, "plain") for name, vector in vectors.items()
    ]
    if table.row_names == MARGIN:
        return Description("", tables=[Listing("", columns)])
    return Description(
        tr("table of {rows} and {columns}", rows=rows, columns=width),
        [f"{name}: {_column_type(vector)}" for name, vector in vectors.items()],
        tables=[Listing("", columns, preview=8)],
        notes=[*table.notes, *(vector.flaw for vector in vectors.values() if vector.flaw)],
    )


def describe_vector(vector: Vector) -> Description:
    """It has no title, which tells each format to show it bare."""
    if vector.values.ndim == 2:
        columns = [Column(f"[,{j + 1}]", replace(vector, values=row), "plain") for j, row in enumerate(vector.values.T)]
        return Description("", tables=[Listing("", columns)])
    if vector.names is not None and len(vector) > 1:
        return Description(
            "", tables=[Listing("", [text_column("name", vector.names), Column("value", vector, "plain")])]
        )
    return Description("", values=[Column("value", vector, "plain")])
