"""`test`, `meta`, `posterior`, and `update` with more counts."""

from dataclasses import replace

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.inference import posterior
from bayesdsl.inference.axes import HALF_LINE, REAL_LINE
from bayesdsl.inference.domains import require
from bayesdsl.inference.engine import SAMPLING_METHODS, NoData
from bayesdsl.inference.families.categorical import SAMPLING_PLANS
from bayesdsl.inference.families.random_effects import RandomEffects, landmarks, median_distance, tabulate
from bayesdsl.inference.families.two_proportions import WIDEST_BASELINE
from bayesdsl.inference.hypothesis import Spread
from bayesdsl.inference.priors import Beta, InverseGamma, Normal, Prior
from bayesdsl.interpreter.arguments import DEFAULT_SEED, Arguments
from bayesdsl.interpreter.catalog.continuous import T_IN_RAW_UNITS, two_samples
from bayesdsl.interpreter.catalog.counted import AB_WITH_BETA, BASELINE
from bayesdsl.interpreter.catalog.topics import METHODS, STATEMENTS
from bayesdsl.interpreter.expressions import Evaluator
from bayesdsl.interpreter.formulas.frame import Frame, build_frame
from bayesdsl.interpreter.formulas.simple import FORMULA_FAMILIES, simple_study
from bayesdsl.interpreter.formulas.subjects import normal_frame
from bayesdsl.interpreter.questions import joint_question, log_prior_odds, parameter_hypotheses, read_prior
from bayesdsl.interpreter.scope import Scope
from bayesdsl.interpreter.sides import Side, split_sides
from bayesdsl.interpreter.summaries import checked, statistic, summary_study, table_notes
from bayesdsl.interpreter.values import by_category, common_length, noun
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.results import wording
from bayesdsl.results.belief import Belief
from bayesdsl.results.description import Outcome
from bayesdsl.results.meta import Meta
from bayesdsl.results.question import ParameterQuestion, Question, hypothesis_names
from bayesdsl.results.study import ParameterFamily, Study
from bayesdsl.results.tested import RankedHypotheses, Tested
from bayesdsl.syntax import nodes


def _baseline(arguments: Arguments) -> Normal:
    prior = arguments.value("baseline") if "baseline" in arguments else BASELINE
    if not (isinstance(prior, Normal) and prior.size == 1 and max(abs(prior.mean[0]), prior.sd[0]) <= WIDEST_BASELINE):
        message = tr(
            "baseline must be one normal prior, with a mean and an SD no larger than {most:g}.", most=WIDEST_BASELINE
        )
        raise BayesError(message, tr("For example: baseline=normal(0, 1)"), argument="baseline")
    return prior


def _with_variance(study: Study, variance: str) -> Study:
    if "t" in study.stats:
        if variance == "unequal":
            hint = tr("Give mean1, sd1, n1, mean2, sd2 and n2, or the raw data.")
            message = tr("Unequal variances need each group's standard deviation, not just t.")
            raise BayesError(message, hint, argument="variance")
        return study
    samples = two_samples(study.stats, variance)
    if variance == "unequal":
        require(
            samples.both_vary, "Unequal variances need at least 2 different values in each group", argument="variance"
        )
    study = replace(study, options={"variance": variance})
    if variance == "auto" and samples.is_unequal.any():
        note = (
            tr("The groups differ in both size and spread, so each has its own variance. To pool, add variance=equal.")
            if samples.size == 1
            else tr(
                "In rows where the groups differ in both size and spread ({count:,} of {size:,}), each has "
                "its own variance.",
                count=samples.is_unequal.sum(),
                size=samples.size,
            )
        )
        study = replace(study, notes=(*study.notes, note))
    return replace(study, title="two-sample t test with unequal variances") if samples.is_unequal.all() else study


def _with_options(study: Study, sides: list[Side], arguments: Arguments) -> Study:
    """Some arguments pick a variant of the family that the data chose."""
    family = study.family
    if family.name == "contingency":
        usual = "joint" if study.sample else "rows"  # a formula's two factors have no order, so neither was fixed
        return replace(study, options={"sampling": arguments.word("sampling", SAMPLING_PLANS) or usual})
    if family.name == "ab":
        priors = (read_prior(arguments.evaluate, side.prior, family, floats(0)) for side in sides if side.prior)
        if any(isinstance(prior, Beta) for prior in priors):
            return replace(study, family=AB_WITH_BETA)
        baseline = _baseline(arguments)
        note = tr("The prior of the grand logit is baseline = {prior}.", prior=wording.distribution(baseline))
        return replace(study, options={"baseline": baseline}, notes=(*study.notes, note))
    if family.name == "t" and arguments.word("units", ("standardised", "standardized", "raw")) == "raw":
        if "t" in study.stats:
            raise BayesError("A t statistic has no units.", "Give the means and standard deviations.", argument="units")
        study = replace(study, family=T_IN_RAW_UNITS)
    if family.name == "t" and "n1" in study.stats:
        return _with_variance(study, arguments.word("variance", ("auto", "equal", "unequal")) or "auto")
    return study


def _data(sides: list[Side], arguments: Arguments) -> Study | Frame:
    formulas = [side.formula for side in sides if side.formula]
    if not formulas:
        return _with_options(summary_study(arguments), sides, arguments)
    if not sides[0].formula:
        raise BayesError("The formula goes before vs.", span=formulas[0].span)
    family = arguments.word("family", FORMULA_FAMILIES)
    frame = normal_frame(build_frame(formulas, arguments), family, "success" in arguments)
    study = simple_study(frame, arguments, family)
    return frame if study is None else _with_options(study, sides, arguments)


def _tau_prior(study: Study, question: ParameterQuestion, arguments: Arguments) -> Prior:
    if "tau" in arguments:
        prior = arguments.value("tau")
        if not (
            isinstance(prior, Prior)
            and prior.size == 1
            and prior.support()[0] >= 0
            and prior.axis in (HALF_LINE, REAL_LINE)
        ):
            message = tr("tau must be one prior for a positive number.")
            raise BayesError(message, tr("For example: tau=half_normal(0.2)"), argument="tau")
        return prior
    scale, first, null = question.family.tau_scale, question.hypotheses[0], question.null_value()
    if scale is None:
        if first.size > 1 or (null is not None and len(null) > 1):
            raise BayesError(tr("The default prior of tau follows H1's, so with several of those, give tau=."))
        if null is None:  # an interval stands for its middle
            null = posterior.summarise(NoData(REAL_LINE), question.hypotheses[-1]).median
        scale = 0.15 * 2**0.5 * median_distance(first, float(null[0]), REAL_LINE)
    return InverseGamma(floats(1), floats(scale)).checked()


def _meta(
    label: str | None, study: Study, question: ParameterQuestion, arguments: Arguments, log_odds: Floats
) -> Outcome:
    usual = "common" if study.size == 1 else "averaged"  # one study says nothing of how studies differ
    if (effects := arguments.word("effects", ("averaged", "common", "random")) or usual) != "common":
        tau = _tau_prior(study, question, arguments)
        ends = [end for claim in question.hypotheses for end in landmarks(claim, question.family.axis)]
        scatter = tabulate(question.family.likelihood(study.stats, **study.options), tau, np.concatenate(ends))
        question = replace(question, random=RandomEffects(scatter), effects=effects)
        note = tr("The prior of the SD among studies is tau = {prior}.", prior=wording.distribution(tau))
        study = replace(study, notes=(*study.notes, note))
    arguments.finish(f"this {study.title or study.family.title}")
    return _outcome(label, study, question, log_odds)


def _rows(study: Study, question: Question) -> int:
    """How many tests the statement makes, once its data and hypotheses are known to agree on that."""
    claims = question.hypotheses if isinstance(question, ParameterQuestion) else ()
    lengths = {} if question.pooled else {name: len(values) for name, values in study.stats.items()}
    if not claims or any(claim.size > 1 for claim in claims):
        lengths |= {f"the hypotheses' {name}": len(values) for name, values in question.settings().items()}
        lengths |= {
            f"hypothesis {i + 1}": claim.size for i, claim in enumerate(claims) if claim.size not in lengths.values()
        }
    return common_length(lengths)


def _outcome(label: str | None, study: Study, question: Question, log_odds: Floats) -> Outcome:
    rows = _rows(study, question)
    if question.count > 2:
        return RankedHypotheses(label, study, question, log_odds)
    if len(log_odds) not in (1, rows):
        raise BayesError(
            "odds is one number, the prior odds of H1 to H0.", "For 1 to 4, write odds=1/4.", argument="odds"
        )
    return (Meta if question.pooled else Tested)(label, study, question, log_odds)


def run_test(scope: Scope, command: nodes.Command, label: str | None) -> Outcome:
    sides, others = split_sides(command)
    arguments = Arguments(scope, others, STATEMENTS[command.verb].arguments, command.verb)
    study = None if "draws" in arguments else _data(sides, arguments)
    if isinstance(study, Frame):
        from bayesdsl.interpreter.statements.linear import test_models

        return test_models(study, sides, arguments, command.verb, label)
    if any(side.unconstrained for side in sides):
        raise BayesError("unconstrained goes with an order among the levels of a linear model.")
    if study is None:
        from bayesdsl.interpreter.statements.models import test_draws

        return test_draws(sides, arguments, label)
    method, pooled = arguments.word("method", METHODS), command.verb == "meta"
    if pooled and (study.sample or not isinstance(study.family, ParameterFamily)):
        raise BayesError("meta takes summary statistics about one parameter.", "For example: meta t=d$t n=d$n")
    question: Question
    if isinstance(study.family, ParameterFamily):
        family = study.family
        study, hypotheses = parameter_hypotheses(
            arguments.evaluate, study, sides, with_null=command.verb != "posterior"
        )
        seed = arguments.seed() if method in SAMPLING_METHODS else DEFAULT_SEED
        question = ParameterQuestion(family, hypotheses, pooled, method, seed)
    else:
        study, question = joint_question(arguments.evaluate, study, sides, method)
    log_odds = log_prior_odds(arguments, hypothesis_names(len(sides)) if len(sides) > 2 else ())
    if pooled and isinstance(question, ParameterQuestion):
        return _meta(label, study, question, arguments, log_odds)
    arguments.finish(f"this {study.title or study.family.title}")
    if command.verb != "posterior":
        return _outcome(label, study, question, log_odds)
    if not isinstance(question, ParameterQuestion):
        raise BayesError(f"posterior is about one parameter, and a {study.family.title} has several.")
    if len(sides) > 1 or not isinstance(question.hypotheses[0], Spread):
        raise BayesError("posterior takes one prior, and compares nothing.", "To compare hypotheses, use test.")
    _rows(study, question)
    return Belief(label, study, question)


def run_update(scope: Scope, command: nodes.Command, label: str | None) -> Outcome:
    assert command.label is not None
    old = Evaluator(scope)(command.label)
    if not isinstance(old, Tested | Belief | RankedHypotheses):
        hint = "To add evidence to hypotheses, write: update NAME given EVIDENCE"
        raise BayesError(f"update adds counts to a test, but {command.label.text} is {noun(old)}.", hint)
    family, stats = old.study.family, dict(old.study.stats)
    if not family.adds_up or old.question.pooled:
        hint = "Test all the data together, or combine separate studies with meta."
        raise BayesError("update adds counts, and the statistics of this test do not add up.", hint)
    form = family.forms[0]
    arguments = Arguments(scope, command.items, form, "update")
    if absent := [name for name in form if name not in arguments]:
        raise BayesError(f"update also needs {listing(absent)}.")
    values = {name: arguments.value(name) for name in form}
    if not set(table_notes(values.get("table"))) <= set(old.study.notes):
        hint = "Give the new counts as a matrix, in the same order as the old."
        raise BayesError("The new table's rows and columns are not labelled as the old one's.", hint, argument="table")
    for name, more in checked(family, {name: statistic(name, value) for name, value in values.items()}).items():
        more = by_category(
            values[name], more, old.study.groups if name == "counts" else (), order_is_plain=old.study.order_is_plain
        )
        if more.shape[1:] != stats[name].shape[1:] or len(more) not in (1, old.study.size):
            raise BayesError(f"The new {name} must have the same shape as the old.", argument=name)
        stats[name] = stats[name] + more
    study = replace(old.study, stats=stats, sample=None)
    if isinstance(old, Belief):
        return Belief(label, study, old.question)
    return _outcome(label, study, old.question, old.log_odds)
