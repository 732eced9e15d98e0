"""Each kind of record in words: its description for every format, and its sentence for a paper."""

from collections.abc import Callable
from typing import Any

from bayesdsl.errors import BayesError
from bayesdsl.messages import tr
from bayesdsl.render.accounts import comparisons, credences, descriptives, designs, following, tests
from bayesdsl.render.description import Description, Figure, columns
from bayesdsl.results.comparisons import BlockRanking, Marginal, Pairwise, Ranking, Submodels
from bayesdsl.results.credences import Credences
from bayesdsl.results.descriptives import Descriptives, Means
from bayesdsl.results.designs import DesignResult, SequentialDesign
from bayesdsl.results.record import Message, Record
from bayesdsl.results.tests import PosteriorResult, SensitivityResult, SequentialResult, TestResult


def _describe_message(message: Message) -> Description:
    chart = message.chart if isinstance(message, Figure) else None
    return Description(message.title, message.lines, columns(message.fields(), ["text"]), chart=chart)


_ACCOUNTS: dict[type[Record], tuple[Callable[[Any], Description], Callable[[Any], str] | None]] = {
    TestResult: (tests.describe_test, tests.report_test),
    PosteriorResult: (tests.describe_posterior, tests.report_posterior),
    SequentialResult: (following.describe_sequential, following.report_sequential),
    SensitivityResult: (following.describe_sensitivity, following.report_sensitivity),
    Ranking: (comparisons.describe_ranking, comparisons.report_ranking),
    BlockRanking: (comparisons.describe_blocks, comparisons.report_blocks),
    Submodels: (comparisons.describe_submodels, comparisons.report_submodels),
    Pairwise: (comparisons.describe_pairwise, comparisons.report_pairwise),
    Descriptives: (descriptives.describe_descriptives, descriptives.report_descriptives),
    Means: (descriptives.describe_means, descriptives.report_means),
    Marginal: (comparisons.describe_marginal, None),
    Credences: (credences.describe_credences, credences.report_credences),
    DesignResult: (designs.describe_design, designs.report_design),
    SequentialDesign: (designs.describe_design, designs.report_design),
    Message: (_describe_message, None),
    Figure: (_describe_message, None),
}


def describe(record: Record) -> Description:
    """Its title, prose, single values and tables."""
    return _ACCOUNTS[type(record)][0](record)


def report(record: Record) -> str:
    """Its sentences for a paper."""
    if (write := _ACCOUNTS[type(record)][1]) is None:
        raise BayesError(tr("There is no report for this kind of result."))
    return write(record)
