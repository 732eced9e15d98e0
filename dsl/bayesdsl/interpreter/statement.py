"""How a statement is declared. Parsing, checking, help and completion all read these records."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NamedTuple

from bayesdsl.analysis.outcome import Outcome
from bayesdsl.errors import BayesError
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.expressions import Evaluator
from bayesdsl.interpreter.scope import Scope
from bayesdsl.interpreter.values import noun
from bayesdsl.messages import N_, tr
from bayesdsl.syntax import nodes

WIDTH = {"level": N_("the probability that each interval holds (0.95)")}
SEED = {"seed": N_("for anything random (1)")}
TWO_WAY_EXAMPLE = """y <- [4.1, 5.0, 6.2, 5.1, 6.3, 7.9, 3.8, 5.4, 6.6, 5.5, 6.1, 7.2]
a <- rep(c("x", "y"), each=3, times=2); b <- rep(c("low", "mid", "high"), 4)
"""


class Call(NamedTuple):
    """A statement as it was written, and the name that its result is to have."""

    scope: Scope
    statement: "Statement"
    node: Any
    label: str | None
    registry: Mapping[str, "Statement"]

    def arguments(self, items: Iterable[nodes.Item]) -> Arguments:
        """The items, which must all be arguments that the statement takes."""
        return Arguments(self.scope, items, self.statement.arguments, self.statement.word)

    def subject(self) -> Outcome:
        """The result that the statement's first word names."""
        first, word = next(iter(self.node.items), None), self.statement.word
        if not isinstance(first, nodes.Expression):
            raise BayesError(
                tr("{verb} needs the name of a result.", verb=word),
                tr("Write: {usage}", usage=tr(self.statement.usage)),
            )
        if not isinstance(value := Evaluator(self.scope)(first), Outcome):
            raise BayesError(
                tr("{verb} needs a result, but this is {kind}.", verb=word, kind=noun(value)), span=first.span
            )
        return value

    def at_level(self, items: Iterable[nodes.Item]) -> tuple[Outcome, Arguments]:
        """That result, at the `level=` among these arguments if there is one."""
        outcome, arguments = self.subject(), self.arguments(items)
        return outcome.at_level(arguments.level(outcome.about.level)), arguments


class Statement(NamedTuple):
    """`syntax` says whether its word takes a name and then items, items alone, or has a rule of its own."""

    word: str
    run: Callable[[Call], Outcome | None]
    usage: str
    summary: str
    arguments: Mapping[str, str]
    example: str
    syntax: Literal["labelled", "items", "own"] = "items"
