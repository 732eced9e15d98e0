"""Chooses a test from the summary statistics that a statement gives, and checks them."""

from collections.abc import Collection

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.inference.samples import Stats
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.catalog import FAMILIES
from bayesdsl.interpreter.catalog.statistics import STATISTICS
from bayesdsl.interpreter.scope import Value
from bayesdsl.interpreter.values import as_array, as_numbers, common_length, mismatch
from bayesdsl.numerics.arrays import Floats
from bayesdsl.results.study import Family, Study
from bayesdsl.tables.table import Table

_FORMS = {frozenset(form): (family, form) for family in FAMILIES.values() for form in family.forms}


def _choose(
    given: Collection[str], families: Collection[Family], arguments: Arguments
) -> tuple[Family, tuple[str, ...]]:
    names = set(given)
    if (exact := _FORMS.get(frozenset(names))) and exact[0] in families:
        return exact
    forms = [(family, form) for family in families for form in family.forms]
    if names <= {"n", "n1", "n2"}:
        raise BayesError(
            "There are no data to test.", "Give summary statistics, as in k=65 n=100 or t=2.3 n=30, or a formula."
        )
    family, form = max(forms, key=lambda entry: (len(names & set(entry[1])), -len(entry[1])))
    usage = f"A {family.title} takes {', or '.join(' '.join(form) for form in family.forms)}."
    for name in given:
        if name not in form:
            raise BayesError(f"{name} does not go with {listing(form)}.", usage, span=arguments.span(name))
    missing = [f"{name} ({STATISTICS[name].meaning})" for name in form if name not in names]
    raise BayesError(f"This {family.title} also needs {listing(missing)}.", usage)


def _count_columns(table: Table) -> list[str]:
    """Text columns, and a first one that the file left unnamed, hold the rows' labels."""
    names = [name for name in table.names if name != table.row_names and table.column(name).sound().kind != "text"]
    if not names:
        raise BayesError("This table has no columns of counts.", argument="table")
    if table.row_names is None and all(name.isdigit() for name in names):
        hint = (
            "If it holds counts, give read() header=FALSE, or select the numbers alone. If not, clear its first cell."
        )
        raise BayesError("The table's first row may be a header or counts.", hint, argument="table")
    return names


def table_notes(value: Value | None) -> tuple[str, ...]:
    """What was taken for counts, since a numbered label looks just like one."""
    if not isinstance(value, Table):
        return ()
    counts = _count_columns(value)
    labels = [
        listing(label or "NA" for label in value.column(name).labels()) for name in value.names if name not in counts
    ]
    return (
        *value.notes,
        *(f"The rows are {rows}." for rows in labels),
        f"The columns of counts are {listing(counts)}.",
    )


def _table_of_counts(value: Value) -> Floats:
    if isinstance(value, Table):
        return np.array([value.column(name).values for name in _count_columns(value)]).T
    return as_array("table", value)


def _refuse_margins(table: Floats) -> None:
    for line, counts in (("row", table), ("column", table.T)):
        if len(counts) > 2 and counts[-1].sum() >= 10 and (counts[:-1].sum(axis=0) == counts[-1]).all():
            hint = f"Leave out the totals. If these really are counts, put another {line} last."
            raise BayesError(f"The table's last {line} is the sum of the others.", hint, argument="table")


def statistic(name: str, value: Value) -> Floats:
    if name == "table":
        if (values := _table_of_counts(value)[None]).ndim != 3:
            raise mismatch(name, "a matrix, such as [[10, 20], [30, 40]]", value)
        _refuse_margins(values[0])
    else:
        values = np.atleast_2d(as_array(name, value)) if name == "counts" else as_numbers(name, value)
    return STATISTICS[name].domain.check(name, values)


def checked(family: Family, stats: Stats) -> Stats:
    common_length({name: len(values) for name, values in stats.items()})
    family.check(stats)
    return stats


def summary_study(arguments: Arguments) -> Study:
    named = arguments.word("family", FAMILIES)
    given = [name for name in arguments.given if name in STATISTICS]
    family, form = _choose(given, [FAMILIES[named]] if named else FAMILIES.values(), arguments)
    values = {name: arguments.value(name) for name in form}
    stats = checked(family, {name: statistic(name, value) for name, value in values.items()})
    if family.name != "t":
        categories = tuple(getattr(values.get("counts"), "names", None) or ())
        return Study(family, stats, notes=table_notes(values.get("table")), groups=categories)
    return Study(family, stats, "two-sample t test" if "n1" in stats else "one-sample t test")
