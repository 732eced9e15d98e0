"""The public API for spreadsheet add-ins: ranges in, grids out. See docs/python.md."""

from bayesdsl.api.calculation import Answer, Calculation, evidence_labels, summary_test
from bayesdsl.api.session import chosen_language
from bayesdsl.errors import listing
from bayesdsl.messages import N_, Speaking, paragraph, tr
from bayesdsl.render.grid import BEYOND_RANGE, Cell, Grid, clipped
from bayesdsl.render.saving import save
from bayesdsl.render.text import error_text
from bayesdsl.tables.ranges import Range, refuse_group_codes, side_by_side, stacked

__all__ = [
    "BEYOND_RANGE",
    "N_",
    "Answer",
    "Calculation",
    "Cell",
    "Grid",
    "Range",
    "Speaking",
    "chosen_language",
    "clipped",
    "error_text",
    "evidence_labels",
    "listing",
    "paragraph",
    "refuse_group_codes",
    "save",
    "side_by_side",
    "stacked",
    "summary_test",
    "tr",
]
