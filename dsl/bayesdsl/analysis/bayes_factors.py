"""Ratios of marginal likelihoods, which every analysis starts from."""

from collections.abc import Sequence

from bayesdsl.inference.domains import require
from bayesdsl.inference.engine import IMPOSSIBLE, Estimate
from bayesdsl.inference.model import Model, hypothesis_names
from bayesdsl.messages import N_


def against_last(models: Sequence[Model]) -> list[Estimate]:
    """The log Bayes factor of each model but the last, against the last."""
    marginals = models[0].log_marginals(models[1:])
    for name, marginal in zip(hypothesis_names(len(marginals)), marginals, strict=True):
        if marginal.method == "exact":
            message = N_(
                "The data are impossible under {name}, so they refute it outright and the Bayes factor is not finite."
            )
            require(~(marginal.log_value <= IMPOSSIBLE), message, name=name)
    return [marginal.over(marginals[-1]).checked(models[0].tolerance) for marginal in marginals[:-1]]
