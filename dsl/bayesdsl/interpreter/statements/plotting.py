"""`plot`."""

import re

from bayesdsl.analysis import curves, following
from bayesdsl.analysis.outcome import Finished, Outcome, Plots
from bayesdsl.analysis.testing import Test
from bayesdsl.errors import BayesError, listing
from bayesdsl.inference.priors import Distribution, Prior
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.expressions import Evaluator
from bayesdsl.interpreter.statement import WIDTH, Call, Statement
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

_MOST_PRIORS = 8
_FORMATS = (".png", ".svg", ".pdf")


def plots(outcome: Outcome) -> Plots:
    """Its own, and those of the analyses that can follow its test."""
    own = outcome.plots() | (outcome.source.plots(outcome.about.level) if outcome.source else {})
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
    outcome, arguments = call.at_level(rest)
    stem = re.sub(r"\W+", "-", first.text)[:40] if isinstance(first, nodes.Name) else "figure"
    title = "" if kind in ("data", "residuals", "means") else _title(outcome)
    return Chart(title, panels(plots(outcome)[kind]()), f"{stem}-{kind}"), arguments


def _of_prior(prior: Distribution) -> Chart:
    if not isinstance(prior, Prior) or prior.size > _MOST_PRIORS:
        raise BayesError(tr("A plot can show {most} priors at most, each of one number.", most=_MOST_PRIORS))
    names = [notation.distribution(prior.take(slice(row, row + 1))) for row in range(prior.size)]
    return Chart(
        "" if names[1:] else names[0], panels(curves.of_prior(prior, names if names[1:] else [""])), prior.name
    )


def _plot(call: Call) -> Outcome:
    first, *rest = call.node.items or [None]
    if isinstance(first, nodes.Formula):
        arguments = call.arguments(rest)
        chart = Chart("", panels(formula_source(first, arguments).data_plot(arguments.level())), "data")
    elif isinstance(first, nodes.Expression) and isinstance(prior := Evaluator(call.scope)(first), Distribution):
        chart, arguments = _of_prior(prior), call.arguments(rest)
    else:
        chart, arguments = _of_result(call)
    host, (written, title, x_label, y_label) = call.scope.host, map(arguments.text, ("file", "title", "xlab", "ylab"))
    arguments.finish()
    labelled = [panel.labelled(x_label, y_label) for panel in chart.panels]
    chart = chart._replace(title=chart.title if title is None else title, panels=labelled)
    if host.folder is None and written is None:
        return Finished(Figure(chart.title, (), chart))
    path = host.check_output(host.path(written or "."))
    if written is not None and path.suffix.lower() not in _FORMATS:
        raise BayesError(tr("A figure's file must end in {endings}.", endings=listing(_FORMATS, "or")), argument="file")
    place, *warnings = host.draw(chart, path, written is not None)
    return Finished(Figure(place, warnings, chart))


PLOT = Statement(
    "plot",
    _plot,
    N_("plot NAME [KIND] [file=], or plot FORMULA [data=] [file=], or plot PRIOR"),
    N_(
        "Draws data, a prior or a result. For a test, KIND is posterior, likelihood, data, residuals, sequential, "
        "sensitivity or pvalue."
    ),
    {
        "file": N_("a .png, .svg or .pdf file; with none, a window opens"),
        "title": N_('in place of the usual; "" for none'),
        "xlab": N_("the label of the horizontal axis"),
        "ylab": N_("the label of the vertical axis"),
        **DATA,
        **WIDTH,
    },
    'test coin k=65 n=100\nplot coin likelihood file="coin.png"',
)
