"""Functions that give one value a row: scores, recodings and conversions, with the results of base R."""

import itertools
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from functools import partial, reduce

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.inference.domains import NUMBER, require, whole_numbers
from bayesdsl.interpreter.functions.calls import Function, Given, of_x
from bayesdsl.interpreter.scope import Value
from bayesdsl.interpreter.values import as_array, as_numbers, as_vector, common_length
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.numerics.moments import is_constant, standard_deviation
from bayesdsl.tables.groups import Groups, joint_labels
from bayesdsl.tables.joins import joined
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector

_EPOCH = date(1970, 1, 1)
_DATE_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M")
_NUMERAL = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?\s*", re.ASCII)


def _recycled(vectors: Mapping[str, Vector]) -> int:
    return common_length({name: len(vector) for name, vector in vectors.items()})


def _ifelse(given: Given) -> Value:
    parts = {name: given.vector(name) for name in ("test", "yes", "no")}
    test, size, both = as_array("test", parts["test"]), _recycled(parts), joined([parts["yes"], parts["no"]])
    if size != len(test):
        raise BayesError(tr("The test has one value, but the choices have {count:,}.", count=size), argument="test")
    values = np.where(test != 0, *np.split(both.values, [len(parts["yes"])]))
    values[np.isnan(test)] = np.nan
    return Vector(values, both.kind, both.levels, declared=both.declared, is_date=both.is_date)


def _across(given: Given, *, mean: bool) -> Value:
    x, skip = given.named["x"], given.flag("na.rm")
    if isinstance(x, Table) and x.names:
        columns = [as_array(name, x.column(name).sound()) for name in x.names]
    elif not isinstance(x, Table) and (matrix := as_array("x", x)).ndim == 2:
        columns = list(matrix.T)
    else:
        raise BayesError(
            tr("This needs several columns."), tr("For example: {example}", example='rowMeans(d[c("q1", "q2")])')
        )
    total, count = np.zeros(len(columns[0])), np.zeros(len(columns[0]))
    for column in columns:
        present = ~np.isnan(column) if skip else True
        np.add(total, column, out=total, where=present)
        count += present
    return Vector(total / np.where(count > 0, count, np.nan) if mean else total)


def _scale(given: Given) -> Value:
    x = as_numbers("x", given.named["x"])
    present = x[~np.isnan(x)]
    if len(present) < 2 or (given.flag("scale", True) and is_constant(present)):
        raise BayesError(tr("scale() needs values that vary."), argument="x")
    centre = present.mean() if given.flag("center", True) else 0
    sd = np.hypot(
        standard_deviation(present, 1), (present.mean() - centre) * np.sqrt(len(present) / (len(present) - 1))
    )
    return Vector((x - centre) / (sd if given.flag("scale", True) else 1))


def _interval_labels(breaks: Floats, right: bool, closed: bool) -> list[str]:
    spellings = ([f"{x:.{digits}g}".replace("inf", "Inf") for x in breaks.tolist()] for digits in range(3, 18))
    ends = next(shown for shown in spellings if len(set(shown)) == len(shown))
    labels = [f"({low},{high}]" if right else f"[{low},{high})" for low, high in itertools.pairwise(ends)]
    if closed:
        labels[0 if right else -1] = "[" + labels[0 if right else -1][1:-1] + "]"
    return labels


def _cut(given: Given) -> Value:
    x, breaks = as_numbers("x", given.named["x"]), np.sort(as_numbers("breaks", given.named["breaks"]))
    right, closed = given.flag("right", True), given.flag("include.lowest")
    if len(breaks) == 1:  # a number of intervals, whose outer ends R moves out by a thousandth
        low, high = NUMBER.check("x", floats([np.fmin.reduce(x, initial=np.nan), np.fmax.reduce(x, initial=np.nan)]))
        breaks = np.linspace(low, high, int(whole_numbers(2, 1e6).check("breaks", breaks)[0]) + 1)
        breaks[[0, -1]] += (high - low) * floats([-1e-3, 1e-3])
    if not (breaks[1:] > breaks[:-1]).all():
        raise BayesError(tr("The breaks must all differ, and none may be missing."), argument="breaks")
    codes = np.searchsorted(breaks, x, "left" if right else "right") - 1.0
    if closed:
        codes[x == breaks[0 if right else -1]] = 0 if right else len(breaks) - 2
    codes[(codes < 0) | (codes > len(breaks) - 2)] = np.nan
    if "labels" in given.named and given.vector("labels").kind == "logical" and not given.flag("labels"):
        return Vector(codes + 1)
    return _labelled(Vector(codes, "text", _interval_labels(breaks, right, closed)), given)


def relabelled(factor: Vector, labels: Sequence[str]) -> Vector:
    """With a new label for each level. Levels that are given the same one merge."""
    if len(labels) != len(factor.levels):
        message = tr(
            "There are {count:,} levels, {levels}, but {given:,} labels.",
            count=len(factor.levels),
            levels=listing(factor.levels),
            given=len(labels),
        )
        raise BayesError(message, argument="labels")
    places = {label: place for place, label in enumerate(dict.fromkeys(labels))}
    codes = np.array([*map(places.__getitem__, labels), np.nan])[factor.codes()]
    return Vector(codes, "text", tuple(places), declared=True, is_factor=True)


def _labelled(factor: Vector, given: Given) -> Vector:
    if "labels" in given.named:
        return relabelled(factor, given.words("labels"))
    return replace(factor, declared=True, is_factor=True)


def _factor(given: Given) -> Value:
    x = given.vector()
    if "levels" in given.named:
        return _labelled(x.in_order(list(dict.fromkeys(given.words("levels")))), given)
    return _labelled(x.as_factor(), given) if "labels" in given.named else replace(x.as_factor(), is_factor=True)


def _parallel(given: Given, *, highest: bool) -> Value:
    parts = [as_numbers("x", value) for value in (given.named["x"], *given.unnamed())]
    _recycled({tr("argument {number}", number=number): Vector(part) for number, part in enumerate(parts, 1)})
    choices = (np.fmin, np.fmax) if given.flag("na.rm") else (np.minimum, np.maximum)
    return Vector(reduce(choices[highest], parts))


def _paste(given: Given) -> Value:
    parts = [given.vector(), *(as_vector(tr("Each argument"), value) for value in given.unnamed())]
    size = _recycled({tr("argument {number}", number=number): part for number, part in enumerate(parts, 1)})
    groups, separator = Groups([part for part in parts if len(part) > 1], size), given.text("sep")
    examples = [part.take(groups.first_rows * (len(part) > 1)) for part in parts]
    pasted = Vector.of_text(joint_labels(examples, " " if separator is None else separator)).take(groups.codes)
    return pasted if (glue := given.text("collapse")) is None else Vector.of_text([glue.join(joint_labels([pasted]))])


def _as_numeric(given: Given) -> Value:
    x = given.vector()
    if x.is_factor:
        return Vector(x.values + 1)
    if x.kind != "text" and not x.flaw:
        return Vector(x.in_range())
    factor = x.as_factor()
    numbers = [float(level) if _NUMERAL.fullmatch(level) else np.nan for level in factor.levels]
    lost = tuple(level for level, number in zip(factor.levels, numbers, strict=True) if number != number)
    if lost and len(lost) == len(numbers):
        hint = tr("To number labels in an order, write as.numeric(factor(x, levels=c(...))).")
        raise BayesError(tr("None of these values is a number: {names}.", names=listing(lost, most=5)), hint)
    return Vector(np.array([*numbers, np.nan])[factor.codes()], missing_as=lost[:12])


def _days(text: str, formats: Sequence[str]) -> int:
    for layout in formats:
        with suppress(ValueError, re.error):
            return (datetime.strptime(text, layout).date() - _EPOCH).days
    hint = tr("Say how it is written, as in: {example}", example='as.Date(x, format="%d/%m/%Y")')
    raise BayesError(tr('"{text}" is not a date in the form {form}.', text=text, form=formats[0]), hint)


def _as_date(given: Given) -> Value:
    x, layout, origin = given.vector(), given.text("format"), given.text("origin")
    if x.kind == "number" and not x.flaw and layout is None:
        days = np.floor(x.values) + (_days(origin, _DATE_FORMATS) if origin else 0)
        require(~(np.abs(days) > 2e6), N_("{value} is too many days for a date."), value=days)
        return Vector(days, is_date=True)
    if origin:
        raise BayesError(tr("{name} has no effect here.", name="origin"), tr("Leave it out."), argument="origin")
    factor = x.as_factor()
    known = [_days(level, [layout] if layout else _DATE_FORMATS) for level in factor.levels]
    return Vector(np.array([*known, np.nan])[factor.codes()], is_date=True)


def _levels(given: Given) -> Value:
    x = given.vector()
    return Vector.of_text((x if x.declared else x.as_factor()).levels)


FUNCTIONS = {
    "ifelse": Function(
        _ifelse, ("test", "yes", "no"), (), N_("For each element, one value if a test is true and another if not.")
    ),
    "rowMeans": of_x(partial(_across, mean=True), N_("The mean of each row of a table."), "na.rm"),
    "rowSums": of_x(partial(_across, mean=False), N_("The sum of each row of a table."), "na.rm"),
    "scale": of_x(_scale, N_("Each value's z score."), "center", "scale"),
    "cut": Function(_cut, ("x", "breaks"), ("labels", "include.lowest", "right"), N_("Sorts numbers into intervals.")),
    "pmin": Function(
        partial(_parallel, highest=False), ("x",), ("na.rm",), N_("The least of several values, row by row."), True
    ),
    "pmax": Function(
        partial(_parallel, highest=True), ("x",), ("na.rm",), N_("The greatest of several values, row by row."), True
    ),
    "paste": Function(_paste, ("x",), ("sep", "collapse"), N_("Joins values as text, row by row."), True),
    "factor": of_x(
        _factor, N_("Treats values as labels of groups, puts those in order, or renames them."), "levels", "labels"
    ),
    "levels": of_x(_levels, N_("A factor's levels, in order.")),
    "as.character": Function(
        lambda given: replace(given.vector().as_factor(), flaw=None, is_factor=False),
        ("x",),
        (),
        N_("Takes a column's cells as labels, exactly as written."),
        takes_flawed=True,
    ),
    "as.numeric": Function(
        _as_numeric, ("x",), (), N_("Text as numbers, with NA for any other; a factor as its codes."), takes_flawed=True
    ),
    "as.Date": Function(
        _as_date, ("x",), ("format", "origin"), N_("Text as dates, which count days."), takes_flawed=True
    ),
}
