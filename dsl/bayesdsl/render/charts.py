"""Each kind of record as the panels of a chart."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bayesdsl.errors import listing
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.render import data_charts, notation
from bayesdsl.render.accounts.comparisons import MOST_PAIRS_LISTED
from bayesdsl.render.accounts.designs import size
from bayesdsl.render.accounts.following import settings_at
from bayesdsl.render.accounts.tests import effects_caption
from bayesdsl.render.chart import Panel, Series
from bayesdsl.results import curves, descriptives
from bayesdsl.results.comparisons import Pairwise, Ranking, SubmodelNames
from bayesdsl.results.designs import PowerCurves, SequentialDesign
from bayesdsl.results.record import Record
from bayesdsl.results.tests import SensitivityResult, SequentialResult

_MOST_BARS, _MOST_RANGES, _MOST_CURVES, _MOST_POINTS = 12, 30, 8, 4000  # that a page can show apart


def _places(count: int) -> Floats:
    return np.arange(count, dtype=float)


def _posterior(plot: curves.PosteriorCurves) -> list[Panel]:
    x, name = plot.x, plot.parameter
    central = (x >= plot.estimates.lower) & (x <= plot.estimates.upper)
    series = [
        Series(tr("prior"), x, plot.prior, "dashed", 1),
        Series(tr("posterior"), x, plot.posterior),
        Series(
            tr("median {estimate}", estimate=notation.estimate(plot.estimates)),
            x[central],
            plot.posterior[central],
            "area",
        ),
    ]
    labels = (N_("prior height at {name} = {value}: {height}"), N_("posterior height at {name} = {value}: {height}"))
    for label, colour, height in zip(labels, (1, 0), plot.log_heights.tolist(), strict=False):
        if np.isfinite(height):
            words = tr(label, name=name, value=notation.setting(plot.null), height=notation.from_log(height))
            series.append(Series(words, plot.null, np.exp([height]), "points", colour))
    if len(plot.null) == 2:
        series.append(
            Series(
                f"H0: {name} in {notation.vector(plot.null)}",
                plot.null,
                np.full(2, 1.05 * plot.posterior.max()),
                "area",
                2,
            )
        )
    return [Panel(name, tr("density"), series)]


def _priors(plot: curves.PriorCurves) -> list[Panel]:
    rows = enumerate(zip(plot.names, plot.densities, strict=True))
    return [Panel("", tr("density"), [Series(name, plot.x, y, "line", colour) for colour, (name, y) in rows])]


def _masses(plot: curves.Masses) -> list[Panel]:
    series = [
        Series(tr("prior"), plot.x, plot.prior, "stems", 1),
        Series(tr("posterior"), plot.x, plot.posterior, "stems"),
    ]
    return [Panel(plot.parameter, tr("probability"), [each for each in series if len(each.y)])]


def _likelihood(plot: curves.LikelihoodCurve) -> list[Panel]:
    series = [Series(tr("likelihood"), plot.x, np.exp(plot.log_likelihood))]
    for colour, (name, point, log) in enumerate(
        zip(plot.names, plot.points, plot.log_averages.tolist(), strict=True), 1
    ):
        slots = {"name": name, "height": notation.from_log(log)}
        if point is None:
            series.append(
                Series(
                    tr("average under {name}: {height}", **slots), plot.x[[0, -1]], np.exp([log, log]), "dashed", colour
                )
            )
        else:
            series.append(Series(tr("under {name}: {height}", **slots), floats(point), np.exp([log]), "points", colour))
    return [Panel(plot.parameter, tr("likelihood, relative to its peak"), series)]


def _evidence(plot: curves.EvidenceCurve) -> list[Panel]:
    x, order, label = (
        plot.x,
        np.argsort(plot.x, kind="stable"),
        plot.input or tr("sample size, with the same observed effect"),
    )

    def curve(y: Floats) -> list[Series]:
        mark = [] if plot.own is None else [Series(tr("these data"), x[[plot.own]], y[[plot.own]], "points", 1)]
        return [Series("", x[order], y[order], "line" if len(np.unique(x)) == len(x) else "points"), *mark]

    wide = bool(x.min() > 0 and x.max() > 40 * x.min())
    panels = [Panel(label, "BF10", curve(plot.log_bf), "evidence", wide)]
    if (p := plot.p_value) is not None:
        usual = Series("p = 0.05", x[order[[0, -1]]], np.log(floats([0.05, 0.05])), "dashed", 2)
        panels.append(
            Panel(label, tr("classical p"), [*curve(np.log(np.where(p > 1e-300, p, np.nan))), usual], "log", wide)
        )
    return panels


def _forest(plot: curves.Forest) -> list[Panel]:
    places = _places(plot.ranges.shape[1])
    series = [
        Series(
            tr("each study, with a rough {level} interval", level=notation.percent(plot.level)),
            places[:-1],
            plot.ranges[:, :-1],
            "ranges",
        ),
        Series(tr("the mean under H1, with its interval"), places[-1:], plot.ranges[:, -1:], "ranges", 1),
    ]
    names = [*(tr("study {number}", number=number) for number in range(1, len(places))), tr("mean")]
    return [Panel("", plot.parameter, series, categories=names, reference=plot.null)]


def _effects(plot: curves.Effects) -> list[Panel]:
    estimates, names = plot.estimates, plot.estimates.names or ()
    shown = slice(int(bool(plot.response) and len(names) > 1), _MOST_RANGES + 1)  # an intercept would dwarf the effects
    ranges = np.array([estimates.median, estimates.lower, estimates.upper])[:, shown]
    axis = effects_caption(plot.response, plot.is_restricted or None, plot.ratio) if plot.response else tr("posterior")
    series = Series(
        tr("median and {level} interval", level=notation.percent(estimates.level)),
        _places(ranges.shape[1]),
        np.log(np.maximum(ranges, 1e-300)) if plot.ratio else ranges,
        "ranges",
    )
    is_cut = len(names) > _MOST_RANGES + 1
    title = (
        tr("The first {shown} of {count:,}", shown=ranges.shape[1], count=len(names) - shown.start) if is_cut else ""
    )
    return [Panel(title, axis, [series], "log" if plot.ratio else "linear", categories=names[shown])]


def _beliefs(plot: curves.Beliefs) -> list[Panel]:
    shown = np.sort(np.argsort(-plot.posterior, kind="stable")[:_MOST_BARS])
    rows = _places(len(shown))
    series = [
        Series(tr("prior probability"), rows, plot.prior[shown], "bars", 1),
        Series(tr("posterior probability"), rows, plot.posterior[shown], "bars"),
    ]
    return [Panel("", tr("probability"), series, categories=[plot.names[row] for row in shown.tolist()])]


def _bars(axis: str, names: Sequence[str], logs: Floats) -> list[Panel]:
    return [Panel("", axis, [Series("", _places(len(names)), logs, "bars")], "log", categories=names)]


def _models(ranking: Ranking) -> list[Panel]:
    """Each model is a row of dots under its terms, and its bar is against the best, which keeps close rivals apart."""
    axis, names = tr("Bayes factor against the best model"), ranking.names
    assert isinstance(names, SubmodelNames)
    if len(names) > _MOST_BARS:
        axis = tr(
            "Bayes factor against the best model, for the best {shown} of {count:,}", shown=_MOST_BARS, count=len(names)
        )
    marks = names.models[:_MOST_BARS, None] >> np.arange(len(names.labels)) & 1 > 0
    used = np.flatnonzero(marks.any(axis=0))
    (panel,) = _bars(axis, names[:_MOST_BARS], ranking.log_bf[:_MOST_BARS] - ranking.log_bf[0])
    return [panel._replace(marks=marks[:, used], ticks=[names.labels[term] for term in used.tolist()])]


def _ranges(plot: curves.Ranges) -> list[Panel]:
    estimates, names = plot.estimates, plot.estimates.names or ()
    ranges = np.array([estimates.median, estimates.lower, estimates.upper])
    series = Series(
        tr("estimate and {level} interval", level=notation.percent(estimates.level)),
        _places(len(names)),
        np.log(ranges) if plot.are_ratios else ranges,
        "ranges",
    )
    return [Panel("", plot.axis, [series], "log" if plot.are_ratios else "linear", categories=names)]


def _matrix(plot: curves.Matrix) -> list[Panel]:
    columns, rows = np.triu_indices(len(plot.variables), 1)
    texts = [
        f"{x:.2f}\n({notation.from_log(log, 2)})"
        for x, log in zip(plot.values.tolist(), plot.log_bf.tolist(), strict=True)
    ]
    tiles = Series(
        "", columns * 1.0, np.array([rows - 1, plot.values]), "tiles", texts=texts if len(plot.variables) <= 12 else ()
    )
    return [
        Panel(
            "", "", [tiles], title=f"{plot.statistic} (BF10)", categories=plot.variables[1:], ticks=plot.variables[:-1]
        )
    ]


def _inclusion(plot: curves.Inclusion) -> list[Panel]:
    return _bars(tr("inclusion Bayes factor, matched models"), plot.terms, plot.log_bf)


def _pairs(pairs: Pairwise) -> list[Panel]:
    after = pairs.log_bf + pairs.log_odds
    shown = np.sort(np.argsort(-after)[:MOST_PAIRS_LISTED])
    return _bars(tr("corrected posterior odds of a difference"), [pairs.names[i] for i in shown.tolist()], after[shown])


def _path(path: SequentialResult) -> list[Panel]:
    drawn = np.arange(len(path.log_bf))
    if len(drawn) > _MOST_POINTS:  # keep each stretch's extremes, so the path looks the same
        stretches = np.array_split(drawn, _MOST_POINTS // 2)
        extremes = [part[pick(path.log_bf[part])] for part in stretches for pick in (np.argmin, np.argmax)]
        drawn = np.unique([0, *extremes, drawn[-1]])
    series = [Series("", drawn + 1.0, path.log_bf[drawn])]
    if path.stop:
        label = tr("first past {limit}, at n = {n:,}", limit=notation.number(path.threshold), n=path.stop)
        series.append(Series(label, floats(path.stop), path.log_bf[[path.stop - 1]], "points", 1))
    return [Panel("n", "BF10", series, "evidence")]


def _sensitivity(curve: SensitivityResult) -> list[Panel]:
    (name, x), *others = curve.settings.items()
    count, order, best, series = len(x) // curve.steps, np.argsort(x[: curve.steps]), [np.argmax(curve.log_bf)], []
    for colour, number in enumerate(np.unique(np.linspace(0, count - 1, _MOST_CURVES).round().astype(int))):
        rows = number * curve.steps + order
        label = settings_at(curve, rows[0], skip=1) if count > 1 else ""
        series.append(Series(label, x[rows], curve.log_bf[rows], "line" if curve.steps > 1 else "points", colour))
    if count == 1:
        label = tr("largest: BF10 = {bf}", bf=notation.from_log(float(curve.log_bf.max())))
        series.append(Series(label, x[best], curve.log_bf[best], "points", 2))
    if curve.own is not None:
        own = curve.test.evidence.log_bf
        series.append(
            Series(
                tr("this prior: BF10 = {bf}", bf=notation.from_log(float(own[0]))), floats(curve.own), own, "points", 1
            )
        )
    axis = tr("prior {name}", name=name)
    if in_step := [other for other, values in others if np.ptp(values[: curve.steps])]:
        axis = tr("prior {name} (with {others} in step)", name=name, others=listing(in_step))
    return [Panel(axis, "BF10", series, "evidence", bool(x.min() > 0 and x.max() > 30 * x.min()))]


def _power(plot: PowerCurves) -> list[Panel]:
    design, panels, labels = plot.design, [], (tr("right"), tr("misleading"), tr("inconclusive"))
    for world, truth in enumerate(design.aim.truths):
        series = [Series(label, plot.n, plot.chances[world, i], "line", i) for i, label in enumerate(labels)]
        series.append(Series(f"n = {design.n:,.0f}", floats(design.n), design.chances[world, :1], "points"))
        panels.append(
            Panel(
                tr("{n}, if {truth}", n=size(design.aim, "n"), truth=truth),
                tr("chance of each kind of evidence"),
                series,
            )
        )
    return panels


def _stopping(design: SequentialDesign) -> list[Panel]:
    panels = []
    for world, truth in enumerate(design.aim.truths):
        stopped = [np.sort(design.stops[world][design.outcomes[world] == outcome]) for outcome in (world, 1 - world)]
        right, wrong = (np.searchsorted(stops, design.looks, "right") / design.stops.shape[1] for stops in stopped)
        shares = {tr("stopped, right"): right, tr("stopped, misled"): wrong, tr("still sampling"): 1 - right - wrong}
        series = [Series(label, design.looks, y, "line", i) for i, (label, y) in enumerate(shares.items())]
        panels.append(
            Panel(tr("{n}, if {truth}", n=size(design.aim, "n"), truth=truth), tr("share of studies"), series)
        )
    return panels


_PANELS: dict[type[Record], Callable[[Any], list[Panel]]] = {
    curves.PosteriorCurves: _posterior,
    curves.PriorCurves: _priors,
    curves.Masses: _masses,
    curves.LikelihoodCurve: _likelihood,
    curves.EvidenceCurve: _evidence,
    curves.Forest: _forest,
    curves.Effects: _effects,
    curves.Beliefs: _beliefs,
    curves.Inclusion: _inclusion,
    curves.Ranges: _ranges,
    descriptives.Cells: data_charts.cells,
    descriptives.Means: data_charts.means,
    descriptives.Scatter: data_charts.scatter,
    descriptives.Histogram: data_charts.histogram,
    descriptives.Residuals: data_charts.residuals,
    descriptives.Survival: data_charts.survival,
    curves.Matrix: _matrix,
    Ranking: _models,
    Pairwise: _pairs,
    SequentialResult: _path,
    SensitivityResult: _sensitivity,
    PowerCurves: _power,
    SequentialDesign: _stopping,
}


def panels(record: Record) -> list[Panel]:
    """What to draw for the record."""
    return _PANELS[type(record)](record)
