"""A typed column, which is also the language's one kind of plain value."""

import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from bayesdsl.errors import BayesError, listing, suggestion
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Ints, Mask, floats

LARGEST_LOG = 708  # of a float
Kind: TypeAlias = Literal["number", "logical", "text"]


def number_label(value: float) -> str:
    short = f"{value + 0.0:.15g}".replace("inf", "Inf")
    return short if float(short) == value else repr(value)


def _date_label(days: float) -> str:
    return str(np.datetime64(int(days), "D"))


def distinct_values(values: Floats) -> tuple[Floats, Ints]:
    """The numbers that occur, rising, and each value's place among them: one past the last if it is missing."""
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    if -1e15 < low <= high < min(low + 4 * len(values), 1e15):  # whole numbers in a short range need no sorting
        filled = np.fmin(values, np.floor(high) + 1)
        if ((whole := filled.astype(np.int64)) == filled).all():
            whole -= int(low)
            occurs = np.bincount(whole, minlength=int(high - low) + 2) > 0
            return np.flatnonzero(occurs[:-1]) + low, (np.cumsum(occurs) - 1)[whole]
    distinct, codes = np.unique(values, return_inverse=True)
    return distinct[~np.isnan(distinct)], codes


def _level_order(level: str) -> tuple[int, float, str, str]:
    """Numbers by value, then text without regard to case, whatever the locale."""
    if level[-1:].isdigit():
        try:
            return 0, float(level), "", level
        except ValueError:
            pass
    return 1, 0, level.casefold(), level


def term_key(name: str) -> frozenset[frozenset[str]]:
    bare = re.sub(r"factor\(([^()]*)\)", r"\1", re.sub(r"[\s`]", "", name))
    return frozenset(frozenset(term.split(":")) for term in bare.split("+"))


def _find(names: Sequence[str], name: str) -> int | None:
    if name in names:
        return names.index(name)
    return next((position for position, candidate in enumerate(names) if term_key(candidate) == term_key(name)), None)


class Names(Sequence[str]):
    """Names too many to spell out, which can find one of their own."""

    @abstractmethod
    def find(self, name: str) -> int | None: ...


@dataclass(frozen=True, eq=False)
class Vector:
    """Every kind is held as floats, with NaN for a missing value; text is held as positions in `levels`."""

    values: Floats  # two dimensions for a matrix
    kind: Kind = "number"
    levels: Sequence[str] = ()
    names: Sequence[str] | None = None
    logs: Floats | None = None  # of Bayes factors, which may lie beyond the range of floats
    flaw: str | None = None  # why a column cannot be used as it stands
    declared: bool = False  # whether the user listed the levels, so that one with no cases is still a category
    heading: str | None = None  # the header cell of a one-column range, which lets it serve as a table too
    missing_as: tuple[str, ...] = ()  # the spellings, other than a blank, that were read as missing
    # For numbers, their labels if those say more than the values: an ID's own digits, or the labels of codes.
    as_written: "Callable[[], Vector | None] | None" = None
    is_coded: bool = False  # whether the numbers are labelled codes, which as a predictor are a factor

    is_factor: bool = False  # whether factor() or cut() made it, so that as.numeric gives its codes as in R
    is_date: bool = False  # whether the numbers are days since 1970

    @staticmethod
    def of(values: ArrayLike, names: Sequence[str] | None = None) -> "Vector":
        return Vector(floats(values), names=names)

    @staticmethod
    def of_logs(logs: Floats, names: Sequence[str] | None = None) -> "Vector":
        with np.errstate(over="ignore"):  # the logs keep what a float cannot
            return replace(Vector.of(np.exp(logs), names), logs=logs)

    @staticmethod
    def of_text(labels: Sequence[str | None]) -> "Vector":
        levels = tuple(sorted((label for label in set(labels) if label is not None), key=_level_order))
        codes: dict[str | None, float] = {None: np.nan} | {level: code for code, level in enumerate(levels)}
        return Vector(np.fromiter(map(codes.__getitem__, labels), float, len(labels)), "text", levels)

    def __len__(self) -> int:
        return len(self.values)

    def itself(self) -> "Vector":
        """For tables of fields, which hold functions."""
        return self

    def equals(self, other: "Vector") -> bool:
        """Whether the two hold the same values in the same order."""
        if self is other or "text" not in (self.kind, other.kind):
            return self is other or np.array_equal(self.values, other.values, equal_nan=True)
        return len(self) == len(other) and self.labels() == other.labels()

    def take(self, rows: Ints | Mask) -> "Vector":
        names = None if self.names is None else [self.names[row] for row in np.arange(len(self))[rows].tolist()]
        logs = None if self.logs is None else self.logs[rows]
        written = self.as_written and cache(partial(_taken, self.as_written, rows))
        return replace(self, values=self.values[rows], names=names, logs=logs, as_written=written)

    def take_or_missing(self, rows: Ints) -> "Vector":
        """The same, with a missing value for each row of -1."""
        if not (absent := rows < 0).any():
            return self.take(rows)
        written = self.as_written and cache(partial(_taken, self.as_written, rows))
        values = np.append(self.values, np.nan)[np.where(absent, len(self), rows)]
        return replace(self, values=values, names=None, logs=None, as_written=written)

    def __getstate__(self) -> dict[str, object]:
        written = self.as_written and self.as_written()
        return vars(self) | {"as_written": None if written is None else written.itself}

    def position(self, name: str) -> int:
        """Of a named element. Names that are sums or products of terms match in any order and spacing."""
        if self.names is None:
            raise BayesError(tr('These values have no names, so ["{name}"] finds nothing.', name=name))
        found = self.names.find(name) if isinstance(self.names, Names) else _find(self.names, name)
        if found is not None:
            return found
        raise BayesError(tr('There is no element named "{name}".', name=name), suggestion(name, self.names[:2000]))

    def codes(self) -> Ints:
        """Positions in `levels`, with one past the last for a missing value."""
        return np.fmin(self.values, len(self.levels)).astype(np.int64)

    def labels(self) -> list[str | None]:
        factor = self if self.kind == "text" else self.as_factor()
        if len(factor) < len(factor.levels):
            return [factor.levels[int(code)] if code == code else None for code in factor.values.tolist()]
        labels: list[str | None] = np.array([*factor.levels, None], dtype=object)[factor.codes()].tolist()
        return labels

    def as_factor(self) -> "Vector":
        """As text, with only the levels that occur."""
        if self.as_written and (written := self.as_written()) is not None:
            return written.as_factor()
        if self.kind == "text":
            if len(self.levels) < 50 and set(self.values[:1000].tolist()).issuperset(range(len(self.levels))):
                return self  # without a pass over what may be millions of rows
            codes = self.codes()
            if (occurs := np.bincount(codes, minlength=len(self.levels) + 1)[:-1] > 0).all():
                return self
            levels = tuple(self.levels[code] for code in np.flatnonzero(occurs).tolist())
            return Vector(np.append(np.cumsum(occurs) - 1.0, np.nan)[codes], "text", levels, is_factor=self.is_factor)
        distinct, codes = distinct_values(self.values)
        spell = number_label if self.kind == "number" else lambda value: "TRUE" if value else "FALSE"
        levels = tuple(map(_date_label if self.is_date else spell, distinct.tolist()))
        return Vector(np.where(codes < len(levels), codes, np.nan), "text", levels)

    def keys(self) -> tuple[Ints, int]:
        """Codes in the order of its levels or values, and their count, which is also the code of a missing value."""
        if self.kind == "text":
            return self.codes(), len(self.levels)
        if self.as_written and (written := self.as_written()) is not None:
            return written.keys()
        distinct, codes = distinct_values(self.values)
        return codes, len(distinct)

    def has_two_values(self) -> bool:
        """Whether exactly two different values occur, in a vector with none missing."""
        low, high = self.values.min(), self.values.max()
        return bool(low < high and ((self.values == low) | (self.values == high)).all())

    def in_order(self, levels: Sequence[str]) -> "Vector":
        """As a factor whose levels come in this order."""
        factor, places = self.as_factor(), {level: place for place, level in enumerate(levels)}
        if strangers := [level for level in factor.levels if level not in places]:
            raise BayesError(
                tr("The levels given leave out {names}.", names=listing(strangers)), tr("To drop rows, use subset().")
            )
        codes = np.array([*(places[level] for level in factor.levels), np.nan])[factor.codes()]
        return Vector(codes, "text", tuple(levels), declared=True)

    def sound(self) -> "Vector":
        if self.flaw:
            raise BayesError(
                self.flaw,
                tr(
                    "Correct the data, or give read() na= for a spelling of a missing value. If the cells are "
                    "labels, use as.character(column)."
                ),
            )
        return self

    def has_gaps(self) -> bool:
        return not np.isfinite(self.values).all()

    def in_range(self) -> Floats:
        """The values, unless one is a Bayes factor that no float can hold."""
        if self.logs is not None and (beyond := np.isfinite(self.logs) & (np.abs(self.logs) > LARGEST_LOG)).any():
            power = self.logs[beyond][0] / np.log(10)
            raise BayesError(
                tr("A Bayes factor of about 10^{power:.0f} is beyond the range of ordinary numbers.", power=power),
                tr("Use its natural logarithm, the log_bf10 field."),
            )
        return self.values


def _taken(written: Callable[[], Vector | None], rows: Ints | Mask) -> Vector | None:
    if (labels := written()) is None:
        return None
    return labels.take(rows) if rows.dtype == bool else labels.take_or_missing(rows.astype(np.int64))
