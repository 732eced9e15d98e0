"""A figure as plain data: what to draw, with no word on how."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from bayesdsl.numerics.arrays import Floats


class Series(NamedTuple):
    label: str
    x: Floats
    y: Floats
    style: Literal["line", "dashed", "points", "area", "bars", "ranges"] = (
        "line"  # ranges: y holds centres and both ends
    )
    colour: int = 0  # series that belong together share one


class Panel(NamedTuple):
    x_label: str
    y_label: str
    series: Sequence[Series]
    # "evidence" holds natural logs of Bayes factors and is drawn over the bands of evidence; "log" holds plain logs.
    y_scale: Literal["linear", "log", "evidence"] = "linear"
    log_x: bool = False
    categories: Sequence[str] = ()  # if given, the panel is turned on its side and x counts them from the top
    reference: float = 0  # the value at which a panel of ranges has a line


class Chart(NamedTuple):
    title: str
    panels: Sequence[Panel]
    name: str = "figure"  # for its file, if the user gives none
