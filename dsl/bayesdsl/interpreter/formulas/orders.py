"""Reads orders among a factor's levels and directions of slopes, and finds the null hypothesis that they imply."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from bayesdsl.errors import BayesError, suggestion
from bayesdsl.inference.linear.formula_model import FormulaModel
from bayesdsl.inference.linear.ordering import MOST_ORDERED_LEVELS, Inequality
from bayesdsl.inference.linear.terms import Factor, TermName
from bayesdsl.interpreter.regions import level_named
from bayesdsl.interpreter.sides import Side
from bayesdsl.messages import N_, tr
from bayesdsl.syntax import nodes
from bayesdsl.syntax.unparse import unparse
from bayesdsl.tables.numerals import marks_that_fit
from bayesdsl.tables.vector import term_key

_EXAMPLE = N_("For example: high > medium > low, or a > b, a > c, or x > 0 for a slope.")


def _main_effects(model: FormulaModel) -> dict[TermName, Factor]:
    factors = model.frame.factors
    return {term: factors[term.label] for term in model.fixed if term.label in factors}


def _direction(model: FormulaModel, left: nodes.Expression, right: nodes.Expression) -> Inequality | None:
    """`left` above `right`, if one is a slope and the other is zero."""
    for slope, zero, step in ((left, right, 1), (right, left, -1)):
        term = next((term for term in model.fixed if term_key(term.label) == term_key(unparse(slope))), None)
        if term is None or not (isinstance(zero, nodes.Number) and zero.value == 0):
            continue
        if model.frame.factors.keys().isdisjoint(term.variables):
            return Inequality(term, *(term.label, None)[::step])
        levels = factor.levels if (factor := _main_effects(model).get(term)) else ()
        if len(levels) != 2 or not all(map(marks_that_fit, levels)):
            raise BayesError(tr("{term} has no single slope, so name its levels.", term=term.label), tr(_EXAMPLE))
        return Inequality(term, *sorted(levels, key=float, reverse=step > 0))
    return None


def _owner(model: FormulaModel, claim: nodes.Relation) -> tuple[TermName, list[str]]:
    """The factor whose levels these are."""
    factors, levels = _main_effects(model), [level_named(operand) or unparse(operand) for operand in claim.operands]
    owners = [term for term, factor in factors.items() if set(levels) <= set(factor.levels)]
    if len(owners) == 1:
        return owners[0], levels
    known = [level for factor in factors.values() for level in factor.levels]
    if (stranger := next((level for level in levels if level not in known), None)) is None:
        raise BayesError(tr("These levels must belong to one factor of the model, and to only one."))
    hint = suggestion(stranger, known) or tr("To treat numbers as levels, write factor(dose).")
    raise BayesError(tr("No factor of the model has a level {level}.", level=stranger), hint)


def _read(model: FormulaModel, claim: nodes.Relation) -> list[tuple[Inequality, bool]]:
    """Each link of a chain, and whether it is an equality."""
    if "!=" in claim.operators:
        raise BayesError(tr("A model takes <, > and ==, but not !=."), tr(_EXAMPLE))
    steps = [-1 if operator[0] == "<" else 1 for operator in claim.operators]
    if len(steps) == 1 and (slope := _direction(model, *claim.operands[:: steps[0]])):
        return [(slope, claim.operators == ("==",))]
    term, levels = _owner(model, claim)
    if len(set(levels)) < len(levels):
        raise BayesError(tr("An order runs through different levels."), tr(_EXAMPLE))
    pairs = (Inequality(term, *levels[place : place + 2][::step]) for place, step in enumerate(steps))
    return [(pair, operator == "==") for pair, operator in zip(pairs, claim.operators, strict=True)]


def _sets(links: Iterable[Inequality], term: TermName, order: Sequence[str]) -> tuple[tuple[str, ...], ...]:
    """The term's levels that the links join, directly or not, in the factor's order."""
    sets: list[set[str | None]] = []
    for pair in (set(link[1:]) for link in links if link.term == term):
        joined = pair.union(*(members for members in sets if members & pair))
        sets = [members for members in sets if not members & pair] + [joined]
    return tuple(sorted(tuple(level for level in order if level in members) for members in sets))


def _equated(model: FormulaModel, links: Sequence[Inequality]) -> dict[TermName, TermName | None]:
    """What becomes of each term if the links are equalities: its levels merge, or it is left out."""
    changes: dict[TermName, TermName | None] = {term: term for term in model.terms}
    for term in {link.term for link in links}:
        levels = factor.levels if (factor := model.frame.factors.get(term.label)) else ()
        merged = _sets(links, term, levels)
        changes[term] = None if len(merged[0]) == len(levels) else term._replace(merged=merged)
    return changes


def with_order(model: FormulaModel, side: Side) -> tuple[FormulaModel, FormulaModel]:
    """The model under the side's claims, and the same model with each of their inequalities made an equality."""
    links: list[tuple[Inequality, bool]] = []
    for claim in side.claims:
        try:
            if not isinstance(claim, nodes.Relation):
                raise BayesError(tr("A model takes orders among levels, and directions of slopes."), tr(_EXAMPLE))
            links += _read(model, claim)
            if (
                len({level for link, _ in links if link.term == links[-1][0].term for level in link[1:]})
                > MOST_ORDERED_LEVELS
            ):
                raise BayesError(tr("An order may name {most} levels at most.", most=MOST_ORDERED_LEVELS))
        except BayesError as error:
            raise error.at(claim.span) from None
    changes, inequalities = _equated(model, [link for link, is_equality in links if is_equality]), []
    for link in dict.fromkeys(link for link, is_equality in links if not is_equality):
        term = changes[link.term]
        leaders = {level: members[0] for members in (term.merged if term else ()) for level in members}
        higher, lower = (level and leaders.get(level, level) for level in link[1:])
        if term is None or higher == lower or (term, lower, higher) in inequalities:
            message = tr("The claims about {term} contradict each other.", term=link.term.label)
            raise BayesError(message, span=side.claims[-1].span)
        inequalities.append(Inequality(term, higher, lower))
    null = _equated(model, [link for link, _ in links])
    return (
        replace(model, terms=tuple(filter(None, changes.values())), inequalities=tuple(inequalities)),
        replace(model, terms=tuple(filter(None, null.values()))),
    )


def formula_text(model: FormulaModel) -> str:
    """The model as a formula, followed by its equalities and inequalities."""
    formula = model.formula()
    chains: list[list[str]] = []
    for _, higher, lower in model.inequalities:
        if chains and higher and chains[-1][-1] == higher:
            chains[-1].append(lower or "0")
        elif chains and lower and chains[-1][0] == lower:
            chains[-1].insert(0, higher or "0")
        else:
            chains.append([higher or "0", lower or "0"])
    claims = [" = ".join(members) for term in model.terms for members in term.merged] + list(map(" > ".join, chains))
    return tr("{formula}, with {claims}", formula=formula, claims=", ".join(claims)) if claims else formula
