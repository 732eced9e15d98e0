"""`sequential`, `sensitivity`, `plot` and `report`: further questions about a result."""

import re
from dataclasses import replace

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.inference.domains import Domain
from bayesdsl.inference.hypothesis import Spread
from bayesdsl.inference.priors import Dirichlet, Distribution
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.catalog.topics import STATEMENTS
from bayesdsl.interpreter.expressions import Evaluator
from bayesdsl.interpreter.questions import fitted
from bayesdsl.interpreter.scope import Scope
from bayesdsl.interpreter.values import as_numbers, noun, one_of
from bayesdsl.numerics.arrays import Floats, check_length, pick
from bayesdsl.results.description import Figure, Message, Outcome
from bayesdsl.results.question import ParameterQuestion
from bayesdsl.results.sensitivity import Sensitivity
from bayesdsl.results.sequential import Sequential
from bayesdsl.results.tested import Tested
from bayesdsl.results.verdict import Verdict
from bayesdsl.syntax import nodes

THRESHOLD = Domain("above 1", lambda x: (x > 1) & np.isfinite(x))
DEFAULT_THRESHOLD = 10
FIGURE_FORMATS = (".png", ".svg", ".pdf")


def subject(scope: Scope, command: nodes.Command) -> Outcome:
    """The result that a statement's first word names."""
    first = command.items[0] if command.items else None
    if first is None or not isinstance(first, nodes.Expression):
        raise BayesError(f"{command.verb} needs the name of a result.", f"Write: {STATEMENTS[command.verb].usage}")
    value = Evaluator(scope)(first)
    if not isinstance(value, Outcome):
        raise BayesError(f"{command.verb} needs a result, but this is {noun(value)}.", span=first.span)
    return value


def _as_test(outcome: Outcome, verb: str) -> Verdict:
    if not isinstance(test := outcome.main_test(), Verdict):
        raise BayesError(f"{verb} needs a test of H1 against H0, but this is {outcome.noun}.")
    return test


def run_sequential(scope: Scope, command: nodes.Command, label: str | None) -> Sequential:
    test = _as_test(subject(scope, command), "sequential")
    arguments = Arguments(scope, command.items[1:], STATEMENTS["sequential"].arguments, "sequential")
    return Sequential(test, test.path(), arguments.number("threshold", THRESHOLD, DEFAULT_THRESHOLD))


def _check_fit(test: Tested, prior: Distribution) -> None:
    question = test.question.with_prior(prior.checked())
    if isinstance(question, ParameterQuestion):
        for claim in question.hypotheses:
            if isinstance(claim, Spread):
                fitted(claim.prior, claim.region, question.family)


def _sweep(test: Verdict, settings: dict[str, Floats], steps: int, own: float | None) -> Sensitivity:
    if not isinstance(test, Tested):
        return Sensitivity(test, settings, steps, test.log_bf_under(settings), own)
    prior, count = test.question.first_prior(), len(next(iter(settings.values())))
    assert prior is not None
    if any(len(values) > 1 for values in test.question.settings().values()):
        raise BayesError("This test's hypotheses already vary by row.", "Give it one prior, and vary that.")
    varied = {name: values[:, None] if isinstance(prior, Dirichlet) else values for name, values in settings.items()}
    _check_fit(test, replace(prior, **varied))
    if test.size > 1:  # a table of tests gives a curve for each of its rows
        check_length(count * test.size)
        rows = np.repeat(np.arange(test.size), count)
        stats = {name: pick(values, rows) for name, values in test.study.stats.items()}
        varied = {name: np.concatenate([values] * test.size) for name, values in varied.items()}
        data = {f"data {n}" if n in settings else n: v for n, v in stats.items() if len(v) > 1 and v.ndim == 1}
        shown = {name: values.ravel() for name, values in varied.items()} | (data or {"row": rows + 1.0})
        return Sensitivity(test, shown, steps, test.log_bf_with(replace(prior, **varied), stats), None)
    return Sensitivity(test, settings, steps, test.log_bf_with(replace(prior, **varied), test.study.stats), own)


def _prior_settings(test: Verdict) -> dict[str, float]:
    if not (settings := test.prior_settings()):
        raise BayesError("This test has no single prior to vary.")
    return settings


def _default_sensitivity(test: Verdict) -> Sensitivity:
    own, settings = _prior_settings(test), test.sensible_settings()
    name, values = next(iter(settings.items()))
    return _sweep(test, settings, len(values), own[name])


def run_sensitivity(scope: Scope, command: nodes.Command, label: str | None) -> Sensitivity:
    test = _as_test(subject(scope, command), "sensitivity")
    own = _prior_settings(test)
    for item in command.items[1:]:
        if isinstance(item, nodes.Argument) and item.name.text not in own:
            message = f"This test's prior has no parameter {item.name.text}."
            raise BayesError(message, f"It has {listing(own)}.", span=item.name.span)
    arguments = Arguments(scope, command.items[1:], own, "sensitivity")
    axes = {name: as_numbers(name, arguments.value(name)) for name in arguments.given}
    if not axes:
        return _default_sensitivity(test)
    varying = [name for name, values in axes.items() if len(values) > 1]
    if len(varying) > 2:
        raise BayesError("At most two parameters can vary at once.")
    names = [*varying, *(name for name in axes if name not in varying)]
    check_length(float(np.prod([float(len(values)) for values in axes.values()])))
    grids = np.meshgrid(*(axes[name] for name in reversed(names)), indexing="ij")
    first = axes[names[0]]
    on_curve = (
        all((axes[name] == own[name]).all() for name in names[1:]) and first.min() <= own[names[0]] <= first.max()
    )
    settings = {name: grid.ravel() for name, grid in zip(names, reversed(grids), strict=True)}
    return _sweep(test, settings, len(first), own[names[0]] if on_curve else None)


def plot_kinds(outcome: Outcome) -> list[str]:
    return [*outcome.charts(), *(("sequential", "sensitivity") if outcome.main_test() else ())]


def run_plot(scope: Scope, command: nodes.Command, label: str | None) -> Figure:
    outcome, rest = subject(scope, command), command.items[1:]
    if not (kinds := plot_kinds(outcome)):
        raise BayesError(f"There is no plot for {outcome.noun}.")
    kind = kinds[0]
    if rest and isinstance(rest[0], nodes.Name):
        try:
            kind, rest = one_of(f"A plot of {outcome.noun}", rest[0].text, kinds), rest[1:]
        except BayesError as error:
            raise error.at(rest[0].span) from None
    arguments = Arguments(scope, rest, STATEMENTS["plot"].arguments, "plot")
    written = arguments.text("file")
    path = scope.host.check_output(scope.host.path(written or "."))
    if written is not None and path.suffix.lower() not in FIGURE_FORMATS:
        raise BayesError(f"A figure's file must end in {listing(FIGURE_FORMATS, 'or')}.", argument="file")
    if kind not in outcome.charts():
        test = _as_test(outcome, "plot")
        outcome = (
            Sequential(test, test.path(), DEFAULT_THRESHOLD) if kind == "sequential" else _default_sensitivity(test)
        )
    chart, first = outcome.charts()[kind](), command.items[0]
    stem = re.sub(r"\W+", "-", first.text)[:40] if isinstance(first, nodes.Name) else "figure"
    title = arguments.text("title")
    chart = chart._replace(name=f"{stem}-{kind}", title=chart.title if title is None else title)
    return Figure(scope.host.draw(chart, path, written is not None), chart)


def run_report(scope: Scope, command: nodes.Command, label: str | None) -> Message:
    outcome = subject(scope, command)
    Arguments(scope, command.items[1:], (), "report")
    return Message(outcome.sentence())
