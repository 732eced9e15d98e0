"""`sequential`, `sensitivity` and `report`: further questions about a result."""

from dataclasses import replace

import numpy as np

from bayesdsl.analysis import following
from bayesdsl.analysis.outcome import Finished, Outcome
from bayesdsl.analysis.testing import Test
from bayesdsl.errors import BayesError, listing
from bayesdsl.inference.domains import between
from bayesdsl.interpreter.arguments import Arguments
from bayesdsl.interpreter.statement import WIDTH, Call, Statement
from bayesdsl.interpreter.values import as_numbers
from bayesdsl.messages import N_, paragraph, tr
from bayesdsl.render.accounts import report
from bayesdsl.results.record import Message, in_both_languages
from bayesdsl.results.tests import TestResult
from bayesdsl.syntax import nodes

_MOST_CELLS = 12  # whose descriptives a sentence can hold
DEFAULT_THRESHOLD = 10
THRESHOLD = {"threshold": N_("the Bayes factor, in either direction, that counts as enough (10)")}


def threshold(arguments: Arguments) -> float:
    """`threshold=`."""
    return arguments.number("threshold", between(1, np.inf), DEFAULT_THRESHOLD)


def _test(call: Call) -> Test:
    if (test := call.subject().main_test()) is None:
        raise BayesError(
            tr("{verb} needs a test of H1 against H0, and this result is not one.", verb=call.statement.word)
        )
    return test


def _sequential(call: Call) -> Outcome:
    return following.sequential(_test(call), threshold(call.arguments(call.node.items[1:])))


def _sensitivity(call: Call) -> Outcome:
    own = following.prior_settings(test := _test(call))
    for item in call.node.items[1:]:
        if isinstance(item, nodes.Argument) and item.name.text not in own:
            message = tr("This test's prior has no parameter {name}.", name=item.name.text)
            raise BayesError(message, tr("It has {names}.", names=listing(own)), span=item.name.span)
    arguments = Arguments(call.scope, call.node.items[1:], own, "sensitivity")
    return following.sensitivity(test, {name: as_numbers(name, arguments.value(name)) for name in arguments.given})


def _report(call: Call) -> Outcome:
    outcome, _ = call.at_level(call.node.items[1:])
    record = outcome.with_test() if isinstance(outcome, following.FollowUp) else outcome.record()
    if outcome.source and isinstance(record, TestResult):
        notes = [note for note in record.about.notes if note not in outcome.source.frame.file_notes]
        record = replace(record, about=replace(record.about, notes=notes))
    descriptives = outcome.source and outcome.source.descriptives()
    parts = [descriptives, record] if descriptives and len(descriptives.statistics["n"]) <= _MOST_CELLS else [record]
    return Finished(in_both_languages(lambda: Message(paragraph(map(report, parts)))))


SEQUENTIAL = Statement(
    "sequential",
    _sequential,
    "sequential NAME [threshold=10]",
    N_("The Bayes factor after every row or study, and where it first passed a threshold."),
    THRESHOLD,
    "flips <- shuffle(rep(c(1, 0), c(65, 35)))\ntest coin flips ~ 1\nsequential coin threshold=6",
)
SENSITIVITY = Statement(
    "sensitivity",
    _sensitivity,
    "sensitivity NAME [PARAMETER=VALUES ...]",
    N_("How the Bayes factor depends on one or two of the prior's parameters, or by default on its width."),
    {},
    "test coin k=65 n=100\nsensitivity coin\nsensitivity coin a=[1, 2, 5] b=[1, 2]",
)
REPORT = Statement(
    "report",
    _report,
    "report NAME",
    N_("A sentence ready for a paper, with the prior and the numerical error."),
    WIDTH,
    "test coin k=65 n=100\nreport coin",
)
