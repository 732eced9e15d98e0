"""The data of a test, as summary statistics, and the kind of test that they call for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import pi, sqrt
from typing import Any, NamedTuple

from bayesdsl.inference.axes import REAL_LINE, Axis
from bayesdsl.inference.domains import Domain
from bayesdsl.inference.families.model import Data
from bayesdsl.inference.priors import Distribution, Prior
from bayesdsl.inference.samples import Sample, Stats
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.numerics.arrays import Floats
from bayesdsl.render import notation
from bayesdsl.tables.vector import Vector

PRESETS = ("medium", "wide", "ultrawide")


class Statistic(NamedTuple):
    """An argument that states summary data."""

    meaning: str
    domain: Domain
    growth: float = 0  # the power of the sample size with which it grows, if the observed effect stays as it is
    is_size: bool = False  # whether it counts towards the field n


def listed(stats: Stats, **options: object) -> str:
    """The first row of each statistic, by name."""
    return ", ".join(f"{name} = {notation.number(float(values[0]))}" for name, values in stats.items())


@dataclass(frozen=True, kw_only=True, eq=False)
class Family:
    """A kind of test. Checking, help, completion and every follow-up statement work from this."""

    name: str
    title: str
    example: str
    statistics: Mapping[str, Statistic]
    forms: tuple[tuple[str, ...], ...]  # the sets of statistics that state its data
    likelihood: Callable[..., Any]  # of the statistics and the options, by name
    prior: Distribution | None = None
    summary: Callable[..., str] = listed  # of the first row of the statistics, given the options by name
    check: Callable[[Stats], None] = lambda stats: None  # beyond each statistic's own domain
    converted: Callable[[Stats], Stats] = lambda stats: stats  # from the form of a paper to the likelihood's own
    presets: Callable[[Floats], Mapping[str, Distribution]] = lambda null: {}
    adds_up: bool = False  # whether more data simply add to its statistics
    options: Mapping[str, str] = field(default_factory=dict)  # its own arguments, with their help
    configure: "Callable[[Study, Arguments], Study]" = lambda study, arguments: study  # reads those
    variant: "JointFamily | None" = None  # that takes over when a prior of its kind is given


@dataclass(frozen=True, kw_only=True, eq=False)
class ParameterFamily(Family):
    """A test of one parameter. The engine gives it every form of hypothesis."""

    parameter: str
    axis: Axis = REAL_LINE
    prior: Prior | None = None
    null: float | None = 0.0
    takes_any_prior: bool = False  # as the prior alone says what the parameter's range is
    no_order: str = ""  # why a direction cannot be written with the groups' names, if it cannot
    # Of the default prior on tau in meta: Gronau et al.'s 0.15 for delta, carried to a logit. None if it has units.
    tau_scale: float | None = 0.15 * pi / sqrt(3)


@dataclass(frozen=True, kw_only=True, eq=False)
class JointFamily(Family):
    """A test of several parameters at once, against one fixed null."""

    prior: Distribution
    alternative: Callable[["Study"], str]  # with a slot for the {prior}
    null: Callable[["Study"], str]


@dataclass(frozen=True, eq=False)
class Study:
    """Data that have been matched to their family."""

    family: Family
    stats: Stats
    title: str | None = None  # in place of the family's
    notes: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    dropped: int | None = None
    sample: Sample | None = None  # the raw data, if the statistics came from any
    options: Mapping[str, Any] = field(default_factory=dict)
    order_is_plain: bool = True  # whether the groups come in an order that the user gave, or can see in the data
    labels: Mapping[str, Vector] = field(default_factory=dict)  # of the rows of a table of pairs
    source: object = None  # the frame of the raw data
    predictor: str = ""  # the numeric variable whose two values are the groups

    @cached_property
    def data(self) -> Data:
        known = {name: each for name, each in self.family.statistics.items() if name in self.stats and each.growth}
        whole = [name for name, each in known.items() if each.domain.is_whole and self.family.adds_up]
        growth = {name: each.growth for name, each in known.items()}
        return Data(self.family.likelihood, self.stats, self.options, self.sample, growth, whole)

    @property
    def sample_size(self) -> Floats | None:
        known = self.family.statistics
        sizes = [
            x if x.ndim == 1 else x.reshape(len(x), -1).sum(axis=1)
            for name, x in self.stats.items()
            if name in known and known[name].is_size
        ]
        return sum(sizes[1:], sizes[0]) if sizes else None
