"""HTML for notebooks and reports. The templates escape everything, and a page needs no other file."""

import base64
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from bayesdsl.messages import language, tr
from bayesdsl.render.cells import preview, printable
from bayesdsl.render.chart import Chart
from bayesdsl.render.description import Description, Listing
from bayesdsl.render.text import bare_values


class Section(NamedTuple):
    comment: str
    statement: str
    description: Description | None


def _picture(chart: Chart) -> str:
    from bayesdsl.render.figures import image

    return "data:image/png;base64," + base64.b64encode(image(chart, "png", 160)).decode()


def _prose(markdown: str) -> Markup:
    """Markdown with no raw HTML and no pictures, so that a user's text stays text."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    return Markup(parser.render("\n".join(map(printable, markdown.expandtabs(4).split("\n")))))


@cache
def _templates() -> Environment:
    environment = Environment(loader=PackageLoader("bayesdsl.render"), autoescape=True, trim_blocks=True)
    helpers: dict[str, Any] = {
        "printable": printable,
        "picture": _picture,
        "preview": preview,
        "bare": bare_values,
        "prose": _prose,
    }
    environment.filters.update(helpers)
    environment.globals["zip"] = zip
    return environment


def as_html(description: Description) -> str:
    return _templates().get_template("result.html").render(description=description)


def as_page(title: str, sections: Sequence[Section], provenance: Sequence[Listing]) -> str:
    """A whole report."""
    closing = {"heading": tr("Priors, versions and seeds"), "tables": provenance}
    return (
        _templates()
        .get_template("page.html")
        .render(language=language(), title=title, sections=sections, closing=closing)
    )
