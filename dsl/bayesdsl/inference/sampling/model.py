"""Models that rest on sampling: a model block, and a hypothesis about posterior draws made elsewhere."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference.engine import Estimate
from bayesdsl.inference.hypothesis import Composite, Hypothesis, Point
from bayesdsl.inference.model import Model, Posterior, fingerprint
from bayesdsl.inference.posterior import Summary, central
from bayesdsl.inference.sampling import evidence, imported
from bayesdsl.inference.sampling.network import Network
from bayesdsl.inference.sampling.reduction import targets
from bayesdsl.inference.sampling.target import Posteriors
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Ints, floats

MOST_SEQUENTIAL_ROWS = 500


@dataclass(frozen=True, eq=False)
class BlockModel(Model):
    """Its marginal likelihood keeps every constant."""

    tolerance = np.inf  # each method refuses by its own standard
    network: Network | None  # made of closures, so a pickled model has only its results
    labels: Mapping[str, Sequence[str]]  # of each parameter's elements
    observed: Sequence[tuple[bool, Floats]]  # each line's data, and whether they are counts
    method: str | None
    seed: int

    def _attempts(self) -> Iterator[Callable[[], evidence.Evidence]]:
        """With the groups integrated out, and then without. Nested sampling, as a check, prefers to be without."""
        assert self.network is not None
        grouped, plain = targets(self.network)
        for target in filter(None, [plain or grouped] if self.method == "nested" else [grouped, plain]):
            is_smooth = target.size == 1 and target.is_exact and not target.has_jumps
            if target.size == 0 or self.method == "quadrature" or (self.method is None and is_smooth):
                yield partial(evidence.by_quadrature, target, self.seed)
            if self.method == "nested":
                yield partial(evidence.by_nested, target, self.seed)
            elif self.method != "quadrature" and target.size:
                yield partial(evidence.by_sampling, target, self.seed, self.method)

    @cached_property
    def fitted(self) -> evidence.Evidence:
        if not np.isfinite((result := evidence.first_that_works(self._attempts())).log_value):
            raise BayesError(tr("The data are impossible under this model."))
        return result

    @cached_property
    def _posteriors(self) -> Posteriors:
        with np.errstate(all="ignore"):  # a draw may have no density
            return self.fitted.posteriors()

    @property
    def parameters(self) -> list[str]:
        return [label for labels in self.labels.values() for label in labels]

    def __getstate__(self) -> Mapping[str, object]:
        results = {"_posteriors": self._posteriors, "fitted": self.fitted._replace(posteriors=dict)}
        return vars(self) | results | {"network": None}

    def data_key(self) -> Hashable:
        pooled = (np.concatenate([[], *(y for is_count, y in self.observed if is_count == kind)]) for kind in (0, 1))
        return "block", fingerprint(*map(np.sort, pooled))

    def log_marginal(self) -> Estimate:
        return Estimate(floats(self.fitted.log_value), floats(self.fitted.log_error), self.fitted.method)

    def has_posterior(self) -> bool:
        return bool(self.parameters)

    def posterior(self, level: float) -> Posterior:
        parts = [self._posteriors[name].summary(central(level)) for name in self.labels]
        return Posterior(Summary(*np.hstack([np.zeros((4, 0)), *parts])), self.parameters)

    def counts(self) -> tuple[int, Ints]:
        if self.network is None:
            return super().counts()
        if len(lengths := {len(y) for _, y in self.observed}) > 1:
            raise BayesError(tr("The model's observe lines differ in length, so its data have no one order of rows."))
        if (rows := lengths.pop()) > MOST_SEQUENTIAL_ROWS:
            raise BayesError(
                tr("A model block is refitted at every row, so the limit is {most:,} rows.", most=MOST_SEQUENTIAL_ROWS)
            )
        return rows, np.arange(1, rows + 1)

    def first_rows(self, counts: Ints) -> Self:
        assert self.network is not None
        observed = [(is_count, y[: counts[0]]) for is_count, y in self.observed]
        return replace(self, network=replace(self.network, rows=int(counts[0])), observed=observed)


@dataclass(frozen=True, eq=False)
class DrawsModel(Model):
    """Its marginal likelihood is relative to that of the whole prior under which the draws were made."""

    tolerance = np.inf  # too few draws are refused where they are counted
    draws: Floats
    whole: Composite
    hypothesis: Hypothesis

    def data_key(self) -> Hashable:
        return "draws", fingerprint(self.draws, *self.whole.prior.arrays().values())

    def log_marginal(self) -> Estimate:
        return imported.log_marginal_from_draws(self.draws, self.whole, self.hypothesis)

    def has_posterior(self) -> bool:
        return True

    def posterior(self, level: float) -> Posterior:
        claim = self.hypothesis
        kept = claim.value if isinstance(claim, Point) else self.draws[claim.contains(self.draws)]
        return Posterior(Summary(*np.append(np.quantile(kept, central(level)), kept.mean())[:, None]))
