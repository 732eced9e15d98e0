"""`help`, drawn from the same registries that check arguments. Every example on a page can be run as it stands."""

from collections.abc import Callable, Mapping
from functools import partial

from bayesdsl.analysis.outcome import Finished, Outcome
from bayesdsl.errors import BayesError, suggestion
from bayesdsl.inference.priors import DISTRIBUTIONS
from bayesdsl.interpreter.catalog import FAMILIES, STATISTICS
from bayesdsl.interpreter.catalog.guides import FUNCTION_EXAMPLES, GUIDES, Guide
from bayesdsl.interpreter.functions import FUNCTIONS
from bayesdsl.interpreter.statement import Call, Statement
from bayesdsl.interpreter.study import Family, ParameterFamily
from bayesdsl.interpreter.summaries import forms_text
from bayesdsl.messages import N_, tr
from bayesdsl.render import notation
from bayesdsl.results.record import Message, in_both_languages
from bayesdsl.syntax import nodes

EXAMPLE_HEADING = N_("Example:")
_SYNONYMS = {"ancova": "compare", "lm": "compare", "ttest": "t", "power": "design", "vs": "regions"}


def _aligned(rows: Mapping[str, str]) -> list[str]:
    width = max(map(len, rows), default=0)
    return [f"{name:{width}}  {tr(meaning)}" for name, meaning in rows.items()]


def _page(title: str, lines: list[str], example: str = "") -> Message:
    shown = ["", tr(EXAMPLE_HEADING), *(f"  {line}" for line in example.splitlines())] if example else []
    return Message(title, [*lines, *shown])


def _usage(name: str) -> str:
    function = FUNCTIONS[name]
    parts = [
        *function.required,
        *(["..."] if function.variadic else []),
        *(f"{option}=" for option in function.optional),
    ]
    return f"{name}({', '.join(parts)})"


def _statement(statement: Statement) -> Message:
    takes_data = statement.syntax == "labelled"
    options = {key: meaning for key, meaning in statement.arguments.items() if not (takes_data and key in STATISTICS)}
    lines = [tr(statement.summary)]
    if takes_data:
        lines.append(
            tr(
                "DATA is a formula, or summary statistics. See also: help tests, help formulas, help priors, "
                "help regions."
            )
        )
    return _page(tr(statement.usage), [*lines, "", *_aligned(options)] if options else lines, statement.example)


def _family(family: Family) -> Message:
    rows = {key: f"{tr(each.meaning)}: {each.domain.description}" for key, each in family.statistics.items()}
    absent = tr("none, so one must be given")
    prior = notation.distribution(family.prior) if family.prior else absent
    lines = [
        tr("Data: {forms}", forms=forms_text(family)),
        *_aligned({**rows, **family.options}),
        tr("Default prior: {prior}", prior=prior),
    ]
    if isinstance(family, ParameterFamily):
        null = absent if family.null is None else f"{family.parameter}={family.null:g}"
        lines += [tr("Parameter: {name}", name=family.parameter), tr("Default H0: {null}", null=null)]
    return _page(tr(family.title), lines, family.example)


def _function(name: str) -> Message:
    domains = DISTRIBUTIONS[name].parameters if name in DISTRIBUTIONS else {}
    lines = [tr(FUNCTIONS[name].help), *_aligned({key: domain.description for key, domain in domains.items()})]
    return _page(_usage(name), lines, FUNCTION_EXAMPLES.get(name, ""))


def _guide(guide: Guide) -> Message:
    return _page(tr(guide.title), _aligned(guide.rows), guide.example)


def _guides() -> dict[str, Guide]:
    priors, others = (
        {_usage(name): f.help for name, f in FUNCTIONS.items() if (name in DISTRIBUTIONS) == kind}
        for kind in (True, False)
    )
    return {
        "tests": Guide(
            N_("The data choose the test. For one in full: help NAME"),
            {name: family.example for name, family in FAMILIES.items()},
            "",
        ),
        "priors": Guide(
            N_("Priors. medium, wide and ultrawide mean what they do in R's BayesFactor."),
            priors,
            "test t=2.3 n=30 prior=normal(0.4, 0.2)",
        ),
        "functions": Guide(N_("Functions"), others, ""),
        **GUIDES,
    }


def pages(statements: Mapping[str, Statement]) -> dict[str, Callable[[], Message]]:
    """Every page, by its topic."""
    return {
        **{name: partial(_function, name) for name in FUNCTIONS},
        **{name: partial(_family, family) for name, family in FAMILIES.items()},
        **{name: partial(_statement, statement) for name, statement in statements.items()},
        **{name: partial(_guide, guide) for name, guide in _guides().items()},
    }


def _overview(statements: Mapping[str, Statement]) -> Message:
    more = tr(
        "For more: help NAME, where NAME is a statement, a function, or one of {topics}.", topics=", ".join(_guides())
    )
    lines = [*_aligned({name: statement.summary for name, statement in statements.items()}), "", more]
    return _page(
        tr("How strongly do the data favour this hypothesis over that one?"), lines, statements["test"].example
    )


def _help(call: Call) -> Outcome:
    items, statements = call.node.items, call.registry
    if not items:
        return Finished(in_both_languages(partial(_overview, statements)))
    topic = nodes.ungrouped(items[0]) if isinstance(items[0], nodes.Expression) else None
    if len(items) > 1 or not isinstance(topic, nodes.Name | nodes.String):
        raise BayesError(tr("help takes one word."), tr("For example: {example}", example="help test"))
    known = pages(statements)
    owner = next((name for name, statement in statements.items() if topic.text in statement.arguments), "")
    if page := known.get(_SYNONYMS.get(topic.text.casefold(), topic.text), known.get(owner)):
        return Finished(in_both_languages(page))
    raise BayesError(
        tr("There is no help on {topic}.", topic=topic.text), suggestion(topic.text, reversed(known)), span=topic.span
    )


HELP = Statement("help", _help, "help [TOPIC]", N_("Explains a statement, test, prior or function."), {}, "help t")
