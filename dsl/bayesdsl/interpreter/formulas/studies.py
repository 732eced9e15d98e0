"""A frame's sample as the study of some family."""

from typing import Any

from bayesdsl.inference import samples
from bayesdsl.interpreter.catalog import FAMILIES
from bayesdsl.interpreter.formulas.frame import Frame
from bayesdsl.interpreter.study import Study


def study_of(family: str, frame: Frame, sample: samples.Sample, *notes: str, **details: Any) -> Study:
    """With these notes and then the frame's."""
    stats = sample.stats()
    FAMILIES[family].check(stats)
    return Study(FAMILIES[family], stats, notes=(*notes, *frame.notes), dropped=frame.dropped, sample=sample, **details)
