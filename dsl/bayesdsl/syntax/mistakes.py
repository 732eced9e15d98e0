"""Syntax errors in the user's words. Common slips are recognised from the text, never from parser states."""

import re
from collections.abc import Collection

from bayesdsl.errors import BayesError, Span, did_you_mean
from bayesdsl.messages import N_, tr

_BELIEFS = N_("Write, for example: hypotheses <covid: 0.3, cold: 0.7> given taste_loss")
# A pattern for the line at fault, and the hint that it earns. The first match wins.
_SLIPS = (
    (
        r"^\s*(\S+\s*<-\s*)?(test|meta|design|compare|update)\(.*=",
        N_("Statements take no brackets: test coin k=65 n=100"),
    ),
    (
        r"^\s*hypothesis\b",
        N_("The statement is spelled hypotheses, as in: hypotheses <covid: 0.3, cold: 0.7> given taste_loss"),
    ),
    (r"\bhypotheses\b", _BELIEFS),
    (r"^\s*likelihood\b", N_("Write, for example: likelihood fever <covid: 0.8, cold: 0.3>")),
    (r"=\s*-?\d+,\d", N_("Use a point for decimals in a script: 0.5")),
    (r"\bin\s*\([^()]*,", N_("An interval takes square brackets: delta in [-0.1, 0.1]")),
    (r"^\s*\?", N_("For help, write: help test")),
    (
        r"\w*(BF|\.test|\blm|\baov)\s*\(.*~",
        N_("There are no model functions. Write, for example: test y ~ group data=d"),
    ),
    (r"\d\s*<=?\s*\w+\s*<", N_("Write an interval as: delta in [-0.1, 0.1]")),
    (r"%>%|\|>", N_("There are no pipes. Name each step: d2 <- subset(d, age > 30)")),
    (r"->", N_("Assignment points left: x <- 1")),
    (
        r"^\s*(for|while|if|function)\b|\bfunction\s*\(",
        N_("There are no loops or functions of your own. Vectors run one test a row."),
    ),
    (r"^\s*//", N_("A comment starts with #.")),
    (r"^[^~]*\b(test|compare)\b.*~[^(]*\|", N_("A random term takes brackets: y ~ a + (1 | id)")),
    (r"\b\d+[^\W\deE]", N_("A name that starts with a digit needs backticks, and a product needs *: `2nd`, 2 * x")),
)

_NEEDS = {
    "NUMBER": N_("The statement ends here, but it needs a value."),
    "NAME": N_("The statement ends here, but it needs a name."),
    "COLON": N_("The statement ends here, but it needs an operator."),
    "CLOSE": N_("The statement ends here, but it needs a closing )."),
    "CLOSE_SQUARE": N_("The statement ends here, but it needs a closing ]."),
    "CLOSE_BLOCK": N_("The statement ends here, but it needs a closing }."),
    "_OPEN_BLOCK": N_("The statement ends here, but it needs an opening {."),
    "LESS": N_("The statement ends here, but it needs a list in < >."),
    "_GIVEN": N_("The statement ends here, but it needs the word given."),
    "TILDE": N_("The statement ends here, but it needs a ~."),
}


def _hint(line: str, verbs: Collection[str]) -> str | None:
    for pattern, hint in _SLIPS:
        if re.search(pattern, line):
            return tr(hint)
    opening = re.match(r"\s*(?:\S+\s*<-\s*)?(\w+)\s+[\w<`~]", line)
    return did_you_mean(opening[1], verbs) if opening and opening[1] not in verbs else None


def _unfinished(line: str, expected: Collection[str]) -> str:
    terminal = "CLOSE_BLOCK" if "CLOSE_BLOCK" in expected else next((name for name in _NEEDS if name in expected), "")
    if terminal == "COLON" and "<" in line:
        return tr("The statement ends here, but it needs a closing >.")
    return tr(_NEEDS.get(terminal, N_("The statement ends here, but it needs more.")))


def explain(text: str, span: Span, expected: Collection[str], verbs: Collection[str]) -> BayesError:
    """The error for what was found at the span, where the grammar expected one of these terminals."""
    start = text.rfind("\n", 0, span.start) + 1
    line, found = text[start : start + 500].partition("\n")[0], text[span.start : span.end][:40]
    if found and found in "\"'`“„”‘’「＂＇｀":
        return BayesError(tr("This {mark} is never closed.", mark=found), tr("Close it on the same line."), span=span)
    if found in ("", "\n", ";"):
        return BayesError(_unfinished(line, expected), _hint(line, verbs), span=span)
    shown = found if found.isprintable() else f"U+{ord(found[0]):04X}"
    wants_value = "NUMBER" in expected and "COLON" not in expected and "_END" not in expected
    message = N_("Expected a value here, but found {found}") if wants_value else N_("Did not expect {found} here.")
    return BayesError(tr(message, found=shown), _hint(line, verbs), span=span)
