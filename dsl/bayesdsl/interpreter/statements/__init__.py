"""The registry of statements, each of which is declared beside its handler."""

from bayesdsl.interpreter.statements import (
    beliefs,
    comparing,
    contrasts,
    describing,
    following,
    helping,
    models,
    planning,
    plotting,
    testing,
)
from bayesdsl.syntax.parser import Vocabulary

STATEMENTS = {
    statement.word: statement
    for statement in (
        testing.TEST,
        testing.META,
        testing.POSTERIOR,
        testing.UPDATE,
        beliefs.HYPOTHESES,
        beliefs.LIKELIHOOD,
        following.SEQUENTIAL,
        following.SENSITIVITY,
        plotting.PLOT,
        following.REPORT,
        comparing.COMPARE,
        describing.DESCRIBE,
        describing.COEFFICIENTS,
        contrasts.MEANS,
        contrasts.CONTRAST,
        contrasts.PAIRWISE,
        models.MODEL,
        planning.DESIGN,
        helping.HELP,
    )
}
VOCABULARY = Vocabulary(
    *(tuple(word for word, each in STATEMENTS.items() if each.syntax == kind) for kind in ("labelled", "items", "own"))
)
