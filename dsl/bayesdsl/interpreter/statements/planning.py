"""`design`."""

import math

import numpy as np
from scipy import special

from bayesdsl.analysis.outcome import Outcome
from bayesdsl.analysis.planning import FixedDesign, sequential_design
from bayesdsl.errors import BayesError, listing
from bayesdsl.inference.domains import FRACTION, NUMBER, POSITIVE, between, whole_numbers
from bayesdsl.inference.hypothesis import EVERYWHERE, Hypothesis, Point
from bayesdsl.inference.planning.experiments import EXPERIMENTS, ABExperiment, Experiment
from bayesdsl.inference.planning.plan import LARGEST_N, Plan
from bayesdsl.inference.priors import Distribution
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.catalog import FAMILIES
from bayesdsl.interpreter.catalog.counted import AB, baseline_prior
from bayesdsl.interpreter.questions import fitted, parameter_hypotheses
from bayesdsl.interpreter.sides import split_sides
from bayesdsl.interpreter.statement import SEED, Call, Statement
from bayesdsl.interpreter.statements.following import THRESHOLD, threshold
from bayesdsl.interpreter.study import ParameterFamily, Study
from bayesdsl.interpreter.values import as_number
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import floats
from bayesdsl.render import notation
from bayesdsl.results.designs import Aim
from bayesdsl.results.record import About

_LONGEST_SEQUENCE, _MOST_RUNS, _DEFAULT_RUNS = 20_000, 1_000_000, 10_000
_SAMPLES = (N_("one-sample {test}"), N_("two-sample {test}"))


def _whole(arguments: Arguments, name: str, least: int, most: int, default: int) -> int:
    return int(arguments.number(name, whole_numbers(least, most), default))


def _truth(arguments: Arguments, family: ParameterFamily) -> Hypothesis | None:
    if "truth" not in arguments:
        return None
    value, axis = arguments.value("truth"), family.axis
    try:
        if isinstance(value, Distribution):
            return fitted(value, EVERYWHERE, family)
    except BayesError as error:
        raise BayesError(
            error.message, tr("Use a distribution on the parameter's own range."), argument="truth"
        ) from None
    return Point(
        floats(as_number("truth", value, between(axis.lower, axis.upper) if np.isfinite(axis.upper) else NUMBER))
    )


def _agrees(truth: Hypothesis, null: Hypothesis) -> bool:
    if not isinstance(truth, Point):
        return False
    if isinstance(null, Point):
        return bool(truth.value == null.value)
    return not null.is_unrestricted() and any(low <= truth.value <= high for low, high in null.region)


def _ab_experiment(arguments: Arguments, truth: Hypothesis | None) -> tuple[Experiment, Hypothesis | None, list[str]]:
    """With the true log odds ratio that `lift=` implies, and words for what is assumed."""
    if "rate" not in arguments or ("lift" in arguments and truth is not None):
        hint = tr("For example: {example}", example="design family=ab rate=0.05 lift=10% power=0.8")
        raise BayesError(tr("This design needs rate=, and may have either lift= or truth=."), hint)
    rate, baseline = arguments.number("rate", between(1e-9, 1 - 1e-9), 0), baseline_prior(arguments)
    if "lift" in arguments:
        first = rate * (1 + arguments.number("lift", between(-1, 1 / rate - 1), 0))
        truth = Point(floats(special.logit(first) - special.logit(rate)))
    first = float(special.expit(special.logit(rate) + truth.value[0])) if isinstance(truth, Point) else rate
    message = (
        N_("Group 2 has the rate {rate}, and group 1 {first}.") if first != rate else N_("Group 2 has the rate {rate}.")
    )
    notes = [
        tr(message, rate=notation.number(rate), first=notation.number(first)),
        tr("The prior of the grand logit is baseline = {prior}.", prior=notation.distribution(baseline)),
        tr("The chances rest on a normal approximation, which needs some 20 successes a group."),
    ]
    return ABExperiment(2, rate, (rate + first) / 2, baseline), truth, notes


def _design(call: Call) -> Outcome:
    sides, others = split_sides(call.node)
    arguments, example = call.arguments(others), tr("For example: {example}", example=DESIGN.example)
    if (name := arguments.word("family", EXPERIMENTS)) is None:
        raise BayesError(tr("design needs family=, which is {choices}.", choices=listing(EXPERIMENTS, "or")), example)
    if sum(key in arguments for key in ("power", "n", "max_n")) != 1:
        raise BayesError(tr("design needs exactly one of power=, n= and max_n=."), example)
    family = FAMILIES[name]
    assert isinstance(family, ParameterFamily)
    _, claims = parameter_hypotheses(arguments.evaluate, Study(family, {"t": floats(0)}), sides)
    truth, kind, groups = _truth(arguments, family), tr(family.title), 1
    if len(claims) != 2 or any(side.formula for side in sides) or any(c.size > 1 for c in [*claims, truth] if c):
        raise BayesError(tr("design plans one test of two hypotheses, and takes no data."))
    if name in ("t", "z"):
        kind = tr(_SAMPLES[(groups := _whole(arguments, "groups", 1, 2, 1)) - 1], test=kind)
    experiment, notes, daily = EXPERIMENTS[name](groups), list[str](), 0.0
    if name == "ab":
        (experiment, truth, notes), groups, daily = (
            _ab_experiment(arguments, truth),
            2,
            arguments.number("daily", POSITIVE, 0),
        )
        kind = tr("two-group A/B test")
    plan = Plan(experiment, claims[0], claims[1], threshold(arguments))
    truths, world, fewest = list(claims), int(truth is not None and _agrees(truth, claims[1])), plan.experiment.fewest
    truths[world] = truth or truths[world]
    hypotheses, assumed = (
        [notation.hypothesis(family.parameter, claim) for claim in pair] for pair in (claims, truths)
    )
    aim = Aim(
        About(call.label, kind, hypotheses=hypotheses, notes=notes), assumed, plan.threshold, groups == 2, world, daily
    )
    if "max_n" not in arguments:
        power, n = arguments.number("power", FRACTION, 0), _whole(arguments, "n", fewest, LARGEST_N, 0)
        arguments.finish()
        return FixedDesign(aim, plan, truths, n, power)
    last = _whole(arguments, "max_n", fewest, LARGEST_N if name == "ab" else _LONGEST_SEQUENCE, 0)
    usual = min(math.ceil(daily / 2 or last / 100), last) if name == "ab" else 1  # a look a day, or a hundred in all
    step = _whole(
        arguments, "step", math.ceil(last / _LONGEST_SEQUENCE), last, max(usual, math.ceil(last / _LONGEST_SEQUENCE))
    )
    first = _whole(arguments, "min_n", fewest, last, min(max(10, usual), last))
    runs, seed = _whole(arguments, "runs", 100, _MOST_RUNS, _DEFAULT_RUNS), arguments.seed()
    arguments.finish()
    return sequential_design(aim, plan, truths, family.axis, floats([*range(first, last, step), last]), runs, seed)


DESIGN = Statement(
    "design",
    _design,
    "design family= [truth=] [threshold=] power= | n= | max_n= [H1] [vs H0]",
    N_("Plans a study: the n for a power, the chances at an n, or those of sampling up to max_n."),
    {
        "family": ", ".join(EXPERIMENTS),
        "groups": N_("1 (the default) or 2, for t and z; n is then for each group"),
        "rate": N_("for ab, the rate of group 2"),
        "lift": N_("for ab, group 1's relative gain over that rate, such as 10%"),
        "daily": N_("for ab, the visitors a day in both groups, which turns n into days"),
        "baseline": AB.options["baseline"],
        "truth": N_("the true value of the parameter, or a distribution of it (H1's prior)"),
        **THRESHOLD,
        "power": N_("the wanted chance of reaching it"),
        "n": N_("a fixed sample size"),
        "max_n": N_("the largest sample of a sequential design"),
        "min_n": N_("its first look (10)"),
        "step": N_("the observations between its looks (1)"),
        "runs": N_("the studies to simulate for it (10,000)"),
        **SEED,
    },
    "design family=t groups=2 truth=0.5 threshold=6 power=0.95 delta>0",
)
