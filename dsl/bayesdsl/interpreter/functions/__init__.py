"""The built-in functions, as one registry that calls, help and completion all read."""

from bayesdsl.interpreter.functions import basic, by_group, by_row, files, probability, summaries, tables
from bayesdsl.interpreter.functions.calls import Function

FUNCTIONS: dict[str, Function] = {
    **basic.FUNCTIONS,
    **probability.FUNCTIONS,
    **by_row.FUNCTIONS,
    **summaries.FUNCTIONS,
    **by_group.FUNCTIONS,
    **tables.FUNCTIONS,
    **files.FUNCTIONS,
}
