"""`plot`."""

import re

from bayesdsl.analysis import following
from bayesdsl.analysis.outcome import Finished, Outcome, Plots
from bayesdsl.analysis.testing import Test
from bayesdsl.errors import BayesError, listing
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.statement import Call, Statement
from bayesdsl.interpreter.statements.describing import DATA, formula_source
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
    own = outcome.plots() | (outcome.source.plots() if outcome.source else {})
    if (test := outcome.main_test()) is None:
        return own
    return own | {
        "sequential": lambda: following.sequential(test, DEFAULT_THRESHOLD).record(),
        "sensitivity": lambda: following.sensitivity(test, {}).record(),
    }


def _title(outcome: Outcome) -> str:
    if isinstance(outcome, Test) and outcome.size == 1:
        return f"{outcome.about.heading}; BF10 = {notation.from_log(float(outcome.evidence.log_bf[0]))}"
    return outcome.about.heading if isinstance(outcome, Test | following.FollowUp) else describe(outcome.record()).title


def _of_result(call: Call) -> tuple[Chart, Arguments]:
    outcome, (first, *rest) = call.subject(), call.node.items
    if not (kinds := plots(outcome)):
        raise BayesError(tr("There is no plot for this kind of result."))
    kind = next(iter(kinds))
    if rest and isinstance(word := rest[0], nodes.Name):
        try:
            kind, rest = one_of(tr("The kind of plot"), word.text, kinds), rest[1:]
        except BayesError as error:
            raise error.at(word.span) from None
    stem = re.sub(r"\W+", "-", first.text)[:40] if isinstance(first, nodes.Name) else "figure"
    title = "" if kind in ("data", "residuals", "means") else _title(outcome)
    return Chart(title, panels(kinds[kind]()), f"{stem}-{kind}"), call.arguments(rest)


def _plot(call: Call) -> Outcome:
    if isinstance(first := next(iter(call.node.items), None), nodes.Formula):
        arguments = call.arguments(call.node.items[1:])
        chart = Chart("", panels(formula_source(first, arguments).data_plot()), "data")
    else:
        chart, arguments = _of_result(call)
    host, (written, title, x_label, y_label) = call.scope.host, map(arguments.text, ("file", "title", "xlab", "ylab"))
    arguments.finish()
    path = host.check_output(host.path(written or "."))
    if written is not None and path.suffix.lower() not in _FORMATS:
        raise BayesError(tr("A figure's file must end in {endings}.", endings=listing(_FORMATS, "or")), argument="file")
    labelled = [panel.labelled(x_label, y_label) for panel in chart.panels]
    chart = chart._replace(title=chart.title if title is None else title, panels=labelled)
    return Finished(Figure(host.draw(chart, path, written is not None), (), chart))


PLOT = Statement(
    "plot",
    _plot,
    "plot NAME [KIND] [file=], or plot FORMULA [data=] [file=]",
    N_(
        "Draws data, or a result. For a test, KIND is posterior, likelihood, data, residuals, sequential, "
        "sensitivity or pvalue."
    ),
    {
        "file": N_("a .png, .svg or .pdf file; with none, a window opens"),
        "title": N_('in place of the usual; "" for none'),
        "xlab": N_("the label of the horizontal axis"),
        "ylab": N_("the label of the vertical axis"),
        **DATA,
    },
    'test coin k=65 n=100\nplot coin likelihood file="coin.png"',
)
