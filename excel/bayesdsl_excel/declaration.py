"""How a cell function is declared. Every host's wrappers and help are derived from these declarations."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

from bayesdsl import BayesError
from bayesdsl.sheets import BEYOND_RANGE, N_, Answer, Speaking, chosen_language, clipped, paragraph, tr

ERROR_PREFIX = "#BAYES! "  # marks a failure of the link to Calc, on its way to becoming an error value
MISTAKE, OUT_OF_RANGE = "#VALUE!", "#NUM!"
WHY = "why"


class ErrorValue(str):
    """The name of a spreadsheet error. Each host turns it into the error itself, as text exceeds every number."""

    reason: str

    def __new__(cls, name: str, reason: str = "") -> Self:
        value = super().__new__(cls, name)
        value.reason = clipped(reason)
        return value


def _with_error_values(answer: Answer) -> Answer:
    too_far = ErrorValue(OUT_OF_RANGE, tr("A Bayes factor is beyond a spreadsheet's range. Ask for log_bf10."))
    if isinstance(answer, list):
        return [
            [too_far if cell == BEYOND_RANGE else cell for cell in row] if BEYOND_RANGE in row else row
            for row in answer
        ]
    return too_far if answer == BEYOND_RANGE else answer


def _reason(answer: Answer) -> str:
    cells = (cell for row in answer for cell in row) if isinstance(answer, list) else [answer]
    return next((cell.reason for cell in cells if isinstance(cell, ErrorValue)), tr("No mistake."))


def lone_value(argument: Any) -> Any:
    """The value of a range of one cell. Any other range stays a list."""
    while isinstance(argument, list | tuple) and len(argument) == 1:
        argument = argument[0]
    return argument


@dataclass(frozen=True)
class Parameter:
    name: str
    meaning: str
    optional: bool
    repeats: bool

    @property
    def help(self) -> str:
        return tr(self.meaning)


@dataclass(frozen=True)
class CellFunction:
    name: str
    purpose: str
    parameters: tuple[Parameter, ...]
    implementation: Callable[..., Answer]
    explains: bool = False  # it returns the reason for a mistake, and never the answer

    @property
    def help(self) -> str:
        return tr(self.purpose, function=self.name.rpartition("_")[0]) if self.explains else tr(self.purpose)

    @property
    def output_position(self) -> int | None:
        return next((place for place, parameter in enumerate(self.parameters) if parameter.name == "output"), None)

    def __call__(self, *arguments: Any, **named: Any) -> Answer:
        """Each argument is a cell's value, a 2-D list of them, or None if omitted. A mistake is an ErrorValue."""
        explains, place = self.explains, self.output_position
        if place is not None:
            output = lone_value(arguments[place] if place < len(arguments) else named.get("output"))
            word, _, field = output.strip().partition(" ") if isinstance(output, str) else ("", "", "")
            if word.casefold() == WHY:  # a field may follow, since the mistake can lie in the choice of field
                explains = True
                if place < len(arguments):
                    arguments = (*arguments[:place], field or None, *arguments[place + 1 :])
                else:
                    named["output"] = field or None
        try:
            lang = chosen_language()
        except BayesError as error:
            return error.message if explains else ErrorValue(MISTAKE, error.message)
        with Speaking(lang):
            answer = self._answer(arguments, named)
            return str(_reason(answer)) if explains else answer

    def _answer(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> Answer:
        try:
            return _with_error_values(self.implementation(*arguments, **named))
        except BayesError as error:
            reason = paragraph(filter(None, [error.message, error.hint]))
            placed = tr("Line {line}: {reason}", line=error.line, reason=reason) if error.line else reason
            return ErrorValue(MISTAKE, placed)


FUNCTIONS: dict[str, CellFunction] = {}

_SHARED_HELP = {
    "prior": 'The prior under H1, as text: "beta(2, 2)", "cauchy(0, 1)", "wide".',
    "hypothesis": 'As in the language ("delta>0", "vs p=0.25"), or "greater" or "less", or the null value itself.',
    "output": 'The field to return: "bf10" (the default), "log_bf10", "bf01", "p_h1", "p_value", "median", '
    '"lower", "upper", "evidence", "all" for the whole result, or "why" for the reason for an error.',
}


def cell_function(**parameter_help: str) -> Callable[[Callable[..., Answer]], CellFunction]:
    """The function's name, in capitals, is its name in cells, and its docstring is its help.

    One with no `output` to take "why" gains a companion, NAME_WHY, with the same parameters.
    """

    def declare(implementation: Callable[..., Answer]) -> CellFunction:
        parameters = tuple(
            Parameter(name, (_SHARED_HELP | parameter_help)[name], p.default is not p.empty, p.kind is p.VAR_POSITIONAL)
            for name, p in inspect.signature(implementation).parameters.items()
        )
        name = implementation.__name__.upper()
        function = CellFunction(name, " ".join((implementation.__doc__ or "").split()), parameters, implementation)
        FUNCTIONS[name] = function
        if function.output_position is None:
            text = N_("The reason why {function} gives an error for the same arguments.")
            companion = replace(function, name=f"{name}_{WHY.upper()}", purpose=text, explains=True)
            FUNCTIONS[companion.name] = companion
        return function

    return declare
