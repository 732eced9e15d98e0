"""Turns the sides of `vs` into complete hypotheses, filling in what the user left to the defaults."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.inference.axes import HALF_LINE, REAL_LINE
from bayesdsl.inference.domains import POSITIVE, require
from bayesdsl.inference.families.model import check_range
from bayesdsl.inference.hypothesis import EVERYWHERE, Composite, Hypothesis, Point, Region, outside
from bayesdsl.inference.priors import DISTRIBUTIONS, Dirichlet, Distribution, Prior
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.catalog.counted import AB, AB_WITH_BETA
from bayesdsl.interpreter.expressions import Evaluator
from bayesdsl.interpreter.regions import Claim, RegionReader
from bayesdsl.interpreter.scope import Value
from bayesdsl.interpreter.sides import Side
from bayesdsl.interpreter.study import PRESETS, Family, JointFamily, ParameterFamily, Study
from bayesdsl.interpreter.values import as_numbers, as_shares, as_text, by_category, common_length, mismatch, unnamed
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.render import notation
from bayesdsl.syntax import nodes
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector


def read_prior(evaluate: Evaluator, argument: nodes.Argument, family: Family, null: Floats) -> Distribution:
    node = argument.value
    try:
        is_preset = (
            isinstance(node, nodes.Name) and node.text.casefold() in PRESETS and node.text not in evaluate.scope.names
        )
        value = Vector.of_text([node.text.casefold()]) if is_preset and isinstance(node, nodes.Name) else evaluate(node)
        if isinstance(value, Distribution):
            return value
        if not (isinstance(value, Vector) and value.kind == "text" and as_text("prior", value) in PRESETS):
            error = mismatch("prior", tr("a distribution"), value)
            raise BayesError(error.message, tr("For example: {example}. See: help priors", example=family.example))
        if not (presets := family.presets(null)):
            raise BayesError(
                tr("{names} are not defined for this test.", names=listing(PRESETS)),
                tr("For example: {example}", example=family.example),
            )
        return presets[as_text("prior", value)].checked()
    except BayesError as error:
        raise error.at(node.span) from None


def _fits(kind: type[Distribution], family: ParameterFamily) -> bool:
    return issubclass(kind, Prior) and (
        family.takes_any_prior
        or kind.axis in (family.axis, REAL_LINE)
        or (kind.axis is HALF_LINE and family.axis is REAL_LINE)
    )


def fitted(prior: Distribution, region: Region, family: ParameterFamily) -> Composite:
    """The prior on the region, once it is known to describe this parameter."""
    if not (isinstance(prior, Prior) and _fits(type(prior), family)):
        usual = [name for name, kind in DISTRIBUTIONS.items() if issubclass(kind, Prior) and kind.axis is family.axis]
        message = tr(
            "{prior} is not a prior for {parameter}.", prior=notation.distribution(prior), parameter=family.parameter
        )
        raise BayesError(message, tr("Use {priors}.", priors=listing(usual, "or")))
    common_length({"prior": prior.size, family.parameter: max(len(end) for part in region for end in part)})
    return check_range(Composite(prior, region), family.axis, family.parameter)


def _implied_null(first: Claim | None, family: ParameterFamily, side: Side) -> Claim:
    if first is not None and first.point is not None:
        item = side.claims[0]
        name = item.name.text if isinstance(item, nodes.Argument) else family.parameter
        raise BayesError(
            tr("A single value needs something to be compared with."),
            tr(
                "If it is the null hypothesis, write: vs {name}={value}",
                name=name,
                value="..." if name == "mu" else notation.setting(first.point),
            ),
            span=item.span,
        )
    if first is not None and (boundary := first.boundary()) is not None and np.isfinite(boundary).all():
        return Claim(point=boundary)
    if family.null is None:
        raise BayesError(
            tr("A {test} has no default null hypothesis.", test=tr(family.title)),
            tr("For example: {example}", example=family.example),
        )
    return Claim(point=floats(family.null))


def _check_direction(reader: RegionReader, first: Hypothesis, side: Side) -> None:
    """`b > a` is a negative difference, which a prior or reference value written for b minus a would contradict."""
    if reader.mirrored and isinstance(first, Composite):
        against = first.side_of(floats(0)) * first.prior.peak().centre < 0
        if against.any() or (reader.mu is not None and reader.mu.any()):
            one, two = reader.groups
            raise BayesError(
                tr(
                    "Differences here are {one} minus {two}, so the prior or mu may have the opposite sign to this.",
                    one=one,
                    two=two,
                ),
                tr('For {two} minus {one}, put it first: factor(GROUP, levels=c("{two}", "{one}"))', two=two, one=one),
                span=side.claims[0].span if side.claims else None,
            )


def parameter_hypotheses(
    evaluate: Evaluator, study: Study, sides: list[Side], *, with_null: bool = True
) -> tuple[Study, list[Hypothesis]]:
    """The study comes back too, since `mu=` gives its data a reference value."""
    family = study.family
    assert isinstance(family, ParameterFamily)
    reader = RegionReader(
        evaluate, family, study.groups, has_means=study.stats.keys().isdisjoint("td"), predictor=study.predictor
    )
    claims = [reader.read(side) for side in sides]
    if reader.mu is not None:
        study = replace(study, stats={**study.stats, "mu": reader.mu})
    if len(sides) == 1 and with_null:
        claims.append(_implied_null(claims[0], family, sides[0]))
        sides = [*sides, Side(sides[0].span)]

    written = [side.prior for side in sides]
    last = claims[-1] or Claim()
    # Arguments come in any order, so a lone prior written after H0's value or region is everyone's.
    if written[-1] and claims[-1] is not None and not any(written[:-1]):
        written = [written[-1], *[None] * (len(sides) - 1)]
    null = next(value for value in (last.point, last.boundary(), floats(family.null or 0)) if value is not None)
    priors = [read_prior(evaluate, argument, family, null) if argument else None for argument in written]
    shared = priors[0] or family.prior

    hypotheses: list[Hypothesis] = []
    for position, (side, claim, prior) in enumerate(zip(sides, claims, priors, strict=True)):
        argument, claim = written[position], claim or Claim()
        if claim.point is not None:
            borrowers = (
                other is None or other.point is None for other, own in zip(claims, priors, strict=True) if not own
            )
            if argument and (position or not any(borrowers)):
                raise BayesError(tr("A single value takes no prior."), span=argument.span)
            hypotheses.append(Point(claim.point))
            continue
        if claim.excluded is not None and (last.point is None or not np.array_equal(claim.excluded, last.point)):
            raise BayesError(
                tr("!= goes with that same value as H0."), tr("For example: p!=0.3 vs p=0.3"), span=side.span
            )
        if (chosen := prior or shared) is None:
            raise BayesError(
                tr(
                    "A {test} has no default prior, because a sensible one depends on the units.", test=tr(family.title)
                ),
                tr("Say what H1 predicts, as in: {example}", example=family.example),
            )
        region = (claim.interval,) if claim.interval else EVERYWHERE
        if position == 0 and claims[0] is None and len(sides) == 2 and last.interval and not priors[-1]:
            region = outside(last.interval)
        try:
            if not region:
                raise BayesError(tr("H0 covers every value, so none is left for H1."))
            hypotheses.append(fitted(chosen, region, family))
        except BayesError as error:
            raise error.at(argument.value.span if argument else side.claims[0].span if side.claims else None) from None
    _check_direction(reader, hypotheses[0], sides[0])
    return study, hypotheses


def _labelled_by_rows(evaluate: Evaluator, node: nodes.Expression, categories: Sequence[str]) -> Value:
    """Shares taken from a table follow its rows, so they take their names from its column of the categories."""
    value = evaluate(node)
    tables = [table for name in nodes.names_in(node) if isinstance(table := evaluate.scope.names.get(name.text), Table)]
    if isinstance(value, Vector) and not value.names and len(tables) == 1 and tables[0].size == len(value):
        for name in tables[0].names:
            if sorted(labels := [label or "" for label in tables[0].column(name).labels()]) == sorted(categories):
                return replace(value, names=labels)
    return value


def _null_shares(evaluate: Evaluator, study: Study, claim: nodes.Argument) -> Study:
    value, categories = _labelled_by_rows(evaluate, claim.value, study.groups), study.stats["counts"].shape[1]
    weights = as_numbers("p", value)
    if len(weights) != categories:
        raise BayesError(
            tr(
                "p must give one share for each of the {categories} categories, but it has {count}.",
                categories=categories,
                count=len(weights),
            )
        )
    weights = by_category(value, weights, study.groups, order_is_plain=study.order_is_plain)
    require(weights > 0, N_("Each share must be above 0, but one is {value}."), value=weights)
    return replace(study, stats={**study.stats, "p": as_shares(weights)[None, :]})


def _direction_of_rates(evaluate: Evaluator, study: Study, sides: list[Side]) -> tuple[Study, list[Side]]:
    """Two rates with beta priors have no prior on log_or to restrict, but they can still be put in order."""
    first, *others = (RegionReader(evaluate, AB, study.groups, has_means=False).read(side) for side in sides)
    values = [claim and claim.point for claim in others] + ([first.boundary()] if first else [])
    priors = [side.prior for side in sides if side.prior]
    if len(sides) > 2 or len(priors) > 1 or any(value is None or value.any() for value in values):
        raise BayesError(
            tr("With a beta prior, H1 may have a direction, such as log_or>0, and H0 is always one common rate."),
            tr("For other hypotheses, use a prior on log_or, such as normal(0, 1)."),
        )
    if first and first.interval:
        study = replace(study, options={"side": -1 if first.interval[0].any() else 1})
    return study, [Side(sides[0].span, priors[0])]


def joint_priors(evaluate: Evaluator, study: Study, sides: list[Side]) -> tuple[Study, list[Distribution | None]]:
    """Each hypothesis's prior, or None for the family's null. The study comes back with any shares or direction."""
    family = study.family
    assert isinstance(family, JointFamily)
    if family is AB_WITH_BETA:
        study, sides = _direction_of_rates(evaluate, study, sides)
    for position, side in enumerate(sides):
        for claim in side.claims:
            gives_shares = isinstance(claim, nodes.Argument) and claim.name.text == "p" and "counts" in study.stats
            try:
                if gives_shares and position == 0:
                    raise BayesError(tr("These shares need something to be compared with."), tr("Write: vs p=[...]"))
                if not (isinstance(claim, nodes.Argument) and gives_shares and side is sides[-1]) or "p" in study.stats:
                    raise BayesError(
                        tr("With this {test}, H0 is always: {null}.", test=tr(family.title), null=family.null(study))
                    )
                study = _null_shares(evaluate, study, claim)
            except BayesError as error:
                raise error.at(claim.span) from None
    written = [side.prior for side in sides]
    if sides[-1].claims and written[-1]:
        if written[0]:
            raise BayesError(tr("Fixed shares take no prior."), span=written[-1].span)
        written[0], written[-1] = written[-1], None
    priors: list[Distribution | None] = []
    for argument in written:
        prior = read_prior(evaluate, argument, family, floats(0)) if argument else None
        if argument and type(prior) is not type(family.prior):
            hint = tr("Use {priors}.", priors=f"{family.prior.name}({', '.join(family.prior.parameters)})")
            raise BayesError(
                tr("This is not a prior for a {test}.", test=tr(family.title)), hint, span=argument.value.span
            )
        if argument and isinstance(prior, Dirichlet) and not study.order_is_plain and np.ptp(prior.alpha):
            hint = tr("State their order in the formula, with factor(x, levels=c(...)).")
            raise BayesError(unnamed(study.groups).message, hint, span=argument.value.span)
        priors.append(prior)
    return study, [priors[0] or family.prior, *(priors[1:] or [None])]


def log_prior_odds(arguments: Arguments, names: Sequence[str] = ()) -> Floats:
    """A weight for each of the names in a comparison or, with none, the odds of H1 to H0 in each row of a test."""
    if "odds" not in arguments:
        return np.zeros(len(names) or 1)
    odds = as_numbers("odds", value := arguments.value("odds"))
    POSITIVE.check("odds", odds)
    odds = np.append(odds, 1) if len(names) == 2 and len(odds) == 1 else by_category(value, odds, names)
    if names and len(odds) != len(names):
        raise BayesError(
            tr("odds must give a weight to each of the {count} hypotheses.", count=len(names)), argument="odds"
        )
    return np.log(odds)
