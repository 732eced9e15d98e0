"""The cell functions. Each only arranges its ranges for a statement of the language."""

from typing import Any

import numpy as np

from bayesdsl.errors import BayesError, Span
from bayesdsl.inference.domains import Domain
from bayesdsl.inference.planning.experiments import EXPERIMENTS
from bayesdsl.interpreter.run import execute
from bayesdsl.interpreter.values import one_of
from bayesdsl.messages import tr
from bayesdsl.results import wording
from bayesdsl.results.description import Outcome
from bayesdsl.syntax import nodes
from bayesdsl.tables.cells import text_of
from bayesdsl.tables.vector import Vector
from bayesdsl_excel.declaration import FUNCTIONS, Answer, cell_function
from bayesdsl_excel.ranges import Matrix, Range, bound, refuse_group_codes, side_by_side
from bayesdsl_excel.statements import (
    Calculation,
    answer,
    argument,
    beside,
    distribution_argument,
    items_of,
    shown,
    summary_test,
)

__all__ = ["FUNCTIONS"]

_SAMPLE = "A column or row of values. Blanks are skipped, and a header is allowed."
_TABLE = "The data, with headers."
_SECOND_SAMPLE = "The second group, if there is one. The effect is the first minus the second."


def _script(script: Any, pairs: tuple[Any, ...]) -> Calculation:
    """Runs the text of a cell, or of a column with one line a cell. Its last value is then known as `it`."""
    calculation = Calculation()
    calculation.names.update(bound(pairs))
    lines = [" ".join(filter(None, map(text_of, row))) for row in Range("script", script).rows()]
    values = [step.value for step in calculation.session.steps("\n".join(lines))]
    if not values or values[-1] is None:
        raise BayesError("The script has no result to show.", "For example: test k=65 n=100")
    calculation.names["it"] = values[-1]
    return calculation


@cell_function(
    script="Statements, as text, a cell or a column of lines.",
    names_and_ranges="A name, then the range that it stands for; and so on. A range with headers is a table.",
)
def bayes(script: Any, *names_and_ranges: Any) -> Answer:
    """Runs bayesdsl statements, and returns the last result as a grid or a single value."""
    return shown(_script(script, names_and_ranges).names["it"])


@cell_function(k="The number of successes, or a column of them.", n="The number of trials.")
def bf_binom(k: Any, n: Any, prior: Any = None, hypothesis: Any = None, output: Any = None) -> Answer:
    """The Bayes factor for k successes in n trials, by default beta(1, 1) against p = 0.5."""
    return summary_test("binomial", {"k": k, "n": n}, prior, hypothesis, output)


@cell_function(
    t="The t statistic, or a column of them.",
    n1="The sample size, or the number of pairs, or the size of the first group.",
    n2="The size of the second group, if there is one.",
)
def bf_t(t: Any, n1: Any, n2: Any = None, prior: Any = None, hypothesis: Any = None, output: Any = None) -> Answer:
    """The Bayes factor for a t statistic. A number as the prior is the scale of a Cauchy prior."""
    sizes = {"n1": n1, "n2": n2} if Range("n2", n2).cells else {"n": n1}
    return summary_test("t", {"t": t, **sizes}, prior, hypothesis, output)


@cell_function(z="The z statistic, or a column of them.", n="The sample size.")
def bf_z(z: Any, n: Any, prior: Any = None, hypothesis: Any = None, output: Any = None) -> Answer:
    """The Bayes factor for a z statistic, by default with a normal(0, 1) prior on the standardised effect."""
    return summary_test("z", {"z": z, "n": n}, prior, hypothesis, output)


def _t_test(range1: Any, range2: Any, prior: Any, hypothesis: Any) -> tuple[Calculation, Outcome]:
    first, second = Range("range1", range1).sample(), Range("range2", range2)
    samples = [first.present().values]
    if second.cells and second.size == 1:
        raise BayesError(
            "range2 is a single value, not a group.", "To test against a value, give it as the hypothesis."
        )
    if second.cells or second.size > 1:
        refuse_group_codes(first, line := second.sample())
        samples.append(line.present().values)
    groups = np.repeat(np.arange(len(samples), dtype=float), list(map(len, samples)))
    calculation = Calculation(value=Vector(np.concatenate(samples)), group=Vector(groups, "text", ("range1", "range2")))
    formula = items_of("value ~ group family=t" if len(samples) == 2 else "value ~ 1 family=t")
    return calculation, calculation.run("test", *formula, *calculation.claims("t", prior, hypothesis, raw_data=True))


@cell_function(range1=_SAMPLE, range2=_SECOND_SAMPLE)
def bf_ttest(range1: Any, range2: Any = None, prior: Any = None, hypothesis: Any = None, output: Any = None) -> Answer:
    """The Bayes factor of a one-sample or two-sample t test on raw values."""
    return answer(_t_test(range1, range2, prior, hypothesis)[1], output)


def _on_pairs(family: str, formula: str, range1: Any, range2: Any, prior: Any, hypothesis: Any) -> Outcome:
    lines = {"range1": Range("range1", range1).sample(), "range2": Range("range2", range2).sample()}
    if family == "t":
        refuse_group_codes(*lines.values())
    calculation = Calculation(**side_by_side(lines, complete=False)[0])
    return calculation.run("test", *items_of(formula), *calculation.claims(family, prior, hypothesis, raw_data=True))


@cell_function(range1=_SAMPLE, range2="The matching values. A pair with a blank is skipped.")
def bf_paired(range1: Any, range2: Any, prior: Any = None, hypothesis: Any = None, output: Any = None) -> Answer:
    """The Bayes factor of a paired t test, on the first range minus the second."""
    return answer(_on_pairs("t", "range1 - range2 ~ 1", range1, range2, prior, hypothesis), output)


@cell_function(
    priors="The credence in each hypothesis, as a column or a row.",
    likelihoods="The probability of the evidence under each, laid out the same way, one line a piece of evidence.",
)
def bayes_update(priors: Any, likelihoods: Any) -> Answer:
    """Bayes' rule: the posterior probability of each hypothesis."""
    credences, evidence = Range("priors", priors).matrix(), Range("likelihoods", likelihoods).matrix()
    as_row, count, nowhere = len(credences.values) == 1, credences.values.size, Span(0, 0)
    credences = credences if as_row else credences.turned()
    across = len(evidence.values) == 1 if evidence.values.size == count else as_row
    for labels, runs_across in ((evidence.across, True), (evidence.down, False)):
        across = runs_across if labels and set(labels) == set(credences.across) else across
    evidence = evidence if across else evidence.turned()
    if len(credences.values) > 1 or evidence.values.shape[1] != count:
        raise BayesError("priors must be one line, and each piece of evidence needs as many likelihoods as it has.")
    if len(evidence.values) > 1 and np.allclose(evidence.values.sum(axis=0), 1, 0, 1e-9):
        raise BayesError(
            tr("These likelihoods sum to 1 under every hypothesis, so they are the alternative outcomes of one test."),
            tr("Select only the outcome that was observed."),
        )
    # If both ranges name the hypotheses, the names match them up.
    by_name, numbered = credences.across and evidence.across, [f"hypothesis {i + 1}" for i in range(count)]

    def beliefs(matrix: Matrix, row: int) -> nodes.Beliefs:
        entries = zip(matrix.across if by_name else numbered, matrix.values[row].tolist(), strict=True)
        return nodes.Beliefs(
            nowhere, tuple((nodes.Name(nowhere, name), nodes.Number(nowhere, x)) for name, x in entries)
        )

    steps = (
        nodes.Evidence(nowhere, nodes.Name(nowhere, f"number {row + 1}"), False, beliefs(evidence, row))
        for row in range(len(evidence.values))
    )
    outcome = execute(Calculation().session.scope, nodes.Hypotheses(nowhere, beliefs(credences, 0), tuple(steps)))
    assert isinstance(outcome, Outcome)
    posterior = outcome.field("posterior").values.tolist()
    return [posterior] if as_row else [[share] for share in posterior]


@cell_function(bf="A Bayes factor BF10, or a column of them.")
def bf_label(bf: Any) -> Answer:
    """The strength of the evidence, in words."""
    line = Range("bf", bf).line()
    Domain("above 0", lambda values: (values > 0) & np.isfinite(values)).check("bf", line.present().values)
    labels = [*[None] * line.start, *wording.verdicts(np.log(line.vector.values)).labels()]
    cells: list[Any] = [label or "" for label in labels]
    return cells[0] if line.range.size == 1 else [cells] if line.range.height == 1 else [[cell] for cell in cells]


@cell_function(r="Pearson's correlation, or a column of them.", n="The number of pairs.")
def bf_r(r: Any, n: Any, prior: Any = None, hypothesis: Any = None, output: Any = None) -> Answer:
    """The Bayes factor for a correlation that has already been calculated."""
    return summary_test("correlation", {"r": r, "n": n}, prior, hypothesis, output)


@cell_function(range1="The values of one variable, or else r itself.", range2="The matching values, or else n.")
def bf_correl(range1: Any, range2: Any, prior: Any = None, hypothesis: Any = None, output: Any = None) -> Answer:
    """The Bayes factor for a Pearson correlation, from two ranges of raw values or from single cells r and n. For
    columns of r and n, use BF_R.
    """
    if Range("range2", range2).size == 1:
        return bf_r.implementation(range1, range2, prior, hypothesis, output)
    return answer(
        _on_pairs("correlation", "~ range1 + range2 family=correlation", range1, range2, prior, hypothesis), output
    )


@cell_function(k1="Successes in group 1.", n1="Trials in group 1.", k2="Successes in group 2.", n2="Trials in group 2.")
def bf_ab(k1: Any, n1: Any, k2: Any, n2: Any, prior: Any = None, hypothesis: Any = None, output: Any = None) -> Answer:
    """The Bayes factor for a difference between two proportions."""
    return summary_test("ab", {"k1": k1, "n1": n1, "k2": k2, "n2": n2}, prior, hypothesis, output)


@cell_function(
    counts="A table of counts, without totals. One row or column is tested against equal shares.",
    sampling='What was fixed: "rows" (the default), "columns", "joint", "poisson" or "hypergeometric".',
)
def bf_table(counts: Any, sampling: Any = None, prior: Any = None, output: Any = None) -> Answer:
    """The Bayes factor for association in a contingency table."""
    table, plan = Range("counts", counts).matrix(), Range("sampling", sampling).text().casefold()
    line = table.values.ravel()
    if 1 in table.values.shape and len(line) > 3 and line[:-1].sum() == line[-1] >= 10:
        raise BayesError(tr("The last count is the sum of the others."), tr("Leave the total out of the range."))
    data = {"counts": Vector(table.values.ravel())} if 1 in table.values.shape else {"table": Vector(table.values)}
    data |= {"sampling": Vector.of_text([plan])} if plan else {}
    calculation = Calculation(**data)
    return answer(
        calculation.run("test", *map(argument, data), *calculation.claims("contingency", prior, None)), output
    )


@cell_function(
    values="Measurements, or zeros and ones, in the order observed.",
    groups="For two groups, each value's group, in the same rows.",
    output='"bf10" (the default) or "log_bf10" for the path, "stop" for the first n past 10 either way, or "all".',
)
def bf_sequential(
    values: Any, groups: Any = None, prior: Any = None, hypothesis: Any = None, output: Any = None
) -> Answer:
    """The Bayes factor after every value, beside that value's row."""
    lines, labels = {"values": Range("values", values).sample()}, Range("groups", groups)
    if labels.cells or labels.size > 1:
        lines["groups"] = labels.line(labels_allowed=True)
    columns, kept = side_by_side(lines, complete=True)
    is_binary = np.isin(columns["values"].values, [0, 1]).all()
    family = ("ab" if "groups" in lines else "binomial") if is_binary else "t"
    if is_binary and columns["values"].values.all() and len(kept) < len(lines["values"].vector):
        raise BayesError(
            tr("values is 1 or blank, and a blank is skipped."), tr("If a blank means no, fill it with 0.")
        )
    calculation, formula = Calculation(**columns), f"values ~ {'groups' if 'groups' in lines else 1} family={family}"
    calculation.run("test", *items_of(formula), *calculation.claims(family, prior, hypothesis, raw_data=True))
    return beside(lines["values"], kept, calculation.run("sequential", *items_of("it")), output)


@cell_function(
    script="Statements that end in a test, as for BAYES.",
    parameter='The prior\'s parameter to vary, such as "scale". If blank, a table over a sensible range.',
    values="Its values, as a column or row.",
    names_and_ranges="A name, then the range that it stands for; and so on.",
)
def bf_sensitivity(script: Any, parameter: Any, values: Any, *names_and_ranges: Any) -> Answer:
    """The Bayes factor under each value of one of the prior's parameters."""
    calculation, name, cells = (
        _script(script, names_and_ranges),
        Range("parameter", parameter).single(),
        Range("values", values),
    )
    if not isinstance(name, str):  # some hosts pass a blank as zero
        if name or any(cells.cells):
            raise BayesError('parameter must name what the values are of, such as "scale".')
        return shown(calculation.run("sensitivity", *items_of("it")))
    columns, kept = side_by_side({"varied": (line := cells.line())}, complete=True)
    calculation.names.update(columns)
    varied = argument(name.strip(), nodes.Name(Span(0, 0), "varied"))
    return beside(line, kept, calculation.run("sensitivity", *items_of("it"), varied), None)


def _on_table(verb: str, formula: Any, table: Any) -> tuple[Calculation, Outcome]:
    calculation = Calculation(data=Range("table", table).table())
    return calculation, calculation.run(verb, *items_of(Range("formula", formula).text()), argument("data"))


@cell_function(
    formula='As text, with any options: "y ~ a * b subject=id".',
    table=_TABLE,
    output='"all" (the default), or a field such as "log_bf", "posterior", "inclusion" or "best".',
)
def bf_compare(formula: Any, table: Any, output: Any = None) -> Answer:
    """Weighs every submodel of a formula: ANOVA, regression or repeated measures."""
    return answer(_on_table("compare", formula, table)[1], output, "all")


@cell_function(formula='As text, with any hypotheses and options: "y ~ dose high > medium > low".', table=_TABLE)
def bf_formula(formula: Any, table: Any, output: Any = None) -> Answer:
    """The Bayes factor for any formula: a model against the null or against another, or an order among levels."""
    return answer(_on_table("test", formula, table)[1], output)


@cell_function(
    formula='A linear model, as text: "y ~ group".',
    table=_TABLE,
    output='"all" (the default), or a field such as "bf10" or "posterior_odds".',
)
def bf_pairwise(formula: Any, table: Any, output: Any = None) -> Answer:
    """Compares all pairs of a factor's levels, with prior odds corrected for their number."""
    return answer(_on_table("compare", formula, table)[0].run("pairwise", *items_of("it")), output, "all")


@cell_function(
    family='"t", "z", "binomial" or "correlation".',
    truth='The true value of the parameter, or a distribution as text: "normal(0.5, 0.1)".',
    threshold="The Bayes factor that counts as enough (10).",
    power="The wanted chance of reaching it. Give this or n.",
    n="A fixed sample size, for each group.",
    groups="1 (the default) or 2.",
    output='By default "n" if power is given, and otherwise "power". Also "misleading", "inconclusive" or "all".',
)
def bf_design(
    family: Any,
    truth: Any,
    threshold: Any = None,
    power: Any = None,
    n: Any = None,
    groups: Any = None,
    prior: Any = None,
    hypothesis: Any = None,
    output: Any = None,
) -> Answer:
    """The sample size that gives compelling evidence with a given chance, or that chance at a given size."""
    kind = one_of("family", Range("family", family).text().casefold(), EXPERIMENTS)
    ranges = {"threshold": threshold, "power": power, "n": n, "groups": groups}
    numbers = {name: cells.line().present() for name, given in ranges.items() if (cells := Range(name, given)).cells}
    calculation = Calculation(family=Vector.of_text([kind]), **numbers)
    if isinstance(Range("truth", truth).single(), str):
        believed = distribution_argument("truth", truth)
    else:
        believed, calculation.names["truth"] = argument("truth"), Range("truth", truth).line().present()
    items = (argument("family"), believed, *map(argument, numbers), *calculation.claims(kind, prior, hypothesis))
    return answer(calculation.run("design", *items), output, "n" if "power" in numbers else "power")
