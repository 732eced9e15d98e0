"""Comparisons of models, submodels and pairs of levels in words."""

import numpy as np

from bayesdsl.errors import listing
from bayesdsl.messages import paragraph, tr
from bayesdsl.render import notation
from bayesdsl.render.accounts.tests import accuracy, estimates_table
from bayesdsl.render.description import Column, Description, Listing, columns, text_column
from bayesdsl.results.comparisons import BlockRanking, Marginal, Pairwise, Ranking, Submodels
from bayesdsl.tables.vector import Vector

MOST_PAIRS_LISTED = 28


def _leader(ranking: Ranking) -> str:
    second, best = np.argsort(ranking.log_bf, kind="stable")[-2:].tolist()
    lead = notation.from_log(float(ranking.log_bf[best] - ranking.log_bf[second]))
    return tr(
        "{best} predicted the data best, {lead} times better than {second}.",
        best=ranking.names[best],
        lead=lead,
        second=ranking.names[second],
    )


def describe_ranking(ranking: Ranking) -> Description:
    """The leader, and a table of them all."""
    about, names = ranking.about, ["prior", "bf", "log_bf", "posterior"]
    shown = [
        text_column("name", ranking.names),
        *([text_column("hypothesis", about.hypotheses)] if about.hypotheses else []),
    ]
    shown += columns(ranking.fields(), [*names, "log_error"] if ranking.log_error.max() > 1e-6 else names)
    lines = [_leader(ranking), tr("Each Bayes factor is against {name}.", name=ranking.names[-1])]
    return Description(about.heading, lines, tables=[Listing("", shown)], notes=about.notes)


def report_ranking(ranking: Ranking) -> str:
    """Each Bayes factor against the last."""
    names = [
        f"{name} ({text})" for name, text in zip(ranking.names, ranking.about.hypotheses, strict=False)
    ] or ranking.names
    factors = (
        tr("{bf} for {name}", bf=notation.from_log(log), name=name)
        for name, log in zip(names[:-1], ranking.log_bf.tolist(), strict=False)
    )
    error = accuracy(ranking.method, float(ranking.log_error.max()))
    sentence = tr(
        "Against {reference}, the Bayes factor was {factors} ({accuracy}).",
        reference=names[-1],
        factors="; ".join(factors),
        accuracy=error,
    )
    return paragraph([sentence, _leader(ranking)])


def describe_blocks(ranking: BlockRanking) -> Description:
    """With the marginal likelihoods themselves, and the parameters."""
    several = len(ranking.names) > 1
    names = [*(("bf", "log_bf", "posterior") if several else ()), "log_marginal", "log_marginal_error"]
    tables = [
        Listing(
            "",
            [
                text_column("name", ranking.names),
                *columns(ranking.fields(), names),
                text_column("method", ranking.methods),
            ],
        )
    ]
    if ranking.parameters.names:
        tables.append(estimates_table(tr("Parameters"), "parameter", ranking.parameters, 40))
    return Description(
        ranking.about.heading,
        describe_ranking(ranking).lines if several else (),
        tables=tables,
        notes=ranking.about.notes,
    )


def report_blocks(ranking: BlockRanking) -> str:
    """The Bayes factors or, for one model, its marginal likelihood."""
    if len(ranking.names) > 1:
        return report_ranking(ranking)
    return tr(
        "The log marginal likelihood of {name} was {value:.3f} ({method}, within {error:.1g}).",
        name=ranking.names[0],
        value=ranking.log_marginal[0],
        method=tr(ranking.methods[0]),
        error=ranking.log_marginal_error[0],
    )


def describe_marginal(marginal: Marginal) -> Description:
    """Its log, and the error in that."""
    line = tr(
        "log marginal likelihood = {value:.4f}, within {error}",
        value=marginal.log_value,
        error=notation.number(marginal.log_error, 2),
    )
    values = [Column(name, read()) for name, read in marginal.fields().items()]
    return Description(tr("bridge sampling from {count:,} draws", count=marginal.draws), [line], values)


def _best(submodels: Submodels) -> str:
    log_bf = submodels.ranking.log_bf
    slots = {"name": submodels.names[0], "lead": notation.from_log(float(log_bf[0] - log_bf[1]), 3)}
    if not submodels.names.models[:2].all():
        return tr("The best model is {name}: it predicted the data {lead} times better than the next.", **slots)
    return tr(
        "The best model is {name}: it predicted the data {lead} times better than the next and {bf} times "
        "better than the null.",
        bf=notation.from_log(float(log_bf[0]), 3),
        **slots,
    )


def _model_prior(submodels: Submodels) -> str:
    return (
        tr("The model prior is beta-binomial(1, 1).")
        if submodels.by_size
        else tr("All models are equally likely beforehand.")
    )


def _submodels_title(submodels: Submodels) -> str:
    about = submodels.ranking.about
    return tr(
        "comparison of {count:,} models of {response}, {rows}",
        count=len(submodels.names),
        response=about.parameter,
        rows=about.data,
    )


def describe_submodels(submodels: Submodels) -> Description:
    """The best model, a table of the best few, and one of the terms."""
    ranking, names, about = submodels.ranking, submodels.names, submodels.ranking.about
    fields = ranking.fields() | {"bf_to_best": lambda: Vector.of_logs(ranking.log_bf - ranking.log_bf[0])}
    models = [Column("model", Vector(np.arange(len(names), dtype=float), "text", names))]
    models += columns(fields, ["bf", "log_bf", "bf_to_best", "posterior", "log_error"])
    logs = {"inclusion": submodels.log_inclusion, "inclusion_matched": submodels.log_inclusion_matched}
    terms = [text_column("term", names.labels), *(Column(name, Vector.of_logs(x)) for name, x in logs.items())]
    terms += [Column(f"log_{name}", Vector(x)) for name, x in logs.items()]
    null = (
        tr("The null model is {formula}, and every model holds its terms.", formula=about.hypotheses[1])
        if names.held
        else tr("The null model is {formula}", formula=about.hypotheses[1])
    )
    title = _submodels_title(submodels)
    return Description(
        f"{about.label}: {title}" if about.label else title,
        [_best(submodels), null],
        tables=[
            Listing(tr("Models, best first; bf is against the null"), models, preview=20),
            Listing(tr("Inclusion Bayes factors, over all models and over matched ones"), terms),
        ],
        notes=[*about.notes, _model_prior(submodels)],
    )


def report_submodels(submodels: Submodels) -> str:
    """The priors, the best model, and the evidence for each term."""
    ranking, matched = (
        submodels.ranking,
        zip(submodels.names.labels, submodels.log_inclusion_matched.tolist(), strict=True),
    )
    factors = listing((tr("{bf} for {name}", bf=notation.from_log(log), name=name) for name, log in matched), most=62)
    error = accuracy(ranking.method, float(ranking.log_error.max()))
    sentences = [
        tr(
            "A Bayesian {title}, used {priors} ({accuracy}).",
            title=_submodels_title(submodels),
            priors=ranking.about.priors,
            accuracy=error,
        ),
        _model_prior(submodels),
        _best(submodels),
        tr("Over matched models, the inclusion Bayes factor was {factors}.", factors=factors),
    ]
    return paragraph(sentences)


def describe_pairwise(pairs: Pairwise) -> Description:
    """A row for each pair."""
    fields = pairs.fields()
    shown = [text_column("pair", pairs.names), *columns(fields, fields)]
    line = tr("bf10 is uncorrected; the prior odds carry Westfall's correction, so judge by the posterior odds.")
    return Description(pairs.about.heading, [line], tables=[Listing("", shown)], notes=pairs.about.notes)


def report_pairwise(pairs: Pairwise) -> str:
    """The corrected odds of each pair."""
    after = (pairs.log_bf + pairs.log_odds).tolist()
    odds = (
        tr("{bf} for {name}", bf=notation.from_log(log), name=name)
        for name, log in zip(pairs.names, after, strict=True)
    )
    sentence = tr(
        "With prior odds corrected for multiplicity (Westfall et al. 1997), the posterior odds of a "
        "difference were {odds}.",
        odds=listing(odds, most=MOST_PAIRS_LISTED),
    )
    return paragraph([sentence, *pairs.about.notes])
