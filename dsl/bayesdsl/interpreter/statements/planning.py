"""`design`: the sample size for a study, its chances at a given size, or those of sampling until it is clear."""

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.inference import engine
from bayesdsl.inference.domains import FRACTION, NUMBER, Domain, whole_numbers
from bayesdsl.inference.hypothesis import EVERYWHERE, Hypothesis, Point
from bayesdsl.inference.planning.experiments import EXPERIMENTS
from bayesdsl.inference.planning.plan import LARGEST_N, Plan
from bayesdsl.inference.priors import Distribution
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.catalog import FAMILIES
from bayesdsl.interpreter.catalog.topics import STATEMENTS
from bayesdsl.interpreter.questions import fitted, parameter_hypotheses
from bayesdsl.interpreter.scope import Scope
from bayesdsl.interpreter.sides import split_sides
from bayesdsl.interpreter.statements.exploring import DEFAULT_THRESHOLD, THRESHOLD
from bayesdsl.interpreter.values import as_number
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.results import wording
from bayesdsl.results.description import Outcome
from bayesdsl.results.planned import Brief, FixedDesign, SequentialDesign
from bayesdsl.results.study import ParameterFamily, Study
from bayesdsl.syntax import nodes

_LONGEST_SEQUENCE, _MOST_RUNS, _DEFAULT_RUNS = 20_000, 1_000_000, 10_000


def _whole(arguments: Arguments, name: str, least: int, most: int, default: int) -> int:
    domain = whole_numbers(least, most)
    return int(arguments.number(name, domain, default))


def _truth(arguments: Arguments, family: ParameterFamily) -> Hypothesis | None:
    if "truth" not in arguments:
        return None
    value, axis = arguments.value("truth"), family.axis
    try:
        if isinstance(value, Distribution):
            return fitted(value, EVERYWHERE, family)
    except BayesError as error:
        raise BayesError(error.message, "Use a distribution on the parameter's own range.", argument="truth") from None
    bounded = Domain(f"between {axis.lower:g} and {axis.upper:g}", lambda x: (x > axis.lower) & (x < axis.upper))
    return Point(floats(as_number("truth", value, bounded if np.isfinite(axis.upper) else NUMBER)))


def _agrees(truth: Hypothesis, null: Hypothesis) -> bool:
    if not isinstance(truth, Point):
        return False
    if isinstance(null, Point):
        return bool(truth.value == null.value)
    return not null.is_unrestricted() and any(low <= truth.value <= high for low, high in null.region)


def _sequential(
    plan: Plan, brief: Brief, truths: list[Hypothesis], family: ParameterFamily, arguments: Arguments
) -> Outcome:
    fewest = plan.experiment.fewest
    last = _whole(arguments, "max_n", fewest, _LONGEST_SEQUENCE, 0)
    first = _whole(arguments, "min_n", fewest, last, min(10, last))
    looks = np.unique(np.append(np.arange(first, last, _whole(arguments, "step", 1, last, 1)), last)).astype(float)
    runs, seed = _whole(arguments, "runs", 100, _MOST_RUNS, _DEFAULT_RUNS), arguments.seed()
    arguments.finish("a sequential design")
    boundaries, random, nothing = plan.boundaries(looks), np.random.default_rng(seed), engine.NoData(family.axis)

    def drawn(truth: Hypothesis) -> Floats:
        if isinstance(truth, Point):
            return np.full(runs, truth.value[0])
        shares = (np.arange(runs) + random.random(runs)) / runs
        spread = engine.joint_integral(nothing, truth)
        return engine.integration_axis(nothing, truth.prior).from_line(spread.quantiles(shares)[:, 0])

    outcomes, stops = zip(*(plan.simulate(looks, boundaries, drawn(truth), random) for truth in truths), strict=True)
    return SequentialDesign(brief, looks, np.array(outcomes), np.array(stops), seed)


def run_design(scope: Scope, command: nodes.Command, label: str | None) -> Outcome:
    sides, others = split_sides(command)
    topic = STATEMENTS["design"]
    arguments = Arguments(scope, others, topic.arguments, "design")
    name, aims = arguments.word("family", EXPERIMENTS), [key for key in ("power", "n", "max_n") if key in arguments]
    if name is None or len(aims) != 1:
        needs = f"family= ({listing(EXPERIMENTS, 'or')})" if name is None else "exactly one of power=, n= and max_n="
        raise BayesError(f"design needs {needs}.", f"For example: {topic.example}")
    family = FAMILIES[name]
    assert isinstance(family, ParameterFamily)
    _, claims = parameter_hypotheses(arguments.evaluate, Study(family, {"t": floats(0)}), sides)
    truth = _truth(arguments, family)
    if len(claims) != 2 or any(side.formula for side in sides) or any(c.size > 1 for c in [*claims, truth] if c):
        raise BayesError("design plans one test of two hypotheses, and takes no data.")
    groups = _whole(arguments, "groups", 1, 2, 1) if name in ("t", "z") else 1
    plan = Plan(
        EXPERIMENTS[name](groups),
        claims[0],
        claims[1],
        arguments.number("threshold", THRESHOLD, DEFAULT_THRESHOLD),
    )

    truths, aim = list(claims), int(truth is not None and _agrees(truth, claims[1]))
    truths[aim] = truth or truths[aim]
    texts = [[wording.hypothesis(family.parameter, claim) for claim in pair] for pair in (claims, truths)]
    kind = f"{('one', 'two')[groups - 1]}-sample {family.title}" if name in ("t", "z") else family.title
    brief = Brief(label, kind, texts[0], texts[1], plan.threshold, " a group" * (groups == 2), aim)
    if aims == ["max_n"]:
        return _sequential(plan, brief, truths, family, arguments)
    power, n = arguments.number("power", FRACTION, 0), _whole(arguments, "n", plan.experiment.fewest, LARGEST_N, 0)
    arguments.finish("a design of fixed size")

    def chances_at(sizes: Floats) -> Floats:
        boundaries = plan.boundaries(sizes)
        return np.array([plan.chances(sizes, boundaries, each) for each in truths])

    n = n or plan.sample_size(truths[aim], aim, power, sawtooth=name == "binomial")
    return FixedDesign(brief, n, plan.experiment.fewest, chances_at)
