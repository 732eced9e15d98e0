"""Finds a table's header among its first rows. The common thread is a row that does not fit its columns' types."""

import re
from collections.abc import Collection, Sequence
from itertools import zip_longest
from typing import TypeAlias

from bayesdsl.tables.columns import MISSING
from bayesdsl.tables.numerals import is_numeral, shapes

Texts: TypeAlias = Sequence[str]

# Digits and marks with one other character, or with a unit. A letter before whole digits, such as T1, is a name.
_MISTYPED_NUMBER = re.compile(r"(?![^\W\dOoIl]\d+$)(?=.*\d)[-+\d., ]*\D?[\d., ]*|[-+~<>]?\d*[.,]\d+ ?\D{1,3}")


def filled(row: Texts) -> list[int]:
    """The positions of the cells that hold anything."""
    return [column for column, text in enumerate(row) if text]


def is_name(text: str) -> bool:
    """Whether it could head a column of numbers, rather than be one of them mistyped or missing."""
    return text not in MISSING and not is_numeral(text) and not _MISTYPED_NUMBER.fullmatch(text[:40])


def header_position(head: Sequence[Texts]) -> int:
    """The first row of the table, below any titles and remarks."""
    counts = [len(filled(row)) for row in head]
    widest = max(counts)
    first = next(position for position, count in enumerate(counts) if count > widest / 2 or count == widest)
    if widest == 2:  # a lone name above two columns is a header only beside R's row names
        first = next(position for position, row in enumerate(head) if 1 in filled(row) or counts[position] == 2)
    has_numbers = [any(map(is_numeral, row)) for row in head[: first + 13]]
    for position in range(first + 1, min(first + 12, len(head) - 1)):
        row = head[position]
        names_numbers = counts[position] == widest and not has_numbers[position] and has_numbers[position + 1]
        set_apart = not counts[position - 1] or max(counts[:position]) < widest
        if not (names_numbers and set_apart):
            continue
        # Numbers above the row, and nothing but numbers in their columns, are data: the row starts a second block.
        above = [earlier for earlier in head[first + 1 : position] if any(earlier)]
        is_second = set(row) == set(head[first]) or (widest == 1 and any(has_numbers[:position]))
        is_second |= len(above) > 1 and all(_number_columns(x) == _number_columns(head[position + 1]) for x in above)
        if not is_second and not MISSING.intersection(filter(None, row)):
            return position
    return first


def _number_columns(row: Texts) -> list[int]:
    return [column for column, text in enumerate(row) if is_numeral(text)]


def _columns(rows: Sequence[Texts]) -> list[list[str]]:
    return [[text for text in column if text not in MISSING] for column in zip_longest(*rows, fillvalue="")]


def _holds_numbers(column: Texts) -> bool:
    return 2 * sum(map(is_numeral, column)) > len(column)


def _fits(text: str, column: Texts) -> bool:
    """Whether a label is like those below it: one of them, or a code of the same pattern."""
    return text in column or (any(map(str.isdigit, text)) and shapes([text])[0] in shapes(column or [""]))


def is_header(first: Texts, body: Sequence[Texts], *, expected: bool) -> bool:
    """Whether the first row names the columns. Where nothing shows that either way, the answer is `expected`."""
    pairs = [(text, column) for text, column in zip(first, _columns([[""] * len(first), *body]), strict=False) if text]
    if any(_holds_numbers(column) and is_name(text) for text, column in pairs):
        return True
    numbers = [text for text, _ in pairs if is_numeral(text)]
    if len(numbers) == len(pairs):  # an empty corner marks a row of labels, such as years
        return bool(body) and len(numbers) > 1 and filled(body[0])[:1] < filled(first)[:1]
    if len(pairs) == 1 and _holds_numbers(pairs[0][1]):
        return expected and pairs[0][0] not in MISSING and not _MISTYPED_NUMBER.fullmatch(pairs[0][0][:40])
    # The header of a second export recurs too, but only in rows that are all header.
    others = _columns([[""] * len(first), *(row for row in body if len(pairs) == 1 or list(row) != list(first))])
    fitting = [_fits(text, column) for text, column in zip(first, others, strict=False) if text and text not in numbers]
    if all(fitting) or (numbers and any(fitting)):
        return False
    return expected or all(len(set(column)) * 2 <= len(column) > 0 for _, column in pairs)


def has_row_names(header: Texts, body: Sequence[Texts]) -> bool:
    """R's write.table leaves the first column out of the header."""
    rows = [row for row in body if any(row)]
    if not rows or any(len(row) != len(header) + 1 for row in rows) or not any(row[-1] for row in rows):
        return False
    names = [row[0] for row in rows]
    counted = names == [str(number + 1) for number in range(len(names))]
    return counted or (len(set(names)) == len(names) and not any(map(is_numeral, names)))


def import_rows(body: Sequence[Texts]) -> int:
    """How many rows Qualtrics put below the header: its questions, and then its identifiers."""
    return next(
        (place + 1 for place, row in enumerate(body[:3]) if any('"ImportId"' in x or "'ImportId'" in x for x in row)), 0
    )


def is_second_header(row: Texts, body: Sequence[Texts], missing: Collection[str]) -> bool:
    """Whether the row is questions or units: none of its cells fits its column, and some plainly do not."""
    signs = 0
    for text, column in zip(row, _columns([[""] * len(row), *body]), strict=False):
        if text in MISSING or text in missing:
            continue
        if not is_name(text) or _fits(text, column):
            return False
        is_typed = bool(column) and all(cell[0].isdigit() for cell in column)
        has_levels = 0 < 4 * len(set(column)) <= len(column)
        signs += 2 if _holds_numbers(column) or is_typed or (has_levels and text[-1] in "?？:") else has_levels
    return signs > 1
