"""Ranges as people select them."""

import numpy as np
import pytest

from bayesdsl.api import calculation
from bayesdsl.errors import BayesError
from bayesdsl_excel.functions import FUNCTIONS
from support import close

Y = [50.3, 60.9, 59.8, 45.9, 47.6, 45.8, 54.6, 49.6]


def column(*cells):
    return [[cell] for cell in cells]


def reason(name, *arguments):
    with pytest.raises(BayesError) as caught:
        FUNCTIONS[name].implementation(*arguments)
    return str(caught.value)


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("BF_TTEST", [column(*Y, sum(Y))], "row 9"),
        ("BF_TTEST", [column("score", *Y, None, float(np.mean(Y)))], "row 11"),
        ("BF_PAIRED", [column(*Y), column(1, 1, 1, 1, 2, 2, 2, 2)], "codes for the groups"),
        ("BF_TTEST", [column(0, 1, 0, 1, 0, 1, 0, 1), column(*Y)], "codes for the groups"),
        ("BF_TTEST", [column(*Y, 45413.0)], "date"),
        ("BF_TTEST", [column(45413, 45414, 45420, 45421, 45433)], "dates"),
        ("BF_TTEST", [column("50.3 kg", *Y)], "row 1"),
        ("BF_SEQUENTIAL", [column(1, None, 1, 1, None, 1)], "1 or blank"),
        ("BF_TABLE", [column(12, 7, 9, 28)], "sum of the others"),
        ("BAYES_UPDATE", [column(0.1, 0.9), [[0.9, 0.1], [0.2, 0.8]]], "alternative outcomes"),
    ],
)
def test_what_is_not_data_is_refused(name, arguments, words):
    assert words in reason(name, *arguments)


def test_two_groups_of_ratings_are_not_codes():
    assert FUNCTIONS["BF_TTEST"](column(1, 2, 2, 1, 2, 1), column(2, 3, 1, 4, 2, 3)) > 1


def test_all_lines_up_with_its_rows():
    grid = FUNCTIONS["BF_BINOM"](column("k", 1, None, 0), column("n", 2, 5, 3), None, None, "all")
    assert [row[0] for row in grid] == ["k", 1, "", 0]
    close([grid[row][grid[0].index("bf10")] for row in (1, 3)], [2 / 3, 2])
    assert [row[0] for row in FUNCTIONS["BF_BINOM"](column(1, 0), column(2, 3), None, None, "all")] == [1, 0, "k"]


def test_a_cell_gives_up_long_work(monkeypatch):
    monkeypatch.setattr(calculation, "LONGEST_SECONDS", 0)
    assert "script" in reason("BF_DESIGN", "t", 0.5, 10, 0.8)
    assert "script" in reason("BAYES", "design family=t max_n=20000 runs=1e6")
