"""Numbers, priors and hypotheses as a reader sees them."""

import math
from collections.abc import Sequence

import numpy as np

from bayesdsl.errors import listing
from bayesdsl.inference.hypothesis import Hypothesis, Point
from bayesdsl.inference.priors import Distribution
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats
from bayesdsl.numerics.quadrature import Interval
from bayesdsl.results.evidence import labels
from bayesdsl.results.record import Estimates


def label(log_bf: float) -> str:
    """The strength of the evidence, in words."""
    return tr(str(labels(np.array([log_bf])).labels()[0]))


def number(value: float, digits: int = 4) -> str:
    """To about that many significant digits."""
    if value != value:
        return "NA"
    if abs(value) < 1e15 and (value == int(value) or 10**digits <= abs(value) < 1e9):
        return f"{value + 0.0:.0f}"
    mantissa, _, exponent = f"{value:.{digits}g}".partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else mantissa.replace("inf", "Inf")


def from_log(log_value: float, digits: int | None = None) -> str:
    """A Bayes factor, of any size."""
    if -9 < log_value < 13:
        return number(math.exp(log_value), digits or (4 if log_value > 0 else 3))
    if not math.isfinite(log_value):
        return "NA" if log_value != log_value else "0" if log_value < 0 else tr("certainty")
    if abs(log_value) > 1e12:  # even its first digit is lost in rounding
        return f"10^{number(log_value / math.log(10))}"
    exponent, fraction = divmod(log_value / math.log(10), 1)
    mantissa, _, carry = f"{10**fraction:.{(digits or 3) - 1}e}".partition("e")
    return f"{mantissa}e{int(exponent) + int(carry)}"


def probability(value: float) -> str:
    if 0.9995 <= value <= 1:
        return "> 0.999"
    return "< 1e-300" if value < 1e-300 else f"{value:.3f}" if value >= 0.01 else number(value, 2)


def chance(value: float) -> str:
    """One that is known to a few decimal places, rather than to a few digits."""
    return "< 0.0001" if value < 1e-4 else probability(value)


def p_value(value: float) -> str:
    return "< 1e-300" if value < 1e-300 else number(value, 3 if 0.045 <= value < 0.055 else 2)


def error(log_error: float) -> str:
    """In a Bayes factor, from the error in its log."""
    if log_error > 1:
        return tr("within a factor of {factor}", factor=from_log(log_error, 2))
    return (
        tr("within {percent}%", percent=number(100 * math.expm1(log_error), 2))
        if log_error > 1e-6
        else tr("under 0.0001%")
    )


def equals(shown: str) -> str:
    return shown if shown[0] in "<>" else f"= {shown}"


def to_common_digits(values: Sequence[float], spread: float) -> list[str]:
    """Numbers to about three digits of their spread."""
    decimals = 2 - math.floor(math.log10(spread)) if spread > 0 else 3
    size = max((abs(value) for value in values if value == value), default=0)
    if 1e-4 < size < 1e9:
        return [f"{value:z.{min(max(decimals, 0), 14)}f}" if value == value else "NA" for value in values]
    return [number(value, min(max(3, decimals + math.floor(math.log10(size or 1)) + 1), 15)) for value in values]


def percent(level: float) -> str:
    """The level of an interval."""
    return f"{100 * level:.6g}%"


def with_interval(centre: float, lower: float, upper: float, *, level: float) -> str:
    """To about three digits of the interval's width."""
    shown = to_common_digits([centre, lower, upper], upper - lower)
    message = N_("{centre}, {level} interval [{lower}, {upper}]")
    return tr(message, centre=shown[0], level=percent(level), lower=shown[1], upper=shown[2])


def estimate(estimates: Estimates, row: int = 0) -> str:
    """One median, with its interval."""
    ends = (float(x[row]) for x in (estimates.median, estimates.lower, estimates.upper))
    return with_interval(*ends, level=estimates.level)


def setting(values: Floats, name: str = "...") -> str:
    """A number that the user chose, shown in full unless it is endless. One that varies by row shows as its name."""
    if len(values) > 1:
        return name
    value = float(values[0])
    return number(value, 12) if float(f"{value:.12g}") == value else number(value, 4)


def vector(values: Floats) -> str:
    shown = ", ".join(map(number, values[:12].tolist()))
    return f"[{shown}, ...]" if len(values) > 12 else f"[{shown}]"


def distribution(prior: Distribution) -> str:
    def shown(name: str, values: Floats) -> str:
        return vector(values[0]) if values.shape[1:] > (1,) else setting(values.ravel(), name)

    return f"{prior.name}({', '.join(shown(name, values) for name, values in prior.arrays().items())})"


def _interval(parameter: str, interval: Interval) -> str:
    low, high = interval
    if np.isinf(low).all():
        return f"{parameter} < {setting(high)}"
    return (
        f"{parameter} > {setting(low)}" if np.isinf(high).all() else f"{parameter} in [{setting(low)}, {setting(high)}]"
    )


def hypothesis(parameter: str, claim: Hypothesis) -> str:
    if isinstance(claim, Point):
        return f"{parameter} = {setting(claim.value)}"
    text = f"{parameter} ~ {distribution(claim.prior)}"
    if claim.is_unrestricted():
        return text
    return tr(
        "{prior}, restricted to {region}",
        prior=text,
        region=listing((_interval(parameter, part) for part in claim.region), "or"),
    )
