"""An A/B test in the terms of a decision."""

from collections.abc import Mapping, Sequence

from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats
from bayesdsl.render import notation


def _percent(share: float) -> str:
    return f"{100 * share:+.1f}%" if abs(share) < 1e4 else f"{notation.number(100 * share, 2)}%"


def sentences(extras: Mapping[str, Floats], groups: Sequence[str], level: float) -> list[str]:
    """Which group is better, by how much, and what a wrong choice would cost."""
    own = {name: float(values[0]) for name, values in extras.items()}
    first, second = groups or (tr("group 1"), tr("group 2"))
    gap = notation.with_interval(
        *(100 * own[name] for name in ("difference", "difference_lower", "difference_upper")), level=level
    )
    losses = [
        notation.number(max(100 * loss, 0), 2) if loss > 1e-9 else "0"
        for loss in (own["expected_loss"], own["expected_loss"] + own["difference"])
    ]
    is_first = own["p_better"] >= 0.5
    return [
        tr(
            "Assuming that the rates differ, {better} has the higher one with probability {chance}.",
            better=first if is_first else second,
            chance=notation.probability(own["p_better"] if is_first else 1 - own["p_better"]),
        ),
        tr(
            "The lift of {first} over {second} is then {lift}, {level} interval [{lower}, {upper}].",
            level=notation.percent(level),
            first=first,
            second=second,
            lift=_percent(own["lift"]),
            lower=_percent(own["lift_lower"]),
            upper=_percent(own["lift_upper"]),
        ),
        tr("In percentage points, the difference is {estimate}.", estimate=gap),
        tr(
            "The expected cost of choosing {first} is {loss1} points, and of choosing {second}, {loss2}.",
            first=first,
            second=second,
            loss1=losses[0],
            loss2=losses[1],
        ),
    ]
