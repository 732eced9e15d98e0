"""Sorts the items of a testing statement into the sides of `vs` and the arguments that belong to no side."""

from dataclasses import dataclass, field

from bayesdsl.errors import BayesError, Span
from bayesdsl.interpreter.catalog import PARAMETERS
from bayesdsl.messages import tr
from bayesdsl.syntax import nodes

_OWN_ARGUMENTS = {("meta", "tau"), ("design", "rate")}  # which share their names with parameters of tests


@dataclass
class Side:
    span: Span
    prior: nodes.Argument | None = None
    formula: nodes.Formula | None = None
    claims: list[nodes.Argument | nodes.Relation | nodes.Membership] = field(default_factory=list)
    unconstrained: bool = False  # the word itself: the first side's model, with no order

    def is_empty(self) -> bool:
        return not (self.prior or self.formula or self.claims or self.unconstrained)


def split_sides(command: nodes.Command) -> tuple[list[Side], list[nodes.Item]]:
    sides = [Side(command.span)]
    others: list[nodes.Item] = []
    for item in command.items:
        side = sides[-1]
        if isinstance(item, nodes.Versus):
            sides.append(Side(item.span))
        elif isinstance(item, nodes.Formula):
            if side.formula:
                raise BayesError(tr("Two formulas need vs between them."), span=item.span)
            if item.response is None and side.claims and isinstance(side.claims[-1], nodes.Relation):
                hint = tr("Name it first: high <- d$len > 20, then test high ~ group")
                raise BayesError(
                    tr("A comparison cannot be the response of a formula."), hint, span=side.claims[-1].span
                )
            side.formula = item
        elif isinstance(item, nodes.Relation | nodes.Membership):
            side.claims.append(item)
        elif isinstance(item, nodes.Argument) and item.name.text == "prior":
            if side.prior:
                raise BayesError(
                    tr("prior is given twice."), tr("To compare two priors, put vs between them."), span=item.span
                )
            side.prior = item
        elif (
            isinstance(item, nodes.Argument)
            and item.name.text in PARAMETERS
            and (command.verb, item.name.text) not in _OWN_ARGUMENTS
        ):
            side.claims.append(item)
        elif isinstance(item, nodes.Name) and item.text == "unconstrained" and len(sides) > 1 and side.is_empty():
            side.unconstrained = True
        else:
            others.append(item)
    for side in sides[1:]:
        if side.is_empty():
            raise BayesError(
                tr("A hypothesis must follow vs."), tr("For example: vs p=0.5, or vs delta=0"), span=side.span
            )
    return sides, others
