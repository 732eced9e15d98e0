"""The result of `meta`: is there an effect in any study, is the mean effect other than null, and do studies differ?"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from bayesdsl.inference import engine
from bayesdsl.inference.families.pooled import Pooled
from bayesdsl.inference.posterior import SUMMARY_QUANTILES
from bayesdsl.numerics.arrays import Floats, stretch
from bayesdsl.numerics.special import log_sum_exp
from bayesdsl.numerics.tabulation import ROUGH
from bayesdsl.results import wording
from bayesdsl.results.chart import Chart, Panel, Series
from bayesdsl.results.description import Charts, Description, Fields
from bayesdsl.results.question import ParameterQuestion, Question, against_null
from bayesdsl.results.study import Study
from bayesdsl.results.tested import Tested
from bayesdsl.tables.vector import Vector


class Meta(Tested):
    question: ParameterQuestion

    def __init__(self, label: str | None, study: Study, question: Question, log_odds: Floats) -> None:
        super().__init__(label, study, question, log_odds)
        if self.question.random is not None:
            rough = replace(self.question, random=replace(self.question.random, stencil=ROUGH), method=None)
            error = np.abs(against_null(study, rough)[0].log_value - self.factor.log_value)
            self.factor = self.factor._replace(log_error=self.factor.log_error + error)

    @cached_property
    def parts(self) -> dict[str, Floats]:
        if self.question.random is None:
            return {"log_bf_common": self.factor.log_value}
        common = Pooled(self.question.family.likelihood(self.study.stats, **self.study.options))
        c1, c0, r1, r0 = logs = np.array(
            [
                stretch(engine.log_marginal(likelihood, claim).log_value, self.size)
                for likelihood in (common, self.question.random)
                for claim in self.question.hypotheses
            ]
        )
        return {
            "log_bf_any": log_sum_exp(logs[[0, 2, 3]], axis=0) - np.log(3) - c0,
            "log_bf_common": c1 - c0,
            "log_bf_random": r1 - r0,
            "log_bf_heterogeneity": np.logaddexp(r1, r0) - np.logaddexp(c1, c0),
        }

    @cached_property
    def tau(self) -> Floats:
        assert self.question.random is not None
        claim, random = self.question.hypotheses[0], self.question.random
        return np.array(
            [random.tau_quantiles(claim.take(slice(i, i + 1)), SUMMARY_QUANTILES) for i in range(claim.size)]
        ).T

    def fields(self) -> Fields:
        fields = super().fields() | {name: Vector(logs).itself for name, logs in self.parts.items()}
        if self.question.random is not None:
            fields |= {
                "tau": lambda: Vector(self.tau[0]),
                "tau_lower": lambda: Vector(self.tau[1]),
                "tau_upper": lambda: Vector(self.tau[2]),
            }
        return fields

    def _answers(self) -> list[str]:
        if self.question.random is None or self.size > 1:
            return []
        logs = {name: float(values[0]) for name, values in self.parts.items()} | {
            "mean": float(self.factor.log_value[0])
        }

        def answer(name: str) -> str:
            return f"{wording.answer(logs[name])} (BF = {wording.from_log(logs[name])})."

        common, random = (wording.from_log(logs[name]) for name in ("log_bf_common", "log_bf_random"))
        return [
            f"Is there an effect in any study? {answer('log_bf_any')}",
            f"Is the mean effect other than null? {answer('mean')} BF10 is {common} if the studies share one "
            f"effect, and {random} if not.",
            f"Do the studies differ? {answer('log_bf_heterogeneity')} If so, tau is "
            f"{wording.with_interval(*self.tau[:, 0].tolist())}.",
        ]

    def describe(self) -> Description:
        description = super().describe()
        if not self._answers():
            return description
        return description._replace(
            lines=[*description.lines, *self._answers()],
            values=[*description.values, *self.columns([*self.parts, "tau"])],
        )

    def sentence(self) -> str:
        return " ".join([super().sentence(), *self._answers()])

    def _forest(self) -> Chart:
        studies = self.question.family.likelihood(self.study.stats, **self.study.options)
        centres, widths = (stretch(part, self.study.size)[:60] for part in studies.peaks()[0])
        own = studies.axis.from_line(centres + widths * np.array([[0], [-1.96], [1.96]]))
        series = [
            Series(
                "each study, with a rough 95% interval",
                np.arange(len(centres), dtype=float),
                own,
                "ranges",
            ),
            Series(
                "the mean under H1, with its interval",
                np.full(1, float(len(centres))),
                np.array(self.summary[:3]),
                "ranges",
                1,
            ),
        ]
        names = [*(f"study {row + 1}" for row in range(len(centres))), "mean"]
        null = self.question.null_value()
        return Chart(
            self.heading(),
            [
                Panel(
                    "",
                    self.question.family.parameter,
                    series,
                    categories=names,
                    reference=0 if null is None else float(null[0]),
                )
            ],
        )

    def charts(self) -> Charts:
        return super().charts() if self.size > 1 else {"forest": self._forest, **super().charts()}
