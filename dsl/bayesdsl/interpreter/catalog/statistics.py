"""The arguments that state summary data: what each means, and the values that it may take."""

from typing import NamedTuple

import numpy as np

from bayesdsl.inference.domains import COUNT, NUMBER, POSITIVE, Domain, whole_numbers
from bayesdsl.inference.samples import Stats
from bayesdsl.numerics.arrays import Floats
from bayesdsl.results import wording


class Statistic(NamedTuple):
    meaning: str
    domain: Domain


_SIZE = whole_numbers(1)
_STANDARDISED = Domain("a number no larger than 1e12", lambda x: np.abs(x) <= 1e12)

STATISTICS = {
    "k": Statistic("the number of successes", COUNT),
    "n": Statistic("the sample size", _SIZE),
    "z": Statistic("the z statistic", _STANDARDISED),
    "t": Statistic("the t statistic", _STANDARDISED),
    "mean": Statistic("the sample mean", NUMBER),
    "sd": Statistic("the sample standard deviation", POSITIVE),
    **{
        f"{name}{group}": Statistic(f"{meaning} of group {group}", domain)
        for group in (1, 2)
        for name, meaning, domain in (
            ("n", "the size", _SIZE),
            ("k", "the successes", COUNT),
            ("mean", "the mean", NUMBER),
            ("sd", "the standard deviation", POSITIVE),
        )
    },
    "estimate": Statistic("an estimate, in its own units", NUMBER),
    "se": Statistic("its standard error", POSITIVE),
    "df": Statistic(
        "the standard error's degrees of freedom", Domain("from 1 to 1e15", lambda x: (x >= 1) & (x <= 1e15))
    ),
    "r": Statistic("Pearson's correlation", Domain("between -1 and 1, ends excluded", lambda x: np.abs(x) < 1)),
    "count": Statistic("the number of events", COUNT),
    "exposure": Statistic("the time or amount in which they were counted", POSITIVE),
    "counts": Statistic("the count in each category", COUNT),
    "table": Statistic("a matrix of counts", COUNT),
    "r2": Statistic("the share of variance explained", Domain("from 0 to below 1", lambda x: (x >= 0) & (x < 1))),
    "predictors": Statistic("the number of predictors", whole_numbers(1, 1e6)),
}


def shown(stats: Stats, name: str) -> str:
    return wording.number(float(stats[name][0]))


def total_n(stats: Stats) -> Floats:
    return stats["n"] if "n" in stats else stats["n1"] + stats["n2"]
