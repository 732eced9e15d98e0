"""Finds fonts for a chart's text: matplotlib's own, then the Japanese one that we install, then the system's."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import distribution

from matplotlib import font_manager

from bayesdsl.errors import listing
from bayesdsl.messages import tr
from bayesdsl.render.cells import printable
from bayesdsl.render.chart import Chart

_USUAL = "DejaVu Sans"
_PLACEHOLDERS = ("Last Resort", ".LastResort", "LastResort")  # they have a box for every character


@cache
def _japanese() -> str:
    """Importing its package would change the font of the user's own figures."""
    path = str(distribution("matplotlib-fontja").locate_file("matplotlib_fontja/fonts/ipaexg.ttf"))
    font_manager.fontManager.addfont(path)
    return font_manager.get_font(path).family_name


def _candidates() -> Iterator[str]:
    yield _USUAL
    yield _japanese()
    fonts = font_manager.fontManager.ttflist
    regular = {font.name for font in fonts if (font.size, font.style, font.weight) == ("scalable", "normal", 400)}
    names = [name for name in regular if not name.startswith(_PLACEHOLDERS)]
    yield from sorted(names, key=lambda name: ("Sans" not in name, name))


def _characters(chart: Chart) -> frozenset[str]:
    texts = [chart.title, tr("no evidence either way")]  # the bands of evidence are in the reader's language
    for panel in chart.panels:
        texts += [panel.title, panel.x_label, panel.y_label, *panel.categories, *panel.ticks]
        texts += [series.label for series in panel.series]
    return frozenset(filter(str.isprintable, printable("".join(texts))))


@cache
def _chosen(characters: frozenset[str]) -> tuple[list[str], list[str]]:
    families, missing = list[str](), set(characters)
    for name in _candidates():
        with suppress(OSError, RuntimeError, ValueError):  # a font that the system lists may be gone or broken
            font = font_manager.get_font(
                font_manager.findfont(font_manager.FontProperties(family=[name]), fallback_to_default=False)
            )
            if (covered := {each for each in missing if font.get_char_index(ord(each))}) or name == _USUAL:
                families, missing = [*families, name], missing - covered
        if not missing:
            break
    return families, sorted(missing)


def families_for(chart: Chart) -> list[str]:
    """In the order in which to try them for each character."""
    return _chosen(_characters(chart))[0]


def warnings_for(chart: Chart) -> list[str]:
    """A sentence about the characters that no font has, if there are any."""
    missing = _chosen(_characters(chart))[1]
    return (
        [tr("No installed font has {characters}, so the figure shows boxes.", characters=listing(missing))]
        if missing
        else []
    )
