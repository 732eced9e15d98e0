"""How the elements of a model's expression depend on its parameters, which shows what can be integrated apart."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from bayesdsl.numerics.arrays import Ints


class Dependence(NamedTuple):
    # For each parameter, the one element of it that each element here reads; or None, if that is not so simple.
    reads: Mapping[str, Ints | None] = {}
    grouped: frozenset[str] = frozenset()  # those of them that have one value a level
    curved: frozenset[str] = frozenset()  # those outside of which it is a straight line in the grouped ones together
    stepped: frozenset[str] = frozenset()  # those of which it is a step function
    work: float = 0  # about how many arithmetic operations it takes

    def taken(self, places: Ints) -> "Dependence":
        """Of the elements at those places."""
        reads = {name: own if own is None or len(own) == 1 else own[places] for name, own in self.reads.items()}
        return self._replace(reads=reads, work=self.work + len(places))

    def tangled(self) -> "Dependence":
        """Of something that mixes these elements."""
        return self._replace(reads=dict.fromkeys(self.reads))

    def bent(self) -> "Dependence":
        """Of a function of it that is not a straight line."""
        return self._replace(curved=frozenset(self.reads))

    def groups(self, names: Collection[str]) -> Ints | None:
        """The one level of all those parameters that each element reads, if there is just one."""
        first, *others = (self.reads[name] for name in names if name in self.reads)
        return first if first is not None and all(_same(first, other) for other in others) else None


def _same(first: Ints | None, second: Ints | None) -> bool:
    return first is not None and second is not None and bool(np.all(first == second))


def together(*parts: Dependence, work: float = 0) -> Dependence:
    """Of a sum of the parts, element by element."""
    reads: dict[str, Ints | None] = {}
    for part in parts:
        reads |= {name: own if _same(own, reads.get(name, own)) else None for name, own in part.reads.items()}
    sets = (frozenset[str]().union(*(part[field] for part in parts)) for field in (1, 2, 3))  # type: ignore[arg-type]
    return Dependence(reads, *sets, work + sum(part.work for part in parts))  # type: ignore[arg-type, call-arg]
