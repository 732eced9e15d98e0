"""The result of `test` on one linear model against another."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from bayesdsl.errors import BayesError, plural
from bayesdsl.inference.linear.effects import Effects
from bayesdsl.inference.linear.model import LinearModel
from bayesdsl.inference.linear.priors import SCALE
from bayesdsl.inference.posterior import Summary
from bayesdsl.numerics.arrays import Floats
from bayesdsl.progress import report_progress, within
from bayesdsl.results.chart import Chart, Panel, Series
from bayesdsl.results.description import Charts, Column, Description, Fields, Listing, text_column
from bayesdsl.results.verdict import Verdict
from bayesdsl.tables.vector import Vector

MOST_SEQUENTIAL_ROWS = 5000
_MOST_SCALES = 10_000
_MOST_EFFECTS_DRAWN = 30


def _step(place: str, first: LinearModel, null: LinearModel) -> float:
    """One of many log Bayes factors."""
    report_progress(place)
    with within(f"{place}. "):
        return float(first.log_marginal().over(null.log_marginal()).log_value[0])


class ModelTest(Verdict):
    noun = "a test of linear models"

    def __init__(
        self,
        label: str | None,
        first: LinearModel,
        null: LinearModel,
        log_odds: Floats,
        texts: list[str],
        notes: Sequence[str],
        dropped: int,
        priors: str,
    ) -> None:
        self.label, self.first, self.null, self.log_odds = label, first, null, log_odds
        self.texts, self.notes, self.dropped, self.priors = texts, notes, dropped, priors
        self.factor = first.log_marginal().over(null.log_marginal())

    def title(self) -> str:
        return f"linear model test, {plural(self.first.frame.size, 'row')}"

    def hypothesis_texts(self) -> list[str]:
        return self.texts

    @cached_property
    def effects(self) -> Effects:
        return self.first.effects()

    @cached_property
    def _f_test(self) -> float | None:
        return self.first.p_value(self.null)

    def _p_value(self) -> Vector:
        if self._f_test is None:
            raise BayesError("A classical p value is given only for nested models with no random terms and no order.")
        return Vector.of(self._f_test)

    def _effect(self, name: str) -> Vector:
        return Vector.of(getattr(self.effects.summary, name), self.effects.names)

    def _shown(self, place: int) -> Vector:
        return Vector.of(self.effects.shown[place], self.effects.shown_names)

    def fields(self) -> Fields:
        return super().fields() | {
            "p_value": self._p_value,
            "n": Vector.of(self.first.frame.size).itself,
            "dropped": Vector.of(self.dropped).itself,
            **{name: partial(self._effect, name) for name in Summary._fields},
            **{name: partial(self._shown, i) for i, name in enumerate(("effect", "effect_lower", "effect_upper"))},
        }

    def _caption(self) -> str:
        return (
            f"Effects {'without the order' if self.first.inequalities else 'under H1'}, in units of "
            f"{self.first.frame.name}"
        )

    def describe(self) -> Description:
        fields = ["bf10", "bf01", "log_bf10", "evidence", "p_h1", "p_h0", *["p_value"] * (self._f_test is not None)]
        description = self.describe_single([*fields, "n", "dropped", "method", "log_error"], [], list(self.notes))
        columns = [
            text_column("effect", self.effects.shown_names),
            *(Column(name, self._shown(i)) for i, name in enumerate(("median", "lower", "upper"))),
        ]
        return description._replace(
            tables=[Listing(f"{self._caption()}, with 95% intervals", columns, preview=60)], values_lead=True
        )

    def sentence(self) -> str:
        return f"{self.sentence_about_factor()} It used the priors of Rouder et al. (2012), with {self.priors}."

    def _effects_chart(self) -> Chart:
        shown = slice(int(len(self.effects.shown_names) > 1), _MOST_EFFECTS_DRAWN + 1)
        names, ranges = self.effects.shown_names[shown], np.array(self.effects.shown[:3])[:, shown]
        series = Series("median and 95% interval", np.arange(len(names), dtype=float), ranges, "ranges")
        return Chart(self.heading(), [Panel("", self._caption(), [series], categories=names)])

    def charts(self) -> Charts:
        return {"posterior": self._effects_chart, "belief": self.belief_chart}

    def prior_settings(self) -> dict[str, float]:
        used = {f"{self.first.frame.term(term).kind}_scale" for term in (*self.first.terms, *self.null.terms)}
        return {name: scale for name, scale in self.first.priors._asdict().items() if name in used}

    def sensible_settings(self) -> dict[str, Floats]:
        """The scales of the terms in which the two models differ."""
        differing = set(self.first.terms) ^ set(self.null.terms) | {each.term for each in self.first.inequalities}
        names = {f"{self.first.frame.term(term).kind}_scale" for term in differing} or {"fixed_scale"}
        return {
            name: scale * np.geomspace(0.1, 4, 25) for name, scale in self.prior_settings().items() if name in names
        }

    def log_bf_under(self, settings: dict[str, Floats]) -> Floats:
        for name, values in settings.items():
            SCALE.check(name, values)
        rows = list(zip(*(values.tolist() for values in settings.values()), strict=True))
        if len(rows) > _MOST_SCALES:
            raise BayesError(f"A linear model can be tested under {_MOST_SCALES:,} priors at most.")
        result = np.empty(len(rows))
        for done, row in enumerate(rows):
            priors = self.first.priors._replace(**dict(zip(settings, row, strict=True)))
            result[done] = _step(
                f"Prior {done + 1:,} of {len(rows):,}",
                replace(self.first, priors=priors),
                replace(self.null, priors=priors),
            )
        return result

    def path(self) -> Floats:
        whole, rows = self.first.frame, self.first.frame.size
        if rows > MOST_SEQUENTIAL_ROWS:
            raise BayesError(f"A linear model is refitted at every row, so the limit is {MOST_SEQUENTIAL_ROWS:,} rows.")
        path = np.zeros(rows)
        for count in range(3, rows + 1):
            frame = whole.take(slice(count))
            absent = any(factor.width < whole.factors[name].width for name, factor in frame.factors.items())
            if absent or frame.constant_variables() or any(len(g.levels) == count for g in frame.groupings.values()):
                continue
            first, null = replace(self.first, frame=frame), replace(self.null, frame=frame)
            try:
                if count == rows or first.unexplained()[1] > 0:
                    path[count - 1] = _step(f"Row {count:,} of {rows:,}", first, null)
            except BayesError:
                if path.any():  # before the first result, a failure only means that there are too few rows
                    raise
        return path
