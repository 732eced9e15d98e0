"""Rows of totals and means are refused, and ordinary last rows are not."""

import numpy as np
import pytest

from bayesdsl import BayesError
from bayesdsl.tables.layout import Options, table_from_rows

COLUMNS = {
    "Likert": lambda random, n: random.choice(np.arange(1, 6), n, p=random.dirichlet(np.full(5, 2))),
    "0/1": lambda random, n: random.binomial(1, random.uniform(0.05, 0.95), n),
    "counts": lambda random, n: random.poisson(random.gamma(1.5, np.exp(random.uniform(-1.5, 2.5)), n)),
    "measurements": lambda random, n: random.normal(20, 4, n).round(1),
}


def is_refused(rows):
    try:
        table_from_rows(rows, "d", Options())
    except BayesError:
        return True
    return False


def false_refusals(kind, runs):
    random = np.random.default_rng(1)
    tables = (COLUMNS[kind](random, random.integers(5, 40)) for _ in range(runs))
    return sum(is_refused([["y"], *([value] for value in y.astype(float).tolist())]) for y in tables)


@pytest.mark.parametrize("kind", COLUMNS)
def test_ordinary_columns_are_refused_less_than_once_in_a_thousand(kind):
    assert false_refusals(kind, 3000) < 3


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("labels", [["M", "SD", "N"], ["Σ"], ["Среднее"], ["n", "gem.", "sd"], [""]])
def test_summaries_are_refused_in_any_language(kind, labels):
    y = COLUMNS[kind](np.random.default_rng(3), 31).astype(float)
    known = {"sd": y.std(ddof=1), "n": len(y), "σ": y.sum()}
    foot = [[label, round(float(known.get(label.casefold(), y.mean())), 2)] for label in labels]
    cases = [["who", "y"], *([f"p{row}", value] for row, value in enumerate(y.tolist()))]
    assert is_refused([*cases, *foot]) and not is_refused(cases)
