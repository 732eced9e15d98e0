"""The records that describe data: statistics by cell or column, marginal means, and what the data plots draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bayesdsl.numerics.arrays import Floats, Ints, Mask
from bayesdsl.results.record import About, Fields, Record
from bayesdsl.tables.groups import joint_labels
from bayesdsl.tables.vector import Vector


@dataclass(frozen=True, eq=False)
class Descriptives(Record):
    """A row of statistics for each cell or column, and the counts of any categories."""

    about: About
    labels: Mapping[str, Vector]
    statistics: Mapping[str, Floats]
    count_labels: Mapping[str, Vector]
    counts: Floats
    shares: Floats

    def fields(self) -> Fields:
        names = joint_labels(list(self.labels.values())) or None
        fields: Fields = {name: Vector(values, names=names).itself for name, values in self.statistics.items()}
        if len(self.counts):
            names = joint_labels(list(self.count_labels.values()))
            fields |= {
                "counts": Vector(self.counts, names=names).itself,
                "shares": Vector(self.shares, names=names).itself,
            }
        return fields


@dataclass(frozen=True, eq=False)
class Means(Record):
    """Marginal means. The first `by` columns of labels divide them into sets, each with its own highest."""

    about: About
    labels: Mapping[str, Vector]
    by: int
    mean: Floats
    lower: Floats
    upper: Floats
    p_best: Floats
    basis: str

    def fields(self) -> Fields:
        names = joint_labels(list(self.labels.values()))
        return {name: Vector(getattr(self, name), names=names).itself for name in ("mean", "lower", "upper", "p_best")}


@dataclass(frozen=True, eq=False)
class Cells(Record):
    """Means and intervals shaped (3, panel, trace, place), where the first factor gives the places."""

    response: str
    factors: Mapping[str, Sequence[str]]
    ranges: Floats
    y: Floats  # the values to draw, which may be none
    codes: Ints  # of each, shaped (3, value): its place, trace and panel
    subjects: Ints | None  # of each, if lines are to join them
    total: int  # the values that there were
    level: float


@dataclass(frozen=True, eq=False)
class Scatter(Record):
    """The response against each number, with least-squares lines shaped (number, group, x or y, end)."""

    response: str
    y: Floats
    numbers: Mapping[str, Floats]
    groups: Vector
    lines: Floats
    total: int


@dataclass(frozen=True, eq=False)
class Histogram(Record):
    """Counts between edges or, with `levels`, of categories."""

    name: str
    edges: Floats
    counts: Floats
    levels: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Residuals(Record):
    """Standardised residuals, rising, with the fitted value and the normal quantile of each."""

    response: str
    residuals: Floats
    fitted: Floats
    quantiles: Floats


@dataclass(frozen=True, eq=False)
class Survival(Record):
    """Kaplan-Meier curves, shaped (group, time), with NaN once a group has nobody left."""

    name: str
    groups: Sequence[str]
    times: Floats
    shares: Floats
    censored: Mask
