"""Reduces the rows to the cross-products that the likelihood needs, in one pass and in bounded memory.

The random terms of the largest grouping factor, called the subjects here, never enter the dense matrix. Each subject
keeps a small block of its own, and subjects with the same layout share one, so cost is linear in their number.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.inference.linear.terms import Factor, Term
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Ints, blocks, triangular_factor, typed
from bayesdsl.numerics.moments import standard_deviation

MOST_COLUMNS = 1500
_MOST_SUBJECT_COLUMNS = 64
_MOST_SUBJECT_PRODUCTS = 40_000_000
_CELLS_A_BLOCK = 1_000_000


@dataclass(frozen=True)
class Subjects:
    terms: Sequence[Term]
    owner: Ints  # the term of each of a subject's q columns
    layout: Ints  # of each subject
    roots: Floats  # (layout, q, q): R, with R'R = Z'Z
    projections: Floats  # (subject, q, dense column): R^-T Z' times the dense columns
    rank: int  # of all subjects' columns together


def _local_codes(term: Term, subject: Factor) -> Ints:
    """Numbers a term's groups afresh within each subject."""
    if len(term.groups) == 1:
        return np.zeros_like(subject.codes)
    pairs, inverse = np.unique(subject.codes * term.width + term.group_codes, return_inverse=True)
    owners = pairs // term.width
    return (np.arange(len(pairs)) - np.searchsorted(owners, owners))[inverse]


def _choose_subject(terms: Sequence[Term]) -> tuple[Factor | None, dict[Term, Ints]]:
    """The grouping factor whose removal leaves the least to factorise, with its terms' local codes."""
    best: tuple[Factor | None, dict[Term, Ints]] = (None, {})
    most_saved = 0
    for factor in dict.fromkeys(group for term in terms for group in term.groups):
        local = {term: _local_codes(term, factor) for term in terms if factor in term.groups}
        own = sum(term.slopes * (int(codes.max()) + 1) for term, codes in local.items())
        saved = sum(term.width for term in local) - own
        if own <= _MOST_SUBJECT_COLUMNS and saved > most_saved:
            best, most_saved = (factor, local), saved
    return best


def _usual_signs(products: Floats) -> Floats:
    """For each subject's columns. The prior is blind to them, and many layouts with missing cells differ in no more."""
    signs = np.zeros(products.shape[:2])
    for column in range(products.shape[1]):
        signs[signs[:, column] == 0, column] = 1
        signs += (signs == 0) * np.sign(np.round(products[:, column], 9)) * signs[:, [column]]
    return signs


class Design:
    """The dense columns are the intercept, then each dense term's, then the standardised response."""

    def __init__(self, response: Floats, terms: Sequence[Term]) -> None:
        self.rows, self.mean, self.sd = len(response), float(response.mean()), standard_deviation(response)
        self._y = (response - self.mean) / self.sd
        subject, local = _choose_subject(terms)
        self.dense = [term for term in terms if term not in local]
        ends = np.cumsum([1, *(term.width for term in self.dense)])
        self.width = int(ends[-1]) + 1
        if self.width > MOST_COLUMNS:
            widest = max(self.dense, key=lambda term: term.width)
            raise BayesError(
                tr(
                    "This model needs {width:,} columns ({width2:,} for {label}), and the limit is {most:,}.",
                    width=self.width,
                    width2=widest.width,
                    label=widest.label,
                    most=MOST_COLUMNS,
                ),
                tr("A column that identifies people or items belongs in a random term, such as (1 | id)."),
            )
        self.span = {term: np.arange(ends[i], ends[i + 1]) for i, term in enumerate(self.dense)}
        self.covariate_columns = self.columns([term for term in self.dense if term.kind == "covariate"])
        self.gram = np.zeros((self.width, self.width))
        # Regression works from a QR factor, since cross-products would square the covariates' condition number.
        self._factor: Floats = np.zeros((0, len(self.covariate_columns) + 2))
        self.subjects = self._accumulate(subject, local)
        self.integrands: dict[object, object] = {}  # the latest, which the posterior uses again

    def with_gram(self, gram: Floats) -> "Design":
        """The same fixed terms with the cross-products of other rows. It serves for the evidence alone."""
        other, rows = copy(self), round(gram[0, 0])
        units = np.append(np.ones(self.width - 1), np.sqrt(rows / (gram[-1, -1] - gram[0, -1] ** 2 / rows)))
        other.rows, other.gram, other.integrands = rows, gram * np.outer(units, units), {}
        numbers = [0, *self.covariate_columns, -1]
        other._factor = np.linalg.cholesky(other.gram[np.ix_(numbers, numbers)]).T
        for cached in ("centred", "within"):
            vars(other).pop(cached, None)
        return other

    def columns(self, terms: Sequence[Term]) -> Ints:
        return np.concatenate([np.zeros(0, np.int64), *(self.span[term] for term in terms)])

    def dense_rows(self, rows: Ints) -> Floats:
        """Those rows of the dense columns."""
        parts = [
            t.columns(rows, t.group_codes, t.width // t.slopes) if t.groups else t.columns(rows) for t in self.dense
        ]
        return np.hstack([np.ones((len(rows), 1)), *parts, self._y[rows, None]])

    def residuals(self, columns: Ints, coefficients: Floats) -> Floats:
        """Of the standardised response."""
        parts = (np.arange(part.start, part.stop) for part in blocks(self.rows, _CELLS_A_BLOCK // self.width))
        return typed(self._y - np.concatenate([self.dense_rows(rows)[:, columns] @ coefficients for rows in parts]))

    def _dense_block(self, rows: Ints) -> Floats:
        block = self.dense_rows(rows)
        self.gram += block.T @ block
        if len(self.covariate_columns):
            self._factor = triangular_factor(np.vstack([self._factor, block[:, [0, *self.covariate_columns, -1]]]))
        return block

    def _accumulate(self, subject: Factor | None, local: dict[Term, Ints]) -> Subjects | None:
        step = max(self.width, _CELLS_A_BLOCK // self.width // 4)
        if subject is None:
            for part in blocks(self.rows, step):
                self._dense_block(np.arange(part.start, part.stop))
            return None
        counts = {term: int(codes.max()) + 1 for term, codes in local.items()}
        owner = np.repeat(np.arange(len(local)), [term.slopes * count for term, count in counts.items()])
        q, order = len(owner), np.argsort(subject.codes, kind="stable")
        if len(subject.levels) * q * (q + self.width) > _MOST_SUBJECT_PRODUCTS:
            raise BayesError(
                tr(
                    "This model has too many effects for {count:,} levels of {name}.",
                    count=len(subject.levels),
                    name=subject.name,
                )
            )
        products = np.zeros((len(subject.levels), q, q + self.width))
        for part in blocks(self.rows, step):
            rows = order[part]
            own = np.hstack([term.columns(rows, codes, counts[term]) for term, codes in local.items()])
            both = np.hstack([own, self._dense_block(rows)])
            present, starts = np.unique(subject.codes[rows], return_index=True)
            for column in range(q):
                products[present, column] += np.add.reduceat(both * own[:, [column]], starts)
        products *= (signs := _usual_signs(products[:, :, :q]))[:, :, None]
        products[:, :, :q] *= signs[:, None]
        keys = np.round(products[:, :, :q].reshape(len(products), -1), 9) + 0.0
        _, examples, layout = np.unique(keys.view(f"V{8 * q * q}").ravel(), return_index=True, return_inverse=True)
        levels, axes = np.linalg.eigh(products[examples, :, :q])
        kept = levels > 1e-10 * levels.max(axis=1, keepdims=True)
        root, axes = np.sqrt(np.where(kept, levels, 0))[:, :, None], axes.transpose(0, 2, 1)
        projections = np.where(kept[:, :, None], axes / np.where(root > 0, root, 1), 0)[layout] @ products[:, :, q:]
        return Subjects(list(local), owner, layout, axes * root, projections, int(kept.sum(axis=1)[layout].sum()))

    @property
    def covariate_factor(self) -> Floats:
        """R of the centred covariates with the response last."""
        return self._factor[1:, 1:]

    @cached_property
    def centred(self) -> Floats:
        return typed(self.gram - np.outer(self.gram[0], self.gram[0]) / self.rows)

    @cached_property
    def within(self) -> Floats:
        """The cross-products of what the subjects' own columns cannot explain."""
        if self.subjects is None:
            return self.gram
        stacked = self.subjects.projections.reshape(-1, self.width)
        levels, axes = np.linalg.eigh(self.gram - stacked.T @ stacked)
        return typed((axes * np.maximum(levels, 0)) @ axes.T)

    def rank(self, terms: Sequence[Term]) -> int:
        """Of these fixed terms' columns, beside the intercept."""
        columns = self.columns(terms)
        levels = np.linalg.eigvalsh(self.centred[np.ix_(columns, columns)])
        return int((levels > 1e-13 * self.rows * len(columns)).sum())

    def r_squared(self, terms: Sequence[Term]) -> float:
        """The share of the response's variance that these fixed terms explain alone, by least squares."""
        columns = self.columns(terms)
        levels, axes = np.linalg.eigh(self.centred[np.ix_(columns, columns)])
        kept = levels > 1e-13 * self.rows * len(columns)
        return min(float(((self.centred[-1, columns] @ axes[:, kept]) ** 2 / levels[kept]).sum()) / self.rows, 1)

    def least_squares(self, terms: Sequence[Term]) -> tuple[float, int]:
        """The share of the response's variance that the terms leave, and its degrees of freedom."""
        columns = [0, *self.columns([term for term in terms if term in self.span])]
        levels, axes = np.linalg.eigh(self.within[np.ix_(columns, columns)])
        kept = levels > 1e-13 * self.rows * len(columns)
        explained = ((self.within[-1, columns] @ axes[:, kept]) ** 2 / levels[kept]).sum()
        rank = int(kept.sum()) + (self.subjects.rank if self.subjects else 0)
        return float(self.within[-1, -1] - explained) / self.rows, self.rows - rank


def too_exact() -> BayesError:
    """The refusal of a model that leaves too little residual to work with."""
    return BayesError(
        tr("The model fits so nearly perfectly that its Bayes factor cannot be computed reliably."),
        tr("Check that the response is not calculated from the predictors."),
    )


def _check_covariates(design: Design) -> None:
    owners = [term.label for term in design.dense if term.kind == "covariate" for _ in range(term.width)]
    if not owners:
        return
    if design.rows < len(owners) + 2:
        raise BayesError(
            tr(
                "{slopes:,} slopes need at least {needed:,} complete rows, but there are {rows:,}.",
                slopes=len(owners),
                needed=len(owners) + 2,
                rows=design.rows,
            )
        )
    factor = design.covariate_factor
    for column in np.flatnonzero(np.abs(np.diag(factor))[:-1] < 1e-7 * np.sqrt(design.rows))[:1]:
        weights = np.linalg.solve(factor[:column, :column], factor[:column, column])
        others = dict.fromkeys(owners[i] for i in np.flatnonzero(np.abs(weights) > 1e-6) if owners[i] != owners[column])
        raise BayesError(
            tr(
                "{term} is collinear with {others}, so their slopes cannot be told apart.",
                term=owners[column],
                others=listing(others) or tr("the intercept"),
            ),
            tr("Leave one of them out."),
        )


def checked_design(response: Floats, terms: Sequence[Term]) -> Design:
    """The design, unless its slopes are collinear or it fits perfectly."""
    design = Design(response, terms)
    _check_covariates(design)
    unexplained, df = design.least_squares(terms)
    if df > 0 and unexplained < 1e-11:
        message = tr("The model fits the response perfectly, so the Bayes factor is not finite.")
        raise BayesError(message, too_exact().hint)
    return design
