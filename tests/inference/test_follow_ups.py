"""Every analysis is written once, so each must work on each kind of model."""

import pickle

import numpy as np
import pytest
from scipy import special

from bayesdsl import BayesError, evaluate
from support import close, log_bf, refusal

rng = np.random.default_rng(5)
DATA = {"y": rng.normal(size=18) + np.arange(18) % 3, "g": list("abc") * 6, "x": rng.normal(size=18)}
BLOCKS = """flips <- c(1, 1, 0, 1, 1, 1)
model free { p ~ beta(1, 1); observe flips ~ bernoulli(p) }
model fair { observe flips ~ bernoulli(0.5) }
both <- compare free, fair
"""
SCRIPTS = [
    "test k=65 n=100",
    "test t=[1, 2] n=30 delta>0",
    "test table=[[3, 9], [8, 2]]",
    "meta t=[2.1, 1.4, 2.6] n=[30, 42, 25]",
    "posterior k=3 n=9",
    "posterior y ~ g + x data=d",
    "test y ~ g + x data=d",
    "compare y ~ g + x data=d",
    "test m y ~ g data=d; pairwise m",
    "test m y ~ 1 data=d; sequential m",
    "test m y ~ g data=d; sensitivity m",
    "hypotheses <a: 0.3, b: 0.7> given e <a: 0.9, b: 0.2>",
    "design family=t truth=0.5 n=40",
    BLOCKS + "both",
    "d",
    "normal(0, 1)",
]


@pytest.mark.parametrize("script", SCRIPTS)
def test_results_pickle_and_compare_equal(script):
    result = evaluate(script, d=DATA)
    copy = pickle.loads(pickle.dumps(result))
    assert copy == result == evaluate(script, d=DATA)
    assert repr(copy) == repr(result)
    assert copy != evaluate("test k=1 n=7")
    assert all(hasattr(copy, name) in (True, False) for name in dir(copy))
    assert not hasattr(copy, "no_such_field")
    with pytest.raises(AttributeError):
        copy.bf10 = 1


def test_a_field_that_cannot_be_had_is_absent():
    result = evaluate("test t=2 n=30 vs delta in [-0.1, 0.1]")
    assert not hasattr(result, "p_value")
    with pytest.raises(BayesError, match="No classical test"):
        _ = result.p_value


def test_sequential_on_meta_is_cumulative():
    t, n = [2.1, 1.4, 2.6], [30, 42, 25]
    expected = [log_bf("meta t=t n=n", t=t[:k], n=n[:k]) for k in (1, 2, 3)]
    close(log_bf("meta m t=t n=n; sequential m", t=t, n=n), expected, 1e-4)


def test_sequential_on_model_blocks():
    k, n = np.cumsum([1, 1, 0, 1, 1, 1]), np.arange(1, 7)
    close(log_bf(BLOCKS + "sequential both"), special.betaln(k + 1, n - k + 1) + n * np.log(2), 1e-6)


def test_earlier_tests_compare_only_on_the_same_data():
    both = evaluate("test a k=7 n=9 prior=beta(3, 1); test b k=7 n=9; compare a, b")
    close(both.log_bf["a"], special.betaln(10, 3) - special.betaln(3, 1) - special.betaln(8, 3))
    assert "same data" in refusal("test a k=7 n=9; test b k=6 n=9; compare a, b").message
