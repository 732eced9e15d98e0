"""Formulas that reduce to summary statistics: means, proportions, correlations and counts.

Each is tallied row by row, so that the final test and its sequential analysis are one calculation.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from bayesdsl.errors import BayesError, listing, plural, suggestion
from bayesdsl.inference.domains import COUNT
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.catalog import FAMILIES
from bayesdsl.interpreter.formulas.frame import Frame
from bayesdsl.interpreter.regions import level_named
from bayesdsl.interpreter.values import as_text, as_vector
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Mask
from bayesdsl.numerics.moments import is_constant, running_correlation, running_mean, running_sd
from bayesdsl.results import wording
from bayesdsl.results.study import Stats, Study
from bayesdsl.tables.vector import Vector, check_length

FORMULA_FAMILIES = ("t", "binomial", "poisson", "ab", "correlation", "multinomial", "contingency", "linear")
_ROUNDING = 1e-12  # a spread this small beside the values is only the rounding of a difference or a ratio

Tally = Callable[[], tuple[Stats, Mask]]


def _study(family: str, frame: Frame, tally: Tally, too_little: str, *notes: str, **details: Any) -> Study:
    running, enough = tally()
    if not enough[-1]:
        raise BayesError(" ".join([too_little, *frame.notes]))
    stats = {name: values[-1:].copy() for name, values in running.items()}
    return Study(
        FAMILIES[family],
        stats,
        notes=(*notes, *frame.notes),
        dropped=frame.dropped,
        running=tally,
        **details,
    )


def _counter(size: int) -> Floats:
    return np.arange(1.0, size + 1)


def _successes(frame: Frame, arguments: Arguments, forced: bool) -> tuple[Floats, str] | None:
    """The response as zeros and ones, with words for what a one means, if it is binary."""
    assert frame.response is not None
    column = frame.columns[frame.response]
    if "success" in arguments:
        node, factor = arguments.node("success"), column.as_factor()
        wanted = level_named(node)
        if wanted not in factor.levels and (wanted is None or wanted in arguments.scope.names):
            wanted = as_text("success", as_vector("success", arguments.evaluate(node)).as_factor())
        if len(factor.levels) > 2:
            raise BayesError(f"{frame.response} must have two values at most, but it has {listing(factor.levels)}.")
        if wanted not in factor.levels:
            message = f"{frame.response} never equals {wanted}."
            raise BayesError(message, suggestion(wanted or "", factor.levels, "values"), argument="success")
        return (factor.values == factor.levels.index(wanted)).astype(
            float
        ), f"A success is {frame.response} = {wanted}."
    is_binary = column.kind != "text" and bool(((column.values == 0) | (column.values == 1)).all())
    if forced and not is_binary:
        raise BayesError(f"{frame.response} must be 0 or 1 for this test.", "Or say which value counts, with success=.")
    if not forced and column.kind == "number" and frame.response_is_binary and not np.ptp(column.values):
        raise BayesError(
            tr("{name} is constant, so there is nothing to explain.", name=frame.response),
            tr("If these are yes-or-no outcomes, add family=binomial, or family=ab for two groups."),
        )
    if is_binary and (forced or frame.response_is_binary):
        return column.values, f"A success is {frame.response} = {'TRUE' if column.kind == 'logical' else 1}."
    return None


def _one_mean(frame: Frame, y: Floats, size: Floats, label: str, *notes: str, **details: Any) -> Study:
    def tally() -> tuple[Stats, Mask]:
        sd = np.zeros(len(y)) if is_constant(y) else running_sd(y)
        return {"mean": running_mean(y), "sd": sd, "n": _counter(len(y))}, sd > _ROUNDING * np.maximum.accumulate(size)

    problem = "needs at least 2 values" if len(y) < 2 else f"needs values that vary, but {label} is constant"
    mean = f"The mean of {label} is {wording.number(float(y.mean()))}."
    return _study("t", frame, tally, f"A t test {problem}.", *notes, mean, **details)


def _one_sample(frame: Frame, arguments: Arguments, family: str | None) -> Study:
    assert frame.response is not None
    if family in (None, "binomial") and (binary := _successes(frame, arguments, forced=bool(family))):
        hits, meaning = binary
        always = np.ones(len(hits), bool)
        return _study(
            "binomial", frame, lambda: ({"k": np.cumsum(hits), "n": _counter(len(hits))}, always), "", meaning
        )
    y = frame.numbers(frame.response).values
    if family == "poisson":
        COUNT.check(frame.response, y)
        always = np.ones(len(y), bool)
        return _study("poisson", frame, lambda: ({"count": np.cumsum(y), "exposure": _counter(len(y))}, always), "")
    return _one_mean(frame, y, np.abs(y), frame.response, title="one-sample t test")


def _two_means(frame: Frame, y: Floats, group: Vector, label: str) -> Study:
    members = (group.values == 0, group.values == 1)

    def tally() -> tuple[Stats, Mask]:
        stats = {}
        for number, member in enumerate(members, start=1):
            seen, values = np.cumsum(member), y[member]
            latest = np.maximum(seen - 1, 0)
            stats[f"mean{number}"], stats[f"sd{number}"] = running_mean(values)[latest], running_sd(values)[latest]
            stats[f"n{number}"] = seen.astype(float)
        varies = stats["sd1"] + stats["sd2"] > _ROUNDING * (np.abs(stats["mean1"]) + np.abs(stats["mean2"]))
        varies &= not all(is_constant(y[member]) for member in members)
        return stats, varies & (stats["n1"] > 0) & (stats["n2"] > 0)

    means = (
        f"{level} (mean {wording.number(float(y[m].mean()))})" for level, m in zip(group.levels, members, strict=True)
    )
    note = f"The difference in {frame.response} is {label} {' minus '.join(means)}."
    problem = f"A t test needs {frame.response} to vary within a group, but it is constant in both."
    return _study("t", frame, tally, problem, note, title="two-sample t test", groups=tuple(group.levels))


def _paired(frame: Frame, y: Floats, group: Vector, label: str) -> Study:
    assert frame.subject is not None
    subjects = frame.columns[frame.subject].as_factor()
    cells = 2 * subjects.codes() + group.codes()
    rows = np.full(2 * len(subjects.levels), -1)
    rows[cells] = np.arange(len(y))
    pairs = rows.reshape(-1, 2)[(rows.reshape(-1, 2) >= 0).all(axis=1)]
    first, second = y[pairs[np.argsort(pairs.max(axis=1))]].T  # in the order in which the pairs were completed
    unpaired = len(y) - 2 * len(pairs)
    notes = [f"The difference in {frame.response} is {label} {' minus '.join(group.levels)}, within {frame.subject}."]
    notes += [f"Dropped {plural(unpaired, 'row')} with no partner."] * bool(unpaired)
    study = _one_mean(
        frame,
        first - second,
        np.abs(first),
        "the differences",
        *notes,
        title="paired t test",
        groups=tuple(group.levels),
    )
    return replace(study, dropped=frame.dropped + unpaired)


def _two_groups(frame: Frame, arguments: Arguments, label: str, group: Vector, family: str | None) -> Study:
    assert frame.response is not None
    if family in (None, "ab") and (binary := _successes(frame, arguments, forced=bool(family))):
        if frame.subject:
            raise BayesError(
                "There is no test here for repeated yes-or-no data.",
                "Count the pairs that disagree, and test the share of one kind: test k=... n=... vs p=0.5",
                argument="subject",
            )
        hits, meaning = binary

        def tally() -> tuple[Stats, Mask]:
            stats: dict[str, Floats] = {}
            for number in (1, 2):
                member = (group.values == number - 1).astype(float)
                stats |= {f"k{number}": np.cumsum(hits * member), f"n{number}": np.cumsum(member)}
            return stats, (stats["n1"] > 0) & (stats["n2"] > 0)

        order = f"The comparison is {label} {' against '.join(group.levels)}."
        return _study("ab", frame, tally, "", order, meaning, groups=tuple(group.levels))
    y = frame.numbers(frame.response).values
    return _paired(frame, y, group, label) if frame.subject else _two_means(frame, y, group, label)


def _correlation(frame: Frame, labels: list[str]) -> Study:
    x, y = (frame.numbers(label).values for label in labels)

    def tally() -> tuple[Stats, Mask]:
        r = running_correlation(x, y)
        return {"r": r, "n": _counter(len(x))}, (np.abs(r) < 1 - 1e-11) & (_counter(len(x)) >= 3)

    constant = next((label for label in labels if np.ptp(frame.columns[label].values) == 0), None)
    problem = (
        "A correlation needs at least 3 pairs."
        if len(x) < 3
        else f"{constant} is constant, so it has no correlation."
        if constant
        else f"{listing(labels)} lie exactly on a line, so the Bayes factor is not finite."
    )
    return _study("correlation", frame, tally, problem, f"The correlation is between {listing(labels)}.")


def _counts(frame: Frame, labels: list[str]) -> Study:
    columns = [frame.columns[label] for label in labels]
    factors = [column if column.declared and len(columns) == 1 else column.as_factor() for column in columns]
    shape = tuple(len(factor.levels) for factor in factors)
    for label, factor in zip(labels, factors, strict=True):
        if len(factor.levels) < 2:
            raise BayesError(f"{label} has only one value, {factor.levels[0]}, and this test needs at least 2.")
    weights = frame.numbers(frame.weights).values if frame.weights else np.ones(frame.size)
    COUNT.check(frame.weights or "", weights)
    size, name = int(np.prod(shape)), "counts" if len(labels) == 1 else "table"
    check_length(size)
    cells = np.ravel_multi_index([factor.codes() for factor in factors], shape)
    if not frame.weights and (np.bincount(cells).max() == 1 or max(shape) == frame.size):
        raise BayesError(
            tr("Every category of {names} occurs only once, so these rows look like totals.", names=listing(labels)),
            tr("Name the categories in the formula, and the column of counts with weights=, as in: ~ colour weights=n"),
        )

    def tally() -> tuple[Stats, Mask]:
        check_length(frame.size * size)
        steps = np.zeros((frame.size, size))
        steps[np.arange(frame.size), cells] = weights
        return {name: np.cumsum(steps, axis=0).reshape(-1, *shape)}, np.cumsum(weights) > 0

    roles = ["The categories are"] if len(labels) == 1 else ["The rows are", "The columns are"]
    notes = [f"{role} {label}: {listing(f.levels)}." for role, label, f in zip(roles, labels, factors, strict=True)]
    family = FAMILIES["multinomial" if len(labels) == 1 else "contingency"]
    stats = {name: np.bincount(cells, weights, size).astype(float).reshape(1, *shape)}
    family.check(stats)
    seen = factors[0].codes()[np.sort(np.unique(factors[0].codes(), return_index=True)[1])]
    in_order = columns[0].kind != "text" or columns[0].declared or (np.diff(seen) > 0).all()
    return Study(
        family,
        stats,
        None,
        (*notes, *frame.notes),
        tuple(factors[0].levels),
        frame.dropped,
        tally,
        order_is_plain=bool(in_order),
    )


def _without_response(frame: Frame, family: str | None) -> Study:
    labels = [label for term in frame.models[0] for label in term]
    if frame.has_random_terms or len(labels) != len(frame.models[0]) or len(labels) not in (1, 2):
        raise BayesError("A formula with no response takes one or two variables.", "For example: ~ g, or ~ x + y")
    numeric = [frame.columns[label].kind == "number" for label in labels]
    if len(labels) == 2 and (family == "correlation" or (family is None and all(numeric) and not frame.weights)):
        return _correlation(frame, labels)
    if family is None and len(labels) == 2 and any(numeric) and not frame.weights:
        number, factor = labels if numeric[0] else labels[::-1]
        raise BayesError(
            f"{number} is numeric and {factor} is not.",
            f"To compare groups, write {number} ~ {factor}. For a table of counts, write factor({number}).",
        )
    if family is None and len(labels) == 1 and (frame.columns[labels[0]].values % 1).any():
        raise BayesError(f"{labels[0]} holds measurements, not categories.", f"For its mean, write {labels[0]} ~ 1.")
    return _counts(frame, labels)


def simple_study(frame: Frame, arguments: Arguments, family: str | None) -> Study | None:
    """None if the formula calls for a linear model."""
    terms, study = frame.models[0], None
    if frame.response is None:
        study = _without_response(frame, family)
    elif len(frame.models) > 1 or frame.has_random_terms or family == "linear":
        pass
    elif not terms:
        study = _one_sample(frame, arguments, family)
    elif len(terms) == 1 and len(terms[0]) == 1:
        (label,) = terms[0]
        if len((group := frame.columns[label].as_factor()).levels) == 2:
            study = _two_groups(frame, arguments, label, group, family)
            study = replace(study, predictor=label) if frame.columns[label].kind == "number" else study
    chosen = study.family.name if study else "linear"
    if family not in (None, chosen):
        raise BayesError(
            f"family={family} does not fit this formula and its data.", "See: help formulas", argument="family"
        )
    if frame.weights and chosen not in ("multinomial", "contingency"):
        raise BayesError("weights= is a column of counts, for ~ g or ~ x + y on categories.", argument="weights")
    if frame.subject and study and study.title != "paired t test":
        raise BayesError("subject= needs a factor that varies within subjects, as in y ~ g.", argument="subject")
    return study
