"""The raw data behind a result, which later statements draw, describe and ask further questions of."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesdsl.analysis import describing
from bayesdsl.analysis.outcome import Plots
from bayesdsl.errors import BayesError
from bayesdsl.inference.linear.model import LinearModel
from bayesdsl.interpreter.formulas.frame import Frame
from bayesdsl.interpreter.formulas.linear import default_model
from bayesdsl.interpreter.formulas.terms import BAR
from bayesdsl.messages import tr
from bayesdsl.results.descriptives import Descriptives
from bayesdsl.results.record import About, Record
from bayesdsl.tables.vector import Vector


@dataclass(frozen=True, eq=False)
class Source:
    """A statement's frame, and its largest model if it made any."""

    frame: Frame
    fitted: LinearModel | None = None

    @cached_property
    def model(self) -> LinearModel:
        """That model, or the one that a simpler test is a case of."""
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

    def data_plot(self) -> Record:
        """The response against the predictors. With no response, the last variable takes its place."""
        frame, predictors = self.frame, self.predictors
        name = frame.response or list(predictors)[-1]
        y, others = frame.columns[name], {label: column for label, column in predictors.items() if label != name}
        if frame.weights or (others and y.kind == "text"):
            raise BayesError(
                tr("There is no plot of these data."), tr("For counts, see: describe {name} ~ GROUP", name=name)
            )
        trials = np.ones(frame.size) if frame.response and frame.response_is_binary else None
        return describing.data_plot(name, y, others, frame.columns[frame.subject] if frame.subject else None, trials)

    def plots(self) -> Plots:
        """Of the data and, if there is a response, of the residuals."""
        if (name := self.frame.response) is None:
            return {"data": self.data_plot}
        return {"data": self.data_plot, "residuals": lambda: describing.residual_plot(name, *self.model.residuals())}

    def descriptives(self) -> Descriptives | None:
        """Of a measured response in each cell of the factors, or of each variable that has no such role."""
        frame, about = self.frame, About(None, "", parameter=self.frame.response or "")
        if frame.response is None:
            numbers = {name: column for name, column in self.predictors.items() if column.kind == "number"}
            return describing.by_column(about, numbers) if numbers and not frame.weights else None
        if frame.columns[frame.response].kind == "text" or frame.response_is_binary or frame.weights:
            return None
        factors = {name: x for name, x in self.predictors.items() if x.kind != "number" or x.has_two_values()}
        return describing.by_cell(about, frame.columns[frame.response], factors)
