"""A chart's points as columns, from which a spreadsheet can draw its own."""

from collections.abc import Iterator

import numpy as np

from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.render.chart import Chart, Panel, Series
from bayesdsl.render.description import Column
from bayesdsl.tables.vector import Vector


def _x_column(panel: Panel, series: Series) -> Column:
    labels = panel.ticks if series.style == "tiles" else panel.categories or panel.ticks
    places = Vector(np.rint(series.x) + 0.0, "text", labels) if labels else Vector(series.x)
    return Column(panel.x_label or "x", places)


def _y_columns(panel: Panel, series: Series) -> Iterator[Column]:
    def values(y: Floats) -> Vector:
        return Vector(y) if panel.y_scale == "linear" else Vector.of_logs(y)

    name = series.label or panel.y_label
    name = f"{panel.title}: {name}" if panel.title and name else name or panel.title
    if series.style == "tiles":
        yield from (Column("y", Vector(series.y[0], "text", panel.categories)), Column(name, Vector(series.y[1])))
    elif series.y.ndim == 2:
        yield from map(Column, (name, tr("lower end"), tr("upper end")), map(values, series.y))
    else:
        yield Column(name, values(series.y))


def columns_of(chart: Chart) -> list[Column]:
    """Each series follows a column of its x values, which neighbours share where they can."""
    columns, last = [], floats([])
    for panel in chart.panels:
        for series in (series for series in panel.series if len(series.x)):
            if not np.array_equal(series.x, last):
                columns.append(_x_column(panel, series))
            columns += _y_columns(panel, series)
            last = series.x
    return columns
