"""`test`, `posterior` and `compare` on formulas that need a model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayesdsl.analysis.comparing import Comparison, SubmodelComparison
from bayesdsl.analysis.outcome import Outcome
from bayesdsl.analysis.testing import Belief, Test
from bayesdsl.errors import BayesError, suggestion
from bayesdsl.inference.linear.model import LinearModel
from bayesdsl.inference.linear.priors import SCALE
from bayesdsl.inference.linear.terms import TermName
from bayesdsl.inference.model import hypothesis_names
from bayesdsl.inference.priors import ZellnerSiow
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.catalog import FAMILIES
from bayesdsl.interpreter.formulas.frame import Frame, build_frame
from bayesdsl.interpreter.formulas.linear import linear_models, prior_notes, prior_settings, term_name, variable_notes
from bayesdsl.interpreter.formulas.orders import formula_text, with_order
from bayesdsl.interpreter.formulas.source import Source
from bayesdsl.interpreter.formulas.subjects import normal_frame
from bayesdsl.interpreter.questions import log_prior_odds, read_prior
from bayesdsl.interpreter.sides import Side
from bayesdsl.interpreter.values import as_number
from bayesdsl.messages import N_, tr, trn
from bayesdsl.numerics.arrays import floats
from bayesdsl.results.record import About
from bayesdsl.syntax import nodes
from bayesdsl.tables.vector import Vector

ARGUMENTS = {
    "data": N_("a table, or the path of one, for the formula"),
    "subject": N_("the column that says whose each row is"),
    "keep": N_("terms to hold in every model, as in keep=age + sex"),
    "fixed_scale": N_("prior scale of fixed effects (0.5)"),
    "random_scale": N_("prior scale of random effects (1)"),
    "covariate_scale": N_("prior scale of slopes (sqrt(2)/4)"),
    "random_prior": N_("rouder (the default with one row a subject and cell) or half_cauchy"),
}


def _with_prior(models: list[LinearModel], sides: list[Side], arguments: Arguments) -> list[LinearModel]:
    """`prior=` is another way to give the scale of a regression."""
    written, frame = [side.prior for side in sides if side.prior], models[0].frame
    if not written:
        return models
    prior = read_prior(arguments.evaluate, written[0], FAMILIES["regression"], np.zeros(1))
    is_regression = all(frame.term(term).kind == "covariate" for term in frame.terms)
    if len(written) > 1 or "covariate_scale" in arguments or not (is_regression and isinstance(prior, ZellnerSiow)):
        hint = tr("Use fixed_scale=, random_scale= and covariate_scale=.")
        raise BayesError(tr("A linear model has a prior scale for each kind of term."), hint, span=written[-1].span)
    priors = models[0].priors._replace(covariate_scale=as_number("scale", Vector(prior.scale), SCALE))
    return [replace(model, priors=priors) for model in models]


def _about(label: str | None, kind: str, frame: Frame, largest: LinearModel, models: Sequence[LinearModel]) -> About:
    notes = [*variable_notes(largest.frame), *frame.notes, *prior_notes(largest)]
    rows, priors = (
        trn("{count} row", "{count} rows", frame.size),
        tr("the priors of Rouder et al. (2012), with {settings}", settings=prior_settings(largest)),
    )
    return About(label, kind, rows, list(map(formula_text, models)), notes, frame.dropped, largest.frame.name, priors)


def _ranking(
    label: str | None, frame: Frame, models: Sequence[LinearModel], names: Sequence[str], arguments: Arguments
) -> Outcome:
    log_prior, kind = (
        log_prior_odds(arguments, names),
        tr("comparison of {count} models of {response}", count=len(names), response=frame.response),
    )
    arguments.finish()
    largest = max(models, key=lambda model: len(model.terms))
    return Comparison(_about(label, kind, frame, largest, models), names, models, log_prior).made_from(
        Source(frame, largest)
    )


def _held(frame: Frame, model: LinearModel, arguments: Arguments) -> tuple[TermName, ...]:
    """The random terms, and those named by `keep=` with their margins."""
    kept = []
    for labels in frame.terms.expand(arguments.node("keep")) if "keep" in arguments else []:
        if labels not in frame.models[0]:
            name = frame.terms.label(labels)
            hint = suggestion(name, [term.label for term in model.terms])
            raise BayesError(tr("{term} is not a term of the formula.", term=name), hint, argument="keep")
        kept.append(term_name(frame, labels))
    held = tuple(term for term in model.terms if term.groups or term in kept or any(map(term.is_margin_of, kept)))
    if kept and len(held) == len(model.terms):
        raise BayesError(tr("Every term is held in every model, so there is nothing to compare."), argument="keep")
    return held


def _check_distinct(models: Sequence[LinearModel], has_own_null: bool) -> None:
    if len({(frozenset(model.terms), frozenset(model.inequalities)) for model in models}) < len(models):
        hint = tr("Say what to compare it with, as in: y ~ 1 + (1 | id) vs y ~ 1, or: a == b vs unconstrained")
        raise BayesError(tr("The models to be compared are the same."), None if has_own_null else hint)
    first, null = models[0], models[-1]
    added = [term.label for term in first.terms if term not in null.terms]
    adds_fixed_terms = set(null.terms) < set(first.terms) <= {*null.terms, *first.fixed}
    if adds_fixed_terms and first.rank() == null.rank():
        raise BayesError(
            tr(
                "The data cannot estimate {terms}: the other terms leave no degree of freedom.",
                terms=" + ".join(added),
            ),
            tr("A factor that groups another's levels is tested with the finer one random, as in (1 | city)."),
        )


def test(label: str | None, frame: Frame, sides: list[Side], arguments: Arguments) -> Outcome:
    """One model against another, or several against the last."""
    written = _with_prior(linear_models(frame, arguments), sides, arguments)
    # A side with no formula of its own puts another order on the first model.
    remaining = iter(written)
    pairs = [with_order(next(remaining) if side.formula else written[0], side) for side in sides]
    models = [model for model, _ in pairs]
    if len(sides) == 1:
        models.append(pairs[0][1] if sides[0].claims else replace(models[0], terms=_held(frame, models[0], arguments)))
    _check_distinct(models, len(sides) > 1)
    if len(models) > 2:
        return _ranking(label, frame, models, hypothesis_names(len(models)), arguments)
    if len(log_odds := log_prior_odds(arguments)) > 1:
        raise BayesError(tr("odds is one number, the prior odds of H1 to H0."), argument="odds")
    arguments.finish()
    largest = max(written, key=lambda model: len(model.terms))
    about = _about(label, tr("linear model test"), frame, largest, models)
    return Test(about, models[0], models[1], log_odds, floats(frame.size)).made_from(Source(frame, largest))


def posterior(label: str | None, frame: Frame, side: Side, arguments: Arguments) -> Outcome:
    """The effects of one model."""
    if side.claims:
        raise BayesError(tr("posterior takes one prior, and compares nothing."), span=side.claims[0].span)
    (model,) = _with_prior(linear_models(frame, arguments), [side], arguments)
    arguments.finish()
    return Belief(
        _about(label, tr("belief about a model of {response}", response=frame.response), frame, model, [model]), model
    ).made_from(Source(frame, model))


def compare(label: str | None, formulas: Sequence[nodes.Formula], arguments: Arguments) -> Outcome:
    """All the submodels of one formula, or several formulas against the last."""
    frame = normal_frame(build_frame(formulas, arguments), arguments.word("family", ["linear"]))
    models = linear_models(frame, arguments)
    if len(models) > 1:
        names = [" + ".join(term.label for term in model.fixed) or "null" for model in models]
        names = names if len(set(names)) == len(names) else [model.formula().partition(" ~ ")[2] for model in models]
        return _ranking(label, frame, models, names, arguments)
    (model,) = models
    if len(held := _held(frame, model, arguments)) == len(model.terms):
        raise BayesError(tr("Every term is held in every model, so there is nothing to compare."))
    by_size = arguments.word("model_prior", ("uniform", "beta_binomial")) == "beta_binomial"
    arguments.finish()
    about = _about(label, tr("linear model test"), frame, model, [model, replace(model, terms=held)])
    return SubmodelComparison(about, model, held, by_size).made_from(Source(frame, model))
