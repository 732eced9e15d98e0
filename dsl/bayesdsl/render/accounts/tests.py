"""Tests and posteriors in words."""

from collections.abc import Mapping

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.messages import N_, paragraph, tr, trn
from bayesdsl.numerics.arrays import Floats
from bayesdsl.render import notation
from bayesdsl.render.accounts import decisions
from bayesdsl.render.description import Column, Description, Listing, columns, text_column
from bayesdsl.results.curves import Matrix
from bayesdsl.results.evidence import strengths
from bayesdsl.results.record import ESTIMATES, About, Estimates, Fields
from bayesdsl.results.tests import PosteriorResult, TestResult
from bayesdsl.tables.groups import joint_labels
from bayesdsl.tables.vector import Vector

_MOST_ROWS_REPORTED = 12
_EFFECTS = {
    "": N_("Effects in units of {response}"),
    "odds": N_("Odds ratios for {response}"),
    "rate": N_("Rate ratios for {response}"),
}
_CONTRASTS = {
    "": N_("The contrast is {estimate}."),
    "odds": N_("The odds ratio is {estimate}."),
    "rate": N_("The rate ratio is {estimate}."),
}
_RATIOS = {
    "log_or": N_("As an odds ratio, that is {estimate}."),
    "log_ratio": N_("As a ratio, that is {estimate}."),
    "log_hr": N_("As a hazard ratio, that is {estimate}."),
}
_MARGINALS = {
    "probability": N_("P(data | H1) = {first}   P(data | H0) = {null}"),
    "conditional": N_("Given the total count, P(data | H1) = {first} and P(data | H0) = {null}."),
    "density": N_("The density of this z is {first} under H1, and {null} under H0."),
}
_ANSWERS = {
    -5: N_("No, on decisive evidence"),
    -4: N_("No, on very strong evidence"),
    -3: N_("No, on strong evidence"),
    -2: N_("No, on moderate evidence"),
    2: N_("Yes, on moderate evidence"),
    3: N_("Yes, on strong evidence"),
    4: N_("Yes, on very strong evidence"),
    5: N_("Yes, on decisive evidence"),
}


def hypothesis_lines(about: About) -> list[str]:
    """H1 and H0, one a line."""
    return [f"{name}  {text}" for name, text in zip(("H1", "H0"), about.hypotheses, strict=True)]


def hypothesis_values(about: About) -> list[Column]:
    """H1 and H0, for data formats."""
    return [text_column(name, [text]) for name, text in zip(("h1", "h0"), about.hypotheses, strict=True)]


def effects_caption(response: str, is_restricted: bool | None, ratio: str) -> str:
    """What a model's effects are of, and whether they leave out H1's order. None is for no H1."""
    effects = tr(_EFFECTS[ratio], response=response)
    if is_restricted is None:
        return effects
    return (
        tr("{effects}, without the order", effects=effects)
        if is_restricted
        else tr("{effects}, under H1", effects=effects)
    )


def estimates_table(caption: str, first: str, estimates: Estimates, preview: int = 60) -> Listing:
    """Named medians with their intervals."""
    shown = [text_column(first, estimates.names or ()), *columns(estimates.fields(), ESTIMATES[:3])]
    return Listing(
        tr("{caption}, with {level} intervals", caption=caption, level=notation.percent(estimates.level)),
        shown,
        preview,
    )


def _fields(test: TestResult) -> Fields:
    known: Mapping[str, Floats | None] = {"p_value": test.p_value, "n": test.n, **test.extras}
    fields = test.evidence.fields() | {name: Vector(x).itself for name, x in known.items() if x is not None}
    if test.estimates and not test.estimates.names:
        fields |= test.estimates.fields()
    if test.about.dropped is not None:
        fields["dropped"] = Vector.of(test.about.dropped).itself
    return fields | ({"bf10_unequal": test.unequal.evidence.fields()["bf10"]} if test.unequal else {})


def _meta_answers(test: TestResult) -> list[str]:
    logs = {name: float(values[0]) for name, values in test.extras.items()}

    def answer(log_bf: float) -> str:
        words = _ANSWERS.get(int(strengths(np.array(log_bf))), N_("The data do not say"))
        return f"{tr(words)} (BF = {notation.from_log(log_bf)})"

    return [
        tr("Is there an effect in any study? {answer}.", answer=answer(logs["log_bf_any"])),
        tr(
            "Is the mean effect other than null? {answer}. BF10 is {common} if the studies share one effect, "
            "and {random} if not.",
            answer=answer(float(test.evidence.log_bf[0])),
            common=notation.from_log(logs["log_bf_common"]),
            random=notation.from_log(logs["log_bf_random"]),
        ),
        tr(
            "Do the studies differ? {answer}. If they do, tau is {estimate}.",
            answer=answer(logs["log_bf_heterogeneity"]),
            estimate=notation.with_interval(logs["tau"], logs["tau_lower"], logs["tau_upper"], level=test.about.level),
        ),
    ]


def _second_opinion(other: TestResult) -> str:
    log_bf = float(other.evidence.log_bf[0])
    slots = {"bf": notation.from_log(log_bf), "label": notation.label(log_bf)}
    if other.p_value is None:
        return tr("That assumes equal variances. With variance=unequal, BF10 = {bf}, {label}.", **slots)
    p = notation.equals(notation.p_value(float(other.p_value[0])))
    return tr(
        "That assumes equal variances. With variance=unequal, BF10 = {bf}, {label} (Welch's p {p}).", p=p, **slots
    )


def _row_names(test: TestResult) -> list[str]:
    shown = {name: column for name, column in test.inputs.items() if column.kind == "text"}
    if shown:
        return joint_labels(list(shown.values()), ", ")
    return [
        ", ".join(f"{name} = {notation.number(x.values[row])}" for name, x in test.inputs.items())
        for row in range(len(test.evidence.log_bf))
    ]


def _second_opinions(test: TestResult) -> list[str]:
    """For the rows of a table whose verdict depends on pooling."""
    if test.unequal is None:
        return []
    logs, names = test.unequal.evidence.log_bf, _row_names(test)
    rows = np.flatnonzero(strengths(logs) != strengths(test.evidence.log_bf)).tolist()
    factors = listing(tr("{bf} for {name}", bf=notation.from_log(logs[row]), name=names[row]) for row in rows)
    return [tr("With variance=unequal some verdicts differ: BF10 = {factors}.", factors=factors)]


def _contrast(test: TestResult, row: int) -> str:
    extras = test.extras
    text = notation.with_interval(
        *(float(extras[name][row]) for name in ("estimate", "estimate_lower", "estimate_upper")), level=test.about.level
    )
    return f"{text}, t({notation.number(extras['df'][row], 3)}) = {extras['t'][row]:.2f}" if "t" in extras else text


def _details(test: TestResult) -> list[str]:
    """The sentences that only some kinds of test have."""
    details = [_second_opinion(test.unequal)] if test.unequal else []
    if "estimate" in test.extras:
        details.insert(0, tr(_CONTRASTS[test.about.ratio], estimate=_contrast(test, 0)))
    if "p_better" in test.extras:
        details += decisions.sentences(test.extras, test.about.groups, test.about.level)
    if test.highest:
        chance = notation.equals(notation.chance(test.highest[1]))
        details.append(
            tr(
                "If the levels differ, the highest is probably {level} (chance {chance}).",
                level=test.highest[0],
                chance=chance,
            )
        )
    if "r2" in test.extras and test.extras["r2"][0]:
        details.append(tr("The fixed terms of H1 give R2 = {r2:.3f}.", r2=test.extras["r2"][0]))
    return details + (_meta_answers(test) if "log_bf_any" in test.extras else [])


def _marginal_lines(test: TestResult) -> list[str]:
    if test.log_marginals is None:
        return []
    first, null = (notation.from_log(log, 4) for log in test.log_marginals[:, 0].tolist())
    return [tr(_MARGINALS[test.measure], first=first, null=null)]


def _lines(test: TestResult) -> list[str]:
    evidence = test.evidence
    log_bf, odds = float(evidence.log_bf[0]), float(np.exp(evidence.log_odds[0]))
    winner, loser = ("H1", "H0") if log_bf > 0 else ("H0", "H1")
    ratio = tr(
        "The data are {ratio} times more likely under {winner} than under {loser}.",
        ratio=notation.from_log(abs(log_bf), 3),
        winner=winner,
        loser=loser,
    )
    beliefs = [
        tr(
            "P(H1 | data) {probability} at prior odds {odds}",
            probability=notation.equals(notation.probability(float(evidence.fields()["p_h1"]().values[0]))),
            odds=f"{notation.number(odds)}:1" if odds >= 1 else f"1:{notation.number(1 / odds)}",
        )
    ]
    if test.p_value is not None:
        beliefs.append(tr("classical p {p}", p=notation.equals(notation.p_value(float(test.p_value[0])))))
    lines = [
        *hypothesis_lines(test.about),
        *_marginal_lines(test),
        f"BF10 = {notation.from_log(log_bf)}   BF01 = {notation.from_log(-log_bf)}   {notation.label(log_bf)}",
        ratio if abs(log_bf) > 0.005 else tr("The data are about equally likely under H1 and H0."),
        "     ".join(beliefs),
    ]
    if test.estimates and not test.estimates.names:
        lines.append(
            tr(
                "{parameter} under H1: {estimate}",
                parameter=test.about.parameter,
                estimate=notation.estimate(test.estimates),
            )
        )
        if test.about.parameter in _RATIOS and not test.about.ratio:
            ends = np.exp(np.minimum([test.estimates.median[0], test.estimates.lower[0], test.estimates.upper[0]], 690))
            lines.append(
                tr(
                    _RATIOS[test.about.parameter],
                    estimate=notation.with_interval(*ends.tolist(), level=test.about.level),
                )
            )
    lines += _details(test)
    if evidence.log_error[0] > 1e-4:
        lines.append(
            tr(
                "Numerical error in BF10: {error} ({method}).",
                error=notation.error(float(evidence.log_error[0])),
                method=tr(evidence.method),
            )
        )
    return lines


def _matrix_table(matrix: Matrix | None) -> list[Listing]:
    if matrix is None or len(matrix.variables) > _MOST_ROWS_REPORTED:
        return []
    cells, above = np.full((len(matrix.variables),) * 2, "", dtype=object), np.triu_indices(len(matrix.variables), 1)
    cells[above], cells[above[::-1]] = (
        [notation.from_log(log, 3) for log in matrix.log_bf.tolist()],
        [f"{x:.3f}" for x in matrix.values],
    )
    shown = [text_column(name, column.tolist()) for name, column in zip(matrix.variables, cells.T, strict=True)]
    return [
        Listing(
            tr("{statistic} below the diagonal, and BF10 above it", statistic=matrix.statistic),
            [text_column(" ", matrix.variables), *shown],
        )
    ]


def describe_test(test: TestResult) -> Description:
    """One test in prose, or several as a table."""
    about, fields, size = test.about, _fields(test), len(test.evidence.log_bf)
    if size > 1:
        names: list[str] = [x for x in ("bf10", "bf01", "log_bf10", "p_h1", "p_value", "evidence") if x in fields]
        inputs = [Column(name, vector, "plain") for name, vector in test.inputs.items()]
        title = trn("{title}, {count} row", "{title}, {count} rows", size, title=about.heading)
        names = [name for name in names if not test.extras or name not in ("bf01", "p_h1")]
        table = Listing("", [*inputs, *columns(fields, [*test.extras, *names])])
        return Description(
            title,
            hypothesis_lines(about),
            hypothesis_values(about),
            [table, *_matrix_table(test.matrix)],
            [*about.notes, *_second_opinions(test)],
        )
    usual = ("bf10", "bf01", "log_bf10", "evidence", "p_h1", "p_h0", "p_value", *ESTIMATES[:3], "n", "dropped")
    names = [name for name in (*usual, "method", "log_error", "bf10_unequal", *test.extras) if name in fields]
    values, tables = [*hypothesis_values(about), *columns(fields, names)], []
    if test.log_marginals is not None:
        values += map(Column, ("log_marginal_h1", "log_marginal_h0"), map(Vector, test.log_marginals))
    if test.estimates and test.estimates.names:
        tables.append(
            estimates_table(effects_caption(about.parameter, test.is_restricted, about.ratio), "effect", test.estimates)
        )
    return Description(about.heading, _lines(test), values, tables, about.notes, values_lead=True)


def accuracy(method: str, log_error: float) -> str:
    """How a Bayes factor was computed, and how well."""
    return (
        tr("exact")
        if method == "exact"
        else tr("{method}, error {error}", method=tr(method), error=notation.error(log_error))
    )


def _verdict(test: TestResult, row: int) -> dict[str, str]:
    log_bf = float(test.evidence.log_bf[row])
    return {
        "name": "BF10" if log_bf >= 0 else "BF01",
        "bf": notation.from_log(abs(log_bf)),
        "label": notation.label(log_bf),
    }


def _report_rows(test: TestResult) -> list[str]:
    about, evidence = test.about, test.evidence
    if len(evidence.log_bf) > _MOST_ROWS_REPORTED:
        raise BayesError(
            tr(
                "A report can hold {most} tests, and this is a table of {count:,}.",
                most=_MOST_ROWS_REPORTED,
                count=len(evidence.log_bf),
            )
        )
    error = accuracy(evidence.method, float(evidence.log_error.max()))
    opening = N_("In each case, a Bayesian {test} compared H1 ({first}) with H0 ({null}) ({accuracy}).")
    sentences = [tr(opening, test=about.kind, first=about.hypotheses[0], null=about.hypotheses[1], accuracy=error)]
    for row, case in enumerate(_row_names(test)):
        sentences.append(tr("For {case}, {name} = {bf}, which is {label}.", case=case, **_verdict(test, row)))
        if "estimate" in test.extras:
            sentences.append(tr(_CONTRASTS[test.about.ratio], estimate=_contrast(test, row)))
    return [*sentences, *about.notes, *_second_opinions(test)]


def _effects(estimates: Estimates, about: About) -> list[str]:
    names = list(estimates.names or ())[1:]
    if not 0 < len(names) <= _MOST_ROWS_REPORTED:
        return []
    parts = (
        tr("{estimate} for {name}", estimate=notation.estimate(estimates, row), name=name)
        for row, name in enumerate(names, 1)
    )
    return [
        tr(
            "{caption}, as posterior medians: {effects}.",
            caption=effects_caption(about.parameter, None, about.ratio),
            effects="; ".join(parts),
        )
    ]


def report_test(test: TestResult) -> str:
    """The test, its hypotheses, its Bayes factor and its estimate."""
    about, evidence = test.about, test.evidence
    if len(evidence.log_bf) > 1:
        return paragraph(_report_rows(test))
    sentences = [
        tr(
            "A Bayesian {test} ({data}) compared H1 ({first}) with H0 ({null}). It gave {name} = {bf} ({accuracy}), "
            "which is {label}.",
            test=about.kind,
            data=about.data,
            first=about.hypotheses[0],
            null=about.hypotheses[1],
            accuracy=accuracy(evidence.method, float(evidence.log_error[0])),
            **_verdict(test, 0),
        )
    ]
    sentences += [tr("It used {priors}.", priors=about.priors)] if about.priors else about.notes
    sentences += _details(test)
    if test.estimates and test.estimates.names:
        sentences += _effects(test.estimates, about)
    elif test.estimates:
        message = N_("The posterior median of {parameter} under H1 was {estimate}.")
        sentences.append(tr(message, parameter=about.parameter, estimate=notation.estimate(test.estimates)))
    if test.p_value is not None:
        sentences.append(
            tr("The classical test gave p {p}.", p=notation.equals(notation.p_value(float(test.p_value[0]))))
        )
    return paragraph(sentences)


def describe_posterior(belief: PosteriorResult) -> Description:
    """One belief in prose, or several as a table."""
    about, estimates = belief.about, belief.estimates
    values, own = [text_column("prior", about.hypotheses[:1])], columns(estimates.fields(), ESTIMATES)
    if estimates.names:
        table = estimates_table(effects_caption(about.parameter, None, about.ratio), "effect", estimates, 200)
        table = table._replace(columns=[*table.columns, own[-1]])
        return Description(about.heading, about.hypotheses[:1], tables=[table], notes=about.notes)
    lines = [tr("prior      {prior}", prior=about.hypotheses[0])]
    if len(estimates.median) > 1:
        inputs = [Column(name, vector, "plain") for name, vector in belief.inputs.items()]
        return Description(about.heading, lines, values, [Listing("", inputs + own)], about.notes)
    if belief.closed_form:
        lines.append(tr("posterior  {posterior}", posterior=belief.closed_form))
        own.append(text_column("distribution", [belief.closed_form]))
    lines.append(
        tr(
            "median {estimate}     mean {mean}",
            estimate=notation.estimate(estimates),
            mean=notation.number(float(estimates.mean[0])),
        )
    )
    tables = []
    if masses := belief.masses:
        shown = [Column("prior", Vector(masses.prior)), Column("posterior", Vector(masses.posterior))]
        tables.append(Listing("", [Column(masses.parameter, Vector(masses.x), "plain"), *shown], 40, spaced=True))
    return Description(about.heading, lines, values + own, tables, about.notes, values_lead=True)


def report_posterior(belief: PosteriorResult) -> str:
    """The prior, and the median with its interval."""
    if effects := _effects(belief.estimates, belief.about):
        return effects[0]
    if len(belief.estimates.median) > 1:
        raise BayesError(
            tr("A report is about one posterior, and this has {count:,}.", count=len(belief.estimates.median))
        )
    return tr(
        "Under the prior {prior}, the posterior median was {estimate}.",
        prior=belief.about.hypotheses[0],
        estimate=notation.estimate(belief.estimates),
    )
