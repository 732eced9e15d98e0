"""Pearson's, Kendall's and partial correlations, of one pair of variables or of every pair."""

import itertools
from collections.abc import Sequence

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.inference import samples
from bayesdsl.inference.families.ranks import kendall_statistics
from bayesdsl.inference.samples import Stats
from bayesdsl.interpreter.catalog import FAMILIES
from bayesdsl.interpreter.formulas.frame import Frame
from bayesdsl.interpreter.study import Study
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, check_length
from bayesdsl.numerics.moments import is_constant
from bayesdsl.tables.vector import Vector

_MOST_VARIABLES = 200


def _held_columns(frame: Frame) -> list[Floats]:
    """A factor is held by an indicator for each level but its first."""
    columns = []
    for column in map(frame.columns.__getitem__, frame.held):
        if column.kind != "text" and not column.is_coded:
            columns.append(column.values)
            continue
        check_length(len(factor := column.as_factor()) * len(factor.levels) ** 2 / 10)
        columns += [(factor.values == code) + 0 * factor.values for code in range(1, len(factor.levels))]
    return columns


def _sample(frame: Frame, labels: Sequence[str], held: Sequence[Floats], family: str) -> tuple[samples.Sample, Stats]:
    x, y = (frame.numbers(label).values for label in labels)
    if (gaps := np.isnan(sum(held, x + y))).any():
        x, y, held = x[~gaps], y[~gaps], [column[~gaps] for column in held]
    if len(x) < 3:
        raise BayesError(
            tr("A correlation needs at least 3 pairs, and {names} have {count}.", names=listing(labels), count=len(x))
        )
    if constant := next((label for label, values in zip(labels, (x, y), strict=True) if is_constant(values)), None):
        raise BayesError(tr("{name} is constant, so it has no correlation.", name=constant))
    sample: samples.Sample = samples.Pairs(x, y)
    if held or family == "kendall":
        sample = samples.Recomputed(
            np.column_stack([x, y, *held]), samples.partial_correlation if held else samples.rank_correlation
        )
    if not (stats := sample.stats()):
        raise BayesError(
            tr("With those variables held, {names} have too little variation left.", names=listing(labels)),
            argument="partial",
        )
    if "r" in stats and abs(stats["r"][0]) >= samples.PERFECT:
        raise BayesError(tr("{names} lie exactly on a line, so the Bayes factor is not finite.", names=listing(labels)))
    return sample, stats


def correlation_study(frame: Frame, labels: Sequence[str], family: str) -> Study:
    """One test, or a table of them with a row for each pair."""
    if frame.held and family == "kendall":
        raise BayesError(tr("Only Pearson's correlation can be partial."), argument="partial")
    if len(labels) > _MOST_VARIABLES:
        raise BayesError(tr("A matrix may have {most} variables at most.", most=_MOST_VARIABLES))
    held, pairs = _held_columns(frame), list(itertools.combinations(labels, 2))
    notes = (
        [tr("Held: {names}. n is the number of rows less the number held.", names=listing(frame.held))]
        if frame.held
        else []
    )
    title = tr("partial correlation test") if frame.held else None
    if len(pairs) == 1:
        sample, stats = _sample(frame, labels, held, family)
        notes = [tr("The correlation is between {names}.", names=listing(labels)), *notes]
        if family == "kendall":
            notes.append(
                tr(
                    "The sample's tau-b is {tau:.3f}.",
                    tau=kendall_statistics(*(frame.columns[label].values for label in labels))[0],
                )
            )
        return Study(FAMILIES[family], stats, title, (*notes, *frame.notes), dropped=frame.dropped, sample=sample)
    rows = [_sample(frame, pair, held, family)[1] for pair in pairs]
    stats = {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
    places = np.triu_indices(len(labels), 1)
    names = {
        role: Vector(codes * 1.0, "text", tuple(labels))
        for role, codes in zip(("first", "second"), places, strict=True)
    }
    notes.append(
        tr(
            "Each pair uses the rows in which it is complete, and its Bayes factor is its own: none is "
            "corrected for the others."
        )
    )
    return Study(FAMILIES[family], stats, title, (*notes, *frame.notes), labels=names)
