"""The functions that read, make and reshape tables."""

import codecs

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference.domains import PROBABILITY, whole_numbers
from bayesdsl.interpreter.calls import Function, Given
from bayesdsl.interpreter.scope import Host, Value
from bayesdsl.interpreter.values import (
    as_number,
    as_table,
    as_text,
    as_vector,
    common_length,
    one_of,
)
from bayesdsl.messages import N_, tr
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector


def read(host: Host, path: str, given: Given | None = None) -> Table:
    from bayesdsl.tables.files import read_table
    from bayesdsl.tables.layout import Options

    location, given = host.path(path), given or Given({}, [], host)
    chosen, sheet = given.named.get("sheet"), None
    if chosen is not None:
        is_name = isinstance(chosen, Vector) and chosen.kind == "text"
        sheet = as_text("sheet", chosen) if is_name else int(as_number("sheet", chosen, whole_numbers(1)))
    encoding, decimal, separator = given.text("encoding"), given.text("decimal"), given.text("sep")
    try:
        encoding = None if encoding is None else codecs.lookup(encoding).name.removesuffix("-sig")
    except (LookupError, ValueError):
        raise BayesError(tr("There is no encoding {encoding}.", encoding=encoding), argument="encoding") from None
    if separator is not None:
        separator = one_of("sep", separator, (",", ";", "|", " ", ":", "\\t")).replace("\\t", "\t")
    options = Options(
        None if decimal is None else "." if one_of("decimal", decimal, (".", ",")) == "." else ",",
        skip=given.whole("skip", 0),
        rows=given.whole("rows", 1),
        header=given.number("header", PROBABILITY) != 0,
        skip_below=given.whole("skip_below", 0),
        missing=tuple(given.words("na")),
        keep=tuple(given.words("keep")),
    )
    host.inputs.add(location.resolve())
    return read_table(location, path, options, sheet, encoding, separator)


def _subset(given: Given) -> Value:
    table, condition = as_table("data", given.named["data"]), as_vector("condition", given.named["condition"])
    if condition.kind != "logical" or len(condition) != table.size:
        raise BayesError(
            tr("The condition must be true or false for each row."), tr("For example: subset(d, age >= 18)")
        )
    rows = np.flatnonzero(condition.values == 1)
    if not len(rows):
        raise BayesError(tr("No row meets the condition."), tr("Text is compared exactly, case included."))
    return table.take(rows)


def _data_frame(given: Given) -> Value:
    columns = {name: as_vector(name, value) for name, value in given.rest if name}
    if not columns or len(columns) < len(given.rest):
        raise BayesError(
            tr("Each column needs a name of its own."), tr("For example: data.frame(x=c(1, 2), y=c(3, 4))")
        )
    size = common_length({name: len(column) for name, column in columns.items()})
    return Table.of({name: c if len(c) == size else c.take(np.zeros(size, np.int64)) for name, c in columns.items()})


def _longer(given: Given) -> Value:
    from bayesdsl.tables.reshape import longer

    factors = {name: as_vector(name, value) for name, value in given.rest if name}
    if len(factors) < len(given.rest):
        raise BayesError(tr("Each factor needs a name of its own."), tr('For example: time=c("before", "after")'))
    columns = given.words("columns") if "columns" in given.named else None
    return longer(as_table("data", given.named["data"]), columns, given.text("value") or "value", factors)


TABLE_FUNCTIONS = {
    "read": Function(
        lambda given: read(given.host, as_text("path", given.named["path"]), given),
        ("path",),
        ("sheet", "encoding", "sep", "decimal", "na", "keep", "header", "skip", "skip_below", "rows"),
        N_("Reads a table from a text file, a workbook, or a data file of SPSS, Stata, SAS or R."),
    ),
    "subset": Function(_subset, ("data", "condition"), (), N_("The rows of a table that meet a condition.")),
    "data.frame": Function(_data_frame, (), (), N_("Makes a table from named vectors."), variadic=True),
    "longer": Function(
        _longer, ("data",), ("columns", "value"), N_("Reshapes one column a condition to one row a measurement."), True
    ),
}
