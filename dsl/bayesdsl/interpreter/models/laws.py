"""Compiles the distribution on the right of a ~, and checks what its arguments can be."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from bayesdsl.errors import BayesError, Span, suggestion
from bayesdsl.inference.axes import REAL_LINE
from bayesdsl.inference.domains import COUNT, NOT_NEGATIVE, NUMBER, POSITIVE, PROBABILITY, Domain, between, require
from bayesdsl.inference.priors import DISTRIBUTIONS, Discrete, Gamma, Prior
from bayesdsl.inference.sampling import densities
from bayesdsl.inference.sampling.densities import Density
from bayesdsl.inference.sampling.dependence import Dependence, together
from bayesdsl.inference.sampling.network import Values
from bayesdsl.inference.sampling.reduction import MOST_COMBINATIONS
from bayesdsl.interpreter.expressions import bind
from bayesdsl.interpreter.models.expressions import Compiled, Compiler, constant
from bayesdsl.interpreter.values import common_length
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.syntax import nodes
from bayesdsl.syntax.unparse import unparse

_WORK = 6  # of a density, for each element


class _Kind(NamedTuple):
    parameters: Mapping[str, Domain]
    support: Domain
    density: Callable[..., Density]
    is_discrete: bool = False


def _continuous(kind: type[Prior]) -> _Kind:
    support = NUMBER if kind.axis is REAL_LINE else between(kind.axis.lower, kind.axis.upper)
    support = NOT_NEGATIVE if kind.name in ("exponential", "half_normal", "half_cauchy") else support
    return _Kind(kind.parameters, support, lambda **settings: densities.Continuous(kind(**settings)))


_PRIORS = {name: kind for name, kind in DISTRIBUTIONS.items() if issubclass(kind, Prior) and kind is not Discrete}
_BINARY = Domain(N_("0 or 1"), lambda y: (y == 0) | (y == 1))
_KINDS = {
    **{name: _continuous(kind) for name, kind in _PRIORS.items()},
    "bernoulli": _Kind({"p": PROBABILITY}, _BINARY, partial(densities.Binomial, floats(1)), True),
    "binomial": _Kind({"n": COUNT, "p": PROBABILITY}, COUNT, densities.Binomial, True),
    "poisson": _Kind({"rate": NOT_NEGATIVE}, COUNT, densities.Poisson, True),
    "negative_binomial": _Kind({"mean": NOT_NEGATIVE, "size": POSITIVE}, COUNT, densities.NegativeBinomial, True),
    # Independent gamma variables over their sum.
    "dirichlet": _Kind({"alpha": POSITIVE}, NUMBER, lambda alpha: densities.Continuous(Gamma(alpha, floats(1)))),
}
NAMES = (*_KINDS, "categorical", "discrete", "mixture", "truncated")


class Law(NamedTuple):
    name: str
    density: Callable[[Values], Density]
    dependence: Dependence  # of its log density, which counts as straight if it is a quadratic
    support: Domain
    is_discrete: bool = False
    choices: Floats | None = None  # all its values, if they are few and fixed
    ends: Mapping[str, Floats] = {}  # the fixed arguments that bound it
    bounding: frozenset[str] = frozenset()  # the parameters with levels that bound it
    labels: Sequence[str] = ()  # of its categories, if their chances have names


def _bounding(given: Mapping[str, Compiled]) -> frozenset[str]:
    return frozenset[str]().union(*(given[key].dependence.grouped for key in ("lower", "upper") if key in given))


class Laws:
    """Of one line. `fit` gives an argument one value for each of the line's elements, or one for them all."""

    def __init__(self, compile: Compiler, length: int, fit: Callable[[str, Compiled], Compiled]) -> None:
        self.compile, self.length, self.fit = compile, length, fit

    def __call__(self, node: nodes.Expression, *, is_part: bool = False) -> Law:
        name = node.function.text.casefold() if isinstance(node, nodes.Call) else unparse(node)
        if not isinstance(node, nodes.Call) or name not in NAMES or (is_part and name == "dirichlet"):
            known = [other for other in NAMES if other != name]
            raise BayesError(tr("{name} is not a distribution.", name=name), suggestion(name, known), span=node.span)
        composite = {
            "mixture": self._mixture,
            "truncated": self._truncated,
            "discrete": self._discrete,
            "categorical": self._categorical,
        }
        try:
            return composite[name](node) if name in composite else self._simple(name, node)
        except BayesError as error:
            raise error.at(node.span) from None

    def _argument(self, name: str, node: nodes.Expression, domain: Domain) -> Compiled:
        return self.fit(name, self.compile.within(name, node, domain))

    def _ordered(self, given: Mapping[str, Compiled], span: Span, *, may_meet: bool = False) -> dict[str, Floats]:
        """The fixed ends, once the lower is known to be below the upper."""
        if "lower" in given and "upper" in given:

            def trial(values: Values) -> None:
                lower, upper = given["lower"].formula(values), given["upper"].formula(values)
                if (lower > upper if may_meet or lower.size + upper.size > 2 else lower >= upper).any():
                    raise BayesError(tr("lower must be below upper, but here it can be above."), span=span)

            self.compile.trials.append(trial)
        fixed = {key: given[key].constant for key in ("n", "lower", "upper") if key in given}
        return {key: end for key, end in fixed.items() if end is not None}

    def _simple(self, name: str, call: nodes.Call) -> Law:
        kind = _KINDS[name]
        written = bind(call, tuple(kind.parameters))[0]
        given = {key: self._argument(key, node, kind.parameters[key]) for key, node in written.items()}
        fixed = {key: part.constant for key, part in given.items() if part.constant is not None}
        if name in _PRIORS and len(fixed) == len(given):
            _PRIORS[name](**fixed).checked()
        chance = nodes.ungrouped(written["p"]) if kind.is_discrete and "p" in written else None
        if isinstance(chance, nodes.Call) and chance.function.text == "inv_logit":
            given["p"] = self.fit("p", self.compile(bind(chance, ("x",))[0]["x"]))
            kind = kind._replace(density=partial(kind.density, is_logit=True))
        straight = {"normal": "mean", "lognormal": "meanlog"}.get(name)
        parts = (part.dependence if key == straight else part.dependence.bent() for key, part in given.items())
        most = 1 if name == "bernoulli" else fixed["n"].max() if "n" in fixed else np.inf
        formulas = {key: part.formula for key, part in given.items()}
        return Law(
            name,
            lambda values: kind.density(**{key: formula(values) for key, formula in formulas.items()}),
            together(*parts, work=_WORK * self.length * (1 if name == "normal" else 2)),
            kind.support,
            kind.is_discrete,
            np.arange(most + 1.0) if most < MOST_COMBINATIONS else None,
            self._ordered(given, call.span),
            _bounding(given),
        )

    def _mixture(self, call: nodes.Call) -> Law:
        written = bind(call, ("w", "first", "second"))[0]
        w, parts = (
            self._argument("w", written["w"], PROBABILITY),
            [self(written[key], is_part=True) for key in ("first", "second")],
        )
        first, second = parts
        if first.is_discrete != second.is_discrete:
            raise BayesError(
                tr("The parts of a mixture must both be continuous, or both be discrete."),
                tr("For counts with extra zeros, write: mixture(w, poisson(0), poisson(rate))"),
            )
        return Law(
            "mixture",
            lambda values: densities.Mixed([part.density(values) for part in parts], w.formula(values)),
            together(w.dependence, first.dependence, second.dependence, work=3 * _WORK * self.length).bent(),
            Domain(first.support.description, lambda y: first.support.contains(y) | second.support.contains(y)),
            first.is_discrete,
            None if first.choices is None or second.choices is None else np.union1d(first.choices, second.choices),
            bounding=first.bounding | second.bounding,
        )

    def _truncated(self, call: nodes.Call) -> Law:
        written = bind(call, ("distribution",), ("lower", "upper"))[0]
        whole, any_number = self(written.pop("distribution"), is_part=True), Domain(N_("numeric"), lambda x: x == x)
        if not (given := {key: self._argument(key, node, any_number) for key, node in written.items()}):
            raise BayesError(tr("truncated() needs lower=, upper= or both."))
        ends, choices = self._ordered(given, call.span, may_meet=whole.is_discrete), whole.choices
        if whole.is_discrete and choices is None and ends.get("upper", floats(np.inf)).max() < MOST_COMBINATIONS:
            choices = np.arange(max(ends["upper"].max(), 0) // 1 + 1)
        return Law(
            "truncated",
            lambda values: densities.Truncated(
                whole.density(values), whole.is_discrete, **{key: end.formula(values) for key, end in given.items()}
            ),
            together(whole.dependence, *(end.dependence for end in given.values()), work=_WORK * self.length).bent(),
            whole.support,
            whole.is_discrete,
            choices,
            {**whole.ends, **ends},
            whole.bounding | _bounding(given),
        )

    def _listed(self, name: str, values: Floats, weights: Callable[[Values], Floats], dependence: Dependence) -> Law:
        def trial(given: Values) -> None:
            require(weights(given).sum(axis=0) != 0, N_("The chances of {name}() cannot all be zero."), name=name)

        self.compile.trials.append(trial)
        return Law(
            name,
            lambda given: densities.Categorical(values, weights(given)),
            together(dependence, work=_WORK * self.length).bent(),
            Domain(N_("one of the distribution's values"), lambda y: np.isin(y, values)),
            True,
            values,
        )

    def _discrete(self, call: nodes.Call) -> Law:
        written = bind(call, ("values",), ("weights",))[0]
        listed = self.compile.evaluate(call._replace(arguments=(self.compile.known(written["values"]),)))
        assert isinstance(listed, Discrete)
        values, weights = listed.values[0], constant(floats(np.ones(listed.values.size)))
        if "weights" in written:
            weights = self.compile.within("weights", written["weights"], NOT_NEGATIVE)
            if weights.length != len(values):
                raise BayesError(tr("weights must give one number for each value, and not all can be zero."))
        order = np.argsort(values)
        return self._listed(
            "discrete", values[order], lambda x: weights.formula(x).T[order, :, None], weights.dependence.tangled()
        )

    def _categorical(self, call: nodes.Call) -> Law:
        """With one vector of chances, or an argument for each category, which may then differ from row to row."""
        written, rest = bind(call, ("p",), variadic=True)
        if stranger := next((name for name, _ in rest if name), None):
            raise BayesError(tr("This function has no argument {name}.", name=stranger))
        if not rest:
            p = self.compile.within("p", written["p"], NOT_NEGATIVE, whole=True)
            values = np.arange(1.0, p.length + 1)
            law = self._listed("categorical", values, lambda x: p.formula(x).T[:, :, None], p.dependence.tangled())
            return law._replace(labels=self.compile.names_of(written["p"], p.length))
        parts = [self._argument("p", node, NOT_NEGATIVE) for node in (written["p"], *(node for _, node in rest))]
        common_length({f"p{number}": part.length for number, part in enumerate(parts, 1)})
        return self._listed(
            "categorical",
            np.arange(1.0, len(parts) + 1),
            lambda x: np.array(np.broadcast_arrays(*(part.formula(x) for part in parts))),
            together(*(part.dependence for part in parts), work=_WORK * len(parts) * self.length),
        )
