"""`test`, `meta`, `posterior` and `update`."""

from dataclasses import replace

import numpy as np

from bayesdsl.analysis.outcome import Outcome
from bayesdsl.analysis.testing import Belief
from bayesdsl.errors import BayesError, listing
from bayesdsl.inference.families.meta import MetaModel
from bayesdsl.inference.families.model import ParameterModel
from bayesdsl.inference.generalised.model import EACH_ROW
from bayesdsl.inference.model import hypothesis_names
from bayesdsl.interpreter import summary_models
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.catalog import FAMILIES, OPTIONS, PARAMETERS, STATISTICS
from bayesdsl.interpreter.expressions import Evaluator
from bayesdsl.interpreter.formulas.outcomes import read_outcomes
from bayesdsl.interpreter.formulas.simple import FORMULA_FAMILIES, simple_study
from bayesdsl.interpreter.formulas.source import Source
from bayesdsl.interpreter.questions import log_prior_odds
from bayesdsl.interpreter.sides import Side, split_sides
from bayesdsl.interpreter.statement import SEED, WIDTH, Call, Statement
from bayesdsl.interpreter.statements import beliefs, formula_models, models
from bayesdsl.interpreter.statements.formula_models import Prepared
from bayesdsl.interpreter.study import Study
from bayesdsl.interpreter.summaries import statistics, summary_study, table_notes
from bayesdsl.interpreter.values import by_category
from bayesdsl.messages import N_, tr
from bayesdsl.syntax import nodes
from bayesdsl.syntax.unparse import unparse

_SUMMARIES = {name: statistic.meaning for name, statistic in STATISTICS.items()}
_FAMILY = {"family": N_("the test to use, where the data would choose another")}
_RAW_DATA = {**formula_models.ARGUMENTS, "partial": N_("variables to hold in a correlation, as in partial=age + sex")}
_COMPUTING = {"odds": N_("prior odds of H1 to H0 (1)"), "method": ", ".join(summary_models.METHODS), **WIDTH, **SEED}


def _data(sides: list[Side], arguments: Arguments) -> Study | Prepared:
    formulas = [side.formula for side in sides if side.formula]
    if not formulas:
        return summary_models.configured(summary_study(arguments), sides, arguments)
    if not sides[0].formula:
        raise BayesError(tr("The formula goes before vs."), span=formulas[0].span)
    family = arguments.word("family", FORMULA_FAMILIES)
    data = formula_models.prepared(formulas, arguments, family)
    if (study := simple_study(data.frame, arguments, family, data.counted)) is None:
        return data
    source = Source(data.frame)
    if study.family.name in ("ab", "rates"):
        if (wider := _if_overdispersed(data, sides, arguments)) is not None:
            return wider
        source = Source(
            data.frame, counted=data.counted, outcomes=read_outcomes(data.frame, data.counted or "", arguments)[0]
        )
    return summary_models.configured(replace(study, source=source), sides, arguments)


def _if_overdispersed(data: Prepared, sides: list[Side], arguments: Arguments) -> Prepared | None:
    """Two groups' totals would overstate the evidence if the rows within them vary more than their family allows."""
    frame, counts = data.frame, data.frame.columns[data.frame.response or ""].values
    if not (frame.trials or data.counted == "poisson") or not arguments.flag("overdispersion", True) or frame.size < 3:
        return None
    if not counts.any() or (frame.trials and np.array_equal(counts, frame.columns[frame.trials].values)):
        return None
    unused = dict(arguments.unused)
    wider = formula_models.with_models(data, arguments)
    if wider.made[0].terms[-1] != EACH_ROW and getattr(wider.made[0], "family", "") != "negative_binomial":
        arguments.unused = unused
        return None
    claims = (claim for side in sides for claim in side.claims)
    if (
        any(side.prior for side in sides)
        or len(sides) > 1
        or any(
            not isinstance(claim, nodes.Relation) or {*map(unparse, claim.operands)} & PARAMETERS for claim in claims
        )
    ):
        raise BayesError(
            wider.frame.notes[0],
            tr("That model takes fixed_scale= for its prior, and a direction by the groups' names, as in a > b."),
        )
    return wider


def _test(call: Call) -> Outcome:
    sides, others = split_sides(call.node)
    arguments = call.arguments(others)
    study = None if "draws" in arguments else _data(sides, arguments)
    if isinstance(study, Prepared):
        return formula_models.test(call.label, study, sides, arguments)
    if any(side.unconstrained for side in sides):
        raise BayesError(tr("unconstrained goes with an order among the levels of a linear model."))
    if study is None:
        return models.test_draws(call.label, sides, arguments)
    study, found = summary_models.models_of(study, sides, arguments)
    if call.statement is META:
        study, found = summary_models.pooled(study, found, arguments)
    log_odds = log_prior_odds(arguments, hypothesis_names(len(sides)) if len(sides) > 2 else ())
    words = summary_models.about(call.label, study, found, arguments.level())
    arguments.finish()
    return summary_models.conclusion(words, study, found, log_odds)


def _meta(call: Call) -> Outcome:
    if formula := next((item for item in call.node.items if isinstance(item, nodes.Formula)), None):
        hint = tr("For example: {example}", example="meta t=d$t n=d$n")
        raise BayesError(tr("meta takes summary statistics about one parameter."), hint, span=formula.span)
    return _test(call)


def _posterior(call: Call) -> Outcome:
    sides, others = split_sides(call.node)
    study, one_prior = (
        _data(sides, arguments := call.arguments(others)),
        tr("posterior takes one prior, and compares nothing."),
    )
    if len(sides) > 1:
        raise BayesError(one_prior, tr("To compare hypotheses, use test."))
    if isinstance(study, Prepared):
        return formula_models.posterior(call.label, study, sides[0], arguments)
    study, (model, *_) = summary_models.models_of(study, sides, arguments, with_null=False)
    level = arguments.level()
    arguments.finish()
    if not isinstance(model, ParameterModel):
        raise BayesError(tr("posterior is about one parameter, and a {test} has several.", test=tr(study.family.title)))
    if model.prior is None:
        raise BayesError(one_prior, tr("To compare hypotheses, use test."))
    return summary_models.belief(summary_models.about(call.label, study, [model], level), study, model)


def _update(call: Call) -> Outcome:
    if isinstance(call.node, nodes.UpdateBeliefs):
        return beliefs.update(call)
    old = Evaluator(call.scope)(call.node.label)
    if not (isinstance(old, Outcome) and isinstance(origin := getattr(old, "origin", None), summary_models.Origin)):
        hint = tr("To add evidence to hypotheses, write: update NAME given EVIDENCE")
        raise BayesError(tr("update adds counts to a test of counts, and {name} is not one.", name=call.label), hint)
    family, data = FAMILIES[origin.family], origin.models[0].data
    if not family.adds_up or isinstance(origin.models[0], MetaModel):
        hint = tr("Test all the data together, or combine separate studies with meta.")
        raise BayesError(tr("update adds counts, and the statistics of this test do not add up."), hint)
    arguments, stats = Arguments(call.scope, call.node.items, family.forms[0], "update"), dict(data.stats)
    if absent := [name for name in family.forms[0] if name not in arguments]:
        raise BayesError(tr("update also needs {names}.", names=listing(absent)))
    values = {name: arguments.value(name) for name in family.forms[0]}
    if not set(table_notes(values.get("table"))) <= set(old.about.notes):
        hint = tr("Give the new counts as a matrix, in the same order as the old.")
        raise BayesError(
            tr("The new table's rows and columns are not labelled as the old one's."), hint, argument="table"
        )
    for name, more in statistics(family, values).items():
        more = by_category(
            values[name], more, origin.groups if name == "counts" else (), order_is_plain=origin.order_is_plain
        )
        if more.shape[1:] != stats[name].shape[1:] or len(more) not in (1, data.size):
            raise BayesError(tr("The new {name} must have the same shape as the old.", name=name), argument=name)
        stats[name] = stats[name] + more
    study = Study(family, stats, groups=origin.groups, options=data.options, order_is_plain=origin.order_is_plain)
    data = replace(data, stats=stats, sample=None)
    found, words = (
        [replace(model, data=data) for model in origin.models],
        replace(old.about, label=call.label, data=summary_models.data_text(study)),
    )
    if isinstance(old, Belief) and isinstance(found[0], ParameterModel):
        return summary_models.belief(words, study, found[0])
    return summary_models.conclusion(words, study, found, origin.log_odds)


TEST = Statement(
    "test",
    _test,
    "test [NAME] DATA [H1] [vs H0]",
    N_("How strongly the data favour H1 over H0."),
    {
        **_SUMMARIES,
        **_FAMILY,
        "draws": N_("posterior draws of one parameter, with the prior= that they were drawn under"),
        **(OPTIONS | _RAW_DATA),
        **_COMPUTING,
    },
    "test coin k=65 n=100 prior=beta(1, 1) vs p=0.5",
    "labelled",
)
META = Statement(
    "meta",
    _meta,
    "meta [NAME] DATA [H1] [vs H0]",
    N_("Tests the mean effect of several studies, and whether they differ."),
    {
        **_SUMMARIES,
        **_FAMILY,
        "effects": N_("averaged (the default), common or random"),
        "tau": N_("the prior of the standard deviation among the studies' effects"),
        **OPTIONS,
        **_COMPUTING,
    },
    "meta t=[2.1, 1.4, 2.6] n=[30, 42, 25] delta>0",
    "labelled",
)
POSTERIOR = Statement(
    "posterior",
    _posterior,
    "posterior [NAME] DATA [prior=]",
    N_("What to believe about a parameter or a model's effects: medians, means and intervals."),
    {**_SUMMARIES, **_FAMILY, **_RAW_DATA, **OPTIONS, **WIDTH, **SEED},
    "posterior k=65 n=100 prior=beta(2, 2)",
    "labelled",
)
UPDATE = Statement(
    "update",
    _update,
    N_("update NAME COUNTS, or update NAME given EVIDENCE"),
    N_("Adds counts to a test, or evidence to a set of hypotheses, and rebinds the name."),
    {},
    "test coin k=40 n=60\nupdate coin k=25 n=40",
    "own",
)
