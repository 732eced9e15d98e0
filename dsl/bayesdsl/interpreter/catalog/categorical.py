"""Tests of counts in categories."""

import numpy as np

from bayesdsl.errors import BayesError, listing, plural
from bayesdsl.inference.domains import require
from bayesdsl.inference.engine import Estimate, exactly
from bayesdsl.inference.families import categorical
from bayesdsl.inference.priors import Dirichlet, Distribution
from bayesdsl.inference.samples import Stats
from bayesdsl.numerics.arrays import Floats
from bayesdsl.results import wording
from bayesdsl.results.study import JointFamily, Study

_FLAT = Dirichlet(np.ones((1, 1)))


def _null_shares(stats: Stats) -> Floats:
    categories = stats["counts"].shape[1]
    return stats.get("p", np.full((1, categories), 1 / categories))


def _check_counts(stats: Stats) -> None:
    if stats["counts"].shape[1] < 2:
        raise BayesError("A multinomial test needs counts for at least 2 categories.", argument="counts")
    require(stats["counts"].sum(axis=1) > 0, "The counts are all zero", argument="counts")


def _multinomial(study: Study, prior: Distribution) -> Estimate:
    assert isinstance(prior, Dirichlet)
    counts, given = study.stats["counts"], prior.alpha.shape[1]
    if given not in (1, counts.shape[1]):
        raise BayesError(f"The prior has {given} values, but there are {counts.shape[1]} categories.", argument="prior")
    return exactly(categorical.log_bf_multinomial(counts, prior.alpha, _null_shares(study.stats)))


def _multinomial_p_value(study: Study) -> Floats:
    counts = study.stats["counts"]
    expected = counts.sum(axis=1, keepdims=True) * _null_shares(study.stats)
    return categorical.chi_square_p_value(counts, expected, counts.shape[1] - 1)


def _multinomial_null(study: Study) -> str:
    if "p" not in study.stats:
        return "equal shares"
    return f"p = {wording.vector(study.stats['p'][0])}" + (f", for {listing(study.groups)}" if study.groups else "")


MULTINOMIAL = JointFamily(
    name="multinomial",
    title="multinomial test",
    example="test counts=[315, 101, 108, 32] vs p=[9, 3, 3, 1]",
    forms=(("counts",),),
    summary=lambda s: f"{plural(s['counts'][0].sum(), 'count')} in {s['counts'].shape[1]} categories",
    sample_size=lambda s: s["counts"].sum(axis=1),
    check=_check_counts,
    prior=_FLAT,
    log_bf=_multinomial,
    p_value=_multinomial_p_value,
    alternative="p ~ {}",
    null=_multinomial_null,
    adds_up=True,
)


def _check_table(stats: Stats) -> None:
    if min(stats["table"].shape[1:]) < 2:
        raise BayesError("A contingency table needs at least 2 rows and 2 columns.", argument="table")
    require(stats["table"].sum(axis=(1, 2)) > 0, "The counts are all zero", argument="table")


def _contingency(study: Study, prior: Distribution) -> Estimate:
    assert isinstance(prior, Dirichlet)
    if prior.alpha.shape[1] > 1:
        raise BayesError("A contingency table takes one concentration, as in dirichlet(1).", argument="prior")
    return exactly(categorical.log_bf_contingency(study.stats["table"], prior.alpha, study.options["sampling"]))


_FIXED = {
    "rows": "row totals fixed",
    "columns": "column totals fixed",
    "joint": "grand total fixed",
    "poisson": "no total fixed",
    "hypergeometric": "both margins fixed",
}

CONTINGENCY = JointFamily(
    name="contingency",
    title="contingency test",
    example="test table=[[30, 10], [18, 22]] sampling=joint",
    forms=(("table",),),
    summary=lambda s, **options: "{} x {} table of {:,.0f}".format(*s["table"].shape[1:], s["table"][0].sum()),
    sample_size=lambda s: s["table"].sum(axis=(1, 2)),
    check=_check_table,
    prior=_FLAT,
    log_bf=_contingency,
    p_value=lambda study: categorical.independence_p_value(study.stats["table"]),
    alternative="rows and columns are associated; cells ~ {}",
    null=lambda study: f"rows and columns are independent; {_FIXED[study.options['sampling']]}",
    adds_up=True,
)
