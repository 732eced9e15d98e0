"""The raw data behind a result, which later statements draw, describe and ask further questions of."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from bayesdsl.analysis import describing
from bayesdsl.analysis.outcome import Plots
from bayesdsl.errors import BayesError
from bayesdsl.inference.generalised.model import GeneralisedModel
from bayesdsl.inference.generalised.responses import Outcomes
from bayesdsl.inference.linear.formula_model import FormulaModel
from bayesdsl.interpreter.formulas.frame import Frame
from bayesdsl.interpreter.formulas.generalised import count_models
from bayesdsl.interpreter.formulas.linear import default_model
from bayesdsl.interpreter.formulas.survival import survival_rows
from bayesdsl.interpreter.formulas.terms import BAR
from bayesdsl.messages import tr
from bayesdsl.results.descriptives import Descriptives
from bayesdsl.results.record import About, Record
from bayesdsl.tables.vector import Vector


@dataclass(frozen=True, eq=False)
class Source:
    """A statement's frame, and its largest model if it made any."""

    frame: Frame
    fitted: FormulaModel | None = None
    counted: str | None = None  # or else the family of two groups' counts, and those counts
    outcomes: Outcomes | None = None

    @cached_property
    def model(self) -> FormulaModel:
        """That model, or the one that a simpler test is a case of."""
        if self.counted and self.outcomes:
            return count_models(self.frame, self.counted, self.outcomes)[1][0]
        if self.frame.event:
            raise BayesError(tr("This needs a model of a measured response, such as y ~ group."))
        return self.fitted or default_model(self.frame)

    @property
    def predictors(self) -> dict[str, Vector]:
        """The columns of the fixed terms."""
        grouping = {
            label.lstrip(BAR) for model in self.frame.models for term in model for label in term if label[0] == BAR
        }
        return {
            name: self.frame.columns[name]
            for name in self.frame.predictors
            if name not in {*grouping, self.frame.subject}
        }

    def data_plot(self, level: float) -> Record:
        """The response against the predictors. With no response, the last variable takes its place."""
        frame, predictors = self.frame, self.predictors
        if frame.event:
            rows, group, _ = survival_rows(frame)
            return describing.kaplan_meier(
                frame.response or "", [f"{frame.predictors[0]}: {level}" for level in group.levels], rows
            )
        name = frame.response or list(predictors)[-1]
        if any(column.has_gaps() for column in frame.columns.values()):
            raise BayesError(tr("There is no plot of these data."), tr("For example: {example}", example="plot y ~ x"))
        y, others = frame.columns[name], {label: column for label, column in predictors.items() if label != name}
        outcomes = self.outcomes
        if isinstance(model := self.fitted, GeneralisedModel):
            outcomes = Outcomes(model.frame.response, model.frame.sizes, model.frame.weights)
        subjects, family = (
            frame.columns[frame.subject] if frame.subject else None,
            getattr(model, "family", self.counted),
        )
        if outcomes and family == "binomial":
            return describing.data_plot(
                name, Vector(outcomes.y * outcomes.weights), others, level, subjects, outcomes.size * outcomes.weights
            )
        if outcomes and not frame.weights:
            return describing.data_plot(name, Vector(outcomes.y / outcomes.size), others, level, subjects)
        if frame.weights or (others and y.kind == "text"):
            raise BayesError(
                tr("There is no plot of these data."), tr("For counts, see: describe {name} ~ GROUP", name=name)
            )
        trials = np.ones(frame.size) if frame.response and frame.response_is_binary else None
        return describing.data_plot(name, y, others, level, subjects, trials)

    def plots(self, level: float) -> Plots:
        """Of the data and, if there is a response, of the residuals."""
        if (name := self.frame.response) is None or self.frame.event:
            return {"data": partial(self.data_plot, level)}
        return {
            "data": partial(self.data_plot, level),
            "residuals": lambda: describing.residual_plot(name, *self.model.residuals()),
        }

    def descriptives(self) -> Descriptives | None:
        """Of a measured response in each cell of the factors, or of each variable that has no such role."""
        frame, about = self.frame, About(None, "", parameter=self.frame.response or "")
        if frame.response is None:
            numbers = {name: column for name, column in self.predictors.items() if column.kind == "number"}
            return describing.by_column(about, numbers) if numbers and not frame.weights else None
        if (
            frame.columns[frame.response].kind == "text"
            or frame.response_is_binary
            or frame.weights
            or frame.trials
            or frame.exposure
            or frame.event
        ):
            return None
        factors = {name: x for name, x in self.predictors.items() if x.kind != "number" or x.has_two_values()}
        return describing.by_cell(about, frame.columns[frame.response], factors)
