"""Formulas that reduce to summary statistics: means, proportions, correlations and counts."""

from dataclasses import replace
from typing import Any

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.inference import samples
from bayesdsl.inference.domains import COUNT
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.catalog import FAMILIES
from bayesdsl.interpreter.formulas.correlations import correlation_study
from bayesdsl.interpreter.formulas.frame import Frame
from bayesdsl.interpreter.formulas.outcomes import read_outcomes
from bayesdsl.interpreter.formulas.studies import study_of
from bayesdsl.interpreter.formulas.survival import survival_study
from bayesdsl.interpreter.study import Study
from bayesdsl.messages import N_, paragraph, tr, trn
from bayesdsl.numerics.arrays import Floats, check_length, typed
from bayesdsl.numerics.moments import is_constant, unit_of
from bayesdsl.render import notation
from bayesdsl.tables.vector import Vector

FORMULA_FAMILIES = (
    *("t", "binomial", "logistic", "poisson", "negative_binomial", "ordinal", "ab", "rates", "mcnemar"),
    *("correlation", "multinomial", "contingency", "linear", "rank", "kendall", "survival"),
)


def _too_little(frame: Frame, message: str) -> BayesError:
    return BayesError(paragraph([message, *(frame.notes if frame.dropped else ())]))


def _one_mean(frame: Frame, y: Floats, label: str, *notes: str, **details: Any) -> Study:
    if len(y) < 2:
        raise _too_little(frame, tr("A t test needs at least 2 values."))
    if is_constant(y):
        raise _too_little(frame, tr("A t test needs values that vary, but {name} is constant.", name=label))
    mean = tr("The mean of {name} is {mean}.", name=label, mean=notation.number(float(y.mean())))
    return study_of("t", frame, samples.OneGroup(y), *notes, mean, **details)


def _one_sample(frame: Frame, arguments: Arguments, counted: str | None) -> Study:
    assert frame.response is not None
    if counted is None:
        return _one_mean(frame, frame.numbers(frame.response).values, frame.response, title=tr("one-sample t test"))
    (y, sizes, weights), notes = read_outcomes(frame, counted, arguments)
    count, size = FAMILIES[counted].forms[0]
    return study_of(counted, frame, samples.Totals({count: y * weights, size: sizes * weights}, (size,)), *notes)


def _two_means(frame: Frame, y: Floats, group: Vector, label: str) -> Study:
    first = group.values == 0
    if all(
        is_constant(y[:1000][member[:1000]] if member[:1000].any() else y[member]) and is_constant(y[member])
        for member in (first, ~first)
    ):
        raise _too_little(
            frame, tr("A t test needs {name} to vary within a group, but it is constant in both.", name=frame.response)
        )
    study = study_of("t", frame, samples.TwoGroups(y, first), title=tr("two-sample t test"), groups=tuple(group.levels))
    note = tr(
        "The difference in {name} is {factor} {first} (mean {mean1}) minus {second} (mean {mean2}).",
        name=frame.response,
        factor=label,
        first=group.levels[0],
        second=group.levels[1],
        **{name: notation.number(float(study.stats[name][0])) for name in ("mean1", "mean2")},
    )
    return replace(study, notes=(note, *study.notes))


def _pairs(frame: Frame, y: Floats, group: Vector) -> Floats:
    """Each subject's two values, shaped (condition, subject), in the order in which the pairs were completed."""
    subjects = frame.columns[frame.subject or ""].as_factor()
    rows = np.full(2 * len(subjects.levels), -1)
    rows[2 * subjects.codes() + group.codes()] = np.arange(len(y))
    pairs = rows.reshape(-1, 2)[(rows.reshape(-1, 2) >= 0).all(axis=1)]
    return typed(y[pairs[np.argsort(pairs.max(axis=1))]].T)


def _unpaired(frame: Frame, pairs: int) -> list[str]:
    count = frame.size - 2 * pairs
    return (
        [trn("Dropped {count} row with no partner.", "Dropped {count} rows with no partner.", count)] if count else []
    )


def _paired(frame: Frame, y: Floats, group: Vector, label: str) -> Study:
    first, second = _pairs(frame, y, group)
    notes = [
        tr(
            "The difference in {name} is {factor} {first} minus {second}, within {subject}.",
            name=frame.response,
            factor=label,
            first=group.levels[0],
            second=group.levels[1],
            subject=frame.subject,
        )
    ]
    unpaired, notes = len(y) - 2 * len(first), [*notes, *_unpaired(frame, len(first))]
    differences = first - second
    if np.ptp(differences) <= 1e-13 * np.abs(first).max():
        differences = np.zeros(len(first))
    study = _one_mean(
        frame, differences, tr("the difference"), *notes, title=tr("paired t test"), groups=tuple(group.levels)
    )
    return replace(study, dropped=frame.dropped + unpaired)


def _two_counts(frame: Frame, arguments: Arguments, label: str, group: Vector, counted: str) -> Study | None:
    """Two proportions or two rates, or for paired outcomes the pairs that disagree."""
    (y, sizes, weights), notes = read_outcomes(frame, counted, arguments)
    order = tr(
        "The comparison is {factor} {first} against {second}.",
        factor=label,
        first=group.levels[0],
        second=group.levels[1],
    )
    if not frame.subject:
        family, shares = (
            "ab" if counted == "binomial" else "rates",
            (weights * (1 - group.values), weights * group.values),
        )
        names = FAMILIES[family].forms[0]
        amounts = dict(zip(names, (x * share for share in shares for x in (y, sizes)), strict=True))
        return study_of(family, frame, samples.Totals(amounts, names[1::2]), order, *notes, groups=tuple(group.levels))
    cells = 2 * frame.columns[frame.subject].as_factor().codes() + group.codes()
    if counted != "binomial" or (sizes * weights != 1).any() or np.bincount(cells).max() > 1:
        return None
    first, second = _pairs(frame, y, group)
    sample = samples.Totals({"only1": first * (1 - second), "only2": second * (1 - first)})
    study = study_of("mcnemar", frame, sample, order, *notes, *_unpaired(frame, len(first)), groups=tuple(group.levels))
    return replace(study, dropped=frame.dropped + frame.size - 2 * len(first))


def _ranks(frame: Frame, label: str | None, group: Vector | None) -> Study:
    name = frame.response or ""
    y = (
        frame.columns[name]
        if frame.columns[name].declared and group is not None and not frame.subject
        else frame.numbers(name)
    ).values
    notes, groups, pairs = [], tuple(group.levels) if group else (), frame.size
    if group is not None:
        notes.append(
            tr("The comparison is {factor} {first} against {second}.", factor=label, first=groups[0], second=groups[1])
        )
    if group is not None and frame.subject:
        y = np.subtract(*_pairs(frame, y, group))
        notes, pairs = [*notes, *_unpaired(frame, len(y))], 2 * len(y)
    is_signed = group is None or bool(frame.subject)
    if is_signed and len(y):  # differences that are equal but for rounding are ties
        y = np.round(y / (unit := unit_of(y)), 11) * unit
    if not (y.any() if is_signed else np.ptp(y)):
        raise BayesError(tr("{name} is constant, so there is nothing to explain.", name=name))
    rows = np.column_stack([y, np.ones(len(y)) if is_signed or group is None else group.values == 0])
    title = tr("signed rank test") if is_signed else tr("rank sum test")
    study = study_of(
        "rank", frame, samples.Rows(rows), *notes, title=title, groups=groups, options={"is_signed": is_signed}
    )
    return replace(study, dropped=frame.dropped + frame.size - pairs)


def _two_groups(frame: Frame, arguments: Arguments, label: str, group: Vector, counted: str | None) -> Study | None:
    assert frame.response is not None
    if counted:
        return _two_counts(frame, arguments, label, group, counted)
    y = frame.numbers(frame.response).values
    return _paired(frame, y, group, label) if frame.subject else _two_means(frame, y, group, label)


def _counts(frame: Frame, labels: list[str]) -> Study:
    columns = [frame.columns[label] for label in labels]
    factors = [column if column.declared and len(columns) == 1 else column.as_factor() for column in columns]
    shape = tuple(len(factor.levels) for factor in factors)
    for label, factor in zip(labels, factors, strict=True):
        if len(factor.levels) < 2:
            raise BayesError(
                tr(
                    "{name} has only one value, {level}, and this test needs at least 2.",
                    name=label,
                    level=factor.levels[0],
                )
            )
    weights = COUNT.check(frame.weights, frame.numbers(frame.weights).values) if frame.weights else np.ones(frame.size)
    check_length(np.prod(shape, dtype=float))
    cells = np.ravel_multi_index([factor.codes() for factor in factors], shape)
    if not frame.weights and (np.bincount(cells).max() == 1 or max(shape) == frame.size):
        raise BayesError(
            tr("Every category of {names} occurs only once, so these rows look like totals.", names=listing(labels)),
            tr("Name the categories in the formula, and the column of counts with weights=, as in: ~ colour weights=n"),
        )
    roles = (
        [N_("The categories are {name}: {levels}.")]
        if len(labels) == 1
        else [N_("The rows are {name}: {levels}."), N_("The columns are {name}: {levels}.")]
    )
    notes = [
        tr(role, name=label, levels=listing(f.levels)) for role, label, f in zip(roles, labels, factors, strict=True)
    ]
    first_seen = np.unique(factors[0].codes(), return_index=True)[1]
    in_order = columns[0].kind != "text" or columns[0].declared or bool((np.diff(first_seen) > 0).all())
    family, name = ("multinomial", "counts") if len(labels) == 1 else ("contingency", "table")
    sample = samples.Categories(name, cells, weights, shape)
    return study_of(family, frame, sample, *notes, groups=tuple(factors[0].levels), order_is_plain=in_order)


def _without_response(frame: Frame, family: str | None) -> Study:
    labels = [label for term in frame.models[0] for label in term]
    if frame.has_random_terms or len(labels) != len(frame.models[0]) or not labels:
        raise BayesError(
            tr("A formula with no response is a plain list of variables."), tr("For example: ~ g, or ~ x + y")
        )
    columns = [frame.columns[label] for label in labels]
    measured = [column.kind == "number" and not column.is_coded for column in columns]
    is_free = family is None and not frame.weights
    is_numeric = is_free and any(measured) and all(column.kind == "number" for column in columns)
    if len(labels) > 2 or (len(labels) == 2 and (family in ("correlation", "kendall") or is_numeric or frame.held)):
        return correlation_study(frame, labels, "kendall" if family == "kendall" else "correlation")
    if frame.held:
        raise BayesError(tr("partial= goes with a correlation, as in ~ x + y."), argument="partial")
    if is_free and len(labels) == 2 and any(measured):
        number, factor = labels if measured[0] else labels[::-1]
        raise BayesError(
            tr("{number} is numeric and {factor} is not.", number=number, factor=factor),
            tr(
                "To compare groups, write {number} ~ {factor}. For a table of counts, write factor({number}).",
                number=number,
                factor=factor,
            ),
        )
    if family is None and len(labels) == 1 and (columns[0].values % 1).any():
        raise BayesError(
            tr("{name} holds measurements, not categories.", name=labels[0]),
            tr("For its mean, write {name} ~ 1.", name=labels[0]),
        )
    return _counts(frame, labels)


def simple_study(frame: Frame, arguments: Arguments, family: str | None, counted: str | None) -> Study | None:
    """None if the formula calls for a model. `counted` is the family of a response that is not normal."""
    terms, study, is_paired = frame.models[0], None, False
    if frame.response is None:
        family = "kendall" if family == "rank" and len(terms) > 1 else family
        study = _without_response(frame, family)
    elif frame.event:
        study = survival_study(frame)
    elif (
        len(frame.models) > 1
        or frame.has_random_terms
        or family == "linear"
        or counted in ("negative_binomial", "ordinal")
    ):
        pass
    elif not terms:
        study = _ranks(frame, None, None) if family == "rank" else _one_sample(frame, arguments, counted)
    elif len(terms) == 1 and len(terms[0]) == 1:
        (label,) = terms[0]
        if (column := frame.columns[label]).has_two_values() and len((group := column.as_factor()).levels) == 2:
            is_paired = True
            study = (
                _ranks(frame, label, group)
                if family == "rank"
                else _two_groups(frame, arguments, label, group, counted)
            )
            study = replace(study, predictor=label) if study and column.kind == "number" else study
    chosen = study.family.name if study else counted or "linear"
    if family not in (None, chosen) and not (counted and family in (counted, "logistic")):
        message = tr("family={family} does not fit this formula and its data.", family=family)
        hint = tr("Rank tests take one or two groups. For more, use family=ordinal.") if family == "rank" else None
        raise BayesError(message, hint or tr("See: help formulas"), argument="family")
    if frame.weights and not counted and chosen not in ("multinomial", "contingency"):
        raise BayesError(
            tr("weights= is a column of counts, for a response that is a category or a count."), argument="weights"
        )
    if frame.subject and study and not is_paired:
        raise BayesError(tr("subject= needs a factor that varies within subjects, as in y ~ g."), argument="subject")
    return study
