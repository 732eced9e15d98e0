"""Reads what one side of `vs` says about the parameter: a point, an interval, or all but a point."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from bayesdsl.errors import BayesError, listing, suggestion
from bayesdsl.inference.domains import LARGEST, require
from bayesdsl.inference.hypothesis import ABOVE_ALL, BELOW_ALL
from bayesdsl.interpreter.catalog import PARAMETERS
from bayesdsl.interpreter.expressions import Evaluator
from bayesdsl.interpreter.sides import Side
from bayesdsl.interpreter.study import ParameterFamily
from bayesdsl.interpreter.values import as_numbers, common_length
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.syntax import nodes
from bayesdsl.syntax.unparse import unparse
from bayesdsl.tables.vector import number_label

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


class Bound(NamedTuple):
    name: str
    operator: str
    value: Floats


class Claim(NamedTuple):
    point: Floats | None = None
    interval: tuple[Floats, Floats] | None = None
    excluded: Floats | None = None  # p != 0.5

    def boundary(self) -> Floats | None:
        """The value that H0 takes when only this side is written."""
        if self.interval is None:
            return self.excluded
        low, high = self.interval
        return high if np.isinf(low).all() else low if np.isinf(high).all() else None


def level_named(node: nodes.Expression) -> str | None:
    if isinstance(node, nodes.Number):
        return number_label(node.value)
    return node.text if isinstance(node, nodes.Name | nodes.String) else None


class RegionReader:
    def __init__(
        self,
        evaluate: Evaluator,
        family: ParameterFamily,
        groups: tuple[str, ...],
        has_means: bool,
        predictor: str = "",
    ) -> None:
        self.predictor = predictor
        self.evaluate, self.family, self.groups, self.has_means = evaluate, family, groups, has_means
        self.mu: Floats | None = None  # the reference value in the data's units, if one was written
        self.mirrored = False  # whether a direction named the second group first

    def _value(self, name: str, node: nodes.Expression) -> Floats:
        return as_numbers(name, self.evaluate(node))

    def _is_parameter(self, node: nodes.Expression, names: Collection[str]) -> bool:
        return isinstance(node, nodes.Name) and node.text in names

    def _direction(self, relation: nodes.Relation) -> Bound:
        levels = [level_named(operand) for operand in relation.operands]
        if not self.groups or None in levels or len(levels) != 2:
            raise BayesError(
                tr("A hypothesis here is about {parameter}.", parameter=self.family.parameter),
                tr("For example: {example}", example=self.family.example),
            )
        if self.family.no_order:
            raise BayesError(tr(self.family.no_order, first=self.groups[0], second=self.groups[1]))
        for level in levels:
            if level not in self.groups:
                raise BayesError(tr("There is no group {level}.", level=level), suggestion(level or "", self.groups))
        if levels[0] == levels[1]:
            raise BayesError(tr("A direction compares two different groups: {names}.", names=listing(self.groups)))
        operator = relation.operators[0]
        self.mirrored |= levels[0] != self.groups[0]
        return Bound(self.family.parameter, operator if levels[0] == self.groups[0] else _MIRRORED[operator], floats(0))

    def _bounds(self, item: nodes.Argument | nodes.Relation | nodes.Membership) -> list[Bound]:
        if isinstance(item, nodes.Argument):
            return [Bound(item.name.text, "==", self._value(item.name.text, item.value))]
        if isinstance(item, nodes.Membership):
            name, written = item.name.text, item.interval
            if isinstance(written, nodes.ListOf) and len(written.items) == 2:
                ends = [self._value(name, end) for end in written.items]
            else:
                ends = list(self._value(name, written)[:, None])
            if len(ends) != 2:
                raise BayesError(tr("An interval has two ends."), tr("For example: {name} in [-0.1, 0.1]", name=name))
            return [Bound(name, ">", ends[0]), Bound(name, "<", ends[1])]
        texts = [unparse(operand) for operand in item.operands]
        if self.predictor != self.family.parameter and sorted(texts) == sorted([self.predictor, "0"]):
            # A positive slope puts the group with the larger value above the other.
            groups = [nodes.String(item.span, self.groups[text == self.predictor]) for text in texts]
            return [self._direction(item._replace(operands=tuple(groups)))]
        if all(level_named(operand) in self.groups for operand in item.operands):
            return [self._direction(item)]
        bounds = []
        for left, operator, right in zip(item.operands, item.operators, item.operands[1:], strict=False):
            if not self._is_parameter(left, PARAMETERS):
                left, operator, right = right, _MIRRORED[operator], left
            if not (isinstance(left, nodes.Name) and left.text in PARAMETERS):
                return [self._direction(item)]
            bounds.append(Bound(left.text, operator, self._value(left.text, right)))
        return bounds

    def _on_parameter(self, bound: Bound) -> Bound:
        name, operator, value = bound
        parameter, axis = self.family.parameter, self.family.axis
        if name != parameter and not (name == "mu" and self.family.name == "t"):
            raise BayesError(
                tr("This test is about {parameter}, not {name}.", parameter=parameter, name=name),
                tr("For example: {example}", example=self.family.example),
            )
        unbounded = np.isinf(value) & (operator not in ("==", "!=") and name == parameter)
        allowed = unbounded | ((value >= axis.lower) & (value <= axis.upper) & (np.abs(value) <= LARGEST))
        if np.isfinite(axis.upper):
            message = N_("{name} must be from {least:g} to {most:g}, but it is {value}.")
        else:
            message = (
                N_("{name} must be {least:g} or more, but it is {value}.")
                if axis.lower == 0
                else N_("{name} must be finite, but it is {value}.")
            )
        require(allowed, message, name=name, least=axis.lower, most=axis.upper, value=value)
        if name == parameter or parameter == "theta":
            return bound
        if not self.has_means:
            raise BayesError(
                tr("A t statistic is already measured from its reference value, so mu has no meaning here.")
            )
        if self.mu is not None and not np.array_equal(self.mu, value):
            raise BayesError(
                tr("The prior is on the standardised effect, delta, so mu can only name one reference value."),
                tr("For intervals or several values in the data's units, add units=raw and a prior in those units."),
            )
        self.mu = value
        return Bound(parameter, operator, floats(0))

    def read(self, side: Side) -> Claim | None:
        found: dict[str, Floats] = {}
        for item in side.claims:
            try:
                for _, operator, value in map(self._on_parameter, self._bounds(item)):
                    kind = operator if operator in ("==", "!=") else operator[0]
                    if found and (kind in found or {kind, *found} != {"<", ">"}):
                        raise BayesError(
                            tr("This conflicts with the hypothesis before it."), tr("Put vs between hypotheses.")
                        )
                    found[kind] = value
                low, high = found.get(">", BELOW_ALL), found.get("<", ABOVE_ALL)
                common_length({tr("the lower end"): len(low), tr("the upper end"): len(high)})
                require(
                    low < high, N_("An interval must rise, but this runs from {low} to {high}."), low=low, high=high
                )
            except BayesError as error:
                raise error.at(item.span) from None
        if not found:
            return None
        if "==" in found or "!=" in found:
            return Claim(point=found.get("=="), excluded=found.get("!="))
        return Claim(interval=(found.get(">", BELOW_ALL), found.get("<", ABOVE_ALL)))
