"""What every kind of model offers to the analyses, which are written once over it."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference.engine import TOLERANCE, Estimate
from bayesdsl.inference.posterior import Summary
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Ints

BATCH = 1 << 62  # no limit


class TooFewRows(BayesError):
    """The first rows of the data do not yet allow this model."""


class Posterior(NamedTuple):
    """Of named parameters or, with no names, of one parameter in each row of a batch."""

    summary: Summary
    names: Sequence[str] | None = None
    shown: "Posterior | None" = None  # a shorter list for readers, if there is one
    highest: tuple[str, float] | None = None  # of a lone factor's levels, the likeliest to be so, and its chance


def fingerprint(*arrays: Floats) -> Hashable:
    """A key that is equal just when the arrays are."""
    return tuple((array.shape, (array + 0.0).tobytes()) for array in arrays)


class Model:
    """One hypothesis about one set of data, or a batch of them in rows. Only the first two methods must be written."""

    size = 1  # the rows in its batch
    tolerance = TOLERANCE  # the largest error that its Bayes factors may have
    is_restricted = False  # whether it has inequalities that its posterior leaves out

    def data_key(self) -> Hashable:
        """Equal for models whose marginal likelihoods can be compared."""
        raise NotImplementedError

    def log_marginal(self) -> Estimate:
        """The log marginal likelihood and its error, up to a constant that goes with the data key."""
        raise NotImplementedError

    def log_marginals(self, others: Sequence[Self]) -> list[Estimate]:
        """Its own and then the others', for a kind of model that can share work among them."""
        return [model.log_marginal() for model in (self, *others)]

    @property
    def measure(self) -> str:
        """As `Likelihood.measure`: what `log_whole` is the log of, if it has that."""
        return ""

    def log_whole(self, first: Self) -> Floats:
        """Its log marginal likelihood with every constant, as the null model of a test of the other."""
        raise NotImplementedError

    def has_posterior(self) -> bool:
        """Whether it has parameters to estimate."""
        return False

    def posterior(self, level: float) -> Posterior:
        """Of its parameters, with intervals that hold that share of it."""
        raise NotImplementedError

    def p_value(self, null: Self) -> Floats | None:
        """Of the classical test against that null model, if there is one."""
        return None

    def extras(self, null: Self, level: float) -> Mapping[str, Floats]:
        """Further fields of a test against that null model, by name."""
        return {}

    def extra_names(self) -> Sequence[str]:
        """The names of those, which cost nothing to list."""
        return ()

    def inputs(self) -> Mapping[str, Floats]:
        """The data that tell the rows of its batch apart."""
        return {}

    def claim(self) -> Mapping[str, Floats]:
        """The numbers that its hypothesis names, apart from its prior's."""
        return {}

    def take(self, rows: Ints) -> Self:
        """Those rows of its batch."""
        return self

    def settings(self) -> Mapping[str, Floats]:
        """The parameters of its prior, by name."""
        return {}

    def wider_and_narrower(self, null: Self) -> Mapping[str, Floats]:
        """Settings that run from a much narrower prior to a wider one, in what sets it apart from the null model."""
        return {}

    def shares_prior(self, other: Self) -> bool:
        """Whether a change to the other's settings should change its own too."""
        return True

    def under(self, settings: Mapping[str, Floats]) -> Self:
        """Itself under other settings, as many at once as `batch` allows."""
        raise NotImplementedError

    def counts(self) -> tuple[int, Ints]:
        """How many observations it has, and the numbers of first ones on which it may be fitted."""
        hint = tr("Test the raw data with a formula, as in: test y ~ 1")
        raise BayesError(tr("These data are not in rows, so there is no path to follow."), hint)

    def first_rows(self, counts: Ints) -> "Model":
        """Itself on that many first observations, as many at once as `batch` allows."""
        raise NotImplementedError

    def unsettled(self) -> int:
        """The count of rows up to which it must be fitted one count at a time, whatever `batch` allows."""
        return 0

    def batch(self, *, of_rows: bool) -> int:
        """How many settings, or counts of rows, it can take at once."""
        return 1


def hypothesis_names(count: int) -> list[str]:
    """H1, H2 and so on, with H0 last."""
    return [*(f"H{number}" for number in range(1, count)), "H0"]


def widths(points: int, widest: float = 4) -> Floats:
    """Factors for the width of a prior, from a tenth of its own."""
    return np.geomspace(0.1, widest, points)
