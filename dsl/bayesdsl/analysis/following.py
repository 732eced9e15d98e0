"""`sequential` and `sensitivity`: the same test on fewer rows, and under other priors, for any kind of model."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain

import numpy as np

from bayesdsl.analysis.bayes_factors import against_last
from bayesdsl.analysis.outcome import Outcome, Plots
from bayesdsl.analysis.testing import Test
from bayesdsl.errors import BayesError
from bayesdsl.inference.model import Model, TooFewRows
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, blocks, check_length, floats
from bayesdsl.progress import report_progress, within
from bayesdsl.results.evidence import strengths
from bayesdsl.results.record import Fields
from bayesdsl.results.tests import SensitivityResult, SequentialResult

_MOST_REFITS = 10_000


class FollowUp(Outcome):
    """A curve that belongs to a test. Only its printed record needs the test's costly fields."""

    def __init__(self, test: Test, kind: str, curve: SequentialResult | SensitivityResult) -> None:
        self.about, self.test, self.kind, self.curve = test.about, test, kind, curve

    def fields(self) -> Fields:
        return self.curve.fields()

    def record(self) -> SequentialResult | SensitivityResult:
        return self.curve

    def at_level(self, level: float) -> "FollowUp":
        return FollowUp(self.test.at_level(level), self.kind, self.curve)

    def with_test(self) -> SequentialResult | SensitivityResult:
        """The record with all that a report on the test would say."""
        return replace(self.curve, test=self.test.record())

    def plots(self) -> Plots:
        return {self.kind: self.record}


def _steps(count: int, batch: int, place: str, alone: int = 0) -> Iterator[slice]:
    """The batches of a job, with word of its progress if there is more than one. The first few go alone."""
    later = (slice(part.start + alone, part.stop + alone) for part in blocks(count - alone, batch))
    for part in chain(blocks(alone, 1), later):
        if part.stop - part.start >= max(count - alone, 2) or count == 1:
            yield part
            continue
        report_progress(message := tr(place, number=part.start + 1, count=count))
        with within(message):
            yield part


def sequential(test: Test, threshold: float) -> FollowUp:
    """The Bayes factor after every observation, which is 1 until there are enough."""
    if test.size > 1:
        raise BayesError(tr("A sequential analysis follows one test, and this is a table of them."))
    (rows, counts), _ = test.first.counts(), test.null.counts()
    path = np.zeros(rows)
    alone = int(np.searchsorted(counts, max(test.first.unsettled(), test.null.unsettled()), side="right"))
    batch = min(model.batch(of_rows=True) for model in (test.first, test.null))
    for part in _steps(len(counts), batch, N_("Step {number:,} of {count:,}"), alone):
        try:
            models = [model.first_rows(counts[part]) for model in (test.first, test.null)]
            if len(counts[part]) == 1 and models[0].data_key() != models[1].data_key():
                raise BayesError(tr("The two models do not use the same observations in the same order."))
            path[counts[part] - 1] = against_last(models)[0].log_value
        except TooFewRows:
            continue
        except BayesError:
            if path.any() or part.stop == len(counts):  # before the first result, it only means too few rows
                raise
    crossed = np.abs(path) >= np.log(threshold) - 1e-12
    stop = int(np.argmax(crossed)) + 1 if crossed.any() else 0
    return FollowUp(test, "sequential", SequentialResult(test.brief(), path, threshold, stop))


def _owner(test: Test) -> Model:
    """The first model that has a prior."""
    if (owner := next((model for model in (test.first, test.null) if model.settings()), None)) is None:
        raise BayesError(tr("This test has no single prior to vary."))
    return owner


def prior_settings(test: Test) -> dict[str, float]:
    """The parameters of the prior that a sensitivity analysis would vary."""
    own = _owner(test).settings()
    if any(
        len(x) > 1 for model in (test.first, test.null) for x in (*model.settings().values(), *model.claim().values())
    ):
        raise BayesError(tr("This test's hypotheses already vary by row."), tr("Give it one prior, and vary that."))
    return {name: float(values[0]) for name, values in own.items()}


def _holds(x: Floats, log_bf: Floats, own: float, own_log_bf: Floats) -> Floats:
    changed = strengths(log_bf) != strengths(own_log_bf)
    below, above = x[changed & (x < own)].max(initial=-np.inf), x[changed & (x > own)].min(initial=np.inf)
    inside = np.append(x[(x > below) & (x < above)], own)
    return floats([inside.min(), inside.max()])


def _curves(test: Test, settings: Mapping[str, Floats], steps: int, own: float | None) -> FollowUp:
    owner, count = _owner(test), len(next(iter(settings.values())))
    models, shown, batch = [test.first, test.null], dict(settings), owner.batch(of_rows=False)
    varies = [model is owner or model.shares_prior(owner) for model in models]
    if batch == 1 and count > _MOST_REFITS:
        raise BayesError(tr("This model can be tested under {most:,} priors at most.", most=_MOST_REFITS))
    if test.size > 1:  # a table of tests gives a curve for each of its rows
        check_length(count * test.size)
        rows, own = np.repeat(np.arange(test.size), count), None
        models, settings = (
            [model.take(rows) for model in models],
            {n: np.tile(x, test.size) for n, x in settings.items()},
        )
        data = {f"data {n}" if n in settings else n: x for n, x in models[0].inputs().items() if len(x) > 1}
        shown = {**settings, **(data or {"row": rows + 1.0})}
    log_bf = np.empty(count * test.size)
    for part in _steps(len(log_bf), batch, N_("Prior {number:,} of {count:,}")):
        chosen = {name: values[part] for name, values in settings.items()}
        pair = [model.under(chosen) if changes else model for model, changes in zip(models, varies, strict=True)]
        log_bf[part] = against_last(pair)[0].log_value
    holds = None if own is None else _holds(next(iter(settings.values())), log_bf, own, test.evidence.log_bf)
    return FollowUp(test, "sensitivity", SensitivityResult(test.brief(), shown, steps, log_bf, own, holds))


def sensitivity(test: Test, axes: Mapping[str, Floats]) -> FollowUp:
    """The Bayes factor at every combination of these values or, with none, over a sensible range of widths."""
    own = prior_settings(test)
    if not axes:
        settings = _owner(test).wider_and_narrower(test.null if _owner(test) is test.first else test.first)
        name, values = next(iter(settings.items()))
        return _curves(test, settings, len(values), own[name])
    varying = [name for name, values in axes.items() if len(values) > 1]
    if len(varying) > 2:
        raise BayesError(tr("At most two parameters can vary at once."))
    name, *others = names = [*varying, *(name for name in axes if name not in varying)]
    check_length(float(np.prod([float(len(values)) for values in axes.values()])))
    grids = np.meshgrid(*(axes[key] for key in reversed(names)), indexing="ij")
    on_curve = (
        all((axes[key] == own[key]).all() for key in others) and axes[name].min() <= own[name] <= axes[name].max()
    )
    settings = {key: grid.ravel() for key, grid in zip(names, reversed(grids), strict=True)}
    return _curves(test, settings, len(axes[name]), own[name] if on_curve else None)
