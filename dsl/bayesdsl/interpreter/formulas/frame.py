"""Evaluates the variables of a statement's formulas, and keeps the rows in which all of them are present."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.inference.domains import LARGEST, require
from bayesdsl.inference.linear.terms import combined_codes, examples
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.expressions import Evaluator, name_clash
from bayesdsl.interpreter.formulas.terms import BAR, Term, Terms
from bayesdsl.interpreter.values import as_vector
from bayesdsl.messages import N_, paragraph, tr, trn
from bayesdsl.numerics.arrays import Floats
from bayesdsl.numerics.moments import is_constant
from bayesdsl.syntax import nodes
from bayesdsl.syntax.unparse import unparse
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector


@dataclass(frozen=True)
class Frame:
    """The complete rows of a statement's variables, by label."""

    terms: Terms
    models: list[list[Term]]  # one a formula
    columns: dict[str, Vector]
    response: str | None
    response_is_plain: bool  # a column as it stands, rather than something computed
    subject: str | None
    weights: str | None
    dropped: int
    notes: tuple[str, ...] = ()  # on which rows were used, and how
    file_notes: tuple[str, ...] = ()  # those of them that are only about reading the file

    trials: str | None = None
    exposure: str | None = None
    event: str | None = None  # whether each row's time ended in one
    held: tuple[str, ...] = ()  # the variables of partial=

    @property
    def size(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def has_random_terms(self) -> bool:
        labels = (label for model in self.models for term in model for label in term)
        return any(label[0] == BAR or label == self.subject for label in labels)

    @property
    def predictors(self) -> list[str]:
        return self.terms.ordered(
            {label for model in self.models for term in model for label in term if label[0] != BAR}
        )

    @property
    def response_is_binary(self) -> bool:
        """Logical, or a column of zeros and ones. A difference that happens to be 0 or 1 is still a measurement."""
        column = self.columns[self.response or ""]
        if column.kind != "number":
            return column.kind == "logical"
        return self.response_is_plain and all(((x == 0) | (x == 1)).all() for x in (column.values[:100], column.values))

    def numbers(self, label: str) -> Vector:
        """The column, which must not be text."""
        column = self.columns[label]
        if column.kind == "text":
            levels = listing((f'"{level}"' for level in column.as_factor().levels), most=4)
            hint = tr('For a yes-or-no outcome, say which label counts, as in success="yes".')
            raise BayesError(
                tr("{name} must be numeric here, but it holds {levels}.", name=label, levels=levels),
                hint if label == self.response else None,
            )
        return column


def _column_node(arguments: Arguments, name: str) -> nodes.Expression | None:
    if name not in arguments:
        return None
    node = arguments.node(name)
    return nodes.Name(node.span, node.text) if isinstance(node, nodes.String) else node


def _identifiers(evaluate: Evaluator, node: nodes.Expression) -> Vector:
    """Subjects, whose IDs in `group:id` start again in each group."""
    if not (isinstance(node, nodes.Binary) and node.operator in (":", "/")):
        return as_vector("subject", evaluate(node))
    outer, inner = (_identifiers(evaluate, part).as_factor() for part in (node.left, node.right))
    if len(outer) != len(inner):
        raise BayesError(tr("The two parts of {name} differ in length.", name=unparse(node)))
    codes = combined_codes(outer.codes(), inner.codes())
    pairs = zip(outer.take(examples(codes)).labels(), inner.take(examples(codes)).labels(), strict=True)
    missing = np.isnan(outer.values + inner.values)
    return Vector(np.where(missing, np.nan, codes), "text", [f"{first}:{second}" for first, second in pairs])


def _variable(evaluate: Evaluator, label: str, node: nodes.Expression, is_subject: bool) -> Vector:
    try:
        if evaluate.table is not None and not isinstance(node, nodes.Name):  # in a sum, even one number may be meant
            for name in (name.text for name in nodes.names_in(node) if name.text in evaluate.table.loaders):
                if isinstance(own := evaluate.scope.names.get(name), Vector) and len(own) == 1:
                    raise name_clash(name)
        column = _identifiers(evaluate, node) if is_subject else as_vector(label, evaluate(node))
        if (
            column.kind == "number"
            and max(np.fmax.reduce(column.in_range(), initial=0), -np.fmin.reduce(column.values, initial=0)) > LARGEST
        ):
            require(
                ~(np.abs(column.values) > LARGEST),
                N_("{name} holds {value}, which is too large."),
                name=label,
                value=column.values,
            )
    except BayesError as error:
        raise error.at(node.span) from None
    return column


def _without_rounding(column: Vector) -> Vector:
    """Numbers that differ only by rounding become equal, so that no test can mistake the rounding for data."""
    if column.kind != "number" or (column.values[:100] % 1 == 0).all() or not is_constant(column.values):
        return column
    return replace(column, values=np.full(len(column), column.values[0]), as_written=None)


def _is_call(node: nodes.Expression | None, name: str, count: int) -> bool:
    return isinstance(node, nodes.Call) and node.function.text == name and len(nodes.children(node)) == count


def _roles(formulas: Sequence[nodes.Formula], arguments: Arguments) -> dict[str, nodes.Expression | None]:
    """The response, and the other columns that are not predictors, whether arguments or the formula name them."""
    response, names = formulas[0].response, ("subject", "weights", "trials", "exposure")
    roles, written = (
        {"response": response, **{name: _column_node(arguments, name) for name in names}},
        dict[str, nodes.Expression](),
    )
    if response and _is_call(response, "cbind", 2):
        roles["response"], failures = nodes.children(response)
        written["trials"] = nodes.Binary(
            response.span, "+", nodes.children(response)[0], nodes.Group(failures.span, failures)
        )
    roles["event"] = None
    if response and _is_call(response, "Surv", 2):
        roles["response"], roles["event"] = nodes.children(response)
    elif response and _is_call(response, "Surv", 1):
        (roles["response"],), roles["event"] = nodes.children(response), nodes.Number(response.span, 1)
    offsets = [[part for part in nodes.summands(formula.terms) if _is_call(part, "offset", 1)] for formula in formulas]
    if len({tuple(map(unparse, own)) for own in offsets}) > 1 or len(offsets[0]) > 1:
        raise BayesError(tr("Every formula must have the same, single offset."), tr("Give it once, as exposure=."))
    for offset in offsets[0]:
        (inner,) = nodes.children(offset)
        written["exposure"] = (
            nodes.children(inner)[0]
            if _is_call(inner, "log", 1)
            else nodes.Call(inner.span, nodes.Name(inner.span, "exp"), (inner,))
        )
    if twice := next((name for name in written if roles[name]), None):
        raise BayesError(tr("{name} is given twice.", name=twice), argument=twice)
    return roles | written


def _used_columns(table: Table | None, variables: dict[str, nodes.Expression]) -> list[str]:
    names = (name.text for node in variables.values() for name in nodes.names_in(node))
    return [name for name in dict.fromkeys(names) if table is not None and name in table.loaders]


def _dropped_note(count: int, columns: dict[str, Vector]) -> str:
    sentences = [trn("Dropped {count} incomplete row.", "Dropped {count} incomplete rows.", count)]
    for label, column in columns.items():
        spellings = listing(f'"{spelling}"' for spelling in column.missing_as)
        if spellings and column.kind == "text":
            sentences.append(
                tr(
                    "In {name}, {spellings} counted as missing; read() takes a real label as keep=.",
                    name=label,
                    spellings=spellings,
                )
            )
        elif spellings:
            sentences.append(tr("In {name}, {spellings} counted as missing.", name=label, spellings=spellings))
    return paragraph(sentences)


def _refuse_one_or_blank(name: str, present: Floats) -> None:
    if len(present) > 1 and not np.ptp(present):
        raise BayesError(
            tr("{name} has only one value, and is otherwise blank.", name=name),
            tr("If a blank means no, fill it with 0, or write the response as I(!is.na({name})).", name=name),
        )


def build_frame(formulas: Sequence[nodes.Formula], arguments: Arguments, *, keep_gaps: bool = False) -> Frame:
    """The frame of one or more formulas with the same response."""
    table, response, span = arguments.table(), formulas[0].response, formulas[0].span
    for formula in formulas[1:]:
        if response is None or formula.response is None or unparse(formula.response) != unparse(response):
            raise BayesError(tr("Models can be compared only if they have the same response."), span=formula.span)
    roles = _roles(formulas, arguments)
    labels = {role: None if node is None else unparse(node) for role, node in roles.items()}
    held = (
        {unparse(node): node for node in nodes.summands(arguments.node("partial"))}
        if "partial" in arguments and response is None
        else {}
    )
    special = {unparse(node): node for node in roles.values() if node is not None} | held
    taken = {name.text for node in special.values() for name in nodes.names_in(node)}
    terms = Terms(None if table is None else [name for name in table.names if name not in taken | {table.row_names}])
    models = [terms.expand(formula.terms) for formula in formulas]
    mentioned = {label.lstrip(BAR) for model in models for term in model for label in term}
    used = {label: node for label, node in terms.variables.items() if label in mentioned}
    if both := next((label for label in held if label in used), None):
        raise BayesError(tr("{name} cannot be both correlated and held.", name=both), argument="partial")
    if labels["response"] in used:
        raise BayesError(tr("{name} is on both sides of the formula.", name=labels["response"]), span=span)
    if not (variables := special | used):
        raise BayesError(tr("This formula names no data."), tr("For example: y ~ 1, or ~ x + y"), span=span)
    evaluate = Evaluator(arguments.scope, table)
    columns = {label: _variable(evaluate, label, node, label == labels["subject"]) for label, node in variables.items()}
    if table is not None and not _used_columns(table, variables):
        raise BayesError(tr("The formula uses no column of this table."), span=arguments.span("data"))
    for label in filter(None, (labels["trials"], labels["exposure"], labels["event"])):
        if len(columns[label]) == 1:
            columns[label] = columns[label].take(np.zeros(max(map(len, columns.values())), np.int64))
    if len({len(column) for column in columns.values()}) > 1:
        sizes = listing(tr("{name} has {count:,}", name=label, count=len(column)) for label, column in columns.items())
        raise BayesError(tr("The variables of a formula need one value a row, but {sizes}.", sizes=sizes), span=span)
    gaps = {label: np.isnan(column.values) for label, column in columns.items()}
    complete, notes = ~np.logical_or.reduce(list(gaps.values())), [] if table is None else list(table.notes)
    if keep_gaps or (response is None and len(models[0]) > 2):  # each pair of a matrix keeps its own complete rows
        return Frame(
            terms,
            models,
            columns,
            labels["response"],
            True,
            labels["subject"],
            labels["weights"],
            0,
            tuple(notes),
            held=tuple(held),
        )
    if not complete.any():
        raise BayesError(tr("No row has a value for {names}.", names=listing(columns)))
    if (name := labels["event"]) and gaps[name].any():
        _refuse_one_or_blank(name, columns[name].values[~gaps[name]])
    if (name := labels["response"]) and gaps[name].any() and not labels["trials"]:
        _refuse_one_or_blank(name, columns[name].values[~gaps[name]])
    if dropped := len(complete) - int(np.count_nonzero(complete)):
        notes.append(_dropped_note(dropped, {label: column for label, column in columns.items() if gaps[label].any()}))
        columns = {label: column.take(complete) for label, column in columns.items()}
    for label, column in columns.items():
        is_predictor = response is not None and label in used
        columns[label] = column.as_factor() if column.is_coded and is_predictor else _without_rounding(column)
    plain = response is not None and isinstance(nodes.ungrouped(response), nodes.Name | nodes.Field)
    return Frame(
        terms,
        models,
        columns,
        labels["response"],
        plain,
        labels["subject"],
        labels["weights"],
        dropped,
        tuple(notes),
        table.notes if table else (),
        labels["trials"],
        labels["exposure"],
        labels["event"],
        tuple(held),
    )
