"""Vectors end to end, tables one under another, and tables side by side on their keys."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.messages import tr, trn
from bayesdsl.numerics.arrays import check_length
from bayesdsl.tables.groups import Groups, stable_order
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector


def joined(vectors: Sequence[Vector]) -> Vector:
    """End to end. If any is text or a label, all become so; factors keep their order, as in R."""
    check_length(sum(map(len, vectors)))
    if not any(vector.kind == "text" for vector in vectors):
        values = np.concatenate([np.zeros(0), *(vector.in_range() for vector in vectors)])
        logical = bool(vectors) and all(vector.kind == "logical" for vector in vectors)
        written = cache(partial(_joined_labels, vectors)) if any(vector.as_written for vector in vectors) else None
        real = [vector for vector in vectors if vector.kind == "number"]  # a bare NA is logical
        flags = {flag: bool(real) and all(getattr(vector, flag) for vector in real) for flag in ("is_date", "is_coded")}
        return Vector(values, "logical" if logical else "number", as_written=written, **flags)  # type: ignore[arg-type]
    factors = [vector if vector.kind == "text" else vector.as_factor() for vector in vectors]
    levels = list(dict.fromkeys(level for factor in factors for level in factor.levels))
    places = (
        Vector(np.arange(len(levels), dtype=float), "text", levels) if factors[0].declared else Vector.of_text(levels)
    )
    codes = dict(zip(levels, places.values.tolist(), strict=True))
    parts = [np.array([*map(codes.__getitem__, factor.levels), np.nan])[factor.codes()] for factor in factors]
    return Vector(
        np.concatenate(parts), "text", places.levels, declared=factors[0].declared, is_factor=factors[0].is_factor
    )


def _joined_labels(vectors: Sequence[Vector]) -> Vector | None:
    if not any(vector.as_written and vector.as_written() is not None for vector in vectors):
        return None
    return joined([replace(vector.as_factor(), declared=vector.is_coded) for vector in vectors])


def stacked_tables(tables: Sequence[Table]) -> Table:
    """The rows of each in turn, with columns matched by name."""
    for table in tables[1:]:
        if differing := sorted({*table.names} ^ {*tables[0].names}):
            raise BayesError(
                tr("The tables must have the same columns, but only some have {names}.", names=listing(differing))
            )

    def column(name: str) -> Vector:
        parts = [table.column(name) for table in tables]
        return replace(joined(parts), flaw=next((part.flaw for part in parts if part.flaw), None))

    check_length(size := sum(table.size for table in tables))
    notes = tuple(dict.fromkeys(note for table in tables for note in table.notes))
    return Table({name: cache(partial(column, name)) for name in tables[0].names}, size, notes)


def merged(left: Table, right: Table, keys: Sequence[tuple[str, str]], all_left: bool, all_right: bool) -> Table:
    """Every pair of rows whose keys agree, sorted by key as in R, and if asked the rows that have no partner."""
    columns = [joined([left.column(first).sound(), right.column(second).sound()]) for first, second in keys]
    groups = Groups(columns, left.size + right.size)
    codes = groups.codes[: left.size], groups.codes[left.size :]
    counts = [np.bincount(side, minlength=groups.count) for side in codes]
    widths = [np.maximum(counts[0], all_right), np.maximum(counts[1], all_left)]
    sizes = widths[0] * widths[1]
    check_length(float(sizes.sum(dtype=float)))
    if not sizes.any():
        names = listing(first for first, _ in keys)
        raise BayesError(
            tr("The two tables have no value of {names} in common.", names=names),
            tr("Text is compared exactly, case included."),
        )
    group = np.repeat(np.arange(groups.count), sizes)
    place = np.arange(len(group)) - (np.cumsum(sizes) - sizes)[group]
    offsets = (place, 0) if widths[1].max() == 1 else np.divmod(place, widths[1][group])
    result = {
        first: column.take(groups.first_rows).take(group).itself
        for (first, _), column in zip(keys, columns, strict=True)
    }
    others = [
        [name for name in table.names if name not in own]
        for table, own in zip((left, right), zip(*keys, strict=True), strict=True)
    ]
    loaders: dict[str, Callable[[], Vector]] = dict(result)
    for side, (table, suffix) in enumerate(((left, ".x"), (right, ".y"))):
        starts = np.where(counts[side] > 0, np.cumsum(counts[side]) - counts[side], table.size)
        taken = table.take(np.append(stable_order(codes[side], groups.count), -1)[starts[group] + offsets[side]])
        for name in others[side]:
            loaders[name + suffix if name in others[1 - side] or name in result else name] = taken.loaders[name]
    lone = [int(own[other == 0].sum()) for own, other in ((counts[0], counts[1]), (counts[1], counts[0]))]
    notes = [*left.notes, *right.notes]
    if lost := lone[0] * (not all_left):
        notes.append(
            trn(
                "merge left out {count} row of its first table, which had no partner.",
                "merge left out {count} rows of its first table, which had no partner.",
                lost,
            )
        )
    return Table(loaders, len(group), tuple(dict.fromkeys(notes)))
