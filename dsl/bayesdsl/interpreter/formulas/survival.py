"""`Surv(time, event) ~ group`."""

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.inference import samples
from bayesdsl.inference.domains import require
from bayesdsl.interpreter.formulas.frame import Frame
from bayesdsl.interpreter.formulas.studies import study_of
from bayesdsl.interpreter.study import Study
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats
from bayesdsl.tables.vector import Vector


def survival_rows(frame: Frame) -> tuple[Floats, Vector, str]:
    """Rows of (time, is first group, had the event), the groups, and words for what an event is."""
    labels, name = frame.predictors, frame.event or ""
    if len(frame.models) > 1 or len(labels) != 1 or frame.subject or frame.has_random_terms or frame.weights:
        raise BayesError(
            tr("Survival is compared between two groups, with no other term."),
            tr("For example: {example}", example="test Surv(time, died) ~ arm"),
        )
    if len((group := frame.columns[labels[0]].as_factor()).levels) != 2:
        raise BayesError(
            tr("{name} must have two values, but it has {levels}.", name=labels[0], levels=listing(group.levels)),
            tr("Choose the rows first: data=subset(d, condition)"),
        )
    time, status = frame.numbers(frame.response or "").values, frame.columns[name]
    require(time >= 0, N_("A time cannot be negative, but {name} holds {value}."), name=frame.response, value=time)
    event = 2 if status.kind == "number" and status.values.max() == 2 else 1  # R's two codings
    if status.kind == "text" or not np.isin(status.values, (event - 1, event)).all():
        raise BayesError(
            tr("{name} must be 1 for an event and 0 for a censored time.", name=name),
            tr('Or write the condition, as in Surv(time, status == "dead").'),
        )
    if not (happened := status.values == event).any():
        raise BayesError(tr("No row has an event, so there is nothing to compare."))
    note = tr(
        "An event is {name} = {value}, and there were {count:,}.",
        name=name,
        value="TRUE" if status.kind == "logical" else event,
        count=happened.sum(),
    )
    return np.column_stack([time, group.values == 0, happened]), group, note


def survival_study(frame: Frame) -> Study:
    """Of the two groups' hazards."""
    rows, group, note = survival_rows(frame)
    meaning = tr(
        "The ratio is the hazard of {factor} {first} over that of {second}: above 1, events come sooner in {first}.",
        factor=frame.predictors[0],
        first=group.levels[0],
        second=group.levels[1],
    )
    return study_of("survival", frame, samples.Rows(rows), meaning, note, groups=tuple(group.levels))
