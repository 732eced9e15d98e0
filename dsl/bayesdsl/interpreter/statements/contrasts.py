"""`pairwise`: questions about the levels of a model's factors."""

import numpy as np

from bayesdsl.analysis import contrasts
from bayesdsl.analysis.outcome import Finished, Outcome
from bayesdsl.errors import BayesError, listing, suggestion
from bayesdsl.inference.linear.model import LinearModel
from bayesdsl.inference.linear.terms import Factor
from bayesdsl.inference.priors import Cauchy
from bayesdsl.interpreter.statement import TWO_WAY_EXAMPLE, Call, Statement
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import floats
from bayesdsl.render import notation
from bayesdsl.results.comparisons import Pairwise
from bayesdsl.results.record import About
from bayesdsl.syntax import nodes
from bayesdsl.syntax.unparse import unparse
from bayesdsl.tables.vector import term_key

_MOST_LEVELS = 200
_REFITS = {
    "rows": N_("For {factor}, each test refits the model on its pair's rows, with delta ~ {prior}."),
    "subjects": N_("For {factor}, each test is on the subjects' own differences or means, with delta ~ {prior}."),
    "generalised": N_("For {factor}, each test refits the mixed model on its pair's rows, with delta ~ {prior}."),
}


def _model(call: Call) -> LinearModel:
    if not isinstance(model := getattr(call.subject(), "first", None), LinearModel):
        hint = tr("For example: {example}", example="test m y ~ group family=linear data=d")
        raise BayesError(tr("{verb} needs a linear model with a factor.", verb=call.statement.word), hint)
    return model


def _fixed_factors(model: LinearModel) -> dict[str, Factor]:
    return {name: f for name, f in model.frame.factors.items() if any(name in term.variables for term in model.fixed)}


def _factor(model: LinearModel, node: nodes.Expression) -> Factor:
    factors, wanted = _fixed_factors(model), node.text if isinstance(node, nodes.String) else unparse(node)
    if found := next((factor for name, factor in factors.items() if term_key(name) == term_key(wanted)), None):
        return found
    hint = suggestion(wanted, factors) or tr("To treat numbers as levels, write factor(dose).")
    raise BayesError(tr("The model has no factor {name}.", name=wanted), hint, span=node.span)


def _level_prior(model: LinearModel) -> Cauchy:
    """The prior that the model itself puts on the standardised difference of two levels."""
    return Cauchy(floats(0), floats(np.sqrt(2) * model.priors.fixed_scale))


def _pairwise(call: Call) -> Outcome:
    model, rest = _model(call), call.node.items[1:]
    factors, prior = list(_fixed_factors(model).values()), _level_prior(model)
    if rest and isinstance(rest[0], nodes.Name | nodes.Call):
        factors, rest = [_factor(model, rest[0])], rest[1:]
    call.arguments(rest)
    if not factors or max(len(factor.levels) for factor in factors) > _MOST_LEVELS:
        raise BayesError(
            tr("pairwise needs a factor, with {most} levels at most.", most=_MOST_LEVELS),
            tr("To treat numbers as levels, write factor(dose)."),
        )
    names, columns, notes = [], [], []
    for factor in factors:
        labels, pairs = contrasts.all_pairs(model, factor)
        log_odds = np.full(len(labels), contrasts.westfall_log_odds(len(factor.levels)))
        columns.append([pairs.estimates, contrasts.log_bayes_factors(pairs, prior), log_odds])
        names += [f"{factor.name}: {pair}" for pair in labels] if len(factors) > 1 else labels
        notes.append(tr(_REFITS[pairs.basis], factor=factor.name, prior=notation.distribution(prior)))
        if unequal := [pair for pair, own in zip(labels, pairs.is_unequal, strict=True) if own]:
            notes.append(
                tr(
                    "Pooling would misstate the error of {names}, so each cell keeps its own variance.",
                    names=listing(unequal),
                )
            )
    about = About(call.label, tr("pairwise comparisons of {response}", response=model.frame.name), notes=notes)
    record = Pairwise(about, names, *np.hstack(columns))
    return Finished(record, about, {"pairs": record})


PAIRWISE = Statement(
    "pairwise",
    _pairwise,
    "pairwise NAME [FACTOR]",
    N_("Compares all pairs of a factor's levels, with prior odds corrected for their number."),
    {},
    TWO_WAY_EXAMPLE + "test m y ~ b\npairwise m",
)
