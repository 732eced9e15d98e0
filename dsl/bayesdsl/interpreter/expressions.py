"""Evaluates an expression, taking names from a table first and the script second."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from bayesdsl.analysis.outcome import Outcome
from bayesdsl.errors import BayesError, did_you_mean, listing
from bayesdsl.inference.priors import DISTRIBUTIONS
from bayesdsl.interpreter import indexing, operators
from bayesdsl.interpreter.functions import FUNCTIONS
from bayesdsl.interpreter.functions.basic import concatenate
from bayesdsl.interpreter.functions.calls import Given
from bayesdsl.interpreter.scope import Scope, Value
from bayesdsl.interpreter.values import as_numbers, as_table, as_vector, noun
from bayesdsl.messages import N_, tr
from bayesdsl.syntax import nodes
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector

CONSTANTS = {
    "TRUE": Vector(np.ones(1), "logical"),
    "FALSE": Vector(np.zeros(1), "logical"),
    "NA": Vector(np.full(1, np.nan), "logical"),
    "Inf": Vector.of(math.inf),
    "pi": Vector.of(math.pi),
}
_R_FUNCTIONS = {
    "read.csv": N_('Use read("file.csv").'),
    "read_csv": N_('Use read("file.csv").'),
    "library": N_("Nothing needs loading: leave this line out."),
    "print": N_("A name or expression on its own prints."),
    "write.csv": N_('Use write(d, "file.csv").'),
    "paste0": N_('Use paste(a, b, sep="").'),
    "cbind": N_('Choose columns with d[c("a", "b")], and add one with d$x <- values.'),
    "pivot_wider": N_("Use wider(); see: help wider"),
    "as.factor": N_("Use factor(x)."),
    "Error": N_("For repeated measures, add subject=id."),
    "summary": N_("For a table, write: describe d. A result's name on its own prints it."),
    "t.test": N_("Write, for example: test y ~ group data=d"),
    "ttestBF": N_("Write, for example: test y ~ group data=d"),
    "proportionBF": N_("Write, for example: test k=65 n=100"),
    "binom.test": N_("Write, for example: test k=65 n=100"),
    "anovaBF": N_("Write, for example: compare y ~ a * b data=d"),
    "lmBF": N_("Write, for example: test y ~ a + b data=d"),
    "matrix": N_("A matrix is written by rows: [[1, 2], [3, 4]]"),
    "pivot_longer": N_("Use longer(); see: help longer"),
    "filter": N_("Use subset(d, condition)."),
}


def bind(
    call: nodes.Call, required: tuple[str, ...], optional: tuple[str, ...] = (), variadic: bool = False
) -> tuple[dict[str, Any], list[tuple[str | None, Any]]]:
    """Match a call's arguments to parameters as R does: by name first, and then by position."""
    name, parameters = call.function.text, required + optional
    usage = tr("Write {usage}.", usage=f"{name}({', '.join([*required, *(f'{option}=' for option in optional)])})")
    bound: dict[str, nodes.Expression | nodes.Formula] = {}
    for item in call.arguments:
        if isinstance(item, nodes.Argument) and (item.name.text in parameters or not variadic):
            if item.name.text not in parameters:
                raise BayesError(
                    tr("{name}() has no argument {name2}.", name=name, name2=item.name.text), usage, span=item.span
                )
            if item.name.text in bound:
                raise BayesError(tr("{name} is given twice.", name=item.name.text), span=item.span)
            bound[item.name.text] = item.value
    vacant = [parameter for parameter in (required if variadic else parameters) if parameter not in bound]
    rest: list[tuple[str | None, nodes.Expression | nodes.Formula]] = []
    for item in call.arguments:
        if isinstance(item, nodes.Argument):
            rest += [] if item.name.text in parameters else [(item.name.text, item.value)]
        elif vacant:
            bound[vacant.pop(0)] = item
        elif variadic:
            rest.append((None, item))
        else:
            raise BayesError(tr("{name}() has too many arguments.", name=name), usage, span=item.span)
    if absent := [parameter for parameter in required if parameter not in bound]:
        raise BayesError(tr("{name}() needs {names}.", name=name, names=listing(absent)), usage, span=call.span)
    return bound, rest


def placed(error: BayesError, arguments: Mapping[str, nodes.Expression]) -> BayesError:
    """Point an error that names an argument at that argument."""
    return error.at(arguments[error.argument].span) if error.argument and error.argument in arguments else error


def name_clash(name: str) -> BayesError:
    """The refusal to guess whether a name means the table's column or the script's value."""
    return BayesError(
        tr("{name} is both a column of the table and a different value in the script.", name=name),
        tr("Give the script's {name} another name, and use that name or the column's.", name=name),
    )


class Evaluator:
    def __init__(self, scope: Scope, table: Table | None = None) -> None:
        self.scope, self.table = scope, table

    def __call__(self, node: nodes.Expression, *, as_written: bool = False) -> Value:
        try:
            value = self._value(node)
            return value.sound() if isinstance(value, Vector) and not as_written else value
        except BayesError as error:
            raise error.at(node.span) from None

    def _value(self, node: nodes.Expression) -> Value:
        match node:
            case nodes.Number():
                return Vector(np.array([node.value]))
            case nodes.Name():
                return self._named(node.text)
            case nodes.String():
                return Vector.of_text([node.text])
            case nodes.Call(function=nodes.Name(text="c"), arguments=items) | nodes.ListOf(items=items) if all(
                type(item) is nodes.Number for item in items
            ):
                return Vector.of([item.value for item in items if isinstance(item, nodes.Number)])
            case nodes.Call():
                return self._call(node)
            case nodes.Group():
                return self(node.inner)
            case nodes.Unary():
                return operators.unary(node.operator, self(node.operand))
            case nodes.Binary():
                return self._chain(node)
            case nodes.ListOf():
                return self._list(node)
            case nodes.Field():
                return self._field(self(node.owner), node.name)
            case nodes.Index():
                return self._index(self(node.owner), as_vector(tr("The position"), self(node.position)), node)
            case nodes.Section():
                return indexing.section(as_table(tr("The value before ["), self(node.owner)), *self.positions(node))
        raise BayesError(tr("A formula has no meaning here."))

    def positions(self, node: nodes.Section) -> tuple[Vector | None, Vector | None]:
        """The rows and the columns that it chooses, or None for all."""
        rows, columns = (part and as_vector(tr("The position"), self(part)) for part in (node.rows, node.columns))
        return rows, columns

    def _named(self, name: str) -> Value:
        if self.table is not None and name in self.table.loaders:
            column, own = self.table.column(name), self.scope.names.get(name)
            if isinstance(own, Vector) and len(own) > 1 and not own.equals(column):
                raise name_clash(name)
            return column
        if (value := self.scope.names.get(name, CONSTANTS.get(name))) is not None:
            return value
        if self.table is not None:
            raise self.table.no_column(name)
        hint = did_you_mean(name, [*self.scope.names, *CONSTANTS])
        for owner, table in self.scope.names.items():
            if isinstance(table, Table) and name in table.loaders:
                hint = tr(
                    "It is a column of {owner}: write {owner}${name}, or give the formula data={owner}.",
                    owner=owner,
                    name=name,
                )
        raise BayesError(
            tr("Nothing is named {name}.", name=name),
            tr("It is a function: {name}(...).", name=name) if name in FUNCTIONS else hint,
        )

    def _chain(self, node: nodes.Binary) -> Value:
        """A long sum leans left, so it is walked by a loop and has no limit of length."""
        spine = [node]
        while isinstance(spine[-1].left, nodes.Binary):
            spine.append(spine[-1].left)
        value = self(spine[-1].left)
        for link in reversed(spine):
            try:
                value = operators.binary(link.operator, value, self(link.right))
            except BayesError as error:
                raise error.at(link.span) from None
        return value

    def _list(self, node: nodes.ListOf) -> Value:
        parts = [self(item) for item in node.items]
        if not any(isinstance(item, nodes.ListOf) for item in node.items):
            return concatenate([(None, part) for part in parts])
        rows = [as_numbers(tr("Each row of a matrix"), part) for part in parts]
        if len({len(row) for row in rows}) > 1:
            raise BayesError(
                tr("The rows of this matrix differ in length: {names}.", names=listing(str(len(row)) for row in rows))
            )
        return Vector(np.array(rows))

    def _field(self, owner: Value, name: nodes.Name) -> Value:
        try:
            if isinstance(owner, Table) or (isinstance(owner, Vector) and owner.heading):
                return as_table(tr("The value before $"), owner).column(name.text)
            if isinstance(owner, Outcome):
                return owner.field(name.text)
            raise BayesError(
                tr("$ reads a field of a result or a column of a table, but this is {kind}.", kind=noun(owner))
            )
        except BayesError as error:
            raise error.at(name.span) from None

    def _index(self, owner: Value, position: Vector, node: nodes.Index) -> Value:
        if isinstance(owner, Table | Outcome) and position.kind == "text" and len(position) == 1:
            return self._field(owner, nodes.Name(node.position.span, position.labels()[0] or ""))
        if isinstance(owner, Table):
            return owner.select(indexing.column_names(owner, position))
        return indexing.elements(as_vector(tr("The value before ["), owner), position)

    def _within(self, node: nodes.Expression, table: Table | None) -> Value:
        return Evaluator(self.scope, table or self.table)(node)

    def _call(self, call: nodes.Call) -> Value:
        name = folded if (folded := call.function.text.casefold()) in DISTRIBUTIONS else call.function.text
        if name not in FUNCTIONS:
            hint = tr(_R_FUNCTIONS[name]) if name in _R_FUNCTIONS else did_you_mean(name, FUNCTIONS)
            raise BayesError(
                tr("There is no function {name}.", name=name),
                hint or tr("See: help functions"),
                span=call.function.span,
            )
        function = FUNCTIONS[name]
        bound, rest = bind(call, function.required, function.optional, function.variadic)
        try:
            written = {key: item for key, item in bound.items() if key in function.unevaluated}
            named = {
                key: self(item, as_written=function.takes_flawed) for key, item in bound.items() if key not in written
            }
            others = [(key, self(item)) for key, item in rest]
            return function.run(Given(named, others, self.scope.host, written, self._within))
        except BayesError as error:
            raise placed(error, bound) from None
