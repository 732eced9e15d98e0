"""`plot`."""

import re

from bayesdsl.analysis import following
from bayesdsl.analysis.outcome import Finished, Outcome, Plots
from bayesdsl.analysis.testing import Test
from bayesdsl.errors import BayesError, listing
from bayesdsl.interpreter.statement import Call, Statement
from bayesdsl.interpreter.statements.following import DEFAULT_THRESHOLD
from bayesdsl.interpreter.values import one_of
from bayesdsl.messages import N_, tr
from bayesdsl.render import notation
from bayesdsl.render.accounts import describe
from bayesdsl.render.chart import Chart
from bayesdsl.render.charts import panels
from bayesdsl.render.description import Figure
from bayesdsl.syntax import nodes

_FORMATS = (".png", ".svg", ".pdf")


def plots(outcome: Outcome) -> Plots:
    """Its own, and those of the analyses that can follow its test."""
    if (test := outcome.main_test()) is None:
        return outcome.plots()
    return outcome.plots() | {
        "sequential": lambda: following.sequential(test, DEFAULT_THRESHOLD).record(),
        "sensitivity": lambda: following.sensitivity(test, {}).record(),
    }


def _title(outcome: Outcome) -> str:
    if isinstance(outcome, Test) and outcome.size == 1:
        return f"{outcome.about.heading}; BF10 = {notation.from_log(float(outcome.evidence.log_bf[0]))}"
    return outcome.about.heading if isinstance(outcome, Test | following.FollowUp) else describe(outcome.record()).title


def _plot(call: Call) -> Outcome:
    outcome, (first, *rest) = call.subject(), call.node.items or [None]
    if not (kinds := plots(outcome)):
        raise BayesError(tr("There is no plot for this kind of result."))
    kind = next(iter(kinds))
    if rest and isinstance(word := rest[0], nodes.Name):
        try:
            kind, rest = one_of(tr("The kind of plot"), word.text, kinds), rest[1:]
        except BayesError as error:
            raise error.at(word.span) from None
    arguments, host = call.arguments(rest), call.scope.host
    written, title = arguments.text("file"), arguments.text("title")
    path = host.check_output(host.path(written or "."))
    if written is not None and path.suffix.lower() not in _FORMATS:
        raise BayesError(tr("A figure's file must end in {endings}.", endings=listing(_FORMATS, "or")), argument="file")
    stem = re.sub(r"\W+", "-", first.text)[:40] if isinstance(first, nodes.Name) else "figure"
    chart = Chart(_title(outcome) if title is None else title, panels(kinds[kind]()), f"{stem}-{kind}")
    return Finished(Figure(host.draw(chart, path, written is not None), (), chart))


PLOT = Statement(
    "plot",
    _plot,
    "plot NAME [KIND] [file=]",
    N_("Draws a result. For a test, KIND is posterior, likelihood, sequential, sensitivity or pvalue."),
    {
        "file": N_("a .png, .svg or .pdf file; with none, a window opens"),
        "title": N_('in place of the usual; "" for none'),
    },
    'test coin k=65 n=100\nplot coin likelihood file="coin.png"',
)
