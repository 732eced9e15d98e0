"""The rows that all the models of one statement share, and how each of their terms is coded on those rows."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference.linear.design import MOST_COLUMNS, Design, checked_design
from bayesdsl.inference.linear.terms import (
    Cells,
    Covariate,
    Factor,
    Term,
    TermName,
    Variable,
    combined_codes,
    distinct,
    examples,
    varies_within,
)
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Selection
from bayesdsl.numerics.moments import is_constant


def _cells(factors: Sequence[Factor], margins: Iterable[Sequence[Factor]], label: str) -> Cells:
    """With the effects that the margins cannot express. Nested effects so sum to zero within each outer level."""
    codes = combined_codes(*(factor.codes for factor in factors))
    if len(rows := examples(codes)) > 2 * MOST_COLUMNS:
        message = tr("{term} has {cells:,} cells, which is too many for a fixed term.", term=label, cells=len(rows))
        raise BayesError(message, tr("A column that identifies people or items belongs in a term such as (1 | id)."))
    overlap = np.zeros((len(rows), len(rows)))
    for margin in margins:
        own = combined_codes(np.zeros(len(rows), np.int64), *(factor.codes[rows] for factor in margin))
        overlap += own[:, None] == own
    levels, axes = np.linalg.eigh(overlap)
    if not (free := levels < 1e-9).any():
        raise BayesError(
            tr("The data cannot estimate {term}: its cells leave it no degree of freedom.", term=label),
            tr("Some combinations of its levels never occur. Leave the term out."),
        )
    return Cells(tuple(factors), codes, np.column_stack([factor.codes[rows] for factor in factors]), axes[:, free])


@dataclass(frozen=True, eq=False)
class ModelFrame:
    """A response, its predictors, and every term that any model of the statement has."""

    name: str  # of the response
    response: Floats
    variables: Mapping[str, Variable]
    groupings: Mapping[str, Factor]
    terms: tuple[TermName, ...]
    _coded: dict[TermName, Term] = field(default_factory=dict, init=False)
    _designs: dict[frozenset[TermName], Design] = field(default_factory=dict, init=False)

    @property
    def size(self) -> int:
        return len(self.response)

    @cached_property
    def factors(self) -> dict[str, Factor]:
        return {name: variable for name, variable in self.variables.items() if isinstance(variable, Factor)}

    @property
    def covariates(self) -> list[str]:
        return [name for name in self.variables if name not in self.factors]

    def _codings(self, name: TermName) -> tuple[Variable | Cells, ...]:
        """As in R, a term takes in any margin that the statement lacks."""
        whole = frozenset(name.variables)
        margins = {
            frozenset(term.variables) for term in (*self.terms, TermName((), name.groups)) if term.is_margin_of(name)
        }
        numbers = whole.difference(self.factors)
        codings = [
            replace(v, centred=False) if isinstance(v, Covariate) and whole - {v.name} not in margins else v
            for v in map(self.variables.__getitem__, name.variables)
        ]
        factors = [coding for coding in codings if isinstance(coding, Factor)]
        is_crossed = all(whole - {factor.name} in margins for factor in factors)
        if is_crossed and (name.groups or len(factors) < 2):
            return tuple(codings)
        if is_crossed and distinct(*(f.codes for f in factors)) == math.prod(len(f.levels) for f in factors):
            return tuple(codings)
        alike = [margin for margin in margins if margin.difference(self.factors) == numbers]
        cells = _cells(factors, ([f for f in factors if f.name in margin] for margin in alike), name.label)
        return tuple(codings) if is_crossed else (cells, *(c for c in codings if isinstance(c, Covariate)))

    def term(self, name: TermName) -> Term:
        """The term, coded."""
        if name not in self._coded:
            codings = (self.factors[name.variables[0]].merged(name.merged),) if name.merged else self._codings(name)
            self._coded[name] = Term(name, codings, tuple(self.groupings[group] for group in name.groups))
        return self._coded[name]

    def design(self, terms: Iterable[TermName]) -> Design:
        """The cross-products for a model with those terms."""
        if (key := frozenset(terms)) not in self._designs:
            ordered = sorted(key, key=lambda name: self.terms.index(name._replace(merged=())))
            self._designs[key] = checked_design(self.response, list(map(self.term, ordered)))
        return self._designs[key]

    def take(self, rows: Selection) -> "ModelFrame":
        """On those rows alone."""
        variables = {name: variable.take(rows) for name, variable in self.variables.items()}
        groupings = {name: factor.take(rows) for name, factor in self.groupings.items()}
        return replace(self, response=self.response[rows], variables=variables, groupings=groupings)

    def constant_variables(self) -> list[str]:
        """The names of those that take one value only."""
        numbers = {name: v.values for name, v in self.variables.items() if isinstance(v, Covariate)}
        labels = [name for name, factor in (*self.factors.items(), *self.groupings.items()) if not factor.width]
        return [name for name, x in {self.name: self.response, **numbers}.items() if is_constant(x)] + labels

    @cached_property
    def subjects(self) -> Factor | None:
        """The grouping of the classical layout: the only one, with a row a cell at most and no covariate within it."""
        if len(groupings := {term.groups for term in self.terms if term.groups}) != 1:
            return None
        (names,) = groupings
        codes = combined_codes(*(self.groupings[name].codes for name in names))
        if distinct(codes, *(factor.codes for factor in self.factors.values())) < self.size or any(
            isinstance(variable, Covariate) and varies_within(variable.values, codes)
            for variable in self.variables.values()
        ):
            return None
        return Factor(":".join(names), codes, list(map(str, range(codes.max() + 1))))
