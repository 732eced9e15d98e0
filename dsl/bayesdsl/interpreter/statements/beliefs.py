"""`hypotheses`, `likelihood`, and `update` with more evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from bayesdsl.analysis.credences import Updating
from bayesdsl.errors import BayesError, did_you_mean, listing, suggestion
from bayesdsl.inference.domains import NUMBER, POSITIVE, PROBABILITY, Domain
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.expressions import Evaluator
from bayesdsl.interpreter.scope import Scope
from bayesdsl.interpreter.statement import Call, Statement
from bayesdsl.interpreter.values import as_number, as_shares
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.results.credences import Observation
from bayesdsl.results.record import About
from bayesdsl.syntax import nodes


def _read(scope: Scope, beliefs: nodes.Beliefs, domain: Domain) -> dict[str, float]:
    values: dict[str, float] = {}
    for name, node in beliefs.entries:
        if name.text in values:
            raise BayesError(tr("{name} is listed twice.", name=name.text), span=name.span)
        try:
            values[name.text] = as_number(name.text, Evaluator(scope)(node), domain)
        except BayesError as error:
            raise error.at(node.span) from None
    return values


def _chances(evidence: str, given: Mapping[str, float], names: Sequence[str]) -> Floats:
    if absent := [name for name in names if name not in given]:
        raise BayesError(
            tr("{evidence} has no likelihood under {names}.", evidence=evidence, names=listing(absent)),
            tr("It has them for {names}.", names=listing(given)),
        )
    return floats([given[name] for name in names])


def _ratio(scope: Scope, argument: nodes.Argument, names: Sequence[str]) -> float:
    ratio = Arguments(scope, [argument], HYPOTHESES.arguments, "given").number("ratio", POSITIVE, 1)
    if len(names) > 2:
        hint = tr(
            "Give the probability of the evidence under each, as in: given fever <covid: 0.8, cold: 0.3, flu: 0.9>"
        )
        raise BayesError(
            tr("A likelihood ratio compares two hypotheses, and there are {count}.", count=len(names)), hint
        )
    return ratio


def _steps(
    scope: Scope, names: Sequence[str], earlier: Sequence[Observation], evidence: Sequence[nodes.Evidence]
) -> list[Observation]:
    known = {
        step.name: dict(zip(names, step.chances.tolist(), strict=True)) for step in earlier if step.chances is not None
    }
    known |= scope.likelihoods
    steps = list(earlier)
    for piece in evidence:
        name = piece.name.text
        try:
            if isinstance(piece.likelihoods, nodes.Argument):
                steps.append(Observation(name, piece.absent, None, _ratio(scope, piece.likelihoods, names)))
                continue
            if piece.likelihoods:
                known[name] = _read(scope, piece.likelihoods, PROBABILITY)
                for stranger in known[name].keys() - set(names):
                    raise BayesError(
                        tr("{stranger} is not one of the hypotheses.", stranger=stranger), suggestion(stranger, names)
                    )
            elif name not in known and (hint := did_you_mean(name, known, 0.75)):
                raise BayesError(tr("{name} has no likelihoods.", name=name), hint)
            steps.append(Observation(name, piece.absent, _chances(name, known[name], names) if name in known else None))
        except BayesError as error:
            raise error.at(piece.span) from None
    # Evidence that was waiting for its likelihoods may have them by now.
    return [
        replace(step, chances=_chances(step.name, known[step.name], names))
        if step.is_pending and step.name in known
        else step
        for step in steps
    ]


def _updating(label: str | None, names: Sequence[str], prior: Floats, steps: Sequence[Observation]) -> Updating:
    kind = " vs ".join(names) if len(names) <= 12 else tr("{count:,} hypotheses", count=len(names))
    given = tr("given {data}", data=listing(step.label for step in steps)) if steps else ""
    return Updating(About(label, kind, given), names, prior, steps)


def _likelihood(call: Call) -> None:
    call.scope.likelihoods[call.node.name.text] = _read(call.scope, call.node.likelihoods, PROBABILITY)


def _hypotheses(call: Call) -> Updating:
    credences = _read(call.scope, call.node.prior, NUMBER)
    try:
        if len(credences) < 2:
            raise BayesError(tr("At least two hypotheses are needed."))
        prior = as_shares(floats(list(credences.values())))
    except BayesError as error:
        raise error.at(call.node.prior.span) from None
    return _updating(call.label, list(credences), prior, _steps(call.scope, list(credences), (), call.node.evidence))


def update(call: Call) -> Updating:
    """The same hypotheses, given more evidence."""
    if not isinstance(old := Evaluator(call.scope)(call.node.name), Updating):
        message = tr("given adds evidence to a set of hypotheses, and {name} is not one.", name=call.label)
        raise BayesError(message, tr("To add counts to a test, write: update coin k=12 n=20"), span=call.node.name.span)
    names, earlier = old.credences.names, old.credences.observations
    return _updating(call.label, names, old.credences.prior, _steps(call.scope, names, earlier, call.node.evidence))


HYPOTHESES = Statement(
    "hypotheses",
    _hypotheses,
    "hypotheses <NAME: CREDENCE, ...> given [not] EVIDENCE, ...",
    N_("Bayes' rule over a list of hypotheses, whose credences sum to 1 or are whole numbers taken as odds."),
    {"ratio": N_("after a piece of evidence, how many times as likely it is under the first hypothesis as the second")},
    "hypotheses <covid: 0.3, cold: 0.7> given taste_loss <covid: 0.4, cold: 0.05>",
    "own",
)
LIKELIHOOD = Statement(
    "likelihood",
    _likelihood,
    "likelihood EVIDENCE <NAME: PROBABILITY, ...>",
    N_("States how probable a piece of evidence is under each hypothesis."),
    {},
    "likelihood fever <covid: 0.8, cold: 0.3>\nhypotheses <covid: 0.3, cold: 0.7> given not fever",
    "own",
)
