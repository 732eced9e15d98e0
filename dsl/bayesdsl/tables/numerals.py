"""Numbers as people type them: decimal commas, grouped thousands, percentages, currencies and pasted minus signs."""

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from bayesdsl.numerics.arrays import Floats

Mark: TypeAlias = Literal[".", ","]

_CURRENCIES = "$€£¥₹￥円"
_PLAIN = str.maketrans(
    dict.fromkeys("−–－▲△", "-")
    | dict.fromkeys("\u00a0\u202f\u2009'’", " ")
    | {"．": ".", "，": ",", "％": "%", "\n": "?", "_": "?"}
    | dict.fromkeys(_CURRENCIES, "")
)
_BODY = r"(?:\d+(?:{0}\d*)?|{0}\d+|[1-9]\d{{0,2}}(?:(?:{1}\d\d\d)+|(?: \d\d\d)+|(?:{1}\d\d)+{1}\d\d\d)(?:{0}\d*)?)"
_NUMERAL = {
    mark: re.compile(rf" ?[+-]? ?{body}(?:[eE][+-]?\d+)? ?%?| ?\({body} ?\)")
    for mark, body in ((".", _BODY.format(r"\.", ",")), (",", _BODY.format(",", r"\.")))
}


def marks_that_fit(cell: str) -> list[Mark]:
    """The decimal marks under which the cell is a number: none for text, both for 12 and for 1,234."""
    plain = cell.translate(_PLAIN)
    marks: tuple[Mark, Mark] = (".", ",")
    return [mark for mark in marks if _NUMERAL[mark].fullmatch(plain)]


def shapes(cells: Sequence[str]) -> list[str]:
    """Each cell with its digits from 1 to 9 made alike. A million numerals have only a handful of shapes."""
    return "\0".join(cells).translate(str.maketrans("23456789", "11111111")).split("\0")


def to_numbers(cells: Sequence[str], mark: Mark) -> Floats:
    """Every cell must fit the mark, or be 'nan'."""
    text = "\0".join(cells).translate(_PLAIN)
    marks = {".": {",": ""}, ",": {".": "", ",": "."}}[mark]
    plain = text.translate(str.maketrans(marks | {" ": "", "%": "", "(": "-", ")": ""}))
    values = np.fromiter(map(float, plain.split("\0")), float, len(cells))
    return values / 100 if "%" in text else values


def is_numeral(text: str) -> bool:
    """Whether it is a number under either decimal mark."""
    plain = text.translate(_PLAIN)
    return bool(_NUMERAL["."].fullmatch(plain) or _NUMERAL[","].fullmatch(plain))


def is_accounting_zero(cell: str) -> bool:
    """The accounting format shows zero as a dash, with a currency sign or with padding after it."""
    return cell.translate(_PLAIN).strip() == "-" and (cell.strip() != cell.lstrip() or len(cell.strip()) > 1)


def looks_like_money(text: str) -> bool:
    """Whether a numeral has a currency sign, brackets or grouped thousands."""
    return bool(re.search(rf"[{_CURRENCIES}(]|\d[,. ]\d\d\d([,.]|$)(?<!\.\d\d\d)", text))


def is_list(text: str) -> bool:
    """Whether it could be the boxes that someone ticked, such as 1,3,4."""
    if not re.fullmatch(r"[1-9]\d?(, ?[1-9]\d?)+", text):
        return False
    boxes = list(map(int, text.split(",")))
    return boxes == sorted(set(boxes)) and boxes[-1] <= 30
