"""Bayes factors for a set of linear models on the same rows. Each model takes the most exact route open to it."""

from itertools import compress

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference.engine import Estimate
from bayesdsl.inference.linear import regression, subsets
from bayesdsl.inference.linear.condensed import integrand
from bayesdsl.inference.linear.design import Design
from bayesdsl.inference.linear.priors import TermPriors
from bayesdsl.inference.linear.strata import Strata
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, Mask
from bayesdsl.progress import report_progress

TOLERANCE = 1e-3  # for one model, so that a ratio of two is within 0.002
SAMPLED = N_("quasi-Monte Carlo")
MOST_INTEGRATED_MODELS = 20_000
WORST_ERROR = 0.02
_MOST_TRIES = 4  # of other models' proposals


def require_reliable(errors: Floats) -> None:
    if not (errors <= WORST_ERROR).all():
        raise BayesError(
            tr("The Bayes factor of this model could not be computed to within 2%, so none is given."),
            tr("That happens when terms nearly duplicate each other or leave no residual. Try a simpler model."),
        )


def too_many_models(count: int) -> BayesError:
    """The refusal of more models than can be integrated one by one."""
    return BayesError(
        tr(
            "This needs {count:,} models that are integrated one by one, and the limit is {most:,}.",
            count=count,
            most=MOST_INTEGRATED_MODELS,
        ),
        tr("Hold some terms in every model with keep=, or limit the interactions, as in (a + b + c)^2."),
    )


def _sampled(design: Design, included: Mask, priors: TermPriors, seed: int) -> tuple[Floats, Floats]:
    """The largest model that is left lends its proposal to its submodels, which is nearly free."""
    values, errors = np.empty(len(included)), np.full(len(included), np.inf)
    is_covariate, tries = np.array([term.kind == "covariate" for term in design.dense], bool), np.zeros(len(included))
    for row in np.argsort(-included.sum(axis=1), kind="stable"):
        if errors[row] <= TOLERANCE:
            continue
        report_progress(tr("Model {number:,} of {count:,}", number=np.isfinite(errors).sum() + 1, count=len(included)))
        model = integrand(design, list(compress(design.dense, included[row])), priors, seed)
        is_like = (included <= included[row]).all(axis=1) & (included == included[row])[:, is_covariate].all(axis=1)
        family = np.flatnonzero(is_like & np.isinf(errors) & (tries < _MOST_TRIES))
        is_condensed = model.basis.shape[1] < len(model.columns)  # and so checked on its own posterior alone
        if 1 < len(family) > len(model.columns) ** 2 / 400 and len(model.parts) == 1 and not is_condensed:
            variables = np.ones((len(family), len(model.keys)), bool)
            for column in np.flatnonzero(included[row] & ~is_covariate):
                variables[:, model.keys.index(design.dense[column].label)] = included[family, column]
            values[family], found = subsets.log_bayes_factors(model, variables, TOLERANCE, seed)
            errors[family], tries[family] = np.where(found <= TOLERANCE, found, np.inf), tries[family] + 1
        if errors[row] > TOLERANCE:
            values[row], errors[row] = model.integral(TOLERANCE, seed)
    return values, errors


def log_bayes_factors(design: Design, included: Mask, priors: TermPriors, seed: int) -> Estimate:
    """Against the intercept alone. `included` is shaped (model, dense term); every model has the subjects' terms."""
    values, errors = np.zeros(len(included)), np.zeros(len(included))
    pending = np.asarray(included.any(axis=1) | (design.subjects is not None))
    is_covariate = np.array([term.kind == "covariate" for term in design.dense], dtype=bool)
    if design.subjects is None and (rows := np.flatnonzero(pending & ~included[:, ~is_covariate].any(axis=1))).size:
        widths = [term.width for term in design.dense if term.kind == "covariate"]
        columns = np.repeat(included[rows][:, is_covariate], widths, axis=1)
        values[rows], errors[rows] = regression.log_bayes_factors(design, columns, priors.covariate_scale)
        pending[rows] = False
    if pending.sum() > MOST_INTEGRATED_MODELS:
        raise too_many_models(int(pending.sum()))
    if pending.any():
        strata, rows = Strata(design), np.flatnonzero(pending)
        if (rows := rows[strata.covers(included[rows])]).size:
            (values[rows], errors[rows]), pending[rows] = strata.log_bayes_factors(included[rows], priors), False
    if pending.any():
        values[pending], errors[pending] = _sampled(design, included[pending], priors, seed)
    require_reliable(np.where(np.isfinite(values), errors, np.inf))
    return Estimate(values, errors, SAMPLED if pending.any() else "quadrature")
