"""R's densities, tails, quantiles and random draws, and the arithmetic of counting."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from bayesdsl.errors import BayesError
from bayesdsl.inference.distributions import LAWS, Law, choose
from bayesdsl.inference.domains import COUNT, NUMBER, PROBABILITY, Domain, require, whole_numbers
from bayesdsl.interpreter.functions.calls import Function, Given, of_x
from bayesdsl.interpreter.operators import defined
from bayesdsl.interpreter.scope import Value
from bayesdsl.interpreter.values import as_array, as_numbers, common_length
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, check_length, floats
from bayesdsl.tables.vector import Vector

_WHOLE = Domain(N_("a whole number"), lambda x: (np.abs(x) <= 1e15) & (x == np.floor(x)), is_whole=True)
_ANY = Domain(N_("numeric"), lambda x: x == x)
_FLAGS = {"log": False, "lower.tail": True, "log.p": False}


class ByElement(NamedTuple):
    """A function of several numbers, which model blocks can use too. It takes them in order, and then its flags."""

    compute: Callable[..., Floats]
    domains: Mapping[str, Domain]
    defaults: Mapping[str, float]
    flags: tuple[str, ...]
    help: str

    @property
    def required(self) -> tuple[str, ...]:
        return tuple(name for name in self.domains if name not in self.defaults)

    @property
    def optional(self) -> tuple[str, ...]:
        return (*self.defaults, *self.flags)

    def settings(self, given: Given) -> list[bool]:
        """Its flags."""
        return [given.flag(name, _FLAGS[name]) for name in self.flags]


def _density(law: Law, x: Floats, *rest: Floats) -> Floats:
    logs = law.log_density(x, *rest[:-1])
    return logs if rest[-1] else np.exp(logs)


def _tail(law: Law, x: Floats, *rest: Floats) -> Floats:
    *parameters, is_lower, in_logs = rest
    if in_logs and law.log_tail:
        return law.log_tail(x, not is_lower, *parameters)
    tail = law.tail(x, not is_lower, *parameters)
    if not in_logs:
        return tail
    # A tail too small for a float has no log to give, unless it is truly empty.
    tail = np.where(
        (tail < 1e-300) & np.isfinite(law.log_density(x, *parameters)) & (tail > 0 if law.is_discrete else x != 0),
        np.nan,
        tail,
    )
    return np.where(tail > 0.5, np.log1p(-law.tail(x, is_lower, *parameters)), np.log(tail))


def _quantile(law: Law, p: Floats, *rest: Floats) -> Floats:
    return law.quantile(p, not rest[-1], *rest[:-1])


def _of_law(name: str, law: Law) -> dict[str, ByElement]:
    own, defaults = law.parameters, law.defaults
    density = {"x": _WHOLE if law.is_discrete else _ANY, **own}
    return {
        f"d{name}": ByElement(
            partial(_density, law), density, defaults, ("log",), N_("The density or probability, as in R.")
        ),
        f"p{name}": ByElement(
            partial(_tail, law),
            {"q": _ANY, **own},
            defaults,
            ("lower.tail", "log.p"),
            N_("The probability of q or less, as in R."),
        ),
        f"q{name}": ByElement(
            partial(_quantile, law), {"p": PROBABILITY, **own}, defaults, ("lower.tail",), N_("The quantile, as in R.")
        ),
    }


BY_ELEMENT = {
    **{key: function for name, law in LAWS.items() for key, function in _of_law(name, law).items()},
    "choose": ByElement(choose, {"n": NUMBER, "k": _WHOLE}, {}, (), N_("The number of ways to choose k of n.")),
    "lchoose": ByElement(
        lambda n, k: np.where(k > n, -np.inf, -np.log1p(n) - special.betaln(k + 1, n - k + 1)),
        {"n": COUNT, "k": COUNT},
        {},
        (),
        N_("The log of the number of ways to choose k of n."),
    ),
}


def _inputs(given: Given, domains: Mapping[str, Domain], defaults: Mapping[str, float]) -> dict[str, Floats]:
    return {
        name: as_numbers(name, given.named[name]) if name in given.named else floats(defaults[name]) for name in domains
    }


def _by_element(name: str, function: ByElement, given: Given) -> Value:
    inputs = _inputs(given, function.domains, function.defaults)
    result = np.full(common_length({key: len(x) for key, x in inputs.items()}), np.nan)
    present = ~np.any(np.broadcast_arrays(*map(np.isnan, inputs.values())), axis=0)
    if present.any():
        known = [function.domains[key].check(key, x if len(x) == 1 else x[present]) for key, x in inputs.items()]
        with np.errstate(all="ignore"):  # each formula is computed everywhere, and kept where it holds
            result[present] = function.compute(*known, *function.settings(given))
    holds = ~present | (np.isfinite(result) if name == "choose" else result == result)
    require(holds, N_("{calculation} is not a finite number."), calculation=f"{name}()")
    first = given.vector(function.required[0])
    return Vector(result, names=first.names if len(first) == len(result) else None)


def _set_seed(given: Given) -> Value:
    given.host.random = np.random.default_rng(given.whole("seed", 0))
    return given.named["seed"]


def _draw(name: str, law: Law, given: Given) -> Value:
    check_length(count := int(given.number("n", whole_numbers(1)) or 1))
    inputs = {key: law.parameters[key].check(key, x) for key, x in _inputs(given, law.parameters, law.defaults).items()}
    if any(len(x) not in (1, count) for x in inputs.values()):
        raise BayesError(tr("Give each parameter one value, or one for each of the {count:,} draws.", count=count))
    given.host.random = given.host.random or np.random.default_rng(1)
    random = np.random.default_rng(given.whole("seed", 0)) if "seed" in given.named else given.host.random
    draws = floats(law.draw(random, count, *inputs.values()))
    require(np.isfinite(draws), N_("{calculation} is not a finite number."), calculation=f"r{name}()")
    return Vector(draws)


def _running(name: str, function: Callable[[Floats], Floats], given: Given) -> Value:
    x = given.vector()
    after_gap = np.cumsum(np.isnan(values := as_array("x", x))) > 0
    return Vector(defined(function, f"{name}()", np.where(after_gap, np.nan, values)), names=x.names)


FUNCTIONS = {
    **{
        name: Function(partial(_by_element, name, each), each.required, each.optional, each.help)
        for name, each in BY_ELEMENT.items()
    },
    **{
        f"r{name}": Function(
            partial(_draw, name, law),
            ("n", *(key for key in law.parameters if key not in law.defaults)),
            (*law.defaults, "seed"),
            N_("Random draws, which are the same on every run."),
        )
        for name, law in LAWS.items()
    },
    "set.seed": Function(_set_seed, ("seed",), (), N_("Starts the random draws afresh from this seed.")),
    "cumsum": of_x(partial(_running, "cumsum", np.cumsum), N_("The running sum.")),
    "cumprod": of_x(partial(_running, "cumprod", np.cumprod), N_("The running product.")),
}
