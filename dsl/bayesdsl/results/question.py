"""The hypotheses that a test compares, with H1 first and H0 last, ready to be put to any data of its family."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference import engine
from bayesdsl.inference.domains import require
from bayesdsl.inference.engine import IMPOSSIBLE, Estimate
from bayesdsl.inference.families.pooled import Pooled
from bayesdsl.inference.families.random_effects import Averaged, RandomEffects
from bayesdsl.inference.hypothesis import Hypothesis, Point, Spread
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.inference.priors import Distribution, Prior
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.results import wording
from bayesdsl.results.study import JointFamily, ParameterFamily, Study


class Question:
    pooled = False  # whether all rows share one value of the parameter

    @property
    def count(self) -> int:
        raise NotImplementedError

    def texts(self, study: Study) -> list[str]:
        raise NotImplementedError

    def weigh(self, study: Study) -> list[Estimate]:
        """Log marginal likelihoods, up to a constant that they share."""
        raise NotImplementedError

    def p_value(self, study: Study) -> Floats | None:
        raise NotImplementedError

    def first_prior(self) -> Distribution | None:
        raise NotImplementedError

    def with_prior(self, prior: Distribution) -> "Question":
        """With H1's prior replaced, wherever it is used."""
        raise NotImplementedError

    def settings(self) -> dict[str, Floats]:
        """The numbers in the hypotheses, by name. Any of them may vary by row."""
        prior = self.first_prior()
        return {} if prior is None else {name: row for name, row in prior.arrays().items() if row.size == len(row)}


@dataclass(frozen=True, eq=False)
class ParameterQuestion(Question):
    family: ParameterFamily
    hypotheses: Sequence[Hypothesis]
    pooled: bool = False
    method: str | None = None
    seed: int = 1
    effects: str = "common"
    random: RandomEffects | None = None

    @property
    def count(self) -> int:
        return len(self.hypotheses)

    def likelihood(self, study: Study) -> Likelihood:
        rows = self.family.likelihood(study.stats, **study.options)
        if self.random is not None:
            return self.random if self.effects == "random" else Averaged(Pooled(rows), self.random)
        return Pooled(rows) if self.pooled else rows

    def texts(self, study: Study) -> list[str]:
        return [wording.hypothesis(self.family.parameter, claim) for claim in self.hypotheses]

    def weigh(self, study: Study) -> list[Estimate]:
        if self.method in ("savage_dickey", *engine.SAMPLING_METHODS):
            from bayesdsl.inference.sampling.one_parameter import log_marginals

            return log_marginals(self.likelihood(study), self.hypotheses, self.method, self.seed)
        return engine.log_marginals(self.likelihood(study), list(self.hypotheses), self.method)

    def null_value(self) -> Floats | None:
        """H0's point, or the boundary at which it meets H1."""
        first, last = self.hypotheses[0], self.hypotheses[-1]
        if isinstance(last, Point):
            return last.value
        if isinstance(first, Spread) and len(first.region) == len(last.region) == 1:
            for upper, lower in ((first, last), (last, first)):
                (start, top), (bottom, stop) = upper.region[0], lower.region[0]
                if np.isinf(top).all() and np.isinf(bottom).all() and np.array_equal(start, stop):
                    return start
        return None

    def side(self) -> int:
        """Whether H1 lies above (1), below (-1) or on both sides (0) of the null value."""
        first, null = self.hypotheses[0], self.null_value()
        if null is None:
            return 0
        if isinstance(first, Spread):
            return first.side_of(null)
        return 1 if (first.value > null).all() else -1 if (first.value < null).all() else 0

    def p_value(self, study: Study) -> Floats | None:
        null = self.null_value()
        return None if null is None else self.likelihood(study).p_value(null, self.side())

    def first_prior(self) -> Prior | None:
        return next((claim.prior for claim in self.hypotheses if isinstance(claim, Spread)), None)

    def with_prior(self, prior: Distribution) -> "ParameterQuestion":
        assert isinstance(prior, Prior)
        old = self.first_prior()
        claims = [h.with_prior(prior) if isinstance(h, Spread) and h.prior is old else h for h in self.hypotheses]
        return replace(self, hypotheses=claims)

    def settings(self) -> dict[str, Floats]:
        settings = super().settings()
        for label, claim in zip(hypothesis_names(len(self.hypotheses)), self.hypotheses, strict=True):
            if isinstance(claim, Point):
                settings[f"{label} {self.family.parameter}"] = claim.value
                continue
            if claim.prior is not self.first_prior():
                settings |= {f"{label} {name}": values for name, values in claim.prior.arrays().items()}
            if len(claim.region) == 1:
                settings |= {f"{label} from": claim.region[0][0], f"{label} to": claim.region[0][1]}
        return settings


@dataclass(frozen=True, eq=False)
class JointQuestion(Question):
    family: JointFamily
    priors: Sequence[Distribution | None]  # None is the family's null
    method: str | None = None

    @property
    def count(self) -> int:
        return len(self.priors)

    def texts(self, study: Study) -> list[str]:
        order = f", with the first {study.options['direction']}" if "direction" in study.options else ""
        return [
            self.family.alternative.format(wording.distribution(prior)) + order if prior else self.family.null(study)
            for prior in self.priors
        ]

    def weigh(self, study: Study) -> list[Estimate]:
        estimates = [self.family.log_bf(study, prior) if prior else engine.exactly(floats(0)) for prior in self.priors]
        if self.method not in (None, estimates[0].method):
            raise BayesError(f"This test has only one method, {estimates[0].method}.", argument="method")
        return estimates

    def p_value(self, study: Study) -> Floats | None:
        return None if self.priors[-1] else self.family.p_value(study)

    def first_prior(self) -> Distribution | None:
        return self.priors[0]

    def with_prior(self, prior: Distribution) -> "JointQuestion":
        return replace(self, priors=[prior, *self.priors[1:]])


def hypothesis_names(count: int) -> list[str]:
    return [*(f"H{number}" for number in range(1, count)), "H0"]


def against_null(study: Study, question: Question) -> list[Estimate]:
    """The log Bayes factor of each hypothesis but the last, against the last."""
    marginals = question.weigh(study)
    for name, marginal in zip(hypothesis_names(len(marginals)), marginals, strict=True):
        require(
            ~(marginal.log_value <= IMPOSSIBLE) | (marginal.method != "exact"),
            f"The data are impossible under {name}, so they refute it outright and the Bayes factor is not finite",
        )
    return [marginal.over(marginals[-1]).vouched() for marginal in marginals[:-1]]
