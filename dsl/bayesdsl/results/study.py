"""The data of a test, as summary statistics, and the kind of test that they call for."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from bayesdsl.inference.axes import REAL_LINE, Axis
from bayesdsl.inference.engine import Estimate
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.inference.priors import Distribution, Prior
from bayesdsl.inference.samples import Sample, Stats
from bayesdsl.numerics.arrays import Floats

PRESETS = ("medium", "wide", "ultrawide")


@dataclass(frozen=True, kw_only=True, eq=False)
class Family:
    name: str
    title: str
    example: str
    forms: tuple[tuple[str, ...], ...]  # the sets of arguments that state its data
    summary: Callable[..., str]  # of the first row
    sample_size: Callable[[Stats], Floats | None]
    check: Callable[[Stats], None] = lambda stats: None  # beyond each argument's own domain
    prior: Distribution | None = None
    presets: Callable[[Floats], Mapping[str, Distribution]] = lambda null: {}
    adds_up: bool = False  # whether more data simply add to its statistics


@dataclass(frozen=True, kw_only=True, eq=False)
class ParameterFamily(Family):
    """A test of one parameter. The engine gives it every form of hypothesis."""

    parameter: str
    likelihood: Callable[..., Likelihood]  # of the statistics, and of the study's options by name
    axis: Axis = REAL_LINE
    prior: Prior | None = None
    null: float | None = 0.0
    # Of the default prior on tau in meta: Gronau et al.'s 0.15 for delta, carried to a logit. None if it has units.
    tau_scale: float | None = 0.15 * math.pi / math.sqrt(3)


@dataclass(frozen=True, kw_only=True, eq=False)
class JointFamily(Family):
    """A test of several parameters at once, against one fixed null."""

    prior: Distribution
    log_bf: Callable[["Study", Distribution], Estimate]
    p_value: Callable[["Study"], Floats | None]
    alternative: str  # with {} for the prior
    null: Callable[["Study"], str]


@dataclass(frozen=True, eq=False)
class Study:
    family: Family
    stats: Stats
    title: str | None = None  # in place of the family's
    notes: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    dropped: int = 0
    sample: Sample | None = None  # the raw data, if the statistics came from any
    options: Mapping[str, Any] = field(default_factory=dict)
    order_is_plain: bool = True  # whether the groups come in an order that the user gave, or can see in the data
    predictor: str = ""  # the numeric variable whose two values are the groups

    @property
    def size(self) -> int:
        return max(map(len, self.stats.values()))
