"""The curves of a test of one parameter: its prior and posterior, its likelihood, and its evidence at other sizes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from bayesdsl.analysis.bayes_factors import against_last
from bayesdsl.analysis.outcome import Plots
from bayesdsl.errors import BayesError
from bayesdsl.inference import engine, posterior
from bayesdsl.inference.axes import REAL_LINE
from bayesdsl.inference.families.meta import MetaModel
from bayesdsl.inference.families.model import ParameterModel, SummaryModel
from bayesdsl.inference.hypothesis import Composite, Hypothesis, Point
from bayesdsl.inference.model import Model
from bayesdsl.inference.priors import Discrete, Prior
from bayesdsl.inference.sampling.model import DrawsModel
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, clamp, floats, stretch
from bayesdsl.results.curves import EvidenceCurve, Forest, LikelihoodCurve, Masses, PosteriorCurves, PriorCurves
from bayesdsl.results.record import Estimates, Record

_POINTS = 400
_MOST_STUDIES_DRAWN = 80


def is_point(model: Model) -> bool:
    """Whether the model fixes its one parameter."""
    return isinstance(getattr(model, "hypothesis", None), Point)


def _grid(first: ParameterModel, claims: Sequence[Hypothesis], dense: Sequence[float], seen: Sequence[float]) -> Floats:
    """Evenly over all that should be seen, and finely again where the main curve lives."""
    seen = [*dense, *seen, *(float(claim.value[0]) for claim in claims if isinstance(claim, Point))]
    axis, margin = first.likelihood.axis, 0.06 * (max(seen) - min(seen))
    low, high = max(min(seen) - margin, axis.lower), min(max(seen) + margin, axis.upper)
    edges = [
        float(end[0]) for claim in claims if isinstance(claim, Composite) for part in claim.intervals() for end in part
    ]
    steps = [edge + side * 1e-9 * (high - low) for edge in edges if low < edge < high for side in (-1, 1)]
    x = np.sort(np.concatenate([np.linspace(low, high, _POINTS), np.linspace(dense[0], dense[1], _POINTS), steps]))
    inset = 1e-4 * (dense[1] - dense[0])
    return clamp(x, axis.lower + inset, axis.upper - inset)


def masses(model: Model) -> Masses | None:
    """The probabilities of a discrete prior's values, before and after the data."""
    found = model.masses() if isinstance(model, ParameterModel) else None
    return found and Masses(getattr(model, "parameter", ""), *found)


def of_prior(prior: Prior, names: Sequence[str]) -> Record:
    """The density of each of a batch of priors, over its range or else its bulk."""
    if isinstance(prior, Discrete):
        return Masses("", prior.values[0], prior.weights[0], floats([]))
    far_low, low, high, far_high = prior.quantile(floats([1e-3, 0.25, 0.75, 1 - 1e-3])[:, None])
    start, stop = np.maximum(far_low, low - 4 * (high - low)).min(), np.minimum(far_high, high + 4 * (high - low)).max()
    least, most = prior.support()[0].min(), prior.support()[1].max()
    reach = stop - start
    start, stop = least if start - least < reach else start, most if most - stop < reach else stop
    x = start + (stop - start) * (np.arange(_POINTS) + 0.5) / _POINTS
    u = prior.axis.to_line(x[:, None])
    if not (reach > 0 and np.isfinite(u).all()):
        raise BayesError(tr("This prior is too narrow to draw."))
    return PriorCurves(names, x, np.exp(prior.log_density(u) - prior.axis.log_jacobian(u)).T)


def _posterior(first: ParameterModel, null: ParameterModel, level: float) -> PosteriorCurves:
    claim, likelihood, other = first.hypothesis, first.likelihood, null.hypothesis
    assert isinstance(claim, Composite)
    nothing = engine.NoData(likelihood.axis)
    _, (low,), (high,), _ = posterior.summarise(likelihood, claim, max(level, 0.999))
    bulk = np.concatenate(posterior.summarise(nothing, claim, 0.7)[1:3])
    x = _grid(
        first, [claim, other], [low, high], np.clip(bulk, low - 2 * (high - low), high + 2 * (high - low)).tolist()
    )
    before, after = (np.exp(posterior.log_density(data, claim, x)) for data in (nothing, likelihood))
    place, heights = floats([]), floats([])
    if isinstance(other, Point):
        place = other.value
        heights = np.concatenate([posterior.log_density(data, claim, place) for data in (nothing, likelihood)])
    elif other is not claim and len(other.region) == 1 and np.isfinite(ends := np.concatenate(other.region[0])).all():
        place = ends
    return PosteriorCurves(
        first.parameter, x, before, after, Estimates(*first.posterior(level).summary, level), place, heights
    )


def _likelihood(first: ParameterModel, null: ParameterModel) -> LikelihoodCurve:
    likelihood, claims = first.likelihood, [first.hypothesis, null.hypothesis]
    centre, width = likelihood.peaks()[0]
    x = _grid(first, claims, likelihood.axis.from_line(centre + width * floats([-4.5, 4.5])).tolist(), [])
    logs = likelihood.log_likelihood(likelihood.axis.to_line(x))
    averages = np.concatenate([model.log_marginal().log_value for model in (first, null)])
    top, points = max(logs.max(), averages.max()), [float(c.value[0]) if isinstance(c, Point) else None for c in claims]
    return LikelihoodCurve(first.parameter, x, logs - top, ("H1", "H0"), points, averages - top)


def _forest(first: MetaModel, null: MetaModel, level: float) -> Forest:
    studies = first.data.likelihood
    centres, widths = (stretch(part, first.data.size)[:_MOST_STUDIES_DRAWN] for part in studies.peaks()[0])
    own = studies.axis.from_line(centres + widths * special.ndtri(posterior.central(level))[:, None])
    value = first.null_value(null)
    return Forest(
        first.parameter,
        np.hstack([own, first.posterior(level).summary[:3]]),
        0 if value is None else float(value[0]),
        level,
    )


def _histogram(first: DrawsModel, level: float) -> PosteriorCurves:
    counts, edges = np.histogram(first.draws, 50, tuple(np.quantile(first.draws, [0.001, 0.999])))
    x, after = (edges[1:] + edges[:-1]) / 2, counts / len(first.draws) / np.diff(edges)
    before = np.exp(posterior.log_density(engine.NoData(REAL_LINE), first.whole, x))
    return PosteriorCurves(
        "theta", x, before, after, Estimates(*first.posterior(level).summary, level), floats([]), floats([])
    )


def plots(first: Model, null: Model, level: float) -> Plots:
    """Those that show the one parameter of these models, if they have just one."""
    if isinstance(first, DrawsModel):
        return {"posterior": partial(_histogram, first, level)}
    if not (isinstance(first, ParameterModel) and isinstance(null, ParameterModel)):
        return {}
    found: Plots = (
        {"forest": partial(_forest, first, null, level)}
        if isinstance(first, MetaModel) and isinstance(null, MetaModel)
        else {}
    )
    if not is_point(first):
        found["posterior"] = lambda: masses(first) or _posterior(first, null, level)
    return found | {"likelihood": partial(_likelihood, first, null)}


def _growth(first: SummaryModel, null: SummaryModel, n: Floats | None) -> EvidenceCurve:
    """The same observed effect in smaller and larger samples."""
    stats = first.data.stats
    if n is None or not n[0] or first.p_value(null) is None:
        raise BayesError(tr("This plot needs a sample size and a classical p value, and this test lacks one of them."))
    smallest = min(float(stats.get(name, n)[0]) for name in ("n1", "n2"))
    least = (4 + float(stats.get("predictors", [0])[0])) / smallest
    factors = np.unique(np.append(np.geomspace(min(max(0.2, least), 1), 5, 60), 1))
    data = first.data.grown(factors)
    first, null = replace(first, data=data), replace(null, data=data)
    own = int(np.flatnonzero(factors == 1)[0])
    return EvidenceCurve(None, floats(n * factors), against_last([first, null])[0].log_value, first.p_value(null), own)


def growth_plots(first: Model, null: Model, n: Floats | None) -> Plots:
    """The plot of the Bayes factor beside the p value, for statistics that can be scaled to other sample sizes."""
    if isinstance(first, SummaryModel) and isinstance(null, SummaryModel) and first.data.growth:
        return {"pvalue": partial(_growth, first, null, n)}
    return {}
