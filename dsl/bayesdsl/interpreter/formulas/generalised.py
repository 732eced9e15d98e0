"""From a frame to generalised models, with the check for overdispersion that chooses among them."""

from dataclasses import replace
from typing import Any

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference.axes import HALF_LINE
from bayesdsl.inference.families.two_proportions import BASELINE
from bayesdsl.inference.generalised.model import EACH_ROW, CountFrame, GeneralisedModel
from bayesdsl.inference.generalised.responses import Outcomes
from bayesdsl.inference.linear.priors import TermPriors
from bayesdsl.inference.linear.terms import Covariate
from bayesdsl.inference.priors import HalfNormal, Prior
from bayesdsl.interpreter.arguments import DEFAULT_SEED, Arguments
from bayesdsl.interpreter.catalog.counted import baseline_prior
from bayesdsl.interpreter.formulas.frame import Frame
from bayesdsl.interpreter.formulas.linear import model_frame, read_priors
from bayesdsl.interpreter.formulas.outcomes import read_outcomes
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import check_length, floats
from bayesdsl.render import notation

_DISPERSION = HalfNormal(floats(1))
_SWITCHES = {
    "poisson": N_(
        "The counts vary more than a Poisson model allows (BF = {bf}), so all results are of a negative "
        "binomial one. To insist, add overdispersion=FALSE."
    ),
    "binomial": N_(
        "The rows vary more than a binomial model allows (BF = {bf}), so each has a random effect. To insist, "
        "add overdispersion=FALSE."
    ),
}


def has_counts(frame: Frame, family: str | None) -> bool:
    """Whether a row holds more than a single trial or rating."""
    return bool(frame.trials or (frame.weights and family)) or family in ("poisson", "negative_binomial")


def _dispersion(arguments: Arguments) -> Prior:
    prior = arguments.value("dispersion") if "dispersion" in arguments else _DISPERSION
    if not (isinstance(prior, Prior) and prior.size == 1 and prior.axis is HALF_LINE):
        hint = tr("For example: {example}", example="dispersion=half_normal(2)")
        raise BayesError(
            tr("{name} must be one prior for a positive number.", name="dispersion"), hint, argument="dispersion"
        )
    return prior


def count_models(frame: Frame, family: str, outcomes: Outcomes) -> tuple[Frame, list[GeneralisedModel]]:
    """One for each formula with the default priors, on the rows that hold any trial."""
    y, sizes, weights = outcomes
    rows = np.flatnonzero(weights * sizes)
    if frame.trials and frame.weights:  # each of those rows may need a random effect of its own
        check_length(weights.sum())
        rows, weights = np.repeat(rows, weights[rows].astype(np.int64)), np.ones(len(y))
    frame = replace(frame, columns={name: column.take(rows) for name, column in frame.columns.items()})
    y, sizes, weights = y[rows], sizes[rows], weights[rows]
    if not y.any() or (family == "binomial" and (y == sizes).all()) or (family == "ordinal" and not np.ptp(y)):
        raise BayesError(tr("{name} is constant, so there is nothing to explain.", name=frame.response))
    typed, formulas = model_frame(frame, is_generalised=True, has_counts=has_counts(frame, family))
    trials = weights * sizes if family == "binomial" else weights
    variables = {
        name: replace(x, weights=trials) if isinstance(x, Covariate) else x for name, x in typed.variables.items()
    }
    counts = CountFrame(typed.name, y, variables, typed.groupings, typed.terms, sizes=sizes, weights=weights)
    shared: dict[str, Any] = {"priors": TermPriors(random_prior="half_cauchy"), "seed": DEFAULT_SEED, "family": family}
    return frame, [
        GeneralisedModel(frame=counts, terms=terms, baseline=BASELINE, dispersion=_DISPERSION, **shared)
        for terms in formulas
    ]


def plain_models(frame: Frame, family: str, arguments: Arguments) -> tuple[Frame, list[GeneralisedModel]]:
    """The same under the statement's arguments."""
    outcomes, notes = read_outcomes(frame, family, arguments)
    frame, models = count_models(replace(frame, notes=(*notes, *frame.notes)), family, outcomes)
    priors, baseline = read_priors(models[0].frame, arguments, "half_cauchy"), baseline_prior(arguments)
    may_disperse = family == "negative_binomial" or (family == "poisson" and arguments.flag("overdispersion", True))
    dispersion = _dispersion(arguments) if may_disperse else _DISPERSION
    return frame, [
        replace(model, priors=priors, baseline=baseline, dispersion=dispersion, seed=arguments.seed())
        for model in models
    ]


def allowing_for_overdispersion(
    frame: Frame, models: list[GeneralisedModel], arguments: Arguments
) -> tuple[Frame, list[GeneralisedModel]]:
    """The same models or, if the largest of them shows that the counts vary more, their wider kind."""
    largest = max(models, key=lambda model: len(model.terms))
    may_vary = largest.family == "poisson" or (largest.family == "binomial" and frame.trials)
    if not (may_vary and arguments.flag("overdispersion", True) and (found := largest.overdispersed())):
        return frame, models
    wider, added = found[0], (EACH_ROW,) if largest.family == "binomial" else ()
    note = tr(_SWITCHES[largest.family], bf=notation.from_log(found[1], 3))
    return replace(frame, notes=(note, *frame.notes)), [
        replace(wider, terms=(*model.terms, *added)) for model in models
    ]
