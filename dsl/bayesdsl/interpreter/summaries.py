"""Chooses a test from the summary statistics that a statement gives, and checks them."""

from collections.abc import Collection, Mapping

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.inference.samples import Stats
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.catalog import FAMILIES, STATISTICS
from bayesdsl.interpreter.scope import Value
from bayesdsl.interpreter.study import Family, Study
from bayesdsl.interpreter.values import as_array, as_numbers, common_length, mismatch
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats
from bayesdsl.tables.table import Table

_FORMS = {frozenset(form): (family, form) for family in reversed(FAMILIES.values()) for form in family.forms}


def _choose(
    given: Collection[str], families: Collection[Family], arguments: Arguments
) -> tuple[Family, tuple[str, ...]]:
    names = set(given)
    if (exact := _FORMS.get(frozenset(names))) and exact[0] in families:
        return exact
    forms = [(family, form) for family in families for form in family.forms]
    if exact := next((entry for entry in forms if set(entry[1]) == names), None):
        return exact
    if not forms:
        raise BayesError(tr("This test needs raw data, in a formula."), tr("See: help formulas"), argument="family")
    if names <= {"n", "n1", "n2"}:
        raise BayesError(
            tr("There are no data to test."),
            tr("Give summary statistics, as in k=65 n=100 or t=2.3 n=30, or a formula."),
        )
    family, form = max(forms, key=lambda entry: (len(names & set(entry[1])), -len(entry[1])))
    usage = tr("A {test} takes {forms}.", test=tr(family.title), forms=forms_text(family))
    for name in given:
        if name not in form:
            raise BayesError(
                tr("{name} does not go with {others}.", name=name, others=listing(form)),
                usage,
                span=arguments.span(name),
            )
    missing = [f"{name} ({tr(family.statistics[name].meaning)})" for name in form if name not in names]
    raise BayesError(tr("This {test} also needs {names}.", test=tr(family.title), names=listing(missing)), usage)


def forms_text(family: Family) -> str:
    """The sets of statistics that can state its data."""
    return listing((" ".join(form) for form in family.forms), "or") or tr("a formula")


def _count_columns(table: Table) -> list[str]:
    """Text columns, and a first one that the file left unnamed, hold the rows' labels."""
    names = [name for name in table.names if name != table.row_names and table.column(name).sound().kind != "text"]
    if not names:
        raise BayesError(tr("This table has no columns of counts."), argument="table")
    if table.row_names is None and all(name.isdigit() for name in names):
        hint = tr(
            "If it holds counts, give read() header=FALSE, or select the numbers alone. If not, clear its first cell."
        )
        raise BayesError(tr("The table's first row may be a header or counts."), hint, argument="table")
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
        *(tr("The rows are {labels}.", labels=rows) for rows in labels),
        tr("The columns of counts are {names}.", names=listing(counts)),
    )


def _table_of_counts(value: Value) -> Floats:
    if isinstance(value, Table):
        return np.array([value.column(name).values for name in _count_columns(value)]).T
    return as_array("table", value)


def _refuse_margins(table: Floats) -> None:
    messages = (
        N_("The table's last row is the sum of the others."),
        N_("The table's last column is the sum of the others."),
    )
    for message, counts in zip(messages, (table, table.T), strict=True):
        if len(counts) > 2 and counts[-1].sum() >= 10 and (counts[:-1].sum(axis=0) == counts[-1]).all():
            hint = tr("Leave out the totals. If these really are counts, put them in another order.")
            raise BayesError(tr(message), hint, argument="table")


def _intervals(value: Value) -> Floats:
    """Shaped (row, end), from two columns, a row each, or all the lower ends and then all the upper."""
    ends = (
        np.array([as_numbers("ci", value.column(name).sound()) for name in value.names]).T
        if isinstance(value, Table)
        else as_array("ci", value)
    )
    ends = ends.reshape(2, -1).T if ends.ndim == 1 and not len(ends) % 2 else ends
    if ends.shape[1:] != (2,) or not len(ends):
        raise BayesError(
            tr("An interval has two ends."), tr("For columns of them, write lower= and upper=."), argument="ci"
        )
    return ends


def _statistic(family: Family, name: str, value: Value) -> Floats:
    if name == "ci":
        values = _intervals(value)
    elif name == "table":
        if (values := _table_of_counts(value)[None]).ndim != 3:
            raise mismatch(name, tr("a matrix, such as [[10, 20], [30, 40]]"), value)
        _refuse_margins(values[0])
    else:
        values = np.atleast_2d(as_array(name, value)) if name == "counts" else as_numbers(name, value)
    return family.statistics[name].domain.check(name, values)


def statistics(family: Family, values: Mapping[str, Value]) -> Stats:
    """The values as the family's statistics, once they are known to be possible."""
    stats = {name: _statistic(family, name, value) for name, value in values.items()}
    common_length({name: len(rows) for name, rows in stats.items()})
    family.check(stats)
    return family.converted(stats)


def summary_study(arguments: Arguments) -> Study:
    """The study that the statement's summary statistics state."""
    named = arguments.word("family", FAMILIES)
    given = [name for name in arguments.given if name in STATISTICS]
    family, form = _choose(given, [FAMILIES[named]] if named else FAMILIES.values(), arguments)
    values = {name: arguments.value(name) for name in form}
    categories = tuple(getattr(values.get("counts"), "names", None) or ())
    return Study(family, statistics(family, values), notes=table_notes(values.get("table")), groups=categories)
