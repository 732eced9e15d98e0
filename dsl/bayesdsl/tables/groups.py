"""Rows in groups, and each group's statistics, in time linear in the rows."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bayesdsl.numerics.arrays import Floats, Ints, typed
from bayesdsl.numerics.moments import unit_of
from bayesdsl.tables.vector import Vector

STATISTICS = ("mean", "sd", "var", "sum", "median", "min", "max", "length")


class Groups:
    """The combinations of some columns' values that occur, in order, with the last column's varying fastest."""

    def __init__(self, columns: Sequence[Vector], size: int) -> None:
        """A missing value counts as one more, which comes last."""
        codes, count = np.zeros(size, np.int64), min(size, 1)
        for position, column in enumerate(columns):
            own, width = column.keys()
            codes, count = (codes * (width + 1) + own if position else own), count * (width + 1)
            if count > 4 * size:
                found, codes = np.unique(codes, return_inverse=True)
                count = len(found)
        occurs = np.bincount(codes, minlength=count) > 0
        self.count = int(occurs.sum())
        self.codes: Ints = codes if occurs[: self.count].all() else (np.cumsum(occurs) - 1)[codes]

    @cached_property
    def first_rows(self) -> Ints:
        """Where each group first occurs."""
        rows = np.empty(self.count, np.int64)
        rows[self.codes[::-1]] = np.arange(len(self.codes))[::-1]
        return rows

    def sums(self, x: Floats | None = None) -> Floats:
        """Of x in each group or, without it, the groups' sizes."""
        return np.bincount(self.codes, x, self.count).astype(float)

    def _medians(self, x: Floats, counts: Floats) -> Floats:
        sizes, middle = self.sums().astype(np.int64), np.maximum(counts.astype(np.int64), 1)
        starts, lower, upper = np.cumsum(sizes) - sizes, (middle - 1) // 2, middle // 2
        if self.count * 40 > len(x):  # the groups are too small to pay for a call each
            order = np.argsort(x)
            x = x[order[stable_order(self.codes[order], self.count)]]
        else:
            x = x[stable_order(self.codes, self.count)]
            for start, size in zip(starts.tolist(), sizes.tolist(), strict=True):
                x[start : start + size].sort()
        return typed(x[starts + lower] / 2 + x[starts + upper] / 2)

    @np.errstate(invalid="ignore", divide="ignore")  # a group with too few values has a missing statistic
    def statistic(self, name: str, x: Floats, *, skip_missing: bool = False) -> Floats:
        """One of STATISTICS for each group. As in R, a missing value makes it missing unless those are skipped."""
        missing = np.isnan(x)
        gaps = self.sums(missing * 1.0) if missing.any() else np.zeros(self.count)
        counts = self.sums() - gaps
        if name == "length":
            return counts if skip_missing else counts + gaps
        if name == "median":
            result = self._medians(x, counts)
        elif name in ("min", "max"):
            result = np.full(self.count, np.nan)
            (np.fmin if name == "min" else np.fmax).at(result, self.codes, x)
        else:
            filled = np.where(missing, 0, x) if gaps.any() else x
            result = self.sums(filled) if name == "sum" else self.sums(filled) / counts
            if name in ("sd", "var"):
                residuals = np.where(missing, 0, x - result[self.codes]) if gaps.any() else x - result[self.codes]
                residuals /= (unit := unit_of(residuals))
                squares = np.maximum(self.sums(residuals * residuals) - self.sums(residuals) ** 2 / counts, 0)
                sd = np.sqrt(squares / np.where(counts > 1, counts - 1, np.nan)) * unit
                result = sd if name == "sd" else sd * sd
        return result if skip_missing else np.where(gaps > 0, np.nan, result)


def stable_order(codes: Ints, count: int) -> Ints:
    """The rows in order of their codes. numpy sorts 16-bit keys in linear time, so wider ones take two passes."""
    order = np.argsort(codes.astype(np.uint16), kind="stable")
    return order if count < 1 << 16 else order[np.argsort((codes[order] >> 16).astype(np.uint16), kind="stable")]


def joint_labels(columns: Sequence[Vector], separator: str = ":") -> list[str]:
    """Each row's labels, joined."""
    return [
        separator.join(label or "NA" for label in row)
        for row in zip(*(column.labels() for column in columns), strict=True)
    ]
