"""Descriptive statistics and marginal means in words."""

from collections.abc import Mapping

import numpy as np

from bayesdsl.errors import listing
from bayesdsl.messages import N_, tr
from bayesdsl.render import notation
from bayesdsl.render.description import Column, Description, Listing, columns
from bayesdsl.results.descriptives import Descriptives, Means
from bayesdsl.tables.groups import joint_labels
from bayesdsl.tables.vector import Vector

_BASES = {
    "rows": N_(
        "Cells count equally, covariates are at their means, and the {level} intervals are those of least squares."
    ),
    "subjects": N_("Cells count equally, and each {level} interval is from the subjects' own means."),
    "link": N_(
        "Cells count equally on the link scale, covariates are at their means, and random effects are zero. "
        "Each mean is a posterior median, for one trial or unit of exposure."
    ),
    "generalised": N_(
        "Cells count equally, covariates are at their means, and the {level} intervals are those of generalised "
        "least squares."
    ),
}


def _labels(labels: Mapping[str, Vector]) -> list[Column]:
    return [Column(name, vector) for name, vector in labels.items()]


def describe_descriptives(record: Descriptives) -> Description:
    """A table of statistics, and one of counts."""
    tables = [Listing("", [*_labels(record.labels), *columns(record.fields(), record.statistics)])]
    if len(record.counts):
        counts = [Column("count", Vector(record.counts), "plain"), Column("share", Vector(record.shares))]
        tables.append(Listing(tr("Counts"), [*_labels(record.count_labels), *counts]))
    return Description(record.about.heading, tables=tables, notes=record.about.notes)


def report_descriptives(record: Descriptives) -> str:
    """Each cell's or column's mean, standard deviation and size."""
    statistics, names = record.statistics, joint_labels(list(record.labels.values()), ", ")
    if "mean" not in statistics:
        names = joint_labels(list(record.count_labels.values()), ", ")
        counts = (
            tr("{count:,.0f} for {name}", count=count, name=name)
            for name, count in zip(names, record.counts, strict=True)
        )
        return tr("The counts were {counts}.", counts="; ".join(counts))
    parts = []
    for row, (mean, sd, n) in enumerate(zip(statistics["mean"], statistics["sd"], statistics["n"], strict=True)):
        shown = notation.to_common_digits(
            [mean, sd], np.fmax.reduce(statistics["sd"]) if record.about.parameter else sd
        )
        words = f"M = {shown[0]}, SD = {shown[1]}, n = {n:,.0f}"
        parts += [f"{names[row]} ({words})" if names else words] if mean == mean else []
    if not record.about.parameter:
        return tr("The variables were {variables}.", variables=listing(parts, most=60))
    if not names:
        return tr("For {response}, {statistics}.", response=record.about.parameter, statistics="".join(parts))
    return tr(
        "By {factors}, {response} was: {cells}.",
        factors=listing(record.labels),
        response=record.about.parameter,
        cells="; ".join(parts),
    )


def describe_means(means: Means) -> Description:
    """A row for each cell."""
    by = listing(list(means.labels)[: means.by])
    best = (
        tr("p_best is the chance of being the highest at that level of {by}.", by=by)
        if by
        else tr("p_best is the chance of being the highest.")
    )
    table = Listing("", [*_labels(means.labels), *columns(means.fields(), means.fields())])
    return Description(
        means.about.heading,
        tables=[table],
        notes=[tr(_BASES[means.basis], level=notation.percent(means.about.level)), best, *means.about.notes],
    )


def report_means(means: Means) -> str:
    """Each mean with its interval."""
    rows = zip(joint_labels(list(means.labels.values()), ", "), means.mean, means.lower, means.upper, strict=True)
    parts = (
        tr("{estimate} for {name}", estimate=notation.with_interval(*ends, level=means.about.level), name=name)
        for name, *ends in rows
    )
    return tr("The marginal mean of {response} was {means}.", response=means.about.parameter, means="; ".join(parts))
