"""The numbers behind the figures."""

from collections.abc import Sequence
from dataclasses import dataclass

from bayesdsl.numerics.arrays import Floats
from bayesdsl.results.record import Estimates, Fields, Record
from bayesdsl.tables.vector import Vector


@dataclass(frozen=True, eq=False)
class PosteriorCurves(Record):
    """A parameter's density before and after the data."""

    parameter: str
    x: Floats
    prior: Floats
    posterior: Floats
    estimates: Estimates
    null: Floats  # H0's value, the two ends of its interval, or nothing
    log_heights: Floats  # of the prior and the posterior at that value


@dataclass(frozen=True, eq=False)
class PriorCurves(Record):
    """Densities shaped (prior, x)."""

    names: Sequence[str]
    x: Floats
    densities: Floats


@dataclass(frozen=True, eq=False)
class Masses(Record):
    """The probability of each of a parameter's few values: before the data and, if there are any, after them."""

    parameter: str
    x: Floats
    prior: Floats
    posterior: Floats

    def fields(self) -> Fields:
        return {"posterior": lambda: Vector.of(self.posterior, [f"{value:.15g}" for value in self.x.tolist()])}


@dataclass(frozen=True, eq=False)
class LikelihoodCurve(Record):
    """With each hypothesis's average of it, all relative to its peak."""

    parameter: str
    x: Floats
    log_likelihood: Floats
    names: Sequence[str]
    points: Sequence[float | None]  # the value that each hypothesis names, if it names only one
    log_averages: Floats


@dataclass(frozen=True, eq=False)
class EvidenceCurve(Record):
    """Bayes factors, and perhaps p values, against an input or, if none is named, against the sample size."""

    input: str | None
    x: Floats
    log_bf: Floats
    p_value: Floats | None
    own: int | None = None  # the place of the data that were seen


@dataclass(frozen=True, eq=False)
class Forest(Record):
    """Each study's estimate and interval, and then their mean's, shaped (3, study)."""

    parameter: str
    ranges: Floats
    null: float
    level: float


@dataclass(frozen=True, eq=False)
class Effects(Record):
    """Named estimates to draw as ranges. `response` is given if they are in its units."""

    estimates: Estimates
    response: str = ""
    is_restricted: bool = False
    ratio: str = ""  # as in `About`


@dataclass(frozen=True, eq=False)
class Beliefs(Record):
    """Probabilities before and after the data."""

    names: Sequence[str]
    prior: Floats
    posterior: Floats


@dataclass(frozen=True, eq=False)
class Inclusion(Record):
    """The log inclusion Bayes factor of each term."""

    terms: Sequence[str]
    log_bf: Floats


@dataclass(frozen=True, eq=False)
class Ranges(Record):
    """Named classical estimates with their intervals."""

    estimates: Estimates
    axis: str
    are_ratios: bool


@dataclass(frozen=True, eq=False)
class Matrix(Record):
    """A correlation and its log Bayes factor for each pair of variables, in the order ab, ac, bc."""

    variables: Sequence[str]
    statistic: str
    values: Floats
    log_bf: Floats
