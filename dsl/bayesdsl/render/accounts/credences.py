"""Bayes' rule over a list of hypotheses, in words."""

import numpy as np

from bayesdsl.errors import listing
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.numerics.special import normalised
from bayesdsl.render import notation
from bayesdsl.render.description import Column, Description, Listing, text_column
from bayesdsl.results.credences import Credences, Observation
from bayesdsl.tables.vector import Vector

_TRIAL_RATIOS = floats([0.1, 1 / 3, 1, 3, 10, 30])


def _ratio(logs: Floats) -> str:
    """Against the last hypothesis that is still possible."""
    return " : ".join(notation.from_log(float(log), 4) for log in logs - logs[np.isfinite(logs)][-1])


def _what_if(credences: Credences, pending: Observation) -> tuple[list[str], Listing]:
    logs = credences.log_path[-1]
    leader, second = np.argsort(-logs, kind="stable")[:2].tolist()
    slots = {"evidence": pending.label, "ahead": credences.names[leader], "behind": credences.names[second]}
    if np.isfinite(logs[second]):
        lead = notation.from_log(float(logs[leader] - logs[second]), 3)
        turn = tr(
            "{behind} overtakes {ahead} if {evidence} is more than {ratio} times as likely under {behind} as "
            "under {ahead}.",
            ratio=lead,
            **slots,
        )
    else:
        turn = tr("No evidence can move a belief that gives {ahead} all the weight.", **slots)
    shares = normalised(logs + np.outer(np.log(_TRIAL_RATIOS), np.arange(len(logs)) == second))
    shown = [Column(f"P({name})", Vector(shares[:, i]), "probability") for i, name in enumerate(credences.names)]
    lines = [
        tr(
            "Odds before {evidence}: {odds}. It has no likelihoods yet, so there is no posterior.",
            odds=_ratio(logs),
            **slots,
        ),
        turn,
        tr("To go on, say how probable it is under each: {line}", line=credences.line_to_add()),
    ]
    caption = tr("The posterior, if {evidence} were this many times as likely under {behind} as otherwise", **slots)
    return lines, Listing(caption, [Column(tr("likelihood ratio"), Vector(_TRIAL_RATIOS)), *shown])


def describe_credences(credences: Credences) -> Description:
    """The odds after each observation, and then the probabilities or what they wait for."""
    known, path = [each for each in credences.observations if not each.is_pending], credences.log_path
    with np.errstate(divide="ignore"):
        ratios = [_ratio(np.log(each.likelihoods)) for each in known]
    lines = [
        tr(
            "{evidence}: prior odds {before}  x  likelihood ratio {ratio}  =  posterior odds {after}",
            evidence=each.label,
            before=_ratio(before),
            ratio=ratio,
            after=_ratio(after),
        )
        for each, ratio, before, after in zip(known, ratios, path, path[1:], strict=False)
    ]
    notes = [tr("Pieces of evidence are taken as independent, given the hypothesis.")] if known else []
    if credences.pending:
        advice, table = _what_if(credences, credences.pending)
        return Description(credences.about.heading, lines + advice, tables=[table], notes=notes)
    shown = [text_column("hypothesis", credences.names), Column("prior", Vector(credences.prior))]
    shown += [Column(f"P({each.label})", Vector(each.likelihoods)) for each in known if each.ratio is None]
    shown.append(Column("posterior", Vector(credences.posterior())))
    return Description(credences.about.heading, lines, tables=[Listing("", shown)], notes=notes)


def report_credences(credences: Credences) -> str:
    """How far the evidence moved each probability."""
    changes = zip(credences.names, credences.prior.tolist(), credences.posterior().tolist(), strict=True)
    moves = (
        tr("of {name} from {old} to {new}", name=name, old=notation.number(old, 3), new=notation.number(new, 3))
        for name, old, new in changes
    )
    return tr(
        "Observing {evidence}, taken as independent given each hypothesis, moved the probability {moves}.",
        evidence=listing(each.label for each in credences.observations) or tr("no evidence"),
        moves=listing(moves),
    )
