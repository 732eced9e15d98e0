"""Reads a response that is not normal: its family, and each row's outcome, trials or exposure, and weight."""

import numpy as np

from bayesdsl.errors import BayesError, listing, suggestion
from bayesdsl.inference.domains import COUNT, POSITIVE, require
from bayesdsl.inference.generalised.model import FAMILIES as GENERALISED_FAMILIES
from bayesdsl.inference.generalised.responses import Outcomes
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.formulas.frame import Frame
from bayesdsl.interpreter.regions import level_named
from bayesdsl.interpreter.values import as_text, as_vector
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, floats

_SYNONYMS = {"logistic": "binomial", "ab": "binomial", "mcnemar": "binomial", "rates": "poisson"}
_MOST_CATEGORIES = 30


def outcome_family(frame: Frame, written: str | None, arguments: Arguments) -> str | None:
    """That of a generalised model, if the statement or its response calls for one."""
    family = _SYNONYMS.get(written or "", written)
    if family is None and frame.response and not frame.event:
        is_binary = frame.trials or "success" in arguments or frame.response_is_binary
        family = "poisson" if frame.exposure else "binomial" if is_binary else None
    if frame.trials and family != "binomial":
        raise BayesError(tr("Trials go with counts of successes, and the binomial family."), argument="trials")
    if frame.exposure and family not in ("poisson", "negative_binomial"):
        raise BayesError(
            tr("An exposure or offset goes with the poisson and negative_binomial families."), argument="exposure"
        )
    return family if family in GENERALISED_FAMILIES and frame.response else None


def _successes(frame: Frame, arguments: Arguments, forced: bool) -> tuple[Floats, str]:
    """The response as zeros and ones, with words for what a one means."""
    name = frame.response or ""
    column = frame.columns[name]
    if "success" in arguments:
        node, factor = arguments.node("success"), column.as_factor()
        wanted = level_named(node)
        if wanted not in factor.levels and (wanted is None or wanted in arguments.scope.names):
            wanted = as_text("success", as_vector("success", arguments.evaluate(node)).as_factor())
        if len(factor.levels) > 2:
            raise BayesError(
                tr(
                    "{name} must have two values at most, but it has {levels}.",
                    name=name,
                    levels=listing(factor.levels),
                )
            )
        if wanted not in factor.levels:
            message = tr("{name} never equals {level}.", name=name, level=wanted)
            raise BayesError(message, suggestion(wanted or "", factor.levels), argument="success")
        hits = (factor.values == factor.levels.index(wanted)).astype(float)
        return hits, tr("A success is {name} = {level}.", name=name, level=wanted)
    if column.kind == "text" or not ((column.values == 0) | (column.values == 1)).all():
        raise BayesError(
            tr("{name} must be 0 or 1 for this test.", name=name), tr("Or say which value counts, with success=.")
        )
    if not forced and column.kind == "number" and not np.ptp(column.values):
        raise BayesError(
            tr("{name} is constant, so there is nothing to explain.", name=name),
            tr("If these are yes-or-no outcomes, add family=binomial, or family=ab for two groups."),
        )
    one = (
        column.take(np.flatnonzero(column.values)[:1]).labels()[0]
        if column.values.any()
        else "TRUE"
        if column.kind == "logical"
        else 1
    )
    return column.values, tr("A success is {name} = {level}.", name=name, level=one)


def _categories(frame: Frame, name: str) -> tuple[Floats, str]:
    column = frame.columns[name]
    if column.kind == "text" and not column.declared:
        message = tr(
            "The order of {name}'s labels is not stated: {levels}.",
            name=name,
            levels=listing(column.as_factor().levels),
        )
        raise BayesError(message, tr("Give it from lowest to highest, as in: factor({name}, levels=c(...))", name=name))
    if not 1 < len(levels := column.as_factor().levels) <= _MOST_CATEGORIES:
        raise BayesError(
            tr(
                "An ordinal response needs from 2 to {most} categories, and {name} has {count:,}.",
                most=_MOST_CATEGORIES,
                name=name,
                count=len(levels),
            )
        )
    note = tr("The order is {levels}, and a ratio above 1 favours the higher.", levels=" < ".join(levels))
    return column.values + (column.kind == "text"), note


def read_outcomes(frame: Frame, family: str, arguments: Arguments) -> tuple[Outcomes, list[str]]:
    """With words for what they mean."""
    name, sizes, notes = frame.response or "", floats(np.ones(frame.size)), []
    if family == "ordinal":
        y, note = _categories(frame, name)
        notes.append(note)
    elif family == "binomial" and not frame.trials:
        y, note = _successes(frame, arguments, forced="family" in arguments)
        notes.append(note)
    else:
        y = COUNT.check(name, frame.numbers(name).values)
    if frame.trials:
        sizes = COUNT.check(frame.trials, frame.numbers(frame.trials).values)
        message = N_("{name} is {k}, which is more successes than the {n} trials in {trials}.")
        require(y <= sizes, message, name=name, k=y, n=sizes, trials=frame.trials)
    if frame.exposure:
        sizes = POSITIVE.check(frame.exposure, frame.numbers(frame.exposure).values)
        notes.append(tr("Rates are for one unit of {name}.", name=frame.exposure))
    weights = COUNT.check(frame.weights, frame.numbers(frame.weights).values) if frame.weights else np.ones(frame.size)
    if not (weights * sizes).any():
        raise BayesError(tr("The counts are all zero."))
    return Outcomes(y, sizes, weights), notes
