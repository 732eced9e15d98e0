"""What `subject=` does to a frame: it finds what varies within subjects, and averages repeated trials."""

from dataclasses import replace

import numpy as np

from bayesdsl.errors import listing
from bayesdsl.inference.linear.terms import combined_codes, examples, varies_within
from bayesdsl.interpreter.formulas.frame import Frame
from bayesdsl.messages import paragraph, tr, trn
from bayesdsl.numerics.moments import group_means
from bayesdsl.tables.vector import Vector


def within_subjects(frame: Frame) -> list[str]:
    """The labels of the predictors that vary within a subject."""
    if frame.subject is None:
        return []
    subjects = frame.columns[frame.subject].as_factor().codes()
    return [label for label in frame.predictors if varies_within(frame.columns[label].values, subjects)]


def is_condition(column: Vector) -> bool:
    """Two numbered conditions within subjects are a factor, as they are in the paired t test."""
    return column.kind != "number" or column.has_two_values()


def _averaged(frame: Frame, within: list[str]) -> Frame:
    assert frame.subject is not None and frame.response is not None
    cells = combined_codes(*(frame.columns[label].as_factor().codes() for label in (frame.subject, *within)))
    if len(last_rows := examples(cells)) == frame.size:
        return frame
    order = np.argsort(last_rows)  # as the cells were completed, for a sequential analysis
    columns = {label: column.take(last_rows[order]) for label, column in frame.columns.items()}
    columns[frame.response] = Vector(group_means(frame.columns[frame.response].values, cells)[order])
    note = tr(
        "Averaged {rows:,} rows to {means:,} means, one for each {cell}.",
        rows=frame.size,
        means=len(order),
        cell=listing([frame.subject, *within]),
    )
    return replace(frame, columns=columns, response_is_plain=False, notes=(*frame.notes, note))


def by_subject(frame: Frame, *, is_normal: bool, has_counts: bool = False) -> Frame:
    """The frame with one row a subject and cell, where that loses nothing that the question is about.

    Trials are not independent replications of a subject, and a model of their means needs no variance for them
    (van Doorn et al. 2023). If one row a subject is all that is left, there is no longer a subject to model.
    """
    if frame.subject is None or frame.response is None:
        return frame
    count, within = len(frame.columns[frame.subject].as_factor().levels), within_subjects(frame)
    between = [label for label in frame.predictors if label not in (*within, frame.subject)]
    sentences = [
        trn("There is {count} subject ({name}).", "There are {count} subjects ({name}).", count, name=frame.subject)
    ]
    if within:
        sentences.append(tr("Within subjects: {names}.", names=listing(within)))
    if between:
        sentences.append(tr("Between subjects: {names}.", names=listing(between)))
    frame = replace(frame, notes=(*frame.notes, paragraph(sentences)))
    if frame.has_random_terms:
        return frame
    if is_normal and all(is_condition(frame.columns[label]) for label in within):
        frame = _averaged(frame, within)
    return replace(frame, subject=None) if frame.size == count and not has_counts else frame
