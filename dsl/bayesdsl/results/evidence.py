"""Bayes factors, and Jeffreys's scale of words for them."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from bayesdsl.messages import N_
from bayesdsl.numerics.arrays import Floats, stretch
from bayesdsl.results.record import Fields, Record
from bayesdsl.tables.vector import Vector

THRESHOLDS = (3, 10, 30, 100)
LABELS = (
    N_("decisive evidence for H0"),
    N_("very strong evidence for H0"),
    N_("strong evidence for H0"),
    N_("moderate evidence for H0"),
    N_("anecdotal evidence for H0"),
    N_("no evidence either way"),
    N_("anecdotal evidence for H1"),
    N_("moderate evidence for H1"),
    N_("strong evidence for H1"),
    N_("very strong evidence for H1"),
    N_("decisive evidence for H1"),
)
_LOG_THRESHOLDS = np.log([1 + 1e-9, *THRESHOLDS]) - 1e-12  # a factor of exactly 3 is moderate, however it rounds


def strengths(log_bf: Floats) -> Floats:
    """From -5, decisive for H0, to 5, decisive for H1."""
    return np.sign(log_bf) * np.searchsorted(_LOG_THRESHOLDS, np.abs(log_bf))


def labels(log_bf: Floats) -> Vector:
    """The strength of each, in words."""
    return Vector(strengths(log_bf) + len(LABELS) // 2, "text", LABELS)


def factor_fields(log_bf: Floats) -> Fields:
    """The Bayes factors each way, their logs, and their labels."""
    return {
        "log_bf10": lambda: Vector(log_bf),
        "bf10": lambda: Vector.of_logs(log_bf),
        "bf01": lambda: Vector.of_logs(-log_bf),
        "evidence": lambda: labels(log_bf),
    }


@dataclass(frozen=True, eq=False)
class Evidence(Record):
    """For H1 against H0, in each row of a table of tests or in a single one."""

    log_bf: Floats
    log_error: Floats
    method: str
    log_odds: Floats  # beforehand

    def fields(self) -> Fields:
        return factor_fields(self.log_bf) | {
            "p_h1": lambda: Vector(special.expit(self.log_bf + self.log_odds)),
            "p_h0": lambda: Vector(special.expit(-self.log_bf - self.log_odds)),
            "method": lambda: Vector.of_text([self.method]),
            "log_error": lambda: Vector(stretch(self.log_error, len(self.log_bf))),
        }
