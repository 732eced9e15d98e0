"""Classical estimates of combinations of a linear model's fixed effects, which are those of flat priors."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference.families.unequal_variances import Welch, welch
from bayesdsl.inference.linear.design import Design
from bayesdsl.inference.linear.general import Integrand
from bayesdsl.inference.linear.priors import TermPriors
from bayesdsl.inference.linear.terms import Factor, combined_codes, examples
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Ints, typed
from bayesdsl.numerics.importance import curvature_at


class Estimates(NamedTuple):
    """Of several combinations. `unit` is the residual SD, in the response's units, and measures the errors."""

    values: Floats
    covariance: Floats
    df: Floats
    unit: float
    unequal: Welch | None = None  # the same errors with a variance for each cell


def empty_cell() -> BayesError:
    """The refusal of a mean that the data cannot estimate."""
    return BayesError(
        tr("These means average over a cell that has no data, so the model cannot estimate them."),
        tr("Leave the interaction out of the model, or choose rows in which every cell occurs."),
    )


class Fit:
    """What ordinary and generalised least squares share: the fixed columns, reduced to a basis of full rank."""

    basis_name = "rows"

    def __init__(self, design: Design) -> None:
        self.design, self.fixed = design, [term for term in design.dense if not term.groups]
        self.columns = np.array([0, *design.columns(self.fixed)])
        levels, axes = np.linalg.eigh(design.gram[np.ix_(self.columns, self.columns)])
        kept = levels > 1e-13 * design.rows * len(self.columns)
        self._aliased, self.basis = axes[:, ~kept], axes[:, kept] / np.sqrt(levels[kept])
        self.df = design.rows - int(kept.sum())
        if self.df < 1:
            raise BayesError(tr("The model leaves no degrees of freedom from which to estimate its error."))

    def _reduced(self, combinations: Floats) -> Floats:
        if not (np.abs(combinations @ self._aliased).sum() + 0 * combinations.sum() < 1e-7):
            raise empty_cell()
        return typed(combinations @ self.basis)

    def _in_data_units(self, combinations: Floats, standardised: Floats) -> Floats:
        intercepts = np.where(np.abs(combinations[:, 0]) < 1e-12, 0, combinations[:, 0])
        return typed(standardised * self.design.sd + intercepts * self.design.mean)

    def estimate(self, combinations: Floats) -> Estimates:
        """Of the rows of a matrix over the intercept and the fixed terms' columns."""
        raise NotImplementedError


class OrdinaryFit(Fit):
    """For a model with no random terms."""

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self.coefficients = design.gram[-1, self.columns] @ self.basis
        self.variance = float(design.gram[-1, -1] - self.coefficients @ self.coefficients) / self.df

    @cached_property
    def residuals(self) -> Floats:
        """In units of the response's standard deviation."""
        return self.design.residuals(self.columns, self.basis @ self.coefficients)

    @cached_property
    def _by_cell(self) -> tuple[Floats, Ints, Floats, Floats] | None:
        """The reduced design's distinct rows, weighted by their counts; their cells; the cells' variances and df."""
        factors = [f for term in self.fixed for c in term.codings for f in getattr(c, "factors", [c])]
        if not (codes := [factor.codes for factor in dict.fromkeys(factors) if isinstance(factor, Factor)]):
            return None
        cells = combined_codes(*codes)
        if any(term.kind == "covariate" for term in self.fixed):
            rows, counts = np.arange(len(cells)), np.ones(len(cells))
        else:
            rows, counts = examples(cells), np.bincount(cells).astype(float)
        reduced = self.design.dense_rows(rows)[:, self.columns] @ self.basis * np.sqrt(counts)[:, None]
        df = np.bincount(cells[rows], counts - (reduced**2).sum(axis=1)).astype(float)
        squares = np.bincount(cells, self.residuals**2) / self.variance
        return (reduced, cells[rows], squares / df, df) if df.min() > 0.5 and squares.min() > 1e-20 else None

    def estimate(self, combinations: Floats) -> Estimates:
        weights, unequal = self._reduced(combinations), None
        if self._by_cell is not None:
            reduced, cells, variances, df = self._by_cell
            shares = np.array([np.bincount(cells, (reduced @ row) ** 2) for row in weights], dtype=float)
            unequal = welch(shares, variances[None], df[None])
        values = self._in_data_units(combinations, weights @ self.coefficients)
        unit = self.design.sd * float(np.sqrt(self.variance))
        return Estimates(values, weights @ weights.T, np.full(len(values), float(self.df)), unit, unequal)


class GeneralisedFit(Fit):
    """At the REML estimates of the variances, with Satterthwaite's degrees of freedom (Kuznetsova et al. 2017)."""

    basis_name = "generalised"

    def __init__(self, design: Design) -> None:
        from scipy.optimize import minimize

        super().__init__(design)
        crossed = [term for term in design.dense if term.groups]
        self._products = Integrand(design, [*crossed, *self.fixed], TermPriors())
        self._own = len(design.subjects.terms) if design.subjects else 0
        self._owners = self._own + np.repeat(np.arange(len(crossed)), [term.width for term in crossed]).astype(int)
        # From the integrand's columns to the random ones, then the reduced fixed ones, then the response.
        change = np.zeros((design.width, len(self._owners) + self.basis.shape[1] + 1))
        change[design.columns(crossed), np.arange(len(self._owners))] = change[-1, -1] = 1
        change[self.columns, len(self._owners) : -1] = self.basis
        self._change = np.linalg.solve(self._products.basis, change[self._products.columns])

        def deviance(ratios: Floats) -> float:
            log_determinant, factor = self._factorised(ratios)
            return float(log_determinant + 2 * self.df * np.log(factor[-1, -1]))

        start = np.full(self._own + len(crossed), 0.5)
        ratios = np.abs(minimize(deviance, start, method="BFGS", jac="3-point", options={"gtol": 1e-6}).x)
        self._point = np.append(ratios, np.log(self._factorised(ratios)[1][-1, -1] / np.sqrt(self.df)))

    def _factorised(self, ratios: Floats) -> tuple[float, Floats]:
        """Given each random term's SD over the residual's: the log determinant, and the fixed columns' factor."""
        products, log_determinant = self._products.cross_products(ratios[None] ** 2)
        count, change = len(self._owners), self._change.copy()
        change[:, :count] *= ratios[self._owners]
        matrix = change.T @ products[0] @ change
        matrix[np.arange(count), np.arange(count)] += 1
        factor = np.linalg.cholesky(matrix)
        return float(log_determinant[0] + 2 * np.log(factor.diagonal()[:-1]).sum()), factor[count:, count:]

    def _log_likelihood(self, point: Floats) -> float:
        log_determinant, factor = self._factorised(point[:-1])
        return float(-log_determinant / 2 - self.df * point[-1] - (factor[-1, -1] / np.exp(point[-1])) ** 2 / 2)

    @cached_property
    def _uncertainty(self) -> Floats:
        """The covariance of the variance parameters. Steps of both signs cancel the mixed derivatives' bias."""
        steps = 1e-3 * np.maximum(np.append(self._point[:-1], 1), 0.1)
        curvatures = (
            curvature_at(lambda points: np.array(list(map(self._log_likelihood, points))), self._point, sign * steps)[1]
            for sign in (1, -1)
        )
        return typed(np.linalg.pinv(sum(curvatures) / 2, 1e-9, hermitian=True))

    def estimate(self, combinations: Floats) -> Estimates:
        weights = self._reduced(combinations)

        def roots(point: Floats) -> Floats:
            return typed(np.linalg.solve(self._factorised(point[:-1])[1][:-1, :-1], weights.T))

        def log_variances(point: Floats) -> Floats:
            return typed(np.log((roots(point) ** 2).sum(axis=0)) + 2 * point[-1])

        moves = 1e-4 * np.eye(len(self._point))
        slopes = np.array([log_variances(self._point + move) - log_variances(self._point - move) for move in moves])
        df = 2 / np.einsum("ik,ij,jk->k", slopes / 2e-4, self._uncertainty, slopes / 2e-4)
        root, factor = roots(self._point), self._factorised(self._point[:-1])[1]
        values = self._in_data_units(combinations, factor[-1, :-1] @ root)
        return Estimates(
            values, root.T @ root, np.clip(df, 1, self.df), self.design.sd * float(np.exp(self._point[-1]))
        )


def fit(design: Design) -> Fit:
    """The kind of fit that the design's terms call for."""
    is_mixed = design.subjects is not None or any(term.groups for term in design.dense)
    return GeneralisedFit(design) if is_mixed else OrdinaryFit(design)
