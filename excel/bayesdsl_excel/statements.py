"""Runs a statement for a cell. It is assembled as a syntax tree over bound values: no cell's text joins any source."""

import re
import time
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from bayesdsl.api.session import Session
from bayesdsl.errors import BayesError, Span
from bayesdsl.interpreter.catalog import FAMILIES
from bayesdsl.interpreter.run import execute
from bayesdsl.interpreter.scope import Value
from bayesdsl.interpreter.sides import PARAMETERS
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Ints
from bayesdsl.progress import listening
from bayesdsl.render.grid import as_grid, column_cells
from bayesdsl.results.description import Column, Outcome
from bayesdsl.results.plain import describe
from bayesdsl.results.study import ParameterFamily
from bayesdsl.syntax import nodes
from bayesdsl.syntax.parser import parse_items
from bayesdsl.tables.bulk import without_collection
from bayesdsl.tables.vector import Vector
from bayesdsl_excel.declaration import ERROR_PREFIX, Answer
from bayesdsl_excel.ranges import Line, Range, side_by_side

LONGEST_SECONDS = 20  # a host waits for each cell, and shows nothing meanwhile
_NOWHERE = Span(0, 0)
_DIRECTIONS = {"greater": ">", ">": ">", "less": "<", "<": "<"}
_OPTIONS = ("prior", "odds", "variance", "units", "baseline", *PARAMETERS)  # what the text of a hypothesis may set

items_of = lru_cache(maxsize=256)(parse_items)


def argument(name: str, value: nodes.Expression | None = None) -> nodes.Argument:
    """`name=value`, or `name=name` for a value that has been bound."""
    return nodes.Argument(_NOWHERE, nodes.Name(_NOWHERE, name), value or nodes.Name(_NOWHERE, name))


def distribution_argument(name: str, cell: Any) -> nodes.Argument:
    items = items_of(Range(name, cell).text())
    if len(items) != 1 or not isinstance(items[0], nodes.Call | nodes.Name):
        raise BayesError(f'{name} must be text that names one distribution, such as "normal(0, 1)".')
    return argument(name, items[0])


class Calculation:
    """A session of its own for one call, with no access to files."""

    def __init__(self, **values: Value) -> None:
        self.deadline = time.monotonic() + LONGEST_SECONDS
        self.session = Session(files=False, progress=self._check_time)
        self.names = self.session.scope.names
        self.names.update(values)

    def _check_time(self, message: str) -> None:
        if time.monotonic() > self.deadline:
            raise BayesError(
                tr("This takes over {seconds} seconds, which is too long for a cell.", seconds=LONGEST_SECONDS),
                tr("Run it as a script, with the bayesdsl command."),
            )

    def _prior(self, family: str, prior: Any) -> tuple[nodes.Item, ...]:
        cell = Range("prior", prior).single()
        if cell is None:
            return ()
        if not isinstance(cell, str) and family == "t":
            self.names["width"] = Range("prior", prior).line().vector
            return items_of("prior=cauchy(0, width)")
        return (distribution_argument("prior", prior),)

    def _hypothesis(self, family: str, hypothesis: Any, raw_data: bool) -> tuple[nodes.Item, ...]:
        cells, kind = Range("hypothesis", hypothesis), FAMILIES[family]
        word = cells.text().casefold()
        if word in ("", "two-sided", "two.sided", "two sided"):
            return ()
        if isinstance(kind, ParameterFamily) and word in _DIRECTIONS:
            return items_of(f"{kind.parameter} {_DIRECTIONS[word]} {kind.null}")
        if isinstance(kind, ParameterFamily) and not isinstance(cells.single(), str):
            self.names["null"] = cells.line().vector
            return items_of(f"vs {'mu' if raw_data and family == 't' else kind.parameter}=null")
        items = items_of(cells.text())
        for item in items:
            is_option = isinstance(item, nodes.Argument) and item.name.text in _OPTIONS
            if not (is_option or isinstance(item, nodes.Relation | nodes.Membership | nodes.Versus)):
                raise BayesError('hypothesis must be text such as "delta>0" or "vs p=0.25", or "greater" or "less".')
        return items

    def claims(self, family: str, prior: Any, hypothesis: Any, *, raw_data: bool = False) -> tuple[nodes.Item, ...]:
        return (*self._prior(family, prior), *self._hypothesis(family, hypothesis, raw_data))

    def run(self, verb: str, *items: nodes.Item) -> Outcome:
        """The outcome is then known as `it`."""
        with listening(self._check_time):
            outcome = execute(self.session.scope, nodes.Command(_NOWHERE, verb, None, items))
        assert isinstance(outcome, Outcome)
        self.names["it"] = outcome
        return outcome


def shown(value: Value | None) -> Answer:
    if value is None:
        raise BayesError("The script has no result to show.")
    if not isinstance(value, Vector):
        return as_grid(describe(value))
    if value.values.ndim == 2:
        return [column_cells(Column("", Vector(row))) for row in value.values]
    cells = column_cells(Column("", value))
    if len(cells) == 1 and value.logs is not None and isinstance(cells[0], str):
        return f"{ERROR_PREFIX}The Bayes factor is {cells[0]}."
    if value.names and len(cells) > 1:
        return [[name[:255], cell] for name, cell in zip(value.names, cells, strict=True)]
    return [[cell] for cell in cells] if len(cells) > 1 else cells[0] if cells else ""


def field_name(output: Any, default: str) -> str:
    return Range("output", output).text().casefold() or default


def answer(outcome: Outcome, output: Any, default: str = "bf10") -> Answer:
    name = field_name(output, default)
    return shown(outcome if name == "all" else outcome.field(name))


@without_collection()
def beside(first: Line, kept: Ints, outcome: Outcome, output: Any) -> Answer:
    """A field, or all of them, laid out like a line of input, with each value beside the row that it came from."""
    name = field_name(output, "bf10")
    tables = [table for table in describe(outcome).tables if table.size == len(kept)] if name == "all" else []
    if not tables and (name == "all" or len(outcome.field(name)) != len(kept)):
        return answer(outcome, output)
    columns = tables[0].columns if tables else [Column(name, outcome.field(name))]
    grid = np.full((first.start + kept[-1] + 1, len(columns)), "", dtype=object)
    for place, column in enumerate(columns):
        grid[first.start + kept, place] = column_cells(column)
    rows, names = grid.tolist(), [column.name for column in columns]
    if first.start:
        rows[first.start - 1] = names
    elif tables:  # there is no room above the first row
        rows.append(names)
    return [list(row) for row in zip(*rows, strict=True)] if first.range.height == 1 else rows


def summary_test(family: str, statistics: Mapping[str, Any], prior: Any, hypothesis: Any, output: Any) -> Answer:
    """Columns of statistics run as one batch, and each answer lands beside the row that it came from."""
    lines = {name: Range(name, cells).line() for name, cells in statistics.items()}
    columns = {name: line for name, line in lines.items() if line.range.size > 1}
    values, kept = side_by_side(columns, complete=True) if columns else ({}, np.zeros(1, np.int64))
    calculation = Calculation(**values, **{name: line.present() for name, line in lines.items() if name not in columns})
    items = (*map(argument, statistics), *calculation.claims(family, prior, hypothesis))
    if not columns:
        return answer(calculation.run("test", *items), output)
    first = next(iter(columns.values()))
    try:
        outcome = calculation.run("test", *items)
    except BayesError as error:
        error.message = re.sub(
            r"\(row (\d+)\)", lambda row: f"(row {kept[int(row[1]) - 1] + first.start + 1})", error.message
        )
        raise
    return beside(first, kept, outcome, output)
