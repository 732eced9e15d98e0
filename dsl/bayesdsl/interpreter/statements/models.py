"""`model` blocks, `compare` on them, and `test draws=`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayesdsl.analysis.comparing import Comparison, check_same_data
from bayesdsl.analysis.outcome import Finished, Outcome
from bayesdsl.analysis.testing import Test
from bayesdsl.errors import BayesError, listing
from bayesdsl.inference.domains import NUMBER, require
from bayesdsl.inference.engine import SAMPLING_METHODS
from bayesdsl.inference.hypothesis import Composite
from bayesdsl.inference.sampling import imported
from bayesdsl.inference.sampling.model import BlockModel, DrawsModel
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.catalog.continuous import ESTIMATE
from bayesdsl.interpreter.models.blocks import build, declared_name
from bayesdsl.interpreter.questions import log_prior_odds, parameter_hypotheses
from bayesdsl.interpreter.sides import Side
from bayesdsl.interpreter.statement import Call, Statement
from bayesdsl.interpreter.study import Study
from bayesdsl.interpreter.values import as_numbers
from bayesdsl.messages import N_, tr, trn
from bayesdsl.numerics.arrays import floats
from bayesdsl.render import notation
from bayesdsl.results.record import About, Message
from bayesdsl.syntax import nodes
from bayesdsl.syntax.unparse import unparse

_DRAWS = replace(
    ESTIMATE, title=N_("test of draws"), example="test draws=d$mu prior=normal(0, 1) vs theta=0", takes_any_prior=True
)


class Block(Finished):
    """A model block as written. It meets its data when it is compared."""

    def __init__(self, block: nodes.ModelBlock, source: str) -> None:
        self.block, self.source = block, source  # a later call may compare it, and its errors point into this text
        drawn = [line for line in block.lines if isinstance(line, nodes.Drawn)]
        lines = [
            f"{'observe ' if line.observed else ''}{unparse(line.target)} ~ {unparse(line.distribution)}"
            for line in drawn
        ]
        super().__init__(Message(f"model {block.name.text}", lines))


def _define(call: Call) -> Block:
    block: nodes.ModelBlock = call.node
    declarations = [line for line in block.lines if not (isinstance(line, nodes.Drawn) and line.observed)]
    if len(declarations) == len(block.lines):
        hint = tr("Mark the data's line with observe, as in: observe y ~ normal(mu, 1)")
        raise BayesError(tr("Model {name} observes no data.", name=block.name.text), hint, span=block.name.span)
    seen: set[str] = set()
    for name in map(declared_name, declarations):
        if name.text in seen:
            raise BayesError(tr("{name} is declared twice.", name=name.text), span=name.span)
        seen.add(name.text)
    return Block(block, call.scope.source)


def compare(label: str | None, names: Sequence[nodes.Name], arguments: Arguments) -> Outcome:
    """The named blocks against the last."""
    method, seed, table = (
        arguments.word("method", ("quadrature", *SAMPLING_METHODS)),
        arguments.seed(),
        arguments.table(),
    )
    log_prior = log_prior_odds(arguments, [name.text for name in names])
    arguments.finish("level")
    built: dict[str, BlockModel] = {}
    for name in names:
        if name.text in built:
            raise BayesError(tr("{name} is listed twice.", name=name.text), span=name.span)
        if not isinstance(block := arguments.evaluate(name), Block):
            hint = tr("Formulas can be listed too: compare y ~ a * b, y ~ a")
            raise BayesError(tr("{name} is not a model block.", name=name.text), hint, span=name.span)
        try:
            built[name.text] = build(arguments.scope, table, block.block, method, seed)
        except BayesError as error:
            raise error.locate(block.source) from None
    check_same_data(models := list(built.values()), list(built))
    for name, model in zip(names, models, strict=True):
        try:
            model.log_marginal()
        except BayesError as error:
            raise BayesError(
                tr("Model {name}: {reason}", name=name.text, reason=error.message), error.hint, span=name.span
            ) from None
    count = trn("{count} observation", "{count} observations", sum(len(y) for _, y in models[0].observed))
    notes = [tr("Seed {seed}.", seed=seed)] if any(model.fitted.method in SAMPLING_METHODS for model in models) else []
    notes += [
        tr(
            "The posterior of {name} has {count} separate modes. All count, and its intervals span them.",
            name=name,
            count=modes,
        )
        for name, model in built.items()
        if (modes := model.fitted.modes) > 1
    ]
    about = About(label, tr("evidence for {names}", names=listing(built)), count, notes=notes, level=arguments.level())
    return Comparison(about, list(built), models, log_prior)


def test_draws(label: str | None, sides: list[Side], arguments: Arguments) -> Outcome:
    """The Savage-Dickey ratio, or the shares of two regions, from draws made elsewhere."""
    draws = NUMBER.check("draws", as_numbers("draws", arguments.value("draws")))
    if len(np.unique(draws)) < imported.FEWEST_DRAWS:
        raise BayesError(
            tr("At least {count} different draws are needed.", count=imported.FEWEST_DRAWS), argument="draws"
        )
    arguments.word("method", ["savage_dickey"])
    log_odds = log_prior_odds(arguments)
    arguments.finish("level")
    _, claims = parameter_hypotheses(arguments.evaluate, Study(_DRAWS, {"draws": draws}), sides)
    priors = {id(claim.prior): claim.prior for claim in claims if isinstance(claim, Composite)}
    rows = max(len(log_odds), *(claim.size for claim in claims))
    if (len(priors), len(claims), rows) != (1, 2, 1) or any(side.formula for side in sides):
        message = tr("A test of draws takes the one prior that they were drawn under, and two hypotheses.")
        raise BayesError(message, tr("For example: {example}", example=_DRAWS.example))
    whole = Composite(*priors.values())  # type: ignore[arg-type]
    least, most = whole.prior.support()
    require(
        (draws >= least) & (draws <= most),
        N_("The draw {value} lies outside the prior's range."),
        argument="draws",
        value=draws,
    )
    imported.require_mixing(imported.batched(draws[:, None]))
    note = tr("The draws must come from a model in which {prior}.", prior=notation.hypothesis("theta", whole))
    texts, count = (
        [notation.hypothesis("theta", claim) for claim in claims],
        tr("{count:,} posterior draws", count=len(draws)),
    )
    first, null = (DrawsModel(draws, whole, claim) for claim in claims)
    return Test(
        About(label, tr("Savage-Dickey test"), count, texts, [note], None, "theta", level=arguments.level()),
        first,
        null,
        log_odds,
        floats(len(draws)),
    )


MODEL = Statement(
    "model",
    _define,
    "model NAME { ... }",
    N_("Any model, for compare: ~ declares a parameter, <- names an intermediate, and observe marks the data."),
    {},
    "y <- [1.2, 0.4, 2.1, 1.7, 0.9]\n"
    "model shifted {\n  mu ~ normal(0, 1)\n  observe y ~ normal(mu, 1)\n}\n"
    "model centred { observe y ~ normal(0, 1) }\ncompare shifted, centred",
    "own",
)
