"""Answers Calc's calls from our own Python: a line of JSON in, a line of JSON out, until the input closes."""

import json
import sys
from typing import Any

from bayesdsl.sheets import Answer, clipped
from bayesdsl_excel.declaration import ERROR_PREFIX, CellFunction
from bayesdsl_excel.functions import FUNCTIONS


def _whole(argument: Any) -> Any:
    """A range regains the blank rows at its end, since ranges are matched by their sizes."""
    if not isinstance(argument, dict):
        return argument
    rows = argument["rows"] + [[None] * len(argument["rows"][0])] * (argument["height"] - len(argument["rows"]))
    return None if rows == [[None]] else rows


def _call(function: CellFunction, arguments: list[Any]) -> Answer:
    # Calc gives Basic a skipped argument as 0. Taken at its word, BF_TTEST(A:A,,"wide") would gain a second group.
    for position, parameter in enumerate(function.parameters[: len(arguments)]):
        if parameter.optional and arguments[position] == 0:
            arguments[position] = None
    return function(*map(_whole, arguments))


def _reply(request: str) -> str:
    name, arguments = json.loads(request)
    if name not in FUNCTIONS:
        return json.dumps(f"{ERROR_PREFIX}This version of bayesdsl has no {name}. Run: bayesdsl calc install")
    try:
        return json.dumps(_call(FUNCTIONS[name], arguments), allow_nan=False)
    except Exception as error:  # one cell's fault must not cost every other cell its worker
        return json.dumps(clipped(f"{ERROR_PREFIX}A fault in bayesdsl: {type(error).__name__}: {error}"))


def serve() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr  # a stray print must not pass for a reply
    for request in sys.stdin:
        print(_reply(request), file=replies, flush=True)


if __name__ == "__main__":
    serve()
