"""Cells to one typed column, for files, data frames and spreadsheet ranges alike.

A column is typed from all its rows. One that cannot be trusted is kept as text with a flaw, which is raised
when the column is used: a stray comment column then does not stop the rest of a file from being read.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, Ints
from bayesdsl.tables import numerals
from bayesdsl.tables.cells import Cells
from bayesdsl.tables.numerals import Mark
from bayesdsl.tables.vector import Vector

MISSING = frozenset(["", "NA", "N/A", "n/a", "#N/A", "#NV", "NaN", "nan", "NaT", "NULL", "<NA>", "n.a.", ".", "?"])
UNCALCULATED = "#UNCALCULATED!"  # what the reader of workbooks puts for a formula that has no value yet
_DASHES = frozenset(["-", "--", "–", "—"])
# These can be real labels, so they mean a missing value only among numbers.
_MISSING_NUMBERS = MISSING | _DASHES | {"None", "none", "null", "missing", "Missing", "na", "N.A.", "NAN", "\\N"}
_SURE_POINT = re.compile(r"\.(\d\d?|\d{4,})\b")  # with other than three digits after it, it can only be a decimal one
_TRUTHS = {"true": 1.0, "false": 0.0}
_SPREADSHEET_ERRORS = ("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
_DATES = (36_526, 55_000)  # the serial numbers of 2000 to 2050
_SAMPLE = 1000


def _no_evidence() -> Mark | None:
    return None


@dataclass(frozen=True)
class Context:
    """What is known about where a column came from."""

    place: Callable[[int], str]  # words for a position in the column, such as 'row 12 of data.csv'
    decimal: Mark | None = None  # as the user stated it
    decimal_elsewhere: Callable[[], Mark | None] = _no_evidence  # as the other columns show it
    commas_likely: bool = False  # a semicolon or tab file, where 1.234 may be a thousand
    is_range: bool = False  # only a blank is then missing, and a date arrives as a number
    missing: Collection[str] = ()  # further spellings of a missing value
    keep: Collection[str] = ()  # spellings that are not missing after all

    def spellings(self, usual: frozenset[str]) -> set[str]:
        """Of a missing value. A code such as -99 also matches -99.0 and -99,00."""
        ends = [mark + "0" * zeros for mark in ".," for zeros in range(7)]
        codes = [code + end for code in self.missing if code.lstrip("-").isdigit() for end in ends]
        return {"", *(() if self.is_range else usual.difference(self.keep)), *self.missing, *codes}


def decimal_evidence(texts: Collection[str]) -> Mark | None:
    """The one mark that some of these cells need, if any."""
    needed = {
        marks[0] for text in texts if len(marks := numerals.marks_that_fit(text)) == 1 and not numerals.is_list(text)
    }
    return needed.pop() if len(needed) == 1 else None


def _likeness(label: str) -> str:
    """What two labels share if one is a slip for the other."""
    plain = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return plain.removesuffix(".") or plain


class _Distinct:
    """The different cells of a column, which are all that its type depends on."""

    def __init__(self, name: str, cells: Cells, context: Context) -> None:
        self.name, self.context = name, context
        self.raw, self.codes = cells.distinct()
        self.texts, self.counts = list(map(str.strip, self.raw)), np.bincount(self.codes).tolist()

    def flaw(self, message: str, culprit: int, **slots: str) -> str:
        """The message about the first row that holds this cell."""
        place = self.context.place(int(np.argmax(self.codes == culprit)))
        return tr(message, name=self.name, cell=self.texts[culprit][:80], place=place, **slots)

    def _absent(self, missing: Collection[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(text for text in self.texts if text and text in missing))

    def as_labels(self, flaw: str | None = None) -> Vector:
        """A factor, or a logical column."""
        missing = self.context.spellings(MISSING if "+" in self.texts else MISSING | _DASHES)
        labels = [None if text in missing else unicodedata.normalize("NFC", text) for text in self.texts]
        vector = replace(Vector.of_text(labels), missing_as=self._absent(missing))
        if vector.levels and all(level.casefold() in _TRUTHS for level in vector.levels):
            truths = np.array([*(_TRUTHS[level.casefold()] for level in vector.levels), np.nan])
            return Vector(truths[vector.codes()][self.codes], "logical", missing_as=vector.missing_as)
        seen: dict[str, int] = {}
        for place, label in enumerate(() if flaw else labels):
            twin = seen.setdefault(_likeness(label or ""), place)
            if label in _SPREADSHEET_ERRORS:
                flaw = flaw or self.flaw(N_("Column {name} holds {cell} ({place})."), place)
            elif labels[twin] != label and not flaw:
                rarer, other = sorted((twin, place), key=self.counts.__getitem__)
                message = N_(
                    'Column {name} holds both "{other}" and "{cell}", which differ only in case, spacing or a '
                    "final stop ({place})."
                )
                flaw = self.flaw(message, rarer, other=self.texts[other])
        return replace(vector.take(self.codes), flaw=flaw)

    def _decimal_mark(self, fits: dict[str, list[Mark]], counts: Counter[str]) -> Mark | None:
        """None if the cells could be read either way, with different results."""
        if self.context.decimal:
            return self.context.decimal
        votes = Counter[Mark]()
        for shape, marks in fits.items():
            if len(marks) == 1:
                votes[marks[0]] += counts[shape]
        if votes:
            return votes.most_common(1)[0][0]
        elsewhere, dotted = self.context.decimal_elsewhere(), ["." in shape for shape in fits]
        if any("," in shape for shape in fits):
            return None if any(dotted) or elsewhere is None else elsewhere
        doubts = (elsewhere == ",") + self.context.commas_likely * (elsewhere != ".")
        return None if any(dotted) and doubts + (not all(dotted)) > 1 else "."

    def _may_be_ticks(self, present: Sequence[str]) -> bool:
        """Whether the cells are whole numbers and lists of them, and not a scale in halves."""
        lists = [text for text in present[:_SAMPLE] if not text.isdigit()]
        if self.context.decimal or not 0 < len(lists) < len(present) or not all(map(numerals.is_list, lists)):
            return False
        return not all(re.fullmatch(r"\d+,5", text) for text in lists)

    def typed(self) -> Vector:
        """Numbers if all the cells are, labels if most are words, and otherwise flawed."""
        if UNCALCULATED in self.texts:
            message = N_(
                "Column {name} holds a formula that was never calculated ({place}), so the workbook must be "
                "opened and saved in a spreadsheet program."
            )
            return self.as_labels(self.flaw(message, self.texts.index(UNCALCULATED)))
        missing = self.context.spellings(_MISSING_NUMBERS)
        if not any(map(str.isdigit, set("".join(self.texts)))) and not missing.issuperset(self.texts):
            return self.as_labels()
        zeros = {*_DASHES.intersection(self.context.keep)}
        cells = [
            "0"
            if text in zeros
            or (raw[-1:] in " -$€£¥円" and text not in self.context.missing and numerals.is_accounting_zero(raw))
            else "nan"
            if text in missing
            else text
            for raw, text in zip(self.raw, self.texts, strict=True)
        ]
        shapes, counts = numerals.shapes(cells), Counter[str]()
        for shape, count in zip(shapes, self.counts, strict=True):
            counts[shape] += count
        fits = {shape: numerals.marks_that_fit(shape) for shape in counts if shape != "nan"}

        def flawed(culprits: Collection[str], message: str, **slots: str) -> Vector:
            return self.as_labels(self.flaw(message, next(i for i, s in enumerate(shapes) if s in culprits), **slots))

        words = {shape for shape, marks in fits.items() if not marks}
        if self._may_be_ticks([cell for cell in cells if cell != "nan"]):
            if words or self.context.decimal_elsewhere() == ".":
                return self.as_labels()
            if self.context.decimal_elsewhere() is None:
                message = N_(
                    'Column {name} holds "{cell}" ({place}), which may be a list of answers or a number: for '
                    'numbers, give read() decimal=",".'
                )
                return flawed([shape for shape in fits if "," in shape], message)
        if words:
            kinds = Counter(shape in words for shape in shapes if shape in fits)
            if 2 * sum(counts[shape] for shape in words) <= counts.total() - counts["nan"] or kinds[False] > max(
                kinds[True], 2
            ):
                return flawed(words, N_('Column {name} holds "{cell}" ({place}), but its other values are numbers.'))
            return self.as_labels()
        if (mark := self._decimal_mark(fits, counts)) is None:
            message = N_(
                'Column {name} holds "{cell}" ({place}), which may have a decimal or a thousands mark: give '
                'read() decimal="," or decimal=".".'
            )
            return flawed([shape for shape in fits if "," in shape or "." in shape], message)
        if misfits := [shape for shape, marks in fits.items() if mark not in marks]:
            return flawed(
                misfits,
                N_('Column {name} holds "{cell}" ({place}), but its decimal mark is otherwise "{mark}".'),
                mark=mark,
            )
        percentages = {shape for shape in fits if shape[-1] in "%％"}
        if percentages and (bare := [shape for shape in fits.keys() - percentages if shape.strip("0.,")]):
            return flawed(bare, N_('Column {name} holds "{cell}" ({place}), but its other values are percentages.'))
        values = numerals.to_numbers(cells, mark)
        if np.isinf(values).any():
            return flawed(
                [shapes[int(np.argmax(np.isinf(values)))]],
                N_('Column {name} holds "{cell}" ({place}), which is too large.'),
            )
        dashes = [
            i
            for i, text in enumerate(self.texts)
            if text in _DASHES and cells[i] == "nan" and text not in self.context.missing
        ]
        if dashes and values.all() and any(map(numerals.looks_like_money, fits)):
            message = N_(
                'Column {name} holds "{cell}" ({place}), which may be zero or missing: give read() '
                'keep="{cell}" for zero, or na="{cell}".'
            )
            return self.as_labels(self.flaw(message, dashes[0]))
        absent = tuple(
            dict.fromkeys(text for text, cell in zip(self.texts, cells, strict=True) if text and cell == "nan")
        )
        return Vector(values[self.codes], missing_as=absent)


def _plain_numbers(cells: Cells, context: Context) -> Vector | None:
    """The common case, at the speed of C. Anything at all unusual is left to the careful route."""
    sample, missing = "\0".join(cells.texts(0, _SAMPLE)), context.spellings(_MISSING_NUMBERS - _DASHES)
    if context.missing or context.decimal == "," or re.search(r"(^|\0)(?!NA\b)[^\W\d]", sample):
        return None
    if not _SURE_POINT.search(sample) and (context.commas_likely or context.decimal_elsewhere() == ","):
        return None
    if (values := cells.plain_numbers(missing)) is None:
        return None
    gaps = cells.take(np.isnan(values)).distinct()[0] if np.isnan(values).any() else []
    return Vector(values, missing_as=tuple(filter(None, map(str.strip, gaps))))


def _as_written(cells: Cells, values: Floats) -> Vector | None:
    """The numerals as labels, if they say more than their values do, as 01, 1.10 and long identifiers can."""
    raw, codes = cells.distinct()
    own = np.empty(len(raw))
    own[codes] = values
    labels = [
        re.sub(r"[.,]0*$", "", text.strip()) if value == value else None
        for text, value in zip(raw, own.tolist(), strict=True)
    ]
    spelled = set(filter(None, labels))
    telling = any(re.fullmatch(r"0\d+|\d{16,}", label) for label in spelled)
    return Vector.of_text(labels).take(codes) if telling or len(spelled) > len(np.unique(own[own == own])) else None


def _stray_date(values: Floats) -> Ints:
    """A spreadsheet turns a typed 1.5 or 3/4 into a date, whose serial number dwarfs the values around it."""
    dates = (values >= _DATES[0]) & (values <= _DATES[1])
    others = np.abs(values[~dates & ~np.isnan(values)])
    stray = len(others) > 2 and others.max() < 1000 and not (values[dates] % 1).any()
    return np.flatnonzero(dates & stray)[:1]


def typed_column(name: str, cells: Cells, context: Context) -> Vector:
    """Numbers, labels or truth values, with a flaw if the cells cannot be trusted as any one of those."""
    vector = _plain_numbers(cells, context)
    vector = _Distinct(name, cells, context).typed() if vector is None else vector
    if vector.kind != "number":
        return vector
    for row in _stray_date(vector.values).tolist() if context.is_range else ():
        message = tr(
            "Column {name} holds {value:.0f} ({place}), which looks like a date among small numbers.",
            name=name,
            value=vector.values[row],
            place=context.place(row),
        )
        vector = replace(vector, flaw=message)
    return replace(vector, as_written=cache(partial(_as_written, cells, vector.values)))
