"""Answers xlwings Lite's calls. Some builds of Excel give it 0 for a blank cell, which nothing marks as such."""

from dataclasses import replace
from typing import Any

import xlwings as xw

from bayesdsl import BayesError
from bayesdsl.sheets import Answer, tr
from bayesdsl_excel.declaration import ErrorValue, Parameter, lone_value
from bayesdsl_excel.functions import FUNCTIONS

_UNLIKELY = 0.001


def _is_zero(cell: Any) -> bool:
    return type(cell) in (int, float) and cell == 0


def _refuse_padding(name: str, rows: list[list[Any]]) -> None:
    """A range that reaches past its data would end in more zeros than the data before them make likely."""
    lines = rows if len(rows) > 1 else [[cell] for cell in rows[0]]
    if any(cell in (None, "") for line in lines for cell in line):  # blanks arrive intact, so the zeros are real
        return
    zeros = [all(map(_is_zero, line)) for line in lines]
    run = zeros[::-1].index(False) if False in zeros else len(zeros)
    share = (sum(zeros) - run + 1) / (len(zeros) - run + 2)  # Laplace's rule of succession
    if run > 1 and share**run < _UNLIKELY:
        raise BayesError(
            tr("{argument} ends in a run of zeros, which may be blank cells.", argument=name),
            tr('Use IF(range="","",range) in its place, on a range that takes in a blank cell below the data.'),
        )


def _checked(parameter: Parameter, argument: Any) -> Any:
    if parameter.optional and _is_zero(lone_value(argument)):
        return None
    if not isinstance(argument, list):
        return argument
    if parameter.name == "script":  # a blank last line would otherwise be the result
        return [[None if _is_zero(cell) else cell for cell in row] for row in argument]
    _refuse_padding(parameter.name, argument)
    return argument


def call(name: str, arguments: list[Any]) -> Answer:
    function = FUNCTIONS[name]
    parameters = function.parameters + function.parameters[-1:] * len(arguments)  # the last may repeat

    def guarded(*given: Any) -> Answer:
        return function.implementation(*map(_checked, parameters, given))

    answer = replace(function, implementation=guarded)(*arguments)
    if isinstance(answer, ErrorValue):
        # Older builds of Excel show an error's name as text, but make #VALUE! of an exception.
        raise xw.XlwingsError(answer.reason)
    return answer
