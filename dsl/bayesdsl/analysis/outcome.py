"""The value of a statement. What is costly is worked out only when a field, a record or a plot asks for it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from bayesdsl.errors import BayesError, did_you_mean, suggestion
from bayesdsl.messages import tr
from bayesdsl.results.record import About, Fields, Record
from bayesdsl.tables.vector import Vector

if TYPE_CHECKING:
    from bayesdsl.analysis.testing import Test

Plots: TypeAlias = dict[str, Callable[[], Record]]


class Outcome:
    """An analysis that has been made."""

    about: About
    source: Any = None  # the raw data that it was made from, for its maker's own use

    def made_from(self, source: object) -> Self:
        """Itself, with that source."""
        self.source = source
        return self

    def at_level(self, level: float) -> Self:
        """Itself, with intervals of that level."""
        if level == self.about.level:
            return self
        lazy = {name for kind in type(self).__mro__ for name, x in vars(kind).items() if isinstance(x, cached_property)}
        other = object.__new__(type(self))
        vars(other).update(
            {name: x for name, x in vars(self).items() if name not in lazy}, about=replace(self.about, level=level)
        )
        return other

    def record(self) -> Record:
        """All that its output shows."""
        raise NotImplementedError

    def fields(self) -> Fields:
        """What `$` can read."""
        return self.record().fields()

    def plots(self) -> Plots:
        """What each kind of plot would draw, with the natural one first."""
        return {}

    def main_test(self) -> "Test | None":
        """The test of H1 against H0 that it is, or that sums it up."""
        return None

    def field(self, name: str) -> Vector:
        """One of its fields."""
        if name not in (fields := self.fields()):
            raise BayesError(
                tr("This result has no field {name}.", name=name),
                did_you_mean(name, fields, 0.6) or suggestion(name, fields),
            )
        return fields[name]()


class Finished(Outcome):
    """An outcome with nothing left to work out."""

    def __init__(self, record: Record, about: About | None = None, plots: Mapping[str, Record] | None = None) -> None:
        self._record, self.about, self._plots = record, about or About(None, ""), plots or {}

    def record(self) -> Record:
        return self._record

    def at_level(self, level: float) -> Self:
        if level != self.about.level:
            raise BayesError(tr("Give level= to the statement that made this result."), argument="level")
        return self

    def plots(self) -> Plots:
        return {kind: lambda record=record: record for kind, record in self._plots.items()}  # type: ignore[misc]
