"""The records of comparisons among several models, submodels or pairs of levels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from bayesdsl.numerics.arrays import Floats, Ints
from bayesdsl.numerics.special import normalised
from bayesdsl.results.record import About, Estimates, Fields, Record
from bayesdsl.tables.vector import Names, Vector, term_key

NULL = "null"


@dataclass(frozen=True, eq=False)
class Ranking(Record):
    """Several hypotheses or models, each against one reference."""

    about: About
    names: Sequence[str]
    log_bf: Floats
    log_error: Floats
    method: str
    log_prior: Floats

    def fields(self) -> Fields:
        return {
            "log_bf": lambda: Vector.of(self.log_bf, self.names),
            "bf": lambda: Vector.of_logs(self.log_bf, self.names),
            "prior": lambda: Vector.of(normalised(self.log_prior), self.names),
            "posterior": lambda: Vector.of(normalised(self.log_prior + self.log_bf), self.names),
            "log_error": lambda: Vector.of(self.log_error, self.names),
            "method": lambda: Vector.of_text([self.method]),
            "best": lambda: Vector.of_text([self.names[int(np.argmax(self.log_prior + self.log_bf))]]),
        }


@dataclass(frozen=True, eq=False)
class BlockRanking(Ranking):
    """Model blocks, whose marginal likelihoods keep every constant and so mean something alone."""

    log_marginal: Floats
    log_marginal_error: Floats
    methods: Sequence[str]
    parameters: Estimates

    def fields(self) -> Fields:
        own = {
            name: Vector.of(getattr(self, name), self.names).itself for name in ("log_marginal", "log_marginal_error")
        }
        return super().fields() | own | self.parameters.fields()


class SubmodelNames(Names):
    """Spelled out only on demand, since there may be a million. A model is a bit mask of its terms."""

    def __init__(self, models: Ints, labels: Sequence[str], held: Sequence[str]) -> None:
        self.models, self.labels, self.held = models, labels, held

    def __len__(self) -> int:
        return len(self.models)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, SubmodelNames)
            and self.labels == other.labels
            and np.array_equal(self.models, other.models)
        )

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return [self[i] for i in range(*position.indices(len(self)))]
        model = int(self.models[position])
        return " + ".join(label for bit, label in enumerate(self.labels) if model >> bit & 1) or NULL

    def find(self, name: str) -> int | None:
        bits = {key: 1 << bit for bit, label in enumerate(self.labels) for key in term_key(label)}
        wanted = term_key(name) - term_key(" + ".join([*self.held, "1", *[NULL] * (NULL not in self.labels)]))
        found = np.flatnonzero(self.models == (sum(bits[key] for key in wanted) if wanted <= bits.keys() else -1))
        return int(found[0]) if len(found) else None


@dataclass(frozen=True, eq=False)
class Submodels(Record):
    """Every submodel of a formula, best first, and the evidence for each term."""

    ranking: Ranking
    names: SubmodelNames
    by_size: bool  # whether the model prior is beta-binomial
    log_inclusion: Floats
    log_inclusion_matched: Floats


@dataclass(frozen=True, eq=False)
class Pairwise(Record):
    """A test for each pair of levels, with prior odds corrected for their number."""

    about: About
    names: Sequence[str]
    differences: Floats
    log_bf: Floats
    log_odds: Floats

    def fields(self) -> Fields:
        after = self.log_bf + self.log_odds
        return {
            "difference": lambda: Vector.of(self.differences, self.names),
            "bf10": lambda: Vector.of_logs(self.log_bf, self.names),
            "log_bf10": lambda: Vector.of(self.log_bf, self.names),
            "prior_odds": lambda: Vector.of_logs(self.log_odds, self.names),
            "posterior_odds": lambda: Vector.of_logs(after, self.names),
            "p_h1": lambda: Vector.of(special.expit(after), self.names),
        }


@dataclass(frozen=True, eq=False)
class Marginal(Record):
    """One model's marginal likelihood, from draws made elsewhere."""

    log_value: float
    log_error: float
    draws: int

    def fields(self) -> Fields:
        return {"log_marginal": Vector.of(self.log_value).itself, "log_error": Vector.of(self.log_error).itself}
