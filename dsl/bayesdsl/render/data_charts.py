"""Data, means and residuals as the panels of a chart."""

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Ints, floats
from bayesdsl.render.chart import Panel, Series
from bayesdsl.render.notation import percent
from bayesdsl.results.descriptives import Cells, Histogram, Means, Residuals, Scatter, Survival

_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread points evenly, and the same way on every run


def _thinned(shown: int, total: int) -> str:
    return tr("{shown:,} of {total:,} points", shown=shown, total=total) if 0 < shown < total else ""


def _threads(x: Floats, y: Floats, subjects: Ints, colour: int) -> Series:
    order = np.lexsort((x, subjects))
    breaks = np.flatnonzero(np.diff(subjects[order])) + 1
    return Series("", np.insert(x[order], breaks, np.nan), np.insert(y[order], breaks, np.nan), "threads", colour)


def cells(plot: Cells) -> list[Panel]:
    """The first factor runs along the axis, the second has a line for each level, and the third a panel."""
    (x_name, ticks), (trace_name, traces), (panel_name, titles) = [*plot.factors.items(), ("", [""]), ("", [""])][:3]
    step, panels = min(0.6 / len(traces), 0.2), []
    for panel, title in enumerate(titles):
        series = []
        for trace, level in enumerate(traces):
            offset = (trace - (len(traces) - 1) / 2) * step
            rows = np.flatnonzero((plot.codes[1] == trace) & (plot.codes[2] == panel))
            x = plot.codes[0, rows] + offset
            if plot.subjects is not None and len(np.unique(plot.subjects[rows])) < len(rows):
                series.append(_threads(x, plot.y[rows], plot.subjects[rows], trace))
            else:
                x = x + (np.arange(len(rows)) * _GOLDEN % 1 - 0.5) * (0.7 * step if trace_name else 0.3)
            series.append(Series(_thinned(len(plot.y), plot.total), x, plot.y[rows], "cloud", trace))
            places, ranges = np.arange(len(ticks)) + offset, plot.ranges[:, panel, trace]
            series += [Series("", places, ranges[0], "line", trace)] if trace_name else []
            series.append(Series(f"{trace_name}: {level}" if trace_name else "", places, ranges, "intervals", trace))
        axis, heading = (
            tr("{response} (means and {level} intervals)", response=plot.response, level=percent(plot.level)),
            f"{panel_name}: {title}" if panel_name else "",
        )
        panels.append(Panel(x_name, axis, series, ticks=ticks, title=heading, is_beside=True, from_zero=False))
    return panels


def means(record: Means) -> list[Panel]:
    """As the cells of data are drawn, with no points."""
    names = list(record.labels)
    if len(names) > 3:
        raise BayesError(tr("A plot of means can show 3 factors at most."))
    order = [*range(record.by, len(names)), *range(record.by)]
    shape = [len(column.levels) for column in record.labels.values()]
    ranges = (
        np.array([record.mean, record.lower, record.upper])
        .reshape(3, *shape)
        .transpose(0, *(1 + i for i in order[::-1]))
    )
    factors = {names[i]: record.labels[names[i]].levels for i in order}
    ranges = ranges.reshape(3, *[1] * (3 - len(names)), *ranges.shape[1:])
    return cells(
        Cells(
            record.about.parameter, factors, ranges, floats([]), np.zeros((3, 0), np.int64), None, 0, record.about.level
        )
    )


def scatter(plot: Scatter) -> list[Panel]:
    """A panel for each number."""
    panels = []
    for (name, x), lines in zip(plot.numbers.items(), plot.lines, strict=True):
        series = []
        for code, (level, (ends, heights)) in enumerate(zip(plot.groups.levels, lines, strict=True)):
            rows = plot.groups.values == code
            series += [
                Series(_thinned(len(x), plot.total), x[rows], plot.y[rows], "cloud", code),
                Series(level, ends, heights, "line", code),
            ]
        panels.append(Panel(name, plot.response, series, is_beside=True, from_zero=False))
    return panels


def histogram(plot: Histogram) -> list[Panel]:
    """Of numbers or categories."""
    x = np.arange(len(plot.levels), dtype=float) if plot.levels else (plot.edges[1:] + plot.edges[:-1]) / 2
    return [Panel(plot.name, tr("count"), [Series("", x, plot.counts, "columns")], ticks=plot.levels)]


def residuals(plot: Residuals) -> list[Panel]:
    """Against the fitted values, and against normal quantiles."""
    panels = []
    for name, x, slope in (
        (tr("fitted {response}", response=plot.response), plot.fitted, 0),
        (tr("normal quantile"), plot.quantiles, 1),
    ):
        ends = floats([x.min(), x.max()])
        series = [Series("", x, plot.residuals, "cloud"), Series("", ends, slope * ends, "dashed", 1)]
        panels.append(Panel(name, tr("standardised residual"), series, is_beside=True, from_zero=False))
    return panels


def survival(plot: Survival) -> list[Panel]:
    """A step for each event, and a mark for each censored time."""
    series = []
    for colour, (group, shares, censored) in enumerate(zip(plot.groups, plot.shares, plot.censored, strict=True)):
        x, y = np.append(0, np.repeat(plot.times, 2)), np.append([1, 1], np.repeat(shares, 2)[:-1])
        y[1::2][np.isnan(shares)] = np.nan
        series += [
            Series(group, x, y, "line", colour),
            Series("", plot.times[censored], shares[censored], "ticks", colour),
        ]
    return [Panel(plot.name, tr("share with no event (ticks mark censoring)"), series)]
