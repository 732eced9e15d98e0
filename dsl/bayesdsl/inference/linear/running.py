"""A linear model after each of its rows, from running cross-products, so that the whole path takes linear time."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference import zellner_siow
from bayesdsl.inference.engine import Estimate
from bayesdsl.inference.linear import evidence
from bayesdsl.inference.linear.design import Design, too_exact
from bayesdsl.inference.linear.formula_model import FormulaModel
from bayesdsl.inference.linear.terms import combined_codes
from bayesdsl.inference.model import Model
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Ints, blocks
from bayesdsl.progress import listening, report_progress

_CELLS_A_BLOCK = 500_000
_WORST_CONDITION = 1e6  # of the covariates' cross-products, which then still give eight digits


def can_run(model: FormulaModel) -> bool:
    """Whether its prior is the same however the covariates are centred, and the cross-products hold all else."""
    terms = map(model.frame.term, model.terms)
    return not model.inequalities and all(t.kind == "fixed" or (len(t.codings), t.groups) == (1, ()) for t in terms)


def unsettled(model: FormulaModel) -> int:
    """The first rows, in which cells still appear or the fit is still close to singular."""
    frame, rows = model.frame, 16
    for term in model.terms:
        if codes := [frame.factors[name].codes for name in term.variables if name in frame.factors]:
            rows = max(rows, int(np.unique(combined_codes(*codes), return_index=True)[1].max()) + 1)
    while rows < frame.size:
        try:
            factor = model.refitted(rows).frame.design(model.terms).covariate_factor
            if not factor.size or np.linalg.cond(factor) ** 2 < _WORST_CONDITION:
                return rows
        except BayesError:
            pass  # there are still too few rows
        rows += rows // 2
    return rows


def _running_grams(design: Design, first: int) -> Iterator[Floats]:
    """After each row from the first on, a block at a time."""
    total, step = np.zeros((design.width,) * 2), max(1, _CELLS_A_BLOCK // design.width**2)
    for part in blocks(first - 1, step * design.width):
        total += (rows := design.dense_rows(np.arange(part.start, part.stop))).T @ rows
    for part in blocks(design.rows - first + 1, step):
        rows = design.dense_rows(np.arange(part.start, part.stop) + first - 1)
        yield (grams := total + np.cumsum(rows[:, :, None] * rows[:, None], axis=0))
        total = grams[-1]


def _regressions(grams: Floats, scale: float) -> Estimate:
    try:
        response = np.linalg.cholesky(grams)[:, -1] ** 2
    except np.linalg.LinAlgError:
        raise too_exact() from None
    rows, predictors = grams[:, 0, 0], np.full(1, response.shape[1] - 2.0)
    odds = response[:, 1:-1].sum(axis=1) / response[:, -1]
    return Estimate(*zellner_siow.log_bayes_factor(odds, rows - 1, predictors, rows * scale**2), "quadrature")


@dataclass(frozen=True, eq=False)
class Running(Model):
    """On each of those numbers of first rows, which are consecutive and past the unsettled ones."""

    tolerance = 2 * evidence.WORST_ERROR
    model: FormulaModel
    rows: Ints

    def data_key(self) -> Hashable:
        return self.model.data_key(), self.rows.tobytes()

    def _estimates(self) -> Iterator[Estimate]:
        model, first, last = self.model, int(self.rows[0]), int(self.rows[-1])
        while first <= last:  # each stretch is coded on twice as many rows, which keeps it well centred
            design = model.frame.take(slice(min(2 * first, last))).design(model.terms)
            for grams in _running_grams(design, first):
                if all(term.kind == "covariate" for term in design.dense):
                    yield _regressions(grams, model.priors.covariate_scale)
                    continue
                for gram in grams:
                    report_progress(tr("Step {number:,} of {count:,}", number=round(gram[0, 0]), count=last))
                    with listening(None):
                        every = np.ones((1, len(design.dense)), bool)
                        found = evidence.log_bayes_factors(design.with_gram(gram), every, model.priors, model.seed)
                    yield found
            first = design.rows + 1

    def log_marginal(self) -> Estimate:
        if not self.model.terms:
            return Estimate(np.zeros(len(self.rows)), np.zeros(len(self.rows)), "quadrature")
        values, errors, methods = zip(*self._estimates(), strict=True)
        return Estimate(np.concatenate(values), np.concatenate(errors), methods[-1])
