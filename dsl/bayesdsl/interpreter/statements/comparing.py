"""`compare`: all the submodels of one formula, or a list of formulas, of earlier tests or of model blocks."""

from collections.abc import Mapping

from bayesdsl.analysis.comparing import Comparison, check_same_data
from bayesdsl.analysis.outcome import Outcome
from bayesdsl.analysis.testing import Test
from bayesdsl.errors import BayesError
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.questions import log_prior_odds
from bayesdsl.interpreter.statement import SEED, TWO_WAY_EXAMPLE, WIDTH, Call, Statement
from bayesdsl.interpreter.statements import formula_models, models
from bayesdsl.messages import N_, tr
from bayesdsl.results.record import About
from bayesdsl.syntax import nodes


def _compare_tests(label: str | None, tests: Mapping[str, Test], arguments: Arguments) -> Outcome:
    """The H1 models of tests made earlier, each under its own priors."""
    if len(tests) < 2:
        raise BayesError(tr("compare needs two or more different tests."))
    names, firsts = list(tests), [test.first for test in tests.values()]
    check_same_data(firsts, names)
    log_prior = log_prior_odds(arguments, names)
    arguments.finish()
    abouts = [test.about for test in tests.values()]
    notes = list(dict.fromkeys(note for about in abouts for note in about.notes))
    kind, texts = tr("comparison of {count} models", count=len(names)), [about.hypotheses[0] for about in abouts]
    about = About(label, kind, abouts[0].data, texts, notes, parameter=abouts[0].parameter, priors=abouts[0].priors)
    return Comparison(about, names, firsts, log_prior).made_from(tests[names[0]].source)


def _compare(call: Call) -> Outcome:
    formulas = [item for item in call.node.items if isinstance(item, nodes.Formula)]
    names = [item for item in call.node.items if isinstance(item, nodes.Name)]
    arguments = call.arguments(
        item for item in call.node.items if not isinstance(item, nodes.Formula | nodes.Name | nodes.Versus)
    )
    if formulas and names:
        hint = tr("To name a comparison, write: m <- compare y ~ a * b")
        raise BayesError(tr("compare takes formulas or the names of models, but not both."), hint, span=names[0].span)
    if formulas:
        return formula_models.compare(call.label, formulas, arguments)
    if not names:
        raise BayesError(
            tr("compare needs a formula, or the names of models."), tr("Write: {usage}", usage=tr(COMPARE.usage))
        )
    values = {name.text: arguments.evaluate(name) for name in names}
    if len(tests := {name: value for name, value in values.items() if isinstance(value, Test)}) == len(values):
        return _compare_tests(call.label, tests, arguments)
    return models.compare(call.label, names, arguments)


COMPARE = Statement(
    "compare",
    _compare,
    N_("compare FORMULA, or compare FORMULA, FORMULA ..., or compare MODEL, MODEL ..."),
    N_("Compares every submodel of a formula, or else several formulas, tests or model blocks with the last."),
    {
        **formula_models.ARGUMENTS,
        "family": N_("linear, logistic, poisson, negative_binomial or ordinal"),
        "model_prior": N_("uniform (the default) or beta_binomial, over a formula's submodels"),
        "odds": N_("a prior weight for each listed model"),
        "method": N_("for model blocks: quadrature, bridge or nested"),
        **WIDTH,
        **SEED,
    },
    TWO_WAY_EXAMPLE + "compare y ~ a * b",
)
