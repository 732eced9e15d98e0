"""The syntax tree. Every node knows the stretch of source that it came from."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from bayesdsl.errors import Span


class Number(NamedTuple):
    span: Span
    value: float


class String(NamedTuple):
    span: Span
    text: str


class Name(NamedTuple):
    span: Span
    text: str


class Unary(NamedTuple):
    span: Span
    operator: str
    operand: Expression


class Binary(NamedTuple):
    span: Span
    operator: str
    left: Expression
    right: Expression


class Group(NamedTuple):
    span: Span
    inner: Expression


class ListOf(NamedTuple):
    span: Span
    items: tuple[Expression, ...]


class Field(NamedTuple):
    span: Span
    owner: Expression
    name: Name


class Index(NamedTuple):
    span: Span
    owner: Expression
    position: Expression


class Section(NamedTuple):
    """`d[rows, columns]`, either of which may be left out."""

    span: Span
    owner: Expression
    rows: Expression | None
    columns: Expression | None


class Argument(NamedTuple):
    span: Span
    name: Name
    value: Expression


class Call(NamedTuple):
    span: Span
    function: Name
    arguments: tuple[Expression | Argument | Formula, ...]


Expression: TypeAlias = Number | String | Name | Unary | Binary | Group | ListOf | Field | Index | Section | Call


class Relation(NamedTuple):
    """`p > 0.5`, `0.4 < p < 0.6` or `a > b > c`."""

    span: Span
    operands: tuple[Expression, ...]
    operators: tuple[str, ...]


class Membership(NamedTuple):
    span: Span
    name: Name
    interval: Expression


class Formula(NamedTuple):
    span: Span
    response: Expression | None
    terms: Expression


class Versus(NamedTuple):
    span: Span


Item: TypeAlias = Argument | Relation | Membership | Formula | Versus | Expression


class Command(NamedTuple):
    span: Span
    verb: str
    label: Name | None
    items: tuple[Item, ...]


class Beliefs(NamedTuple):
    span: Span
    entries: tuple[tuple[Name, Expression], ...]


class Evidence(NamedTuple):
    span: Span
    name: Name
    absent: bool
    likelihoods: Beliefs | Argument | None


class Hypotheses(NamedTuple):
    span: Span
    prior: Beliefs
    evidence: tuple[Evidence, ...]


class UpdateBeliefs(NamedTuple):
    span: Span
    name: Name
    evidence: tuple[Evidence, ...]


class LikelihoodLine(NamedTuple):
    span: Span
    name: Name
    likelihoods: Beliefs


class Drawn(NamedTuple):
    """A line of a model: a parameter and its prior or, if `observed`, data and their distribution."""

    span: Span
    target: Expression
    distribution: Expression
    observed: bool


class Assignment(NamedTuple):
    span: Span
    name: Name
    value: Statement


class Replacement(NamedTuple):
    """An assignment to a part of a value, such as `d$x` or `names(d)[2]`."""

    span: Span
    target: Expression
    value: Statement


class ModelBlock(NamedTuple):
    span: Span
    name: Name
    lines: tuple[Drawn | Assignment, ...]


Statement: TypeAlias = (
    Expression | Command | Hypotheses | UpdateBeliefs | LikelihoodLine | ModelBlock | Assignment | Replacement
)


def children(node: Expression) -> tuple[Expression, ...]:
    match node:
        case Unary(operand=child) | Group(inner=child) | Field(owner=child):
            return (child,)
        case Binary(left=first, right=second) | Index(owner=first, position=second):
            return (first, second)
        case ListOf():
            return node.items
        case Section():
            return tuple(filter(None, node[1:]))
        case Call():
            items = (item for item in node.arguments if not isinstance(item, Formula))
            return tuple(item.value if isinstance(item, Argument) else item for item in items)
    return ()


def names_in(node: Expression) -> list[Name]:
    """The variables that an expression reads, from left to right."""
    found, pending = [], [node]
    while pending:
        current = pending.pop()
        if isinstance(current, Name):
            found.append(current)
        pending.extend(reversed(children(current)))
    return found


def ungrouped(node: Expression) -> Expression:
    while isinstance(node, Group):
        node = node.inner
    return node


def summands(node: Expression) -> list[Expression]:
    """The parts of a list of variables, whether it is written a + b, a * b or a:b."""
    node, found = ungrouped(node), list[Expression]()
    while isinstance(node, Binary) and node.operator in "+*:":
        found, node = [*summands(node.right), *found], ungrouped(node.left)
    return [node, *found]
