"""The record of `hypotheses`: Bayes' rule over a list of hypotheses, one piece of evidence at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.numerics.special import normalised
from bayesdsl.results.record import About, Fields, Record
from bayesdsl.tables.vector import Vector


@dataclass(frozen=True, eq=False)
class Observation(Record):
    """A piece of evidence, which was seen to be present or absent."""

    name: str
    absent: bool
    chances: Floats | None  # of its being present under each hypothesis, if they have been given

    ratio: float | None = None  # or else the likelihood ratio of what was seen, first hypothesis to second

    @property
    def label(self) -> str:
        return f"not {self.name}" if self.absent else self.name

    @property
    def is_pending(self) -> bool:
        return self.chances is None and self.ratio is None

    @property
    def likelihoods(self) -> Floats:
        if self.chances is None:
            return floats([self.ratio or np.nan, 1])
        return 1 - self.chances if self.absent else self.chances


@dataclass(frozen=True, eq=False)
class Credences(Record):
    """`log_path` holds the hypotheses' log weights at first, and after each observation that has likelihoods."""

    about: About
    names: Sequence[str]
    prior: Floats
    observations: Sequence[Observation]
    log_path: Floats

    @property
    def pending(self) -> Observation | None:
        return next((each for each in self.observations if each.is_pending), None)

    def line_to_add(self) -> str:
        """The statement that would give the pending observation its likelihoods."""
        assert self.pending is not None
        return f"likelihood {self.pending.name} <{', '.join(f'{name}: ...' for name in self.names)}>"

    def posterior(self) -> Floats:
        """The probabilities after all the evidence."""
        if self.pending:
            raise BayesError(
                tr("There is no posterior yet, because {name} has no likelihoods.", name=self.pending.name),
                tr("Before the hypotheses, add: {line}", line=self.line_to_add()),
            )
        return normalised(floats(self.log_path[-1]))

    def _odds(self) -> Vector:
        if len(self.names) > 2 or not np.isfinite(self.log_path[-1, 1]):
            raise BayesError(tr("odds is given for two hypotheses, of which the second is still possible."))
        self.posterior()
        return Vector.of_logs(self.log_path[-1, :1] - self.log_path[-1, 1])

    def fields(self) -> Fields:
        return {
            "odds": self._odds,
            "prior": lambda: Vector.of(self.prior, self.names),
            "posterior": lambda: Vector.of(self.posterior(), self.names),
            "best": lambda: Vector.of_text([self.names[int(np.argmax(self.posterior()))]]),
        }
