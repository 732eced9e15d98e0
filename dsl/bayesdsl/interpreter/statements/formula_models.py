"""`test`, `posterior` and `compare` on formulas that need a model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayesdsl.analysis.comparing import Comparison, SubmodelComparison
from bayesdsl.analysis.outcome import Outcome
from bayesdsl.analysis.testing import Belief, Test
from bayesdsl.errors import BayesError, suggestion
from bayesdsl.inference.linear.formula_model import FormulaModel
from bayesdsl.inference.linear.priors import SCALE
from bayesdsl.inference.linear.terms import TermName
from bayesdsl.inference.model import hypothesis_names
from bayesdsl.inference.priors import ZellnerSiow
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.catalog import FAMILIES
from bayesdsl.interpreter.formulas.frame import Frame, build_frame
from bayesdsl.interpreter.formulas.generalised import allowing_for_overdispersion, has_counts, plain_models
from bayesdsl.interpreter.formulas.linear import linear_models, prior_notes, prior_settings, term_name, variable_notes
from bayesdsl.interpreter.formulas.orders import formula_text, with_order
from bayesdsl.interpreter.formulas.outcomes import outcome_family
from bayesdsl.interpreter.formulas.source import Source
from bayesdsl.interpreter.formulas.subjects import by_subject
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
    "success": N_("the label that counts as a success"),
    "trials": N_("the column of trials, if the response counts successes"),
    "exposure": N_("the column of time or amount, if the response counts events"),
    "weights": N_("a column that says how many cases each row stands for"),
    "baseline": N_("the normal prior of a grand logit, an intercept or thresholds: normal(0, 10)"),
    "dispersion": N_("the prior of 1 / sqrt(size) in a negative binomial model: half_normal(1)"),
    "overdispersion": N_("FALSE, to keep a Poisson or binomial model even if the counts vary more than it allows"),
}
_KINDS = {
    "linear": N_("linear model test"),
    "binomial": N_("logistic regression"),
    "poisson": N_("Poisson regression"),
    "negative_binomial": N_("negative binomial regression"),
    "ordinal": N_("ordinal regression"),
}


class Prepared(NamedTuple):
    """A statement's rows, with the family of a response that is not normal, and its models once they are made."""

    frame: Frame
    counted: str | None
    made: Sequence[FormulaModel] = ()


def prepared(formulas: Sequence[nodes.Formula], arguments: Arguments, family: str | None) -> Prepared:
    """The frame, with each subject's rows averaged if the response is to be modelled as normal."""
    counted = outcome_family(frame := build_frame(formulas, arguments), family, arguments)
    is_numeric = frame.response is not None and frame.columns[frame.response].kind != "text" and not frame.event
    return Prepared(
        by_subject(frame, is_normal=is_numeric and not counted, has_counts=has_counts(frame, counted)), counted
    )


def with_models(data: Prepared, arguments: Arguments) -> Prepared:
    """With a model for each formula."""
    if data.made:
        return data
    if data.frame.event:
        raise BayesError(
            tr("Survival is compared between two groups, with no other term."),
            tr("For example: {example}", example="test Surv(time, died) ~ arm"),
        )
    if data.counted is None:
        if data.frame.weights:
            raise BayesError(
                tr("weights= is a column of counts, for a response that is a category or a count."), argument="weights"
            )
        return data._replace(made=linear_models(data.frame, arguments))
    frame, models = allowing_for_overdispersion(*plain_models(data.frame, data.counted, arguments), arguments)
    return Prepared(frame, data.counted, models)


def _kind(model: FormulaModel) -> str:
    return tr(_KINDS[getattr(model, "family", "linear")])


def _with_prior(models: Sequence[FormulaModel], sides: list[Side], arguments: Arguments) -> Sequence[FormulaModel]:
    """`prior=` is another way to give the scale of a regression."""
    written, frame = [side.prior for side in sides if side.prior], models[0].frame
    if not written:
        return models
    if models[0].ratio:
        raise BayesError(
            tr("This model has a prior scale for each kind of term."),
            tr("Use fixed_scale=, random_scale= and covariate_scale=."),
            span=written[0].span,
        )
    prior = read_prior(arguments.evaluate, written[0], FAMILIES["regression"], np.zeros(1))
    is_regression = all(frame.term(term).kind == "covariate" for term in frame.terms)
    if len(written) > 1 or "covariate_scale" in arguments or not (is_regression and isinstance(prior, ZellnerSiow)):
        hint = tr("Use fixed_scale=, random_scale= and covariate_scale=.")
        raise BayesError(tr("This model has a prior scale for each kind of term."), hint, span=written[-1].span)
    priors = models[0].priors._replace(covariate_scale=as_number("scale", Vector(prior.scale), SCALE))
    return [replace(model, priors=priors) for model in models]


def _about(
    label: str | None,
    kind: str,
    frame: Frame,
    largest: FormulaModel,
    models: Sequence[FormulaModel],
    arguments: Arguments,
) -> About:
    notes = [
        *variable_notes(largest.frame, has_counts(frame, getattr(largest, "family", None))),
        *frame.notes,
        *prior_notes(largest),
    ]
    source = (
        N_("Cauchy priors on the link scale, with {settings}")
        if largest.ratio
        else N_("the priors of Rouder et al. (2012), with {settings}")
    )
    rows, priors = trn("{count} row", "{count} rows", frame.size), tr(source, settings=prior_settings(largest))
    return About(
        label,
        kind,
        rows,
        list(map(formula_text, models)),
        notes,
        frame.dropped,
        largest.frame.name,
        priors,
        largest.ratio,
        level=arguments.level(),
    )


def _ranking(
    label: str | None, frame: Frame, models: Sequence[FormulaModel], names: Sequence[str], arguments: Arguments
) -> Outcome:
    log_prior, kind = (
        log_prior_odds(arguments, names),
        tr("comparison of {count} models of {response}", count=len(names), response=frame.response),
    )
    arguments.finish("level")
    largest = max(models, key=lambda model: len(model.terms))
    return Comparison(_about(label, kind, frame, largest, models, arguments), names, models, log_prior).made_from(
        Source(frame, largest)
    )


def _held(frame: Frame, model: FormulaModel, arguments: Arguments) -> tuple[TermName, ...]:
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


def _check_distinct(models: Sequence[FormulaModel], has_own_null: bool) -> None:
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


def test(label: str | None, data: Prepared, sides: list[Side], arguments: Arguments) -> Outcome:
    """One model against another, or several against the last."""
    frame, _, made = with_models(data, arguments)
    written = _with_prior(made, sides, arguments)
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
    arguments.finish("level")
    largest = max(written, key=lambda model: len(model.terms))
    about = _about(label, _kind(largest), frame, largest, models, arguments)
    return Test(about, models[0], models[1], log_odds, floats(frame.size)).made_from(Source(frame, largest))


def posterior(label: str | None, data: Prepared, side: Side, arguments: Arguments) -> Outcome:
    """The effects of one model."""
    if side.claims:
        raise BayesError(tr("posterior takes one prior, and compares nothing."), span=side.claims[0].span)
    frame, _, made = with_models(data, arguments)
    (model,) = _with_prior(made, [side], arguments)
    arguments.finish("level")
    return Belief(
        _about(
            label, tr("belief about a model of {response}", response=frame.response), frame, model, [model], arguments
        ),
        model,
    ).made_from(Source(frame, model))


def compare(label: str | None, formulas: Sequence[nodes.Formula], arguments: Arguments) -> Outcome:
    """All the submodels of one formula, or several formulas against the last."""
    family = arguments.word("family", [*_KINDS, "logistic"])
    frame, _, models = with_models(prepared(formulas, arguments, family), arguments)
    if len(models) > 1:
        names = [" + ".join(term.label for term in model.fixed) or "null" for model in models]
        names = names if len(set(names)) == len(names) else [model.formula().partition(" ~ ")[2] for model in models]
        return _ranking(label, frame, models, names, arguments)
    (model,) = models
    if len(held := _held(frame, model, arguments)) == len(model.terms):
        raise BayesError(tr("Every term is held in every model, so there is nothing to compare."))
    by_size = arguments.word("model_prior", ("uniform", "beta_binomial")) == "beta_binomial"
    arguments.finish("level")
    about = _about(label, _kind(model), frame, model, [model, replace(model, terms=held)], arguments)
    return SubmodelComparison(about, model, held, by_size).made_from(Source(frame, model))
