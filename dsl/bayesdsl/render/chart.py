"""A figure as plain data: what to draw, with no word on how."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from bayesdsl.numerics.arrays import Floats, Mask


class Series(NamedTuple):
    label: str
    x: Floats
    y: Floats
    # For ranges and intervals, y holds centres and both ends. A cloud and threads are faint points and lines.
    style: Literal[
        "line",
        "dashed",
        "points",
        "stems",
        "area",
        "bars",
        "ranges",
        "intervals",
        "cloud",
        "threads",
        "columns",
        "ticks",
        "tiles",
    ] = "line"
    colour: int = 0  # series that belong together share one
    texts: Sequence[str] = ()  # for tiles, whose y holds their rows and their values from -1 to 1


class Panel(NamedTuple):
    x_label: str
    y_label: str
    series: Sequence[Series]
    # "evidence" holds natural logs of Bayes factors and is drawn over the bands of evidence; "log" holds plain logs.
    y_scale: Literal["linear", "log", "evidence"] = "linear"
    log_x: bool = False
    categories: Sequence[str] = ()  # if given, the panel is turned on its side and x counts them from the top
    reference: float = 0  # the value at which a panel of ranges has a line
    ticks: Sequence[str] = ()  # if given, x counts these
    title: str = ""
    is_beside: bool = False  # whether it stands beside its neighbours, and shares their vertical axis
    from_zero: bool = True
    marks: Mask | None = None  # shaped (category, tick): a grid of dots that stands in for the categories' names

    def labelled(self, horizontal: str | None, vertical: str | None) -> "Panel":
        """With other labels on its axes."""
        x, y = (vertical, horizontal) if self.categories else (horizontal, vertical)
        return self._replace(x_label=self.x_label if x is None else x, y_label=self.y_label if y is None else y)


class Chart(NamedTuple):
    title: str
    panels: Sequence[Panel]
    name: str = "figure"  # for its file, if the user gives none
