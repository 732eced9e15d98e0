"""Turns a model block and its data into a network, checking everything that can be checked before sampling."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from bayesdsl.errors import BayesError, listing, suggestion
from bayesdsl.inference.domains import POSITIVE, Domain, require
from bayesdsl.inference.priors import DISTRIBUTIONS, Prior
from bayesdsl.inference.sampling.evidence import MOST_PARAMETERS
from bayesdsl.inference.sampling.model import BlockModel
from bayesdsl.inference.sampling.network import Formula, Intermediate, Network, Parameter, Values
from bayesdsl.inference.sampling.observations import OBSERVABLES, binomial_by_logit
from bayesdsl.interpreter.expressions import Evaluator, bind
from bayesdsl.interpreter.models.expressions import Compiled, Compiler, constant
from bayesdsl.interpreter.models.standardised import scaled_use
from bayesdsl.interpreter.scope import Scope
from bayesdsl.interpreter.values import as_numbers, common_length
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats
from bayesdsl.syntax import nodes
from bayesdsl.syntax.unparse import unparse
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector

_TRIAL_CELLS = 2_000_000


def declared_name(line: nodes.Drawn | nodes.Assignment) -> nodes.Name:
    target = line.name if isinstance(line, nodes.Assignment) else line.target
    target = target.owner if isinstance(target, nodes.Index) else target
    if not isinstance(target, nodes.Name):
        raise BayesError(
            tr("A parameter's name goes before ~."), tr("For data, start the line with observe."), span=target.span
        )
    return target


class _Builder:
    def __init__(self, scope: Scope, table: Table | None, block: nodes.ModelBlock) -> None:
        names = [declared_name(line).text for line in block.lines if not getattr(line, "observed", False)]
        # The model's own names hide the script's and the table's, and nothing that it names leaks out.
        self.scope = replace(scope, names={name: value for name, value in scope.names.items() if name not in names})
        table = table and replace(
            table, loaders={name: load for name, load in table.loaders.items() if name not in names}
        )
        self.compile = Compiler(Evaluator(self.scope, table), names)
        self.steps: list[Parameter | Intermediate] = []
        self.observations: list[Formula] = []
        self.observed: list[tuple[bool, Floats]] = []
        self.labels: list[str] = []
        self.trials: list[Callable[[Values], None]] = []  # checks to run on draws from the prior
        self.longest = 1
        self._unused: dict[str, Parameter] = {}  # group effects with a fixed prior, until a line reads them

    def notice_scaling(self, node: nodes.Expression) -> None:
        """Standardised effects move to just before their first use, where what scales them is known."""
        steps = [self._unused.pop(name.text) for name in nodes.names_in(node) if name.text in self._unused]
        names = {step.name for step in steps}

        def single_value(part: nodes.Expression) -> Formula | None:
            if not names.isdisjoint(name.text for name in nodes.names_in(part)):
                return None
            return compiled.formula if (compiled := self.compile(part)).length == 1 else None

        for step in steps:
            if (use := scaled_use(node, step.name)) and (scale := single_value(use[0])):
                shifts = [shift for part in use[1] if (shift := single_value(part))]
                self.steps = [other for other in self.steps if other is not step]
                self.steps.append(step._replace(hierarchical=True, scale=scale, shifts=shifts))

    def _arguments(
        self, call: nodes.Expression, kinds: Mapping[str, Mapping[str, Domain]]
    ) -> tuple[str, dict[str, nodes.Expression]]:
        name = call.function.text.casefold() if isinstance(call, nodes.Call) else unparse(call)
        if not isinstance(call, nodes.Call) or name not in kinds:
            problem = (
                tr("{name} is for observed counts, and a parameter must be continuous.", name=name)
                if name in OBSERVABLES
                else None
            )
            hint = suggestion(name, kinds)
            raise BayesError(
                problem or tr("{name} is not a distribution.", name=name), None if problem else hint, span=call.span
            )
        return name, bind(call, tuple(kinds[name]))[0]

    def _checked(self, name: str, node: nodes.Expression, domain: Domain) -> Compiled:
        compiled = self.compile(node)
        self.longest = max(self.longest, compiled.length)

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

    def _by_level(self, compiled: Compiled, factor: Vector) -> Compiled:
        """An argument with a value for each row becomes one with a value for each level."""
        if compiled.length != len(factor):
            common_length({tr("the argument"): compiled.length, tr("the factor"): len(factor.levels)})
            return compiled
        codes, formula = factor.codes(), compiled.formula
        firsts = np.unique(codes, return_index=True)[1]

        def trial(values: Values) -> None:
            if not np.allclose((x := formula(values)), x[:, firsts][:, codes], equal_nan=True):
                raise BayesError(tr("The prior of a level's parameter differs from row to row within that level."))

        self.trials.append(trial)
        return Compiled(lambda values: formula(values)[:, firsts], len(firsts), compiled.constant)

    def declare(self, line: nodes.Drawn) -> None:
        name = declared_name(line).text
        priors = {key: kind for key, kind in DISTRIBUTIONS.items() if issubclass(kind, Prior)}
        kind, given = self._arguments(line.distribution, {key: kind.parameters for key, kind in priors.items()})
        arguments = {key: self._checked(key, node, priors[kind].parameters[key]) for key, node in given.items()}
        fixed = {key: argument.constant for key, argument in arguments.items() if argument.constant is not None}
        if len(fixed) == len(arguments):
            common_length({key: len(values) for key, values in fixed.items()})
            priors[kind](**fixed).checked()
        labels = [name]
        if isinstance(line.target, nodes.Index):
            factor = self.compile.data(line.target.position).as_factor()
            arguments = {key: self._by_level(argument, factor) for key, argument in arguments.items()}
            self.compile.levels[name], labels = factor.levels, [f"{name}[{level}]" for level in factor.levels]
        elif any(argument.length > 1 for argument in arguments.values()):
            raise BayesError(
                tr("{name} is one number, but its prior has several.", name=name),
                tr("For one a level, write {name}[GROUP] ~ ...", name=name),
            )
        columns = slice(len(self.labels), len(self.labels) + len(labels))
        if columns.stop > MOST_PARAMETERS:
            raise BayesError(
                tr(
                    "A model may have {most} parameters at most, and this makes {stop:,}.",
                    most=MOST_PARAMETERS,
                    stop=columns.stop,
                )
            )
        formulas = {key: argument.formula for key, argument in arguments.items()}
        self.steps.append(step := Parameter(name, columns, priors[kind], formulas, len(fixed) < len(arguments)))
        if name in self.compile.levels and kind in ("normal", "student_t", "cauchy") and len(fixed) == len(arguments):
            self._unused[name] = step
        self.compile.lengths[name] = len(labels)
        self.labels += labels

    def assign(self, line: nodes.Assignment) -> None:
        assert isinstance(line.value, nodes.Expression)
        if not any(name.text in self.compile.lengths for name in nodes.names_in(line.value)):
            self.scope.names[line.name.text] = self.compile.data(line.value)
            return
        compiled = self.compile(line.value)
        self.steps.append(Intermediate(line.name.text, compiled.formula))
        self.compile.lengths[line.name.text], self.longest = compiled.length, max(self.longest, compiled.length)

    def observe(self, line: nodes.Drawn) -> None:
        label = unparse(line.target)
        y = as_numbers(label, self.compile.data(line.target))
        kind, given = self._arguments(line.distribution, {key: kind.parameters for key, kind in OBSERVABLES.items()})
        observable, density = OBSERVABLES[kind], OBSERVABLES[kind].log_density
        y = observable.support.check(tr("For {distribution}, {name}", distribution=kind, name=label), y)
        arguments = {key: self._checked(key, node, observable.parameters[key]) for key, node in given.items()}
        if wrong := [
            tr("{name} has {count:,}", name=key, count=part.length)
            for key, part in arguments.items()
            if part.length not in (1, len(y))
        ]:
            raise BayesError(
                tr(
                    "The lengths differ: {label} has {count:,}, but {names}.",
                    label=label,
                    count=len(y),
                    names=listing(wrong),
                )
            )
        for key in ("n", "upper", "lower"):
            if key in arguments and (end := arguments[key].constant) is not None:
                message = N_("The observed value {value} lies beyond {name}, which is {end}.")
                require(y >= end if key == "lower" else y <= end, message, value=y, name=key, end=end)
        chance = nodes.ungrouped(given.get("p", line.target))
        if observable.discrete and isinstance(chance, nodes.Call) and chance.function.text == "inv_logit":
            arguments["p"], density = self.compile(bind(chance, ("x",))[0]["x"]), binomial_by_logit
        data, formulas = constant(y).formula, {key: argument.formula for key, argument in arguments.items()}
        self.observations.append(
            lambda values: density(data(values), **{key: f(values) for key, f in formulas.items()})
        )
        self.observed.append((observable.discrete, y))
        self.longest = max(self.longest, len(y))


def build(scope: Scope, table: Table | None, block: nodes.ModelBlock, method: str | None, seed: int) -> BlockModel:
    """The block on its data."""
    builder = _Builder(scope, table, block)
    for line in block.lines:
        try:
            right = line.value if isinstance(line, nodes.Assignment) else line.distribution
            assert isinstance(right, nodes.Expression)
            builder.notice_scaling(right)
            if isinstance(line, nodes.Assignment):
                builder.assign(line)
            else:
                (builder.observe if line.observed else builder.declare)(line)
        except BayesError as error:
            raise error.at(line.span) from None
    network = Network(builder.steps, builder.observations, len(builder.labels), builder.longest)
    trials = int(np.clip(_TRIAL_CELLS // network.longest, 10, 2000))
    values, _ = network.forward(
        np.random.default_rng(0).uniform(1e-4, 1 - 1e-4, (trials, network.size)), from_shares=True
    )
    for trial in builder.trials:
        trial(values)
    return BlockModel(network, builder.labels, builder.observed, method, seed)
