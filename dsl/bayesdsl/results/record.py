"""What every record shares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from bayesdsl.messages import ENGLISH, Speaking, english, language, series, translation
from bayesdsl.numerics.arrays import Floats
from bayesdsl.tables.vector import Vector

Fields: TypeAlias = dict[str, Callable[[], Vector]]
"""What `$` can read, by name. Each is made only when it is asked for."""


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray):
        return np.array_equal(first, second, equal_nan=first.dtype.kind == "f")
    if isinstance(first, Vector):
        return isinstance(second, Vector) and first.equals(second) and _same(first.names, second.names)
    if isinstance(first, Mapping):
        return isinstance(second, Mapping) and _same(list(first.items()), list(second.items()))
    if isinstance(first, list | tuple):
        return isinstance(second, list | tuple) and len(first) == len(second) and all(map(_same, first, second))
    return bool(first == second)


LEVEL = 0.95


@dataclass(frozen=True, eq=False)
class Record:
    """Two records are equal if all their numbers and names are."""

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and _same(vars(self), vars(other))

    def __hash__(self) -> int:
        return hash(type(self))

    def fields(self) -> Fields:
        """Those that follow from the record at no cost."""
        return {}


@dataclass(frozen=True, eq=False)
class About(Record):
    """What a statement was about, in the words that its output repeats."""

    label: str | None
    kind: str  # such as "binomial test"
    data: str = ""  # such as "65 successes in 100"
    hypotheses: Sequence[str] = ()
    notes: Sequence[str] = ()
    dropped: int | None = None  # of the rows, if the data were raw
    parameter: str = ""  # that is estimated or, in a model, the response
    priors: str = ""  # of a model, as arguments
    ratio: str = ""  # "odds" or "rate", if effects are shown as such ratios
    groups: Sequence[str] = ()  # that are compared, if they have names
    level: float = LEVEL  # of its intervals

    @property
    def title(self) -> str:
        return series([self.kind, self.data]) if self.data else self.kind

    @property
    def heading(self) -> str:
        return f"{self.label}: {self.title}" if self.label else self.title


@dataclass(frozen=True, eq=False)
class Estimates(Record):
    """Posterior medians, central intervals and means: one for each name, or else for each row of a table of tests."""

    median: Floats
    lower: Floats
    upper: Floats
    mean: Floats
    level: float
    names: Sequence[str] | None = None

    def fields(self) -> Fields:
        return {name: Vector(getattr(self, name), names=self.names).itself for name in ESTIMATES}


ESTIMATES = ("median", "lower", "upper", "mean")


@dataclass(frozen=True, eq=False)
class Message(Record):
    """Words alone: a report, a page of help, or where a figure went."""

    title: str
    lines: Sequence[str] = ()

    def fields(self) -> Fields:
        return {"text": Vector.of_text(["\n".join(map(english, [self.title, *self.lines]))]).itself}


def in_both_languages(write: Callable[[], Message]) -> Message:
    """The message that the function writes, whose lines remember what it writes in English."""
    if language() == ENGLISH:
        return write()
    with Speaking(ENGLISH):
        original = write()
    return Message(
        translation((own := write()).title, original.title), list(map(translation, own.lines, original.lines))
    )
