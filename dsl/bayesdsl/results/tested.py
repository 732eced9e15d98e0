"""The result of `test` or `meta` on summary statistics or a simple formula: one test, or a table of them."""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from bayesdsl.errors import BayesError, plural
from bayesdsl.inference import posterior
from bayesdsl.inference.axes import REAL_LINE
from bayesdsl.inference.engine import Estimate
from bayesdsl.inference.hypothesis import Spread
from bayesdsl.inference.priors import Distribution, Uniform
from bayesdsl.inference.samples import Stats
from bayesdsl.numerics.arrays import Floats, stretch
from bayesdsl.results import curves, wording
from bayesdsl.results.chart import Chart
from bayesdsl.results.description import Charts, Column, Description, Fields, Listing
from bayesdsl.results.question import ParameterQuestion, Question, against_null, hypothesis_names
from bayesdsl.results.ranking import Ranking
from bayesdsl.results.study import Study
from bayesdsl.results.verdict import Verdict
from bayesdsl.tables.vector import Vector

_POSTERIOR_FIELDS = posterior.Summary._fields


def study_title(study: Study, question: Question) -> str:
    title = study.title or study.family.title
    if question.pooled:
        studies = plural(study.size, "study", "studies")
        return {
            "common": f"meta-analytic {title}, one effect common to {studies}",
            "random": f"meta-analytic {title}, random effects in {studies}",
            "averaged": f"meta-analytic {title}, {studies}, averaged over common and random effects",
        }[getattr(question, "effects", "common")]
    return f"{title}, {study.family.summary(study.stats, **study.options)}" if study.size == 1 else title


class Tested(Verdict):
    def __init__(self, label: str | None, study: Study, question: Question, log_odds: Floats) -> None:
        self.label, self.study, self.question, self.log_odds = label, study, question, log_odds
        factor = against_null(study, question)[0]
        self.factor = factor._replace(log_value=stretch(factor.log_value, max(len(factor.log_value), len(log_odds))))

    def title(self) -> str:
        return study_title(self.study, self.question)

    def hypothesis_texts(self) -> list[str]:
        return self.question.texts(self.study)

    @cached_property
    def summary(self) -> posterior.Summary:
        assert isinstance(self.question, ParameterQuestion)
        return posterior.summarise(self.question.likelihood(self.study), self.question.hypotheses[0])

    @cached_property
    def _p_value(self) -> Floats | None:
        return self.question.p_value(self.study)

    def _rows(self, values: Floats | None, absent: str) -> Vector:
        if values is None:
            raise BayesError(absent)
        return Vector(stretch(values, self.size))

    def _sample_size(self) -> Floats | None:
        n = self.study.family.sample_size(self.study.stats)
        return stretch(n, self.study.size).sum(keepdims=True) if self.question.pooled and n is not None else n

    def fields(self) -> Fields:
        fields = super().fields() | {
            "p_value": lambda: self._rows(self._p_value, "No classical test matches these hypotheses."),
            "n": lambda: self._rows(self._sample_size(), "These data do not state a sample size."),
            "dropped": lambda: Vector.of(self.study.dropped),
        }
        if isinstance(self.question, ParameterQuestion):
            fields |= {name: partial(self._posterior_field, name) for name in _POSTERIOR_FIELDS}
        if self.study.options.get("variance") == "auto":
            fields["bf10_unequal"] = lambda: self._rival.field("bf10")
        return fields

    def _posterior_field(self, name: str) -> Vector:
        return Vector(stretch(getattr(self.summary, name), self.size))

    def _estimate(self) -> str | None:
        if not (isinstance(self.question, ParameterQuestion) and isinstance(self.question.hypotheses[0], Spread)):
            return None
        try:
            shown = wording.with_interval(*(float(column[0]) for column in self.summary[:3]))
        except BayesError:  # the Bayes factor still stands, and asking for $median gives the reason
            return None
        return f"{self.question.family.parameter} under H1: {shown}"

    def describe(self) -> Description:
        classical = ["p_value"] * (self._p_value is not None)
        if self.size > 1:
            return self._describe_rows(
                ["bf10", "bf01", "log_bf10", "p_h1", *classical, "evidence", *self._rival_fields()]
            )
        estimate = self._estimate()
        fields = [
            *("bf10", "bf01", "log_bf10", "evidence", "p_h1", "p_h0", *classical),
            *(_POSTERIOR_FIELDS[:3] if estimate else ()),
            *["n"] * (self._sample_size() is not None),
            *["dropped"] * (self.study.sample is not None),
            *("method", "log_error"),
        ]
        details = [*filter(None, [estimate, self._second_opinion()])]
        return self.describe_single([*fields, *self._rival_fields()], details, list(self.study.notes))

    @cached_property
    def _rival(self) -> "Tested":
        assert isinstance(self.question, ParameterQuestion)
        study = replace(self.study, options={"variance": "unequal"})
        return Tested(None, study, replace(self.question, method=None), self.log_odds)

    def _rival_fields(self) -> list[str]:
        """They are shown only if the verdict would change."""
        if self.study.options.get("variance") != "auto" or self.size > 1 or self.question.pooled:
            return []
        try:
            own, other = (wording.verdict_levels(test.factor.log_value) for test in (self, self._rival))
        except BayesError:  # the test that was asked for still stands
            return []
        return [] if np.array_equal(own, other) else ["bf10_unequal"]

    def _second_opinion(self) -> str | None:
        if not self._rival_fields():
            return None
        log_bf, p = float(self._rival.factor.log_value[0]), self._rival._p_value
        welch = "" if p is None else f" (Welch's p {wording.equals(wording.p_value(float(p[0])))})"
        other = f"BF10 = {wording.from_log(log_bf)}, {wording.verdict(log_bf)}{welch}"
        return f"That assumes equal variances. With variance=unequal, {other}."

    def _inputs(self) -> list[Column]:
        given = {name: values for name, values in self.study.stats.items() if values.ndim == 1}
        varying = {name: values.ravel() for name, values in self.question.settings().items() if len(values) > 1}
        if len(self.log_odds) > 1:
            varying["odds"] = np.exp(self.log_odds)
        return [
            Column(name, Vector(stretch(values, self.size)), "plain")
            for name, values in [*given.items(), *((f"prior {k}" if k in given else k, v) for k, v in varying.items())]
            if len(values) in (1, self.size)
        ]

    def _describe_rows(self, fields: list[str]) -> Description:
        return Description(
            f"{self.heading()}, {plural(self.size, 'row')}",
            self.hypothesis_lines(),
            self.hypothesis_values(),
            [Listing("", [*self._inputs(), *self.columns(fields)])],
            self.study.notes,
        )

    def path(self) -> Floats:
        if self.study.sample is None:
            hint = "Test the raw data with a formula, as in: test x y ~ 1"
            raise BayesError("Summary statistics have no order, so there is no path to follow.", hint)
        if self.size > 1:
            raise BayesError("A sequential analysis follows one test, and this is a table of them.")
        running, enough = self.study.sample.running()
        stats = {**self.study.stats, **{name: values[enough] for name, values in running.items()}}
        path = np.zeros(len(enough))
        path[enough] = against_null(replace(self.study, stats=stats), self.question)[0].log_value
        return path

    def prior_settings(self) -> dict[str, float]:
        prior = self.question.first_prior()
        parameters = {} if prior is None else prior.arrays()
        return {name: float(values.flat[0]) for name, values in parameters.items() if not np.ptp(values)}

    def sensible_settings(self) -> dict[str, Floats]:
        prior, family = self.question.first_prior(), self.study.family
        assert prior is not None
        widest = 4.0 if max(map(abs, prior.widening.values()), default=1) == 1 else 2.0
        # A wider prior would spill out of the parameter's range, or leave a table's margins with none.
        if family.name == "contingency" or (
            isinstance(prior, Uniform) and getattr(family, "axis", None) is not REAL_LINE
        ):
            widest = 1.0
        return {name: values.ravel() for name, values in prior.widened(np.geomspace(0.1, widest, 200)).items()}

    def log_bf_with(self, prior: Distribution, stats: Stats) -> Floats:
        return against_null(replace(self.study, stats=stats), self.question.with_prior(prior))[0].log_value

    def _rows_chart(self, with_p_values: bool) -> Chart:
        inputs = [column for column in self._inputs() if np.ptp(column.vector.values)]
        x = max(inputs, key=lambda column: column.name in ("n", "n1"), default=None)
        x = x or Column("row", Vector(np.arange(1.0, self.size + 1)))
        p = self.field("p_value").values if with_p_values else None
        return Chart(self.heading(), curves.p_value_panels(x.name, x.vector.values, self.factor.log_value, p))

    def charts(self) -> Charts:
        if self.size > 1:
            return {"evidence": lambda: self._rows_chart(False), "pvalue": lambda: self._rows_chart(True)}
        study, question, charts = self.study, self.question, Charts()
        title = f"{self.heading()}; BF10 = {wording.from_log(float(self.factor.log_value[0]))}"
        if isinstance(question, ParameterQuestion):
            if isinstance(question.hypotheses[0], Spread):
                charts["posterior"] = lambda: Chart(title, [curves.posterior_panel(study, question)])
            charts["likelihood"] = lambda: Chart(title, [curves.likelihood_panel(study, question)])
        else:
            charts["belief"] = self.belief_chart
        return charts | {"pvalue": lambda: Chart(title, curves.growth_panels(study, question))}

    def sentence(self) -> str:
        if self.size > 1:
            raise BayesError(f"A report is about one test, and this is a table of {self.size:,}.")
        estimate = self._estimate()
        belief = estimate and f"The posterior median of {estimate.replace(':', ' was')}."
        return " ".join(filter(None, [self.sentence_about_factor(), *self.study.notes, belief, self._second_opinion()]))


class RankedHypotheses(Ranking):
    """Three or more hypotheses about the same data."""

    def __init__(self, label: str | None, study: Study, question: Question, log_odds: Floats) -> None:
        self.label, self.study, self.question, self.log_odds = label, study, question, log_odds
        factors = against_null(study, question)
        if any(len(factor.log_value) > 1 for factor in factors):
            raise BayesError("Three or more hypotheses can be compared for one row of data at a time.")
        title = wording.labelled(label, study_title(study, question))
        names = hypothesis_names(len(factors) + 1)
        super().__init__(title, names, Estimate.stacked(factors), log_odds, question.texts(study), study.notes)
