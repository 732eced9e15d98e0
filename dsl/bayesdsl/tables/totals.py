"""Recognises rows of totals, means and the like among the data, which would otherwise count as more cases.

Labels differ from one language and one author to the next, so the test is by value: a row is a summary if it equals
statistics of the rows above, and an ordinary case would very rarely do so by chance.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Ints
from bayesdsl.numerics.moments import standard_deviation
from bayesdsl.tables.cells import Cells
from bayesdsl.tables.numerals import is_numeral, shapes
from bayesdsl.tables.table import Table

TOTAL = re.compile(
    r"(.{1,40} )?((grand|sub)[ -]?)?(totals?|totale|totaal|summe|gesamt|ergebnis|合計|総計|小計):?", re.I
)
_STATISTIC = re.compile(r"(sum|mean|avg|mittelwert|median|std\.?( ?dev\.?)?|平均値?|標準偏差)( ?\(.*\))?:?", re.I)
_ALSO_A_RATING = re.compile(r"average|moyenne|media|média|durchschnitt", re.I)
_LAST_ROWS, _SAMPLE = 8, 1000
_MOST_ROWS_SEARCHED = 50_000  # for subtotals; past that only the first and last rows are looked at
# Simulated Likert, 0/1 and count columns are then refused less than once in 1,000 (tests/tables/test_summaries.py).
_COINCIDENCE = 2e-4
_CANDIDATES = 12  # statistics and rows among which a corroborating match is sought
_ODD_LABEL, _ODD_DIGITS = 0.005, 1e-4  # the chances that a case has either, in a column of which no other does


class Summary(NamedTuple):
    """A row that is not data, and the reason to think so."""

    row: int
    reason: str


def _labelled(columns: list[Cells], size: int) -> Iterator[tuple[int, str]]:
    """Rows that call themselves totals. A label that recurs is an ordinary level."""
    for place, column in enumerate(columns if size > 2 else ()):
        anywhere = column.texts(0, size if place < 3 and size <= _MOST_ROWS_SEARCHED and _holds_words(column) else 1)
        suspects = [label for label in set(anywhere) if label[-1:] > "9" and TOTAL.fullmatch(label)]
        last = column.texts(max(2, size - _LAST_ROWS), size)
        for label in suspects[:100] + [x for x in last if TOTAL.fullmatch(x) or _STATISTIC.fullmatch(x)]:
            if len(rows := np.flatnonzero(column.among([label]))) == 1:
                yield int(rows[0]), label


def _holds_words(column: Cells) -> bool:
    return any(text[-1:] > "9" for text in column.texts(0, 50)) or len(column) <= _SAMPLE


def _decimals(values: Floats) -> int:
    scaled = values * 10.0 ** np.arange(9)[:, None]
    return int(np.append((np.abs(scaled - np.rint(scaled)) > 1e-12 * np.abs(scaled)).any(axis=1), False).argmin())


class _Cases:
    """The values of one column above a suspected summary."""

    def __init__(self, values: Floats) -> None:
        self.values = values[~np.isnan(values)] if np.isnan(values).any() else values
        self.low, self.high, self.total = (
            float(f(self.values)) if len(self.values) else 0.0 for f in (np.min, np.max, np.sum)
        )

    @cached_property
    def _others(self) -> list[float]:
        count, sd = len(self.values), standard_deviation(self.values, 1)
        spreads = [sd, sd * sd, sd / count**0.5, sd * (1 - 1 / count) ** 0.5]
        return [count, self.low, self.high, float(np.median(self.values)), *spreads]

    def chance(self, value: float, *, leads: bool) -> float | None:
        """That a case would match a statistic as this value does, or None if it matches none.

        A value that `leads` must be the sum or the mean. The other statistics only corroborate those.
        """
        if (count := len(self.values)) < 3:
            return None
        digits = _decimals(np.array([value]))
        slack = min(0.5 * 10.0**-digits, abs(value) if digits else 0.02 * abs(value)) + 1e-9 * abs(value)
        if not any(abs(x - value) <= slack for x in ([self.total, self.total / count] if leads else self._others)):
            return None
        own_digits, span = _decimals(self.values[:_SAMPLE]), self.high - self.low
        if digits > own_digits:
            return _ODD_DIGITS if slack < 1e-3 * span or digits > own_digits + 1 else _ODD_LABEL
        if self.low == self.high or np.count_nonzero(self.values) < 3:
            return 1.0
        width = max(2 * slack, 10.0**-own_digits)
        if beyond := max(value - self.high, self.low - value, 0):  # a new record, in a tail that falls as a cube
            return min(1, 3 * width / span) * (span / (span + beyond)) ** 4 / count
        near = np.count_nonzero(np.abs(self.values - value) <= max(width, span / 8)) + 1
        return min(1, near / count * width / max(width, span / 4))


def _label_chance(column: Cells, row: int, text: str, top: int) -> float | None:
    """That a case would have this cell, which is no number, or None if it is a level that the cases have."""
    above = column.texts(max(top - _SAMPLE, 0), top)
    if text and text in above:
        return None
    if not text:
        return _ODD_LABEL if all(above) else 1.0
    usual = set(shapes(above))
    is_odd = shapes([text])[0] not in usual and (2 * len(usual) <= len(above) or all(map(is_numeral, above)))
    return _ODD_LABEL if is_odd or _ALSO_A_RATING.fullmatch(text) else 1.0


def _block_chance(table: Table, columns: Mapping[str, Cells], top: int) -> float:
    """That the rows from `top` down, as far as they match statistics of those above, are cases."""
    cases: dict[str, _Cases] = {}
    total, has_leader = 1.0, False
    for row in range(top, table.size):
        texts = {name: column.texts(row, row + 1)[0] for name, column in columns.items()}
        numbers = [name for name, text in texts.items() if is_numeral(text)]
        labels = (_label_chance(columns[name], row, text, top) for name, text in texts.items() if name not in numbers)
        chances = list(takewhile(bool, labels)) if numbers else []
        if not numbers or len(chances) + len(numbers) < len(texts):
            break
        chance = min(filter(None, chances), default=1.0)
        for name in numbers:
            if (vector := table.column(name)).kind != "number":
                return total if has_leader else 1.0
            own, value = (
                cases.get(name) or cases.setdefault(name, _Cases(vector.values[:top])),
                float(vector.values[row]),
            )
            leading = own.chance(value, leads=True)
            if (
                found := leading or (own.chance(value, leads=False) if row < table.size - 1 or row > top else None)
            ) is None:
                return total if has_leader else 1.0
            chance, has_leader = (
                chance * min(1, found * (1 if leading and row == top else _CANDIDATES)),
                has_leader or bool(leading and found < 1),
            )
        if row == top and chance > 0.05:  # it may as well be the last case
            return 1.0
        total *= chance
    return total if has_leader else 1.0


def first_summary_row(table: Table, columns: Mapping[str, Cells], lines: Ints) -> Summary | None:
    """The first row that is a summary of others, if any is."""
    found = [
        Summary(row, tr('It is labelled "{label}".', label=label))
        for row, label in _labelled(list(columns.values()), table.size)
    ]
    for top in range(max(4, table.size - _LAST_ROWS), table.size):
        set_apart = _ODD_LABEL if lines[top] - lines[top - 1] > 1 and lines[top - 1] - lines[0] < top else 1
        if (chance := _block_chance(table, columns, top)) < 1 and chance * set_apart < _COINCIDENCE:
            found.append(Summary(top, tr("It holds a sum, a mean or another statistic of the rows above.")))
            break
    return min(found, default=None)


def odd_last_label(columns: Mapping[str, Cells], size: int) -> str | None:
    """A label of the last row alone that may mean a summary, though the row's values are none."""
    labels = ((column, column.texts(size - 1, size)[0]) for column in columns.values())
    return next((x for column, x in labels if _ALSO_A_RATING.fullmatch(x) and column.among([x]).sum() == 1), None)
