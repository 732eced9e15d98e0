"""The statistics that several families share."""

import numpy as np

from bayesdsl.inference.domains import Domain, whole_numbers
from bayesdsl.interpreter.study import Statistic
from bayesdsl.messages import N_

STANDARDISED = Domain(N_("a number no larger than 1e12"), lambda x: np.abs(x) <= 1e12)
N = {"n": Statistic(N_("the sample size"), whole_numbers(1), 1, is_size=True)}
GROUP_SIZES = {
    "n1": Statistic(N_("the size of group 1"), whole_numbers(1), 1, is_size=True),
    "n2": Statistic(N_("the size of group 2"), whole_numbers(1), 1, is_size=True),
}


DEGREES = Domain(N_("from 1 to 1e15"), lambda x: (x >= 1) & (x <= 1e15))
DF = {"df": Statistic(N_("the degrees of freedom"), DEGREES)}
