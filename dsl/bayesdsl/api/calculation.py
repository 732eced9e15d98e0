"""Runs statements for one cell. They are syntax trees over bound values, so no cell's text joins any source."""

import time
from collections.abc import Mapping
from functools import lru_cache, reduce
from itertools import zip_longest
from typing import Any, Self, TypeAlias, cast

import numpy as np

from bayesdsl.analysis.outcome import Finished, Outcome
from bayesdsl.api.result import describe
from bayesdsl.api.session import Session
from bayesdsl.errors import BayesError, Span
from bayesdsl.inference.domains import between
from bayesdsl.interpreter.catalog import FAMILIES, OPTIONS, PARAMETERS
from bayesdsl.interpreter.run import execute
from bayesdsl.interpreter.scope import Value
from bayesdsl.interpreter.statements import VOCABULARY
from bayesdsl.interpreter.study import ParameterFamily
from bayesdsl.interpreter.values import one_of
from bayesdsl.messages import language, tr
from bayesdsl.numerics.arrays import Ints
from bayesdsl.progress import listening
from bayesdsl.render.description import Column, Figure
from bayesdsl.render.grid import Cell, Grid, as_grid, clipped, column_cells
from bayesdsl.render.points import columns_of
from bayesdsl.results.evidence import labels
from bayesdsl.syntax import nodes
from bayesdsl.syntax.parser import parse_items
from bayesdsl.tables.bulk import without_collection
from bayesdsl.tables.objects import from_python
from bayesdsl.tables.ranges import Line, Matrix, Range, bound, side_by_side
from bayesdsl.tables.vector import Vector

Answer: TypeAlias = Cell | Grid
LONGEST_SECONDS = 20  # a host waits for each cell, and shows nothing meanwhile
_NOWHERE = Span(0, 0)
_DIRECTIONS = {"greater": ">", ">": ">", "less": "<", "<": "<"}
_OPTIONS = ("prior", "odds", "level", *OPTIONS, *PARAMETERS)  # what the text of a hypothesis may set


@lru_cache(maxsize=256)
def _items(text: str) -> tuple[nodes.Item, ...]:
    return parse_items(text, VOCABULARY)


class Calculation:
    """A session of its own for one call, with no access to files. Each statement's result is then known as `it`."""

    def __init__(self, **values: object) -> None:
        self._deadline = time.monotonic() + LONGEST_SECONDS
        self._session = Session(files=False, progress=self._check_time, lang=language())
        self._pending: list[nodes.Item] = []
        self._names = self._session.scope.names
        self._session.bind(**values)

    def _check_time(self, message: str) -> None:
        if time.monotonic() > self._deadline:
            raise BayesError(
                tr("This takes over {seconds} seconds, which is too long for a cell.", seconds=LONGEST_SECONDS),
                tr("Run it as a script, with the bayesdsl command."),
            )

    def script(self, script: Any, names_and_ranges: tuple[Any, ...]) -> Self:
        """Runs the text of a cell, or of a column with one line a cell."""
        self._names.update(bound(names_and_ranges))
        values = [step.value for step in self._session.steps(Range("script", script).script())]
        if not values or values[-1] is None:
            raise BayesError(
                tr("The script has no result to show."), tr("For example: {example}", example="test k=65 n=100")
            )
        self._names["it"] = values[-1]
        return self

    def given(self, /, **values: object) -> Self:
        """Gives the next statement these arguments."""
        for name, value in values.items():
            self._names[key := f"{name}="] = from_python(name, value)
            node = nodes.String(_NOWHERE, value) if isinstance(value, str) else nodes.Name(_NOWHERE, key)
            self._pending.append(nodes.Argument(_NOWHERE, nodes.Name(_NOWHERE, name), node))
        return self

    def distribution(self, name: str, cell: Any) -> Self:
        """Gives the next statement an argument whose cell names a distribution."""
        items = _items(Range(name, cell).text())
        if len(items) != 1 or not isinstance(items[0], nodes.Call | nodes.Name):
            raise BayesError(tr('{name} must be text that names one distribution, such as "normal(0, 1)".', name=name))
        self._pending.append(nodes.Argument(_NOWHERE, nodes.Name(_NOWHERE, name), items[0]))
        return self

    def _hypothesis(self, family: str, hypothesis: Any, raw_data: bool) -> tuple[nodes.Item, ...]:
        cells, kind = Range("hypothesis", hypothesis), FAMILIES[family]
        word = cells.text().casefold()
        if word in ("", "two-sided", "two.sided", "two sided"):
            return ()
        if isinstance(kind, ParameterFamily) and word in _DIRECTIONS:
            return _items(f"{kind.parameter} {_DIRECTIONS[word]} {kind.null}")
        if isinstance(kind, ParameterFamily) and not isinstance(cells.single(), str):
            self._names["null"] = cells.line().vector
            return _items(f"vs {'mu' if raw_data and family == 't' else kind.parameter}=null")
        items = _items(cells.text())
        for item in items:
            is_option = isinstance(item, nodes.Argument) and item.name.text in _OPTIONS
            if not (is_option or isinstance(item, nodes.Relation | nodes.Membership | nodes.Versus)):
                raise BayesError(
                    tr('hypothesis must be text such as "delta>0" or "vs p=0.25", or "greater" or "less".')
                )
        return items

    def claims(self, family: str, prior: Any, hypothesis: Any, *, raw_data: bool = False) -> Self:
        """Gives the next statement the prior and the hypothesis that two cells state."""
        one_of("family", family, FAMILIES)
        if (cell := (cells := Range("prior", prior)).single()) is not None:
            if not isinstance(cell, str) and getattr(FAMILIES[family], "parameter", "") == "delta" and family != "z":
                self._names["width"] = cells.line().vector
                self._pending += _items("prior=cauchy(0, width)")
            else:
                self.distribution("prior", prior)
        self._pending += self._hypothesis(family, hypothesis, raw_data)
        return self

    def _execute(self, statement: nodes.Statement) -> Self:
        with listening(self._check_time):
            outcome = execute(self._session.scope, statement)
        assert outcome is not None
        self._names["it"], self._pending = outcome, []
        return self

    def run(self, verb: str, *texts: str) -> Self:
        """Runs the statement with these items, each text parsed on its own, and then those that it was given."""
        items = (*(item for text in texts for item in _items(text)), *self._pending)
        return self._execute(nodes.Command(_NOWHERE, verb, None, items))

    def named(self, verb: str, factors: str) -> Self:
        """Runs a statement about the last result, and these factors of its model."""
        parts = [nodes.String(_NOWHERE, name) for name in factors.split(":") if name]
        chain = (
            [
                reduce(
                    lambda left, right: nodes.Binary(_NOWHERE, ":", left, right),
                    parts[1:],
                    cast(nodes.Expression, parts[0]),
                )
            ]
            if parts
            else []
        )
        return self._execute(nodes.Command(_NOWHERE, verb, None, (*_items("it"), *chain, *self._pending)))

    def plotted(self, kind: str) -> Self:
        """Runs `plot` on the last result, unless that is already a plot."""
        if isinstance(last := self._names["it"], Finished) and isinstance(last.record(), Figure) and not kind:
            return self
        items = (nodes.Name(_NOWHERE, word) for word in ("it", kind) if word)
        return self._execute(nodes.Command(_NOWHERE, "plot", None, tuple(items)))

    def updated(self, credences: Matrix, evidence: Matrix) -> list[float]:
        """The credences after each row of likelihoods. If both name the hypotheses, the names match them up."""
        count, by_name = credences.values.size, credences.across and evidence.across
        numbered = [tr("hypothesis {number}", number=place + 1) for place in range(count)]

        def beliefs(matrix: Matrix, row: int) -> nodes.Beliefs:
            entries = zip(matrix.across if by_name else numbered, matrix.values[row].tolist(), strict=True)
            return nodes.Beliefs(
                _NOWHERE, tuple((nodes.Name(_NOWHERE, name), nodes.Number(_NOWHERE, x)) for name, x in entries)
            )

        steps = (
            nodes.Evidence(
                _NOWHERE, nodes.Name(_NOWHERE, tr("number {row}", row=row + 1)), False, beliefs(evidence, row)
            )
            for row in range(len(evidence.values))
        )
        self._execute(nodes.Hypotheses(_NOWHERE, beliefs(credences, 0), tuple(steps)))
        return list(self._field("posterior").values.tolist())

    def _field(self, name: str) -> Vector:
        outcome = self._names["it"]
        assert isinstance(outcome, Outcome)
        return outcome.field(name)

    def answer(self, output: Any = None, default: str = "bf10") -> Answer:
        """The field that a cell names, or with "all" the whole result."""
        name = Range("output", output).text().casefold() or default
        return _shown(self._names["it"] if name == "all" else self._field(name))

    @without_collection()
    def beside(self, first: Line, kept: Ints, output: Any = None) -> Answer:
        """The same, laid out like a line of input, with each value beside the row that it came from."""
        name = Range("output", output).text().casefold() or "bf10"
        tables = (
            [table for table in describe(self._names["it"]).tables if table.size == len(kept)] if name == "all" else []
        )
        if not tables and (name == "all" or len(self._field(name)) != len(kept)):
            return self.answer(output)
        columns = tables[0].columns if tables else [Column(name, self._field(name))]
        grid = np.full((first.start + kept[-1] + 1, len(columns)), "", dtype=object)
        for place, column in enumerate(columns):
            grid[first.start + kept, place] = column_cells(column)
        rows, names = grid.tolist(), [column.name for column in columns]
        if first.start:
            rows[first.start - 1] = names
        elif tables:  # there is no room above the first row
            rows.append(names)
        return [list(row) for row in zip(*rows, strict=True)] if first.range.height == 1 else rows


def _shown(value: Value) -> Answer:
    if not isinstance(value, Vector):
        if (description := describe(value)).chart is None:
            return as_grid(description)
        columns = ([clipped(column.name), *column_cells(column)] for column in columns_of(description.chart))
        return [list(row) for row in zip_longest(*columns, fillvalue="")]
    if value.values.ndim == 2:
        return [column_cells(Column("", Vector(row))) for row in value.values]
    cells = column_cells(Column("", value))
    if value.names and len(cells) > 1:
        return [[clipped(name), cell] for name, cell in zip(value.names, cells, strict=True)]
    return [[cell] for cell in cells] if len(cells) > 1 else cells[0] if cells else ""


def summary_test(family: str, statistics: Mapping[str, Any], prior: Any, hypothesis: Any, output: Any) -> Answer:
    """Columns of statistics run as one batch, and each answer lands beside the row that it came from."""
    lines = {name: Range(name, cells).line() for name, cells in statistics.items()}
    columns = {name: line for name, line in lines.items() if line.range.size > 1}
    values, kept = side_by_side(columns, complete=True) if columns else ({}, np.zeros(1, np.int64))
    given = {name: values[name] if name in columns else line.present() for name, line in lines.items()}
    calculation = Calculation().given(**given).claims(family, prior, hypothesis)
    if not columns:
        return calculation.run("test").answer(output)
    first = next(iter(columns.values()))
    try:
        return calculation.run("test").beside(first, kept, output)
    except BayesError as error:
        error.row = error.row and int(kept[error.row - 1]) + first.start + 1
        raise


def evidence_labels(line: Line) -> list[Cell]:
    """The strength of each Bayes factor in words, with a blank for each header or blank cell."""
    between(0, np.inf).check(line.range.name, line.present().values)
    words = labels(np.log(line.vector.values))
    return [
        *[""] * line.start,
        *("" if x != x else tr(str(word)) for x, word in zip(line.vector.values, words.labels(), strict=True)),
    ]
