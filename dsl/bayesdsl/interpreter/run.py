"""Runs one statement. A statement that fails changes no name."""

from bayesdsl.errors import BayesError
from bayesdsl.interpreter.expressions import CONSTANTS, Evaluator, placed
from bayesdsl.interpreter.replacing import replaced
from bayesdsl.interpreter.scope import Scope, Value
from bayesdsl.interpreter.statement import Call
from bayesdsl.interpreter.statements import STATEMENTS
from bayesdsl.messages import tr
from bayesdsl.syntax import nodes


def _bindable(name: nodes.Name) -> str:
    if name.text in CONSTANTS and name.text != "pi":
        raise BayesError(
            tr("{name} is a constant, so it cannot be given another value.", name=name.text), span=name.span
        )
    return name.text


def _run(scope: Scope, word: str, node: nodes.Statement, name: nodes.Name | None, target: str | None) -> Value | None:
    label = _bindable(name) if name else None
    outcome = STATEMENTS[word].run(Call(scope, STATEMENTS[word], node, label or target, STATEMENTS))
    if label and outcome:
        scope.names[label] = outcome
    return outcome


def _command(scope: Scope, command: nodes.Command, target: str | None) -> Value | None:
    if not command.items and not command.label and command.verb in scope.names:
        return scope.names[command.verb]
    try:
        return _run(scope, command.verb, command, command.label, target)
    except BayesError as error:
        arguments = {item.name.text: item.value for item in command.items if isinstance(item, nodes.Argument)}
        raise placed(error, arguments) from None


def _value(scope: Scope, statement: nodes.Statement, target: str | None = None) -> Value | None:
    match statement:
        case nodes.Command():
            return _command(scope, statement, target)
        case nodes.Assignment(name=name):
            if (value := _value(scope, statement.value, _bindable(name))) is None:
                raise BayesError(tr("This statement has no value to name."), tr("Write it on its own."))
            scope.names[name.text] = value
            return value
        case nodes.Replacement():
            is_null = isinstance(statement.value, nodes.Name) and statement.value.text == "NULL"
            name, value = replaced(
                Evaluator(scope), statement.target, None if is_null else _value(scope, statement.value)
            )
            scope.names[_bindable(name)] = value
            return value
        case nodes.Hypotheses():
            return _run(scope, "hypotheses", statement, None, target)
        case nodes.UpdateBeliefs():
            return _run(scope, "update", statement, statement.name, target)
        case nodes.LikelihoodLine():
            return _run(scope, "likelihood", statement, None, target)
        case nodes.ModelBlock():
            return _run(scope, "model", statement, statement.name, target)
    return Evaluator(scope)(statement)


def execute(scope: Scope, statement: nodes.Statement) -> Value | None:
    """The statement's value, if it has one."""
    try:
        return _value(scope, statement)
    except BayesError as error:
        raise error.at(statement.span) from None
    except RecursionError:
        hint = tr("Split it into steps, each with a name.")
        raise BayesError(tr("This statement chains too many operators."), hint, span=statement.span) from None
    except MemoryError:
        raise BayesError(tr("There is not enough memory for this statement."), span=statement.span) from None


def is_silent(statement: nodes.Statement) -> bool:
    """Whether a script shows nothing for it, as R shows nothing for an assignment."""
    if isinstance(statement, nodes.Call):
        return statement.function.text == "set.seed"
    return isinstance(statement, nodes.Assignment | nodes.Replacement | nodes.LikelihoodLine | nodes.ModelBlock)
