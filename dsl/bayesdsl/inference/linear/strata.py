"""Models whose terms are orthogonal: one-way designs, balanced factorials, and balanced repeated measures.

Given the error precision, each term's g integrates out by itself, and a random term's together with the fixed terms
that lie inside its stratum. Every term is tabulated once on a grid of precisions, and a model is then a sum of table
rows and one more integral. All integrals are trapezoid rules in logs, which converge geometrically here.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayesdsl.inference.linear.design import Design
from bayesdsl.inference.linear.priors import GPrior, TermPriors
from bayesdsl.inference.linear.terms import Term
from bayesdsl.numerics.arrays import Floats, Mask, blocks
from bayesdsl.numerics.special import log_gamma_peak
from bayesdsl.numerics.trapezoid import log_trapezoid_sum

_NEGLIGIBLE = 1e-9  # relative size of a cross-product that is zero but for rounding
_DEPTH = 25.0  # in logs: how far down each tail is followed
_CELLS_A_BLOCK = 200_000


class _Spectrum(NamedTuple):
    """A term's distinct eigenvalues, with the degrees of freedom and sum of squares that go with each."""

    eigenvalues: Floats
    df: Floats
    squares: Floats


def _step(df: float) -> float:
    return 1 / math.sqrt(6.5 + 0.8 * (df + 1))


def _tails(df: float) -> tuple[float, float]:
    """How far the log of a chi-square variable reaches below and above its mode."""
    depth = 2 * _DEPTH / df
    return depth + math.sqrt(2 * depth), math.log(1 + depth + math.sqrt(2 * depth))


def _g_grid(
    prior: GPrior, df: float, largest: float, spare: float | None = None, eigenvalue: float = 1
) -> tuple[Floats, Floats]:
    """Values of log g and their log weights.

    `largest` bounds the sum of the squared standardised effects. If other terms may take up some of the degrees of
    freedom, leaving `spare`, the upper tail is that much longer.
    """
    fewest, scale, step = df if spare is None else spare, prior.scale, _step(df)
    low = math.log(scale**2 / (df + 1)) - _tails(df + 1)[1]
    high = math.log((scale**2 + largest) / (fewest + 1)) + _tails(fewest + 1)[0]
    if not prior.half_cauchy:
        u = np.arange(low, high + step, step)
        return u, prior.log_density(u) + math.log(step)
    # Once g is too small to change the likelihood, the rest of the prior's long tail joins the lowest point.
    u = np.arange(math.log(min(scale**2, 1 / (eigenvalue * (df + 1)))) - _DEPTH / 2, high + step, step)
    return u, prior.log_density(u) + math.log(step) - np.where(u == u[0], math.log(-math.expm1(-step / 2)), 0)


def _thinned(grid: Floats, df: float) -> tuple[Floats, Floats]:
    """Fewer points on which to tabulate a smooth function, and the matrix that interpolates it back."""
    count = int(8 + 5 * (grid[-1] - grid[0]) * max(1, math.sqrt(df / 4)))
    if count >= len(grid):
        return grid, np.eye(len(grid))
    angles, orders = np.pi * (np.arange(count) + 0.5) / count, np.arange(count)
    middle, half = (grid[0] + grid[-1]) / 2, (grid[-1] - grid[0]) / 2
    basis = np.cos(np.outer(np.arccos(np.clip((grid - middle) / half, -1, 1)), orders))
    return middle + half * np.cos(angles), basis * np.where(orders, 2, 1) / count @ np.cos(np.outer(orders, angles))


def _table(spectrum: _Spectrum, prior: GPrior, precisions: Floats, floors: Floats) -> tuple[Floats, float]:
    """A term's log likelihood with its g integrated out, shaped (precision, variance of its stratum), and its error."""
    largest = float(precisions.max() * (spectrum.squares / spectrum.eigenvalues).sum())
    hidden = float(floors.max() * (spectrum.df / spectrum.eigenvalues).sum())  # effects that the noise would mask
    u, log_weights = _g_grid(prior, float(spectrum.df.sum()), largest + hidden)
    variances = floors[:, None, None] + np.exp(u)[:, None] * spectrum.eigenvalues
    base, squares = log_weights - np.log(variances) @ spectrum.df / 2, (1 / variances) @ spectrum.squares / 2
    parts = blocks(len(precisions), max(1, _CELLS_A_BLOCK // base.size))
    pieces = (base - precisions[part, None, None] * squares for part in parts)
    values, errors = zip(*(log_trapezoid_sum(logs, open_ended=prior.half_cauchy) for logs in pieces), strict=True)
    return np.concatenate(values), max(float(error.max()) for error in errors)


class Strata:
    def __init__(self, design: Design) -> None:
        self.design, self.terms = design, design.dense
        sizes = np.sqrt(np.diag(design.gram))
        overlap = np.abs(design.centred) > _NEGLIGIBLE * np.outer(sizes, sizes)
        member = np.zeros((len(self.terms), design.width))
        for row, term in enumerate(self.terms):
            member[row, design.span[term]] = 1
        self.clashes = (member @ overlap @ member.T > 0) & ~np.eye(len(self.terms), dtype=bool)
        self.unfit = np.array([term.kind == "covariate" for term in self.terms], dtype=bool)
        self.home = np.full(len(self.terms), -1)  # the random term whose stratum each dense term lies in
        self.random: list[_Spectrum] = []
        self.table_error = 0.0  # summed over the tables made so far
        self.balanced = design.subjects is None or self._place_in_strata()

    def _place_in_strata(self) -> bool:
        design, subjects = self.design, self.design.subjects
        assert subjects is not None
        root = subjects.roots[0]
        products = root.T @ root
        eigenvalues = np.diag(products)[np.searchsorted(subjects.owner, subjects.owner)]
        if (
            len(subjects.roots) > 1
            or not eigenvalues.all()
            or not np.allclose(products, np.diag(eigenvalues), 0, _NEGLIGIBLE)
        ):
            return False
        # Each dense column's coordinates along the subjects' own columns, which are orthogonal.
        coordinates = root.T @ subjects.projections / np.sqrt(eigenvalues)[:, None]
        constant = coordinates[:, :, 0].copy()
        coordinates -= constant[:, :, None] * (design.gram[0] / design.rows)
        for number in range(len(subjects.terms)):
            own = subjects.owner == number
            captured = (coordinates[:, own] ** 2).sum(axis=(0, 1))
            intercept = float((constant[:, own] ** 2).sum() / design.rows)
            if _NEGLIGIBLE < intercept < 1 - _NEGLIGIBLE:
                return False
            df = len(coordinates) * own.sum() - round(intercept)
            self.random.append(_Spectrum(eigenvalues[own][:1], np.full(1, float(df)), captured[-1:]))
            for row, term in enumerate(self.terms):
                share = captured[design.span[term]].sum() / np.diag(design.centred)[design.span[term]].sum()
                self.home[row] = number if share > 1 - _NEGLIGIBLE else self.home[row]
                self.unfit[row] |= not (share < _NEGLIGIBLE or share > 1 - _NEGLIGIBLE)
        return True

    def covers(self, included: Mask) -> Mask:
        """Which models, shaped (model, dense term), this route can take."""
        clashing = (included @ self.clashes) & included
        covered: Mask = ~(clashing | (included & self.unfit)).any(axis=1) & self.balanced
        return covered

    def _spectrum(self, term: Term) -> _Spectrum:
        columns, centred = self.design.span[term], self.design.centred
        levels, axes = np.linalg.eigh(centred[np.ix_(columns, columns)])
        kept = levels > _NEGLIGIBLE * max(levels[-1], 1)
        if not kept.any():
            return _Spectrum(np.ones(1), np.zeros(1), np.zeros(1))
        levels, squares = levels[kept], (centred[-1, columns] @ axes[:, kept]) ** 2 / levels[kept]
        starts = np.flatnonzero(np.diff(levels, prepend=-1) > 1e-12 * levels)
        return _Spectrum(
            levels[starts], np.diff(starts, append=len(levels)).astype(float), np.add.reduceat(squares, starts)
        )

    def _tabulated(self, spectrum: _Spectrum, prior: GPrior, precisions: Floats, floors: Floats) -> Floats:
        table, error = _table(spectrum, prior, precisions, floors)
        self.table_error += error
        return table

    def _stratum(
        self,
        random: _Spectrum,
        members: Sequence[tuple[_Spectrum, GPrior]],
        present: Mask,
        log_precisions: Floats,
        prior: GPrior,
    ) -> Floats:
        """A random term's log likelihood, shaped (pattern, precision), for each pattern of fixed terms inside it."""
        precisions = np.exp(log_precisions)
        largest = float(precisions[-1] * random.squares[0] / random.eigenvalues[0])
        spare = max(float(random.df[0]) - sum(float(spectrum.df.sum()) for spectrum, _ in members), 0)
        u, log_weights = _g_grid(prior, float(random.df[0]), largest, spare, float(random.eigenvalues[0]))
        variances, tables = 1 + random.eigenvalues * np.exp(u), []
        for spectrum, own_prior in members:
            (rows, down), (columns, across) = (_thinned(grid, float(spectrum.df.sum())) for grid in (log_precisions, u))
            tables.append(
                (
                    down @ self._tabulated(spectrum, own_prior, np.exp(rows), 1 + random.eigenvalues * np.exp(columns)),
                    across.T,
                )
            )
        result, errors = np.empty((2, len(present), len(precisions)))
        for row, pattern in enumerate(present):
            chosen = np.flatnonzero(pattern).tolist()
            df = random.df[0] - sum(members[i][0].df.sum() for i in chosen)
            squares = max(random.squares[0] - sum(members[i][0].squares.sum() for i in chosen), 0)
            for part in blocks(len(precisions), max(1, _CELLS_A_BLOCK // len(u))):
                logs = log_weights - df / 2 * np.log(variances) - np.outer(precisions[part], squares / 2 / variances)
                logs = sum((tables[i][0][part] @ tables[i][1] for i in chosen), logs)
                result[row, part], errors[row, part] = log_trapezoid_sum(logs, open_ended=prior.half_cauchy)
        self.table_error += float(errors.max())
        return result

    def log_bayes_factors(self, included: Mask, priors: TermPriors) -> tuple[Floats, Floats]:
        """Against the intercept alone, with their errors."""
        df, total = self.design.rows - 1, float(self.design.centred[-1, -1])
        spectra = {row: self._spectrum(self.terms[row]) for row in np.flatnonzero(included.any(axis=0))}
        free = [row for row in spectra if self.home[row] < 0]
        residuals = total - included[:, free] @ np.array([spectra[row].squares.sum() for row in free])
        residuals -= sum(float(stratum.squares[0]) for stratum in self.random)
        residuals = np.where(residuals > 1e-13 * total, residuals, 0)  # a saturated model leaves nothing

        long_tail, short_tail = _tails(df)
        highest = math.log(df / max(residuals.min(), 1e-24 * total)) + short_tail
        log_precisions = np.arange(math.log(df / total) - long_tail, highest + _step(df), _step(df))
        precisions = np.exp(log_precisions)
        tables = np.array(
            [
                self._tabulated(spectra[row], priors.of(self.terms[row].kind), precisions, np.ones(1))[:, 0]
                for row in free
            ]
        )
        strata = []
        for number, random in enumerate(self.random):
            rows = [row for row in spectra if self.home[row] == number]
            patterns, which = np.unique(included[:, rows], axis=0, return_inverse=True)
            members = [(spectra[row], priors.of(self.terms[row].kind)) for row in rows]
            strata.append(
                (self._stratum(random, members, patterns, log_precisions, priors.of("random")), which.ravel())
            )

        shape = np.full(1, df / 2)
        base = shape * (log_precisions - math.log(df / total) + 1) + log_gamma_peak(shape) + math.log(_step(df))
        values, errors = np.empty(len(included)), np.empty(len(included))
        for part in blocks(len(included), max(1, _CELLS_A_BLOCK // len(precisions))):
            logs = (
                base
                - np.outer(residuals[part] / 2, precisions)
                + included[part][:, free] @ tables.reshape(len(free), len(base))
            )
            logs = sum((table[which[part]] for table, which in strata), logs)
            values[part], errors[part] = log_trapezoid_sum(logs)
            errors[part] += np.exp(logs[:, -1] - values[part]) / _step(df)
        return values, errors + self.table_error
