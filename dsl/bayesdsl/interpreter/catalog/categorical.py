"""Tests of counts in categories."""

from dataclasses import replace

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.inference.domains import COUNT, require
from bayesdsl.inference.families.categorical import SAMPLING_PLANS, Contingency, Multinomial
from bayesdsl.inference.priors import Dirichlet
from bayesdsl.inference.samples import Stats
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.study import JointFamily, Statistic, Study
from bayesdsl.messages import N_, tr, trn
from bayesdsl.render import notation

_FLAT = Dirichlet(np.ones((1, 1)))
_INDEPENDENCE = {
    "rows": N_("rows and columns are independent; row totals fixed"),
    "columns": N_("rows and columns are independent; column totals fixed"),
    "joint": N_("rows and columns are independent; grand total fixed"),
    "poisson": N_("rows and columns are independent; no total fixed"),
    "hypergeometric": N_("rows and columns are independent; both margins fixed"),
}


def _check_counts(stats: Stats) -> None:
    if stats["counts"].shape[1] < 2:
        raise BayesError(tr("A multinomial test needs counts for at least 2 categories."), argument="counts")
    require(stats["counts"].sum(axis=1) > 0, N_("The counts are all zero."), argument="counts")


def _multinomial_null(study: Study) -> str:
    if "p" not in study.stats:
        return tr("equal shares")
    shares = f"p = {notation.vector(study.stats['p'][0])}"
    return tr("{shares}, for {categories}", shares=shares, categories=listing(study.groups)) if study.groups else shares


MULTINOMIAL = JointFamily(
    name="multinomial",
    title=N_("multinomial test"),
    example="test counts=[315, 101, 108, 32] vs p=[9, 3, 3, 1]",
    statistics={"counts": Statistic(N_("the count in each category"), COUNT, 1, is_size=True)},
    forms=(("counts",),),
    likelihood=Multinomial,
    summary=lambda s: trn(
        "{count} count in {size} categories",
        "{count} counts in {size} categories",
        s["counts"][0].sum(),
        size=s["counts"].shape[1],
    ),
    check=_check_counts,
    prior=_FLAT,
    alternative=lambda study: "p ~ {prior}",
    null=_multinomial_null,
    adds_up=True,
)


def _check_table(stats: Stats) -> None:
    if min(stats["table"].shape[1:]) < 2:
        raise BayesError(tr("A contingency table needs at least 2 rows and 2 columns."), argument="table")
    require(stats["table"].sum(axis=(1, 2)) > 0, N_("The counts are all zero."), argument="table")


def _table_summary(stats: Stats, sampling: str) -> str:
    _, rows, columns = stats["table"].shape
    return tr("{rows} x {columns} table of {total:,.0f}", rows=rows, columns=columns, total=stats["table"][0].sum())


def _with_sampling(study: Study, arguments: Arguments) -> Study:
    usual = "joint" if study.sample else "rows"  # a formula's two factors have no order, so neither was fixed
    return replace(study, options={"sampling": arguments.word("sampling", SAMPLING_PLANS) or usual})


CONTINGENCY = JointFamily(
    name="contingency",
    title=N_("contingency test"),
    example="test table=[[30, 10], [18, 22]] sampling=joint",
    statistics={"table": Statistic(N_("a matrix of counts"), COUNT, 1, is_size=True)},
    forms=(("table",),),
    likelihood=Contingency,
    summary=_table_summary,
    check=_check_table,
    prior=_FLAT,
    alternative=lambda study: N_("rows and columns are associated; cells ~ {prior}"),
    null=lambda study: tr(_INDEPENDENCE[study.options["sampling"]]),
    adds_up=True,
    options={
        "sampling": N_(
            "what was fixed: rows (as for table=), columns, joint (as for ~ x + y), poisson or hypergeometric"
        )
    },
    configure=_with_sampling,
)
