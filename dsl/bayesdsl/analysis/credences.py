"""`hypotheses`: Bayes' rule over a list of hypotheses."""

from collections.abc import Sequence

import numpy as np

from bayesdsl.analysis.outcome import Outcome, Plots
from bayesdsl.errors import BayesError
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats
from bayesdsl.results.credences import Credences, Observation
from bayesdsl.results.curves import Beliefs
from bayesdsl.results.record import About


class Updating(Outcome):
    """The pieces of evidence are taken as independent, given the hypothesis."""

    def __init__(self, about: About, names: Sequence[str], prior: Floats, observations: Sequence[Observation]) -> None:
        known = [each for each in observations if not each.is_pending]
        with np.errstate(divide="ignore"):
            log_path = np.cumsum(np.log([prior, *(each.likelihoods for each in known)]), axis=0)
        for each, logs in zip(known, log_path[1:], strict=True):
            if not np.isfinite(logs).any():
                raise BayesError(
                    tr("The evidence {name} is impossible under every hypothesis that remains.", name=each.label)
                )
        self.about, self.credences = about, Credences(about, names, prior, observations, log_path)

    def record(self) -> Credences:
        return self.credences

    def plots(self) -> Plots:
        return {"belief": lambda: Beliefs(self.credences.names, self.credences.prior, self.credences.posterior())}
