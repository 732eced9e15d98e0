"""`means`, `contrast` and `pairwise`: questions about the levels of a model's factors."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayesdsl.analysis import contrasts
from bayesdsl.analysis.outcome import Finished, Outcome
from bayesdsl.errors import BayesError, listing, suggestion
from bayesdsl.inference.families.estimate import link_effect
from bayesdsl.inference.families.model import ParameterModel
from bayesdsl.inference.families.t_test import contrast_effect
from bayesdsl.inference.linear.formula_model import FormulaModel
from bayesdsl.inference.linear.terms import Factor
from bayesdsl.inference.priors import Cauchy
from bayesdsl.inference.samples import Stats, TwoGroups
from bayesdsl.interpreter import summary_models
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.catalog.means import VARIANCES, T
from bayesdsl.interpreter.formulas.source import Source
from bayesdsl.interpreter.formulas.weights import read_weights, weights_text
from bayesdsl.interpreter.questions import log_prior_odds
from bayesdsl.interpreter.sides import split_sides
from bayesdsl.interpreter.statement import TWO_WAY_EXAMPLE, WIDTH, Call, Statement
from bayesdsl.interpreter.study import Study
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, floats, stretch
from bayesdsl.render import notation
from bayesdsl.results.comparisons import Pairwise
from bayesdsl.results.record import About
from bayesdsl.syntax import nodes
from bayesdsl.syntax.unparse import unparse
from bayesdsl.tables.groups import joint_labels
from bayesdsl.tables.vector import term_key

_MOST_LEVELS, _MOST_CELLS = 200, 1000
_REFITS = {
    "link": N_(
        "For {factor}, each test refits the model on its pair's rows. Differences are on the link scale, with "
        "the prior {prior} and a normal approximation."
    ),
    "rows": N_("For {factor}, each test refits the model on its pair's rows, with delta ~ {prior}."),
    "subjects": N_("For {factor}, each test is on the subjects' own differences or means, with delta ~ {prior}."),
    "generalised": N_("For {factor}, each test refits the mixed model on its pair's rows, with delta ~ {prior}."),
}


_BASES = {
    "link": N_("The contrast is on the link scale, with a normal approximation to its likelihood."),
    "rows": N_(
        "The standard error is from the least-squares fit of the whole model, and delta is in units of the residual SD."
    ),
    "subjects": N_("Each subject's own contrast or mean is the response, and delta is in units of their SD."),
    "generalised": N_(
        "The standard error is from generalised least squares at the estimated variances, and delta is in units of the "
        "residual SD."
    ),
}
_BY = {"by": N_("one or more other factors, for an answer at each of their levels")}
_CONTRAST = replace(
    T,
    title=N_("contrast"),
    example="contrast m dose weights=c(-1, 0, 1) delta>0",
    likelihood=contrast_effect,
    statistics={},
    configure=lambda study, arguments: study,
)


def _source(call: Call) -> Source:
    if not isinstance(source := call.subject().source, Source):
        hint = tr("For example: {example}", example="test m y ~ group data=d")
        raise BayesError(tr("{verb} needs a test of a formula with a factor.", verb=call.statement.word), hint)
    return source


def _fixed_factors(model: FormulaModel) -> dict[str, Factor]:
    return {name: f for name, f in model.frame.factors.items() if any(name in term.variables for term in model.fixed)}


def _factor(model: FormulaModel, node: nodes.Expression) -> Factor:
    factors, wanted = _fixed_factors(model), node.text if isinstance(node, nodes.String) else unparse(node)
    if found := next((factor for name, factor in factors.items() if term_key(name) == term_key(wanted)), None):
        return found
    hint = suggestion(wanted, factors) or tr("To treat numbers as levels, write factor(dose).")
    raise BayesError(tr("The model has no factor {name}.", name=wanted), hint, span=node.span)


def _level_prior(model: FormulaModel) -> Cauchy:
    """The prior that the model itself puts on the standardised difference of two levels."""
    return Cauchy(floats(0), floats(np.sqrt(2) * model.priors.fixed_scale))


def _named_factors(call: Call, model: FormulaModel) -> tuple[list[Factor], list[nodes.Item]]:
    """The factors that follow the result's name, or the model's only one, and the statement's other items."""
    rest, own = list(call.node.items[1:]), list(_fixed_factors(model).values())
    if rest and isinstance(rest[0], nodes.Expression):
        return [_factor(model, node) for node in nodes.summands(rest[0])], rest[1:]
    if len(own) != 1:
        hint = tr("Its factors are {names}.", names=listing(factor.name for factor in own)) if own else None
        raise BayesError(tr("{verb} needs the name of one of the model's factors.", verb=call.statement.word), hint)
    return own, rest


def _by(model: FormulaModel, factors: Sequence[Factor], arguments: Arguments) -> list[Factor]:
    by = [_factor(model, node) for node in nodes.summands(arguments.node("by"))] if "by" in arguments else []
    if len({*by, *factors}) < len(by) + len(factors):
        raise BayesError(tr("Each factor can be named only once."))
    if math.prod(len(factor.levels) for factor in (*by, *factors)) > _MOST_CELLS:
        raise BayesError(tr("These factors have over {most:,} cells.", most=_MOST_CELLS))
    return by


def _additive_notes(model: FormulaModel, factors: Sequence[Factor], by: Sequence[Factor]) -> list[str]:
    """Warns that a model with no interaction has built the answer in."""
    names = [factor.name for factor in factors]
    pairs = [(first, second.name) for first in names for second in by] + list(itertools.combinations(names, 2))
    absent = [":".join(pair) for pair in pairs if not any({*pair} <= {*term.variables} for term in model.fixed)]
    return (
        [
            tr(
                "The model has no term {names}, so it takes each of those factors' effects to be the same at "
                "every level of the other.",
                names=listing(absent, "or"),
            )
        ]
        if absent
        else []
    )


def _means(call: Call) -> Outcome:
    factors, rest = _named_factors(call, model := _source(call).model)
    by = _by(model, factors, arguments := call.arguments(rest))
    level = arguments.level(call.subject().about.level)
    kind = tr("marginal means of {response}", response=model.frame.name)
    about = About(call.label, kind, notes=_additive_notes(model, factors, by), parameter=model.frame.name, level=level)
    record = contrasts.marginal_means(about, model.marginal_means, factors, by)
    return Finished(record, about, {"means": record})


def _study(model: FormulaModel, factors: list[Factor], weights: Floats, stats: Stats, basis: str) -> Study:
    """The contrast as data for a t test. Two groups alone are the two-sample test itself."""
    is_pair = weights.shape == (2,)
    groups = tuple(factors[0].levels[:: 1 if weights[0] > 0 else -1]) if is_pair else ()
    if basis == "link":
        parameter = "log_or" if model.ratio == "odds" else "log_ratio"
        family = replace(_CONTRAST, name="link", parameter=parameter, likelihood=link_effect, prior=_level_prior(model))
        return Study(family, stats, groups=groups)
    if is_pair and basis == "rows" and len(model.terms) == 1:
        sample = TwoGroups(model.frame.response, factors[0].codes == int(weights[0] < 0))
        return Study(
            replace(T, prior=_level_prior(model)), sample.stats(), tr("contrast"), groups=groups, sample=sample
        )
    return Study(replace(_CONTRAST, prior=_level_prior(model)), stats, groups=groups)


def _contrast(call: Call) -> Outcome:
    factors, rest = _named_factors(call, model := (source := _source(call)).model)
    sides, others = split_sides(call.node._replace(items=tuple(rest)))
    if stray := next(
        (side for side in sides if side.formula or side.unconstrained), sides[2] if len(sides) > 2 else None
    ):
        raise BayesError(tr("A contrast compares two hypotheses about delta."), span=stray.span)
    by = _by(model, factors, arguments := call.arguments(others))
    weights, variance = read_weights(arguments, factors, source.frame), arguments.word("variance", VARIANCES) or "auto"
    found = contrasts.at_each(model.marginal_means, factors, weights, by)
    (stats, is_unequal), basis = contrasts.statistics(found, variance), found[0].basis
    if (stats["se"] <= 1e-12 * stats["unit"]).any():
        raise BayesError(
            tr("The model fixes this contrast at zero, so there is nothing to test."),
            tr("Add the interaction to the model."),
        )
    if variance == "unequal" and not is_unequal.all():
        raise BayesError(tr("The cells of this contrast cannot each have their own variance."), argument="variance")
    study = _study(model, factors, weights, stats, basis)
    study, models = summary_models.models_of(study.family.configure(study, arguments), sides, arguments)
    log_odds, labels = log_prior_odds(arguments), contrasts.cell_labels(by)
    level = arguments.level(call.subject().about.level)
    arguments.finish()
    notes = [weights_text(factors, weights), tr(_BASES[basis]), *_additive_notes(model, factors, by)]
    if is_unequal.any() and variance == "auto":
        names = [
            name
            for name, own in zip(joint_labels(list(labels.values())) or [tr("this contrast")], is_unequal, strict=True)
            if own
        ]
        notes.append(
            tr(
                "Pooling would misstate the error of {names}, so each cell keeps its own variance.",
                names=listing(names),
            )
        )
    data = tr("{response} by {factors}", factors=":".join(factor.name for factor in factors), response=model.frame.name)
    texts = [
        notation.hypothesis(each.parameter, each.hypothesis) for each in models if isinstance(each, ParameterModel)
    ]
    about = About(
        call.label,
        tr("contrast"),
        data,
        texts,
        notes,
        parameter=getattr(models[0], "parameter", ""),
        ratio=model.ratio,
        level=level,
    )
    summary_models.count_rows(models)
    if study.sample is None and variance == "auto" and (welch := contrasts.statistics(found, "unequal"))[1].all():
        unequal = [replace(each, data=replace(each.data, stats={**each.data.stats, **welch[0]})) for each in models]
    else:
        unequal = summary_models.with_unequal_variances(study, models)
    test = contrasts.ContrastTest(
        about, models[0], models[1], log_odds, floats([each.units for each in found]), unequal
    )
    test.labels, test.stats = labels, {name: stretch(values, test.size) for name, values in stats.items()}
    return test


def _pairwise(call: Call) -> Outcome:
    model, rest = _source(call).model, call.node.items[1:]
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


MEANS = Statement(
    "means",
    _means,
    "means NAME FACTOR [by=]",
    N_("A model's marginal means with their intervals, and each one's chance of being the highest."),
    {**_BY, **WIDTH},
    TWO_WAY_EXAMPLE + "test m y ~ a * b\nmeans m b by=a",
)
CONTRAST = Statement(
    "contrast",
    _contrast,
    "contrast NAME FACTOR [weights=] [by=] [H1] [vs H0]",
    N_("Tests a contrast of a model's marginal means or, with by=, its simple effects."),
    {
        "weights": N_("one for each level, in order or by name; linear; quadratic; or a matrix for a:b"),
        **_BY,
        "variance": T.options["variance"],
        "odds": N_("prior odds of H1 to H0 (1)"),
        **WIDTH,
    },
    TWO_WAY_EXAMPLE + "test m y ~ a * b\ncontrast m b weights=c(high=1, low=-1) by=a delta>0",
)
