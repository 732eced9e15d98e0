"""`describe` and `coefficients`."""

from dataclasses import replace

from bayesdsl.analysis import describing
from bayesdsl.analysis.comparing import SubmodelComparison
from bayesdsl.analysis.outcome import Finished, Outcome
from bayesdsl.analysis.testing import Belief, Test, estimates_of
from bayesdsl.errors import BayesError
from bayesdsl.inference.domains import NUMBER_OR_MISSING
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.formulas.frame import build_frame
from bayesdsl.interpreter.formulas.source import Source
from bayesdsl.interpreter.formulas.subjects import by_subject
from bayesdsl.interpreter.statement import TWO_WAY_EXAMPLE, WIDTH, Call, Statement
from bayesdsl.interpreter.statements.formula_models import ARGUMENTS
from bayesdsl.interpreter.values import as_vector
from bayesdsl.messages import N_, tr, trn
from bayesdsl.results.curves import Effects
from bayesdsl.results.record import About
from bayesdsl.results.tests import PosteriorResult
from bayesdsl.syntax import nodes
from bayesdsl.syntax.unparse import unparse
from bayesdsl.tables.table import Table

DATA = {name: ARGUMENTS[name] for name in ("data", "subject")}


def formula_source(formula: nodes.Formula, arguments: Arguments, *, keep_gaps: bool = False) -> Source:
    """The formula's data, averaged for each subject and cell if there are subjects."""
    frame = build_frame([formula], arguments, keep_gaps=keep_gaps and "subject" not in arguments)
    is_numeric = frame.response is not None and frame.columns[frame.response].kind != "text" and not frame.event
    return Source(by_subject(frame, is_normal=is_numeric))


def _describe(call: Call) -> Outcome:
    first, *rest = call.node.items or [None]
    arguments = call.arguments(rest)
    if isinstance(first, nodes.Formula):
        frame = (source := formula_source(first, arguments, keep_gaps=True)).frame
        name, columns, notes = frame.response, source.predictors, frame.notes
    elif isinstance(first, nodes.Expression):
        table, name = arguments.evaluate(first, as_written=True), None
        table = table if isinstance(table, Table) else Table.of({unparse(first): as_vector(unparse(first), table)})
        columns, notes = {name: table.column(name) for name in table.names}, table.notes
    else:
        raise BayesError(tr("describe needs a table or a formula."), tr("Write: {usage}", usage=tr(DESCRIBE.usage)))
    arguments.finish()
    if not (size := len(frame.columns[name]) if name else len(next(iter(columns.values()), ()))):
        raise BayesError(tr("There are no data to describe."))
    for label, column in (frame.columns if name else columns).items():
        NUMBER_OR_MISSING.check(label, column.values)
    rows = trn("{count} row", "{count} rows", size)
    if name is None:
        flaws = [column.flaw for column in columns.values() if column.flaw]
        record = describing.by_column(About(call.label, tr("description"), rows, notes=[*notes, *flaws]), columns)
    else:
        about = About(call.label, tr("description of {response}", response=name), rows, notes=notes, parameter=name)
        record = describing.by_cell(about, frame.columns[name], columns)
    return Finished(record, record.about)


def _coefficients(call: Call) -> Outcome:
    outcome, _ = call.at_level(call.node.items[1:])
    if not (outcome.about.priors and isinstance(outcome, Test | Belief | SubmodelComparison)):
        raise BayesError(tr("coefficients needs a test of a model, or a comparison of a formula's submodels."))
    about, estimates = outcome.about, estimates_of(outcome.posterior.shown or outcome.posterior, outcome.about.level)
    notes = (
        [tr("Covariates are centred, so the intercept is at their means.")]
        if outcome.source.model.frame.covariates
        else []
    )
    if isinstance(outcome, SubmodelComparison):
        about = replace(
            about,
            hypotheses=[
                tr(
                    "Averaged over {count:,} models. One that lacks a term counts its effect as zero.",
                    count=len(outcome.names),
                )
            ],
        )
    about = replace(
        about, label=call.label, kind=tr("coefficients of {response}", response=about.parameter), notes=notes
    )
    return Finished(
        PosteriorResult(about, estimates, None, {}),
        about,
        {"posterior": Effects(estimates, about.parameter, ratio=about.ratio)},
    )


DESCRIBE = Statement(
    "describe",
    _describe,
    N_("describe TABLE, or describe FORMULA [data=]"),
    N_("The size, mean, standard deviation, median and range of each column or cell, and counts of categories."),
    DATA,
    TWO_WAY_EXAMPLE + "describe y ~ a + b",
)
COEFFICIENTS = Statement(
    "coefficients",
    _coefficients,
    "coefficients NAME",
    N_("Every effect of a model in the data's units, averaged over the models if NAME compares them."),
    WIDTH,
    TWO_WAY_EXAMPLE + "m <- compare y ~ a + b\ncoefficients m",
)
