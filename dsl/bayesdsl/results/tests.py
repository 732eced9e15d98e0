"""The records of `test`, `meta` and `posterior`, and of the statements that follow a test up."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from bayesdsl.numerics.arrays import Floats
from bayesdsl.results.curves import Masses, Matrix
from bayesdsl.results.evidence import Evidence, factor_fields
from bayesdsl.results.record import About, Estimates, Fields, Record
from bayesdsl.tables.vector import Vector


@dataclass(frozen=True, eq=False)
class TestResult(Record):
    """One test of H1 against H0, or a table of them."""

    __test__ = False  # for pytest, which would take it for a test of ours

    about: About
    evidence: Evidence
    p_value: Floats | None = None
    n: Floats | None = None
    estimates: Estimates | None = None  # under H1, of the parameter or of a model's effects
    is_restricted: bool = False  # whether H1 has an order that the estimates leave out
    inputs: Mapping[str, Vector] = field(default_factory=dict)  # that tell a table's rows apart
    extras: Mapping[str, Floats] = field(default_factory=dict)  # further fields that this kind of test shows
    highest: tuple[str, float] | None = None  # the level likeliest to be the highest, and its chance
    matrix: Matrix | None = None
    unequal: "TestResult | None" = None  # the same with unequal variances, if its verdict differs
    measure: str = ""  # what the marginal likelihoods are, if they are known whole
    log_marginals: Floats | None = None  # of H1 and H0


@dataclass(frozen=True, eq=False)
class PosteriorResult(Record):
    """A belief about one or more parameters."""

    about: About
    estimates: Estimates
    closed_form: str | None
    inputs: Mapping[str, Vector]
    masses: Masses | None = None

    def fields(self) -> Fields:
        return self.estimates.fields()


@dataclass(frozen=True, eq=False)
class SequentialResult(Record):
    """The Bayes factor after every row."""

    test: TestResult
    log_bf: Floats
    threshold: float
    stop: int  # the first n past the threshold either way, or 0

    def fields(self) -> Fields:
        return factor_fields(self.log_bf) | {
            "n": lambda: Vector(np.arange(1.0, len(self.log_bf) + 1)),
            "stop": Vector.of(self.stop).itself,
        }


@dataclass(frozen=True, eq=False)
class SensitivityResult(Record):
    """`settings` holds a column for each thing that varies. The first runs fastest, through `steps` values."""

    test: TestResult
    settings: Mapping[str, Floats]
    steps: int
    log_bf: Floats
    own: float | None  # the test's own value of the first setting, if its prior lies on the one curve
    holds: Floats | None  # the range of the first setting, around that, over which the verdict stays the same

    def fields(self) -> Fields:
        best = self.log_bf.max(keepdims=True)
        return {
            **{name: Vector(values).itself for name, values in self.settings.items()},
            **factor_fields(self.log_bf),
            "max_bf10": lambda: Vector.of_logs(best),
            "max_log_bf10": Vector(best).itself,
            **({} if self.holds is None else {"holds": Vector(self.holds).itself}),
        }
