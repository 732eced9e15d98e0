"""Assignment to a part of a value. Values never change: the name is given a new one, built from the outside in."""

from bayesdsl.errors import BayesError
from bayesdsl.interpreter import indexing
from bayesdsl.interpreter.expressions import Evaluator
from bayesdsl.interpreter.functions.by_row import relabelled
from bayesdsl.interpreter.scope import Value
from bayesdsl.interpreter.values import as_table, as_vector
from bayesdsl.messages import tr
from bayesdsl.syntax import nodes
from bayesdsl.tables.groups import joint_labels
from bayesdsl.tables.table import Table


def _with_part(evaluate: Evaluator, target: nodes.Expression, value: Value | None) -> tuple[nodes.Expression, Value]:
    """What the target is a part of, and that with the part replaced. None removes a column."""
    if isinstance(target, nodes.Field):
        table = as_table(tr("The value before $"), evaluate(target.owner))
        if value is None:
            table.column(target.name.text)
            return target.owner, table.select([name for name in table.names if name != target.name.text])
        return target.owner, table.with_column(target.name.text, as_vector(tr("A column"), value))
    if value is None:
        raise BayesError(tr("NULL can only remove a column, as in d$x <- NULL."))
    match target:
        case nodes.Section():
            table = as_table(tr("The value before ["), evaluate(target.owner))
            return target.owner, indexing.with_section(table, *evaluate.positions(target), value)
        case nodes.Index():
            owner, position = evaluate(target.owner), as_vector(tr("The position"), evaluate(target.position))
            if isinstance(owner, Table):
                return target.owner, indexing.with_section(owner, None, position, value)
            old, new = as_vector(tr("The value before ["), owner), as_vector(tr("The new value"), value)
            return target.owner, indexing.with_elements(old, position, new)
        case nodes.Call(function=nodes.Name(text="names" | "levels" as word)) if (
            len(inner := nodes.children(target)) == 1
        ):
            owner, labels = evaluate(inner[0]), as_vector(word, value)
            if word == "names":
                return inner[0], indexing.with_names(owner, labels)
            factor = as_vector("x", owner)
            return inner[0], relabelled(factor if factor.declared else factor.as_factor(), joint_labels([labels]))
    raise BayesError(
        tr("This cannot be assigned to."), tr("Assign to a name, or to a part such as d$x, v[2] or names(d).")
    )


def replaced(evaluate: Evaluator, target: nodes.Expression, value: Value | None) -> tuple[nodes.Name, Value]:
    """The name at the root of the target, and its new value."""
    try:
        owner, whole = _with_part(evaluate, target, value)
    except BayesError as error:
        raise error.at(target.span) from None
    return (owner, whole) if isinstance(owner, nodes.Name) else replaced(evaluate, owner, whole)
