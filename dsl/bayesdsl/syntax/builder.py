"""One method a grammar rule, called as the parser reduces it. Tokens are strings that know their position."""

import math
import unicodedata
from typing import Any

from bayesdsl.errors import BayesError, Span
from bayesdsl.messages import tr
from bayesdsl.syntax import nodes

_SPELLINGS = {"**": "^", "||": "|", "&&": "&", "≤": "<=", "≥": ">=", "≠": "!="}
Parts = list[Any]


def _span(first: Any, last: Any) -> Span:
    start = first.start_pos if isinstance(first, str) else first.span.start  # type: ignore[attr-defined]
    end = last.end_pos if isinstance(last, str) else last.span.end  # type: ignore[attr-defined]
    return Span(start, end)


def _text(token: str) -> str:
    """Composed form, so that a name typed on one system finds a column saved on another."""
    return unicodedata.normalize("NFC", token[1:-1] if token[0] in "`\"'“„”‘’「＂＇｀" else token[:])


def _name(token: str) -> nodes.Name:
    return nodes.Name(_span(token, token), _text(token))


def _operator(token: str) -> str:
    return _SPELLINGS.get(token, token[:])


def _nodes(parts: Parts) -> tuple[Any, ...]:
    return tuple(part for part in parts if isinstance(part, tuple))


def _elements(parts: Parts) -> tuple[Any, ...]:
    if getattr(run := parts[-2], "type", None) != "NUMBERS":
        return _nodes(parts)
    span = _span(run, run)
    return tuple(nodes.Number(span, float(number)) for number in run.split(","))


class Builder:
    def start(self, parts: Parts) -> Parts:
        return parts

    def items(self, parts: Parts) -> tuple[nodes.Item, ...]:
        return _nodes(parts)

    def assignment(self, parts: Parts) -> nodes.Assignment:
        return nodes.Assignment(_span(*parts), _name(parts[0]), parts[1])

    def replacement(self, parts: Parts) -> nodes.Replacement:
        return nodes.Replacement(_span(*parts), parts[0], parts[1])

    def section(self, parts: Parts) -> nodes.Section:
        return nodes.Section(_span(parts[0], parts[5]), parts[0], parts[2], parts[4])

    def command(self, parts: Parts) -> nodes.Command:
        parts = [part for part in parts if part is not None]
        label = _name(parts[1]) if len(parts) > 1 and isinstance(parts[1], str) else None
        return nodes.Command(_span(parts[0], parts[-1]), parts[0][:], label, _nodes(parts))

    update = command

    def update_beliefs(self, parts: Parts) -> nodes.UpdateBeliefs:
        return nodes.UpdateBeliefs(_span(parts[0], parts[2][-1]), _name(parts[1]), parts[2])

    def hypotheses(self, parts: Parts) -> nodes.Hypotheses:
        evidence = parts[2] or ()
        return nodes.Hypotheses(_span(parts[0], evidence[-1] if evidence else parts[1]), parts[1], evidence)

    def likelihood(self, parts: Parts) -> nodes.LikelihoodLine:
        return nodes.LikelihoodLine(_span(parts[0], parts[2]), _name(parts[1]), parts[2])

    def model(self, parts: Parts) -> nodes.ModelBlock:
        return nodes.ModelBlock(_span(parts[0], parts[-1]), _name(parts[1]), _nodes(parts))

    def declaration(self, parts: Parts) -> nodes.Drawn:
        return nodes.Drawn(_span(parts[0], parts[2]), parts[0], parts[2], observed=False)

    def observation(self, parts: Parts) -> nodes.Drawn:
        return self.declaration(parts)._replace(observed=True)

    def argument(self, parts: Parts) -> nodes.Argument:
        return nodes.Argument(_span(*parts), _name(parts[0]), parts[1])

    def plain_argument(self, parts: Parts) -> nodes.Argument:
        (name, _, number), (start, end) = parts[0].partition("="), (span := _span(parts[0], parts[0]))
        value = nodes.Number(Span(end - len(number), end), float(number))
        return nodes.Argument(span, nodes.Name(Span(start, start + len(name)), name), value)

    def relation(self, parts: Parts) -> nodes.Relation:
        return nodes.Relation(_span(parts[0], parts[-1]), tuple(parts[::2]), tuple(map(_operator, parts[1::2])))

    def membership(self, parts: Parts) -> nodes.Membership:
        return nodes.Membership(_span(*parts), _name(parts[0]), parts[1])

    def formula(self, parts: Parts) -> nodes.Formula:
        return nodes.Formula(_span(parts[0], parts[-1]), parts[0] if len(parts) == 3 else None, parts[-1])

    def versus(self, parts: Parts) -> nodes.Versus:
        return nodes.Versus(_span(parts[0], parts[0]))

    def nothing(self, parts: Parts) -> None:
        return None

    def beliefs(self, parts: Parts) -> nodes.Beliefs:
        return nodes.Beliefs(_span(parts[0], parts[-1]), _nodes(parts))

    def belief(self, parts: Parts) -> tuple[nodes.Name, nodes.Expression]:
        return _name(parts[0]), parts[2]

    def evidence_list(self, parts: Parts) -> tuple[nodes.Evidence, ...]:
        return _nodes(parts)

    def evidence(self, parts: Parts) -> nodes.Evidence:
        negation, name, likelihoods = parts
        return nodes.Evidence(_span(negation or name, likelihoods or name), _name(name), bool(negation), likelihoods)

    def binary(self, parts: Parts) -> nodes.Binary:
        return nodes.Binary(_span(parts[0], parts[2]), _operator(parts[1]), parts[0], parts[2])

    def unary(self, parts: Parts) -> nodes.Unary | nodes.Number:
        if parts[0] == "-" and isinstance(parts[1], nodes.Number):
            return nodes.Number(_span(*parts), -parts[1].value)
        return nodes.Unary(_span(*parts), _operator(parts[0]), parts[1])

    def field(self, parts: Parts) -> nodes.Field:
        return nodes.Field(_span(*parts), parts[0], _name(parts[1]))

    def index(self, parts: Parts) -> nodes.Index:
        return nodes.Index(_span(parts[0], parts[3]), parts[0], parts[2])

    def number(self, parts: Parts) -> nodes.Number:
        token = parts[0]
        value = float(token[:-1]) / 100 if token[-1] == "%" else float(token[:])
        if math.isinf(value):
            raise BayesError(tr("This number is too large: the limit is about 1.8e308."), span=_span(token, token))
        return nodes.Number(_span(token, token), value)

    def string(self, parts: Parts) -> nodes.String:
        return nodes.String(_span(parts[0], parts[0]), parts[0][1:-1])

    def name(self, parts: Parts) -> nodes.Name:
        return _name(parts[0])

    def call(self, parts: Parts) -> nodes.Call:
        return nodes.Call(_span(parts[0], parts[-1]), _name(parts[0]), _elements(parts))

    def group(self, parts: Parts) -> nodes.Group:
        return nodes.Group(_span(parts[0], parts[2]), parts[1])

    def vector(self, parts: Parts) -> nodes.ListOf:
        return nodes.ListOf(_span(parts[0], parts[-1]), _elements(parts))
