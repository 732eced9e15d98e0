"""The cell functions as classic xlwings imports them. COM cannot carry an error out, so VBA makes it from its name."""

import inspect
from collections.abc import Callable
from typing import Any

import xlwings as xw

from bayesdsl.sheets import Answer, Speaking, chosen_language
from bayesdsl_excel.declaration import CellFunction
from bayesdsl_excel.functions import FUNCTIONS


def _exposed(function: CellFunction) -> Callable[..., Answer]:
    def udf(*arguments: Any, **named: Any) -> Answer:
        return function(*arguments, **named)

    # xlwings takes annotations for converters, so it must see none.
    signature = inspect.signature(function.implementation)
    bare = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()]
    udf.__signature__ = inspect.Signature(bare)  # type: ignore[attr-defined]
    udf.__annotations__ = {}
    udf.__name__ = udf.__qualname__ = function.name
    udf.__doc__ = str(function.help)
    exposed: Callable[..., Answer] = xw.func(udf)
    for parameter in function.parameters:
        # Without err_to_str an error cell arrives as a blank, and would silently shrink the sample.
        exposed = xw.arg(parameter.name, ndim=2, err_to_str=True, doc=str(parameter.help))(exposed)
    return exposed


with Speaking(chosen_language()):
    globals().update({name: _exposed(function) for name, function in FUNCTIONS.items()})
__all__ = list(FUNCTIONS)
