"""`pairwise`: post-hoc t tests between the levels of a linear model's factors."""

import numpy as np

from bayesdsl.analysis.contrasts import all_pairs
from bayesdsl.errors import BayesError, listing, suggestion
from bayesdsl.inference import engine
from bayesdsl.inference.hypothesis import Point, Spread
from bayesdsl.inference.priors import Cauchy
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.scope import Scope
from bayesdsl.interpreter.statements.exploring import subject
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import floats
from bayesdsl.results import wording
from bayesdsl.results.linear.compared import Compared
from bayesdsl.results.linear.pairwise import Pairwise
from bayesdsl.results.linear.tested import ModelTest
from bayesdsl.syntax import nodes
from bayesdsl.syntax.unparse import unparse
from bayesdsl.tables.vector import term_key

_MOST_LEVELS = 200


_BASES = {
    "rows": N_("For {factor}, each test refits the model on its pair's rows, with delta ~ {prior}."),
    "subjects": N_("For {factor}, each test is on the subjects' own differences or means, with delta ~ {prior}."),
    "generalised": N_("For {factor}, each test refits the mixed model on its pair's rows, with delta ~ {prior}."),
}


def run_pairwise(scope: Scope, command: nodes.Command, label: str | None) -> Pairwise:
    outcome, rest = subject(scope, command), command.items[1:]
    if not isinstance(outcome, ModelTest | Compared):
        raise BayesError("pairwise needs a linear model with a factor.", "For example: test m y ~ group data=d")
    model = outcome.first
    factors = [f for name, f in model.frame.factors.items() if any(name in term.variables for term in model.fixed)]
    if rest and isinstance(rest[0], nodes.Name | nodes.Call):
        wanted, names = unparse(rest[0]), [factor.name for factor in factors]
        factors = [factor for factor in factors if term_key(factor.name) == term_key(wanted)]
        if not factors:
            raise BayesError(
                f"The model has no factor {wanted}.", suggestion(wanted, names, "factors"), span=rest[0].span
            )
        rest = rest[1:]
    Arguments(scope, rest, (), "pairwise")
    if not factors or max(len(factor.levels) for factor in factors) > _MOST_LEVELS:
        raise BayesError(
            f"pairwise needs a factor, with {_MOST_LEVELS} levels at most.", "For numbers, write factor(x)."
        )

    # This is the prior that the model itself puts on the standardised difference of two levels.
    prior = Cauchy(floats(0), floats(np.sqrt(2) * model.priors.fixed_scale))
    names, columns, notes = [], [], []
    for factor in factors:
        labels, contrasts = all_pairs(model, factor)
        log_bf = engine.log_marginals(contrasts.likelihood, [Spread(prior), Point(floats(0))], None)
        columns.append(
            [
                contrasts.estimates,
                log_bf[0].over(log_bf[1]).vouched().log_value,
                np.full(len(labels), len(factor.levels)),
            ]
        )
        names += [f"{factor.name}: {pair}" for pair in labels] if len(factors) > 1 else labels
        notes.append(tr(_BASES[contrasts.basis], factor=factor.name, prior=wording.distribution(prior)))
        if unequal := [pair for pair, own in zip(labels, contrasts.is_unequal, strict=True) if own]:
            notes.append(
                tr(
                    "Pooling would misstate the error of {pairs}, so each cell keeps its own variance.",
                    pairs=listing(unequal),
                )
            )
    title = wording.labelled(label, f"pairwise comparisons of {model.frame.name}")
    differences, log_bf, levels = np.hstack(columns)
    return Pairwise(title, names, differences, log_bf, levels, notes)
