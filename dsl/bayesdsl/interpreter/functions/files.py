"""The functions that read and write files."""

import codecs

from bayesdsl.analysis.outcome import Finished, Outcome
from bayesdsl.errors import BayesError, listing
from bayesdsl.inference.domains import PROBABILITY, whole_numbers
from bayesdsl.interpreter.functions.calls import Function, Given
from bayesdsl.interpreter.scope import Host, Value
from bayesdsl.interpreter.values import as_number, as_table, as_text, one_of
from bayesdsl.messages import N_, tr, trn
from bayesdsl.render import accounts
from bayesdsl.render.description import Column
from bayesdsl.render.saving import save
from bayesdsl.results.record import Message
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector


def read(host: Host, path: str, given: Given | None = None) -> Table:
    """The table in a file, under the options of a call to read()."""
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


def _write(given: Given) -> Value:
    from bayesdsl.render.exports import FORMATS

    value, path = given.named["x"], given.host.check_output(given.host.path(as_text("path", given.named["path"])))
    if isinstance(value, Outcome):
        columns = accounts.describe(value.record()).blocks()[0]
    else:
        table = as_table("x", value)
        columns = [Column(name, table.column(name), "plain") for name in table.names]
    if path.suffix.lower() not in FORMATS:
        raise BayesError(tr("A table's file must end in {endings}.", endings=listing(FORMATS, "or")), argument="path")
    save(path, FORMATS[path.suffix.lower()](columns))
    return Finished(
        Message(trn("Wrote {count} row to {path}.", "Wrote {count} rows to {path}.", len(columns[0].vector), path=path))
    )


FUNCTIONS = {
    "read": Function(
        lambda given: read(given.host, as_text("path", given.named["path"]), given),
        ("path",),
        ("sheet", "encoding", "sep", "decimal", "na", "keep", "header", "skip", "skip_below", "rows"),
        N_("Reads a table from a text file, a workbook, or a data file of SPSS, Stata, SAS or R."),
    ),
    "write": Function(_write, ("x", "path"), (), N_("Saves a table, or a result's table, as a .csv or .xlsx file.")),
}
