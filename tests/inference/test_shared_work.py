"""The routes that share work among linear models give what each model gives by itself."""

import numpy as np
import pytest

from bayesdsl import evaluate
from bayesdsl.inference.linear import condensed
from benchmarks import datasets


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ a + b vs y ~ a", "y ~ a * b + x vs y ~ x"])
def test_a_sequential_path_is_the_test_of_each_number_of_rows(formula):
    random = np.random.default_rng(1)
    d = (
        datasets.factorial((2, 3), 15)
        .sample(frac=1, random_state=1)
        .assign(x=np.arange(90.0) ** 2, z=random.normal(size=90))
    )
    path = evaluate(f"test m {formula} data=d; sequential m", d=d).log_bf10
    for rows in (24, 33, 34, 70, 90):
        assert abs(path[rows - 1] - evaluate(f"test {formula} data=d", d=d[:rows]).log_bf10) < 0.003


def test_a_sequential_regression_has_no_limit_of_rows():
    d = datasets.regression(30_000, 3)
    path = evaluate("test m y ~ . data=d; sequential m", d=d).log_bf10
    assert path[20_000 - 1] == pytest.approx(evaluate("test y ~ . data=d", d=d[:20_000]).log_bf10, rel=1e-9)


@pytest.mark.parametrize(
    ("d", "options"),
    [(datasets.factorial((2, 3, 2), 9, 0.2), ""), (datasets.repeated(12, (2, 2, 2), 0.05), "subject=id")],
)
def test_submodels_on_shared_draws_agree_with_each_alone(d, options):
    for terms in ("a + b", "a + c + a:c", "a + b + c + b:c"):
        alone = evaluate(f"compare y ~ {terms}, y ~ 1, y ~ a * b * c data=d {options}", d=d).log_bf
        together = evaluate(f'r <- compare y ~ a * b * c data=d {options}; r$log_bf["{terms}"]', d=d)
        assert abs(together - alone[0] + alone[1]) < 0.004


def test_condensed_items_agree_with_the_whole_model(monkeypatch):
    d, script = datasets.crossed(30, 40).sample(frac=0.6, random_state=1), "test y ~ a + (1 | id) + (1 | item) data=d"
    made, adjust = [], condensed.Condensed.adjust
    monkeypatch.setattr(condensed.Condensed, "adjust", lambda *x: made.append(adjust(*x)) or made[-1])
    quick = evaluate(script, d=d)
    assert made == [True, True]
    monkeypatch.setattr(condensed, "_WIDE", 1000)
    whole = evaluate(script, d=d)
    assert abs(quick.log_bf10 - whole.log_bf10) < 0.003 and np.abs(quick.upper - whole.upper).max() < 0.003
