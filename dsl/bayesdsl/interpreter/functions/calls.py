"""How a built-in function is declared, and what it is given."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeAlias

from bayesdsl.errors import BayesError
from bayesdsl.inference.domains import NUMBER, Domain, whole_numbers
from bayesdsl.interpreter.scope import Host, Value
from bayesdsl.interpreter.values import (
    as_flag,
    as_number,
    as_table,
    as_text,
    as_vector,
)
from bayesdsl.messages import tr
from bayesdsl.syntax import nodes
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector


class Given(NamedTuple):
    """The arguments of a call: those bound to the function's parameters, and the rest with their names, if any."""

    named: dict[str, Value]
    rest: list[tuple[str | None, Value]]
    host: Host
    written: Mapping[str, nodes.Expression | nodes.Formula] = {}  # the arguments that the function takes unevaluated
    evaluate: Callable[[nodes.Expression, Table | None], Value] | None = None  # with a table's columns in view

    def vector(self, name: str = "x") -> Vector:
        return as_vector(name, self.named[name])

    def table(self, name: str = "data") -> Table:
        return as_table(name, self.named[name])

    def flag(self, name: str, default: bool = False) -> bool:
        return as_flag(name, self.named[name]) if name in self.named else default

    def unnamed(self) -> list[Value]:
        """The further arguments, none of which may have a name."""
        if stranger := next((name for name, _ in self.rest if name), None):
            raise BayesError(tr("This function has no argument {name}.", name=stranger))
        return [value for _, value in self.rest]

    def within(self, table: Table | None, node: nodes.Expression | nodes.Formula) -> Value:
        """The value of an argument that was taken unevaluated."""
        assert self.evaluate is not None
        if isinstance(node, nodes.Formula):
            raise BayesError(tr("A formula has no meaning here."), span=node.span)
        return self.evaluate(node, table)

    def columns(self, name: str, table: Table) -> list[str] | None:
        """Names of a table's columns, which may be written bare, as in c(pre, post)."""
        if (node := self.written.get(name)) is None:
            return None
        items = nodes.children(node) if isinstance(node, nodes.Call | nodes.ListOf) else [node]
        if (
            len(bare := [x.text for x in items if isinstance(x, nodes.Name) and x.text in table.loaders])
            == len(items)
            > 0
        ):
            return bare
        return [label or "NA" for label in as_vector(name, self.within(table, node)).labels()]

    def number(self, name: str, domain: Domain = NUMBER) -> float | None:
        return as_number(name, self.named[name], domain) if name in self.named else None

    def text(self, name: str) -> str | None:
        return as_text(name, self.named[name]) if name in self.named else None

    def whole(self, name: str, least: int) -> int | None:
        value = self.number(name, whole_numbers(least))
        return None if value is None else int(value)

    def words(self, name: str) -> list[str]:
        return [label or "NA" for label in as_vector(name, self.named[name]).labels()] if name in self.named else []


Implementation: TypeAlias = Callable[[Given], Value]


class Function(NamedTuple):
    run: Implementation
    required: tuple[str, ...]
    optional: tuple[str, ...]
    help: str
    variadic: bool = False  # optional parameters are then bound by name only
    unevaluated: tuple[str, ...] = ()
    takes_flawed: bool = False  # whether it can mend a column that nothing else may use


def of_x(run: Implementation, help: str, *optional: str) -> Function:
    """A function of one value, with any options."""
    return Function(run, ("x",), optional, help)
