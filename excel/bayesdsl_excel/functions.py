"""The cell functions. Each only arranges its ranges for a statement of the language."""

from typing import Any

import numpy as np

from bayesdsl import BayesError
from bayesdsl.sheets import (
    Answer,
    Calculation,
    Range,
    evidence_labels,
    refuse_group_codes,
    side_by_side,
    stacked,
    summary_test,
    tr,
)
from bayesdsl_excel.declaration import FUNCTIONS, cell_function

__all__ = ["FUNCTIONS"]

_SAMPLE = "A column or row of values. Blanks are skipped, and a header is allowed."
_SIZES = {
    "n1": "The sample size, or the number of pairs, or the size of the first group.",
    "n2": "The size of the second group, if there is one.",
}
_ENDS = {"lower": "The lower end of its 95% interval.", "upper": "The upper end."}
_TABLE = "The data, with headers."
_MODEL = 'A model, as text: "y ~ a * b subject=id".'
_FACTOR = "The name of one of its factors, if it has several. For two, write a:b."
_BY = "Another factor, for an answer at each of its levels."
_SECOND_SAMPLE = "The second group, if there is one. The effect is the first minus the second."


@cell_function(
    script="Statements, as text, a cell or a column of lines.",
    names_and_ranges="A name, then the range that it stands for; and so on. A range with headers is a table.",
)
def bayes(script: Any, *names_and_ranges: Any) -> Answer:
    """Runs bayesdsl statements, and returns the last result as a grid or a single value."""
    return Calculation().script(script, names_and_ranges).answer("all")


@cell_function(k="The number of successes, or a column of them.", n="The number of trials.")
def bf_binom(k: Any, n: Any, prior: Any = None, hypothesis: Any = None, output: Any = None) -> Answer:
    """The Bayes factor for k successes in n trials, by default beta(1, 1) against p = 0.5."""
    return summary_test("binomial", {"k": k, "n": n}, prior, hypothesis, output)


def _numbers(**cells: Any) -> dict[str, Any]:
    return {name: own.line().present() for name, given in cells.items() if (own := Range(name, given)).cells}


@cell_function(t="The t statistic, or a column of them.", **_SIZES)
def bf_t(t: Any, n1: Any, n2: Any = None, prior: Any = None, hypothesis: Any = None, output: Any = None) -> Answer:
    """The Bayes factor for a t statistic. A number as the prior is the scale of a Cauchy prior."""
    sizes = {"n1": n1, "n2": n2} if Range("n2", n2).cells else {"n": n1}
    return summary_test("t", {"t": t, **sizes}, prior, hypothesis, output)


@cell_function(z="The z statistic, or a column of them.", n="The sample size.")
def bf_z(z: Any, n: Any, prior: Any = None, hypothesis: Any = None, output: Any = None) -> Answer:
    """The Bayes factor for a z statistic, by default with a normal(0, 1) prior on the standardised effect."""
    return summary_test("z", {"z": z, "n": n}, prior, hypothesis, output)


@cell_function(range1=_SAMPLE, range2=_SECOND_SAMPLE)
def bf_ttest(range1: Any, range2: Any = None, prior: Any = None, hypothesis: Any = None, output: Any = None) -> Answer:
    """The Bayes factor of a one-sample or two-sample t test on raw values."""
    lines, second = {"range1": Range("range1", range1).sample()}, Range("range2", range2)
    if second.cells and second.size == 1:
        raise BayesError(
            tr("range2 is a single value, not a group."), tr("To test against a value, give it as the hypothesis.")
        )
    if second.cells or second.size > 1:
        lines["range2"] = second.sample()
        refuse_group_codes(*lines.values())
    calculation = Calculation(**stacked(lines)).claims("t", prior, hypothesis, raw_data=True)
    return calculation.run("test", "value ~ group" if len(lines) == 2 else "value ~ 1", "family=t").answer(output)


def _on_pairs(family: str, formula: str, range1: Any, range2: Any, prior: Any, hypothesis: Any) -> Calculation:
    lines = {"range1": Range("range1", range1).sample(), "range2": Range("range2", range2).sample()}
    if family in ("t", "rank"):
        refuse_group_codes(*lines.values())
    calculation = Calculation(**side_by_side(lines, complete=False)[0])
    return calculation.claims(family, prior, hypothesis, raw_data=True).run("test", formula)


@cell_function(range1=_SAMPLE, range2="The matching values. A pair with a blank is skipped.")
def bf_paired(range1: Any, range2: Any, prior: Any = None, hypothesis: Any = None, output: Any = None) -> Answer:
    """The Bayes factor of a paired t test, on the first range minus the second."""
    return _on_pairs("t", "range1 - range2 ~ 1", range1, range2, prior, hypothesis).answer(output)


@cell_function(
    priors="The credence in each hypothesis, as a column or a row.",
    likelihoods="The probability of the evidence under each, laid out the same way, one line a piece of evidence.",
)
def bayes_update(priors: Any, likelihoods: Any) -> Answer:
    """Bayes' rule: the posterior probability of each hypothesis."""
    credences, evidence = Range("priors", priors).matrix(), Range("likelihoods", likelihoods).matrix()
    as_row, count = len(credences.values) == 1, credences.values.size
    credences = credences if as_row else credences.turned()
    across = len(evidence.values) == 1 if evidence.values.size == count else as_row
    for labels, runs_across in ((evidence.across, True), (evidence.down, False)):
        across = runs_across if labels and set(labels) == set(credences.across) else across
    evidence = evidence if across else evidence.turned()
    if len(credences.values) > 1 or evidence.values.shape[1] != count:
        raise BayesError(tr("priors must be one line, and each piece of evidence needs as many likelihoods as it has."))
    if len(evidence.values) > 1 and np.allclose(evidence.values.sum(axis=0), 1, 0, 1e-9):
        raise BayesError(
            tr("These likelihoods sum to 1 under every hypothesis, so they are the alternative outcomes of one test."),
            tr("Select only the outcome that was observed."),
        )
    posterior: list[Any] = Calculation().updated(credences, evidence)
    return [posterior] if as_row else [[share] for share in posterior]


@cell_function(bf="A Bayes factor BF10, or a column of them.")
def bf_label(bf: Any) -> Answer:
    """The strength of the evidence, in words."""
    cells = evidence_labels(line := Range("bf", bf).line())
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
    return _on_pairs("correlation", "~ range1 + range2 family=correlation", range1, range2, prior, hypothesis).answer(
        output
    )


@cell_function(k1="Successes in group 1.", n1="Trials in group 1.", k2="Successes in group 2.", n2="Trials in group 2.")
def bf_ab(k1: Any, n1: Any, k2: Any, n2: Any, prior: Any = None, hypothesis: Any = None, output: Any = None) -> Answer:
    """The Bayes factor for a difference between two proportions."""
    return summary_test("ab", {"k1": k1, "n1": n1, "k2": k2, "n2": n2}, prior, hypothesis, output)


@cell_function(
    rate="The present rate of success, such as 0.05.",
    lift="The relative gain to be found, such as 0.1.",
    power="The wanted chance of reaching the threshold (0.8).",
    threshold="The Bayes factor that counts as enough (10).",
    output='"n" (the default), which is for each group, or "all".',
)
def bf_ab_design(
    rate: Any,
    lift: Any,
    power: Any = None,
    threshold: Any = None,
    prior: Any = None,
    hypothesis: Any = None,
    output: Any = None,
) -> Answer:
    """The visitors that each group of an A/B test needs."""
    given = {"power": 0.8} | _numbers(rate=rate, lift=lift, power=power, threshold=threshold)
    return Calculation().given(family="ab", **given).claims("ab", prior, hypothesis).run("design").answer(output, "n")


@cell_function(
    count1="Events in group 1.", exposure1="Its exposure.", count2="Events in group 2.", exposure2="Its exposure."
)
def bf_rates(
    count1: Any,
    exposure1: Any,
    count2: Any,
    exposure2: Any,
    prior: Any = None,
    hypothesis: Any = None,
    output: Any = None,
) -> Answer:
    """The Bayes factor for a difference between two rates of events."""
    return summary_test(
        "rates",
        {"count1": count1, "exposure1": exposure1, "count2": count2, "exposure2": exposure2},
        prior,
        hypothesis,
        output,
    )


@cell_function(only1="The pairs with a success in the first condition alone.", only2="Those in the second alone.")
def bf_mcnemar(only1: Any, only2: Any, prior: Any = None, hypothesis: Any = None, output: Any = None) -> Answer:
    """The Bayes factor for a difference between two paired proportions."""
    return summary_test("mcnemar", {"only1": only1, "only2": only2}, prior, hypothesis, output)


@cell_function(
    t="The t statistic, or a column of them.",
    df="Its degrees of freedom.",
    groups="1 for one sample or pairs, or 2 for two groups.",
)
def bf_t_df(t: Any, df: Any, groups: Any, prior: Any = None, hypothesis: Any = None, output: Any = None) -> Answer:
    """The Bayes factor for a t statistic with its degrees of freedom. Two groups are taken to be equal in size."""
    return summary_test("t", {"t": t, "df": df, "groups": groups}, prior, hypothesis, output)


def _sizes(n1: Any, n2: Any) -> dict[str, Any]:
    return {"n1": n1, "n2": n2} if Range("n2", n2).cells else {"n": n1, "groups": 1}


@cell_function(d="Cohen's d, or a column of them.", **_SIZES)
def bf_d(d: Any, n1: Any, n2: Any = None, prior: Any = None, hypothesis: Any = None, output: Any = None) -> Answer:
    """The Bayes factor of a t test, from Cohen's d."""
    return summary_test("t", {"d": d, **_sizes(n1, n2)}, prior, hypothesis, output)


@cell_function(p="The two-sided p value, or a column of them.", **_SIZES)
def bf_p(p: Any, n1: Any, n2: Any = None, prior: Any = None, hypothesis: Any = None, output: Any = None) -> Answer:
    """The Bayes factor of a t test, from its p value. The effect is taken to be positive."""
    return summary_test("t", {"p_value": p, **_sizes(n1, n2)}, prior, hypothesis, output)


@cell_function(f="The F statistic, or a column of them.", df1="Its first degrees of freedom.", df2="Its second.")
def bf_f(f: Any, df1: Any, df2: Any, prior: Any = None, output: Any = None) -> Answer:
    """The Bayes factor of a one-way ANOVA of equal groups, from its F statistic."""
    return summary_test("anova", {"F": f, "df1": df1, "df2": df2}, prior, None, output)


@cell_function(ratio="An odds, risk or hazard ratio, or a column of them.", **_ENDS)
def bf_ratio(
    ratio: Any, lower: Any, upper: Any, prior: Any = None, hypothesis: Any = None, output: Any = None
) -> Answer:
    """The Bayes factor for a ratio with its 95% interval, by default with a normal(0, 1) prior on its log."""
    return summary_test("ratio", {"ratio": ratio, "lower": lower, "upper": upper}, prior, hypothesis, output)


@cell_function(estimate="An estimate, or a column of them.", **_ENDS)
def bf_estimate(
    estimate: Any, lower: Any, upper: Any, prior: Any, hypothesis: Any = None, output: Any = None
) -> Answer:
    """The Bayes factor for an estimate with its 95% interval, under a prior in the same units."""
    return summary_test("estimate", {"estimate": estimate, "lower": lower, "upper": upper}, prior, hypothesis, output)


@cell_function(range1=_SAMPLE, range2="The second group. The effect is the first minus the second.")
def bf_ranksum(range1: Any, range2: Any, prior: Any = None, hypothesis: Any = None, output: Any = None) -> Answer:
    """The Bayes factor of the rank sum test, which is also called Mann and Whitney's."""
    lines = {"range1": Range("range1", range1).sample(), "range2": Range("range2", range2).sample()}
    refuse_group_codes(*lines.values())
    return (
        Calculation(**stacked(lines))
        .claims("rank", prior, hypothesis)
        .run("test", "value ~ group family=rank")
        .answer(output)
    )


@cell_function(
    range1=_SAMPLE, range2="The matching values, which are subtracted. With none, the first range is tested against 0."
)
def bf_signrank(
    range1: Any, range2: Any = None, prior: Any = None, hypothesis: Any = None, output: Any = None
) -> Answer:
    """The Bayes factor of Wilcoxon's signed rank test."""
    if Range("range2", range2).cells:
        return _on_pairs("rank", "range1 - range2 ~ 1 family=rank", range1, range2, prior, hypothesis).answer(output)
    calculation = Calculation(value=Range("range1", range1).sample().present()).claims("rank", prior, hypothesis)
    return calculation.run("test", "value ~ 1 family=rank").answer(output)


@cell_function(range1="The values of one variable.", range2="The matching values.")
def bf_kendall(range1: Any, range2: Any, prior: Any = None, hypothesis: Any = None, output: Any = None) -> Answer:
    """The Bayes factor for Kendall's rank correlation."""
    return _on_pairs("kendall", "~ range1 + range2 family=kendall", range1, range2, prior, hypothesis).answer(output)


@cell_function(
    times="Each case's time.",
    events="1 if it ended in the event, or 0 if it was censored.",
    groups="Its group, of two.",
)
def bf_survival(
    times: Any, events: Any, groups: Any, prior: Any = None, hypothesis: Any = None, output: Any = None
) -> Answer:
    """The Bayes factor for a difference in survival.

    The hazard ratio is of the group that sorts first over the other.
    """
    lines = {
        "times": Range("times", times).sample(),
        "events": Range("events", events).line(),
        "groups": Range("groups", groups).line(labels_allowed=True),
    }
    calculation = Calculation(**side_by_side(lines, complete=False)[0]).claims("survival", prior, hypothesis)
    return calculation.run("test", "Surv(times, events) ~ groups").answer(output)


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
    data: dict[str, Any] = {"counts": line} if 1 in table.values.shape else {"table": table.values}
    calculation = Calculation().given(**data, **({"sampling": plan} if plan else {}))
    return calculation.claims("contingency", prior, None).run("test").answer(output)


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
    calculation.claims(family, prior, hypothesis, raw_data=True).run("test", formula)
    return calculation.run("sequential", "it").beside(lines["values"], kept, output)


@cell_function(
    script="Statements that end in a test, as for BAYES.",
    parameter='The prior\'s parameter to vary, such as "scale". If blank, a table over a sensible range.',
    values="Its values, as a column or row.",
    names_and_ranges="A name, then the range that it stands for; and so on.",
)
def bf_sensitivity(script: Any, parameter: Any, values: Any, *names_and_ranges: Any) -> Answer:
    """The Bayes factor under each value of one of the prior's parameters."""
    calculation = Calculation().script(script, names_and_ranges)
    name, cells = Range("parameter", parameter).single(), Range("values", values)
    if not isinstance(name, str):  # some hosts pass a blank as zero
        if name or any(cells.cells):
            raise BayesError(tr('parameter must name what the values are of, such as "scale".'))
        return calculation.run("sensitivity", "it").answer("all")
    columns, kept = side_by_side({name.strip(): (line := cells.line())}, complete=True)
    return calculation.given(**columns).run("sensitivity", "it").beside(line, kept)


@cell_function(
    script="Statements that end in a result or a prior, as for BAYES.",
    kind='The kind of plot, such as "posterior", "likelihood" or "sensitivity". If blank, the usual one.',
    names_and_ranges="A name, then the range that it stands for; and so on.",
)
def bf_plot(script: Any, kind: Any, *names_and_ranges: Any) -> Answer:
    """The points of a plot, for a chart of your own: a column of x values, and then one for each curve."""
    word = Range("kind", kind).single() or ""  # some hosts pass a blank as zero
    return Calculation().script(script, names_and_ranges).plotted(str(word).strip().casefold()).answer("all")


def _on_table(verb: str, formula: Any, table: Any) -> Calculation:
    return Calculation().given(data=Range("table", table).table()).run(verb, Range("formula", formula).text())


@cell_function(
    formula='As text, with any options: "y ~ a * b subject=id".',
    table=_TABLE,
    output='"all" (the default), or a field such as "log_bf", "posterior", "inclusion" or "best".',
)
def bf_compare(formula: Any, table: Any, output: Any = None) -> Answer:
    """Weighs every submodel of a formula: ANOVA, regression or repeated measures."""
    return _on_table("compare", formula, table).answer(output, "all")


@cell_function(formula='As text, with any hypotheses and options: "y ~ dose high > medium > low".', table=_TABLE)
def bf_formula(formula: Any, table: Any, output: Any = None) -> Answer:
    """The Bayes factor for any formula: a model against the null or against another, or an order among levels."""
    return _on_table("test", formula, table).answer(output)


@cell_function(
    formula='A linear model, as text: "y ~ group".',
    table=_TABLE,
    output='"all" (the default), or a field such as "bf10" or "posterior_odds".',
)
def bf_pairwise(formula: Any, table: Any, output: Any = None) -> Answer:
    """Compares all pairs of a factor's levels, with prior odds corrected for their number."""
    return _on_table("compare", formula, table).run("pairwise", "it").answer(output, "all")


@cell_function(
    table=_TABLE,
    formula='For one row a cell, as text: "y ~ a + b". With none, there is one row a column.',
    output='"all" (the default), or a field such as "mean", "sd" or "n".',
)
def bf_describe(table: Any, formula: Any = None, output: Any = None) -> Answer:
    """The size, mean, standard deviation, median and range of each column or cell."""
    if Range("formula", formula).text():
        return _on_table("describe", formula, table).answer(output, "all")
    return Calculation(data=Range("table", table).table()).run("describe", "data").answer(output, "all")


def _on_factor(formula: Any, table: Any, by: Any) -> Calculation:
    name = Range("by", by).text()
    return _on_table("test", formula, table).given(**({"by": name} if name else {}))


@cell_function(
    formula=_MODEL,
    table=_TABLE,
    factor=_FACTOR,
    by=_BY,
    output='"all" (the default), "mean", "lower", "upper" or "p_best".',
)
def bf_means(formula: Any, table: Any, factor: Any = None, by: Any = None, output: Any = None) -> Answer:
    """A model's marginal means with their intervals, and each one's chance of being the highest."""
    return _on_factor(formula, table, by).named("means", Range("factor", factor).text()).answer(output, "all")


@cell_function(
    formula=_MODEL,
    table=_TABLE,
    factor=_FACTOR,
    weights='One for each level, with the levels beside them or in sorted order; or "linear" or "quadratic".',
    by=_BY,
)
def bf_contrast(
    formula: Any,
    table: Any,
    factor: Any = None,
    weights: Any = None,
    by: Any = None,
    prior: Any = None,
    hypothesis: Any = None,
    output: Any = None,
) -> Answer:
    """The Bayes factor for a contrast of a model's marginal means, or for its simple effects."""
    calculation = _on_factor(formula, table, by).claims("t", prior, hypothesis)
    if (cells := Range("weights", weights)).cells:
        calculation.given(weights=cells.text().casefold() if cells.size == 1 else cells.matrix().as_vector())
    return calculation.named("contrast", Range("factor", factor).text()).answer(output)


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
    kind = Range("family", family).text().casefold()
    numbers = _numbers(threshold=threshold, power=power, n=n, groups=groups)
    calculation = Calculation().given(family=kind, **numbers)
    if isinstance((believed := Range("truth", truth)).single(), str):
        calculation.distribution("truth", truth)
    else:
        calculation.given(truth=believed.line().present())
    return (
        calculation.claims(kind, prior, hypothesis).run("design").answer(output, "n" if "power" in numbers else "power")
    )
