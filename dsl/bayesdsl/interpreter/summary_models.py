"""From a study and the sides of `vs` to models, and from those to the analysis that the statement asks for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayesdsl.analysis.comparing import Comparison
from bayesdsl.analysis.outcome import Outcome
from bayesdsl.analysis.testing import Belief, MatrixTest, Test
from bayesdsl.errors import BayesError
from bayesdsl.inference import posterior
from bayesdsl.inference.axes import HALF_LINE, REAL_LINE
from bayesdsl.inference.engine import SAMPLING_METHODS, NoData
from bayesdsl.inference.families.meta import EFFECTS, MetaModel, Studies
from bayesdsl.inference.families.model import JointModel, ParameterModel, SummaryModel
from bayesdsl.inference.families.random_effects import landmarks, median_distance
from bayesdsl.inference.model import hypothesis_names
from bayesdsl.inference.priors import InverseGamma, Prior
from bayesdsl.interpreter.arguments import DEFAULT_SEED, Arguments
from bayesdsl.interpreter.questions import joint_priors, parameter_hypotheses, read_prior
from bayesdsl.interpreter.sides import Side
from bayesdsl.interpreter.study import JointFamily, ParameterFamily, Study
from bayesdsl.interpreter.values import common_length
from bayesdsl.messages import N_, tr, trn
from bayesdsl.numerics.arrays import Floats, floats, stretch
from bayesdsl.render import notation
from bayesdsl.results.record import About

METHODS = ("exact", "quadrature", "savage_dickey", *SAMPLING_METHODS)
_POOLING = {
    "common": N_("one effect common to {studies}"),
    "random": N_("random effects in {studies}"),
    "averaged": N_("{studies}, averaged over common and random effects"),
}


class Origin(NamedTuple):
    """What `update` needs in order to add more counts to an analysis."""

    family: str
    groups: tuple[str, ...]
    order_is_plain: bool
    models: Sequence[SummaryModel]
    log_odds: Floats


def configured(study: Study, sides: Sequence[Side], arguments: Arguments) -> Study:
    """The study under its family's own arguments, or as the variant of the family that its prior calls for."""
    if variant := study.family.variant:
        priors = (read_prior(arguments.evaluate, side.prior, study.family, floats(0)) for side in sides if side.prior)
        study = replace(study, family=variant) if any(type(prior) is type(variant.prior) for prior in priors) else study
    return study.family.configure(study, arguments)


def models_of(
    study: Study, sides: list[Side], arguments: Arguments, *, with_null: bool = True
) -> tuple[Study, list[SummaryModel]]:
    """One model a hypothesis, with H0 last. The study comes back with whatever the hypotheses added to it."""
    method, family = arguments.word("method", METHODS), study.family
    if not isinstance(family, ParameterFamily):
        if "level" in arguments and not study.data.likelihood.extra_names:
            raise BayesError(tr("{name} has no effect here.", name="level"), tr("Leave it out."), argument="level")
        study, priors = joint_priors(arguments.evaluate, study, sides)
        return study, [JointModel(study.data, prior, method) for prior in priors]
    study, claims = parameter_hypotheses(arguments.evaluate, study, sides, with_null=with_null)
    seed = arguments.seed() if method in SAMPLING_METHODS else DEFAULT_SEED
    return study, [ParameterModel(study.data, family.parameter, claim, method, seed) for claim in claims]


def _tau_prior(family: ParameterFamily, first: ParameterModel, null: ParameterModel, arguments: Arguments) -> Prior:
    if "tau" in arguments:
        prior = arguments.value("tau")
        if (
            isinstance(prior, Prior)
            and prior.size == 1
            and prior.support()[0] >= 0
            and prior.axis in (HALF_LINE, REAL_LINE)
        ):
            return prior
        hint = tr("For example: {example}", example="tau=half_normal(0.2)")
        raise BayesError(tr("{name} must be one prior for a positive number.", name="tau"), hint, argument="tau")
    if (scale := family.tau_scale) is None:
        if max(first.hypothesis.size, null.hypothesis.size) > 1:
            raise BayesError(tr("The default prior of tau follows H1's, so with several of those, give tau=."))
        if (value := first.null_value(null)) is None:  # an interval stands for its middle
            value = posterior.summarise(NoData(REAL_LINE), null.hypothesis, 0.5).median
        scale = 0.15 * 2**0.5 * median_distance(first.hypothesis, float(value[0]), REAL_LINE)
    return InverseGamma(floats(1), floats(scale)).checked()


def pooled(study: Study, models: Sequence[SummaryModel], arguments: Arguments) -> tuple[Study, list[SummaryModel]]:
    """The same hypotheses, about the mean effect of all the study's rows."""
    family, own = study.family, [model for model in models if isinstance(model, ParameterModel)]
    if study.source or not isinstance(family, ParameterFamily):
        hint = tr("For example: {example}", example="meta t=d$t n=d$n")
        raise BayesError(tr("meta takes summary statistics about one parameter."), hint)
    usual = "common" if study.data.size == 1 else "averaged"  # one study says nothing of how studies differ
    effects = arguments.word("effects", EFFECTS) or usual
    tau = None if effects == "common" else _tau_prior(family, own[0], own[-1], arguments)
    places = np.concatenate([place for model in own for place in landmarks(model.hypothesis, family.axis)])
    studies = Studies(study.data, effects, tau, places)
    notes = [tr("The prior of the SD among studies is tau = {prior}.", prior=notation.distribution(tau))] if tau else []
    return replace(study, notes=(*study.notes, *notes)), [MetaModel(**vars(model), studies=studies) for model in own]


def _text(study: Study, model: SummaryModel) -> str:
    if isinstance(model, ParameterModel):
        return notation.hypothesis(model.parameter, model.hypothesis)
    family = study.family
    assert isinstance(family, JointFamily)
    return (
        tr(family.alternative(study), prior=notation.distribution(model.prior)) if model.prior else family.null(study)
    )


def data_text(study: Study) -> str:
    """The statistics of a single test in words, or nothing for a table of them."""
    return study.family.summary(study.stats, **study.options) if study.data.size == 1 else ""


def about(label: str | None, study: Study, models: Sequence[SummaryModel], level: float) -> About:
    """The words for these models of the study."""
    kind, first = study.title or tr(study.family.title), models[0]
    if isinstance(first, MetaModel):
        count = trn("{count} study", "{count} studies", study.data.size)
        kind, data = tr("meta-analytic {test}", test=kind), tr(_POOLING[first.studies.effects], studies=count)
    else:
        data = data_text(study)
    texts, parameter = [_text(study, model) for model in models], getattr(first, "parameter", "")
    return About(label, kind, data, texts, study.notes, study.dropped, parameter, groups=study.groups, level=level)


def count_rows(models: Sequence[SummaryModel]) -> int:
    """How many tests the statement makes, once its data and hypotheses are known to agree on that."""
    if all(isinstance(model, ParameterModel) and model.hypothesis.size == 1 for model in models):
        return 1 if isinstance(models[0], MetaModel) else models[0].data.size
    lengths = {} if isinstance(models[0], MetaModel) else {name: len(x) for name, x in models[0].data.stats.items()}
    for name, model in zip(hypothesis_names(len(models)), models, strict=True):
        lengths |= {f"{name} {key}": len(x) for key, x in {**model.settings(), **model.claim()}.items() if len(x) > 1}
    return common_length(lengths)


def belief(words: About, study: Study, model: ParameterModel) -> Belief:
    """The posterior of one model."""
    count_rows([model])
    closed, origin = (
        model.conjugate(),
        Origin(study.family.name, study.groups, study.order_is_plain, [model], floats(0)),
    )
    data = words.data or trn("{count} row", "{count} rows", study.data.size)
    words = replace(
        words, kind=tr("belief about {parameter}", parameter=model.parameter), data=tr("given {data}", data=data)
    )
    return Belief(words, model, notation.hypothesis(model.parameter, closed) if closed else None, origin).made_from(
        study.source
    )


def with_unequal_variances(study: Study, models: Sequence[SummaryModel]) -> list[SummaryModel]:
    """The same hypotheses with a variance for each group, if that was left to be decided."""
    if study.options.get("variance") != "auto" or isinstance(models[0], MetaModel):
        return []
    data = replace(study.data, options={"variance": "unequal"})
    return [replace(model, data=data, method=None) for model in models if isinstance(model, ParameterModel)]


def conclusion(words: About, study: Study, models: Sequence[SummaryModel], log_odds: Floats) -> Outcome:
    """The test of two models, or the ranking of more."""
    rows, n = count_rows(models), study.sample_size
    origin = Origin(study.family.name, study.groups, study.order_is_plain, models, log_odds)
    if len(models) > 2:
        return Comparison(words, hypothesis_names(len(models)), models, log_odds, origin).made_from(study.source)
    if len(log_odds) not in (1, rows):
        raise BayesError(
            tr("odds is one number, the prior odds of H1 to H0."),
            tr("For odds of 1 to 4, write odds=1/4."),
            argument="odds",
        )
    if isinstance(models[0], MetaModel):
        n = None if n is None else stretch(n, study.data.size).sum(keepdims=True)
    unequal = with_unequal_variances(study, models)
    test = (MatrixTest if study.labels else Test)(words, models[0], models[1], log_odds, n, unequal, origin)
    test.labels = study.labels
    return test.made_from(study.source)
