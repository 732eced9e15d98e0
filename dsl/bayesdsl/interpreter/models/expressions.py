"""Compiles the expressions of a model. Parts that involve no parameter are computed once, by the usual evaluator."""

from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from typing import Any, NamedTuple

import numpy as np

from bayesdsl.errors import BayesError, listing, nearest
from bayesdsl.inference.domains import POSITIVE, Domain, require
from bayesdsl.inference.sampling.dependence import Dependence, together
from bayesdsl.inference.sampling.network import Formula, Values
from bayesdsl.interpreter.expressions import CONSTANTS, Evaluator, bind
from bayesdsl.interpreter.functions.basic import DIGITS, ELEMENTWISE
from bayesdsl.interpreter.functions.calls import Given
from bayesdsl.interpreter.functions.probability import BY_ELEMENT
from bayesdsl.interpreter.indexing import elements
from bayesdsl.interpreter.operators import ARITHMETIC, COMPARISONS
from bayesdsl.interpreter.values import as_number, as_numbers, as_vector, common_length
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, floats, stretch
from bayesdsl.syntax import nodes
from bayesdsl.syntax.unparse import unparse
from bayesdsl.tables.vector import Vector

_REDUCTIONS: dict[str, Callable[..., Any]] = {
    **{name: partial(getattr(np, name), axis=1, keepdims=True) for name in ("sum", "mean", "min", "max", "prod")},
    "sd": partial(np.std, axis=1, ddof=1, keepdims=True),
    "var": partial(np.var, axis=1, ddof=1, keepdims=True),
}
_RUNNING: dict[str, Callable[..., Floats]] = {"cumsum": np.cumsum, "cumprod": np.cumprod}
_LOGIC: dict[str, Callable[..., Any]] = {**COMPARISONS, "&": np.logical_and, "|": np.logical_or}
_STEPS = ("floor", "ceiling", "sign")
_CALL_WORK = 5  # of a function, against an addition


class Compiled(NamedTuple):
    formula: Formula
    length: int
    constant: Floats | None = None
    dependence: Dependence = Dependence()
    # If it is a sum of single numbers times columns of data, those: one matrix product then gives it.
    terms: tuple[tuple[Formula, Floats], ...] = ()


def constant(values: Floats) -> Compiled:
    row = values[None, :]
    return Compiled(lambda _: row, len(values), values)


def _applied(function: Callable[..., Floats], *parts: Compiled, work: float = 1) -> Compiled:
    """Element by element, as if it were a straight line."""
    length = common_length({f"part {i + 1}": part.length for i, part in enumerate(parts)})
    formulas, dependence = (
        [part.formula for part in parts],
        together(*(x.dependence for x in parts), work=work * length),
    )
    return Compiled(lambda values: function(*[formula(values) for formula in formulas]), length, None, dependence)


def _bent(function: Callable[..., Floats], *parts: Compiled, work: float = _CALL_WORK) -> Compiled:
    compiled = _applied(function, *parts, work=work)
    return compiled._replace(dependence=compiled.dependence.bent())


def _stepped(function: Callable[..., Any], *parts: Compiled) -> Compiled:
    """What is undefined stays so, and does not turn into false."""

    def kept(*inputs: Floats) -> Floats:
        unknown = [np.isnan(x) for x in inputs]
        result = function(*inputs) * 1.0
        return np.where(reduce(np.logical_or, unknown), np.nan, result) if any(x.any() for x in unknown) else result

    compiled = _bent(kept, *parts, work=2)
    return compiled._replace(dependence=compiled.dependence._replace(stepped=compiled.dependence.curved))


def _terms(part: Compiled, length: int) -> tuple[tuple[Formula, Floats], ...]:
    if part.constant is not None:
        return ((constant(np.ones(1)).formula, stretch(part.constant, length)),)
    return ((part.formula, np.ones(length)),) if part.length == 1 else part.terms


def _predictor(operator: str, left: Compiled, right: Compiled, plain: Compiled) -> Compiled:
    """The same as `plain`, but faster, if it is a linear predictor."""
    if plain.length == 1:
        return plain
    if operator == "*":
        column, single = (left, right) if left.length > 1 else (right, left)
        is_term = column.constant is not None and single.length == 1
        return plain._replace(terms=((single.formula, floats(column.constant)),)) if is_term else plain  # type: ignore[arg-type]
    first, second = _terms(left, plain.length), _terms(right, plain.length)
    if not (first and second):
        return plain
    terms = *first, *((formula, column if operator == "+" else -column) for formula, column in second)
    columns = cache(lambda: np.array([column for _, column in terms]))  # only the whole sum is ever evaluated
    work = plain.length * (1 + len(terms) / 10) + 2 * len(terms)
    return Compiled(
        lambda values: _side_by_side(*[formula(values) for formula, _ in terms]) @ columns(),
        plain.length,
        None,
        plain.dependence._replace(work=work),
        terms,
    )


def _arithmetic(operator: str, left: Compiled, right: Compiled) -> Compiled:
    if operator == "^" or (operator == "*" and left.dependence.grouped and right.dependence.grouped):
        return _bent(ARITHMETIC[operator], left, right)
    if operator == "/":
        return _applied(np.divide, left, right._replace(dependence=right.dependence.bent()))
    return _predictor(operator, left, right, _applied(ARITHMETIC[operator], left, right))


def _chosen(test: Floats, yes: Floats, no: Floats) -> Floats:
    chosen = np.where(test != 0, yes, no)
    return np.where(unknown, np.nan, chosen) if (unknown := np.isnan(test)).any() else chosen


def _mixed(function: Callable[..., Floats], length: int, *parts: Compiled) -> Compiled:
    """Of a function that does not work by element."""
    formulas, dependence = [part.formula for part in parts], together(*(part.dependence.tangled() for part in parts))
    return Compiled(
        lambda values: function(*[formula(values) for formula in formulas]), length, None, dependence.bent()
    )


def _side_by_side(*parts: Floats) -> Floats:
    count = max(map(len, parts))
    return np.hstack([stretch(part, count) for part in parts])


class Compiler:
    def __init__(self, evaluate: Evaluator, declared: Sequence[str]) -> None:
        self.evaluate, self.declared = evaluate, declared  # every name that the model gives, in any line
        self.varying: dict[str, Compiled] = {}  # those given so far that depend on a parameter
        self.levels: dict[str, Sequence[str]] = {}  # of the parameters that have one value a level
        self.trials: list[Callable[[Values], None]] = []  # checks to run on draws from the prior
        self.longest = 1

    def name(self, name: str, length: int, dependence: Dependence) -> None:
        """Makes a parameter or an intermediate known to later lines."""
        self.varying[name] = Compiled(lambda values: values[name], length, None, dependence._replace(work=0))
        self.longest = max(self.longest, length)

    def known(self, node: nodes.Expression) -> nodes.Expression:
        """The same expression, which must be of data alone."""
        self._check_names(node)
        return node

    def data(self, node: nodes.Expression) -> Vector:
        vector = as_vector(unparse(node), self.evaluate(self.known(node)))
        hint = tr("Keep the complete rows, as in: subset(d, !is.na(y))")
        require(~np.isnan(vector.values), N_("{name} has a missing value."), hint=hint, name=unparse(node))
        return vector

    def _check_names(self, node: nodes.Expression) -> None:
        table, names = self.evaluate.table, self.evaluate.scope.names
        for name in nodes.names_in(node):
            known = [*self.declared, *(table.names if table else ()), *names, *CONSTANTS]
            if name.text in self.varying:
                raise BayesError(
                    tr("Data are needed here, but {name} depends on a parameter.", name=name.text), span=name.span
                )
            if name.text in self.declared and name.text not in names:
                raise BayesError(tr("{name} is used before the line that declares it.", name=name.text), span=name.span)
            if name.text not in known:
                close = nearest(name.text, known, 0.7)
                hint = (
                    tr("Did you mean {close}?", close=close)
                    if close
                    else tr("For a parameter, add a line such as: {name} ~ normal(0, 1)", name=name.text)
                )
                raise BayesError(
                    tr("{name} is neither declared in the model nor found in the data.", name=name.text),
                    hint,
                    span=name.span,
                )

    def names_of(self, node: nodes.Expression, length: int) -> Sequence[str]:
        """Of its elements, if they all have one."""
        if not self.varies(node):
            names: Sequence[str] = self.data(node).names or ()
        elif isinstance(node, nodes.Call) and node.function.text == "c":
            names = [item.name.text for item in node.arguments if isinstance(item, nodes.Argument)]
        else:
            names = self.levels.get(unparse(node), ())
        return names if len(names) == length and all(names) else ()

    def varies(self, node: nodes.Expression) -> bool:
        return any(name.text in self.varying for name in nodes.names_in(node))

    def __call__(self, node: nodes.Expression, *, whole: bool = False) -> Compiled:
        """With `whole`, a parameter with levels may stand for all of its values."""
        try:
            if isinstance(node, nodes.Formula):
                raise BayesError(tr("A formula has no meaning here."))
            if not self.varies(node):
                compiled = constant(as_numbers(unparse(node), self.data(node)))
            else:
                compiled = self.varying[node.text] if whole and isinstance(node, nodes.Name) else self._varying(node)
        except BayesError as error:
            raise error.at(node.span) from None
        self.longest = max(self.longest, compiled.length)
        return compiled

    def within(self, name: str, node: nodes.Expression, domain: Domain, *, whole: bool = False) -> Compiled:
        """An argument, which must lie in its domain whatever the priors allow."""
        compiled = self(node, whole=whole)

        def trial(values: Values) -> None:
            x = compiled.formula(values)
            # Underflow and overflow under a vague prior are not the user's mistake; a wrong sign is.
            extreme = (np.abs(x) > 1e100) | ((x >= 0) & (x < 1e-100) & (domain is POSITIVE))
            overflowed = np.any([(np.abs(v) > 1e50).any(axis=1) for v in values.values() if len(v) == len(x)], axis=0)
            if not (fine := domain.contains(x) | extreme | np.reshape(overflowed, (-1, 1))).all():
                seen = f"{x[~fine][0]:.3g}".replace("nan", tr("undefined"))
                hint = tr("Use a prior with the right range, such as half_normal, or exp() or inv_logit().")
                message = tr(
                    "{name} must be {description}, but under the priors it can be {seen}.",
                    name=name,
                    description=domain.description,
                    seen=seen,
                )
                raise BayesError(message, hint, span=node.span)

        try:
            if compiled.constant is not None:
                domain.check(name, compiled.constant)
        except BayesError as error:
            raise error.at(node.span) from None
        self.trials += [trial] if compiled.constant is None else []
        return compiled

    def _varying(self, node: nodes.Expression) -> Compiled:
        match node:
            case nodes.Name(text=name) if name not in self.levels:
                return self.varying[name]
            case nodes.Name(text=name):
                raise BayesError(
                    tr("{name} has one value a level, so it needs an index.", name=name),
                    tr("Write {name}[GROUP].", name=name),
                )
            case nodes.Group(inner=inner) | nodes.Unary(operator="+", operand=inner):
                return self(inner)
            case nodes.Unary(operator="-"):
                return _applied(np.negative, self(node.operand))
            case nodes.Unary(operator="!"):
                return _stepped(np.logical_not, self(node.operand))
            case nodes.Binary(operator=operator) if operator in ARITHMETIC:
                return _arithmetic(operator, self(node.left), self(node.right))
            case nodes.Binary(operator=operator) if operator in _LOGIC:
                return _stepped(_LOGIC[operator], self(node.left), self(node.right))
            case nodes.Binary(operator="%in%"):
                listed = as_numbers(unparse(node.right), self.data(node.right))
                return _stepped(lambda x: np.isin(x, listed), self(node.left))
            case nodes.Index():
                return self._indexed(node)
            case nodes.ListOf():
                return self._joined(node.items)
            case nodes.Call() if compiled := self._by_element(node) or self._of_vector(node):
                return compiled
        allowed = listing([*_REDUCTIONS, *_RUNNING, "c"])
        raise BayesError(
            tr("This cannot be done with a parameter."),
            tr("A model can use the operators, the functions that work by element, {allowed}.", allowed=allowed),
        )

    def _joined(self, items: Sequence[nodes.Expression]) -> Compiled:
        parts = [self(item, whole=True) for item in items]
        return _mixed(_side_by_side, sum(part.length for part in parts), *parts)

    def _of_vector(self, call: nodes.Call) -> Compiled | None:
        if (name := call.function.text) == "c":
            return self._joined(nodes.children(call))
        if name not in _REDUCTIONS and name not in _RUNNING:
            return None
        x = self(bind(call, ("x",))[0]["x"], whole=True)
        if name in ("sd", "var") and x.length < 2:
            raise BayesError(tr("{name}() needs at least two values.", name=name))
        return (
            _mixed(partial(_RUNNING[name], axis=1), x.length, x)
            if name in _RUNNING
            else _mixed(_REDUCTIONS[name], 1, x)
        )

    def _by_element(self, call: nodes.Call) -> Compiled | None:
        if (name := call.function.text) in ELEMENTWISE:
            given = bind(call, ("x",), ("base",) if name == "log" else ())[0]
            compiled = (_stepped if name in _STEPS else _bent)(ELEMENTWISE[name], self(given["x"]))
            return (
                _arithmetic("/", compiled, _bent(np.log, self.within("base", given["base"], POSITIVE)))
                if "base" in given
                else compiled
            )
        if name in BY_ELEMENT:
            function = BY_ELEMENT[name]
            given = bind(call, function.required, function.optional)[0]
            flags = {key: self.data(given[key]) for key in function.flags if key in given}
            settings = function.settings(Given(dict(flags), [], self.evaluate.scope.host))
            parts = [
                self.within(key, given[key], domain) if key in given else constant(floats(function.defaults[key]))
                for key, domain in function.domains.items()
            ]
            return _bent(lambda *inputs: function.compute(*inputs, *settings), *parts, work=5 * _CALL_WORK)
        if name == "ifelse":
            given = bind(call, ("test", "yes", "no"))[0]
            test = _stepped(np.asarray, self(given["test"])) if self.varies(given["test"]) else self(given["test"])
            return _applied(_chosen, test, self(given["yes"]), self(given["no"]), work=2)
        if name in ("pmin", "pmax") and not any(isinstance(item, nodes.Argument) for item in call.arguments):
            pick = np.minimum if name == "pmin" else np.maximum
            return _bent(lambda *inputs: reduce(pick, inputs), *map(self, nodes.children(call)), work=1)
        if name == "round":
            given = bind(call, ("x",), ("digits",))[0]
            digits = as_number("digits", self.data(given["digits"]), DIGITS) if "digits" in given else 0
            return _stepped(lambda x: np.round(x, int(digits)), self(given["x"]))
        return None

    def _indexed(self, node: nodes.Index) -> Compiled:
        """A parameter with levels is looked up by level, and anything else by position."""
        levels = self.levels.get(node.owner.text) if isinstance(node.owner, nodes.Name) else None
        owner = self(node.owner, whole=True)
        if self.varies(node.position):
            return self._chosen_by_parameter(owner, levels, node.position)
        places, position = Vector.of(np.arange(owner.length), levels), self.data(node.position)
        if levels is not None:
            factor = position.as_factor()
            chosen = elements(places, Vector.of_text(factor.levels)).values[factor.codes()]
        else:
            chosen = elements(places, position).values
        columns, formula = chosen.astype(np.int64), owner.formula
        is_whole = np.array_equal(columns, np.arange(owner.length))
        taken = formula if is_whole else lambda values: formula(values).take(columns, axis=1)
        return Compiled(taken, len(columns), None, owner.dependence.taken(columns))

    def _chosen_by_parameter(self, owner: Compiled, levels: Sequence[str] | None, node: nodes.Expression) -> Compiled:
        """As in mu[class[subject]]. Levels that are numbers are found by their value, and others by their place."""
        keys = np.arange(1.0, owner.length + 1)
        if levels and all(level.removeprefix("-").isdecimal() for level in levels):
            keys = floats([float(level) for level in levels])
        position = self.within(
            tr("The position"), node, Domain(N_("one of those that exist"), lambda x: np.isin(x, keys))
        )
        order = np.argsort(keys)

        def formula(values: Values) -> Floats:
            places = order[np.minimum(np.searchsorted(keys[order], position.formula(values)), len(keys) - 1)]
            return np.take_along_axis(owner.formula(values), places, axis=1)

        dependence = together(owner.dependence.tangled(), _stepped(np.asarray, position).dependence)
        return Compiled(formula, position.length, None, dependence)
