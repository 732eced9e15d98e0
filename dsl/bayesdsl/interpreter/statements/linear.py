"""`test` and `compare` on linear models."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayesdsl.errors import BayesError, suggestion
from bayesdsl.inference.engine import Estimate
from bayesdsl.inference.linear.model import LinearModel
from bayesdsl.inference.linear.priors import SCALE
from bayesdsl.inference.linear.terms import TermName
from bayesdsl.inference.priors import ZellnerSiow
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.catalog import FAMILIES
from bayesdsl.interpreter.formulas.frame import Frame, build_frame
from bayesdsl.interpreter.formulas.linear import linear_models, prior_notes, prior_settings, term_name, variable_notes
from bayesdsl.interpreter.formulas.orders import formula_text, with_order
from bayesdsl.interpreter.formulas.subjects import normal_frame
from bayesdsl.interpreter.questions import log_prior_odds, read_prior
from bayesdsl.interpreter.sides import Side
from bayesdsl.interpreter.values import as_number
from bayesdsl.messages import tr
from bayesdsl.results import wording
from bayesdsl.results.description import Outcome
from bayesdsl.results.linear.compared import Compared
from bayesdsl.results.linear.tested import ModelTest
from bayesdsl.results.question import hypothesis_names
from bayesdsl.results.ranking import Ranking
from bayesdsl.syntax import nodes
from bayesdsl.tables.vector import Vector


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


def _notes(frame: Frame, model: LinearModel) -> list[str]:
    return [*variable_notes(model.frame), *frame.notes, *prior_notes(model)]


def _ranking(
    label: str | None, models: Sequence[LinearModel], names: Sequence[str], notes: Sequence[str], arguments: Arguments
) -> Ranking:
    log_prior, frame = log_prior_odds(arguments, names), models[0].frame
    *marginals, reference = (model.log_marginal() for model in models)
    title = f"comparison of {len(names)} models of {frame.name}, {frame.size:,} rows"
    factors = Estimate.stacked([estimate.over(reference) for estimate in marginals])
    return Ranking(wording.labelled(label, title), names, factors, log_prior, list(map(formula_text, models)), notes)


def _held(frame: Frame, model: LinearModel, arguments: Arguments) -> tuple[TermName, ...]:
    """The random terms, and those named by `keep=` with their margins."""
    kept = []
    for labels in frame.terms.expand(arguments.node("keep")) if "keep" in arguments else []:
        if labels not in frame.models[0]:
            name = frame.terms.label(labels)
            hint = suggestion(name, [term.label for term in model.terms], "terms")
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


def test_models(frame: Frame, sides: list[Side], arguments: Arguments, verb: str, label: str | None) -> Outcome:
    if verb != "test":
        message = tr("{verb} is about one parameter, and this formula has several.", verb=verb)
        raise BayesError(message, tr("test shows a model's effects."))
    written = _with_prior(linear_models(frame, arguments), sides, arguments)
    # A side with no formula of its own puts another order on the first model.
    remaining = iter(written)
    pairs = [with_order(next(remaining) if side.formula else written[0], side) for side in sides]
    models = [model for model, _ in pairs]
    if len(sides) == 1:
        models.append(pairs[0][1] if sides[0].claims else replace(models[0], terms=_held(frame, models[0], arguments)))
    _check_distinct(models, len(sides) > 1)
    notes = _notes(frame, max(written, key=lambda model: len(model.terms)))
    if len(models) > 2:
        arguments.finish("a linear model", "odds")
        return _ranking(label, models, hypothesis_names(len(models)), notes, arguments)
    log_odds = log_prior_odds(arguments)
    if len(log_odds) > 1:
        raise BayesError(tr("odds is one number, the prior odds of H1 to H0."), argument="odds")
    arguments.finish("this linear model")
    return ModelTest(
        label,
        models[0],
        models[1],
        log_odds,
        list(map(formula_text, models)),
        notes,
        frame.dropped,
        prior_settings(models[0]),
    )


def compare_formulas(formulas: Sequence[nodes.Formula], arguments: Arguments, label: str | None) -> Outcome:
    frame = normal_frame(build_frame(formulas, arguments), arguments.word("family", ["linear"]))
    models = linear_models(frame, arguments)
    if len(models) == 1:
        if len(held := _held(frame, models[0], arguments)) == len(models[0].terms):
            raise BayesError(tr("Every term is held in every model, so there is nothing to compare."))
        by_size = arguments.word("model_prior", ("uniform", "beta_binomial")) == "beta_binomial"
        arguments.finish("this comparison")
        return Compared(
            label, models[0], held, by_size, _notes(frame, models[0]), frame.dropped, prior_settings(models[0])
        )
    arguments.finish("a list of formulas", "odds")
    names = [" + ".join(term.label for term in model.fixed) or "null" for model in models]
    names = names if len(set(names)) == len(names) else [formula_text(model).partition(" ~ ")[2] for model in models]
    return _ranking(label, models, names, _notes(frame, max(models, key=lambda model: len(model.terms))), arguments)


def compare_tests(tests: dict[str, ModelTest], arguments: Arguments, label: str | None) -> Ranking:
    """The H1 models of tests made earlier, each under its own priors."""
    models = [test.first for test in tests.values()]
    if len(tests) < 2 or not all(np.array_equal(model.frame.response, models[0].frame.response) for model in models):
        hint = "Listing the formulas themselves gives them the same rows: compare y ~ a * b, y ~ a data=d"
        raise BayesError("compare needs two or more different tests of the same response, on the same rows.", hint)
    arguments.finish("tests that have already been made", "odds")
    notes = dict.fromkeys(note for test in tests.values() for note in test.notes)
    return _ranking(label, models, list(tests), list(notes), arguments)
