"""`describe`, and the numbers behind the plots of data."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from bayesdsl.errors import BayesError
from bayesdsl.inference.families.survival import life_table
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Ints, check_length, floats
from bayesdsl.numerics.moments import unit_of
from bayesdsl.results.descriptives import Cells, Descriptives, Histogram, Residuals, Scatter, Survival
from bayesdsl.results.record import About, Record
from bayesdsl.tables.groups import Groups, joint_labels
from bayesdsl.tables.vector import Vector

MOST_LEVELS = 30  # that are counted for a column of a table, or drawn along an axis
_MOST_POINTS, _MOST_SERIES = 4000, 8  # that a page can show apart
_STATISTICS = ("mean", "sd", "median", "min", "max")


def _is_categorical(column: Vector) -> bool:
    return column.kind == "text" or column.is_coded or bool(column.flaw)


def _statistics(y: Vector, groups: Groups) -> dict[str, Floats]:
    n = groups.statistic("length", y.values, skip_missing=True)
    own = {"n": n, "missing": groups.sums() - n}
    if y.kind == "text" or y.flaw or y.is_date:
        return own
    return own | {name: groups.statistic(name, y.values, skip_missing=True) for name in _STATISTICS}


def by_cell(about: About, y: Vector, factors: Mapping[str, Vector]) -> Descriptives:
    """The response in each cell that occurs. A missing label makes a cell of its own."""
    groups = Groups(list(factors.values()), len(y))
    labels = {name: factor.take(groups.first_rows).as_factor() for name, factor in factors.items()}
    statistics = _statistics(y, groups)
    if not _is_categorical(y):
        return Descriptives(about, labels, statistics, {}, floats([]), floats([]))
    levels = (factor := y if y.declared else y.as_factor()).levels
    check_length(size := groups.count * (len(levels) + 1))
    counts = np.bincount(groups.codes * (len(levels) + 1) + factor.codes(), minlength=size).reshape(groups.count, -1)[
        :, :-1
    ]
    cells, codes = np.indices(counts.shape).reshape(2, -1)
    count_labels = {name: column.take(cells) for name, column in labels.items()} | {
        about.parameter: Vector(codes * 1.0, "text", levels)
    }
    shares = counts / np.where(statistics["n"] > 0, statistics["n"], np.nan)[:, None]
    return Descriptives(about, labels, statistics, count_labels, counts.ravel() * 1.0, shares.ravel())


def by_column(about: About, columns: Mapping[str, Vector]) -> Descriptives:
    """Each column, and the counts of those that are categories."""
    rows, counted = [], {}
    for name, column in columns.items():
        rows.append(_statistics(column, Groups([], len(column))))
        if _is_categorical(column) and len((column if column.declared else column.as_factor()).levels) <= MOST_LEVELS:
            counted[name] = by_cell(replace(about, parameter="level"), column, {})
    names = max(rows, key=len)
    statistics = {name: np.concatenate([row.get(name, [np.nan]) for row in rows]) for name in names}
    owners = Vector.of_text([name for name, own in counted.items() for _ in own.counts])
    levels = Vector.of_text([level for own in counted.values() for level in own.count_labels["level"].labels()])
    counts, shares = (
        np.concatenate([[], *(getattr(own, name) for own in counted.values())]) for name in ("counts", "shares")
    )
    return Descriptives(
        about,
        {"column": Vector.of_text(list(columns))},
        statistics,
        {"column": owners, "level": levels},
        counts,
        shares,
    )


def _some(count: int) -> Ints:
    """Rows to draw: all, or an even scatter that no period in the data can bias."""
    return (
        np.sort(np.random.default_rng(0).choice(count, _MOST_POINTS, replace=False))
        if count > _MOST_POINTS
        else np.arange(count)
    )


def histogram(name: str, y: Vector) -> Histogram:
    """Of numbers, in bins by the rule of Freedman and Diaconis (1981), or of categories."""
    if y.kind != "number" or y.is_coded:
        factor = y if y.declared else y.as_factor()
        if len(factor.levels) > MOST_LEVELS:
            raise BayesError(
                tr("{name} has {count:,} levels, which is too many to draw.", name=name, count=len(factor.levels))
            )
        return Histogram(
            name, floats([]), np.bincount(factor.codes(), minlength=len(factor.levels)) * 1.0, factor.levels
        )
    x = y.values
    if np.ptp(x) <= 20 and not (x % 1).any():
        edges = np.arange(x.min() - 0.5, x.max() + 1)
    else:
        width = 2 * np.ptp(np.quantile(x, [0.25, 0.75])) / len(x) ** (1 / 3)
        edges = np.histogram_bin_edges(x, int(np.clip(np.ptp(x) / width if width else 0, np.log2(len(x)) + 1, 80)))
    return Histogram(name, edges, np.histogram(x, edges)[0] * 1.0)


def _cells(
    name: str, y: Floats, factors: Mapping[str, Vector], subjects: Vector | None, trials: Floats | None, level: float
) -> Cells:
    shape = [*(len(factor.levels) for factor in factors.values()), 1, 1][:3]
    for (label, factor), most in zip(factors.items(), (MOST_LEVELS, _MOST_SERIES, 6), strict=False):
        if len(factor.levels) > most:
            raise BayesError(
                tr("{name} has {count:,} levels, which is too many to draw.", name=label, count=len(factor.levels))
            )
    codes = np.array(
        [*(factor.codes() for factor in factors.values()), *np.zeros((3 - len(factors), len(y)), np.int64)]
    )
    groups = Groups(list(factors.values()), len(y))
    n, mean = groups.sums(trials), groups.sums(y) / groups.sums(trials)
    if trials is not None:  # Wilson's interval
        z2 = special.ndtri((1 + level) / 2) ** 2 / n
        centre, reach = (mean + z2 / 2) / (1 + z2), np.sqrt(z2 * (mean * (1 - mean) + z2 / 4)) / (1 + z2)
    else:
        centre, reach = (
            mean,
            special.stdtrit(np.maximum(n - 1, 1), (1 + level) / 2) * groups.statistic("sd", y) / np.sqrt(n),
        )
    ranges = np.full((3, *shape[::-1]), np.nan)
    ranges[:, *codes[::-1, groups.first_rows]] = (
        mean,
        np.minimum(centre - reach, mean),
        np.maximum(centre + reach, mean),
    )
    rows = _some(len(y) if trials is None else 0)
    threads = subjects.keys()[0] if subjects is not None and len(rows) == len(y) else None
    return Cells(
        name,
        {label: factor.levels for label, factor in factors.items()},
        ranges,
        y[rows],
        codes[:, rows],
        threads,
        len(y),
        level,
    )


def _scatter(name: str, y: Floats, numbers: Mapping[str, Floats], groups: Vector) -> Scatter:
    if len(groups.levels) > _MOST_SERIES or len(numbers) > 6:
        raise BayesError(tr("A scatter plot can show 6 numbers and {most} groups at most.", most=_MOST_SERIES))
    lines = np.empty((len(numbers), len(groups.levels), 2, 2))
    for (place, values), code in itertools.product(enumerate(numbers.values()), range(len(groups.levels))):
        x, own = values[groups.values == code], y[groups.values == code]
        centred, ends = (x - x.mean()) / (unit := unit_of(x)), floats([x.min(), x.max()])
        slope = centred @ own / (centred @ centred) if np.ptp(x) else 0
        lines[place, code] = ends, own.mean() + slope * (ends - x.mean()) / unit
    rows = _some(len(y))
    return Scatter(name, y[rows], {label: x[rows] for label, x in numbers.items()}, groups.take(rows), lines, len(y))


def data_plot(
    name: str,
    y: Vector,
    predictors: Mapping[str, Vector],
    level: float,
    subjects: Vector | None = None,
    trials: Floats | None = None,
) -> Record:
    """A histogram, a scatter plot or cell means, as the predictors call for. With `trials`, y counts successes."""
    if not predictors:
        return histogram(name, y)
    factors = {
        label: x.as_factor()
        for label, x in predictors.items()
        if x.kind != "number" or x.is_coded or x.has_two_values()
    }
    if numbers := {label: x.values for label, x in predictors.items() if label not in factors}:
        cells = Groups(list(factors.values()), len(y))
        labels = joint_labels([factor.take(cells.first_rows) for factor in factors.values()], ", ") or [""]
        return _scatter(
            name, y.values if trials is None else y.values / trials, numbers, Vector(cells.codes * 1.0, "text", labels)
        )
    if trials is not None and (
        subjects is not None or (trials.max() > 1 and len(y) > 2 * Groups(list(factors.values()), len(y)).count)
    ):
        # Trials within a subject or a row are not independent, so each of those gives one share.
        units = Groups([Vector(np.arange(float(len(y)))) if subjects is None else subjects, *factors.values()], len(y))
        factors, subjects = (
            {label: x.take(units.first_rows) for label, x in factors.items()},
            subjects and subjects.take(units.first_rows),
        )
        y, trials = Vector(units.sums(y.values) / units.sums(trials)), None
    if len(factors) > 3:
        raise BayesError(tr("A plot of means can show 3 factors at most."))
    return _cells(name, y.values, factors, subjects, trials, level)


def residual_plot(name: str, fitted: Floats, residuals: Floats) -> Residuals:
    """Many residuals are thinned by rank, which keeps the hundred most extreme at each end."""
    order, count = np.argsort(residuals), len(residuals)
    places = np.unique(np.concatenate([_some(count), np.arange(count)[:100], np.arange(count)[-100:]]))
    return Residuals(
        name, residuals[order[places]], fitted[order[places]], floats(special.ndtri((places + 0.625) / (count + 0.25)))
    )


def kaplan_meier(name: str, groups: Sequence[str], rows: Floats) -> Survival:
    """From rows as `life_table` takes them (Kaplan and Meier 1958)."""
    times, events, at_risk = life_table(rows)
    shares = np.cumprod(1 - events / np.where(at_risk > 0, at_risk, np.nan), axis=1)
    return Survival(name, groups, times, shares, -np.diff(at_risk, append=0) > events)
