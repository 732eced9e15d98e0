"""`test` and `posterior`, for any kind of model."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from scipy import special

from bayesdsl.analysis import curves
from bayesdsl.analysis.bayes_factors import against_last
from bayesdsl.analysis.outcome import Outcome, Plots
from bayesdsl.errors import BayesError
from bayesdsl.inference.model import Model, Posterior, hypothesis_names
from bayesdsl.messages import english, tr
from bayesdsl.numerics.arrays import Floats, floats, stretch
from bayesdsl.results.curves import Beliefs, Effects, EvidenceCurve, Matrix
from bayesdsl.results.evidence import Evidence, strengths
from bayesdsl.results.record import ESTIMATES, About, Estimates, Fields
from bayesdsl.results.tests import PosteriorResult, TestResult
from bayesdsl.tables.groups import joint_labels
from bayesdsl.tables.vector import Vector

_EFFECTS = {"effect": "median", "effect_lower": "lower", "effect_upper": "upper", "effect_mean": "mean"}


def estimates_of(posterior: Posterior, level: float, size: int = 1) -> Estimates:
    """The posterior as a record, with a value for each of `size` rows if it has no names."""
    size = len(posterior.summary.median) if posterior.names else max(size, len(posterior.summary.median))
    median, lower, upper, mean = (stretch(values, size) for values in posterior.summary)
    return Estimates(median, lower, upper, mean, level, posterior.names)


def effect_fields(posterior: Callable[[], Posterior], level: float, size: int = 1, *, of_model: bool = True) -> Fields:
    """The summaries of a posterior and, for a model, the same of the effects as they are printed."""

    def read(name: str, shown: bool) -> Vector:
        whole = posterior()
        return estimates_of((shown and whole.shown) or whole, level, size).fields()[name]()

    own: Fields = {name: partial(read, summary, True) for name, summary in _EFFECTS.items() if of_model}
    return {**{name: partial(read, name, False) for name in ESTIMATES}, **own}


def _inputs(models: Sequence[Model], size: int) -> dict[str, Vector]:
    """The data, and then whatever else varies from row to row."""
    given, varying = dict(models[0].inputs()), dict[str, Floats]()
    owner = next((model for model in models if model.settings()), models[0])
    for name, model in zip(hypothesis_names(len(models)), models, strict=True):
        own = {} if model.shares_prior(owner) else model.settings()
        varying |= {f"{name} {key}": values for key, values in {**own, **model.claim()}.items()}
    varying = {f"prior {key}" if key in given else key: values for key, values in owner.settings().items()} | varying
    columns = given | {name: values for name, values in varying.items() if len(values) > 1}
    return {name: Vector(stretch(values, size)) for name, values in columns.items() if len(values) in (1, size)}


class Test(Outcome):
    """H1 against H0, in one row or in many."""

    __test__ = False  # for pytest, which would take it for a test of ours
    labels: Mapping[str, Vector] = {}  # of its rows, if they have names

    def __init__(
        self,
        about: About,
        first: Model,
        null: Model,
        log_odds: Floats,
        n: Floats | None = None,
        unequal: Sequence[Model] = (),
        origin: object = None,
    ) -> None:
        """`unequal` is the same two models with unequal variances, and `origin` is the caller's own."""
        self.about, self.first, self.null, self.n, self.unequal, self.origin = about, first, null, n, unequal, origin
        log_bf, log_error, method = against_last([first, null])[0]
        self.size = max(len(log_bf), len(log_odds))
        self.evidence = Evidence(stretch(log_bf, self.size), log_error, method, log_odds)

    @cached_property
    def posterior(self) -> Posterior:
        return self.first.posterior(self.about.level)

    @cached_property
    def p_value(self) -> Floats | None:
        p_value = self.first.p_value(self.null)
        return None if p_value is None else stretch(p_value, self.size)

    @cached_property
    def extras(self) -> Mapping[str, Floats]:
        return self.first.extras(self.null, self.about.level)

    @cached_property
    def log_marginals(self) -> Floats:
        """Of H1 and H0, with every constant."""
        null = stretch(self.null.log_whole(self.first), self.size)
        return np.array([null + self.evidence.log_bf, null])

    @cached_property
    def _unequal(self) -> "Test":
        return Test(self.about, self.unequal[0], self.unequal[1], self.evidence.log_odds)

    def _p_value(self) -> Vector:
        if self.p_value is None:
            raise BayesError(tr("No classical test matches these hypotheses."))
        return Vector(self.p_value)

    def _n(self) -> Vector:
        if self.n is None:
            raise BayesError(tr("These data do not state a sample size."))
        return Vector(stretch(self.n, self.size))

    def fields(self) -> Fields:
        if not self.labels:
            return self._fields()
        names = joint_labels(list(self.labels.values()))

        def named(read: Callable[[], Vector]) -> Vector:
            return replace(field, names=names) if len(field := read()) == len(names) else field

        return {name: partial(named, read) for name, read in self._fields().items()}

    def _fields(self) -> Fields:
        fields = self.evidence.fields()
        fields |= {"p_value": self._p_value, "n": self._n, "dropped": lambda: Vector.of(self.about.dropped or 0)}
        if self.first.has_posterior():
            fields |= effect_fields(
                lambda: self.posterior, self.about.level, self.size, of_model=bool(self.about.priors)
            )
        if self.first.measure:
            for place, name in enumerate(("h1", "h0")):
                fields[f"marginal_{name}"] = partial(lambda row: Vector.of_logs(self.log_marginals[row]), place)
                fields[f"log_marginal_{name}"] = partial(lambda row: Vector(self.log_marginals[row]), place)
        if masses := curves.masses(self.first):
            fields |= masses.fields()
        if self.unequal:
            fields["bf10_unequal"] = lambda: self._unequal.field("bf10")
        return fields | {
            name: partial(lambda key: Vector(stretch(self.extras[key], self.size)), name)
            for name in self.first.extra_names()
        }

    def brief(self) -> TestResult:
        """The record without anything costly."""
        return TestResult(self.about, self.evidence, n=None if self.n is None else stretch(self.n, self.size))

    def inputs(self) -> dict[str, Vector]:
        """The columns that tell a table's rows apart."""
        odds = {"odds": Vector(np.exp(self.evidence.log_odds))} if len(self.evidence.log_odds) > 1 else {}
        return {**self.labels, **_inputs([self.first, self.null], self.size), **odds}

    def record(self) -> TestResult:
        record = replace(self.brief(), p_value=self.p_value)
        if self.size > 1:
            return replace(record, inputs=self.inputs())
        if measure := self.first.measure:
            record = replace(record, measure=measure, log_marginals=self.log_marginals)
        if self.about.priors:
            record = replace(
                record,
                estimates=estimates_of(self.posterior.shown or self.posterior, self.about.level),
                highest=self.posterior.highest,
            )
        elif self.first.has_posterior() and not curves.is_point(self.first):
            with suppress(BayesError):  # the Bayes factor still stands, and asking for $median gives the reason
                record = replace(record, estimates=estimates_of(self.posterior, self.about.level))
        return replace(
            record, extras=self.extras, is_restricted=self.first.is_restricted, unequal=self.second_opinion()
        )

    def second_opinion(self) -> TestResult | None:
        """The same test with unequal variances, if it can be made and any verdict differs."""
        with suppress(BayesError):
            if self.unequal and (strengths(self._unequal.evidence.log_bf) != strengths(self.evidence.log_bf)).any():
                return replace(self._unequal.brief(), p_value=self._unequal.p_value)
        return None

    def main_test(self) -> "Test":
        return self

    def _by_row(self, with_p_values: bool) -> EvidenceCurve:
        inputs = {name: x.values for name, x in self.inputs().items() if x.kind == "number" and np.ptp(x.values)}
        name = max(inputs, key=lambda name: name in ("n", "n1"), default="row")
        x = inputs.get(name, np.arange(1.0, self.size + 1))
        return EvidenceCurve(name, x, self.evidence.log_bf, self._p_value().values if with_p_values else None)

    def _beliefs(self) -> Beliefs:
        names = [f"{name}: {text}" for name, text in zip(("H1", "H0"), self.about.hypotheses, strict=True)]
        before = self.evidence.log_odds * floats([1, -1])
        return Beliefs(names, special.expit(before), special.expit(before + self.evidence.log_bf * [1, -1]))

    def _effects(self) -> Effects:
        estimates = estimates_of(self.posterior.shown or self.posterior, self.about.level)
        return Effects(estimates, self.about.parameter, self.first.is_restricted, self.about.ratio)

    def plots(self) -> Plots:
        if self.size > 1:
            return {"evidence": partial(self._by_row, False), "pvalue": partial(self._by_row, True)}
        own: Plots = (
            {"posterior": self._effects} if self.about.priors else curves.plots(self.first, self.null, self.about.level)
        )
        return own | {"belief": self._beliefs} | curves.growth_plots(self.first, self.null, self.n)


class MatrixTest(Test):
    """The correlation of every pair of some variables."""

    def _matrix(self) -> Matrix:
        name, values = (
            ("r", r) if (r := self.first.inputs().get("r")) is not None else ("tau", self.posterior.summary.median)
        )
        return Matrix(self.labels["first"].levels, name, values, self.evidence.log_bf)

    def record(self) -> TestResult:
        return replace(super().record(), matrix=self._matrix())

    def plots(self) -> Plots:
        return {"matrix": self._matrix}


class Belief(Outcome):
    """What to believe about a model's parameters, with nothing to compare it with."""

    def __init__(self, about: About, model: Model, closed_form: str | None = None, origin: object = None) -> None:
        self.about, self.model, self.closed_form, self.origin = about, model, closed_form, origin

    @cached_property
    def posterior(self) -> Posterior:
        return self.model.posterior(self.about.level)

    def fields(self) -> Fields:
        fields = effect_fields(lambda: self.posterior, self.about.level, of_model=bool(self.about.priors))
        fields |= masses.fields() if (masses := curves.masses(self.model)) else {}
        return fields | (
            {"distribution": Vector.of_text([english(self.closed_form)]).itself} if self.closed_form else {}
        )

    def record(self) -> PosteriorResult:
        estimates = estimates_of(self.posterior.shown or self.posterior, self.about.level)
        inputs = {} if estimates.names else _inputs([self.model], len(estimates.median))
        return PosteriorResult(self.about, estimates, self.closed_form, inputs, curves.masses(self.model))

    def plots(self) -> Plots:
        if self.about.priors:
            return {"posterior": lambda: Effects(self.record().estimates, self.about.parameter, ratio=self.about.ratio)}
        return (
            {"posterior": curves.plots(self.model, self.model, self.about.level)["posterior"]}
            if len(self.posterior.summary.median) == 1
            else {}
        )
