"""Turns a model block and its data into a network, checking everything that can be checked before sampling."""

from dataclasses import replace
from functools import partial

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference.domains import require
from bayesdsl.inference.sampling.dependence import Dependence, together
from bayesdsl.inference.sampling.model import BlockModel
from bayesdsl.inference.sampling.network import Formula, Intermediate, Network, Observation, Parameter, Values
from bayesdsl.inference.sampling.reduction import MOST_GROUP_PARAMETERS, MOST_PARAMETERS, too_large
from bayesdsl.interpreter.expressions import Evaluator
from bayesdsl.interpreter.models.expressions import Compiled, Compiler
from bayesdsl.interpreter.models.laws import Law, Laws
from bayesdsl.interpreter.models.standardised import scaled_use
from bayesdsl.interpreter.scope import Scope
from bayesdsl.interpreter.values import as_numbers, common_length, unnamed
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats
from bayesdsl.syntax import nodes
from bayesdsl.syntax.unparse import unparse
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector

_TRIAL_WORK = 2e7


def declared_name(line: nodes.Drawn | nodes.Assignment) -> nodes.Name:
    target = line.name if isinstance(line, nodes.Assignment) else line.target
    target = target.owner if isinstance(target, nodes.Index) else target
    if not isinstance(target, nodes.Name):
        raise BayesError(
            tr("A parameter's name goes before ~."), tr("For data, start the line with observe."), span=target.span
        )
    return target


def _as_categories(label: str, data: Vector, law: Law) -> Vector:
    """Numbered from 1 in the order of the chances, by name if those have names."""
    assert law.choices is not None
    factor, names = data.as_factor(), law.labels
    if set(factor.levels) <= set(names) or (data.kind == "text" and not all(map(str.isdecimal, names))):
        places = Vector.of(law.choices, names)
        return Vector(law.choices[[places.position(level) for level in factor.levels]][factor.codes()])
    if data.kind != "text":
        return data
    if len(factor.levels) != len(law.choices):
        message = N_("{name} has {levels} levels, but there are {count} chances.")
        raise BayesError(tr(message, name=label, levels=len(factor.levels), count=len(law.choices)))
    if not data.declared and (np.diff(np.unique(factor.codes(), return_index=True)[1]) < 0).any():
        raise unnamed(factor.levels)
    return Vector(factor.codes() + 1.0)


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
        self.observations: list[Observation] = []
        self.observed: list[tuple[bool, Floats]] = []
        self.labels: dict[str, list[str]] = {}
        self._unused: dict[str, Parameter] = {}  # group effects with a fixed prior, until a line reads them

    def notice_scaling(self, node: nodes.Expression) -> None:
        """Standardised effects move to just before their first use, where what scales them is known."""
        steps = [self._unused.pop(name.text) for name in nodes.names_in(node) if name.text in self._unused]
        names = {step.name for step in steps}

        def single_value(part: nodes.Expression) -> Formula | None:
            if not names.isdisjoint(name.text for name in nodes.names_in(part)):
                return None
            compiled = self.compile(part)
            return compiled.formula if compiled.length == 1 and not compiled.dependence.grouped else None

        for step in steps:
            if (use := scaled_use(node, step.name)) and (scale := single_value(use[0])):
                shifts = [shift for part in use[1] if (shift := single_value(part))]
                self.steps = [other for other in self.steps if other is not step]
                self.steps.append(step._replace(is_standardised=True, scale=scale, shifts=shifts))

    def _by_level(self, factor: Vector, _: str, compiled: Compiled) -> Compiled:
        """An argument with a value for each row becomes one with a value for each level."""
        if compiled.length != len(factor):
            common_length({tr("the argument"): compiled.length, tr("the factor"): len(factor.levels)})
            return compiled
        codes, formula = factor.codes(), compiled.formula
        firsts = np.unique(codes, return_index=True)[1]

        def trial(values: Values) -> None:
            if not np.allclose((x := formula(values)), x[:, firsts][:, codes], 1e-13, 0, equal_nan=True):
                raise BayesError(tr("The prior of a level's parameter differs from row to row within that level."))

        self.compile.trials.append(trial)
        fixed = None if compiled.constant is None else compiled.constant[firsts]
        return Compiled(
            lambda values: formula(values)[:, firsts], len(firsts), fixed, compiled.dependence.taken(firsts)
        )

    def declare(self, line: nodes.Drawn) -> None:
        name = declared_name(line).text

        def single(_: str, argument: Compiled) -> Compiled:
            if argument.length > 1:
                raise BayesError(
                    tr("{name} is one number, but its prior has several.", name=name),
                    tr("For one a level, write {name}[GROUP] ~ ...", name=name),
                )
            return argument

        factor = self.compile.data(line.target.position).as_factor() if isinstance(line.target, nodes.Index) else None
        self.labels[name] = [name] if factor is None else [f"{name}[{level}]" for level in factor.levels]
        if not self.labels[name]:
            raise BayesError(tr("{name} has no levels.", name=name))
        if sum(map(len, self.labels.values())) > MOST_PARAMETERS + MOST_GROUP_PARAMETERS:
            raise too_large()
        width, fit = len(self.labels[name]), single if factor is None else partial(self._by_level, factor)
        law = Laws(self.compile, width, fit)(line.distribution)
        if law.is_discrete and law.choices is None:
            raise BayesError(
                tr("{name} can take too many values to be summed over.", name=name),
                tr("Give it a largest value, as in: truncated(poisson(2), upper=30)"),
                span=line.distribution.span,
            )
        if law.name == "dirichlet" and width == 1:
            raise BayesError(
                tr("dirichlet() gives the shares of several levels."),
                tr("For one a level, write {name}[GROUP] ~ ...", name=name),
            )
        own = Dependence({name: np.arange(width)}, frozenset([name] if factor else []))
        joint = together(law.dependence, own)
        step = Parameter(
            name,
            width,
            law.density,
            joint if law.name == "normal" else joint.bent(),
            is_standardised=bool(law.dependence.reads),
            choices=law.choices if law.is_discrete else None,
            is_shares=law.name == "dirichlet",
        )
        self.steps.append(step)
        self.compile.name(name, width, own)
        if factor:
            self.compile.levels[name] = factor.levels
            if law.name in ("normal", "student_t", "cauchy") and not step.is_standardised:
                self._unused[name] = step

    def assign(self, line: nodes.Assignment) -> None:
        assert isinstance(line.value, nodes.Expression)
        if not self.compile.varies(line.value):
            self.scope.names[line.name.text] = self.compile.data(line.value)
            return
        compiled = self.compile(line.value)
        self.steps.append(Intermediate(line.name.text, compiled.formula, compiled.dependence))
        self.compile.name(line.name.text, compiled.length, compiled.dependence)

    def observe(self, line: nodes.Drawn) -> None:
        label, data = unparse(line.target), self.compile.data(line.target)

        def fit(name: str, argument: Compiled) -> Compiled:
            if argument.length not in (1, len(data)):
                message = N_("The lengths differ: {label} has {count:,}, but {name} has {other:,}.")
                raise BayesError(tr(message, label=label, count=len(data), name=name, other=argument.length))
            return argument

        law = Laws(self.compile, len(data), fit)(line.distribution, is_part=True)
        numbers = _as_categories(label, data, law) if law.name == "categorical" else data
        subject = tr("For {distribution}, {name}", distribution=law.name, name=label)
        y = law.support.check(subject, as_numbers(label, numbers))
        for key, end in law.ends.items():
            message = N_("The observed value {value} lies beyond {name}, which is {end}.")
            require(y >= end if key == "lower" else y <= end, message, value=y, name=key, end=end)
        # A group cannot be integrated by itself if its parameter decides which data are possible.
        row, dependence = y[None], law.dependence._replace(stepped=law.dependence.stepped | law.bounding)
        self.observations.append(Observation(lambda x: law.density(x).log_density(row), len(y), dependence))
        self.observed.append((law.is_discrete, data.as_factor().codes() + 1.0 if data.kind == "text" else data.values))
        self.compile.longest = max(self.compile.longest, len(y))


@np.errstate(all="ignore")  # the trials look for what is undefined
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
    network = Network(builder.steps, builder.observations, builder.compile.longest)
    shares = np.random.default_rng(0).uniform(1e-4, 1 - 1e-4, (network.affordable(_TRIAL_WORK, 10, 2000), network.size))
    for _, coordinates in network.blocks(shares):
        values, _ = network.forward(coordinates, from_shares=True)
        for trial in builder.compile.trials:
            trial(values)
    return BlockModel(network, builder.labels, builder.observed, method, seed)
