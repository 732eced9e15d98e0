"""The algebra of formulas (Wilkinson and Rogers 1973): from an expression to a list of terms. It needs no data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from bayesdsl.errors import BayesError
from bayesdsl.messages import tr
from bayesdsl.syntax import nodes
from bayesdsl.syntax.unparse import unparse

Term: TypeAlias = frozenset[str]
"""The labels of the variables that it multiplies. The intercept has none."""

BAR = "|"  # in front of a label, it marks a variable that groups a random term
_MOST_TERMS = 2000


@dataclass
class Terms:
    """The right-hand sides of a statement's formulas, which share their variables."""

    others: Sequence[str] | None  # what a dot stands for, if there is a table
    variables: dict[str, nodes.Expression] = field(default_factory=dict)

    def expand(self, node: nodes.Expression) -> list[Term]:
        """Simple terms first, as in R."""
        return sorted(filter(None, self._expand(node)), key=len)

    def variable(self, node: nodes.Expression) -> Term:
        label = unparse(node)
        self.variables.setdefault(label, node)
        return frozenset([label])

    def ordered(self, labels: Iterable[str]) -> list[str]:
        """As they were first written."""
        order = {label: place for place, label in enumerate(self.variables)}
        return sorted(labels, key=lambda label: order.get(label.lstrip(BAR), len(order)))

    def label(self, term: Term) -> str:
        return ":".join(self.ordered(term))

    def _expand(self, node: nodes.Expression) -> list[Term]:
        try:
            terms = list(dict.fromkeys(self._terms(node)))
            _limit(len(terms))
            return terms
        except BayesError as error:
            raise error.at(node.span) from None

    def _terms(self, node: nodes.Expression) -> list[Term]:
        match node:
            case nodes.Group(inner=inner) | nodes.Unary(operator="+", operand=inner):
                return self._expand(inner)
            case nodes.Number(value=1) | nodes.Call(function=nodes.Name(text="offset"), arguments=(_,)):
                return [frozenset()]
            case nodes.Number(value=0 | -1):
                raise _no_intercept()
            case nodes.Number() | nodes.String() | nodes.Unary():
                raise BayesError(
                    tr("This cannot be a term of a formula."), tr("Quote a name with backticks; put sums in I().")
                )
            case nodes.Name(text="."):
                if self.others is None:
                    raise BayesError(tr("A dot stands for the other columns, so it needs data=."))
                return [self.variable(nodes.Name(node.span, name)) for name in self.others]
            case nodes.Binary(operator="+" | "-"):
                return self._sum(node)
            case nodes.Binary():
                return self._combine(node)
        return [self.variable(node)]

    def _sum(self, node: nodes.Binary) -> list[Term]:
        spine = [node]
        while isinstance(inner := spine[-1].left, nodes.Binary) and inner.operator in ("+", "-"):
            spine.append(inner)
        terms = dict.fromkeys(self._expand(spine[-1].left))
        for link in reversed(spine):
            for term in self._expand(link.right):
                if link.operator == "+":
                    terms[term] = None
                elif not term:
                    raise _no_intercept()
                elif terms.pop(term, True):
                    raise BayesError(
                        tr("{label} is not in the formula, so it cannot be taken out.", label=self.label(term))
                    )
        return list(terms)

    def _combine(self, node: nodes.Binary) -> list[Term]:
        left = self._expand(node.left)
        if node.operator == "^":
            if not (isinstance(node.right, nodes.Number) and node.right.value in range(1, 100)) or len(left) == 1:
                raise BayesError(tr("In a formula, (a + b)^2 crosses terms."), tr("For a square, write I(x^2)."))
            terms = left
            for _ in range(min(int(node.right.value), len(left)) - 1):
                terms = list(dict.fromkeys([*terms, *_crossed(terms, left)]))
            return terms
        right = self._expand(node.right)
        if node.operator == ":":
            return _crossed(left, right)
        if node.operator == "*":
            return [*left, *right, *_crossed(left, right)]
        if node.operator == "/":
            return [*left, *_crossed([frozenset().union(*left)], right)]
        if node.operator != "|":
            raise BayesError(
                tr("{operator} has no meaning in a formula.", operator=node.operator),
                tr("Put a calculation inside I()."),
            )
        if not all(right):
            raise BayesError(tr("A grouping column must follow the bar."), tr("For example: (1 | id)"))
        return _crossed([frozenset(), *left], [frozenset(BAR + label.lstrip(BAR) for label in term) for term in right])


def _limit(count: int) -> None:
    if count > _MOST_TERMS:
        raise BayesError(tr("A formula may have {most:,} terms at most.", most=_MOST_TERMS))


def _crossed(left: list[Term], right: list[Term]) -> list[Term]:
    _limit(len(left) * len(right) // 50)
    return [first | second for first in left for second in right]


def _no_intercept() -> BayesError:
    return BayesError(tr("Every model keeps its intercept."), tr("To test a mean against zero, write: y ~ 1"))
