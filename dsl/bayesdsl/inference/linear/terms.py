"""The variables and terms of a linear model, and the columns that they put in its design matrix."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from bayesdsl.numerics.arrays import Floats, Ints, Selection, typed
from bayesdsl.numerics.moments import standard_deviation

Kind: TypeAlias = Literal["fixed", "random", "covariate"]


@dataclass(frozen=True, eq=False)
class Factor:
    """A variable of labels, held as positions in `levels`, all of which occur."""

    name: str
    codes: Ints
    levels: Sequence[str]

    @property
    def width(self) -> int:
        return len(self.levels) - 1

    @cached_property
    def contrasts(self) -> Floats:
        """Helmert's, normalised. Every orthonormal choice gives the same prior."""
        level, column = np.arange(len(self.levels))[:, None], np.arange(1, len(self.levels))
        return typed(
            np.where(level < column, 1, np.where(level == column, -column, 0)) / np.sqrt(column * (column + 1))
        )

    @property
    def effect_names(self) -> list[str]:
        return [f"{self.name}[{level}]" for level in self.levels]

    def columns(self, rows: Selection) -> Floats:
        """Its part of the design matrix."""
        return self.contrasts[self.codes[rows]]

    def row_at(self, levels: Mapping[str, int]) -> Floats:
        """Its columns at the level given for it, or else averaged over its levels."""
        return self.contrasts[levels[self.name]] if self.name in levels else np.zeros(self.width)

    def take(self, rows: Selection) -> "Factor":
        """On those rows, with the levels that occur in them."""
        codes = self.codes[rows]
        occurs = np.bincount(codes, minlength=len(self.levels)) > 0
        return Factor(
            self.name, (np.cumsum(occurs) - 1)[codes], [self.levels[i] for i in np.flatnonzero(occurs).tolist()]
        )

    def merged(self, sets: Sequence[Sequence[str]]) -> "Factor":
        """With each set of levels made one, which takes its first member's name."""
        leaders = {level: members[0] for members in sets for level in members}
        places = {level: i for i, level in enumerate(dict.fromkeys(leaders.get(x, x) for x in self.levels))}
        return Factor(self.name, np.array([places[leaders.get(x, x)] for x in self.levels])[self.codes], list(places))


@dataclass(frozen=True, eq=False)
class Cells:
    """The combinations of several factors that occur, coded by an orthonormal basis of what their margins leave."""

    factors: tuple[Factor, ...]
    codes: Ints
    table: Ints  # (cell, factor)
    contrasts: Floats

    @property
    def width(self) -> int:
        return int(self.contrasts.shape[1])

    @property
    def effect_names(self) -> list[str]:
        names = [factor.effect_names for factor in self.factors]
        return [":".join(own[code] for own, code in zip(names, cell, strict=True)) for cell in self.table.tolist()]

    def columns(self, rows: Selection) -> Floats:
        """Its part of the design matrix."""
        return self.contrasts[self.codes[rows]]

    def row_at(self, levels: Mapping[str, int]) -> Floats:
        """Its columns averaged over the cells that have the levels given, or NaN if there are none."""
        wanted = np.array([levels.get(factor.name, -1) for factor in self.factors])
        matching = ((self.table == wanted) | (wanted < 0)).all(axis=1)
        return typed(self.contrasts[matching].mean(axis=0) if matching.any() else np.full(self.width, np.nan))


@dataclass(frozen=True, eq=False)
class Covariate:
    """A numeric variable. It is scaled, and as a rule centred, so that neither its unit nor its origin can matter."""

    name: str
    values: Floats
    centred: bool = True
    weights: Floats | None = None  # the trials in each row, if it is to be a z score over those
    width = 1

    @cached_property
    def mean(self) -> float:
        return float(np.average(self.values, weights=self.weights))

    @cached_property
    def sd(self) -> float:
        if self.weights is None:
            return standard_deviation(self.values)
        unit = standard_deviation(self.values)
        return unit * math.sqrt(self.weights @ ((self.values - self.mean) / unit) ** 2 / (self.weights.sum() - 1))

    @cached_property
    def standardised(self) -> Floats:
        return (self.values - self.mean if self.centred else self.values) / self.sd

    @property
    def effect_names(self) -> list[str]:
        return [self.name]

    def columns(self, rows: Selection) -> Floats:
        """Its part of the design matrix."""
        return self.standardised[rows, None]

    def row_at(self, levels: Mapping[str, int]) -> Floats:
        """Its column at its mean."""
        return np.full(1, 0 if self.centred else self.mean / self.sd)

    def take(self, rows: Selection) -> "Covariate":
        """On those rows."""
        return Covariate(self.name, self.values[rows], weights=None if self.weights is None else self.weights[rows])


Variable: TypeAlias = Factor | Covariate


def combined_codes(first: Ints, *others: Ints) -> Ints:
    """Numbers the combinations of codes that occur, with the last varying fastest."""
    for more in others:
        first = first * (more.max() + 1) + more
        if first.max() > 4 * len(first):
            first = np.unique(first, return_inverse=True)[1]
        else:
            first = (np.cumsum(np.bincount(first) > 0) - 1)[first]
    return first


def distinct(*codes: Ints) -> int:
    """How many combinations of the codes occur."""
    return int(combined_codes(*codes).max()) + 1


def examples(codes: Ints) -> Ints:
    """The last row at which each code occurs."""
    rows = np.empty(codes.max() + 1, np.int64)
    rows[codes] = np.arange(len(codes))
    return rows


def varies_within(values: Floats | Ints, groups: Ints) -> bool:
    """Whether any group holds two different values."""
    return bool((values != values[examples(groups)][groups]).any())


def row_products(first: Floats, second: Floats) -> Floats:
    """Every column of one times every column of the other."""
    return (first[:, :, None] * second[:, None, :]).reshape(len(first), -1)


class TermName(NamedTuple):
    """A term as a formula states it, apart from any data."""

    variables: tuple[str, ...]
    groups: tuple[str, ...] = ()  # a random term has one set of effects for each combination of these
    merged: tuple[tuple[str, ...], ...] = ()  # sets of a lone factor's levels that share one effect

    @property
    def label(self) -> str:
        product = ":".join(self.variables)
        return f"({product or 1} | {':'.join(self.groups)})" if self.groups else product

    def is_margin_of(self, other: "TermName") -> bool:
        """As a and b are of a:b."""
        return self.groups == other.groups and set(self.variables) < set(other.variables)


@dataclass(frozen=True, eq=False)
class Term:
    """A term on data. Its columns are the products of its codings'."""

    name: TermName
    codings: tuple[Variable | Cells, ...]
    groups: tuple[Factor, ...] = ()

    @property
    def label(self) -> str:
        return self.name.label

    @property
    def kind(self) -> Kind:
        if self.groups:
            return "random"
        return "covariate" if any(isinstance(coding, Covariate) for coding in self.codings) else "fixed"

    @property
    def slopes(self) -> int:
        return math.prod(coding.width for coding in self.codings)

    @cached_property
    def group_codes(self) -> Ints:
        return combined_codes(*(group.codes for group in self.groups))

    @cached_property
    def width(self) -> int:
        return self.slopes * (int(self.group_codes.max()) + 1 if self.groups else 1)

    def columns(self, rows: Selection, codes: Ints | None = None, count: int = 0) -> Floats:
        """Its part of the design matrix. For a random term, `codes` say which of `count` sets each row takes."""
        parts = [coding.columns(rows) for coding in self.codings]
        if codes is not None:
            parts.insert(0, (codes[rows, None] == np.arange(count)).astype(float))
        return reduce(row_products, parts)

    def sparse(self) -> Any:
        """Its part of the design matrix, in a form whose size does not grow with the number of groups."""
        from scipy.sparse import csr_array

        if not self.groups:
            return csr_array(self.columns(slice(None)))
        values = self.columns(slice(None)) if self.codings else np.ones((len(self.group_codes), 1))
        places = self.group_codes[:, None] * self.slopes + np.arange(self.slopes)
        return csr_array(
            (values.ravel(), places.ravel(), np.arange(len(values) + 1) * self.slopes), (len(values), self.width)
        )

    def row_at(self, levels: Mapping[str, int]) -> Floats:
        """A fixed term's part of the marginal mean at these levels."""
        return reduce(np.kron, (coding.row_at(levels) for coding in self.codings))
