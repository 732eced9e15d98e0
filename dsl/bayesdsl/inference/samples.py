"""Raw data that reduce to summary statistics: of all their rows, or of the rows so far after each one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Protocol, TypeAlias

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference.families.ranks import kendall_statistics
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Ints, Mask, check_length, floats
from bayesdsl.numerics.moments import correlation, running_correlation, running_mean, running_sd, standard_deviation

Stats: TypeAlias = Mapping[str, Floats]
"""Each has one entry a test along its first axis, or a single entry for all."""

_ROUNDING = 1e-12  # a spread this small beside the values is only the rounding of a difference or a ratio
MOST_REFITS = 5000
PERFECT = 1 - 1e-11  # a correlation past this is 1 apart from rounding


class Sample(Protocol):
    """Rows in the order in which they were observed."""

    def stats(self) -> Stats:
        """Of all the rows."""

    def running(self) -> tuple[Stats, Mask]:
        """The statistics after each row, and whether there were enough data for a test by then."""


def _counter(size: int) -> Floats:
    return np.arange(1.0, size + 1)


def _moments(y: Floats, suffix: str = "") -> dict[str, Floats]:
    mean, sd = y[0] + (y - y[0]).mean(), standard_deviation(y, 1) if len(y) > 1 else 0
    return {f"mean{suffix}": floats(mean), f"sd{suffix}": floats(sd), f"n{suffix}": floats(len(y))}


@dataclass(frozen=True, eq=False)
class Totals:
    """Statistics that are sums of an amount from each row, as counts and exposures are."""

    amounts: Mapping[str, Floats]
    positive: tuple[str, ...] = ()  # those that must have begun before there can be a test

    def stats(self) -> Stats:
        return {name: amounts.sum(keepdims=True) for name, amounts in self.amounts.items()}

    def running(self) -> tuple[Stats, Mask]:
        stats = {name: np.cumsum(amounts) for name, amounts in self.amounts.items()}
        return stats, reduce(
            np.logical_and, (stats[name] > 0 for name in self.positive), next(iter(stats.values())) >= 0
        )


@dataclass(frozen=True, eq=False)
class OneGroup:
    """Measurements, or differences within pairs."""

    y: Floats

    def stats(self) -> Stats:
        return _moments(self.y)

    def running(self) -> tuple[Stats, Mask]:
        mean, sd = running_mean(self.y), running_sd(self.y)
        return {"mean": mean, "sd": sd, "n": _counter(len(sd))}, sd > _ROUNDING * np.abs(mean)


@dataclass(frozen=True, eq=False)
class TwoGroups:
    """Measurements, each of the first group or of the second."""

    y: Floats
    is_first: Mask

    def stats(self) -> Stats:
        return _moments(self.y.compress(self.is_first), "1") | _moments(self.y.compress(~self.is_first), "2")

    def running(self) -> tuple[Stats, Mask]:
        stats = {}
        for number, member in ((1, self.is_first), (2, ~self.is_first)):
            seen, values = np.cumsum(member), self.y[member]
            latest = np.maximum(seen - 1, 0)
            stats[f"mean{number}"], stats[f"sd{number}"] = running_mean(values)[latest], running_sd(values)[latest]
            stats[f"n{number}"] = seen.astype(float)
        varies = stats["sd1"] + stats["sd2"] > _ROUNDING * (np.abs(stats["mean1"]) + np.abs(stats["mean2"]))
        return stats, varies & (stats["n1"] > 0) & (stats["n2"] > 0)


@dataclass(frozen=True, eq=False)
class Pairs:
    """Two measurements a row."""

    x: Floats
    y: Floats

    def stats(self) -> Stats:
        return {"r": floats(correlation(self.x, self.y)), "n": floats(len(self.x))}

    def running(self) -> tuple[Stats, Mask]:
        r, n = running_correlation(self.x, self.y), _counter(len(self.x))
        return {"r": r, "n": n}, (np.abs(r) < PERFECT) & (n >= 3)


@dataclass(frozen=True, eq=False)
class Categories:
    """Rows that each add a count to one cell of a list or table."""

    name: str
    cells: Ints
    weights: Floats
    shape: tuple[int, ...]

    def stats(self) -> Stats:
        return {
            self.name: np.bincount(self.cells, self.weights, np.prod(self.shape)).astype(float).reshape(1, *self.shape)
        }

    def running(self) -> tuple[Stats, Mask]:
        check_length(len(self.cells) * int(np.prod(self.shape)))
        steps = np.zeros((len(self.cells), np.prod(self.shape)))
        steps[np.arange(len(steps)), self.cells] = self.weights
        return {self.name: np.cumsum(steps, axis=0).reshape(-1, *self.shape)}, np.cumsum(self.weights) > 0


@dataclass(frozen=True, eq=False)
class Rows:
    """Data that no few statistics sum up, shaped (row, column)."""

    rows: Floats

    def stats(self) -> Stats:
        return {"rows": self.rows[None], "n": floats(len(self.rows))}

    def running(self) -> tuple[Stats, Mask]:
        return {"n": _counter(_few_enough(len(self.rows)))}, np.ones(len(self.rows), bool)


@dataclass(frozen=True, eq=False)
class Recomputed:
    """Rows whose statistics are worked out afresh after each, by a function that gives None for too few."""

    rows: Floats
    statistics: Callable[[Floats], Stats | None]

    def stats(self) -> Stats:
        return self.statistics(self.rows) or {}

    def running(self) -> tuple[Stats, Mask]:
        found = [self.statistics(self.rows[:count]) for count in range(1, _few_enough(len(self.rows)) + 1)]
        whole = self.stats()
        return {name: np.concatenate([(each or whole)[name] for each in found]) for name in whole}, np.array(
            [bool(each) for each in found]
        )


def _few_enough(rows: int) -> int:
    if rows > MOST_REFITS:
        raise BayesError(tr("A model is refitted at every row, so the limit is {most:,} rows.", most=MOST_REFITS))
    return rows


def rank_correlation(rows: Floats) -> Stats | None:
    """Kendall's z statistic for the two columns."""
    if len(rows) < 3 or not np.ptp(rows, axis=0).all():
        return None
    return {"z": floats(kendall_statistics(*rows.T)[1]), "n": floats(len(rows))}


def partial_correlation(rows: Floats) -> Stats | None:
    """Of the first two columns given the others, each of which costs one observation."""
    if len(rows) < rows.shape[1] + 1 or not np.ptp(rows[:, :2], axis=0).all():
        return None
    centred = rows - rows.mean(axis=0)
    centred /= np.maximum(np.abs(centred).max(axis=0), 1e-300)
    slopes, _, rank, _ = np.linalg.lstsq(centred[:, 2:], centred[:, :2], 1e-10)
    x, y = (centred[:, :2] - centred[:, 2:] @ slopes).T
    if min(np.abs(x).max(), np.abs(y).max()) < 1e-9 or abs(r := correlation(x, y)) >= PERFECT:
        return None
    return {"r": floats(r), "n": floats(len(rows) - int(rank))}
