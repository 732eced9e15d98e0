"""Functions that sum up, count or order a vector, with the results of base R."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference.domains import NUMBER, NUMBER_OR_MISSING, PROBABILITY, require
from bayesdsl.interpreter.functions.calls import Function, Given, of_x
from bayesdsl.interpreter.scope import Value
from bayesdsl.interpreter.values import as_array, as_numbers, as_vector, one_of
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, Ints, check_length, floats
from bayesdsl.numerics.moments import correlation, is_constant, ranks, standard_deviation
from bayesdsl.tables.groups import Groups, stable_order
from bayesdsl.tables.table import MARGIN, Table
from bayesdsl.tables.vector import Vector

_REDUCERS: dict[str, tuple[Callable[[Floats], object], int, str]] = {  # with the fewest values that each needs
    "sum": (np.sum, 0, N_("The sum of the values.")),
    "prod": (np.prod, 0, N_("The product of the values.")),
    "min": (np.min, 1, N_("The least value.")),
    "max": (np.max, 1, N_("The greatest value.")),
    "mean": (np.mean, 1, N_("The mean.")),
    "median": (np.median, 1, N_("The median.")),
    "sd": (partial(standard_deviation, ddof=1), 2, N_("The standard deviation, with n - 1.")),
    "var": (lambda x: standard_deviation(x, 1) ** 2, 2, N_("The variance, with n - 1.")),
}


def _present(name: str, given: Given) -> tuple[Floats, bool]:
    """All the arguments' values that are not missing, and whether the answer has to allow for some that are."""
    if getattr(given.named.get("na.rm"), "kind", "logical") != "logical":
        hint = tr("For example: {name}(c(3, 5))", name=name)
        raise BayesError(tr("{name}() takes one vector, and na.rm is TRUE or FALSE.", name=name), hint)
    parts = [
        as_array(tr("The argument of {name}()", name=name), x).ravel() for x in (given.named["x"], *given.unnamed())
    ]
    missing = np.isnan(values := np.concatenate(parts) if len(parts) > 1 else parts[0])
    return (values[~missing], not given.flag("na.rm")) if missing.any() else (values, False)


def _reduce(name: str, given: Given) -> Value:
    (values, has_gaps), (reducer, fewest, _) = _present(name, given), _REDUCERS[name]
    if has_gaps or len(values) < fewest:
        return Vector.of(np.nan)
    with np.errstate(over="ignore", invalid="ignore"):  # refused just below
        result = np.array([reducer(values)], dtype=float)
    require(np.isfinite(result), N_("{calculation} is not a finite number."), calculation=f"{name}()")
    return Vector(result, is_date=name in ("min", "max") and getattr(given.named["x"], "is_date", False))


def _any_or_all(name: str, given: Given) -> Value:
    values, has_gaps = _present(name, given)
    is_settled = values.any() if name == "any" else not values.all()
    return Vector(floats(np.nan if has_gaps and not is_settled else is_settled == (name == "any")), "logical")


def _quantile(given: Given) -> Value:
    values, has_gaps = _present("quantile", given)
    if has_gaps:
        raise BayesError(
            tr("Some values are missing, so quantile() has no answer."), tr("To leave them out, add na.rm=TRUE.")
        )
    shares = PROBABILITY.check("probs", as_numbers("probs", given.named.get("probs", Vector.of(np.arange(5) / 4))))
    result = np.quantile(NUMBER.check("x", values), shares) if len(values) else shares * np.nan
    return Vector(result, names=[f"{100 * share:.7g}%" for share in shares.tolist()])


def _correlation(x: Floats, y: Floats, use: str, method: str) -> float:
    if not (both := ~np.isnan(x + y)).all():
        if use == "everything":
            return np.nan
        x, y = x[both], y[both]
    if len(x) < 2 or is_constant(x) or is_constant(y):
        return np.nan
    if method == "kendall":
        from scipy.stats import kendalltau

        return float(kendalltau(x, y).statistic)
    return correlation(x, y) if method == "pearson" else correlation(ranks(x), ranks(y))


def _cor(given: Given) -> Value:
    use = one_of(
        "use",
        given.text("use") or "everything",
        ("everything", "complete.obs", "pairwise.complete.obs", "complete", "pairwise"),
    )
    method = one_of("method", given.text("method") or "pearson", ("pearson", "spearman", "kendall"))
    if "y" in given.named:
        x, y = (NUMBER_OR_MISSING.check(name, as_numbers(name, given.named[name])) for name in "xy")
        if len(x) != len(y):
            raise BayesError(
                tr(
                    "x has {first:,} values and y has {second:,}, so they cannot be paired.",
                    first=len(x),
                    second=len(y),
                )
            )
        return Vector.of(_correlation(x, y, use, method))
    table = given.table("x")
    columns = np.array(
        [NUMBER_OR_MISSING.check(name, as_numbers(name, table.column(name).sound())) for name in table.names]
    )
    columns = columns[:, ~np.isnan(columns).any(axis=0)] if use.startswith("complete") else columns
    rows = {
        name: Vector.of([_correlation(x, y, use, method) for x in columns])
        for name, y in zip(table.names, columns, strict=True)
    }
    return replace(Table.of({MARGIN: Vector.of_text(table.names), **rows}), row_names=MARGIN)


def _table(given: Given) -> Value:
    vectors = [given.vector(), *(as_vector(tr("Each argument"), value) for value in given.unnamed())]
    if len(vectors) > 2 or len(vectors[0]) != len(vectors[-1]):
        raise BayesError(tr("table() counts one vector, or two of the same length."))
    factors = [vector if vector.declared else vector.as_factor() for vector in vectors]
    shape = [len(factor.levels) + 1 for factor in factors]
    check_length(size := np.prod(shape, dtype=float))
    cells = factors[0].codes() if len(factors) == 1 else factors[0].codes() * shape[1] + factors[1].codes()
    counts = np.bincount(cells, minlength=int(size)).reshape(shape).astype(float)
    if len(factors) == 1:
        return Vector(counts[:-1], names=factors[0].levels)
    columns = {level: Vector(column) for level, column in zip(factors[1].levels, counts[:-1].T, strict=False)}
    return replace(Table.of({MARGIN: Vector.of_text(factors[0].levels), **columns}), row_names=MARGIN)


def _unique(given: Given) -> Value:
    if isinstance(table := given.named["x"], Table):
        return table.take(np.sort(Groups([table.column(name) for name in table.names], table.size).first_rows))
    x = replace(given.vector(), names=None)
    return x.take(np.sort(Groups([x], len(x)).first_rows))


def _ordered(vectors: Sequence[Vector], decreasing: bool) -> Ints:
    """Ties keep their order, and missing values come last."""
    order = None
    for vector in reversed(vectors):
        codes, count = replace(vector, as_written=None).keys()
        codes = np.where(codes < count, count - 1 - codes, count) if decreasing else codes
        order = stable_order(codes, count) if order is None else order[stable_order(codes[order], count)]
    assert order is not None
    return order


def _order(given: Given) -> Value:
    vectors = [given.vector(), *(as_vector(tr("Each argument"), value) for value in given.unnamed())]
    if len({len(vector) for vector in vectors}) > 1:
        raise BayesError(tr("order() takes vectors of the same length."))
    return Vector(_ordered(vectors, given.flag("decreasing")) + 1.0)


def _sort(given: Given) -> Value:
    x, step = given.vector(), -1 if given.flag("decreasing") else 1
    count = len(x) - int(np.isnan(x.values).sum())
    if x.names is None and x.logs is None and not (x.as_written and x.as_written() is not None):
        return replace(x, values=np.sort(x.values)[:count][::step], as_written=None)
    return x.take(_ordered([x], step < 0)[:count])


def _rank(given: Given) -> Value:
    x = given.vector()
    result, missing = np.empty(len(x)), np.isnan(x.values)
    result[~missing] = ranks(x.values[~missing])
    keeps = one_of("na.last", given.text("na.last") or "", ["keep"]) if "na.last" in given.named else None
    result[missing] = np.nan if keeps else np.arange(len(x) - missing.sum(), len(x)) + 1
    return Vector(result, names=x.names)


FUNCTIONS = {
    **{
        name: Function(partial(_reduce, name), ("x",), ("na.rm",), help, name in ("sum", "prod", "min", "max"))
        for name, (_, _, help) in _REDUCERS.items()
    },
    "any": Function(partial(_any_or_all, "any"), ("x",), ("na.rm",), N_("Whether any value is true."), True),
    "all": Function(partial(_any_or_all, "all"), ("x",), ("na.rm",), N_("Whether every value is true."), True),
    "quantile": of_x(_quantile, N_("The quartiles, or the quantiles at probs."), "probs", "na.rm"),
    "cor": of_x(_cor, N_("The correlation of two vectors, or of a table's columns."), "y", "use", "method"),
    "table": Function(_table, ("x",), (), N_("How often each value, or each pair of values, occurs."), True),
    "unique": of_x(_unique, N_("The different values or rows, as they first occur.")),
    "sort": of_x(_sort, N_("The values in order, without missing ones."), "decreasing"),
    "order": Function(_order, ("x",), ("decreasing",), N_("The positions that put the values in order."), True),
    "rank": of_x(_rank, N_("Each value's rank, with ties given their mean."), "na.last"),
}
