"""Draws a chart with matplotlib. Bayes factors are plotted from their logs, so none is too large to show."""

import io
import itertools
import math
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, YAxis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from bayesdsl.messages import tr
from bayesdsl.render import notation
from bayesdsl.render.cells import printable
from bayesdsl.render.chart import Chart, Panel, Series
from bayesdsl.render.fonts import families_for
from bayesdsl.render.saving import save
from bayesdsl.render.text import display_width
from bayesdsl.results.evidence import LABELS, THRESHOLDS

# Okabe and Ito's palette. Lines also differ in dash and points in shape, so that figures survive in grey.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
_DASHES = ("-", (0, (6, 1.5)), (0, (5, 1.5, 1, 1.5)), (0, (1.2, 1.2)))
_MARKERS = "osD^"
_WIDTH = 6.8  # inches: the text width of a journal page
_UNDATED: dict[str, dict[str, Any]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # a label such as $x$ is the user's text
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "bayesdsl",
}


@contextmanager
def _styled(chart: Chart) -> Iterator[None]:
    with matplotlib.rc_context(_STYLE | {"font.family": families_for(chart)}), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing|Matplotlib currently does not support"
        )  # we say so ourselves
        yield


def _wrapped(text: str, most: int, columns: int) -> str:
    shown = printable(text)[:most]
    return textwrap.fill(shown, columns * len(shown) // max(display_width(shown), 1) or 1)


def _log_ticks(axis: Axis, low: float, high: float, as_fractions: bool) -> None:
    decade = math.log(10)
    if high - low < 2.2:
        centre = math.floor(low / decade) * decade
        values = np.asarray(MaxNLocator(6).tick_values(math.exp(low - centre), math.exp(high - centre)))
        ticks = np.log(values[values > 0]) + centre
    elif high - low < (5.5 if isinstance(axis, YAxis) else 3.5) * decade:
        powers = np.arange(math.floor(low / decade) - 1, high / decade + 1) * decade
        ticks = np.concatenate([powers, powers + np.where((powers < 0) & as_fractions, math.log(10 / 3), math.log(3))])
    else:
        ticks = (
            np.asarray(
                MaxNLocator(8 if isinstance(axis, YAxis) else 5, integer=True).tick_values(low / decade, high / decade)
            )
            * decade
        )

    def label(log: float, _: int) -> str:
        shown = notation.from_log(abs(log) if as_fractions else log, 3).replace(".00e", "e")
        return f"1/{shown}" if as_fractions and log < -1e-9 else shown

    axis.set_major_locator(FixedLocator(sorted(ticks)))
    axis.set_major_formatter(FuncFormatter(label))


def _evidence_bands(axes: Axes, low: float, high: float) -> None:
    edges = np.log([1, *THRESHOLDS, np.inf])
    for sign, colour, labels in ((1, _COLOURS[0], LABELS[6:]), (-1, _COLOURS[4], LABELS[4::-1])):
        for depth, label in enumerate(labels):
            bottom, top = np.clip(sorted(sign * edges[depth : depth + 2]), low, high)
            axes.axhspan(bottom, top, color=colour, alpha=0.03 + 0.04 * depth, linewidth=0)
            if top - bottom > 0.05 * (high - low):
                axes.text(
                    1.01, (bottom + top) / 2, tr(label), transform=axes.get_yaxis_transform(), va="center", size=7.5
                )
    axes.axhline(0, color="0.35", linewidth=0.6)


def _series(axes: Axes, series: Series, several_lines: bool) -> Any:
    colour = _COLOURS[series.colour % len(_COLOURS)]
    if series.style == "area":
        return axes.fill_between(series.x, series.y, color=colour, alpha=0.18, linewidth=0)
    marker = _MARKERS[series.colour % len(_MARKERS)]
    if series.style == "cloud":
        size, opacity = (3.5, 0.4) if len(series.x) < 400 else (2, 0.25)
        return axes.plot(series.x, series.y, marker, color=colour, markersize=size, alpha=opacity, markeredgewidth=0)[0]
    if series.style == "ticks":
        return axes.plot(series.x, series.y, "|", color=colour)[0]
    if series.style == "threads":
        return axes.plot(series.x, series.y, color=colour, linewidth=0.5, alpha=0.4 if len(series.x) < 80 else 0.2)[0]
    if series.style == "columns":
        width = np.ptp(series.x) / (len(series.x) - 1) if len(series.x) > 1 else 1
        return axes.bar(series.x, series.y, width, color=colour, edgecolor="white", linewidth=0.5)
    if series.style == "intervals":
        centre, lower, upper = series.y
        reach = [centre - lower, upper - centre]
        return axes.errorbar(
            series.x,
            centre,
            reach,
            fmt=marker,
            color=colour,
            markeredgecolor="black",
            ecolor="black",
            elinewidth=1,
            capsize=3,
            zorder=5,
        )
    if series.style == "stems":
        axes.vlines(series.x, 0, series.y, colour, linewidth=0.8)
    if series.style in ("points", "stems"):
        size = 6 if len(series.x) < 50 else 2.5
        return axes.plot(series.x, series.y, marker, color=colour, markersize=size, clip_on=False, zorder=4)[0]
    dashes = _DASHES[series.colour % len(_DASHES)] if several_lines else "-"
    return axes.plot(series.x, series.y, linestyle="--" if series.style == "dashed" else dashes, color=colour)[0]


def _upright(axes: Axes, panel: Panel) -> list[Any]:
    several_lines = sum(series.style == "line" for series in panel.series) > 1
    handles = [_series(axes, series, several_lines) for series in panel.series]
    axes.set(xlabel=printable(panel.x_label), ylabel=printable(panel.y_label))
    axes.margins(x=0.04 if panel.is_beside else 0.01)
    axes.set_title(printable(panel.title)[:60], size=9)
    if panel.ticks:
        labels = [printable(tick)[:30] for tick in panel.ticks]
        is_crowded = max(map(display_width, labels)) * len(labels) > 75 * axes.get_position().width
        slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
        axes.set_xticks(range(len(labels)), labels, **slant)
        axes.set_xlim(-0.55, len(labels) - 0.45)
    if panel.log_x:
        axes.set_xscale("log")
        span = axes.get_xlim()[1] / axes.get_xlim()[0]
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if span < 2000 else (1,)))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: notation.number(x)))
        axes.xaxis.set_minor_formatter(NullFormatter())
    if panel.y_scale == "linear":
        if panel.from_zero:
            axes.set_ylim(bottom=0)
        return handles
    low, high = axes.get_ylim()
    if panel.y_scale == "evidence":
        if max(low, -high) < math.log(1000):  # show the neutral line, unless that would flatten the curve
            low, high = min(low, -0.5), max(high, 0.5)
        _evidence_bands(axes, low, high)
    _log_ticks(axes.yaxis, low, high, as_fractions=panel.y_scale == "evidence")
    axes.set_ylim(low, high)
    return handles


def _sideways(axes: Axes, panel: Panel) -> list[Any]:
    height = 0.8 / len(panel.series)
    handles: list[Any] = []
    for place, series in enumerate(panel.series):
        rows, colour = series.x - 0.4 + (place + 0.5) * height, _COLOURS[series.colour % len(_COLOURS)]
        if series.style == "ranges":
            centre, lower, upper = series.y
            axes.axvline(panel.reference, color="0.35", linewidth=0.6)
            handles.append(
                axes.errorbar(centre, series.x, xerr=[centre - lower, upper - centre], fmt="o", color=colour)
            )
            continue
        bars = axes.barh(
            rows, series.y, height, color=colour, hatch="///" if series.colour == 1 else "", edgecolor="white"
        )
        spell = notation.probability if panel.y_scale == "linear" else notation.from_log
        axes.bar_label(
            bars,
            ["0" if y == 0 and panel.y_scale == "linear" else spell(y) for y in series.y.tolist()],
            padding=3,
            size=8,
        )
        handles.append(bars)
    axes.set_yticks(range(len(panel.categories)), [_wrapped(c, 150, 45) for c in panel.categories])
    axes.invert_yaxis()
    axes.set(xlabel=printable(panel.y_label), ylabel=printable(panel.x_label))
    axes.use_sticky_edges = panel.y_scale == "linear"
    axes.margins(x=0.15)
    if panel.y_scale != "linear":
        limits = axes.get_xlim()
        _log_ticks(axes.xaxis, *limits, as_fractions=panel.series[0].style != "ranges")
        axes.axvline(0, color="0.35", linewidth=0.6)
        axes.set_xlim(limits)
    return handles


def _tiles(axes: Axes, panel: Panel) -> list[Any]:
    (series,), grid = panel.series, np.full((len(panel.ticks),) * 2, np.nan)
    grid[series.y[0].astype(int), series.x.astype(int)] = series.y[1]
    image = axes.imshow(grid, "RdBu", vmin=-1, vmax=1)
    for x, row, value, text in zip(series.x, *series.y, series.texts, strict=False):
        axes.text(x, row, text, ha="center", va="center", size=7, color="white" if abs(value) > 0.6 else "black")
    axes.set_xticks(range(len(grid)), [printable(name)[:30] for name in panel.ticks], rotation=40, ha="right")
    axes.set_yticks(range(len(grid)), [printable(name)[:30] for name in panel.categories])
    axes.set(frame_on=False, xlabel=printable(panel.y_label), ylabel=printable(panel.x_label))
    axes.figure.colorbar(image, shrink=0.6, label=panel.title)
    return [image]


def _marks(axes: Axes, panel: Panel) -> None:
    assert panel.marks is not None
    rows, columns = np.indices(panel.marks.shape)
    axes.scatter(columns, rows, 45, np.where(panel.marks, "0.1", "0.9").ravel())
    axes.set_xticks(
        range(len(panel.ticks)),
        [printable(tick)[:50] for tick in panel.ticks],
        rotation=60,
        ha="left",
        rotation_mode="anchor",
    )
    axes.tick_params(labeltop=True, labelbottom=False, length=0)
    axes.set(yticks=[], xlim=(-0.6, len(panel.ticks) - 0.4), frame_on=False)


def _laid_out(chart: Chart, figure: Figure) -> list[Axes]:
    """One set of axes for each panel."""
    first, count = chart.panels[0], len(chart.panels)
    if first.series[0].style == "tiles":
        figure.set_size_inches(size := min(3.4 + 0.45 * len(first.ticks), 9), size - 0.7)
        return [figure.subplots()]
    if first.is_beside:
        rows = math.ceil(count / 3)
        figure.set_size_inches(_WIDTH if count > 1 or len(first.ticks) > 4 else 4.6, 2.8 * rows + 0.7)
        grid = list(figure.subplots(rows, math.ceil(count / rows), squeeze=False, sharey=True).ravel())
        for spare in grid[count:]:
            spare.remove()
        return grid[:count]
    heights = [1 + 0.26 * sum(len(series.x) for series in p.series) if p.categories else 2.9 for p in chart.panels]
    if first.marks is None:
        figure.set_size_inches(_WIDTH, sum(heights) + 1.1)
        return list(figure.subplots(count, squeeze=False, height_ratios=heights)[:, 0])
    figure.set_size_inches(_WIDTH, heights[0] + 0.5 + 0.06 * min(max(map(len, first.ticks)), 50))
    dots, bars = figure.subplots(1, 2, sharey=True, width_ratios=[min(len(first.ticks), 16), 14])
    _marks(dots, first)
    return [bars]


def _draw(chart: Chart, figure: Figure) -> None:
    figure.set_layout_engine("constrained")
    legend: dict[str, Any] = {}
    for axes, panel in zip(_laid_out(chart, figure), chart.panels, strict=True):
        handles = (_tiles if panel.series[0].style == "tiles" else _sideways if panel.categories else _upright)(
            axes, panel
        )
        legend |= {printable(s.label)[:80]: handle for s, handle in zip(panel.series, handles, strict=True) if s.label}
        if panel.is_beside and (place := axes.get_subplotspec()) and not place.is_first_col():
            axes.set_ylabel("")
        if panel.marks is not None:
            axes.set_yticks([])
            axes.spines["left"].set_visible(False)
    if chart.title:
        figure.suptitle(_wrapped(chart.title, 300, int(12.5 * figure.get_figwidth())), size=10)
    if legend:
        columns = 2 if max(map(display_width, legend)) > 20 else 4
        below: dict[str, Any] = {"loc": "outside lower center", "ncols": columns, "frameon": False}
        figure.legend(legend.values(), legend.keys(), **below)


def image(chart: Chart, format: str, dots_an_inch: int = 300) -> bytes:
    buffer = io.BytesIO()
    with _styled(chart):
        _draw(chart, figure := Figure())
        figure.savefig(buffer, format=format, dpi=dots_an_inch, metadata=_UNDATED[format])
    return buffer.getvalue()


def _shown_in_window(chart: Chart) -> bool:
    from matplotlib import pyplot

    with _styled(chart):
        figure = pyplot.figure(chart.name)
        if has_screen := figure.canvas.required_interactive_framework is not None:
            _draw(chart, figure)
            pyplot.show()
        pyplot.close(figure)
    return has_screen


def show_or_save(chart: Chart, path: Path, is_file: bool) -> str:
    """`path` is the file that the user named, or else the folder to use if there is no screen."""
    if is_file:
        save(path, image(chart, path.suffix.lower()[1:]))
        return tr("Saved the figure as {path}.", path=path)
    if _shown_in_window(chart):
        return tr("Showed the figure in a window.")
    names = (f"{chart.name}{f'-{number}' if number > 1 else ''}.png" for number in itertools.count(1))
    save(path := next(path / name for name in names if not (path / name).exists()), image(chart, "png"))
    return tr("Saved the figure as {path}, as there is no screen.", path=path)
